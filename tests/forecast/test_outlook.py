"""The outlook against closed forms and direct simulation. benchmarks/outlook.py gives its coverage."""

import re

import numpy as np
import pandas as pd
import pytest

import moorsense
from moorsense import InputError, OutlookOptions, compute_outlook, read_forecast, simulate
from moorsense.fatigue.rainflow import count_cycles
from moorsense.forecast.maxima import BLOCK, predicted_maximum
from moorsense.forecast.thrust import thrust_errors
from moorsense.integrity.methods import stations_of
from moorsense.integrity.options import Criteria
from moorsense.ocean.climate import conditions_of
from moorsense.simulation.hull_model import hull_model
from moorsense.simulation.statics import equilibrium, still_water_load
from moorsense.tension.tracking.statics import MooringStatics

FORECAST = """A forecast
Time;Hs [m];Tp [s];wave_from [deg];wind_speed [m/s];wind_from [deg]
2026-03-01T00:00Z;3,0;9;180;8;180
2026-03-01T01:00Z;;;;9;180
2026-03-01T01:30Z;7,0;12;180;20;180
2026-03-01T02:30Z;2,0;0,5;180;5;180
"""


@pytest.fixture
def forecast(tmp_path):
    (path := tmp_path / "forecast.csv").write_text(FORECAST)
    return path


@pytest.mark.parametrize(("count", "blocks"), [(10, 2), (30, 6), (30, 0.5)])
def test_the_interval_holds_nine_in_ten_of_gumbels_own_maxima(count, blocks):
    random = np.random.default_rng(0)
    mode, draws = predicted_maximum(100 + 7 * random.gumbel(size=(count, 2000)), blocks * BLOCK, random)
    true, (low, high) = 100 + 7 * random.gumbel(np.log(blocks), size=2000), np.quantile(draws, [0.05, 0.95], axis=0)
    assert np.mean((low < true) & (true < high)) == pytest.approx(0.9, abs=0.02)  # three standard errors
    assert mode.mean() == pytest.approx(100 + 7 * np.log(blocks), abs=0.3)


def test_the_command_writes_a_row_for_each_of_the_tables(forecast, run, tmp_path, volturnus):
    limits = ("--tension-limit", 3000, "--watch-circle", 100)
    code, output, errors = run("outlook", "volturnus-s", "--metocean", forecast, *limits, "-o", out := tmp_path / "out")
    assert code == 0, errors
    assert "2 of the 4 steps could not be simulated" in output
    assert "ACT          The most probable maximum tension of line 1" in output
    table = pd.read_csv(out / "outlook.csv")
    assert table["timestamp"][2] == "2026-03-01 01:30:00+00:00"
    assert table["duration [s]"].tolist() == [3600, 1800, 3600, 3600]
    assert table["max_tension_1 [kN]"].notna().tolist() == [True, False, True, False]
    storm = table.iloc[2]
    assert (storm["max_tension_1_chance"], storm["max_tension_2_chance"] < 0.5, storm["max_offset_chance"]) == (
        1,
        True,
        0,
    )
    assert (storm["lost_line"], np.isnan(storm["damaged_max_tension_1 [kN]"]), storm["damaged_max_offset_chance"]) == (
        1,
        True,
        1,
    )

    weather = conditions_of(read_forecast(forecast).steps.iloc[2])
    tensions = [
        simulate(volturnus, **weather, duration=3600, seed=seed)["tension_1"].values for seed in range(900, 910)
    ]
    median, curve = np.median(np.max(tensions, axis=1)) / 1e3, next(stations_of(volturnus.mooring, Criteria())).curve
    assert storm["max_tension_1_low [kN]"] < median < storm["max_tension_1_high [kN]"]
    assert storm["max_tension_1 [kN]"] == pytest.approx(median, rel=0.06)
    assert storm["damage_1"] == pytest.approx(np.mean([curve.damage(count_cycles(own)) for own in tensions]), rel=0.2)


