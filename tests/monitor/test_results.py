"""The monitor against `assess`, and across restarts."""

import json
import re
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from live import BEGAN, SETTLED, configured, epochs_of, fitted_out, messages_of, send, until
from scipy import signal
from support import dated, motion_record, white_noise, with_noise, with_sensor_set

import moorsense
from moorsense import AssessOptions, InputError, SeaState, read_record, stored_record, write_record
from moorsense.cli.warming import _compile
from moorsense.estimation.smoothing import kernel
from moorsense.monitor.alarms import Alarms
from moorsense.monitor.storage.store import Store
from moorsense.monitor.web.status import latest
from moorsense.records.channels import MOTIONS


def damages(monitor):
    return [line.damage for line in latest(monitor).lines]


def assert_same_rows(monitor, folder, at_first=1e-4):
    """What the start leaves dies away, until only the rounding of the database's single precision is left."""
    write_record(stored_record(monitor.site.config, "tension"), folder / "live.csv")
    live, due = (pd.read_csv(folder / name).drop(columns="timestamp") for name in ("live.csv", "out/tension.csv"))
    assert live["time [s]"].tolist() == due["time [s]"].tolist()
    for start, tolerance in ((SETTLED, at_first), (3 * SETTLED, 1e-6)):
        settled = (table[table["time [s]"] >= start].fillna({"flag": ""}) for table in (live, due))
        pd.testing.assert_frame_equal(*settled, check_dtype=False, rtol=tolerance)


def assert_same_events(live, assessed):
    live, assessed = (
        pd.DataFrame(map(vars, events)).sort_values(["kind", "line", "start"], ignore_index=True)
        for events in (live, assessed)
    )
    pd.testing.assert_frame_equal(live, assessed, rtol=1e-4, atol=1e-3)


def test_over_udp_it_gives_the_tensions_damage_and_alarms_of_assess_on_the_log(running, tmp_path):
    floater, limits = fitted_out(moorsense.load_floater("semisub")), {"safety_factor": 13, "watch_circle": 10}
    sea = SeaState(hs=6, tp=11, wave_from="310 deg")
    record = moorsense.simulate(floater, sea, duration=1900, line_breaks={2: 900}, mooring="quasi-static")
    (log := tmp_path / "telegrams.log").write_bytes(b"".join(epochs := epochs_of(record, floater)))
    found = moorsense.assess(log, floater, tmp_path / "out", options=AssessOptions(**limits))
    with running(floater, hs_limit=5, **limits) as (monitor, _):
        send(monitor, epochs)

    assert damages(monitor) == pytest.approx([line.damage for line in found.lines], rel=0.03)  # by the first 300 s
    shares = [line.covered_share for line in found.lines]
    assert [line.covered_share for line in latest(monitor).lines] == pytest.approx(shares, abs=0.01)
    parted = latest(monitor).lines[1].max_tension_interval_kN
    assert parted == pytest.approx(found.lines[1].max_tension_interval_kN, rel=1e-3)
    assert_same_rows(monitor, tmp_path, at_first=1e-3)  # these lines remember the start for longer
    assert stored_record(monitor.site.config, "seastate")["hs"][0] == pytest.approx(
        found.cases[0].seastate["hs"].item()
    )

    raised = [alarm for alarm in monitor.alarms.history(999, 999) if not alarm.text.startswith("Withdrawn")]
    alarms = {(a.kind, a.subject): (a.raised_at - BEGAN).total_seconds() for a in raised}
    (failure,) = found.cases[0].failures.failures
    events = {("tension", str(e.line)): e.start for e in found.events if e.kind == "limit"}
    events |= {(e.kind, "hull"): e.start for e in found.events if e.kind == "offset"}
    events |= {("failure", f"{failure.at:.0f}"): failure.found_at, ("sea state", "hs"): 1800}
    assert ({kind for kind, _ in events}, failure.lines) == ({"tension", "offset", "failure", "sea state"}, (2,))
    assert {key: at for key, at in alarms.items() if key[0] != "sensor"} == pytest.approx(events, abs=1e-3)

    with running(floater, **limits) as (monitor, api):
        assert_same_events(monitor.engine.events(0), found.events)
        assert api.get("/api/latest").json()["lines"][1]["failure"] == "found"
        assert [api.post(f"/api/lines/{line}/restore").status_code for line in (1, 2)] == [404, 202]
        until(lambda: not monitor.alarms.active("failure", f"{failure.at:.0f}"))
    assert monitor.engine.totals.stage.failed == frozenset()


