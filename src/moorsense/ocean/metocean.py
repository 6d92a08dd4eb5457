"""Observed or hindcast tables of the weather, as their providers publish them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from moorsense.errors import InputError, concerning
from moorsense.ocean.climate import SEA, SWELL, UNITS
from moorsense.records.cells import looks_like_data, parse_numbers, without_missing_codes
from moorsense.records.channels import plain
from moorsense.records.reading import column_position, read_table
from moorsense.records.table import Column
from moorsense.records.units import si_factor

_UNITS = UNITS | {"spread": "rad"}
_NAMES = {name: name for name in _UNITS} | {"hm0": "hs", "peak period": "tp", "significant wave height": "hs"}
_NAMES |= {"hs swell": "swell_hs", "tp swell": "swell_tp"}
# A provider's own names imply its units. Each is known by the columns in its key.
_BUOY = {"wvht": "hs m", "dpd": "tp s", "wspd": "wind_speed m/s", "wdir": "wind_from deg"}
_BUOY |= {"mwd": "wave_from deg", "wvdir1": "wave_from deg", "spread": "spread deg", "wvspread1": "spread deg"}
_BUOY |= {"cvel1": "current_speed", "cspd1": "current_speed", "cdir1": "current_to deg"}
_NORA3 = {"hs": "hs m", "tp": "tp s", "pdir": "wave_from deg to"}
_NORA3 |= {"windspeed10m": "wind_speed m/s", "winddirection10m": "wind_from deg"}
_NORA3_SYSTEMS = {"hs": "", "tp": "", "pdir": "", "hssea": "hs m", "tpsea": "tp s", "thqsea": "wave_from deg to"}
_NORA3_SYSTEMS |= {"hsswell": "swell_hs m", "tpswell": "swell_tp s", "thqswell": "swell_from deg to"}
_PROVIDERS = {
    ("wvht", "dpd"): _BUOY,
    ("pdir", "thq"): _NORA3,
    ("hssea", "tpsea", "thqsea", "hsswell", "tpswell", "thqswell"): _NORA3 | _NORA3_SYSTEMS,
}
_RANGES = {"m": (0, 30), "s": (0, 40), "rad": (-math.tau - 1e-6, math.tau + 1e-6), "m/s": (0, 80), "1": (0, 1e4)}
_OWN_RANGES = {"gamma": (1, 20), "swell_gamma": (1, 20), "current_speed": (0, 5), "spread": (0, 1.5)}
_MISSING = (99.0, 99.9, 999.0, 999.9, 9999.0, 99999.0)
_SMALLEST = 0.05  # m: a wave system below it is left out
_GAMMA = 3.3


@dataclass(frozen=True, kw_only=True)
class Metocean:
    climate: pd.DataFrame
    """The usable rows, indexed by their numbers in the file."""
    notes: Sequence[str]
    """What was read from where, and what was left out."""


@dataclass(frozen=True, kw_only=True)
class _Source:
    position: int
    unit: str
    is_reversed: bool = False
    """It says where the waves go to."""


def _sources(columns: Sequence[Column], mapped: Mapping[str, str], units: Mapping[str, str]) -> dict[str, _Source]:
    if unknown := [name for name in (*mapped, *units) if name not in _UNITS]:
        raise InputError(f"'{unknown[0]}' is not one of {', '.join(_UNITS)}")
    present, meanings = {plain(column.name) for column in columns}, {plain(k): v for k, v in _NAMES.items()}
    for signature, names in _PROVIDERS.items():
        meanings |= names if present.issuperset(signature) else {}
    found = {name: (column_position(columns, wanted), "", False) for name, wanted in mapped.items()}
    taken = {position for position, _, _ in found.values()}
    for position, column in enumerate(columns):
        name, unit, sense = (*meanings.get(plain(column.name), "").split(), "", "", "")[:3]
        if name in found and name not in mapped:
            raise InputError(f"two of its columns are {name}. Choose with --map {name}=POSITION")
        if name and name not in mapped and position not in taken:
            found[name] = position, unit, sense == "to"
    return {
        name: _Source(position=at, unit=units.get(name) or columns[at].unit or implied, is_reversed=is_reversed)
        for name, (at, implied, is_reversed) in found.items()
    }


def _in_si(name: str, values: np.ndarray, source: _Source, rows: "pd.Index[int]") -> np.ndarray:
    si_unit, (low, high) = _UNITS[name], _OWN_RANGES.get(name) or _RANGES[_UNITS[name]]
    if si_unit != "1" and not source.unit:
        raise InputError(f"the unit of {name} is not stated. Give it with --unit {name}=UNIT")
    if si_unit == "1" and source.unit not in ("", "-", "1"):
        raise InputError(f"{name} is a bare number, not in {source.unit}. An angle of spread is --map spread=COLUMN")
    with concerning(name):
        factor = 1 if si_unit == "1" else si_factor(source.unit, si_unit)
    si = without_missing_codes(values) * factor
    is_outside = (si < low) | (si > high)
    if len(wrong := np.flatnonzero(is_outside & ~np.isin(values, _MISSING))):
        raise InputError(
            f"row {rows[wrong[0]]}: {name} is {values[wrong[0]]:g} {source.unit}, outside {low / factor:.3g} to "
            f"{high / factor:.3g}. Check its unit, or empty that cell"
        )
    si[is_outside] = np.nan
    return (si + math.pi * source.is_reversed) % math.tau if si_unit == "rad" else si


def _usable(read: pd.DataFrame) -> pd.DataFrame:
    """Each row's whole wave systems, the first of them first, with defaults for their shape."""
    table = read.reindex(columns=list(_UNITS))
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
    path: Path | str, *, columns: Mapping[str, str] | None = None, units: Mapping[str, str] | None = None
) -> Metocean:
    """`columns` and `units` say, for a name such as `hs`, what the file does not."""
    with concerning(path):
        table = read_table(Path(path))
        sources, notes = _sources(table.columns, columns or {}, units or {}), []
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
        labels = {source.position: f"'{table.columns[source.position].label}'" for source in sources.values()}
        cells = table.cells(sorted({0, *labels}))
        if 0 not in labels and looks_like_data(str(cells[0].iloc[0]).strip()):  # so 'Total' or 'Mean' is no weather
            cells = cells[[not str(first).strip()[:1].isalpha() or looks_like_data(first) for first in cells[0]]]
        numbers = parse_numbers(cells, labels)
        read = {name: _in_si(name, numbers[s.position], s, cells.index) for name, s in sources.items()}
        if (climate := _usable(pd.DataFrame(read, index=cells.index))).empty:
            raise InputError("no row has waves with a height, a period and a direction")
    origins = (
        f"{name} from {table.columns[s.position].name or s.position + 1}"
        + f" [{s.unit}]" * bool(s.unit)
        + ", reversed" * s.is_reversed
        for name, s in sources.items()
    )
    summary = f"{len(climate):,} of {len(cells):,} rows have waves. Read {'; '.join(origins)}."
    unused = [column.name for i, column in enumerate(table.columns) if column.name and i not in labels]
    notes += [f"Columns not used: {', '.join(unused[:40])}."] if unused else []
    return Metocean(climate=climate, notes=[summary, *notes])
