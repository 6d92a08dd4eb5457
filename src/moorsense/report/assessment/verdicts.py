"""The findings of an assessment in plain words, the gravest first."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np

from moorsense.integrity.assessment import Assessment
from moorsense.integrity.cases import Case
from moorsense.integrity.events import Event
from moorsense.integrity.findings import highest_peak
from moorsense.report.assessment.words import (
    kilonewtons,
    label,
    length_of_time,
    life,
    lines_in_words,
    percent,
    sentence,
)

Level = Literal["act", "look", "not assessed", "result"]
_ORDER: tuple[Level, ...] = ("act", "look", "result", "not assessed")
_NEAR_THE_LIMIT, _SHORT_LIFE, _WELL_COVERED = 0.8, 25.0, 0.9  # utilisation, years, and share of the time
_A_SEASON = 90 * 86_400.0  # s


@dataclass(frozen=True)
class Verdict:
    level: Level
    text: str


def _at(assessment: Assessment, case: Case, time: float) -> str:
    return f"at {case.when(time)}" + f" in {case.name}" * (len(assessment.cases) > 1)


def _failures(assessment: Assessment) -> Iterator[Verdict]:
    for result in assessment.cases:
        for failure in result.losses.failures:
            names = " and ".join(label(assessment.lines[line - 1]) for line in failure.lines)
            text = f"Line{'s' * (len(failure.lines) > 1)} {names} parted {_at(assessment, result.case, failure.at)}"
            if failure.at - failure.earliest > 60:
                text += f", or in the gap since {result.case.when(failure.earliest)}"
            if len(failure.chances) > len(failure.lines):
                chance = percent(min(failure.chances[line] for line in failure.lines))
                text += f". That is the likeliest ({chance}) of {lines_in_words(failure.chances)}: inspect them all"
            yield Verdict("act", f"{text}. Later tensions are those of the damaged mooring.")
        for alarm in result.losses.refuted:
            when = _at(assessment, result.case, alarm.at)
            yield Verdict(
                "look",
                f"The hull moved {when} as if one of {lines_in_words(alarm.group)} had parted, but their load cells "
                "all hold.",
            )
        if group := result.losses.suspects:
            yield Verdict(
                "act",
                f"From the start of {result.case.name}, the hull lies as if {'one of ' * (len(group) > 1)}"
                f"{lines_in_words(group)} were missing. Check the datum of its position, and then the mooring. If a "
                "line is gone, assess again with --lost-line: its figures here take it for whole.",
            )
    if lost := assessment.options.lost_lines:
        yield Verdict("look", sentence(f"given as lost before the records: {lines_in_words(lost)}"))
    if not assessment.methods.failure:
        remedy = "Describe its body and hull, and make one with moorsense failure fit."
        yield Verdict("not assessed", f"Line failure: no detector is set up for this floater. {remedy}")
        return
    if clear := [line for line in assessment.lines if line.failure == "none"]:
        watched = percent(min(line.watched_share for line in clear))
        text = f"No failure was found in {lines_in_words(line.line for line in clear)}"
        yield Verdict("result", f"{text}. A loss would have been seen in {watched} of the data, or more.")
    if unseen := [line.line for line in assessment.lines if "would have been seen" in line.failure_note]:
        cause = "the record is too short, or the pull too small beside the weather's changes"
        yield Verdict("not assessed", f"Failure of {lines_in_words(unseen)}: for most of the time {cause}.")


def _strength(assessment: Assessment) -> Iterator[Verdict]:
    line = max(assessment.lines, key=lambda line: line.max_tension_kN or -np.inf)
    if found := highest_peak(assessment.cases, line.line):
        around, row = found[1].around, found[1].row
        band = f" (90 % band {kilonewtons(around.low[row] / 1e3)} to {kilonewtons(around.high[row] / 1e3)})"
        source = " by its load cell" if around.is_measured[row] else band * bool(np.isfinite(around.low[row]))
        when = _at(assessment, found[0], around.time[row])
        yield Verdict(
            "result",
            f"The highest tension was {kilonewtons(line.max_tension_kN)} kN{source}, in line {label(line)} {when}.",
        )
    if used := [(line.utilisation, line) for line in assessment.lines if line.utilisation is not None]:
        (most, line), factor = max(used, key=lambda pair: pair[0]), assessment.options.safety_factor
        limit = (
            f"its breaking load over the safety factor of {factor:g}"
            if factor > 1
            else "its breaking load, with no safety factor"
        )
        over = [one.line for share, one in used if share > 1]
        level: Level = "act" if over else "look" if most > _NEAR_THE_LIMIT else "result"
        others = f" Past the limit: {lines_in_words(over)}." * (len(over) > 1)
        yield Verdict(level, f"Line {label(line)} came nearest to its limit, at {percent(most)} of {limit}.{others}")


def _fatigue(assessment: Assessment) -> Iterator[Verdict]:
    if not (known := [line for line in assessment.lines if line.damage is not None]):
        return
    line = max(known, key=lambda line: line.damage or 0)
    share = f"in the {percent(line.covered_share)} of the time that has data"
    text = f"Line {label(line)} took the most fatigue damage: {line.damage:.2e} of its life, {share}."
    level: Level = "result"
    if lives := [(line.life_left_years, line) for line in known if line.life_left_years is not None]:
        (years, line), factor = min(lives, key=lambda pair: pair[0]), assessment.options.fatigue_factor
        margin = f"a safety factor of {factor:g}" if factor > 1 else "no safety factor"
        is_a_climate = assessment.options.weights or assessment.covered >= _A_SEASON
        text += f" At this rate and with {margin}, line {label(line)} has {life(years)} years left."
        text += "" if is_a_climate else f" That takes these {length_of_time(assessment.covered)} for the usual weather."
        level = "act" if years == 0 else "look" if years < _SHORT_LIFE else level
    yield Verdict(level, text)


def _lacks(assessment: Assessment) -> Iterator[Verdict]:
    for subject, field in (("Strength", "strength_needs"), ("Fatigue", "fatigue_needs")):
        needs = sorted(
            (getattr(segment, field), segment.segment, line.line)
            for line in assessment.lines
            for segment in line.segments
            if getattr(segment, field) and line.line not in assessment.options.lost_lines
        )
        for need, rows in groupby(needs, lambda row: row[0]):
            _, segments, lines = zip(*rows, strict=True)
            part = lines_in_words(segments).replace("line", "segment")
            remedy = (
                f"It needs {need}"
                if need.startswith(("data", "physics"))
                else f"In the floater file, add to its line type: {need}"
            )
            yield Verdict("not assessed", f"{subject} of {part} in {lines_in_words(lines)}. {remedy}.")
    if assessment.no_seastate:
        yield Verdict("not assessed", f"Sea state: {assessment.no_seastate.rstrip('.')}.")


def _times(events: list[Event]) -> str:
    return {1: "once", 2: "twice"}.get(len(events), f"{len(events):,} times")


def _events(assessment: Assessment) -> Iterator[Verdict]:
    def of(*kinds: str) -> list[Event]:
        return [event for event in assessment.events if event.kind.startswith(kinds)]

    def lines(events: list[Event]) -> str:
        return lines_in_words(event.line or 0 for event in events)

    if over := of("overload"):
        first = _at(assessment, assessment.cases[over[0].case].case, over[0].start)
        causes = "A line may have parted, or the positions or the description are wrong"
        yield Verdict("act", f"The motion stretches a line further than a real one survives, first {first}. {causes}.")
    if slack := of("slack"):
        snaps = of("snap")
        hardest = max((event.size or 0 for event in snaps), default=0)
        then = f", and snapped taut {_times(snaps)}, at up to {kilonewtons(hardest / 1e3)} kN"
        yield Verdict("look", sentence(f"{lines(slack)} went slack {_times(slack)}{then * bool(snaps)}"))
    farthest, radius = (
        max(np.fmax.reduce(r.offsets.highest[:, 0], initial=0) for r in assessment.cases),
        assessment.options.watch_circle,
    )
    if left := of("offset"):
        yield Verdict(
            "act", f"The hull left its watch circle of {radius:g} m {_times(left)}, and got {farthest:.1f} m from rest."
        )
    else:
        inside = f", inside its watch circle of {radius:g} m" if radius else ". No watch circle was given"
        yield Verdict("result", f"The hull got {farthest:.1f} m from rest{inside}.")
    if dead := [e for e in of("load cell dead") if assessment.lines[(e.line or 1) - 1].failure != "found"]:
        yield Verdict(
            "look",
            f"The load cell of {lines(dead)} read next to nothing, as that of a parted line would. The estimate "
            "stands in.",
        )
    if faults := [event for event in of("load cell") if event.kind not in ("load cell dead", "load cell spike")]:
        yield Verdict(
            "look",
            f"The load cell of {lines(faults)} disagreed with the motion at times, and the estimate stands in there.",
        )
    if refused := of("refused"):
        yield Verdict("look", sentence(f"No tension could be given {_times(refused)}. The first: {refused[0].text}"))


def _data(assessment: Assessment) -> Iterator[Verdict]:
    if unused := [source for source in assessment.sources if source.problem]:
        yield Verdict(
            "look",
            f"{len(unused):,} of {len(assessment.sources):,} files could not be used. The first, {unused[0].name}: "
            f"{unused[0].problem.rstrip('.')}.",
        )
    if (share := assessment.covered / assessment.duration) < _WELL_COVERED:
        yield Verdict("look", f"Only {percent(share)} of the time has data. Peaks in the rest are unknown.")
    if (outside := assessment.flagged["out-of-range"] / (assessment.covered or 1)) > 0.01:
        yield Verdict(
            "look",
            f"For {percent(min(outside, 1))} of the data, the tension lies beyond what its model or calibration has "
            "seen.",
        )
    drafts = assessment.methods.floater.drafts
    if len(drafts) > 1 and any(
        "draft" not in source.channels for source in assessment.sources if source.has_motion and not source.problem
    ):
        yield Verdict(
            "look",
            f"The draft was taken as {drafts[0]:g} m where the records lack it. At another, all tensions differ. Give "
            "--draft.",
        )


def verdicts(assessment: Assessment) -> list[Verdict]:
    found = (
        verdict for part in (_failures, _strength, _fatigue, _events, _data, _lacks) for verdict in part(assessment)
    )
    return sorted(found, key=lambda verdict: _ORDER.index(verdict.level))
