"""Read the floater that an OrcaFlex text data file describes. What cannot be represented is refused by name."""

import math
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from moorsense.descriptions import explained
from moorsense.errors import InputError, concerning
from moorsense.files import check_input, read_text
from moorsense.floater.description import Floater
from moorsense.floater.importers.notes import Notes, with_chains_named
from moorsense.floater.importers.orcaflex.hull import Model
from moorsense.floater.importers.orcaflex.lines import read_mooring
from moorsense.floater.importers.orcaflex.text_file import MAX_MODEL_BYTES, parse
from moorsense.floater.importers.orcaflex.vessel_type import VesselType
from moorsense.hydro.coefficients import Coefficients, Transfer


@lru_cache(maxsize=1)
def _parsed(text: str) -> Model:
    return Model(parse(text))


def _model(path: Path) -> Model:
    check_input(path, max_bytes=MAX_MODEL_BYTES)
    return _parsed(read_text(path))


def read_raos(path: Path) -> Transfer:
    """Read the displacement RAOs [m/m, rad/m] of a model's moored vessel."""
    with concerning(path):
        if raos := VesselType(_model(path)).displacement_raos():
            return raos
        raise InputError("the vessel type has no displacement RAOs")


def read_coefficients(path: Path) -> Coefficients:
    """Read the hydrodynamic coefficients of a model's moored vessel."""
    with concerning(path):
        if coefficients := VesselType(_model(path)).coefficients():
            return coefficients
        raise InputError("the vessel type lacks load RAOs, or added mass and damping at three periods or more")


def _response(model: Model, path: Path, is_moored: bool, notes: Notes) -> dict[str, Any]:
    """Return the fields that give the hull's motion in waves: those of the data that OrcaFlex itself moves it by.

    A vessel type always has both kinds, and those that are not in use may be the default tanker's.
    """
    hull = model.hull
    if not hull.get("VesselType"):
        notes.left_out.append(f"The hydrodynamics of {hull.name}, which has no vessel type")
        return {}
    vessel = VesselType(model)
    if hull.get("Length") and not math.isclose(hull.number("Length"), vessel.kind.number("Length", default=0)):
        notes.left_out.append(f"The data of {vessel.kind.name}, since the vessel is scaled to another length")
        return {}
    is_superimposed, is_calculated = "rao" in hull.word("SuperimposedMotion"), "6 dof" in hull.word("PrimaryMotion")
    is_stated = bool(hull.get("SuperimposedMotion", "PrimaryMotion"))
    has_raos = (is_superimposed or is_calculated or not is_stated) and vessel.displacement_raos()
    has_loads = (is_calculated and not is_superimposed) or not (is_stated or has_raos)
    if model.data.get("Turbines"):
        notes.left_out.append("The turbine, and so the hull's mass and loads, which would be wrong without its thrust")
    elif has_loads and is_moored and (coefficients := vessel.coefficients()):
        notes.taken.append(f"The mass, load RAOs, added mass, damping and stiffness of {vessel.kind.name}")
        (notes.taken if coefficients.drift else notes.left_out).append(
            "The mean wave drift, for Newman's approximation"
        )
        notes.assumed.append("The hull floats level at its initial position")
        if carried := model.carried():
            notes.left_out.append(f"The mass and drag of what the hull carries: {', '.join(carried)}")
        return {"body": vessel.body(notes), "hydrodynamics": {"table": path}}
    if not has_raos:
        notes.left_out.append(f"The data of {vessel.kind.name}, since the vessel does not move by them")
        return {}
    notes.taken.append(f"The displacement RAOs of {vessel.kind.name}")
    return {"raos": path}


def read_orcaflex(path: Path) -> Floater:
    """Read a floater from an OrcaFlex text data file."""
    model, notes = _model(path), Notes()
    mooring, general = read_mooring(model, notes), model.data.part("General")
    fields = _response(model, path, bool(mooring.lines), notes)
    if not (mooring.lines or fields):
        raise InputError(f"no line leads from {model.hull.name} to an anchor. Left out: {'. '.join(notes.left_out)}")
    mooring = with_chains_named(mooring, notes) if mooring.lines else mooring
    notes.assumed.append(
        f"Motions count from the initial position of {model.hull.name}, at the still water under its origin"
    )
    if not general.get("NorthDirection"):
        notes.assumed.append("The global X axis points north")
    if others := [body.name for kind, body in model.bodies.values() if kind == "vessel" and body is not model.hull]:
        notes.left_out.append(f"Other vessels: {', '.join(others)}")
    notes.left_out.append("The waves, wind, current and stages, which describe a run")
    heading = (math.radians(general.number("NorthDirection", default=0)) - model.heading) % math.tau
    with explained():
        return Floater.model_validate(
            {"name": path.stem, "mooring": mooring, "heading": heading} | fields | asdict(notes)
        )
