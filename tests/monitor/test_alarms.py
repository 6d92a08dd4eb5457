"""The alarms' state machine under any sequence of events, and what an inquiry would ask of their history."""

import math
from datetime import timedelta
from itertools import product
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from live import BEGAN, messages_of, send, until
from playwright.sync_api import expect
from support import dated, noisy

import moorsense
from moorsense import SeaState, load_floater
from moorsense.monitor.alarm_states import TRANSITIONS, Alarm, Trigger
from moorsense.monitor.alarms import Alarms
from moorsense.monitor.storage.store import Store
from moorsense.records.channels import MOTIONS

SUBJECTS = st.sampled_from([("tension", "1"), ("tension", "2"), ("sensor", "compass"), ("failure", "900")])
EVENTS = st.one_of(
    st.tuples(st.sampled_from(["set", "clear"]), SUBJECTS),
    st.tuples(st.just("follow"), st.lists(st.sampled_from([0.5, 0.97, 1.2, 1.6, math.nan]), min_size=1, max_size=6)),
    st.tuples(st.just("acknowledge"), st.integers(1, 8)),
    st.tuples(st.sampled_from(["restart", "withdraw"]), st.none()),
)
expect.set_options(timeout=60_000)


def test_an_alarm_follows_the_table_of_transitions_in_any_order():
    for triggers in product(get_args(Trigger), repeat=3):
        alarm, state = Alarm(id=1, kind="offset", subject="hull", text="", raised_at=BEGAN), "unacknowledged"
        for minutes, trigger in enumerate(triggers):
            alarm, state = (
                alarm.after(trigger, BEGAN + timedelta(minutes=minutes)),
                TRANSITIONS.get((state, trigger), state),
            )
            assert alarm.state == state
        assert getattr(alarm, f"{triggers[0]}_at") == BEGAN


@given(st.lists(EVENTS, max_size=25))
def test_no_sequence_of_events_loses_an_unacknowledged_alarm(tmp_path_factory, events):
    path, announced, seen = tmp_path_factory.mktemp("alarms") / "monitor.db", {}, set()

    def opened():
        return (store := Store(path)), Alarms(store, lambda alarm: announced.update({alarm.id: alarm}))

    store, alarms = opened()
    for number, (event, what) in enumerate(events):
        at = BEGAN + timedelta(hours=number)
        if event in ("set", "clear"):
            alarms.set(*what, f"Text {number}", at) if event == "set" else alarms.clear(*what, at)
        elif event == "follow":
            alarms.follow("tension", "1", "It", at.timestamp() + 400 * np.arange(len(what)), np.array(what))
        elif event == "acknowledge":
            seen |= {what} if alarms.acknowledge(what, at) else set()
        elif event == "withdraw":
            alarms.withdraw_tension(1, at - timedelta(minutes=50), at)
        else:
            store.close()
            store, alarms = opened()
        standing = alarms.standing
        assert {alarm.id for alarm in standing if not alarm.acknowledged_at} == announced.keys() - seen
        assert {alarm.id for alarm in standing if not alarm.cleared_at} == {
            n for n, a in announced.items() if not a.cleared_at
        }
        active = [(alarm.kind, alarm.subject) for alarm in standing if not alarm.cleared_at]
        assert [(alarm.kind, alarm.subject) for alarm in standing[: len(set(active))]] == active
    assert alarms.history(999, 999) == [announced[number] for number in sorted(announced, reverse=True)]
    store.close()


@pytest.fixture(scope="module")
def semisub():
    return load_floater("semisub")


@pytest.fixture(scope="module")
def runs(semisub):
    """The same storm with line 2 parting at 900 s, and intact. Each is a datagram of JSON for every half second."""
    sea, settings = (
        SeaState(hs=6, tp=11, wave_from="310 deg"),
        {"duration": 3600, "step": 0.5, "mooring": "quasi-static"},
    )
    records = (moorsense.simulate(semisub, sea, line_breaks=breaks, **settings) for breaks in ({2: 900}, {}))
    return [messages_of(dated(noisy(record[list(MOTIONS)]))) for record in records]


def worked_off(monitor, seconds):
    until(lambda: monitor.engine.totals.counted_until >= seconds)


def line_2(api):
    return api.get("/api/latest").json()["lines"][1]


