"""What one load cell or inclinometer on line 1 does for the other lines, where the GNSS is good to a metre.

python benchmarks/line_sensors.py REFERENCE_DATA

The figures are the RMSE [kN] of each line, over eight seeds of the sensors' errors. The cell has 5 kN of noise, and the
inclinometer 0.1 deg. Its angles are those of OpenFAST's forces, so only the runs that kept those have one.
"""

import sys
from pathlib import Path

import numpy as np
from sensor_sets import ACCELEROMETERS, MRU, equipped

import moorsense
from moorsense.records.formats.outb import read_outb

RUNS = ("openfast/hs5.5-tp9.5", "openfast/hs6.5-tp13", "operating/operating", "openfast/hs3.0-tp10-oblique")
SEEDS, SETTLED = 8, 400


def angle_of_line_1(path):
    """Return the angle [rad] of OpenFAST's force on fairlead 1, or None if the file lacks that."""
    table = read_outb(path, moorsense.ReadOptions())
    if not (columns := [n for n, column in enumerate(table.columns) if column.name.startswith("POINT1F")]):
        return None
    x, y, z = table.cells(columns).to_numpy(float).T
    return np.abs(np.arctan2(z, np.hypot(x, y)))


def errors(truth, floater, angle):
    """Return the RMSE (kinds, lines) [kN] with no sensor on a line, with a cell, and with an inclinometer."""
    found = []
    for seed in range(SEEDS):
        log, random = moorsense.sensor_log(truth, floater, seed=seed), np.random.default_rng(seed)
        true, noise = log[["tension_1", "tension_2", "tension_3"]], random.normal(size=log.sizes["time"])
        log = log.drop_vars(list(true))
        records = [log, log.assign(tension_1=("time", true["tension_1"].values + 5e3 * noise))]
        if angle is not None:
            own = np.interp(log["time"], truth["time"], angle) + np.radians(0.1) * noise
            records.append(log.assign(angle_1=("time", own)))
        results = (moorsense.predict_tension(record, floater, load_cells=True) for record in records)
        found.append(
            [((one[list(true)] - true).sel(time=slice(SETTLED, None)) ** 2).mean().to_array() for one in results]
        )
    return np.sqrt(np.mean(found, axis=0)) / 1e3


def main(folder):
    volturnus = moorsense.load_floater("volturnus-s")
    runs = {name: (path := folder / f"{name}.outb", moorsense.read_record(path)) for name in RUNS}
    runs = {name: (record.sel(time=slice(0, 3600)), angle_of_line_1(path)) for name, (path, record) in runs.items()}
    for name, sea in (("spread, from 130 deg", {"wave_from": 2.3, "spreading": 5}), ("abeam", {"wave_from": 1.57})):
        runs[f"our simulator, {name}"] = (
            moorsense.simulate(volturnus, moorsense.SeaState(hs=5, tp=10, **sea), duration=3600),
            None,
        )
    for name, (truth, angle) in runs.items():
        for kind, mru in (("MRU", MRU), ("accelerometers", ACCELEROMETERS)):
            alone, *others = errors(truth, equipped(volturnus, mru, 1), angle)
            falls = (
                f"{sensor} {np.round(100 * (one / alone - 1))} %"
                for sensor, one in zip(("cell", "angle"), others, strict=False)
            )
            print(f"{name:36}{kind:15} alone {alone.round(1)} kN", *falls, sep="   ", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
