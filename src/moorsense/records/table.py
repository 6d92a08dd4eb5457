"""Define the table that each file format is read into: named columns that have not been interpreted yet."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from moorsense.errors import InputError, argument
from moorsense.records.channels import plain, recognise
from moorsense.records.units import is_same_unit, is_unit

MAX_BYTES = 1_000_000_000
"""The size [bytes] of the largest file. Our own limit, since reading text takes ten times its size in memory."""
MAX_COLUMNS = 5000
"""The most columns in a table. Our own limit, against a file that is no table at all."""
MAX_VALUES = 200_000_000
"""The most values in a binary file, which may be compressed. Our own limit: they take 1.6 GB of memory."""


@dataclass(frozen=True, kw_only=True)
class Column:
    """The heading of one column."""

    label: str
    """The heading as the file has it. It is empty if there is no header."""
    name: str
    """The heading without its unit."""
    unit: str
    standard_name: str = ""
    """The column's name by the CF conventions."""
    description: str = ""
    """What the file says of the column in words: its long name and comment, or a line above the header."""

    @classmethod
    def labelled(cls, label: str, unit: str = "") -> "Column":
        """Take the unit from 'surge [m]', 'surge (m)' or 'surge_m', unless the file gives it apart."""
        label, unit = label.strip()[:200], unit.strip().strip("[]()").strip()
        if match := re.fullmatch(r"(.*)[\[(]([^\[\]()]*)[\])]", label):
            own = match[2].strip()
            return cls(label=label, name=match[1].strip(" _"), unit=own if is_unit(own) or not unit else unit)
        match = re.fullmatch(r"(?i)(acc[a-z]*[ _.-]?[xyz])[ _/,.-]+(m?g|m[/_p]?s(?:\^?2|²))", label)
        if match and recognise(match[1]):  # whose units are no words, or mean something else in other columns
            return cls(label=label, name=match[1], unit=match[2])
        match = re.fullmatch(r"(.+)[ _/,.-]([^ _/,.-]+)", label)
        if match and not recognise(label) and is_unit(match[2]) and (unit in ("", "-") or is_same_unit(unit, match[2])):
            return cls(label=label, name=match[1].removesuffix(" in").strip(" _,"), unit=match[2])
        return cls(label=label, name=label, unit=unit)

    @property
    def channel(self) -> str:
        """The channel that the column's name stands for, or an empty string."""
        return (recognise(self.name) or ("",))[0]


@dataclass(frozen=True, kw_only=True)
class Table:
    """The columns of a file, whose cells are fetched only when they are needed."""

    columns: Sequence[Column]
    cells: Callable[[Sequence[int]], pd.DataFrame]
    """Fetch columns by position, as numbers or as text. The index holds the rows' numbers in the file."""
    attrs: Mapping[str, str | float] = field(default_factory=dict)
    """Any further facts from the file, which become the record's attributes."""
    notes: Sequence[str] = ()
    """What the user should know of how the file was read, in whole sentences."""
    parts: Sequence["Table"] = ()
    """One table for each clock, with its time first, if the file's channels were not all sampled together."""
    cells_with_footer: Callable[[Sequence[int]], pd.DataFrame] | None = None
    """Like `cells`, but with the closing rows that have a word in their first cell, for a table that is no record."""
    overrange: float = math.nan
    """The number that the logger writes for any reading that is too large to store."""

    @property
    def known_channels(self) -> set[str]:
        """The channels that the columns' names stand for."""
        return {column.channel for column in self.columns} - {""}


def column_position(columns: Sequence[Column], wanted: str) -> int:
    """Return the position, from 0, of the column that a user has named or has numbered from 1."""
    exact = [i for i, c in enumerate(columns) if wanted in (c.label, c.name)]
    similar = [i for i, c in enumerate(columns) if c.label and plain(wanted) in (plain(c.label), plain(c.name))]
    if len(exact or similar) == 1:
        return (exact or similar)[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
        return int(wanted) - 1
    names = ", ".join(column.name for column in columns[:30] if column.name)
    remedy = f"Give a position from 1 to {len(columns)}" + (f", or one of: {names}" if names else "")
    raise InputError(f"{argument('columns')}: the file has no single column '{wanted}'. {remedy}")


def check_size(rows: int, columns: int) -> None:
    """Refuse a table that has too many columns or values to hold in memory."""
    if columns > MAX_COLUMNS or rows * columns > MAX_VALUES:
        limits = f"The limits are {MAX_COLUMNS:,} columns and {MAX_VALUES:,} values"
        raise InputError(f"the file has {rows:,} rows of {columns:,} columns. {limits}, so split it")


def chosen_table(tables: Mapping[str, Table], wanted: str | None, kind: str) -> Table:
    """Pick the wanted one of a file's tables, or else the only one with known channels. `kind` is the format's word."""
    if wanted is not None:
        for name, table in tables.items():
            if name.casefold() == wanted.casefold():
                return table
        raise InputError(f"the file has no {kind} '{wanted}'" + (f", but {', '.join(tables)}" if tables else ""))
    named = {name: table for name, table in tables.items() if table.known_channels - {"time"}}
    named = named or {name: table for name, table in tables.items() if table.known_channels} or dict(tables)
    if len(named) > 1:
        choice = argument("columns", "NAME", key="sheet")
        raise InputError(f"the {kind}s {', '.join(named)} all hold tables. Choose one with {choice}")
    return next(iter(named.values()))
