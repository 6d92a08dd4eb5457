"""Read a forecast: a metocean table whose rows follow each other in time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from moorsense.errors import InputError, concerning
from moorsense.ocean.metocean import metocean_of
from moorsense.ocean.metocean_times import TimeColumns
from moorsense.records.cells import DateOrder
from moorsense.records.formats.choice import read_table
from moorsense.records.options import ReadOptions

USUAL_STEP = 10_800.0
"""[s] that a row lasts where the table does not say: the three hours for which a sea is taken as stationary."""
MAX_STEPS = 1000
"""The most rows. This project's own limit, above the 384 hours of the longest forecasts."""


@dataclass(frozen=True, kw_only=True)
class Forecast:
    """A forecast that has been read.

    Attributes
    ----------
    steps : pandas.DataFrame
        A row for each of the table's, with the columns of `Metocean.climate`, its `time` and `duration` [s], and any
        `timestamp`. A row that has no waves has NaN for its weather.
    notes : sequence of str
        Sentences that say what was read from which column.
    """

    steps: pd.DataFrame
    notes: Sequence[str] = ()


def _timed(times: pd.DataFrame) -> pd.DataFrame:
    """Give each row its `time` and `duration` [s]. It lasts until the next, and the last as long as the one before."""
    if "timestamp" in times:
        times = times[["timestamp"]].assign(time=(times["timestamp"] - times["timestamp"].iloc[0]).dt.total_seconds())
    elif "clock" in times:
        raise InputError("the times have no dates. Write them as 2026-03-01 12:00")
    elif "time" not in times:
        times = times.assign(time=USUAL_STEP * np.arange(len(times)))
    if len(wrong := times.index[times["time"].isna() | (times["time"].diff() <= 0)]):
        raise InputError(f"row {wrong[0]} has no time, or one that is not after that of the row before")
    return times.assign(duration=(-times["time"].diff(-1)).ffill().fillna(USUAL_STEP))


def read_forecast(
    path: Path | str | pd.DataFrame,
    *,
    columns: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    time_zone: str | None = None,
    grid_point: tuple[float, float] | None = None,
) -> Forecast:
    """Read a forecast of waves, wind and current.

    Parameters
    ----------
    path : pathlib.Path, str or pandas.DataFrame
        A table as for `read_metocean`, with a time in each row. Without times, each row lasts three hours.
    columns, units : mapping of str to str, optional
        For a name such as 'hs' or 'time', its column and its unit.
    date_order, time_zone, grid_point : optional
        As in `ReadOptions`.

    Returns
    -------
    Forecast
        Its steps in SI units with radians, and notes on how they were read.
    """
    columns, units = dict(columns or {}), dict(units or {})
    time_column, time_unit = columns.pop("time", None), units.pop("time", "")
    options = ReadOptions(columns=columns, units=units, grid_point=grid_point)
    with concerning("the table" if isinstance(path, pd.DataFrame) else path):
        table = read_table(path if isinstance(path, pd.DataFrame) else Path(path), options)
        weather, clock = metocean_of(table, options), TimeColumns.of(table, time_column)
        cells = table.cells(sorted({0, *clock.positions}))
        if len(cells) > MAX_STEPS:
            raise InputError(f"the forecast has {len(cells):,} rows, and the limit is {MAX_STEPS:,}")
        times = clock.read(table, cells, time_unit, date_order, time_zone)
        times = times if clock.positions else times.reindex(times.index.union(weather.climate.index))
        untimed = [] if clock.positions else ["The table has no times, so each row is taken to last 3 h."]
        return Forecast(steps=_timed(times).join(weather.climate), notes=[*weather.notes, *untimed])
