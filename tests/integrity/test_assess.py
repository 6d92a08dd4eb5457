import json
import re

import numpy as np
import pandas as pd
import pytest
import rainflow
from support import converged, dated, motion_record, with_lines, with_sensors

import moorsense
from moorsense import AssessOptions, InputError, SeaState, load_floater, read_record, simulate, write_record
from moorsense.integrity.failure.detector import Failure, FailureDetector
from moorsense.integrity.findings.lines import YEAR
from moorsense.integrity.findings.mooring import all_findings
from moorsense.mooring.line_types import Strength
from moorsense.report.assessment.text_tables import overview
from moorsense.tension.tracking.tracked import TrackedMooring

CELLS = ["tension_1", "tension_2", "tension_3"]
ORQ = 21.1 * 185**2 * (44 - 0.08 * 185)  # N


@pytest.fixture
def assess(volturnus, tmp_path):
    def assess(records, floater=volturnus, models=(), workers=None, **options):
        settings = {"models": models, "options": AssessOptions(**options), "workers": workers}
        return moorsense.assess(records, floater, tmp_path / "out", **settings)

    return assess


@pytest.fixture(scope="module")
def motion(storm):
    return storm.drop_vars(CELLS).drop_attrs(deep=False)


def part(record, start, end):
    """With a clock of its own, as in a file."""
    rows = record.sel(time=slice(start, end - 0.01))
    return rows.assign_coords(time=(rows["time"] - start).round(6))


def settled(tension):
    return tension.sel(time=slice(tension["time"][0] + 60, None))


def by_hand(tension):
    return sum(count * (size / ORQ) ** 3 / 316 for size, count in rainflow.count_cycles(tension.values))


def damages(assessment):
    return [line.damage for line in assessment.lines]


def said(assessment):
    return " ".join(verdict.text for verdict in all_findings(assessment))


def test_the_command_against_openfast_and_its_files(motion, storm, run, tmp_path):
    write_record(motion, path := tmp_path / "motion.csv")
    options = ("--safety-factor", 2, "--fatigue-factor", 5, "--prior-damage", "1=0.05", "--watch-circle", 3)
    code, output, _ = run("assess", path, "--floater", "volturnus-s", "-o", out := tmp_path / "out", *options)
    assert (code, "left its watch circle" in output) == (0, True)
    lines = json.loads((out / "summary.json").read_text())["lines"]
    for line, name in zip(lines, CELLS, strict=True):
        assert line["damage"] == pytest.approx(by_hand(settled(storm[name])), rel=0.01)
        assert line["max_tension_kN"] == pytest.approx(settled(storm[name]).max().item() / 1e3, rel=3e-3)
        assert line["utilisation"] == pytest.approx(2 * line["max_tension_kN"] / 22_286, rel=1e-4)
        assert (line["failure"], line["failed_at_s"], line["covered_share"]) == (
            "none",
            None,
            pytest.approx(59 / 60, 1e-3),
        )
    first = lines[0]
    assert (first["life_left_years"], "A fatigue life needs a week of data" in output) == (None, True)
    assert "years" not in output
    assert first["damage_a_year"] == pytest.approx(YEAR * first["damage"] / 3540, rel=1e-3)
    equivalent = first["segments"][0]["equivalent_load_kN"]
    assert 3540 * (1e3 * equivalent / ORQ) ** 3 / 316 == pytest.approx(first["damage"], rel=1e-3)
    for command in ("tension", "seastate"):
        run(command, "predict", path, "--floater", "volturnus-s", "-o", tmp_path / "own.csv")
        tables = (pd.read_csv(file) for file in (out / f"{command}.csv", tmp_path / "own.csv"))
        pd.testing.assert_frame_equal(*tables, check_dtype=False, rtol=1e-6)


def test_dated_files_join_in_any_order_and_overlap_counts_once(motion, assess, tmp_path):
    whole, logs = assess(dated(motion)), tmp_path / "logs"
    for name, span in {"c": (0, 1000), "a": (1000, 2500), "b": (2000, 4000), "inside": (100, 200)}.items():
        write_record(part(dated(motion), *span), logs / f"{name}.csv")
    (logs / "notes.txt").write_text("The gyro was serviced.")
    joined = assess(logs)
    assert damages(joined) == pytest.approx(damages(whole), rel=1e-3)  # the files have seven digits
    assert (joined.covered, joined.cases[0].case.overlap) == pytest.approx((whole.covered, 600))
    assert "1 of 5 files could not be used" in said(joined)
    table = read_record(tmp_path / "out/tension.csv")
    assert (table["timestamp"].values == dated(motion)["timestamp"].values).all()


