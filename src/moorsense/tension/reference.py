"""Match a record's measured tensions to the lines of a mooring or model."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import xarray as xr

from moorsense.descriptions import Description
from moorsense.errors import InputError
from moorsense.records.channels import MOTIONS, plain, tension_channel
from moorsense.records.record import measured_lines, name_of, times_of


class TrainingSource(Description):
    """A record that the model has seen, for training or validation."""

    name: str
    sha256: str
    """Of its times and motions, so that the same record is known again in another file."""
    until_s: float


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
    """SHA-256 of the times and the motions, or the sensors' readings, up to `until` [s]."""
    time, names = times_of(record), [name for name in (*MOTIONS, "latitude", "longitude") if name in record]
    return hashlib.sha256(
        np.column_stack([time, *(record[name] for name in names)])[time <= until].tobytes()
    ).hexdigest()


def training_source(record: xr.Dataset, end: float) -> TrainingSource:
    return TrainingSource(name=Path(name_of(record)).name, sha256=fingerprint(record, end), until_s=end)


def channels_to_learn(record: xr.Dataset, moordyn_lines: Mapping[int, int | None]) -> dict[int, str]:
    if record.attrs.get("mooring") == "quasi-static":
        raise InputError(f"{name_of(record)}: quasi-static tension lacks the dynamics that a model must learn")
    if not (channels := measured_channels(record, moordyn_lines)):
        raise InputError(f"{name_of(record)}: it has no tension to learn from. Name one with --map tension_1=COLUMN")
    return channels
