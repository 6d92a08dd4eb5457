"""The loads on a hull, compiled. They are taken about its origin, in level axes that follow its low-frequency yaw.

The constants name the first column of each quantity in a row of forcing. All but the wave load are earth-fixed.
"""

import math
from typing import Any

import numpy as np

from moorsense.arrays import Floats
from moorsense.compiling import Vector, fast_compiled, inlined, vector

WAVE_LOAD = 0
"""The six wave loads [N, N m]. They turn with the hull, so that a ship's large pitch moment cannot leak into roll."""
DRIFT = 6
"""The drift force [N] along x and y."""
CURRENT = 8
"""The surface current [m/s] along x and y."""
HUB_WIND = 10
"""The wind [m/s] at the hub along x and y."""
THRUST = 12
"""The rotor's thrust over the squared wind speed [kg/m]."""
FLOWS = 13
"""The velocity [m/s] of the water or air along x, y and z, at each DRAG in turn."""

DRAG = np.dtype([("point", np.float64, (3,)), ("across", np.float64, (3, 3)), ("coefficient", np.float64, (3,))])
"""A point of drag [m], the projection onto the flow that it feels, and rho Cd A / 2 [kg/m] along x, y and z."""
HULL = np.dtype(
    [(name, np.float64, (6, 6)) for name in ("inverse_mass", "restoring", "risers", "damping", "quadratic_damping")]
    + [("static_load", np.float64, (6,)), ("hub", np.float64, (3,))]
)
"""The hull's matrices in SI units, its load at rest [N, N m], and the rotor's hub [m]."""


@inlined
def turned(x: float, y: float, cosine: float, sine: float) -> tuple[float, float]:
    """Rotate a plane vector anticlockwise by the angle with this cosine and sine."""
    return cosine * x - sine * y, sine * x + cosine * y


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    """Return the cross product of two vectors."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def _add_force(load: Floats, point: Vector, force: Vector) -> None:
    moment = cross(point, force)
    for axis in range(3):
        load[axis] += force[axis]
        load[3 + axis] += moment[axis]


@inlined
def _velocity_at(point: Vector, velocity: Floats) -> Vector:
    x, y, z = cross((velocity[3], velocity[4], velocity[5]), point)
    return velocity[0] + x, velocity[1] + y, velocity[2] + z


@inlined
def _dot(row: Floats, v: Vector) -> float:
    return row[0] * v[0] + row[1] * v[1] + row[2] * v[2]


@inlined
def _add_morison_drag(load: Floats, drag: Any, flow: Vector, velocity: Floats) -> None:
    """Add the drag term of Morison's equation, rho Cd A |u| u / 2, where u [m/s] is the relative flow across a part.

    References
    ----------
    Morison, J. R., O'Brien, M. P., Johnson, J. W. and Schaaf, S. A. (1950). The force exerted by surface waves on
        piles. Petroleum Transactions, AIME 189, 149-154.
    """
    point = vector(drag.point)
    own = _velocity_at(point, velocity)
    relative = flow[0] - own[0], flow[1] - own[1], flow[2] - own[2]
    x, y, z = _dot(drag.across[0], relative), _dot(drag.across[1], relative), _dot(drag.across[2], relative)
    speed, c = math.sqrt(x * x + y * y + z * z), vector(drag.coefficient)
    _add_force(load, point, (c[0] * speed * x, c[1] * speed * y, c[2] * speed * z))


@inlined
def _add_thrust(load: Floats, hub: Vector, wind_x: float, wind_y: float, coefficient: float, velocity: Floats) -> None:
    """Add the rotor's thrust, which goes as the square of the wind [m/s] relative to the moving hub."""
    wind = math.sqrt(wind_x * wind_x + wind_y * wind_y) + 1e-30
    own = _velocity_at(hub, velocity)
    relative = wind - (own[0] * wind_x + own[1] * wind_y) / wind
    thrust = coefficient * relative * abs(relative)
    _add_force(load, hub, (thrust * wind_x / wind, thrust * wind_y / wind, 0.0))


@inlined
def add_drift_damping(load: Floats, damping: Floats, velocity: Floats) -> None:
    """Add the wave-drift damping (6,): of the surge, sway and yaw loads in turn, by surge and sway velocity."""
    for row, mode in enumerate((0, 1, 5)):
        load[mode] -= damping[2 * row] * velocity[0] + damping[2 * row + 1] * velocity[1]


@fast_compiled
def hull_load(hulls: Any, drags: Any, row: Floats, pose: Floats, yaw: float, velocity: Floats, load: Floats) -> None:
    """Fill `load` (6,) [N, N m] with all loads on the hull but those of the lines and of radiation.

    `row` is the forcing at this time, and `pose` (6,) [m, rad] is in earth axes. `load` and `velocity` (6,) [m/s,
    rad/s] are in axes that are turned by `yaw` [rad].
    """
    hull, cosine, sine = hulls[0], math.cos(yaw), -math.sin(yaw)
    for i in range(6):
        load[i] = row[DRIFT + i] if i < 2 else 0.0
        for j in range(6):
            load[i] -= hull.risers[i, j] * pose[j]
    for x in (0, 3):
        load[x], load[x + 1] = turned(load[x], load[x + 1], cosine, sine)
    current = turned(row[CURRENT], row[CURRENT + 1], cosine, sine)
    for j in range(6):
        load[j] += hull.static_load[j] + row[WAVE_LOAD + j]
        relative = velocity[j] - (current[j] if j < 2 else 0.0)
        for i in range(6):
            load[i] -= hull.restoring[i, j] * pose[j] + hull.damping[i, j] * velocity[j]
            load[i] -= hull.quadratic_damping[i, j] * relative * abs(relative)
    for index in range(len(drags)):
        first = FLOWS + 3 * index
        flow_x, flow_y = turned(row[first], row[first + 1], cosine, sine)
        _add_morison_drag(load, drags[index], (flow_x, flow_y, row[first + 2]), velocity)
    wind_x, wind_y = turned(row[HUB_WIND], row[HUB_WIND + 1], cosine, sine)
    _add_thrust(load, vector(hull.hub), wind_x, wind_y, row[THRUST], velocity)
