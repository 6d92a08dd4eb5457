"""Arrange an OrcaFlex model's lines as a mooring. Risers, and lines that do not hold the hull, are left out."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy

from moorsense.arrays import Floats
from moorsense.descriptions import explained
from moorsense.errors import InputError, concerning
from moorsense.floater.importers.moordyn_materials import bending_matters
from moorsense.floater.importers.moordyn_network import Link, MoorDynPoint, Role, lines_and_branches
from moorsense.floater.importers.notes import Notes
from moorsense.floater.importers.orcaflex.hull import End, Model
from moorsense.floater.importers.orcaflex.materials import attachment, is_a_pipe_or_cable, line_type
from moorsense.floater.importers.orcaflex.text_file import Item
from moorsense.mooring.description import MAX_LINES, MAX_SEGMENTS, Mooring, Segment
from moorsense.mooring.limits import check_at_rest

_GROUND = ("anchored", "fixed")
_MOST_LINES = 20 * MAX_LINES
"""The most lines of a model, risers and the parts of bridles included. This project's own limit."""
_SAME_PLACE = 1e-6
"""The share of a line's length within which two places on it are one."""


def _names(items: Sequence[Item]) -> str:
    return ", ".join(item.name for item in items)


@dataclass(frozen=True, kw_only=True)
class _Line:
    """A line with the `types` of its sections, the distances [m] from end A to their `edges`, and its `ends`."""

    item: Item
    types: list[Item]
    edges: Floats
    ends: list[End]

    def place(self, distance: float, relative_to: str) -> float:
        """Return the distance [m] from end A of a point that is given from either end. It snaps to a section's edge."""
        distance, margin = (
            self.edges[-1] - distance if relative_to == "end b" else distance,
            _SAME_PLACE * self.edges[-1],
        )
        if not -margin <= distance <= self.edges[-1] + margin:
            raise self.item.error("something is attached to it beyond its ends")
        nearest = self.edges[np.abs(self.edges - distance).argmin()]
        return float(nearest if abs(nearest - distance) < margin else round(distance, 9))


