"""Run one coupled simulation, from waves, wind and current to a record of motion and tension."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Literal, get_args

import numpy as np
import scipy
import xarray as xr

from moorsense.arrays import Floats
from moorsense.errors import InputError, argument, concerning
from moorsense.floater.description import Floater
from moorsense.mooring.statics.lines import static_mooring
from moorsense.ocean.conditions import Change, Current, RecordedWaves, SeaState, Waves, Wind
from moorsense.ocean.recorded import recorded_elevation
from moorsense.ocean.synthesis import LEAD_IN, Timeline, synthesise
from moorsense.progress import Progress, silent
from moorsense.records.channels import MOTIONS, tension_channel
from moorsense.records.record import MAX_TILT, make_record, timestamps_at
from moorsense.simulation import coupled_kernel as kernel
from moorsense.simulation.assembly import RunSetup, assemble, longest_step, mean_yaw
from moorsense.simulation.drift import DriftMethod, with_mean_drift
from moorsense.simulation.forcing import RunConditions, forcing, mean_forcing, ramp_up
from moorsense.simulation.hull_model import HullModel, hull_model
from moorsense.simulation.statics import MAX_HEEL
from moorsense.simulation.weathervaning import TurningWaves, for_any_heading, weathervaning_yaw

MooringModel = Literal["dynamic", "quasi-static"]
Initial = Literal["equilibrium", "zero"]
_DEFAULT_STEP = 0.2
"""The default time [s] between rows. This project's own choice, which resolves wave-frequency tension."""
MAX_DURATION = 7 * 86_400
"""The longest run [s]. This project's own limit, to bound memory and time."""
MAX_ROWS = 5_000_000
"""The most rows of a run. This project's own limit, to bound memory and time."""
_MAX_CHANGES = 100
"""The most changes of the conditions in a run. This project's own limit, to bound memory and time."""
_STEPS_PER_CALL = 5000
"""The time steps between reports of progress. This project's own choice, so that a run can be interrupted."""
_LARGE_YAW = math.radians(15)
"""The yaw [rad] from its mean beyond which the waves' fixed direction on the hull is warned of.

This project's own choice.
"""
_FAULTS = {
    kernel.RAN_AWAY: "{line} became unstable. Check its mass, damping and stiffness",
    kernel.CAPSIZED: f"the hull capsized: roll or pitch passed {math.degrees(MAX_TILT):.0f} deg. Check its "
    "stability and damping",
    kernel.OVERSTRETCHED: "{line} was stretched far beyond breaking. The mooring cannot hold these conditions",
    kernel.GROUNDED: "the fairlead of {line} reached the seabed",
}


def _times(waves: Sequence[Waves], duration: float | None, step: float | None) -> tuple[Floats, float]:
    """Return the output's times [s] and the duration [s]. A recorded sea gives the start, and both defaults."""
    start, available = 0.0, math.inf
    for recorded in (system for system in waves if isinstance(system, RecordedWaves)):
        time = recorded_elevation(recorded)[0]
        start, available = time[0], time[-1] - time[0]
        step = available / (len(time) - 1) if step is None else step
    duration, step = available if duration is None else duration, _DEFAULT_STEP if step is None else step
    if not 0.001 <= step <= 60:
        raise InputError(f"{argument('step')} must be from 0.001 to 60 s, not {step:g}")
    if not step <= duration <= MAX_DURATION:
        raise InputError(f"{argument('duration')} must be from {step:g} to {MAX_DURATION:,} s")
    if duration > available + 1.001 * step:
        raise InputError(f"{argument('duration')} is {duration:g} s, but the elevation record lasts {available:g} s")
    rows = int(min(duration, available) / step + 1e-6) + 1
    if rows > MAX_ROWS:
        raise InputError(f"the run would have {rows:,} rows and the limit is {MAX_ROWS:,}. Raise {argument('step')}")
    return start + step * np.arange(rows), min(duration, available)


