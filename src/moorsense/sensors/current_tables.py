"""Put a steady current, or a dated table of one, into a record."""

from pathlib import Path

import numpy as np
import xarray as xr

from moorsense.arrays import Floats
from moorsense.errors import InputError, argument, concerning
from moorsense.ocean.conditions import Current
from moorsense.records.cells import DateOrder
from moorsense.records.channels import CURRENT, quantity
from moorsense.records.record import name_of, times_of
from moorsense.sensors.level_tables import read_table, times_on

_HEADINGS = "'current_speed [m/s]' and 'current_to [deg]'"
_LONGEST_GAP, _BEYOND = 4 * 3600.0, 3600.0
"""[s] between two rows that are interpolated, as a hindcast's 3 hours are, and for which a row holds on its own."""


def read_current(path: Path | str, *, date_order: DateOrder | None = None, time_zone: str | None = None) -> xr.Dataset:
    """Read a dated table of `current_speed` at the surface and `current_to`.

    Parameters
    ----------
    path : path
        A table with a time or a timestamp in each row.
    date_order : {'day-first', 'month-first'}, optional
        The order of dates that could be read either way.
    time_zone : str, optional
        The zone of timestamps that name none, such as 'Europe/Oslo'.

    Returns
    -------
    xarray.Dataset
        The current [m/s, rad], for `with_current`.
    """
    table = read_table(path, CURRENT, _HEADINGS, date_order, time_zone)
    if not {"current_speed", "current_to"} <= table.keys():
        raise InputError(f"{path}: the table needs the columns {_HEADINGS}, with nothing but numbers in them")
    return table


def _from_table(record: xr.Dataset, table: xr.Dataset) -> dict[str, Floats]:
    """Interpolate the table's velocity to the record's rows. Those that are far from any of the table's get NaN."""
    if not {"current_speed", "current_to"} <= table.keys():
        raise InputError(f"the table needs the columns {_HEADINGS}")
    velocity = table["current_speed"].values * np.exp(1j * table["current_to"].values)
    is_known, time = np.isfinite(velocity), times_of(record)
    at = times_on(record, table)[is_known]
    edges, after = np.concatenate([[-np.inf], at, [np.inf]]), np.searchsorted(at, time) + 1
    is_near = np.minimum(edges[after] - time, time - edges[after - 1]) <= _BEYOND
    if not (is_covered := is_near | (edges[after] - edges[after - 1] <= _LONGEST_GAP)).any():
        raise InputError(f"the table has no current for the time of {name_of(record)}")
    velocity = np.where(is_covered, np.interp(time, at, velocity[is_known]), np.nan)
    return {"current_speed": np.abs(velocity), "current_to": np.angle(velocity) % (2 * np.pi)}


def with_current(
    record: xr.Dataset, current: Current | xr.Dataset | None = None, *, exponent: float | None = None
) -> xr.Dataset:
    """Add a current to a record, as channels. It then acts on the lines of a floater that has a `heading`.

    Parameters
    ----------
    record : xarray.Dataset
        A record of motion or a sensor log.
    current : Current or xarray.Dataset, optional
        A steady current, or a table from `read_current`, which is interpolated. By default the record has its own.
    exponent : float, optional
        The speed goes as this power of the height above the seabed, and 0 makes it uniform. By default the current has
        the shape of the mooring's `current_profile`, or else the exponent 1/7.

    Returns
    -------
    xarray.Dataset
        The record with `current_speed` [m/s] and `current_to` [rad], and any `current_exponent`.
    """
    has_own = "current_speed" in record and bool(record["current_speed"].notnull().any())
    if current is not None and has_own:
        raise InputError(f"{name_of(record)} has its own current_speed. Leave out {argument('current')}")
    if exponent is not None and not (0 <= exponent <= 100 and (has_own or current is not None)):
        raise InputError("the current's exponent is from 0 to 100, and needs a current that is given or in the record")
    channels: dict[str, Floats | float] = {}
    if isinstance(current, xr.Dataset):
        with concerning(name_of(current)):
            channels.update(_from_table(record, current))
    elif current:
        channels = {"current_speed": current.speed, "current_to": current.current_to}
        exponent = current.exponent if exponent is None and "exponent" in current.model_fields_set else exponent
    if exponent is not None:
        channels["current_exponent"] = exponent
    rows = record.sizes["time"]
    return record.assign(
        {n: ("time", np.full(rows, v, float), {"units": quantity(n).si_unit}) for n, v in channels.items()}
    )
