"""Simulate what a floater's MRU, compass, GNSS antennas, draft gauge and load cells would log of a given motion."""

import math

import numpy as np
import pandas as pd
import scipy
import xarray as xr

from moorsense.arrays import Floats
from moorsense.errors import InputError
from moorsense.floater.description import Floater
from moorsense.records.channels import ACCELERATIONS, antenna_channels, line_of
from moorsense.records.frames import hull_points
from moorsense.records.record import make_record, motions_of, times_of, timestamps_at
from moorsense.sensors.causal_kernel import fresh_state, high_passed, running_mean
from moorsense.sensors.description import WANDER_TIME, Sensor
from moorsense.sensors.readings import MRU_CHANNELS, check_sensors

_MAX_ROWS = 5_000_000
"""The most rows of a log. This project's own limit, to bound memory and time."""
_WHITE_SHARE, _WHITEST_FIX = 1 / 3, 0.1
"""The share of a sensor's accuracy that is white noise, and the most [m] of it in a GNSS fix.

This project's own choice.
"""
_GAUGE_STEP, _GAUGE_MEMORY, _GAUGE_ACCURACY = 60.0, 600.0, 0.02
"""The draft gauge's sample interval [s], averaging time [s] and accuracy [m]. This project's own choice."""


def _errors(accuracy: Floats, sensor: Sensor, count: int, random: np.random.Generator) -> Floats:
    """Return errors (count, channels) of a given `accuracy`: white noise on a first-order Gauss-Markov process."""
    white, correlation = np.minimum(_WHITE_SHARE * accuracy, _WHITEST_FIX), math.exp(-1 / (sensor.rate * WANDER_TIME))
    innovations = random.normal(size=(count, len(accuracy)))
    innovations[1:] *= math.sqrt(1 - correlation**2)
    wander = scipy.signal.lfilter([1], [1, -correlation], innovations, axis=0)
    return np.sqrt(accuracy**2 - white**2) * wander + white * random.normal(size=wander.shape)


def sensor_log(record: xr.Dataset, floater: Floater, *, seed: int = 0) -> xr.Dataset:
    """Simulate what a floater's sensors would log of a record's motion and tension.

    Parameters
    ----------
    record : xarray.Dataset
        The six motions [m, rad] without gaps, and any tensions [N].
    floater : Floater
        The floater, with its `sensors` described. If it has a draft, a gauge reads that once a minute.
    seed : int
        The seed of the sensors' errors.

    Returns
    -------
    xarray.Dataset
        A sensor log in SI units. Each sensor has its own rows, and is NaN in the others. The tensions are what the load
        cells read.
    """
    sensors, heading, draft = floater.sensors, floater.heading, next(iter(floater.installation.drafts), None)
    mru, time, motion = check_sensors(sensors, heading).motion_unit, times_of(record), motions_of(record)
    if not np.isfinite(motion).all() or len(time) < 6:
        raise InputError("a sensor log needs at least six rows of motion without gaps")
    if np.ptp(time) * sum(s.rate for s in sensors.described) > _MAX_ROWS:
        raise InputError(f"the log could have more than the limit of {_MAX_ROWS:,} rows. Shorten the run")
    pose, random = scipy.interpolate.make_interp_spline(time, motion, 5), np.random.default_rng([seed, 5])
    columns: list[pd.DataFrame] = []

    def logged(at: Floats, names: tuple[str, ...], values: Floats) -> None:
        columns.append(pd.DataFrame(values, at.round(6), list(names)))

    def sampled(sensor: Sensor) -> tuple[Floats, Floats]:
        first, last = math.ceil((time[0] + sensor.latency) * sensor.rate), int(time[-1] * sensor.rate)
        at = np.arange(first, last + 1) / sensor.rate
        return at, pose(at - sensor.latency)

    if mru:
        at, now = sampled(mru)
        heave = high_passed(
            at, hull_points(now, [mru.position])[:, 0, 2:] - mru.position[2], mru.cutoff, fresh_state(1)
        )
        accuracy = np.array([mru.heave_accuracy, mru.tilt_accuracy, mru.tilt_accuracy])
        logged(at, MRU_CHANNELS, mru.signs * np.hstack([heave, now[:, 3:5]]) + _errors(accuracy, mru, len(at), random))
        if mru.accelerations:
            path = scipy.interpolate.make_interp_spline(time, hull_points(motion, [mru.position])[:, 0], 5)
            felt = path(at - mru.latency, 2)
            felt[:, 2] += floater.mooring.water.gravity if mru.accelerations == "specific-force" else 0
            in_body_axes = scipy.spatial.transform.Rotation.from_euler("xyz", now[:, 3:]).apply(felt, inverse=True)
            error = _errors(np.full(3, mru.acceleration_accuracy), mru, len(at), np.random.default_rng([seed, 6]))
            logged(at, ACCELERATIONS, in_body_axes + error)
    if compass := sensors.compass:
        at, now = sampled(compass)
        error = _errors(np.array([compass.accuracy]), compass, len(at), random)
        logged(at, ("heading",), ((heading or 0) + compass.offset - now[:, 5:] + error) % math.tau)
    for number, antenna in enumerate(sensors.antennas, 1):
        assert sensors.origin
        at, now = sampled(antenna)
        position = hull_points(now, [antenna.position])[:, 0] + (*sensors.datum, sensors.origin.altitude or 0)
        position += _errors(antenna.accuracy * np.array([1, 1, 2]), antenna, len(at), random)
        fixes = np.column_stack([*sensors.origin.geographic(position, heading or 0), position[:, 2]])
        count = 3 if sensors.has_altitude else 2
        logged(at, antenna_channels(number)[:count], fixes[:, :count])
    if draft:
        at = columns[0].index.to_numpy()[:: max(round(_GAUGE_STEP * sensors.described[0].rate), 1)]
        sinkage = np.interp(at, time, running_mean(time, -motion[:, 2:3], _GAUGE_MEMORY, fresh_state(1))[:, 0])
        logged(at, ("draft",), (draft + sinkage + _GAUGE_ACCURACY * random.normal(size=len(at)))[:, np.newaxis])
    cells, at = sensors.load_cells, columns[0].index.to_numpy()
    for name in map(str, record):
        if line := line_of(name):
            tension = scipy.interpolate.make_interp_spline(time, record[name].values, 3)(
                at - cells.clock_offset, extrapolate=False
            )
            logged(at, (name,), tension[:, np.newaxis] + cells.offsets.get(line, 0))
    log = pd.concat(columns, axis=1).sort_index()
    at = log.index.to_numpy()
    result = make_record(at, {name: log[name].to_numpy() for name in log.columns}, **record.attrs)
    return result.assign_coords(timestamps_at(record, at))
