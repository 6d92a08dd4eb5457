"""Several units in one monitor, their summary for a period, and the outlook on a unit's page."""

import json
import math
import socket
import time

import httpx
import pandas as pd
import pytest
from live import free_port, messages_of, mosquitto, send, until
from playwright.sync_api import expect
from support import dated, noisy

import moorsense
from moorsense.records.channels import MOTIONS

MARKUP = "<img src=x onerror=console.error(1)>/#"
KEY = "img-src-x-onerror-console-error-1"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def rows(storm):
    return messages_of(dated(noisy(storm.sel(time=slice(600, 1200))[list(MOTIONS)])))


def farm(folder, *units, **shared):
    placed = [
        {"sources": [{"udp": 0}], "position": {"latitude": "57.5 deg", "longitude": f"{1.5 + 0.02 * n} deg"}} | unit
        for n, unit in enumerate(units)
    ]
    settings = {"name": "North", "floater": "volturnus-s", "rate": 5, "listen": 0, "units": placed} | shared
    (path := folder / "farm.yaml").write_text(json.dumps(settings))
    return moorsense.load_monitor_config(path)


def test_units_share_the_farms_settings_and_have_their_own_database(tmp_path):
    config = farm(
        tmp_path, {"name": 1, "heading": "30 deg"}, {"name": "T 2", "floater": "b.yaml", "hs_limit": 4}, hs_limit=6
    )
    first, second = config.units
    assert [(one.key, one.hs_limit, one.database.name) for one in config.units] == [
        ("1", 6, "farm-1.db"),
        ("T-2", 4, "farm-T-2.db"),
    ]
    assert second.floater == str(tmp_path / "b.yaml")
    placed = first.placed(moorsense.load_floater(first.floater))
    assert (placed.heading, placed.sensors.origin.latitude) == pytest.approx((math.radians(30), math.radians(57.5)))


@pytest.mark.parametrize(
    ("units", "shared", "words"),
    [
        ([{"name": "T 1"}, {"name": "t/1"}], {}, "each unit needs a name, which differs"),
        ([{}], {}, "each unit needs a name"),
        ([{"name": "A", "database": "a.db"}, {"name": "B", "database": "a.db"}], {}, "a database of its own"),
        ([{"name": "A", "listen": 9}], {}, "listen is for the whole farm"),
        ([{"name": "A"}], {"sources": [{"udp": 0}]}, "a farm has no sources"),
        ([{"name": "A"}, {"name": "B", "sources": []}], {}, "units.2: sources: this field is required"),
    ],
)
def test_a_farm_that_cannot_work_is_refused(tmp_path, units, shared, words):
    with pytest.raises(moorsense.InputError, match=words):
        farm(tmp_path, *units, **shared)


def test_the_first_page_sorts_by_urgency_and_one_units_trouble_leaves_the_others(tmp_path, rows, page, monkeypatch):
    monkeypatch.setattr("moorsense.monitor.service.STALE_AFTER", 600)
    monkeypatch.setattr("moorsense.monitor.service._START_UP", 600)
    units = (
        {"name": "Calm"},
        {"name": "Crashing"},
        {"name": "Unfit", "floater": "absent.yaml"},
        {"name": MARKUP, "tension_limit": "2000 kN"},
    )
    with (
        moorsense.run_monitor(farm(tmp_path, *units)) as running,
        httpx.Client(base_url=running.url, timeout=60) as api,
    ):
        monitors = running.farm.monitors
        monkeypatch.setattr(monitors["Crashing"].engine, "push", lambda _: 1 / 0)
        for monitor in monitors.values():
            send(monitor, [b"\xff\x00 garbage\n", *rows[:500]])
        page.goto(running.url)
        expect(page.locator("#units td:first-child")).to_have_text([MARKUP, "Crashing", "Unfit", "Calm"])
        expect(page.locator("#units .state")).to_have_text(["▲ ALARM", "✕ NO DATA", "✕ NO DATA", "△ CHECK"])
        expect(page.locator("#units tr").nth(2)).to_contain_text("absent.yaml")
        places = page.evaluate(
            "[...document.querySelectorAll('#map circle')].map(one => one.getBoundingClientRect().x)"
        )
        assert (len(places), places) == (4, sorted(places))
        page.locator("#map a.alarm circle").click(force=True)
        expect(page.locator("h1")).to_have_text(MARKUP)
        page.locator("#alarms").get_by_role("button", name="Acknowledge").first.click()
        until(lambda: api.get(f"/units/{KEY}/api/actions").json())
        assert (page.errors, page.locator("img").count()) == ([], 0)

        assert api.get("/units/Calm/api/latest").json()["unit"] == "Calm"
        codes = [
            api.get(path).status_code for path in ("/healthz", "/units/Calm/healthz", "/units/Unfit/", "/units/None/")
        ]
        assert codes == [503, 200, 503, 404]
        metrics = api.get("/metrics").text
        assert 'moorsense_tension_newtons{line="1",unit="Calm"}' in metrics
        assert 'moorsense_stale{unit="Unfit"} 1' in metrics
        assert "/units/{unit}/api/latest" in api.get("/docs").text


def test_every_route_of_a_farm_needs_the_token_and_refuses_another_site(tmp_path):
    (tmp_path / "token").write_text("sixteen-letters!")
    with moorsense.run_monitor(farm(tmp_path, {"name": "A"}, token_file="token")) as running:
        known = {"authorization": "Bearer sixteen-letters!"}
        paths = httpx.get(f"{running.url}/openapi.json", headers=known).json()["paths"]
        paths |= {path: ["get"] for path in ("/", "/units/A/", "/static/plotly.js")}
        assert len(paths) > 18
        for path, method in ((path, method) for path, methods in paths.items() for method in methods):
            url = running.url + path.format(unit="A", id=1, line=1)
            assert httpx.request(method, url).status_code == 401
            if method == "post":
                assert httpx.post(url, headers=known | {"sec-fetch-site": "cross-site"}).status_code == 403


