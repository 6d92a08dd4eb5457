"""The one pipeline from rows of a record to the tension at every station, for `assess` and the monitor alike.

    record -> MotionStage -> MotionEstimate -> TensionStage -> StationRows -> fused -> Accumulators

Each stage keeps its state, takes chunks of any size and gives a row for each of its input's. Where a stage refuses the
motion, its rows are empty and its `refusals` say why. The two callers differ only in where rows come from and go to.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import xarray as xr

from moorsense.arrays import Floats, Integers, Mask, Stack
from moorsense.errors import InputError
from moorsense.estimation.motion import MotionEstimate, MotionEstimator
from moorsense.estimation.sampling import Sampling
from moorsense.floater.description import Floater
from moorsense.integrity.claims import lacking
from moorsense.integrity.events import Event
from moorsense.integrity.intervals import TIMING_ERROR, Errors, RowErrors, no_errors, up_to_failure, with_sensors
from moorsense.integrity.methods import Methods
from moorsense.mooring.anchor_shifts import AnchorShifts
from moorsense.records.flags import Flag
from moorsense.records.record import GAP_STEPS
from moorsense.simulation.prior import hull_prior
from moorsense.tension.estimator import TensionEstimator, TensionRows
from moorsense.tension.fusion.fusing import WITNESS, TensionFusion
from moorsense.tension.measurements import Measurements

TAIL = 30.0
"""[s] of later motion that is enough for any tension method to complete a row."""
_PAUSE, _LONGEST_PAUSE = 20.0, 600.0
"""[s] of motion that are given up after a refusal, and at most after repeated ones."""
_LONGEST_HOLE = 1.0
"""[s] between two rows that still count as covered, since the methods bridge as much."""


@dataclass(frozen=True, kw_only=True)
class StationRows(Stack):
    """The tension [N] at every station, with the hull's position. NaN is not known."""

    time: Floats
    seconds: Floats
    """The time that each row stands for."""
    flags: Integers
    position: Floats
    """(rows, 2) [m]: surge and sway."""
    position_uncertainty: Floats
    tension: Floats
    """(rows, stations), the fairleads first. It is NaN in a line that has failed."""
    low: Floats
    high: Floats
    """(rows, lines): the 90 % prediction interval at each fairlead."""
    measured: Floats
    """(rows, lines): the readings of sound load cells."""
    wave_share: Floats
    """(rows, lines): how far the waves' tension comes from the load cell, or NaN where no cell has corrected it."""
    has_failed: Mask
    """(rows, lines)"""
    errors: Errors
    """(rows, lines): what the intervals of the totals need."""
    lacking: Integers
    """The `Claim` bits of the results that the row's motion cannot support."""

    @property
    def is_settling(self) -> Mask:
        """Which rows follow so closely on a start that they do not count."""
        return self.flags & (Flag.START | Flag.RESTART) > 0

    @property
    def offset(self) -> Floats:
        """The hull's distance [m] from its position at rest, as it counts: NaN in rows that are settling."""
        return np.where(self.is_settling, np.nan, np.hypot(*self.position.T))

    def fairleads(self) -> list[Floats]:
        """Return the estimated tension, low and high (rows, lines) as they are shown: 0 in a line that has failed."""
        series = (self.tension[:, : self.low.shape[1]], self.low, self.high)
        return [np.where(self.has_failed, 0, values) for values in series]

    def fused(self, fusion: TensionFusion, motion: MotionEstimate, measured: Measurements, lines: Integers) -> Self:
        """Return the rows as the lines' sensors correct them. `lines` (stations,) index each station's line."""
        measured, count = measured.at(self.time), self.low.shape[1]
        measured.readings[np.tile(self.has_failed, 2)] = np.nan
        if not measured.sensors:
            return self
        estimate = self.tension[:, :count]
        fused = fusion.fused(estimate, motion[np.searchsorted(motion.time, self.time - 1e-7)], measured)
        tension = np.maximum(self.tension + np.nan_to_num(fused.tension - estimate)[:, lines], 0)
        tension[:, :count], (low, high) = fused.tension, fused.ends(estimate, self.low, self.high)
        errors = with_sensors(self.errors, estimate, fused)
        return replace(
            self,
            tension=tension,
            low=low,
            high=high,
            measured=fused.measured,
            wave_share=fused.wave_share,
            errors=errors,
        )

    def assessed(self) -> Self:
        """Return the rows as they count: without estimates that are settling, unless a load cell gives those."""
        is_void, series = self.is_settling[:, np.newaxis] & ~(self.wave_share > WITNESS), {}
        for name in ("low", "high", "wave_share"):
            series[name] = np.where(is_void, np.nan, getattr(self, name))
        tension, errors = np.where(self.is_settling[:, np.newaxis], np.nan, self.tension), self.errors.copy()
        tension[:, : is_void.shape[1]] = np.where(is_void, np.nan, self.tension[:, : is_void.shape[1]])
        errors[is_void] = no_errors(1, 1)[0]
        return replace(self, tension=tension, errors=errors, **series)


