"""Floater files as engineers have them. Tensions are those of the closed-form catenary of the mooring that is meant."""

import json
import re
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from moorsense import InputError, load_floater, load_monitor_config
from moorsense.hydro.wamit import read_wamit
from moorsense.mooring.statics.lines import pretensions
from moorsense.ocean.water import Water

pytestmark = pytest.mark.usefixtures("cases")


def edited(name, old, new):
    text = Path(name).read_text()
    assert old in text
    (path := Path(f"edited{Path(name).suffix}")).write_text(text.replace(old, new), encoding="utf-8")
    return path


def pretension(path):
    return pretensions(load_floater(path).mooring)[0][-1, 1] / 1e3


@pytest.mark.parametrize(
    ("name", "kilonewtons"),
    [
        ("md_waterdepth.dat", 2482),
        ("md_hawser_depth.dat", 80.2),
        ("md_body_offset.dat", 561),
        ("md_v1_ten_columns.dat", 561),
        ("md_trailing_section.dat", 561),
        ("md_point_prefix.dat", 2436),
        ("md_six_segments.dat", 4649),
        ("format_quoted.yaml", 547),
    ],
)
def test_floater_show_gives_the_pretension(run, name, kilonewtons):
    row = re.search(r"^1 .* (\S+) +\S+$", run("floater", "show", name)[1], re.MULTILINE)
    assert float(row[1]) == pytest.approx(kilonewtons, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("md_hawser_no_depth.dat", "the water depth is not given"),
        ("md_basin_no_depth.dat", "the water depth is not given"),
        ("map_input.dat", "input file of MAP++"),
        ("yaml11.yml", "General: UnitsSystem must be"),
    ],
)
def test_an_unsupported_file_is_refused_by_name_and_without_a_librarys_warning(refused, name, words):
    with warnings.catch_warnings(record=True, action="always") as raised:
        assert words in refused("floater", "show", name)
    assert [str(warning.message) for warning in raised if "yaml" in warning.category.__module__] == []


def test_a_points_layout_follows_from_its_columns():
    clump = load_floater(edited("md_twelve_columns.dat", "-5e5", "0")).mooring.lines[0].segments_from_anchor[0]
    assert (clump.attachment.drag_area, clump.attachment.added_mass) == (8, 1)
    with pytest.raises(InputError, match="has 11 columns"):
        load_floater(edited("md_twelve_columns.dat", "-5e5 ", ""))


def test_a_guessed_depth_is_always_said(run):
    path = edited("md_reversed.dat", "200 WtrDpth", "")
    note = "The water depth is not given, and is taken from the anchors: 200 m"
    assert note in run("floater", "show", path)[1]
    assert run("tension", "predict", "still.csv", "--floater", path, "-o", "t.csv")[2].count(note) == 1
    run("assess", "still.csv", "--floater", path, "-o", "out")
    assert note in Path("out/report.html").read_text()


def test_a_turned_body_carries_its_points_round():
    path = edited("md_body_offset.dat", "1 Coupled 0 0 -8 0 0 0", "1 Coupled 0 0 -8 0 0 90")
    assert load_floater(path).mooring.lines[0].fairlead == (0, -30, -12)


def test_a_section_that_changes_the_physics_is_refused_even_after_the_end():
    with pytest.raises(InputError, match="failure conditions are not supported"):
        load_floater(edited("md_trailing_section.dat", "PLOTTING", "FAILURE"))


def test_a_line_written_from_its_fairlead_has_that_tension_in_anchten(run):
    still = pd.read_csv("still.csv").assign(**{"FAIRTEN1 [kN]": 1350.0, "ANCHTEN1 [kN]": 2436.4})
    still.to_csv("run.csv", index=False)
    run("floater", "init", "--like", "md_reversed.dat", "-o", "copy.yaml")
    for floater in ("md_reversed.dat", "copy.yaml"):
        output = run("tension", "evaluate", "run.csv", "--floater", floater, "--method", "quasi-static", "--json")[1]
        assert json.loads(output)["scores"][0]["rmse_kN"] < 0.1


def test_a_force_on_a_point_acts():
    """MoorPy gives the same for a clump of that weight."""
    assert pretensions(load_floater("md_twelve_columns.dat").mooring)[0][-1, 1] == pytest.approx(3_091_756, rel=1e-5)


