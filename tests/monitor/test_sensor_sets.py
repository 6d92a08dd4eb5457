"""The monitor with fewer or more sensors than an MRU, a compass and an antenna."""

import numpy as np
import pytest
from live import SETTLED, epochs_of, messages_of, send, until
from support import SENSOR_SETS, dated, with_sensor_set

import moorsense
from moorsense import sensor_log, stored_record, write_record
from moorsense.records.channels import ACCELERATIONS, MOTIONS


def assert_as_in_a_file(monitor, log):
    live, due = stored_record(monitor.site.config, "tension"), moorsense.predict_tension(log, monitor.site.floater)
    live, due = (one.assign_coords(time=one["time"].round(3)).sel(time=slice(SETTLED, None)) for one in (live, due))
    np.testing.assert_allclose(live["tension_1"], due["tension_1"], rtol=1e-4)
    assert live["flag"].values.tolist() == due["flag"].values.tolist()
    return live


@pytest.mark.parametrize("name", SENSOR_SETS)
def test_json_over_udp_and_a_restart_give_the_tension_of_the_file(running, storm, volturnus, name):
    floater = with_sensor_set(volturnus, name)
    log = dated(sensor_log(storm[list(MOTIONS)].sel(time=slice(450)), floater))
    for part in (slice(200), slice(200.1, None)):
        with running(floater) as (monitor, _):
            send(monitor, messages_of(log.sel(time=part)))
    assert_as_in_a_file(monitor, log)
    assert set(stored_record(monitor.site.config)) == set(log)
    monitor.engine.check_sensors()
    assert (monitor.engine.problems, monitor.notices, monitor.alarms.standing) == ({}, {}, [])
    assert ("accelerometer" in monitor.site.sensors) == (name == "accelerations")


@pytest.mark.parametrize("name", ["mru", "gnss and compass"])
def test_telegrams_give_the_tension_of_their_file(running, storm, volturnus, tmp_path, name):
    floater = with_sensor_set(volturnus, name)
    (log := tmp_path / "nmea.log").write_bytes(b"".join(epochs := epochs_of(storm.sel(time=slice(450)), floater)))
    with running(floater) as (monitor, _):
        send(monitor, epochs)
    assert set(assert_as_in_a_file(monitor, moorsense.read_record(log))["flag"].values) >= {"unobserved"}


@pytest.mark.parametrize(("name", "apart"), [("accelerations", ACCELERATIONS), ("gnss and compass", ["heading"])])
def test_a_replay_merges_an_instruments_own_file(running, storm, volturnus, tmp_path, name, apart):
    floater = with_sensor_set(volturnus, name)
    log = dated(sensor_log(storm[list(MOTIONS)].sel(time=slice(450)), floater))
    for number, part in enumerate((log.drop_vars(apart), log[list(apart)])):
        write_record(part.dropna("time", how="all"), tmp_path / f"logs/{number}.parquet")
    with running(floater, sources=[{"replay": tmp_path / "logs", "speed": float("inf")}]) as (monitor, _):
        until(lambda: monitor.listeners[0].has_ended)
    assert_as_in_a_file(monitor, log)


def test_a_gnss_that_falls_silent_gives_empty_rows_then_flagged_ones_until_it_returns(
    running, storm, floater, tmp_path
):
    log = dated(sensor_log(storm[list(MOTIONS)].sel(time=slice(2000)), floater))
    log["latitude"].loc[400.1:1500] = log["longitude"].loc[400.1:1500] = np.nan
    for number, span in enumerate(((0, 400.1), (400.1, 1500.1), (1500.1, None))):
        write_record(log.sel(time=slice(*span)), tmp_path / f"logs/{number}.parquet")
    with running(sources=[{"replay": tmp_path / "logs", "speed": float("inf")}]) as (monitor, _):
        until(lambda: monitor.listeners[0].has_ended)
    live = assert_as_in_a_file(monitor, log)
    assert live["tension_1"].loc[410:690].isnull().all()
    assert [set(live["flag"].loc[at : at + 90].values) for at in (1400, 1900)] == [{"unobserved"}, {""}]
    assert not [alarm for alarm in monitor.alarms.history(99, 99) if alarm.kind != "sensor"]


def test_accelerations_that_stop_leave_the_gnss_alone_and_no_gap(running, storm, volturnus):
    floater = with_sensor_set(volturnus, "accelerations")
    log = dated(sensor_log(storm[list(MOTIONS)].sel(time=slice(700)), floater))
    for name in ACCELERATIONS:
        log[name].loc[200:] = np.nan
    with running(floater) as (monitor, _):
        send(monitor, messages_of(log))
    live = assert_as_in_a_file(monitor, log)
    assert live["tension_1"].notnull().all()
    assert abs(live["tension_1"] - storm["tension_1"].interp(time=live["time"])).max() < 4 * storm["tension_1"].std()
