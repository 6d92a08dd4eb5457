"""An evaluation's scores as a table."""

from collections.abc import Iterator
from itertools import groupby

from moorsense.report.text_table import TextTable, figure
from moorsense.tension.evaluation import Evaluation, Score

_HEADINGS = ("line", "method", "RMSE [kN]", "RMSE/std [%]", "E_max [%]", "improvement [%]", "flagged [%]")


def _row(score: Score) -> tuple[str, ...]:
    return (
        str(score.line),
        score.method + " *" * score.includes_training_data,
        figure(score.rmse_kN, ".2f" if score.rmse_kN >= 1 else ".3g"),
        figure(score.rmse_percent_of_std, ".2f"),
        figure(score.e_max_percent, ".2f"),
        figure(score.improvement_percent, ".1f"),
        figure(100 * score.flagged_rows / score.rows, ".1f"),
    )


def score_tables(evaluation: Evaluation) -> Iterator[TextTable]:
    """One for each record."""
    for record, group in groupby(evaluation.lines, key=lambda line: line.record):
        lines = list(group)
        scores = [score for line in lines for score in line.scores]
        first, last = min(line.time[0] for line in lines), max(line.time[-1] for line in lines)
        notes = [
            f"Scored from {first:.12g} to {last:.12g} s. E_max is positive where the peak is under-predicted.",
            f"Improvement is the fall in RMSE from {' or '.join(dict.fromkeys(s.baseline for s in scores))}.",
        ]
        if any(score.includes_training_data for score in scores):
            notes.append("* Scored partly on its own training data, which flatters it. Use --from to leave that out.")
        yield TextTable(
            title=record, headings=_HEADINGS, rows=[_row(score) for score in scores], notes=notes, text_columns=2
        )
