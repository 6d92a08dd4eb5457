"""Cut a case into partitions of time that can be worked on apart.

The cuts depend on time alone. So the totals are the same for any number of workers, and wherever the files end.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import xarray as xr

from moorsense.arrays import Floats, Mask
from moorsense.checks.doubts import Doubt
from moorsense.estimation.sampling import Sampling
from moorsense.integrity.archive.cases import Case
from moorsense.integrity.archive.files import ArchiveFile
from moorsense.records.channels import MOTIONS
from moorsense.records.record import make_record, readings_in_rows
from moorsense.seastate.windows import WINDOW

LONGEST_LEAD, LONGEST_TAIL = 3600.0, 90.0
"""[s] of motion before and after a partition that the work on it may ask for."""
_MOST_ROWS, _MOST_WINDOWS = 250_000, 24
"""The most rows and half hours in a partition, which bound a worker's memory."""
_SAME_RATE = 0.05
"""The share by which the sampling rates of files may differ, for one estimator to run through them."""
_ON_THE_EDGE = 1e-4
"""[s] before the start or the end of a period within which a row counts as lying just on it."""
_SAME_ROW = 0.6
"""Rows of two files that lie within this many sampling intervals are one row."""


@dataclass(frozen=True, kw_only=True)
class Partition:
    """The rows of a case from `start` up to, but without, `end` [s], in which the `failed` lines are missing."""

    number: int = 0
    case: int
    clock: Case
    """The case with only the first of its files, which sets its clock."""
    start: float
    end: float
    sources: Sequence[ArchiveFile]
    cells: Sequence[ArchiveFile] = ()
    failed: frozenset[int] = frozenset()
    failing: frozenset[int] = frozenset()
    """The lines that part at its end."""
    doubts: Sequence[Doubt] = ()
    """Those of its whole case, once the motion has been checked."""
    leads_in: bool = False
    """Whether it begins a period. The detector then also sees the motion before it, to miss no failure at the cut."""

    @property
    def sampling(self) -> Sampling:
        """The sampling that all its files share."""
        assert self.sources[0].sampling
        return self.sources[0].sampling

    @property
    def has_rows(self) -> bool:
        """Whether any file has two rows or more in the partition."""
        for source in self.sources:
            span = np.subtract([self.start, self.end], self.clock.clock_offset_of(source))
            if np.ptp(np.searchsorted(np.load(source.cache, mmap_mode="r")[0], span)) > 1:
                return True
        return False

    def holds(self, time: Floats) -> Mask:
        """Mark the times [s] that lie in the partition."""
        return (time >= self.start) & (time < self.end)

    def record(self, lead: float, tail: float) -> xr.Dataset:
        """Load the rows from `lead` seconds before it to `tail` after. Where files overlap, the earlier one counts."""
        names = list(dict.fromkeys(name for source in self.sources for name in source.channels))
        table: Floats = np.empty((1 + len(names), 0))
        needed = [1 + names.index(name) for name in ([self.sources[0].leader] if self.sampling.is_log else MOTIONS)]
        for source in self.sources:
            cached, offset = np.load(source.cache, mmap_mode="r"), self.clock.clock_offset_of(source)
            rows = slice(*np.searchsorted(cached[0], [self.start - lead - offset - 1, self.end + tail - offset + 1]))
            part = np.full((len(table), rows.stop - rows.start), np.nan)
            part[[0, *(1 + names.index(name) for name in source.channels)]] = cached[:, rows]
            part[0] = (part[0] + offset).round(6) if offset else part[0]
            table = self._merged(table, part, needed)
        table = table[:, (table[0] >= self.start - lead - 1e-6) & (table[0] < self.end + tail - 1e-6)]
        channels = self._with_cells(table[0], dict(zip(names, table[1:], strict=True)))
        record = make_record(table[0], channels, source=self.clock.name)
        if (stamps := self.clock.timestamps(table[0])) is None:
            return record
        return record.assign_coords(timestamp=("time", stamps, {"zone": "UTC"} if self.sources[0].is_utc else {}))

    def _with_cells(self, time: Floats, channels: dict[str, Floats]) -> dict[str, Floats]:
        for source in self.cells if len(time) else ():
            cached, offset = np.load(source.cache, mmap_mode="r"), self.clock.clock_offset_of(source)
            at, *readings = cached[:, slice(*np.searchsorted(cached[0], time[[0, -1]] - offset + [-5, 5]))]
            for name, reading in zip(source.channels, readings, strict=True):
                own = readings_in_rows(time, at + offset, reading)
                channels[name] = np.where(np.isnan(known := channels.get(name, own)), own, known)
        return channels

    def _merged(self, table: Floats, part: Floats, needed: list[int]) -> Floats:
        """Add the rows of a later file wherever the table lacks a `needed` channel."""
        if not (table.size and part.size) or part[0, 0] > table[0, -1]:
            return np.hstack([table, part])
        known = np.concatenate([[-np.inf], table[0, np.isfinite(table[needed]).all(axis=0)], [np.inf]])
        after = np.searchsorted(known, part[0])
        is_new = np.minimum(known[after] - part[0], part[0] - known[after - 1]) > _SAME_ROW * self.sampling.step
        both = np.hstack([part[:, is_new], table])
        return both[:, np.unique(both[0], return_index=True)[1]]