class _Network:
    """The lines of a model, and how they are connected."""

    def __init__(self, model: Model) -> None:
        if len(model.lines) > _MOST_LINES:
            raise InputError(f"the model has {len(model.lines):,} lines and the limit is {_MOST_LINES:,}")
        self._model = model
        self.lines = {one.name.lower(): self._line(one) for one in model.lines}
        self.points: dict[Hashable, MoorDynPoint] = {}
        self.turrets = set[tuple[float, ...] | None]()

    def _line(self, item: Item) -> _Line:
        sections = list(item.parts("Sections", f"{item.title}: a section")) or [item]
        names = [name for section in sections for name in section.words("LineType")]
        types = [self._model.data.named("LineTypes", "line type", name) for name in names]
        lengths = self._model.units.length * np.concatenate([one.numbers("Length").ravel() for one in sections])
        if not 0 < len(types) == len(lengths) <= 10 * MAX_SEGMENTS:
            raise item.error("each of its sections needs a LineType and a Length")
        return _Line(item=item, types=types, edges=np.append(0, lengths.cumsum()), ends=self._model.ends(item))

    def roots(self, line: _Line) -> list[str]:
        """Return what a line's ends are held by: the ground, the hull, another free object or another line."""
        return [self._model.placement(end.connection, checks=False).root for end in line.ends]

    def mooring_lines(self, notes: Notes) -> list[_Line]:
        """Return the lines that lead from the hull to the ground, by themselves or by way of others."""
        hull, bodies = self._model.hull.name.lower(), self._model.bodies
        pipes = [line for line in self.lines.values() if any(map(is_a_pipe_or_cable, line.types))]
        solid = {name: line for name, line in self.lines.items() if not any(line is pipe for pipe in pipes)}
        joined = scipy.cluster.hierarchy.DisjointSet([*self.lines, *bodies])
        for name, line in solid.items():
            for root in set(self.roots(line)) - {hull, "free", *_GROUND}:
                if root not in joined:
                    raise line.item.error(f"an end is connected to '{root[:60]}', which is not supported")
                joined.merge(name, root)
        held = defaultdict[str, set[str]](set)
        for name, line in solid.items():
            held[joined[name]] |= set(self.roots(line))
        kept, idle = list[_Line](), list[_Line]()
        for name, line in solid.items():
            roots = held[joined[name]]
            if hull in roots and (
                others := [bodies[r][1] for r in roots - {hull} if bodies.get(r, "_")[0] == "vessel"]
            ):
                raise line.item.error(
                    f"the line leads to {_names(others)}, and lines between two floaters are not supported. Remove it"
                )
            (kept if hull in roots and roots & set(_GROUND) else idle).append(line)
        for lines, why in ((pipes, "Pipes and cables, with their load on the hull"), (idle, "Lines that hold no load")):
            notes.left_out.extend([f"{why}: {_names([line.item for line in lines])}"] if lines else [])
        return kept

    def _key(self, name: str, place: float) -> Hashable:
        """Return what stands for a place [m] on a line. An end stands for whatever it is connected to."""
        for _ in range(len(self.lines) + 1):
            line = self.lines[name]
            if place not in (0, line.edges[-1]):
                return name, place
            end = line.ends[place > 0]
            if end.connection not in self.lines:
                root = self._model.placement(end.connection).root
                return root if root in self._model.bodies and root != self._model.hull.name.lower() else (name, place)
            name, place = end.connection, self.lines[end.connection].place(end.point[2], end.relative_to)
        raise line.item.error("the connections go round in a circle")

    def _point(self, key: Hashable, bodies: list[Item]) -> MoorDynPoint:
        """Make the point that a key stands for, with these clumps on it."""
        model = self._model
        position: Floats = np.zeros(3)
        role: Role = "joint"
        if isinstance(key, str):
            bodies = [model.bodies[key][1], *bodies]
        elif isinstance(key, tuple) and key[1] in (0, (line := self.lines[key[0]]).edges[-1]):
            end = line.ends[key[1] > 0]
            if (placed := model.placement(end.connection)).root in _GROUND:
                role, position = "anchor", model.on_ground(placed.point(end.point), placed.root)
                kind = line.types[-1 if key[1] else 0]
                contact = model.units.length * kind.number("OuterContactDiameter", "ContactDiameter", "OD")
                if abs(position[2] + model.water.depth) <= contact:  # OrcaFlex's line rests on its side
                    position[2] = -model.water.depth
            elif placed.root != "free":
                role, position = "fairlead", model.on_hull(placed.point(end.point))
                self.turrets.add(None if placed.turret is None else tuple(model.on_hull(placed.turret).tolist()))
        x, y, z = position.tolist()
        return MoorDynPoint(
            number=len(self.points), role=role, position=(x, y, z), attachment=attachment(model, bodies)
        )

    def _clumps(self, line: _Line) -> Iterator[tuple[float, Item]]:
        """Yield the place [m] and the type of each of a line's attachments."""
        item, clumps = line.item, {one.name.lower(): one for one in self._model.data.parts("ClumpTypes", "clump type")}
        ends = item.words("AttachmentzRelativeTo") or item.words("AttachmentzRel")
        distances = self._model.units.length * item.numbers("Attachmentz").ravel()
        for name, distance, end in zip(
            item.words("AttachmentType"), distances, [*ends, *[""] * len(distances)], strict=False
        ):
            if name.lower() not in clumps:
                raise item.error(f"the attachment '{name[:60]}' is no clump, and other attachments are not supported")
            yield line.place(distance, end.lower()), clumps[name.lower()]

    def links(self, lines: Sequence[_Line], notes: Notes) -> Iterator[tuple[Link, Item, Item]]:
        """Cut lines at their sections, clumps and connections. Yield each piece with its line and its line type."""
        clumps, places, number = defaultdict[Hashable, list[Item]](list), {}, 0
        for line in lines:
            if not (line.edges[1:] >= line.edges[:-1]).all() or "calculated" in line.item.word(
                "LengthAndEndOrientations"
            ):
                raise line.item.error("each of its sections needs its Length")
            places[name := line.item.name.lower()] = set(line.edges.tolist())
            for place, clump in self._clumps(line):
                places[name].add(place)
                clumps[self._key(name, place)].append(clump)
        for end in (end for line in lines for end in line.ends if end.connection in self.lines):
            if end.connection not in places:
                raise self.lines[end.connection].item.error(
                    "a pipe or a cable as a part of the mooring is not supported"
                )
            places[end.connection].add(self.lines[end.connection].place(end.point[2], end.relative_to))
        for name, own in places.items():
            for pair in pairwise(sorted(own)):
                line, keys = self.lines[name], [self._key(name, place) for place in pair]
                for key in (key for key in keys if key not in self.points):
                    self.points[key] = point = self._point(key, clumps[key])
                    if clumps[key] and point.role != "joint":
                        notes.left_out.append(f"{_names(clumps[key])} at the {point.role} of {line.item.name}")
                kind, ends = (
                    line.types[np.searchsorted(line.edges, np.mean(pair)) - 1],
                    [self.points[k].number for k in keys],
                )
                with concerning(line.item.title), explained():
                    segment = Segment(type=line_type(self._model, kind), length=pair[1] - pair[0])
                yield (
                    Link(number=(number := number + 1), ends=(ends[0], ends[1]), segment=segment, type_row=None),
                    line.item,
                    kind,
                )


