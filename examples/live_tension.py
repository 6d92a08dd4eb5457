"""Estimate tension while the motion comes in, one second at a time."""

import numpy as np

import moorsense

STEP = 0.2  # s
estimator = moorsense.make_estimator(moorsense.load_floater("volturnus-s"), step=STEP)
print(f"Tension follows {estimator.declaration.delay:g} s behind the motion.")

for second in range(90):
    time = second + STEP * np.arange(5)
    still = dict.fromkeys(("sway", "roll", "pitch", "yaw"), np.zeros(len(time)))
    motion = moorsense.make_record(time, {"surge": 5 + np.sin(0.6 * time), "heave": np.cos(0.6 * time), **still})
    rows = estimator.push(motion)
    if second >= 80:
        latest = rows.isel(time=-1)
        print(f"{latest['time'].item():5.1f} s  {latest['tension_1'].item() / 1e3:.0f} kN  {latest['flag'].item()}")
