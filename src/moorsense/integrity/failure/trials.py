"""Try the line-failure detector on new simulated runs, with and without a failure."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field

from moorsense.campaign.cluster import connected, results, usable_cores
from moorsense.descriptions import Given
from moorsense.errors import InputError
from moorsense.floater.description import Floater
from moorsense.integrity.failure.detector import Failure, FailureDetector
from moorsense.integrity.failure.first_use import failure_model_for
from moorsense.integrity.failure.fitting import accuracy_of, low_frequency_motion, with_errors
from moorsense.integrity.failure.model import FailureModel
from moorsense.integrity.failure.stand_ins import hulls_to_simulate, weather_for
from moorsense.ocean.climate import campos, conditions_of
from moorsense.ocean.conditions import Change, Wind
from moorsense.progress import Progress, silent
from moorsense.sensors.level_tables import with_levels
from moorsense.simulation.hull_model import HullModel
from moorsense.simulation.simulate import simulate

IN_TIME = 1800.0
"""The time [s] after a failure within which an alarm counts. Our own choice, above the longest window of 20 minutes."""
_HOUR = 3600.0
_INTACT_RUN, _LATEST_FAILURE = 6 * _HOUR, 2 * _HOUR
"""The length [s] of a run without a failure, and the latest time [s] of a failure. Our own choices."""
_DRAWS = 5
"""The most times that a trial's weather is drawn, if the simulator refuses it. Our own choice."""


class TrialOptions(Given):
    """The number and kind of the trials in `try_detector`.

    Attributes
    ----------
    failures : int
        The number of runs in which a line parts.
    days : float
        The total length [days] of the runs in which none does.
    scenario : {"weather", "squalls", "jumps", "shifts", "current"}
        What else happens: slow changes of weather, or squalls. The last three add to the slow changes: jumps in the
        measured position, lasting shifts in it across gaps, or a strong steady current.
    position_accuracy : float, optional
        The accuracy [m] of surge and sway, in place of that of the floater's sensors.
    seed : int
        The seed of everything that is drawn at random.
    """

    failures: Annotated[int, Field(ge=0, le=100_000)] = 200
    days: Annotated[float, Field(ge=0, le=10_000)] = 60
    scenario: Literal["weather", "squalls", "jumps", "shifts", "current"] = "weather"
    position_accuracy: Annotated[float, Field(gt=0, le=100)] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 1


@dataclass(frozen=True, kw_only=True)
class FailureTrial:
    """One simulated run, and what the detector found in it.

    Attributes
    ----------
    number : int
        The trial's number, from 0.
    line : int or None
        The line that parts, or None if the mooring stays intact.
    at : float
        The time [s] at which the line parts.
    duration : float
        The length [s] of the run, or 0 if it could not be simulated.
    disturbances : int
        The number of squalls, position jumps or shifts.
    found : sequence of Failure
        The detector's alarms.
    highest : float
        The highest log odds of a failure in the run.
    suspects : tuple of int
        The lines of any group that seemed to lack a line by the mean load, without an alarm.
    problem : str
        Why it could not be simulated, if it could not.
    """

    number: int
    line: int | None
    at: float = math.nan
    duration: float = 0.0
    disturbances: int = 0
    found: Sequence[Failure] = ()
    highest: float = -math.inf
    suspects: tuple[int, ...] = ()
    problem: str = ""


@dataclass(frozen=True, kw_only=True)
class _TrialInputs:
    floater: Floater
    hulls: Sequence[HullModel]
    model: FailureModel
    climate: pd.DataFrame | None
    options: TrialOptions


def _changes(states: pd.DataFrame, duration: float, random: np.random.Generator) -> Iterator[Change]:
    """Yield the changes from each metocean state to the next: over one to three hours, after a pause of up to one."""
    at = random.uniform(0, _HOUR)
    for state in states.iloc[1:].to_dict("records"):
        if at < duration:
            over = random.uniform(1, 3) * _HOUR
            yield Change(at=at, over=over, **conditions_of(state))  # type: ignore[arg-type]
            at += over + random.uniform(0, _HOUR)


def _squall(at: float, usual: Wind | None, random: np.random.Generator) -> list[Change]:
    """Draw a wind of 15 to 30 m/s from any direction, which rises over 1 to 5 minutes and dies away over 10 to 30."""
    wind, rise = Wind(speed=random.uniform(15, 30), wind_from=random.uniform(0, math.tau)), random.uniform(60, 300)
    calm = usual or Wind(speed=0.1, wind_from=0)
    ending = Change(at=at + rise + random.uniform(0, 300), over=random.uniform(600, 1800), wind=calm)
    return [Change(at=at, over=rise, wind=wind), ending]


def _with_jump(record: xr.Dataset, at: float, random: np.random.Generator) -> xr.Dataset:
    """Add a position error of 0.5 to 20 m in any direction, for between ten seconds and three hours."""
    size, bearing = math.exp(random.uniform(*np.log([0.5, 20]))), random.uniform(0, math.tau)
    jumped = (record["time"] >= at) & (record["time"] < at + math.exp(random.uniform(*np.log([10, 3 * _HOUR]))))
    moves = {"surge": size * math.cos(bearing), "sway": size * math.sin(bearing)}
    return record.assign({name: record[name] + move * jumped.values for name, move in moves.items()})


