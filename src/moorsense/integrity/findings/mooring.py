"""Write the findings of an assessment: line failure, strength, fatigue, events and sea state."""

from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np

from moorsense.errors import argument
from moorsense.integrity.assessment import Assessment
from moorsense.integrity.claims import Claim
from moorsense.integrity.events import Event
from moorsense.integrity.findings import changes, data, periods, words
from moorsense.integrity.findings.cases import SELDOM_DETECTABLE, hidden_by, when_it_parted
from moorsense.integrity.findings.doubts import checks, is_a_doubt, mark
from moorsense.integrity.findings.lines import LEAST_TIME, LineResult, highest_peak, is_life_withheld
from moorsense.integrity.findings.words import Finding, Level, at, finding, kilonewtons, label, percent
from moorsense.words import lines_in_words

_NEAR_THE_LIMIT = 0.8
"""The utilisation above which a line is worth a look. Our own choice, not a standard's."""
_SHORT_LIFE = 25.0
"""The remaining fatigue life [years] below which a line is worth a look. Our own choice, of a usual design life."""
_SEASON = 90 * 86_400.0
"""The data [s] below which a fatigue life comes with a warning that they may not be typical. Our own choice."""
_LONG_UNWATCHED = 600.0
"""The time [s] without failure detection at a case's end that is reported. Our own choice, above the usual 3 min."""


def _failures(assessment: Assessment) -> Iterator[Finding]:
    for result in assessment.cases:
        where = words.in_case(assessment, result.case)
        for failure in result.failures.failures:
            names = " and ".join(label(assessment.lines[line - 1]) for line in failure.lines)
            lines, when = f"line{'s' if len(failure.lines) > 1 else ''} {names}", when_it_parted(result.case, failure)
            if not result.is_established(failure):
                text = f"The detector raised an alarm for {lines} {when}{where}, but on motion that fails a check"
                remedy = "Mend the input and assess again, or inspect the mooring"
                yield finding("look", "failure-in-doubt", text, remedy, "Later tensions assume a damaged mooring")
                continue
            text = f"{lines} parted {when}"
            chance = percent(min(failure.chances[line] for line in failure.lines))
            others = f"That is the likeliest ({chance}) of {lines_in_words(failure.chances)}: inspect them all"
            others = others if len(failure.chances) > len(failure.lines) else ""
            yield finding(
                "act", "line-failure", text + where, others, "Later tensions are those of the damaged mooring"
            )
        for alarm in result.failures.refuted:
            text = f"The hull moved {at(assessment, result.case, alarm.at)} as if one of {lines_in_words(alarm.group)}"
            yield finding("look", "alarm-refuted", f"{text} had parted, but their load cells all still carry load")
        if group := result.failures.suspects:
            which = f"one of {lines_in_words(group)}" if len(group) > 1 else lines_in_words(group)
            text = f"The hull's offset{where} is as if {which} had failed. Check the position datum, then the mooring"
            remedy = f"If a line has failed, assess again with {argument('lost_lines', flag='--lost-line')}"
            yield finding("act", "failure-suspected", text, remedy, "The figures here assume that it is intact")
    if failed := assessment.options.lost_lines:
        yield finding(
            "look", "given-as-failed", f"The input gives {lines_in_words(failed)} as failed before the first record"
        )


def _detection(assessment: Assessment) -> Iterator[Finding]:
    """Say which lines were found intact, and for which a failure could not have been detected."""
    if not assessment.methods.failure:
        text = f"Line failure: there is no detector, since {assessment.methods.why_no_detector}"
        yield finding("not assessed", "no-detector", text)
        return
    if intact := [line for line in assessment.lines if line.failure == "none"]:
        text, first = f"No failure was found in {lines_in_words(line.line for line in intact)}", assessment.cases[0]
        text += f" up to {first.case.when(first.failures.until)}" if len(assessment.cases) == 1 else ""
        ends_early = any(r.case.start + r.case.duration - r.failures.until > _LONG_UNWATCHED for r in assessment.cases)
        end = "Nothing is known of the last minutes or hours, for lack of motion data" if ends_early else ""
        share = percent(min(line.watched_share for line in intact))
        detectable = f"A line failure would have been detected in {share} of the data"
        yield finding("look" if ends_early else "result", "no-failure", text, end, detectable)
    hidden: dict[str, list[int]] = {}
    for line in assessment.lines:
        if line.failure_note and line.failure_note == hidden_by(assessment.cases, line.line, line.watched_share):
            hidden.setdefault(line.failure_note, []).append(line.line)
    for cause, numbers in hidden.items():
        yield finding("not assessed", "failure-not-assessed", f"Failure of {lines_in_words(numbers)}: {cause}")
    if unseen := [line.line for line in assessment.lines if line.failure_note.startswith(SELDOM_DETECTABLE)]:
        text = f"Failure of {lines_in_words(unseen)}: for most of the time the record is too short, a line is being"
        cause = "re-tensioned, or the line's tension is small beside the changes in the environmental load"
        yield finding("not assessed", "failure-not-assessed", f"{text} {cause}")


