"""Time the commands on a small and a large input, with their Python functions, beside those of another version.

python benchmarks/commands.py FOLDER [PATTERN] [--beside PYTHON]

FOLDER keeps the inputs, which are simulated. PYTHON is the interpreter of an environment with the other version.
Each command first runs untimed on a small input, to compile its kernels.
"""

import argparse
import subprocess
import sys
import time
from fnmatch import fnmatch
from pathlib import Path

import moorsense
from moorsense.records.channels import MOTIONS

SIZES = (1800, 10_800)  # s
SEA = "moorsense.SeaState(hs=5, tp=11, wave_from=3)"
JOBS = {
    "floater list": ("floater list", "moorsense.built_in_floaters()"),
    "floater show": ("floater show volturnus-s", "moorsense.linear_response(floater)"),
    "inspect": ("inspect {motion}", "moorsense.inspect_record(record)"),
    "simulate": (
        "simulate volturnus-s --hs 5 --tp 11 --wave-from 170 --duration {size} -o out.csv",
        f"moorsense.simulate(floater, {SEA}, duration={{size}})",
    ),
    "simulate semisub": (
        "simulate semisub --hs 5 --tp 11 --wave-from 170 --duration {size} -o out.csv",
        f"moorsense.simulate(moorsense.load_floater('semisub'), {SEA}, duration={{size}})",
    ),
    "tension predict": (
        "tension predict {motion} --floater volturnus-s -o out.csv",
        "moorsense.predict_tension(record, floater)",
    ),
    "tension evaluate": (
        "tension evaluate {whole} --floater volturnus-s",
        "moorsense.evaluate_tension([moorsense.read_record('{whole}')], floater=floater)",
    ),
    "tension calibrate": (
        "tension calibrate {whole} --floater volturnus-s -o out.yaml",
        "moorsense.calibrate([moorsense.read_record('{whole}')], floater)",
    ),
    "tension fit semisub": (
        "tension fit {semisub} --floater semisub -o out.model",
        "moorsense.fit_tension([moorsense.read_record('{semisub}')], floater=moorsense.load_floater('semisub'))",
    ),
    "seastate predict": (
        "seastate predict {motion} --floater volturnus-s -o out.csv",
        "moorsense.predict_seastate(record, floater)",
    ),
    "assess": ("assess {motion} --floater volturnus-s -o out", "moorsense.compute_assessment(record, floater)"),
}
"""Each command, and the Python call that does its work."""
TIMED_CALL = """
import time, moorsense
floater = moorsense.load_floater('volturnus-s')
for call, motion in {}:
    record, began = moorsense.read_record(motion), time.perf_counter()
    eval(call)
    print(time.perf_counter() - began)
"""


def inputs(folder, size):
    """Simulate the records of this length [s], unless they are there, and return their names."""
    names = {"whole": f"volturnus-s-{size}.csv", "semisub": f"semisub-{size}.csv", "motion": f"motion-{size}.csv"}
    if not (folder / names["motion"]).exists():
        sea = moorsense.SeaState(hs=4, tp=10, spreading=15, wave_from=2.6)
        for floater in ("semisub", "volturnus-s"):
            record = moorsense.simulate(moorsense.load_floater(floater), sea, duration=size, seed=size)
            moorsense.write_record(record, folder / f"{floater}-{size}.csv")
        moorsense.write_record(record[list(MOTIONS)], folder / names["motion"])
    return names | {"size": size}


def times(python, folder, command, call, sizes):
    """Return the seconds of the command at each size, and then those of the call. A failed command gets NaN."""
    calls = [(call.format(**names), names["motion"]) for names in (sizes[0], *sizes)]
    printed = subprocess.check_output([python, "-c", TIMED_CALL.format(calls)], cwd=folder, text=True)
    taken = []
    for names in sizes:
        began, arguments = time.perf_counter(), command.format(**names).split()
        is_ours = python == sys.executable
        done = subprocess.run([python, "-m", "moorsense", *arguments], cwd=folder, check=is_ours, capture_output=True)
        taken.append(float("nan") if done.returncode else time.perf_counter() - began)
    return [*taken, *map(float, printed.split()[1:])]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pattern", nargs="?", default="*")
    parser.add_argument("--beside")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    sizes = [inputs(given.folder, size) for size in SIZES]
    print(f"Seconds for {SIZES[0]} and {SIZES[1]} s of record: by the command, and then by Python")
    for name, job in JOBS.items():
        for python in filter(None, (sys.executable, given.beside)) if fnmatch(name, given.pattern) else ():
            label = name if python == sys.executable else "  beside it"
            print(f"{label:22}", *(f"{one:7.2f}" for one in times(python, given.folder, *job, sizes)), flush=True)


if __name__ == "__main__":
    main()
