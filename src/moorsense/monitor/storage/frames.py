"""Rows of raw motion, and the last few hours of them in memory."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, Self, TypeVar

import numpy as np
import xarray as xr

from moorsense.arrays import Floats, Stack
from moorsense.estimation.motion import MotionEstimate
from moorsense.records.channels import ACCELERATIONS, CURRENT, LEVELS, QUALITIES, UNCERTAINTIES, is_on_a_line
from moorsense.records.record import make_record

OF_ANY_MOTION = (*LEVELS, *CURRENT, *UNCERTAINTIES, "wind_speed", "wind_from")
"""The channels that may come with six motions."""
OPTIONAL = (*OF_ANY_MOTION, *QUALITIES, "wind_angle", *ACCELERATIONS)
"""The channels that a log may have beside those of its sensors."""
KEPT = 12_000.0
"""[s] of motion in memory. This project's own choice, enough to go back to before a failure that was found late."""
_PIECE = 300.0
"""[s] of rows that are processed or stored at once. This project's own choice, to keep memory flat."""


def with_timestamps(record: xr.Dataset, origin: int) -> xr.Dataset:
    """Give a record timestamps in UTC, for a `time` that counts from the `origin` [us since 1970]."""
    stamps = (origin + np.rint(1e6 * record["time"].values).astype(np.int64)).astype("datetime64[us]")
    return record.assign_coords(timestamp=("time", stamps, {"zone": "UTC"}))


@dataclass(frozen=True, kw_only=True)
class Frame(Stack):
    """Rows of raw motion, before any screening."""

    time: Floats
    """[s] from the first row that the monitor ever had."""
    values: Floats
    """(rows, channels) in SI with the sensors' own signs, for the names in `Site.channels`. NaN is no sample."""

    @classmethod
    def none(cls, channels: int) -> Self:
        """Make a frame with no rows."""
        return cls(time=np.empty(0), values=np.empty((0, channels)))

    def seconds(self, interval: float) -> float:
        """Estimate the seconds of motion in the frame, without its gaps, from the `interval` [s] between samples."""
        return min(float(self.time[-1] - self.time[0]), len(self) * interval)

    def record(self, channels: Sequence[str]) -> xr.Dataset:
        """Make a record of the rows, without the optional channels that are empty."""
        columns = zip(channels, self.values.T, np.isfinite(self.values).sum(axis=0), strict=True)
        return make_record(
            self.time, {n: v for n, v, is_known in columns if is_known or not (n in OPTIONAL or is_on_a_line(n))}
        )


Rows = TypeVar("Rows", Frame, MotionEstimate)


def pieces(rows: Rows) -> Iterator[Rows]:
    """Cut rows into pieces of at most five minutes."""
    edges = np.flatnonzero(np.diff(rows.time // _PIECE, prepend=-np.inf, append=np.inf))
    return (rows[first:end] for first, end in pairwise(edges))


class Recent(Generic[Rows]):
    """A buffer of the latest rows. `none` is of their kind, and has no rows."""

    def __init__(self, none: Rows) -> None:
        self._none: Rows = none
        self._parts: deque[Rows] = deque()

    @property
    def latest(self) -> float:
        """Return the time [s] of the newest row, or minus infinity."""
        return float(self._parts[-1].time[-1]) if self._parts else -np.inf

    def add(self, rows: Rows) -> None:
        """Append rows. Short parts are joined up to a minute, so that there are never many."""
        if len(rows) and self._parts and rows.time[-1] - self._parts[-1].time[0] < 60:
            rows = rows.joined([self._parts.pop(), rows])
        if len(rows):
            self._parts.append(rows)

    def forget(self, kept: float) -> None:
        """Drop what lies more than `kept` [s] back."""
        while self._parts and self._parts[0].time[-1] < self.latest - kept:
            self._parts.popleft()

    def between(self, start: float, end: float) -> Rows:
        """Return the rows from `start` up to but not including `end` [s]."""
        parts = [part for part in self._parts if part.time[-1] >= start and part.time[0] < end]
        rows = self._none.joined(parts or [self._none])
        return rows[(rows.time >= start) & (rows.time < end)]
