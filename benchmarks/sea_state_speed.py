"""The processor time that each sea-state method takes for a window of `fpso`: alone, and from the record to its row.

python benchmarks/sea_state_speed.py
"""

import time

import moorsense
from moorsense.estimation.records import estimate_any_motions
from moorsense.seastate.prediction import METHODS, seastates_of

fpso, sea = moorsense.load_floater("fpso"), moorsense.SeaState(hs=3, tp=11, spreading=15, wave_from=3)
for rate in (1, 5):
    record = moorsense.simulate(fpso, sea, duration=12 * 3600, step=1 / rate, mooring="quasi-static")
    estimate = estimate_any_motions(record, fpso)
    for method in METHODS:
        moorsense.predict_seastate(record.sel(time=slice(1800)), fpso, method=method)  # loads its model and kernels
        began = time.process_time()
        windows = moorsense.predict_seastate(record, fpso, method=method).sizes["time"]
        halfway = time.process_time()
        seastates_of(estimate, fpso, method=method)
        whole, alone = (1e3 * seconds / windows for seconds in (halfway - began, time.process_time() - halfway))
        print(f"{rate} Hz, {method}: {alone:.1f} ms a window, and {whole:.1f} ms with screening and checks")
