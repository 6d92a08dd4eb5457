"""Test the line-failure detector on our own simulator. `moorsense failure evaluate` gives its rates."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import changed, with_sensors

import moorsense
from moorsense import Change, InputError, SeaState, Wind, load_floater, simulate, with_levels
from moorsense.estimation.records import fuse
from moorsense.floater.drafts import at_draft
from moorsense.integrity.failure.confirmation import with_cells
from moorsense.integrity.failure.detector import Failure, FailureDetector
from moorsense.integrity.failure.evidence import line_groups
from moorsense.integrity.failure.first_use import failure_model_for
from moorsense.integrity.failure.fitting import USUAL_ACCURACY, low_frequency_motion, with_errors
from moorsense.integrity.failure.trials import FailureTrial
from moorsense.report.failure import failure_table
from moorsense.simulation.hull_model import hull_model

SEA = SeaState(hs=2.5, tp=9, spreading=10, wave_from="150 deg")
ALARM = Failure(lines=(2,), chances={1: 0.3, 2: 0.6, 3: 0.1}, group=(1, 2, 3), at=1000, earliest=990, found_at=1100)


@pytest.fixture(scope="module")
def fpso():
    return load_floater("fpso")


@pytest.fixture(scope="module")
def semisub():
    return load_floater("semisub")


def noisy(floater, waves=SEA, **run):
    record = simulate(floater, waves, **{"duration": 4000, "step": 1, "mooring": "quasi-static"} | run)
    return with_errors(record, USUAL_ACCURACY, np.random.default_rng(0))


def watched(record, floater, size=10_000, model=None, **known):
    detector = FailureDetector(floater.installation, failure_model_for(floater, model), **known)
    motion = low_frequency_motion(record, floater.installation)
    for first in range(0, len(motion), size):
        detector.push(motion[first : first + size])
    detector.finish()
    return detector


def test_lines_are_grouped_by_corner(fpso, semisub, volturnus):
    assert set(line_groups(fpso.mooring)) == {(1, 2, 3, 4, 5), (6, 7, 8, 9), (10, 11, 12, 13), (14, 15, 16, 17, 18)}
    assert [len(set(line_groups(floater.mooring))) for floater in (semisub, volturnus)] == [4, 3]


@pytest.mark.parametrize(
    ("name", "line"), [("semisub", 1), ("semisub", 6), ("fpso", 8), ("fpso", 16), ("volturnus-s", 2)]
)
def test_a_failure_is_found_timed_and_named(name, line):
    floater = load_floater(name)
    (failure,) = watched(noisy(floater, line_breaks={line: 2000}, wind=Wind(speed=9, wind_from=1)), floater).failures
    assert failure.at == pytest.approx(2000, abs=20)
    assert 2000 < failure.found_at < 2400
    assert line in (failure.chances if name == "fpso" else failure.lines)


def test_two_failures_come_out_alike_however_the_motion_is_cut(semisub):
    record = noisy(semisub, line_breaks={1: 900, 4: 3000})
    whole, cut = (watched(record, semisub, size).failures for size in (10_000, 7))
    assert [(f.lines, round(f.at, -2)) for f in whole] == [((1,), 900), ((4,), 3000)]
    assert [(f.lines, f.at, f.found_at) for f in whole] == [(f.lines, f.at, f.found_at) for f in cut]


def test_two_neighbours_at_once(semisub):
    assert [f.lines for f in watched(noisy(semisub, line_breaks={3: 1500, 4: 1500}), semisub).failures] == [(3, 4)]


def test_a_failure_in_a_gap_is_found_after_it(semisub):
    record = noisy(semisub, line_breaks={5: 2000})
    (failure,) = watched(record.where((record["time"] < 1500) | (record["time"] > 2600)), semisub).failures
    assert (failure.lines, failure.failed_from < 1500, failure.at > 2600) == ((5,), True, True)


def test_a_line_that_had_failed_before_the_start_is_suspected_unless_that_is_known(semisub):
    record = noisy(semisub, line_breaks={7: 0}).sel(time=slice(600, None))
    assert (watched(record, semisub).suspects, watched(record, semisub, failed=[7]).suspects) == ((7, 8), ())


def test_from_a_sensor_log(semisub):
    floater = with_sensors(semisub)
    record = simulate(floater, SEA, duration=1500, mooring="quasi-static", line_breaks={2: 900})
    assert [f.lines for f in watched(fuse(moorsense.sensor_log(record, floater), floater), floater).failures] == [(2,)]


def test_no_alarm_for_a_squall_a_jump_or_a_change_of_draft(fpso):
    squall = [Change(at=1000, over=90, wind=Wind(speed=28, wind_from="290 deg"))]
    calm = noisy(fpso)
    draft = ("time", np.interp(calm["time"], [1000, 3000], [21, 19]), {"units": "m"})
    jumped = calm.assign(sway=calm["sway"] + 3 * (calm["time"].values > 1500))
    for record in (with_levels(noisy(fpso, changes=squall), draft=21), calm.assign(draft=draft), jumped):
        detector = watched(record, fpso)
        assert (detector.failures, detector.suspects) == ([], ())
        assert detector.watched.min() > 1000


def test_no_alarm_when_a_rotor_stops(volturnus):
    record = noisy(volturnus, wind=Wind(speed=8.5, wind_from=3), shutdown=2000)
    assert record["pitch"][:1900].mean() > record["pitch"][2500:].mean() + np.radians(3)
    assert watched(record, volturnus).failures == []


def test_a_declared_retensioning_raises_no_alarm_and_is_not_counted_as_watched(semisub):
    detector = watched(noisy(semisub, line_breaks={1: 2000}, duration=2400), semisub, retensioned=[2000])
    assert (detector.failures, detector.watched.max() < 1000) == ([], True)


@pytest.mark.parametrize(
    ("changes", "lines", "candidates"),
    [
        ({3: (1000, 0, 0)}, (3,), {3}),
        ({2: (1000, 2e6, 5e4)}, (1,), {1, 3}),
        (dict.fromkeys((1, 2, 3), (1000, 2e6, 5e4)), None, None),
        ({2: (1000, 1.5e6, 0)}, (2,), {1, 2, 3}),  # frozen
        ({3: (880, 0, 0)}, (2,), {1, 2, 3}),  # it died well before
    ],
)
def test_live_load_cells_name_or_clear_a_line(changes, lines, candidates):
    time, cells = np.arange(10.0, 2000, 20), {}
    for line, (at, reading, std) in changes.items():
        cells |= {(line, "median"): np.where(time < at, 1.5e6, reading), (line, "std"): np.where(time < at, 4e4, std)}
    found = with_cells(ALARM, pd.DataFrame(cells, time))
    assert (found and found.lines, found and set(found.chances)) == (lines, candidates)


def test_a_failure_in_a_blind_spot_is_suspected_from_the_hulls_offset(semisub):
    record = noisy(semisub, line_breaks={1: 2000})
    for detector in (
        watched(record.sel(time=slice(1930, None)), semisub),
        watched(record, semisub, retensioned=[2000]),
    ):
        assert 1 in (*detector.suspects, *(line for failure in detector.failures for line in failure.lines))


def test_a_model_is_fitted_for_another_floater_and_stored(semisub, tmp_path, run):
    floater = changed(semisub, centre_of_gravity=(0.0, 0.0, 0.5)).model_copy(update={"name": "mine"})
    with pytest.raises(InputError, match="fitted for semisub"):
        failure_model_for(floater, failure_model_for(semisub))
    moorsense.write_floater(floater, path := tmp_path / "mine.yaml")
    options = moorsense.CampaignOptions(count=10, duration=3600, seas="unimodal")
    moorsense.run_campaign(floater := load_floater(path), tmp_path / "runs", options=options, workers=1)
    assert run("failure", "fit", tmp_path / "runs", "--floater", path, "-o", tmp_path / "m")[0] == 0
    trials = ("--failures", 3, "--days", 0.25)
    code, output, _ = run("failure", "evaluate", "--floater", path, "--model", tmp_path / "m", *trials)
    assert (code, output.count("3 of 3"), "0 in 0.25 days" in output) == (0, 4, True)


def test_a_floater_without_drift_gets_a_detector_on_first_use_and_caches_it(volturnus, tmp_path, monkeypatch):
    sides = [
        line.model_copy(update={"anchor": (*turned(line.anchor, angle), line.anchor[2])})
        for line in volturnus.mooring.lines
        for angle in (-0.1, 0.1)
    ]
    floater = volturnus.model_copy(update={"mooring": volturnus.mooring.with_lines(sides), "name": "six"})
    hull = hull_model(floater)
    bare = replace(hull, coefficients=replace(hull.coefficients, drift_form=None))
    monkeypatch.setattr("moorsense.integrity.failure.stand_ins.hull_model", lambda *_: bare)
    said = []
    model = failure_model_for(floater, progress=lambda text, _: said.append(text))
    assert "on first use only" in said[0]
    monkeypatch.setattr("moorsense.integrity.failure.first_use.simulate", None)
    assert failure_model_for(floater) == model
    run = {"wind": Wind(speed=9, wind_from="180 deg"), "drift": "none"}
    assert not watched(noisy(floater, **run), floater).failures
    assert [one.group for one in watched(noisy(floater, **run, line_breaks={2: 1500}), floater).failures] == [(1, 2)]


def turned(point, angle):
    place = complex(complex(*point[:2]) * np.exp(1j * angle))
    return place.real, place.imag


def test_a_failure_on_a_turret_is_found_in_weather_that_turns():
    def weather(bearing):
        sea = SeaState(hs=3.5, tp=10, spreading=10, wave_from=f"{bearing} deg")
        return {"waves": (sea,), "wind": Wind(speed=13, wind_from=f"{bearing + 20} deg")}

    floater, run = (
        load_floater("turret-fpso"),
        {"changes": [Change(at=900, over=3600, **weather(230))], "duration": 6000},
    )
    assert not watched(noisy(floater, **weather(120), **run), floater).failures
    (failure,) = watched(noisy(floater, **weather(120), **run, line_breaks={4: 3000}), floater).failures
    assert (failure.group, failure.at) == ((4, 5, 6), pytest.approx(3000, abs=120))


def test_trials_that_all_fail_give_the_cause(refused, tmp_path):
    (path := tmp_path / "ripples.csv").write_text("hs [m],tp [s],wave_from [deg]\n" + "0.8,2.8,180\n" * 3)
    light = at_draft(load_floater("fpso"), 9)
    moorsense.write_floater(changed(light, other_drafts=()), floater := tmp_path / "light.yaml")
    errors = refused("failure", "evaluate", "--floater", floater, "--metocean", path, "--failures", 1, "--days", 0.1)
    assert "every run failed" in errors
    assert "outside the coefficients' periods" in errors


def test_a_stored_model_of_format_1(semisub):
    model = moorsense.load_failure_model(Path(__file__).parents[1] / "stored/failure-format-1.model")
    assert [f.lines for f in watched(noisy(semisub, line_breaks={8: 1200}), semisub, model=model).failures] == [(8,)]


def test_the_score_counts_late_and_early_alarms_and_has_exact_intervals():
    hit, intact = (
        FailureTrial(number=0, line=2, at=1000, duration=2800, found=[ALARM]),
        FailureTrial(number=0, line=None, duration=86_400),
    )
    score = moorsense.failure_score([*[hit] * 8, replace(hit, line=3), replace(hit, at=1500), *[intact] * 60])
    notes = " ".join(failure_table("", replace(score, false_suspicions=2, not_simulated=3)).notes)
    assert ("In 2 intact runs" in notes, "3 runs could not be simulated" in notes) == (True, True)
    assert (score.found.count, score.right_group.count, score.right_line.count, score.false_alarms) == (9, 9, 8, 1)
    assert (score.found.low_percent, score.found.high_percent) == pytest.approx((55.5, 99.75), abs=0.01)  # from tables
    assert score.false_alarms_a_year == pytest.approx(np.array([0.0253, 5.572]) * 365.25 / 60, rel=1e-3)
