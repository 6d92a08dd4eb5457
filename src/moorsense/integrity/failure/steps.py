"""Measure the step in the environmental load from one window to the next, and the load's natural variability."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from moorsense.arrays import Floats, Integers, Mask
from moorsense.integrity.failure.balance import Loads
from moorsense.integrity.failure.low_frequency import STEP, InputQuality, cumulative

HORIZONS = (12, 30, 60, 120)
"""The rows in the window after a step: 2 to 20 minutes. The window before it is as long, if the record allows.

These are our own choice: a short window finds a large step soon, and a long one finds a small step.
"""
SKIPPED, SHORTEST = 10, 9
"""The rows between the windows, over which the low-pass filter spreads a step, and in the shortest first window."""
PAST = 360
"""The rows before a step over which the variability is measured. Our own choice: an hour, within a sea state."""
_BLOCK, _ENOUGH_DIFFERENCES = 6, 12
"""The rows (a minute) in the means whose differences give the variability, and how many of those it needs."""


@dataclass(frozen=True, kw_only=True)
class Steps(InputQuality):
    """Changes in the mean environmental load between pairs of windows. Loads are as in `balance`.

    Their quality is the worst from the start of the first window to the end of the second, and their `uncertainty` is
    the root mean square.
    """

    size: Floats
    """The mean of the second window less that of the first, (steps, 5)."""
    before: Floats
    after: Floats
    """The mean pulls (steps, lines, 5) in the first window, and in the second."""
    scatter: Floats
    """The sum of squares (steps, 5, 5) of the past differences from one minute to the next."""
    count: Floats
    """The effective number of independent differences in `scatter`."""
    inflation: Floats
    """The factor on the step's variance, where its first window is shorter than its second."""
    apart: Floats
    """The time [s] between the middles of the windows."""
    gaps: Floats
    """The time [s] without data, from the start of the first window to the end of the second."""
    moved: Floats
    """The change in the mean surge and sway [m], (steps, 2)."""
    held_size: Floats
    held_pulls: Floats
    held_scatter: Floats
    """The `size`, the pulls `after` and the `scatter`, with the hull held at its origin."""
    first_size: Floats
    first_held_size: Floats
    first_position: Floats
    """The means over the first window of the load, of that with the hull held, and of surge and sway [m]."""

    def first_levels(self) -> Self:
        """Return the mean load of each first window, as a step up from no load."""
        first = replace(self, size=self.first_size, held_size=self.first_held_size, moved=self.first_position)
        return first.as_levels()

    def as_levels(self) -> Self:
        """Return these as steps up from no load, which need the mean of a motion as others need its slow part."""
        levels = replace(self, lacks_low_frequency=self.lacks_mean)
        return levels.without_position(levels.lacks_position)

    def without_position(self, which: Mask | bool = True) -> Self:
        """Return the steps, or only those marked in `which` (steps,), as tilt and heading alone give them."""
        is_held = np.broadcast_to(which, len(self))[:, np.newaxis]
        lacking = is_held & np.array([True, True, False, False, False])
        return replace(
            self,
            size=np.where(is_held, self.held_size, self.size),
            before=np.where(is_held[..., np.newaxis], self.held_pulls, self.before),
            after=np.where(is_held[..., np.newaxis], self.held_pulls, self.after),
            scatter=np.where(is_held[..., np.newaxis], self.held_scatter, self.scatter),
            lacks_mean=self.lacks_mean | lacking,
            lacks_low_frequency=self.lacks_low_frequency | lacking,
        )

    @property
    def may_have_shifted(self) -> Mask:
        """Whether a shift in the measured position could have escaped screening, or has been caught by it."""
        return self.is_interrupted | (self.gaps > 0)

    @property
    def lacks_position(self) -> Mask:
        """Whether the changes in both surge and sway are unknown."""
        return np.asarray(self.lacks_low_frequency[:, :2].all(axis=1))


def fewest_rows(horizon: int) -> int:
    """Return the rows that a test of this horizon needs. The shortest needs more past, to measure the variability."""
    return horizon + SKIPPED + (HORIZONS[1] if horizon == HORIZONS[0] else SHORTEST)


def _mean(sums: Floats, low: Integers, high: Integers) -> Floats:
    return ((sums[high] - sums[low]).T / (high - low)).T


def outer(vectors: Floats) -> Floats:
    """Return the outer product (..., n, n) of each vector (..., n) with itself."""
    return vectors[..., np.newaxis] * vectors[..., np.newaxis, :]


