"""Tabulate the scores of `failure evaluate`."""

from moorsense.integrity.failure.scores import FailureScore
from moorsense.report.text_table import TextTable


def failure_table(title: str, score: FailureScore) -> TextTable:
    """Tabulate the failures that were detected and the false alarms, with their 95 % confidence intervals."""
    shares = {
        "found within 30 minutes": score.found,
        "of those, in the right group": score.right_group,
        "the right line": score.right_line,
        "the right line among those to inspect": score.among_candidates,
    }
    known = [(what, share) for what, share in shares.items() if share.of]
    rows = [(what, f"{s.count:,} of {s.of:,}", f"{s.low_percent:.1f} to {s.high_percent:.1f} %") for what, s in known]
    rate = "{:.1f} to {:.1f} a year".format(*score.false_alarms_a_year) if score.false_alarms_a_year else "-"
    rows.append(("false alarms", f"{score.false_alarms:,} in {score.intact_days:.4g} days", rate))
    notes = [f"The intact runs had {score.disturbances:,} disturbances."] if score.disturbances else []
    if score.median_delay_s is not None:
        delay, error = score.median_delay_s, score.worst_timing_s
        notes.append(f"Half were found within {delay:.0f} s, and all timed within {error:.0f} s.")
    if score.false_suspicions:
        notes.append(f"In {score.false_suspicions:,} intact runs the hull's offset was as if a line were missing.")
    if score.not_simulated:
        notes.append(f"{score.not_simulated:,} runs could not be simulated.")
    return TextTable(title=title, headings=("", "count", "95 % interval"), rows=rows, notes=notes)
