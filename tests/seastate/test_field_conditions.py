"""Sea state beside a running turbine, in still water, and from few or faulty sensors. All on our own simulator."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal
from support import white_noise, with_noise, with_sensors

from moorsense import InputError, SeaState, Wind, load_floater, predict_seastate, sensor_log, simulate, write_record
from moorsense.estimation.observability import Observation
from moorsense.estimation.records import estimate_any_motions
from moorsense.records.flags import Flag
from moorsense.seastate.inversion.estimator import RaoEstimator
from moorsense.seastate.prediction import seastates_of
from moorsense.seastate.windows import windows

FROM_RAOS = ("bayesian", "parametric")
SEA = SeaState(hs=3, tp=10.5, spreading=15, wave_from="125 deg")


def half_hour(floater, *seas, wind=0, seed=0):
    wind = Wind(speed=wind, wind_from="160 deg") if wind else None
    return simulate(floater, seas, wind=wind, duration=1810, step=0.5, mooring="quasi-static", seed=seed)


def noisy(record):
    return with_noise(record, white_noise(record))


def degrees_off(bearing, sea=SEA):
    return np.angle(np.exp(1j * (bearing.item() - sea.wave_from)), deg=True)


def assert_is(row, record, sea=SEA):
    """The tolerances are those asked of the records of a running turbine from OpenFAST."""
    assert row["hs"].item() == pytest.approx(4 * record["elevation"].std().item(), rel=0.08)
    assert row["tp"].item() == pytest.approx(sea.tp, abs=0.7)
    assert abs(degrees_off(row["wave_from"], sea)) < 8


def covers_direction(row, sea=SEA):
    low, high = row["wave_from_low"].item(), row["wave_from_high"].item()
    return (sea.wave_from - low) % (2 * np.pi) <= (high - low) % (2 * np.pi)


def high_passed(values):
    return signal.sosfilt(signal.butter(2, 1 / 25, "high", fs=2, output="sos"), values - values[0])


@pytest.fixture(scope="module")
def operating(volturnus):
    return half_hour(volturnus, SEA, wind=9)


@pytest.mark.parametrize("method", FROM_RAOS)
def test_a_running_rotor_makes_no_waves(volturnus, operating, method):
    for record in (operating, noisy(operating)):
        row = predict_seastate(record, volturnus, method=method)
        assert_is(row, operating)
        assert row["flag"].item() == ""
        assert row["hs_low"] < 4 * operating["elevation"].std() < row["hs_high"] < 1.25 * row["hs_low"]
        assert covers_direction(row)


def test_a_table_of_raos_needs_no_mass_to_leave_the_wind_out(volturnus, operating):
    estimator = RaoEstimator(volturnus, "bayesian")
    estimator._compliance, estimator._responses = None, {}
    (window,) = windows(estimate_any_motions(operating, volturnus), range(6))
    found = estimator.estimate(window)
    assert_is({name: np.array(value) for name, value in found.figures.items()}, operating)
    assert not found.flags


def test_a_long_swell_is_not_taken_for_wind(volturnus):
    swell = SeaState(hs=1.5, tp=17, gamma=5, spreading=40, wave_from="250 deg")
    record = half_hour(volturnus, swell, wind=9)
    assert_is(predict_seastate(noisy(record), volturnus, method="parametric"), record, swell)


@pytest.mark.parametrize("wind", [0, 9])
def test_still_water_is_covered_or_withheld(volturnus, wind):
    record = noisy(half_hour(volturnus, wind=wind))
    for method in (None, "spectral", *FROM_RAOS):
        row = predict_seastate(record, volturnus, method=method)
        assert not row["hs_low"] > 0
        assert "short-waves" in row["flag"].item()
        assert wind or row["hs"].isnull()


@pytest.mark.parametrize("method", FROM_RAOS)
def test_a_direction_that_the_motions_leave_open_is_flagged(volturnus, method):
    """Waves along the hull move it in surge alone, which is the same from ahead and from astern."""
    sea = SeaState(hs=3, tp=10, wave_from="180 deg")
    row = predict_seastate(noisy(half_hour(volturnus, sea))[["surge", "sway", "yaw"]], volturnus, method=method)
    assert "uncertain-direction" in row["flag"].item()


def test_the_measured_motion_is_used_and_not_the_smoothed(volturnus, operating):
    estimate = estimate_any_motions(operating, volturnus)
    assert seastates_of(replace(estimate, motion=0.5 * estimate.motion), volturnus).equals(
        seastates_of(estimate, volturnus)
    )
    failed = replace(estimate, flags=estimate.flags | Flag.INCONSISTENT)
    assert seastates_of(failed, volturnus)["flag"].item() == "inconsistent"


@pytest.mark.parametrize("method", [None, "bayesian"])
def test_high_passed_positions_are_left_out_and_heave_is_mended(volturnus, operating, method):
    record = noisy(operating)
    record = record.assign({name: ("time", high_passed(record[name].values)) for name in ("surge", "sway", "heave")})
    estimate = estimate_any_motions(record, volturnus)
    estimate.observations[:, :2] = Observation.HIGH_PASSED
    row = seastates_of(estimate, volturnus, method=method)
    assert row["flag"].item() == "unobserved;heave-filter"
    assert_is(row, operating)


def test_a_position_that_never_changes_is_left_out_and_named(volturnus, operating):
    row = predict_seastate(noisy(operating).assign(surge=0 * operating["surge"], sway=0 * operating["sway"]), volturnus)
    assert (row["flag"].item(), row.attrs["doubts"].split(":")[0]) == ("unobserved", "input-constant")
    assert_is(row, operating)


@pytest.mark.parametrize("cutoff", [30, 300])
def test_an_mru_alone_with_a_heave_filter_that_is_not_described(cutoff):
    """Far from midships, where most of the MRU's heave is the ship's pitch."""
    fpso, sea = load_floater("fpso"), SeaState(hs=3.5, tp=12, spreading=20, wave_from="160 deg")
    record, alone = half_hour(fpso, sea), {"antennas": [], "compass": None}
    real, described = (
        with_sensors(fpso, unit={"position": (-100, 10, 20), "heave_cutoff": period, "rate": 5}, **alone)
        for period in (cutoff, None)
    )
    for method in (None, "bayesian"):
        row = predict_seastate(sensor_log(record, real), described, method=method)
        assert ("heave-filter" in row["flag"].item()) == (cutoff == 30)
        assert row["hs_low"] < 4 * record["elevation"].std() < row["hs_high"] < 2 * row["hs_low"]
        assert covers_direction(row, sea)
        assert "uncertain-direction" not in row["flag"].item()


def test_gnss_and_compass_alone_are_read_at_the_antenna(volturnus, operating):
    floater = with_sensors(volturnus, motion_unit=None, gnss={"position": (-5, 3, 60)})
    log = sensor_log(operating, floater)
    row = predict_seastate(log, floater)
    assert (row["estimated_by"].item(), row["flag"].item()) == ("bayesian", "")
    assert_is(row, operating)
    with pytest.raises(InputError, match="antenna's motion"):
        predict_seastate(log, floater, method="spectral")


def test_a_failed_check_flags_the_row_and_prints_its_cause(run, operating, tmp_path):
    write_record(operating.assign(heave=-operating["heave"]), path := tmp_path / "heave-down.csv")
    status, printed, _ = run("seastate", "predict", path, "--floater", "volturnus-s", "-o", tmp_path / "out.csv")
    assert (status, "input-sign" in printed, "--negate" in printed) == (0, True, True)
    assert "inconsistent" in (tmp_path / "out.csv").read_text()
