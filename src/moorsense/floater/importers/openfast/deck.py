"""Read the floater that an OpenFAST main input file describes. What cannot be represented is refused by name."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from moorsense.descriptions import explained
from moorsense.errors import InputError, concerning
from moorsense.files import check_input, read_text
from moorsense.floater.body import terms_of
from moorsense.floater.description import Floater
from moorsense.floater.importers.moordyn import parse_moordyn
from moorsense.floater.importers.notes import Notes, with_chains_named
from moorsense.floater.importers.openfast.input_file import MAX_BYTES, InputFile
from moorsense.floater.importers.openfast.masses import mass_properties, rotor_apex
from moorsense.floater.importers.openfast.members import StripMember, ballast, plate_damping, read_members
from moorsense.floater.importers.openfast.rotor import thrust_curve
from moorsense.hydro.wamit import SUFFIXES, file_of
from moorsense.mooring.description import Mooring
from moorsense.ocean.water import Water

_MOORING_MODULES = {0: "a deck with no mooring", 1: "MAP++", 2: "FEAMooring", 4: "a mooring in OrcaFlex"}
_REFUSED_IN_MAIN = {
    "CompSub": "a substructure in SubDyn or ExtPtfm, whose mass ElastoDyn does not have,",
    "MHK": "a marine current turbine",
    "MSL2SWL": "a still-water level away from the mean sea level",
}
_REFUSED_IN_HYDRODYN = {
    "MSL2SWL": _REFUSED_IN_MAIN["MSL2SWL"],
    "NAddDOF": "a hull with generalised modes",
    **dict.fromkeys(("PtfmRefxt", "PtfmRefyt", "PtfmRefzt", "PtfmRefztRot"), "a WAMIT body away from the origin"),
}
_REFUSED_IN_SERVODYN = dict.fromkeys(("NumBStC", "NumNStC", "NumTStC", "NumSStC"), "a structural controller")
"""What each switch stands for, if it is not 0."""


def _refuse(file: InputFile, switches: dict[str, str]) -> None:
    for name, feature in switches.items():
        if file.number(name, 0):
            raise file.error(f"{feature} is not supported ({name} is {file.word(name)})")


def _check_modules(main: InputFile) -> None:
    if "CompElast" not in main:
        raise InputError("this is no main input file of OpenFAST, since it has no CompElast")
    if (module := main.number("CompMooring")) != 3:
        name = _MOORING_MODULES.get(int(module), "this mooring module")
        raise main.error(f"{name} is not supported (CompMooring is {module:g}). Give the mooring to MoorDyn")
    if main.number("CompHydro") != 1:
        raise main.error("the floater's hydrodynamics must be in HydroDyn (CompHydro must be 1)")
    if main.number("CompElast") not in (1, 2) or main.number("NRotors", 1) != 1:
        raise main.error("the turbine must be one rotor in ElastoDyn (CompElast must be 1 or 2)")
    _refuse(main, _REFUSED_IN_MAIN)
    if main.number("CompServo") and main.named_path("ServoFile").is_file():
        _refuse(main.named_file("ServoFile"), _REFUSED_IN_SERVODYN)


def _mooring(main: InputFile, hydrodyn: InputFile, notes: Notes) -> Mooring:
    """Read MoorDyn's file. The water is as it says, or else as SeaState, HydroDyn or the main file does."""
    sea = main.named_file("SeaStFile") if main.number("CompSeaSt", 0) else hydrodyn
    _refuse(sea, {"MSL2SWL": _REFUSED_IN_MAIN["MSL2SWL"]})
    names = {"depth": "WtrDpth", "density": "WtrDens", "gravity": "Gravity"}
    water = {field: sea.number(name, 0) or main.number(name) for field, name in names.items()}
    with concerning(path := main.named_path("MooringFile")):
        check_input(path, max_bytes=MAX_BYTES)
        mooring, assumed = parse_moordyn(read_text(path), path.parent, water)
    notes.taken.append(f"The mooring, from {path.name}")
    notes.assumed.extend(assumed)
    return with_chains_named(mooring, notes)


def _wamit(hydrodyn: InputFile, water: Water, notes: Notes) -> dict[str, Any]:
    """Return the field `hydrodynamics`. A vertical preload counts as buoyancy."""
    if hydrodyn.number("NBody", 1) != 1:
        raise hydrodyn.error("several WAMIT bodies are not supported (NBody must be 1)")
    if np.delete(preload := hydrodyn.matrix("AddF0", 6), 2).any():
        raise hydrodyn.error("a preload that is not a vertical force is not supported (AddF0)")
    root = hydrodyn.named_path("PotFile")
    found = [suffix for suffix in SUFFIXES if file_of(root, suffix).is_file()]
    notes.taken.append(f"The hydrodynamic coefficients, from {root.name} ({', '.join(found) or 'which is missing'})")
    if not {".8", ".9", ".12d"} & set(found):
        notes.left_out.append("Wave drift, since there is no .8, .9 or .12d file. Simulate with `--drift none`")
    if hydrodyn.number("SumQTF", 0):
        notes.left_out.append("Sum-frequency wave loads")
    return {
        "wamit": {"root": root, "length_scale": hydrodyn.number("WAMITULEN"), "hst_weight": "excluded"},
        "displaced_volume": hydrodyn.number("PtfmVol0") + preload[2] / (water.density * water.gravity),
        "centre_of_buoyancy": [hydrodyn.number("PtfmCOBxt"), hydrodyn.number("PtfmCOByt")],
    }


