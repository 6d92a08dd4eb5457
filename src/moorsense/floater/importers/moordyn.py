"""Read a mooring from a MoorDyn input file, version 1 or 2. What cannot be modelled is refused by name."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from moorsense.descriptions import explained
from moorsense.errors import InputError, concerning
from moorsense.floater.importers.moordyn_materials import left_out_of_types, line_type, with_springs
from moorsense.floater.importers.moordyn_network import Link, MoorDynPoint, Role, lines_and_branches
from moorsense.floater.importers.moordyn_sections import MoorDynRow, as_number, split_sections
from moorsense.floater.importers.moordyn_water import current_profile
from moorsense.mooring.description import Attachment, Line, Mooring, Segment
from moorsense.mooring.limits import check_at_rest
from moorsense.records.frames import hull_points

DEPTH_FROM_ANCHORS = "The water depth is not given, and is taken from the anchors"
"""The note for a file that gives no depth."""
_LEAST_SLOPE, _LEAST_RISE = 1 / 15, 0.5
"""The least rise of a line, over its span and over its anchor's depth, for that anchor to count as on the seabed.

This project's own choice: a flatter line may well be a hawser in mid-water.
"""
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("fixed", "fix", "anchor"), "anchor"),
    **dict.fromkeys(("vessel", "ves", "coupled", "cpld", "fairlead", "turbine1", "t1", "body1", "b1"), "fairlead"),
    **dict.fromkeys(("free", "connect", "con", "point"), "joint"),
}
_WATER_OPTIONS = {
    **dict.fromkeys(("wtrdpth", "wtrdepth", "waterdepth", "depth"), "depth"),
    **dict.fromkeys(("wtrdnsty", "waterdensity", "rho", "rhow"), "density"),
    **dict.fromkeys(("g", "gravity"), "gravity"),
}
_SEABED_OPTIONS = {
    **dict.fromkeys(("kbot", "kb"), ("stiffness",)),
    **dict.fromkeys(("cbot", "cb"), ("damping",)),
    "frictioncoefficient": ("axial_friction", "lateral_friction"),
    "mu_ka": ("axial_friction",),
    "mu_kt": ("lateral_friction",),
}
_REFUSED_OPTIONS = {
    "seafloorfile": ("a bathymetry file", "none"),
    **dict.fromkeys(("statdynfricscale", "mc"), ("static friction above sliding friction", "1")),
}
"""The options that change the physics, each with what it switches on and the value at which it does not."""


def parse_moordyn(
    text: str, folder: Path = Path(), given: Mapping[str, float] | None = None
) -> tuple[Mooring, list[str]]:
    """Read the text of a MoorDyn input file. The files that it names are in its `folder`.

    Each way from a fairlead through free points to an anchor becomes one line. Lines are numbered from 1, in the order
    of the MoorDyn lines that end at their fairleads. `given` has the fields of the water that its deck gives.

    Returns
    -------
    mooring : Mooring
        The mooring, in SI units.
    assumed : list of str
        A sentence for each thing that had to be assumed.
    """
    sections = split_sections(text)
    for name in ("line types", "points", "lines"):
        if name not in sections:
            raise InputError(
                f"the file has no {name.upper()} section with rows. A floater is a MoorDyn input file, "
                "or a YAML file whose name ends in .yaml"
            )
    for name in ("rods", "failure conditions", "control channels"):
        if name in sections:
            raise InputError(f"{name} are not supported. Remove the {name.upper()} section if it does not matter")
    types = {row.word(0).casefold(): row for row in sections["line types"]}
    if len(types) < len(sections["line types"]):
        raise InputError("two line types have the same name")
    # The headings do not show the version, but the line types do: version 2 adds the column EI.
    version, *others = {1 if len(row.words) < 10 or as_number(row.word(9)) is None else 2 for row in types.values()}
    if others:
        raise InputError("some line types have the 9 columns of version 1, and others the 10 of version 2")
    water, seabed = _options(sections.get("options", []))
    water = {**(given or {}), **water}
    if version == 1:
        water.setdefault("gravity", 9.80665)

    points = _points(sections["points"], water.get("depth"), _body_pose(sections.get("bodies", [])))
    _add_external_loads(points, sections.get("external loads", []))
    links = [_link(row, version, types, points, folder) for row in sections["lines"]]
    if len({link.number for link in links}) < len(links):
        raise InputError("two lines have the same ID")
    assumed = with_springs(links, points)
    lines, branches = lines_and_branches(links, points)
    profile, of_water = current_profile(sections.get("options", []), folder)
    assumed += of_water
    if "depth" not in water:
        water["depth"] = _depth_of_the_anchors(lines)
        assumed.append(f"{DEPTH_FROM_ANCHORS}: {water['depth']:g} m")
    with explained():
        parts = {"lines": lines, "branches": branches, "current_profile": profile}
        mooring = Mooring.model_validate({"water": water, "seabed": seabed} | parts)
    check_at_rest(mooring)
    return mooring, [*assumed, *left_out_of_types(links, mooring)]


def _depth_of_the_anchors(lines: list[Line]) -> float:
    """Return the depth [m] of anchors that plainly lie on the seabed: all at one depth, and far below the fairleads."""
    depth = -min(line.anchor[2] for line in lines)
    for line in lines:
        rise, span = line.fairlead[2] - line.anchor[2], math.dist(line.fairlead[:2], line.anchor[:2])
        if -line.anchor[2] < 0.99 * depth or rise < max(_LEAST_SLOPE * span, _LEAST_RISE * depth):
            raise InputError(
                f"the water depth is not given, and the anchor at z = {line.anchor[2]:g} m may lie above the seabed. "
                f"Add the depth to the OPTIONS section, as in '{depth:g} WtrDpth' if the deepest anchor is on it"
            )
    return depth


def _body_pose(bodies: list[MoorDynRow]) -> list[float]:
    """Return where the platform's body lies at rest [m, rad]. Points on it are given in its own axes."""
    if len(bodies) > 1:
        raise InputError("several bodies, and shared lines between them, are not supported")
    for row in bodies:
        if row.word(1).lower() not in ("vessel", "ves", "coupled", "cpld"):
            raise row.error(f"a {row.word(1).lower()} body is not supported. If it is the platform, make it Coupled")
        angles = [math.radians(row.number(column)) for column in (5, 6, 7)]
        if np.count_nonzero(angles) > 1:  # MoorDyn's two implementations turn it in different orders
            raise row.error("a body that is turned about more than one axis is not supported")
        return [row.number(2), row.number(3), row.number(4), *angles]
    return [0.0] * 6


