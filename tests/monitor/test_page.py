"""What a control room does with the page, in Chromium."""

import json
import re

import numpy as np
import pytest
from live import BEGAN, free_port, messages_of, send, until
from playwright.sync_api import expect
from support import dated, noisy

import moorsense
from moorsense.records.channels import MOTIONS

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def rows(storm):
    """Ten minutes of six motions as JSON."""
    return messages_of(dated(noisy(storm.sel(time=slice(600, 1200))[list(MOTIONS)])))


@pytest.fixture(autouse=True)
def _never_stale(monkeypatch):
    monkeypatch.setattr("moorsense.monitor.service.STALE_AFTER", 600)
    monkeypatch.setattr("moorsense.monitor.service._START_UP", 600)


def test_active_alarms_come_first_and_none_is_hidden_without_a_count(running, page):
    with running() as (monitor, api):
        for number in range(1, 4):
            monitor.alarms.set("anchor", f"x{number}", f"Active {number}", BEGAN)
        for number in range(20):
            monitor.alarms.set("tension", "1", f"Over {number}", BEGAN)
            monitor.alarms.clear("tension", "1", BEGAN)
        page.goto(str(api.base_url))
        expect(page.locator("#alarms li span")).to_have_text(["Active 3", "Active 2", "Active 1", "Over 19", "Over 18"])
        expect(page.locator("#hidden")).to_have_text("18 more: 0 active, 18 not acknowledged.")
        assert page.locator("#alarms").evaluate("list => list.scrollHeight <= list.clientHeight")
        page.get_by_role("button", name="Acknowledge these 5").click()
        expect(page.locator("#hidden")).to_have_text("16 more: 0 active, 16 not acknowledged.")
        assert [one["id"] for one in api.get("/api/alarms").json() if one["acknowledged_at"]] == [23, 22, 3, 2, 1]
        page.get_by_role("button", name="Show them").click()
        expect(page.locator("#alarms li")).to_have_count(21)
        page.locator("#log").get_by_role("button", name="Older").click()
        expect(page.locator("#alarm-history td:first-child")).to_have_text([str(n) for n in range(8, 0, -1)])
    assert page.errors[:1] in ([], ["Failed to load resource: net::ERR_CONNECTION_REFUSED"])


def test_the_seventh_tab_of_one_browser_can_acknowledge(running, page):
    with running() as (monitor, api):
        monitor.alarms.set("offset", "hull", "Too far", BEGAN)
        browser = page.context.browser.new_context()
        for tab in (browser.new_page() for _ in range(7)):
            tab.goto(str(api.base_url))
            expect(tab.locator("#alarms b")).to_have_text("▲ ALARM")
        tab.get_by_role("button", name="Acknowledge").click()
        expect(tab.locator("#alarms b")).to_have_text("▲ ACTIVE")


def test_after_a_restart_the_page_has_the_new_lines_and_limits_or_asks_for_the_token(running, tmp_path, page):
    (token := tmp_path / "token").write_text("sixteen-letters!")
    port = free_port()
    with running(listen=port, watch_circle=20):
        page.goto(f"http://127.0.0.1:{port}")
        expect(page.locator("h2", has_text="Offset")).to_contain_text("limit 20 m")
    with running(moorsense.load_floater("semisub"), listen=port, rate=5, watch_circle=35, database=tmp_path / "b.db"):
        expect(page.locator("h2", has_text="Offset")).to_contain_text("limit 35 m")
        expect(page.locator("#tension .line")).to_have_count(8)
    with running(listen=port, token_file=token) as (_, api):
        expect(page.get_by_label("Token")).to_be_visible()
        assert (api.get("/login").status_code, "<form" in api.get("/login").text) == (200, True)
    assert all(error.startswith("Failed to load resource") for error in page.errors)


def test_without_a_token_the_login_leads_to_the_page(running, page):
    with running() as (_, api):
        page.goto(f"{api.base_url}/login")
        expect(page.locator("#tension .line")).to_have_count(3)


def test_a_line_given_as_lost_is_marked_as_failed(running, volturnus, rows, page):
    with running(volturnus, rate=5, lost_lines=[2]) as (monitor, api):
        send(monitor, rows[:600])
        page.goto(str(api.base_url))
        expect(page.locator("#state")).to_have_text("● LIVE")
        expect(page.locator(".line.failed")).to_contain_text(re.compile(r"2\s*—\s*✕ FAILED"))
        expect(page.locator(".leg.failed")).to_have_count(1)
        refusal = api.post("/api/lines/2/restore")
        assert (refusal.status_code, "lost_lines" in refusal.text) == (409, True)


def test_a_frozen_sensor_is_marked(running, epochs, page):
    frozen = re.search(rb"\$PSXN,23\S*", epochs[600])[0]
    later = [re.sub(rb"\$PSXN,23\S*", lambda _: frozen, epoch) for epoch in epochs[600:800]]
    with running() as (monitor, api):
        send(monitor, epochs[:600] + later)
        page.goto(str(api.base_url))
        expect(page.locator("#sensors .lost").first).to_have_text("✕ MRU: frozen")
        expect(page.locator("#sensors li", has_text="antenna")).to_contain_text("ok")
        expect(page.locator("#alarms")).to_contain_text("The MRU sends frozen values")


