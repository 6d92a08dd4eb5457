"""Match a record's measured tensions to the lines of a mooring or model."""

import hashlib
import re
from collections.abc import Mapping

import numpy as np
import xarray as xr

from moorsense.records.channels import plain, tension_channel
from moorsense.records.record import measured_lines, motions_of, times_of


def measured_channels(record: xr.Dataset, moordyn_lines: Mapping[int, int | None]) -> dict[int, str]:
    """For each line, the record's channel that holds its fairlead tension.

    OpenFAST's FAIRTEN<N> counts MoorDyn lines, and one leg may consist of several. Where `moordyn_lines`
    says which N ends at each fairlead, those channels are matched by it. Others keep their numbers.
    """
    channels = {line: tension_channel(line) for line in measured_lines(record)}
    if not moordyn_lines:
        return channels
    by_moordyn = {n: name for n, name in channels.items() if is_moordyn_channel(record, n)}
    matched = {line: by_moordyn[n] for line, n in moordyn_lines.items() if n in by_moordyn}
    return dict(sorted((matched | {n: name for n, name in channels.items() if n not in by_moordyn}).items()))


def is_moordyn_channel(record: xr.Dataset, number: int) -> bool:
    column = record[tension_channel(number)].attrs.get("column", "")
    return re.fullmatch(rf"fairten0*{number}", plain(column)) is not None


def fingerprint(record: xr.Dataset, until: float) -> str:
    """SHA-256 of the times and motions up to `until` [s]."""
    time = times_of(record)
    return hashlib.sha256(np.column_stack([time, motions_of(record)])[time <= until].tobytes()).hexdigest()
