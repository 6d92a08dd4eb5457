"""Write the findings that compare a period with the one before it."""

from collections.abc import Iterator

from moorsense.errors import argument
from moorsense.integrity.assessment import Assessment
from moorsense.integrity.chaining import is_tracked_on
from moorsense.integrity.findings.words import Finding, finding, kilonewtons, label, length_of_time
from moorsense.tension.tracking.wording import code_of
from moorsense.words import lines_in_words

_NOTED_GAP = 3600.0
"""The time [s] between two periods that is reported. Our own choice."""


def since_the_previous(assessment: Assessment) -> Iterator[Finding]:
    """Say what has changed since the previous period, and what was carried on from it."""
    if not (earlier := assessment.earlier):
        return
    (*_, before, now), line = (
        assessment.carried.totals.periods,
        max(assessment.lines, key=lambda one: one.total_damage or 0),
    )
    peaks = [kilonewtons(max(filter(None, one.max_tension_kN), default=None)) for one in (before, now)]
    sentences = [f"The highest tension was {peaks[0]} kN in the previous period, and {peaks[1]} kN in this one"]
    if line.total_damage:
        growth = f"from {line.prior_damage:.2e} to {line.total_damage:.2e}"
        sentences.append(f"The fatigue damage of line {label(line)}, which has the most, has grown {growth}")
    tracked = assessment.cases[0].tracked
    changes = [(code_of(change, tracked), list(change.lines)) for change in tracked.changes]
    new = [
        f"{code} in {lines_in_words(own)}" if own else code
        for code, own in changes
        if (code, own) not in earlier.totals.changes
    ]
    sentences.append(
        f"New in this period: {'; '.join(new)}" if new else "No new change of the mooring or its sensors was found"
    )
    yield finding("look" if new else "result", "since-previous", *sentences)
    if (skipped := (now.start - before.end).total_seconds()) > _NOTED_GAP:
        text = f"{length_of_time(skipped)} lie between the previous period and this one, and are in neither"
        yield finding("look", "period-skipped", text, "They are given the mean rate of damage")
    if carried := sorted(set(earlier.totals.lost_lines) & set(assessment.options.lost_lines)):
        remedy = f"Once a line is back in service, give {argument('restored_lines', flag='--restored-line')}"
        yield finding("look", "failed-earlier", f"An earlier period left {lines_in_words(carried)} failed", remedy)
    if earlier.totals.is_in_doubt:
        yield finding(
            "look", "prior-in-doubt", "The damage of an earlier period is in doubt, so no fatigue life is given"
        )
    if not is_tracked_on(earlier, assessment.methods, assessment.options):
        text = "The mooring's description or its failed lines are not those of the previous period"
        yield finding("look", "tracked-anew", text, "So it is tracked from this period's start")