def test_a_mooring_as_drawn_has_wider_intervals_and_a_lost_line_has_no_figures(volturnus):
    steps = read_forecast(
        pd.DataFrame({"time [s]": [0, 900], "hs [m]": [3, None], "tp [s]": 9, "wave_from [deg]": 180})
    )
    drawn = volturnus.model_copy(update={"tolerance": type(volturnus.tolerance)()})
    exact, rough = (
        compute_outlook(one, steps, options=OutlookOptions(lost_lines=[2])).whole.as_it_is for one in (volturnus, drawn)
    )
    assert np.isnan([exact.most_probable[1], exact.high[1], exact.damage[1]]).all()
    assert rough.most_probable[0] == exact.most_probable[0]
    assert rough.high[0] - rough.low[0] > max(1.5 * (exact.high[0] - exact.low[0]), 0.25 * exact.most_probable[0])


def test_the_thrusts_error_moves_the_hull_as_that_much_more_thrust_does(volturnus):
    """The evidence is the hull's own static equilibrium, with the thrust 5 % higher and lower."""
    model, found = hull_model(volturnus), []
    for thrust in (1.9e6, 2e6, 2.1e6):
        pose, _ = equilibrium(model, lambda poses, own=thrust: still_water_load(model, poses) + own * np.eye(6)[0])
        tensions = np.linalg.norm(MooringStatics(volturnus.mooring).forces(pose[np.newaxis])[0], axis=1)
        found.append((pose, np.append(tensions, pose[0])))
    along, across = thrust_errors(volturnus.mooring, (), found[1][0], 2e6)
    np.testing.assert_allclose(along, 1.5 * (found[2][1] - found[0][1]), rtol=0.05)
    np.testing.assert_allclose(across[1:3].sum() / across[1], 0, atol=0.02)


def test_the_interval_holds_openfasts_peaks_under_a_running_rotor(reference, volturnus):
    record = moorsense.read_record(reference / "operating/operating.outb").sel(time=slice(400, None))
    weather = {"time [s]": [0, 2600], "hs [m]": [3, None], "tp [s]": 9, "wave_from [deg]": 180, "wind_from [deg]": 180}
    weather |= {"wind_speed [m/s]": 8.85, "current_speed [m/s]": 0.9, "current_to [deg]": 310}
    found = compute_outlook(volturnus, read_forecast(pd.DataFrame(weather))).steps[0].as_it_is
    peaks = [*(record[f"tension_{line}"].max() for line in (1, 2, 3)), np.hypot(record["surge"], record["sway"]).max()]
    assert ((found.low < peaks) & (peaks < found.high)).all()


@pytest.mark.parametrize(
    ("text", "durations"),
    [
        ("hs [m],tp [s],wave_from [deg]\n2,8,0\n3,9,0\n", [10_800] * 2),
        ("time [h],hs [m],tp [s],wave_from [deg]\n0,2,8,0\n1,3,9,0\n7,3,9,0\n", [3600, 21_600, 21_600]),
        ("#YY MM DD hh mm WVHT DPD MWD\n2026 03 01 00 00 2 8 10\n2026 03 01 06 00 2 8 10\n", [21_600] * 2),
        ("date,time,hs [m],tp [s],wave_from [deg]\n13/03/2026,23:00,2,8,0\n\n14/03/2026,02:00,2,8,0\n", [10_800] * 2),
    ],
)
def test_a_step_lasts_until_the_next(tmp_path, text, durations):
    (path := tmp_path / "forecast.txt").write_text(text)
    assert read_forecast(path).steps["duration"].tolist() == durations


@pytest.mark.parametrize(
    ("old", "new", "options", "words"),
    [
        ("T02:30Z", "T01:30Z", (), "has no time, or one that is not after"),
        ("2026-03-01T", "", (), "has no date"),
        ("", "", ("--seeds", 4), "seeds"),
        ("", "", ("--lost-line", 4), "no line 4"),
        (";180;", ";;", (), "no row has waves"),
    ],
)
def test_what_gives_no_outlook_is_refused(forecast, run, tmp_path, old, new, options, words):
    forecast.write_text(FORECAST.replace(old, new))
    code, _, errors = run("outlook", "volturnus-s", "--metocean", forecast, *options, "-o", tmp_path / "out")
    assert (code, bool(re.search(words, errors))) == (2, True), errors


def test_a_forecast_whose_runs_all_fail_gives_the_cause(tmp_path):
    steps = read_forecast(pd.DataFrame({"hs [m]": [0.8], "tp [s]": 2.8, "wave_from [deg]": 180}))
    with pytest.raises(InputError, match=r"every run failed.*outside the coefficients' periods"):
        moorsense.outlook(moorsense.load_floater("fpso", draft=9), steps, tmp_path)
