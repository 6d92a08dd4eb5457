"""The sensors on a floater. Values are SI; docs/sensors.md describes each field."""

import math
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from moorsense.arrays import Floats
from moorsense.descriptions import Angle, Coordinate, Description, Point, measured_in
from moorsense.records.channels import MAX_ANTENNAS

WANDER_TIME = 60.0
"""[s] over which a sensor's slow error is taken to be correlated. It is this project's assumption."""
_SHORTEST_BASELINE = 1.0
"""[m] between two antennas that give the heading. At 2 cm of error each, a shorter one is off by over 1.6 deg."""
_USUAL_CUTOFF = 300.0
"""[s]: the period assumed for an MRU's heave filter that is not described. It is far longer than any wave."""
_Metres = Annotated[float, measured_in("m"), Field(ge=0, le=100)]
_SmallAngle = Annotated[float, measured_in("rad", example="0.02 deg"), Field(ge=0, le=0.2)]


class Sensor(Description):
    """What all sensors have: a sampling rate [Hz] and a latency [s]."""

    rate: Annotated[float, measured_in("Hz"), Field(ge=0.5, le=1000)]
    latency: Annotated[float, measured_in("s"), Field(ge=0, le=10)] = 0.0
    """[s] from the instant that the sensor measures to the time in the log."""


class Mru(Sensor):
    """A motion reference unit (MRU), which measures heave, roll and pitch at its `position` [m] in body axes."""

    position: Point
    roll_positive: Literal["port-up", "starboard-up"]
    pitch_positive: Literal["bow-up", "bow-down"]
    heave_positive: Literal["up", "down"]
    tilt_accuracy: _SmallAngle
    heave_accuracy: _Metres
    heave_cutoff: Annotated[float, measured_in("s"), Field(ge=30, le=3600)] | None = None
    """[s]: the period at which a second-order filter high-passes the MRU's heave."""
    maker: Literal["sbg", "trimble", "novatel", "other"] | None = None
    """The maker decides which statuses in $PASHR and TSS1 are valid."""
    accelerations: Literal["specific-force", "kinematic"] | None = None
    """Whether its logged accelerations include gravity, or not. Without this they are not used."""
    acceleration_accuracy: Annotated[float, measured_in("m/s^2"), Field(gt=0, le=1)] = 0.002
    """[m/s2]: the standard deviation of their error, without any constant bias or error in tilt."""

    @property
    def cutoff(self) -> float:
        """The period [s] of the heave filter, as described or else as usual."""
        return self.heave_cutoff or _USUAL_CUTOFF

    @property
    def signs(self) -> Floats:
        """The factors that turn the MRU's heave, roll and pitch into this project's signs."""
        agrees = (self.heave_positive == "up", self.roll_positive == "port-up", self.pitch_positive == "bow-down")
        return np.where(agrees, 1.0, -1.0)


class Antenna(Sensor):
    """A GNSS antenna at a `position` [m] in body axes."""

    position: Point
    accuracy: Annotated[_Metres, Field(gt=0)]
    """[m]: the standard deviation along each horizontal axis. That of its altitude is taken to be twice as large."""
    fix_quality: Literal[1, 2, 3, 4, 5, 9] | None = None
    """The GGA fix quality at which it has that accuracy. By default, the best kind of fix that the accuracy fits."""


class Compass(Sensor):
    """A gyrocompass or other source of heading, with its standard deviation `accuracy` [rad]."""

    accuracy: _SmallAngle
    offset: Angle = 0.0
    """[rad] that the compass reads above the true bearing of the x axis."""


class Origin(Description):
    """Where the floater's origin lies at rest, on WGS 84."""

    latitude: Annotated[Angle, Field(ge=-math.pi / 2, le=math.pi / 2)]
    longitude: Angle
    altitude: Coordinate | None = None
    """[m] on the antennas' own datum. Their altitudes are used only if it is given."""

    def earth_axes(self, latitude: Floats, longitude: Floats, heading: float) -> Floats:
        """Return x and y (samples, 2) [m] of positions [rad], for an x axis with the bearing `heading` [rad]."""
        from pyproj import Geod

        here = np.full_like(latitude, self.longitude), np.full_like(latitude, self.latitude)
        bearing, _, distance = Geod(ellps="WGS84").inv(*here, longitude, latitude, radians=True)
        return np.column_stack([distance * np.cos(heading - bearing), distance * np.sin(heading - bearing)])

    def geographic(self, points: Floats, heading: float) -> tuple[Floats, Floats]:
        """Return the latitudes and longitudes [rad] of points (samples, 2 or more) [m] in earth axes."""
        from pyproj import Geod

        x, y = points[:, :2].T
        here, bearing = (np.full_like(x, self.longitude), np.full_like(x, self.latitude)), heading - np.arctan2(y, x)
        longitude, latitude, _ = Geod(ellps="WGS84").fwd(*here, bearing, np.hypot(x, y), radians=True)
        return latitude, longitude


