"""A current that is given acts on the lines, the same from an option, a table and a channel."""

from pathlib import Path

import numpy as np
import pytest
from support import motion_record

import moorsense
from moorsense import (
    Current,
    InputError,
    SeaState,
    predict_tension,
    read_current,
    read_record,
    with_current,
    write_record,
)
from moorsense.ocean.conditions import Change

SEA = SeaState(hs=3, tp=9, wave_from="180 deg")
FLOW = Current(speed=1.2, current_to="300 deg")
LINES = ["tension_1", "tension_2", "tension_3"]


@pytest.fixture(scope="module")
def run_in_current(volturnus):
    return moorsense.simulate(volturnus, SEA, current=FLOW, duration=600, waves_on_lines=False)


def errors(result, truth):
    """The mean and the standard deviation [N] of each line's error, once settled."""
    error = (result[LINES] - truth[LINES]).sel(time=slice(100, None)).to_array()
    return np.abs(error.mean("time").values), error.std("time").values


def test_a_known_current_removes_the_error_and_its_shape_narrows_the_interval(volturnus, run_in_current):
    unknown, known = (predict_tension(with_current(run_in_current, one), volturnus) for one in (None, FLOW))
    assert errors(unknown, run_in_current)[0].max() > 2e4
    bias, scatter = errors(known, run_in_current)
    assert bias.max() < 500
    assert (scatter < 0.02 * run_in_current[LINES].std().to_array()).all()
    shaped = predict_tension(with_current(run_in_current, FLOW, exponent=1 / 7), volturnus)
    widths = [(one["tension_3_high"] - one["tension_3_low"]).mean() for one in (unknown, known, shaped)]
    assert 2 * widths[2] < min(widths[:2])


def test_quasi_static_lines_get_the_currents_mean(volturnus, run_in_current):
    unknown, known = (
        predict_tension(with_current(run_in_current, one), volturnus, method="quasi-static") for one in (None, FLOW)
    )
    assert errors(known, run_in_current)[0].max() < 0.1 * errors(unknown, run_in_current)[0].max()


def test_a_turning_tide_is_followed_from_a_table_and_in_any_chunks(volturnus, tmp_path):
    later = Current(speed=1.2, current_to="60 deg")
    truth = moorsense.simulate(
        volturnus,
        SEA,
        current=FLOW,
        changes=[Change(at=300, over=2400, current=later)],
        duration=3000,
        waves_on_lines=False,
    )
    time = np.arange(0, 3001, 300.0)
    share = Change(at=300, over=2400, current=later).progress(time)
    velocity = 1.2 * ((1 - share) * np.exp(1j * FLOW.current_to) + share * np.exp(1j * later.current_to))
    rows = (f"{t};{abs(v) / 0.514444};{np.degrees(np.angle(v)) % 360}" for t, v in zip(time, velocity, strict=True))
    (tmp_path / "tide.csv").write_text("\n".join(["Time [s];Current speed [knots];CURRENT_TO [deg]", *rows]))
    record = with_current(truth, read_current(tmp_path / "tide.csv"))
    result = predict_tension(record, volturnus)
    assert np.max(errors(result, truth)) < 0.1 * np.max(errors(predict_tension(truth, volturnus), truth))

    def live(count):
        estimator = moorsense.make_estimator(volturnus, step=0.2)
        chunks = [estimator.push(record.isel(time=rows)) for rows in np.array_split(np.arange(4000), count)]
        return np.concatenate([chunk["tension_3"] for chunk in (*chunks, estimator.finish())])

    np.testing.assert_allclose(live(1), live(37), rtol=1e-9)


def test_the_option_and_the_channels_agree_and_the_exponent_counts(run, run_in_current):
    write_record(run_in_current.drop_vars(LINES), "motion.csv")
    write_record(with_current(run_in_current.drop_vars(LINES), FLOW), "logged.csv")
    given = ("--current", 1.2, "--current-to", 300)
    for name, options in {
        "a": ("motion.csv", *given),
        "b": ("logged.csv",),
        "c": ("logged.csv", "--current-exponent", 0),
    }.items():
        assert run("tension", "predict", *options, "--floater", "volturnus-s", "-o", f"{name}.csv")[0] == 0
    option, channels, uniform = (read_record(f"{name}.csv") for name in "abc")
    assert np.max(errors(option, channels)) < 10 < 5e3 < errors(option, uniform)[0].max()


def test_calibration_does_not_take_a_known_current_for_a_change_in_length(volturnus):
    truth = moorsense.simulate(volturnus, SEA, current=FLOW, duration=1200, waves_on_lines=False)
    found = moorsense.calibrate([with_current(truth, FLOW)], volturnus).floater
    assert [line.length for line in found.mooring.lines] == pytest.approx([850] * 3, abs=0.3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--current", 1), "needs both --current M/S and --current-to"),
        (("--current-to", 10), "needs both --current M/S and --current-to"),
        (("--current", 90, "--current-to", 10), "less than or equal to 5"),
        (("--current-exponent", 0), "needs a current"),
        (("--current", "far.csv"), "no current for the time of"),
        (("--current", "from.csv"), "needs the columns"),
        (("--current", 1, "--current-to", 10, "--floater", "sheared.dat"), "needs a floater with a `heading`"),
    ],
)
def test_a_current_that_cannot_be_used_is_refused(refused, options, message):
    write_record(motion_record(np.arange(0, 100, 0.2)), "motion.csv")
    Path("far.csv").write_text("time [s],current_speed [m/s],current_to [deg]\n90000,1,0\n93600,1,0\n")
    Path("from.csv").write_text("time [s],current_speed [m/s],current direction [deg]\n0,1,0\n100,1,0\n")
    text = (Path(__file__).parents[1] / "data/moorings/sheared/sheared.dat").read_text()
    Path("sheared.dat").write_text(text.replace("1 Currents", ""))
    assert message in refused("tension", "predict", "motion.csv", "--floater", "volturnus-s", *options, "-o", "t.csv")


def test_a_current_in_centimetres_a_second_is_refused(volturnus):
    record = with_current(motion_record(np.arange(0, 100, 0.2)), FLOW)
    with pytest.raises(InputError, match=r"current_speed is 120 m/s"):
        predict_tension(record.assign(current_speed=100 * record["current_speed"]), volturnus)
