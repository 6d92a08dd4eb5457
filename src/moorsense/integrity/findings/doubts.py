"""Write the findings that doubt the motion or the floater's description, and the marks on what rests on them."""

from collections.abc import Iterator

from moorsense.checks.doubts import CODES
from moorsense.integrity.assessment import Assessment
from moorsense.integrity.claims import Claim
from moorsense.integrity.findings.words import Finding, finding, in_case

_LISTED_CASES = 3
"""The most cases that are named for one doubt. Our own choice, to keep the findings readable."""
_WHOLE = 0.9
"""The share of a case above which a doubt is said to hold throughout. Our own choice."""


def is_a_doubt(one: Finding) -> bool:
    """Tell whether a finding doubts the measurements or the description, and so comes before all others."""
    return one.code in CODES or one.code.startswith(("input-", "model-"))


def mark(assessment: Assessment, claim: Claim) -> str:
    """Return the sentence that marks a result as in doubt, or "" if it has what it needs."""
    if claim not in assessment.in_doubt:
        return ""
    if assessment.fails_a_check:
        return "That is in doubt, since the motion fails a check"
    return "That is in doubt, since it rests on motion that was inferred and not observed"


def checks(assessment: Assessment) -> Iterator[Finding]:
    """Yield a finding for each doubt of the consistency checks, and one if they were not made."""
    periods: dict[tuple[str, str], list[str]] = {}
    texts: dict[tuple[str, str], str] = {}
    for result in assessment.cases:
        for doubt in result.doubts:
            case, key = result.case, (doubt.code, doubt.subject)
            is_whole = doubt.end - doubt.start > _WHOLE * case.duration
            span = "throughout" if is_whole else f"from {case.when(doubt.start)} to {case.when(doubt.end)}"
            periods.setdefault(key, []).append(span + in_case(assessment, case))
            texts.setdefault(key, doubt.text)
    for key in sorted(periods, key=lambda key: CODES.index(key[0])):
        others = len(periods[key]) - _LISTED_CASES
        where = ", ".join(periods[key][:_LISTED_CASES]) + (f", and in {others:,} more cases" if others > 0 else "")
        yield finding("look", key[0], texts[key], f"That holds {where}")
    if assessment.checks_not_made:
        yield finding("not assessed", "checks-not-made", assessment.checks_not_made)
