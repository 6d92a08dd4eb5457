"""What a mooring is made of. Values are SI; docs/floater-file.md describes each field."""

import math
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, Strict, model_validator

from moorsense.arrays import Floats
from moorsense.descriptions import Coefficient, Coordinate, Description, Length, Point, measured_in
from moorsense.ocean.water import Water
from moorsense.records.frames import hull_points, rotate, turret_points

MAX_LINES = 100
"""The most lines of a mooring. This project's own limit, to bound memory and time."""
MAX_SEGMENTS = 100
"""The most segments of a line. This project's own limit, to bound memory and time."""
MAX_ELEMENTS = 1000
"""The most elements of a line, or of all lines that are joined. The dynamic kernel's arrays are sized for it."""
MAX_TABLE_ROWS = 64
"""The most rows in a table of tension against strain. The dynamic kernel's arrays are sized for it."""
MAX_RETENSIONINGS = 200
"""The most re-tensionings of a line. This project's own limit, to bound memory and time."""
THICKEST_BAR = 0.3
"""The largest chain diameter [m] that has a strength. The formula for its MBL turns down at 0.37 m."""
UNKNOWN_CURRENT = 1.0
"""The current [m/s] at the surface that intervals allow for by default. It is this project's own choice."""
_PRETENSION_ERROR = 0.02
"""The standard deviation of a measured pretension, as a share of it. It is this project's assumption."""
_VOLUME_PER_NOMINAL_DIAMETER = {"studless": 1.80, "studlink": 1.89}
"""The volume-equivalent diameter of chain over its nominal one, as in MoorDyn's input files."""

Force = Annotated[float, measured_in("N", example="2400 kN"), Field(ge=0, le=1e12)]
SignedForce = Annotated[float, measured_in("N", example="500 kN"), Field(ge=-1e12, le=1e12)]
Velocity = Annotated[float, measured_in("m/s"), Field(ge=-10, le=10)]
Strain = Annotated[float, Field(gt=0, le=100)]
Name = Annotated[str, Field(min_length=1, max_length=100, coerce_numbers_to_str=True)]
Stiffness = Annotated[float, measured_in("N", example="3270 MN"), Field(ge=1e-3, le=1e13)]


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


class FatigueCurve(Description):
    """A user's own T-N curve, N = constant / R^exponent, where R is the tension range over the MBL."""

    exponent: Annotated[float, Field(ge=1, le=20)]
    constant: Annotated[float, Field(gt=0, le=1e30)]


class Strength(Description):
    """The strength of a line type, which an assessment needs and a tension estimate does not.

    Attributes
    ----------
    breaking_load : float, optional
        The minimum breaking load (MBL) [N] when new.
    grade : str, optional
        The grade of chain, which gives its MBL.
    construction : str, optional
        What selects the standard's fatigue curve. For chain, the type's `material` does too.
    diameter : float, optional
        The diameter [m] of the bar or the wire, if it is not the type's `nominal_diameter`.
    corrosion : float, optional
        The corrosion allowance [m] on a chain's diameter over its life.
    curve : FatigueCurve, optional
        A T-N curve in place of the standard's.
    """

    breaking_load: Annotated[Force, Field(gt=0)] | None = None
    grade: Literal["ORQ", "R3", "R3S", "R4", "R4S", "R5"] | None = None
    construction: Literal["studless", "studlink", "stranded", "spiral-strand"] | None = None
    diameter: Annotated[float, measured_in("m", example="120 mm"), Field(ge=1e-4, le=0.5)] | None = None
    corrosion: Annotated[float, measured_in("m", example="8 mm"), Field(ge=0, le=0.1)] | None = None
    curve: FatigueCurve | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.grade and self.breaking_load:
            raise ValueError("give breaking_load or grade, not both")
        if self.curve and not (self.grade or self.breaking_load):
            raise ValueError("a curve needs the breaking_load, of which its ranges are shares")
        return self


