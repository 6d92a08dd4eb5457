"""Tables whose columns have types: Parquet, NetCDF, and a DataFrame in memory."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import xarray as xr

from moorsense.errors import InputError
from moorsense.files import check_input
from moorsense.records.table import MAX_COLUMNS, Column, Table

MAX_BYTES, MAX_VALUES = 1_000_000_000, 200_000_000


def _cells(column: "pd.Series[Any]") -> "pd.Series[float] | pd.Series[str]":
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    if pd.api.types.is_datetime64_any_dtype(column):
        stamps = pa.array(column.dt.round("us").dt.as_unit("us")).cast(pa.string()).fill_null("")
        return pd.Series(stamps, column.index, "string[pyarrow]")
    return column.astype("string[pyarrow]").fillna("")


def frame_table(frame: pd.DataFrame, units: Mapping[str, str] | None = None) -> Table:
    """An index that is more than a count of the rows is a column too. Durations are in seconds."""
    if frame.index.name or isinstance(frame.index, pd.DatetimeIndex | pd.TimedeltaIndex):
        frame = frame.reset_index(names=frame.index.name or "time", allow_duplicates=True)
    _check_size(*frame.shape)
    frame, columns = frame.dropna(how="all").copy(deep=False), []
    for position, (name, column) in enumerate(frame.items()):
        if is_duration := pd.api.types.is_timedelta64_dtype(column):
            frame.isetitem(position, column.dt.total_seconds().to_numpy())
        columns.append(Column.labelled(str(name), "s" if is_duration else (units or {}).get(str(name), "")))
    if frame.empty:
        raise InputError("it has no rows")

    def cells(positions: Sequence[int]) -> pd.DataFrame:
        numbered = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
        return pd.DataFrame({position: _cells(numbered.iloc[:, position]) for position in positions})

    return Table(columns=columns, cells=cells)


def _check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_VALUES:
        raise InputError(
            f"it has {rows:,} rows of {columns:,} columns. The limits are {MAX_COLUMNS:,} columns and {MAX_VALUES:,} "
            "values"
        )


@contextmanager
def _intact(path: Path, kind: str) -> Iterator[None]:
    check_input(path, max_bytes=MAX_BYTES)
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # these libraries' errors share no narrower base
        raise InputError(f"it is damaged, or is not {kind} ({str(error)[:200]})") from None


def read_parquet(path: Path) -> Table:
    """A unit may also stand in a column's metadata."""
    from pyarrow import parquet

    with _intact(path, "Parquet"), parquet.ParquetFile(path) as file:
        _check_size(file.metadata.num_rows, file.metadata.num_columns)
        notes = {field.name: field.metadata or {} for field in file.schema_arrow}
        units = {name: note.get(b"units", note.get(b"unit", b"")).decode() for name, note in notes.items()}
        return frame_table(file.read().to_pandas(), units)


def read_netcdf(path: Path) -> Table:
    """The variables that run over time alone. By the CF conventions, dates are in UTC."""
    with _intact(path, "NetCDF"), xr.open_dataset(path, decode_timedelta=False, create_default_indexes=False) as opened:
        content = opened.squeeze(
            [name for name, size in opened.sizes.items() if size == 1 and name != "time"], drop=True
        )
        along = "time" if "time" in content.dims else max(content.sizes, key=lambda name: content.sizes[name])
        own = {str(name): values for name, values in content.variables.items() if values.dims == (along,)}
        _check_size(math.prod(next(iter(own.values())).shape), len(own))
        frame = pd.DataFrame({name: values.values for name, values in own.items()})
        for name in frame.select_dtypes("datetime"):
            if name != "timestamp" or "zone" in own[name].attrs:  # our own outputs say whether they have one
                frame[name] = frame[name].dt.tz_localize("UTC")
        return frame_table(frame, {name: str(values.attrs.get("units", "")) for name, values in own.items()})