def test_a_gap_lowers_the_coverage_and_is_charged_at_the_mean_rate(motion, assess):
    line = assess([part(dated(motion), 0, 900), part(dated(motion), 2700, 3600)]).lines[0]
    assert (line.covered_share, line.damage_in_gaps) == pytest.approx((1680 / 3600, line.damage * 1920 / 1680))


def test_undated_files_are_cases_with_weights_and_a_copy_counts_once(motion, assess, tmp_path):
    cases = [part(motion, 0, 600).assign_attrs(source="a"), part(motion, 600, 1800).assign_attrs(source="b")]
    first, second = (assess(case).lines[0] for case in cases)
    assert assess([*cases, cases[0]]).lines[0].damage == pytest.approx(first.damage + second.damage)
    weighted = assess(cases, weights={"a": 0.9, "b": 0.1}).lines[0]
    assert weighted.damage_a_year == pytest.approx(0.9 * first.damage_a_year + 0.1 * second.damage_a_year)
    assert pd.read_csv(tmp_path / "out/tension.csv")["case"].value_counts().to_dict() == {"a": 3000, "b": 6000}


def test_partitions_join_without_a_seam_and_dask_gives_the_same_totals(motion, assess, monkeypatch):
    whole = assess(motion)
    monkeypatch.setattr("moorsense.integrity.archive.partitions._MOST_WINDOWS", 1)
    cut, spread = assess(motion), assess(motion, workers=2)
    assert damages(cut) == pytest.approx(damages(whole), rel=1e-3)
    assert damages(cut) != damages(whole)
    # The kernels may reorder their sums, so two processes agree only to rounding.
    assert damages(spread) == pytest.approx(damages(cut), rel=1e-8)
    for one, other in zip(spread.lines, cut.lines, strict=True):
        assert one.max_tension_kN == pytest.approx(other.max_tension_kN, rel=1e-10)
        assert one.damage_interval == pytest.approx(other.damage_interval, rel=1e-8)


def test_a_healthy_cell_is_used_and_the_estimate_where_it_fails(storm, assess, tmp_path):
    record, time = storm.copy(deep=True), storm["time"].values
    record["tension_1"].values[:] = 1.04 * storm["tension_1"].values
    record["tension_1"].values[5000] = 9e6
    record["tension_2"].values[time > 1800] = 0
    record["tension_3"].values[:] /= 9.81  # in the wrong unit
    found = assess(record)
    assert [line.measured_share for line in found.lines] == pytest.approx([1, 0.5, 0], abs=0.01)
    assert damages(found) == pytest.approx(
        [by_hand(one) for one in (1.04 * storm["tension_1"], storm["tension_2"], settled(storm["tension_3"]))], rel=0.01
    )
    assert found.lines[0].max_tension_kN == pytest.approx(1.04 * storm["tension_1"].max().item() / 1e3)
    assert "load cell of line 2 read near zero" in said(found)
    assert pd.read_csv(tmp_path / "out/tension.csv")["tension_2_measured [kN]"].notna().mean() == pytest.approx(
        0.5, abs=0.01
    )
    assert assess(record, load_cells=False).lines[0].measured_share == 0


def test_after_a_failure_the_damaged_mooring_gives_the_tension(volturnus, assess, tmp_path):
    sea = SeaState(hs=4, tp=9, wave_from=5)
    record = simulate(volturnus, sea, duration=2400, line_breaks={2: 1500}, wind=moorsense.Wind(speed=8, wind_from=5))
    lines = assess(record, load_cells=False).lines
    assert [line.failure for line in lines] == ["none", "found", "none"]
    assert (lines[1].failed_at_s, lines[1].life_left_years) == (pytest.approx(1500, abs=15), None)
    assert lines[1].max_tension_kN == pytest.approx(record["tension_2"].max().item() / 1e3, rel=0.01)
    table = pd.read_csv(tmp_path / "out/tension.csv", index_col=0)
    late = table.loc[1520:]
    assert (len(table), late["flag"].unique().tolist(), late["tension_2 [kN]"].max()) == (12_001, ["damaged"], 0)
    assert late["tension_1 [kN]"].values == pytest.approx(record["tension_1"].sel(time=slice(1520, None)) / 1e3, abs=30)

    measured = assess(record).lines[1]
    assert (measured.failed_at_s, measured.slack_events) == (pytest.approx(1500, abs=1), 0)
    assert measured.damage == pytest.approx(by_hand(record["tension_2"].sel(time=slice(1499.9))), rel=0.01)

    later = record.sel(time=slice(1800, None))
    with pytest.raises(InputError, match="line 2 cannot reach"):
        assess(later, load_cells=False)
    assert [line.max_tension_kN is None for line in assess(later, lost_lines=[2]).lines] == [False, True, False]


