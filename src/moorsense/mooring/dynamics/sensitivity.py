"""The static and dynamic stiffness of a line: how its tension changes for a small motion of its fairlead."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from moorsense.arrays import Complexes, Floats
from moorsense.mooring.description import Line
from moorsense.mooring.dynamics.lumped import LumpedLines
from moorsense.mooring.limits import reach
from moorsense.mooring.statics.lines import StaticLine

_PERIOD, _STEP, _LEAD = 64.0, 0.1, 24.0
"""The period, the sample interval and the lead-in [s] of the probing motion.

This project's own choice, to span the waves.
"""
FREQUENCY = np.arange(round(2.5 * _PERIOD) + 1) / _PERIOD
"""The frequencies [Hz] of `dynamic_stiffness`: the harmonics of the probing motion."""
_PROBE_AMPLITUDE = 0.4
"""The standard deviation [m] of the probing motion on a full-size line.

This project's own choice, as in moderate waves.
"""


def line_axes(line: Line, fairlead: Floats) -> Floats:
    """Return unit vectors (..., 3, 3) at fairleads (..., 3) [m]: away from the anchor in plan, across, and up."""
    angle = np.arctan2(fairlead[..., 1] - line.anchor[1], fairlead[..., 0] - line.anchor[0])
    cosine, sine, zero = np.cos(angle), np.sin(angle), 0 * angle
    axes = (cosine, sine, zero), (-sine, cosine, zero), (zero, zero, zero + 1)
    return np.stack([np.stack(axis, -1) for axis in axes], -2)


@dataclass(frozen=True, kw_only=True)
class StaticStiffness:
    """The stiffness of the catenary, from slack to taut.

    Attributes
    ----------
    tension : ndarray
        The rising fairlead tensions [N].
    slopes : ndarray, shape (2, tensions)
        The change of tension [N/m] as the fairlead moves away from the anchor, and upwards.
    """

    tension: Floats
    slopes: Floats

    def at(self, tension: Floats) -> Floats:
        """Interpolate the two slopes (2, ...) [N/m] at fairlead tensions [N]."""
        return np.array([np.interp(tension, self.tension, slope) for slope in self.slopes])


def static_stiffness(static: StaticLine) -> StaticStiffness:
    """Tabulate a line's static stiffness by finite differences, as its fairlead moves from slack to its reach."""
    line, fairlead = static.line, static.fairlead
    (away, _, up), height = line_axes(line, fairlead), fairlead[2] - line.anchor[2]
    span, size = math.dist(fairlead[:2], line.anchor[:2]), max(abs(height), line.length / 20)
    furthest, nudge = min(reach(line), 2 * math.hypot(span, height) + line.length), 1e-4 * size
    travel = max(math.sqrt(max(furthest**2 - height**2, 0)) - span, nudge)
    slackest = min(span, max(0.3 * size, math.hypot(span, height) - line.length))
    moves = np.append(np.linspace(-slackest, 0, 12)[:-1], travel * np.linspace(0, 1, 40) ** 2)
    positions = fairlead + np.outer(moves, away)
    here, *moved = (static.tension(positions + nudge * direction) for direction in (0, away, up))
    return StaticStiffness(tension=np.maximum.accumulate(here), slopes=(np.array(moved) - here) / nudge)


def dynamic_stiffness(static: StaticLine, moves: Floats, expected: Callable[[Floats], Floats]) -> Complexes:
    """Return a line's dynamic stiffness (moves, FREQUENCY) [N] at rest, for moves (moves, lines, 3) [m] of its network.

    It is measured by driving the lumped-mass lines with a multisine. `expected` gives roughly how the stiffness grows
    with frequency [Hz]. The motion falls by as much, so that no frequency masks another.
    """
    network, tension = static.network, static.pretension
    rest, depth, travels = (
        network.at_rest,
        network.mooring.water.depth,
        np.linalg.norm(moves, axis=2).max(axis=1) + 1e-9,
    )
    nudges = 1e-5 * network.segments[network.tops[0]].length / travels
    nudged = static.statics.follow(rest + nudges.reshape(-1, 1, 1) * moves).forces[:, 0]
    gains = np.empty((len(moves), len(FREQUENCY)), complex)
    gains[:, 0] = (np.linalg.norm(nudged, axis=1) - tension) / nudges
    motion = np.exp(1j * np.random.default_rng(0).uniform(0, math.tau, len(FREQUENCY))) / expected(FREQUENCY)
    motion[0], count = 0, round(_PERIOD / _STEP)
    rows = np.arange(-round(_LEAD / _STEP), count)
    shape, rate = (np.fft.irfft(motion * factor, count)[rows] for factor in (1, 1j * math.tau * FREQUENCY))
    linear_range = 0.05 * tension / (np.abs(gains[:, 0] / travels).max() + 1e-9) + 1e-6
    sizes = min(_PROBE_AMPLITUDE, 0.002 * depth, linear_range) / shape.std() / travels
    for gain, move, size in zip(gains, moves, sizes, strict=True):
        path, velocity = rest + size * np.multiply.outer(shape, move), size * np.multiply.outer(rate, move)
        lumped = LumpedLines(network, interval=_STEP)
        lumped.start(path[0], velocity[0])
        response = np.fft.rfft(lumped.follow(path, velocity).tensions[-count:, network.tops[0], 1])
        gain[1:] = response[1 : len(FREQUENCY)] / (size * motion[1:])
    return np.nan_to_num(gains)
