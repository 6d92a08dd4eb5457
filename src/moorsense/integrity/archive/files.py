"""Read each file of an archive once, and keep its numbers on disk for the passes that follow."""

import gc
import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import xarray as xr

from moorsense.arrays import Floats
from moorsense.errors import InputError, OutputError, argument
from moorsense.estimation.sampling import Sampling, check_log, is_log, sampling_of
from moorsense.floater.description import Installation
from moorsense.outputs import writing
from moorsense.records.channels import LINE_ANGLES, MOTION_INPUTS, WIND, is_on_a_line, tension_channel
from moorsense.records.clocks.time_zones import REPEATED_HOUR
from moorsense.records.formats.choice import CAMPAIGN, is_zarr_store
from moorsense.records.mending import mended
from moorsense.records.merging.joining import has_attitude, is_complete, is_tension_alone
from moorsense.records.options import ReadOptions
from moorsense.records.reading import read_part
from moorsense.records.record import (
    check_measured,
    check_tilt,
    complete_rows,
    has_values,
    make_record,
    motions_of,
    times_of,
    usual_step,
    values_of,
    values_or_nan,
)
from moorsense.sensors.readings import leading_channel, log_channels, without_silent
from moorsense.tension.measurements import own_cells

MAX_FILES = 100_000
"""More than ten years of hourly files."""
_LARGE = 3_000_000
"""The size [bytes] of a file after which memory is collected."""


@dataclass(frozen=True, kw_only=True)
class LazyRecord:
    """A record with a `name`, which is in memory only from the call of `load` until it has been cached."""

    name: str
    load: Callable[[], xr.Dataset]


Record = Path | str | xr.Dataset | LazyRecord
Named = tuple[str, Path | xr.Dataset | LazyRecord]


@dataclass(frozen=True, kw_only=True)
class ArchiveFile:
    """One file of an archive, or one record in memory, whose numbers are cached on disk."""

    name: str
    problem: str = ""
    """Why the file is not used."""
    note: str = ""
    sha256: str = ""
    rows: int = 0
    first: float = 0.0
    last: float = 0.0
    """[s] of the first and last rows, on the file's own clock."""
    step: float = 0.0
    """[s] between samples of the motion."""
    sampling: Sampling | None = None
    """The sampling of a record that gives all six motions."""
    began: np.datetime64 | None = None
    """The timestamp of its first row."""
    is_utc: bool = False
    cache: Path = Path()
    """An array with a row for the time, and one for each of the channels."""
    channels: tuple[str, ...] = ()
    unused_columns: tuple[str, ...] = ()
    is_partial: bool = False
    """It is the log of one instrument, and needs those of others to give all six motions."""
    leader: str = "roll"
    """The channel of the sensor that the floater's logs cannot do without."""
    lacks: str = ""
    """Why the log would be refused on its own, if a sensor was silent throughout it."""
    telegrams: str = ""
    """The kind that gives its attitude, if it is a log of them."""
    repeated_hour: float = 0.0
    """[s] by which it may be later, if it lies wholly in the hour that comes twice when the clocks go back."""
    mapped: frozenset[str] = frozenset()
    """The keys of the mapped columns and the units that it took."""

    @property
    def has_motion(self) -> bool:
        """Whether the file holds the six motions, an MRU's readings, or the fixes of a floater that has no MRU."""
        return "roll" in self.channels or self.leader in self.channels

    @property
    def is_log(self) -> bool:
        """Whether the file is a complete sensor log."""
        return bool(self.sampling and self.sampling.is_log)

    @property
    def is_dated(self) -> bool:
        """Whether the file is usable and has timestamps."""
        return self.began is not None and not self.problem

    @property
    def begins(self) -> float:
        """The time of the first row [s] since 1970, or 0 without timestamps."""
        return 0.0 if self.began is None else float(self.began.astype(np.int64)) / 1e6

    @property
    def ends(self) -> float:
        """The time of the last row [s], on the same clock."""
        return self.begins + self.last - self.first

    def record(self, start: float | None = None) -> xr.Dataset:
        """Load its channels: with its timestamps, or else on a clock that gives its first row the time `start`."""
        time, *values = np.load(self.cache, mmap_mode="r")
        attrs: dict[str, object] = {"source": self.name, "unused_columns": self.unused_columns}
        if self.telegrams:
            attrs["telegrams"] = self.telegrams
        clock = time if start is None else time - self.first + start
        record = make_record(clock, dict(zip(self.channels, values, strict=True)), **attrs)
        if self.began is None or start is not None:
            return record
        stamps = self.began + np.rint(1e6 * (time - self.first)).astype("timedelta64[us]")
        return record.assign_coords(timestamp=("time", stamps, {"zone": "UTC"} if self.is_utc else {}))