@pytest.mark.parametrize("error", [-8, 8])
def test_a_parted_lines_peak_interval_allows_for_the_error_in_its_time(volturnus, assess, monkeypatch, error):
    time = np.arange(0, 600, 0.2)
    record = motion_record(time, surge=25 * np.exp(-(((time - 404) / 12) ** 2)) * np.cos((time - 404) / 5))
    tension = moorsense.predict_tension(record, volturnus)["tension_1"]
    parts_at = 404 if error < 0 else 396
    failure = Failure(lines=(1,), chances={1: 1}, group=(1,), at=parts_at + error, earliest=380, found_at=500)
    monkeypatch.setattr(FailureDetector, "failures", [failure])

    line = assess(record).lines[0]
    true, (low, high) = tension.sel(time=slice(parts_at)).max().item() / 1e3, line.max_tension_interval_kN
    assert abs(line.max_tension_kN / true - 1) > 0.2
    assert low < true < high


def test_a_line_whose_drag_may_be_a_failure_is_not_called_intact(motion, assess, monkeypatch):
    monkeypatch.setattr(TrackedMooring, "may_have_parted", {2})
    found = assess(part(motion, 600, 2400))
    assert [line.failure for line in found.lines] == ["none", "not assessed", "none"]
    assert (found.may_have_failed(2), "a parted line" in found.lines[1].failure_note) == (True, True)


def test_what_a_floater_lacks_is_not_assessed_and_says_what_to_add(motion, volturnus, assess):
    def bare(line, _):
        (segment,) = line.segments_from_anchor
        fields = {"strength": Strength(), "material": None, "nominal_diameter": None, "volume_diameter": 0.333}
        segment = segment.model_copy(update={"type": segment.type.model_copy(update=fields)})
        return line.model_copy(update={"segments_from_anchor": (segment,)})

    found = assess(part(motion, 0, 900), with_lines(volturnus, bare).model_copy(update={"body": None}))
    assert {(line.failure, line.damage, line.utilisation) for line in found.lines} == {("not assessed", None, None)}
    assert all(word in said(found) for word in ("breaking_load", "nominal_diameter", "has no 'body'", "Sea state"))
    assert "No failure" not in said(found)


def test_a_record_too_short_to_watch_is_not_called_intact(motion, assess):
    assert {line.failure for line in assess(part(motion, 0, 200)).lines} == {"not assessed"}


def test_a_model_gives_its_lines_and_only_their_top_segments(motion, volturnus, hybrid, assess):
    def halved(line, _):
        half = line.segments_from_anchor[0].model_copy(update={"length": 425.0})
        return line.model_copy(update={"segments_from_anchor": (half, half)})

    lines = assess(part(motion, 0, 600), with_lines(volturnus, halved), [hybrid]).lines
    assert {line.method for line in lines} == {"hybrid"}
    assert [segment.damage is None for segment in lines[0].segments] == [True, False]


def test_a_sensor_log(storm, volturnus, assess):
    floater, record = with_sensors(volturnus), storm.sel(time=slice(1900))
    found = assess(moorsense.sensor_log(record, floater), floater, load_cells=False)
    assert damages(found) == pytest.approx([by_hand(settled(record[name])) for name in CELLS], rel=0.1)
    assert (found.lines[0].covered_share > 0.96, found.cases[0].seastate.sizes["time"]) == (True, 1)


def test_a_file_in_the_wrong_unit_is_set_aside(motion, assess):
    good, bad = part(motion, 0, 600), part(motion, 600, 1200)
    found = assess([good, bad.assign(surge=bad["surge"].copy(data=1000 * bad["surge"].values))])
    assert (found.lines[0].covered_share, damages(found)) == (pytest.approx(0.45), damages(assess(good)))
    assert "cannot reach" in said(found)


def test_only_the_stretch_that_is_refused_is_lost(motion, assess):
    away = np.interp(motion["time"], [700, 750, 850, 900], [0, 400, 400, 0])
    found = assess(motion.assign(surge=motion["surge"].copy(data=motion["surge"].values + away)).sel(time=slice(2000)))
    assert (found.lines[0].failure != "found", 0.75 < found.lines[0].covered_share < 0.92) == (True, True)


def test_a_file_with_a_hole_of_days_and_one_that_fills_anothers_empty_rows(motion, assess):
    first, late = part(dated(motion), 0, 600), part(motion, 0, 600)
    late = dated(late.assign_coords(time=late["time"] + 2e5 * (late["time"].values > 300)))
    assert assess(late).covered == pytest.approx(600)
    holed = first.assign(surge=first["surge"].where(abs(first["time"] - 300) > 100))
    assert damages(assess([holed, first.isel(time=slice(5, None))])) == pytest.approx(damages(assess(first)))


