"""The type of a finding, and the figures of an assessment as text."""

from collections.abc import Sized
from dataclasses import dataclass
from typing import Literal

from moorsense.integrity.archive.cases import Case
from moorsense.integrity.assessment import Assessment
from moorsense.integrity.findings.lines import YEAR, LineResult

NOT_ASSESSED = "not assessed"
_LONGEST_LIFE = 1000
"""The longest fatigue life [years] that is given as a figure. Our own choice: a longer one says nothing more."""
Level = Literal["act", "look", "result", "not assessed"]
"""The levels of a finding, the most serious first."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One finding of an assessment: its `level`, the stable `code` of its kind, and its `text` in whole sentences.

    A code that doubts the measurements begins with 'input-', and one that doubts the description with 'model-'.
    """

    level: Level
    code: str
    text: str


def finding(level: Level, code: str, *sentences: str) -> Finding:
    """Make a finding of the sentences that are not empty, each with a capital and a full stop."""
    text = " ".join(f"{one[0].upper()}{one[1:].rstrip('.')}." for one in sentences if one)
    return Finding(level=level, code=code, text=text)


def in_case(assessment: Assessment, case: Case) -> str:
    """Return ' in' and the case's name, or nothing if it is the only case."""
    return f" in {case.name}" if len(assessment.cases) > 1 else ""


def at(assessment: Assessment, case: Case | int, time: float) -> str:
    """Return the words for a time [s] in a case, or in the case with this index, such as 'at 120 s in storm.csv'."""
    case = case if isinstance(case, Case) else assessment.cases[case].case
    return f"at {case.when(time)}{in_case(assessment, case)}"


def times(events: Sized) -> str:
    """Return the number of events as 'once', 'twice' or '3 times'."""
    return {1: "once", 2: "twice"}.get(len(events), f"{len(events):,} times")


def length_of_time(seconds: float) -> str:
    """Format a duration [s] in the largest unit, up to days, of which it has two or more."""
    for unit, size in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f}".removesuffix(".0") + f" {unit}"
    return f"{seconds:.0f} s"


def percent(share: float) -> str:
    """Format a share as a percentage that is not rounded up to 100 or down to 0."""
    if 0 < share < 0.001:
        return "under 0.1 %"
    return f"{min(100 * share, 99.9):.1f} %" if 0 < share < 0.01 or 0.99 < share < 0.9999 else f"{100 * share:.0f} %"


def kilonewtons(value: float | None) -> str:
    """Format a force [kN] to at least three significant figures, without its unit."""
    return "-" if value is None else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def tension_interval(ends: tuple[float, float] | None) -> str:
    """Format an interval of force [kN], without its unit."""
    return " to ".join(map(kilonewtons, ends)) if ends else "-"


def damage_interval(ends: tuple[float, float] | None) -> str:
    """Format an interval of fatigue damage."""
    return " to ".join(f"{end:.1e}" for end in ends) if ends else "-"


def life(years: float | None) -> str:
    """Format a fatigue life [years], without its unit."""
    if years is None:
        return "-"
    return f"over {_LONGEST_LIFE:,}" if years > _LONGEST_LIFE else f"{years:.0f}" if years >= 10 else f"{years:.2g}"


def life_in_words(years: float) -> str:
    """Format a fatigue life [years] with its unit, which is days or less for under a year."""
    whole_days = round(years * YEAR / 86_400) * 86_400
    return f"{life(years)} years" if years >= 1 else length_of_time(whole_days or years * YEAR)


def label(line: LineResult) -> str:
    """Return a line's number, with its name if it has one."""
    return f"{line.line} ({line.name})" if line.name else str(line.line)
