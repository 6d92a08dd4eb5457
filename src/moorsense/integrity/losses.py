"""Which lines a case has lost: the detector's verdict, checked against any load cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from moorsense.arrays import Floats
from moorsense.integrity.failure.watch import Failure, FailureWatch
from moorsense.integrity.methods import Methods
from moorsense.integrity.shifts import LONGEST_LEAD, LONGEST_TAIL, Shift
from moorsense.integrity.survey import CELL_STEP, Survey
from moorsense.mooring.catenary import tensions_at_rest
from moorsense.mooring.retensioning import event_times
from moorsense.records.channels import tension_channel
from moorsense.records.joining import SLOWEST_CELL

_NEAR, _FAR = 2 * CELL_STEP, 600.0  # s to each side of a failure, between which a cell is read
_DROPPED, _HOLDS, _LIVELY = 0.2, 0.5, 1e-4  # of what it read before, and its swing over its reading
_UNLIKELY = 0.01


@dataclass(frozen=True, kw_only=True)
class Losses:
    watched: Floats
    """[s] for each line."""
    until: float = -np.inf
    """[s], after which no loss could be seen."""
    failures: Sequence[Failure] = ()
    refuted: Sequence[Failure] = ()
    """Alarms for a group whose load cells all still carry their load."""
    suspects: tuple[int, ...] = ()
    loaded: tuple[int, ...] = ()
    """Lines that were given as lost, but whose cells carry a load."""

    @property
    def lost_at(self) -> dict[int, float]:
        return {line: failure.lost_from for failure in reversed(self.failures) for line in failure.lines}


def _live_reading(cell: pd.DataFrame, start: float, end: float) -> float:
    """[N]. NaN unless it moves, as a frozen or dead one does not."""
    reading, swing = cell.loc[start:end].dropna().median()
    return float(reading) if swing > _LIVELY * reading > 0 else np.nan


def with_cells(failure: Failure, cells: pd.DataFrame) -> Failure | None:
    """A cell that drops to nothing just then names the line, and a live one that holds clears its own.

    None if all are cleared.
    """
    dropped, left = [], {line: failure.chances.get(line, _UNLIKELY) for line in failure.group}
    for line in (line for line in failure.group if line in cells):
        cell, first, last = cells[[(line, "median"), (line, "std")]], failure.earliest - _NEAR, failure.at + _NEAR
        before = _live_reading(cell, first - 2 * CELL_STEP, first + CELL_STEP / 2)
        if cell.loc[last : last + _FAR].iloc[:, 0].dropna().median() < _DROPPED * before:
            dropped.append(line)
        elif _live_reading(cell, last, last + _FAR) > _HOLDS * before:
            del left[line]
    if dropped:  # a line of which the motion was sure stays in doubt
        sure = {line: 0.5 for line in failure.lines if line in left and failure.chances.keys().isdisjoint(dropped)}
        return replace(failure, lines=tuple(dropped), chances=sure | dict.fromkeys(dropped, 0.5 if sure else 1.0))
    if len(left) == len(failure.group) or not left:
        return failure if left else None
    lines = sorted(left, key=lambda line: -left[line])[: len(failure.lines)]
    chances = {line: min(len(lines) * chance / sum(left.values()), 1) for line, chance in left.items()}
    return replace(failure, lines=tuple(sorted(lines)), chances=chances)


def _timed_by_cells(failure: Failure, shifts: Sequence[Shift]) -> Failure:
    """The motion times a loss to some seconds. A cell's fall times it exactly, and must not count as a cycle."""
    start, end = failure.earliest - _NEAR, failure.at + _NEAR
    record = next(shift for shift in reversed(shifts) if shift.start <= failure.at).record(LONGEST_LEAD, LONGEST_TAIL)
    for name in (name for name in map(tension_channel, failure.lines) if name in record):
        cell = record[name].sel(time=slice(start, end)).to_series().dropna()
        before = cell.loc[: start + CELL_STEP].median()
        if not len(holding := np.flatnonzero(cell > _DROPPED * before)) or holding[-1] + 1 == len(cell):
            continue
        last, fallen = cell.index[holding[-1] : holding[-1] + 2]
        if fallen - last <= SLOWEST_CELL and fallen < end - CELL_STEP:
            falling = cell.loc[last - SLOWEST_CELL : fallen].diff().lt(0)[::-1].cummin()
            at = float(falling.index[falling].min()) if falling.any() else fallen
            return replace(failure, at=at, earliest=at)
    return failure


def losses_of(methods: Methods, lost: Sequence[int], shifts: Sequence[Shift], surveys: Sequence[Survey]) -> Losses:
    """For the shifts of one case, in which the `lost` lines are gone from the start."""
    cells, at_rest = (
        pd.concat([survey.cells for survey in surveys]).sort_index(),
        tensions_at_rest(methods.floater.mooring),
    )
    readings = {n: _live_reading(cells[[(n, "median"), (n, "std")]], -np.inf, np.inf) for n in lost if n in cells}
    loaded = tuple(line for line, reading in readings.items() if reading > _HOLDS * at_rest[line - 1][-1, 1])
    if not methods.failure:
        return Losses(watched=np.zeros(len(methods.lines)), loaded=loaded)
    installation = methods.floater.installation
    hauled = event_times(installation.mooring, shifts[0].record(0, 0)).values()
    watch = FailureWatch(installation, methods.failure, lost=lost, retensioned=hauled)
    for survey in surveys:
        watch.push(survey.slow)
    watch.finish()
    checked = [(failure, with_cells(failure, cells)) for failure in watch.failures]
    return Losses(
        failures=[_timed_by_cells(failure, shifts) for _, failure in checked if failure],
        refuted=[alarm for alarm, failure in checked if not failure],
        suspects=watch.suspects,
        loaded=loaded,
        until=watch.until,
        watched=watch.watched,
    )
