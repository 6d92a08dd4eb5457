"""Find the moored hull among a model's objects, and place on it whatever is connected to it."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import scipy

from moorsense.arrays import Floats
from moorsense.descriptions import explained
from moorsense.errors import InputError
from moorsense.floater.importers.orcaflex.text_file import Item, Units
from moorsense.ocean.water import Water

_BODIES = {
    "Vessels": "vessel",
    "6DBuoys": "6D buoy",
    "3DBuoys": "3D buoy",
    "Constraints": "constraint",
    "Shapes": "shape",
}
_LONGEST_CHAIN = 20
"""The most objects that may be connected one to the next."""


@dataclass(frozen=True, kw_only=True)
class Placement:
    """Where an object's axes are in those of its `root`: a free object's name in lower case, `fixed` or `anchored`.

    `turret` [m] is the point there about which a constraint lets it turn, if one does.
    """

    root: str
    origin: Floats
    turn: Floats
    turret: Floats | None = None

    def point(self, local: Floats) -> Floats:
        """Return a point [m] of the object in the root's axes."""
        return self.origin + self.turn @ local


@dataclass(frozen=True, kw_only=True)
class End:
    """A line's end: the name in lower case of what it is connected to, its point [m] there, and the rest of its row."""

    connection: str
    point: Floats
    relative_to: str


class Model:
    """An OrcaFlex model with its units, its water and its moored hull.

    moorsense's axes have their origin on the still water under the hull's own, at its initial position and heading.

    Attributes
    ----------
    hull : Item
        The vessel or the 6D buoy that the most lines are connected to.
    heading : float
        The angle [rad] from the global X axis to the hull's x axis, anticlockwise.
    """

    def __init__(self, data: Item) -> None:
        self.data, self.units = data, Units.of(data.part("General"))
        self.bodies = {one.name.lower(): (kind, one) for s, kind in _BODIES.items() for one in data.parts(s, kind)}
        self.lines = list(data.parts("Lines", "line"))
        self._surface = self.units.length * data.part("Environment").number("WaterSurfaceZ", default=0)
        self.water, self.hull = self._water(), self._moored()
        self._position, attitude = self._pose(self.hull)
        self.heading = float(np.arctan2(attitude[1, 0], attitude[0, 0]))
        self._unturned = scipy.spatial.transform.Rotation.from_euler("z", -self.heading).as_matrix()
        self._tilt = self._unturned @ attitude

    def _water(self) -> Water:
        sea, units = self.data.part("Environment"), self.units
        if sea.word("SeabedType", default="flat") != "flat" or sea.number("SeabedSlope", default=0):
            raise sea.error("a seabed that is not flat and level is not supported")
        if sea.word("VerticalDensityVariation", default="constant") != "constant":
            raise sea.error("a density that varies with depth is not supported")
        density = sea.number("Density", "WaterDensity", default=0) * units.mass / units.length**3 or 1025
        with explained("Environment"):
            depth = units.length * sea.number("SeabedOriginDepth", "WaterDepth")
            return Water(depth=depth, density=density, gravity=units.gravity)

    def ends(self, line: Item) -> list[End]:
        """Return a line's ends A and B."""
        if not line.get("Connection"):
            names = [line.word(f"End{end}Connection") for end in "AB"]
            points = [line.vector(f"End{end}") for end in "AB"]
            references = [line.word(f"End{end}zRelativeTo") for end in "AB"]
        else:
            names, references = line.words("Connection"), [*line.words("ConnectionzRelativeTo"), "", ""][:2]
            points = list(np.nan_to_num([np.resize(line.numbers(f"Connection{axis}"), 2) for axis in "XYZ"]).T)
        if len(names) != 2 or not all(names):
            raise line.error("the line needs just two connections, one at each end")
        return [
            End(connection=name.lower(), point=self.units.length * point, relative_to=reference.lower())
            for name, point, reference in zip(names, points, references, strict=True)
        ]

    def _pose(self, body: Item) -> tuple[Floats, Floats]:
        """Return an object's initial position (3,) [m] and rotation (3, 3), in the axes of what it is connected to."""
        prefix, from_euler = (
            "InFrame" * bool(body.get("InFrameConnection")),
            scipy.spatial.transform.Rotation.from_euler,
        )
        position = body.vector(f"{prefix}InitialPosition", *(f"{prefix}Initial{axis}" for axis in "XYZ"))
        if self.bodies[body.name.lower()][0] == "vessel":
            turn = from_euler("xyz", body.vector("Orientation", "InitialHeel", "InitialTrim", "InitialHeading"), True)
        else:
            turn = from_euler(
                "XYZ", body.vector(f"{prefix}InitialAttitude", *(f"InitialRotation{n}" for n in "123")), True
            )
        return self.units.length * position, turn.as_matrix()

    def placement(self, name: str, *, checks: bool = True) -> Placement:
        """Follow an object's connections to the first that is a vessel, is free or is the ground."""
        origin, turn, turret = np.zeros(3), np.eye(3), None
        for _ in range(_LONGEST_CHAIN):
            kind, body = self.bodies.get(name, ("", self.data))
            if (
                kind in ("", "vessel")
                or (parent := body.word("InFrameConnection", "Connection", default="free")) == "free"
            ):
                return Placement(root=name, origin=origin, turn=turn, turret=turret)
            free = [word.lower() == "yes" for word in body.words("DOFFree")]
            if checks and (any(free[:5]) or body.word("ConstraintType").startswith("imposed")):
                raise body.error("a constraint is supported only as a turret, which is free in Rz alone")
            if turret is None and any(free):
                turret = np.zeros(3)
            position, own = self._pose(body)
            origin, turn, name = position + own @ origin, own @ turn, parent
            turret = None if turret is None else position + own @ turret
        raise InputError(f"the connections of '{name[:60]}' go round in a circle")

    def _moored(self) -> Item:
        roots = [[self.placement(end.connection, checks=False).root for end in self.ends(one)] for one in self.lines]
        counts = Counter(root for pair in roots for root in pair)
        to_ground = Counter(root for pair in roots for root in pair if {"anchored", "fixed"} & set(pair))
        hulls = {name: kind for name, (kind, _) in self.bodies.items() if kind in ("vessel", "6D buoy")}
        if not hulls:
            raise InputError("the model has no vessel or 6D buoy. Connect the lines' upper ends to one")
        return self.bodies[max(hulls, key=lambda n: (to_ground[n], hulls[n] == "vessel", counts[n]))][1]

    def carried(self) -> list[str]:
        """Return the names of the buoys that are connected to the hull, and whether it has Morison elements."""
        buoys = [name for name, (kind, body) in self.bodies.items() if "buoy" in kind and body is not self.hull]
        own = [name for name in buoys if self.placement(name, checks=False).root == self.hull.name.lower()]
        return [self.bodies[name][1].name for name in own] + ["its Morison elements"] * bool(
            self.hull.get("MorisonElements")
        )

    def on_hull(self, point: Floats) -> Floats:
        """Return a point [m] of the hull's own axes in moorsense's."""
        return (self._tilt @ point + [0, 0, self._position[2] - self._surface]).round(9) + 0

    def on_ground(self, point: Floats, root: str) -> Floats:
        """Return a point [m] that is `fixed`, or `anchored` at a height above the seabed, in moorsense's axes."""
        x, y, _ = self._unturned @ (point - self._position)
        return np.array([x, y, point[2] - (self.water.depth if root == "anchored" else self._surface)]).round(9) + 0
