"""Every tension method on the cases of docs/validation.md.

python benchmarks/tension_methods.py FOLDER [CASE...]

FOLDER holds the reference data. The motion is OpenFAST's, and the reference is the tension of converged lines.
No record has a current, so the intervals allow for none.
"""

import sys
import time
from pathlib import Path

import numpy as np
import xarray as xr
from converged_lines import converged, in_still_water
from scipy import signal

import moorsense
from moorsense.floater.drafts import at_draft
from moorsense.records.channels import MOTIONS
from moorsense.sensors.description import Sensors

FITTED = ("hybrid", "lstm", "lstm-boxcox")
FOLDER = Path(sys.argv[1])


def openfast(name):
    record = moorsense.read_record(next((FOLDER / "openfast").glob(f"{name}*")))
    return converged(record, moorsense.load_floater("volturnus-s"))


def noisy_motion():
    """The first hour of Hs 5.5 m, with noise."""
    record = moorsense.read_record(FOLDER / "field-like/noisy-motion.csv")
    true = openfast("hs5.5").reindex(time=record["time"].values, method="nearest")
    return record.assign(true[["tension_1", "tension_2", "tension_3"]])


def as_designed():
    return moorsense.load_floater(FOLDER / "field-like/moordyn-as-designed.dat")


def fitted(records, methods=FITTED, **options):
    models = []
    for method in methods:
        began = time.perf_counter()
        models.append(moorsense.fit_tension(records, method=method, **options))
        print(f"  ({method} was fitted in {time.perf_counter() - began:.0f} s)")
    return models


def report(title, records, start=200, floater=None, models=()):
    models = [in_still_water(model) if model.manifest.method == "hybrid" else model for model in models]
    floater = floater and in_still_water(floater)
    scores = moorsense.evaluate_tension(records, start=start, floater=floater, models=models).scores
    print(title)
    for method in dict.fromkeys(score.method for score in scores):
        own = [score for score in scores if score.method == method]
        errors, peak = [score.rmse_percent_of_std for score in own], max(abs(score.e_max_percent) for score in own)
        shown = ", ".join(f"{error:.2f}" for error in (errors if len(errors) <= 3 else (min(errors), max(errors))))
        text = f"  {method:13} RMSE {shown} % ({max(s.rmse_kN for s in own):.1f} kN), peaks {peak:.2f} %"
        text += f", damage {min(s.damage_ratio for s in own):.2f} to {max(s.damage_ratio for s in own):.2f}"
        if own[0].band_width_kN is not None:
            covered, widths = np.transpose([(score.in_band_percent, score.band_width_kN) for score in own])
            text += f", coverage {covered.min():.0f} to {covered.max():.0f} %"
            text += f" at {widths.min():.1f} to {widths.max():.1f} kN"
        print(text, flush=True)


def noisy(record, seed):
    """As noisy-motion.csv is described."""
    random, count, kept = np.random.default_rng(seed), record.sizes["time"], np.exp(-0.2 / 60)
    noise = np.array([0.02, 0.02, 0.02, *np.radians([0.02, 0.02, 0.05])]) * random.normal(size=(count, 6))
    noise[:, :2] += 0.05 * signal.lfilter([np.sqrt(1 - kept**2)], [1, -kept], random.normal(size=(count, 2)), axis=0)
    return record.assign({name: record[name] + column for name, column in zip(MOTIONS, noise.T, strict=True)})


def with_sensors(floater, **gnss):
    unit = {"rate": 10, "latency": 0.03, "position": (12, -8, 16), "tilt_accuracy": "0.02 deg", "heave_accuracy": 0.05}
    signs = {"roll_positive": "port-up", "pitch_positive": "bow-up", "heave_positive": "down", "heave_cutoff": 300}
    sensors = Sensors(
        origin={"latitude": "-22.1 deg", "longitude": "-39.9 deg"},
        motion_unit=unit | signs,
        antennas=[{"rate": 1, "latency": 0.1, "position": (-5, 3, 40), "accuracy": 0.05} | gnss],
        compass={"rate": 10, "latency": 0.05, "accuracy": "0.1 deg"},
        unlogged={"water_level": 0},
    )
    return floater.model_copy(update={"sensors": sensors})


def wrong_mooring():
    models = fitted([openfast("hs2.5")], floater=as_designed())
    report(
        "A wrong mooring, fitted on Hs 2.5 m, in Hs 6.5 m", [openfast("hs6.5")], floater=as_designed(), models=models
    )


def noisy_and_wrong():
    models = fitted([noisy_motion()], ["hybrid"], floater=as_designed())
    for hour in (1, 2):
        later = noisy(openfast("hs5.5").sel(time=slice(3600 * hour, 3600 * (hour + 1))), hour)
        report(
            f"Noise and a wrong mooring, fitted on hour 1, in hour {hour + 1}",
            [later],
            3600 * hour + 200,
            models=models,
        )
    report("The same in Hs 6.5 m", [noisy(openfast("hs6.5"), 3)], models=models)


def no_mooring():
    models = fitted([record := openfast("hs5.5")], until=7200)
    report("No mooring, fitted on 2 h of Hs 5.5 m, in its third hour", [record], 7200, models=models)
    report("The same in Hs 6.5 m", [openfast("hs6.5")], models=models)
    report("The same in oblique waves", [openfast("hs3.0")], models=models)


def spar():
    *training, test = (moorsense.read_record(FOLDER / f"fast7-spar/Test{n}.outb") for n in (1, 2, 3))
    floater, models = moorsense.load_floater(FOLDER / "fast7-spar/moordyn.txt"), fitted(training)
    report("The spar, fitted on two runs with no mooring, in the third", [test], 0, floater=floater, models=models)


def sensors():
    true = moorsense.load_floater("volturnus-s")
    report("noisy-motion.csv", [noisy_motion()], floater=true)
    for title, gnss in (("5 cm GNSS at 5 Hz", {"rate": 5}), ("5 cm GNSS at 1 Hz", {}), ("1 m DGPS", {"accuracy": 1})):
        floater = with_sensors(true, **gnss)
        report(f"A sensor log with {title}", [moorsense.sensor_log(openfast("hs5.5"), floater)], floater=floater)


def loading_cycle():
    """Half an hour at each draft, a day apart."""
    sea, logs = moorsense.SeaState(hs=3.5, tp=11, spreading=15, wave_from=3), []
    for day, draft in enumerate((21, 15, 9, 15, 21)):
        afloat = moorsense.load_floater("fpso", draft=draft)
        run = moorsense.simulate(afloat, sea, duration=1800, seed=day)
        sensors = with_sensors(moorsense.load_floater("fpso"))
        log = moorsense.sensor_log(run, at_draft(sensors, draft), seed=day)
        logs.append(log.assign_coords(time=log["time"] + 86_400 * day))
    log = xr.concat(logs, "time")
    print(f"Line 1 has a standard deviation of {np.mean([one['tension_1'].std() for one in logs]) / 1e3:.0f} kN")
    report("fpso through a loading cycle, with a draft gauge", [log], floater=sensors)
    report("The same without one", [log.drop_vars("draft")], floater=sensors)


CASES = (wrong_mooring, noisy_and_wrong, no_mooring, spar, sensors, loading_cycle)
for case in CASES:
    if case.__name__ in sys.argv[2:] or not sys.argv[2:]:
        case()