def _options(rows: list[MoorDynRow]) -> tuple[dict[str, float], dict[str, float]]:
    """Return the fields of the water and of the seabed. Options that steer MoorDyn's own solver are passed over."""
    water: dict[str, float] = {}
    seabed: dict[str, float] = {}
    for row in rows:
        key, value = "".join(row.words[1:2]).lower(), row.word(0).strip("\"'").lower()
        if _WATER_OPTIONS.get(key) == "depth" and as_number(value) is None:
            raise row.error("a bathymetry file is not supported. Give the depth as a number")
        if key in _WATER_OPTIONS and row.number(0):
            water[_WATER_OPTIONS[key]] = abs(row.number(0))
        elif key in _SEABED_OPTIONS:
            seabed |= dict.fromkeys(_SEABED_OPTIONS[key], row.number(0))
        elif key in ("fricdamp", "cv") and row.number(0) > 0:
            seabed["slip_speed"] = 1 / row.number(0)
        elif key in _REFUSED_OPTIONS:
            feature, off = _REFUSED_OPTIONS[key]
            if value not in ("", "none", "null") and as_number(value) != (as_number(off) or 0):
                raise row.error(f"{feature} ({row.word(1)}) is not supported. Set it to {off} to do without")
    return water, seabed


def _attachment(row: MoorDynRow, role: Role) -> Attachment:
    """Read a point's properties. Their number tells the layout: CdA Ca, or FX FY FZ, or those and then CdA Ca."""
    words = takewhile(lambda word: as_number(word) is not None, row.words[7:])  # a comment may follow
    rest = [row.number(column) for column, _ in enumerate(words, 7)]
    if len(rest) not in (0, 2, 3, 5):
        raise InputError(
            f"{row.location} has {7 + len(rest)} columns. A point has 9 (ending in CdA and Ca), "
            "10 (ending in FX, FY and FZ) or 12 (with both)"
        )
    force = rest[:3] if len(rest) > 2 else [0.0] * 3
    if role == "fairlead" and any(force):
        raise row.error("a force on a fairlead (FX, FY, FZ) acts on the hull, and not on its lines. Set it to 0")
    drag_area, added_mass = rest[-2:] if len(rest) in (2, 5) else (0.0, 0.0)
    with concerning(row.location), explained():
        body = {"mass": row.number(5), "volume": row.number(6), "drag_area": drag_area, "added_mass": added_mass}
        return Attachment.model_validate(body | {"force": force})