def test_a_load_cell_far_over_the_mbl_raises_an_alarm(running, volturnus, rows, page):
    with running(volturnus, rate=5) as (monitor, api):
        send(monitor, [*rows[:20], json.dumps({"tension_1 [kN]": 30_000}).encode() + b"\n"])
        page.goto(str(api.base_url))
        expect(page.locator("#alarms .high.new")).to_contain_text("The load cell of line 1 reached 135 % of its limit")


def test_a_replay_says_so_keeps_one_clock_and_refuses_what_cannot_be_done(running, tmp_path, page):
    floater, sea = moorsense.load_floater("semisub"), moorsense.SeaState(hs=6, tp=11, wave_from="310 deg")
    record = moorsense.simulate(floater, sea, duration=1400, step=0.5, line_breaks={2: 900}, mooring="quasi-static")
    moorsense.write_record(dated(record[list(MOTIONS)], "2040-03-01T12:00"), path := tmp_path / "future.csv")
    with running(floater, sources=[{"replay": path}], database=tmp_path / "slow.db") as (_, api):
        page.goto(str(api.base_url))
        expect(page.locator("#state")).to_have_text("▶ REPLAY")
    for _ in range(2):  # the second time, its stored rows lie ahead of the computer's clock
        with running(floater, sources=[{"replay": path, "speed": np.inf}]) as (_, api):
            page.goto(str(api.base_url))
            expect(page.locator("#state")).to_have_text("■ REPLAY ENDED")
            page.once("dialog", lambda dialog: dialog.accept())
            page.get_by_role("button", name="Back in service").click()
            expect(page.locator("#refusal")).to_contain_text("The replay has ended")
            assert api.post("/api/alarms/1/acknowledge").json()["acknowledged_at"].startswith("2040-03-01T12:23")
            assert "clock" not in api.get("/healthz").text
            assert {alarm["raised_at"][:4] for alarm in api.get("/api/alarms").json()} == {"2040"}


def smallest(page, selector, size):
    """Measure all elements in one call, since the page may draw them anew between two."""
    measure = "([all, size]) => [...document.querySelectorAll(all)].map(one => one.getBoundingClientRect()[size])"
    return min(page.evaluate(measure, [selector, size]))


@pytest.mark.parametrize("name", ["volturnus-s", "fpso"])
def test_the_page_is_readable_at_any_width(running, name, page):
    with running(moorsense.load_floater(name), rate=5) as (monitor, api):
        monitor.alarms.set("tension", "1", "The tension in line 1 reached 114 % of its limit", BEGAN)
        page.goto(str(api.base_url))
        expect(page.locator("#alarm-history tr")).to_have_count(1)
        for width in (1920, 1024, 820, 390):
            page.set_viewport_size({"width": width, "height": 900})
            until(lambda: page.evaluate("() => document.documentElement.scrollWidth <= innerWidth"))
            assert smallest(page, "#tension .bar", "width") >= 70
            assert smallest(page, "#plan text, #tension-history .xtick text, .line b", "height") >= 12


def test_the_history_shows_any_time_with_its_limit_intervals_readings_and_events(running, volturnus, storm, page):
    record = dated(storm.sel(time=slice(600, 1300)).drop_vars(["tension_2", "tension_3"]))
    limits = {"tension_limit": 2.9e6, "watch_circle": 1, "hs_limit": 5}
    with running(volturnus, rate=5, **limits) as (monitor, api):
        send(monitor, messages_of(record))
        until(lambda: monitor.engine.totals.counted_until > 500)
        page.goto(str(api.base_url))
        legend = page.locator("#tension-history .legendtext")
        expect(legend).to_have_text(["line 1", "load cell 1", "line 2", "line 3", "limit 2,900 kN", "events"])
        expect(page.locator("p.over")).to_contain_text("▲ OVER")
        expect(page.locator(".line.nearest b")).to_have_count(1)
        page.select_option("#hours", "0.25")
        page.fill("#go", "2026-03-01T12:15")
        expect(page.locator("#newest")).to_be_enabled()
        expect(page.locator("#tension-history .xtick").first).to_contain_text("Mar 1, 2026")
        page.locator("#tension-history").scroll_into_view_if_needed()
        box = page.locator("#tension-history .nsewdrag").first.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        page.mouse.move(x, y)
        expect(page.locator("#tension-history .hoverlayer")).to_contain_text(
            re.compile(r"12:1[45]:\d\d UTC.*line 1 : 2,\d{3}")
        )
        page.mouse.down()
        page.mouse.move(x + 50, y, steps=5)
        page.mouse.up()
        expect(page.locator("#bins")).to_contain_text("each 0.2 s")
        assert page.errors == []

        past = api.get("/api/history", params={"hours": 0.02, "end": "2026-03-01T12:15:00Z"}).json()
        true = record["tension_1"].sel(time=slice(828, 899.9)).values / 1e3
        np.testing.assert_allclose(past["measured_kN"][0], true, rtol=1e-5)
        whole = api.get("/api/history").json()
        assert max(whole["measured_kN"][0]) == pytest.approx(
            record["tension_1"].sel(time=slice(None, 1200)).max().item() / 1e3, rel=0.02
        )
        low, highest, high = (
            np.array(whole[f"{name}_kN"][1][10:]) for name in ("highest_low", "highest", "highest_high")
        )
        assert ((low < highest) & (highest < high)).all()
        assert api.get("/api/history?end=0001-01-01T00:00:00Z").status_code == 422
