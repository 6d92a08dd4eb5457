"""Load cells, inclinometers and weather, live: as JSON and by Modbus TCP."""

import asyncio
import json
import threading
from contextlib import contextmanager

import numpy as np
import pytest
from live import configured, free_port, messages_of, send, until
from pydantic import ValidationError
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice
from support import dated, noisy

import moorsense
from moorsense import SeaState, load_floater, stored_record, write_record
from moorsense.monitor.web.status import latest
from moorsense.records.channels import MOTIONS
from moorsense.tension.calibration.adjustments import ANCHOR, adjusted_mooring

REGISTERS = [
    {"channel": "tension_1 [kN]", "address": 0, "type": "float32", "high_word": "first"},
    {"channel": "tension_2 [t]", "address": 2, "type": "uint32", "high_word": "last", "scale": 0.001},
    {"channel": "angle_3 [deg]", "address": 10, "type": "int16", "scale": 0.01, "table": "input"},
]


def replayed(running, floater, path, **fields):
    return running(floater, sources=[{"replay": path, "speed": float("inf")}], **fields)


@pytest.fixture(scope="module")
def dragging(volturnus):
    moved = volturnus.model_copy(update={"mooring": adjusted_mooring(volturnus.mooring, 2, {ANCHOR: -12})})
    sea = SeaState(hs=4, tp=10, wave_from="180 deg")
    before, after = (moorsense.simulate(one, sea, duration=3000, seed=1) for one in (volturnus, moved))
    share = ((before["time"] - 1200) / 300).clip(0, 1)
    mixed = {name: before[name].copy(data=(1 - share) * before[name] + share * after[name]) for name in before}
    return dated(noisy(before.assign(mixed)))


def test_it_gives_the_verdict_and_totals_of_assess_and_keeps_them_over_a_restart(
    running, dragging, volturnus, tmp_path
):
    write_record(dragging, path := tmp_path / "drag.csv")
    due = moorsense.compute_assessment(path, volturnus)
    (change,) = due.cases[0].tracked.changes
    for _ in range(2):
        with replayed(running, volturnus, path) as (monitor, api):
            until(lambda: "it has ended" in api.get("/healthz").text)
            until(lambda: not monitor._threads[1].is_alive())
            now, mooring, text = (
                api.get("/api/latest").json(),
                api.get("/api/mooring").json(),
                api.get("/api/mooring.yaml").text,
            )
        assert [doubt["code"] for doubt in now["doubts"]] == ["model-anchor-drag"]
        assert [(alarm["kind"], alarm["subject"], alarm["cleared_at"]) for alarm in now["alarms"]] == [
            ("anchor", "2", None)
        ]
        assert mooring["lines"][1]["length_m"][-1] == pytest.approx(change.size, abs=0.3)
        for name, share in (("damage", 0.03), ("max_tension_kN", 0.003)):
            assert [line[name] for line in now["lines"]] == pytest.approx(
                [getattr(one, name) for one in due.lines], rel=share
            )
    (tmp_path / "tracked.yaml").write_text(text)
    anchors = (one.mooring.lines[1].anchor for one in (volturnus, load_floater(tmp_path / "tracked.yaml")))
    assert np.linalg.norm(np.subtract(*anchors)) == pytest.approx(12, abs=0.7)


def test_separate_messages_join_the_motion_and_an_overload_raises_an_alarm_at_once(running, storm, volturnus):
    record = dated(storm.sel(time=slice(600, 700)))
    beside = record[["tension_1"]].isel(time=slice(None, None, 5))
    beside = beside.assign_coords(timestamp=beside["timestamp"] + np.timedelta64(70, "ms"))
    beside["timestamp"].attrs["zone"] = "UTC"
    beside = beside.assign({name: ("time", np.full(101, 0.9)) for name in ("angle_2", "wind_speed", "wind_from")})
    messages = sorted(
        messages_of(record[list(MOTIONS)]) + messages_of(beside),
        key=lambda one: np.datetime64(json.loads(one)["time"][:-6]),
    )
    with running(volturnus, rate=5) as (monitor, api):
        send(monitor, messages)
        first, second, _ = until(lambda: (lines := api.get("/api/latest").json()["lines"])[0]["tension_kN"] and lines)
        assert (first["measured_kN"] > 2000, second["angle_deg"]) == (True, pytest.approx(51.57))
        send(monitor, [b'{"tension_3 [kN]": 30000}\n'])
        (alarm,) = until(lambda: monitor.alarms.standing)
        assert (alarm.kind, alarm.text) == ("tension", "The load cell of line 3 reached 135 % of its limit")
    stored = stored_record(monitor.site.config).sel(time=slice(0, 100))
    assert stored["surge"].notnull().all()
    assert [int(stored[name].count()) for name in ("tension_1", "angle_2", "wind_from")] == 3 * [100]


