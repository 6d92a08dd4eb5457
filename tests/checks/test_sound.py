"""Sound motion raises no doubt, and what cannot be checked is said."""

from dataclasses import replace

import numpy as np
import pytest
from support import motion_record, white_noise, with_noise, with_sensors

import moorsense
from moorsense import Current, SeaState, Wind, load_floater, read_record
from moorsense.checks.doubts import Doubt, merged
from moorsense.checks.motion import MotionChecks
from moorsense.estimation.observability import Observation
from moorsense.estimation.records import estimate_motion
from moorsense.floater.hydrodynamics import has_coefficients
from moorsense.records.channels import MOTIONS
from moorsense.simulation.response import linear_response

FAST = {"duration": 1800, "step": 0.5, "mooring": "quasi-static"}


def checked(record, floater):
    """The seconds that were checked against the RAOs, if nothing fails a check."""
    result = MotionChecks(floater).check(estimate_motion(record, floater.installation))
    assert not [doubt.text for doubt in result.doubts if doubt.is_inconsistent]
    return result.checked


def test_openfast_and_a_running_rotor_fit_with_and_without_noise(reference, volturnus):
    six = load_floater(reference / "operating/six-lines.yaml")
    for path in sorted([*reference.glob("openfast/*.out*"), *reference.glob("operating/*.outb")]):
        record, floater = read_record(path).sel(time=slice(3600)), six if "six" in path.name else volturnus
        for one in (record, with_noise(record, white_noise(record))):
            assert checked(one, floater) > 1900 or "decay" in path.name


@pytest.mark.parametrize("name", ["volturnus-s", "semisub", "fpso"])
def test_a_hurricane_and_a_line_failure_are_plausible(name):
    floater, sea = load_floater(name), SeaState(hs=13, tp=15, spreading=10, wave_from="250 deg")
    weather = {"wind": Wind(speed=40, wind_from="250 deg"), "current": Current(speed=1.5, current_to="40 deg")}
    assert checked(moorsense.simulate(floater, sea, **weather, **FAST), floater) == 1800
    sea, wind = SeaState(hs=5, tp=10, wave_from="190 deg"), Wind(speed=11, wind_from="180 deg")
    assert checked(moorsense.simulate(floater, sea, wind=wind, line_breaks={1: 300}, **FAST), floater) == 1800


@pytest.mark.parametrize(
    "sensors",
    [{"gnss": {"accuracy": 1}}, {"unit": {"heave_cutoff": 40}}, {"antennas": [], "compass": None}],
    ids=["metre-grade", "heave-filter", "mru-alone"],
)
def test_a_described_sensors_errors_are_sound(simulated, sensors):
    floater, record = simulated("fpso")
    floater = with_sensors(floater, **sensors)
    assert checked(moorsense.sensor_log(record[list(MOTIONS)], floater), floater) > 2300


def test_a_position_that_is_held_or_interpolated_between_fixes_is_not_late(storm, volturnus):
    storm = storm.sel(time=slice(600, 2400))
    time, surge = storm["time"].values, storm["surge"].values
    for values in (np.repeat(surge[::10], 10)[: len(time)], np.interp(time, time[::10], surge[::10])):
        assert checked(storm.assign(surge=storm["surge"].copy(data=values)), volturnus) == 1800


def test_gaps_leave_a_window_checked(storm, volturnus):
    assert checked(storm.isel(time=storm["time"].values % 150 > 8), volturnus) > 3500


def test_a_calm_a_decay_and_a_few_rows_are_not_judged(volturnus, storm):
    still, fpso = motion_record(np.arange(3600) / 2), load_floater("fpso")
    assert not checked(with_noise(still, white_noise(still)), volturnus)
    assert not checked(still, volturnus)
    assert not checked(moorsense.simulate(fpso, release={"pitch": 0.05}, **FAST), fpso)
    assert not checked(storm.isel(time=slice(20)), volturnus)
    assert (
        not MotionChecks(volturnus)
        .check(estimate_motion(storm[["surge", *MOTIONS]], volturnus.installation)[:0])
        .doubts
    )


def test_without_coefficients_it_says_so_and_starts_no_panel_run(volturnus, storm):
    other = volturnus.model_copy(update={"hull": volturnus.hull.model_copy(update={"panel_size": 3.21})})
    assert (has_coefficients(volturnus), has_coefficients(other)) == (True, False)
    assert (MotionChecks(volturnus).not_made, checked(storm, other)) == ("", 0)
    assert "has no hydrodynamic coefficients. `moorsense floater build`" in MotionChecks(other).not_made
    assert "wave buoy" in MotionChecks(load_floater("buoy")).not_made
    assert "no floater" in MotionChecks(None).not_made


def test_what_was_not_observed_comes_first_and_flags_no_row(storm, volturnus):
    estimate = estimate_motion(storm, volturnus.installation)
    kinds = [Observation.HIGH_PASSED] * 2 + [Observation.MRU_HEAVE, 0, 0, Observation.NO_SENSOR]
    estimate = replace(estimate, observations=np.tile(np.uint8(kinds), (len(estimate), 1)))
    result = MotionChecks(None).check(estimate)
    assert [doubt.code for doubt in result.doubts] == ["input-high-passed", "unobserved-motion"]
    assert result.doubts[0].text.startswith("The record's surge and sway have been high-passed")
    assert not result.flags(estimate.time).any()
    assert [doubt.code for doubt in MotionChecks(load_floater("buoy")).check(estimate).doubts] == ["unobserved-motion"]


def test_like_doubts_merge_with_the_text_of_the_longest():
    def doubt(code, start, end):
        return Doubt(code=code, start=start, end=end, text=str(start))

    parts = [doubt("input-latency", 0, 10), doubt("input-latency", 20, 50), doubt("input-sign", 60, 70)]
    assert merged(parts) == (parts[2], replace(parts[1], start=0))


def test_a_table_of_raos_serves_in_place_of_a_body(monkeypatch, storm, volturnus):
    table = linear_response(volturnus).transfer(np.linspace(0.2, 1.2, 40), np.radians(np.arange(0, 360, 15)))
    monkeypatch.setattr("moorsense.checks.motion.given_raos", lambda floater: table if floater is volturnus else None)
    storm = storm.sel(time=slice(600, 2400))
    assert checked(storm, volturnus) == 1800
    estimate = estimate_motion(storm.assign(pitch=-storm["pitch"]), volturnus.installation)
    assert MotionChecks(volturnus).check(estimate).doubts[0].remedies[0].reading == {"negate": ["pitch"]}
