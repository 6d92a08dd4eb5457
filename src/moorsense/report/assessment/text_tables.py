"""Tabulate an assessment, for the page and the terminal."""

from collections import Counter

import numpy as np

from moorsense.integrity.assessment import Assessment
from moorsense.integrity.events import MOORING_KINDS, Event
from moorsense.integrity.findings.lines import LineResult
from moorsense.integrity.findings.words import (
    NOT_ASSESSED,
    damage_interval,
    kilonewtons,
    label,
    length_of_time,
    life,
    percent,
    tension_interval,
)
from moorsense.report.text_table import TextTable, tabulate

_LISTED_EVENTS = 10
"""The most events of one kind that the page lists, chosen to keep it readable. events.csv has them all."""
_LISTED_FILES = 2000
"""The most files that the page lists, chosen to keep it quick to open. files.csv has them all."""
_OVERVIEW_NOTES = {
    "*": "* Only some of the line's segments are assessed.",
    "(?)": "(?) The line may have failed. If so, the figures of all lines are wrong from then on.",
    "(!)": "(!) In doubt: the motion fails a check, which no interval covers, or a part of it was not observed.",
}


def _utilisation(value: float | None) -> str:
    return NOT_ASSESSED if value is None else percent(value)


def _damage(value: float | None) -> str:
    return NOT_ASSESSED if value is None else f"{value:.2e}"


def _starred(text: str, has_note: bool) -> str:
    return f"{text}*" if has_note else text


def _marked(text: str, line: LineResult, claim: str) -> str:
    return f"{text}\N{NO-BREAK SPACE}(!)" if claim in line.in_doubt and text[0].isdigit() else text


def overview(assessment: Assessment) -> TextTable:
    """Tabulate each line's failure, peak tension, utilisation and fatigue."""

    def row(line: LineResult) -> dict[str, str]:
        lacks_fatigue = line.damage is not None and any(segment.fatigue_needs for segment in line.segments)
        lacks_strength = line.utilisation is not None and any(segment.strength_needs for segment in line.segments)
        years, is_void = line.life_left_years, assessment.fails_a_check
        return {
            "line": label(line),
            "failure": f"{line.failure} (?)" if assessment.may_have_failed(line.line) else line.failure,
            "peak [kN]": _marked(kilonewtons(line.max_tension_kN), line, "peak"),
            "peak, 90 %": tension_interval(None if is_void else line.max_tension_interval_kN),
            "utilisation": _marked(_starred(_utilisation(line.utilisation), lacks_strength), line, "peak"),
            "damage": _marked(_starred(_damage(line.damage), lacks_fatigue), line, "damage"),
            "damage, 90 %": damage_interval(None if is_void else line.damage_interval),
            "life left [years]": _starred(life(years), lacks_fatigue and years is not None),
            "time covered": percent(line.covered_share),
        }

    has_life = any(line.life_left_years is not None for line in assessment.lines)
    rows = [
        {name: cell for name, cell in row(line).items() if has_life or "life" not in name} for line in assessment.lines
    ]
    cells = "".join(cell for row in rows for heading, cell in row.items() if heading != "line")
    return tabulate("", rows, [note for mark, note in _OVERVIEW_NOTES.items() if mark in cells], text_columns=2)


def extremes(assessment: Assessment) -> TextTable:
    """Tabulate each fairlead's peak tension, most probable maximum (MPM), and slack and snap events."""
    with_mpm = [line for line in assessment.lines if line.three_hour_maximum_kN is not None]
    above_mpm = [line.line for line in with_mpm if (line.max_tension_kN or 0) > (line.three_hour_maximum_kN or 0)]

    def row(line: LineResult) -> dict[str, str]:
        measured = f", and load cell {percent(line.measured_share)}" if line.measured_share > 0 else ""
        return {
            "line": label(line),
            "source": line.method + measured,
            "peak [kN]": _marked(kilonewtons(line.max_tension_kN), line, "peak"),
            "3 h MPM [kN]": _starred(kilonewtons(line.three_hour_maximum_kN), line.line in above_mpm),
            "its 90 % interval": tension_interval(line.three_hour_interval_kN),
            "slack events": f"{line.slack_events:,}",
            "snap loads": f"{line.snap_events:,}",
            "time covered": percent(line.covered_share),
        }

    notes = ["The MPM is the most probable maximum in the line's roughest three hours. It needs half an hour of data."]
    if above_mpm:
        notes.append("* The peak is already higher, as it often is: the MPM is no upper bound.")
    return tabulate("At the fairleads", map(row, assessment.lines), notes, text_columns=2)


