"""What is said, inferred and covered where part of the motion was not observed. The truth is OpenFAST's or our own."""

import numpy as np
import pytest
from scipy import signal
from support import band, error, in_still_water, motion_record, white_noise, with_noise, with_sensors

import moorsense
from moorsense import ReadOptions, predict_tension, read_record, sensor_log
from moorsense.estimation.observability import Observation, Part
from moorsense.estimation.records import estimate_motion
from moorsense.floater.description import Floater
from moorsense.records.channels import MOTIONS

ACCELEROMETERS = {"accelerations": "specific-force", "rate": 5}
ALONE = {"antennas": [], "compass": None}


@pytest.fixture(scope="module")
def truth(storm):
    return storm.sel(time=slice(300, 1800))


@pytest.fixture(scope="module")
def noisy(truth):
    return with_noise(truth, white_noise(truth))


def seen(record, floater):
    return [Observation(kind) for kind in estimate_motion(record, floater.installation, smooths=False).observations[-1]]


def changed(record, change, names=("surge", "sway", "heave")):
    return record.assign({name: ("time", change(record[name].values)) for name in names})


def high_passed(period):
    return lambda values: signal.sosfilt(signal.butter(2, 1 / period, "high", fs=5, output="sos"), values - values[0])


@pytest.mark.parametrize(
    ("change", "names", "kind"),
    [
        (high_passed(25), MOTIONS[:3], Observation.HIGH_PASSED),
        (high_passed(60), MOTIONS[:2], Observation.HIGH_PASSED),
        (lambda values: values - values.mean(), MOTIONS[:3], Observation.DEMEANED),
        (np.zeros_like, MOTIONS[:2], Observation.CONSTANT),
    ],
)
def test_a_position_that_lacks_a_part_is_named_flagged_and_covered(noisy, volturnus, change, names, kind):
    record = changed(noisy, change, names)
    assert seen(record, volturnus)[0] is kind
    assert Part.MEAN not in kind.observed
    result = predict_tension(record, in_still_water(volturnus))
    assert all("unobserved" in flag for flag in result["flag"].sel(time=slice(600, None)).values)
    assert band(result, noisy, start=600)[0] > 0.9


def test_sound_motion_lacks_nothing(truth, noisy, volturnus):
    time = np.arange(0, 600, 0.2)
    forced = motion_record(time, surge=np.sin(0.6 * time), pitch=0.02 * np.cos(0.6 * time))
    decay = motion_record(
        time, surge=np.exp(-time / 100) * np.cos(time / 4), pitch=0.1 * np.exp(-time / 100) * np.cos(time / 4)
    )
    head_sea = changed(truth, np.zeros_like, ("sway", "roll", "yaw"))
    for record in (truth, noisy, forced, decay, head_sea, with_noise(still := motion_record(time), white_noise(still))):
        assert set(seen(record, volturnus)) == {Observation.MEASURED}


def test_motions_given_as_zero_stay_nil_but_are_not_observed(truth, volturnus, tmp_path):
    moorsense.write_record(truth[["surge", "heave", "pitch"]], path := tmp_path / "planar.csv")
    record = read_record(path, ReadOptions(zero=("sway", "roll", "yaw")))
    estimate = estimate_motion(record, volturnus.installation)
    assert not estimate.motion[:, 1::2].any()
    assert estimate.observed(Part.WAVE_FREQUENCY)[-1].tolist() == [True, False] * 3
    assert error(predict_tension(record, volturnus), truth, start=400) < 0.02


def test_accelerometers_and_the_hull_each_sharpen_metre_grade_gnss(truth, volturnus):
    plain, full = (with_sensors(volturnus, gnss={"accuracy": 1}, unit=unit) for unit in ({"rate": 5}, ACCELEROMETERS))
    log = sensor_log(truth, full)
    no_hull = Floater(name="lines", mooring=full.mooring, sensors=full.sensors, heading=0, draft=20)
    worst, middle, best = (error(predict_tension(log, floater), log, start=700) for floater in (plain, no_hull, full))
    assert best < middle < worst


@pytest.mark.parametrize("accelerations", ["specific-force", "kinematic"])
def test_accelerometers_give_the_waves_part_of_the_position_without_gnss(truth, volturnus, accelerations):
    floater = with_sensors(volturnus, unit=ACCELEROMETERS | {"accelerations": accelerations}, **ALONE)
    estimate = estimate_motion(sensor_log(truth, floater), floater.installation)
    assert estimate.observed(Part.WAVE_FREQUENCY)[-1].tolist() == [True] * 5 + [False]
    estimate, waves = estimate[estimate.is_plausible()], signal.butter(4, 0.06, "high", fs=5, output="sos")
    actual, found = (
        signal.sosfiltfilt(waves, x)[1500:] for x in (truth["surge"].interp(time=estimate.time), estimate.motion[:, 0])
    )
    assert np.std(found - actual) < 0.2 * actual.std()


def test_an_mru_alone_tells_a_rotors_thrust_by_the_tilt(volturnus):
    """The thrust takes the hull 20 m downwind. Without the hull's description it is left at the origin, and covered."""
    sea, wind = moorsense.SeaState(hs=3, tp=9, wave_from="180 deg"), moorsense.Wind(speed=8, wind_from="180 deg")
    run = moorsense.simulate(volturnus, sea, wind=wind, duration=900)
    floater = with_sensors(volturnus, unit={"rate": 5}, **ALONE)
    log = sensor_log(run, floater)
    result = predict_tension(log, floater)
    assert result["tension_1"].sel(time=slice(300, None)).mean().item() == pytest.approx(
        run["tension_1"].mean().item(), rel=0.1
    )
    assert run["tension_1"].mean() > 1.4 * 2.437e6
    assert band(result, log, start=300)[0] > 0.85


def test_gnss_alone_is_covered_with_and_without_a_hull(truth, volturnus):
    floater = with_sensors(in_still_water(volturnus), motion_unit=None)
    log = sensor_log(truth, floater)
    no_hull = Floater(
        name="lines", mooring=floater.mooring, sensors=floater.sensors, heading=0, draft=20, tolerance=floater.tolerance
    )
    assert seen(log, floater)[2:5] == [Observation.NO_SENSOR] * 3
    for source in (floater, no_hull):
        assert band(predict_tension(log, source), log, start=600)[0] > 0.8