def test_a_coarse_mesh_never_gives_a_wrong_tension(run, refused):
    assert run("tension", "predict", "still.csv", "--floater", "md_six_segments.dat", "-o", "t.csv")[0] == 0
    assert pd.read_csv("t.csv")["tension_1 [kN]"].to_numpy() == pytest.approx(4649, rel=1e-3)
    run("floater", "init", "--like", "md_six_segments.dat", "-o", "own.yaml")
    coarse = edited("own.yaml", "length: 4040.0", "length: 4040.0, elements: 3")
    assert "3 elements is too coarse" in refused("tension", "predict", "still.csv", "--floater", coarse, "-o", "t.csv")


@pytest.mark.parametrize("mass", ["40 mt", "40 MT"])
def test_a_clump_weight_in_metric_tonnes(mass):
    two = f"length: 500\n          attachment: {{mass: {mass}}}\n        - {{type: chain, length: 120.5}}"
    line = load_floater(edited("format_quoted.yaml", "length: 620.5", two)).mooring.lines[0]
    assert line.segments_from_anchor[0].attachment.mass == pytest.approx(40_000)


def test_a_choice_in_any_letter_case():
    line = load_floater(
        edited("format_quoted.yaml", "studless", "Studless\n      strength: {grade: r3s}")
    ).mooring.lines[0]
    assert (line.segments_from_anchor[0].type.material, line.segments_from_anchor[0].type.strength.grade) == (
        "studless",
        "R3S",
    )


def test_a_name_that_the_terminal_cannot_show(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    command = [sys.executable, "-m", "moorsense", "floater", "show", edited("format_quoted.yaml", "North", "Sør")]
    assert subprocess.check_output(command).startswith(rb"S\xf8r Bank: 150 m")


def test_only_a_later_format_calls_for_an_upgrade(refused):
    assert "Upgrade moorsense" in refused("floater", "show", edited("format_quoted.yaml", '"1"', "2"))
    assert "Write format: 1" in refused("floater", "show", edited("format_quoted.yaml", '"1"', "v1"))
    Path("monitor.yaml").write_text('format: "1"\nfloater: fpso\nsources: [{udp: 0}]')
    assert load_monitor_config("monitor.yaml").format == 1


def wamit(root, length_scale=1.0):
    return read_wamit(Path(root), water=Water(depth=200), length_scale=length_scale, includes_weight=False)


def test_wamit_files_in_rad_per_second_are_refused():
    assert wamit("hull_period").frequency[0] == pytest.approx(0.2)
    with pytest.raises(InputError, match=r"rad/s.*IPEROUT"):
        wamit("hull_omega")


@pytest.mark.parametrize("root", ["volturnus-s/volturnus-s", "mss-wamit/fpso", "mss-wamit/tanker", "mss-wamit/semisub"])
@pytest.mark.parametrize("scale", [1, 70])
def test_published_hulls_are_told_apart_by_their_first_column_at_any_scale(reference, root, scale):
    def rewritten(first_column):
        for suffix in (".1", ".3"):
            rows = (line.split() for line in (reference / f"{root}{suffix}").read_text().splitlines())
            rows = [row for row in rows if row and "WAMIT" not in row and float(row[0]) > 0]
            lines = (" ".join([str(first_column(float(row[0]) / scale**0.5)), *row[1:]]) for row in rows)
            Path(f"hull{suffix}").write_text("\n".join(lines))
        Path("hull.hst").write_bytes((reference / f"{root}.hst").read_bytes())
        return "hull"

    assert len(wamit(rewritten(lambda period: period), 1 / scale).frequency) > 10
    with pytest.raises(InputError, match="IPEROUT"):
        wamit(rewritten(lambda period: 2 * np.pi / period), 1 / scale)


def test_without_capytaine_only_computing_a_hull_is_refused(run, refused, monkeypatch):
    monkeypatch.setattr("moorsense.hydro.meshing.find_spec", lambda name: None)
    assert run("floater", "show", "semisub")[0] == 0
    run("floater", "init", "-o", "own.yaml")
    assert "needs Capytaine" in refused("floater", "build", "own.yaml")
