"""Read a table of measured sea states, from a buoy, a hindcast or `seastate predict`, and find a half hour's row."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import xarray as xr

from moorsense.errors import InputError, argument, concerning
from moorsense.ocean.metocean_names import find_sources
from moorsense.ocean.metocean_times import TimeColumns
from moorsense.ocean.metocean_values import read_metocean_values, without_summaries
from moorsense.records.cells import DateOrder
from moorsense.records.channels import plain
from moorsense.records.formats.choice import read_table
from moorsense.records.options import ReadOptions, without_sheet
from moorsense.records.record import name_of, seconds_on
from moorsense.records.table import column_position
from moorsense.seastate.datasets.truth import LEAST_SHARE, PARTS
from moorsense.seastate.estimates import MAIN
from moorsense.seastate.windows import WINDOW

LabelTime = Literal["start", "middle", "end"]
_OF_PARTS = tuple(f"{part}_{name}" for part in PARTS for name in ("hs", "tp", "from"))
"""The columns that a table may have for the wind sea and the swell."""
_TO_MIDDLE = {"start": WINDOW / 2, "middle": 0, "end": -WINDOW / 2, None: 0}
"""[s] from a label's time to the middle of its half hour."""
_REACH = 1500.0
"""[s]: the furthest that a label may lie from a half hour's middle. This project's own choice."""
_CLEAR = 600.0
"""[s]: this near to the middle, a label is the half hour's own whatever its time marks. This project's own choice."""
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Labels:
    """Measured sea states, to fit on or to score against.

    Attributes
    ----------
    rows : pandas.DataFrame
        `hs` [m], `tp` [s], `wave_from` and `wave_relative` [rad], any figures of the wind sea and the swell, and any
        of `record`, `time` [s], `clock` [s of the day] and `timestamp`. The index numbers the file's rows.
    source : str
        The path of the file.
    time_marks : {'start', 'middle', 'end'} or None
        Which moment of its half hour a label's time is, if that was given.
    """

    rows: pd.DataFrame
    source: str
    time_marks: LabelTime | None = None

    @cached_property
    def _by_record(self) -> Mapping[Any, Any]:
        """Return the positions of the rows for each record's name, which is "" if the table names none."""
        names = self.rows.get("record", pd.Series("", self.rows.index))
        return self.rows.groupby(names.str.replace("\\", "/").str.removeprefix("./").str.casefold()).indices

    def of_record(self, record: xr.Dataset, owners: dict[str, str]) -> Self:
        """Select a record's labels, in order of their `time` [s] on its clock. One label for all of it has no time.

        A label names its record by any end of the path, with or without the suffix. `owners` has the record that
        took each name so far, and is updated. Only labels with timestamps can serve several records.
        """
        parts = PurePosixPath(name_of(record).replace("\\", "/").casefold()).parts
        ends = [PurePosixPath(*parts[first:]) for first in range(len(parts))]
        spellings = {str(name) for end in ends for name in (end, end.parent / end.stem)}
        names = sorted(spellings & self._by_record.keys()) if "record" in self.rows else [""]
        if not names:
            raise InputError("no label has this record's name")
        rows = self.rows.iloc[np.concatenate([self._by_record[name] for name in names])]
        if "timestamp" in rows and "timestamp" in record.coords:
            rows = rows.assign(time=seconds_on(record, rows["timestamp"]))
        elif others := [owners[name] for name in names if name in owners]:
            raise InputError(f"the labels could as well be those of {others[0]}. Name each in a column 'record'")
        elif "clock" in rows and "time" not in rows:
            if "timestamp" in record.coords:
                raise InputError("the labels have a time of day but no date. Give them a column 'date'")
            rows = rows.assign(time=rows["clock"])
        owners.update(dict.fromkeys(names, name_of(record)))
        if "time" in rows:
            rows = rows.dropna(subset="time").sort_values("time", kind="stable")
            if not rows["time"].is_unique:
                raise InputError(f"row {rows['time'].duplicated().idxmax()} has the time of an earlier label. Keep one")
        elif len(rows) > 1 or ("timestamp" in rows and "record" not in rows):
            cause = "the record has no timestamps" if "timestamp" in rows else "they have no time"
            raise InputError(f"the labels cannot be matched, since {cause}. Give them a column 'time [s]' or 'record'")
        return replace(self, rows=rows)

    def nearest(self, middle: float) -> "pd.Series[Any] | None":
        """Return the row of `of_record` for the half hour with this `middle` [s], if one is within reach."""
        if "time" not in self.rows:
            return self.rows.iloc[0]
        distance = np.abs(self.rows["time"].to_numpy() + _TO_MIDDLE[self.time_marks] - middle)
        if distance.min(initial=np.inf) > _REACH:
            return None
        if self.time_marks is None and distance.min() > _CLEAR and np.count_nonzero(distance < WINDOW - _CLEAR) > 1:
            raise InputError(
                f"the half hour around {middle:.12g} s lies between two labels. Say with "
                f"{argument('time_marks', flag='--label-time')} whether a label's time marks its start, middle or end"
            )
        return self.rows.iloc[int(distance.argmin())]


