"""The lines of a mooring, and their seabed. Values are SI; docs/floater-file.md describes each field."""

import math
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, Strict, model_validator

from moorsense.arrays import Floats
from moorsense.descriptions import Coefficient, Coordinate, Description, Length, Point, measured_in
from moorsense.mooring.line_types import Force, LineType
from moorsense.ocean.water import Water
from moorsense.records.frames import hull_points, rotate, turret_points

MAX_LINES = 100
"""The most lines of a mooring. This project's own limit, to bound memory and time."""
MAX_SEGMENTS = 100
"""The most segments of a line. This project's own limit, to bound memory and time."""
MAX_ELEMENTS = 1000
"""The most elements of a line, or of all lines that are joined. The dynamic kernel's arrays are sized for it."""
MAX_RETENSIONINGS = 200
"""The most re-tensionings of a line. This project's own limit, to bound memory and time."""
UNKNOWN_CURRENT = 1.0
"""The current [m/s] at the surface that intervals allow for by default. It is this project's own choice."""
_PRETENSION_ERROR = 0.02
"""The standard deviation of a measured pretension, as a share of it. It is this project's assumption."""

SignedForce = Annotated[float, measured_in("N", example="500 kN"), Field(ge=-1e12, le=1e12)]
Velocity = Annotated[float, measured_in("m/s"), Field(ge=-10, le=10)]
Name = Annotated[str, Field(min_length=1, max_length=100, coerce_numbers_to_str=True)]


class Seabed(Description):
    """A flat, elastic seabed. The defaults are MoorDyn's.

    Attributes
    ----------
    stiffness, damping : float
        The pressure on the line's diameter for each metre [Pa/m] and each m/s [Pa s/m] of penetration.
    axial_friction, lateral_friction : float
        The Coulomb coefficients along and across the line.
    slip_speed : float
        The speed [m/s] below which friction is viscous.
    """

    stiffness: Annotated[float, measured_in("Pa/m", example="3 MPa/m"), Field(ge=1, le=1e12)] = 3e6
    damping: Annotated[float, measured_in("Pa*s/m", example="300 kPa*s/m"), Field(ge=0, le=1e12)] = 3e5
    axial_friction: Coefficient = 0.0
    lateral_friction: Coefficient = 0.0
    slip_speed: Annotated[float, measured_in("m/s"), Field(gt=0)] = 0.005


class Attachment(Description):
    """A clump weight, a buoy or a constant force.

    Attributes
    ----------
    mass, volume : float
        The mass in air [kg], and the displaced volume [m3].
    drag_area, added_mass : float
        The drag coefficient times the area [m2], and the coefficient of added mass.
    height : float, optional
        The height [m] of a buoy, an upright prism about its point on the line. By default it is that of a cube.
    force : (float, float, float)
        A constant force [N] in earth axes.
    """

    mass: Annotated[float, measured_in("kg", example="12 t"), Field(ge=0, le=1e9)] = 0.0
    volume: Annotated[float, measured_in("m^3"), Field(ge=0, le=1e6)] = 0.0
    drag_area: Annotated[float, measured_in("m^2"), Field(ge=0, le=1e6)] = 0.0
    added_mass: Coefficient = 0.0
    height: Length | None = None
    force: tuple[SignedForce, SignedForce, SignedForce] = (0.0, 0.0, 0.0)

    @property
    def vertical_extent(self) -> float:
        """Return the height [m] over which it loses its buoyancy as it leaves the water."""
        return self.height or max(math.cbrt(self.volume), 1e-6)

    def wet_weight(self, water: Water) -> float:
        """Return the downward load [N] under water, with that of `force`. It is negative for a buoy."""
        return (self.mass - water.density * self.volume) * water.gravity - self.force[2]


class Segment(Description):
    """A uniform length of line.

    Attributes
    ----------
    type, length : LineType and float
        The chain, wire or rope, and its unstretched length [m].
    elements : int, optional
        The number of equal elements, in place of the mesh that the solver would choose.
    attachment : Attachment
        A clump weight, buoy or force at the end nearer the fairlead.
    joint : str, optional
        A name for that end. Lines that name the same joint meet there, and share all segments below it.
    """

    type: LineType
    length: Length
    elements: Annotated[int, Field(ge=1, le=MAX_ELEMENTS)] | None = None
    attachment: Attachment = Attachment()
    joint: Name | None = None


class Branch(Description):
    """Segments that lead to no fairlead of their own: to a second anchor, to another joint, or to a free end.

    Attributes
    ----------
    joint : str
        The name of the joint at which it starts.
    segments_from_joint : tuple of Segment
        The segments. Each has its attachment and its own `joint` at its far end. If the last names a joint that is
        named elsewhere, the branch ends there.
    anchor : (float, float, float), optional
        The anchor [m] at which it ends, in earth axes.
    """

    joint: Name
    segments_from_joint: Annotated[tuple[Segment, ...], Field(min_length=1, max_length=MAX_SEGMENTS)]
    anchor: Point | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        last = self.segments_from_joint[-1]
        if self.anchor and (last.joint or last.attachment != Attachment()):
            raise ValueError("the last segment ends at the anchor, so it cannot have a joint or an attachment")
        return self


