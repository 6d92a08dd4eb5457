"""The interface of a tension method, and the estimators that run one on files and on live data alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from moorsense.arrays import Floats, Integers, Stack
from moorsense.estimation.inference import HullPrior
from moorsense.estimation.motion import MotionEstimate, MotionEstimator
from moorsense.estimation.observability import Part
from moorsense.estimation.sampling import Sampling
from moorsense.floater.description import Installation
from moorsense.mooring import retensioning
from moorsense.mooring.flow import SurfaceCurrent
from moorsense.records.channels import line_of
from moorsense.records.flags import Flag, labels
from moorsense.records.record import check_tilt, make_record
from moorsense.tension.current import MODES, CurrentBounds, Statics, with_known_current
from moorsense.tension.intervals import PredictionIntervals, tension_gains

_SERIES = ("tension", "motion_error", "wave_error", "low", "high", "currents")
_UNSOUND = Flag.START | Flag.RESTART | Flag.JUMP | Flag.DEGRADED | Flag.INCONSISTENT | Flag.OVERLOAD
"""The flags of rows whose pose tells nothing of the current."""


@dataclass(frozen=True, kw_only=True)
class TensionRows(Stack):
    """Tensions [N] over time. A series that a method does not give has no columns."""

    time: Floats
    flags: Integers
    tension: Floats
    """(rows, channels), in the order of the method's declaration."""
    motion_error: Floats
    """(rows, lines): the standard deviation of the error that sensor noise would leave in a line at rest."""
    wave_error: Floats
    """(rows, lines): the part of that which changes from wave to wave, and so affects fatigue."""
    low: Floats
    high: Floats
    """(rows, lines): the 90 % prediction interval at each fairlead."""
    currents: Floats
    """(rows, lines, directions): the highest squared speed [m2/s2] of a current that those intervals allow for."""

    @classmethod
    def of(cls, time: Floats, flags: Integers, **series: Floats) -> Self:
        """Make rows that have only the given series."""
        return cls(time=time, flags=flags, **dict.fromkeys(_SERIES, np.empty((len(time), 0))) | series)

    def with_errors_of(self, errors: NDArray[np.object_], installation: Installation) -> Self:
        """Add what each row's `MotionErrors` put into the tension of an installation's lines."""
        whole, in_waves = tension_gains(installation.mooring, installation.sensors.pivot).errors(errors)
        return replace(
            self, motion_error=np.hypot(self.motion_error, whole), wave_error=np.hypot(self.wave_error, in_waves)
        )

    @classmethod
    def none(cls) -> Self:
        return cls.of(np.empty(0), np.empty(0, np.int64))


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """What an estimator says about itself."""

    method: str
    channels: Sequence[str]
    """The names of its tensions, those at the fairleads first."""
    delay: float
    """[s]. A row comes out once the input has got this far past it, and depends on nothing later."""
    moordyn_lines: Mapping[int, int | None] = field(default_factory=dict)
    """For each line, the MoorDyn line that ends at its fairlead, as in `Mooring.moordyn_lines`."""

    @property
    def lines(self) -> list[int]:
        return [line for name in self.channels if (line := line_of(name))]


class TensionMethod(ABC):
    """Gives a row of tension for each row of the six motions, however those are cut into chunks.

    A method that has `intervals` gives any `motion_error` and `wave_error` of its own. The sensors' are added to those.
    """

    def __init__(self, declaration: Declaration, intervals: PredictionIntervals | None = None) -> None:
        self.declaration, self.intervals = declaration, intervals

    @abstractmethod
    def estimate(self, time: Floats, motion: Floats, current: SurfaceCurrent) -> TensionRows:
        """Take the next times [s], motions (rows, 6) and currents, any of them NaN, and return the complete rows."""

    def flush(self) -> TensionRows:
        """Return the rows that still wait for later motion."""
        return TensionRows.none()


MethodFactory = Callable[[Installation, Sampling], TensionMethod]


