"""The tracker on exact summaries of a hull in changing weather, and through `assess` on simulated motion."""

import json

import numpy as np
import pandas as pd
import pytest
from support import noisy
from tracking import course, tracked as simulated_month

import moorsense
from moorsense import InputError, SeaState, load_floater, make_record, write_floater
from moorsense.mooring.statics.lines import StaticLine
from moorsense.records.channels import MOTIONS
from moorsense.tension.calibration.adjustments import ANCHOR, LENGTH, adjusted_mooring
from moorsense.tension.tracking.statics import MooringStatics, readings_of
from moorsense.tension.tracking.summaries import Summaries
from moorsense.tension.tracking.tracker import MooringTracker
from moorsense.tension.tracking.wording import code_of, text_of

DAY, WINDOWS = 86_400, 240
TIME = 3 * 3600.0 * np.arange(WINDOWS)
STEP, RAMP = 1.0 * (TIME > 14 * DAY), np.clip((TIME - 4 * DAY) / (22 * DAY), 0, 1)
SEA = SeaState(hs=4, tp=10, spreading=10, wave_from="180 deg")


def with_change(floater, lines, **values):
    mooring = floater.mooring
    for line in lines:
        mooring = adjusted_mooring(mooring, line, {{"anchor": ANCHOR}.get(key, key): v for key, v in values.items()})
    return floater.model_copy(update={"mooring": mooring})


def month(floater, sensors, *, changed=None, share=STEP, error=0.0, seed=0):
    """Track a month in which the hull wanders by 4 m, and the mooring turns into the `changed` one."""
    random, described = np.random.default_rng(seed), MooringStatics(floater.mooring)
    poses = np.pad(4 * random.normal(size=(WINDOWS, 2)), ((0, 0), (0, 4)))
    true = MooringStatics((changed or floater).mooring)
    readings, slopes = (
        (1 - share[:, np.newaxis]) * of(described) + share[:, np.newaxis] * of(true)
        for of in (lambda lines: readings_of(lines.forces(poses)), lambda lines: lines.slopes(poses))
    )
    has_sensor, nil = np.where(np.isin(range(readings.shape[1]), sensors), 1, np.nan), np.zeros(WINDOWS)
    summaries = Summaries(
        time=TIME,
        pose=poses,
        **dict.fromkeys(("spread", "tilt_spread", "position_error", "level_error"), nil),
        readings=has_sensor * (readings * (1 + 0.002 * random.normal(size=readings.shape)) + error),
        slopes=has_sensor * slopes * (1 + 0.05 * random.normal(size=slopes.shape)),
        **dict.fromkeys(("reading_errors", "slope_errors"), 0 * readings),
        **dict.fromkeys(("wind", "current"), nil + np.nan * 1j),
    )
    tracker = MooringTracker(floater.installation, None)
    return tracker.track(tracker.residuals(summaries, make_record(TIME, {})))


@pytest.mark.parametrize("seed", range(4))
def test_a_sound_month_has_no_change_and_its_trends_cover_nil(volturnus, seed):
    tracked = month(volturnus, range(6), seed=seed)
    assert tracked.changes == ()
    for figure in (tracked.trends.length, tracked.trends.weight, tracked.trends.stiffness):
        assert (np.abs(figure[..., 0]) < 1.645 * figure[..., 1]).all()
    assert tracked.trends.length[..., 1].max() < 1


@pytest.mark.parametrize("sensors", [range(3), range(3, 6)], ids=["cells", "inclinometers"])
def test_an_anchor_that_drags_is_found_timed_and_written_into_the_floater(volturnus, sensors):
    true = with_change(volturnus, [2], anchor=-10)
    tracked = month(volturnus, sensors, changed=true)
    (change,) = tracked.changes
    assert (code_of(change, tracked), change.lines, change.size) == (
        "model-anchor-drag",
        (2,),
        pytest.approx(10, abs=0.5),
    )
    assert (change.start, change.end) == pytest.approx((14 * DAY, 14 * DAY), abs=0.3 * DAY)
    assert text_of(change, tracked, lambda _: "March").startswith(
        "Anchor 2 has moved about 10 m towards the hull since"
    )
    assert tracked.floater(volturnus).mooring.lines[1].anchor == pytest.approx(true.mooring.lines[1].anchor, abs=0.5)
    assert tracked.trends.length[[0, -1], 1, 0] == pytest.approx([0, 10], abs=0.7)


