"""The simulator against OpenFAST and WAMIT. With `pytest -s`, these print the figures of docs/validation.md."""

import numpy as np
import pytest

from moorsense import InputError, RecordedWaves, SeaState, linear_response, load_floater, read_record, simulate
from moorsense.hydro.raos import motion_raos
from moorsense.hydro.wamit import read_wamit
from moorsense.ocean.water import Water
from moorsense.records.channels import MOTIONS
from moorsense.records.frames import rigid_body_mass

TENSIONS = ("tension_1", "tension_2", "tension_3")


@pytest.fixture(scope="module")
def imported(reference):
    return load_floater("volturnus-s", hydro=reference / "volturnus-s/volturnus-s")


@pytest.mark.parametrize(
    ("name", "wave_from", "drift"),
    [
        ("hs5.5-tp9.5.outb", 180, "qtf"),
        ("hs6.5-tp13.outb", 180, "qtf"),
        ("hs2.5-tp7.5.out", 180, "qtf"),
        ("hs3.0-tp10-oblique.outb", 140, "none"),
    ],
)
def test_against_openfast_in_its_own_waves(reference, imported, name, wave_from, drift):
    theirs = read_record(reference / "openfast" / name)
    ours = simulate(
        imported, RecordedWaves(record=theirs, wave_from=np.radians(wave_from)), initial="zero", drift=drift
    )
    ours, theirs = (record.sel(time=slice(600, None)) for record in (ours, theirs))
    excited = MOTIONS[::2] if wave_from == 180 else MOTIONS
    spread = [max(abs(ours[c].std() / theirs[c].std() - 1).item() for c in group) for group in (excited, TENSIONS)]
    correlation = np.array([np.corrcoef(ours[c], theirs[c])[0, 1] for c in ("heave", "pitch", "surge", "tension_1")])
    peak = max(abs(ours[c].max() / theirs[c].max() - 1).item() for c in TENSIONS)
    print(f"\n{name}: std {(100 * np.array(spread)).round(1)} %, r {correlation.round(4)}, peak {100 * peak:.2f} %")
    assert max(spread) <= 0.05
    assert (correlation >= [0.98, 0.98, 0.95, 0.95]).all()
    assert peak <= 0.03


def decay_period(values):
    """From the first and the last of its downward crossings of its mean."""
    time, swing = values["time"].values, (values - values.mean()).values
    down = np.flatnonzero((swing[:-1] > 0) & (swing[1:] <= 0))
    return np.diff(time[down] + (time[1] - time[0]) * swing[down] / (swing[down] - swing[down + 1])).mean()


@pytest.mark.parametrize("motion", ["surge", "heave", "pitch"])
def test_free_decay_against_openfast(reference, imported, motion):
    theirs = read_record(reference / f"openfast/decay-{motion}.outb")[motion]
    ours = simulate(imported, duration=theirs["time"][-1].item(), initial="zero", release={motion: theirs[0].item()})
    print(f"\nDecay in {motion}: {decay_period(ours[motion]):.2f} s, and OpenFAST {decay_period(theirs):.2f} s")
    assert decay_period(ours[motion]) == pytest.approx(decay_period(theirs), rel=0.02)


@pytest.fixture(scope="module")
def deck(reference):
    return load_floater(next(reference.glob("iea-15-deck/*/*.fst")))


def test_the_published_deck_has_the_mass_of_its_own_summary(deck):
    body = deck.body
    assert body.mass == pytest.approx(20_249_840, rel=0.005)
    assert body.centre_of_gravity == pytest.approx((-0.347, 0, -1.512), abs=0.05)
    inertia = [getattr(body.inertia, name) for name in ("xx", "yy", "zz", "xz")]
    assert inertia == pytest.approx([4.389e10, 4.378e10, 2.393e10, 1.044e9], rel=0.02)
    assert max(thrust for _, thrust in body.rotor.thrust) == pytest.approx(2e6, rel=0.15)  # with its peak shaving


