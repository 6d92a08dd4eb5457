"""OrcaFlex text models, written here from Orcina's conventions, against MoorDyn's files and closed forms."""

import math
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, strategies as st
from support import changed

import moorsense
from moorsense import InputError, linear_response, load_floater
from moorsense.floater.raos import given_raos
from moorsense.mooring.statics.lines import pretensions
from moorsense.records.frames import lever_matrix
from moorsense.simulation.drift import mean_drift, with_mean_drift
from moorsense.simulation.hull_model import hull_model

G, FOOT, POUND = 9.80665, 0.3048, 0.45359237
SYSTEMS = {
    "SI": ({"UnitsSystem": "SI"}, 1, 1e3, 1e3),
    "US": ({"UnitsSystem": "US"}, FOOT, 1e3 * POUND, 1e3 * POUND * G),
    "user": (
        {"UnitsSystem": "User", "LengthUnits": "ft", "MassUnits": "lb", "ForceUnits": "kpf", "g": G / FOOT},
        *(FOOT, POUND, 1e3 * POUND * G),
    ),
}
"""The General data, and the metres, kilograms and newtons in the units of length, mass and force."""
ENDS = "Connection, ConnectionX, ConnectionY, ConnectionZ, ConnectionzRelativeTo"
RAOS = ", ".join(
    ["RAOPeriodOrFrequency"]
    + [f"RAO{m}{part}" for m in ("Surge", "Sway", "Heave", "Roll", "Pitch", "Yaw") for part in ("Amp", "Phase")]
)
AXES = ("X", "Y", "Z", "Rx", "Ry", "Rz")
MOORDYN = """--- MoorDyn Input File ---
Chain and wire with a clump, and a bridle
--- LINE TYPES ---
Name Diam Mass EA BA EI Cd Ca CdAx CaAx
(-) (m) (kg/m) (N) (-) (-) (-) (-) (-) (-)
chain 0.216 286 1.23e9 -1 0 1.2 1 0.2 0.5
wire 0.09 42 8e8 -1 0 1.2 1 0.2 0.5
--- POINTS ---
ID Type X Y Z M V CdA Ca
(-) (-) (m) (m) (m) (kg) (m3) (m2) (-)
1 Fixed -800 0 -200 0 0 0 0
2 Free -300 0 -190 0 0 0 0
3 Free -140 0 -80 9000 1.2 0 0
4 Coupled -40 0 -14 0 0 0 0
5 Fixed 700 300 -200 0 0 0 0
6 Free 70 30 -40 0 0 0 0
7 Coupled 30 25 -14 0 0 0 0
8 Coupled 35 0 -14 0 0 0 0
--- LINES ---
ID Type A B L N Out
(-) (-) (-) (-) (m) (-) (-)
1 chain 1 2 500 20 -
2 wire 2 3 180 20 -
3 wire 3 4 120 20 -
4 chain 5 6 720 20 -
5 wire 6 7 50 5 -
6 wire 6 8 52 5 -
--- OPTIONS ---
200 WtrDpth
1025 WtrDnsty
9.80665 g
--- need this line ---
"""


def line(name, ends, sections, length=1):
    rows = [[end[0], *(value / length for value in end[1:4]), *end[4:]] for end in ends]
    return {"Name": name, ENDS: rows, "LineType, Length": [[kind, size / length] for kind, size in sections]}


def model(system="SI", *, position=(0, 0, 0), heading=0):
    """The mooring of `MOORDYN`, for a vessel whose origin is at a position [m] and a heading [deg] in the world."""
    general, length, mass, force = SYSTEMS[system]

    def anchor(x, y):
        turned = complex(x, y) * np.exp(1j * math.radians(heading)) + complex(*position[:2])
        return "Anchored", float(turned.real), float(turned.imag), 0

    def kind(name, diameter, per_metre, stiffness):
        sizes = {"OD": diameter / length, "ID": 0, "MassPerUnitLength": per_metre * length / mass}
        return {"Name": name, "EA": stiffness / force, "Cd": [1.2, None, 0.2], "Ca": [1, None, 0.5]} | sizes

    z, at = -14 - position[2], "AttachmentType, Attachmentz, AttachmentzRelativeTo"
    aft = line("Aft", [("Hull", -40, 0, z), anchor(-800, 0)], [("Wire", 300), ("Chain", 500)], length)
    return {
        "General": dict(general),
        "Environment": {"Density": 1025 * length**3 / mass, "WaterDepth": 200 / length},
        "LineTypes": [kind("Chain", 0.216, 286, 1.23e9), kind("Wire", 0.09, 42, 8e8)],
        "ClumpTypes": [{"Name": "Clump", "Mass": 9000 / mass, "Volume": 1.2 / length**3}],
        "Vessels": [
            {"Name": "Hull", "InitialPosition": [p / length for p in position], "Orientation": [0, 0, heading]}
        ],
        "Lines": [
            aft | {at: [["Clump", 680 / length, "End B"]]},
            line("Port", [("Hull", 30, 25, z), anchor(700, 300)], [("Wire", 50), ("Chain", 720)], length),
            line("Leg", [("Hull", 35, 0, z), ("Port", 0, 0, 50, "End A")], [("Wire", 52)], length),
        ],
    }