def segments(assessment: Assessment) -> TextTable:
    """Tabulate each segment's peak tension against its MBL, and its fatigue damage."""
    rows = [
        {
            "line": label(line),
            "segment": str(one.segment),
            "T-N or S-N curve": one.curve or "-",
            "peak [kN]": kilonewtons(one.max_tension_kN),
            "MBL [kN]": kilonewtons(one.breaking_load_kN),
            "utilisation": _marked(_utilisation(one.utilisation), line, "peak"),
            "damage": _marked(_damage(one.damage), line, "damage"),
            "DEL [kN] (m)": f"{kilonewtons(one.equivalent_load_kN)} ({one.exponent:g})" if one.exponent else "-",
        }
        for line in assessment.lines
        for one in line.segments
    ]
    notes = [
        "Each segment has the worse of its two ends, but cycles are not counted at the anchor.",
        "The MBL (minimum breaking load) is after any corrosion allowance.",
        "The DEL (damage-equivalent load) is the range that does the same damage at 1 Hz, for the curve's exponent m.",
    ]
    return tabulate("By segment, from the anchor", rows, notes, text_columns=3)


def fatigue(assessment: Assessment) -> TextTable:
    """Tabulate each line's fatigue damage and remaining life."""
    rows = []
    for line in assessment.lines:
        row = {"line": label(line), "damage": _marked(_damage(line.damage), line, "damage")}
        row |= {"its 90 % interval": damage_interval(line.damage_interval), "time covered": percent(line.covered_share)}
        if line.damage is not None:
            row["allowance for gaps"] = "0" if line.damage_in_gaps == 0 else _damage(line.damage_in_gaps)
            row["prior damage"] = f"{line.prior_damage:.3g}"
            if assessment.earlier:
                row["total damage"] = _damage(line.total_damage)
                row["for earlier gaps"] = f"{line.prior_damage_in_gaps:.3g}"
            if any(one.life_left_years is not None for one in assessment.lines):
                row["damage a year"] = "0" if line.damage_a_year == 0 else _damage(line.damage_a_year)
                row["life left [years]"] = life(line.life_left_years)
        rows.append(row)
    notes = ["Gaps in the data, and rows in which the method is settling, are given the mean damage rate."]
    if assessment.options.weights:
        notes.append("The rate is weighted by the cases' probabilities.")
    return tabulate("By line, in its worst segment", rows, notes)


def periods(assessment: Assessment) -> TextTable:
    """Tabulate this period beside those before it."""
    rows, total = [], np.array(assessment.carried.totals.first_damage)
    for period in assessment.carried.totals.periods:
        peaks, damage = (np.nan_to_num(np.array(own, float)) for own in (period.max_tension_kN, period.damage))
        total, length = total + damage, (period.end - period.start).total_seconds()
        row = {"from": f"{period.start:%Y-%m-%d %H:%M}", "to": f"{period.end:%Y-%m-%d %H:%M}"}
        row |= {"time covered": percent(min(period.covered / length, 1))}
        row |= {"peak [kN]": f"{kilonewtons(peaks.max())} in line {peaks.argmax() + 1}"}
        if total.any():
            row |= {"damage": f"{_damage(damage.max())} in line {damage.argmax() + 1}"}
            row |= {"total damage": f"{_damage(total.max())} in line {total.argmax() + 1}"}
        rows.append(row)
    return tabulate("", rows, ["Each figure is that of the worst line."], text_columns=2)


