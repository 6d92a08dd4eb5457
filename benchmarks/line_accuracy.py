"""The line solver at its default mesh, against the `moordyn` package at a converged one.

python benchmarks/line_accuracy.py FOLDER [PATTERN] [--reference FOLDER] [--store]

FOLDER keeps MoorDyn's runs, which take about an hour, so the same command resumes. Each case runs on three meshes.
 --store writes the finest into tests/data/converged-lines.npz, for the tests.
"""

import argparse
import os
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
from referee import INTERVAL, run_moordyn
from scipy.interpolate import CubicSpline

import moorsense
from moorsense.records.record import motions_of
from moorsense.tension.scores import damage_ratio, rmse

DATA = Path(__file__).parents[1] / "tests/data"
START, DURATION, SETTLED = 600.0, 400.0, 100.0  # s
RECORDS = {"hs5.5-tp9.5.outb": 2, "hs6.5-tp13.outb": 2, "hs2.5-tp7.5.out": 2, "hs3.0-tp10-oblique.outb": 3}
"""OpenFAST's records, each with the lines that differ. In head seas, line 3 is the mirror image of line 2."""


@dataclass
class Case:
    record: str
    file: Path
    factors: tuple
    lines: tuple = ()  # MoorDyn's, if not all


def cases(reference):
    moorings, storm, oblique = DATA / "moorings", "hs5.5-tp9.5.outb", "hs3.0-tp10-oblique.outb"
    found = {
        "bridle": Case(oblique, moorings / "bridle.dat", (1, 2, 4)),
        "buoy": Case(storm, moorings / "buoy.dat", (1, 2, 4)),
        "nonlinear": Case(storm, moorings / "nonlinear.dat", (1, 2, 4)),
        "sheared": Case(storm, moorings / "sheared/sheared.dat", (1.5, 3, 5)),
    }
    for record, count in RECORDS.items():
        for line in range(1, count + 1):
            found[f"{record.rpartition('.')[0]} line {line}"] = Case(
                record, reference / "volturnus-s/moordyn.dat", (1, 3, 5), (line,)
            )
    return found


def compared(name, case, folder, reference):
    """Return the motion, MoorDyn's tensions on each mesh, and ours, all at the same times."""
    floater = moorsense.load_floater(case.file.with_suffix(".yaml") if name == "buoy" else case.file)
    record = moorsense.read_record(reference / "openfast" / case.record).sel(time=slice(START, START + DURATION + 1))
    path = CubicSpline(record["time"].values - START, floater.mooring.fairleads(motions_of(record)))
    theirs = []
    for factor in case.factors:
        if not (kept := folder / f"{name} x{factor}.npy").exists():
            np.save(kept, run_moordyn(case.file, path, DURATION, factor=factor, lines=case.lines)[1])
        theirs.append(np.load(kept))
    result, numbers = moorsense.predict_tension(record, floater), case.lines or range(1, len(floater.mooring.lines) + 1)
    ours = np.column_stack([result[f"tension_{number}"] for number in numbers])
    return motions_of(record)[: len(theirs[0])], theirs, ours[: len(theirs[0])]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pattern", nargs="?", default="*")
    parser.add_argument("--reference", type=Path, default=os.environ.get("MOORSENSE_REFERENCE_DATA"))
    parser.add_argument("--store", action="store_true")
    given, stored, rows = parser.parse_args(), {}, slice(round(SETTLED / INTERVAL), None)
    given.folder.mkdir(parents=True, exist_ok=True)
    print(f"{'Case':28}{'Error':>7}{'Peak':>8}{'Damage':>8}   MoorDyn's own error on the coarser meshes")
    for name, case in cases(given.reference).items():
        if fnmatch(name, given.pattern):
            motion, (*coarser, finest), ours = compared(name, case, given.folder, given.reference)
            stored |= {name: np.float32(finest), case.record: np.float32(motion)}
            for column, true in enumerate(finest[rows].T):
                own, errors = ours[rows, column], [rmse(true, one[rows, column]) / true.std() for one in coarser]
                scores = f"{rmse(true, own) / true.std():7.1%}{own.max() / true.max() - 1:+8.2%}"
                print(
                    f"{name:28}{scores}{damage_ratio(true, own) - 1:+8.1%}   ",
                    *(f"{one:6.1%}" for one in errors),
                    flush=True,
                )
    if given.store:
        np.savez_compressed(DATA / "converged-lines.npz", **stored)


if __name__ == "__main__":
    main()
