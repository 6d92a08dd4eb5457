"""Kills, a full disk, clock steps, garbage, lost sources and stalled clients."""

import json
import os
import socket
import subprocess
import sys
import threading
import time

import httpx
import numpy as np
import pytest
from live import configured, epochs_of, free_port, messages_of, send, until
from support import dated

import moorsense
from moorsense.monitor.ingest.sources import Lines
from moorsense.monitor.web.status import latest
from moorsense.records.channels import MOTIONS

KILLS = int(os.environ.get("MOORSENSE_KILLS", "2"))


def problems(api):
    return " ".join(api.get("/healthz").json()["problems"])


def estimates(monitor, api, datagrams):
    """Whether these give a newer tension."""
    before = api.get("/api/latest").json()["time"]
    send(monitor, datagrams)
    return until(lambda: (now := api.get("/api/latest").json())["time"] != before and now["tension_kN"][0] > 2000)


def test_a_backlog_raises_the_alarm_for_an_overload_just_before_motion_that_is_refused(running, volturnus, storm):
    record = storm.sel(time=slice(600, 1300))[list(MOTIONS)]
    drift = np.logaddexp(0, (record["time"].values - 1100) / 5) * 5
    rows = messages_of(dated(record.assign(surge=record["surge"].copy(data=record["surge"].values + drift))))
    with running(volturnus, rate=5, tension_limit="10000 kN") as (monitor, api):
        send(monitor, rows[:2650])
        until(lambda: monitor.engine.newest and monitor.engine.newest.time[0] > 520)
        assert not monitor.alarms.active("tension", "1")
        monitor._jobs.put((go_on := threading.Event()).wait)
        send(monitor, rows[2650:])
        go_on.set()
        until(lambda: any(alarm["kind"] == "tension" for alarm in api.get("/api/alarms").json()), 20)


def test_kills_lose_at_most_two_seconds_and_no_alarm_or_acknowledgement(tmp_path, floater, storm):
    """MOORSENSE_KILLS sets how many."""
    port, web, random = free_port(socket.SOCK_DGRAM), free_port(), np.random.default_rng(0)
    config = configured(tmp_path, floater)
    settings = {
        "floater": "floater.yaml",
        "sources": [{"udp": port}],
        "listen": web,
        "watch_circle": 1,
        "tension_limit": "2000 kN",
    }
    (path := tmp_path / "monitor.yaml").write_text(json.dumps(settings))
    epochs, seen, row, worst = epochs_of(storm, floater), {}, 0, 0.0

    def look(api):
        seen.update({alarm["id"]: alarm for alarm in api.get("/api/alarms").json()})
        for number in [number for number, alarm in seen.items() if not alarm["acknowledged_at"]][:1]:
            seen[number] = api.post(f"/api/alarms/{number}/acknowledge").json()

    for _ in range(KILLS):
        command, sent = [sys.executable, "-m", "moorsense", "monitor", path], []
        with (
            subprocess.Popen(command, stdout=subprocess.PIPE) as process,
            httpx.Client(base_url=f"http://127.0.0.1:{web}", timeout=60) as api,
            socket.socket(type=socket.SOCK_DGRAM) as sender,
        ):
            try:
                until(lambda: process.stdout.readline().startswith(b"Open"))
                kept = {alarm["id"]: alarm for alarm in api.get("/api/alarms").json()}
                for number, alarm in seen.items():
                    assert [kept[number][k] for k in ("raised_at", "subject")] == [alarm["raised_at"], alarm["subject"]]
                    assert kept[number]["acknowledged_at"] == alarm["acknowledged_at"]
                end = time.monotonic() + random.uniform(1, 4)
                while time.monotonic() < end or not seen:  # at about 20 times real time
                    sender.sendto(epochs[row + len(sent)], ("127.0.0.1", port))
                    sent.append(time.monotonic())
                    look(api) if len(sent) % 100 == 0 else time.sleep(0.01)
            finally:
                process.kill()
                killed = time.monotonic()
        stored = moorsense.stored_record(config).sizes["time"]
        worst, row = max(worst, killed - [*sent, killed][stored - row]), stored
    print(f"{KILLS} kills lost at most {worst:.2f} s, and kept {len(seen)} alarms")
    assert worst <= 2

    with moorsense.run_monitor(config) as one:
        pass
    moorsense.write_record(moorsense.stored_record(config), tmp_path / "motion.parquet")
    replay = [{"replay": tmp_path / "motion.parquet", "speed": np.inf}]
    with moorsense.run_monitor(configured(tmp_path, floater, database=tmp_path / "whole.db", sources=replay)) as whole:
        until(lambda: whole.monitor.listeners[0].has_ended)
    killed, unbroken = ([line.damage for line in latest(run.monitor).lines] for run in (one, whole))
    assert killed == pytest.approx(unbroken, rel=1e-3)
    assert len({(alarm.kind, alarm.subject) for alarm in one.monitor.alarms.history(999, 999)}) == len(seen)


def test_a_full_disk_is_reported_and_nothing_is_lost_once_there_is_room(running, epochs):
    with running(tension_limit=2e6) as (monitor, api):
        monitor.store.connection.execute("PRAGMA max_page_count = 1")  # SQLite's own way to fill a disk
        assert estimates(monitor, api, epochs[:1500])
        until(lambda: "disk is full" in problems(api))
        assert api.get("/healthz").status_code == 503
        assert estimates(monitor, api, epochs[1500:2000])
        assert api.post("/api/alarms/1/acknowledge").json()["acknowledged_at"]
        monitor.store.connection.execute("PRAGMA max_page_count = 1000000")
        until(lambda: "disk" not in problems(api))
    assert moorsense.stored_record(monitor.site.config).sizes["time"] == 2000
    with running() as (_, api):
        assert api.get("/api/alarms").json()[-1]["acknowledged_at"]


