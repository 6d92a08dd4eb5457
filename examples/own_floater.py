"""From your own WAMIT and MoorDyn files to a trained twin: tension, sea state and line failure.

    python own_floater.py MOORDYN_FILE WAMIT_ROOT

The body below is that of the VolturnUS-S, whose files are published with the IEA 15 MW turbine. Put in your own.
"""

import json
import sys
from pathlib import Path

import moorsense

BODY = """
heading: 0 deg
body:
  mass: 20250 t
  centre_of_gravity: [-0.347, 0, -1.512]
  radii_of_gyration: [46.6, 46.5, 34.4]
  quadratic_damping_si: {11: 9.2e5, 22: 9.2e5, 33: 2.3e6, 44: 1.7e10, 55: 1.7e10, 66: 4.8e10}
  windage: [{point: [0, 0, 60], x: 1400, y: 1400}]
hydrodynamics:
  displaced_volume: 20206 m3
  centre_of_buoyancy: [0, 0]
  wamit: {root: ROOT, length_scale: 1 m, hst_weight: excluded}
"""


def main(moordyn, wamit):
    moorsense.init_floater(path := Path("mine.yaml"), like=moordyn)
    path.write_text(path.read_text() + BODY.replace("ROOT", json.dumps(str(Path(wamit).resolve()))))
    floater = moorsense.load_floater(path)

    # These sizes only show the way. Take 100 runs or more, and leave out `steps`.
    runs = moorsense.CampaignOptions(count=10, duration=3600, drift="none")
    campaign = moorsense.run_campaign(floater, "campaign", options=runs)
    moorsense.fit_failure(campaign, floater).save("failure.model")
    moorsense.fit_seastate(floater=floater, options=moorsense.SeaStateFit(steps=100)).save("seastate.model")

    sea = moorsense.SeaState(hs=4, tp=10, wave_from="170 deg")
    motion = moorsense.simulate(floater, sea, duration=1800, drift="none", line_breaks={1: 1200})
    found = moorsense.assess(motion, floater, "assessment", models=["failure.model", "seastate.model"])
    for line in found.lines:
        print(f"Line {line.line} peaks at {line.max_tension_kN:.0f} kN. Failure: {line.failure}")


if __name__ == "__main__":
    main(*sys.argv[1:])