def test_topics_name_the_unit(tmp_path, rows):
    config = farm(tmp_path, {"name": "A"}, {"name": MARKUP, "watch_circle": 1}, publish={"mqtt": (port := free_port())})
    with mosquitto(port) as (_, heard), moorsense.run_monitor(config) as running:
        until(lambda: "moorsense/A/latest" in heard)
        send(running.farm.monitors[KEY], rows[:500])
        until(lambda: f"moorsense/{KEY}/alarm" in heard)
    assert set(heard) == {"moorsense/status", "moorsense/A/latest", f"moorsense/{KEY}/latest", f"moorsense/{KEY}/alarm"}


def test_a_large_farm_takes_rows_in_turns_and_declares_the_wait(tmp_path, rows, monkeypatch):
    with moorsense.run_monitor(farm(tmp_path, {"name": "Alone"})) as running:
        send(alone := running.monitor, rows[:600])
        delay = httpx.get(f"{running.url}/units/Alone/api/latest").json()["delay_s"]
    monkeypatch.setattr("moorsense.monitor.farm._UPDATES", 2)
    with (
        moorsense.run_monitor(farm(tmp_path, {"name": "A"}, {"name": "B"})) as running,
        socket.socket(type=socket.SOCK_DGRAM) as sender,
    ):
        send(second := running.farm.monitors["B"], rows[:550])
        until(lambda: second.engine.newest and second.engine.newest.time[0] > 103)
        pushed, push = [], second.engine.push
        monkeypatch.setattr(second.engine, "push", lambda frame: (pushed.append(len(frame)), push(frame)))
        for row in rows[550:600]:
            sender.sendto(row, second.listeners[0].socket.getsockname())
            time.sleep(0.02)
        assert httpx.get(f"{running.url}/units/B/api/latest").json()["delay_s"] == pytest.approx(delay + 0.8)
    assert len(pushed) <= 13
    assert second.damage == pytest.approx(alone.damage, rel=1e-6)


def test_a_farm_gets_a_summary_beside_its_units_reports_period_by_period(tmp_path, rows, run):
    config = farm(tmp_path, {"name": "=A"}, {"name": "Silent"}, {"name": MARKUP, "watch_circle": 1})
    with moorsense.run_monitor(config) as running:
        for key in ("A", KEY):
            send(running.farm.monitors[key], rows)
    path, (first, second) = tmp_path / "farm.yaml", (tmp_path / name for name in ("first", "second"))
    code, output, errors = run("assess", path, "--to", "2026-03-01T12:15Z", "-o", first)
    assert (code, "NOT ASSESSED Silent" in output) == (0, True), errors
    assert run("assess", path, "--previous", first, "-o", second)[0] == 0
    table = pd.read_csv(second / "units.csv")
    assert table["name"].tolist() == [MARKUP, "Silent", "'=A"]
    assert table["total_damage"][2] == pytest.approx(max(running.monitor.damage), rel=0.02)  # a file looks ahead
    assert table["damage"][2] < 0.9 * table["total_damage"][2]
    page = (second / "report.html").read_text()
    assert ("<img" not in page, f'href="{KEY}/report.html"' in page, "left its watch circle" in page) == (True,) * 3
    assert "From 2026-03-01 12:15:00 UTC" in (second / "A/report.html").read_text()

    assert run("monitor", path, "--export", tmp_path / "a.csv", "--unit", "=A")[1].startswith("Wrote 3,001 rows")
    assert "Name one with --unit" in run("monitor", path, "--export", tmp_path / "a.csv")[2]
    assert "Leave those out" in run("assess", path, "--safety-factor", 2, "-o", tmp_path / "third")[2]


def test_the_page_shows_the_outlook_and_says_when_it_is_stale(running, volturnus, tmp_path, page, monkeypatch):
    monkeypatch.setattr("moorsense.monitor.forecast.LOOKS_EVERY", 0.1)
    times, path = pd.date_range(pd.Timestamp.now("UTC").floor("h"), periods=2, freq="h"), tmp_path / "forecast.csv"
    with running(volturnus, rate=5, forecast=path, watch_circle=25) as (_, api):
        until(lambda: "no such file" in api.get("/api/outlook").json()["problem"])
        path.write_text(f"time,hs [m],tp [s],wave_from [deg]\n{times[0]},3,9,180\n{times[1]},,,\n")
        page.goto(str(api.base_url))
        expect(page.locator("#outlook-findings")).to_contain_text("The most probable maximum tension of line 1")
        expect(page.locator("#outlook-chart .legendtext")).to_contain_text(["most probable maximum"])
        outlook = api.get("/api/outlook").json()
        assert (outlook["stale"], outlook["steps"][0]["lost_line"], outlook["steps"][1]["as_it_is"]) == (False, 1, None)

        monkeypatch.setattr("moorsense.monitor.web.farm_status.time.time", lambda: path.stat().st_mtime + 13 * 3600)
        expect(page.locator("#outlook-problem")).to_have_text(
            "△ The outlook is stale: the forecast was written 13 h ago"
        )
        path.write_text("nothing useful\n1\n")
        expect(page.locator("#outlook-problem")).to_contain_text("the present forecast cannot be used")
        assert page.errors == []
