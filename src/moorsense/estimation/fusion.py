"""Turn what each sensor read into readings of the motions of the origin: its signs and its lever arm are taken out.

A GNSS fix can be rejected at four points, in this order:

1. `records.telegrams.nmea` drops a sentence with a wrong checksum, or whose status says that nothing was measured.
2. `records.telegrams.sequence.RowAssembler` drops a fix that is late, repeated, called invalid by $PSXN,20, or also
   given by a sentence that says more.
3. `sensors.readings.sensor_values` drops a fix beyond `FURTHEST_FIX`, or whose `fix_quality` is not a measured one.
4. `sensors.screening` drops a fix that is frozen or impossibly far from the last. It replaces a spike by its
   prediction. A jump is not dropped: its offset is taken out for 5 minutes, and then let in over 5 more.

A fix of poor quality is kept. For the first antenna, `sensors.self_reports` then adds to its uncertainty.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from moorsense.arrays import Floats
from moorsense.estimation.smoothing.identification import MotionSource
from moorsense.estimation.smoothing.smoother import SourceSeries
from moorsense.floater.description import Installation
from moorsense.records.frames import LEVERS, rotate
from moorsense.records.record import motions_of, times_of
from moorsense.sensors.causal_kernel import fresh_state, high_passed, running_mean
from moorsense.sensors.description import Sensors
from moorsense.sensors.interpolation import SensorSeries, wait_for
from moorsense.sensors.readings import acceleration_values, check_sensors, sensor_values
from moorsense.sensors.screening import Samples, Screen, unwrapped
from moorsense.sensors.self_reports import FixAccuracy, MruValidity

Level = Callable[[Floats], Any]
"""A function from times [s] to a level [m] at them."""
LEAK = 8.0
"""[s]: the time constant of the leaky integral of heave. It is about a wave period, which keeps slow errors small."""
_ACCELEROMETER_BIAS = 0.1
"""[m/s2]: the standard deviation of an accelerometer's constant error, which is that of one mounted 0.6 deg askew."""
_CLOSEST = 0.4
"""Of the usual step. A nearer sample is passed over: it came in a burst, so its time is wrong."""


class SixMotions:
    """Screens a record that already holds the six motions. Each is its own source."""

    def __init__(self, installation: Installation, step: float) -> None:
        quality, self._step = installation.sensors.quality, step
        self.sources = [
            MotionSource(motion=index, step=step, accuracy=accuracy, rate=rate)
            for index, (accuracy, rate) in enumerate(zip(quality.accuracies, quality.rates, strict=True))
        ]
        self._screen, self._latest = Screen(LEVERS, step=step, bearing=5), -math.inf
        self._new = self._waiting = self._screen.push(np.empty(0), np.empty((0, 6)))

    def add(self, chunk: xr.Dataset) -> None:
        """Screen the next rows."""
        new = self._screen.push(times_of(chunk), motions_of(chunk))
        self._new, self._waiting = Samples.joined([self._new, new]), Samples.joined([self._waiting, new])

    def readings(self, until: float, rise: Level, tide: Level) -> list[SourceSeries]:
        """Return each source's readings in all the rows that were added since."""
        new, self._new = self._new, self._new[:0]
        spacing, self._latest = np.diff(new.time, prepend=self._latest), new.time.max(initial=self._latest)
        new = new[spacing >= _CLOSEST * self._step]
        return [SourceSeries.of(new.time, values) for values in new.values.T]

    def at(self, time: Floats, rise: Floats) -> Samples:
        """Return the next rows."""
        rows, self._waiting = self._waiting[: len(time)], self._waiting[len(time) :]
        return rows


def reading_delay(sensors: Sensors) -> float:
    """Return the time [s] after a measurement by when all that is needed to refer it to the origin has been logged."""
    is_alone = len(sensors.antennas) == 1 and sensors.motion_unit
    waits = [one.latency if is_alone and one in sensors.antennas else wait_for(one) for one in sensors.described]
    return max(waits)


