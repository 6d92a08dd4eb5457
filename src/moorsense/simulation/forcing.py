"""Precompute the environmental loads and flows that do not depend on the hull's motion."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import scipy
from numpy.random import Generator
from numpy.typing import NDArray

from moorsense.arrays import Floats
from moorsense.errors import InputError
from moorsense.floater.body import DragArea, Rotor
from moorsense.hydro.coefficients import EXCITATION_FADE
from moorsense.mooring.statics.lines import current_drags
from moorsense.ocean.conditions import Change, Current, Wind, wave_relative
from moorsense.ocean.spectra import wind_at_height
from moorsense.ocean.synthesis import LEAD_IN, Timeline, WaveTrain, wind_speeds
from moorsense.ocean.water import orbital_velocity
from moorsense.records.frames import rotate
from moorsense.simulation.drift import DriftMethod, drift_load, drift_method, mean_drift
from moorsense.simulation.hull_kernel import CURRENT, DRAG, DRIFT, FLOWS, HUB_WIND, THRUST, WAVE_LOAD
from moorsense.simulation.hull_model import HullModel
from moorsense.simulation.statics import line_load

Condition = TypeVar("Condition")
AIR_DENSITY = 1.225
"""The density of air [kg/m3] in the standard atmosphere at sea level."""
_MAX_VALUES = 500_000_000
"""The most values in the rows of forcing, which then take 2 GB. This project's own choice."""
_RAMP = LEAD_IN / 2
"""The time [s] over which the loads build up.

This project's own choice: the second half of the lead-in is at full strength.
"""
_MOST_UNCOVERED = 0.25
"""The largest share of the waves' energy that may lie outside the coefficients' frequencies.

This project's own choice.
"""
_NEGLIGIBLE_RAO = 0.03
"""The motion [m/m] below which a hull counts as unmoved by short waves. This project's own choice."""
_CONTROL_TIME = 20.0
"""The time constant [s] with which a rotor follows its thrust curve in gusts.

This project's own choice, in place of a controller.
"""
_SHUTDOWN_TIME = 10.0
"""The time [s] in which a rotor's thrust falls to zero. This project's own choice."""


@dataclass(frozen=True, kw_only=True)
class RunConditions:
    """The waves, wind and current of one run.

    Attributes
    ----------
    heading : float
        The floater's heading [rad], which turns compass bearings into its axes.
    trains, wind, current
        The wave systems, the wind and the current at the start.
    drift : str or None
        The drift model that was asked for.
    changes, later_trains : sequence
        The changes, and for each of them the new wave systems or None.
    has_dynamic_lines : bool
        Whether the lines are lumped masses, which feel the water themselves.
    """

    heading: float
    trains: Sequence[WaveTrain]
    wind: Wind | None
    current: Current | None
    drift: DriftMethod | None
    changes: Sequence[Change] = ()
    later_trains: Sequence[Sequence[WaveTrain] | None] = ()
    has_dynamic_lines: bool = False

    def windows(
        self, first: Condition | None, later: Sequence[Condition | None], time: Floats
    ) -> list[tuple[Condition, Floats]]:
        """Pair each successive state of the waves, wind or current with its share (time,) of the load at times [s]."""
        windows: list[tuple[Condition, Floats]] = [] if first is None else [(first, np.ones(len(time)))]
        for change, state in zip(self.changes, later, strict=True):
            if state is not None:
                share = change.progress(time)
                windows = [*((earlier, own * (1 - share)) for earlier, own in windows), (state, share)]
        return windows

    @property
    def first_current(self) -> Current | None:
        """The first current of the run, if it has any."""
        return next(filter(None, [self.current, *(change.current for change in self.changes)]), None)

    @property
    def has_wind(self) -> bool:
        """Tell whether there is wind at any time of the run."""
        return bool(self.wind) or any(change.wind for change in self.changes)


def ramp(time: Floats, start: float) -> Floats:
    """Return the share of the loads' variation at times [s], which grows smoothly from `start` [s]."""
    share = np.clip((time - start) / _RAMP, 0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2)


@dataclass(frozen=True, kw_only=True)
class Forcing:
    """The precomputed loads and flows of a run.

    Attributes
    ----------
    timeline : Timeline
        The times of the rows.
    rows : ndarray, shape (samples, columns)
        The loads and flows in SI units, in the columns that `hull_kernel` names.
    drags : ndarray
        A DRAG for each flow in the rows.
    drift : sequence of str
        The drift model of each wave system.
    """

    timeline: Timeline
    rows: NDArray[np.float32]
    drags: NDArray[Any]
    drift: Sequence[DriftMethod]


def ramp_up(rows: NDArray[np.float32], timeline: Timeline, start: float, first_change: float | None) -> None:
    """Hold rows of forcing at their mean until `start` [s], then let them grow smoothly.

    The mean ends at `first_change`.
    """
    early = rows[: np.searchsorted(timeline.times, start + _RAMP)]
    if first_change is None:
        mean = rows.mean(axis=0, dtype=float)
    else:
        steady = rows[: np.searchsorted(timeline.times, first_change)]
        mean = np.average(steady, axis=0, weights=np.hanning(len(steady)))
    mean[THRUST] = early[:, THRUST].mean(dtype=float)  # the rotor may stop later
    early[:] = mean + ramp(timeline.times[: len(early)], start)[:, np.newaxis] * (early - mean)


