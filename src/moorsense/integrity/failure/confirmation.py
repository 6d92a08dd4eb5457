"""Find the line failures of a case: the detector's alarms, checked against any load cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import xarray as xr

from moorsense.arrays import Floats
from moorsense.integrity.archive.partitions import LONGEST_LEAD, LONGEST_TAIL, Partition
from moorsense.integrity.events import Event
from moorsense.integrity.failure.detector import Failure
from moorsense.integrity.failure.low_frequency import LowFrequencyMotion
from moorsense.integrity.methods import Methods
from moorsense.mooring.statics.lines import pretensions
from moorsense.records.channels import line_of, tension_channel
from moorsense.records.record import LONGEST_LOAD_CELL_STEP
from moorsense.tension.tracking.summaries import Summaries

_CELL_STEP = 20.0
"""The time [s] over which a load cell's readings are summarised. Our own choice, of about two waves."""
_NEAR, _FAR = 2 * _CELL_STEP, 600.0
"""The time [s] to each side of a failure that is left for its timing error, and for how long a cell is read after."""
_DROPPED, _HOLDS = 0.2, 0.5
"""The shares of its earlier reading below which a cell has dropped, and above which it holds. Our own choices."""
_LEAST_VARIATION = 1e-4
"""The standard deviation over the reading, below which a cell is frozen or dead. Our own choice."""
_CLEARED_CHANCE = 0.01
"""The probability that stands for a line which the detector has cleared: half of the least that it reports."""


@dataclass(frozen=True, kw_only=True)
class MotionSummary:
    """All that is known of a partition before its tension is."""

    low_frequency: LowFrequencyMotion
    windows: Summaries
    cells: pd.DataFrame
    refusals: list[Event]
    seastate: xr.Dataset | str
    """The sea states, or why there are none."""


@dataclass(frozen=True, kw_only=True)
class CaseFailures:
    """The line failures of one case.

    Attributes
    ----------
    watched : ndarray, (lines,)
        The time [s] in which each line's failure would have been detected.
    until : float
        The time [s] after which no failure could be detected.
    failures, refuted : sequence of Failure
        The alarms that stand, and those for a group whose load cells all still carry their load.
    suspects : tuple of int
        The lines of any group that seems to lack a line, although none was seen to part.
    given, loaded : tuple of int
        The lines that were given as failed before the first record, and those of them whose cells carry a load.
    undecided : mapping of int to str
        The lines that cannot be called intact at the end of the records, each with the cause in words.
    unwatched : mapping of int to str
        The lines that a defect of the input hid for some of the time, each with the commonest one in words.
    """

    watched: Floats
    until: float = -np.inf
    failures: Sequence[Failure] = ()
    refuted: Sequence[Failure] = ()
    suspects: tuple[int, ...] = ()
    given: tuple[int, ...] = ()
    loaded: tuple[int, ...] = ()
    undecided: Mapping[int, str] = field(default_factory=dict)
    unwatched: Mapping[int, str] = field(default_factory=dict)

    @property
    def failed_at(self) -> dict[int, float]:
        """The time [s] from which each line that failed in this case is missing."""
        return {line: failure.failed_from for failure in reversed(self.failures) for line in failure.lines}

    @property
    def missing_from(self) -> dict[int, float]:
        """The time [s] from which each line that failed, or was given as failed, is missing."""
        return self.failed_at | dict.fromkeys(self.given, -np.inf)

    @property
    def events(self) -> list[Event]:
        """The failures and the refuted alarms, as events."""
        refuted = [Event(kind="refuted alarm", start=one.at, end=one.at, line=one.lines[0]) for one in self.refuted]
        return [*(event for failure in self.failures for event in failure_events(failure)), *refuted]


def failure_events(failure: Failure) -> list[Event]:
    """Make an event for each line of a failure."""
    text = "at some time in or beside a gap" if failure.is_in_a_gap else ""
    return [Event(kind="failure", start=failure.at, end=failure.at, line=line, text=text) for line in failure.lines]