def _series(case: Case) -> Iterator[list[ArchiveFile]]:
    """Yield runs of files of one kind and rate, which one estimator can run through."""
    series = [case.sources[0]]
    for source in case.sources[1:]:
        kinds = {(one.is_log, one.sampling and one.sampling.observations) for one in (source, series[0])}
        if len(kinds) > 1 or abs(source.step / series[0].step - 1) > _SAME_RATE:
            yield series
            series = []
        series.append(source)
    yield series


def _partitions(case: Case, number: int) -> Iterator[Partition]:
    clock, (done, last) = replace(case, sources=case.sources[:1], cells=()), np.subtract(case.period, _ON_THE_EDGE)
    is_first = bool(np.isfinite(done))
    for series in _series(case):
        step, (firsts, lasts) = series[0].step, np.transpose([case.span_of(source) for source in series])
        length = WINDOW * np.clip(_MOST_ROWS * step // WINDOW, 1, _MOST_WINDOWS)
        origin = max(firsts[0] - step / 4, done)
        spans = zip((firsts - origin).clip(min=0) // length, (lasts - origin) // length + 1, strict=True)
        for index in sorted({index for low, high in spans for index in range(int(low), int(high))}):
            start, end = origin + index * length, min(origin + (index + 1) * length, lasts.max() + step / 2, last)
            near = np.flatnonzero((firsts < end + LONGEST_TAIL) & (lasts >= start - LONGEST_LEAD))
            cells = [file for file in case.cells if case.span_of(file)[0] < end and case.span_of(file)[1] >= start]
            files = [series[i] for i in near]
            partition = Partition(case=number, clock=clock, start=start, end=end, sources=files, cells=cells)
            if start < end and partition.has_rows:
                yield replace(partition, leads_in=is_first)
                is_first = False
        done = max(done, lasts.max() + step / 2)


def partitions_of(cases: Sequence[Case]) -> list[Partition]:
    """Cut all cases into numbered partitions, of whole half hours and at most 12 h."""
    every = (partition for number, case in enumerate(cases) for partition in _partitions(case, number))
    return [replace(partition, number=number) for number, partition in enumerate(every)]


def cut_at_failures(partition: Partition, failed_at: Mapping[int, float]) -> list[Partition]:
    """Cut a partition at the time [s] at which each line failed. Each part knows which lines are missing."""
    inside = {at for at in failed_at.values() if partition.start < at < partition.end}
    return [
        replace(
            partition,
            start=start,
            end=end,
            failed=frozenset(line for line, at in failed_at.items() if at <= start),
            failing=frozenset(line for line, at in failed_at.items() if at == end),
        )
        for start, end in pairwise([partition.start, *sorted(inside), partition.end])
    ]
