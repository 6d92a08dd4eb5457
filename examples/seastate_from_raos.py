"""The sea state from a table of RAOs alone: no hull, no mooring and no training."""

from pathlib import Path

import numpy as np
import pandas as pd

import moorsense

# A built-in stands in for your vessel, to give the RAOs and a record. Yours would come from a diffraction program.
vessel = moorsense.load_floater("semisub")
period, heading = (axis.ravel() for axis in np.meshgrid(np.geomspace(4, 30, 60), np.arange(0, 360, 15)))
raos = moorsense.linear_response(vessel).raos(2 * np.pi / period, np.radians(heading), least_damping=0.03)
record = moorsense.simulate(
    vessel, moorsense.SeaState(hs=3, tp=10, spreading=15, wave_from="60 deg"), duration=1800, mooring="quasi-static"
)

conventions = """format,1
origin [m],0,0,0
phase_origin [m],0,0
axes,z-up
phase,lead
heading,to
force_unit,N
angle_unit,rad
"""
grid = pd.DataFrame({"quantity": "rao", "period [s]": period, "heading [deg]": heading})
rows = (
    grid.assign(i=i, j=None, value=abs(rao), **{"phase [deg]": np.angle(rao, deg=True)})
    for i, rao in enumerate(raos.T, 1)
)
Path("raos.csv").write_text(conventions + pd.concat(rows).to_csv(index=False, lineterminator="\n"))
Path("vessel.yaml").write_text("heading: 0 deg\nwater: {depth: 275 m}\nraos: raos.csv\n")

seas = moorsense.record_table(moorsense.predict_seastate(record, moorsense.load_floater("vessel.yaml")))
print(seas[["hs [m]", "tp [s]", "wave_from [deg]"]].round(1).to_string(index=False))