@pytest.mark.parametrize("motion", ["surge", "heave", "pitch"])
def test_the_published_deck_has_the_periods_of_openfasts_decays(reference, deck, motion):
    theirs = decay_period(read_record(reference / f"openfast/decay-{motion}.outb")[motion])
    assert linear_response(deck).natural_periods[motion] == pytest.approx(theirs, rel=0.02)


def test_drift_defaults_to_the_qtf_and_asks_where_there_are_no_data(imported):
    assert simulate(imported, SeaState(hs=2, tp=9, wave_from=np.pi), duration=10).drift == "qtf"
    with pytest.raises(InputError, match="`drift='none'`"):
        simulate(imported, SeaState(hs=2, tp=9, wave_from=2), duration=10)


def test_a_wrong_length_scale_is_refused(imported):
    scaled = imported.hydrodynamics.model_copy(
        update={"wamit": imported.hydrodynamics.wamit.model_copy(update={"length_scale": 20})}
    )
    with pytest.raises(InputError, match="length_scale"):
        linear_response(imported.model_copy(update={"hydrodynamics": scaled}))


def test_capytaine_against_wamit(imported, volturnus):
    ours, theirs = linear_response(volturnus), linear_response(imported)
    frequency = 2 * np.pi / np.linspace(6, 16, 101)
    raos = [np.stack([r.raos(frequency, angle) for angle in np.radians([0, 40, 90, 180, 230])]) for r in (ours, theirs)]
    peaks = np.abs(raos[1]).max(axis=1)
    excited = peaks > 1e-3 * peaks.max(axis=0)
    worst = np.where(excited, np.abs(raos[0] - raos[1]).max(axis=1) / peaks, 0).max(axis=0)
    periods = np.array([ours.natural_periods[name] / theirs.natural_periods[name] - 1 for name in MOTIONS])
    print(f"\nCapytaine against WAMIT: complex RAOs {(100 * worst).round(1)} %, periods {(100 * periods).round(1)} %")
    assert worst.max() <= 0.07
    assert np.abs(periods).max() <= 0.03


def free_body(folder, name):
    """The mass and damping that WAMIT was run with, from its .frc file."""
    rows = [line.split() for line in (folder / f"{name}.frc").read_text().splitlines()]
    if name != "fpso":
        return np.array(rows[5:11], float), np.array(rows[12:18], float)
    # Its radii are about the origin. The file lacks the x of its centre of gravity, which leaves a larger error.
    mass = 1025 * 97_961
    matrix = rigid_body_mass(mass, (0, 0, float(rows[2][0])), np.zeros((3, 3)))
    matrix[3:, 3:] = mass * np.array(rows[3:6], float) ** 2
    return matrix, np.zeros((6, 6))


@pytest.mark.parametrize(
    ("name", "gravity", "limit"), [("semisub", 9.81, 0.015), ("tanker", 9.80665, 0.015), ("fpso", 9.81, 0.05)]
)
def test_imported_coefficients_give_wamits_own_raos(reference, name, gravity, limit):
    folder = reference / "mss-wamit"
    hull = read_wamit(folder / name, water=Water(depth=1e4, gravity=gravity), length_scale=1, includes_weight=True)
    period, heading, mode, _, _, real, imaginary = np.loadtxt(folder / f"{name}.4").T
    theirs, frequency = (real + 1j * imaginary).reshape(-1, 6), 2 * np.pi / period[mode == 1]
    ours = motion_raos(
        hull,
        hull.wave_load(frequency, np.radians(heading[mode == 1])),
        frequency,
        *free_body(folder, name),
        hull.stiffness,
    )
    worst = np.abs(ours - theirs).max(axis=0) / np.abs(theirs).max(axis=0)
    print(f"\nWAMIT's {name}: complex RAOs within {(100 * worst).round(2)} % of their peaks")
    assert worst.max() <= limit
