import numpy as np
import pytest
from scipy import signal
from scipy.interpolate import make_interp_spline
from support import CHAIN, WIRE, error, motion_record, one_line, white_noise, with_noise

from moorsense import InputError, make_record, predict_tension
from moorsense.mooring.description import Attachment, Segment
from moorsense.mooring.statics.lines import pretensions

BOTH = pytest.mark.parametrize("method", ["physics", "quasi-static"])


@pytest.fixture(scope="module")
def short(storm):
    return storm.sel(time=slice(0, 1200))


def test_it_differs_from_openfast_by_that_codes_ripple(openfast_storm, storm, volturnus):
    result = predict_tension(openfast_storm, volturnus)
    for line in (1, 2, 3):
        assert error(result, openfast_storm, line) == pytest.approx(error(storm, openfast_storm, line), abs=0.005)
        assert error(result, openfast_storm, line) < 0.06


def test_it_matches_converged_lines_to_the_last_row(short, volturnus):
    result = predict_tension(short, volturnus)
    assert max(error(result, short, line) for line in (1, 2, 3)) < 0.02
    assert error(result, short, start=1195) < 0.05
    assert set(result["flag"].sel(time=slice(60, None)).values) == {""}


NOISES = {
    "white": lambda noise: noise,
    "filtered by the sensor": lambda noise: signal.sosfilt(signal.butter(4, 1, fs=5, output="sos"), noise, axis=0),
    "random walk": lambda noise: signal.lfilter([0.2], [1, -0.997], noise, axis=0),
    "sudden": lambda noise: noise * (np.arange(len(noise)) > 3000)[:, None],
}


@pytest.mark.parametrize("kind", NOISES)
def test_it_is_safe_on_noise_by_default(short, volturnus, kind):
    result = predict_tension(with_noise(short, NOISES[kind](white_noise(short))), volturnus)
    assert error(result, short) < 0.15
    assert abs(result["tension_1"] - short["tension_1"]).sel(time=slice(60, None)).max() < short["tension_1"].std()


def test_it_is_safe_on_a_position_held_between_updates(short, volturnus):
    held = short["surge"].values[np.arange(short["time"].size) // 5 * 5]
    assert error(predict_tension(short.assign(surge=("time", held)), volturnus), short) < 0.02


def test_the_rate_does_not_change_the_tension_ranges(short, volturnus):
    """The sum of cubed ranges between turning points, like fatigue damage, would show axial ringing."""

    def cubed_ranges(rate):
        time = np.arange(0, 1200, 1 / rate)
        motion = {name: make_interp_spline(short["time"], values, 5)(time) for name, values in short.items()}
        tension = predict_tension(make_record(time, motion), volturnus)["tension_1"].values[time > 200]
        turns = tension[1:-1][np.diff(np.sign(np.diff(tension))) != 0]
        return np.sum(np.abs(np.diff(turns)) ** 3)

    assert cubed_ranges(2) == pytest.approx(cubed_ranges(50), rel=0.05)


@BOTH
def test_weathervaning_about_a_turret_leaves_tension_unchanged(volturnus, method):
    turret = np.array([20.0, 5, -14])
    floater = volturnus.model_copy(update={"mooring": volturnus.mooring.model_copy(update={"turret": tuple(turret)})})
    time = np.arange(0, 1200, 0.5)
    yaw = time / 150
    arm = complex(*turret[:2]) * (1 - np.exp(1j * yaw))
    record = motion_record(time, surge=arm.real, sway=arm.imag, yaw=(yaw + np.pi) % (2 * np.pi) - np.pi)
    for tension in predict_tension(record, floater, method=method)[["tension_1", "tension_2", "tension_3"]].values():
        np.testing.assert_allclose(tension, 2.437e6, rtol=1e-3)


@BOTH
def test_tension_at_segment_ends_differs_by_the_weight_between(method):
    clump = Attachment(mass=2e4)
    floater = one_line([Segment(type=WIRE, length=100, attachment=clump), (CHAIN, 99.7)], span=0, depth=200)
    water = floater.mooring.water
    result = predict_tension(motion_record(np.arange(20.0)), floater, method=method, ends=True).isel(time=-1)
    upwards = [result[f"tension_1{end}"].item() for end in ("_anchor", "_segment_1_top", "_segment_2_bottom", "")]
    weights = [100 * WIRE.wet_weight(water), clump.wet_weight(water), 99.7 * CHAIN.wet_weight(water)]
    np.testing.assert_allclose(np.diff(upwards), weights, rtol=1e-3)


@BOTH
def test_a_line_pulled_too_far_is_flagged_and_then_refused(volturnus, method):
    time = np.arange(0, 200.0)
    assert "overload" in predict_tension(motion_record(time, surge=70), volturnus, method=method)["flag"][-1].item()
    with pytest.raises(InputError, match="at 134 s, line 1 cannot reach its fairlead"):  # 5 % past its 850 m
        predict_tension(motion_record(time, surge=0.7 * time), volturnus, method=method)


def test_a_buoy_that_rises_to_the_surface_floats_there_and_a_catenary_is_flagged():
    floater = one_line(
        [Segment(type=WIRE, length=130, attachment=Attachment(volume=20)), (WIRE, 100)], span=205, depth=100
    )
    time = np.arange(0, 600.0)
    record = motion_record(time, surge=-time / 10)
    dynamic, flags = (
        predict_tension(record, floater),
        predict_tension(record, floater, method="quasi-static")["flag"].values,
    )
    there = floater.mooring.with_lines([floater.mooring.lines[0].model_copy(update={"fairlead": (-59.9, 0, 0)})])
    assert dynamic["tension_1"][-1] == pytest.approx(pretensions(there)[0][-1, 1], rel=0.03)
    assert ("surfaced" in flags[0], "surfaced" in flags[-1]) == (False, True)


def test_a_rate_that_aliases_the_waves_is_refused(short, volturnus):
    with pytest.raises(InputError, match=r"0.2 Hz.*quasi-static"):
        predict_tension(short.isel(time=slice(None, None, 25)), volturnus)
