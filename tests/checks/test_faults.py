"""A fault that is put into sound motion is named, and its remedy gives that motion back.

The storm is OpenFAST's. The other records are from our own simulator, whose coefficients the checks share.
"""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import signal
from scipy.interpolate import CubicSpline
from support import white_noise, with_noise, with_sensors

import moorsense
from moorsense import ReadOptions, make_record, read_record, write_record
from moorsense.checks.hull import hull_of_body
from moorsense.checks.motion import MotionChecks
from moorsense.checks.resonance import force_ratios
from moorsense.checks.windows import window_of
from moorsense.errors import naming_flags
from moorsense.estimation.records import estimate_motion
from moorsense.records.channels import MOTIONS
from moorsense.records.flags import Flag
from moorsense.records.frames import LEVERS, hull_points
from moorsense.records.mending import mended
from moorsense.records.record import motions_of
from moorsense.simulation.response import linear_response


def doubts_of(record, floater, *reading, **how):
    with naming_flags():
        return MotionChecks(floater, *reading, **how).check(estimate_motion(record, floater.installation)).doubts


def spoiled(record, fault):
    noisy = with_noise(record[list(MOTIONS)], white_noise(record))
    time = record["time"].values
    return noisy, make_record(time, dict(zip(MOTIONS, fault(time, motions_of(noisy)).T, strict=True)))


def times(*factors):
    return lambda _, motion: motion * factors


def late(seconds, *modes):
    return lambda time, motion: np.where(np.isin(range(6), modes), CubicSpline(time, motion)(time - seconds), motion)


def at_point(*point):
    return lambda _, motion: np.hstack([hull_points(motion, [point])[:, 0] - point, motion[:, 3:]])


def heave_filtered(time, motion):
    sections = signal.butter(2, 1 / 40, "high", fs=1 / (time[1] - time[0]), output="sos")
    mean = motion[:, 2].mean()
    return np.column_stack([motion[:, :2], mean + signal.sosfilt(sections, motion[:, 2] - mean), motion[:, 3:]])


def mismatch(record, sound):
    """The RMS difference in the speed of a point 50 m out, over that speed. Twice 5 % is about 15 % of damage."""
    ours, due = (np.diff(motions_of(one) * LEVERS, axis=0)[200:-50] for one in (record, sound))
    return np.linalg.norm(ours - due) / np.linalg.norm(due)


@pytest.mark.parametrize(
    ("name", "fault", "code", "words"),
    [
        ("storm", times(1, -1, -1, 1, -1, -1), "input-sign", "z is down: give --negate sway,heave,pitch,yaw"),
        ("storm", late(1, 0, 1), "input-latency", "--latency surge="),
        ("storm", at_point(0, 0, 30), "input-reference-point", "--reference-point 0,0,"),
        ("volturnus-s", times(1, 1, 1, *[np.radians(1)] * 3), "input-unit", "--unit roll=rad,pitch=rad,yaw=rad"),
        ("volturnus-s", lambda _, x: x[:, [1, 0, 2, 3, 4, 5]], "input-axes", "--swap surge,sway"),
        ("semisub", times(*[1 / 0.3048] * 3, 1, 1, 1), "input-unit", "--unit surge=ft,sway=ft,heave=ft"),
        ("semisub", at_point(20, -10, 15), "input-reference-point", "m to starboard"),
        ("semisub", lambda t, x: late(0.8, 0, 1)(t, x) * [1, 1, -1, 1, 1, 1], "input-sign", "heave and --latency"),
        ("fpso", late(2.5, 3, 4, 5), "input-latency", "the roll, pitch and yaw are 2."),
        ("fpso", heave_filtered, "input-heave-filter", "--heave-cutoff 4"),
    ],
)
def test_the_first_doubt_names_the_cause_and_its_option_restores_the_motion(
    name, fault, code, words, simulated, storm, volturnus, tmp_path
):
    floater, record = (volturnus, storm.sel(time=slice(600, 2400))) if name == "storm" else simulated(name)
    sound, wrong = spoiled(record, fault)
    (doubt,) = doubts_of(wrong, floater)
    assert (doubt.code, words in doubt.text) == (code, True), doubt.text
    write_record(wrong, path := tmp_path / "wrong.csv")
    restored = read_record(path, doubt.remedies[0].applied(ReadOptions(), floater)[0])
    slow = {"time": slice(None, None, round(1 / np.diff(record["time"][:2]).item()))}
    assert mismatch(restored.isel(slow), sound.isel(slow)) < 0.1 < mismatch(wrong.isel(slow), sound.isel(slow))