def loaded(data, folder):
    (path := folder / "model.yml").write_text("%YAML 1.1\n---\n" + yaml.safe_dump(data, default_flow_style=None))
    return load_floater(path)


def at_fairleads(floater):
    return [own[-1, 1] for own in pretensions(floater.mooring)]


@pytest.fixture
def moordyn(tmp_path):
    (path := tmp_path / "moordyn.dat").write_text(MOORDYN)
    return at_fairleads(load_floater(path))


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_pretensions_are_those_of_the_same_mooring_in_moordyn(system, moordyn, tmp_path):
    floater = loaded(model(system, position=(120, -45, -6), heading=35), tmp_path)
    assert at_fairleads(floater) == pytest.approx(moordyn, rel=1e-6)
    assert [one.name for one in floater.mooring.lines] == ["Aft", "Port", "Leg"]
    assert floater.heading == pytest.approx(math.radians(325))


def test_a_buoy_between_lines_and_sections_as_a_list_change_nothing(moordyn, tmp_path):
    data = model()
    data["6DBuoys"] = [{"Name": "Clump", "Mass": 9, "Volume": 1.2, "DragArea": [3, 3, 3]}]
    data["6DBuoys"][0] |= {"DragForceCoefficient": [1, 2, 3], "AddedMassCoefficient": [0.5, 0.5, 0.5]}
    data["Lines"][0] = line("Aft", [("Hull", -40, 0, -14), ("Clump", 0, 0, 0)], [("Wire", 120)])
    sections = [{"LineType": "Chain", "Length": 500}, {"LineType": "Wire", "Length": 180}]
    data["Lines"].append({"Name": "Low", ENDS: [["Anchored", -800, 0, 0.1], ["Clump", 0, 0, 0]], "Sections": sections})
    floater = loaded(data, tmp_path)
    assert at_fairleads(floater) == pytest.approx(moordyn, rel=1e-6)
    (clump,) = (one.attachment for one in floater.mooring.lines[0].segments_from_anchor if one.attachment.mass)
    assert (clump.drag_area, clump.added_mass) == pytest.approx((6, 0.5))


def test_a_table_of_stiffness_is_in_per_cent(moordyn, tmp_path):
    data, rows = model(), [[-1, 0], [0, 0], [1, 8e3], [5, 4e4]]
    data["VariableData"] = {"AxialStiffness": [{"Name": "Table", "IndependentValue, DependentValue": rows}]}
    data["LineTypes"][1]["EA"] = "Table"
    assert at_fairleads(loaded(data, tmp_path)) == pytest.approx(moordyn, rel=1e-4)


def with_turret(data, free=("No",) * 5 + ("Yes",)):
    data["Constraints"] = [
        {"Name": "Turret", "InFrameConnection": "Hull", "InFrameInitialPosition": [5, 0, -4]}
        | {"DOFFree, DOFInitialValue": [[one] for one in free]}
    ]
    for top in (one[ENDS][0] for one in data["Lines"]):
        top[:] = "Turret", top[1] - 5, top[2], top[3] + 4
    return data


def test_a_constraint_that_is_free_in_yaw_is_a_turret_and_a_riser_is_left_out(moordyn, tmp_path, run):
    data = with_turret(model())
    data["LineTypes"].append({"Name": "Pipe", "OD": 0.4, "ID": 0.25, "Cd": ["Generic Drag", None, 0]})
    data["Lines"].append(line("Riser", [("Turret", 0, 0, 0), ("Anchored", 0, 150, 0)], [("Pipe", 300)]))
    floater = loaded(data, tmp_path)
    assert floater.mooring.turret == (5, 0, -4)
    assert at_fairleads(floater) == pytest.approx(moordyn, rel=1e-6)
    code, output, _ = run("floater", "show", tmp_path / "model.yml", "-o", tmp_path / "page.html")
    assert code == 0
    assert "left out  Pipes and cables, with their load on the hull: Riser" in output


