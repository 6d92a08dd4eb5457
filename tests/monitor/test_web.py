"""The page in Chromium, who may reach it, and MQTT through Mosquitto."""

import json
import re

import httpx
import numpy as np
import pytest
from live import free_port, mosquitto, send, until
from playwright.sync_api import expect
from support import with_lines

from moorsense.monitor.demo import run_monitor_demo
from moorsense.records.channels import MOTIONS

MARKUP, TOKEN = "<img src=x onerror=console.error(1)>", "sixteen-letters!"
expect.set_options(timeout=60_000)


def test_the_page_is_live_takes_an_acknowledgement_and_never_shows_old_values(
    running, floater, epochs, page, monkeypatch
):
    named = with_lines(floater, lambda line, _: line.model_copy(update={"name": MARKUP}))
    monkeypatch.setattr("moorsense.monitor.service.STALE_AFTER", 600)
    with running(named, tension_limit=2.6e6) as (monitor, api):
        page.goto(url := str(api.base_url))
        send(monitor, epochs[:1500])
        expect(page.locator("#state")).to_have_text("● LIVE")
        expect(page.locator(".line .value").first).to_contain_text("2,")
        expect(page.locator("#alarms .new").last).to_contain_text("The tension in line 1 reached")
        page.locator("#alarms").get_by_role("button", name="Acknowledge").last.click()
        expect(page.locator("#alarms b").last).to_have_text("▲ ACTIVE")
        assert api.get("/api/alarms").json()[-1]["acknowledged_at"]
        until(lambda: api.get("/api/history").json()["time"])
        page.select_option("#shown", "0")
        expect(page.locator("#tension-history .legendtext")).to_contain_text(["90 % interval", "highest", "mean"])
        expect(page.locator("#sensors li").first).to_contain_text("MRU")

        monkeypatch.setattr("moorsense.monitor.service.STALE_AFTER", 0)
        expect(page.locator("#state")).to_have_text("✕ STALE")
        expect(page.locator(".value")).to_have_text(["—"] * 7)
        monkeypatch.setattr("moorsense.monitor.service.STALE_AFTER", 600)
        expect(page.locator("#state")).to_have_text("● LIVE")
        assert (page.errors, page.locator("img").count()) == ([], 0)
        assert all(address.startswith(url) for address in page.requested)
    expect(page.locator("#state")).to_have_text("✕ NO CONNECTION")
    expect(page.locator(".value")).to_have_text(["—"] * 7)


def test_the_page_lists_the_latest_events_newest_first(running, epochs, page):
    with running(safety_factor=10, watch_circle=1) as (monitor, api):
        send(monitor, epochs[:1500])
        until(lambda: {"limit", "offset"} <= {event["kind"] for event in api.get("/api/events").json()})
        page.goto(str(api.base_url))
        rows = page.locator("#events tr")
        expect(rows.filter(has_text="tension over the limit").first).to_contain_text(re.compile(r"\d,\d{3} kN$"))
        expect(rows.filter(has_text="offset beyond the watch circle")).to_contain_text(re.compile(r"\d\.\d m$"))
        starts = rows.locator("td:nth-child(3)").all_inner_texts()
        assert (starts, page.errors) == (sorted(starts, reverse=True), [])


def test_a_token_is_needed_for_everything_and_a_browser_logs_in_with_it(running, tmp_path, page):
    (tmp_path / "token").write_text(TOKEN + "\n")
    with running(token_file=tmp_path / "token") as (_, api):
        paths = ("/", "/docs", "/openapi.json", "/api/latest", "/api/stream", "/metrics", "/healthz", "/static/live.js")
        assert {api.get(path, headers={"authorization": "Bearer wrong"}).status_code for path in paths} == {401}
        assert api.post("/login", data={"token": "wrong"}).status_code == 401
        assert api.get("/api/latest", headers={"authorization": f"Bearer {TOKEN}"}).status_code == 200
        page.goto(str(api.base_url))
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_role("button").click()
        page.get_by_role("link", name="API").click()
        expect(page.locator("table").first).to_contain_text("POST /api/alarms/{id}/acknowledge")


def test_another_site_can_neither_acknowledge_nor_borrow_its_name(running, epochs):
    with running(tension_limit=1e6) as (monitor, api):
        send(monitor, epochs[:100])
        until(lambda: api.get("/api/alarms").json())
        for headers in ({"origin": "https://example.org"}, {"origin": "null"}, {"sec-fetch-site": "same-site"}):
            assert api.post("/api/alarms/1/acknowledge", headers=headers).status_code == 403
        assert api.get("/api/alarms/1/acknowledge").status_code == 405
        assert api.get("/api/latest", headers={"host": "example.org"}).status_code == 403
        assert not any(alarm["acknowledged_at"] for alarm in api.get("/api/alarms").json())
        assert "frame-ancestors 'none'" in api.get("/").headers["content-security-policy"]


def test_json_in_and_results_out_through_a_broker_that_restarts(running, volturnus, storm):
    port, units = free_port(), dict(zip(MOTIONS, ["m"] * 3 + ["rad"] * 3, strict=True))
    messages = (
        json.dumps({"time": 1_772_366_400 + 0.2 * row} | {f"{n} [{u}]": storm[n].values[row] for n, u in units.items()})
        for row in range(storm.sizes["time"])
    )
    settings = {"sources": [{"mqtt": port, "topic": "motion"}], "publish": {"mqtt": port}, "tension_limit": 2e6}

    def fresh(client, heard):
        client.publish("motion", next(messages))
        return (now := json.loads(heard.get("moorsense/latest", "{}"))).get("flag") == "" and not now["stale"] and now

    with running(volturnus, rate=5, **settings) as (_, api):
        with mosquitto(port) as broker:
            now = until(lambda: [fresh(*broker) for _ in range(5)][-1])
            row = round((np.datetime64(now["time"][:-1]) - np.datetime64("2026-03-01T12")) / np.timedelta64(200, "ms"))
            assert now["tension_kN"][0] == pytest.approx(storm["tension_1"].values[row] / 1e3, abs=5)
            assert (broker[1]["moorsense/status"], json.loads(broker[1]["moorsense/alarm"])["kind"]) == (
                b"online",
                "tension",
            )
        until(lambda: "broker" in api.get("/healthz").text)
        with mosquitto(port) as broker:
            until(lambda: (later := [fresh(*broker) for _ in range(5)][-1]) and later["time"] > now["time"])


def test_the_demo_serves_a_storm():
    with run_monitor_demo(port=0) as demo:
        now = until(lambda: (now := httpx.get(f"{demo.url}/api/latest", timeout=60).json())["sea_state"] and now)
    assert (len(now["tension_kN"]), now["sea_state"]["hs_m"]) == (8, pytest.approx(7, rel=0.1))
