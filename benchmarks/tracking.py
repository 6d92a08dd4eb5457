"""Track simulated months with changing weather, and count the events that get their right cause.

python benchmarks/tracking.py [sound] [sized] [mixed] [motion] [--seed N] [--events N]

Each month has a run of 20 minutes every 6 hours, by our own simulator with quasi-static lines, in `campos` turned to
any side. The weather is correlated over a day. Motion, load cells and inclinometers have noise. The runs go through the
motion estimate and the tracker, as in `assess`, which would only add the dynamic tension.
"""

import argparse
from collections import Counter
from functools import cache

import numpy as np

import moorsense
from moorsense.estimation.records import estimate_motion
from moorsense.integrity.failure.fitting import USUAL_ACCURACY, with_errors
from moorsense.mooring.statics.lines import current_drags
from moorsense.ocean.climate import campos, conditions_of
from moorsense.records.channels import MOTIONS
from moorsense.records.record import motions_of
from moorsense.tension.calibration.adjustments import ANCHOR, LENGTH, adjusted_mooring
from moorsense.tension.current import statics_of
from moorsense.tension.measurements import Measurements
from moorsense.tension.tracking.statics import MooringStatics, readings_of
from moorsense.tension.tracking.summaries import Summaries, summaries_of
from moorsense.tension.tracking.tracker import MooringTracker
from moorsense.tension.tracking.wording import code_of, is_undecided

DAY, EVERY, RUN, RUNS = 86_400, 21_600, 1200, 120
FLOATERS = ("volturnus-s", "semisub", "fpso")
LEVELS = 6
"""The steps in which a slow change of the mooring is simulated."""
load = cache(moorsense.load_floater)


@cache
def weather(seed):
    """Return each run's conditions. Each is one of the 40 of the climate whose Hs is nearest to the last one's."""
    random = np.random.default_rng(seed)
    climate, turn, found = campos(400, random).sort_values("hs").reset_index(drop=True), random.uniform(0, 6.28), []
    row = 200
    for run in range(RUNS):
        row = int(np.clip(row + random.integers(-60, 61), 0, 399))
        turn += random.normal(0, 0.3)
        state = climate.iloc[row].to_dict()
        state |= {key: (value + turn) % (2 * np.pi) for key, value in state.items() if key.endswith(("_from", "_to"))}
        found.append(conditions_of(state) if run % 2 == 0 else found[-1])
    return found


@cache
def simulated(name, seed, run, change=()):
    """Return one run's motion estimate and true readings. `change` holds lines and the values of their mooring."""
    floater = true = load(name)
    for lines, key, value in change:
        for line in lines:
            true = true.model_copy(update={"mooring": adjusted_mooring(true.mooring, line, {key: value})})
    settings = {"duration": RUN, "step": 1.0, "mooring": "quasi-static", "seed": 1000 * seed + run}
    record = moorsense.simulate(true, **weather(seed)[run], **settings)
    drags = current_drags(true.mooring, weather(seed)[run]["current"], true.heading)
    readings = readings_of(MooringStatics(true.mooring).forces(motions_of(record)) + drags)
    readings[:, : len(true.mooring.lines)] = np.transpose([record[n] for n in record if n.startswith("tension")])
    noisy = with_errors(record[list(MOTIONS)], USUAL_ACCURACY, np.random.default_rng([seed, run]))
    noisy = noisy.assign_coords(time=noisy["time"] + EVERY * run)
    noisy = moorsense.with_levels(noisy, draft=floater.drafts[0]) if len(floater.drafts) > 1 else noisy
    return estimate_motion(noisy, floater.installation, smooths=False), readings.astype("f4")


def tracked(name, seed, sensors, mooring=None, error=None, share=None):
    """Track a month. `mooring` is a change at its full size, and `error` a function of the readings and the share."""
    floater, parts = load(name), []
    count, random = len(floater.mooring.lines), np.random.default_rng(seed)
    for run in range(RUNS):
        own = share(run * EVERY) if share else 0
        level = round(LEVELS * own) / LEVELS
        change = tuple((lines, key, level * value) for lines, key, value in mooring) if mooring and level else ()
        estimate, readings = simulated(name, seed, run, change)
        readings = error(readings.astype(float), own) if error else readings
        noise = np.repeat([0.003 * readings[0, 0], np.radians(0.1)], count) * random.normal(size=readings.shape)
        readings = np.where(np.isin(range(2 * count), sensors), readings + noise, np.nan)
        measured = Measurements(time=estimate.time, readings=readings, wind=np.full(len(estimate), np.nan + 0j))
        parts.append(summaries_of(estimate, measured, floater.installation, 0))
    tracker = MooringTracker(floater.installation, statics_of(floater))
    return tracker.track(tracker.residuals(Summaries.joined(parts), moorsense.make_record(np.zeros(1), {})))


def course(start, length):
    return lambda time: np.clip((time - start * DAY) / (length * DAY + 1), 0, 1)


def sensor_sets(name):
    count = len(load(name).mooring.lines)
    return {"cells": range(count), "inclinometers": range(count, 2 * count), "both": range(2 * count), "none": ()}