class Retensioning(Description):
    """A dated change of a line's length at its fairlead.

    Attributes
    ----------
    at : datetime or float
        A timestamp, or seconds on the clock of the records.
    paid_out : float, optional
        The length [m] paid out, negative if hauled in. It is None until calibration has found it.
    """

    at: Annotated[Annotated[float, Strict()] | datetime, Field(union_mode="left_to_right")]
    paid_out: Coordinate | None = None


class ModelUncertainty(Description):
    """The model uncertainty of a line's tension. The defaults are this project's assumption for a line as designed.

    In these keys of the floater file, `swing` is the standard deviation of the wave-frequency tension.

    Attributes
    ----------
    mean, swing : float
        The standard deviation of the error, as a share of the mean tension and of the wave-frequency tension.
    sensors : float
        The factor on the error that is predicted from the sensors' noise.
    mean_range : (float, float), optional
        The range of mean tension [N] in the calibration data.
    usual_swing, largest_swing : float, optional
        The 95th percentile and the maximum of the wave-frequency tension [N] in the calibration data.
    beyond : float
        The further standard deviation, as a share of how far the tension exceeds `mean_range` or `usual_swing`.
    current : float, optional
        The speed [m/s] at the surface of the strongest current that the intervals allow for. A line without one
        has the floater's, and a floater without one has `UNKNOWN_CURRENT`.
    """

    mean: Coefficient = 0.1
    swing: Coefficient = 0.2
    sensors: Coefficient = 1.0
    mean_range: tuple[Force, Force] | None = None
    usual_swing: Force | None = None
    largest_swing: Force | None = None
    beyond: Coefficient = 0.05
    current: Annotated[float, measured_in("m/s"), Field(ge=0, le=5)] | None = None


class Line(Description):
    """One mooring line, from its anchor to its fairlead.

    Attributes
    ----------
    fairlead, anchor : (float, float, float)
        The fairlead [m] in body axes, and the anchor [m] in earth axes.
    segments_from_anchor : tuple of Segment
        The segments, beginning at the anchor.
    name : str, optional
        A name to show beside the line's number.
    moordyn_line : int, optional
        The N of the FAIRTEN<N> channel that holds this line's fairlead tension in OpenFAST's output.
    moordyn_end : {"A", "B"}
        The end of that MoorDyn line which is at the fairlead. The tension at end A is in ANCHTEN<N>.
    pretension : float, optional
        The tension [N] that was measured at the fairlead with the hull at rest. Loading solves the length from it.
    retensioned : tuple of Retensioning
        The dated changes of its length.
    tolerance : ModelUncertainty, optional
        This line's model uncertainty, in place of the floater's.
    """

    fairlead: Point
    anchor: Point
    segments_from_anchor: Annotated[tuple[Segment, ...], Field(min_length=1, max_length=MAX_SEGMENTS)]
    name: Name | None = None
    moordyn_line: Annotated[int, Field(ge=1)] | None = None
    moordyn_end: Literal["A", "B"] = "B"
    pretension: Annotated[Force, Field(gt=0)] | None = None
    retensioned: Annotated[tuple[Retensioning, ...], Field(max_length=MAX_RETENSIONINGS)] = ()
    tolerance: ModelUncertainty | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        last = self.segments_from_anchor[-1]
        if last.attachment != Attachment() or last.joint:
            raise ValueError("the last segment ends at the fairlead, so it cannot have an attachment or a joint")
        if (elements := sum(segment.elements or 1 for segment in self.segments_from_anchor)) > MAX_ELEMENTS:
            raise ValueError(f"the line has {elements} elements and the limit is {MAX_ELEMENTS}")
        return self

    @property
    def length(self) -> float:
        """Return the unstretched length [m]."""
        return sum(segment.length for segment in self.segments_from_anchor)

    @property
    def nominal_element(self) -> float:
        """Return the length [m] of element that a `damping_ratio` refers to, whatever mesh the solver chooses."""
        height = self.fairlead[2] - self.anchor[2]
        return min(max(height / 18, self.length / 200), self.length / 40)


def uncertainty_of(line: Line, default: ModelUncertainty) -> ModelUncertainty:
    """Return a line's model uncertainty: its own, or else the floater's, with the mean that a pretension leaves."""
    if line.tolerance or not line.pretension:
        return line.tolerance or default
    return default.model_copy(update={"mean": min(default.mean, _PRETENSION_ERROR)})