def test_a_long_drag_is_one_change_from_the_motion_alone():
    (change,) = simulated_month("volturnus-s", 0, (), [((2,), ANCHOR, -50)], share=course(14, 0)).changes
    assert (change.kind, change.lines, change.size) == ("anchor-drag", (2,), pytest.approx(50, rel=0.25))


@pytest.mark.parametrize(
    ("drag", "sensors", "due"), [(50, range(3, 6), {2}), (50, range(3), set()), (10, range(3, 6), set())]
)
def test_a_long_drag_may_be_a_parted_line_unless_its_load_cell_reads_a_load(volturnus, drag, sensors, due):
    tracked = month(volturnus, sensors, changed=with_change(volturnus, [2], anchor=-drag))
    (change,) = tracked.changes
    assert (change.kind, tracked.may_have_parted) == ("anchor-drag", due)
    assert ("has parted" in text_of(change, tracked, str)) == bool(due)


def test_the_creep_of_all_ropes_is_one_change():
    fpso = load_floater("fpso")
    rope = sum(one.length for one in fpso.mooring.lines[0].segments_from_anchor if not one.type.is_steel)
    crept = with_change(fpso, range(1, 19), **{LENGTH: 0.005 * rope})
    (change,) = month(fpso, [0, 6, 11, 15], changed=crept, share=RAMP).changes
    assert (change.kind, len(change.lines), change.size) == ("creep", 18, pytest.approx(0.005, rel=0.15))


def test_growth_is_told_from_shorter_lines(volturnus):
    grown = with_change(volturnus, [1, 2, 3], weight=0.08)
    (change,) = month(volturnus, range(3), changed=grown, share=RAMP).changes
    assert (change.kind, change.size) == ("growth", pytest.approx(0.08, rel=0.15))


def test_a_cell_that_drifts_is_blamed_beside_a_line_that_is_hauled_in(volturnus):
    drift = np.outer(RAMP, [120e3, 0, 0, 0, 0, 0])
    tracked = month(volturnus, range(3), changed=with_change(volturnus, [3], length=-4), error=drift)
    found = {code_of(change, tracked): (change.lines, change.size) for change in tracked.changes}
    assert found == {
        "input-load-cell-drift": ((1,), pytest.approx(120e3, rel=0.15)),
        "model-re-tensioning": ((3,), pytest.approx(-4, rel=0.15)),
    }


@pytest.fixture(scope="module")
def dragging(volturnus):
    """Anchor 2 drags 25 m in the five minutes from 1,500 s."""
    moved = with_change(volturnus, [2], anchor=-25)
    before, after = (moorsense.simulate(one, SEA, duration=3000, seed=1) for one in (volturnus, moved))
    share = ((before["time"] - 1500) / 300).clip(0, 1)
    return before.assign(
        {name: before[name].copy(data=(1 - share) * before[name] + share * after[name]) for name in before}
    )


