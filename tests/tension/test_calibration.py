"""Tension made by `physics` for a known mooring must give that mooring back."""

import json
from datetime import UTC, datetime

import numpy as np
import pytest
from support import band, dated, error, in_still_water, white_noise, with_lines, with_noise

import moorsense
from moorsense import InputError, calibrate, evaluate_tension, load_floater, predict_tension
from moorsense.mooring.description import Retensioning
from moorsense.tension.calibration.adjustments import adjusted_mooring


def divided(floater, elements):
    def change(line, _):
        segment = line.segments_from_anchor[0].model_copy(update={"elements": elements})
        return line.model_copy(update={"segments_from_anchor": (segment,)})

    return with_lines(floater, change)


def unlike(floater, **values):
    return with_lines(floater, lambda _, number: adjusted_mooring(floater.mooring, number, values).lines[number - 1])


def measured(motion, floater, lines=(1,)):
    tension = predict_tension(motion, floater)
    return motion.assign({f"tension_{line}": tension[f"tension_{line}"] for line in lines})


def found(calibration, name, line=1):
    return next(value for value in calibration.findings.values if (value.name, value.line) == (name, line))


@pytest.fixture(scope="module")
def motion(storm):
    return storm.sel(time=slice(1300)).drop_vars(["tension_1", "tension_2", "tension_3"])


@pytest.fixture(scope="module")
def design(volturnus):
    return volturnus


@pytest.fixture(scope="module")
def field(motion, design):
    """A line that is finer than any model of it, a noisy motion, and a cell that is off, late, and dead for a while."""
    truth = measured(motion, unlike(divided(design, 250), length=-4, weight=0.05, drag=-0.3))
    reading = (
        truth["tension_1"].shift(time=62) + 250e3 + 3e3 * np.random.default_rng(1).normal(size=truth.sizes["time"])
    )
    record = with_noise(truth, white_noise(truth)).assign(tension_1=reading.where(abs(truth["time"] - 700) > 50, 0))
    return truth, record, calibrate([record], design)


def test_the_values_lie_within_their_uncertainties(field):
    expected = {"length": 846, "weight": 105.1, "drag": 74.1, "stiffness": 100, "load-cell offset": 250}
    for name, truth in expected.items():
        value = found(field[2], name)
        assert abs(value.value - truth) < 2.5 * value.uncertainty, value
        assert value.is_applied
        assert value.is_informed
    assert found(field[2], "clock offset", None).value == pytest.approx(12.4, abs=0.1)
    assert field[2].findings.left_out_s == {1: {"dead": pytest.approx(100, abs=2)}}
    assert {"length of line 1", "datum x"} in [set(group) - {"datum y"} for group in field[2].findings.alike]


def test_evaluate_allows_for_the_offsets_that_were_found(field):
    (score,) = evaluate_tension(
        [field[1]], floater=in_still_water(field[2].floater), methods=["physics"], start=100
    ).scores
    assert score.rmse_percent_of_std < 12
    assert 80 < score.in_band_percent < 97


def test_a_line_with_no_cell_keeps_its_design_and_a_wider_prediction_interval(field, design):
    truth, record, calibration = field
    before, after = (floater.mooring.lines[1] for floater in (design, calibration.floater))
    assert (after.length, after.anchor, after.segments_from_anchor[0].type) == (
        850,
        before.anchor,
        before.segments_from_anchor[0].type,
    )
    result, truth = (
        predict_tension(record, in_still_water(calibration.floater)),
        truth.assign(tension_2=truth["tension_1"]),
    )
    assert band(result, truth, 2)[1] > 10 * band(result, truth, 1)[1]
    assert calibration.findings.unmeasured == (2, 3)


def test_a_working_cell_gets_no_offset(motion, design):
    calibration = calibrate([measured(motion, unlike(divided(design, 250), length=2))], design, adjusted="anchor")
    assert calibration.floater.sensors == design.sensors
    assert calibration.floater.mooring.lines[0].segments_from_anchor[0].elements is None
    assert found(calibration, "anchor distance").value == pytest.approx(779.6 - 2, abs=0.7)
    assert calibration.floater.mooring.lines[0].length == 850


def test_a_datum_is_found_where_the_lengths_are_known(motion, design):
    record = measured(motion.sel(time=slice(700)), design, lines=(1, 2, 3))
    moved = record.assign(surge=record["surge"] + 4, sway=record["sway"] - 2)
    calibration = calibrate([moved], design, adjusted="datum")
    assert calibration.floater.sensors.datum == pytest.approx((4, -2), abs=0.1)
    assert error(predict_tension(moved, calibration.floater), record, 2) < 0.02
    fit = calibration.findings.lines[0]
    assert max(fit.rmse_kN, fit.band_kN) < 5 < 100 < fit.design_rmse_kN


def test_a_dated_re_tensioning(run, tmp_path, motion, design):
    event = Retensioning(at=datetime(2026, 3, 1, 12, 11, tzinfo=UTC), paid_out=-3)
    hauled = with_lines(design, lambda line, n: line.model_copy(update={"retensioned": (event,) * (n == 1)}))
    record, after = measured(dated(motion), hauled), measured(motion, unlike(design, length=-3))
    assert error(record, after, start=760) < 0.01
    moorsense.write_record(record, data := tmp_path / "data.csv")
    moorsense.write_floater(design, drawn := tmp_path / "drawn.yaml")
    arguments = ("tension", "calibrate", data, "--floater", drawn, "-o", tmp_path / "out.yaml", "--json")
    code, output, errors = run(*arguments, "--retensioned", "1@2026-03-01T13:11+01:00")
    assert code == 0, errors
    values = json.loads(output)["values"]
    assert next(v["value"] for v in values if v["name"] == "re-tensioning 1") == pytest.approx(-3, abs=0.1)
    assert error(predict_tension(record, load_floater(tmp_path / "out.yaml")), record) < 0.02
    assert "2@5400" in run(*arguments, "--retensioned", "9@noon")[2]
    assert "needs a `paid_out`" in run(*arguments, "--retensioned", "2@2026-03-01T12:05Z")[2]
    assert "give its time as one too" in run(*arguments, "--retensioned", "1@600")[2]
    with pytest.raises(InputError, match="has no timestamps"):
        predict_tension(motion, hauled)


def test_data_that_cannot_be_fitted_are_refused(motion, design):
    record = measured(motion, design)
    for wrong, cause in (
        (record.sel(time=slice(200)), "too little to fit on"),
        (record.assign(tension_1=0 * record["tension_1"] + 2e6), "load cells are frozen"),
        (
            record.assign(tension_1=("time", 2e6 + 1e5 * white_noise(record)[:, 0])),
            "are unresponsive",
        ),
        (record.assign(tension_1=record["tension_1"] / 2).sel(time=slice(500)), "not believable"),
        (record.rename(tension_1="tension_4"), "the floater has 3 lines"),
        (motion, "no tension to learn from"),
    ):
        with pytest.raises(InputError, match=cause):
            calibrate([wrong], design)


@pytest.mark.parametrize("name", ["fpso", "semisub", "volturnus-s", "buoy"])
def test_a_written_floater_reads_back_the_same(tmp_path, name):
    moorsense.write_floater(floater := load_floater(name), path := tmp_path / "copy.yaml")
    rounded = lambda one: json.loads(one.model_dump_json(), parse_float=lambda text: f"{float(text):.10g}")  # noqa: E731
    assert rounded(load_floater(path)) == rounded(floater)