def test_damage_carries_on_over_restarts_and_the_export_gives_it_too(running, epochs, tmp_path, floater, run):
    for part in (epochs[:1100], epochs[1050:2000], [], epochs[2000:]):
        with running() as (monitor, _):
            send(monitor, part)
    with running(database=tmp_path / "unbroken.db") as (unbroken, _):
        send(unbroken, epochs)
    assert damages(monitor) == pytest.approx(damages(unbroken), rel=1e-4)
    (config := tmp_path / "monitor.yaml").write_text("floater: floater.yaml\nsources: [{udp: 0}]")
    assert run("monitor", config, "--export", tmp_path / "motion.csv")[0] == 0
    assert read_record(tmp_path / "motion.csv").sizes["time"] == len(epochs)
    found = moorsense.assess(tmp_path / "motion.csv", floater, tmp_path / "out")
    assert damages(monitor) == pytest.approx([line.damage for line in found.lines], rel=0.02)  # by the first 300 s
    assert_same_rows(monitor, tmp_path)
    assert latest(monitor).lines[0].covered_share == pytest.approx(0.9, abs=0.002)  # but for the first minute
    span = ("--from", "2026-03-01T23:55Z", "--to", "2026-03-01T23:56", "--what", "tension")
    assert "Wrote 300 rows" in run("monitor", config, "--export", tmp_path / "tension.csv", *span)[1]


def test_the_newest_tension_lies_at_most_its_declared_delay_back(running, epochs):
    with running() as (monitor, _):
        send(monitor, epochs[:501])
        until(lambda: monitor.intake.latest and monitor.engine.newest)
        due = 100 - latest(monitor).delay_s
        until(lambda: monitor.engine.newest.time[0] > due - 1e-6)
        assert monitor.engine.newest.time[0] < due + 0.8  # rows come in blocks of half a second


def test_a_replay_of_files_of_six_motions_resumes_and_old_rows_are_pruned(
    running, storm, volturnus, tmp_path, monkeypatch
):
    for number, rows in enumerate((slice(0, 1500), slice(1500, 3000))):
        write_record(dated(storm[list(MOTIONS)]).isel(time=rows), tmp_path / f"logs/{number}.csv")
    for _ in range(2):
        with running(volturnus, sources=[{"replay": tmp_path / "logs", "speed": float("inf")}]) as (monitor, api):
            until(lambda: "it has ended" in api.get("/healthz").text)
    due = moorsense.assess(tmp_path / "logs", volturnus, tmp_path / "out")
    assert damages(monitor) == pytest.approx([line.damage for line in due.lines], rel=1e-3)  # by the first 300 s
    assert_same_rows(monitor, tmp_path)
    (store := Store(monitor.site.config.database)).prune(200)
    store.close()
    assert 200 <= np.ptp(stored_record(monitor.site.config)["time"].values) < 550


