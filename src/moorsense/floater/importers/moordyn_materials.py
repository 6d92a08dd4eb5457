"""Read MoorDyn's line types: their stiffness in all its forms, and what of them can be left out."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from moorsense.descriptions import explained
from moorsense.errors import concerning
from moorsense.floater.importers.moordyn_network import Link, MoorDynPoint, ways_down
from moorsense.floater.importers.moordyn_sections import MoorDynRow, as_number, named_rows
from moorsense.mooring.description import Mooring
from moorsense.mooring.limits import IMPOSSIBLE_STRAINS
from moorsense.mooring.line_types import LineType
from moorsense.mooring.statics.lines import static_mooring

_SLOWEST_WAVE = 200.0
"""The axial wave speed [m/s] below which a line is a spring. Nylon has 800 m/s, and a model's chain about 350."""
_SHORT_BEND = 0.05
"""The largest bending length, the root of EI over the tension, as a share of the radius that the line hangs in.

Bending then adds under 0.3 % to the tension.
"""


def _table(row: MoorDynRow, name: str, folder: Path) -> list[tuple[float, float]]:
    """Return the pairs above 0 of a table of tension against strain, or against its rate."""
    rows = named_rows(row, folder / name.strip("\"'"), "table of nonlinear stiffness or damping")
    if not (pairs := [(one[0], one[1]) for one in rows if len(one) == 2 and one[0] > 0]):
        raise row.error(f"the table {name} has no rows of a strain and a tension")
    return pairs


def _viscoelastic(row: MoorDynRow, stiffnesses: list[float], c1: float, c2: float) -> dict[str, float]:
    """Return the fields of a rope whose EA is 'static|dynamic', or 'static|dynamic at no load|its slope with load'.

    MoorDyn puts two damped springs in series: k1 with the static BA c1, and the dynamic EA k2 with c2. That is exactly
    one damper beside a standard linear solid. With a slope, k2 is taken at a strain of 2 % for those constants.
    """
    static, at_no_load, slope = [*stiffnesses, 0.0][:3]
    k2 = at_no_load + slope * 0.02 * static
    if k2 <= static or slope < 0 or c1 <= 0 or c2 < 0:
        raise row.error("a rope needs a dynamic EA above its static EA, and a static BA above 0")
    k1 = k2 * static / (k2 - static)
    share = max((k1 * c2**2 + k2 * c1**2) / (c1 + c2) ** 2, static) / k2
    dynamic = {"dynamic_stiffness": max(share * at_no_load, 1e-3), "dynamic_stiffness_per_load": share * slope}
    return {"stiffness": static, "relaxation_time": (c1 + c2) / (k1 + k2), "damping": c1 * c2 / (c1 + c2)} | dynamic


def _elasticity(row: MoorDynRow, element_length: float, folder: Path) -> dict[str, Any]:
    """Return the stiffness and damping from the columns EA and BA. A negative BA is a ratio for MoorDyn's elements."""
    stiffnesses, dampings = ([as_number(part) for part in row.word(column).split("|")] for column in (3, 4))
    if row.word(3).upper().startswith("SYROPE"):
        raise row.error("the Syrope model is not supported. Give EA as static|dynamic|slope at the working curve")
    if len(stiffnesses) > 3 or any(len(parts) > 1 and None in parts for parts in (stiffnesses, dampings)):
        raise row.error("EA is a number, a table's file, static|dynamic or static|dynamic|slope, and BA is to match")
    if dampings == [None]:
        rate, force = _table(row, row.word(4), folder)[0]
        dampings = [force / rate]
    fields: dict[str, Any] = {"stiffness": stiffnesses[0]}
    if stiffnesses == [None]:
        table = _table(row, row.word(3), folder)
        fields, stiffnesses = {"tension_strain": table}, [table[-1][1] / table[-1][0]]
    known, (c1, c2, *_) = [value or 0.0 for value in stiffnesses], (*(value or 0.0 for value in dampings), 0.0)
    if c1 < 0:
        c1 *= -element_length * math.sqrt(abs(known[0] * row.number(2)))
    return fields | {"damping": c1} if known[-1] == known[0] else _viscoelastic(row, known, c1, c2)


