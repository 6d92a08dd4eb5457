"""Read the time of each row of a metocean table: a timestamp, a date in parts, a time of day or seconds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from moorsense.errors import InputError, argument
from moorsense.records.cells import DateOrder, has_clock, parse_numbers, parse_timestamps
from moorsense.records.channels import plain, recognise
from moorsense.records.clocks.time_zones import in_utc
from moorsense.records.table import Table, column_position
from moorsense.records.units import si_factor

_DATE_PARTS = re.compile(r"(yy mm dd hh mm|yyyy mm dd hh( mm)?|year month day hour( minute)?)(?= |$)")
"""The names of leading columns that hold a date in parts, as in the files of NDBC's buoys."""


def _joined_dates(parts: pd.DataFrame, *, is_utc: bool) -> Any:
    """Make timestamps from columns of year, month, day, hour and perhaps minute. Those of NDBC are in UTC."""
    year, month, day, hour, *minute = (parts[i].astype(str).str.strip().str.removesuffix(".0") for i in parts)
    clock = hour + ":" + (minute[0].str.zfill(2) if minute else "00") + (":00Z" if is_utc else ":00")
    return parse_timestamps(year + "-" + month + "-" + day + " " + clock, None)


@dataclass(frozen=True, kw_only=True)
class TimeColumns:
    """The positions of a table's columns of `times`, and of those that hold a date in `parts`."""

    times: Sequence[int]
    parts: Sequence[int]

    @classmethod
    def of(cls, table: Table, mapped: str | None) -> Self:
        """Find the columns, or take the one that is `mapped`."""
        names = [plain(column.name) for column in table.columns]
        times = [i for i, name in enumerate(names) if (recognise(name) or ("",))[0] == "time"]
        dated = _DATE_PARTS.match(" ".join(names))
        parts = range(len(dated[0].split()) if dated else 0)
        return cls(times=[column_position(table.columns, mapped)] if mapped else times, parts=parts)

    @property
    def positions(self) -> list[int]:
        """The positions of all of them."""
        return [*self.parts, *self.times]

    def read(
        self, table: Table, cells: pd.DataFrame, unit: str, order: DateOrder | None, zone: str | None
    ) -> pd.DataFrame:
        """Read the cells as `timestamp`, `clock` [s of the day] or `time` [s]. `unit` is that of a bare number."""
        times: dict[str, Any] = {}
        dates = [i for i in self.times if plain(table.columns[i].name) == "date" and not has_clock(cells[i])]
        for position in (i for i in self.times if i not in dates or len(self.times) == 1):
            column, text = table.columns[position], cells[position]
            if has_clock(text):
                whole = cells[dates[0]].str.strip() + " " + text.str.strip() if dates else text
                stamps = parse_timestamps(whole, order)
                times.setdefault("timestamp" if isinstance(stamps, pd.Series) else "clock", stamps)
            elif unit or column.unit:
                seconds = parse_numbers(cells, {position: f"'{column.label}'"})[position]
                times.setdefault("time", seconds * si_factor(unit or column.unit, "s"))
            else:
                raise InputError(f"'{column.label}' has no unit. Give it with {argument('units', 's', key='time')}")
        if self.parts:
            times["timestamp"] = _joined_dates(cells[list(self.parts)], is_utc=plain(table.columns[0].name) != "year")
        if "timestamp" in times:
            times["timestamp"] = in_utc(times["timestamp"], zone)
        return pd.DataFrame(index=cells.index).assign(**times)