@pytest.mark.parametrize("has_cells", [True, False])
def test_assess_names_the_anchor_and_its_tension_follows(dragging, volturnus, tmp_path, has_cells):
    found = moorsense.assess(dragging if has_cells else dragging[list(MOTIONS)], volturnus, tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    (change,) = summary["changes"]
    assert (summary["findings"][0]["code"], change["lines"]) == ("model-anchor-drag", [2])
    assert (change["size"], change["unit"]) == (pytest.approx(25, rel=0.1), "m")
    assert [line.failure for line in found.lines] == 3 * ["none"]
    assert found.lines[1].max_tension_kN == pytest.approx(dragging["tension_2"].max().item() / 1e3, rel=0.04)
    assert pd.read_csv(tmp_path / "trends.csv").query("line == 2")["length [m]"].iloc[-1] == pytest.approx(25, rel=0.1)
    later = dragging.sel(time=slice(2000, None))
    (score,) = moorsense.evaluate_tension(
        [later.drop_vars(["tension_1", "tension_3"])],
        floater=load_floater(tmp_path / "tracked.yaml"),
        methods=["physics"],
    ).scores
    assert score.rmse_kN < 30


def test_evaluate_gives_the_verdict_of_assess(dragging, volturnus, run, tmp_path):
    moorsense.write_record(dragging, path := tmp_path / "drag.csv")
    (change,) = json.loads(run("tension", "evaluate", path, "--floater", "volturnus-s", "--json")[1])["changes"]
    assert change["code"] == "model-anchor-drag"
    assert change["text"] in " ".join(
        run("assess", path, "--floater", "volturnus-s", "-o", tmp_path / "out")[1].split()
    )


def test_sound_cells_overrule_lines_that_are_described_30_m_too_long(storm, volturnus, tmp_path):
    found = moorsense.assess(noisy(storm), with_change(volturnus, [1, 2, 3], length=30), tmp_path)
    (change,) = found.cases[0].tracked.changes
    assert (change.kind, change.lines, change.size) == ("length", (1, 2, 3), pytest.approx(-30, abs=1))
    for line in found.lines:
        assert line.max_tension_kN == pytest.approx(storm[f"tension_{line.line}"].max().item() / 1e3, rel=0.005)
        assert (line.measured_share, line.failure) == (pytest.approx(1, abs=0.02), "none")


@pytest.mark.parametrize(("gain", "reported"), [(0.92, 1), (1.08, 1.08)])
def test_where_the_data_cannot_tell_the_higher_tension_is_given(storm, volturnus, tmp_path, gain, reported):
    record = storm[list(MOTIONS)].assign(tension_1=gain * storm["tension_1"].drop_attrs())
    found = moorsense.assess(record, volturnus, tmp_path)
    first = json.loads((tmp_path / "summary.json").read_text())["findings"][0]
    assert (first["code"], "cannot tell" in first["text"]) == ("model-or-sensor", True)
    assert found.lines[0].max_tension_kN == pytest.approx(reported * storm["tension_1"].max().item() / 1e3, rel=0.005)


def test_the_balance_of_loads_shows_a_current_and_a_measured_wind_sharpens_it(volturnus):
    weather = {
        "current": moorsense.Current(speed=1, current_to="60 deg"),
        "wind": moorsense.Wind(speed=14, wind_from=3),
    }
    motion = moorsense.simulate(volturnus, SEA, duration=1800, mooring="quasi-static", **weather)[list(MOTIONS)]
    wind = {
        name: ("time", np.full(motion.sizes["time"], value))
        for name, value in (("wind_speed", 14.0), ("wind_from", 3.0))
    }
    alone, helped = (
        moorsense.compute_assessment(one, volturnus).cases[0].tracked.currents for one in (motion, motion.assign(wind))
    )
    assert helped.velocity.mean() == pytest.approx(np.exp(-1j * np.radians(60)), abs=0.15)
    assert helped.error.mean() < alone.error.mean()


def with_pretension(floater, folder, pretension):
    write_floater(with_change(floater, [1], length=6), path := folder / "drawn.yaml")
    text = path.read_text().replace("  - fairlead:", f"  - pretension: {pretension}\n    fairlead:", 1)
    path.write_text(text[: text.index("tolerance:")] + text[text.index("body:") :])
    return load_floater(path)


def test_a_measured_pretension_gives_the_length_and_narrows_the_interval(volturnus, storm, tmp_path):
    solved = with_pretension(volturnus, tmp_path, f"{StaticLine(volturnus.mooring).pretension / 1e3} kN")
    assert solved.mooring.lines[0].length == pytest.approx(850, abs=1e-3)
    write_floater(solved, tmp_path / "again.yaml")
    assert load_floater(tmp_path / "again.yaml").mooring.lines[0].length == pytest.approx(
        solved.mooring.lines[0].length
    )
    result = moorsense.predict_tension(storm.sel(time=slice(0, 400)), solved)
    first, second = ((result[f"tension_{n}_high"] - result[f"tension_{n}_low"]).mean() for n in (1, 2))
    assert first < 0.3 * second


def test_a_pretension_in_the_wrong_unit_is_refused(volturnus, tmp_path):
    with pytest.raises(
        InputError, match=r"line 1 has a pretension of 2,1.. kN as it is described.*unit of `pretension`"
    ):
        with_pretension(volturnus, tmp_path, "2437 N")