def line_type(row: MoorDynRow, version: int, element_length: float, folder: Path) -> LineType:
    """Read a row of the LINE TYPES, for a line that MoorDyn divides into elements of this length [m]."""
    fields: dict[str, Any] = {"volume_diameter": row.number(1), "mass": row.number(2)}
    if version == 1:
        order = {"added_mass": 5, "axial_added_mass": 6, "drag": 7, "axial_drag": 8}
    else:
        order = {"drag": 6, "added_mass": 7, "axial_drag": 8, "axial_added_mass": 9}
        if as_number(row.word(5)) is None:
            raise row.error("bending stiffness from a table is not supported. Set EI to 0 to do without")
        if len(row.words) > 10 and as_number(row.word(10)):
            raise row.error("vortex-induced vibration is not supported. Set Cl to 0 to do without")
    fields |= {name: row.number(column) for name, column in order.items()} | _elasticity(row, element_length, folder)
    with concerning(row.location), explained():
        kind = LineType(**fields)
    return kind.model_copy(update={"material": "spring"}) if kind.stiffness < _SLOWEST_WAVE**2 * kind.mass else kind


def with_springs(links: list[Link], points: dict[int, MoorDynPoint]) -> list[str]:
    """Make springs of the links that are stretched at rest as no rope can be. Return a note for each."""
    notes = []
    for way, anchor in ways_down(links, points):
        softest = min((link for link, _ in way), key=lambda link: link.segment.type.stiffness)
        segment, distance = softest.segment, math.dist(points[anchor].position, points[way[-1][1]].position)
        compliance = sum(link.segment.length / link.segment.type.stiffness for link, _ in way)
        strain = (distance - sum(link.segment.length for link, _ in way)) / compliance / segment.type.stiffness
        if strain > IMPOSSIBLE_STRAINS[1] and not segment.type.is_steel and segment.type.material != "spring":
            softest.segment = segment.model_copy(
                update={"type": segment.type.model_copy(update={"material": "spring"})}
            )
            notes.append(
                f"Line {softest.number} is stretched by {strain:.0%} at rest, and is taken for a linear spring"
            )
    return notes


def bending_matters(kind: LineType, bending_stiffness: float, mooring: Mooring) -> bool:
    """Tell whether a line type's EI [N m2] could change the tension, as in a riser or a power cable."""
    weight = abs(kind.wet_weight(mooring.water)) + 1e-30
    for one in static_mooring(mooring).networks:
        tensions = one.follow(one.network.at_rest[np.newaxis]).tensions[0]
        for segment, ends in zip(one.network.segments, tensions, strict=True):
            radius = min(ends.min() / weight, max(line.length for line in one.network.mooring.lines))
            if segment.type == kind and bending_stiffness > ends.min() * (_SHORT_BEND * radius) ** 2:
                return True
    return False


def left_out_of_types(links: list[Link], mooring: Mooring) -> Iterator[str]:
    """Yield a note for what the line types have that is left out or simplified."""
    rows = {link.type_row.word(0): link.type_row for link in links if link.type_row}
    for link in links:
        if (row := link.type_row) and row.number(5) and bending_matters(link.segment.type, row.number(5), mooring):
            raise row.error("this much bending stiffness is not supported. Set EI to 0 to do without")
    if names := [name for name, row in rows.items() if row.number(5)]:
        yield f"The bending stiffness of {', '.join(names)} is too low to change the tension, and is left out"
    if names := [name for name, row in rows.items() if as_number(row.word(4).partition("|")[0]) is None]:
        yield f"The damping of {', '.join(names)} is taken as linear, with the first slope of its table"
