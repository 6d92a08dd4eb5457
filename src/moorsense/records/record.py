"""Make and query records: each an xarray.Dataset of SI channels over `time` [s], with NaN for a missing value."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from moorsense.arrays import Floats, Mask
from moorsense.errors import InputError, argument, names_flags
from moorsense.records.channels import MOTIONS, line_of, quantity
from moorsense.records.clocks import time_zones

MAX_TILT = math.radians(60)
"""[rad] of roll or pitch beyond which a record is refused. Our own limit: more points to a wrong unit."""
LONGEST_LOAD_CELL_STEP = 1.05
"""The longest interval [s] between a load cell's readings at which they show the waves' peaks. Our own limit."""
GAP_STEPS = 1.6
"""Samples more than this many usual steps apart have a gap between them. Our own choice, between jitter and one lost
sample.
"""
LOGGED_TIME = "logged_time"
"""The name of the coordinate that keeps a file's own times [s], where `time` has had their jitter removed."""
GIVEN_AS_ZERO = "given as zero"
"""The `comment` of a motion that was not in its file."""
_CHUNK_TIME = 1200.0
"""[s] in one chunk of a record. Our own choice, long enough to hide the cost of each call to an estimator."""
_CHUNK_ROWS = 20_000
"""The most rows in one chunk. Our own choice, which bounds the memory at high rates."""


def make_record(time: Floats, channels: Mapping[str, Floats], **attrs: Any) -> xr.Dataset:
    """Make a record from arrays.

    Parameters
    ----------
    time : numpy.ndarray, shape (samples,)
        The increasing times [s].
    channels : mapping of str to numpy.ndarray, shape (samples,)
        The values in SI units (m, rad, N), named as in docs/records.md, such as 'heave' or 'tension_1'. NaN is a
        missing value.
    **attrs
        The record's attributes.

    Returns
    -------
    xarray.Dataset
        The channels over the coordinate `time`, each with its `units`.
    """
    variables = {name: ("time", values, {"units": quantity(name).si_unit}) for name, values in channels.items()}
    return xr.Dataset(variables, coords={"time": ("time", time, {"units": "s"})}, attrs=attrs)


def name_of(record: xr.Dataset) -> str:
    """Return the name of a record for messages: the path of its file, if it has one."""
    return record.attrs.get("source", "the record")


def times_of(record: xr.Dataset) -> Floats:
    """Return a record's times (samples,) [s], after checking that they increase."""
    if "time" not in record.coords or record["time"].dtype.kind not in "fiu":
        raise InputError("the record needs a coordinate 'time' in seconds")
    time = np.asarray(record["time"].values, dtype=float)
    check_time(time)
    return time


def timestamps_at(record: xr.Dataset, time: Floats) -> dict[str, xr.Variable]:
    """Return the coordinate `timestamp` for other times [s] on a record's clock, or nothing if it has no timestamps."""
    if "timestamp" not in record.coords:
        return {}
    elapsed = np.rint(1e6 * (time - record["time"].values[0])).astype("timedelta64[us]")
    return {"timestamp": xr.Variable("time", record["timestamp"].values[0] + elapsed, record["timestamp"].attrs)}


def seconds_on(record: xr.Dataset, stamps: "pd.Series[pd.Timestamp]") -> Floats:
    """Convert timestamps to times [s] on a record's clock."""
    if "timestamp" not in record.coords:
        raise InputError(f"the dates cannot be aligned with the motion, since {name_of(record)} has no timestamps")
    if (stamps.dt.tz is None) == ("zone" in record["timestamp"].attrs):
        naming = argument("time_zone")
        raise InputError(f"there is a time zone in only one of the files. Give the other's with {naming}")
    since = (stamps if stamps.dt.tz is None else stamps.dt.tz_convert(None)) - record["timestamp"].values[0]
    return since.dt.total_seconds().to_numpy() + record["time"].values[0]


def check_time(time: Floats, rows: Any = None) -> None:
    """Refuse time that is missing, stands still or runs backwards. `rows` numbers the samples in a file."""
    rows = range(1, len(time) + 1) if rows is None else rows
    if not np.isfinite(time).all():
        raise InputError(f"row {rows[np.isfinite(time).argmin()]} has no time")
    wrong = np.flatnonzero(np.diff(time) <= 0)
    if len(wrong):
        before, after = time[wrong[0] : wrong[0] + 2]
        where = f"at row {rows[wrong[0] + 1]}, from {before:.12g} s to {after:.12g} s"
        if before == after:
            raise InputError(f"time stands still {where}. If the rows are evenly spaced, give {argument('rate', 'HZ')}")
        raise InputError(f"time runs backwards {where}. Sort the rows, or split the file. {time_zones.advice()}")


def values_of(record: xr.Dataset, name: str) -> Floats:
    """Return a channel's values (samples,) in SI, and refuse a record that lacks it or has it in another unit."""
    if name not in record:
        raise InputError(f"the record has no {name}. Name its column with {argument('columns', 'COLUMN', key=name)}")
    si_unit = quantity(name).si_unit
    unit = record[name].attrs.get("units", si_unit)
    if unit != si_unit:
        raise InputError(f"{name} is in {unit}, but a record holds it in {si_unit}. Convert it")
    return np.asarray(record[name].values, float)


def values_or_nan(record: xr.Dataset, name: str) -> Floats:
    """Return a channel in SI, or NaN throughout if the record does not have it."""
    return values_of(record, name) if name in record else np.full(record.sizes["time"], np.nan)


def has_values(record: xr.Dataset, name: str) -> bool:
    """Tell whether a record has a channel, with at least one value."""
    return name in record and bool(np.isfinite(record[name].values).any())


