"""The line solver at its default mesh, beside an earlier release and the `moordyn` package, on one core.

python benchmarks/line_kernel.py REFERENCE_DATA [PYTHON]

PYTHON is the interpreter of an environment that has release 8df9344. MoorDyn's errors are those of line 1 against
tests/data/converged-lines.npz. It is timed at its longest stable step and one call a sample, both in its favour.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import numpy as np
from line_accuracy import DATA, DURATION, SETTLED, START
from referee import INTERVAL, refined, run_moordyn
from scipy.interpolate import CubicSpline

import moorsense
from moorsense.records.record import motions_of

TIMES = INTERVAL * np.arange(round(DURATION / INTERVAL))
TIMED = 60.0  # s that MoorDyn is timed over


def storm(folder, floater):
    """Return the path of a floater's fairleads in OpenFAST's storm."""
    record = moorsense.read_record(folder / "openfast/hs5.5-tp9.5.outb").sel(time=slice(START, START + DURATION + 1))
    return CubicSpline(record["time"].values - START, floater.mooring.fairleads(motions_of(record)))


def own_run(mooring, path):
    """Return the seconds that the installed moorsense takes for all lines, and the tension of the first."""
    if hasattr(moorsense, "with_current"):
        from moorsense.mooring.dynamics.lumped import LumpedLines
        from moorsense.mooring.topology import networks

        lines = [(LumpedLines(one, interval=INTERVAL), list(one.indices)) for one in networks(mooring)]
    else:
        from moorsense.mooring.lumped import LumpedLine

        lines = [(LumpedLine(one, mooring, interval=INTERVAL), index) for index, one in enumerate(mooring.lines)]
    seconds, tensions = 0.0, []
    for line, own in lines:
        positions, velocities = path(TIMES)[:, own], path(TIMES, 1)[:, own]
        line.start(positions[0], velocities[0])
        began = time.perf_counter()
        tensions.append(line.follow(positions, velocities).tensions[:, -1, 1])
        seconds += time.perf_counter() - began
    return seconds, tensions[0]


def error(tension):
    rows = slice(round(SETTLED / INTERVAL), None)
    converged = np.load(DATA / "converged-lines.npz")["hs5.5-tp9.5 line 1"][rows, 0]
    return np.sqrt(np.mean((tension[rows] - converged) ** 2)) / converged.std()


def own_speed(folder, name):
    """Return the times real time, and for `volturnus-s` the error."""
    floater = moorsense.load_floater(name)
    path = storm(folder, floater)
    seconds, tension = min((own_run(floater.mooring, path) for _ in range(9)), key=lambda run: run[0])
    return DURATION / seconds, error(tension) if name == "volturnus-s" else np.nan


def moordyn_speed(folder, factor):
    """Return the times real time of the three lines of `volturnus-s`, with `factor` times their 50 elements."""
    file = folder / "volturnus-s/moordyn.dat"
    path, safe = storm(folder, moorsense.load_floater(file)), refined(file, factor)[1]
    for step in safe * np.arange(3, 0.9, -0.1):
        seconds, tension = run_moordyn(file, path, TIMED, factor=factor, step=step, calls=1)
        if tension.max() < 2 * np.median(tension):
            return TIMED / seconds
    return np.nan


def main(folder, release=None):
    print(f"{'Solver':44}{'Error':>7}{'Times real time':>17}{'Ours is faster by':>19}")
    speeds = {}

    def row(floater, solver, speed, wrong):
        ours, wrong = speeds.setdefault(floater, speed), "" if np.isnan(wrong) else f"{wrong:.1%}"
        print(f"{floater + ', ' + solver:44}{wrong:>7}{speed:17,.0f}{ours / speed:19.1f}", flush=True)

    for name in ("volturnus-s", "semisub", "fpso"):
        row(name, "moorsense", *own_speed(folder, name))
        if release:
            code = f"from line_kernel import *; print(*own_speed(Path({str(folder.resolve())!r}), {name!r}))"
            printed = subprocess.check_output([release, "-c", code], cwd=Path(__file__).parent, text=True)
            row(name, "the release", *map(float, printed.split()))
    file = folder / "volturnus-s/moordyn.dat"
    for factor in (1, 2, 3):
        tension = run_moordyn(file, storm(folder, moorsense.load_floater(file)), DURATION, factor=factor, lines=(1,))[1]
        row("volturnus-s", f"moordyn with {50 * factor} elements", moordyn_speed(folder, factor), error(tension[:, 0]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