def test_slack_snap_and_gaps_are_those_of_assess(running, volturnus, tmp_path):
    time = np.arange(0, 800, 0.2)
    surge = 20 + 9 * np.exp(-(((time - 550) / 25) ** 2)) * np.sin(2 * np.pi * time / 7)
    record = dated(motion_record(time, surge=surge)).isel(time=(time < 660) | (time > 710))
    write_record(record, tmp_path / "logs/motion.csv")
    found = moorsense.assess(tmp_path / "logs", volturnus, tmp_path / "out")
    assert {"slack", "snap", "gap"} <= {event.kind for event in found.events}
    replay = [{"replay": tmp_path / "logs", "speed": float("inf")}]
    with running(volturnus, sources=replay) as (monitor, api):
        until(lambda: monitor.engine.totals.counted_until > time[-1] - 0.1)
        until(lambda: len(api.get("/api/events").json()) == len(found.events))
    assert_same_events(monitor.engine.events(0), found.events)
    assert damages(monitor) == pytest.approx([line.damage for line in found.lines], rel=1e-6)


@pytest.mark.parametrize("fault", ["filtered noise", "upsampled"])
def test_filtered_noise_and_upsampled_motion_raise_no_alarm_and_give_the_true_damage(
    running, storm, volturnus, tmp_path, fault
):
    truth = dated(storm.sel(time=slice(1200)))
    record = truth[list(MOTIONS)]
    if fault == "upsampled":
        record = record.assign(record.drop_vars("timestamp").isel(time=slice(None, None, 5)).interp(time=truth["time"]))
    else:
        record = with_noise(record, signal.sosfilt(signal.butter(2, 0.5, fs=5, output="sos"), white_noise(record), 0))
    write_record(record, tmp_path / "logs/motion.csv")
    true = moorsense.compute_assessment(truth, volturnus).lines
    limit, replay = 1.02e3 * max(line.max_tension_kN for line in true), {"replay": tmp_path / "logs", "speed": np.inf}
    with running(volturnus, sources=[replay], tension_limit=limit) as (monitor, _):
        until(lambda: monitor.listeners[0].has_ended)
    assert (monitor.alarms.history(9, 9), monitor.engine.events(0)) == ([], [])
    assert damages(monitor) == pytest.approx([line.damage for line in true], rel=0.15)


def test_stamps_of_whole_seconds_give_the_damage_of_exact_ones(running, epochs, tmp_path):
    exact, found = epochs[:1001], []
    for number, sent in enumerate((exact, [re.sub(rb"(T\d\d:\d\d:\d\d)\.\d+", rb"\1", one) for one in exact])):
        with running(database=tmp_path / f"{number}.db") as (monitor, _):
            send(monitor, sent)
        assert monitor.intake.telegram_counts().keys() == {"used"}
        found.append(damages(monitor))
    assert found[1] == pytest.approx(found[0], rel=1e-6)


def test_bare_telegrams_at_any_speed_by_their_own_clock(running, storm, floater):
    bare = epochs_of(storm.sel(time=slice(100)), floater, stamped=False)
    with running(clock="telegrams") as (monitor, _):
        send(monitor, bare)
    assert np.diff(stored_record(monitor.site.config)["time"]) == pytest.approx(0.2)


def test_an_alarm_has_hysteresis_however_its_rows_are_cut(tmp_path):
    time = np.arange(0.0, 4000)
    share = np.select([time == 100, time == 300, time < 900, time == 3000], [1.2, 1.3, 0.97, 1.1], 0.5)
    share[1000:1200] = np.nan
    for size in (4000, 7):
        alarms = Alarms(store := Store(tmp_path / f"{size}.db"), lambda _: None)
        for first in range(0, 4000, size):
            alarms.follow("tension", "1", "It", time[first : first + size], share[first : first + size])
        found = [(a.raised_at.timestamp(), a.cleared_at.timestamp(), a.peak) for a in alarms.history(9, 9)]
        assert found == [(3000, 3600, 1.1), (100, 1799, 1.3)]
        assert (len(alarms.standing), alarms.acknowledge(2, BEGAN).id, len(alarms.standing)) == (2, 2, 1)
        store.close()


