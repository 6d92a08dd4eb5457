"""Put a fixed draft or water level, or a dated table of one, into a record."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from moorsense.arrays import Floats
from moorsense.errors import InputError, argument, concerning
from moorsense.records.cells import DateOrder
from moorsense.records.channels import LEVELS
from moorsense.records.options import ReadOptions
from moorsense.records.reading import read_record
from moorsense.records.record import name_of, seconds_on, times_of
from moorsense.sensors.levels import LEVEL_RATE, USUAL_VARIATION

_DAY = 86_400.0


def read_levels(path: Path | str, *, date_order: DateOrder | None = None, time_zone: str | None = None) -> xr.Dataset:
    """Read a dated table of `draft`, `water_level` or both.

    Parameters
    ----------
    path : path
        A table with a time or a timestamp in each row. A date with no time stands for its noon.
    date_order : {'day-first', 'month-first'}, optional
        The order of dates that could be read either way.
    time_zone : str, optional
        The zone of timestamps that name none, such as 'Europe/Oslo'.

    Returns
    -------
    xarray.Dataset
        The levels [m], for `with_levels`.
    """
    return read_table(path, LEVELS, "'draft [m]' or 'water_level [m]'", date_order, time_zone)


def read_table(
    path: Path | str, channels: Sequence[str], heads: str, date_order: DateOrder | None, time_zone: str | None
) -> xr.Dataset:
    """Read a dated table of slow channels. `heads` shows a user how to name their columns."""
    try:
        return read_record(path, ReadOptions(date_order=date_order, time_zone=time_zone), only=channels)
    except InputError as error:
        if not re.search("--unit|--map|`units|`columns", str(error)):  # such tables have no such options
            raise
        headings = f"Head its columns 'timestamp' or 'time [s]', and {heads}"
        raise InputError(f"{str(error).rpartition('. ')[0]}. {headings}") from None


def times_on(record: xr.Dataset, table: xr.Dataset) -> Floats:
    """Return the times [s] of a table's rows on a record's clock."""
    if "timestamp" in table.coords:
        stamps = pd.Series(pd.to_datetime(table["timestamp"].values, utc="zone" in table["timestamp"].attrs))
        return seconds_on(record, stamps)
    if "timestamp" in record.coords and table["time"].attrs.get("column_unit") == "clock":
        raise InputError("the table has times of day but no dates. Give it a column 'date'")
    return times_of(table)


def _from_table(record: xr.Dataset, name: str, table: xr.Dataset) -> tuple[Floats, Floats]:
    """Return the level [m] in each row of the record, and its standard deviation."""
    if name not in table or not (known := np.isfinite(table[name].values)).any():
        raise InputError(f"the table has no column '{name} [m]'")
    at, values, time = times_on(record, table)[known], table[name].values[known], times_of(record)
    usual = np.median(np.diff(at)) if len(at) > 1 else 0
    if max(at[0] - time[-1], time[0] - at[-1]) > max(usual, _DAY):
        raise InputError(
            f"the table runs from {at[0]:,.0f} to {at[-1]:,.0f} s on the clock of {name_of(record)}, and misses it"
        )
    # Between regular rows, a straight line is as good as the table is straight there. Elsewhere, anything may happen.
    edges, after = np.concatenate([[-np.inf], at, [np.inf]]), np.searchsorted(at, time) + 1
    worst = np.full(len(time), max(np.ptp(values) / 2, *USUAL_VARIATION))
    if len(at) > 2:
        bend = np.interp(time, at[1:-1], np.abs(np.diff(values, 2))) / 4
        worst = np.where(edges[after] - edges[after - 1] < 1.5 * usual, bend, worst)
    to_nearest_row = np.minimum(edges[after] - time, time - edges[after - 1])
    return np.interp(time, at, values), np.minimum(LEVEL_RATE * to_nearest_row, worst)


def with_levels(
    record: xr.Dataset, *, draft: float | xr.Dataset | None = None, water_level: float | xr.Dataset | None = None
) -> xr.Dataset:
    """Add the draft and the water level to a record, as channels.

    Parameters
    ----------
    record : xarray.Dataset
        A record of motion or a sensor log that does not hold these levels yet.
    draft, water_level : float or xarray.Dataset, optional
        A fixed level [m], or a table from `read_levels`, which is interpolated linearly. The water level counts from
        that at which the depth is described.

    Returns
    -------
    xarray.Dataset
        The record with the levels [m]. A table adds to its `heave_uncertainty` [m] wherever the table has holes.
    """
    for name, level in zip(LEVELS, (draft, water_level), strict=True):
        if level is not None and name in record and record[name].notnull().any():
            raise InputError(f"{name_of(record)} has its own {name}. Leave out {argument(name)}")
        if isinstance(level, xr.Dataset):
            with concerning(name_of(level)):
                values, uncertainty = _from_table(record, name, level)
            uncertainty = np.hypot(uncertainty, np.nan_to_num(record.get("heave_uncertainty", 0)))
            channels = {name: values, "heave_uncertainty": uncertainty}
            record = record.assign({key: ("time", column, {"units": "m"}) for key, column in channels.items()})
        elif level is not None:
            if not math.isfinite(level) or (name == "draft" and level <= 0):
                raise InputError(f"the {name.replace('_', ' ')} cannot be {level:g} m")
            record = record.assign({name: ("time", np.full(record.sizes["time"], float(level)), {"units": "m"})})
    return record
