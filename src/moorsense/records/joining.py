"""Tension that was logged apart from the motion, at its own rate."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr
from scipy.interpolate import CubicSpline

from moorsense.arrays import Floats
from moorsense.errors import InputError, concerning
from moorsense.records.channels import MOTIONS, tension_channel
from moorsense.records.record import GAP_STEPS, measured_lines, name_of, seconds_on, times_of, usual_step

SLOWEST_CELL = 1.05
"""[s] between readings, beyond which they do not show the waves."""


def readings_at(time: Floats, at: Floats, readings: Floats, longest: float) -> Floats:
    """Readings that were taken `at` other times. NaN where they lie over `longest` [s] apart."""
    at, readings = at[np.isfinite(readings)], readings[np.isfinite(readings)]
    if len(at) < 2 or not len(time):
        return np.full(len(time), np.nan)
    after, edges = np.searchsorted(at, time - 1e-6), np.concatenate([[-np.inf], at, [np.inf]])
    is_close, is_exact = np.append(np.diff(edges) <= longest, False), edges[after + 1] - time < 1e-6
    values = np.interp(time, at, readings)
    if len(time) > 1 and usual_step(at) > GAP_STEPS * usual_step(time):  # straight lines would cut its peaks
        is_flat = np.append(np.diff(readings, prepend=np.nan) == 0, False)[after]
        values = np.where(is_flat | is_exact, values, CubicSpline(at, readings)(time))
    return np.where(is_close[after] | (is_exact & is_close[after + 1]), values, np.nan)


def is_tension_alone(record: xr.Dataset) -> bool:
    return bool(measured_lines(record)) and not any(name in record and record[name].values.any() for name in MOTIONS)


def _times_on(motion: xr.Dataset, cells: xr.Dataset) -> Floats:
    if "timestamp" in cells.coords:
        return seconds_on(
            motion, pd.Series(pd.to_datetime(cells["timestamp"].values, utc="zone" in cells["timestamp"].attrs))
        )
    if motion["time"].attrs.get("column_unit") == "clock" and "timestamp" in motion.coords:
        raise InputError(f"it has no timestamps, so it cannot be placed beside {name_of(motion)}. Give it those")
    return times_of(cells)


def _with_cells(motion: xr.Dataset, cells: xr.Dataset) -> xr.Dataset:
    time, at = times_of(motion), _times_on(motion, cells)
    for name in map(tension_channel, measured_lines(cells)):
        own = readings_at(time, at, cells[name].values, max(SLOWEST_CELL, GAP_STEPS * usual_step(time)))
        if np.isfinite(own).any():
            known = motion[name].values if name in motion else own
            motion = motion.assign({name: ("time", np.where(np.isnan(known), own, known), cells[name].attrs)})
    return motion


def join_records(records: Sequence[xr.Dataset]) -> list[xr.Dataset]:
    """The records of motion, each with the tensions of any that have nothing else and run at the same time."""
    motions = [record for record in records if not is_tension_alone(record)]
    for cells in filter(is_tension_alone, records) if motions else ():
        with concerning(name_of(cells)):
            if len(motions) > 1 and "timestamp" not in cells.coords:
                raise InputError(
                    "its tension could belong to any of the records. Give timestamps, or one pair at a time"
                )
            joined = [_with_cells(motion, cells) for motion in motions]
            if all(new is old for new, old in zip(joined, motions, strict=True)):
                raise InputError(
                    "its tension shares no time with the motion, or is logged at under 1 Hz. Check its clock"
                )
            motions = joined
    return motions or list(records)
