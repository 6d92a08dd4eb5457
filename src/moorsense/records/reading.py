"""Read a file as a record: find each channel's column, convert the columns, and merge those with their own clocks."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from moorsense.arrays import Floats
from moorsense.errors import InputError, argument, concerning
from moorsense.files import sha256
from moorsense.records import channels
from moorsense.records.cells import has_clock, has_dates_alone, parse_numbers, parse_timestamps, without_missing_codes
from moorsense.records.channels import CODE, MOTIONS, QUALITIES, WIND, plain, quantity
from moorsense.records.clocks import repair
from moorsense.records.clocks.time_zones import in_utc
from moorsense.records.formats.choice import read_table
from moorsense.records.mending import mended
from moorsense.records.merging.joining import merge_instruments, with_wind_from
from moorsense.records.options import ReadOptions, without_sheet
from moorsense.records.record import GIVEN_AS_ZERO, LOGGED_TIME, make_record, name_of
from moorsense.records.table import Column, Table, column_position
from moorsense.records.units import si_factor

Source = Path | pd.DataFrame
_LEADS = (["roll"], MOTIONS, ["latitude"])
_log = logging.getLogger(__name__)


def read_record(
    path: Path | str | pd.DataFrame, options: ReadOptions | None = None, *, only: Collection[str] | None = None
) -> xr.Dataset:
    """Read a record of motion and tension, or a sensor log.

    Parameters
    ----------
    path : pathlib.Path, str or pandas.DataFrame
        A file in any format of docs/records.md, or a table with such headings as 'heave [m]'.
    options : ReadOptions, optional
        The columns, units, rate and other facts that the file does not state.
    only : collection of str, optional
        The channels to read. The others are not parsed, so their faults do not matter.

    Returns
    -------
    xarray.Dataset
        The channels in SI units (m, rad, N) over `time` [s], with NaN for a missing value. The motions are those of the
        origin. The coordinate `timestamp` is there if the file has dates.

    Raises
    ------
    InputError
        If the file cannot be read without a guess. The message gives the cause and the remedy.
    """
    source, options = Path(path) if isinstance(path, str) else path, options or ReadOptions()
    with concerning(source if isinstance(source, Path) else "the table"):
        return record_of(read_table(source, options), source, options, only=only)


def record_of(table: Table, source: Source, options: ReadOptions, *, only: Collection[str] | None = None) -> xr.Dataset:
    """Interpret a table that has been read from `source`, as `read_record` does."""
    return mended(_record(source, table, options, only, is_alone=True), options)


def read_part(path: Path, options: ReadOptions, *, only: Collection[str] | None = None) -> tuple[xr.Dataset, set[str]]:
    """Read one of several files, and pass over the options that are for the others.

    Return the record, whose motions are not yet `mended`, and the keys of the mapped columns and the units
    that applied to it.
    """
    with concerning(path):
        table, wanted = read_table(path, options), without_sheet(options.columns)
        names = {plain(text) for column in table.columns for text in (column.label, column.name)}
        names |= {str(position) for position in range(1, len(table.columns) + 1)}
        own = {name: label for name, label in wanted.items() if plain(label) in names or not channels.is_channel(name)}
        units = {key: unit for key, unit in options.units.items() if channels.is_channel(key) or plain(key) in names}
        if "telegrams" in table.attrs:  # whose format fixes their units
            units = {}
        record = _record(path, table, replace(options, columns=own, units=units), only, is_alone=False)
    return record.drop_vars(wanted.keys() - own.keys() - {"time"}, errors="ignore"), {*own, *units}


def _record(
    source: Source, table: Table, options: ReadOptions, only: Collection[str] | None, *, is_alone: bool
) -> xr.Dataset:
    """Make a record of a table, with the motions that are given as zero and the attributes that name its source."""
    found = _find_channels(table.columns, options)
    records = []
    for part in table.parts or [table]:
        chosen = found
        if table.parts:
            own = {name: table.columns[at] for name, at in found.items() if table.columns[at] in part.columns}
            chosen = {name: part.columns.index(column) for name, column in own.items()} | {"time": 0}
        chosen = {name: at for name, at in chosen.items() if only is None or name in (*only, "time")}
        for name in (*WIND, *channels.CURRENT, *QUALITIES, *channels.ACCELERATIONS, *channels.LINE_ANGLES):
            if name in chosen and name not in options.columns and not _is_readable(name, part, chosen[name], options):
                del found[name], chosen[name]
        records.append(_convert(part, chosen, options, is_alone=is_alone and not table.parts))
    record = with_wind_from(_merged(records))
    for name in options.zero:
        record[name] = (
            "time",
            np.zeros(record.sizes["time"]),
            {"units": quantity(name).si_unit, "comment": GIVEN_AS_ZERO},
        )
    if options.zero:
        record = record[sorted([str(name) for name in record], key=channels.in_order)]
    unused = [c.label for i, c in enumerate(table.columns) if c.label and i not in found.values()]
    record.attrs.update(table.attrs, unused_columns=unused)
    if isinstance(source, Path):
        record.attrs.update(source=str(source), sha256=sha256(source))
    for note in table.notes:
        _log.warning("%s: %s", name_of(record), note)
    return record


def _merged(records: list[xr.Dataset]) -> xr.Dataset:
    """Merge the parts of a file that have their own clocks, as the logs of separate instruments are.

    The rows are those of the part with the roll, or else with any motion, or else with the fixes, or else the longest.
    """
    records = [record for record in records if record.data_vars] or records[:1]
    records.sort(key=lambda one: (*(one.keys().isdisjoint(names) for names in _LEADS), -one.sizes["time"]))
    lead, *others = records
    if not others:
        return lead
    merged, used = merge_instruments(lead, others)
    if apart := [str(name) for number, other in enumerate(others) if number not in used for name in other]:
        raise InputError(f"{', '.join(apart)} and {next(iter(lead))} share no time. Check the clocks in the file")
    return merged


def _is_readable(name: str, table: Table, position: int, options: ReadOptions) -> bool:
    """Tell whether a column has a unit and numbers. One that only happens to bear a channel's name may have neither."""
    with suppress(InputError):
        _unit_of(name, table.columns[position], options)
        parse_numbers(table.cells([position]), {position: name})
        return True
    return False


