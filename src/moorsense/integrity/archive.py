"""Read each file of an archive once, and keep its numbers on disk for the passes that follow."""

import gc
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from moorsense.arrays import Floats
from moorsense.errors import InputError
from moorsense.floater.description import Installation
from moorsense.floater.sensing import step_of
from moorsense.records.channels import MOTION_INPUTS, tension_channel
from moorsense.records.joining import SLOWEST_CELL, is_tension_alone, readings_at
from moorsense.records.reading import ReadOptions, read_record
from moorsense.records.record import GAP_STEPS, check_tilt, motions_of, times_of, values_of, whole_rows
from moorsense.tension.estimator import check_rate
from moorsense.tension.reference import measured_channels

MAX_FILES = 100_000
_LARGE = 3_000_000  # bytes
Record = Path | str | xr.Dataset


@dataclass(frozen=True, kw_only=True)
class Source:
    """One file, or one record in memory."""

    name: str
    problem: str = ""
    """Why it is not used."""
    note: str = ""
    sha256: str = ""
    rows: int = 0
    first: float = 0.0
    last: float = 0.0
    """[s] on its own clock."""
    step: float = 0.0
    """[s], of its motion."""
    is_log: bool = False
    began: np.datetime64 | None = None
    """The timestamp of its first row."""
    is_utc: bool = False
    spool: Path = Path()
    """An array with a row for the time, and one for each of the channels."""
    channels: tuple[str, ...] = ()

    @property
    def has_motion(self) -> bool:
        return "roll" in self.channels


@dataclass(frozen=True, kw_only=True)
class Intake:
    installation: Installation
    reading: ReadOptions
    prepare: Callable[[xr.Dataset], xr.Dataset] | None
    """Puts levels into a record."""
    load_cells: bool
    scratch: Path


def listed(records: Sequence[Record], output: Path) -> list[tuple[str, Path | xr.Dataset]]:
    """By name. A folder stands for all the files in and under it, but for hidden ones and those in `output`."""
    found: list[tuple[str, Path | xr.Dataset]] = []
    for number, record in enumerate(records, 1):
        if isinstance(record, xr.Dataset):
            found.append((record.attrs.get("source", f"record {number}"), record))
        elif not (path := Path(record)).is_dir():
            if not path.exists():
                raise InputError(f"{path}: no such file or folder")
            found.append((str(path), path))
        elif path.resolve() == output.resolve():
            raise InputError(f"{path}: the results would lie among the records. Give -o another folder")
        else:
            is_inside = output.resolve().is_relative_to(path.resolve())
            for file in sorted(path.rglob("*")):
                is_hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
                if not (file.is_dir() or is_hidden or (is_inside and file.resolve().is_relative_to(output.resolve()))):
                    found.append((str(file), file))
    if not 0 < len(found) <= MAX_FILES:
        raise InputError(f"there are {len(found):,} files, and an assessment takes 1 to {MAX_FILES:,}")
    return [(name.encode(errors="replace").decode(), record) for name, record in found]


def _cells(record: xr.Dataset, installation: Installation, step: float) -> tuple[dict[str, Floats], str]:
    """The tensions that its load cells stand for, and why any are left out."""
    measured, described = measured_channels(record, installation.mooring.moordyn_lines), installation.sensors.load_cells
    if max(measured, default=0) > (count := len(installation.mooring.lines)):
        return (
            {},
            f"its load cells are not used: it has one for line {max(measured)}, and the floater has {count} lines",
        )
    time, longest = times_of(record), max(SLOWEST_CELL, GAP_STEPS * step)
    cells = {
        line: readings_at(time, time - described.clock_offset, values_of(record, name), longest)
        for line, name in measured.items()
    }
    slow = ", ".join(str(line) for line, values in cells.items() if np.isnan(values).all())
    return (
        {tension_channel(n): v - described.offsets.get(n, 0) for n, v in cells.items() if np.isfinite(v).any()},
        slow and f"the load cell of line {slow} is logged too seldom to show the waves",
    )


def _checked_motion(record: xr.Dataset, installation: Installation) -> tuple[bool, float]:
    """Whether it is a sensor log, and the step [s] of its motion."""
    if (step := step_of(record, installation)) is not None:
        check_tilt(times_of(record), motion := motions_of(record))
        if not whole_rows(motion).any():
            raise InputError("no row has all six motions")
    check_rate(interval := installation.feed(step).step, "an assessment")
    return step is None, interval


def _take_in(intake: Intake, number: int, name: str, given: Path | xr.Dataset) -> Source:
    only = None if intake.load_cells else MOTION_INPUTS
    record = given if isinstance(given, xr.Dataset) else read_record(given, intake.reading, only=only)
    time, is_log, interval, channels = times_of(record), False, 0.0, {}
    if not is_tension_alone(record):
        record = intake.prepare(record) if intake.prepare else record
        is_log, interval = _checked_motion(record, intake.installation)
        channels = {channel: values_of(record, channel) for channel in MOTION_INPUTS if channel in record}
    cells, note = _cells(record, intake.installation, interval) if intake.load_cells else ({}, "")
    if not (channels := channels | cells):
        raise InputError(note or "it has no motion")
    np.save(spool := intake.scratch / f"{number}.npy", numbers := np.array([time, *channels.values()]))
    stamps = record.coords.get("timestamp")
    return Source(
        name=name,
        note=note,
        sha256=hashlib.sha256(numbers.data).hexdigest() if isinstance(given, xr.Dataset) else record.attrs["sha256"],
        rows=len(time),
        first=float(time[0]),
        last=float(time[-1]),
        step=interval,
        is_log=is_log,
        began=None if stamps is None else stamps.values[0].astype("datetime64[us]"),
        is_utc=stamps is not None and "zone" in stamps.attrs,
        spool=spool,
        channels=tuple(channels),
    )


def take_in(intake: Intake, job: tuple[int, str, Path | xr.Dataset]) -> Source:
    try:
        return _take_in(intake, *job)
    except Exception as error:  # whatever is wrong with one file, the others are still assessed
        problem = str(error).encode(errors="replace").decode().removeprefix(f"{job[1]}: ")
        return Source(name=job[1], problem=problem[:1000] or type(error).__name__)
    finally:
        if isinstance(job[2], Path) and job[2].is_file() and job[2].stat().st_size > _LARGE:
            gc.collect()  # the text that pandas has searched stays in reference cycles
