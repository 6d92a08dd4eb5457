"""Size the waves' load on a line's buoys, which no estimate from the hull's motion has."""

import math
from functools import lru_cache

import numpy as np

from moorsense.arrays import Floats
from moorsense.mooring.description import Mooring
from moorsense.mooring.dynamics import sensitivity
from moorsense.mooring.statics.lines import StaticLine, static_mooring
from moorsense.mooring.statics.network import StaticNetwork
from moorsense.ocean.water import wavenumber
from moorsense.tension.gains import tension_gain

_PERIOD, _FULL_SCALE = 12.0, 30.0
"""The period [s] of a storm's waves, and the depth [m] below which it shrinks by Froude's law."""
_FAIRLEAD_RAO = 0.4
"""How far a fairlead moves along its line, for each metre of those waves. It is that of the built-ins, rounded."""


def _wave_force(statics: StaticNetwork, frequency: float) -> float:
    """Return the force [N] of waves of 1 m amplitude and this frequency [rad/s] on a network's buoys at rest.

    It is Morison's inertia force or, on a buoy at the surface, the change in its buoyancy if that is larger.
    """
    network, water = statics.network, statics.network.mooring.water
    if not any(segment.attachment.volume for segment in network.segments):
        return 0.0
    decay, forces = float(wavenumber(np.array([frequency]), water)[0]), {}
    ends = statics.shape(network.at_rest, [np.ones(1)] * len(network.segments))
    for (_, point), end in zip(network.ends, ends, strict=True):
        if buoy := network.attachments.get(point):
            acceleration = (1 + buoy.added_mass) * frequency**2 * math.exp(decay * min(end[0, 2], 0))
            if end[0, 2] > -buoy.vertical_extent / 2:
                acceleration = max(acceleration, water.gravity / buoy.vertical_extent)
            forces[point] = water.density * buoy.volume * acceleration
    return math.hypot(*forces.values())


@lru_cache(maxsize=16)
def wave_load_shares(mooring: Mooring) -> Floats:
    """Return the tension (lines,) that waves add through buoys, over that which they give through the hull's motion.

    Both are standard deviations. The ratio is that of a storm, and hardly depends on the height of the waves.
    """
    frequency = math.tau / _PERIOD / math.sqrt(min(mooring.water.depth / _FULL_SCALE, 1))
    shares, column = np.zeros(len(mooring.lines)), np.argmin(np.abs(math.tau * sensitivity.FREQUENCY - frequency))
    for statics in static_mooring(mooring).networks:
        if force := _wave_force(statics, frequency):
            for index in statics.network.indices:
                line = StaticLine(mooring, index)
                moves = np.tile(np.eye(3)[:, np.newaxis], (1, len(line.network.paths), 1))
                stiffness = np.linalg.norm(sensitivity.dynamic_stiffness(line, moves, tension_gain)[:, column])
                shares[index] = force / (_FAIRLEAD_RAO * stiffness + 1e-9)
    return shares