class TensionEstimator:
    """Runs a method on the motion estimate, and adds the sensors' flags and the prediction intervals.

    The method is made anew after each re-tensioning. One for an installation with no lines, such as an LSTM, gets the
    motions as they were recorded, since it knows nothing of the datum and the levels. Where the installation's lines
    are all that hold a hull, its `statics` let the intervals leave out the currents that its pose rules out.
    """

    def __init__(
        self, installation: Installation, sampling: Sampling, make_method: MethodFactory, statics: Statics | None = None
    ) -> None:
        self.installation, self.sampling, self._make_method = installation, sampling, make_method
        self._method, self._past = make_method(installation, sampling), frozenset[retensioning.Event]()
        self.declaration = replace(own := self._method.declaration, delay=round(own.delay + sampling.delay, 6))
        self.has_intervals = self._method.intervals is not None
        self._event_times: dict[retensioning.Event, float] | None = None
        self._waiting, self._statics = MotionEstimate.none(), statics
        self._bounds = CurrentBounds(statics, installation) if statics else None

    def push(self, estimate: MotionEstimate, clock: xr.Dataset) -> TensionRows:
        """Take the next rows, and return those that are complete. `clock` is any record with their timestamps."""
        if not len(estimate):
            return TensionRows.none()
        mooring, parts = self.installation.mooring, []
        check_tilt(estimate.time, estimate.motion)
        as_recorded = estimate.motion if self.sampling.is_log else estimate.measured
        motion = estimate.hull_motion(self.installation) if mooring.lines else as_recorded
        if self._event_times is None:
            self._event_times = retensioning.event_times(mooring, clock)
        self._waiting = MotionEstimate.joined([self._waiting, estimate])
        for rows, past in retensioning.epochs(self._event_times, estimate.time):
            if past != self._past:
                parts.append(self.finish())
                changed = self.installation.model_copy(update={"mooring": retensioning.after(mooring, past)})
                self._method, self._past = self._make_method(changed, self.sampling), past
                self._bounds = CurrentBounds(self._statics, changed) if self._statics else None
            parts.append(
                self._completed(self._method.estimate(estimate.time[rows], motion[rows], estimate.current[rows]))
            )
        return TensionRows.joined(parts)

    def finish(self) -> TensionRows:
        """Return the rows that still wait for later motion."""
        return self._completed(self._method.flush())

    def _completed(self, rows: TensionRows) -> TensionRows:
        motion, self._waiting = self._waiting[: len(rows)], self._waiting[len(rows) :]
        rows = replace(rows, flags=rows.flags | motion.flags)
        if not (len(rows) and (intervals := self._method.intervals)):
            return rows
        rows = rows.with_errors_of(motion.errors, self.installation)
        fairleads = rows.tension[:, : len(self.declaration.lines)]
        is_sound = motion.observed(Part.MEAN)[:, MODES].all(axis=1) & (rows.flags & _UNSOUND == 0)
        pose = motion.hull_motion(self.installation)
        currents = self._bounds.push(rows.time, pose, is_sound) if self._bounds else None
        currents = with_known_current(currents, motion.current, self.installation.mooring)
        loading = intervals.loading(rows.time, fairleads, rows.motion_error, motion.uncertainty, currents)
        low, high, is_outside = intervals.around(fairleads, loading)
        flags = rows.flags | is_outside * int(Flag.OUT_OF_RANGE)
        return replace(rows, low=low, high=high, currents=loading.currents, flags=flags)


class Estimator:
    """Estimates tension from a record that comes in chunks. The result does not depend on how it is cut.

    Attributes
    ----------
    declaration : Declaration
        The name of the `method`, the `channels` that it gives, and its `delay` [s].
    """

    def __init__(self, tension: TensionEstimator, *, hull: Callable[[], HullPrior | None], looks_ahead: bool) -> None:
        installation, own = tension.installation, tension.declaration
        self._motion = MotionEstimator(
            installation,
            tension.sampling,
            hull=hull,
            looks_ahead=looks_ahead,
            uses_levels=bool(installation.mooring.lines),
        )
        self._tension, self._clock = tension, xr.Dataset()
        ends = [f"tension_{line}_{end}" for line in own.lines for end in ("low", "high") if tension.has_intervals]
        self.declaration = replace(own, channels=[*own.channels, *ends])

    def push(self, chunk: xr.Dataset) -> xr.Dataset:
        """Take the next rows of motion [m, rad], and return the rows of tension [N] that are now complete."""
        if chunk.sizes["time"]:
            self._clock = chunk
        return self._as_record(self._tension.push(self._motion.push(chunk), self._clock))

    def finish(self) -> xr.Dataset:
        """Return the rows of tension [N] that were still waiting for later motion."""
        last = self._tension.push(self._motion.push(None), self._clock)
        return self._as_record(TensionRows.joined([last, self._tension.finish()]))

    def _as_record(self, rows: TensionRows) -> xr.Dataset:
        names = self.declaration.channels
        ends = [end for pair in zip(rows.low.T, rows.high.T, strict=True) for end in pair]
        columns = np.reshape([*rows.tension.T, *ends], (len(names), len(rows)))
        attrs = {"method": self.declaration.method, "delay_s": self.declaration.delay}
        record = make_record(rows.time, dict(zip(names, columns, strict=True)), **attrs)
        return record.assign(flag=("time", labels(rows.flags)))