def test_wave_drift_gives_away_a_sign_that_a_symmetric_hull_takes_for_a_sea_from_astern(simulated):
    floater, record = simulated("semisub", spreading=None, off_bow=0)
    (doubt,) = doubts_of(spoiled(record, times(1, 1, -1, 1, 1, 1))[1], floater)
    assert doubt.text.startswith("Wave groups push the hull against the waves")
    assert doubt.remedies[0].reading == {"negate": ["heave"]}


@pytest.mark.parametrize("name", ["operating", "six-lines-break", "six-lines-shutdown"])
def test_the_swing_in_roll_gives_away_a_sway_that_no_wave_excites(name, reference, volturnus):
    """OpenFAST's waves are long-crested and from ahead, while gusts keep the hull rolling at its natural period."""
    floater = volturnus if name == "operating" else moorsense.load_floater(reference / "operating/six-lines.yaml")
    record = read_record(reference / f"operating/{name}.outb")
    (doubt,) = doubts_of(spoiled(record, times(1, -1, 1, 1, 1, 1))[1], floater)
    assert doubt.text.startswith("The sway goes the wrong way for the roll")
    assert sorted(remedy.reading["negate"] for remedy in doubt.remedies) == [["roll"], ["sway"]]


@pytest.mark.parametrize("name", ["operating", "six-lines-break", "six-lines-shutdown"])
def test_radians_are_named_for_all_angles_although_the_waves_excite_only_the_pitch(name, reference, volturnus):
    floater = volturnus if name == "operating" else moorsense.load_floater(reference / "operating/six-lines.yaml")
    record = read_record(reference / f"operating/{name}.outb")
    (doubt,) = doubts_of(spoiled(record, times(1, 1, 1, *[np.radians(1)] * 3))[1], floater)
    assert doubt.remedies[0].reading == {"units": dict.fromkeys(("roll", "pitch", "yaw"), "rad")}


@pytest.mark.parametrize("translation", [0, 1])
def test_a_free_swing_needs_next_to_no_force_and_its_mirror_image_a_large_one(translation, volturnus):
    floater, tilt = volturnus, MOTIONS[4 - translation]
    record = moorsense.simulate(floater, release={tilt: 0.05}, duration=600, step=0.5, mooring="quasi-static")
    hull, signs = hull_of_body(linear_response(floater)), np.where(np.arange(6) == translation, -1, 1)
    window = window_of(estimate_motion(with_noise(record, white_noise(record)), floater.installation))
    mirrored = window.transformed(lambda frequency: np.tile(np.diag(signs), (len(frequency), 1, 1)))
    assert force_ratios(window, hull)[translation] < 0.1
    assert force_ratios(mirrored, hull)[translation] > 10


def test_the_two_signs_that_mirror_each_other_are_both_named(simulated):
    floater, record = simulated("volturnus-s")
    (doubt,) = doubts_of(spoiled(record, times(1, -1, 1, 1, 1, -1))[1], floater)
    assert [remedy.reading["negate"] for remedy in doubt.remedies] == [["roll"], ["sway", "yaw"]]


def test_a_remedy_includes_the_options_that_were_given_or_takes_them_back(simulated):
    floater, record = simulated("volturnus-s")
    wrong = spoiled(record, times(1, 1, -1, 1, -1, 1))[1]
    (doubt,) = doubts_of(mended(wrong, given := ReadOptions(negate=["pitch"])), floater, given, is_live=True)
    assert "give `negate: [heave, pitch]` in the configuration" in doubt.text
    (doubt,) = doubts_of(mended(record, given := ReadOptions(swap=[("roll", "pitch")])), floater, given)
    assert "leave out --swap" in doubt.text


