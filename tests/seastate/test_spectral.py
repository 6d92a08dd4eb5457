"""The shipped models, on the coupled simulator. They were trained on linear seas alone."""

import numpy as np
import pandas as pd
import pytest
from support import white_noise, with_noise

from moorsense import InputError, SeaState, Wind, init_floater, load_floater, predict_seastate, simulate, write_record
from moorsense.floater.drafts import at_draft
from moorsense.seastate.shipped import shipped_model

SWELL = SeaState(hs=3, tp=14, spreading=25, wave_from="150 deg")
WIND_SEA = SeaState(hs=4, tp=8.5, spreading=10, wave_from="60 deg")


def sensed(floater, *seas, duration=1800, **conditions):
    record = simulate(floater, seas, duration=duration, step=0.5, mooring="quasi-static", **conditions)
    return with_noise(record, white_noise(record))


def degrees_off(ours, sea):
    return np.abs(np.angle(np.exp(1j * (np.asarray(ours) - sea.wave_from)), deg=True))


@pytest.mark.parametrize("name", ["fpso", "semisub", "volturnus-s"])
def test_each_built_in_has_a_model_at_each_draft(name):
    floater = load_floater(name)
    for afloat in (at_draft(floater, draft) for draft in floater.drafts):
        record = sensed(afloat, SWELL, duration=10_800, wind=Wind(speed=12, wind_from=2))
        result = predict_seastate(record, afloat).to_dataframe()
        realised = 4 * record["elevation"].coarsen(time=3600, boundary="trim").std().values
        assert (result["estimated_by"].unique().tolist(), result["flag"].unique().tolist()) == (["spectral"], [""])
        assert np.abs(result["hs"] / realised - 1).mean() < 0.07
        assert np.abs(result["tp"] - SWELL.tp).mean() < 0.3
        assert degrees_off(result["wave_from"], SWELL).mean() < 5
        assert ((result["hs_low"] < realised) & (realised < result["hs_high"])).sum() >= 4  # of 6
    manifest = shipped_model(floater).manifest
    assert not manifest.shared_phases
    assert all(87 <= score.coverage_percent <= 95 for score in manifest.scores)


@pytest.mark.parametrize("name", ["fpso", "semisub"])
def test_wind_sea_and_swell_come_apart(name, run, tmp_path):
    write_record(sensed(load_floater(name), SWELL, WIND_SEA), tmp_path / "in.csv")
    assert (
        "by spectral" in run("seastate", "predict", tmp_path / "in.csv", "--floater", name, "-o", tmp_path / "o.csv")[1]
    )
    row = pd.read_csv(tmp_path / "o.csv").iloc[0]
    for part, sea in (("sea", WIND_SEA), ("swell", SWELL)):
        assert [row[f"{part}_hs [m]"], row[f"{part}_tp [s]"]] == pytest.approx([sea.hs, sea.tp], rel=0.2)
        assert degrees_off(np.radians(row[f"{part}_from [deg]"]), sea) < 20
    assert np.hypot(row["sea_hs [m]"], row["swell_hs [m]"]) == pytest.approx(row["hs [m]"], rel=1e-5)


def test_a_wind_sea_that_the_hull_hardly_responds_to_is_flagged_under_a_swell_too():
    fpso, short = load_floater("fpso"), SeaState(hs=2, tp=6.2, spreading=10, wave_from="90 deg")
    assert predict_seastate(sensed(fpso, SWELL, short), fpso)["flag"].item() == "short-waves"


def test_fewer_motions_widen_the_interval_and_then_lose_the_direction():
    fpso = load_floater("fpso")
    record = sensed(fpso, SWELL)
    sets = (["surge", "sway", "heave", "roll", "pitch", "yaw"], ["heave", "pitch"], ["roll"])
    results = pd.concat(predict_seastate(record[motions], fpso).to_dataframe() for motions in sets)
    assert (results["hs_high"] / results["hs_low"]).is_monotonic_increasing
    assert results["wave_from"].notna().tolist() == [True, False, False]
    assert results["flag"].str.contains("few-motions").tolist() == [False, True, True]
    without_heave = predict_seastate(record.drop_vars("heave"), fpso)
    assert degrees_off(without_heave["wave_from"], SWELL) < 10


def test_a_forgotten_draft_does_no_harm():
    fpso = load_floater("fpso")
    record = sensed(light := at_draft(fpso, 9), SWELL)
    forgotten, given = predict_seastate(record, fpso), predict_seastate(record, light)
    assert forgotten.drop_vars("flag").equals(given.drop_vars("flag"))
    assert forgotten.attrs["doubts"].startswith("model-draft")


def test_another_floater_falls_to_bayesian(tmp_path, volturnus):
    record = sensed(volturnus, SWELL)
    init_floater(path := tmp_path / "mine.yaml", like="volturnus-s")
    assert load_floater(path).tolerance.mean == 0.1 > volturnus.tolerance.mean
    path.write_text(
        path.read_text().replace("heading: 0 deg", "heading: 90 deg").replace("name: volturnus-s", "name: mine")
    )
    turned, plain = predict_seastate(record, load_floater(path)), predict_seastate(record, volturnus)
    assert (turned.method, (turned["wave_from"] - plain["wave_from"]).item()) == ("spectral", pytest.approx(np.pi / 2))
    path.write_text(path.read_text().replace("-1.512", "-3"))
    assert predict_seastate(record, load_floater(path))["estimated_by"].item() == "bayesian"
    with pytest.raises(InputError, match="from the floater with `moorsense seastate fit`"):
        predict_seastate(record, load_floater(path), method="spectral")


def test_spectra_come_from_bayesian(volturnus):
    record = sensed(volturnus, SWELL)
    assert predict_seastate(record, volturnus, spectra=True).method == "bayesian"
    with pytest.raises(InputError, match="directional spectra"):
        predict_seastate(record, volturnus, method="spectral", spectra=True)


def test_motion_that_no_sea_explains_is_flagged(volturnus):
    record = sensed(volturnus, SWELL)
    wrong = {
        "degrees twice converted": record.assign(roll=record["roll"] / 57.3, pitch=record["pitch"] / 57.3),
        "heave in feet": record.assign(heave=record["heave"] / 0.3048),
        "pitch the other way": record.assign(pitch=-record["pitch"]),
        "another hull": sensed(load_floater("fpso"), SWELL),
    }
    for fault, faulty in wrong.items():
        alone = predict_seastate(faulty, volturnus, method="spectral")
        assert ("misfit" in alone["flag"].item(), alone["hs"].isnull().item()) == (True, True), fault
        assert "misfit" in predict_seastate(faulty, volturnus)["flag"].item(), fault