def _mapped_channels(columns: Sequence[Column], options: ReadOptions) -> dict[str, int]:
    """Return the position of each column that the options map. Refuse options that name nothing known."""
    mapped, names = without_sheet(options.columns), {plain(column.name) for column in columns}
    if unknown := [name for name in mapped if not channels.is_channel(name)]:
        raise InputError(f"{argument('columns')}: '{unknown[0]}' is not a channel. The channels are {channels.NAMES}")
    if unknown := [name for name in options.zero if name not in MOTIONS]:
        raise InputError(f"{argument('zero')}: '{unknown[0]}' is not one of {', '.join(MOTIONS)}")
    if unknown := [key for key in options.units if not channels.is_channel(key) and plain(key) not in names]:
        raise InputError(f"{argument('units')}: '{unknown[0]}' is neither a column nor one of {channels.NAMES}")
    found = {name: column_position(columns, wanted) for name, wanted in mapped.items()}
    if len(set(found.values())) < len(found):
        raise InputError(f"{argument('columns')} gives one column to two channels")
    return found


def _find_channels(columns: Sequence[Column], options: ReadOptions) -> dict[str, int]:
    """Return the position of each channel's column: the mapped one, or else the one with the most trusted alias.

    A column with INVALID for its unit is passed over: OpenFAST fills a channel that it could not compute with zeros.
    Two equally good columns are refused, except for the wind and accelerations, which then stay unread.
    """
    found = _mapped_channels(columns, options)
    candidates: dict[str, list[tuple[int, int]]] = {}
    for position, column in enumerate(columns):
        known = channels.recognise(column.name)
        if known and known[0] not in found and position not in found.values() and "NVALI" not in column.unit.upper():
            candidates.setdefault(known[0], []).append((known[1], position))
    if {"surge", "sway", "yaw"} & {*found, *candidates, *options.zero}:
        candidates = {name: ranked for name, ranked in candidates.items() if not channels.is_geographic(name)}
    for name, ranked in candidates.items():
        (rank, position), *others = sorted(ranked)
        if not others or others[0][0] != rank:
            found[name] = position
        elif name not in (*WIND, *channels.CURRENT, *channels.ACCELERATIONS):
            choice = argument("columns", "POSITION", key=name)
            raise InputError(f"columns {position + 1} and {others[0][1] + 1} are both {name}. Choose with {choice}")
    if not found:
        labels = ", ".join(column.label for column in columns[:12] if column.label)
        fault = f"none of the file's columns ({labels}) is a known channel" if labels else "the file has no header"
        naming, unit = argument("columns", "2", key="surge"), argument("units", "m", key="surge")
        raise InputError(f"{fault}. Name each column, as in {naming}, and give its unit, as in {unit}")
    if "time" not in found and options.rate is None:
        naming = argument("columns", "COLUMN", key="time")
        raise InputError(f"the file has no time column. Name it with {naming}, or give {argument('rate', 'HZ')}")
    return {name: found[name] for name in sorted(found, key=channels.in_order) if name not in options.zero}


