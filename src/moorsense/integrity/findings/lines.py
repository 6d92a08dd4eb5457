"""Combine the accumulators of all cases into the results of each line, whose fields are those of summary.json."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from moorsense.fatigue.curves import missing_for_fatigue, missing_for_strength
from moorsense.integrity.accumulators import Peak, damage_interval
from moorsense.integrity.archive.cases import Case
from moorsense.integrity.claims import Claim
from moorsense.integrity.findings.cases import CaseResult, Verdict, verdict_on
from moorsense.integrity.findings.extremes import three_hour_extreme
from moorsense.integrity.methods import Methods
from moorsense.integrity.options import AssessOptions
from moorsense.mooring.topology import all_segments

YEAR = 365.25 * 86_400
"""The Julian year [s]."""
ENOUGH_PROBABILITY = 0.97
"""The sum of the weights of the usable cases above which a damage rate is given. Our own choice."""
LEAST_TIME = 7 * 86_400.0
"""The data [s] that a fatigue life needs. Our own choice: less may be all storm or all calm."""
_MOST_INFERRED = 0.1
"""The share of the motion that may lack what the damage needs, for a fatigue life to be given. Our own choice."""
_Results = Sequence[CaseResult]


@dataclass(frozen=True, kw_only=True)
class SegmentResult:
    """The strength and fatigue of one segment of a line. A figure is None if it was not assessed.

    Attributes
    ----------
    segment : int
        The segment's number, from 1 at the anchor.
    max_tension_kN, breaking_load_kN : float or None
        The highest tension [kN] at either end, and the minimum breaking load (MBL) [kN] after corrosion.
    utilisation : float or None
        The highest tension times the safety factor, over the MBL.
    curve, exponent : str or None, float or None
        The name of the T-N or S-N curve, and the exponent of the equivalent load.
    damage, damage_a_year : float or None
        The Miner sum of the data, and its rate [1/year].
    worst_at : str or None
        The station with the highest rate of damage.
    equivalent_load_kN : float or None
        The tension range [kN] that does the same damage at one cycle a second.
    strength_needs, fatigue_needs : str or None
        What is missing, if strength or fatigue could not be assessed.
    """

    segment: int
    max_tension_kN: float | None = None
    breaking_load_kN: float | None = None
    utilisation: float | None = None
    curve: str | None = None
    damage: float | None = None
    damage_a_year: float | None = None
    worst_at: str | None = None
    equivalent_load_kN: float | None = None
    exponent: float | None = None
    strength_needs: str | None = None
    fatigue_needs: str | None = None


@dataclass(frozen=True, kw_only=True)
class LineResult:
    """The results of one line over all cases. A figure is None if it was not assessed.

    Attributes
    ----------
    line, name : int, str or None
        The line's number, and its name if it has one.
    max_tension_kN : float or None
        The highest fairlead tension [kN].
    damage, damage_a_year : float or None
        The highest Miner sum of any segment, and the highest rate [1/year].
    max_tension_interval_kN, damage_interval : tuple of float or None
        The 90 % intervals of the highest tension [kN] and of that Miner sum. They do not cover a failed check.
    in_doubt : tuple of str
        Those of "peak", "damage", "offset" and "failure" that lack what they need of the motion.
    failure : {"found", "none", "not assessed"}
        Whether the line has failed.
    failed_at_s, failure_note : float or None, str
        The time [s] of its failure, and in words when it failed or why that was not assessed.
    watched_share : float
        The share of the motion in which its failure would have been detected.
    method : str
        The method that estimated its tension.
    covered_share, measured_share : float
        The share of the time that has a tension, and the share of that which came from its load cell.
    utilisation : float or None
        The highest utilisation of any segment.
    three_hour_maximum_kN, three_hour_interval_kN : float or None, tuple of float or None
        The most probable maximum (MPM) [kN] of the roughest three hours, and its 90 % interval [kN].
    slack_events, snap_events : int
        How often it went slack, and how often a snap load followed.
    damage_in_gaps, prior_damage : float or None, float
        The Miner sum counted for the gaps at the mean rate, and that given for the time before the records.
    total_damage, prior_damage_in_gaps : float or None, float
        The Miner sum of these and all earlier records, and that counted for the gaps of earlier periods.
    life_left_years : float or None
        The remaining fatigue life [years] at the rate of all periods, with the fatigue factor. It needs a week of data
        or weighted cases, and is withheld where the damage is in doubt.
    segments : sequence of SegmentResult
        The results of each segment, from the anchor up.
    """

    line: int
    name: str | None
    max_tension_kN: float | None
    max_tension_interval_kN: tuple[float, float] | None
    damage: float | None
    damage_interval: tuple[float, float] | None
    in_doubt: tuple[str, ...]
    failure: Verdict
    failed_at_s: float | None
    failure_note: str
    watched_share: float
    method: str
    covered_share: float
    measured_share: float
    utilisation: float | None
    three_hour_maximum_kN: float | None
    three_hour_interval_kN: tuple[float, float] | None
    slack_events: int
    snap_events: int
    damage_in_gaps: float | None
    prior_damage: float
    total_damage: float | None
    prior_damage_in_gaps: float = 0.0
    damage_a_year: float | None
    life_left_years: float | None
    segments: Sequence[SegmentResult]


def highest_peak(results: _Results, line: int) -> tuple[Case, Peak] | None:
    """Return a line's highest fairlead peak with its case, or None if it has no tension."""
    peaks = [(result.case, result.totals.peaks[line]) for result in results if line in result.totals.peaks]
    return max(peaks, key=lambda pair: pair[1].highest, default=None)


