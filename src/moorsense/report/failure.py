"""The table of `failure evaluate`."""

from moorsense.integrity.failure.scores import FailureScore
from moorsense.report.text_table import TextTable


def failure_table(title: str, score: FailureScore) -> TextTable:
    shares = {
        "found within 30 minutes": score.found,
        "of those, in the right group": score.right_group,
        "the right line": score.right_line,
        "the right line among those to inspect": score.among_candidates,
    }
    rows = [
        (what, f"{s.count:,} of {s.of:,}", f"{s.low_percent:.1f} to {s.high_percent:.1f} %")
        for what, s in shares.items()
        if s.of
    ]
    rate = "{:.1f} to {:.1f} a year".format(*score.false_alarms_a_year) if score.false_alarms_a_year else "-"
    rows.append(("false alarms", f"{score.false_alarms:,} in {score.intact_days:.4g} days", rate))
    notes = [f"The intact runs had {score.disturbances:,} disturbances."] * bool(score.disturbances)
    if score.median_delay_s is not None:
        notes.append(
            f"Half were found within {score.median_delay_s:.0f} s, and all timed within {score.worst_timing_s:.0f} s."
        )
    notes += [f"{score.not_simulated:,} runs could not be simulated."] * bool(score.not_simulated)
    return TextTable(title=title, headings=("", "count", "95 % interval"), rows=rows, notes=notes)
