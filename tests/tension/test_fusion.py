"""Load cells and inclinometers against the true tension of a simulated storm."""

import numpy as np
import pandas as pd
import pytest
from support import dated, error, noisy, with_sensors

import moorsense
from moorsense import predict_tension, write_record
from moorsense.records.channels import MOTIONS
from moorsense.records.record import motions_of, readings_in_rows
from moorsense.sensors.load_cells import without_repeats
from moorsense.tension.fusion.response import Response, RunningMeans
from moorsense.tension.scores import damage_ratio
from moorsense.tension.tracking.statics import MooringStatics, readings_of


@pytest.fixture(scope="module")
def truth(volturnus):
    return moorsense.simulate(volturnus, moorsense.SeaState(hs=5, tp=10, wave_from="180 deg"), duration=2400, seed=2)


def every(count, values):
    return values.where(np.arange(len(values)) % count == count - 1)


CELLS = {
    "noisy": lambda cell, random: cell + 50e3 * random.normal(size=len(cell)),
    "noise-filtered": lambda cell, random: cell + pd.Series(80e3 * random.normal(size=len(cell))).ewm(2).mean(),
    "averaged-1-s": lambda cell, _: cell.rolling(5, min_periods=1).mean(),
    "averaged-5-s": lambda cell, _: cell.rolling(25, center=True, min_periods=1).mean(),
    "noisy-and-averaged": lambda cell, random: (
        cell.rolling(25, min_periods=1).mean() + 20e3 * random.normal(size=len(cell))
    ),
    "a-mean-a-minute": lambda cell, _: every(300, cell.rolling(300).mean()),
    "the-same-held": lambda cell, _: every(300, cell.rolling(300).mean()).ffill(),
    "the-same-interpolated": lambda cell, _: every(300, cell.rolling(300).mean()).interpolate(),
    "every-10-s": lambda cell, _: every(50, cell),
    "2-s-late": lambda cell, _: cell.shift(10),
}


@pytest.mark.parametrize("kind", CELLS)
def test_a_poor_cell_never_spoils_the_damage(truth, volturnus, kind):
    motion, true = noisy(truth[list(MOTIONS)]), truth["tension_1"].values
    cell = CELLS[kind](pd.Series(true), np.random.default_rng(0)).to_numpy()
    results = (
        predict_tension(motion.assign(tension_1=("time", cell)), volturnus, load_cells=on) for on in (False, True)
    )
    alone, fused = (damage_ratio(true[500:], result["tension_1"].values[500:]) for result in results)
    assert abs(fused - 1) < abs(alone - 1) + 0.05


def test_a_clean_cell_is_taken_as_it_is_and_only_when_asked(truth, volturnus):
    record = noisy(truth[list(MOTIONS)]).assign(tension_1=1.01 * truth["tension_1"].drop_attrs())
    fused = predict_tension(record, volturnus, load_cells=True, ends=True)
    alone = predict_tension(record, volturnus, ends=True)
    np.testing.assert_allclose(fused["tension_1"], record["tension_1"], rtol=1e-9)
    np.testing.assert_allclose(*(one["tension_1_anchor"] - one["tension_1"] for one in (fused, alone)), atol=1e-3)
    assert alone.identical(predict_tension(record.drop_vars("tension_1"), volturnus, ends=True))


def test_a_mean_a_minute_from_its_own_file_puts_the_mean_right(truth, volturnus, tmp_path):
    """The cell is 2 % above the model, which is too little to be blamed on anything."""
    write_record(dated(truth[list(MOTIONS)]), tmp_path / "logs/motion.csv")
    means = dated(truth[["tension_1"]].rolling(time=300).mean() + 50e3).isel(time=slice(301, None, 300))
    write_record(means.assign(tension_1=means["tension_1"].assign_attrs(units="N")), tmp_path / "logs/cell.csv")
    found = moorsense.assess(tmp_path / "logs", volturnus, tmp_path / "out")
    assert found.lines[0].max_tension_kN == pytest.approx(truth["tension_1"].max().item() / 1e3 + 50, abs=8)
    assert (found.lines[0].measured_share, found.events_of("load cell")) == (pytest.approx(1, abs=0.01), [])