@dataclass(frozen=True, kw_only=True)
class ArchiveSettings:
    """What the reading of all files shares."""

    installation: Installation
    reading: ReadOptions
    prepare: Callable[[xr.Dataset], xr.Dataset] | None
    """A function that is applied to each record, such as one that adds levels."""
    load_cells: bool
    scratch: Path


def _files_under(folder: Path, output: Path | None) -> Iterator[Path]:
    """Yield the files in and under a folder. A campaign counts as one, so that it is named once."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.resolve() == output:
            continue
        if not path.is_dir() or is_zarr_store(path):
            yield path
        elif not path.is_symlink():
            yield from _files_under(path, output)


def list_files(records: Record | Sequence[Record], output: Path | None = None) -> list[Named]:
    """List records with their names. A folder stands for all files under it, but hidden ones and those in `output`."""
    found: list[Named] = []
    for number, record in enumerate([records] if isinstance(records, Record) else records, 1):
        if isinstance(record, xr.Dataset):
            found.append((record.attrs.get("source", f"record {number}"), record))
        elif isinstance(record, LazyRecord):
            found.append((record.name, record))
        elif not (path := Path(record)).is_dir() or (is_zarr_store(path) and output is None):
            if not path.exists():
                raise InputError(f"{path}: no such file or folder")
            found.append((str(path), path))
        elif is_zarr_store(path):
            raise InputError(f"{path}: {CAMPAIGN}")
        elif output and path.resolve() == output.resolve():
            remedy = f"Give {argument('folder', flag='-o')} elsewhere"
            raise InputError(f"{path}: the results would lie among the records. {remedy}")
        else:
            found += [(str(file), file) for file in _files_under(path, output and output.resolve())]
    if not 0 < len(found) <= MAX_FILES:
        raise InputError(f"there are {len(found):,} files, and an assessment takes 1 to {MAX_FILES:,}")
    return [(name.encode(errors="replace").decode(), record) for name, record in found]


def _line_sensors(record: xr.Dataset, installation: Installation) -> tuple[dict[str, Floats], str]:
    """Return the readings [N, rad] of a record's load cells and inclinometers, and why any are left out."""
    cells, count = own_cells(record, installation), len(installation.mooring.lines)
    found = {name: values_of(record, name) for name in LINE_ANGLES[:count] if has_values(record, name)}
    if (highest := max(cells, default=0)) > count:
        return found, f"the load cells are not used: there is one for line {highest}, and the floater has {count} lines"
    return found | {tension_channel(line): values for line, values in cells.items() if np.isfinite(values).any()}, ""


def _cached(
    settings: ArchiveSettings, key: str, name: str, record: xr.Dataset, channels: dict[str, Floats]
) -> ArchiveFile:
    time, stamps = times_of(record), record.coords.get("timestamp")
    numbers, cache = np.array([time, *channels.values()]), settings.scratch / f"{key}.npy"
    with writing(settings.scratch.parent):
        np.save(cache, numbers)
    return ArchiveFile(
        name=name,
        sha256=record.attrs.get("file_sha256") or hashlib.sha256(numbers.data).hexdigest(),
        rows=len(time),
        first=float(time[0]),
        last=float(time[-1]),
        began=None if stamps is None else stamps.values[0].astype("datetime64[us]"),
        is_utc=stamps is not None and "zone" in stamps.attrs,
        cache=cache,
        channels=tuple(channels),
        unused_columns=tuple(record.attrs.get("unused_columns", ()))[:12],
        leader=leading_channel(settings.installation.sensors),
        telegrams=record.attrs.get("telegrams", ""),
        repeated_hour=record.attrs.get(REPEATED_HOUR, 0.0),
    )


