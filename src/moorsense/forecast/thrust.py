"""Carry the uncertainty of a running rotor's thrust through to the tensions and the offset.

The simulator takes the thrust from a steady curve. A real controller shaves the curve's peak, and turbulence and a
yaw error lower the mean and turn it aside.
"""

from collections.abc import Collection

import numpy as np

from moorsense.arrays import Floats
from moorsense.mooring.description import Mooring
from moorsense.tension.tracking.statics import MooringStatics

_THRUST_ERROR = 0.15
"""The standard deviation of each horizontal component of a rotor's mean load, as a share of the curve's thrust.

The curve of `volturnus-s` is 14 to 21 % above the mean thrust in OpenFAST's three runs with its controller.
"""


def thrust_errors(mooring: Mooring, lost: Collection[int], pose: Floats, thrust: float) -> Floats:
    """Return what one standard deviation of the rotor's load along x, and along y, does at the hull's mean pose (6,).

    The result (2, lines + 1) has the change in each fairlead tension [N], and last that in the offset [m]. `thrust` [N]
    is the curve's, and the `lost` lines hold nothing.
    """
    lines = MooringStatics(mooring, lost)
    poses = pose + lines.nudge * np.eye(3, 6, -1)
    forces = lines.forces(poses)
    values = np.column_stack([np.linalg.norm(forces, axis=2), np.hypot(*mooring.offsets(poses).T)])
    restoring = forces.sum(axis=1)[:, :2]
    return _THRUST_ERROR * thrust * np.linalg.lstsq(restoring[0] - restoring[1:], values[1:] - values[0])[0]