def _with_shift(record: xr.Dataset, at: float, random: np.random.Generator) -> xr.Dataset:
    """Cut a gap of 3 s to 15 minutes that ends at a time [s], and shift the position after it by 1 to 50 m."""
    size, gap = np.exp(random.uniform(*np.log([[1, 3], [50, 900]])))
    shift, time = size * np.exp(1j * random.uniform(0, math.tau)), record["time"].values
    moves = {"surge": shift.real, "sway": shift.imag}
    record = record.assign({name: record[name] + move * (time >= at) for name, move in moves.items()})
    return record.isel(time=(time <= at - gap) | (time >= at))


def _try(shared: _TrialInputs, trial: FailureTrial) -> FailureTrial:
    """Run one trial. Weather that the simulator refuses, such as very short waves, is drawn again."""
    random = np.random.default_rng([shared.options.seed, trial.number, trial.line or 0])
    for _ in range(_DRAWS):
        try:
            return _outcome(shared, trial, random)
        except InputError as error:
            problem = str(error)
    return replace(trial, problem=problem)


def _outcome(shared: _TrialInputs, trial: FailureTrial, random: np.random.Generator) -> FailureTrial:
    floater, options = shared.floater, shared.options
    hull = shared.hulls[int(random.integers(len(shared.hulls)))]
    drawn = campos(8, random) if shared.climate is None else shared.climate.sample(8, replace=True, random_state=random)
    states = weather_for(hull, drawn)
    if options.scenario == "current":
        states = states.assign(current_speed=random.uniform(1, 1.5), current_to=random.uniform(0, math.tau))
    first = conditions_of(states.iloc[0].to_dict())  # type: ignore[arg-type]
    at = random.uniform(_HOUR / 2, _LATEST_FAILURE) if trial.line else math.nan
    duration = at + IN_TIME if trial.line else _INTACT_RUN
    onsets = [at - random.uniform(0, 600)] if trial.line else _HOUR * (np.arange(0.5, 6, 2) + random.random(3) / 2)
    if options.scenario == "squalls":
        changes = [change for start in onsets for change in _squall(start, first["wind"], random)]
    else:
        changes = list(_changes(states, duration, random))
    first |= {"line_breaks": {trial.line: at} if trial.line else {}, "seed": int(random.integers(2**63))}
    record = simulate(hull, **first, duration=duration, changes=changes, step=1, mooring="quasi-static")
    accuracy = accuracy_of(floater)
    accuracy[:2] = options.position_accuracy or accuracy[:2]
    record = with_levels(with_errors(record, accuracy, random), draft=next(iter(hull.floater.drafts), None))
    onsets = {"weather": [], "current": [], "shifts": list(onsets)[:1]}.get(options.scenario, onsets)
    for start in onsets if options.scenario != "squalls" else ():
        record = (_with_jump if options.scenario == "jumps" else _with_shift)(record, start, random)
    detector = FailureDetector(floater.installation, shared.model)
    detector.push(low_frequency_motion(record, floater.installation))
    detector.finish()
    trial = replace(trial, at=at, duration=duration, disturbances=len(onsets))
    return replace(trial, found=detector.failures, highest=detector.highest, suspects=detector.suspects)


def try_detector(
    floater: Floater,
    *,
    model: FailureModel | None = None,
    climate: pd.DataFrame | None = None,
    options: TrialOptions | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> list[FailureTrial]:
    """Simulate new runs, with and without a line failure, and run the detector on each.

    The lines take turns to part. The weather, the draft and the sensor errors are drawn at random.

    Parameters
    ----------
    floater : Floater
        The floater, with a body and a hull.
    model : FailureModel, optional
        The model from `fit_failure`. By default it is the floater's own.
    climate : pandas.DataFrame, optional
        The metocean states to draw from, as `read_metocean` gives them. The default is the Campos-like climate.
    options : TrialOptions, optional
        The number and kind of the trials.
    scheduler : str, optional
        The address of a Dask scheduler. Without one, worker processes are started, so a script must make this call
        under ``if __name__ == "__main__"``.
    progress : callable, optional
        A function that is called with the name of a job and the share of it that is done.

    Returns
    -------
    list of FailureTrial
        The outcome of each run, for `failure_score`.
    """
    options, model = options or TrialOptions(), failure_model_for(floater, model, progress)
    hulls = hulls_to_simulate(floater, progress)
    shared = _TrialInputs(floater=floater, hulls=hulls, model=model, climate=climate, options=options)
    lines = [1 + n % len(floater.mooring.lines) for n in range(options.failures)]
    intact = [None] * math.ceil(options.days * 24 * _HOUR / _INTACT_RUN)
    due, done = [FailureTrial(number=number, line=line) for number, line in enumerate((*lines, *intact))], []
    with connected(scheduler, usable_cores()) as client:
        for trial, outcome in results(client, _try, shared, due):
            done.append(outcome or replace(trial, problem="the run killed each worker that tried it"))
            progress("Trials", len(done) / len(due))
    if not any(trial.duration for trial in done):
        raise InputError(f"every run failed. The first: {done[0].problem}" if done else "there is no run to try")
    return sorted(done, key=lambda trial: trial.number)
