"""Sum up the assessments of a farm's units on one page and in one table."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from moorsense.integrity.assessment import Assessment
from moorsense.integrity.findings.doubts import is_a_doubt
from moorsense.integrity.findings.mooring import all_findings
from moorsense.integrity.findings.words import Finding, kilonewtons, life, percent
from moorsense.outputs import REPORT
from moorsense.report.assessment.data_files import write_table
from moorsense.report.assessment.page import period_in_words
from moorsense.report.page import write_page
from moorsense.report.text_table import TextTable, figure, tabulate

OUTPUTS = ("units.csv", REPORT)
SIGNATURE = "<title>Farm summary: "
"""The text by which an output folder recognises a summary of its own."""


@dataclass(frozen=True, kw_only=True)
class UnitSummary:
    """One unit's assessment in brief. Each figure is that of its worst line, or None if it was not assessed.

    Attributes
    ----------
    unit, name : str
        The unit's key, which names its folder, and its name.
    problem : str
        Why it could not be assessed, or empty.
    period : str
        Its period, in words.
    failed_lines, in_doubt : str
        The numbers of its failed lines, and the results that are in doubt.
    covered_share, max_tension_kN, utilisation, damage, total_damage, life_left_years : float or None
        As in `LineResult`.
    findings : sequence of Finding
        All the findings of its report.
    """

    unit: str
    name: str
    problem: str = ""
    period: str = ""
    failed_lines: str = ""
    in_doubt: str = ""
    covered_share: float | None = None
    max_tension_kN: float | None = None
    utilisation: float | None = None
    damage: float | None = None
    total_damage: float | None = None
    life_left_years: float | None = None
    findings: Sequence[Finding] = ()

    @property
    def serious(self) -> list[Finding]:
        """The findings that call for action or for a look, and the doubts."""
        return [one for one in self.findings if one.level in ("act", "look") or is_a_doubt(one)]

    @property
    def seriousness(self) -> tuple[bool, bool, bool, float]:
        """A key that sorts the units that call for action first, then those not assessed, and then by utilisation."""
        calls_for_action = any(one.level == "act" for one in self.findings)
        return not calls_for_action, not self.problem, not self.serious, -(self.utilisation or 0)


def summary_of(unit: str, assessment: Assessment) -> UnitSummary:
    """Sum up the assessment of the unit with this key."""
    lines, lost = assessment.lines, assessment.options.lost_lines
    names = ("max_tension_kN", "utilisation", "damage", "total_damage", "life_left_years")
    known = {name: [own for line in lines if (own := getattr(line, name)) is not None] for name in names}
    worst: dict[str, Any] = {name: (min if "life" in name else max)(own, default=None) for name, own in known.items()}
    return UnitSummary(
        unit=unit,
        name=assessment.methods.floater.name,
        period=period_in_words(assessment),
        failed_lines=" ".join(str(line.line) for line in lines if line.failure == "found" or line.line in lost),
        in_doubt=" ".join(assessment.in_doubt.labels),
        covered_share=assessment.covered / assessment.duration,
        findings=all_findings(assessment),
        **worst,
    )


def overview(units: Sequence[UnitSummary]) -> TextTable:
    """Tabulate the units."""

    def row(one: UnitSummary) -> dict[str, str]:
        levels = {finding.level for finding in one.serious}
        verdict = "not assessed" if one.problem else "act" if "act" in levels else "look" if levels else "no finding"
        mark = " (?)" if one.in_doubt else ""
        return {
            "unit": one.name,
            "verdict": verdict,
            "failed lines": one.failed_lines or "-",
            "peak [kN]": kilonewtons(one.max_tension_kN) + mark,
            "utilisation": "-" if one.utilisation is None else percent(one.utilisation) + mark,
            "damage": figure(one.damage, ".2e") + mark,
            "total damage": figure(one.total_damage, ".2e"),
            "life left [years]": life(one.life_left_years),
            "time covered": "-" if one.covered_share is None else percent(one.covered_share),
        }

    notes = ["Each figure is that of the unit's worst line."]
    notes += ["(?) Some of the unit's results are in doubt."] if any(one.in_doubt for one in units) else []
    return tabulate("", map(row, units), notes, text_columns=3)


def write_summary(name: str, units: Sequence[UnitSummary], folder: Path) -> None:
    """Write a farm's report.html and units.csv. The units' own reports lie in folders beside them."""
    rows = [asdict(one) | {"findings": " ".join(own.code for own in one.serious)} for one in units]
    write_table(rows, folder / OUTPUTS[0])
    write_page("farm.html", folder / REPORT, name=name, units=units, overview=overview(units), plotly="")
