"""How often the consistency checks doubt fault-free motion, in simulated days of each built-in.

python benchmarks/sound_input.py [FLOATER...] [--days N]

Each run has 3 hours of `campos` with wind and current, turned to any side. Every third one is rougher, and every other
one has sensor noise. The exit status is 1 if any motion is doubted.
"""

import argparse
import sys

import numpy as np
from field_faults import NOISE
from sensor_sets import varied_weather

import moorsense
from moorsense.checks.motion import MotionChecks
from moorsense.estimation.records import estimate_motion
from moorsense.records.channels import MOTIONS

HOURS = 3
BUILT_INS = ("volturnus-s", "semisub", "fpso", "turret-fpso")


def checked(floater, number):
    """Simulate one run, and return what the checks make of it."""
    settings = {"duration": 3600 * HOURS, "step": 0.5, "mooring": "quasi-static", "seed": number}
    record = moorsense.simulate(floater, **varied_weather(number), **settings)
    if number % 2:
        sizes, random = np.append(NOISE[:3], np.radians(NOISE[3:])), np.random.default_rng(number)
        for name, size in zip(MOTIONS, sizes, strict=True):
            noise = size * random.normal(size=record.sizes["time"])
            record[name].values += noise
    return MotionChecks(floater).check(estimate_motion(record, floater.installation))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("floaters", nargs="*", default=BUILT_INS)
    parser.add_argument("--days", type=int, default=30)
    given, total = parser.parse_args(), 0
    for name in given.floaters:
        floater, runs, doubted, seconds = moorsense.load_floater(name), given.days * 24 // HOURS, 0, 0
        for number in range(runs):
            result = checked(floater, number)
            doubted, seconds = doubted + bool(result.doubts), seconds + result.checked
            for doubt in result.doubts:
                print(f"{name}, run {number}, from {doubt.start:.0f} s: {doubt.code}: {doubt.text}", flush=True)
        print(f"{name}: {doubted} of {runs} runs are doubted, and {seconds / 3600:.0f} hours met the RAOs", flush=True)
        total += doubted
    return int(total > 0)


if __name__ == "__main__":
    sys.exit(main())
