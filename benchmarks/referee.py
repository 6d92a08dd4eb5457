"""Drive the `moordyn` package with a MoorDyn file, on a mesh and at a time step of our choice."""

import contextlib
import math
import os
import tempfile
import time
from pathlib import Path

import moordyn
import numpy as np

INTERVAL = 0.2  # s between the samples that are compared


@contextlib.contextmanager
def silenced():
    """MoorDyn prints from C++."""
    saved = [os.dup(stream) for stream in (1, 2)]
    with Path(os.devnull).open("w") as nowhere:
        for stream in (1, 2):
            os.dup2(nowhere.fileno(), stream)
        try:
            yield
        finally:
            for stream, copy in enumerate(saved, 1):
                os.dup2(copy, stream)
                os.close(copy)


def refined(file, factor, lines=None):
    """Return the file's sections with `factor` times the elements, and about the longest stable time step [s].

    The lines keep their damping in N s, as a negative BA gives it for the file's own NumSegs. `lines` are those kept.
    """
    sections, name = {}, None
    for row in file.read_text().splitlines():
        name = row.strip("- ") if row.startswith("---") else name
        sections.setdefault(name, []).append(row.split())
    types, rows, step = {row[0]: row for row in sections["LINE TYPES"][3:]}, sections["LINES"][3:], math.inf
    del sections["LINE TYPES"][3:], sections["LINES"][3:]
    for number, row in enumerate((row for row in rows if not lines or int(row[0]) in lines), 1):
        kind, length, count = [f"type{number}", *types[row[1]][1:]], float(row[4]), round(factor * int(row[5]))
        mass, stiffness, damping = float(kind[2]), 1e8 if ".txt" in kind[3] else float(kind[3]), float(kind[4])
        damping *= -length / int(row[5]) * math.sqrt(stiffness * mass) if damping < 0 else 1
        step = min(
            step, 0.45 * mass * (length / count) ** 2 / damping, 0.4 * length / count * math.sqrt(mass / stiffness)
        )
        sections["LINE TYPES"].append([*kind[:4], str(damping), *kind[5:]])
        sections["LINES"].append([str(number), kind[0], *row[2:5], str(count), "-"])
    sections["OPTIONS"] = [row for row in sections["OPTIONS"] if "dtM" not in row]
    return sections, step


def fairlead_tensions(sections, forces, accelerations):
    """MoorDyn's force on a point has the weight and drag of the last half element. Add that half's inertia."""
    tensions, vessel = [], [row[0] for row in sections["POINTS"][3:] if row[1] == "Vessel"]
    for kind, line in zip(sections["LINE TYPES"][3:], sections["LINES"][3:], strict=True):
        if line[3] in vessel:
            force, acceleration = (one[:, vessel.index(line[3])] for one in (forces, accelerations))
            mass = float(kind[2]) + float(kind[9]) * 1025 * math.pi / 4 * float(kind[1]) ** 2
            tension = np.linalg.norm(force, axis=1)
            tensions.append(
                tension - mass * float(line[4]) / int(line[5]) / 2 * np.sum(force * acceleration, axis=1) / tension
            )
    return np.column_stack(tensions)


def run_moordyn(file, path, duration, *, factor=1, lines=None, step=None, scheme="RK2", calls=400):
    """Return the seconds that MoorDyn takes, and the tension (samples, fairleads) where its lines meet the vessel.

    `path` gives the positions (times, points, 3) of the file's Vessel points. MoorDyn moves them linearly over each of
    its `calls` in an interval. The steps in velocity take from the inertia force, by 3 % of the tension's range at 20
    calls. An unstable run gives NaN.
    """
    sections, stable = refined(file, factor, lines)
    call = INTERVAL / calls
    step = call / math.ceil(call / (step or stable) - 1e-6) * (1 + 1e-9)
    options = {"dtM": step, "tScheme": scheme, "disableOutput": 1, "disableOutTime": 1, "writeLog": 0}
    options |= {"ICgenDynamic": 1, "TmaxIC": 10}
    sections["OPTIONS"] += [[str(value), name] for name, value in options.items()]
    times, forces, seconds = INTERVAL * np.arange(round(duration / INTERVAL)), [], 0.0
    first = path(0).ravel().tolist()
    with tempfile.TemporaryDirectory() as folder, silenced():
        for table in file.parent.glob("*.txt"):
            (Path(folder) / table.name).write_text(table.read_text().rstrip())  # MoorDyn refuses an empty last row
        text = "".join(" ".join(row) + "\n" for rows in sections.values() for row in rows)
        (own := Path(folder) / "lines.dat").write_text(text)
        system = moordyn.Create(str(own))
        try:
            moordyn.Init(system, first, [0.0] * len(first))
            for start in times[:-1]:
                points = path(start + call * np.arange(calls + 1)).reshape(calls + 1, -1)
                moves, began = (
                    zip(points.tolist(), (np.diff(points, axis=0) / call).tolist(), strict=False),
                    time.perf_counter(),
                )
                for count, (position, velocity) in enumerate(moves):
                    force = moordyn.Step(system, position, velocity, start + count * call, call)
                seconds += time.perf_counter() - began
                forces.append(force)
        except RuntimeError:
            seconds, forces = np.nan, np.full((len(times) - 1, len(first)), np.nan)
        finally:
            moordyn.Close(system)
    forces = np.reshape([forces[0], *forces], (len(times), -1, 3))
    return seconds, fairlead_tensions(sections, forces, path(times, 2))
