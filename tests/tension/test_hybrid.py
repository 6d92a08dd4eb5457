import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import CHAIN, band, error, in_still_water, one_line

import moorsense
from moorsense import fit_tension, load_model, predict_tension
from moorsense.mooring.description import Segment
from moorsense.tension.methods.hybrid import KINDS, FeatureScaling

STORED = Path(__file__).parents[1] / "stored"
LINE = one_line([Segment(type=CHAIN, length=850)], span=780, depth=200, fairlead_z=-14)


@pytest.fixture(scope="module")
def records(storm):
    """Two at other rates, and one to test on. The line also has a force that no dynamic line can make."""
    motion = storm.drop_vars(["tension_1", "tension_2", "tension_3"])
    odd = 60e3 * np.tanh(3 * np.gradient(motion["heave"], 0.2)) ** 2
    record = motion.assign(tension_1=predict_tension(motion, LINE)["tension_1"] + odd)
    return record.sel(time=slice(900)), record.sel(time=slice(900, 2000, 2)), record.sel(time=slice(2000, None))


@pytest.fixture(scope="module")
def fitted(records):
    return fit_tension(records[:2], floater=in_still_water(LINE))


def without_correction(model):
    return type(model)(manifest=model.manifest.model_copy(update={"corrections": {}}), graphs={})


def test_the_correction_learns_what_the_line_cannot_and_its_interval_holds(records, fitted):
    corrected, bare = (predict_tension(records[2], model) for model in (fitted, without_correction(fitted)))
    assert error(corrected, records[2], start=2100) < 0.5 * error(bare, records[2], start=2100)
    assert 0.83 < band(corrected, records[2], start=2100)[0] < 0.97


def test_the_correction_fades_out_beyond_its_range(records, fitted):
    far = records[2].sel(time=slice(2400)).assign(surge=records[2]["surge"] + 15)
    corrected, bare = (predict_tension(far, model) for model in (fitted, without_correction(fitted)))
    assert abs(corrected["tension_1"] - bare["tension_1"]).max() < 1
    assert set(corrected["flag"].sel(time=slice(2100, None)).values) == {"out-of-range"}
    assert (
        band(corrected, far, start=2100)[1] > 3 * band(predict_tension(records[2], fitted), records[2], start=2100)[1]
    )


def test_a_feature_that_hardly_moved_is_not_blown_up():
    features = np.random.default_rng(0).normal(size=(500, len(KINDS))) * np.where(np.arange(len(KINDS)) == 1, 1e-9, 1)
    assert np.abs(FeatureScaling.of(features).inputs(features + 1)[:, 1]).max() < 1e-6


def test_with_no_mooring_it_finds_an_equivalent_line(run, tmp_path, storm):
    moorsense.write_record(storm.drop_vars(["tension_1", "tension_3"]), path := tmp_path / "storm.csv")
    code, output, _ = run("tension", "fit", path, "--until", 900, "-o", tmp_path / "m.model")
    assert (code, "hybrid on equivalent lines" in output) == (0, True)
    model, rest = load_model(tmp_path / "m.model"), storm.sel(time=slice(900, 1800))
    result = predict_tension(rest, model)
    assert list(result) == ["tension_2", "tension_2_low", "tension_2_high", "flag"]
    assert error(result, rest, 2, start=1000) < 0.06
    # Head seas cannot show to which side the line runs.
    swaying = rest.assign(sway=("time", np.sin(0.6 * rest["time"].values)))
    truth, result = (predict_tension(swaying, source) for source in (moorsense.load_floater("volturnus-s"), model))
    assert set(result["flag"].sel(time=slice(1000, None)).values) == {"out-of-range"}
    assert band(result, truth, 2, start=1000)[0] > 0.7


def test_an_equivalent_line_finds_its_turret_and_follows_a_worse_storm_from_another_side():
    def weather(bearing, hs):
        sea = moorsense.SeaState(hs=hs, tp=10, spreading=10, wave_from=f"{bearing} deg")
        return {"waves": (sea,), "wind": moorsense.Wind(speed=4 * hs, wind_from=f"{bearing + 20} deg")}

    floater, others = moorsense.load_floater("turret-fpso"), [f"tension_{n}" for n in range(1, 10) if n != 2]
    turning = [moorsense.Change(at=300, over=1500, **weather(70, 4))]
    known = moorsense.simulate(floater, **weather(0, 3), changes=turning, duration=2700).drop_vars(others)
    storm = moorsense.simulate(floater, **weather(310, 7), duration=900, seed=1)
    model = moorsense.fit_tension([known])
    mooring = model.installation.mooring
    assert (mooring.turret or mooring.lines[0].fairlead)[:2] == pytest.approx((120, 0), abs=10)
    assert error(predict_tension(storm, model), storm, 2) < 0.3  # a chain stands for polyester, at twice the Hs


def test_a_saved_model_gives_the_same_rows(tmp_path, records, fitted):
    fitted.save(path := tmp_path / "m.model")
    assert predict_tension(records[0], load_model(path)).identical(predict_tension(records[0], fitted))


def test_the_stored_model_of_format_1(storm, hybrid):
    expected = json.loads((STORED / "hybrid-format-1.json").read_text())
    result = predict_tension(storm.sel(time=slice(2000, 2200)), in_still_water(hybrid)).sel(time=expected["time"])
    assert hybrid.manifest.corrections
    for name in ("tension_1", "tension_1_high", "tension_2_low"):
        assert result[name].values == pytest.approx(expected[name], rel=1e-3)
    usual = predict_tension(storm.sel(time=slice(2000, 2200)), hybrid).sel(time=expected["time"])
    assert (usual["tension_1_high"] > result["tension_1_high"] + 10e3).all()  # by default it allows for a current


def test_predicting_never_imports_torch():
    script = (
        "import sys, moorsense as m; m.make_estimator(m.load_model(sys.argv[1]), step=1); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, STORED / "hybrid-format-1.model"]).strip() == b"False"
