"""The estimator that every tension method runs in, for files and live data alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import xarray as xr

from moorsense.arrays import Floats, Integers, Stack
from moorsense.errors import InputError
from moorsense.mooring import retensioning
from moorsense.mooring.description import NO_MOORING, Mooring
from moorsense.records.channels import line_of
from moorsense.records.flags import Flag, labels
from moorsense.records.record import make_record
from moorsense.sensors.feed import MotionFeed
from moorsense.sensors.screening import Samples
from moorsense.tension.bands import Bands

MIN_RATE, MAX_RATE = 0.5, 1000.0
"""[Hz], for methods with memory. Below the first, waves are aliased."""


@dataclass(frozen=True, kw_only=True)
class Rows(Stack):
    """Tensions (rows, channels) [N], with each row's time [s] and flags."""

    time: Floats
    tension: Floats
    flags: Integers

    @classmethod
    def none(cls, channels: int) -> "Rows":
        return cls(time=np.empty(0), tension=np.empty((0, channels)), flags=np.empty(0, dtype=np.int64))


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """What an estimator says about itself."""

    method: str
    channels: Sequence[str]
    delay: float
    """[s]. A row comes out once the input has got this far past it, and depends on nothing later."""
    moordyn_lines: Mapping[int, int | None] = field(default_factory=dict)
    """For each line, the N of its FAIRTEN<N> channel in OpenFAST's output, where that is known."""


class Method(ABC):
    """From the six motions to a row of tension for each of their rows, however they are cut.

    One that has `bands` gives a further column for each line: the error that the sensors would leave at rest.
    """

    def __init__(self, declaration: Declaration, bands: Bands | None = None) -> None:
        self.declaration, self.bands = declaration, bands
        self.lines = [name for name in declaration.channels if line_of(name)]
        self.none = Rows.none(len(declaration.channels) + len(self.lines) * bool(bands))

    @abstractmethod
    def estimate(self, time: Floats, motion: Floats) -> Rows:
        """Motion is (rows, 6) and may hold NaN."""

    def flush(self) -> Rows:
        return self.none


class Estimator:
    """Takes a record in successive chunks and gives one row for each of theirs, however they are cut.

    `method_for` makes the method for the mooring as it is between two re-tensionings.
    """

    def __init__(
        self, feed: MotionFeed, method_for: Callable[[Mooring], Method], mooring: Mooring = NO_MOORING
    ) -> None:
        self._feed, self._method_for, self._mooring = feed, method_for, mooring
        self._method, self._past = method_for(mooring), frozenset[retensioning.Event]()
        own = self._method.declaration
        bands = [f"{name}_{end}" for name in self._method.lines for end in ("low", "high") if self._method.bands]
        self.declaration = replace(own, channels=[*own.channels, *bands], delay=round(own.delay + feed.delay, 6))
        self._events: dict[retensioning.Event, float] | None = None
        self._waiting = Samples.none(6)

    def push(self, chunk: xr.Dataset) -> xr.Dataset:
        """Take the next rows, and return the rows of tension that are now complete."""
        return self._as_record(self.rows(chunk))

    def finish(self) -> xr.Dataset:
        """Return the rows that were still waiting for later motion."""
        return self._as_record(self.rows(None))

    def rows(self, chunk: xr.Dataset | None) -> Rows:
        """`push` or, with None, `finish`, as arrays with a column for each of the declared channels."""
        if chunk is None:
            parts = [*self._estimate(self._feed.finish()), self._completed(self._method.flush())]
        else:
            samples = self._feed.push(chunk)
            if self._events is None and chunk.sizes["time"]:
                self._events = retensioning.event_times(self._mooring, chunk)
            parts = self._estimate(samples)
        return Rows.joined([Rows.none(len(self.declaration.channels)), *parts])

    def _estimate(self, samples: Samples) -> list[Rows]:
        self._waiting, parts = Samples.joined([self._waiting, samples]), []
        for rows, past in retensioning.epochs(self._events or {}, samples.time):
            if past != self._past:
                parts.append(self._completed(self._method.flush()))
                self._method, self._past = self._method_for(retensioning.after(self._mooring, past)), past
            parts.append(self._completed(self._method.estimate(samples.time[rows], samples.values[rows])))
        return parts

    def _completed(self, rows: Rows) -> Rows:
        """With the sensors' flags, and the bands."""
        samples, self._waiting = self._waiting[: len(rows)], self._waiting[len(rows) :]
        flags, tension = rows.flags | samples.flags, rows.tension
        if bands := self._method.bands:
            tension, noise = np.hsplit(tension, [len(self._method.declaration.channels)])
            at_fairleads = tension[:, : noise.shape[1]]
            ends, is_outside = bands.around(at_fairleads, bands.loading(rows.time, at_fairleads, noise, samples.doubt))
            flags, tension = flags | is_outside * int(Flag.OUT_OF_RANGE), np.hstack([tension, ends])
        return Rows(time=rows.time, tension=tension, flags=flags)

    def _as_record(self, rows: Rows) -> xr.Dataset:
        tensions = dict(zip(self.declaration.channels, rows.tension.T, strict=True))
        record = make_record(rows.time, tensions, method=self.declaration.method, delay_s=self.declaration.delay)
        return record.assign(flag=("time", labels(rows.flags)))


def check_rate(step: float, method: str) -> None:
    if not 0.99 * MIN_RATE <= 1 / step <= 1.01 * MAX_RATE:
        raise InputError(
            f"it is sampled at {1 / step:.4g} Hz, and {method} needs {MIN_RATE:g} to {MAX_RATE:g} Hz. "
            "Check the unit of time. Only quasi-static works at any rate"
        )