def _check_conditions(model: HullModel, conditions: RunConditions) -> None:
    """Refuse waves outside the coefficients' frequencies, and wind or current that has nothing to act on.

    Waves that are too short to move the hull anyway are let through.
    """
    known, edge = model.coefficients.excitation.frequency, np.abs(model.coefficients.excitation.values[-1, :, :3])
    is_unmoved = edge.max() < _NEGLIGIBLE_RAO * model.mass[0, 0] * known[-1] ** 2
    for train in chain(conditions.trains, *filter(None, conditions.later_trains)):
        energy = np.abs(train.amplitude) ** 2
        outside = energy[((train.frequency > known[-1]) & ~is_unmoved) | (train.frequency < known[0])].sum()
        if outside > _MOST_UNCOVERED * energy.sum():
            raise InputError(
                f"{outside / energy.sum():.0%} of the waves' energy lies outside the coefficients' periods, "
                f"{math.tau / known[-1]:.3g} to {math.tau / known[0]:.3g} s, and the limit is {_MOST_UNCOVERED:.0%}. "
                "For shorter waves, give the hull a smaller panel_size or import more periods"
            )
    body = model.body
    if conditions.has_wind and not (body.windage or body.rotor):
        raise InputError("wind cannot act: the body has neither windage nor a rotor")
    if conditions.first_current and not model.feels_current:
        raise InputError("current cannot act: the body has no current_areas, members or quadratic damping")


def _drags(model: HullModel, windage: Sequence[DragArea]) -> NDArray[Any]:
    """Return a DRAG for each strip, each current area and each windage area, in that order."""
    level, density = np.diag([1.0, 1, 0]), model.floater.mooring.water.density
    areas = [*((area, density) for area in model.body.current_areas), *((area, AIR_DENSITY) for area in windage)]
    strips = [(strip.point, strip.across, strip.drag * np.ones(3)) for strip in model.strips]
    return np.array([*strips, *((a.point, level, 0.5 * rho * np.array([a.x, a.y, 0])) for a, rho in areas)], DRAG)


def _thrust_coefficient(rotor: Rotor, speed: Floats, timeline: Timeline, shutdown: float) -> Floats:
    """Return the thrust over the squared wind (samples,) [kg/m]. The hub's motion then meets a damping of 2 T / U."""
    lag = 1 + 2j * np.pi * scipy.fft.rfftfreq(timeline.count, timeline.step) * _CONTROL_TIME
    speeds, thrusts = np.array(rotor.thrust).T
    filtered = scipy.fft.irfft(scipy.fft.rfft(speed) / lag, timeline.count).clip(speeds[0], speeds[-1])
    running = np.clip(1 - (timeline.times - shutdown) / _SHUTDOWN_TIME, 0, 1)
    return np.interp(filtered, speeds, thrusts) / filtered**2 * running


def _add_load(rows: Floats, load: Floats) -> None:
    """Add a load (..., 6) [N, N m], whose horizontal force stays earth-fixed while the rest turns with the hull."""
    rows[:, DRIFT : DRIFT + 2] += load[..., :2]
    rows[:, WAVE_LOAD + 2 : WAVE_LOAD + 6] += load[..., 2:]


def add_waves(
    rows: Floats, model: HullModel, whole: WaveTrain, share: Floats, timeline: Timeline, yaw: float, drift: DriftMethod
) -> None:
    """Add one wave system's excitation, drift and flow at the strips, with the `share` (samples,) of its energy.

    Drift is taken up to twice the highest frequency, since waves too short to move the hull still push it by
    reflection.
    """
    coefficients, water = model.coefficients, model.floater.mooring.water
    highest, size = EXCITATION_FADE * coefficients.highest_frequency, np.sqrt(share)
    turn = rotate(np.eye(3), np.zeros(1), np.zeros(1), np.array([yaw]))
    train = whole.below(highest).relative_to_yaw(yaw, coefficients.excitation.covers)
    amplitudes = model.wave_load(train.frequency, train.direction).T * train.amplitude
    low_frequency = share * drift_load(coefficients, whole.below(2 * highest), drift, timeline, yaw)
    rows[:, WAVE_LOAD : WAVE_LOAD + 6] += (size * timeline.series(train.harmonics, amplitudes)).T
    if drift == "newman":
        low_frequency[:2] = turn[:2, :2].T @ low_frequency[:2]
    _add_load(rows, low_frequency.T)
    for index, strip in enumerate(model.strips):
        velocity = orbital_velocity(train.frequency, train.direction, strip.point, water) @ turn
        flow = size * timeline.series(train.harmonics, velocity.T * train.amplitude)
        rows[:, FLOWS + 3 * index : FLOWS + 3 * index + 3] += flow.T