class Mooring(Description):
    """A mooring system.

    Attributes
    ----------
    water, seabed : Water and Seabed
        The water and the seabed that it lies in.
    turret : (float, float, float), optional
        The hull point [m] that a chain table follows. The fairleads then do not yaw with the hull.
    lines : tuple of Line
        The lines, which are numbered from 1. Each leg of a bridle is a line, from the anchor to its own fairlead.
    branches : tuple of Branch
        Any further segments that are joined to the lines.
    current_profile : tuple of (float, float, float)
        A steady current that the lines stand in: levels z [m], each with its velocity [m/s] along x and y. A current
        that is given or measured at the surface scales and turns it.
    """

    water: Water
    seabed: Seabed = Seabed()
    turret: Point | None = None
    lines: Annotated[tuple[Line, ...], Field(max_length=MAX_LINES)]
    branches: Annotated[tuple[Branch, ...], Field(max_length=MAX_LINES)] = ()
    current_profile: Annotated[tuple[tuple[Coordinate, Velocity, Velocity], ...], Field(max_length=1000)] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        bottom = -self.water.depth
        for number, line in enumerate(self.lines, 1):
            if line.anchor[2] < bottom * 1.001:
                raise ValueError(
                    f"line {number}: the anchor at z = {line.anchor[2]:g} m is under the seabed at "
                    f"{bottom:g} m. Buried line and a sloping seabed are not supported"
                )
            if line.anchor[2] > 0:
                raise ValueError(f"line {number}: the anchor is above the water. z is up, so depths are negative")
            if line.fairlead[2] <= bottom:
                raise ValueError(f"line {number}: the fairlead is not above the seabed at z = {bottom:g} m")
        self._check_joints()
        return self

    def _check_joints(self) -> None:
        below: dict[str, object] = {}
        for number, line in enumerate(self.lines, 1):
            for count, segment in enumerate(line.segments_from_anchor, 1):
                shared = line.anchor, line.segments_from_anchor[:count]
                if segment.joint and below.setdefault(segment.joint, shared) != shared:
                    raise ValueError(
                        f"line {number}: the joint '{segment.joint}' is also named with another anchor or other "
                        "segments below it. Describe a second way down from a joint under `branches`"
                    )
        known = set(below)
        for number, branch in enumerate(self.branches, 1):
            if branch.joint not in known:
                raise ValueError(f"branch {number}: no line or earlier branch has the joint '{branch.joint}'")
            if branch.anchor and not -1.001 * self.water.depth <= branch.anchor[2] <= 0:
                raise ValueError(f"branch {number}: the anchor is not between the seabed and the surface")
            known |= {segment.joint for segment in branch.segments_from_joint if segment.joint}

    @property
    def moordyn_lines(self) -> dict[int, int | None]:
        """Map each line's number to its `moordyn_line`, negative for end A. Return nothing if no line has one."""
        numbers = {
            number: line.moordyn_line and (-line.moordyn_line if line.moordyn_end == "A" else line.moordyn_line)
            for number, line in enumerate(self.lines, 1)
        }
        return numbers if any(numbers.values()) else {}

    def with_lines(self, lines: Iterable[Line]) -> Self:
        """Return the same mooring with other lines."""
        return self.model_copy(update={"lines": tuple(lines)})

    @property
    def pivot(self) -> Point | None:
        """The hull point [m] that it weathervanes about: the turret, or the one point at which all lines meet it."""
        fairleads = np.reshape([line.fairlead for line in self.lines], (-1, 3))
        if self.turret is None and len(fairleads) and np.ptp(fairleads[:, :2], axis=0).max() < 1e-5 * self.water.depth:
            return self.lines[0].fairlead
        return self.turret

    def swung(self, yaw: Floats) -> Floats:
        """Return the surge and sway (samples, 2) [m] that leave any pivot at rest, at each yaw (samples,) [rad]."""
        shift = complex(*(self.pivot or (0, 0))[:2]) * (1 - np.exp(1j * yaw))
        return np.column_stack([shift.real, shift.imag])

    def offsets(self, motion: Floats) -> Floats:
        """Return the horizontal offset (samples, 2) [m] of the pivot, or else of the origin, in motion (samples, 6)."""
        return motion[:, :2] - self.swung(motion[:, 5]) if self.pivot else motion[:, :2]

    def loads(self, motion: Floats, forces: Floats) -> Floats:
        """Return the loads (samples, lines, 6) [N, N m] on the hull of forces (samples, lines, 3) [N] on the fairleads.

        The forces are earth-fixed. The loads are about the origin, in level axes that yaw with the hull. A turret
        passes on no torque about its own axis.
        """
        origin, level = motion[:, np.newaxis, :3], np.zeros((len(motion), 1))
        forces, arms = (rotate(one, level, level, -motion[:, 5:]) for one in (forces, self.fairleads(motion) - origin))
        moments = np.cross(arms, forces)
        if self.turret:
            arm = rotate([self.turret], motion[:, 3:4], motion[:, 4:5], level)
            moments[..., 2] = np.cross(arm, forces)[..., 2]
        return np.concatenate([np.broadcast_to(forces, moments.shape), moments], axis=2)

    def fairleads(self, motion: Floats) -> Floats:
        """Return the earth-fixed fairlead positions (samples, lines, 3) [m] for six motions (samples, 6) [m, rad]."""
        points = [line.fairlead for line in self.lines]
        return hull_points(motion, points) if self.turret is None else turret_points(motion, points, self.turret)


NO_MOORING = Mooring(water=Water(depth=1000), lines=())
"""A mooring without lines, for motion whose floater is not known. Its depth is never used."""