def test_without_motion_the_cells_are_still_read_and_a_dead_one_is_in_doubt(storm, assess):
    record, time = storm.sel(time=slice(1800)).copy(deep=True), storm["time"].values[:9001]
    record["surge"].values[time > 1000], record["tension_2"].values[time > 1400] = np.nan, 0
    found = assess(record)
    assert [line.failure for line in found.lines] == ["none", "not assessed", "none"]
    assert found.lines[0].damage == pytest.approx(by_hand(record["tension_1"]), rel=1e-3)
    assert ("Nothing is known of the last" in said(found), "dropped to zero" in said(found)) == (True, True)
    assert [row[1] for row in overview(found).rows] == ["none", "not assessed (?)", "none"]


def test_findings_name_the_highest_sea_and_a_limit_that_lies_within_the_doubt(motion, assess):
    lines = assess(motion).lines
    reach = [line.utilisation * line.three_hour_interval_kN[1] / line.max_tension_kN for line in lines]
    assert reach[0] > 1.005 * max(*reach[1:], lines[0].utilisation)
    near, far = (said(assess(motion, safety_factor=share / reach[0])) for share in (1.002, 0.998))
    assert ("Line 1 stayed within its limit, but" in near, "stayed within" in far) == (True, False)
    assert float(re.search(r"highest sea was Hs (\S+) m", near)[1]) == pytest.approx(5.5, rel=0.1)


def test_findings_own_up_to_a_lasting_jump_a_peak_set_aside_and_a_lost_weight(storm, motion, assess, tmp_path):
    record, time = storm.sel(time=slice(1500)).copy(deep=True), storm["time"].values[:7501]
    record["tension_2"].values[:] += 2e6 * np.exp(-(((time - 400) / 4) ** 2))
    record["surge"].values[time > 700] += 8
    assert all(
        words in said(assess(record)) for words in ("jumped and stayed once", "by 8.0 m", "above the peak given")
    )
    (junk := tmp_path / "storm.csv").write_text("lost")
    found = assess([part(motion, 0, 300).assign_attrs(source="calm"), junk], weights={"calm": 0.3, "storm.csv": 0.7})
    assert (found.lines[0].life_left_years, "only 30 % of the probability" in said(found)) == (None, True)


def test_a_model_of_other_lines_is_refused(motion, hybrid, assess):
    with pytest.raises(InputError, match="fitted for other lines"):
        assess(motion, load_floater("semisub"), [hybrid])


def test_slack_and_snap_are_counted(assess):
    time = np.arange(0, 160, 0.1)
    found = assess(motion_record(time, surge=20 + 6 * np.sin(time * 2 * np.pi / 10) * (time / 20).clip(max=1)))
    assert 8 <= found.lines[0].snap_events <= found.lines[0].slack_events <= 11


def test_a_slack_line_has_the_fatigue_of_a_converged_one(assess):
    semisub, time = load_floater("semisub"), np.arange(0, 200, 0.2)
    floater = semisub.model_copy(
        update={"mooring": semisub.mooring.with_lines(semisub.mooring.lines[:1]), "body": None}
    )
    record = motion_record(time, surge=35 + 2 * np.sin(0.5 * time), heave=1.5 * np.cos(0.45 * time))

    fine = settled(converged(record, floater, is_rounded=False)["tension_1"])
    counted = assess(record, floater).lines[0].segments[-1].damage * (21.1 * 250**2 * 24 / ORQ) ** 3
    assert counted == pytest.approx(by_hand(fine), rel=0.1)  # its mesh was chosen for three times this H


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("absent.csv",), "no such file or folder"),
        (("logs/notes.txt",), "notes.txt: the file has no rows"),
        (("logs", "-o", "logs"), "among the records"),
        (("logs/tension.csv", "-o", "logs"), "would replace an input"),
        (("logs", "--weight", "tension.csv=0.5"), "add up to 0.5"),
        (("logs", "--weight", "other.csv=1"), "0 of the files"),
        (("logs", "--prior-damage", "4=0.1"), "no line 4"),
        (("logs", "--prior-damage", "much"), "N=D"),
        (("logs", "--safety-factor", "0.5"), "safety_factor"),
    ],
)
def test_a_mistake_exits_2_with_its_cause(run, motion, tmp_path, arguments, message):
    write_record(part(motion, 0, 20), "logs/tension.csv")
    (tmp_path / "logs/notes.txt").write_text("The gyro was serviced.")
    code, _, errors = run("assess", "--floater", "volturnus-s", "-o", "out", *arguments)
    assert (code, message in errors, list(tmp_path.glob("out/*"))) == (2, True, [])
