"""Hold the results of one case, and give the verdict on each line's failure from those of all cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import xarray as xr

from moorsense.checks.doubts import Doubt
from moorsense.integrity.accumulators import Accumulators
from moorsense.integrity.archive.cases import Case
from moorsense.integrity.bins import Bins, OffsetBins
from moorsense.integrity.claims import is_in_doubt
from moorsense.integrity.events import Event
from moorsense.integrity.failure.confirmation import CaseFailures
from moorsense.integrity.failure.detector import Failure
from moorsense.integrity.methods import Methods
from moorsense.tension.tracking.tracked import TrackedMooring

_ENOUGH_DETECTABLE = 0.5
"""The share of the data in which a failure must be detectable, for a line to be called intact. Our own choice."""
SELDOM_DETECTABLE = "a failure would have been detected in only"
"""How the `failure_note` of a line begins if its failure would mostly have been missed."""
_FAILS_A_CHECK = "the motion fails a check against the floater's physics"
Verdict = Literal["found", "none", "not assessed"]


@dataclass(frozen=True, kw_only=True)
class CaseResult:
    """The results of one case: the dated history, or one undated record.

    Attributes
    ----------
    case : Case
        Its name, files, start [s], duration [s] and weight.
    totals : Accumulators
        The fatigue damage, peak tension [N] and covered time [s] at each station.
    failures : CaseFailures
        The line failures.
    tension : Bins
        The fairlead tensions [N], in bins of time.
    offsets : OffsetBins
        The hull's `largest` offset and its mean `surge` and `sway` [m], in the same bins.
    seastate : xarray.Dataset or None
        The sea state of each half hour.
    events : sequence of Event
        The slack and snap events, failures, gaps and sensor faults.
    doubts : sequence of Doubt
        What the consistency checks found, the most important first.
    """

    case: Case
    totals: Accumulators
    failures: CaseFailures
    tracked: TrackedMooring
    tension: Bins
    offsets: OffsetBins
    seastate: xr.Dataset | None
    events: Sequence[Event]
    doubts: Sequence[Doubt] = ()

    @property
    def fails_a_check(self) -> bool:
        """Whether any of its motion fails a consistency check."""
        return any(doubt.is_inconsistent for doubt in self.doubts)

    def is_established(self, failure: Failure) -> bool:
        """Tell whether a failure was found in sound motion, or was timed by its load cell's drop."""
        return failure.at == failure.earliest or not is_in_doubt(failure, self.doubts)

    def dead_since(self, line: int) -> float | None:
        """Return the time [s] at which a line's load cell dropped to zero, if the motion cannot tell why."""
        deaths = (event.start for event in self.events if (event.kind, event.line) == ("load cell dead", line))
        return next((at for at in deaths if at > max(self.failures.until, self.case.start + 60)), None)

    def states(self) -> list[Bins]:
        """Split the tension into that of the intact mooring, and that after each line failure."""
        state = np.searchsorted(sorted(self.failures.failed_at.values()), self.tension.time, side="right")
        return [self.tension[state == one] for one in np.unique(state)]


def when_it_parted(case: Case, failure: Failure) -> str:
    """Return the time of a failure in words."""
    if failure.is_in_a_gap:
        return f"in or beside a gap, between {case.when(failure.earliest)} and {case.when(failure.at)}"
    return f"at {case.when(failure.at)}"


def hidden_by(results: Sequence[CaseResult], line: int, watched: float) -> str:
    """Return the defect of the input for which a line cannot be called intact, or "". `watched` is a share of time."""
    causes = [_FAILS_A_CHECK for result in results if result.fails_a_check]
    causes += [result.failures.undecided.get(line, "") for result in results]
    causes += [result.failures.unwatched.get(line, "") for result in results if watched < _ENOUGH_DETECTABLE]
    return next(filter(None, causes), "")


def verdict_on(
    results: Sequence[CaseResult], methods: Methods, line: int, watched: float
) -> tuple[Verdict, float | None, str]:
    """Return whether a line has failed, the time [s] if it has, and a note."""
    is_cell_dead = any(result.dead_since(line) for result in results)
    if any(line in result.failures.given for result in results):
        return "not assessed", None, "the line was given as failed before the first record"
    if not methods.failure:
        dead = "the load cell dropped to zero, and " if is_cell_dead else ""
        return "not assessed", None, f"{dead}there is no detector for this floater"
    alarms = [(r.case, failure) for r in results for failure in r.failures.failures if r.is_established(failure)]
    for case, failure in (alarm for alarm in alarms if line in alarm[1].lines):
        note = when_it_parted(case, failure) + (f" in {case.name}" if len(results) > 1 else "")
        chance = f"; a {failure.chances[line]:.0%} chance that it is this line"
        return "found", failure.at, note + chance if len(failure.chances) > len(failure.lines) else note
    for _, one in (alarm for alarm in alarms if line in alarm[1].chances):
        return "not assessed", None, f"a {one.chances[line]:.0%} chance that this line parted, not line {one.lines[0]}"
    if any(line in result.failures.suspects for result in results):
        return "not assessed", None, "the hull's offset is as if a line of this group had failed"
    if any(line in result.tracked.may_have_parted for result in results):
        return "not assessed", None, "the anchor seems to have dragged so far that a parted line would look the same"
    if is_cell_dead:
        return "not assessed", None, "the load cell dropped to zero, too late for the motion to tell why"
    if cause := hidden_by(results, line, watched):
        return "not assessed", None, cause
    if watched < _ENOUGH_DETECTABLE:
        return "not assessed", None, f"{SELDOM_DETECTABLE} {watched:.0%} of the data"
    return "none", None, ""