def _check_connectors(model: Model, lines: Sequence[_Line]) -> None:
    """Refuse a link or a winch that acts on the mooring, or that holds the hull to the ground."""
    hull, names = model.hull.name.lower(), {line.item.name.lower() for line in lines}
    names |= {model.placement(end.connection).root for line in lines for end in line.ends} - {hull, "free", *_GROUND}
    for one in (*model.data.parts("Links", "link"), *model.data.parts("Winches", "winch")):
        connections = [*one.words("Connection"), *one.words("EndAConnection"), *one.words("EndBConnection")]
        roots = {model.placement(name.lower(), checks=False).root for name in connections}
        if roots & names or (hull in roots and roots & set(_GROUND)):
            raise one.error("links and winches in the mooring are not supported. Put a line in its place")


def read_mooring(model: Model, notes: Notes) -> Mooring:
    """Return the mooring. Its lines are numbered in the order of the OrcaFlex lines that end on the hull."""
    network = _Network(model)
    _check_connectors(model, kept := network.mooring_lines(notes))
    pieces = {link.number: (link, item, kind) for link, item, kind in network.links(kept, notes)}
    if len(network.turrets) > 1:
        raise InputError("some lines are on a turret and others are not, which is not supported")
    points = {point.number: point for point in network.points.values()}
    lines, branches = lines_and_branches([link for link, _, _ in pieces.values()], points)
    for index, line in enumerate(lines):
        name = pieces[line.moordyn_line or 0][1].name[:100] or None
        lines[index] = line.model_copy(update={"name": name, "moordyn_line": None, "moordyn_end": "B"})
    seabed: dict[str, float] = {}
    for _, _, kind in (piece for piece in pieces.values() if "anchor" in (points[n].role for n in piece[0].ends)):
        lateral = kind.number("SeabedLateralFrictionCoefficient", "SeabedNormalFrictionCoefficient", default=0)
        axial = kind.number("SeabedAxialFrictionCoefficient", default=lateral)
        seabed = seabed or {"lateral_friction": lateral, "axial_friction": axial}
    with explained():
        parts = {"lines": lines, "branches": branches, "turret": next(iter(network.turrets), None)}
        mooring = Mooring.model_validate({"water": model.water, "seabed": seabed} | parts)
    check_at_rest(mooring)
    for kind, own in {kind.name: (kind, link.segment.type) for link, _, kind in pieces.values()}.values():
        bending = kind.number("EI", "EIx", default=0) * model.units.force * model.units.length**2
        if bending and bending_matters(own, bending, mooring):
            raise kind.error("this much bending stiffness is not supported. Set EI to 0, or remove its lines")
    if lines:
        notes.taken.append(
            f"The mooring lines {_names([line.item for line in kept])}" + ", on a turret" * bool(mooring.turret)
        )
        notes.left_out.append("The seabed's stiffness and the lines' structural damping, for which the defaults stand")
    return mooring
