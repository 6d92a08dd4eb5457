"""A table of measured sea states, and the half hours of records that they belong to."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from moorsense.arrays import Floats
from moorsense.errors import InputError, concerning
from moorsense.ocean.climate import UNITS
from moorsense.ocean.weather_columns import find_sources, read_columns, without_summaries
from moorsense.records.cells import DateOrder, has_clock, parse_numbers, parse_timestamps
from moorsense.records.channels import plain, recognise
from moorsense.records.reading import column_position, read_table
from moorsense.records.record import name_of, timestamps_at
from moorsense.records.table import Table
from moorsense.records.units import si_factor
from moorsense.seastate.estimates import turned_round
from moorsense.seastate.examples import Case
from moorsense.seastate.truth import Systems, labels_of
from moorsense.seastate.windows import WINDOW, recorded_modes, windows

_FIGURES = ("hs", "tp", "wave_from", "wave_relative")
_SWELL = ("swell_hs", "swell_tp", "swell_from")
_RECORD = ("record", "file", "filename")
_DATE_PARTS = (
    ("yy", "mm", "dd", "hh", "mm"),
    ("yyyy", "mm", "dd", "hh", "mm"),
    ("year", "month", "day", "hour", "minute"),
)


@dataclass(frozen=True, kw_only=True)
class Labels:
    rows: pd.DataFrame
    """In SI: the figures, and any of `record`, `time` and `timestamp`. The index has the rows' numbers in the file."""
    source: str


@contextmanager
def _with_label_options() -> Iterator[None]:
    """--map and --unit are taken by the records, so advice about the labels names their own options."""
    try:
        yield
    except InputError as error:
        raise InputError(re.sub("--(map|unit)", r"--label-\1", str(error))) from None


def _times(table: Table, cells: pd.DataFrame, at: list[int], unit: str, order: DateOrder | None) -> dict[str, Any]:
    times: dict[str, Any] = {}
    dates = [i for i in at if plain(table.columns[i].name) == "date" and not has_clock(cells[i])]
    for position in (i for i in at if i not in dates or len(at) == 1):
        column, text = table.columns[position], cells[position]
        if has_clock(text):
            text = cells[dates[0]].str.strip() + " " + text.str.strip() if dates else text
            stamps = parse_timestamps(text, order)
            times.setdefault("timestamp" if isinstance(stamps, pd.Series) else "time", stamps)
        elif unit or column.unit:
            seconds = parse_numbers(cells, {position: f"'{column.label}'"})[position]
            times.setdefault("time", seconds * si_factor(unit or column.unit, "s"))
        else:
            raise InputError(f"the unit of '{column.label}' is not stated. Give it with --unit time=s")
    return times


def _figures(read: pd.DataFrame) -> pd.DataFrame:
    """With a swell, a table's first columns are those of the wind sea."""
    if "swell_hs" not in read:
        return read.reindex(columns=list(_FIGURES))
    if missing := [name for name in (*_FIGURES[:3], *_SWELL) if name not in read]:
        raise InputError(f"with a swell it also needs {missing[0]}. Name its column with --map {missing[0]}=COLUMN")
    climate = read.reindex(columns=list(UNITS))
    hs = np.hypot(climate["hs"].to_numpy(), climate["swell_hs"].fillna(0).to_numpy())
    with np.errstate(invalid="ignore"):
        labels = labels_of(Systems.of_climate(climate, np.zeros(len(read))), hs).set_index(read.index)
    bearings = {
        n.replace("relative", "from"): (math.pi - labels.pop(n)) % math.tau
        for n in labels.filter(like="relative").columns
    }
    return labels.assign(wave_relative=math.nan, **bearings).where(climate["hs"].notna(), axis=0)


def read_labels(
    path: Path | str,
    *,
    columns: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
) -> Labels:
    """`columns` and `units` say, for a name such as `hs`, `time` or `record`, what the file does not."""
    with concerning(path), _with_label_options():
        table, columns, units = read_table(Path(path)), dict(columns or {}), dict(units or {})
        names, time_unit = [plain(column.name) for column in table.columns], units.pop("time", "")
        placed = {
            "record": [i for i, name in enumerate(names) if name in _RECORD][:1],
            "time": [i for i, name in enumerate(names) if (recognise(name) or ("",))[0] == "time"],
        }
        placed |= {name: [column_position(table.columns, columns.pop(name))] for name in placed if name in columns}
        in_parts = range(5) if tuple(names[:5]) in _DATE_PARTS else ()
        found = find_sources(table.columns, columns, units)
        if not (
            sources := {name: s for name, s in found.items() if name in (*_FIGURES, *_SWELL, "gamma", "swell_gamma")}
        ):
            raise InputError(f"it has none of {', '.join(_FIGURES)}. Name a column with --map hs=COLUMN")
        used = {source.position for source in sources.values()}
        cells = table.cells(sorted({0, *used, *in_parts, *placed["record"], *placed["time"]}))
        cells = cells if 0 in (*used, *placed["record"]) else without_summaries(cells)
        rows = _figures(read_columns(table.columns, cells, sources))
        rows[["hs", "tp"]] = rows[["hs", "tp"]].where(rows[["hs", "tp"]] > 0)
        rows = rows.assign(**_times(table, cells, placed["time"], time_unit, date_order))
        if in_parts:
            year, month, day, hour, minute = (cells[i].str.strip() for i in in_parts)
            stamps = year + "-" + month + "-" + day + " " + hour + ":" + minute.str.zfill(2) + ":00"
            rows["timestamp"] = parse_timestamps(stamps + "Z" * (names[0][:2] == "yy"), None)  # NDBC's are in UTC
        if placed["record"]:
            rows["record"] = cells[placed["record"][0]].str.strip(' \t"')
        if (rows := rows.dropna(subset=list(_FIGURES), how="all").drop_duplicates()).empty:
            raise InputError("no row has a height, a period or a direction")
    return Labels(rows=rows, source=str(path))


