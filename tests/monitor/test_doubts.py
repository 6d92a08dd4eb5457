"""The monitor on motion that fails a check, or that is still settling."""

import re

import numpy as np
import pytest
from live import until
from support import dated, motion_record

import moorsense
from moorsense import stored_record, write_record
from moorsense.checks.doubts import CheckResult, Doubt
from moorsense.checks.motion import MotionChecks
from moorsense.records.channels import MOTIONS


@pytest.fixture
def replayed(running, volturnus, tmp_path):
    def replayed(record, **limits):
        write_record(dated(record[list(MOTIONS)]), tmp_path / "logs/motion.csv")
        return running(volturnus, sources=[{"replay": tmp_path / "logs", "speed": float("inf")}], **limits)

    return replayed


def finished(monitor, api, record):
    until(lambda: monitor.engine.totals.counted_until > record["time"].values[-1] - 0.1)
    until(lambda: monitor.damage[0] == monitor.engine.totals.accumulators.damage_of(1))
    return api.get("/api/latest").json()


def test_a_doubt_comes_first_and_an_alarm_on_its_rows_says_so(replayed, storm, volturnus, tmp_path, page):
    record = storm.sel(time=slice(900)).drop_sel(time=storm["time"].sel(time=slice(500, 510)))
    record = record.assign(surge=record["surge"] + 18 * (record["time"] > 505))
    with replayed(record, watch_circle=16) as (monitor, api):
        now = finished(monitor, api, record)
        page.goto(str(api.base_url))
        assert "input-position-shift" in page.locator("#doubts li").first.inner_text()
        assert "in doubt" in page.locator("#fatigue").inner_text()
    assert [doubt["code"] for doubt in now["doubts"]][:1] == ["input-position-shift"]
    assert now["health"]["problems"][0].startswith("input-position-shift")
    assert [(line["failure"], line["in_doubt"]) for line in now["lines"]] == [("not assessed", ["peak", "damage"])] * 3
    assert ["in doubt" in alarm["text"] for alarm in now["alarms"] if alarm["kind"] == "offset"] == [True]
    assert "inconsistent" in stored_record(monitor.site.config, "tension")["flag"].sel(time=600).item()
    for line, due in zip(
        now["lines"], moorsense.assess(tmp_path / "logs", volturnus, tmp_path / "out").lines, strict=True
    ):
        assert line["max_tension_interval_kN"] == pytest.approx(due.max_tension_interval_kN, rel=1e-4)
        assert line["damage_interval"] == pytest.approx(due.damage_interval, rel=1e-3)


def test_rows_that_are_settling_raise_no_alarm(replayed):
    time = np.arange(0, 120, 0.2)
    record = motion_record(time, surge=18 * np.exp(-(((time - 25) / 8) ** 2)) * np.sin(0.7 * time))
    with replayed(record, safety_factor=7, watch_circle=5) as (monitor, api):
        now = finished(monitor, api, record)
    assert (now["alarms"], now["lines"][0]["max_tension_kN"]) == ([], pytest.approx(2437, rel=0.01))


def test_a_failure_in_motion_that_fails_a_check_is_an_alarm_but_no_fact(replayed, volturnus, monkeypatch):
    doubt = Doubt(code="input-sign", start=0, end=1900, text="The heave is upside down.")
    monkeypatch.setattr(MotionChecks, "check", lambda *_: CheckResult(doubts=(doubt,)))
    sea, wind = moorsense.SeaState(hs=4, tp=9, wave_from=5), moorsense.Wind(speed=8, wind_from=5)
    settings = {"duration": 1900, "line_breaks": {2: 1500}, "mooring": "quasi-static", "step": 0.5}
    record = moorsense.simulate(volturnus, sea, wind=wind, **settings)
    with replayed(record) as (monitor, api):
        now, events = finished(monitor, api, record), api.get("/api/events").json()
    assert re.match("Line 2 may have failed at .*, but the motion is in doubt", now["alarms"][0]["text"])
    assert "failure" in now["lines"][1]["in_doubt"]
    assert [event["in_doubt"] for event in events if event["kind"] == "failure"] == [True]