def test_a_stored_database_of_format_1(running, floater, tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "stored/monitor-format-1.zip") as archive:
        archive.extractall(tmp_path)
    config, due = (
        moorsense.load_monitor_config(tmp_path / "monitor.yaml"),
        json.loads((tmp_path / "due.json").read_text()),
    )
    with moorsense.run_monitor(config) as one:
        pass
    assert damages(one.monitor) == pytest.approx(due["damage"], rel=0.03)  # the last rows by converged lines
    alarms = one.monitor.alarms.history(9, 9)
    assert [alarm.model_dump(mode="json", exclude={"state", "priority"}) for alarm in alarms] == due["alarms"]
    assert (alarms[0].state, alarms[0].priority) == ("unacknowledged", "high")
    assert [stored_record(config, what).sizes["time"] for what in ("motion", "tension")] == [due["rows"]] * 2


def test_a_stored_database_of_format_1_resumes_with_accelerations(tmp_path, storm):
    with zipfile.ZipFile(Path(__file__).parents[1] / "stored/monitor-format-1.zip") as archive:
        archive.extractall(tmp_path)
    stored = moorsense.load_monitor_config(tmp_path / "monitor.yaml")
    floater, before = with_sensor_set(moorsense.load_floater(stored.floater), "accelerations"), stored_record(stored)
    log = moorsense.sensor_log(storm[list(MOTIONS)].sel(time=slice(120)), floater)
    log = dated(log, before["timestamp"].values[-1] + np.timedelta64(1, "h"))
    with moorsense.run_monitor(config := configured(tmp_path, floater)) as one:
        send(one.monitor, messages_of(log))
    assert stored_record(config)["accel_x"].values[before.sizes["time"] :] == pytest.approx(log["accel_x"].values)
    assert stored_record(config, "tension")["tension_1"][-100:].notnull().all()
    assert not one.monitor.notices


def test_warming_gets_as_far_as_the_smoothers_kernel(monkeypatch):
    monkeypatch.setattr(kernel, "smooth", smooth := Mock(wraps=kernel.smooth))
    _compile()
    assert smooth.called


def test_a_database_that_is_not_its_own_is_refused(running, tmp_path, floater):
    def refusal(own=floater, **fields):
        with pytest.raises(InputError) as error, moorsense.run_monitor(configured(tmp_path, own, **fields)):
            pass
        return str(error.value)

    with zipfile.ZipFile(Path(__file__).parents[1] / "stored/monitor-format-1.zip") as archive:
        archive.extract("monitor.db", tmp_path)
    with running():
        assert "another monitor is using it" in refusal()
    assert "other lines or segments" in refusal(fitted_out(moorsense.load_floater("semisub")))
    assert "curves" in refusal(curves="dnv")
    with closing(sqlite3.connect(tmp_path / "monitor.db")) as connection:
        connection.execute("PRAGMA user_version = 2")
    assert "format 2" in refusal()
    shutil.copy(__file__, tmp_path / "monitor.db")
    assert "not a database" in refusal()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("floater: semisub\nsources: [{udp: 0}]", "needs `sensors`"),
        ("floater: semisub\nsources: [{udp: 0}]\nrate: 5\nlisten: 192.0.2.1:8080", "takes a token"),
        ("floater: semisub\nsources: [{udp: 0, tcp: 1}]", "just one of"),
        ("floater: semisub\nsources: [{serial: COM3}]", "goes with baud"),
        ("floater: semisub\nsources: [{udp: here}]", "HOST:PORT"),
        ("floater: semisub\nsources: [{udp: 0}]\ntension_limit: 4000", "needs its unit"),
        ("floater: semisub\nsources: [{udp: 0}]\nretention: 30", "needs its unit"),
        ("floater: semisub\nsources: [{replay: absent.csv}]\nlisten: 0", "no such file"),
        ("format: 2", "Upgrade"),
    ],
)
def test_a_mistake_in_the_configuration_exits_2(run, tmp_path, text, message):
    (path := tmp_path / "monitor.yaml").write_text(text)
    code, _, errors = run("monitor", path, *(() if "listen" in text else ("--port", 0)))
    assert (code, message in errors, list(tmp_path.iterdir())) == (2, True, [path])
