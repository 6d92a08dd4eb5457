"""The intervals of the totals, and what is claimed from motion that is in doubt or still settling."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import in_still_water, motion_record, white_noise, with_noise

import moorsense
from moorsense import AssessOptions, Current, SeaState, evaluate_tension, predict_tension, simulate, write_record
from moorsense.checks.doubts import CODES, CheckResult, Doubt
from moorsense.checks.motion import MotionChecks
from moorsense.estimation.observability import Observation
from moorsense.estimation.records import estimate_motion
from moorsense.fatigue.rainflow import count_cycles
from moorsense.integrity.assessment import compute_assessment
from moorsense.integrity.claims import Claim, lacking
from moorsense.integrity.findings.mooring import all_findings
from moorsense.integrity.intervals import DamageIntervals, PeakInterval, no_errors
from moorsense.records.channels import MOTIONS
from moorsense.records.flags import Flag

ROOT = Path(__file__).parents[2]


def assessed(record, floater, **options):
    return compute_assessment(record[list(MOTIONS)], floater, options=AssessOptions(**options))


def by_code(assessment):
    return {finding.code: finding for finding in all_findings(assessment)}


def assert_covered(found, truth):
    for line, station in zip(found.lines, found.methods.stations, strict=False):
        tension = truth[station.channel].sel(time=slice(truth["time"][0] + 60, None)).values
        assert line.max_tension_interval_kN[0] < tension.max() / 1e3 < line.max_tension_interval_kN[1]
        assert line.damage_interval[0] < station.curve.damage(count_cycles(tension)) < line.damage_interval[1]


@pytest.fixture
def doubting(monkeypatch):
    """Make the checks find one doubt, between two times."""

    def doubting(start, end):
        doubt = Doubt(code="input-sign", start=start, end=end, text="The heave is upside down.")
        monkeypatch.setattr(MotionChecks, "check", lambda *_: CheckResult(doubts=(doubt,)))

    return doubting


@pytest.fixture(scope="module")
def parted(volturnus):
    sea, wind = SeaState(hs=4, tp=9, wave_from=5), moorsense.Wind(speed=8, wind_from=5)
    return simulate(volturnus, sea, duration=1900, line_breaks={2: 1500}, wind=wind, mooring="quasi-static", step=0.5)


def test_the_totals_intervals_cover_a_current_that_is_not_known(volturnus):
    """The evidence is our own simulator, whose lines feel the current."""
    sea, current = SeaState(hs=3.5, tp=11, wave_from="200 deg"), Current(speed=1, current_to="290 deg")
    record = simulate(volturnus, sea, current=current, duration=1200, seed=3)
    assert_covered(assessed(with_noise(record, white_noise(record)), volturnus), record)
    with pytest.raises(AssertionError):
        assert_covered(assessed(record, in_still_water(volturnus)), record)


def test_in_still_water_they_are_narrow_and_cover_converged_lines(storm, volturnus):
    record = storm.sel(time=slice(1500))
    found = assessed(record, in_still_water(volturnus))
    assert_covered(found, record)
    for line in found.lines:
        assert np.ptp(line.max_tension_interval_kN) < 0.01 * line.max_tension_kN
        assert np.ptp(line.damage_interval) < 0.15 * line.damage


def test_an_uncertain_mean_tension_widens_the_peak_s_interval_and_not_the_damage_s(storm, volturnus):
    floaters = (
        volturnus.model_copy(update={"tolerance": volturnus.tolerance.model_copy(update={"mean": share, "current": 0})})
        for share in (0, 0.1)
    )
    exact, drawn = (assessed(storm.sel(time=slice(400)), floater).lines[0] for floater in floaters)
    assert np.ptp(drawn.max_tension_interval_kN) > 3 * np.ptp(exact.max_tension_interval_kN)
    assert drawn.damage_interval == pytest.approx(exact.damage_interval)


def test_random_error_averages_out_of_the_damage_and_systematic_error_does_not():
    """The evidence is the closed form: a variance that grows with time, and a ratio of cubes."""

    def factors(rows, wave_std, wave_error):
        errors, rates = no_errors(rows, 1), DamageIntervals([1], [3.0])
        errors["wave_std"], errors["slow_std"], errors["wave_error"] = wave_std, 0, wave_error
        rates.push(np.ones(rows), errors)
        return rates.factors(0)

    assert factors(100, (1, 1, 1), 0.1)[1] - 1 == pytest.approx(10 * (factors(10_000, (1, 1, 1), 0.1)[1] - 1))
    assert factors(10_000, (1, 0.9, 1.2), 0) == pytest.approx([0.9**3, 1.2**3])


def test_the_peak_s_interval_is_that_of_the_highest_of_many_like_waves():
    """The evidence is a draw of the true peaks, each off at random."""
    errors, interval = no_errors(20, 1)[:, 0], PeakInterval()
    errors["low"], errors["high"], errors["noise"] = 100 - 1.645, 100 + 1.645, 1
    for rows in (slice(7), slice(7, None)):
        interval = PeakInterval(**interval.state())
        interval.push(120 * np.arange(20.0)[rows], np.full(20, 100.0)[rows], errors[rows])
    truth = 100 + np.random.default_rng(0).normal(size=(20_000, 20)).max(axis=1)
    assert interval.around(100)[1] == pytest.approx(np.quantile(truth, 0.95), abs=0.03)
    assert interval.around(100)[0] == pytest.approx(200 - np.quantile(truth, 0.95), abs=0.03)


def test_the_intervals_of_a_bundle_allow_for_each_line_that_may_have_parted():
    fpso = moorsense.load_floater("fpso")
    record = simulate(fpso, SeaState(hs=3, tp=9, wave_from=4), duration=1500, line_breaks={16: 900}, step=0.5)
    found = assessed(with_noise(record, white_noise(record)), fpso)
    (failure,) = found.cases[0].failures.failures
    lines = [found.lines[line - 1] for line in failure.chances]
    assert len({line.damage for line in lines}) > 1
    assert len({(line.damage_interval, line.max_tension_interval_kN) for line in lines}) == 1


@pytest.mark.parametrize(
    ("motions", "observation", "lacks"),
    [
        ([0, 1], Observation.DEMEANED, Claim.PEAK | Claim.OFFSET),
        ([0, 1], Observation.HIGH_PASSED, Claim.PEAK | Claim.DAMAGE | Claim.OFFSET),
        ([2, 3, 4], Observation.NO_SENSOR, Claim.PEAK | Claim.DAMAGE),
        ([2], Observation.MRU_HEAVE, 0),
    ],
)
def test_each_result_needs_its_own_parts_of_the_motion(volturnus, motions, observation, lacks):
    estimate = estimate_motion(motion_record(np.arange(0, 20, 0.5)), volturnus.installation)
    observations = np.zeros_like(estimate.observations)
    observations[:, motions] = observation
    assert set(lacking(replace(estimate, observations=observations, flags=estimate.flags | Flag.UNOBSERVED))) == {lacks}


def test_nothing_is_stated_as_fact_from_motion_that_fails_a_check(parted, doubting, run, tmp_path):
    doubting(0, 1900)
    write_record(parted[list(MOTIONS)], path := tmp_path / "motion.csv")
    limits = ("--safety-factor", 20, "--watch-circle", 1)
    output = run("assess", path, "--floater", "volturnus-s", "-o", tmp_path / "out", *limits)[1]
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert output.startswith("LOOK         The heave is upside down. That holds throughout. [input-sign]")
    assert ("No failure" in output, "parted" in output, "ACT" in output, "(!)" in output) == (False, False, False, True)
    assert summary["findings"][0]["code"] == "input-sign"
    for line in summary["lines"]:
        assert (line["failure"], line["life_left_years"]) == ("not assessed", None)
        assert line["in_doubt"] == ["peak", "damage", "offset", "failure"]
    assert pd.read_csv(tmp_path / "out/tension.csv")["flag"].str.contains("inconsistent").all()


def test_a_failure_and_a_limit_in_sound_rows_stand_beside_a_doubt_about_others(parted, volturnus, doubting):
    doubting(0, 300)
    found = assessed(parted, volturnus, safety_factor=20)
    codes = by_code(found)
    assert (next(iter(codes)), found.lines[1].failure) == ("input-sign", "found")
    assert (codes["line-failure"].level, codes["limit-exceeded"].level) == ("act", "act")


def test_predict_and_evaluate_flag_their_rows_and_print_the_cause(storm, volturnus, doubting, run, tmp_path):
    doubting(100, 150)
    result = predict_tension(record := storm.sel(time=slice(200)), volturnus)
    assert result.attrs["doubts"] == "input-sign: The heave is upside down."
    assert result["time"][result["flag"] == "inconsistent"].values[[0, -1]].tolist() == [100, 150]
    write_record(record, path := tmp_path / "storm.csv")
    for command in (("predict", "-o", tmp_path / "tension.nc"), ("evaluate",), ("evaluate", "--json")):
        assert "The heave is upside down" in run("tension", *command, path, "--floater", "volturnus-s")[1]
    far = record.assign(surge=record["surge"] + 500)
    for refusing in (predict_tension, assessed):
        with pytest.raises(moorsense.InputError, match=r"cannot reach.*upside down"):
            refusing(far, volturnus)


def test_rows_that_are_settling_count_for_nothing(volturnus):
    time = np.arange(0, 300, 0.2)
    surge = 18 * np.exp(-(((time - 25) / 8) ** 2)) * np.sin(0.7 * time)
    found = assessed(motion_record(time, surge=surge), volturnus, safety_factor=7, watch_circle=5)
    assert (found.events, found.lines[0].max_tension_kN) == ([], pytest.approx(2437, rel=0.01))
    assert (found.lines[0].covered_share, found.lines[0].damage) == pytest.approx((0.8, 0), abs=1e-6)
    assert "low-coverage" not in by_code(found)


def test_evaluate_scores_the_rows_that_assess_counts(storm, volturnus):
    record = storm.sel(time=slice(500)).drop_sel(time=storm["time"].sel(time=slice(200, 220)))
    (score, *_), found = evaluate_tension([record], floater=volturnus).scores, assessed(record, volturnus)
    assert 0.2 * score.rows == pytest.approx(found.cases[0].totals.covered[0])


def test_without_coefficients_it_says_that_the_checks_were_not_made(storm, volturnus):
    codes = by_code(assessed(storm.sel(time=slice(200)), volturnus.model_copy(update={"body": None, "hull": None})))
    assert (codes["checks-not-made"].level, any(code.startswith("input-") for code in codes)) == ("not assessed", False)


def test_every_code_is_in_the_docs():
    source = "".join(path.read_text() for path in (ROOT / "src/moorsense/integrity/findings").glob("*.py"))
    codes = set(re.findall(r'finding\(\s*[^,]+,\s+"([a-z-]+)"', source))
    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    assert len(codes) > 30
    assert [code for code in (*codes, *CODES) if f"`{code}`" not in docs] == []