def _check_events(floater: Floater, time: Floats, line_breaks: Mapping[int, float], shutdown: float | None) -> None:
    if wrong := [line for line in line_breaks if line not in range(1, len(floater.mooring.lines) + 1)]:
        raise InputError(f"there is no line {wrong[0]} to break: the lines are 1 to {len(floater.mooring.lines)}")
    if shutdown is not None and not (floater.body and floater.body.rotor):
        raise InputError("the floater has no rotor to shut down")
    for at in (*line_breaks.values(), *([] if shutdown is None else [shutdown])):
        if not time[0] <= at <= time[-1]:
            raise InputError(f"{at:g} s is outside the run, which lasts from {time[0]:g} to {time[-1]:g} s")


def _check_changes(waves: Sequence[Waves], changes: Sequence[Change], time: Floats) -> None:
    starts = [change.at for change in changes]
    if len(starts) > _MAX_CHANGES or starts != sorted(starts) or not all(time[0] <= at <= time[-1] for at in starts):
        raise InputError(f"give at most {_MAX_CHANGES} changes of the conditions, in order and within the run")
    if any(change.waves for change in changes) and not all(isinstance(system, SeaState) for system in waves):
        raise InputError("regular or recorded waves cannot change into others")


def _release(offsets: Mapping[str, float]) -> Floats:
    """Return the starting offset (6,) [m, rad] from offsets that are named by their motions."""
    if wrong := [name for name in offsets if name not in MOTIONS]:
        raise InputError(f"{argument('release')}: '{wrong[0]}' is not one of {', '.join(MOTIONS)}")
    release = np.array([offsets.get(name, 0.0) for name in MOTIONS])
    if not (np.abs(release) <= [1e4] * 3 + [MAX_HEEL] * 3).all():
        limit = f"{math.degrees(MAX_HEEL):.0f} deg ({MAX_HEEL:.2f} rad)"
        raise InputError(f"{argument('release')} goes up to 10 km and {limit}")
    return release


def _elevation(waves: Sequence[Waves], conditions: RunConditions, timeline: Timeline, time: Floats) -> Floats:
    """Return the wave elevation (time,) [m] at the origin."""
    if waves and isinstance(waves[0], RecordedWaves):
        return scipy.interpolate.CubicSpline(*recorded_elevation(waves[0]))(time)
    elevation = np.zeros(len(time))
    for trains, share in conditions.windows(conditions.trains, conditions.later_trains, time):
        for train in trains:
            fine = timeline.resolving(train.frequency.max())
            elevation += np.sqrt(share) * scipy.interpolate.CubicSpline(
                fine.times, fine.series(train.harmonics, train.amplitude)
            )(time)
    return elevation


def _run(
    system: kernel.CoupledSystem,
    waves: TurningWaves,
    time: Floats,
    lead_in: int,
    every: int,
    progress: Callable[[float], None],
) -> tuple[Floats, Floats]:
    """Step through `lead_in` rows and the times [s], and return the motion [m, rad] and tension [N] at those times.

    A row takes `every` time steps. `progress` is called with the share that is done.
    """
    rows = lead_in + len(time)
    motion, tension, steps = np.empty((rows, 6)), np.empty((rows, len(system.legs))), (rows - 1) * every + 1
    for first in range(0, steps, _STEPS_PER_CALL):
        fault, line, now = kernel.run(system, first, min(first + _STEPS_PER_CALL, steps), every, motion, tension)
        while fault == kernel.TURNED:
            waves.compute(system.filtered_yaw[kernel.AXES], now)
            fault, line, now = kernel.run(system, line, min(first + _STEPS_PER_CALL, steps), every, motion, tension)
        if fault:
            cause = _FAULTS[fault].format(line="the hull's motion" if line < 0 else f"line {line + 1}")
            raise InputError(f"the run stopped at {now:.1f} s{', in its lead-in' if now < time[0] else ''}: {cause}")
        progress(min((first + _STEPS_PER_CALL) / steps, 1))
    return motion[lead_in:], tension[lead_in:]