def hawser(data):
    data["Vessels"].append({"Name": "Tanker", "InitialPosition": [0, 200, 0]})
    data["Lines"].append(line("Hawser", [("Hull", 0, 20, 5), ("Tanker", 0, 0, 5)], [("Wire", 190)]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.update(BaseFile="base.yml"), "BaseFile are not supported"),
        (lambda data: data["General"].clear(), "UnitsSystem must be one of"),
        (lambda data: data["Environment"].update(SeabedSlope=2), "not flat and level"),
        (lambda data: data["LineTypes"][1].update(Cd=["Generic Drag", None, 0]), "'Wire': drag .* that vary"),
        (lambda data: data["LineTypes"][1].update(EI=1e7), "'Wire': this much bending stiffness"),
        (lambda data: data["LineTypes"].pop(), "no line type 'Wire'"),
        (lambda data: data["ClumpTypes"].clear(), "'Clump' is no clump"),
        (lambda data: data.update(Winches=[{"Name": "W", "Connection": ["Hull", "Fixed"]}]), "winch 'W'"),
        (lambda data: with_turret(data, ["Yes"] * 6), "constraint 'Turret'"),
        (hawser, "'Hawser': the line leads to Tanker"),
    ],
)
def test_what_cannot_be_represented_is_refused_by_name(change, message, tmp_path):
    change(data := model())
    with pytest.raises(InputError, match=message):
        loaded(data, tmp_path)


FREQUENCY, DIRECTIONS = np.linspace(0.3, 1.2, 7), np.arange(0, 360, 45)


def raft(frequency, direction):
    """The RAOs of a raft that follows deep water, against a wave cos(w t - k x), with a yaw that has its symmetry."""
    k, cosine, sine = frequency**2 / G, math.cos(direction), math.sin(direction)
    parts = -1j * cosine, -1j * sine, 1, -1j * k * sine, 1j * k * cosine, k * sine * cosine
    return np.column_stack(np.broadcast_arrays(*parts))


def with_raos(data, conventions, tables, **origins):
    rows = [{"RAODirection": int(direction), RAOS: np.asarray(table).tolist()} for direction, table in tables.items()]
    draught = {"Name": "Full", "DisplacementRAOs": {"RAOs": rows} | origins}
    data["VesselTypes"] = [{"Name": "Type", "Draughts": [draught]} | conventions]
    data["Vessels"][0] |= {"VesselType": "Type", "SuperimposedMotion": "RAOs + harmonics"}
    return data


def test_orcinas_limits_for_long_waves_are_those_of_a_raft(tmp_path):
    """Its default conventions give surge a lag of 90 deg in a following sea, and pitch one of -90 deg."""
    slope, periods = np.degrees(FREQUENCY**2 / G), math.tau / FREQUENCY
    tables = {
        0: [[t, 1, 90, 0, 0, 1, 0, 0, 0, s, -90, 0, 0] for t, s in zip(periods, slope, strict=True)],
        90: [[t, 0, 0, 1, 90, 1, 0, s, 90, 0, 0, 0, 0] for t, s in zip(periods, slope, strict=True)],
    }
    raos = given_raos(loaded(with_raos(model(), {}, tables), tmp_path))
    for direction in (0, math.pi / 2):
        np.testing.assert_allclose(raos.at(FREQUENCY, 0 * FREQUENCY + direction), raft(FREQUENCY, direction), atol=1e-6)


SENSES = {
    "SurgePositive": ("forward", "aft"),
    "SwayPositive": ("port", "starboard"),
    "HeavePositive": ("up", "down"),
    "RollPositiveStarboard": ("down", "up"),
    "PitchPositiveBow": ("down", "up"),
    "YawPositiveBow": ("port", "starboard"),
}
CONVENTIONS = SENSES | {
    "RAOResponseUnits": ("degrees", "radians"),
    "RAOWaveUnit": ("amplitude", "max wave slope", "wave steepness"),
    "WavesReferredToBy": ("period (s)", "frequency (rad/s)", "frequency (Hz)"),
    "RAOPhaseConvention": ("lags", "leads"),
    "RAOPhaseUnitsConvention": ("degrees", "radians"),
    "RAOPhaseRelativeToConvention": ("crest", "trough", "zero up-crossing", "zero down-crossing"),
    "Symmetry": ("None", "xz plane", "yz plane", "xz and yz planes"),
}