def test_a_line_that_parts_in_alarm_keeps_its_true_peak_and_a_restart_doubts_no_origin(running, semisub, runs):
    with running(semisub, rate=2, tension_limit=2.2e6) as (monitor, api):
        send(monitor, runs[0][:3000])
        until(lambda: line_2(api)["failure"] == "found")
    (alarm,) = (one for one in monitor.alarms.history(99, 99) if (one.kind, one.subject) == ("tension", "2"))
    true = moorsense.stored_record(monitor.site.config, "tension")["tension_2"].sel(time=slice(60, None)).max() / 2.2e6
    assert (alarm.state, alarm.peak) == ("cleared unacknowledged", pytest.approx(true.item(), abs=0.011))
    assert f"reached {100 * alarm.peak:.0f} % of its limit, before the line parted" in alarm.text

    with running(semisub, rate=2) as (monitor, api):
        monitor.engine._is_stretched[:] = True  # as in a database that has not yet settled that
        monitor.engine._pretensions = monitor.engine._pretensions / 2
        send(monitor, runs[0][3000:3200])
        worked_off(monitor, 1550)
        assert "origin" not in api.get("/healthz").text


@pytest.mark.parametrize("by_hand", [False, True], ids=["found again", "undone"])
def test_a_mistaken_back_in_service_leaves_no_trace_in_the_totals(running, semisub, runs, tmp_path, page, by_hand):
    with running(semisub, rate=2, database=tmp_path / "left.db") as (left_alone, _):
        send(left_alone, runs[0][:4800])
    with running(semisub, rate=2, tension_limit=4e6) as (monitor, api):
        send(monitor, runs[0][:3000])
        until(lambda: line_2(api)["action"] == "restore")
        page.on("dialog", lambda dialog: dialog.accept("<b>Reconnected</b>"))
        page.goto(str(api.base_url))
        page.locator("#tension .line").nth(1).get_by_role("button", name="Back in service").click()
        expect(page.locator("#action-history tr")).to_contain_text("line 2done<b>Reconnected</b>")
        send(monitor, runs[0][3000:3300])
        worked_off(monitor, 1600)
        assert line_2(api)["failure"] != "found"
        if by_hand:
            page.get_by_role("button", name="Undo back in service").click()
            until(lambda: line_2(api)["failure"] == "found")
        send(monitor, runs[0][3300:4800])
        expect(page.locator("#alarms li").first).to_contain_text("Line 2 is still parted")
        assert api.post("/api/lines/2/undo-restore").status_code == 409
    assert monitor.damage == pytest.approx(left_alone.damage, rel=1e-3)
    np.testing.assert_allclose(
        monitor.engine.totals.accumulators.highest, left_alone.engine.totals.accumulators.highest, rtol=1e-4
    )
    assert not any(
        alarm.kind == "tension" and alarm.subject == "2" and alarm.peak for alarm in monitor.alarms.history(99, 99)
    )


def test_a_line_that_is_really_back_stays_in_service(running, semisub, runs):
    with running(semisub, rate=2) as (monitor, api):
        send(monitor, runs[0][:3000])
        until(lambda: line_2(api)["action"] == "restore")
        send(monitor, runs[1][4000:4400])
        worked_off(monitor, 2150)
        assert api.post("/api/lines/2/restore").json()["outcome"] == "done"
        send(monitor, runs[1][4400:])
    assert monitor.engine.totals.stage.failed == frozenset()


def test_an_alarm_that_was_raised_again_can_still_be_acknowledged_and_all_is_logged(running, tmp_path, run):
    with running() as (monitor, api):
        for hour in range(20):
            monitor.alarms.set("offset", "hull", "=1+1", BEGAN + timedelta(hours=hour))
            monitor.alarms.clear("offset", "hull", BEGAN + timedelta(hours=hour, minutes=20))
        assert api.get("/api/latest").json()["alarms_unacknowledged"] == 20
        assert api.post("/api/alarms/1/acknowledge", json={"note": "@seen"}).json()["state"] == "normal"
        assert api.post("/api/alarms/99/acknowledge").json() == {"detail": "There is no alarm 99"}
        assert [one["id"] for one in api.get("/api/alarms?before=4&count=2").json()] == [3, 2]
        assert api.get("/api/alarms.csv").text.count("'=1+1") == 20
    (config := tmp_path / "monitor.yaml").write_text("floater: floater.yaml\nsources: [{udp: 0}]")
    assert run("monitor", config, "--export", tmp_path / "log.csv", "--what", "actions")[0] == 0
    logged = pd.read_csv(tmp_path / "log.csv").fillna("")[["subject", "outcome", "reason", "note"]]
    assert logged.to_numpy().tolist() == [
        ["alarm 1", "done", "", "'@seen"],
        ["alarm 99", "refused", "There is no alarm 99", ""],
    ]
    span = ("--from", "2026-03-02T00:00", "--to", "2026-03-02T05:00")
    assert "Wrote 5 rows" in run("monitor", config, "--export", tmp_path / "log.csv", "--what", "alarms", *span)[1]
