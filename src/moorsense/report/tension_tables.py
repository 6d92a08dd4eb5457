"""Tabulate what `tension evaluate`, `tension calibrate` and `tension fit` have found."""

import math
from collections.abc import Iterator
from itertools import groupby

from moorsense.report.text_table import TextTable, figure, tabulate
from moorsense.sensors.load_cells import CellFinding
from moorsense.tension.calibration.findings import CalibrationResult, FittedValue, LineFit
from moorsense.tension.evaluation import Evaluation, Score, looks_quasi_static


def _score_row(score: Score) -> dict[str, str]:
    return {
        "line": str(score.line),
        "method": f"{score.method} *" if score.includes_training_data else score.method,
        "RMSE [kN]": figure(score.rmse_kN, ".2f" if score.rmse_kN >= 1 else ".3g"),
        "RMSE/std [%]": figure(score.rmse_percent_of_std, ".2f"),
        "E_max [%]": figure(score.e_max_percent, ".2f"),
        "damage": figure(score.damage_ratio, ".3f"),
        "improvement [%]": figure(score.improvement_percent, ".1f"),
        "coverage [%]": figure(score.in_band_percent, ".1f"),
        "width [kN]": figure(score.band_width_kN, ".3g" if (score.band_width_kN or 0) < 100 else ".0f"),
        "flagged [%]": figure(100 * score.flagged_rows / score.rows, ".1f"),
    }


def _load_cell_note(line: int, finding: CellFinding) -> str:
    span = f"from {finding.from_s:,.0f} to {finding.to_s:,.0f} s"
    said = {
        "step": f"steps by {finding.size_kN or 0:+.4g} kN against the estimate at {finding.from_s:,.0f} s",
        "drift": f"drifts by {finding.size_kN or 0:+.4g} kN against the estimate {span}",
        "unlike": f"varies, but unlike the estimate, at times {span}. Check its clock and its line's number",
        "dead": f"is dead, or its line has parted, {span}, which is not scored",
        "saturated": f"saturates at {finding.size_kN or 0:.5g} kN at times {span}, which are not scored",
    }
    return f"The load cell of line {line} {said.get(finding.kind, f'is {finding.kind} {span}, which is not scored')}."


def score_tables(evaluation: Evaluation) -> Iterator[TextTable]:
    """Yield a table for each record, with a row for each line and method."""
    for record, group in groupby(evaluation.lines, key=lambda line: line.record):
        lines = list(group)
        scores = [score for line in lines for score in line.scores]
        notes = [f"{doubt.code}: {doubt.text}" for doubt in evaluation.doubts.get(record, ())]
        notes += map(": ".join, evaluation.changes.get(record, ()))
        if ends := [time for line in lines if line.scores for time in line.time[[0, -1]]]:
            notes += [
                f"Scored from {min(ends):.12g} to {max(ends):.12g} s. E_max is positive if a peak is under-predicted.",
                "Damage is the fatigue damage of chain by the estimate, over that by the reference.",
                f"Improvement is the fall in RMSE from {' or '.join(dict.fromkeys(s.baseline for s in scores))}.",
                "Coverage and width are those of the 90 % prediction interval.",
            ]
        faults = [_load_cell_note(line.line, finding) for line in lines for finding in line.cell]
        notes += faults or (
            [] if evaluation.changes.get(record) else ["The load cells show no failure, step or drift."]
        )
        if looks_quasi_static(scores):
            notes.append("These tensions look quasi-static, like FAST 7's and MAP's. They cannot test line dynamics.")
        if any(score.includes_training_data for score in scores):
            notes.append("* Scored partly on its own training data, which flatters it. Score from a later time on.")
        yield tabulate(record, map(_score_row, scores), notes, text_columns=2)


def _value_row(fitted: FittedValue) -> dict[str, str]:
    """Format a fitted value to the second digit of its uncertainty."""
    digits = f".{max(1 - math.floor(math.log10(max(fitted.uncertainty, 1e-3))), 0)}f"
    remarks = {"not applied": not fitted.is_applied, "the data say little": not fitted.is_informed}
    return {
        "line": str(fitted.line or "all"),
        "value": f"{fitted.name} [{fitted.unit}]",
        "remark": ", ".join(remark for remark, holds in remarks.items() if holds),
        "described": figure(fitted.design, digits),
        "found": figure(fitted.value, digits),
        "uncertainty": figure(fitted.uncertainty, digits),
    }


def _line_row(fit: LineFit) -> dict[str, str]:
    digits = ".2f" if fit.std_kN > 1 else ".3g"
    return {
        "line": str(fit.line),
        "readings [s]": f"{fit.seconds:,.0f}",
        "their std [kN]": figure(fit.std_kN, digits),
        "RMSE as described [kN]": figure(fit.design_rmse_kN, digits),
        "RMSE now [kN]": figure(fit.rmse_kN, digits),
        "interval width [kN]": figure(fit.band_kN, digits),
    }


def findings_tables(findings: CalibrationResult) -> Iterator[TextTable]:
    """Yield a table of the fitted values, if there are any, and one of each line's error on held-out data."""
    if findings.values:
        notes = ["An uncertainty is one standard deviation. An offset or datum is applied only if the data need it."]
        notes += [f"The data cannot tell apart: {', '.join(group)}." for group in findings.alike]
        by_line = sorted(findings.values, key=lambda fitted: fitted.line or math.inf)
        yield tabulate("The mooring as installed", map(_value_row, by_line), notes, text_columns=3)
    notes = []
    for line, faults in findings.left_out_s.items():
        if left_out := " and ".join(f"{seconds:,.0f} s as {fault}" for fault, seconds in faults.items()):
            notes.append(f"Left out of line {line}'s readings: {left_out}.")
    if lines := ", ".join(map(str, findings.unmeasured)):
        notes.append(f"With no healthy load cell, these lines keep their description and a wide interval: {lines}.")
    yield tabulate("On blocks of time that were held out", map(_line_row, findings.lines), notes)