def mru_offset(sensors: Sensors, angles: Floats, rise: Floats) -> Floats:
    """Return how far (rows, 2) [m] the hull's angles move the point whose position is smoothed, beside the origin.

    That point is the origin, unless accelerations are used. Taking the MRU's own spares differentiating noisy angles.
    """
    if not (sensors.motion_unit and sensors.has_accelerations):
        return np.zeros((len(angles), 2))
    point = np.add(sensors.motion_unit.position, np.outer(rise, [0, 0, 1]))
    return (rotate(point, *angles.T) - point)[:, :2]


class Fusion:
    """Screens each sensor of a log, and refers its readings to the origin. What has no sensor is NaN.

    Without an MRU, a position stays that of its antenna.
    """

    def __init__(self, installation: Installation) -> None:
        self._sensors = sensors = check_sensors(installation.sensors, installation.heading)
        self._heading, self._gravity = installation.heading or 0.0, installation.mooring.water.gravity
        mru, compass = sensors.motion_unit, sensors.compass
        self._mru = SensorSeries(mru, LEVERS[2:5]) if mru else None
        self._compass = SensorSeries(compass, LEVERS[5:], may_repeat=True, bearing=0) if compass else None
        self._antennas = [SensorSeries(antenna, np.ones(2 + sensors.has_altitude)) for antenna in sensors.antennas]
        self._series = [series for series in (self._mru, self._compass, *self._antennas) if series]
        self._accelerometer = SensorSeries(mru, np.full(3, 0.1), may_repeat=True) if mru and mru.accelerations else None
        self._validity = MruValidity(mru) if mru else None
        self._accuracy = FixAccuracy(sensors.antennas[0]) if sensors.antennas else None
        self._of_readings, self._of_rows, self._integral = fresh_state(1), fresh_state(1), fresh_state(1)
        self._done, self._yaw, self.sources = -math.inf, 0.0, self._sources()

    def _sources(self) -> list[MotionSource]:
        """List the sources, in the order of `readings`."""
        sensors, quality, sources = self._sensors, self._sensors.quality, []

        def plain(motion: int) -> MotionSource:
            rate = quality.rates[motion]
            return MotionSource(motion=motion, step=1 / rate, accuracy=quality.accuracies[motion], rate=rate)

        if mru := sensors.motion_unit:
            cutoff = mru.cutoff if mru.heave_cutoff or sensors.has_altitude else math.inf  # else it is taken as it is
            heave = MotionSource(motion=2, step=1 / mru.rate, accuracy=mru.heave_accuracy)
            sources += [replace(heave, cutoff=cutoff, is_cutoff_known=bool(mru.heave_cutoff)), plain(3), plain(4)]
        if sensors.compass or sensors.antennas:
            sources.append(plain(5))
        if sensors.antennas:
            sources += [plain(0), plain(1)]
        if sensors.has_altitude:
            sources.append(MotionSource(motion=2, step=1 / quality.rates[0], accuracy=2 * quality.accuracies[0]))
        if mru and mru.accelerations:
            by_tilt = self._gravity * mru.tilt_accuracy * (mru.accelerations == "specific-force")
            accuracy, step = math.hypot(mru.acceleration_accuracy, by_tilt), 1 / mru.rate
            sources += [
                MotionSource(motion=k, step=step, accuracy=accuracy, derivative=2, bias=_ACCELEROMETER_BIAS)
                for k in range(2)
            ]
        return sources

    def add(self, chunk: xr.Dataset) -> None:
        """Screen the next rows of the log, and keep each sensor's samples."""
        readings, series = sensor_values(chunk, self._sensors, self._heading), self._series
        if self._accelerometer:
            readings, series = [*readings, acceleration_values(chunk)], [*series, self._accelerometer]
        is_invalid = self._validity.invalid_rows(chunk) if self._validity else slice(0)
        for one, values in zip(series, readings, strict=True):
            if one not in self._antennas:  # an MRU's status holds for its heading too
                values[is_invalid] = np.nan
            one.add(times_of(chunk), values)
        if self._accuracy:
            self._accuracy.add(chunk)

    def readings(self, until: float, rise: Level, tide: Level) -> list[SourceSeries]:
        """Return each source's next readings, up to the time `until` [s], by when all that they need was logged."""
        since, self._done, found = self._done, until, []
        if self._mru:
            own = self._mru.between(since, until)
            heave = self._heave(own, rise(own.time), self._of_readings)
            found += [SourceSeries.of(own.time, values) for values in (heave, *own.values[:, 1:].T)]
        fixes = self._fix_times(since, until)
        if self._compass:
            own = self._compass.between(since, until)
            found.append(SourceSeries.of(own.time, own.values[:, 0]))
        if self._antennas:
            antennas = [antenna.at(fixes) for antenna in self._antennas]
            angles = self._angles(fixes, antennas)
            position = self._position(antennas, angles.values, rise(fixes)).values
            position[:, :2] += mru_offset(self._sensors, np.nan_to_num(angles.values), rise(fixes))
            position[:, 2:] -= tide(fixes)[:, np.newaxis]
            yaw = [] if self._compass else [self._unwrapped(angles.values[:, 2])]
            found += [SourceSeries.of(fixes, values) for values in (*yaw, *position.T)]
        if self._accelerometer:
            own = self._accelerometer.between(since, until)
            found += [SourceSeries.of(own.time, values) for values in self._acceleration(own).T]
        return found

    def at(self, time: Floats, rise: Floats) -> Samples:
        """Interpolate the motions to the next times [s]. The origin is on the waterline that `rise` [m] gives."""
        antennas = [antenna.at(time) for antenna in self._antennas]
        if self._accuracy:
            antennas[0] = self._accuracy.applied_to(antennas[0])
        angles, motion, uncertainty = (
            self._angles(time, antennas),
            np.full((len(time), 6), np.nan),
            np.zeros((len(time), 6)),
        )
        motion[:, 3:], uncertainty[:, 3:], flags = angles.values, angles.uncertainty, angles.flags
        if antennas:
            position = self._position(antennas, angles.values, rise)
            axes, flags = position.values.shape[1], flags | position.flags
            motion[:, :axes], uncertainty[:, :axes] = position.values, position.uncertainty
        if self._mru and (mru := self._sensors.motion_unit):
            own = self._mru.at(time)
            motion[:, 2] = heave = self._heave(own, rise, self._of_rows)
            uncertainty[:, 2] += own.uncertainty[:, 0]
            if mru.heave_cutoff:  # its filter makes it run ahead of the waves
                integral = LEAK * running_mean(time, heave[:, np.newaxis], LEAK, self._integral)[:, 0]
                motion[:, 2] += math.sqrt(2) * math.tau / mru.heave_cutoff * integral
        for series in filter(None, (*self._series, self._accelerometer)) if len(time) else ():
            series.forget(min(time[-1], self._done))
        return Samples(time=time, values=motion, uncertainty=uncertainty, flags=flags)

    def _unwrapped(self, yaw: Floats) -> Floats:
        """Take the jumps of a whole turn out of the next readings of yaw [rad]."""
        is_known = np.isfinite(yaw)
        yaw[is_known] = unwrapped(yaw[is_known], self._yaw)
        self._yaw = np.append(self._yaw, yaw[is_known])[-1]
        return yaw

    def _fix_times(self, since: float, until: float) -> Floats:
        """Return the times [s] of the first antenna's fixes, and of the others' wherever it has none."""
        time = np.array([-np.inf, np.inf])
        for antenna, series in zip(self._sensors.antennas, self._antennas, strict=True):
            own = series.between(-np.inf, np.inf).time
            after = np.searchsorted(time, own)
            time = np.union1d(time, own[np.minimum(time[after] - own, own - time[after - 1]) > 0.75 / antenna.rate])
        return time[(time > since) & (time <= until) & np.isfinite(time)]

    def _lever_arm(self, point: ArrayLike, angles: Floats, rise: Floats) -> Floats:
        """Return the vectors (rows, 3) [m] from the origin to a point. An angle that has no sensor counts as 0."""
        has_sensor = [bool(self._mru)] * 2 + [bool(self._compass or self._antennas)]
        return rotate(np.add(point, np.outer(rise, [0, 0, 1])), *np.where(has_sensor, angles, 0).T)

    def _angles(self, time: Floats, antennas: list[Samples]) -> Samples:
        """Return roll, pitch and yaw [rad]. The yaw is from the compass, or else from the first two antennas."""
        angles, uncertainty, flags = (
            np.full((len(time), 3), np.nan),
            np.zeros((len(time), 3)),
            np.zeros(len(time), np.int64),
        )
        if self._mru:
            own = self._mru.at(time)
            angles[:, :2], uncertainty[:, :2], flags = own.values[:, 1:], own.uncertainty[:, 1:], own.flags
        if self._compass:
            own = self._compass.at(time)
            angles[:, 2:], uncertainty[:, 2:], flags = own.values, own.uncertainty, flags | own.flags
        elif antennas:
            first, second = (antenna.position for antenna in self._sensors.antennas[:2])
            angles[:, 2] = 0
            lines = (
                antennas[1].values - antennas[0].values,
                self._lever_arm(np.subtract(second, first), angles, 0 * time),
            )
            seen, unturned = (line[:, 0] + 1j * line[:, 1] for line in lines)
            angles[:, 2] = np.angle(seen * unturned.conj())
            uncertainty[:, 2] = (
                np.linalg.norm(antennas[0].uncertainty + antennas[1].uncertainty, axis=1) / self._sensors.baseline
            )
        return Samples(time=time, values=angles, uncertainty=uncertainty, flags=flags)

    def _position(self, antennas: list[Samples], angles: Floats, rise: Floats) -> Samples:
        """Return the origin's position [m]. An antenna counts by its inverse variance, so little if it has jumped."""
        described, axes = self._sensors.antennas, antennas[0].values.shape[1]
        origins = np.array([a.values for a in antennas]) - [
            self._lever_arm(a.position, angles, rise)[:, :axes] for a in described
        ]
        added = np.array([antenna.uncertainty for antenna in antennas])
        weights = np.isfinite(origins) / (added**2 + np.reshape([a.accuracy**2 for a in described], (-1, 1, 1)))
        weights /= np.where(weights.any(axis=0), weights.sum(axis=0), np.nan)
        position, uncertainty = (
            np.sum(weights * np.nan_to_num(origins), axis=0),
            np.nan_to_num(np.sum(weights * added, axis=0)),
        )
        flags = np.bitwise_or.reduce([antenna.flags for antenna in antennas])
        return Samples(time=antennas[0].time, values=position, uncertainty=uncertainty, flags=flags)

    def _heave(self, own: Samples, rise: Floats, state: Floats) -> Floats:
        """Return the origin's heave [m] as the MRU's filter would pass it, which holds back its slow rise by tilt."""
        mru = self._sensors.motion_unit
        assert mru
        unyawed = np.pad(own.values[:, 1:], ((0, 0), (0, 1)))
        tilted = self._lever_arm(mru.position, unyawed, rise)[:, 2:] - mru.position[2] - rise[:, np.newaxis]
        return own.values[:, 0] - high_passed(own.time, tilted, mru.cutoff, state)[:, 0]

    def _acceleration(self, own: Samples) -> Floats:
        """Return the MRU's horizontal acceleration (rows, 2) [m/s2] in earth axes, in which gravity has no part.

        The vertical one adds nothing, since the MRU makes its heave from that.
        """
        antennas = [] if self._compass else [antenna.at(own.time) for antenna in self._antennas]
        return self._lever_arm(own.values, self._angles(own.time, antennas).values, 0 * own.time)[:, :2]
