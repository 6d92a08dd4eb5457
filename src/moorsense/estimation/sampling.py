"""Tell what kind of motion a record holds and how it is sampled, and check a log against its sensors."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import xarray as xr

from moorsense.arrays import Floats
from moorsense.errors import InputError, argument
from moorsense.estimation import observability
from moorsense.estimation.epochs import LONGEST_WINDOW, WINDOW
from moorsense.estimation.fusion import reading_delay
from moorsense.estimation.observability import Observation
from moorsense.estimation.smoothing.smoother import COARSE
from moorsense.floater.description import Installation
from moorsense.records.channels import ACCELERATIONS, MOTIONS
from moorsense.records.record import GIVEN_AS_ZERO, times_of, usual_step, values_or_nan
from moorsense.records.telegrams.sentences import SIGNS
from moorsense.sensors.description import Mru, Sensors
from moorsense.sensors.interpolation import wait_for
from moorsense.sensors.levels import Levels
from moorsense.sensors.readings import FURTHEST_FIX, check_sensors, sensor_channels, sensor_values
from moorsense.sensors.self_reports import check_maker

MIN_RATE, MAX_RATE = 0.5, 1000.0
"""[Hz], for whatever works on the waves. Below the first, they are aliased."""
DELAY = 4.8
"""[s] from a row of input to its tension, at 2 Hz and above. Slower records need more, to be interpolated."""
BLOCK = 0.5
"""[s] of rows that are smoothed together, from the same readings."""
STENCIL = 2
"""The samples to each side in the central difference for a fairlead's velocity."""
_LONGEST_LINE_STEP = 0.25
"""[s] between the positions that a line is led through. Motion that is sampled more slowly is interpolated."""
_LEAST_LAG, _LAG_STEPS = 2.0, 4
"""The least that the smoother looks ahead, in seconds and in steps, however long the rest of the delay is."""


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """How the motion comes in, which is all that a later stage has to know before it gets any."""

    step: float
    """[s] between two samples of the motion, or of the MRU in a sensor log, or without one of the first antenna."""
    is_log: bool
    wait: float = 0.0
    """[s] from a measurement until all has been logged that its reading needs."""
    delay: float = 0.0
    """[s] by which the motion estimate follows its input."""
    window: float = WINDOW
    """[s] of readings from which the sensors' errors are identified."""
    is_smoothed: bool = False
    observations: tuple[Observation, ...] = (Observation.MEASURED,) * 6
    """What the record as a whole shows of each motion."""

    @classmethod
    def of_motions(cls, installation: Installation, step: float) -> Self:
        """Describe records that hold the six motions, every `step` seconds."""
        sampling = cls(step=step, is_log=False)
        return sampling._smoothed() if 0.99 * MIN_RATE <= 1 / step <= 1.01 * MAX_RATE else sampling

    @classmethod
    def of_log(cls, installation: Installation) -> Self:
        """Describe the logs of an installation's sensors."""
        sensors = check_sensors(installation.sensors, installation.heading)
        window = LONGEST_WINDOW if sensors.quality.accuracies[0] ** 2 > COARSE else WINDOW
        leader = sensors.motion_unit or sensors.antennas[0]
        return cls(step=1 / leader.rate, is_log=True, wait=reading_delay(sensors), window=window)._smoothed(
            max(map(wait_for, sensors.described)), 1.05 / min(one.rate for one in sensors.described)
        )

    def _smoothed(self, longest_wait: float = 0, longest_step: float = 0) -> Self:
        """Let the smoother look as far ahead as `DELAY` allows, and past the next sample of every sensor."""
        least = max(self.wait + max(_LEAST_LAG, _LAG_STEPS * self.step, longest_step + BLOCK), longest_wait + BLOCK)
        return replace(self, is_smoothed=True, delay=round(max(DELAY - self.line_delay, least), 6))

    def as_measured(self) -> Self:
        """Return the sampling for a use that needs no smoother. Six motions then have no delay."""
        return replace(self, is_smoothed=False, delay=self.delay if self.is_log else 0.0)

    @property
    def line_step(self) -> float:
        """The time [s] between the positions that a dynamic line is led through."""
        return self.step / math.ceil(self.step / _LONGEST_LINE_STEP - 1e-6)

    @property
    def points(self) -> int:
        """The samples in the polynomial that interpolates to those. It must be of high order for a slow record."""
        return 4 if self.line_step == self.step else 6 if self.step < 0.51 else 12 if self.step < 1.1 else 20

    @property
    def line_delay(self) -> float:
        """The time [s] that a dynamic line looks ahead: to interpolate, for its velocity, and to return to the rows."""
        return self.points // 2 * self.step + (STENCIL + 1) * self.line_step

    def check_rate(self, purpose: str) -> None:
        """Refuse motion that is too slow to show the waves, or implausibly fast, for the named purpose."""
        if not 0.99 * MIN_RATE <= 1 / self.step <= 1.01 * MAX_RATE:
            raise InputError(
                f"the motion is sampled at {1 / self.step:.4g} Hz, and {purpose} needs {MIN_RATE:g} to {MAX_RATE:g} "
                "Hz. Check the unit of time. Only quasi-static works at any rate"
            )


