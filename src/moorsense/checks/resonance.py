"""Check that the hull rolls and pitches about the right axis when it swings at their natural periods.

Gusts and wave drift keep a semi-submersible or a spar swinging in roll and pitch, at periods longer than the waves'.
It takes hardly any force, so the sway or surge that goes with the tilt is fixed by the hull's mass. This shows the
sign of a translation that the waves do not excite, such as sway in a long-crested head sea.
"""

import math

import numpy as np

from moorsense.checks.hull import LinearHull
from moorsense.checks.windows import FREQUENCY, WAVES, CheckedWindow

_NEAR = 1.5
"""The harmonics to each side of a natural frequency that are used. They cover a tenth more or less of stiffness."""
_LEAST_LEVER = 2.0
"""[m] from the origin to the axis of the swing, below which an error of the hull's mass could change its side."""


def force_ratios(window: CheckedWindow, hull: LinearHull) -> tuple[float, float]:
    """Return how much force the surge and the sway need at the tilts' resonances, over what their negatives would.

    The force is (M - K / w2) times the acceleration, and each ratio is one of variances. It is far below 1 if the hull
    swings freely, far above 1 if one motion of the pair has the wrong sign, and 1 if that cannot be told.
    """
    accelerations, ratios = window.in_hull_axes(window.accelerations), [1.0, 1.0]
    for translation, tilt in ((0, 4), (1, 3)):
        pair = np.ix_((translation, tilt), (translation, tilt))
        mass, stiffness = hull.slow_mass[pair], hull.stiffness[pair]
        slow, natural = np.sort(np.linalg.eigvals(np.linalg.solve(mass, stiffness)).real).clip(min=0) ** 0.5
        is_clear = 2 * slow < natural < FREQUENCY[WAVES][0] - _NEAR * FREQUENCY[0]
        if not (is_clear and window.modes[[translation, tilt]].all()):
            continue
        near = np.abs(FREQUENCY - natural) <= _NEAR * FREQUENCY[0]
        own, coupled = (mass[0, k] - stiffness[0, k] / FREQUENCY[near] ** 2 for k in (0, 1))
        if np.abs(coupled / own).min() >= _LEAST_LEVER:
            moved, tilted = own * accelerations[:, near, translation], coupled * accelerations[:, near, tilt]
            needed, if_negated = (math.hypot(np.linalg.norm(tilted + sign * moved), 1e-9) for sign in (1, -1))
            ratios[translation] = (needed / if_negated) ** 2
    return ratios[0], ratios[1]
