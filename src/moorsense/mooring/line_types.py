"""Types of chain, wire and rope, with their strength. Values are SI; docs/floater-file.md describes each field."""

import math
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from moorsense.arrays import Floats
from moorsense.descriptions import Coefficient, Description, Length, measured_in
from moorsense.ocean.water import Water

MAX_TABLE_ROWS = 64
"""The most rows in a table of tension against strain. The dynamic kernel's arrays are sized for it."""
THICKEST_BAR = 0.3
"""The largest chain diameter [m] that has a strength. The formula for its MBL turns down at 0.37 m."""
_VOLUME_PER_NOMINAL_DIAMETER = {"studless": 1.80, "studlink": 1.89}
"""The volume-equivalent diameter of chain over its nominal one, as in MoorDyn's input files."""

Force = Annotated[float, measured_in("N", example="2400 kN"), Field(ge=0, le=1e12)]
Strain = Annotated[float, Field(gt=0, le=100)]
Stiffness = Annotated[float, measured_in("N", example="3270 MN"), Field(ge=1e-3, le=1e13)]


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
