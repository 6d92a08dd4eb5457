"""From a file to a record: find each channel's column and bring it to SI."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from moorsense.arrays import Floats, Integers
from moorsense.errors import InputError, concerning
from moorsense.files import sha256
from moorsense.records import channels, timing
from moorsense.records.cells import (
    DateOrder,
    has_clock,
    has_dates_alone,
    parse_numbers,
    parse_timestamps,
    without_missing_codes,
)
from moorsense.records.channels import MOTIONS, plain, quantity
from moorsense.records.columnar import frame_table, read_netcdf, read_parquet
from moorsense.records.delimited import read_delimited
from moorsense.records.frames import motion_at_origin
from moorsense.records.outb import read_outb
from moorsense.records.record import LOGGED_TIME, check_time, make_record, motions_of
from moorsense.records.spreadsheet import read_spreadsheet
from moorsense.records.table import Column, Table
from moorsense.records.telegrams.log_file import is_telegram_log, read_telegram_log
from moorsense.records.units import si_factor

_FORMATS: dict[str, Callable[[Path], Table]] = {
    ".outb": read_outb,
    ".parquet": read_parquet,
    ".pq": read_parquet,
    ".nc": read_netcdf,
    ".nc4": read_netcdf,
}
_WORKBOOKS, _PACKED = (".xlsx", ".xlsm", ".xls", ".ods"), (".zip", ".gz")
SHEET = "sheet"
"""Among the columns of `ReadOptions`, it names a workbook's sheet."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What a file does not say about itself."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """For a channel, its column's name or its position counted from 1."""
    units: Mapping[str, str] = field(default_factory=dict)
    """For a channel or a column's name, its unit. This overrides the file."""
    zero: Collection[str] = ()
    """Motions that are nil throughout."""
    rate: float | None = None
    """[Hz], for a file with no time column, or with times that do not tell its rows apart."""
    date_order: DateOrder | None = None
    reference_point: tuple[float, float, float] | None = None
    """The hull point [m] whose displacement surge, sway and heave are, if not the origin."""


def read_table(source: Path | pd.DataFrame, columns: Mapping[str, str]) -> Table:
    """Every record and table comes this way."""
    if isinstance(source, pd.DataFrame):
        return frame_table(source)
    if (suffix := source.suffix.lower()) in _PACKED:
        raise InputError(f"{suffix} files cannot be read. Unpack it first")
    if suffix in _WORKBOOKS:
        return read_spreadsheet(source, columns.get(SHEET))
    return (_FORMATS.get(suffix) or (read_telegram_log if is_telegram_log(source) else read_delimited))(source)


def without_sheet(columns: Mapping[str, str] | None) -> dict[str, str]:
    return {name: column for name, column in (columns or {}).items() if name != SHEET}


def read_record(
    path: Path | str | pd.DataFrame, options: ReadOptions | None = None, *, only: Collection[str] | None = None
) -> xr.Dataset:
    """From a file of any format, or a DataFrame with such headings. With `only`, other channels are not even parsed."""
    source, options = Path(path) if isinstance(path, str) else path, options or ReadOptions()
    with concerning(source if isinstance(source, Path) else "the table"):
        table = read_table(source, options.columns)
        found = _find_channels(table.columns, options := replace(options, columns=without_sheet(options.columns)))
        chosen = {name: at for name, at in found.items() if only is None or name in (*only, "time")}
        record = _convert(table, chosen, options)
        unused = [c.label for i, c in enumerate(table.columns) if c.label and i not in found.values()]
        record.attrs.update(table.attrs, unused_columns=unused)
        if isinstance(source, Path):
            record.attrs.update(source=str(source), sha256=sha256(source))
        return _move_to_origin(record, options.reference_point) if options.reference_point else record