def test_a_cell_that_falls_to_nothing_names_the_line_of_a_bundle(running, tmp_path):
    fpso = load_floater("fpso")
    run = moorsense.simulate(fpso, SeaState(hs=3, tp=10, wave_from=3), duration=2000, line_breaks={3: 1300}, step=0.5)
    write_record(dated(noisy(run[[*MOTIONS, "tension_3"]])), path := tmp_path / "parted.csv")
    with replayed(running, fpso, path, draft=21) as (monitor, api):
        until(lambda: "it has ended" in api.get("/healthz").text)
    (failed,) = monitor.engine.failed
    assert (failed.line, failed.candidates, failed.at) == (3, (3,), pytest.approx(1300, abs=1))


@contextmanager
def modbus_device(port):
    """pymodbus's own server, with 2,450.5 kN, 250 t and -56.3 deg."""
    holding = [
        SimData(0, values=2450.5, datatype=DataType.FLOAT32),
        SimData(2, values=[250_000 % 65_536, 3], datatype=DataType.REGISTERS),
    ]
    bits, inputs = (
        [SimData(0, values=False, datatype=DataType.BITS)],
        [SimData(10, values=-5630, datatype=DataType.INT16)],
    )
    device, loop = SimDevice(7, (bits, bits, holding, inputs)), asyncio.new_event_loop()

    async def started():
        server = ModbusTcpServer(device, address=("127.0.0.1", port))
        await server.serve_forever(background=True)
        return server

    (thread := threading.Thread(target=loop.run_forever, daemon=True)).start()
    server = asyncio.run_coroutine_threadsafe(started(), loop).result(30)
    try:
        yield
    finally:
        asyncio.run_coroutine_threadsafe(server.shutdown(), loop).result(30)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def test_modbus_registers_are_read_and_a_lost_device_is_tried_again(running, volturnus):
    source = {"modbus": (port := free_port()), "device": 7, "interval": 0.1, "registers": REGISTERS}
    with running(volturnus, rate=5, sources=[source], tension_limit="2451 kN") as (monitor, api):
        until(lambda: "cannot be reached" in api.get("/healthz").text)
        with modbus_device(port):
            lines = until(lambda: (lines := latest(monitor).lines)[0].measured_kN and lines)
            assert [line.measured_kN for line in lines] == [2450.5, pytest.approx(250 * 9.80665, abs=0.01), None]
            assert (abs(lines[2].angle_deg), [alarm.subject for alarm in monitor.alarms.standing]) == (
                56.3,
                ["load cell 2"],
            )
        until(lambda: monitor.listeners[0].disconnections == 2)


def test_a_register_that_the_device_lacks_is_named(running, volturnus):
    source = {"modbus": (port := free_port()), "device": 7, "registers": [REGISTERS[0] | {"address": 400}]}
    with modbus_device(port), running(volturnus, rate=5, sources=[source]) as (_, api):
        until(lambda: "the device refuses holding register 400" in api.get("/healthz").text)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"channel": "tension_1"}, "no channel with its unit"),
        ({"high_word": None}, "comes first or last"),
        ({"channel": "tension_2 [kN]"}, "a channel of its own"),
    ],
)
def test_a_register_that_would_need_a_guess_is_refused(tmp_path, volturnus, change, message):
    with pytest.raises(ValidationError, match=message):
        configured(tmp_path, volturnus, sources=[{"modbus": 502, "registers": [REGISTERS[0] | change, REGISTERS[1]]}])
