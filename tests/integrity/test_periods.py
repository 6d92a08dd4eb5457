"""Periods that are assessed one after another, against one assessment of them all."""

import json
import shutil
from datetime import UTC, datetime, timedelta, timezone
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import dated, noisy

import moorsense
from moorsense import AssessOptions, InputError, SeaState, load_floater, simulate, write_record
from moorsense.integrity.findings.lines import YEAR
from moorsense.integrity.findings.mooring import all_findings
from moorsense.records.channels import MOTIONS
from moorsense.tension.calibration.adjustments import ANCHOR, adjusted_mooring

NOON = datetime(2026, 3, 1, 12)


def codes(assessment):
    return {finding.code: finding.text for finding in all_findings(assessment)}


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


@pytest.fixture(scope="module")
def year(volturnus, tmp_path_factory):
    """A log of 20 minutes across the turn of each month, each in another sea and wind."""
    folder, random = tmp_path_factory.mktemp("year"), np.random.default_rng(0)
    for number, turn in enumerate(pd.date_range("2026-01-01", periods=13, freq="MS")):
        sea = SeaState(hs=random.uniform(2, 6), tp=random.uniform(9, 13), wave_from="180 deg", spreading=10)
        wind = moorsense.Wind(speed=random.uniform(4, 12), wind_from="180 deg")
        record = simulate(volturnus, sea, wind=wind, duration=1200, step=0.5, seed=number, mooring="quasi-static")
        write_record(dated(noisy(record[list(MOTIONS)]), str(turn - timedelta(minutes=10))), folder / f"{number}.nc")
    return folder


def test_twelve_months_give_the_damage_of_the_year(year, volturnus, run, tmp_path):
    months, common = (
        [f"{month:%Y-%m-%d}" for month in pd.date_range("2026-01-01", periods=13, freq="MS")],
        (year, "--floater", "volturnus-s"),
    )
    assert (
        run(
            "assess",
            *common,
            "--from",
            months[0],
            "--to",
            months[-1],
            "--prior-damage",
            "2=0.01",
            "-o",
            tmp_path / "year",
        )[0]
        == 0
    )
    before, added = ("--prior-damage", "2=0.01"), np.zeros(3)
    for start, end in pairwise(months):
        code, output, errors = run("assess", *common, "--from", start, "--to", end, *before, "-o", tmp_path / start)
        assert code == 0, errors
        before, added = (
            ("--previous", tmp_path / start),
            added + [line["damage"] for line in summary(tmp_path / start)["lines"]],
        )
    whole, last = (summary(tmp_path / name) for name in ("year", months[-2]))
    due = [line["damage"] for line in whole["lines"]]
    print(f"Twelve months over the year: {added / due}")
    assert added == pytest.approx(due, rel=1e-3)
    assert [
        line["total_damage"] - prior for line, prior in zip(last["lines"], [0, 0.01, 0], strict=True)
    ] == pytest.approx(due, rel=1e-3)
    assert [line["prior_damage"] + line["damage"] for line in last["lines"]] == pytest.approx(
        [line["total_damage"] for line in whole["lines"]], rel=1e-3
    )
    assert [period["start"][:10] for period in last["periods"]] == months[:-1]
    assert "in the previous period" in output
    assert "Period by period" in (tmp_path / months[-2] / "report.html").read_text()

    for period in (("--from", months[-2]), ("--to", months[-1])):
        code, _, errors = run("assess", *common, *period, *before, "-o", tmp_path / "again")
        assert (code, "twice" in errors) == (2, True)


@pytest.fixture(scope="module")
def logged(storm):
    return dated(storm[list(MOTIONS)].sel(time=slice(None, 1500)))


def test_a_period_has_just_its_own_rows_whatever_the_zone_of_its_times(logged, volturnus, tmp_path):
    oslo, at = timezone(timedelta(hours=1)), NOON + timedelta(seconds=600)
    options = AssessOptions(start=at.replace(tzinfo=UTC).astimezone(oslo), end=at + timedelta(seconds=300))
    found = moorsense.assess(logged, volturnus, tmp_path, options=options)
    rows = pd.read_csv(tmp_path / "tension.csv")
    assert (rows["time [s]"].iloc[[0, -1]].tolist(), rows["flag"].isna().all()) == ([600, 899.8], True)
    assert (found.duration, found.lines[0].covered_share) == pytest.approx((300, 1))
    assert found.lines[0].max_tension_kN == pytest.approx(rows["tension_1 [kN]"].max())


def test_a_week_of_data_gives_a_life_at_the_rate_of_all_periods(logged, volturnus, tmp_path, monkeypatch):
    for module in ("lines", "mooring"):
        monkeypatch.setattr(f"moorsense.integrity.findings.{module}.LEAST_TIME", 1000)
    options = AssessOptions(end=NOON + timedelta(seconds=700), fatigue_factor=5, prior_damage=0.05)
    first = moorsense.assess(logged, volturnus, tmp_path / "a", options=options)
    second = moorsense.assess(
        logged, volturnus, tmp_path / "b", options=AssessOptions(fatigue_factor=5), previous=tmp_path / "a"
    )
    rate = YEAR * (first.lines[0].damage + second.lines[0].damage) / 1440.2
    assert (first.lines[0].life_left_years, second.lines[0].life_left_years) == (
        None,
        pytest.approx(0.15 / rate, rel=2e-3),
    )
    assert "At the rate of all periods" in codes(second)["fatigue"]