@contextmanager
def _with_label_options() -> Iterator[None]:
    """Make advice name the labels' own options, since on the command line the plain ones are for the records."""
    try:
        yield
    except InputError as error:
        raise InputError(re.sub("--(map|unit)", r"--label-\1", str(error))) from None


def _figures(read: pd.DataFrame) -> pd.DataFrame:
    """Return the figures of the whole sea, with the share of its variance in any wind sea and swell."""
    every = read.reindex(columns=[*MAIN, *_OF_PARTS])
    sea, swell = every["sea_hs"] ** 2, every["swell_hs"] ** 2
    if "hs" not in read:
        every["hs"] = (sea + swell) ** 0.5
    figures = every[list(MAIN)].mask(every[["hs", "tp"]].reindex(columns=list(MAIN)) == 0)
    wrong = read.index[np.fmax(sea, swell) > (1.05 * every["hs"] + 0.05) ** 2]
    if len(wrong):
        raise InputError(f"row {wrong[0]} has a wind sea or swell above its hs, which has to be that of the whole sea")
    share = (swell / (sea + swell)).fillna(swell / every["hs"] ** 2).fillna(1 - sea / every["hs"] ** 2).clip(0, 1)
    for part, own in zip(PARTS, (1 - share, share), strict=True) if share.notna().any() else ():
        figures[f"{part}_share"] = own
        for name in (f"{part}_tp", f"{part}_from"):
            figures[name] = every[name].where(own >= LEAST_SHARE)
    return figures


def read_labels(
    path: Path | str,
    *,
    columns: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    time_zone: str | None = None,
    grid_point: tuple[float, float] | None = None,
    time_marks: LabelTime | None = None,
) -> Labels:
    """Read a table of measured sea states, for `fit_seastate` or `compare_seastate`.

    Parameters
    ----------
    path : pathlib.Path or str
        A table with any of `hs`, `tp`, `wave_from` and `wave_relative`, and a time or a record's name in each row.
    columns : mapping, optional
        The file's column for a name such as `hs`, `time` or `record`, where it is not recognised.
    units : mapping, optional
        The unit for a name such as `hs` or `time`, where the file states none.
    date_order : str, optional
        The order of day and month in dates that could be read either way, as in `ReadOptions`.
    time_zone : str, optional
        The zone of timestamps that state none.
    grid_point : tuple of float, optional
        The latitude and longitude of the point to take from a gridded hindcast, as in `ReadOptions`.
    time_marks : {'start', 'middle', 'end'}, optional
        Which moment of its half hour a label's time is. It is needed where a half hour lies between two labels.

    Returns
    -------
    Labels
        The rows that have a height [m], a period [s] or a direction [rad].
    """
    if time_marks not in _TO_MIDDLE:
        raise InputError(f"a label's time marks the start, middle or end of its half hour, not '{time_marks}'")
    with concerning(path), _with_label_options():
        table = read_table(Path(path), ReadOptions(columns=columns or {}, grid_point=grid_point))
        columns, units = without_sheet(columns), dict(units or {})
        names, time_unit = [plain(column.name) for column in table.columns], units.pop("time", "")
        named = [i for i, name in enumerate(names) if name in ("record", "file", "filename")][:1]
        named = [column_position(table.columns, columns.pop("record"))] if "record" in columns else named
        clock = TimeColumns.of(table, columns.pop("time", None))
        sources = {n: s for n, s in find_sources(table.columns, columns, units).items() if n in (*MAIN, *_OF_PARTS)}
        if not sources:
            remedy = argument("columns", "COLUMN", key="hs")
            raise InputError(f"the table has none of {', '.join(MAIN)}. Name a column with {remedy}")
        used = {source.position for source in sources.values()} | set(named)
        is_named = 0 not in used or named == [0]  # so a word in the first column may name a load case
        cells = ((is_named and table.cells_with_footer) or table.cells)(sorted({0, *used, *clock.positions}))
        read = read_metocean_values(table.columns, cells if 0 in used else without_summaries(cells), sources)
        for note in (*table.notes, *read.notes):
            _log.warning("%s: %s", path, note)
        cells = cells.loc[read.rows.index]
        rows = _figures(read.rows).join(clock.read(table, cells, time_unit, date_order, time_zone))
        if named:
            rows["record"] = cells[named[0]].astype(str).str.strip(' \t"')
        rows = rows.dropna(subset=list(MAIN), how="all").drop_duplicates()
        if rows.empty:
            raise InputError("no row has a height, a period or a direction")
    return Labels(rows=rows, source=str(path), time_marks=time_marks)
