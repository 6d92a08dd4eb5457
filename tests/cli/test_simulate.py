import numpy as np
import pandas as pd
import pytest

from moorsense import Current, SeaState, Wind, read_record, simulate

RUN = ("simulate", "volturnus-s", "--duration", 120, "-o", "out.csv")
SEA = ("--hs", 3, "--tp", 9, "--wave-from", 200)


def test_the_options_mean_what_the_function_means(run, volturnus):
    weather = ("--swell", "2,14,90,5,20", "--wind", 9, "--wind-from", 170, "--current", 0.5, "--current-to", 10)
    events = ("--break-line", "2@100", "--shutdown", 50, "--seed", 4, "--gamma", 2, "--spreading", 8)
    assert run(*RUN, *SEA, *weather, *events)[0] == 0
    expected = simulate(
        volturnus,
        [
            SeaState(hs=3, tp=9, gamma=2, spreading=8, wave_from="200 deg"),
            SeaState(hs=2, tp=14, gamma=5, spreading=20, wave_from="90 deg"),
        ],
        wind=Wind(speed=9, wind_from="170 deg"),
        current=Current(speed=0.5, current_to="10 deg"),
        duration=120,
        seed=4,
        line_breaks={2: 100},
        shutdown=50,
    )
    assert ",".join(pd.read_csv("out.csv")) == (
        "time [s],surge [m],sway [m],heave [m],roll [deg],pitch [deg],yaw [deg],elevation [m],"
        "tension_1 [kN],tension_2 [kN],tension_3 [kN]"
    )
    np.testing.assert_allclose(read_record("out.csv").to_array(), expected.to_array(), rtol=1e-4, atol=1e-5)


def test_a_run_is_repeated_from_its_own_elevation_on_the_same_times(run):
    run("simulate", "volturnus-s", *SEA, "--duration", 900, "--step", 0.5, "--drift", "none", "-o", "first.csv")
    pd.read_csv("first.csv")[40:].to_csv("waves.csv", index=False)
    run("simulate", "volturnus-s", "--elevation", "waves.csv", "--wave-from", 200, "--drift", "none", "-o", "out.csv")
    first, again = read_record("waves.csv"), read_record("out.csv")
    assert np.array_equal(first["time"], again["time"])
    assert (first["heave"] - again["heave"]).std() < 0.1 * first["heave"].std()


def test_timestamps_of_recorded_waves_go_out_again(run):
    stamps = pd.date_range("2026-01-31 13:45", periods=241, freq="500ms", tz="UTC")
    pd.DataFrame({"timestamp": stamps, "eta [m]": np.sin(np.arange(241) / 3)}).to_csv("waves.csv", index=False)
    run(*RUN, "--elevation", "waves.csv", "--wave-from", 0)
    assert pd.to_datetime(pd.read_csv("out.csv")["timestamp"]).tolist() == stamps.tolist()


def test_a_free_decay_takes_degrees(run):
    run(*RUN, "--initial", "zero", "--release", "pitch=5,surge=2")
    assert pd.read_csv("out.csv").iloc[0, 1:7].tolist() == [2, 0, 0, 0, 5, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--hs", 3), "--hs and --tp go together"),
        (("--hs", 3, "--tp", 9), "give --wave-from"),
        ((*SEA, "--regular", "1,8"), "only one of"),
        (("--regular", "1", "--wave-from", 0), "H,T"),
        (("--wind", 10), "give --wind-from"),
        (("--wind-from", 10), "needs --wind"),
        (("--break-line", "1.5@3"), "N@S"),
        (("--release", "pitch=50"), "30 deg"),
        (("--step", 0), "--step"),
        (("--duration", 1e9), "604,800 s"),
        (("--hydro", "absent"), "absent.1: no such file"),
        (("--log", "./out.csv"), "a file of its own"),
        ((*SEA, "--drift", "qtf"), "--drift newman"),
    ],
)
def test_a_mistake_exits_2_with_its_cause_and_writes_nothing(run, tmp_path, options, message):
    code, output, errors = run(*RUN, *options)
    assert (code, output, message in errors, list(tmp_path.iterdir())) == (2, "", True, [])