def _short_pieces(time: Floats) -> Iterator[Integers]:
    yield from np.split(np.arange(len(time)), 1 + np.flatnonzero(np.diff((time - time[0]) // _PAUSE)))


class MotionStage:
    """Makes the motion estimate. Rows whose levels are refused are taken as missing."""

    def __init__(self, floater: Floater, sampling: Sampling, *, origin: float, looks_ahead: bool) -> None:
        hull, self.refusals = partial(hull_prior, floater), list[Event]()
        self._estimator = MotionEstimator(
            floater.installation, sampling, hull=hull, origin=origin, looks_ahead=looks_ahead
        )

    def push(self, chunk: xr.Dataset | None) -> MotionEstimate:
        """Take the next rows, or None at the end, and return the rows that are complete."""
        try:
            return self._estimator.push(chunk)
        except InputError as error:
            assert chunk is not None
            if np.ptp(time := chunk["time"].values) > _PAUSE:
                return MotionEstimate.joined([self.push(chunk.isel(time=rows)) for rows in _short_pieces(time)])
            self.refusals.append(Event(kind="refused", start=time[0], end=time[-1], text=str(error)))
            return self._estimator.push(xr.full_like(chunk, np.nan))


class TensionStage:
    """Estimates the tension at every station of a mooring in which the `failed` lines are missing.

    It gives the rows from `start` up to `end` [s]. Earlier ones only lead its methods in, and later ones complete them.
    `clock` is a record with the timestamps of the rows, by which re-tensionings are placed. `shifts` are those of a
    tracked mooring. `recall` gives the motion between two times [s] again, to lead the methods in after a refusal.
    The `failing` lines part at `end`, so its last rows wait for those that follow them.
    """

    def __init__(
        self,
        methods: Methods,
        sampling: Sampling,
        clock: xr.Dataset,
        failed: frozenset[int],
        start: float,
        end: float,
        shifts: AnchorShifts | None = None,
        recall: Callable[[float, float], MotionEstimate] | None = None,
        failing: frozenset[int] = frozenset(),
    ) -> None:
        self._shifts, self._recall = shifts, recall
        self._failing, self._near_failure = np.array(sorted(failing), int) - 1, list[StationRows]()
        self._methods, self._sampling, self._clock, self.failed = methods, sampling, clock, failed
        self._stations, self._span = {s.channel: column for column, s in enumerate(methods.stations)}, (start, end)
        self.refusals: list[Event] = []
        self._due, self._last_time = MotionEstimate.none(), -np.inf
        self._paused_until, self._pause = -np.inf, _PAUSE
        self._restart()
        self.delay = max(estimator.declaration.delay for estimator in self._waiting) if self._waiting else 0.0

    def _restart(self) -> None:
        self._waiting = {
            one: TensionRows.none() for one in self._methods.estimators(self._sampling, self.failed, self._shifts)
        }
        self._errors = {one: RowErrors(one.installation) for one in self._waiting if one.has_intervals}

    def push(self, estimate: MotionEstimate | None) -> StationRows:
        """Take the next rows of the motion estimate, or None at the end, and return the rows that are complete."""
        rows = self._push(estimate)
        if len(self._failing):
            rows = self._up_to_failure(rows, is_end=estimate is None)
        return rows[(rows.time >= self._span[0]) & (rows.time < self._span[1])]

    def _up_to_failure(self, rows: StationRows, *, is_end: bool) -> StationRows:
        """Keep the rows near the failure until the end, and then allow for the error in its time."""
        at = self._span[1]
        self._near_failure.append(rows[np.abs(rows.time - at) <= TIMING_ERROR])
        earlier = rows[rows.time < at - TIMING_ERROR]
        if not is_end:
            return earlier
        near = StationRows.joined(self._near_failure)
        errors = up_to_failure(near.errors, near.time >= at, self._failing)
        return StationRows.joined([earlier, replace(near, errors=errors)])

    def _push(self, estimate: MotionEstimate | None) -> StationRows:
        if estimate is not None:
            self._due = MotionEstimate.joined([self._due, estimate])
        if estimate and not self._waiting and estimate.time[-1] > self._paused_until:
            self._restart()
        try:
            if self._waiting:
                return self._side_by_side(estimate)
        except InputError as error:
            if estimate and np.ptp(estimate.time) > _PAUSE:
                return self._piece_by_piece(estimate)
            start, end = self._due.time[[0, -1]]
            is_again = start < self._paused_until + 2 * _PAUSE
            self._pause = min(2 * self._pause, _LONGEST_PAUSE) if is_again else _PAUSE
            self._waiting, self._paused_until = {}, end + self._pause
            self.refusals.append(Event(kind="refused", start=start, end=end, text=str(error)))
        return self._empty_rows(len(self._due), Flag.GAP)

    def _piece_by_piece(self, estimate: MotionEstimate) -> StationRows:
        """Start afresh, to keep what is sound in a long chunk that was refused."""
        first, motion, self._due = self._due.time[0], self._due, MotionEstimate.none()
        if self._recall:
            lead_in = self._recall(max(first - self._methods.lead, self._paused_until), first)
            motion = MotionEstimate.joined([lead_in, motion])
        self._restart()
        rows = StationRows.joined([self._push(motion[rows]) for rows in _short_pieces(motion.time)])
        return rows[rows.time >= first]

    def _empty_rows(self, count: int, flag: int = 0) -> StationRows:
        """Take the next rows that are due, with no tension in them yet."""
        motion, self._due = self._due[:count], self._due[count:]
        spacing, step, lines = np.diff(motion.time, prepend=self._last_time), self._sampling.step, self._methods.lines
        self._last_time = motion.time[-1] if count else self._last_time
        installation = self._methods.floater.installation
        position = installation.mooring.offsets(motion.hull_motion(installation))
        return StationRows(
            time=motion.time,
            seconds=np.where(spacing <= max(GAP_STEPS * step, _LONGEST_HOLE), spacing, step),
            flags=motion.flags | int(flag) | int(Flag.DAMAGED) * bool(self.failed),
            position=np.where(motion.is_plausible()[:, np.newaxis], position, np.nan),
            position_uncertainty=motion.position_uncertainty,
            tension=np.full((count, len(self._stations)), np.nan),
            **{name: np.full((count, len(lines)), np.nan) for name in ("low", "high", "measured", "wave_share")},
            has_failed=np.tile(np.isin(lines, list(self.failed)), (count, 1)),
            errors=no_errors(count, len(lines)),
            lacking=lacking(motion),
        )

    def _side_by_side(self, estimate: MotionEstimate | None) -> StationRows:
        """Run all estimators, whose delays may differ, and take the rows that every one of them has completed."""
        for estimator, waiting in self._waiting.items():
            new = estimator.finish() if estimate is None else estimator.push(estimate, self._clock)
            self._waiting[estimator] = TensionRows.joined([waiting, new])
        motion = self._due[: (count := min(map(len, self._waiting.values())))]
        rows = self._empty_rows(count)
        for estimator, waiting in self._waiting.items() if count else ():
            self._fill(rows, estimator, waiting[:count], motion)
            self._waiting[estimator] = waiting[count:]
        return rows

    def _fill(self, rows: StationRows, estimator: TensionEstimator, own: TensionRows, motion: MotionEstimate) -> None:
        channels = estimator.declaration.channels
        columns = [column for column, name in enumerate(channels) if name in self._stations]
        stations = [self._stations[channels[column]] for column in columns]
        rows.flags[:] |= own.flags
        rows.tension[:, stations] = own.tension[:, columns]
        if estimator.has_intervals:
            lines = np.subtract(estimator.declaration.lines, 1)
            rows.low[:, lines], rows.high[:, lines] = own.low, own.high
            rows.errors[:, lines] = self._errors[estimator].push(own, motion)