def _spellings(source: str) -> set[str]:
    """The ends of a path, with and without its suffix."""
    parts = PurePosixPath(source.replace("\\", "/").casefold()).parts
    ends = [PurePosixPath(*parts[first:]) for first in range(len(parts))]
    return {str(end) for end in ends} | {str(end.parent / end.stem) for end in ends}


def _seconds(rows: pd.DataFrame, record: xr.Dataset) -> Floats | None:
    """The labels' times on the record's clock. None if one label holds for all of it."""
    if "timestamp" in rows and "timestamp" in record.coords:
        stamps = rows["timestamp"]
        if (stamps.dt.tz is None) == ("zone" in record["timestamp"].attrs):
            raise InputError("the timestamps have a time zone in only one of the two. Give it in both, or in neither")
        since = stamps.dt.tz_localize(None) - record["timestamp"].values[0]
        return since.dt.total_seconds().to_numpy() + record["time"].values[0]
    if "time" in rows:
        return rows["time"].to_numpy()
    if len(rows) > 1 or ("timestamp" in rows and "record" not in rows):
        cause = "the record has no timestamps" if "timestamp" in rows else "they have no time"
        raise InputError(f"the labels cannot be placed, since {cause}. Give them a column 'time [s]' or 'record'")
    return None


def _truth(row: Mapping[Any, Any], heading: float) -> dict[str, Any]:
    """With each direction in both forms, as far as the bow's bearing is known."""
    truth = {name: value for name, value in row.items() if name not in ("record", "time", "timestamp")}
    for name in [name for name in truth if name.endswith("_from")]:
        relative = name.replace("from", "relative")
        if math.isnan(truth[name]):
            truth[name] = turned_round(truth.get(relative, math.nan), heading)
        elif not math.isnan(heading):
            truth[relative] = turned_round(truth[name], heading)
    return truth


def labelled_cases(records: Iterable[xr.Dataset], labels: Labels, heading: float | None) -> Iterator[Case]:
    """Each half hour with the label nearest to its middle, if that is within half an hour."""
    names = labels.rows.get("record", pd.Series("", labels.rows.index))
    by_name = labels.rows.groupby(names.str.replace("\\", "/").str.removeprefix("./").str.casefold()).indices
    taken: dict[str, str] = {}
    for number, record in enumerate(records):
        with concerning(f"{name_of(record)} and {labels.source}"):
            keys = sorted(_spellings(name_of(record)) & by_name.keys()) if "record" in labels.rows else [""]
            if not keys:
                raise InputError("no label has this record's name")
            rows = labels.rows.iloc[np.concatenate([by_name[key] for key in keys])]
            is_dated = "timestamp" in rows and "timestamp" in record.coords
            if not is_dated and (others := [taken[key] for key in keys if key in taken]):
                raise InputError(f"its labels could as well be those of {others[0]}. Name each in a column 'record'")
            taken |= dict.fromkeys(keys, name_of(record))
            seconds = _seconds(rows, record)
            if seconds is not None and (twice := pd.Series(seconds, rows.index).dropna().duplicated()).any():
                raise InputError(f"row {twice.idxmax()} has the time of an earlier label, and other figures")
        with concerning(name_of(record)):
            for window in windows(record, recorded_modes(record)):
                distance = (
                    np.zeros(1) if seconds is None else np.nan_to_num(np.abs(seconds - window.middle), nan=np.inf)
                )
                if distance.min() <= WINDOW:
                    bow = math.nan if heading is None else heading - window.mean_yaw
                    truth = _truth(rows.iloc[distance.argmin()].to_dict(), bow) | {"run": number}
                    stamps = timestamps_at(record, np.array([window.middle]))
                    yield Case(window=window, truth=truth | {name: stamp.values[0] for name, stamp in stamps.items()})
