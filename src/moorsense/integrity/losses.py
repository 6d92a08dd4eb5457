"""Which lines a case has lost: the detector's verdict, checked against any load cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from moorsense.arrays import Floats
from moorsense.integrity.failure.watch import Failure, FailureWatch
from moorsense.integrity.methods import Methods
from moorsense.integrity.shifts import Shift
from moorsense.integrity.survey import Survey
from moorsense.mooring.retensioning import event_times

_NEAR, _FAR = 60.0, 900.0  # s to each side of a failure, between which a cell is read
_DROPPED, _HOLDS = 0.2, 0.5  # of what it read before


@dataclass(frozen=True, kw_only=True)
class Losses:
    failures: Sequence[Failure]
    refuted: Sequence[Failure]
    """Alarms for a group whose load cells all still carry their load."""
    suspects: tuple[int, ...]
    watched: Floats
    """[s] for each line."""

    @property
    def lost_at(self) -> dict[int, float]:
        return {line: failure.at for failure in reversed(self.failures) for line in failure.lines}


def with_cells(failure: Failure, cells: pd.DataFrame) -> Failure | None:
    """A cell that drops to nothing names the line, and one that holds clears its own. None if all are cleared."""
    before = cells.loc[failure.earliest - _FAR : failure.earliest - _NEAR].median()
    kept = (cells.loc[failure.at + _NEAR : failure.at + _FAR].median() / before.where(before > 0)).to_dict()
    if dropped := tuple(line for line in failure.group if kept.get(line, np.nan) < _DROPPED):
        return replace(failure, lines=dropped, chances=dict.fromkeys(dropped, 1.0))
    left = {line: failure.chances.get(line, 0.01) for line in failure.group if not kept.get(line, np.nan) > _HOLDS}
    if len(left) == len(failure.group) or not left:
        return failure if left else None
    lines = sorted(left, key=lambda line: -left[line])[: len(failure.lines)]
    chances = {line: min(len(lines) * chance / sum(left.values()), 1) for line, chance in left.items()}
    return replace(failure, lines=tuple(sorted(lines)), chances=chances)


def losses_of(methods: Methods, lost: Sequence[int], shifts: Sequence[Shift], surveys: Sequence[Survey]) -> Losses:
    """For the shifts of one case, in which the `lost` lines are gone from the start."""
    if not methods.failure:
        return Losses(failures=[], refuted=[], suspects=(), watched=np.zeros(len(methods.lines)))
    installation = methods.floater.installation
    hauled = event_times(installation.mooring, shifts[0].record(0, 0)).values()
    watch = FailureWatch(installation, methods.failure, lost=lost, retensioned=hauled)
    for survey in surveys:
        watch.push(survey.slow)
    watch.finish()
    cells = pd.concat([survey.cells for survey in surveys]).sort_index()
    checked = [(failure, with_cells(failure, cells)) for failure in watch.failures]
    return Losses(
        failures=[failure for _, failure in checked if failure],
        refuted=[alarm for alarm, failure in checked if not failure],
        suspects=watch.suspects or (),
        watched=watch.watched,
    )