class Windows:
    """Cumulative sums of loads, which give the mean over any window. A window counts rows, and may span a gap."""

    def __init__(self, loads: Loads) -> None:
        self.loads, self._time, self._position = loads, loads.time, cumulative(loads.position)
        self._load, self._pulls = cumulative(loads.environmental), cumulative(loads.pulls)
        self._held_load, self._held_pulls = cumulative(loads.held_environmental), cumulative(loads.held_pulls)
        self._variance = cumulative(loads.uncertainty**2)
        last_rows, unbroken = slice(2 * _BLOCK - 1, None), np.zeros((len(loads), 1, 1))
        unbroken[last_rows, 0, 0] = loads.time[last_rows] - loads.time[: 1 - 2 * _BLOCK] < 4 * _BLOCK * STEP

        def scatter(sums: Floats) -> Floats:
            """Return the cumulative squares of the differences from one minute's mean to the next."""
            blocks, differences = (sums[_BLOCK:] - sums[:-_BLOCK]) / _BLOCK, np.zeros((len(loads), 5))
            differences[last_rows] = blocks[_BLOCK:] - blocks[:-_BLOCK]
            return cumulative(unbroken * outer(differences)) / _BLOCK

        self._scatter, self._held_scatter = scatter(self._load), scatter(self._held_load)
        self._count = cumulative(unbroken) / _BLOCK

    def variability_drop(self, end: int, failed: Mask, noise: Floats, slopes: Floats) -> float:
        """Return how far the past hour's variability falls without the `failed` lines, as a log ratio of determinants.

        If a line is modelled but is no longer there, the changes in its pull show up in the environmental load. So they
        do if the position's datum is wrong. The intact mooring therefore gets the best of its pulls at the measured
        position, and of the `slopes` (any, 2, 5) that its total pull may have with surge and sway at the true one.
        A softer model makes less of the sensors' errors, so all get the covariance `noise` (5, 5) as a floor.
        """
        edges = np.arange(end, max(end - PAST, 0) - 1, -_BLOCK)
        series = (self._load, self._pulls, self._held_pulls, self._position)
        is_unbroken = ~self.loads.marks_between(edges[2:], edges[:-2])["is_interrupted"]
        is_unbroken &= self._time[edges[:-2] - 1] - self._time[edges[2:]] < 2 * _BLOCK * STEP
        load, pulls, held_pulls, position = (np.diff(sums[edges], 2, axis=0)[is_unbroken] / _BLOCK for sums in series)
        linear = load + (pulls - held_pulls).sum(axis=1) - position @ slopes
        changes = np.stack([load + pulls[:, failed].sum(axis=1), load, *linear])
        damaged, *intact = np.linalg.slogdet(changes.transpose(0, 2, 1) @ changes + max(len(load), 1) * noise)[1]
        return float(min(intact) - damaged)

    def levels(self, ends: Integers, count: int) -> Steps:
        """Return the mean load of the `count` rows before each of the rows `ends`, as a step up from no load."""
        starts = ends - count
        return replace(
            self.steps(ends, HORIZONS[0]),
            size=_mean(self._load, starts, ends),
            after=_mean(self._pulls, starts, ends),
            moved=_mean(self._position, starts, ends),
            held_size=_mean(self._held_load, starts, ends),
            held_pulls=_mean(self._held_pulls, starts, ends),
            uncertainty=np.sqrt(_mean(self._variance, starts, ends).clip(min=0)),
            **self.loads.marks_between(starts, ends),
        ).as_levels()

    def steps(self, ends: Integers, horizon: int, later: int = 0) -> Steps:
        """Return the steps whose second windows, of `horizon` rows, end just before the rows `ends`.

        The second windows are then moved `later` by so many rows. Early in a record they also count towards the
        variability, although a failure would raise it.
        """
        stop, start, ends = ends - horizon - SKIPPED, ends - horizon + later, ends + later
        first, oldest, inside = np.maximum(stop - horizon, 0), np.maximum(stop - PAST, 0), start + 2 * _BLOCK - 1
        lacking = np.clip(1 - (self._count[stop] - self._count[oldest]) / _ENOUGH_DIFFERENCES, 0, 1)

        def change(sums: Floats) -> Floats:
            """Return the mean of the second windows less that of the first."""
            return _mean(sums, start, ends) - _mean(sums, first, stop)

        def past(sums: Floats) -> Floats:
            """Return the sum over the rows that measure the variability."""
            return sums[stop] - sums[oldest] + lacking * (sums[ends] - sums[inside])

        steps = Steps(
            size=change(self._load),
            before=_mean(self._pulls, first, stop),
            after=_mean(self._pulls, start, ends),
            scatter=past(self._scatter),
            count=past(self._count).ravel(),
            inflation=(1 + horizon / (stop - first)) / 2,
            apart=self._time[start + horizon // 2] - self._time[(first + stop) // 2],
            gaps=self._time[ends - 1] - self._time[first] - (ends - 1 - first) * STEP,
            moved=change(self._position),
            held_size=change(self._held_load),
            held_pulls=_mean(self._held_pulls, start, ends),
            held_scatter=past(self._held_scatter),
            first_size=_mean(self._load, first, stop),
            first_held_size=_mean(self._held_load, first, stop),
            first_position=_mean(self._position, first, stop),
            uncertainty=np.sqrt(_mean(self._variance, first, ends).clip(min=0)),
            **self.loads.marks_between(first, ends),
        )
        return steps.without_position(steps.lacks_position)