def _unit_of(name: str, column: Column, options: ReadOptions) -> tuple[str, float]:
    """Return a channel's unit and the size of that in SI. A unit that nobody states is refused, never guessed."""
    if quantity(name) is CODE:
        return "1", 1.0
    given = {plain(key): unit for key, unit in options.units.items()}
    unit = given.get(plain(name)) or given.get(plain(column.name)) or column.unit
    example = argument("units", quantity(name).file_unit, key=name)
    remedy = f"Give it with {argument('units', 'UNIT', key=name)}, for example {example}"
    if unit in ("", "-"):
        days = ". If it holds a spreadsheet's day numbers, such as 46095.4, format them as dates"
        raise InputError(f"the unit of {name} is not stated. {remedy}{days if name == 'time' else ''}")
    try:
        return unit, si_factor(unit, quantity(name).si_unit)
    except InputError as error:
        raise InputError(f"{name}: {error}. {remedy}") from None


def _clock_text(cells: pd.DataFrame, time_at: int, dates: list[int]) -> "pd.Series[str] | None":
    """Return the time column as text, with any date column in front. It is None if time is a number."""
    text = cells[time_at]
    if has_dates_alone(text):
        return text.str.strip(' \t"') + " 12:00:00"
    if not has_clock(text):
        return None
    is_undated = text.iloc[0].strip().index(":") <= 2
    return cells[dates[0]].str.strip() + " " + text.str.strip() if dates and is_undated else text


def _stamps_beside(table: Table, chosen: dict[str, int], options: ReadOptions) -> "pd.Series[Any] | Floats | None":
    """Parse the timestamps that stand beside a time in seconds, as in our own outputs. Unreadable ones are left out."""
    for position, column in enumerate(table.columns):
        if plain(column.name) == "timestamp" and position not in chosen.values():
            with suppress(InputError):
                text = table.cells([*chosen.values(), position])[position]
                return parse_timestamps(text, options.date_order) if has_clock(text) else None
    return None


def _convert(table: Table, chosen: dict[str, int], options: ReadOptions, *, is_alone: bool) -> xr.Dataset:
    """Make a record of a table's columns, which all share one clock.

    Parameters
    ----------
    table : Table
        The table.
    chosen : dict of str to int
        The position of each channel's column, in the order that the record is to have.
    options : ReadOptions
        The units, rate, date order and time zone that the file does not state.
    is_alone : bool
        Whether this is the only table that the options are for. If not, a rate is meant for the MRU's table, and for
        any other whose times do not increase.

    Returns
    -------
    xarray.Dataset
        The channels in SI units over `time` [s], with the coordinate `timestamp` if the table has dates.
    """
    dates = [i for i, c in enumerate(table.columns) if plain(c.name) == "date" and i not in chosen.values()][:1]
    cells = table.cells([*chosen.values(), *dates])
    clock = _clock_text(cells, chosen["time"], dates) if "time" in chosen else None
    numeric = {name: at for name, at in chosen.items() if name != "time" or clock is None}
    units = {name: _unit_of(name, table.columns[at], options) for name, at in numeric.items()}
    numbers = parse_numbers(cells, {at: f"'{table.columns[at].label or at + 1}'" for at in numeric.values()})
    logged = numbers[numeric.pop("time")] * units["time"][1] if "time" in numeric else np.zeros(len(cells))
    for column in (numbers[at] for at in numeric.values()):
        if not (column > table.overrange).any():  # a column that goes above that code is of a type that has none
            column[column == table.overrange] = np.nan
    values = {name: without_missing_codes(numbers[at]) * units[name][1] for name, at in numeric.items()}

    parsed = _stamps_beside(table, chosen, options) if clock is None else parse_timestamps(clock, options.date_order)
    stamps = in_utc(parsed, options.time_zone) if isinstance(parsed, pd.Series) else None
    if clock is not None:
        logged = np.asarray(parsed if stamps is None else (stamps - stamps.iloc[0]).dt.total_seconds())
    if options.rate is not None and (is_alone or "roll" in chosen or not (np.diff(logged) > 0).all()):
        kept = repair.at_rate(logged, options.rate)
    else:
        kept = repair.repaired(logged, values, cells.index.to_numpy())

    origin = 0 if clock is None or stamps is None else kept.time[0]
    record = make_record(kept.time - origin, {name: column[kept.rows] for name, column in values.items()})
    for name, at in chosen.items():
        record[name].attrs.update(column=table.columns[at].name or str(at + 1))
        record[name].attrs.update(column_unit=units[name][0] if name in units else "clock")
    if stamps is not None:
        own = stamps.dt.tz_localize(None).to_numpy("datetime64[us]")[kept.rows]
        moved = 0 if kept.is_evened else np.rint(1e6 * (kept.time - logged[kept.rows])).astype("timedelta64[us]")
        record.coords["timestamp"] = ("time", own + moved, {} if stamps.dt.tz is None else {"zone": "UTC"})
        record.attrs.update(stamps.attrs)
    elif kept.is_evened:
        record.coords[LOGGED_TIME] = ("time", logged[kept.rows], {"units": "s"})
    return record
