"""Simulate each step of a forecast, with the mooring as it is and with its most loaded line lost."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from moorsense.arrays import Floats
from moorsense.campaign.cluster import usable_cores
from moorsense.descriptions import Given, Length, explained
from moorsense.errors import InputError
from moorsense.fatigue.curves import Standard
from moorsense.fatigue.rainflow import count_cycles
from moorsense.floater.description import Floater
from moorsense.forecast.maxima import BLOCK, DRAWS, block_maxima, predicted_maximum
from moorsense.forecast.steps import USUAL_STEP, Forecast
from moorsense.forecast.thrust import thrust_errors
from moorsense.integrity.methods import stations_of
from moorsense.integrity.options import Criteria
from moorsense.mooring.description import uncertainty_of
from moorsense.mooring.line_types import Force
from moorsense.ocean.climate import conditions_of
from moorsense.progress import Progress, silent
from moorsense.records.channels import tension_channel
from moorsense.records.record import motions_of
from moorsense.simulation.drift import DriftMethod, with_mean_drift
from moorsense.simulation.hull_model import hull_model
from moorsense.simulation.simulate import simulate
from moorsense.uncertainty.intervals import COVERAGE

_SETTLING = 1800.0
"""[s] after the loss of a line that are left out, in which the hull drifts to its new position."""
_ENDS = ((1 - COVERAGE) / 2, (1 + COVERAGE) / 2)


class OutlookOptions(Given):
    """The criteria and options of an outlook.

    Attributes
    ----------
    curves, safety_factor, watch_circle, lost_lines
        As in `AssessOptions`.
    tension_limit : float, optional
        [N] at any fairlead, beside the lowest MBL along each line over the safety factor.
    seeds : int
        The number of runs of each step.
    drift : {'qtf', 'newman', 'none'}, optional
        The drift model, as for `simulate`.
    """

    curves: Standard = "api"
    safety_factor: Annotated[float, Field(ge=1, le=100)] = 1.0
    watch_circle: Length | None = None
    lost_lines: tuple[int, ...] = ()
    tension_limit: Annotated[Force, Field(gt=0)] | None = None
    seeds: Annotated[int, Field(ge=5, le=200)] = 5
    drift: DriftMethod | None = None


@dataclass(frozen=True, kw_only=True)
class Maxima:
    """The maxima of each line's fairlead tension [N], and last of the offset [m], over some time.

    Attributes
    ----------
    most_probable, low, high : ndarray, (lines + 1,)
        The most probable maximum (MPM), and the ends of the 90 % prediction interval of the true maximum.
    chance : ndarray, (lines + 1,)
        The probability that it passes its limit, or NaN where it has none.
    damage : ndarray, (lines,)
        The expected fatigue damage in the worst segment, or NaN where that has no curve.

    All are NaN for a line that is lost.
    """

    most_probable: Floats
    low: Floats
    high: Floats
    chance: Floats
    damage: Floats


@dataclass(frozen=True, kw_only=True)
class StepOutlook:
    """What one step will do to the mooring as it is, and with the `lost_line` gone too. `note` says what is missing."""

    as_it_is: Maxima | None = None
    damaged: Maxima | None = None
    lost_line: int | None = None
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Outlook:
    """What a forecast will do to a mooring, by moorsense's own simulator.

    Attributes
    ----------
    steps : sequence of StepOutlook
        One for each step of the `forecast`.
    whole : StepOutlook
        The same over all the steps that could be simulated. Its MPM is the highest of any step.
    limits : ndarray, (lines + 1,)
        The limits [N, m] of the tensions and the offset, or NaN.
    """

    floater: Floater
    forecast: Forecast
    options: OutlookOptions
    steps: Sequence[StepOutlook]
    whole: StepOutlook
    limits: Floats


@dataclass(frozen=True, kw_only=True)
class _Drawn:
    """The MPM (lines + 1,), draws (DRAWS, lines + 1) of the true maximum, and the damage (lines,) over some time."""

    most_probable: Floats
    draws: Floats
    damage: Floats

    def then(self, later: "_Drawn") -> "_Drawn":
        """Return the same for this time and a later one together."""
        both = np.array([self.damage, later.damage])
        return _Drawn(
            most_probable=np.fmax(self.most_probable, later.most_probable),
            draws=np.fmax(self.draws, later.draws),
            damage=np.where(np.isnan(both).all(axis=0), np.nan, np.nansum(both, axis=0)),
        )

    def maxima(self, limits: Floats) -> Maxima:
        """Sum the draws up."""
        low, high = np.quantile(self.draws, _ENDS, axis=0)
        chance = np.where(np.isnan(limits + self.most_probable), np.nan, (self.draws > limits).mean(axis=0))
        return Maxima(most_probable=self.most_probable, low=low, high=high, chance=chance, damage=self.damage)


class _Simulations:
    """Runs the steps of one outlook. Several threads may use it at once."""

    def __init__(self, floater: Floater, options: OutlookOptions, progress: Progress) -> None:
        criteria = Criteria(curves=options.curves, safety_factor=options.safety_factor, lost_lines=options.lost_lines)
        floater.check_moored()
        criteria.check_lines(floater)
        self._options, self._mooring = options, floater.mooring
        self._hull = with_mean_drift(hull_model(floater, progress))
        self._lines, stations = range(1, len(floater.mooring.lines) + 1), list(stations_of(floater.mooring, criteria))
        own = [[station for station in stations if station.line == line] for line in self._lines]
        self._curves = [{s.curve.name: s.curve for s in some if s.curve and s.name != "anchor"} for some in own]
        limits = [np.fmin.reduce([station.limit for station in some], initial=np.nan) for some in own]
        self.limits = np.append(np.fmin(limits, options.tension_limit or np.nan), options.watch_circle or np.nan)
        errors = [uncertainty_of(line, floater.tolerance) for line in floater.mooring.lines]
        stds = np.array([[*(getattr(one, part) for one in errors), 0] for part in ("mean", "swing")])
        random = np.random.default_rng(0)
        self._errors = stds[:, np.newaxis] * random.normal(size=(2, DRAWS, len(self.limits)))
        self._of_thrust = random.normal(size=(DRAWS, 2))

    def _drawn(self, number: int, step: Mapping[str, Any], lost: Sequence[int], warnings: set[str]) -> _Drawn:
        """Simulate a step with each seed, without the `lost` lines, and add the simulator's `warnings` to a set."""
        length = BLOCK * np.clip(math.ceil(step["duration"] / BLOCK), 2, USUAL_STEP / BLOCK)
        settling, seeds = _SETTLING * bool(lost), self._options.seeds
        with explained():
            run = conditions_of(step)
        run.update(drift=self._options.drift, line_breaks=dict.fromkeys(lost, 0.0))
        maxima, poses, mean, damage = [], [], np.zeros(len(self.limits)), np.zeros(len(self._lines))
        for seed in range(number * seeds, (number + 1) * seeds):
            record = simulate(self._hull, **run, duration=settling + length, seed=seed).sel(time=slice(settling, None))
            tensions = [record[tension_channel(line)].values for line in self._lines]
            values = np.column_stack([*tensions, np.hypot(*self._mooring.offsets(motions_of(record)).T)])
            maxima.append(block_maxima(record["time"].values, values))
            poses.append(motions_of(record).mean(axis=0))
            mean += values.mean(axis=0) / seeds
            for index, cycles in enumerate(map(count_cycles, tensions)):
                own = max((curve.damage(cycles) for curve in self._curves[index].values()), default=np.nan)
                damage[index] += own * step["duration"] / length / seeds
            warnings.update(filter(None, [record.attrs["warnings"]]))
        mode, draws = predicted_maximum(np.vstack(maxima), step["duration"], np.random.default_rng([number, len(lost)]))
        draws += mean * self._errors[0] + (draws - mean) * self._errors[1]
        rotor = self._hull.body.rotor
        if rotor and run["wind"] and (thrust := float(rotor.steady_thrust(run["wind"].speed))):
            draws += self._of_thrust @ thrust_errors(self._mooring, lost, np.mean(poses, axis=0), thrust)
        is_left = np.where(np.isin(range(1, len(self.limits) + 1), lost), np.nan, 1)
        return _Drawn(most_probable=is_left * mode, draws=is_left * draws, damage=is_left[:-1] * damage)

    def step(self, number: int, step: Mapping[str, Any]) -> tuple[list[_Drawn], int | None, str]:
        """Simulate a step as the mooring is, and without its most loaded line. Return those, that line and a note."""
        if np.isnan(step["hs"]):
            return [], None, "The row has no waves with a height, a period and a direction"
        found, worst, lost, notes = list[_Drawn](), None, list(self._options.lost_lines), set[str]()
        try:
            found.append(self._drawn(number, step, lost, notes))
            if len(set(lost)) + 1 < len(self._lines):
                limits = self.limits[:-1] if np.isfinite(self.limits[:-1]).all() else 1
                worst, damaged = 1 + int(np.nanargmax(found[0].most_probable[:-1] / limits)), set[str]()
                found.append(self._drawn(number, step, [*lost, worst], damaged))
                notes |= {f"With line {worst} lost: {min(damaged)}"} if damaged else set()
        except InputError as error:
            notes = {f"With line {worst} lost: {error}" if worst else str(error)}
        return found, worst, ". ".join(sorted(notes)[:2])