def _add_external_loads(points: dict[int, MoorDynPoint], rows: list[MoorDynRow]) -> None:
    """Add the constant forces of the EXTERNAL LOADS section to the free points."""
    for row in rows:
        named = re.fullmatch(r"(?:P|Point)(\d+)", row.word(1), re.IGNORECASE)
        force, *damping = ([as_number(part) for part in row.word(column).split("|")] for column in (2, 3, 4))
        if any(part != 0 for parts in damping for part in parts):
            raise row.error("external loads with damping are not supported. Give a point its drag as CdA")
        if any(part != 0 for part in force):
            point = points.get(int(named[1])) if named else None
            if not point or point.role != "joint" or len(force) != 3 or None in force:
                raise row.error("external loads are supported only as a force FX|FY|FZ on a free point")
            total = tuple(own + (part or 0) for own, part in zip(point.attachment.force, force, strict=True))
            points[point.number] = replace(point, attachment=point.attachment.model_copy(update={"force": total}))


def _points(rows: list[MoorDynRow], depth: float | None, body_pose: list[float]) -> dict[int, MoorDynPoint]:
    points = {}
    for row in rows:
        kind = row.word(1).lower()
        if kind not in _ROLES:
            if re.fullmatch(r"(turbine|t|body|b)\d+", kind):
                raise row.error(f"shared lines and second bodies ({row.word(1)}) are not supported")
            raise row.error(f"'{row.word(1)[:40]}' is none of Fixed, Vessel, Coupled, Free and Connect")
        on_seabed = re.search("seabed|ground|floor|depth", row.word(4).lower())
        if on_seabed and not depth:
            raise row.error("the point lies on the seabed, so add the depth to the OPTIONS, as in '200 WtrDpth'")
        attachment = _attachment(row, _ROLES[kind])
        if row.whole(0) in points:
            raise row.error(f"two points have the ID {row.whole(0)}")
        position = (row.number(2), row.number(3), -depth if depth and on_seabed else row.number(4))
        if kind in ("body1", "b1"):
            position = tuple(hull_points(np.array([body_pose]), [position])[0, 0].round(9).tolist())
        points[row.whole(0)] = MoorDynPoint(
            number=row.whole(0), role=_ROLES[kind], position=position, attachment=attachment
        )
    return points


def _point_number(row: MoorDynRow, column: int) -> int:
    named = re.fullmatch(r"(?:P|Point|C|Con|Connect)(\d+)", row.word(column), re.IGNORECASE)
    return int(named[1]) if named else row.whole(column)


def _link(
    row: MoorDynRow, version: int, types: dict[str, MoorDynRow], points: dict[int, MoorDynPoint], folder: Path
) -> Link:
    """Read a row of the LINES section, whose columns stand in another order in each version."""
    ends, size = ((4, 5), 2) if version == 1 else ((2, 3), 4)
    if any(re.fullmatch(r"R(od)?\d+[AB]", row.word(end), re.IGNORECASE) for end in ends):
        raise row.error("rods are not supported")
    first, second = (_point_number(row, end) for end in ends)
    if not {first, second} <= points.keys():
        layout = "length, segments, anchor, fairlead" if version == 1 else "A, B, length, segments"
        raise row.error(
            f"there is no point {second if first in points else first}. "
            f"The line types are those of version {version}, whose lines read: ID, type, {layout}"
        )
    if row.word(1).casefold() not in types:
        raise row.error(f"the line type '{row.word(1)[:40]}' is not one of {', '.join(types)}")
    length, elements = row.number(size), row.whole(size + 1)
    if elements < 1:
        raise row.error("NumSegs must be at least 1")
    of_type = types[row.word(1).casefold()]
    kind = line_type(of_type, version, abs(length) / elements, folder)
    with concerning(row.location), explained():
        segment = Segment(type=kind, length=length)
    return Link(number=row.whole(0), ends=(first, second), segment=segment, type_row=of_type if version == 2 else None)
