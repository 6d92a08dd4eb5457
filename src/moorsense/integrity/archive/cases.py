"""Group files into cases. All with timestamps make one case, and each other file is a case of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from moorsense.errors import InputError
from moorsense.integrity.archive.files import ArchiveFile


@dataclass(frozen=True, kw_only=True)
class Case:
    """Files that share one clock, with their probability `weight` if they are a load case."""

    name: str
    sources: Sequence[ArchiveFile]
    """The files of motion, in order of time. The case keeps the clock of the first."""
    weight: float | None = None
    cells: Sequence[ArchiveFile] = ()
    """The files that hold only load cells."""
    period: tuple[float, float] = (-np.inf, np.inf)
    """The times [s] from which and up to which it is assessed. Rows outside only lead the methods in and out."""

    def clock_offset_of(self, source: ArchiveFile) -> float:
        """Return the time [s] to add to a file's clock to get the case's."""
        first = self.sources[0]
        if source.began is None or first.began is None:
            return 0.0
        return float((source.began - first.began) / np.timedelta64(1, "s")) + first.first - source.first

    def span_of(self, source: ArchiveFile) -> tuple[float, float]:
        """Return the times [s] of a file's first and last rows, on the case's clock."""
        return source.first + self.clock_offset_of(source), source.last + self.clock_offset_of(source)

    @property
    def start(self) -> float:
        """The time [s] at which its period starts, or else that of the first row."""
        return self.period[0] if np.isfinite(self.period[0]) else self.sources[0].first

    @property
    def duration(self) -> float:
        """The length [s] of the case, with its gaps."""
        return min(max(self.span_of(one)[1] + one.step for one in self.sources), self.period[1]) - self.start

    @property
    def overlap(self) -> float:
        """The time [s] by which files reach back into earlier ones."""
        starts, ends = np.array([np.add(self.span_of(s), (0, s.step)) for s in self.sources]).T
        return float((np.minimum(np.maximum.accumulate(ends)[:-1], ends[1:]) - starts[1:]).clip(min=0).sum())

    def timestamps(self, time: np.ndarray) -> np.ndarray | None:
        """Return the timestamps of times [s], or None if the case has none."""
        began, first = self.sources[0].began, self.sources[0].first
        return None if began is None else began + np.rint(1e6 * (time - first)).astype("timedelta64[us]")

    def when(self, time: float) -> str:
        """Put a time [s] into words: as a timestamp, or else in seconds."""
        if (stamps := self.timestamps(np.array([time]))) is None:
            return f"{time:,.0f} s"
        return np.datetime_as_string(stamps[0], "s").replace("T", " ") + (" UTC" if self.sources[0].is_utc else "")


def check_weights(names: Sequence[str], weights: Mapping[str, float]) -> dict[str, float]:
    """Return the weights by each file's full name. A weight may be given for just the last part of a name."""
    found: dict[str, float] = {}
    by_file: dict[str, list[str]] = {}
    for name in names:
        by_file.setdefault(Path(name).name, []).append(name)
    for given, weight in weights.items():
        namesakes = by_file.get(Path(given).name, [])
        if len(matches := [n for n in namesakes if Path(n) == Path(given)] or namesakes) != 1:
            raise InputError(f"a weight is for '{given}', which is the name of {len(matches)} of the files")
        found[matches[0]] = weight
    return found


def within(case: Case, start: datetime | None, end: datetime | None) -> Case:
    """Limit a case to a period, whose times are on the files' own clock."""
    first = case.sources[0]
    if first.began is None:
        raise InputError(f"{first.name} has no timestamps, so it cannot be placed in a period")
    low, high = (
        first.first + (np.datetime64(at, "us") - first.began) / np.timedelta64(1, "s") if at else sign * np.inf
        for at, sign in ((start, -1), (end, 1))
    )
    return replace(case, period=(float(low), float(high)))


def cases_of(sources: Sequence[ArchiveFile], weights: Mapping[str, float]) -> list[Case]:
    """Group the usable files into cases, or refuse an archive that has none."""
    used = [source for source in sources if not source.problem and source.has_motion]
    cells = [source for source in sources if not (source.problem or source.has_motion or source.is_partial)]
    if not used:
        others = f". None of the other {len(sources) - 1:,} files can be used either" if len(sources) > 1 else ""
        first = next((source for source in sources if not source.channels), sources[0])  # which could not be read
        raise InputError(f"{first.name}: {first.problem or 'the file has no motion'}{others}")
    dated = sorted((source for source in used if source.began is not None), key=lambda source: source.began or 0)
    if weights and dated:
        raise InputError(f"weights are for independent cases, but {dated[0].name} has timestamps")
    if weights and (missing := [source.name for source in used if source.name not in weights]):
        raise InputError(f"{missing[0]} has no weight. Give one for every file, or for none")
    undated = [source for source in cells if source.began is None]
    alone = [Case(name=s.name, sources=[s], weight=weights.get(s.name), cells=undated) for s in used if s.began is None]
    if not dated:
        return alone
    name = dated[0].name if len(dated) == 1 else f"{len(dated):,} dated files"
    return [Case(name=name, sources=dated, cells=[s for s in cells if s.began is not None]), *alone]
