"""The interface that every tension method shares, for files and live data alike."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import xarray as xr

from moorsense.arrays import Floats, Integers
from moorsense.errors import InputError
from moorsense.records.record import check_tilt, check_time, make_record, motions_of, times_of
from moorsense.tension.flags import labels

MIN_RATE, MAX_RATE = 0.5, 1000.0
"""[Hz], for methods with memory. Below the first, waves are aliased."""


@dataclass(frozen=True, kw_only=True)
class Rows:
    """Tensions (rows, channels) [N], with each row's time [s] and flags."""

    time: Floats
    tension: Floats
    flags: Integers

    @classmethod
    def none(cls, channels: int) -> "Rows":
        return cls(time=np.empty(0), tension=np.empty((0, channels)), flags=np.empty(0, dtype=np.int64))

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        return cls(
            time=np.concatenate([part.time for part in parts]),
            tension=np.concatenate([part.tension for part in parts]),
            flags=np.concatenate([part.flags for part in parts]),
        )

    def __getitem__(self, rows: slice) -> "Rows":
        return Rows(time=self.time[rows], tension=self.tension[rows], flags=self.flags[rows])


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """What an estimator says about itself."""

    method: str
    channels: Sequence[str]
    delay: float
    """[s]. A row comes out once the input has got this far past it, and depends on nothing later."""
    moordyn_lines: Mapping[int, int | None] = field(default_factory=dict)
    """For each line, the N of its FAIRTEN<N> channel in OpenFAST's output, where that is known."""


class Estimator(ABC):
    """Takes a record in successive chunks and gives one row for each of theirs, however they are cut."""

    def __init__(self, declaration: Declaration) -> None:
        self.declaration = declaration
        self._latest: Floats = np.empty(0)

    def push(self, chunk: xr.Dataset) -> xr.Dataset:
        """Take the next rows of motion, and return the rows of tension that are now complete."""
        time, motion = times_of(chunk), motions_of(chunk)
        check_time(np.append(self._latest, time[:1]))
        self._latest = np.append(self._latest, time)[-1:]
        check_tilt(time, motion)
        return self._as_record(self._estimate(time, motion))

    def finish(self) -> xr.Dataset:
        """Return the rows that were still waiting for later motion."""
        return self._as_record(self._flush())

    @abstractmethod
    def _estimate(self, time: Floats, motion: Floats) -> Rows:
        """Motion is (rows, 6) and may hold NaN."""

    def _flush(self) -> Rows:
        return Rows.none(len(self.declaration.channels))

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