def test_a_failure_at_the_turn_of_a_period_is_found_and_carried_on(tmp_path):
    floater, sea = load_floater("semisub"), SeaState(hs=3, tp=10, wave_from="310 deg")
    record = simulate(floater, sea, duration=3600, step=1, line_breaks={2: 1480}, mooring="quasi-static")
    record, found = dated(noisy(record[list(MOTIONS)])), []
    for number, end in enumerate((1500, 2600, 3600)):
        options, before = (
            AssessOptions(end=NOON + timedelta(seconds=end)),
            tmp_path / str(number - 1) if number else None,
        )
        found.append(moorsense.assess(record, floater, tmp_path / str(number), options=options, previous=before))
    assert [one.lines[1].failure for one in found[1:]] == ["found", "not assessed"]
    assert (found[2].options.lost_lines, found[2].lines[1].max_tension_kN) == ((2,), None)
    assert "--restored-line" not in codes(found[2])["failed-earlier"]
    restored = moorsense.compute_assessment(
        record, floater, options=AssessOptions(restored_lines=[2]), previous=tmp_path / "1"
    )
    assert restored.options.lost_lines == ()


def test_a_drag_between_two_periods_is_tracked_across_them(volturnus, tmp_path):
    dragged, records = (
        volturnus.model_copy(update={"mooring": adjusted_mooring(volturnus.mooring, 2, {ANCHOR: -15})}),
        [],
    )
    for day, floater in enumerate((volturnus, dragged), 1):
        record = simulate(
            floater, SeaState(hs=3, tp=10, wave_from="180 deg", spreading=10), duration=2400, step=0.5, seed=day
        )
        records.append(dated(noisy(record), f"2026-03-0{day}T12:00"))
    moorsense.assess(records[0], volturnus, tmp_path / "a")
    second = moorsense.assess(records[1], volturnus, tmp_path / "b", previous=tmp_path / "a")
    assert "New in this period: model-anchor-drag in line 2" in codes(second)["since-previous"]
    (own,), (whole,) = (
        one.cases[0].tracked.changes for one in (second, moorsense.compute_assessment(records, volturnus))
    )
    assert own.size == pytest.approx(whole.size, rel=0.02)
    anew = moorsense.compute_assessment(records[1], load_floater(tmp_path / "b/tracked.yaml"), previous=tmp_path / "a")
    assert ("tracked-anew" in codes(anew), anew.cases[0].tracked.changes) == (True, ())


def test_what_cannot_follow_is_refused(logged, storm, volturnus, tmp_path):
    short, later = logged.sel(time=slice(None, 200)), NOON + timedelta(days=1)
    moorsense.assess(short, volturnus, first := tmp_path / "first")
    moorsense.assess(undated := storm[list(MOTIONS)].sel(time=slice(None, 200)), volturnus, tmp_path / "undated")
    for record, floater, settings, words in (
        (undated, volturnus, {"options": AssessOptions(start=NOON)}, "has no timestamps"),
        (short, volturnus, {"options": AssessOptions(start=later)}, "no motion from 2026-03-02 12:00:00"),
        (logged, volturnus, {"previous": tmp_path / "undated"}, "had no dates"),
        (logged, volturnus, {"previous": tmp_path}, "no assessment's folder"),
        (logged, volturnus, {"previous": first, "options": AssessOptions(prior_damage=0.1)}, "has the prior damage"),
        (
            logged,
            volturnus,
            {"previous": first, "options": AssessOptions(curves="dnv")},
            "other lines or segments, curves",
        ),
        (logged, load_floater("semisub"), {"previous": first}, "other lines"),
    ):
        with pytest.raises(InputError, match=words):
            moorsense.compute_assessment(record, floater, **settings)
    with pytest.raises(InputError, match="would be replaced"):
        moorsense.assess(logged, volturnus, first, previous=first)
    (first / "carried.npz").write_bytes((first / "carried.npz").read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        moorsense.compute_assessment(logged, volturnus, previous=first)


def test_a_stored_period_of_format_1_is_carried_on(volturnus, tmp_path):
    (tmp_path / "before").mkdir()
    shutil.copy(Path(__file__).parents[1] / "stored/carried-format-1.npz", tmp_path / "before/carried.npz")
    later = dated(simulate(volturnus, SeaState(hs=3, tp=10, wave_from="200 deg"), duration=900), "2026-03-01T12:15:01")
    moorsense.assess([later], volturnus, tmp_path / "after", previous=tmp_path / "before")
    line = summary(tmp_path / "after")["lines"][0]
    assert line["total_damage"] - line["damage"] == pytest.approx(1.392e-7, rel=0.01)
