"""On our own simulator and on exact surface motion, with seas that are known."""

import json

import numpy as np
import pandas as pd
import pytest
import wavespectra
from support import SENSOR_NOISE, afloat, with_noise
from threadpoolctl import threadpool_info, threadpool_limits

from moorsense import (
    CampaignOptions,
    InputError,
    SeaState,
    load_floater,
    predict_seastate,
    predict_tension,
    run_campaign,
    simulate,
    write_record,
)
from moorsense.ocean.spectra import jonswap_density
from moorsense.seastate.inversion.estimator import RAO_METHODS
from moorsense.seastate.scores import score

METHODS = ("spectral", "bayesian", "parametric")
SWELL = SeaState(hs=3, tp=12, spreading=20, wave_from="150 deg")


@pytest.fixture(scope="module")
def fpso():
    return load_floater("fpso")


@pytest.fixture(scope="module")
def hour(fpso):
    return simulate(fpso, SWELL, duration=3600, step=0.5, mooring="quasi-static")


def assert_is(row, sea):
    """Within what half an hour can tell: its own Hs is up to a tenth off that of the sea."""
    assert row["hs"].item() == pytest.approx(sea.hs, rel=0.1)
    assert row["tp"].item() == pytest.approx(sea.tp, abs=0.8)
    assert np.cos(row["wave_from"].item() - sea.wave_from) > np.cos(np.radians(8))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("motions", [None, ["heave", "roll", "pitch"]])
def test_a_ship_in_swell_with_noisy_sensors(fpso, hour, method, motions):
    noisy = with_noise(hour, SENSOR_NOISE * np.random.default_rng(0).normal(size=(hour.sizes["time"], 6)))
    result = predict_seastate(noisy[motions] if motions else noisy, fpso, method=method)
    assert (result["time"].values.tolist(), result["flag"].values.tolist()) == ([900, 2700], ["", ""])
    assert_is(result.isel(time=1), SWELL)
    assert np.degrees(result["wave_relative"][1]) == pytest.approx(180 + 205 - 150, abs=8)


@pytest.mark.parametrize("method", METHODS[1:])
def test_wind_sea_and_swell_open_in_wavespectra(run, tmp_path, method):
    seas = SWELL, SeaState(hs=2, tp=6, spreading=10, wave_from="20 deg")
    record = afloat(*seas)
    write_record(record, path := tmp_path / "buoy.csv")
    outputs = ("-o", tmp_path / "out.csv", "--spectra", tmp_path / "out.nc", "--report", tmp_path / "out.html")
    assert run("seastate", "predict", path, "--floater", "buoy", "--method", method, *outputs)[0] == 0
    table, spectrum = pd.read_csv(tmp_path / "out.csv"), wavespectra.read_netcdf(tmp_path / "out.nc").load().spec
    assert ",".join(table).startswith("time [s],hs [m],tp [s],wave_from [deg],wave_relative [deg],hs_low [m],")
    assert (table["hs_low [m]"][0] < table["hs [m]"][0], table["estimated_by"][0]) == (True, method)
    assert table["hs [m]"][0] == pytest.approx(4 * record["heave"].std().item(), rel=0.05)
    theirs = [float(figure[0]) for figure in (spectrum.hs(), spectrum.tp(), spectrum.dpm())]
    assert theirs == pytest.approx(table.iloc[0, 1:4].tolist(), rel=0.01)
    # At the wind sea's peak, the swell's tail pulls the mean direction its way.
    densities = [s.hs**2 * jonswap_density(np.array([np.pi / 3]), tp=s.tp, gamma=s.gamma)[0] for s in seas]
    mean = np.angle(
        sum(
            d * s.spreading / (s.spreading + 1) * np.exp(1j * s.wave_from) for d, s in zip(densities, seas, strict=True)
        ),
        deg=True,
    )
    assert float(spectrum.efth.spec.split(fmin=0.14).spec.dpm()[0]) == pytest.approx(mean, abs=8)


def test_each_window_is_turned_to_its_own_mean_heading(fpso, hour):
    cosine, sine = np.cos(1.0), np.sin(1.0)
    surge, sway = cosine * hour["surge"] - sine * hour["sway"], sine * hour["surge"] + cosine * hour["sway"]
    turned, plain = (
        predict_seastate(r, fpso) for r in (hour.assign(surge=surge, sway=sway, yaw=hour["yaw"] + 1), hour)
    )
    np.testing.assert_allclose(turned["wave_relative"], plain["wave_relative"], atol=1e-3)
    np.testing.assert_allclose(turned["wave_from"], plain["wave_from"] - 1, atol=1e-3)


@pytest.mark.parametrize("method", METHODS[:2])
def test_gaps_and_frozen_channels_are_flagged(fpso, hour, method):
    def faulty(name, seconds, value):
        record = hour.copy(deep=True)
        record[name][600 : 600 + 2 * seconds] = value
        result = predict_seastate(record, fpso, method=method)
        assert result["flag"][1] == ""
        return result.isel(time=0)

    short, long = faulty("heave", 40, np.nan), faulty("heave", 200, np.nan)
    roll, heave = faulty("roll", 300, 0.01), faulty("heave", 60, 0.3)
    assert [row["flag"] for row in (short, long, roll, heave)] == ["gap", "gap", "frozen", "frozen"]
    for row in (short, long, roll, heave):
        assert_is(row, SWELL.model_copy(update={"hs": 4 * hour["elevation"][:3600].std().item()}))