def _are_in_doubt(events: Sequence[Event]) -> bool:
    """Tell whether there are events, and none of them has motion that supports it."""
    return bool(events) and all(event.is_in_doubt for event in events)


def _interval(assessment: Assessment, ends: str, unit: str = "") -> str:
    """Return an interval in brackets, or nothing where there is none or a failed check has made it void."""
    return "" if ends == "-" or assessment.fails_a_check else f" (90 % interval {ends}{unit})"


def _strength(assessment: Assessment) -> Iterator[Finding]:
    line = max(assessment.lines, key=lambda line: line.max_tension_kN or -np.inf)
    if found := highest_peak(assessment.cases, line.line):
        (case, peak), text = found, f"The highest tension was {kilonewtons(line.max_tension_kN)} kN"
        text += " by the load cell" if peak.is_measured else ""
        text += _interval(assessment, words.tension_interval(line.max_tension_interval_kN), " kN")
        text += f", in line {label(line)} {at(assessment, case, peak.time[peak.row])}"
        yield finding("result", "peak-tension", text, mark(assessment, Claim.PEAK))
    if used := [(line.utilisation, line) for line in assessment.lines if line.utilisation is not None]:
        (most, line), factor = max(used, key=lambda pair: pair[0]), assessment.options.safety_factor
        limit = (
            f"MBL / {factor:g} in its worst segment"
            if factor > 1
            else "the MBL in its worst segment, with no safety factor"
        )
        text = f"Line {label(line)} had the highest utilisation, at {percent(most)} of {limit}"
        over = [one.line for share, one in used if share > 1]
        others = f"The limit was exceeded in {lines_in_words(over)}" if len(over) > 1 else ""
        is_fact = over and not _are_in_doubt(assessment.events_of("limit"))
        level: Level = "act" if is_fact else "look" if most > _NEAR_THE_LIMIT else "result"
        yield finding(level, "limit-exceeded" if is_fact else "utilisation", text, others, mark(assessment, Claim.PEAK))
    if near := [line.line for share, line in used if share <= 1 < share * _upper_bound(assessment, line)]:
        which = f"each of {lines_in_words(near)}" if len(near) > 1 else lines_in_words(near)
        intervals = "the prediction interval of its peak tension or of its 3 h most probable maximum (MPM)"
        text = f"{which} stayed within its limit, but {intervals} exceeds it"
        yield finding("look", "limit-within-interval", text, mark(assessment, Claim.PEAK))


def _upper_bound(assessment: Assessment, line: LineResult) -> float:
    """Return the top of the interval of a line's peak tension or of its MPM, whichever is higher, over that peak."""
    intervals = filter(None, (line.max_tension_interval_kN, line.three_hour_interval_kN))
    return max((high / line.max_tension_kN for _, high in intervals if line.max_tension_kN), default=1.0)


def _sea(assessment: Assessment) -> Iterator[Finding]:
    seas = [(result.case, result.seastate) for result in assessment.cases if result.seastate is not None]
    if rows := [(case, sea.isel(time=sea["hs"].argmax("time"))) for case, sea in seas if sea["hs"].notnull().any()]:
        case, row = max(rows, key=lambda pair: pair[1]["hs"].item())
        period = f", with a Tp of {row['tp'].item():.1f} s" if row["tp"].notnull() else ""
        when, flag = at(assessment, case, row["time"].item()).removeprefix("at "), row["flag"].item().replace(";", ", ")
        has_interval = "hs_low" in row and row["hs_low"].notnull()
        interval = f" ({row['hs_low'].item():.1f} to {row['hs_high'].item():.1f})" if has_interval else ""
        text = f"The highest sea was Hs {row['hs'].item():.1f} m{interval}{period}, in the half hour around {when}"
        doubt = mark(assessment, Claim.PEAK) if assessment.fails_a_check else ""
        yield finding("result", "highest-sea", text, f"That estimate is flagged {flag}" if flag else "", doubt)