def _rate(results: _Results, station: int, totals: Sequence[float]) -> float:
    """Return the mean rate [1/s] of a total in each case, weighted by the cases' weights, or else by their lengths."""
    covered = np.array([result.totals.covered[station] for result in results])
    weights = covered if results[0].case.weight is None else np.array([r.case.weight for r in results]) * (covered > 0)
    return float(weights @ (totals / covered.clip(min=1e-9)) / (weights.sum() or np.nan))


def _segments(results: _Results, methods: Methods, options: AssessOptions, line: int) -> Iterator[SegmentResult]:
    """Yield each segment's results. Fatigue leaves out the anchor, where the model is weakest and friction helps."""
    mooring = methods.floater.mooring
    for number, segment in enumerate(all_segments(mooring.lines[line - 1], mooring), 1):
        ends = [i for i, station in enumerate(methods.stations) if (station.line, station.segment) == (line, number)]
        sums = {i: _rate(results, i, [r.totals.damage[i].range_power_sum for r in results]) for i in ends}
        if not (known := [i for i in ends if np.isfinite(sums[i])]):
            lack = "data" if ends else f"physics in place of {methods.method_of(line)}, which knows only the fairlead"
            yield SegmentResult(segment=number, strength_needs=lack, fatigue_needs=lack)
            continue
        counted = [i for i in known if methods.stations[i].name != "anchor"]
        damages = {i: [result.totals.damage[i].damage or 0.0 for result in results] for i in counted}
        worst = max(counted, key=lambda i: (_rate(results, i, damages[i]), sums[i]))
        station, exponent = methods.stations[worst], results[0].totals.damage[worst].exponent
        weights = [result.case.weight for result in results if result.totals.covered[worst]]
        is_whole = None in weights or sum(filter(None, weights)) > ENOUGH_PROBABILITY
        highest = float(np.nanmax([result.totals.highest[known] for result in results]))
        yield SegmentResult(
            segment=number,
            max_tension_kN=highest / 1e3,
            breaking_load_kN=station.breaking_load and station.breaking_load / 1e3,
            utilisation=station.breaking_load and options.safety_factor * highest / station.breaking_load,
            curve=station.curve.name if station.curve else None,
            damage=max(map(sum, damages.values())) if station.curve else None,
            damage_a_year=YEAR * _rate(results, worst, damages[worst]) if station.curve and is_whole else None,
            worst_at=station.name,
            equivalent_load_kN=sums[worst] ** (1 / exponent) / 1e3,
            exponent=exponent,
            strength_needs=missing_for_strength(segment.type),
            fatigue_needs=missing_for_fatigue(segment.type, options.curves),
        )


def _most(values: Iterator[float | None]) -> float | None:
    return max((value for value in values if value is not None), default=None)


def _peak_interval(results: _Results, line: int) -> tuple[float, float] | None:
    """Return the interval [kN] of a line's highest fairlead tension in any case."""
    ends = [interval for result in results if (interval := result.totals.peak_interval(line))]
    return (max(low for low, _ in ends) / 1e3, max(high for _, high in ends) / 1e3) if ends else None


