"""Read an OrcaFlex model's line types, and the masses on its lines."""

import numpy as np

from moorsense.descriptions import explained
from moorsense.errors import concerning
from moorsense.floater.importers.orcaflex.hull import Model
from moorsense.floater.importers.orcaflex.text_file import Item
from moorsense.mooring.description import Attachment
from moorsense.mooring.line_types import LineType


def is_a_pipe_or_cable(kind: Item) -> bool:
    """Tell whether a line type is that of a riser, an umbilical or a structure: it has a bore or a bending limit."""
    is_general = kind.word("Category", default="general") == "general" and kind.word("ID", default="0")[0].isdigit()
    return not is_general or bool(kind.number("ID", default=0) or kind.number("MinRadius", "xMinRadius", default=0))


def _normal_and_axial(kind: Item, name: str, default: float | None) -> tuple[float, float]:
    """Return a coefficient across the line and along it, from a list of x, y and z or from its separate data."""
    axial = kind.vector(name)[2] if kind.get(name) else kind.number(f"{name}z", f"{name}a", default=0)
    return kind.number(name, f"{name}x", f"{name}n", default=default), float(axial)


def _stiffness(model: Model, kind: Item) -> dict[str, object]:
    """Return the field for EA, or for the table of tension against strain in per cent that EA names."""
    tables = model.data.part("VariableData").parts("AxialStiffness", "axial stiffness")
    if not (table := next((one for one in tables if one.name.lower() == kind.word("EA")), None)):
        return {"stiffness": model.units.force * kind.number("EA")}
    if table.word("Hysteretic") == "yes":
        raise table.error("hysteresis is not supported")
    rows = np.column_stack([table.numbers("IndependentValue") / 100, table.numbers("DependentValue")])
    return {"tension_strain": (rows[rows[:, 0] > 0] * [1, model.units.force]).tolist()}


def line_type(model: Model, kind: Item) -> LineType:
    """Read a line type. Its drag coefficients are moved from their own diameters to the outer one."""
    units, outer = model.units, kind.number("OD")
    if kind.word("ExpansionTable", default="none") != "none" or outer <= 0:
        raise kind.error("an OD is needed, and an expansion table is not supported")
    if any(word[:1].isalpha() for name in ("Cd", "Cdx", "Cdn", "Ca", "Cax", "Can") for word in kind.words(name)[:1]):
        raise kind.error("drag and added mass coefficients that vary are not supported. Give constant ones")
    (drag, axial_drag), (added, axial_added) = _normal_and_axial(kind, "Cd", None), _normal_and_axial(kind, "Ca", 1)
    normal, axial = (kind.number(f"{name}DragLiftDiameter", default=outer) / outer for name in ("Normal", "Axial"))
    fields = {"volume_diameter": units.length * outer, "drag": drag * normal, "axial_drag": axial_drag * axial}
    fields |= {"mass": kind.number("MassPerUnitLength") * units.mass / units.length}
    stiffness = _stiffness(model, kind)
    with concerning(kind.title), explained():
        return LineType.model_validate(fields | stiffness | {"added_mass": added, "axial_added_mass": axial_added})


def attachment(model: Model, bodies: list[Item]) -> Attachment:
    """Add up the clumps or buoys at one point of a line. Drag and added mass are the means of their three axes."""
    units, totals = model.units, np.zeros(4)
    for body in bodies:
        if body.word("BuoyType", default="lumped buoy") != "lumped buoy":
            raise body.error("a spar buoy or a towed fish in a mooring line is not supported")
        drag = body.vector("DragForceCoefficient" if body.get("DragForceCoefficient") else "Cd", default=1.0)
        added = float(body.vector("AddedMassCoefficient" if body.get("AddedMassCoefficient") else "Ca").mean())
        volume = body.number("Volume", default=0)
        totals += [body.number("Mass"), volume, float(body.vector("DragArea") @ drag) / 3, volume * added]
    mass, volume, area, added = totals * [units.mass, units.length**3, units.length**2, units.length**3]
    height = units.length * bodies[0].number("Height", default=0) if len(bodies) == 1 and volume else 0
    with explained(*(body.title for body in bodies[:1])):
        return Attachment(
            mass=mass, volume=volume, drag_area=area, added_mass=added / (volume or 1), height=height or None
        )