def column_position(columns: Sequence[Column], wanted: str) -> int:
    exact = [i for i, c in enumerate(columns) if wanted in (c.label, c.name)]
    similar = [i for i, c in enumerate(columns) if c.label and plain(wanted) in (plain(c.label), plain(c.name))]
    if len(matches := exact or similar) == 1:
        return matches[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
        return int(wanted) - 1
    names = ", ".join(column.name for column in columns[:30] if column.name)
    raise InputError(
        f"--map: it has no single column '{wanted}'. Give a position from 1 to {len(columns)}"
        + (f", or one of: {names}" if names else "")
    )


def _find_channels(columns: Sequence[Column], options: ReadOptions) -> dict[str, int]:
    """The position of each channel's column."""
    if unknown := [name for name in options.columns if not channels.is_channel(name)]:
        raise InputError(f"--map: '{unknown[0]}' is not a channel. The channels are {channels.NAMES}")
    if unknown := [name for name in options.zero if name not in MOTIONS]:
        raise InputError(f"--zero: '{unknown[0]}' is not one of {', '.join(MOTIONS)}")
    found = {name: column_position(columns, wanted) for name, wanted in options.columns.items()}
    if len(set(found.values())) < len(found):
        raise InputError("--map gives one column to two channels")
    candidates: dict[str, list[tuple[int, int]]] = {}
    for position, column in enumerate(columns):
        known = channels.recognise(column.name)
        # OpenFAST fills a channel that it could not compute with zeros, and says so in place of the unit.
        if known and known[0] not in found and position not in found.values() and "NVALI" not in column.unit.upper():
            candidates.setdefault(known[0], []).append((known[1], position))
    if {"surge", "sway", "yaw"} & {*found, *candidates, *options.zero}:
        candidates = {name: ranked for name, ranked in candidates.items() if not channels.is_geographic(name)}
    for name, ranked in candidates.items():
        (rank, position), *others = sorted(ranked)
        if others and others[0][0] == rank:
            raise InputError(
                f"columns {position + 1} and {others[0][1] + 1} are both {name}. Choose with --map {name}=POSITION"
            )
        found[name] = position

    if not found:
        labels = ", ".join(column.label for column in columns[:12] if column.label)
        raise InputError(
            (f"none of its columns ({labels}) is a known channel" if labels else "it has no header")
            + ". Name the columns, as in --map time=1,surge=2, and give their units, as in --unit time=s,surge=m"
        )
    if "time" not in found and options.rate is None:
        raise InputError("it has no time column. Name it with --map time=COLUMN, or give --rate HZ")
    return {name: found[name] for name in sorted(found, key=channels.in_order) if name not in options.zero}


def _unit(name: str, column: Column, options: ReadOptions) -> tuple[str, float]:
    """A channel's unit, and its size in SI."""
    given = {plain(key): unit for key, unit in options.units.items()}
    unit = given.get(plain(name)) or given.get(plain(column.name)) or column.unit
    remedy = f"Give it with --unit {name}=UNIT, for example --unit {name}={quantity(name).file_unit}"
    if unit in ("", "-"):
        days = ". If it holds a spreadsheet's day numbers, such as 46095.4, format them as dates" * (name == "time")
        raise InputError(f"the unit of {name} is not stated. {remedy}{days}")
    try:
        return unit, si_factor(unit, quantity(name).si_unit)
    except InputError as error:
        raise InputError(f"{name}: {error}. {remedy}") from None


def _convert(table: Table, chosen: dict[str, int], options: ReadOptions) -> xr.Dataset:
    names = {plain(column.name) for column in table.columns}
    if unknown := [key for key in options.units if not channels.is_channel(key) and plain(key) not in names]:
        raise InputError(f"--unit: '{unknown[0]}' is neither a column nor one of {channels.NAMES}")
    dates = [i for i, c in enumerate(table.columns) if plain(c.name) == "date" and i not in chosen.values()][:1]
    cells = table.cells([*chosen.values(), *dates])
    if "time" in chosen and has_dates_alone(cells[chosen["time"]]):
        cells[chosen["time"]] = cells[chosen["time"]].str.strip(' \t"') + " 12:00:00"
    is_clock = "time" in chosen and has_clock(cells[chosen["time"]])
    numeric = {name: at for name, at in chosen.items() if not (name == "time" and is_clock)}
    units = {name: _unit(name, table.columns[at], options) for name, at in numeric.items()}
    numbers = parse_numbers(cells, {at: f"'{table.columns[at].label or at + 1}'" for at in numeric.values()})
    values = {
        name: (numbers[at] if name == "time" else without_missing_codes(numbers[at])) * units[name][1]
        for name, at in numeric.items()
    }

    stamps = None
    if is_clock:
        clock = cells[chosen["time"]]
        if dates and clock.iloc[0].strip().index(":") <= 2:
            clock = cells[dates[0]].str.strip() + " " + clock.str.strip()
        stamps = parse_timestamps(clock, options.date_order)
    logged = _seconds(stamps) if stamps is not None else values.pop("time", np.zeros(len(cells)))
    stamps = _second_clock(table, chosen, options) if stamps is None else stamps
    rows, time, is_evened = _mended_time(logged, values, options.rate, cells.index.to_numpy())

    values = {name: column[rows] for name, column in values.items()} | {
        name: np.zeros(len(time)) for name in options.zero
    }
    record = make_record(
        time - time[0] if is_clock and isinstance(stamps, pd.Series) else time,
        {name: values[name] for name in sorted(values, key=channels.in_order)},
    )
    if is_evened and not isinstance(stamps, pd.Series):
        record.coords[LOGGED_TIME] = ("time", logged[rows], {"units": "s"})
    for name, at in chosen.items():
        record[name].attrs.update(column=table.columns[at].name or str(at + 1))
        record[name].attrs.update(column_unit=units[name][0] if name in units else "clock")
    if isinstance(stamps, pd.Series):
        zone, own = (
            {} if stamps.dt.tz is None else {"zone": "UTC"},
            stamps.dt.tz_localize(None).to_numpy("datetime64[us]"),
        )
        moved = np.rint(1e6 * (time - logged[rows]) * (not is_evened)).astype("timedelta64[us]")
        record.coords["timestamp"] = ("time", own[rows] + moved, zone)
    return record


def _mended_time(
    logged: Floats, values: Mapping[str, Floats], rate: float | None, numbers: Integers
) -> tuple[Integers, Floats, bool]:
    """The rows to keep, their times, and whether those were only rid of jitter. `numbers` are the rows' in the file."""
    if rate is not None:
        if not 0 < rate < np.inf:
            raise InputError(f"--rate must be above 0 Hz, not {rate}")
        if np.ptp(logged) and abs(np.ptp(logged) * rate / len(logged) - 1) > 0.05 + 2 * rate / len(logged):
            raise InputError(f"--rate is {rate:g} Hz, but its {len(logged):,} rows span {np.ptp(logged):,.6g} s")
        return np.arange(len(logged)), logged[0] + np.arange(len(logged)) / rate, False
    rows = timing.rows_in_order(logged, values) if np.isfinite(logged).all() else np.arange(len(logged))
    ordered = {name: column[rows] for name, column in values.items()}
    is_kept = timing.sharing_a_time(logged[rows], ordered)
    for name, column in ordered.items():
        values[name][rows] = column
    time = timing.spread_out(logged[rows := rows[is_kept]])
    check_time(time, numbers[rows])
    even = timing.without_jitter(time, {name: column[is_kept] for name, column in ordered.items()})
    return rows, even, even is not time


def _second_clock(
    table: Table, chosen: dict[str, int], options: ReadOptions
) -> "pd.Series[pd.Timestamp] | Floats | None":
    """The timestamps that stand beside a time in seconds, as in our own outputs. Unreadable ones are left out."""
    for position, column in enumerate(table.columns):
        if plain(column.name) == "timestamp" and position not in chosen.values():
            with suppress(InputError):
                text = table.cells([*chosen.values(), position])[position]
                return parse_timestamps(text, options.date_order) if has_clock(text) else None
    return None


def _seconds(stamps: "pd.Series[pd.Timestamp] | Floats") -> Floats:
    if isinstance(stamps, pd.Series):
        return (stamps - stamps.iloc[0]).dt.total_seconds().to_numpy()
    return stamps


def _move_to_origin(record: xr.Dataset, point: tuple[float, float, float]) -> xr.Dataset:
    if not np.isfinite(point).all():
        raise InputError(f"--reference-point needs three finite numbers, not {point}")
    for name, values in zip(MOTIONS[:3], motion_at_origin(motions_of(record), point).T, strict=False):
        record[name] = record[name].copy(data=values)
    return record.assign_attrs(reference_point=list(point))