def shown(found):
    return "; ".join(f"{code_of(c, found)} {c.lines[:3]} {c.size:.3g} ({c.probability:.0%})" for c in found.changes)


def sound(seed):
    """Two months of each floater make 180 days."""
    for kind in ("cells", "inclinometers", "none"):
        months = [tracked(name, seed + month, sensor_sets(name)[kind]) for name in FLOATERS for month in (0, 1)]
        false = [shown(one) for one in months if one.changes]
        print(f"180 sound days with {kind}: {sum(len(one.changes) for one in months)} findings", *false, flush=True)


def creep(strain):
    lines = load("fpso").mooring.lines
    rope = sum(one.length for one in lines[0].segments_from_anchor if not one.type.is_steel)
    return [(tuple(range(1, len(lines) + 1)), LENGTH, strain * rope)]


def sized(seed):
    for kind in ("cells", "inclinometers"):
        for name in FLOATERS:
            found = tracked(name, seed, sensor_sets(name)[kind], [((2,), ANCHOR, -10)], share=course(14, 0))
            print(f"A drag of 10 m on {name}, with {kind}: {shown(found)}", flush=True)
        found = tracked("fpso", seed, sensor_sets("fpso")[kind], creep(0.005), share=course(3, 24))
        print(f"Creep of 0.005 on fpso, with {kind}: {shown(found)}", flush=True)
    for name in FLOATERS:
        drift = offset(0, 0.05 * MooringStatics(load(name).mooring).at_rest[0])
        found = tracked(name, seed, sensor_sets(name)["cells"], error=drift, share=course(5, 20))
        print(f"A drift of 5 % on {name}: {shown(found)}", flush=True)


def offset(sensor, size):
    return lambda readings, share: readings + share * size * (np.arange(readings.shape[1]) == sensor)


def gain(sensor, size):
    return lambda readings, share: readings * (1 + share * size * (np.arange(readings.shape[1]) == sensor))


def event(random, name):
    """Draw an event, and return its kind, line, sensors and the arguments of `tracked`."""
    statics = MooringStatics(load(name).mooring)
    count, line, sense = len(statics.away), int(random.integers(len(statics.away))), random.choice([-1, 1])
    kinds = ["anchor-drag", "re-tensioning", "sensor-drift", "sensor-step", "sensor-gain"]
    kind = random.choice([*kinds, "creep" if name == "fpso" else "growth"])
    sensors = random.choice(["cells", "cells", "both"] + ["inclinometers"] * (kind not in ("sensor-gain", "growth")))
    sudden, slow = course(random.uniform(8, 22), 0), course(random.uniform(2, 8), random.uniform(12, 20))
    is_angle, share = sensors == "inclinometers", random.uniform(0.05, 0.15)
    size = sense * (np.radians(30 * share) if is_angle else share * statics.at_rest[line])
    arguments = {
        "anchor-drag": {"mooring": [((line + 1,), ANCHOR, -random.uniform(5, 20))], "share": sudden},
        "re-tensioning": {"mooring": [((line + 1,), LENGTH, -random.uniform(3, 8))], "share": sudden},
        "creep": {"mooring": creep(0.005), "share": course(3, 24)},
        "growth": {"mooring": [(tuple(range(1, count + 1)), "weight", 0.08)], "share": course(3, 24)},
        "sensor-drift": {"error": offset(line + count * is_angle, size), "share": slow},
        "sensor-step": {"error": offset(line + count * is_angle, size), "share": sudden},
        "sensor-gain": {"error": gain(line, sense * share), "share": sudden},
    }
    return kind, line + 1, sensors, arguments[kind]


def mixed(seed, events):
    """A sensor's fault is right if that sensor is blamed. Any other cause has to be named alone."""
    random, outcomes = np.random.default_rng(seed), Counter()
    for number in range(events):
        kind, line, sensors, arguments = event(random, name := FLOATERS[number % 3])
        found = tracked(name, seed, sensor_sets(name)[sensors], **arguments)
        is_sensor = kind.startswith("sensor")
        is_right = [line in c.lines and (c.sensor is not None if is_sensor else c.kind == kind) for c in found.changes]
        is_open = [is_undecided(c) or (bool(c.rivals) and c.sensor is None) for c in found.changes]
        outcome = "undecided" if any(is_open) else "right" if is_right else "missed"
        outcome = (
            "wrong" if any(not (right or open_) for right, open_ in zip(is_right, is_open, strict=True)) else outcome
        )
        outcomes[outcome] += 1
        print(f"{outcome:10}{name:12}{kind:14}{line:3} {sensors:14}{shown(found)}", flush=True)
    print(dict(outcomes))


def motion(seed):
    for name in FLOATERS:
        for metres in (10, 20, 30, 50):
            found = tracked(name, seed, (), [((2,), ANCHOR, -metres)], share=course(14, 0))
            print(f"A drag of {metres} m on {name}, from the motion alone: {shown(found) or 'nothing'}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--events", type=int, default=100)
    given = parser.parse_args()
    for part in given.parts or ("sound", "sized", "mixed", "motion"):
        {"sound": sound, "sized": sized, "motion": motion, "mixed": lambda s: mixed(s, given.events)}[part](given.seed)