def written(own, direction, length, origin, phase_origin):
    """The raft's table about an `origin` [m], with each phase found as the time of its peak after the wave's event."""
    k, heading = FREQUENCY**2 / G, [math.cos(direction), math.sin(direction)]
    values = raft(FREQUENCY, direction)
    values[:, :3] += np.cross(values[:, 3:], origin)
    values *= [1 if own[name] == words[0] else -1 for name, words in SENSES.items()]
    crest = k * (phase_origin[:2] @ heading)
    quarters = {"crest": 0, "zero down-crossing": 1, "trough": 2, "zero up-crossing": -1}
    event = crest + quarters[own["RAOPhaseRelativeToConvention"]] * math.pi / 2
    lag = -np.angle(values) - event[:, np.newaxis]
    unit = {"degrees": np.degrees(1), "radians": 1}
    phase = lag * unit[own["RAOPhaseUnitsConvention"]] * (1 if own["RAOPhaseConvention"] == "lags" else -1)
    size = np.abs(values)
    size[:, 3:] *= {
        "amplitude": unit[own["RAOResponseUnits"]] * length + 0 * k,
        "max wave slope": 1 / k,
        "wave steepness": math.pi / k,
    }[own["RAOWaveUnit"]][:, np.newaxis]
    waves = {"p": math.tau / FREQUENCY, "s": FREQUENCY, "z": FREQUENCY / math.tau}
    name = own["WavesReferredToBy"]
    return np.column_stack([waves["p" if "period" in name else name[-2]], np.dstack([size, phase]).reshape(-1, 12)])


@given(
    st.fixed_dictionaries({name: st.sampled_from(words) for name, words in CONVENTIONS.items()}),
    st.sampled_from(list(SYSTEMS)),
)
def test_the_raos_are_the_same_under_every_convention(tmp_path_factory, own, system):
    length, symmetry = SYSTEMS[system][1], own["Symmetry"]
    origin = np.array([7.0 * ("yz" not in symmetry), -3.0 * ("xz" not in symmetry), -5])
    phase_origin = np.array([20.0, 6, 0])
    kept = [d for d in DIRECTIONS if (d <= 180 or "xz" not in symmetry) and not (90 < d < 270 and "yz" in symmetry)]
    tables = {d: written(own, math.radians(d), length, origin, phase_origin) for d in kept}
    origins = {"RAOOrigin": (origin / length).tolist(), "PhaseOrigin": (phase_origin / length).tolist()}
    data = with_raos(model(system), own, tables, **origins) | {"Lines": []}
    data["Environment"]["WaterDepth"] = 3000 / length
    raos = given_raos(loaded(data, tmp_path_factory.mktemp("raos")))
    for direction in np.radians(DIRECTIONS):
        np.testing.assert_allclose(raos.at(FREQUENCY, 0 * FREQUENCY + direction), raft(FREQUENCY, direction), atol=1e-5)