def _cylinder(member: StripMember) -> dict[str, Any]:
    return {"ends": member.ends.tolist(), "diameter": member.diameter}


def _morison_members(hydrodyn: InputFile, wet: Sequence[StripMember], notes: Notes) -> list[dict[str, Any]]:
    """Return the body's `members`. Without potential flow they are panelled as the hull, and only add their drag."""
    found = []
    for member in wet:
        has_inertia = bool(hydrodyn.number("PotMod")) and not member.is_in_wamit
        if not member.is_round and (has_inertia or not hydrodyn.number("PotMod")):
            raise hydrodyn.error(f"the rectangular member {member.number} is supported only for its drag (PropPot)")
        if member.drag or has_inertia:
            found.append(
                _cylinder(member) | {"drag": member.drag, "inertia": (1 + member.added_mass) * has_inertia or None}
            )
    if found:
        notes.taken.append(f"The drag of {len(found)} Morison members, and the inertia of those that WAMIT lacks")
    if any(np.ptp(member.diameters) or not member.is_round for member in wet):
        notes.assumed.append("A tapered or rectangular member is a cylinder of its mean size")
    return found


def _windage(main: InputFile, notes: Notes) -> list[dict[str, Any]]:
    """Return the tower's drag area at its centroid, if AeroDyn has it."""
    with suppress(InputError):
        heights, diameters, drags = main.named_file("AeroFile").columns("NumTwrNds", "TwrElev", "TwrDiam", "TwrCd")
        if (area := float(np.trapezoid(diameters * drags, heights))) > 0:
            notes.taken.append("The tower's windage, from AeroDyn")
            notes.left_out.append("The windage of the hull, the nacelle and a parked rotor")
            height = float(np.trapezoid(diameters * drags * heights, heights)) / area
            return [{"point": [0, 0, height], "x": area, "y": area}]
    notes.left_out.append("All windage")
    return []


def _body_and_hull(main: InputFile, hydrodyn: InputFile, water: Water, notes: Notes) -> dict[str, Any]:
    """Return the fields `body`, and `hydrodynamics` or `hull`."""
    elastodyn, members, has_wamit = main.named_file("EDFile"), read_members(hydrodyn), hydrodyn.number("PotMod") == 1
    if hydrodyn.number("PotMod") not in (0, 1):
        raise hydrodyn.error("fluid-impulse theory is not supported (PotMod must be 0 or 1)")
    if hydrodyn.columns("NMGDepths", "MGThck").any():
        raise hydrodyn.error("marine growth on the members is not supported (NMGDepths)")
    body = mass_properties(elastodyn, filled := list(ballast(hydrodyn, members, water.density)))
    notes.taken.append(
        f"The mass, centre of gravity and inertia, from {elastodyn.path.name}"
        + " and the filled members" * bool(filled)
    )
    if main.number("CompElast") == 2:
        notes.assumed.append("The blades have the mass that ElastoDyn's files give them, and not BeamDyn's")
    stiffness, linear, quadratic = (
        has_wamit * hydrodyn.matrix(name, 36).reshape(6, 6) for name in ("AddCLin", "AddBLin", "AddBQuad")
    )
    if np.any([stiffness, linear, quadratic]):
        notes.taken.append(f"The additional stiffness and damping, from {hydrodyn.path.name}")
    if (plates := plate_damping(hydrodyn, members, water.density)).any():
        notes.assumed.append("The axial drag of heave plates is quadratic damping, which does not feel the waves")
    wet = [member for member in members if member.ends[:, 2].min() < 0]
    body |= {"stiffness_si": terms_of(stiffness), "linear_damping_si": terms_of(linear)}
    body |= {"quadratic_damping_si": terms_of(quadratic + plates), "members": _morison_members(hydrodyn, wet, notes)}
    body["rotor"] = {"hub": rotor_apex(elastodyn).tolist(), "thrust": thrust_curve(main, elastodyn, notes)}
    body["windage"] = _windage(main, notes)
    if has_wamit:
        _refuse(hydrodyn, _REFUSED_IN_HYDRODYN)
        return {"body": body, "hydrodynamics": _wamit(hydrodyn, water, notes)}
    if not wet:
        raise hydrodyn.error("the hull has neither potential flow (PotMod) nor members in the water")
    notes.assumed.append("The panel method gives the coefficients of a hull of these members, in place of strip theory")
    return {"body": body, "hull": {"cylinders": list(map(_cylinder, wet))}}


def read_deck(path: Path) -> Floater:
    """Read a floater from OpenFAST's main input file, and from the files of the modules that it names."""
    main, notes = InputFile(path), Notes()
    _check_modules(main)
    hydrodyn = main.named_file("HydroFile")
    mooring = _mooring(main, hydrodyn, notes)
    fields = _body_and_hull(main, hydrodyn, mooring.water, notes)
    notes.assumed.append("The x axis points north, so waves of WaveDir 0 come from 180 deg")
    notes.left_out.append("The flexibility of the tower and the blades, and the controller's dynamics")
    notes.left_out.append("The waves, wind, current and initial conditions, which describe a run")
    with explained():
        return Floater.model_validate({"name": path.stem, "mooring": mooring, "heading": 0} | fields | asdict(notes))
