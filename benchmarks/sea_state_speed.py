"""The time that each sea-state method takes for a window of `fpso`, from the record to its row.

python benchmarks/sea_state_speed.py
"""

import time

import moorsense
from moorsense.seastate.prediction import METHODS

fpso, sea = moorsense.load_floater("fpso"), moorsense.SeaState(hs=3, tp=11, spreading=15, wave_from=3)
for rate in (1, 5):
    record = moorsense.simulate(fpso, sea, duration=12 * 3600, step=1 / rate, mooring="quasi-static")
    for method in METHODS:
        moorsense.predict_seastate(record.sel(time=slice(1800)), fpso, method=method)  # loads its model and kernels
        began = time.perf_counter()
        windows = moorsense.predict_seastate(record, fpso, method=method).sizes["time"]
        print(f"{rate} Hz, {method}: {1e3 * (time.perf_counter() - began) / windows:.1f} ms a window")
