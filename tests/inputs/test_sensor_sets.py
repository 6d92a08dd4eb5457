"""Logs of fewer or more sensors than an MRU, a compass and an antenna, through the commands."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from live import epochs_of, fitted_out
from support import SENSOR_SETS, dated, with_sensor_set, with_sensors

import moorsense
from moorsense import read_record, sensor_log, write_record
from moorsense.records.channels import ACCELERATIONS, MOTIONS
from moorsense.records.telegrams.sentences import parse_telegram
from moorsense.sensors.readings import note_unused_accelerations, sensor_channels

pytestmark = pytest.mark.usefixtures("cases")
FLOATER = ("--floater", "floater.yaml")


@pytest.fixture
def logged(storm, volturnus):
    """Writes the floater with a set of sensors, and gives it with its dated log."""

    def logged(name, end=400, channels=MOTIONS):
        floater = with_sensor_set(volturnus, name) if name else fitted_out(volturnus)
        moorsense.write_floater(floater, "floater.yaml")
        return floater, dated(sensor_log(storm[list(channels)].sel(time=slice(end)), floater))

    return logged


def damages(files, floater):
    found = moorsense.compute_assessment(files, floater)
    assert [source.problem for source in found.sources if source.problem] == []
    return [line.damage for line in found.lines]


def saved(record, name):
    write_record(record.dropna("time", how="all"), name)
    return name


@pytest.mark.parametrize("name", SENSOR_SETS)
def test_one_file_several_and_one_for_each_instrument_give_the_same(logged, inspected, name):
    floater, log = logged(name)
    log = log.drop_vars("draft")  # which is held in a log, but interpolated from a file of its own
    due = damages(saved(log, "log.csv"), floater)
    halves = log.sel(time=slice(199.9)), log.sel(time=slice(199.9, None))
    groups = [*sensor_channels(floater.sensors).values(), *([ACCELERATIONS] if "accel_x" in log else [])]
    apart = [saved(log[list(names)], f"{names[0]}.csv") for names in groups]
    hourly = [saved(half[list(g)], f"{g[0]}-{n}.csv") for n, half in enumerate(halves) for g in groups]
    for files in ([saved(half, f"{n}.csv") for n, half in enumerate(halves)], apart, hourly):
        assert damages(files, floater) == pytest.approx(due, rel=1e-6)
    for files in (["log.csv"], apart):
        answer = inspected(*files)
        assert (answer["rate_hz"], answer["gaps"]) == (5 if "roll" in log else 1, [])
        assert {channel["name"] for channel in answer["channels"]} == set(log)


@pytest.mark.parametrize("name", ["mru", "mru and compass", "gnss and compass"])
def test_their_telegrams_give_the_damage_of_the_log(logged, storm, name):
    floater, log = logged(name)
    Path("nmea.log").write_bytes(b"".join(epochs_of(storm.sel(time=slice(400)), floater)))
    assert damages("nmea.log", floater) == pytest.approx(damages(log.drop_vars("draft"), floater), rel=0.05)


@pytest.mark.parametrize("name", ["mru", "gnss and compass"])
def test_a_simulated_log_gives_flagged_tension_and_its_fused_record_says_why_it_does_not(logged, run, refused, name):
    logged(name, 10)
    sea = ("--hs", 4, "--tp", 10, "--wave-from", 20, "--duration", 200, "--mooring", "quasi-static")
    assert run("simulate", "floater.yaml", *sea, "-o", "truth.csv", "--log", "log.csv")[0] == 0
    assert "unobserved-motion" in run("tension", "predict", "log.csv", *FLOATER, "-o", "tension.csv")[1]
    assert "Left empty" in run("fuse", "log.csv", *FLOATER, "-o", "fused.csv")[1]
    for command in (("tension", "predict"), ("assess",)):
        assert "give the log itself" in refused(*command, "fused.csv", *FLOATER, "-o", "out.csv")


def test_sound_load_cells_are_not_set_aside_for_being_unlike_an_inferred_tension(logged, storm):
    floater, log = logged("gnss and compass", 1200, [*MOTIONS, "tension_1"])
    found = moorsense.compute_assessment(log, floater)
    assert not found.events_of("load cell")
    assert found.lines[0].max_tension_kN == pytest.approx(log["tension_1"].max().item() / 1e3)


@pytest.mark.parametrize("has_empty_columns", [False, True])
def test_a_file_in_which_the_gnss_is_silent_gives_empty_rows_then_flagged_ones(logged, refused, has_empty_columns):
    floater, log = logged("", 2000)
    log["latitude"].loc[400.1:1500] = log["longitude"].loc[400.1:1500] = np.nan
    first, silent, last = (log.sel(time=slice(*span)) for span in ((0, 400.1), (400.1, 1500.1), (1500.1, None)))
    silent = silent if has_empty_columns else silent.drop_vars(["latitude", "longitude"])
    files = [saved(part, f"{n}.csv") for n, part in enumerate((first, silent, last))]
    moorsense.compute_assessment(files, floater, tension_file=Path("tension.csv"))
    rows = pd.read_csv("tension.csv", index_col="time [s]", converters={"flag": str})
    assert rows.loc[410:690, "tension_1 [kN]"].isna().all()
    assert rows.loc[1310:1490, "flag"].str.contains("unobserved").all()
    assert rows.loc[1310:, "tension_1 [kN]"].notna().mean() > 0.98
    assert set(rows.loc[1900:1990, "flag"]) == {""}
    assert "antenna 1" in refused("assess", files[1], *FLOATER, "-o", "out")


def test_accelerations_that_are_not_described_change_nothing_and_are_named_once(logged, run):
    _, log = logged("accelerations", 200)
    floater = logged("", 10)[0]
    with_them, without = saved(log, "with.csv"), saved(log.drop_vars(ACCELERATIONS), "without.csv")
    note_unused_accelerations.cache_clear()
    for file, times in ((without, 0), (with_them, 1)):
        errors = run("tension", "predict", file, *FLOATER, "-o", f"tension-{file}")[2]
        assert errors.count("`sensors.motion_unit.accelerations`") == times
    assert Path("tension-with.csv").read_text() == Path("tension-without.csv").read_text()
    moorsense.assess(with_them, floater, "out")
    assert "accelerations-unused" in Path("out/summary.json").read_text()


@pytest.mark.parametrize(
    ("heading", "size"),
    [(f"accel_x [{unit}]", 1) for unit in ("m/s2", "m/s^2", "m/s²", "m s-2", "ms-2", "m/s/s")]
    + [("AccX (g)", 9.80665), ("accel_x [G]", 9.80665), ("acc_x_g", 9.80665), ("accel_x [mg]", 9.80665e-3)]
    + [("accel_x_mps2", 1), ("Acceleration X m/s²", 1)],
)
def test_the_units_of_an_acceleration(heading, size):
    table = pd.DataFrame({"time [s]": [0, 1], "roll [deg]": [0, 1], heading: [0.5, 2]})
    assert read_record(table)["accel_x"].values == pytest.approx([0.5 * size, 2 * size])
    assert parse_telegram(json.dumps({heading: 2})).values == pytest.approx({"accel_x": 2 * size})


@pytest.mark.parametrize("odd", [{"accel_x": 1}, {"accel_x [counts]": 1}, {"accel_x [g]": "n/a"}])
def test_an_acceleration_that_cannot_be_read_costs_only_itself(odd):
    table = pd.DataFrame({"time [s]": [0, 1], "heave [m]": [0, 1]} | odd)
    assert not read_record(table).drop_vars("heave").to_dataframe().notna().to_numpy().any()
    assert parse_telegram(json.dumps({"heave [m]": 1, "accel_y [g]": -9999} | odd)).values == {"heave": 1}


def test_six_motions_ignore_their_accelerations():
    table = pd.read_csv("motion.csv", comment="#")
    record = read_record(table.assign(**{"accel_x [g]": 1, "accel_y": 2, "acc_z_g": 3}))
    assert record.equals(read_record(table))


def test_real_logs_of_a_ship_as_an_mru_alone(reference, volturnus):
    floater = with_sensors(volturnus, unit={"rate": 1, "position": (0, 0, 0)}, antennas=[], compass=None)
    for path in sorted((reference / "nmea").glob("NBP*")):
        found = moorsense.compute_assessment(path, floater)
        assert not {"frozen", "spike", "jump"} & set(+found.flagged)
        assert found.lines[0].covered_share > 0.85
