"""Export what a monitor has stored: as a record, as a table, or for an assessment."""

import math
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np
import pandas as pd
import xarray as xr

from moorsense.arrays import Stack
from moorsense.errors import InputError, argument
from moorsense.integrity.archive.files import LazyRecord
from moorsense.integrity.archive.partitions import LONGEST_LEAD, LONGEST_TAIL
from moorsense.integrity.tables import tension_record
from moorsense.monitor.actions import Action
from moorsense.monitor.alarm_states import Alarm
from moorsense.monitor.config import MonitorConfig
from moorsense.monitor.storage.frames import with_timestamps
from moorsense.monitor.storage.store import Reader
from moorsense.records.channels import TENSION_INPUTS, in_order, is_on_a_line, quantity
from moorsense.records.merging.joining import with_wind_from
from moorsense.records.record import make_record
from moorsense.records.telegrams.stamps import microseconds
from moorsense.records.writing import as_text
from moorsense.seastate.windows import WINDOW

MAX_VALUES = 50_000_000
"""The most values in one export. This project's own choice: they take 400 MB of memory."""
_PART = 43_200
"""[s] of a database's motion that an assessment reads at a time."""
_LOGS: dict[str, tuple[type[Alarm] | type[Action], str]] = {"alarms": (Alarm, "raised_at"), "actions": (Action, "time")}
Stored = Literal["motion", "tension", "seastate"]
Block = TypeVar("Block", bound=Stack)


def _joined(blocks: Iterable[Block]) -> Block | None:
    """Join the blocks that the database holds, or refuse too many. Return None if they have no rows."""
    kept, values = [], 0
    for block in blocks:
        kept.append(block)
        values += sum(array.size for name, array in vars(block).items() if name != "time")
        if values > MAX_VALUES:
            span = f"{argument('start')} and {argument('end')}"
            raise InputError(f"the export has more than the limit of {MAX_VALUES:,} values. Shorten it with {span}")
    return kept[0].joined(kept) if sum(map(len, kept)) else None


def _motion(reader: Reader, start: float, end: float) -> xr.Dataset | None:
    query = "SELECT DISTINCT channels FROM motion WHERE first >= ? AND first < ?"
    stored = {name for (names,) in reader.rows(query, start - WINDOW, end) for name in names.split(",")}
    channels = sorted({name for name in stored if name in TENSION_INPUTS or is_on_a_line(name)}, key=in_order)
    frame = _joined(reader.motion(channels, start, end))
    return with_wind_from(frame.record(channels)) if frame else None


def _tension(reader: Reader, start: float, end: float) -> xr.Dataset | None:
    rows = _joined(reader.tensions(start, end))
    return tension_record(rows.time, [rows.tension, rows.low, rows.high], rows.flags, {}) if rows else None


def _seastate(reader: Reader, start: float, end: float) -> xr.Dataset | None:
    rows = reader.documents("seastates", start, end)
    if not rows:
        return None
    texts = {name: ("time", np.array([row[name] for row in rows], object)) for name in ("flag", "estimated_by")}
    names = [name for name in rows[-1] if name not in (*texts, "until")]
    figures = {n: np.array([row.get(n) for row in rows], float) * quantity(n).si_per_file_unit for n in names}
    return make_record(np.array([row["until"] - WINDOW / 2 for row in rows]), figures).assign(texts)


def _reader(config: MonitorConfig) -> Reader:
    if config.units:
        raise InputError(f"each unit of a farm has its own database. Name one with {argument('config', flag='--unit')}")
    return Reader(config.database)


def _span(reader: Reader, start: datetime | None, end: datetime | None) -> list[float]:
    """Return the start and the end [s] of a period on the database's clock."""
    origin = reader.meta("origin") or 0
    return [(microseconds(at) - origin) / 1e6 if at else sign * math.inf for at, sign in ((start, -1), (end, 1))]


def _dated(reader: Reader, what: Stored, start: float, end: float) -> xr.Dataset:
    record = {"motion": _motion, "tension": _tension, "seastate": _seastate}[what](reader, start, end)
    if record is None:
        raise InputError(f"{reader.path}: the database holds no {what} of that time")
    return with_timestamps(record, reader.meta("origin") or 0)


def stored_record(
    config: MonitorConfig, what: Stored = "motion", *, start: datetime | None = None, end: datetime | None = None
) -> xr.Dataset:
    """Read what a monitor has stored. The monitor may be running.

    Parameters
    ----------
    config : MonitorConfig
        The monitor's configuration, which names its database.
    what : {'motion', 'tension', 'seastate'}
        The raw motion [m, rad] as `assess` takes it, the fairlead tensions [N] with their prediction intervals, or
        the sea states with the columns of `predict_seastate`.
    start, end : datetime.datetime, optional
        The period to read. A time without a zone is in UTC. The default is all that is stored.

    Returns
    -------
    xarray.Dataset
        A record in SI, with timestamps in UTC. Its `time` [s] counts from the monitor's first row.
    """
    reader = _reader(config)
    return _dated(reader, what, *_span(reader, start, end))


def stored_log(
    config: MonitorConfig,
    what: Literal["alarms", "actions"],
    *,
    start: datetime | None = None,
    end: datetime | None = None,
) -> pd.DataFrame:
    """Read a monitor's alarms or its operators' actions. The monitor may be running.

    Parameters
    ----------
    config : MonitorConfig
        The monitor's configuration, which names its database.
    what : {'alarms', 'actions'}
        The log to read.
    start, end : datetime.datetime, optional
        The period in which they were raised or asked for. A time without a zone is in UTC.

    Returns
    -------
    pandas.DataFrame
        A row for each, with the fields of the API. No text in it passes for a spreadsheet's formula.
    """
    reader, (kind, clock) = _reader(config), _LOGS[what]
    texts = reader.rows(f"SELECT value FROM {what} ORDER BY rowid") if reader.has_table(what) else ()
    low, high = (microseconds(at) if at else sign * math.inf for at, sign in ((start, -1), (end, 1)))
    entries = (kind.model_validate_json(text) for (text,) in texts)
    rows = [one.model_dump(mode="json") for one in entries if low <= microseconds(getattr(one, clock)) < high]
    names = [*(name for name, field in kind.model_fields.items() if not field.exclude), *kind.model_computed_fields]
    return pd.DataFrame(rows, columns=names).map(lambda cell: as_text(cell) if isinstance(cell, str) else cell)


def stored_motion(path: Path, start: datetime | None, end: datetime | None) -> tuple[list[LazyRecord], dict[int, bool]]:
    """List a database's motion for the assessment of a period.

    Also return the lines that had failed before it began, and for each whether it was back in service by then.
    """
    reader = Reader(path)
    first, last = _span(reader, start, end)
    query = (
        f"SELECT min(first), max(last) FROM motion WHERE last >= ? AND first < ? GROUP BY CAST(first / {_PART} AS INT)"
    )
    parts = sorted(reader.rows(query, first - LONGEST_LEAD, last + LONGEST_TAIL))
    if not parts:
        raise InputError(f"{path}: the database holds no motion of that time")
    origin, first, records = reader.meta("origin") or 0, max(first, parts[0][0]), []
    for since, until in parts:
        name = f"{path}, from {np.datetime64(origin + round(1e6 * since), 'us').astype('datetime64[s]')}Z"
        records.append(LazyRecord(name=name, load=partial(_dated, reader, "motion", since, until + 1e-7)))
    failed = (one for one in reader.meta("losses") or () if one["at"] < first)
    return records, {one["line"]: (one["until"] or math.inf) <= first for one in failed}
