"""Render the report of an assessment."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from moorsense.fatigue.curves import STANDARDS
from moorsense.files import sha256
from moorsense.floater.importers.moordyn import DEPTH_FROM_ANCHORS
from moorsense.integrity import accumulators
from moorsense.integrity.assessment import Assessment
from moorsense.integrity.findings.mooring import all_findings
from moorsense.integrity.findings.words import length_of_time, percent
from moorsense.report.assessment import plots, text_tables, trends
from moorsense.report.assessment.plan import colour_key, plan_view, shade
from moorsense.report.page import write_page
from moorsense.report.seastate import methods_in
from moorsense.tension.intervals import current_allowed
from moorsense.words import lines_in_words

SIGNATURE = "<title>Mooring integrity: "
"""The text by which an output folder recognises a report of its own."""


def period_in_words(assessment: Assessment) -> str:
    """Say what time an assessment is of, and how much of it has data."""
    case, used = assessment.cases[0].case, sum(len(result.case.sources) for result in assessment.cases)
    span = f"From {case.when(case.start)} to {case.when(case.start + case.duration)}"
    span = span if len(assessment.cases) == 1 else f"{len(assessment.cases):,} independent cases"
    share = percent(assessment.covered / assessment.duration)
    files = f"{used:,} file{'s' if used > 1 else ''}"
    return f"{span}: {length_of_time(assessment.duration)} in {files}, with data for {share} of it."


def _methods(assessment: Assessment, files: Sequence[Path]) -> Iterator[tuple[str, str]]:
    """Yield a sentence on the floater and on each method and model, with its SHA-256 if it has one."""
    methods, floater = assessment.methods, assessment.methods.floater
    described = hashlib.sha256(floater.model_dump_json(exclude_defaults=True).encode()).hexdigest()
    yield f"Floater {floater.name}: {len(methods.lines)} lines in {floater.mooring.water.depth:g} m of water", described
    if floater.assumed[:1] and floater.assumed[0].startswith(DEPTH_FROM_ANCHORS):
        yield floater.assumed[0], ""
    for method in dict.fromkeys(map(methods.method_of, methods.lines)):
        yield f"Tension by {method}: {lines_in_words(n for n in methods.lines if methods.method_of(n) == method)}", ""
    if used := dict.fromkeys(methods_in(result.seastate) for result in assessment.cases if result.seastate is not None):
        names = " and ".join(used)
        is_simulated = methods.seastate.manifest.simulated if methods.seastate else "spectral" in names
        yield f"Sea state by {names}{', trained on simulated data' if is_simulated else ''}", ""
    if model := methods.failure:
        yield f"Line failure by a detector that was calibrated on {model.campaign_hours:,.0f} simulated hours", ""
    for path in files:
        yield f"Model {path}", sha256(path)


def write_report(assessment: Assessment, path: Path, model_files: Sequence[Path], note: str) -> None:
    """Write the report of an assessment as one HTML file that needs no network.

    Parameters
    ----------
    assessment : Assessment
        The results to show.
    path : pathlib.Path
        The file to write.
    model_files : sequence of pathlib.Path
        The model files that were used, to be listed with their hashes.
    note : str
        Text to show under the title.
    """
    axis, floater = plots.TimeAxis(assessment), assessment.methods.floater
    types = [segment.type for line in floater.mooring.lines for segment in line.segments_from_anchor]
    write_page(
        "assessment.html",
        path,
        assessment=assessment,
        note=note,
        period=period_in_words(assessment),
        findings=all_findings(assessment),
        tables=text_tables,
        plan=plan_view(floater),
        shade=shade,
        key=colour_key(),
        track=plots.track(assessment),
        tensions=list(plots.tensions(assessment, axis)),
        seastates=list(plots.seastates(assessment, axis)),
        trends=list(trends.figures(assessment, axis)),
        tracked=trends.table(assessment),
        damage=plots.damage(assessment),
        standard=STANDARDS[assessment.options.curves],
        corrosion=[f"{1e3 * depth:g}" for depth in sorted({kind.strength.corrosion or 0 for kind in types} - {0})],
        current=max(current_allowed(line, floater.tolerance) for line in floater.mooring.lines),
        accumulators=accumulators,
        methods=list(_methods(assessment, model_files)),
    )