def _summed_up(drawn: Sequence[_Drawn], limits: Floats, **fields: Any) -> StepOutlook:
    maxima: dict[str, Any] = dict(zip(("as_it_is", "damaged"), (one.maxima(limits) for one in drawn), strict=False))
    return StepOutlook(**maxima, **fields)


def compute_outlook(
    floater: Floater,
    forecast: Forecast,
    *,
    options: OutlookOptions | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> Outlook:
    """Work out what a forecast will do to a mooring, and write no report.

    Parameters
    ----------
    floater : Floater
        A floater that can be simulated, such as the tracked.yaml of its last assessment.
    forecast : Forecast
        The steps, from `read_forecast`.
    options : OutlookOptions, optional
        The limits, the lines that are lost already, and the number of seeds.
    workers : int, optional
        The number of threads. The default is one for each core.
    progress : callable, optional
        It is called with the name of a job and the share of it that is done.

    Returns
    -------
    Outlook
        The maxima of tension and offset in each step, the chances that they pass their limits, and the fatigue damage.
    """
    options = options or OutlookOptions()
    simulations, steps, whole = _Simulations(floater, options, progress), list[StepOutlook](), list[_Drawn]()
    rows: list[Any] = pd.DataFrame(forecast.steps).to_dict("records")
    pool = ThreadPoolExecutor(workers or usable_cores())
    try:
        progress("Simulating the forecast", 0)
        for drawn, line, note in pool.map(simulations.step, range(len(rows)), rows):
            steps.append(_summed_up(drawn, simulations.limits, lost_line=line, note=note))
            joined = [before.then(new) for before, new in zip(whole, drawn, strict=False)]
            whole = [*joined, *whole[len(joined) :], *drawn[len(joined) :]]
            progress("Simulating the forecast", len(steps) / len(rows))
    finally:
        pool.shutdown(cancel_futures=True)
    if not whole:
        raise InputError(f"every run failed. The first: {steps[0].note}")
    limits = simulations.limits
    return Outlook(
        floater=floater, forecast=forecast, options=options, steps=steps, whole=_summed_up(whole, limits), limits=limits
    )
