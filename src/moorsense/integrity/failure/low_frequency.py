"""Filter the wave-frequency part out of the hull's motion, and resample it every ten seconds.

It takes the motion as it was measured. What the motion estimate infers from other motions is no further evidence.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from moorsense.arrays import Floats, Integers, Mask, Stack
from moorsense.compiling import compiled
from moorsense.estimation.motion import MotionEstimate
from moorsense.estimation.observability import Part
from moorsense.floater.description import UNDESCRIBED, Installation
from moorsense.records.flags import Flag
from moorsense.records.record import complete_rows

STEP, REACH = 10.0, 50.0
"""The time [s] between rows, and the filter's half-width [s], which leaves a thousandth of waves of 20 s."""
_WEIGHT_AREA = 256 / 315 * REACH
"""The integral [s] of the weights (1 - u^2)^4, where u runs from -1 to 1 across the filter."""
_LONGEST_STEP = 2.5
"""The longest time step [s] that is not a gap. Our own choice, which admits a log at 0.4 Hz."""
_LEAST_WEIGHT, _MOST_LOPSIDED = 0.75, 0.03
"""The share of its weights that a row needs, and how far off centre [half-widths] they may be. Our own choices."""
_LONGEST_SCREENED = 1.5
"""The longest time step [s] across which screening catches a jump, at the usual rates."""
MODES = [0, 1, 3, 4, 5]
"""The indices of surge, sway, roll, pitch and yaw among the six motions."""


@dataclass(frozen=True, kw_only=True)
class InputQuality(Stack):
    """How far the motion behind each row can be trusted.

    Attributes
    ----------
    uncertainty : ndarray, (rows, 6)
        The standard deviations [m, rad] of slow errors in what was observed, as in `MotionEstimate`.
    lacks_mean, lacks_low_frequency : ndarray of bool, (rows, 5)
        Which of the `MODES` had that part unobserved.
    is_inconsistent : ndarray of bool, (rows,)
        Whether the motion failed a check against the floater's physics.
    is_interrupted : ndarray of bool, (rows,)
        Whether it had a gap, a jump or a degraded fix, across which the measured position may have shifted.
    """

    uncertainty: Floats
    lacks_mean: Mask
    lacks_low_frequency: Mask
    is_inconsistent: Mask
    is_interrupted: Mask

    @property
    def defects(self) -> Mask:
        """All the lasting ways in which each row's input falls short, side by side."""
        return np.column_stack([self.lacks_mean, self.lacks_low_frequency, self.is_inconsistent])

    def marks_between(self, low: Integers, high: Integers) -> dict[str, Any]:
        """Tell for each mask, by its name, whether any of the rows from `low` up to `high` has it set."""
        names = ("lacks_mean", "lacks_low_frequency", "is_inconsistent", "is_interrupted")
        sums = {name: cumulative(getattr(self, name)) for name in names}
        return {name: counts[high] > counts[low] for name, counts in sums.items()}


@dataclass(frozen=True, kw_only=True)
class LowFrequencyMotion(InputQuality):
    """The low-frequency motion of the hull, at each `time` [s]."""

    time: Floats
    pose: Floats
    """The six motions [m, rad], (rows, 6). One whose low-frequency part was not observed is at rest."""


def cumulative(values: Floats | Mask) -> Floats:
    """Return the sums (rows + 1, ...) of all the values (rows, ...) before each row."""
    return np.concatenate([np.zeros((1, *values.shape[1:])), np.cumsum(values, axis=0)])


def _samples(estimate: MotionEstimate, installation: Installation, latest: float) -> LowFrequencyMotion:
    """Return the plausible samples, not yet filtered. `latest` is the time [s] of the sample before them."""
    lacks_mean, lacks_low_frequency = ~estimate.observed(Part.MEAN), ~estimate.observed(Part.LOW_FREQUENCY)
    is_at_rest, is_left_out = lacks_low_frequency.copy(), lacks_mean.copy()
    is_at_rest[:, 2] &= np.isnan(estimate.measured[:, 2])  # an MRU's heave serves, since the draft adds its slow part
    is_left_out[:, 2] = False
    measured = replace(estimate, motion=np.where(is_at_rest, 0, estimate.measured))
    is_kept, pose = measured.is_plausible() & ~is_at_rest[:, MODES].all(axis=1), measured.hull_motion(installation)
    pose[:, :2] = np.where(is_at_rest[:, :2], installation.mooring.swung(pose[:, 5]), pose[:, :2])
    samples = LowFrequencyMotion(
        time=estimate.time,
        pose=pose,
        uncertainty=np.where(is_left_out, 0, estimate.uncertainty),
        lacks_mean=lacks_mean[:, MODES],
        lacks_low_frequency=lacks_low_frequency[:, MODES],
        is_inconsistent=estimate.flags & Flag.INCONSISTENT > 0,
        is_interrupted=estimate.flags & (Flag.JUMP | Flag.DEGRADED) > 0,
    )[is_kept]
    follows_a_gap = np.diff(samples.time, prepend=latest) > _LONGEST_SCREENED
    return replace(samples, is_interrupted=samples.is_interrupted | follows_a_gap)


NO_MOTION = _samples(MotionEstimate.none(), UNDESCRIBED, math.inf)
"""The motion with no rows, with which a stage starts."""


@compiled
def _weighted_means(time: Floats, values: Floats, at: Floats) -> Floats:
    """Return the filtered values at the times `at` [s], with NaN where too many samples are missing."""
    means = np.zeros((len(at), values.shape[1]))
    for row in range(len(at)):
        total = moment = 0.0
        first, end = np.searchsorted(time, at[row] - REACH), np.searchsorted(time, at[row] + REACH)
        for i in range(first + 1, end - 1):
            span = (min(time[i] - time[i - 1], _LONGEST_STEP) + min(time[i + 1] - time[i], _LONGEST_STEP)) / 2
            u = (time[i] - at[row]) / REACH
            weight = span * (1 - u * u) ** 4
            total, moment = total + weight, moment + weight * u
            for column in range(values.shape[1]):
                means[row, column] += weight * values[i, column]
        means[row] /= total if total > _LEAST_WEIGHT * _WEIGHT_AREA and abs(moment) < _MOST_LOPSIDED * total else np.nan
    return means


class LowFrequencyFilter:
    """A low-pass filter whose rows lie on whole multiples of `STEP`, however its input is cut into chunks."""

    def __init__(self, installation: Installation) -> None:
        self._installation, self._unfiltered, self._next = installation, NO_MOTION, -math.inf

    def push(self, estimate: MotionEstimate) -> LowFrequencyMotion:
        """Take the next samples, and return the rows that they complete. There are none in gaps."""
        latest = self._unfiltered.time[-1] if len(self._unfiltered) else math.inf
        samples = LowFrequencyMotion.joined([self._unfiltered, _samples(estimate, self._installation, latest)])
        at = STEP * np.unique(np.rint(samples.time / STEP) + np.array([[-1], [0], [1]]))
        at = at[(at >= self._next) & (at + REACH <= samples.time.max(initial=-math.inf))]
        self._next = at[-1] + STEP if len(at) else self._next
        self._unfiltered = samples[samples.time >= self._next - REACH]
        pose, uncertainty = (_weighted_means(samples.time, part, at) for part in (samples.pose, samples.uncertainty))
        marks = samples.marks_between(*np.searchsorted(samples.time, [at - REACH, at + REACH]))
        rows = LowFrequencyMotion(time=at, pose=pose, uncertainty=uncertainty, **marks)
        return rows[complete_rows(pose + uncertainty)]
