"""The manual's commands and Python run, and the tutorials print what they show."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from live import fitted_out
from manual_pages import PAGES, ROOT, follow, is_shown, parse, steps_of
from support import dated

import moorsense

TUTORIALS = [page for page in PAGES if page.parent.name == "tutorials"]
STUDIES = [page for page in PAGES if page.stem.endswith("-study")]
"""tests/cli/test_every_command.py runs their commands, with a quick budget."""
GUIDES = [page for page in PAGES if page not in TUTORIALS + STUDIES]


def named(page):
    return page.stem


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=named)
def test_every_block_parses_and_every_script_that_is_named_exists(page):
    for step in steps_of(page):
        parse(step)
    for script in re.findall(r"\b(?:benchmarks|examples|tests)/[\w/]+\.py", page.read_text()):
        assert (ROOT / script).is_file()


def test_an_output_may_differ_from_the_manual_only_a_little():
    printed = "RESULT  The peak was 5,083 kN, and the damage 7.93e-06."
    assert is_shown("RESULT The peak was 5,100 kN, and ...", printed)
    assert not is_shown("RESULT The peak was 5,600 kN", printed)
    assert not is_shown("the damage 7.93e-05", printed)
    assert not is_shown("ACT The peak was", printed)


@pytest.mark.manual
@pytest.mark.parametrize("page", TUTORIALS, ids=named)
def test_a_tutorial_prints_what_it_shows(page):
    for step, printed in follow(steps_of(page)):
        assert step.shown or not printed, step.text
        assert [line for line in step.shown.splitlines() if not is_shown(line, printed)] == [], printed


@pytest.fixture(scope="module")
def readers_files(tmp_path_factory, volturnus):
    """The files that the guides take a reader to have."""
    folder, sea = tmp_path_factory.mktemp("reader"), moorsense.SeaState(hs=4, tp=10, spreading=10, wave_from="200 deg")
    storm, sensors = moorsense.simulate(volturnus, sea, duration=3700), fitted_out(volturnus)
    short = storm.sel(time=slice(0, 1800))
    moorsense.init_floater(folder / "my.yaml", like="volturnus-s")
    moorsense.write_floater(sensors, folder / "sensors.yaml")
    moorsense.write_record(moorsense.sensor_log(short, sensors), folder / "log.csv")
    moorsense.write_record(short.drop_vars(["tension_2", "tension_3"]), folder / "storm.csv")
    moorsense.write_record(short.drop_vars(["tension_1", "tension_2", "tension_3"]), folder / "motion.csv")
    (folder / "logs").mkdir()
    stamps = dated(storm)["timestamp"] - pd.Timedelta(hours=12.5)
    moorsense.write_record(dated(storm).assign_coords(timestamp=stamps), folder / "logs/storm.csv")
    (folder / "buoy.csv").write_text("timestamp,hs [m],tp [s]\n2026-02-28T23:45:00Z,4,10\n2026-03-01T00:15:00Z,4,10\n")
    (folder / "site.csv").write_text("hs [m],tp [s],wave_from [deg]\n2,9,180\n3,11,150\n")
    (folder / "tide.csv").write_text("time [s],water_level [m]\n0,0.1\n1800,0.2\n")
    (folder / "path.txt").write_text("".join(f"{row} 0.1 0 {row % 2}\n" for row in range(9)))
    return folder


@pytest.mark.manual
@pytest.mark.parametrize("page", GUIDES, ids=named)
def test_a_guides_commands_run(page, readers_files, tmp_path, monkeypatch, request):
    monkeypatch.chdir(shutil.copytree(readers_files, tmp_path / "work"))
    steps = steps_of(page)
    if page.stem == "other-programs":
        reference = request.getfixturevalue("reference")
        Path("turbine.outb").symlink_to(reference / "operating/operating.outb")
        for step in steps:
            step.text = step.text.replace("turbine.fst", str(next((reference / "iea-15-deck").rglob("*Semi.fst"))))
    expected = [step for step in steps if step.language in ("sh", "python") and not step.note.startswith("only parsed")]
    assert [step for step, _ in follow(steps)] == expected