@pytest.mark.parametrize(("sensor", "left"), [("tension_1", 0.1), ("angle_1", 0.9)])
def test_a_sensor_on_one_line_sharpens_a_coarse_position_for_all(truth, volturnus, sensor, left):
    """An inclinometer corrects only the low-frequency error."""
    floater = with_sensors(volturnus, gnss={"accuracy": 1})
    angle = readings_of(MooringStatics(volturnus.mooring).forces(motions_of(truth)))[:, 3]
    log = moorsense.sensor_log(truth, floater)
    log["angle_1"] = "time", np.interp(log["time"], truth["time"], angle)
    others = [name for name in log if name.startswith(("tension", "angle")) and name != sensor]
    alone, fused = (predict_tension(log.drop_vars(others + more), floater, load_cells=True) for more in ([sensor], []))
    assert error(fused, log) < left * error(alone, log)
    assert sum(error(fused, log, line) ** 2 - error(alone, log, line) ** 2 for line in (2, 3)) < 0


@pytest.mark.parametrize("seed", [1, 3])
def test_a_coarse_position_never_discredits_the_sound_cell_of_a_taut_line(reference, volturnus, seed):
    """OpenFAST's line 1 under a running rotor is so stiff that a metre of error outweighs the waves in its estimate."""
    floater, truth = (
        with_sensors(volturnus, gnss={"accuracy": 1}),
        moorsense.read_record(reference / "operating/operating.outb"),
    )
    log = moorsense.sensor_log(truth, floater, seed=seed).drop_vars(["tension_2", "tension_3"])
    noise = 5e3 * np.random.default_rng(seed).normal(size=log.sizes["time"])
    record = log.assign(tension_1=("time", log["tension_1"].values + noise))
    assert error(predict_tension(record, floater, load_cells=True), log) * log["tension_1"].std() < 15e3
    (line,) = moorsense.evaluate_tension([record], floater=floater, methods=["physics"]).lines
    assert not [finding for finding in line.cell if finding.kind in ("unlike", "unresponsive")]


def test_evaluate_never_fuses_the_cell_that_it_scores(truth, volturnus):
    """Cell 1 has a fault of its own. Its estimate must be the same whether it has or not."""
    record = noisy(truth).sel(time=slice(0, 900))
    faulty = record.assign(tension_1=record["tension_1"] + 15e3 * np.sin(record["time"] / 30))
    sound, other = (
        moorsense.evaluate_tension([one], floater=volturnus, methods=["physics"], load_cells=True)
        for one in (record, faulty)
    )
    np.testing.assert_array_equal(sound.lines[0].estimates["physics"], other.lines[0].estimates["physics"])
    assert not np.array_equal(sound.lines[1].estimates["physics"], other.lines[1].estimates["physics"])


@pytest.mark.parametrize("response", [Response(), Response(0, 3), Response(5, 0), Response(60, 30), Response(20, -10)])
def test_a_response_is_identified_in_noise(truth, response):
    time, random = truth["time"].values, np.random.default_rng(0)
    model = RunningMeans(time, truth["tension_1"].values)
    assert (
        Response.identified(model, time, response.of(model, time) + 2e3 * random.normal(size=len(time)), 0, 1)
        == response
    )


def test_held_readings_are_told_from_rounded_ones(truth):
    cell = pd.Series(truth["tension_1"].values)
    np.testing.assert_array_equal(without_repeats(every(7, cell).ffill().to_numpy())[7:], every(7, cell)[7:])
    assert np.isfinite(without_repeats(cell.round(-5).to_numpy())).all()


@pytest.mark.parametrize("step", [0.05, 0.2, 0.37, 1, 60])
def test_each_reading_lands_in_one_row(step):
    time, at = np.arange(0, 600, 0.2), np.arange(0.03, 590, step)
    found = readings_in_rows(time, at, np.sin(at / 2))
    assert np.isfinite(found).sum() == pytest.approx(min(len(at), 2950), abs=2)
    assert np.nanmax(np.abs(found - np.sin(time / 2))[1:2940]) < 0.02
