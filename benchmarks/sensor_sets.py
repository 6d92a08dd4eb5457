"""The tension from each set of sensors: its error in OpenFAST's storm, and its interval's coverage in varied weather.

python benchmarks/sensor_sets.py FOLDER [--reference FOLDER] [--floater NAME] [--runs N]

FOLDER keeps the simulated runs, which are of `campos` turned to any side, with every third one rougher.
"""

import argparse
import os
from pathlib import Path

import numpy as np
from converged_lines import converged

import moorsense
from moorsense.ocean.climate import campos, conditions_of
from moorsense.sensors.description import Sensors
from moorsense.tension.scores import damage_ratio, rmse

MRU = {"rate": 5, "position": (12, -8, 16), "tilt_accuracy": "0.02 deg", "heave_accuracy": 0.05, "heave_cutoff": 300}
MRU |= {"roll_positive": "port-up", "pitch_positive": "bow-up", "heave_positive": "down"}
ACCELEROMETERS = MRU | {"accelerations": "specific-force"}
SETS = {
    "MRU, GNSS of 5 cm": (MRU, 0.05),
    "MRU, accelerometers, GNSS of 5 cm": (ACCELEROMETERS, 0.05),
    "MRU, GNSS of 1 m": (MRU, 1),
    "MRU, accelerometers, GNSS of 1 m": (ACCELEROMETERS, 1),
    "MRU alone": (MRU, None),
    "MRU and accelerometers": (ACCELEROMETERS, None),
    "GNSS of 5 cm and compass": (None, 0.05),
    "GNSS of 1 m and compass": (None, 1),
}
"""The MRU and the accuracy [m] of the GNSS, which gives a fix a second at an antenna 40 m up."""
SETTLED, SEEDS = 600, 3


def equipped(floater, mru, accuracy):
    sensors = {"motion_unit": mru, "unlogged": {"water_level": 0}}
    if accuracy:
        sensors["origin"], sensors["compass"] = {"latitude": 1, "longitude": 0}, {"rate": 5, "accuracy": "0.1 deg"}
        sensors["antennas"] = [{"rate": 1, "position": (-5, 3, 40), "accuracy": accuracy}]
    return floater.model_copy(update={"sensors": Sensors.model_validate(sensors)})


def scores(truth, floater, seed, start):
    """Return each line's RMSE over its standard deviation, its damage over the true one, and its coverage."""
    log = moorsense.sensor_log(truth, floater, seed=seed)
    result, found = moorsense.predict_tension(log, floater), []
    for line in range(1, len(floater.mooring.lines) + 1):
        series = np.array([log[name := f"tension_{line}"], *(result[name + end] for end in ("", "_low", "_high"))])
        true, estimate, low, high = series[:, np.isfinite(series).all(axis=0) & (log["time"].values > start)]
        found.append(
            [rmse(true, estimate) / true.std(), damage_ratio(true, estimate), np.mean(true.clip(low, high) == true)]
        )
    return np.array(found)


def varied_weather(number):
    """Draw the conditions of a run from `campos`, turned to any side. Every third run is rougher."""
    random = np.random.default_rng([15, number])
    state, turn = campos(1, random).iloc[0].to_dict(), random.uniform(0, 2 * np.pi)
    state |= {name: (state[name] + turn) % (2 * np.pi) for name in ("wave_from", "swell_from", "wind_from")}
    state["current_to"] = random.uniform(0, 2 * np.pi)
    if number % 3 == 2:
        state |= {name: factor * state[name] for name, factor in (("hs", 1.9), ("tp", 1.38), ("wind_speed", 1.6))}
    return conditions_of(state)


def simulated(floater, number, folder):
    if not (path := folder / f"{floater.name}-{number}.nc").exists():
        moorsense.write_record(moorsense.simulate(floater, **varied_weather(number), duration=1500, seed=number), path)
    return moorsense.read_record(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--reference", type=Path, default=os.environ.get("MOORSENSE_REFERENCE_DATA") or None)
    parser.add_argument("--floater", default="volturnus-s")
    parser.add_argument("--runs", type=int, default=50)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    floater = moorsense.load_floater(given.floater)
    runs = [simulated(floater, number, given.folder) for number in range(given.runs)]
    has_storm = given.reference and floater.name == "volturnus-s"
    storm = has_storm and converged(moorsense.read_record(given.reference / "openfast/hs5.5-tp9.5.outb"), floater)
    print(f"{'Sensors':36}{'Coverage':>9}{'Median error':>14}   In the storm, on line 1: error and damage of each seed")
    for name, sensors in SETS.items():
        own = equipped(floater, *sensors)
        errors, _, covered = np.vstack([scores(run, own, number, 300) for number, run in enumerate(runs)]).T
        in_storm = [scores(storm, own, seed, SETTLED)[0] for seed in range(SEEDS)] if has_storm else []
        figures = "   ".join(f"{error:.1%} {damage:.2f}" for error, damage, _ in in_storm)
        print(f"{name:36}{covered.mean():9.1%}{np.median(errors):14.0%}   {figures}", flush=True)


if __name__ == "__main__":
    main()
