"""Whole simulations of 3 h on one core, once compiled: set-up, wave synthesis and the coupled loop.

The peer is the `moordyn` package on the three lines of volturnus-s. OpenFAST runs those lines, and much else.

python benchmarks/simulator.py REFERENCE_DATA
"""

import os
import sys
import time
from pathlib import Path

if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import line_kernel

import moorsense

DURATION = 10_800  # s


def main(folder):
    wind, current = moorsense.Wind(speed=12, wind_from=0.8), moorsense.Current(speed=0.6, current_to=3.7)
    campos = [
        moorsense.SeaState(hs=2, tp=7, spreading=10, wave_from=0.9),
        moorsense.SeaState(hs=2.5, tp=13, spreading=25, wave_from=3.1),
    ]
    cases = {
        "volturnus-s, dynamic lines, full QTF": (
            moorsense.load_floater("volturnus-s", hydro=folder / "volturnus-s/volturnus-s"),
            {"waves": moorsense.SeaState(hs=5.5, tp=9.5, gamma=2.3, wave_from="180 deg")},
        ),
        "semisub, dynamic lines, sea state 7": (
            moorsense.load_floater("semisub"),
            {"waves": moorsense.SeaState(hs=7.5, tp=11.7, gamma=2.3, cutoffs=(0.2, 2), wave_from=0), "step": 0.32},
        ),
        "fpso, quasi-static lines, one sea": (
            moorsense.load_floater("fpso"),
            {"waves": campos[1], "mooring": "quasi-static"},
        ),
        "the same, two seas, wind and current": (
            moorsense.load_floater("fpso"),
            {"waves": campos, "wind": wind, "current": current, "mooring": "quasi-static"},
        ),
    }
    print(f"{'case':40}  seconds  times real time")
    for name, (floater, options) in cases.items():
        taken = []
        for _ in range(3):
            began = time.perf_counter()
            moorsense.simulate(floater, duration=DURATION, **options)
            taken.append(time.perf_counter() - began)
        print(f"{name:40}  {min(taken):7.2f}  {DURATION / min(taken):15,.0f}")
    print(f"{'moordyn, the lines of volturnus-s alone':40}  {'':7}  {line_kernel.moordyn_speed(folder, 1):15,.0f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