@pytest.mark.parametrize("step", [-3600, 86_400])
def test_a_step_of_the_computers_clock(running, storm, floater, monkeypatch, step):
    """Bare telegrams are timed as they arrive, so the test steps on the steady clock to send them in time."""
    bare, real, skipped = epochs_of(storm.sel(time=slice(60)), floater, stamped=False), time, [0, 0]

    class Clocks:
        monotonic = staticmethod(real.monotonic)
        monotonic_ns = staticmethod(lambda: skipped[0])
        time_ns = staticmethod(lambda: 1_800_000_000 * 10**9 + sum(skipped))

    monkeypatch.setattr("moorsense.monitor.ingest.intake.time", Clocks)
    with running() as (monitor, api):
        for number, datagram in enumerate(bare):
            skipped[:] = number * 200_000_000, step * 10**9 * (number > 100)
            monitor.intake.receive(datagram.decode().splitlines())
        until(lambda: "clock has stepped" in problems(api) and api.get("/api/latest").json()["tension_kN"][0])
    assert np.diff(moorsense.stored_record(monitor.site.config)["time"]) == pytest.approx(0.2, abs=1e-4)


@pytest.mark.parametrize("earlier", [b"T21:51", b"T23:50"])
def test_a_step_back_of_the_loggers_clock(running, epochs, earlier):
    with running() as (monitor, api):
        assert estimates(monitor, api, epochs[:450])
        until(lambda: (monitor.store.reader.latest() or 0) > 85)
        assert estimates(monitor, api, [epoch.replace(b"T23:51", earlier) for epoch in epochs[450:600]])
        assert "clock has stepped back" in problems(api)


def test_a_flood_of_garbage(running, epochs):
    random = np.random.default_rng(0)
    noise = [random.bytes(1400).replace(b"\r", b"").replace(b"\n", b"") + b"?\n" for _ in range(3000)]
    with running() as (monitor, api):
        assert estimates(monitor, api, [one for n in range(600) for one in (*noise[5 * n : 5 * n + 5], epochs[n])])
        until(lambda: "cannot be used" in problems(api))
    assert moorsense.stored_record(monitor.site.config).sizes["time"] == 600


def test_a_stalled_client_is_dropped_and_holds_up_nothing(running, epochs, monkeypatch):
    monkeypatch.setattr("moorsense.monitor.web.streams.STALLED_AFTER", 0.5)
    with running() as (monitor, api), socket.socket() as browser:
        monitor.notice("padding", "x" * 2_000_000)  # to fill the socket's buffers soon
        browser.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        browser.connect((api.base_url.host, api.base_url.port))
        browser.sendall(b"GET /api/stream HTTP/1.1\r\nHost: localhost\r\n\r\n")
        for first in range(0, 600, 100):
            assert estimates(monitor, api, epochs[first : first + 100])
        until(lambda: "stream stalled" in problems(api))


def test_a_silent_sensor_makes_the_values_stale_and_raises_its_alarm(running, epochs, monkeypatch):
    with running() as (monitor, api):
        assert estimates(monitor, api, epochs[:300])
        assert 'moorsense_tension_newtons{line="1"} 2.' in api.get("/metrics").text
        monkeypatch.setattr("moorsense.monitor.service.STALE_AFTER", 0)
        send(monitor, [epoch[epoch.rindex(b"2026-") :] for epoch in epochs[300:600]])  # without GNSS
        until(lambda: "Antenna 1 has stopped" in api.get("/api/alarms").text)
        now = api.get("/api/latest").json()
        assert (now["stale"], now["tension_kN"], now["offset_m"]) == (True, [None] * 3, None)
        assert (api.get("/healthz").status_code, "tension_newtons{" in api.get("/metrics").text) == (503, False)


def test_a_lost_tcp_source_reconnects(running, epochs):
    with running(sources=[{"tcp": (port := free_port())}]) as (monitor, api):
        until(lambda: "refused" in problems(api))
        with socket.create_server(("127.0.0.1", port)) as server:
            for part in (epochs[:200], epochs[200:400]):
                with server.accept()[0] as connection:
                    connection.sendall(b"".join(part))
            until(lambda: monitor.intake.lines == sum(epoch.count(b"\n") for epoch in epochs[:400]))
    assert moorsense.stored_record(monitor.site.config).sizes["time"] == 400


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_a_serial_port(running, epochs):
    sensor, port = os.openpty()
    with running(sources=[{"serial": os.ttyname(port), "baud": 115_200}]) as (monitor, api):
        until(lambda: os.write(sensor, b"hello\r\n") and monitor.intake.lines)
        threading.Thread(target=lambda: [os.write(sensor, epoch) for epoch in epochs[:200]], daemon=True).start()
        assert until(lambda: api.get("/api/latest").json()["tension_kN"][0]) > 2000


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_lines_come_out_whole_however_the_stream_is_cut(epochs, size):
    stream, lines = b"".join(epochs[:20]), Lines()
    found = [line for first in range(0, len(stream), size) for line in lines.push(stream[first : first + size]) if line]
    assert found == stream.decode().splitlines()
