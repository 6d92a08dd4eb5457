"""The columns of a table of weather, by our names or by those of its provider."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from moorsense.errors import InputError, concerning
from moorsense.ocean.climate import UNITS
from moorsense.records.cells import looks_like_data, parse_numbers, without_missing_codes
from moorsense.records.channels import plain
from moorsense.records.reading import column_position
from moorsense.records.table import Column
from moorsense.records.units import si_factor

_UNITS = UNITS | {"spread": "rad", "wave_relative": "rad", "sea_hs": "m", "sea_tp": "s", "sea_from": "rad"}
_NAMES = {name: name for name in _UNITS} | {"hm0": "hs", "peak period": "tp", "significant wave height": "hs"}
_NAMES |= {"hs swell": "swell_hs", "tp swell": "swell_tp"}
# A provider's own names imply its units. Each is known by the columns in its key.
_BUOY = {"wvht": "hs m", "dpd": "tp s", "wspd": "wind_speed m/s", "wdir": "wind_from deg"}
_BUOY |= {"mwd": "wave_from deg", "wvdir1": "wave_from deg", "spread": "spread deg", "wvspread1": "spread deg"}
_BUOY |= {"cvel1": "current_speed", "cspd1": "current_speed", "cdir1": "current_to deg"}
_NORA3 = {"hs": "hs m", "tp": "tp s", "pdir": "wave_from deg to"}
_NORA3 |= {"windspeed10m": "wind_speed m/s", "winddirection10m": "wind_from deg"}
_NORA3_SYSTEMS = {"hssea": "sea_hs m", "tpsea": "sea_tp s", "thqsea": "sea_from deg to"}
_NORA3_SYSTEMS |= {"hsswell": "swell_hs m", "tpswell": "swell_tp s", "thqswell": "swell_from deg to"}
_PROVIDERS = {("wvht", "dpd"): _BUOY, ("pdir", "thq"): _NORA3, tuple(_NORA3_SYSTEMS): _NORA3 | _NORA3_SYSTEMS}
_RANGES = {"m": (0, 30), "s": (0, 40), "rad": (-math.tau - 1e-6, math.tau + 1e-6), "m/s": (0, 80), "1": (0, 1e4)}
_OWN_RANGES = {"gamma": (1, 20), "swell_gamma": (1, 20), "current_speed": (0, 5), "spread": (0, 1.5)}
_MISSING = (99.0, 99.9, 999.0, 999.9, 9999.0, 99999.0)


@dataclass(frozen=True, kw_only=True)
class Source:
    position: int
    unit: str
    is_reversed: bool = False
    """It says where the waves go to."""


def find_sources(columns: Sequence[Column], mapped: Mapping[str, str], units: Mapping[str, str]) -> dict[str, Source]:
    """`mapped` and `units` say what the file does not."""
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
        name: Source(position=at, unit=units.get(name) or columns[at].unit or implied, is_reversed=is_reversed)
        for name, (at, implied, is_reversed) in found.items()
    }


def _in_si(name: str, values: np.ndarray, source: Source, rows: "pd.Index[int]") -> np.ndarray:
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


def without_summaries(cells: pd.DataFrame) -> pd.DataFrame:
    """Less rows such as 'Total' or 'Mean', which stand in the place of a date or number in the first column."""
    if not looks_like_data(str(cells[0].iloc[0]).strip()):
        return cells
    return cells[[not str(first).strip()[:1].isalpha() or looks_like_data(first) for first in cells[0]]]


def read_columns(columns: Sequence[Column], cells: pd.DataFrame, sources: Mapping[str, Source]) -> pd.DataFrame:
    """In SI, under our names."""
    numbers = parse_numbers(cells, {s.position: f"'{columns[s.position].label}'" for s in sources.values()})
    return pd.DataFrame({n: _in_si(n, numbers[s.position], s, cells.index) for n, s in sources.items()}, cells.index)