def is_log(record: xr.Dataset, sensors: Sensors) -> bool:
    """Tell whether a record holds what sensors read, and not the motions of the origin."""
    has_telegrams = record.attrs.get("telegrams", "JSON") != "JSON"
    has_sensors = bool(sensors.described) or "latitude" in record or has_telegrams
    return has_sensors and not {"surge", "sway", "yaw"} & set(record)


def _check_altitude(log: xr.Dataset, altitude: Floats, sensors: Sensors, drafts: Sequence[float]) -> None:
    lift = Levels(drafts, sensors.unlogged, in_heave=False).push(log)
    above = float(np.nanmedian(altitude - sensors.antennas[0].position[2] - lift.rise - lift.tide))
    if abs(above) > 3 * math.hypot(np.median(lift.uncertainty), 2 * sensors.antennas[0].accuracy) + 1:
        raise InputError(
            f"the antenna's altitudes put the hull {above:+.1f} m from where it should float. Check that "
            "`origin.altitude` is on the receiver's geoid or ellipsoid. If the tide or the draft is the cause, give "
            "them, or raise `unlogged`"
        )


def check_signs(mru: Mru, telegram: str) -> None:
    """Refuse an MRU whose described signs are not those that its kind of telegram has."""
    if (signs := SIGNS.get(telegram)) and signs != (mru.roll_positive, mru.pitch_positive, mru.heave_positive):
        raise InputError(
            "{} telegrams have roll_positive: {}, pitch_positive: {} and heave_positive: {}. ".format(telegram, *signs)
            + "Give the floater's motion_unit those signs"
        )


def check_log(log: xr.Dataset, sensors: Sensors, heading: float | None, drafts: Sequence[float]) -> None:
    """Refuse a whole log that does not fit its sensors' description."""
    if mru := check_sensors(sensors, heading).motion_unit:
        check_signs(mru, log.attrs.get("telegrams", ""))
        check_maker(log, mru)
    accelerometers = {"the MRU's accelerometers": ACCELERATIONS} if sensors.has_accelerations else {}
    for name, channels in (sensor_channels(sensors) | accelerometers).items():
        if missing := [channel for channel in channels if channel not in log]:
            counts = f". Its telegrams: {log.attrs['telegram_counts']}" if "telegram_counts" in log.attrs else ""
            raise InputError(
                f"the log has no {' and '.join(missing)} of {name}. If that has a log of its own, give both files. "
                f"Otherwise name the column with {argument('columns', 'COLUMN', key=missing[0])}{counts}"
            )
    named, readings = sensor_channels(sensors).items(), sensor_values(log, sensors, heading or 0)
    for (name, channels), sensor, values in zip(named, sensors.described, readings, strict=True):
        if len(time := times_of(log)[np.isfinite(values).all(axis=1)]) >= 2:
            if (rate := 1 / usual_step(time)) < 0.8 * sensor.rate:
                raise InputError(f"{name} is logged at {rate:.3g} Hz, but described with {sensor.rate:g} Hz")
            if name == "antenna 1" and sensors.has_altitude:
                _check_altitude(log, values[:, 2], sensors, drafts)
        elif name.startswith("antenna") and all(log[channel].notnull().any() for channel in channels):
            raise InputError(
                f"no fix of {name} lies within {FURTHEST_FIX / 1e3:g} km of the origin. Check `sensors.origin`, and "
                "that the log has decimal degrees, negative to the south and the west, and any fix_quality of GGA"
            )
        elif not name.startswith("antenna") or len(sensors.antennas) == 1:
            raise InputError(f"the log has no rows with the {' and '.join(channels)} of {name}")


def sampling_of(record: xr.Dataset, installation: Installation, zero: Collection[str] = ()) -> Sampling:
    """Find how a record is sampled, and what it lacks. A sensor log is checked against the description of its sensors.

    `zero` names motions that were given as zero, if the record no longer says so itself.
    """
    if is_log(record, installation.sensors):
        check_log(record, installation.sensors, installation.heading, installation.drafts)
        return Sampling.of_log(installation)
    step, motion = usual_step(times_of(record)), np.column_stack([values_or_nan(record, name) for name in MOTIONS])
    is_zero = [
        name in zero or (name in record and record[name].attrs.get("comment") == GIVEN_AS_ZERO) for name in MOTIONS
    ]
    observations = observability.of_whole_record(motion, step, np.array(is_zero) & ~motion.any(axis=0))
    return replace(Sampling.of_motions(installation, step), observations=observations)
