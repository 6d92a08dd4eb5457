"""Observed or hindcast tables of the weather, as their providers publish them."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from moorsense.errors import InputError, concerning
from moorsense.ocean.climate import SEA, SWELL, UNITS
from moorsense.ocean.weather_columns import Source, find_sources, read_columns, without_summaries
from moorsense.records.channels import MOTIONS, recognise
from moorsense.records.reading import read_table, without_sheet

_SMALLEST = 0.05  # m: a wave system below it is left out
_GAMMA = 3.3
_LONGEST = 100_000_000  # bytes
_WIND_SEA = {"hs": "sea_hs", "tp": "sea_tp", "wave_from": "sea_from"}


@dataclass(frozen=True, kw_only=True)
class Metocean:
    climate: pd.DataFrame
    """The usable rows, indexed by their numbers in the file."""
    notes: Sequence[str]
    """What was read from where, and what was left out."""

    def statistics(self) -> pd.DataFrame:
        """A row for each column that has values, with angles in degrees."""
        units = pd.Series(UNITS, name="unit")
        shown = (self.climate * units.map({"rad": math.degrees(1)}).fillna(1))[list(UNITS)].dropna(axis=1, how="all")
        figures = shown.agg(["count", "min", "median", "max"]).T
        return units.replace("rad", "deg").to_frame().join(figures, how="inner").rename_axis("name")


def is_metocean(path: Path, columns: Mapping[str, str]) -> bool:
    """Whether a file has wave heights and no motion. Long ones are taken for records, unread."""
    if "hs" in columns:
        return True
    with suppress(InputError, OSError):
        if path.stat().st_size < _LONGEST:
            own = read_table(path, columns).columns
            names = {known[0] for column in own if (known := recognise(column.name))}
            return names.isdisjoint(MOTIONS) and not {"hs", "sea_hs"}.isdisjoint(find_sources(own, {}, {}))
    return False


def _systems(sources: dict[str, Source], mapped: Mapping[str, str]) -> dict[str, Source]:
    """A wind sea with columns of its own is the first system. The totals then add nothing."""
    if {"hs", "sea_hs", "wave_relative"} <= sources.keys():  # from `seastate predict`, which omits faint systems
        sources = {name: source for name, source in sources.items() if not name.startswith(("sea_", "swell_"))}
    own = {total: sources[part] for total, part in _WIND_SEA.items() if part in sources and total not in mapped}
    return {name: source for name, source in (sources | own).items() if name in (*UNITS, "spread")}


def _usable(read: pd.DataFrame) -> pd.DataFrame:
    """Each row's whole wave systems, the first of them first, with defaults for their shape."""
    table = read.reindex(columns=[*UNITS, "spread"])
    table["spreading"] = table["spreading"].fillna((2 / table["spread"].clip(lower=0.05) ** 2 - 1).clip(lower=0.5))
    systems, is_whole = [], pd.Series(True, index=table.index)
    for columns in (list(SEA), list(SWELL.values())):
        system = table[columns].set_axis(list(SEA), axis="columns")
        system = system.fillna({"gamma": _GAMMA, "spreading": 10 + 15.0 * (system["tp"] >= 9)})
        is_there = system["hs"] >= _SMALLEST
        is_whole &= ~is_there | (system.notna().all(axis="columns") & (system["tp"] > 0))
        systems.append(system.where(is_there, axis=0))
    first, second = systems
    is_alone = first["hs"].isna()
    climate = first.mask(is_alone, second, axis=0).join(second.mask(is_alone, axis=0).rename(columns=SWELL))
    for pair in (["wind_speed", "wind_from"], ["current_speed", "current_to"]):
        climate[pair] = table[pair].where(table[pair].notna().all(axis="columns"), axis=0)
    return climate[is_whole & table["hs"].notna() & climate["hs"].notna()]


def read_metocean(
    path: Path | str | pd.DataFrame, *, columns: Mapping[str, str] | None = None, units: Mapping[str, str] | None = None
) -> Metocean:
    """`columns` and `units` say, for a name such as `hs`, what the file does not."""
    with concerning("the table" if isinstance(path, pd.DataFrame) else path):
        table = read_table(path if isinstance(path, pd.DataFrame) else Path(path), columns or {})
        columns = without_sheet(columns)
        sources, notes = _systems(find_sources(table.columns, columns or {}, units or {}), columns or {}), []
        for needed in (SEA, SWELL.values()) if sources.keys() & SWELL.values() else (SEA,):
            if missing := [name for name in list(needed)[:3] if name not in sources]:
                raise InputError(f"it has no {', '.join(missing)}. Name the column with --map {missing[0]}=COLUMN")
        for speed, bearing in (("wind_speed", "wind_from"), ("current_speed", "current_to")):
            if absent := [name for name in (speed, bearing) if name not in sources]:
                fault = f"it has no {' or '.join(absent)} (--map {absent[0]}=COLUMN)"
            else:
                fault = "" if sources[speed].unit else f"its speed has no unit (--unit {speed}=UNIT)"
            if fault:
                notes.append(f"There is no {speed.removesuffix('_speed')}: {fault}.")
                sources = {name: source for name, source in sources.items() if name not in (speed, bearing)}
        used = {source.position for source in sources.values()}
        cells = table.cells(sorted({0, *used}))
        cells = cells if 0 in used else without_summaries(cells)
        if (climate := _usable(read_columns(table.columns, cells, sources))).empty:
            raise InputError("no row has waves with a height, a period and a direction")
    origins = (
        f"{name} from {table.columns[s.position].name or s.position + 1}"
        + f" [{s.unit}]" * bool(s.unit)
        + ", reversed" * s.is_reversed
        for name, s in sources.items()
    )
    summary = f"{len(climate):,} of {len(cells):,} rows have waves. Read {'; '.join(origins)}."
    unused = [column.name for i, column in enumerate(table.columns) if column.name and i not in used]
    notes += [f"Columns not used: {', '.join(unused[:40])}."] if unused else []
    return Metocean(climate=climate, notes=[summary, *notes])
