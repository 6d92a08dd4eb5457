"""What the monitor watches: the floater, its methods and its sensors, as settled at the start."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import xarray as xr

from moorsense.arrays import Floats
from moorsense.errors import InputError, concerning
from moorsense.estimation.sampling import Sampling, sampling_of
from moorsense.floater.description import Floater
from moorsense.floater.loading import load_floater
from moorsense.integrity.methods import Methods
from moorsense.monitor.config import MonitorConfig
from moorsense.monitor.storage.frames import OF_ANY_MOTION, OPTIONAL, with_timestamps
from moorsense.progress import Progress, silent
from moorsense.records.channels import ACCELERATIONS, MOTIONS, angle_channel, is_on_a_line, tension_channel
from moorsense.records.merging.joining import has_attitude, is_complete, merge_logs
from moorsense.records.reading import read_record
from moorsense.records.record import make_record, name_of
from moorsense.sensors.description import Sensors
from moorsense.sensors.readings import log_channels, sensor_channels, without_silent


def replayed_records(path: Path, sensors: Sensors) -> Iterator[xr.Dataset | InputError]:
    """Yield the records in a file or a folder, or why one cannot be read. Separate instruments' logs are merged."""
    files = sorted(p for p in path.iterdir() if p.is_file() and p.name[0] != ".") if path.is_dir() else [path]
    if not files:
        yield InputError(f"{path}: there are no files to replay")
        return
    parts, logged = list[xr.Dataset](), log_channels(sensors)
    for file in files:
        try:
            record = read_record(file)
        except InputError as error:
            yield error
            continue
        if not is_complete(record, logged):
            parts.append(record)
            continue
        if any(map(has_attitude, parts)):  # in which a sensor was silent, and which must not be overtaken
            yield from _merged(parts, logged)
            parts = []
        yield record
    yield from _merged(parts, logged)


def _merged(parts: Sequence[xr.Dataset], logged: Sequence[str]) -> Iterator[xr.Dataset | InputError]:
    try:
        yield from merge_logs(parts, logged)
    except InputError as error:
        yield error


def _stored_name(sensor: str) -> str:
    """Return a sensor's name in the API, the metrics and the stored alarms."""
    return "motion unit" if sensor == "the MRU" else sensor.removeprefix("the ")


def _sampling(config: MonitorConfig, floater: Floater) -> Sampling:
    """Find how the input is sampled: from a replay's first file, the configured rate, or the described sensors."""
    if replay := config.sources[0].replay:
        first = next(replayed_records(replay, floater.sensors))
        if isinstance(first, InputError):
            raise first
        with concerning(name_of(first)):
            return sampling_of(first, floater.installation)
    if config.rate:
        return Sampling.of_motions(floater.installation, 1 / config.rate)
    if not floater.sensors.described:
        raise InputError(
            f"{floater.name} needs `sensors` with a motion_unit or an antenna, as in docs/sensors.md. Or, if the six "
            "motions come as JSON, give their `rate`"
        )
    return Sampling.of_log(floater.installation)


@dataclass(frozen=True, kw_only=True)
class Site:
    """A configuration, with its floater and its models loaded and checked."""

    config: MonitorConfig
    methods: Methods
    sampling: Sampling
    sensors: dict[str, tuple[tuple[str, ...], float]]
    """The channels and the rate [Hz] of each sensor by its name, with any MRU first."""

    @classmethod
    def of(cls, config: MonitorConfig, progress: Progress = silent) -> Self:
        """Load all that a configuration names."""
        floater = config.placed(load_floater(config.floater))
        sampling, methods = _sampling(config, floater), Methods.of(floater, config.models, config, progress)
        for register in (register for source in config.sources for register in source.registers):
            if is_on_a_line(register.name) and int(register.name.rpartition("_")[2]) not in methods.lines:
                raise InputError(
                    f"a register is for {register.name}, but {floater.name} has {len(methods.lines)} lines"
                )
        if config.draft and not floater.installation.drafts:
            raise InputError(f"a draft is given, but {floater.name} does not say at which draft it is described")
        sensors = {"motion": (tuple[str, ...](MOTIONS), 1 / sampling.step)}
        if sampling.is_log:
            described = zip(sensor_channels(floater.sensors).items(), floater.sensors.described, strict=True)
            sensors = {_stored_name(name): (channels, sensor.rate) for (name, channels), sensor in described}
            if floater.sensors.has_accelerations:
                sensors["accelerometer"] = ACCELERATIONS, 1 / sampling.step
        return cls(config=config, methods=methods, sampling=sampling, sensors=sensors)

    @property
    def floater(self) -> Floater:
        """Return the floater."""
        return self.methods.floater

    @property
    def name(self) -> str:
        """Return the unit's name, or else the floater's."""
        return self.config.name or self.floater.name

    @property
    def is_a_replay(self) -> bool:
        """Tell whether the input is played from files."""
        return bool(self.config.sources[0].replay)

    @cached_property
    def channels(self) -> list[str]:
        """List the channels of a `Frame`, in the order of its columns."""
        own = [name for channels, _ in self.sensors.values() for name in channels]
        of_lines = [name(line) for name in (tension_channel, angle_channel) for line in self.methods.lines]
        return list(dict.fromkeys([*own, *(OPTIONAL if self.sampling.is_log else OF_ANY_MOTION), *of_lines]))

    def sampling_of(self, record: xr.Dataset) -> Sampling:
        """Check a part of the input against the sensors that it has. A silent one has an alarm of its own."""
        installation = self.floater.installation
        heard = installation.model_copy(update={"sensors": without_silent(record, installation.sensors)})
        return sampling_of(record, heard)

    @cached_property
    def limits(self) -> Floats:
        """Return the lower of `tension_limit` and the MBL over the safety factor [N] at each fairlead, or NaN."""
        own = [station.limit for station in self.methods.stations if station.name == "fairlead"]
        return np.fmin(own, self.config.tension_limit or np.nan)

    def clock(self, origin: int) -> xr.Dataset:
        """Make a record of one row, which ties the time 0 to the `origin` [us since 1970]."""
        return with_timestamps(make_record(np.zeros(1), {}), origin)