def _fatigue(assessment: Assessment) -> Iterator[Finding]:
    known, factor = [line for line in assessment.lines if line.damage is not None], assessment.options.fatigue_factor
    if not known:
        return
    is_withheld, doubt = is_life_withheld(assessment.cases), mark(assessment, Claim.DAMAGE)
    if spent := [
        n.line for n in known if (n.total_damage or 0) + n.prior_damage_in_gaps + (n.damage_in_gaps or 0) >= 1 / factor
    ]:
        verb = "may be" if is_withheld else "is"
        text = f"No fatigue life {verb} left in {lines_in_words(spent)}, counting prior damage and any gaps"
        yield finding("look" if is_withheld else "act", "life-spent", text, doubt)
    line = max(known, key=lambda line: line.damage or 0)
    share = percent(line.covered_share)
    covered = "with data throughout" if share == percent(1) else f"in the {share} of the time that has a tension"
    total = f"{line.damage:.2e}{_interval(assessment, words.damage_interval(line.damage_interval))}"
    sentences = [f"Line {label(line)} took the most fatigue damage: a Miner sum of {total}, {covered}", doubt]
    if is_withheld:
        sentences.append("So no fatigue life is given")
    time = sum(period.covered for period in assessment.carried.totals.periods) or assessment.covered
    if not (is_withheld or assessment.options.weights) and time < 0.99 * LEAST_TIME:
        sentences.append(f"A fatigue life needs a week of data, and there are {words.length_of_time(time)}")
    lives = [(line.life_left_years, line) for line in known if line.life_left_years is not None]
    years, line = min(lives, key=lambda pair: pair[0], default=(np.inf, line))
    if lives:
        rate = "the rate of all periods" if assessment.earlier else "this rate"
        margin = f"a fatigue factor of {factor:g}" if factor > 1 else "no fatigue factor"
        sentences.append(f"At {rate} and with {margin}, line {label(line)} has {words.life_in_words(years)} left")
        if not assessment.options.weights and time < _SEASON:
            sentences.append(f"That assumes that these {words.length_of_time(time)} are typical")
    yield finding("look" if years < _SHORT_LIFE else "result", "fatigue", *sentences)


def _events(assessment: Assessment) -> Iterator[Finding]:
    if over := assessment.events_of("overload"):
        first = at(assessment, over[0].case, over[0].start)
        text = f"The motion stretches a line further than a real one survives, first {first}"
        cause = "A line may have parted, or the positions or the floater's description are wrong"
        if _are_in_doubt(over):
            yield finding("look", "overload", text, mark(assessment, Claim.PEAK))
        else:
            yield finding("act", "overload", text, cause)
    if slack := assessment.events_of("slack"):
        text = (
            f"{lines_in_words(event.line for event in slack)} went slack somewhere along the line {words.times(slack)}"
        )
        if snaps := assessment.events_of("snap"):
            hardest = max(event.size or 0 for event in snaps) / 1e3
            text += f", and took a snap load {words.times(snaps)}, of up to {kilonewtons(hardest)} kN"
        yield finding("look", "slack", text, mark(assessment, Claim.PEAK) if _are_in_doubt(slack) else "")
    offset = max(np.fmax.reduce(result.offsets.largest, initial=0) for result in assessment.cases)
    text, radius = (
        f"The hull's largest offset was {offset:.{1 if offset >= 1 else 3}f} m",
        assessment.options.watch_circle,
    )
    if left := assessment.events_of("offset"):
        passed = f"The hull left its watch circle of {radius:g} m {words.times(left)}"
        yield finding(
            "look" if _are_in_doubt(left) else "act", "watch-circle", passed, text, mark(assessment, Claim.OFFSET)
        )
    else:
        text += f", inside its watch circle of {radius:g} m" if radius else ""
        yield finding(
            "result", "offset", text, mark(assessment, Claim.OFFSET), "" if radius else "No watch circle was given"
        )


def all_findings(assessment: Assessment) -> list[Finding]:
    """Return all the findings of an assessment: the doubts about its input, and then the most serious first."""
    parts = (
        checks,
        changes.changes,
        data.inputs,
        _failures,
        _detection,
        _strength,
        _fatigue,
        periods.since_the_previous,
        _events,
        _sea,
        changes.current,
        data.load_cells,
    )
    found = [one for part in (*parts, data.not_assessed) for one in part(assessment)]
    return sorted(found, key=lambda one: (not is_a_doubt(one), get_args(Level).index(one.level)))
