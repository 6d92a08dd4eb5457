"""Compute the load that a strong current of unknown direction puts on a hull and its lines."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from moorsense.arrays import Floats
from moorsense.floater.body import Body, matrix
from moorsense.floater.description import Floater
from moorsense.integrity.failure.low_frequency import MODES
from moorsense.integrity.failure.steps import outer
from moorsense.mooring.description import Mooring
from moorsense.mooring.statics.lines import current_drags
from moorsense.ocean.conditions import Current
from moorsense.records.frames import lever_matrix

_SPEED = 1.5
"""The speed [m/s] of a strong current. Our own choice. A load of several times its own is still within the tails."""
_BEARINGS = np.radians([0, 45, 90, 135])
"""The directions [rad] that are summed. The opposite ones give the opposite loads."""
_DRAG_ERROR, _LEVER_ERROR = 0.3, 0.1
"""The relative error in the drag of the hull and of the lines, and that in its lever over the fairleads' radius.

These are our own choices. They allow for the current's profile, and for drag coefficients that are only assumed.
"""


def _hull_drags(body: Body, flow: Floats, density: float) -> Iterator[Floats]:
    """Yield the load (6,) [N, N m] of a uniform flow (3,) [m/s] on each part of the body that has drag."""
    yield matrix(body.quadratic_damping_si)[:, :3] @ (flow * np.abs(flow))
    for area in body.current_areas:
        yield density / 2 * np.linalg.norm(flow) * flow * [area.x, area.y, 0] @ lever_matrix(area.point)[:3]
    for member in body.members:
        low, high = np.array(sorted(member.ends, key=lambda end: end[2]))
        if low[2] < 0:
            wet = (high - low) * (1 if high[2] <= 0 else low[2] / (low[2] - high[2]))
            across = flow - wet * (flow @ wet) / (wet @ wet)
            area = member.drag * member.diameter * np.linalg.norm(wet)
            yield density / 2 * area * np.linalg.norm(across) * across @ lever_matrix(low + wet / 2)[:3]


@lru_cache(maxsize=16)
def _line_drags(mooring: Mooring, bearing: float) -> Floats:
    """Return the loads (lines, 5) [N, N m] that the current towards a bearing [rad] puts on the hull by each line."""
    forces = current_drags(mooring, Current(speed=_SPEED, current_to=bearing), 0)
    return mooring.loads(np.zeros((1, 6)), forces[np.newaxis])[0][:, MODES]


def line_drag_covariance(mooring: Mooring) -> Floats:
    """Return the mean square (lines, 5, 5) of the current's share in each line's pull, over all of its directions."""
    return np.mean([outer(_line_drags(mooring, bearing)) for bearing in _BEARINGS], axis=0)


def current_covariance(floater: Floater, mass: float) -> Floats:
    """Return the mean square (5, 5) of the current's load, by Morison's equation, over all of its directions.

    A hull with no described drag is taken for a cube of its `mass` [kg] of water, with a drag coefficient of 2.
    """
    mooring, density, covariance = floater.mooring, floater.mooring.water.density, np.zeros((5, 5))
    lever = _LEVER_ERROR * np.mean([math.hypot(*line.fairlead[:2]) for line in mooring.lines])
    for bearing in _BEARINGS:
        flow = _SPEED * np.array([math.cos(bearing), -math.sin(bearing), 0])
        hull = sum(_hull_drags(floater.body, flow, density) if floater.body else (), np.zeros(6))
        if not hull.any():
            hull[:3] = density * abs(mass / density) ** (2 / 3) * _SPEED * flow
        parts = np.array([hull[MODES], _line_drags(mooring, bearing).sum(axis=0)])
        error = math.hypot(*parts.sum(axis=0)[:2]) * np.array([_LEVER_ERROR, _LEVER_ERROR, lever, lever, lever])
        covariance += outer(parts.sum(axis=0)) + _DRAG_ERROR**2 * outer(parts).sum(axis=0) + np.diag(error**2)
    return covariance / len(_BEARINGS)