def line_failure(assessment: Assessment) -> TextTable:
    """Tabulate whether each line has failed, and in how much of the data its failure would have been detected."""
    rows = []
    for line in assessment.lines:
        share = "-" if line.failure == "found" else percent(line.watched_share)
        rows.append({"line": label(line), "failure": line.failure, "note": line.failure_note, "time detectable": share})
    notes = ["The time detectable is the share of the data in which a failure of the line would have been detected."]
    return tabulate("Line failure", rows, notes, text_columns=3)


def _event_size(event: Event) -> str:
    if event.size is None:
        return ""
    return f"{event.size:.1f} m" if event.is_a_distance else f"{kilonewtons(event.size / 1e3)} kN"


def events(assessment: Assessment, *, of_mooring: bool) -> TextTable:
    """Tabulate the largest or longest few events of each kind, either in the mooring or in the data."""
    own = [event for event in assessment.events if (event.kind in MOORING_KINDS) == of_mooring]
    shown, notes = list[Event](), []
    for kind, count in Counter(event.kind for event in own).items():
        ranked = sorted((e for e in own if e.kind == kind), key=lambda e: (-abs(e.size or 0), e.start - e.end))
        if kind != "failure" and count > _LISTED_EVENTS:
            del ranked[_LISTED_EVENTS:]
            notes.append(f"Of {count:,} {kind} events, the {_LISTED_EVENTS} largest are shown. events.csv has all.")
        shown += ranked

    def row(event: Event) -> dict[str, str]:
        case = assessment.cases[event.case].case
        return {
            "when": f"{case.name}, {case.when(event.start)}" if len(assessment.cases) > 1 else case.when(event.start),
            "what": f"{event.kind}: {event.text}" if event.text else event.kind,
            "line": label(assessment.lines[event.line - 1]) if event.line else "",
            "lasted": length_of_time(event.end - event.start) if event.end - event.start >= 1 else "",
            "size": _event_size(event),
        }

    shown.sort(key=lambda event: (event.case, event.start))
    return tabulate("In the mooring" if of_mooring else "In the data", map(row, shown), notes, text_columns=3)


def quality(assessment: Assessment) -> TextTable:
    """Tabulate how much of the period has data, and how much has each flag."""
    times = {"whole period": assessment.duration, "with all six motions": assessment.covered}
    times |= {"in more than one file, and counted once": assessment.overlap}
    times |= {f"flagged {flag}": seconds for flag, seconds in assessment.flagged.items()}
    rows = [(what, length_of_time(s), percent(s / assessment.duration)) for what, s in times.items() if s > 0.01]
    return TextTable(title="Time", headings=("", "length", "share"), rows=rows)


def unused_files(assessment: Assessment) -> TextTable:
    """Tabulate the files that were left out, with the reason."""
    rows = [{"file": one.name, "why": one.problem or one.note} for one in assessment.sources if one.problem or one.note]
    return tabulate("Files that were left out, wholly or in part", rows[:_LISTED_FILES], text_columns=2)


def files(assessment: Assessment) -> TextTable:
    """Tabulate the files that were used, with their hashes and periods."""
    rows, notes = [], []
    for case in (result.case for result in assessment.cases):
        weight = {} if case.weight is None else {"weight": f"{case.weight:g}"}
        for file in (*case.sources, *case.cells):
            start = case.when(file.first + case.clock_offset_of(file))
            length = length_of_time(file.last - file.first + file.step)
            rows.append({"file": file.name, "SHA-256": file.sha256, "from": start, "length": length} | weight)
    for file in assessment.sources:
        if file.is_partial and not file.problem:
            length = length_of_time(file.last - file.first)
            rows.append({"file": file.name, "SHA-256": file.sha256, "from": "merged", "length": length})
    if len(rows) > _LISTED_FILES:
        notes.append(f"These are the first {_LISTED_FILES:,} of {len(rows):,}. files.csv has them all.")
    return tabulate("Records", rows[:_LISTED_FILES], notes, text_columns=3)