@pytest.mark.parametrize(
    ("true", "described", "field", "value"),
    [
        ({}, {"unit": {"pitch_positive": "bow-down"}}, "motion_unit.pitch_positive", "bow-up"),
        ({"gnss": {"latency": 1.1}}, {}, "antennas.0.latency", pytest.approx(1.1, abs=0.11)),
        ({}, {"gnss": {"position": (-5, 3, 15)}}, "antennas.0.position", pytest.approx((-5, 3, 40), abs=2)),
    ],
)
def test_the_remedy_for_a_sensor_log_is_a_field_of_the_floaters_file(simulated, true, described, field, value):
    floater, record = simulated("semisub")
    log = moorsense.sensor_log(record[list(MOTIONS)], with_sensors(floater, **true))
    (doubt,) = doubts_of(log, floater := with_sensors(floater, **described))
    assert doubt.remedies[0].sensors == {field: value}
    assert f"set `sensors.{field}: " in doubt.text
    assert not doubts_of(log, doubt.remedies[0].applied(ReadOptions(), floater)[1])


def test_another_floater_or_draft_doubts_the_model(simulated, volturnus):
    (doubt,) = doubts_of(simulated("semisub")[1], volturnus)
    assert (doubt.code, doubt.remedies[0].applied(ReadOptions(), volturnus)[1].name) == ("model-floater", "semisub")
    fpso, light = simulated("fpso")[0], simulated("fpso", draft=15)[1]
    (doubt,) = doubts_of(light, fpso)
    assert (doubt.code, doubt.remedies[0].draft) == ("model-draft", 15)
    assert not doubts_of(moorsense.with_levels(light, draft=15), fpso)


def test_a_misfit_that_nothing_explains_names_the_odd_motion(simulated):
    floater, record = simulated("semisub")
    (doubt,) = doubts_of(
        record.assign(heave=record["heave"].copy(data=record["sway"].diff("time").pad(time=(1, 0)))), floater
    )
    assert (doubt.code, doubt.subject, doubt.remedies) == ("input-misfit", "heave", ())


def test_a_fault_that_begins_late_flags_only_the_rows_of_its_windows(simulated):
    floater, record = simulated("volturnus-s")
    sound = estimate_motion(record, floater.installation)
    later = (replace(sound, time=sound.time + 4000 * n, measured=sound.measured * [1, 1, -1, 1, 1, 1]) for n in (1, 2))
    estimate = type(sound).joined([sound, *later])
    result = pickle.loads(pickle.dumps(MotionChecks(floater))).check(estimate)
    assert [(doubt.code, doubt.start, doubt.end) for doubt in result.doubts] == [("input-sign", 4000, 10400)]
    assert (result.flags(estimate.time) == np.where(estimate.time < 4000, 0, Flag.INCONSISTENT)).all()
    mixed = replace(
        sound, measured=np.where(sound.time[:, None] < 1100, sound.measured, estimate.measured[-len(sound) :])
    )
    assert MotionChecks(floater).check(mixed).doubts[0].remedies[0].reading == {"negate": ["heave"]}


@pytest.mark.parametrize(
    ("added", "code", "words"),
    [
        ({"surge": -150}, "input-datum", "`sensors.datum`"),
        ({"yaw": np.radians(100)}, "input-datum", "no compass bearing"),
        ({"heave": 20}, "input-datum", "The mean heave is +19."),
        ({"pitch": np.radians(30)}, "input-balance", "The mean pitch is +"),
    ],
)
def test_a_mean_that_no_weather_holds_is_doubted(storm, volturnus, added, code, words):
    short = storm.sel(time=slice(600, 1000))
    (doubt,) = doubts_of(short.assign({name: short[name] + more for name, more in added.items()}), volturnus)
    assert (doubt.code, words in doubt.text) == (code, True), doubt.text