def _motion_inputs(record: xr.Dataset) -> dict[str, Floats]:
    return {channel: values_of(record, channel) for channel in (*MOTION_INPUTS, *WIND) if channel in record}


def _sampling(settings: ArchiveSettings, record: xr.Dataset) -> tuple[Sampling, str]:
    """Check a record. If it is a dated log whose only fault is a silent sensor, also return that fault."""
    installation = settings.installation
    try:
        return sampling_of(record, installation, settings.reading.zero), ""
    except InputError as error:
        if "timestamp" not in record.coords or not is_log(record, installation.sensors):
            raise
        check_log(record, without_silent(record, installation.sensors), installation.heading, installation.drafts)
        return Sampling.of_log(installation), str(error)


def checked_and_cached(settings: ArchiveSettings, key: str, name: str, record: xr.Dataset) -> ArchiveFile:
    """Check a whole record of motion and give it its levels. Any tensions in it are already those of its lines."""
    tensions = {str(channel): values.values for channel, values in record.items() if is_on_a_line(str(channel))}
    record = mended(record, settings.reading)
    record = settings.prepare(record) if settings.prepare else record
    sampling, lacks = _sampling(settings, record)
    if not sampling.is_log:
        check_measured(record)
        check_tilt(times_of(record), motion := motions_of(record))
        if not complete_rows(motion).any():
            raise InputError("no row has all six motions")
    sampling.check_rate("an assessment")
    logged = {n: values_or_nan(record, n) for n in log_channels(settings.installation.sensors) if lacks}
    file = _cached(settings, key, name, record, _motion_inputs(record) | logged | tensions)
    return replace(file, step=sampling.step, sampling=sampling, lacks=lacks)


def _read(settings: ArchiveSettings, number: int, name: str, given: Path | xr.Dataset | LazyRecord) -> ArchiveFile:
    given = given.load() if isinstance(given, LazyRecord) else given
    if isinstance(given, xr.Dataset):
        record, mapped = given, {*settings.reading.columns, *settings.reading.units}
        settings = replace(settings, reading=ReadOptions())
    else:
        record, mapped = read_part(
            given, settings.reading, only=None if settings.load_cells else (*MOTION_INPUTS, *WIND)
        )
        record.attrs["file_sha256"] = record.attrs["sha256"]
    is_alone = is_tension_alone(record)
    step = 0.0 if is_alone or not has_attitude(record) else usual_step(times_of(record))
    cells, note = _line_sensors(record, settings.installation) if settings.load_cells else ({}, "")
    motions = {} if is_alone else _motion_inputs(record)
    if is_complete(record, log_channels(settings.installation.sensors)) and not is_alone:
        own = record[list(motions)].assign({channel: ("time", values) for channel, values in cells.items()})
        source = checked_and_cached(settings, str(number), name, own)
    elif motions or cells:
        if not has_attitude(record):  # a roll that is only given as nil does not make it an MRU's log
            motions.pop("roll", None)
        source = _cached(settings, str(number), name, record, motions | cells)
        source = replace(source, is_partial=bool(motions), step=step)
    else:
        raise InputError(note or "the file has no motion")
    return replace(source, note=note, mapped=frozenset(mapped))


def unusable_file(name: str, error: Exception) -> ArchiveFile:
    """Mark a file as unusable, so that the others are still assessed. An `OutputError` is raised again."""
    if isinstance(error, OutputError):
        raise error
    problem = str(error).encode(errors="replace").decode().removeprefix(f"{name}: ")
    return ArchiveFile(name=name, problem=problem[:1000] or type(error).__name__)


def read_archive_file(settings: ArchiveSettings, job: tuple[int, str, Path | xr.Dataset | LazyRecord]) -> ArchiveFile:
    """Read and cache a numbered and named file. One that cannot be used comes back with its `problem`."""
    try:
        return _read(settings, *job)
    except Exception as error:
        return unusable_file(job[1], error)
    finally:
        if isinstance(job[2], Path) and job[2].is_file() and job[2].stat().st_size > _LARGE:
            gc.collect()  # the text that pandas has searched stays in reference cycles
            pa.default_memory_pool().release_unused()