def _add_currents(rows: Floats, model: HullModel, conditions: RunConditions, time: Floats, points: Floats) -> None:
    """Add the currents at times [s], at the surface and at the submerged points of drag (points, 3) [m].

    Quasi-static lines stay in the first current, so what a later one adds to their drag acts on the hull.
    """
    mooring, later = model.floater.mooring, [change.current for change in conditions.changes]
    for current, share in conditions.windows(conditions.current, later, time):
        velocity = partial(current.velocity, depth=mooring.water.depth, heading=conditions.heading)
        surface, *below = velocity(np.append(0, points[:, 2]))
        rows[:, CURRENT : CURRENT + 2] += np.outer(share, surface[:2])
        rows[:, FLOWS : FLOWS + 3 * len(below)] += np.outer(share, below)
        if any(later) and not conditions.has_dynamic_lines:
            forces = current_drags(mooring, current, conditions.heading)
            load = line_load(model, np.zeros((1, 6)), np.array([forces]))
            load[:, 3:] *= not mooring.pivot  # the kernel puts the force at the pivot
            _add_load(rows, np.outer(share - share[0], load))


def _add_winds(
    rows: Floats, model: HullModel, conditions: RunConditions, timeline: Timeline, shutdown: float, random: Generator
) -> None:
    """Add the winds and the rotor's thrust. All winds share their gusts, which would otherwise cancel in a change."""
    rotor, windage = model.body.rotor, model.body.windage
    heights = np.array([*(area.point[2] for area in windage), *([rotor.hub[2]] if rotor else [])])
    later = [change.wind for change in conditions.changes]
    for wind, share in conditions.windows(conditions.wind, later, timeline.times):
        towards = wave_relative(conditions.heading, wind.wind_from)
        direction = np.array([math.cos(towards), math.sin(towards), 0])
        speeds = wind_speeds(wind, heights, timeline, copy.deepcopy(random))
        for first, speed in zip(range(rows.shape[1] - 3 * len(windage), rows.shape[1], 3), speeds, strict=False):
            rows[:, first : first + 3] += np.outer(share * speed, direction)
        if rotor:
            rows[:, HUB_WIND : HUB_WIND + 2] += np.outer(share * speeds[-1], direction[:2])
            if rotor.thrust[0][0] <= wind_at_height(wind.speed, rotor.hub[2]) <= rotor.thrust[-1][0]:
                rows[:, THRUST] += share * _thrust_coefficient(rotor, speeds[-1], timeline, shutdown)


def forcing(
    model: HullModel, conditions: RunConditions, timeline: Timeline, *, yaw: float, shutdown: float, random: Generator
) -> Forcing:
    """Compute the forcing of a run on a timeline, with gusts from `random`.

    Waves act at the hull's undisplaced position and its mean `yaw` [rad]. They are left out for a hull that
    weathervanes, which has `TurningWaves`. The rotor begins to stop at `shutdown` [s].
    """
    _check_conditions(model, conditions)
    highest = EXCITATION_FADE * model.coefficients.highest_frequency
    timeline, drags = timeline.resolving(highest), _drags(model, model.body.windage if conditions.has_wind else ())
    shape = timeline.count, FLOWS + 3 * len(drags)
    if (values := math.prod(shape)) > _MAX_VALUES:
        raise InputError(f"the loads make {values:,} values and the limit is {_MAX_VALUES:,}. Shorten the run")
    rows, methods = np.zeros(shape, np.float32), []
    for trains, share in conditions.windows(conditions.trains, conditions.later_trains, timeline.times):
        for train in (train for train in trains if train.frequency[0] < highest):
            methods.append(drift_method(model.coefficients, train, conditions.drift))
            if not model.floater.mooring.pivot:
                add_waves(rows, model, train, share, timeline, yaw, methods[-1])
    submerged = drags["point"][: len(model.strips) + len(model.body.current_areas)]
    _add_currents(rows, model, conditions, timeline.times, submerged)
    _add_winds(rows, model, conditions, timeline, shutdown, random)
    return Forcing(timeline=timeline, rows=rows, drags=drags, drift=methods)


def mean_forcing(model: HullModel, conditions: RunConditions) -> Forcing:
    """Return the forcing of the first mean wind, current and mean drift, on a hull that has not yawed.

    The mean drift load is the sum of a^2 D(w). It is zero for a wave system with a direction that has no D.
    """
    wind = conditions.wind and conditions.wind.model_copy(update={"gusts": "none"})
    steady = replace(conditions, trains=(), wind=wind, changes=(), later_trains=())
    moment, unused = Timeline(start=0, period=_CONTROL_TIME), np.random.default_rng(0)
    mean = forcing(model, steady, moment, yaw=0, shutdown=math.inf, random=unused)
    drift = None if conditions.drift == "none" else mean_drift(model.coefficients)
    for train in conditions.trains:
        if drift and drift.covers(train.direction).all():
            _add_load(mean.rows, np.abs(train.amplitude) ** 2 @ drift.at(train.frequency, train.direction))
    return mean