def summary_of_cells(record: xr.Dataset) -> pd.DataFrame:
    """Summarise each line's load cell as the `median` reading [N] and its `std` in each 20 s."""
    readings = {line: values.values for name, values in record.items() if (line := line_of(str(name)))}
    cells = pd.DataFrame(readings, record["time"].values)
    steps = _CELL_STEP * (cells.index // _CELL_STEP + 0.5)
    return cells.groupby(steps).agg(["median", "std"]).astype("float32") if readings else pd.DataFrame()


def _live_reading(cells: pd.DataFrame, line: int, start: float = -np.inf, end: float = np.inf) -> float:
    """Return a line's median reading [N] between two times [s], or NaN if its cell is frozen or dead."""
    reading, std = cells[[(line, "median"), (line, "std")]].loc[start:end].dropna().median()
    return float(reading) if std > _LEAST_VARIATION * reading > 0 else np.nan


def with_cells(failure: Failure, cells: pd.DataFrame) -> Failure | None:
    """Revise a failure by the load cells of its group, from `summary_of_cells`. Return None if they clear every line.

    A cell that drops to zero at that time names its line, and a live one that holds clears its own. If the detector had
    cleared the line whose cell dropped, the line that it named remains as likely.
    """
    candidates = sorted({*failure.group, *failure.chances})
    dropped, left = [], {line: failure.chances.get(line, _CLEARED_CHANCE) for line in candidates}
    first, last = failure.earliest - _NEAR, failure.at + _NEAR
    for line in (line for line in candidates if line in cells):
        before = _live_reading(cells, line, first - 2 * _CELL_STEP, first + _CELL_STEP / 2)
        if cells[line, "median"].loc[last : last + _FAR].dropna().median() < _DROPPED * before:
            dropped.append(line)
        elif _live_reading(cells, line, last, last + _FAR) > _HOLDS * before:
            del left[line]
    if dropped:
        named = [line for line in failure.lines if line in left and failure.chances.keys().isdisjoint(dropped)]
        return replace(failure, lines=tuple(dropped), chances=dict.fromkeys(named + dropped, 0.5 if named else 1.0))
    if len(left) == len(candidates) or not left:
        return failure if left else None
    lines = sorted(left, key=lambda line: -left[line])[: len(failure.lines)]
    chances = {line: min(len(lines) * chance / sum(left.values()), 1) for line, chance in left.items()}
    return replace(failure, lines=tuple(sorted(lines)), chances=chances)


def timed_by_cells(failure: Failure, record: xr.Dataset) -> Failure:
    """Time a failure by the drop of its load cell, so that the drop does not count as a fatigue cycle."""
    start, end = failure.earliest - _NEAR, failure.at + _NEAR
    for name in (name for name in map(tension_channel, failure.lines) if name in record):
        cell = record[name].sel(time=slice(start, end)).to_series().dropna()
        holding = np.flatnonzero(cell > _DROPPED * cell.loc[: start + _CELL_STEP].median())
        if not len(holding) or holding[-1] + 1 == len(cell):
            continue
        last, fallen = cell.index[holding[-1] : holding[-1] + 2]
        if fallen - last <= LONGEST_LOAD_CELL_STEP and fallen < end - _CELL_STEP:
            falling = cell.loc[last - LONGEST_LOAD_CELL_STEP : fallen].diff().lt(0)[::-1].cummin()
            at = float(falling.index[falling].min()) if falling.any() else fallen
            return replace(failure, at=at, earliest=at)
    return failure


def failures_of(
    methods: Methods, given: tuple[int, ...], partitions: Sequence[Partition], summaries: Sequence[MotionSummary]
) -> CaseFailures:
    """Find the line failures in the partitions of one case, in which the `given` lines are missing from the start."""
    cells, at_rest = pd.concat(one.cells for one in summaries).sort_index(), pretensions(methods.floater.mooring)
    loaded = tuple(n for n in given if n in cells and _live_reading(cells, n) > _HOLDS * at_rest[n - 1][-1, 1])
    result = CaseFailures(watched=np.zeros(len(methods.lines)), loaded=loaded, given=given)
    if not methods.failure:
        return result
    detector = methods.failure_detector(given, partitions[0].record(0, 0))
    for summary in summaries:
        detector.push(summary.low_frequency)
    detector.finish()
    checked = [(failure, with_cells(failure, cells)) for failure in detector.failures]
    result = replace(result, suspects=detector.suspects, until=detector.until, watched=detector.watched)
    result = replace(result, undecided=detector.undecided, unwatched=detector.unwatched)
    failures = []
    for found in (failure for _, failure in checked if failure):
        own = next((part for part in reversed(partitions) if part.start <= found.at), partitions[0])
        failures.append(timed_by_cells(found, own.record(LONGEST_LEAD, LONGEST_TAIL)))
    return replace(result, failures=failures, refuted=[alarm for alarm, failure in checked if not failure])