def motions_of(record: xr.Dataset) -> Floats:
    """Return the six motions (samples, 6) [m, rad], and refuse a record that lacks one."""
    if missing := [name for name in MOTIONS if name not in record]:
        if "latitude" in record and "surge" in missing:
            raise InputError(f"the record is a sensor log. Run `moorsense fuse` on it, or give {argument('floater')}")
        unused = ", ".join(record.attrs.get("unused_columns", [])[:12])
        raise InputError(
            f"the record has no {', '.join(missing)}{f' (columns not recognised: {unused})' if unused else ''}. Name "
            f"the column with {argument('columns', 'COLUMN', key=missing[0])} or, if that motion really is zero, give "
            + argument("zero", ",".join(missing) if names_flags() else missing)
        )
    return np.column_stack([values_of(record, name) for name in MOTIONS])


def check_measured(record: xr.Dataset) -> None:
    """Refuse a record of six motions in which one is empty throughout, as `fuse` leaves one that has no sensor."""
    if all(name in record for name in MOTIONS) and (empty := [n for n in MOTIONS if not has_values(record, n)]):
        raise InputError(
            f"no row has all six motions, since there are no values of {', '.join(empty)}. If the record was fused "
            "from a log with no sensor for that, give the log itself, from which it is inferred"
        )


def check_tilt(time: Floats, motion: Floats) -> None:
    """Refuse a motion (samples, 6) [m, rad] whose roll or pitch is beyond `MAX_TILT`. `time` [s] is for the message."""
    for row, angle in np.argwhere(np.abs(motion[:, 3:5]) > MAX_TILT)[:1] + np.array([0, 3]):
        raise InputError(
            f"at {time[row]:.12g} s, {MOTIONS[angle]} is {math.degrees(motion[row, angle]):.0f} deg and the limit "
            f"is {math.degrees(MAX_TILT):.0f} deg. Check that degrees were not labelled as radians"
        )


def chunks_of(record: xr.Dataset) -> Iterator[xr.Dataset]:
    """Cut a record into consecutive chunks, of a size that an estimator handles fast and in little memory."""
    size = min(int(_CHUNK_TIME / usual_step(times_of(record))) + 1000, _CHUNK_ROWS)
    return (record.isel(time=slice(start, start + size)) for start in range(0, record.sizes["time"], size))


def complete_rows(motion: Floats) -> Mask:
    """Tell which rows of a motion (samples, 6) have no missing value."""
    return np.asarray(np.isfinite(motion).all(axis=1))


def measured_lines(record: xr.Dataset) -> list[int]:
    """Return the numbers of the lines whose fairlead tension the record holds."""
    lines = (line_of(str(name)) for name, values in record.items() if np.isfinite(values).any())
    return sorted(line for line in lines if line is not None)


def readings_at(time: Floats, at: Floats, readings: Floats, longest: float) -> Floats:
    """Interpolate a sensor's readings to other times, without bridging its gaps.

    Readings that are much sparser than the wanted times are interpolated by a cubic spline, since straight lines would
    cut their peaks.

    Parameters
    ----------
    time : numpy.ndarray, shape (samples,)
        The wanted times [s].
    at, readings : numpy.ndarray, shape (readings,)
        The increasing times [s] of the readings, and their values.
    longest : float
        The longest interval [s] between two readings that is interpolated.

    Returns
    -------
    numpy.ndarray, shape (samples,)
        The values, in the readings' unit. They are NaN in a gap and outside the readings.
    """
    at, readings = at[np.isfinite(readings)], readings[np.isfinite(readings)]
    if len(at) < 2 or not len(time):
        return np.full(len(time), np.nan)
    after, edges = np.searchsorted(at, time - 1e-6), np.concatenate([[-np.inf], at, [np.inf]])
    is_close, is_exact = np.append(np.diff(edges) <= longest, False), edges[after + 1] - time < 1e-6
    values = np.interp(time, at, readings)
    if len(time) > 1 and usual_step(at) > GAP_STEPS * usual_step(time):
        from scipy.interpolate import CubicSpline

        is_flat = np.append(np.diff(readings, prepend=np.nan) == 0, False)[after]
        values = np.where(is_flat | is_exact, values, CubicSpline(at, readings)(time))
    return np.where(is_close[after] | (is_exact & is_close[after + 1]), values, np.nan)


def readings_in_rows(time: Floats, at: Floats, readings: Floats) -> Floats:
    """Put a sensor's readings at times `at` [s] into the nearest rows at `time` [s], and leave the others NaN.

    A reading of a sensor that is fast enough to show the waves is interpolated to its row's own time.
    """
    at, readings, found = at[np.isfinite(readings)], readings[np.isfinite(readings)], np.full(len(time), np.nan)
    if len(time) < 2 or not len(at):
        return found
    rows = np.rint(np.interp(at, time, np.arange(len(time)))).astype(int)
    is_near = np.abs(time[rows] - at) <= max(0.6 * usual_step(time), 1e-6)
    found[rows[is_near]] = readings[is_near]
    if np.abs(time[rows] - at)[is_near].max(initial=0) < 1e-6:
        return found
    exact = readings_at(time, at, readings, LONGEST_LOAD_CELL_STEP)
    return np.where(np.isnan(found) | np.isnan(exact), found, exact)


def usual_step(time: Floats) -> float:
    """Return the sampling interval [s] of some times [s], unaffected by gaps and by rounding or jitter."""
    steps = np.diff(time)
    if not len(steps):
        raise InputError("the record has fewer than two rows of data")
    middle = np.quantile(steps, 0.5, method="lower")
    return float(f"{steps[(steps > 0.4 * middle) & (steps < GAP_STEPS * middle)].mean():.9g}")