class LoadCells(Description):
    """The known errors of the load cells at the fairleads."""

    offsets: dict[int, Annotated[float, measured_in("N", example="40 kN")]] = Field(default_factory=dict)
    """[N] by line: what the cell reads above the tension."""
    clock_offset: Annotated[float, measured_in("s"), Field(ge=-86_400, le=86_400)] = 0.0
    """[s] by which their logger's clock is ahead of that of the motion."""


class Unlogged(Description):
    """The standard deviations [m] of draft and water level, for when a record does not give them."""

    draft: _Metres | None = None
    water_level: _Metres | None = None


@dataclass(frozen=True, kw_only=True)
class MotionQuality:
    """The accuracy and the sampling rate that the sensors give each of the six motions. NaN is unknown."""

    accuracies: Floats = field(default_factory=lambda: np.full(6, np.nan))
    """Standard deviations [m, rad]."""
    rates: Floats = field(default_factory=lambda: np.full(6, np.nan))
    """[Hz]"""


class Sensors(Description):
    """The sensors on a floater."""

    origin: Origin | None = None
    motion_unit: Mru | None = None
    antennas: Annotated[tuple[Antenna, ...], Field(max_length=MAX_ANTENNAS)] = ()
    compass: Compass | None = None
    datum: tuple[Coordinate, Coordinate] = (0.0, 0.0)
    """[m] that surge and sway read when the floater is at its origin."""
    load_cells: LoadCells = LoadCells()
    unlogged: Unlogged = Unlogged()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.compass and not (self.motion_unit or self.antennas):
            raise ValueError("a compass needs a motion_unit or an antenna beside it")
        if self.antennas and not self.origin:
            raise ValueError("antennas need the surveyed origin: its latitude and longitude at rest")
        if self.antennas and not self.compass and self.baseline < _SHORTEST_BASELINE:
            raise ValueError(f"the heading needs a compass, or two antennas at least {_SHORTEST_BASELINE:g} m apart")
        return self

    @property
    def described(self) -> list[Sensor]:
        """The MRU, the compass and the antennas, as far as there are any."""
        return [sensor for sensor in (self.motion_unit, self.compass, *self.antennas) if sensor]

    @property
    def baseline(self) -> float:
        """The distance [m] in plan between the first two antennas."""
        return math.dist(*(a.position[:2] for a in self.antennas[:2])) if len(self.antennas) > 1 else 0.0

    @property
    def has_altitude(self) -> bool:
        """Whether the antennas' altitudes are used."""
        return bool(self.antennas and self.origin and self.origin.altitude is not None)

    @property
    def has_accelerations(self) -> bool:
        """Whether the MRU's accelerations are used."""
        return bool(self.motion_unit and self.motion_unit.accelerations)

    @property
    def pivot(self) -> Point:
        """The point [m] whose position a log gives: the origin or, without an MRU, the middle of the antennas."""
        if self.motion_unit or not self.antennas:
            return 0.0, 0.0, 0.0
        x, y, z = np.mean([antenna.position for antenna in self.antennas], axis=0).tolist()
        return x, y, z

    @property
    def quality(self) -> MotionQuality:
        """The accuracies and rates of the fused motions."""
        mru, position, yaw, fix_rate = self.motion_unit, np.nan, np.nan, np.nan
        heave, tilt, rate = (mru.heave_accuracy, mru.tilt_accuracy, mru.rate) if mru else (np.nan,) * 3
        if self.antennas:
            fix_rate = min(a.rate for a in self.antennas)
            position = max(min(a.accuracy for a in self.antennas), 1e-3)  # antennas on one hull share their errors
            yaw = math.hypot(*(a.accuracy for a in self.antennas[:2])) / max(self.baseline, _SHORTEST_BASELINE)
        heave = math.hypot(heave if mru else 0, 2 * position) if self.has_altitude else heave
        yaw, heading_rate = (self.compass.accuracy, self.compass.rate) if self.compass else (yaw, fix_rate)
        if self.antennas:  # an error in an angle moves the origin about the antenna
            x, y, z = np.mean([antenna.position for antenna in self.antennas], axis=0)
            position = math.hypot(position, z * tilt if mru else 0, math.hypot(x, y) * yaw)
        rates = np.array([fix_rate, fix_rate, rate, rate, rate, heading_rate])
        return MotionQuality(accuracies=np.array([position, position, heave, tilt, tilt, yaw]), rates=rates)