def _widest(intervals: Iterable[tuple[float, float] | None]) -> tuple[float, float] | None:
    """Return the interval that spans all that there are."""
    ends = [interval for interval in intervals if interval]
    return (min(low for low, _ in ends), max(high for _, high in ends)) if ends else None


def _exchangeable(results: _Results, line: int) -> set[int]:
    """Return a line, and those that may have parted in its place. The totals of each may be those of the others."""
    failures = (failure for result in results for failure in result.failures.failures)
    unsure = [one.chances for one in failures if line in one.chances and len(one.chances) > len(one.lines)]
    return {line}.union(*unsure)


def in_doubt(results: _Results) -> Claim:
    """Return the results that lack what they need in any case."""
    return Claim(sum(claim for claim in Claim if any(claim in result.totals.in_doubt for result in results)))


def is_life_withheld(results: _Results) -> bool:
    """Tell whether the damage is too much in doubt for a fatigue life."""
    inferred = sum(result.totals.lacking[Claim.DAMAGE] for result in results)
    with_motion = sum(result.offsets.seconds.sum() for result in results)
    return any(result.fails_a_check for result in results) or inferred > _MOST_INFERRED * with_motion


def settling_time(results: _Results) -> float:
    """Return the time [s] that the methods took to settle at the start of each case, which no record can avoid."""
    return sum(result.totals.flagged["start"] for result in results)


def fatigue_life(spent: float, rate: float | None, covered: float, options: AssessOptions) -> float | None:
    """Return the life [years] that is left after a Miner sum, at a rate [1/year] from so much data [s], if enough."""
    is_enough = covered > 0.99 * LEAST_TIME or options.weights
    return max(1 / options.fatigue_factor - spent, 0) / rate if rate and is_enough else None


def line_result(results: _Results, methods: Methods, options: AssessOptions, line: int) -> LineResult:
    """Compute the results of the line with this number, over all cases. Data are due only until the line fails."""
    segments, peak = list(_segments(results, methods, options, line)), highest_peak(results, line)
    covered = sum(result.totals.covered[line - 1] for result in results)
    due = sum(min(max(r.failures.failed_at.get(line, np.inf) - r.case.start, 0), r.case.duration) for r in results)
    with_motion = sum(result.offsets.seconds.sum() for result in results)
    watched = min(sum(result.failures.watched[line - 1] for result in results) / (with_motion or 1), 1)
    failure, failed_at, note = verdict_on(results, methods, line, watched)
    damage, rate = _most(s.damage for s in segments), _most(s.damage_a_year for s in segments)
    in_gaps = None if rate is None else rate * max(due - covered, 0) / YEAR
    spent = options.prior(line) + (damage or 0) + (in_gaps or 0)
    has_life = failure != "found" and not is_life_withheld(results)
    extremes = (three_hour_extreme(bins, line, result.case.start) for result in results for bins in result.states())
    extreme = max(filter(None, extremes), key=lambda one: one.most_probable, default=None)
    kinds = [event.kind for result in results for event in result.events if event.line == line]
    alike, totals = _exchangeable(results, line), [result.totals for result in results]
    return LineResult(
        line=line,
        name=methods.floater.mooring.lines[line - 1].name,
        max_tension_kN=peak[1].highest / 1e3 if peak else None,
        max_tension_interval_kN=_widest(_peak_interval(results, one) for one in alike),
        damage=damage,
        damage_interval=_widest(damage_interval(totals, one) for one in alike),
        in_doubt=in_doubt(results).labels,
        failure=failure,
        failed_at_s=failed_at,
        failure_note=note,
        watched_share=float(watched),
        method=methods.method_of(line),
        covered_share=float(min(covered / due, 1)) if due > 0 else 0.0,
        measured_share=float(sum(result.totals.measured[line - 1] for result in results) / (covered or 1)),
        utilisation=_most(segment.utilisation for segment in segments),
        three_hour_maximum_kN=extreme.most_probable / 1e3 if extreme else None,
        three_hour_interval_kN=(extreme.low / 1e3, extreme.high / 1e3) if extreme else None,
        slack_events=kinds.count("slack"),
        snap_events=kinds.count("snap"),
        damage_in_gaps=in_gaps,
        prior_damage=options.prior(line),
        total_damage=None if damage is None else options.prior(line) + damage,
        damage_a_year=rate,
        life_left_years=fatigue_life(spent, rate, covered, options) if has_life else None,
        segments=segments,
    )