class LineType(Description):
    """A type of chain, wire or rope.

    Attributes
    ----------
    material : str, optional
        Without it, steel is told from fibre rope by the density. A `spring` may stretch by any amount.
    nominal_diameter, volume_diameter : float, optional
        The diameter [m] of a chain's bar, and that of the cylinder that displaces as much as the line.
    mass : float
        The mass in air [kg/m].
    stiffness, dynamic_stiffness : float
        The static axial stiffness EA [N] and, optionally, a rope's EA at wave frequencies.
    dynamic_stiffness_per_load : float
        What that dynamic EA gains for each newton of mean tension.
    tension_strain : tuple of (float, float)
        Strains and their static tensions [N], for a nonlinear rope. `stiffness` is then the table's steepest slope.
    relaxation_time : float
        The time constant [s] in which a rope relaxes from the dynamic to the static stiffness.
    damping, damping_ratio : float
        The internal damping, as force over strain rate [N s] or as a share of the critical damping of an element of
        `Line.nominal_element`, or of the `elements` where those are given.
    drag, axial_drag, added_mass, axial_added_mass : float
        The Morison coefficients across and along the line, on the volume diameter. Axial drag acts on the surface area.
    strength : Strength
        The MBL and the fatigue curve.
    """

    material: Literal["studless", "studlink", "wire", "rope", "spring"] | None = None
    nominal_diameter: Length | None = None
    volume_diameter: Length | None = None
    mass: Annotated[float, measured_in("kg/m", example="685 kg/m"), Field(ge=1e-6, le=1e6)]
    stiffness: Stiffness
    dynamic_stiffness: Stiffness | None = None
    dynamic_stiffness_per_load: Coefficient = 0.0
    tension_strain: Annotated[tuple[tuple[Strain, Force], ...], Field(max_length=MAX_TABLE_ROWS)] = ()
    relaxation_time: Annotated[float, measured_in("s"), Field(gt=0)] = 600.0
    damping: Annotated[float, measured_in("N*s", example="25 MN*s"), Field(ge=0, le=1e15)] | None = None
    damping_ratio: Coefficient = 1.0
    drag: Coefficient
    axial_drag: Coefficient = 0.0
    added_mass: Coefficient = 1.0
    axial_added_mass: Coefficient = 0.0
    strength: Strength = Strength()

    @model_validator(mode="wrap")
    @classmethod
    def _with_table(cls, fields: Any, validated: Callable[[Any], Self]) -> Self:
        """Take the stiffness from a table of tension against strain, which must rise."""
        is_derived = isinstance(fields, dict) and fields.get("tension_strain") and "stiffness" not in fields
        kind = validated(fields | {"stiffness": "1 N"} if is_derived else fields)
        if not kind.tension_strain:
            return kind
        strains, tensions = np.diff(kind.static_curve, axis=1)
        if (strains <= 0).any() or (tensions <= 0).any():
            raise ValueError("in tension_strain, strain and tension must both rise from row to row")
        steepest = float((tensions / strains).max())
        if not (is_derived or math.isclose(kind.stiffness, steepest, rel_tol=1e-6)):
            raise ValueError("give stiffness or tension_strain, not both")
        vars(kind)["stiffness"] = steepest
        return kind

    @model_validator(mode="after")
    def _check(self) -> Self:
        is_sized_chain = self.nominal_diameter and self.material in _VOLUME_PER_NOMINAL_DIAMETER
        if self.volume_diameter is None and not is_sized_chain:
            raise ValueError(
                "a line type needs volume_diameter, or nominal_diameter with material studless or studlink"
            )
        if self.mass > 1e5 * self.area or self.mass < 10 * self.area:
            raise ValueError(
                f"{self.mass:g} kg/m in a diameter of {self.diameter:g} m is {self.mass / self.area:.3g} "
                "kg/m3, outside 10 to 100,000. Check the units of both"
            )
        if self.dynamic_stiffness_per_load and not self.dynamic_stiffness:
            raise ValueError("dynamic_stiffness_per_load needs the dynamic_stiffness at no load")
        if self.wave_stiffness < self.stiffness and not (self.dynamic_stiffness_per_load or self.tension_strain):
            raise ValueError("dynamic_stiffness must not be below stiffness")
        if self.damping is not None and "damping_ratio" in self.model_fields_set:
            raise ValueError("give damping or damping_ratio, not both")
        if (self.strength.grade or self.strength.corrosion) and not (self.is_chain and self.bar_diameter):
            raise ValueError("a grade or corrosion is for chain, and needs its material and nominal_diameter")
        if (self.strength.corrosion or 0) > 0.5 * (self.bar_diameter or 0):
            raise ValueError("the corrosion takes more than half of the diameter")
        if self.is_chain and (self.bar_diameter or 0) > THICKEST_BAR and self.strength != Strength():
            raise ValueError(f"the strength of chain is known up to a diameter of {THICKEST_BAR:g} m")
        return self

    @property
    def construction(self) -> str | None:
        """Return the construction that selects a fatigue curve, if it is known."""
        return self.strength.construction or (self.material if self.material in _VOLUME_PER_NOMINAL_DIAMETER else None)

    @property
    def is_chain(self) -> bool:
        """Tell whether this is studless or studlink chain."""
        return self.construction in _VOLUME_PER_NOMINAL_DIAMETER

    @property
    def bar_diameter(self) -> float | None:
        """Return the nominal diameter [m] of a chain's bar or of a wire, if it is known."""
        return self.strength.diameter or self.nominal_diameter

    @property
    def diameter(self) -> float:
        """Return the volume-equivalent diameter [m]."""
        return self.volume_diameter or (self.nominal_diameter or 0) * _VOLUME_PER_NOMINAL_DIAMETER[str(self.material)]

    @property
    def wave_stiffness(self) -> float:
        """Return the axial stiffness EA [N] at wave frequencies: the dynamic one at no load, if there is one."""
        return self.dynamic_stiffness or self.stiffness

    @property
    def static_curve(self) -> Floats:
        """Return the strains and the static tensions [N], (2, points), from 0. The last slope holds beyond them."""
        return np.array([(0.0, 0.0), *(self.tension_strain or [(1.0, self.stiffness)])]).T

    def strain_under(self, tension: float) -> tuple[float, float]:
        """Return the strain under a lasting tension [N], and the static EA [N] there."""
        strains, tensions = self.static_curve
        row = min(max(int(np.searchsorted(tensions, tension)), 1), len(tensions) - 1)
        slope = float((tensions[row] - tensions[row - 1]) / (strains[row] - strains[row - 1]))
        return float(strains[row] + (tension - tensions[row]) / slope), slope

    def wave_stiffness_under(self, tension: float) -> float:
        """Return the EA [N] at wave frequencies about a mean tension [N]. It is never below the static one."""
        dynamic = (self.dynamic_stiffness or 0) + self.dynamic_stiffness_per_load * tension
        return max(dynamic, self.strain_under(tension)[1])

    @property
    def area(self) -> float:
        """Return the displaced volume for each metre of line [m2]."""
        return math.pi / 4 * self.diameter**2

    @property
    def is_steel(self) -> bool:
        """Tell steel from fibre rope by the material or else by the density, which for rope is under 1,500 kg/m3."""
        return self.material not in ("rope", "spring") if self.material else self.mass > 3000 * self.area

    def wet_weight(self, water: Water) -> float:
        """Return the weight in water [N/m] of an unstretched metre. It is negative where the line floats."""
        return (self.mass - water.density * self.area) * water.gravity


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
