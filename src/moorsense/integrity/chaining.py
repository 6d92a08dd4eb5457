"""Join the assessment of a period to those before it, so that the chain counts what one long assessment would."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from moorsense.errors import InputError, argument
from moorsense.fatigue.accumulator import DamageAccumulator
from moorsense.floater.fingerprint import floater_fingerprint
from moorsense.integrity.archive.cases import Case
from moorsense.integrity.earlier import Earlier, Period, StationTotals, Totals
from moorsense.integrity.findings.cases import CaseResult
from moorsense.integrity.findings.lines import YEAR, LineResult, fatigue_life, is_life_withheld
from moorsense.integrity.methods import Methods
from moorsense.integrity.options import AssessOptions
from moorsense.tension.tracking.summaries import Summaries
from moorsense.tension.tracking.wording import code_of

_SAME_TIME = 0.5
"""[s] by which a period may start before the last one's end, which lies a sample after its last row."""


def _mooring(methods: Methods, lost: Sequence[int]) -> str:
    return f"{floater_fingerprint(methods.floater, {'mooring'})} {sorted(set(lost))}"


def _fatigue(methods: Methods, totals: Totals) -> list[DamageAccumulator]:
    """Return each station's fatigue so far."""
    found = [DamageAccumulator(station.curve) for station in methods.stations]
    for station, damage in zip(methods.stations, found, strict=True) if totals.stations else ():
        damage.restore(totals.stations[station.channel].state)
    return found


def _worst(methods: Methods, fatigue: Sequence[DamageAccumulator], line: int) -> int | None:
    """Return the index of a line's station with the most damage, if any has a curve. The anchor is left out."""
    own = (i for i, one in enumerate(methods.stations) if one.line == line and one.name != "anchor" and one.curve)
    return max(own, key=lambda index: fatigue[index].damage or 0, default=None)


def following(options: AssessOptions, earlier: Earlier, methods: Methods) -> AssessOptions:
    """Return the options with the start, the prior damage and the lost lines that earlier periods leave."""
    totals, end = earlier.totals, earlier.totals.periods[-1].end
    if options.prior_damage:
        raise InputError(f"the previous assessment has the prior damage. Leave out {argument('prior_damage')}")
    if options.start and (end - options.start).total_seconds() > _SAME_TIME:
        raise InputError(
            f"the previous assessment has counted up to {end:%Y-%m-%d %H:%M:%S}, so the time from "
            f"{options.start:%Y-%m-%d %H:%M:%S} would count twice. Start there or later"
        )
    curves = {station.channel: station.curve and station.curve.name for station in methods.stations}
    if curves != {channel: own.curve for channel, own in totals.stations.items()}:
        raise InputError(
            "the previous assessment is of other lines or segments, curves or tension model. Give its damage as "
            f"{argument('prior_damage')} in its place"
        )
    fatigue, prior = _fatigue(methods, totals), dict(zip(methods.lines, totals.first_damage, strict=True))
    for line in methods.lines:
        prior[line] += 0 if (worst := _worst(methods, fatigue, line)) is None else fatigue[worst].damage or 0
    lost = tuple(sorted({*totals.lost_lines, *options.lost_lines} - set(options.restored_lines)))
    return options.model_copy(
        update={"start": max(options.start or end, end), "prior_damage": prior, "lost_lines": lost}
    )


def is_tracked_on(earlier: Earlier, methods: Methods, options: AssessOptions) -> bool:
    """Tell whether the earlier windows are of this mooring, so that its tracking goes on from them."""
    return earlier.totals.mooring == _mooring(methods, options.lost_lines)


def _seconds_to_1970(case: Case) -> float:
    """Return the time [s] of the year 1970's start on a dated case's clock."""
    return case.sources[0].first - case.sources[0].begins


