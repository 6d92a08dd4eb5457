"""From a file to a record: find each channel's column and bring it to SI."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from moorsense.arrays import Floats
from moorsense.errors import InputError, concerning
from moorsense.files import sha256
from moorsense.records import channels
from moorsense.records.cells import (
    DateOrder,
    has_clock,
    has_dates_alone,
    parse_numbers,
    parse_timestamps,
    without_missing_codes,
)
from moorsense.records.channels import MOTIONS, plain, quantity
from moorsense.records.delimited import read_delimited
from moorsense.records.frames import motion_at_origin
from moorsense.records.outb import read_outb
from moorsense.records.record import check_time, make_record, motions_of
from moorsense.records.table import Column, Table
from moorsense.records.telegrams.log_file import is_telegram_log, read_telegram_log
from moorsense.records.units import si_factor

_FORMATS: dict[str, Callable[[Path], Table]] = {".outb": read_outb}
_NOT_READ = (".xlsx", ".xls", ".ods", ".parquet", ".nc", ".zip", ".gz")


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
    """[Hz], for a file with no time column."""
    date_order: DateOrder | None = None
    reference_point: tuple[float, float, float] | None = None
    """The hull point [m] whose displacement surge, sway and heave are, if not the origin."""


def read_table(path: Path) -> Table:
    if path.suffix.lower() in _NOT_READ:
        raise InputError(f"{path.suffix} files cannot be read. Save it as CSV")
    return (_FORMATS.get(path.suffix.lower()) or (read_telegram_log if is_telegram_log(path) else read_delimited))(path)


def read_record(
    path: Path | str, options: ReadOptions | None = None, *, only: Collection[str] | None = None
) -> xr.Dataset:
    """Read OpenFAST output, delimited text or telegrams. With `only`, other channels are not even parsed."""
    path, options = Path(path), options or ReadOptions()
    with concerning(path):
        table = read_table(path)
        found = _find_channels(table.columns, options)
        chosen = {name: at for name, at in found.items() if only is None or name in (*only, "time")}
        record = _convert(table, chosen, options)
        unused = [c.label for i, c in enumerate(table.columns) if c.label and i not in found.values()]
        record.attrs.update(table.attrs, source=str(path), sha256=sha256(path), unused_columns=unused)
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
    if ("time" in found) == (options.rate is not None):
        raise InputError(
            "it has a time column, so --rate does not apply"
            if "time" in found
            else "it has no time column. Name it with --map time=COLUMN, or give --rate HZ"
        )
    return {name: found[name] for name in sorted(found, key=channels.in_order) if name not in options.zero}


def _unit(name: str, column: Column, options: ReadOptions) -> tuple[str, float]:
    """A channel's unit, and its size in SI."""
    given = {plain(key): unit for key, unit in options.units.items()}
    unit = given.get(plain(name)) or given.get(plain(column.name)) or column.unit
    remedy = f"Give it with --unit {name}=UNIT, for example --unit {name}={quantity(name).file_unit}"
    if unit in ("", "-"):
        raise InputError(f"the unit of {name} is not stated. {remedy}")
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
    time = _seconds(stamps) if stamps is not None else values.pop("time", None)
    if time is None:
        if not (options.rate and 0 < options.rate < np.inf):
            raise InputError(f"--rate must be above 0 Hz, not {options.rate}")
        time = np.arange(len(cells)) / options.rate
    check_time(time, cells.index)

    values |= {name: np.zeros(len(time)) for name in options.zero}
    record = make_record(time, {name: values[name] for name in sorted(values, key=channels.in_order)})
    for name, at in chosen.items():
        record[name].attrs.update(column=table.columns[at].name or str(at + 1))
        record[name].attrs.update(column_unit=units[name][0] if name in units else "clock")
    stamps = _second_clock(table, chosen, options) if stamps is None else stamps
    if isinstance(stamps, pd.Series):
        zone = {} if stamps.dt.tz is None else {"zone": "UTC"}
        record.coords["timestamp"] = ("time", stamps.dt.tz_localize(None).to_numpy("datetime64[us]"), zone)
    return record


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
