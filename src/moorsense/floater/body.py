"""A floater's mass, and the loads that its hydrodynamic coefficients do not cover."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from moorsense.arrays import Floats
from moorsense.descriptions import Coefficient, Description, Length, Point, measured_in
from moorsense.hydro.hull import Cylinder
from moorsense.ocean.spectra import wind_at_height

_MAX_PARTS = 100
"""The most members, and the most drag areas of each kind. This project's own limit, to bound memory and time."""


def _check_terms(terms: dict[int, float]) -> dict[int, float]:
    for key, value in terms.items():
        if not (1 <= key // 10 <= 6 and 1 <= key % 10 <= 6):
            raise ValueError(f"{key} is not a row and a column from 1 to 6, as in 33 for heave or 15")
        if key % 11 == 0 and value < 0:
            raise ValueError(f"the term {key} must not be negative")
    return terms


_Terms = Annotated[dict[int, float], AfterValidator(_check_terms)]
"""A 6 by 6 matrix in SI units, by its row and column: {15: ...} is surge's load from pitch."""
_Area = Annotated[float, measured_in("m^2"), Field(ge=0, le=1e7)]
_Moment = Annotated[float, measured_in("kg*m^2", example="4.4e10 kg*m2")]
_Speed = Annotated[float, measured_in("m/s"), Field(gt=0, le=100)]
_Force = Annotated[float, measured_in("N", example="800 kN"), Field(ge=0, le=1e9)]


def matrix(terms: Mapping[int, float]) -> Floats:
    """Return the matrix (6, 6) of terms that are keyed by row and column, such as 15 for surge's load from pitch."""
    return np.array([[terms.get(10 * row + column, 0.0) for column in range(1, 7)] for row in range(1, 7)])


def terms_of(values: Floats) -> dict[int, float]:
    """Return the terms of a matrix (6, 6) that are not 0, keyed by row and column."""
    return {10 * row + column + 11: float(value) for (row, column), value in np.ndenumerate(values) if value}


class Inertia(Description):
    """The elements [kg m2] of the inertia tensor about the centre of gravity."""

    xx: _Moment
    yy: _Moment
    zz: _Moment
    xy: _Moment = 0.0
    xz: _Moment = 0.0
    yz: _Moment = 0.0

    @property
    def tensor(self) -> Floats:
        """Return the tensor (3, 3) [kg m2]."""
        return np.array([[self.xx, self.xy, self.xz], [self.xy, self.yy, self.yz], [self.xz, self.yz, self.zz]])

    @model_validator(mode="after")
    def _check(self) -> Self:
        if np.linalg.eigvalsh(self.tensor).min() <= 0:
            raise ValueError("no body has this tensor: its principal moments must be positive")
        return self


class DragArea(Description):
    """The drag coefficient times the projected area [m2], for flow along `x` and along `y`, acting at a `point` [m]."""

    point: Point
    x: _Area = 0.0
    y: _Area = 0.0


class Member(Cylinder):
    """A slender cylinder under Morison's equation.

    Attributes
    ----------
    drag : float
        The drag coefficient C_D.
    inertia : float, optional
        The inertia coefficient C_M, which is 1 plus that of added mass. Without it, the member only adds drag to a part
        of the panelled hull.
    """

    drag: Coefficient
    inertia: Annotated[float, Field(ge=1, le=100)] | None = None


class Rotor(Description):
    """A wind turbine's rotor. It faces the wind, and is parked when the mean wind at its hub is outside the curve.

    Attributes
    ----------
    hub : (float, float, float)
        The hub [m] in body axes.
    thrust : tuple of (float, float)
        The thrust curve, as pairs of hub wind speed [m/s] and force [N].
    """

    hub: Point
    thrust: Annotated[tuple[tuple[_Speed, _Force], ...], Field(min_length=2, max_length=1000)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(first[0] >= second[0] for first, second in pairwise(self.thrust)):
            raise ValueError("the wind speeds of the thrust curve must rise")
        if self.hub[2] <= 0:
            raise ValueError("the hub must be above the water")
        return self

    def steady_thrust(self, wind_speed: float | Floats) -> Floats:
        """Return the thrust [N] in steady winds [m/s] at 10 m above the water. It is 0 where the rotor is parked."""
        speeds, thrusts = np.transpose(self.thrust)
        at_hub: Floats = np.vectorize(wind_at_height, [float])(wind_speed, self.hub[2])
        return np.interp(at_hub, speeds, thrusts, left=0, right=0)


class LoadingCondition(Description):
    """The properties of a body that change with its draft.

    Attributes
    ----------
    draft : float, optional
        The draft [m].
    mass : float, optional
        The mass [kg] without the lines. By default it is the mass that floats at this draft under their pull.
    centre_of_gravity : (float, float, float)
        The centre of gravity [m] in body axes.
    radii_of_gyration, inertia : (float, float, float) or Inertia
        One of the two gives the inertia about the centre of gravity, in m or in kg m2.
    linear_damping_si, quadratic_damping_si : dict
        The terms of the damping matrices in N, m, rad and s, keyed by row and column.
    windage, current_areas : tuple of DragArea
        The drag areas above and under the water.
    """

    draft: Length | None = None
    mass: Annotated[float, measured_in("kg", example="20250 t"), Field(gt=0, le=1e10)] | None = None
    centre_of_gravity: Point
    radii_of_gyration: tuple[Length, Length, Length] | None = None
    inertia: Inertia | None = None
    linear_damping_si: _Terms = Field(default_factory=dict)
    quadratic_damping_si: _Terms = Field(default_factory=dict)
    windage: Annotated[tuple[DragArea, ...], Field(max_length=_MAX_PARTS)] = ()
    current_areas: Annotated[tuple[DragArea, ...], Field(max_length=_MAX_PARTS)] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.radii_of_gyration is None) == (self.inertia is None):
            raise ValueError("give either radii_of_gyration or inertia")
        if any(area.point[2] <= 0 for area in self.windage) or any(area.point[2] > 0 for area in self.current_areas):
            raise ValueError("windage must be above the water, and current_areas under it")
        return self

    def inertia_tensor(self, mass: float) -> Floats:
        """Return the inertia tensor (3, 3) [kg m2] about the centre of gravity, for a mass [kg]."""
        return self.inertia.tensor if self.inertia else mass * np.diag(np.square(self.radii_of_gyration or ()))


class Body(LoadingCondition):
    """A floater's rigid body, at its main loading condition.

    Attributes
    ----------
    stiffness_si : dict
        The terms of an additional stiffness matrix, as of risers, in N, m and rad.
    members : tuple of Member
        The Morison members.
    rotor : Rotor, optional
        A wind turbine's rotor.
    other_drafts : tuple of LoadingCondition
        Further loading conditions. Each has its points in its own axes, whose origin is on its own waterline.
    """

    stiffness_si: _Terms = Field(default_factory=dict)
    members: Annotated[tuple[Member, ...], Field(max_length=_MAX_PARTS)] = ()
    rotor: Rotor | None = None
    other_drafts: Annotated[tuple[LoadingCondition, ...], Field(max_length=20)] = ()

    @model_validator(mode="after")
    def _check_drafts(self) -> Self:
        drafts = [self.draft, *(loading.draft for loading in self.other_drafts)]
        if self.other_drafts and (None in drafts or len(set(drafts)) < len(drafts)):
            raise ValueError("with other_drafts, the body and each of them needs a draft of its own")
        return self
