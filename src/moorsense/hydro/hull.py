"""The shape of a hull, in body axes. docs/floater-file.md describes each field."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from moorsense.descriptions import Angle, Coordinate, Description, Length, NamedFile, Point, measured_in

MAX_SOLIDS = 100
_Distance = Annotated[float, measured_in("m"), Field(ge=0, le=1e5)]


class Box(Description):
    centre: Point
    size: tuple[Length, Length, Length]
    turned: Angle = 0.0
    """Anticlockwise about the vertical through its centre."""


class Cylinder(Description):
    ends: tuple[Point, Point]
    diameter: Length

    @model_validator(mode="after")
    def _check(self) -> Self:
        if math.dist(*self.ends) < 1e-3 * self.diameter:
            raise ValueError("its two ends are the same point")
        return self


class Ship(Description):
    """Wall-sided and flat-bottomed, with the origin amidships. The waterline narrows as a parabola to each end."""

    length: Length
    beam: Length
    draft: Length
    bow_length: _Distance = 0.0
    stern_length: _Distance = 0.0
    transom_beam: _Distance = 0.0
    bilge_radius: _Distance = 0.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.bow_length + self.stern_length > self.length or self.transom_beam > self.beam:
            raise ValueError("its bow and stern must fit in its length, and its transom in its beam")
        if self.bilge_radius >= min(self.draft, self.beam / 2):
            raise ValueError("bilge_radius must be less than the draft and half the beam")
        return self


class MeshFile(Description):
    path: NamedFile
    unit: Annotated[float, measured_in("m", example="1 m"), Field(gt=0)]
    """The length that 1 stands for in the file."""
    shift: tuple[Coordinate, Coordinate, Coordinate] = (0.0, 0.0, 0.0)
    """Added to its points, to bring them into body axes."""


class Hull(Description):
    """One of: boxes and cylinders, which may overlap and rise above the water; a ship; a mesh file."""

    boxes: Annotated[tuple[Box, ...], Field(max_length=MAX_SOLIDS)] = ()
    cylinders: Annotated[tuple[Cylinder, ...], Field(max_length=MAX_SOLIDS)] = ()
    ship: Ship | None = None
    mesh: MeshFile | None = None
    panel_size: Length | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(map(bool, (self.boxes or self.cylinders, self.ship, self.mesh))) != 1:
            raise ValueError("give one of: boxes and cylinders, a ship, or a mesh")
        if self.mesh and self.panel_size:
            raise ValueError("a mesh brings its own panels, so panel_size does not apply")
        return self