def calculated(floater, system):
    """A floater's body and coefficients as a vessel that OrcaFlex moves itself, with its loads about another point."""
    (_, length, mass, force), hull, about = SYSTEMS[system], with_mean_drift(hull_model(floater)), np.array([4, 0, -9])
    coefficients, levers, moved = hull.coefficients, np.repeat([1, length], 3), lever_matrix(-about)

    def matrix(stem, values, factor):
        own = moved.T @ values @ moved / factor / np.outer(levers, levers)
        return {", ".join(stem + axis for axis in AXES): own.tolist()}

    def table(transfer, power):
        values, rows = transfer.values @ moved / force / levers * length**power, []
        for direction, own in zip(transfer.direction, values.transpose(1, 0, 2), strict=True):
            pairs = np.dstack([np.abs(own), -np.degrees(np.angle(own))]).reshape(-1, 12)
            names, cells = (RAOS, pairs) if power == 1 else (", ".join(RAOS.split(", ")[:1] + amplitudes), own.real)
            cells = np.column_stack([math.tau / transfer.frequency, cells]).tolist()
            rows.append({"RAODirection": math.degrees(direction), names: cells})
        return {"RAOOrigin": (about / length).tolist(), "PhaseOrigin": [0, 0, 0], "RAOs": rows}

    amplitudes, body = RAOS.split(", ")[1::2], floater.body
    centre = np.array(body.centre_of_gravity)
    inertia = (lever_matrix(-centre).T @ hull.mass @ lever_matrix(-centre))[3:, 3:]
    weight, buoyancy = G * hull.mass[0, 0], G * 1025 * hull.volume  # OrcaFlex's matrix has both their moments
    stiffness = coefficients.stiffness - (weight * (centre - about) + buoyancy * about)[2] * np.diag([0, 0, 0, 1, 1, 0])
    stiffness = (moved.T @ stiffness @ moved / (force / length) / np.outer(levers, levers))[2:5, 2:5]
    return {
        "Name": "Full",
        "Mass": float(hull.mass[0, 0] / mass),
        "CentreOfMass": (centre / length).tolist(),
        ", ".join(f"MomentOfInertiaTensor{axis}" for axis in "XYZ"): (inertia / mass / length**2).tolist(),
        "LoadRAOs": table(coefficients.excitation, 1),
        "WaveDrift": table(mean_drift(coefficients), 2),
        "ReferenceOrigin": (about / length).tolist(),
        ", ".join(f"HydrostaticStiffness{axis}" for axis in ("z", "Rx", "Ry")): stiffness.tolist(),
        "FrequencyDependentAddedMassAndDamping": [
            {"AMDPeriodOrFrequency": float(math.tau / frequency) if frequency else "Infinity"}
            | matrix("AddedMassMatrix", added, mass)
            | matrix("Damping", damping, force / length)
            for frequency, added, damping in zip(
                coefficients.frequency, coefficients.added_mass, coefficients.damping, strict=True
            )
        ],
        "WindAreasAndAreaMoment": [500 / length**2, 800 / length**2, 0, 0, 0, 0],
        "WindDragOrigin": [0, 0, 10 / length],
        "WindCoeffDirection, WindCoeffSurge, WindCoeffSway": [[0, 0.8, 0], [90, 0, 0.9], [180, -0.8, 0]],
    }


def test_a_calculated_vessel_in_us_units_moves_as_the_floater_that_it_was_written_from(volturnus, tmp_path):
    bare = changed(volturnus, quadratic_damping_si={}, centre_of_gravity=(0, 0, -1.5))  # so that it floats level
    data = model("US") | {"VesselTypes": [{"Name": "Type", "Length": 300, "Draughts": [calculated(bare, "US")]}]}
    data["Vessels"][0] |= {"VesselType": "Type", "PrimaryMotion": "Calculated (6 DOF)", "MorisonElements": [{"a": 1}]}
    (path := tmp_path / "model.yml").write_text(yaml.dump(data, Dumper=yaml.CSafeDumper, default_flow_style=None))
    floater = load_floater(path).model_copy(update={"mooring": bare.mooring})
    ours, theirs = linear_response(floater), linear_response(bare)
    assert ours.natural_periods == pytest.approx(theirs.natural_periods, rel=0.005)
    expected = theirs.raos(FREQUENCY, 2.5)
    # The built-in floats 0.3 m below its origin, which moves its pitch by 0.6 %.
    assert (np.abs(ours.raos(FREQUENCY, 2.5) - expected) < 0.01 * np.abs(expected).max(axis=0)).all()
    drifts = [mean_drift(with_mean_drift(one.model).coefficients).values for one in (ours, theirs)]
    np.testing.assert_allclose(*drifts, rtol=1e-6, atol=1e-2)
    assert [sum(getattr(area, axis) for area in floater.body.windage) for axis in "xy"] == pytest.approx([400, 720])
    assert any("Morison elements" in note for note in floater.left_out)
    moorsense.write_floater(floater, copy := tmp_path / "own" / "floater.yaml")
    assert linear_response(load_floater(copy)).natural_periods == pytest.approx(ours.natural_periods)


def paths(data, before=()):
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        yield (*before, key)
        yield from paths(value, (*before, key)) if isinstance(value, dict | list) else ()


WHOLE = with_turret(with_raos(model(), {}, {0: [[period, *[1, 0] * 6] for period in (5, 9, 14)]}))


def test_the_model_to_damage_is_read_whole(tmp_path):
    assert len(at_fairleads(loaded(WHOLE, tmp_path))) == 3


@given(st.sampled_from(list(paths(WHOLE))), st.sampled_from([None, "text", -1, 0, "Infinity", [], [[1]], {"a": 1}]))
def test_a_damaged_model_is_read_or_refused(tmp_path_factory, path, value):
    part = data = deepcopy(WHOLE)
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    try:
        floater = loaded(data, Path(tmp_path_factory.mktemp("damaged")))
    except InputError:
        return
    assert np.isfinite(at_fairleads(floater)).all()
