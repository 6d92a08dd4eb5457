"""How often the outlook's intervals hold the true maximum, and how long a five-day forecast takes.

python benchmarks/outlook.py coverage              200 other runs of our own simulator, in 20 steps on three built-ins
python benchmarks/outlook.py reference FOLDER      the peaks of the OpenFAST records in the reference data
python benchmarks/outlook.py speed                 the whole command, on 40 steps of 3 h
"""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import scipy

import moorsense
from moorsense.ocean.climate import UNITS, campos, conditions_of
from moorsense.ocean.spectra import wind_at_height
from moorsense.records.record import motions_of
from moorsense.tension.reference import measured_channels

STEPS, RUNS = {"volturnus-s": 10, "semisub": 5, "turret-fpso": 5}, 10
RECORDS = {
    "openfast/hs5.5-tp9.5.outb": (5.5, 9.5, 180),
    "openfast/hs6.5-tp13.outb": (6.5, 13, 180),
    "openfast/hs2.5-tp7.5.out": (2.5, 7.5, 180),
    "openfast/hs3.0-tp10-oblique.outb": (3, 10, 140),
    "operating/operating.outb": (3, 9, 180, 11, 0.9, 310),
    "operating/six-lines-break.outb": (4, 10, 180, 15),
    "operating/six-lines-shutdown.outb": (3.5, 11, 180, 12, 0.9, 110),
}
"""Hs [m], Tp [s] and the waves' bearing [deg]; any wind at the hub [m/s]; and any current [m/s] with its bearing."""
SETTLED, EVENTS = 400, {"operating/six-lines-break.outb": 1700, "operating/six-lines-shutdown.outb": 1500}
"""[s] from which a record counts, and up to which."""


def forecast_of(weather, duration):
    steps = weather.reindex(columns=list(UNITS)).assign(time=duration * np.arange(len(weather)), duration=duration)
    return moorsense.Forecast(steps=steps)


def maxima(record, floater, names):
    return np.array(
        [*(record[name].max() for name in names), np.hypot(*floater.mooring.offsets(motions_of(record)).T).max()]
    )


def coverage():
    inside, random = [], np.random.default_rng(1)
    for name, count in STEPS.items():
        floater, weather = moorsense.load_floater(name), campos(count, random)
        weather[["hs", "swell_hs"]] *= (rougher := random.uniform(1, 2.5, (count, 1)))
        weather[["tp", "swell_tp", "wind_speed"]] *= rougher**0.5
        outlook, own = moorsense.compute_outlook(floater, forecast_of(weather, 10_800)), []
        names = [f"tension_{line + 1}" for line in range(len(floater.mooring.lines))]
        for number, (row, step) in enumerate(zip(weather.to_dict("records"), outlook.steps, strict=True)):

            def run(seed, floater=floater, row=row, names=names):
                return maxima(
                    moorsense.simulate(floater, **conditions_of(row), duration=10_800, seed=seed), floater, names
                )

            with ThreadPoolExecutor(2) as pool:
                true = np.array(list(pool.map(run, 10**6 + RUNS * number + np.arange(RUNS))))
            holds = (step.as_it_is.low <= true) & (true <= step.as_it_is.high)
            own += np.column_stack([holds[:, step.lost_line - 1], holds[:, :-1].mean(axis=1), holds[:, -1]]).tolist()
        inside += own
        report = "{:.1%} in the most loaded line, {:.1%} in all lines, {:.1%} of the offsets"
        print(f"{name}, {len(own)} runs: {report.format(*np.mean(own, axis=0))}", flush=True)
    print(f"All {len(inside)}: {report.format(*np.mean(inside, axis=0))}")


def reference(folder):
    for name, (hs, tp, waves, *flows) in RECORDS.items():
        floater = moorsense.load_floater(Path(folder, "operating/six-lines.yaml") if "six" in name else "volturnus-s")
        floater = floater.model_copy(update={"tolerance": moorsense.load_floater("volturnus-s").tolerance})
        record = moorsense.read_record(Path(folder, name)).sel(time=slice(SETTLED, EVENTS.get(name)))
        weather = {"hs": hs, "tp": tp, "wave_from": np.radians(waves)}
        if flows:
            at_10_m = scipy.optimize.brentq(lambda speed, hub=flows[0]: wind_at_height(speed, 150) - hub, 1, 50)
            weather |= {"wind_speed": at_10_m, "wind_from": np.pi}
        if flows[1:]:
            weather |= {"current_speed": flows[1], "current_to": np.radians(flows[2])}
        options = moorsense.OutlookOptions(drift="none" if "oblique" in name else None)
        forecast = forecast_of(pd.DataFrame([weather]), np.ptp(record["time"].values))
        step = moorsense.compute_outlook(floater, forecast, options=options).steps[0]
        channels = measured_channels(record, floater.mooring.moordyn_lines)
        true, own = maxima(record, floater, [channels[line] for line in sorted(channels)]), step.as_it_is
        inside = (own.low <= true) & (true <= own.high)
        line = step.lost_line - 1
        figures = "{:,.0f} kN against {:,.0f} to {:,.0f}".format(
            *(one[line] / 1e3 for one in (true, own.low, own.high))
        )
        offset = "{:.1f} m against {:.1f} to {:.1f}".format(*(one[-1] for one in (true, own.low, own.high)))
        print(
            f"{name}: line {line + 1} {figures}; offset {offset}; {inside[:-1].sum()} of {len(channels)} lines inside"
        )


def speed():
    storm, hours = np.sin(np.linspace(0.2, np.pi - 0.2, 40)) ** 4, 3 * np.arange(40)
    table = {"time": pd.Timestamp("2026-03-01", tz="UTC") + pd.to_timedelta(hours, "h"), "hs [m]": 2 + 6 * storm}
    table |= {"tp [s]": 8 + 5 * storm, "wave_from [deg]": 150 + hours / 2, "wind_speed [m/s]": 7 + 17 * storm}
    table |= {"wind_from [deg]": 160 + hours / 2, "current_speed [m/s]": 0.3 + 0.3 * storm, "current_to [deg]": 20}
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(table).to_csv(path := Path(folder, "forecast.csv"), index=False)
        limits, began = ("--safety-factor", "1.67", "--watch-circle", "30"), time.perf_counter()
        command = sys.executable, "-m", "moorsense", "outlook", "volturnus-s", "--metocean", path, *limits
        subprocess.run([*command, "-o", Path(folder, "out")], check=True)
        print(f"Five days in steps of 3 h took {time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    {"coverage": coverage, "reference": reference, "speed": speed}[sys.argv[1]](*sys.argv[2:])