def _warnings(system: kernel.CoupledSystem, time: Floats, motion: Floats, mean_yaw: float) -> str:
    """Return a sentence for each limit of the model's validity that the run passed."""
    yawed = f"the hull had yawed by {math.degrees(_LARGE_YAW):.0f} deg, while the waves still meet it as at first"
    heeled = f"roll or pitch passed {math.degrees(MAX_HEEL):.0f} deg, beyond linear hydrostatics"
    yaw, heel = np.abs(motion[:, 5] - mean_yaw), np.abs(motion[:, 3:5]).max(axis=1)
    passed = {yawed: (yaw > _LARGE_YAW) & (not len(system.headings.rows)), heeled: heel > MAX_HEEL}
    when = {what: time[rows.argmax()] for what, rows in passed.items() if rows.any()}
    when |= {f"line {n} took a load that would break it": at for n, at in enumerate(system.legs["overloaded_at"], 1)}
    return " ".join(f"At {at:.0f} s, {what}." for what, at in when.items() if at < math.inf)


def simulate(
    floater: Floater | HullModel,
    waves: Waves | Sequence[Waves] = (),
    *,
    duration: float | None = None,
    wind: Wind | None = None,
    current: Current | None = None,
    changes: Sequence[Change] = (),
    step: float | None = None,
    seed: int = 0,
    mooring: MooringModel = "dynamic",
    waves_on_lines: bool = True,
    drift: DriftMethod | None = None,
    initial: Initial = "equilibrium",
    release: Mapping[str, float] | None = None,
    line_breaks: Mapping[int, float] | None = None,
    shutdown: float | None = None,
    progress: Progress = silent,
) -> xr.Dataset:
    """Simulate a moored floater in waves, wind and current, by the Cummins equation coupled to its lines.

    Parameters
    ----------
    floater : Floater
        A moored floater with a `heading`, a `body`, and a `hull` or imported `hydrodynamics`. A `HullModel` of it saves
        assembling that again.
    waves : SeaState, RegularWaves, RecordedWaves or sequence of SeaState
        The waves. By default the water is still.
    duration : float, optional
        The length [s] of the run. Only recorded waves give it a default, which is their own length.
    wind, current : Wind and Current, optional
        The wind and the current.
    changes : sequence of Change
        Later changes of the waves, wind or current, in the order of their times.
    step : float, optional
        The time [s] between rows. By default it is 0.2 s, or that of recorded waves.
    seed : int
        The seed of the waves' phases and directions, and of the gusts.
    mooring : {"dynamic", "quasi-static"}
        Whether the lines are lumped masses or catenaries. A mooring with a bridle, a branch, a sideways force or a buoy
        at the surface is always dynamic.
    waves_on_lines : bool
        Whether dynamic lines feel the waves, as well as the current.
    drift : {"qtf", "newman", "none"}, optional
        The drift model. By default it is the QTF where one covers the waves, and otherwise Newman's approximation.
    initial : {"equilibrium", "zero"}
        From "equilibrium", the loads build up for 300 s before the first row. From "zero", they meet the undisplaced
        hull at once.
    release : mapping, optional
        Offsets [m, rad] of the hull at the first row, by the name of the motion, for a free decay. A yaw turns a
        weathervaning hull about its turret.
    line_breaks : mapping, optional
        The time [s] at which a line fails, by its number from 1.
    shutdown : float, optional
        The time [s] at which the rotor stops.
    progress : callable
        Called with the name of the job and the share of it that is done.

    Returns
    -------
    xarray.Dataset
        A record of the six motions [m, rad], the elevation [m] at the origin and each fairlead's tension [N]. Its
        attribute `warnings` says where the run passed the limits of the model.
    """
    waves, line_breaks = [waves] if isinstance(waves, Waves) else list(waves), line_breaks or {}
    for value, choices in ((mooring, MooringModel), (drift or "none", DriftMethod), (initial, Initial)):
        if value not in get_args(choices):
            raise InputError(f"'{value}' is not one of {', '.join(get_args(choices))}")
    if not 0 <= seed < 2**63:
        raise InputError(f"the seed must be from 0 to {2**63 - 1}")
    time, duration = _times(waves, duration, step)
    offset, has_loads = _release(release or {}), bool(waves or wind or current or changes)
    _check_changes(waves, changes, time)
    model = floater if isinstance(floater, HullModel) else hull_model(floater, progress)
    floater, interval = model.floater, float(np.ptp(time)) / (len(time) - 1)
    heading = model.check_heading() if has_loads else 0.0
    with concerning(floater.name):
        _check_events(floater, time, line_breaks, shutdown)
    if any(network.joints for network in static_mooring(floater.mooring).networks):
        mooring = "dynamic"
    job = f"Simulating {floater.name}"
    progress(job, 0)

    for_waves, for_wind = np.random.default_rng(seed).spawn(2)
    systems = [*waves, *(sea for change in changes for sea in change.waves or ())]
    timeline, all_trains = synthesise(systems, heading=heading, duration=duration, random=for_waves)
    trains, remaining = all_trains[: len(waves)], iter(all_trains[len(waves) :])
    later = [None if change.waves is None else [next(remaining) for _ in change.waves] for change in changes]
    conditions = RunConditions(
        heading=heading,
        trains=trains,
        wind=wind,
        current=current,
        drift=drift,
        changes=changes,
        later_trains=later,
        has_dynamic_lines=mooring == "dynamic",
    )
    elevation = _elevation(waves, conditions, timeline, time)
    from_equilibrium = initial == "equilibrium"
    lead_in = int(LEAD_IN / interval) if from_equilibrium and has_loads and not offset.any() else 0
    with concerning(floater.name):
        stop = math.inf if shutdown is None else shutdown
        model = with_mean_drift(model) if all_trains and drift != "none" else model
        yaw = 0.0
        if floater.mooring.pivot:
            conditions = for_any_heading(model, conditions)
            yaw = weathervaning_yaw(model, conditions) if from_equilibrium else 0.0
        elif trains and from_equilibrium:
            yaw = mean_yaw(model, mean_forcing(model, conditions))
        loads = forcing(model, conditions, timeline, yaw=yaw, shutdown=stop, random=for_wind)
        every = math.ceil(interval / longest_step(model, is_dynamic=mooring == "dynamic"))
        setup = RunSetup(
            step=interval / every,
            start=float(time[0] - lead_in * interval),
            from_equilibrium=from_equilibrium,
            has_waves_on_lines=waves_on_lines,
            release=offset,
            line_breaks=line_breaks,
            conditions=conditions,
            timeline=timeline,
            ramp_start=time[0] - LEAD_IN if from_equilibrium else -math.inf,
            yaw=yaw,
        )
        if from_equilibrium:
            ramp_up(loads.rows, loads.timeline, setup.ramp_start, changes[0].at if changes else None)
        turning = TurningWaves(model, loads.timeline, setup)
        system = assemble(model, loads, turning.headings, setup)
        motion, tension = _run(system, turning, time, lead_in, every, partial(progress, job))

    channels = dict(zip(MOTIONS, motion.T, strict=True)) | {"elevation": elevation}
    channels |= {tension_channel(number): values for number, values in enumerate(tension.T, 1)}
    record = make_record(time.round(9), channels, simulated=floater.name, mooring=mooring)
    drifts = " and ".join(dict.fromkeys(loads.drift)) or "none"
    record.attrs.update(drift=drifts, seed=seed, warnings=_warnings(system, time, motion, yaw))
    if waves and isinstance(waves[0], RecordedWaves):
        return record.assign_coords(timestamps_at(waves[0].record, time))
    return record