def earlier_windows(earlier: Earlier | None, methods: Methods, options: AssessOptions, case: Case) -> list[Summaries]:
    """Return the windows that a case's tracking goes on from, on its clock."""
    if not (earlier and is_tracked_on(earlier, methods, options)):
        return []
    return [replace(earlier.windows, time=earlier.windows.time + _seconds_to_1970(case))]


def close_cycles(result: CaseResult, earlier: Earlier, methods: Methods) -> list[DamageAccumulator]:
    """Add to a period's damage the cycles that span its start. Return each station's fatigue over all periods."""
    wholes = _fatigue(methods, earlier.totals)
    for whole, own in zip(wholes, result.totals.damage, strict=True):
        before = np.array([whole.damage or 0, whole.range_power_sum])
        whole.extend(own)
        state = whole.state()
        own.restore([*(state[:2] - before).tolist(), *state[2:]])
    return wholes


def _moment(case: Case, time: float) -> datetime:
    stamps = case.timestamps(np.array([time]))
    assert stamps is not None
    moment: datetime = stamps[0].item()
    return moment


def chained(
    results: Sequence[CaseResult],
    lines: Sequence[LineResult],
    windows: Summaries,
    earlier: Earlier | None,
    fatigue: Sequence[DamageAccumulator],
    methods: Methods,
    options: AssessOptions,
) -> tuple[list[LineResult], Earlier]:
    """Return the lines' results with their totals over all periods, and what the next period goes on from.

    `windows` are all the tracker's, on the first case's clock, and `fatigue` is each station's over all periods.
    """
    (result, *others), case = results, results[0].case
    if others or not case.sources[0].is_dated:
        return list(lines), Earlier(totals=Totals(), windows=windows[:0])
    none, start = [0.0] * len(lines), _moment(case, case.start)
    before = (
        earlier.totals if earlier else Totals(first_damage=list(map(options.prior, methods.lines)), damage_in_gaps=none)
    )
    covered = result.totals.covered + ([one.covered for one in before.stations.values()] or 0)
    skipped = (start - before.periods[-1].end).total_seconds() if earlier else 0
    is_in_doubt, shown, gaps = before.is_in_doubt or is_life_withheld(results), [], []
    for line, first, earlier_gaps in zip(lines, before.first_damage, before.damage_in_gaps, strict=True):
        if earlier and (worst := _worst(methods, fatigue, line.line)) is not None and covered[worst]:
            rate = YEAR * (damage := fatigue[worst].damage or 0) / covered[worst]
            is_in_service = line.line not in options.lost_lines
            earlier_gaps += rate * skipped / YEAR * is_in_service
            spent = first + damage + earlier_gaps + (line.damage_in_gaps or 0)
            has_life = is_in_service and line.failure != "found" and not is_in_doubt
            life = fatigue_life(spent, rate, covered[worst], options) if has_life else None
            line = replace(line, total_damage=first + damage, prior_damage_in_gaps=earlier_gaps, life_left_years=life)
        shown.append(line)
        gaps.append(earlier_gaps + (line.damage_in_gaps or 0))
    period = Period(
        start=start,
        end=_moment(case, case.start + case.duration),
        covered=float(result.offsets.seconds.sum()),
        max_tension_kN=[line.max_tension_kN for line in lines],
        damage=[line.damage for line in lines],
    )
    totals = Totals(
        periods=[*before.periods, period],
        stations={
            one.channel: StationTotals(curve=one.curve and one.curve.name, covered=seconds, state=own.state())
            for one, seconds, own in zip(methods.stations, covered, fatigue, strict=True)
        },
        first_damage=before.first_damage,
        damage_in_gaps=gaps,
        is_in_doubt=is_in_doubt,
        lost_lines=sorted({*options.lost_lines, *(line.line for line in lines if line.failure == "found")}),
        mooring=_mooring(methods, options.lost_lines),
        changes=[(code_of(change, result.tracked), list(change.lines)) for change in result.tracked.changes],
    )
    return shown, Earlier(totals=totals, windows=replace(windows, time=windows.time - _seconds_to_1970(case)))