@pytest.mark.parametrize("method", METHODS)
def test_faults_of_sensors_are_corrected_or_flagged(fpso, hour, method):
    record = hour.sel(time=slice(1800, None))
    later, noise = record["time"] > 2600, SENSOR_NOISE * np.random.default_rng(0).normal(size=(3601, 6))
    corrected = {
        "jumps;inconsistent": record.assign(
            surge=record["surge"] + 10 * later, heave=record["heave"].where(record["time"] != 2000, 9)
        ),
        "gap": record.assign(surge=record["surge"].where(later)),
        "": with_noise(record, noise).isel(time=slice(None, None, 4)),
    }
    for flag, faulty in corrected.items():
        result = predict_seastate(faulty, fpso, method=method)
        assert result["flag"].item() == flag
        assert_is(result, SWELL)
    for wrong in (record.assign(heave=-record["heave"]), record.assign(yaw=fpso.heading - record["yaw"])):
        assert "misfit" in predict_seastate(wrong, fpso, method=method)["flag"].item()


def test_long_crested_waves_along_the_hull(volturnus):
    sea = SeaState(hs=6, tp=12, wave_from="180 deg")
    record = simulate(volturnus, sea, duration=1800, mooring="quasi-static")
    for method in METHODS:
        assert_is(predict_seastate(record, volturnus, method=method), sea)


def test_direction_stays_empty_where_the_motions_cannot_give_it(fpso, hour):
    result = predict_seastate(hour[["heave", "pitch"]], fpso)
    assert result["wave_from"].isnull().all()
    assert all("few-motions" in flag for flag in result["flag"].values)
    without_heading = predict_seastate(hour, fpso.model_copy(update={"heading": None}))
    assert (without_heading["wave_from"].isnull() & without_heading["wave_relative"].notnull()).all()


@pytest.mark.parametrize("method", METHODS[:2])
def test_a_sea_too_short_to_feel_is_flagged(fpso, method):
    record = simulate(fpso, SeaState(hs=1.2, tp=4.5, wave_from=1), duration=1800, mooring="quasi-static")
    noisy = with_noise(record, SENSOR_NOISE * np.random.default_rng(0).normal(size=(record.sizes["time"], 6)))
    assert all("short-waves" in predict_seastate(r, fpso, method=method)["flag"].item() for r in (record, noisy))


def test_what_cannot_be_estimated_is_refused(fpso, hour):
    with pytest.raises(InputError, match="needs 1,710 s"):
        predict_seastate(hour.sel(time=slice(1500)), fpso)
    with pytest.raises(InputError, match="needs heave"):
        predict_seastate(hour[["roll", "pitch"]], fpso, method="bayesian")
    with pytest.raises(InputError, match="needs surge or sway or heave"):
        predict_seastate(hour[["elevation"]], fpso)
    with pytest.raises(InputError, match="no mooring lines"):
        predict_tension(hour, load_floater("buoy"))


def test_scores_of_direction_are_taken_on_the_circle():
    scores = score("m", "wave_from", np.radians([359, 1, 20, 5]), np.radians([1, 359, 26, np.nan]))
    assert (scores.windows, scores.mae, scores.mean_error) == (3, pytest.approx(10 / 3), pytest.approx(2))
    assert scores.r2 == pytest.approx(1 - 44 / 268.7, abs=1e-3)
    interval = np.radians([[350, 355, 10, 0], [10, 0, 30, 9]])
    assert score("m", "wave_from", np.radians([359, 1, 20, 180]), np.zeros(4), list(interval)).coverage_percent == 50


def test_evaluate_on_a_campaign(run, fpso, tmp_path):
    climate = pd.DataFrame({"hs": [2, 4], "tp": [10, 14], "wave_from": [1, 3], "gamma": 2, "spreading": 15})
    run_campaign(fpso, tmp_path, climate=climate, options=CampaignOptions(duration=2000), drafts=[9, 21], workers=1)
    scores = json.loads(run("seastate", "evaluate", tmp_path, "--floater", "fpso", "--json")[1])["scores"]
    assert [(s["target"], s["method"]) for s in scores] == [(t, m) for t in ("hs", "tp", "wave_from") for m in METHODS]
    assert all(s["windows"] == 2 and s["mae"] < {"m": 0.3, "s": 0.8, "deg": 8}[s["unit"]] for s in scores)
    assert "simulated with fpso, not buoy" in run("seastate", "evaluate", tmp_path, "--floater", "buoy")[2]


def test_the_inversion_runs_on_one_thread_and_gives_the_others_back(volturnus, storm, monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["internal_api"] == "openblas"}

    seen, method = [], RAO_METHODS["parametric"]
    monkeypatch.setitem(RAO_METHODS, "parametric", lambda likelihood: seen.append(threads()) or method(likelihood))
    with threadpool_limits(2):
        predict_seastate(storm.sel(time=slice(0, 1801)), volturnus, method="parametric")
        assert (1 in seen[0], threads()) == (True, {2})
