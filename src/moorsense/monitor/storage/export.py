"""Export what a monitor has stored as a record."""

import math
from collections.abc import Iterable
from datetime import datetime
from typing import Literal, TypeVar

import numpy as np
import xarray as xr

from moorsense.arrays import Stack
from moorsense.errors import InputError, argument
from moorsense.integrity.tables import tension_record
from moorsense.monitor.config import MonitorConfig
from moorsense.monitor.storage.frames import with_timestamps
from moorsense.monitor.storage.store import Reader
from moorsense.records.channels import TENSION_INPUTS, in_order, is_on_a_line, quantity
from moorsense.records.merging.joining import with_wind_from
from moorsense.records.record import make_record
from moorsense.records.telegrams.stamps import microseconds
from moorsense.seastate.windows import WINDOW

MAX_VALUES = 50_000_000
"""The most values in one export. This project's own choice: they take 400 MB of memory."""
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
    stored = {name for (names,) in reader.rows("SELECT DISTINCT channels FROM motion") for name in names.split(",")}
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
    reader = Reader(config.database)
    origin = reader.meta("origin") or 0
    span = ((microseconds(at) - origin) / 1e6 if at else sign * math.inf for at, sign in ((start, -1), (end, 1)))
    record = {"motion": _motion, "tension": _tension, "seastate": _seastate}[what](reader, *span)
    if record is None:
        raise InputError(f"{config.database}: the database holds no {what} of that time")
    return with_timestamps(record, origin)
