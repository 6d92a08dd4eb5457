"""A stored model tells the motion of its own floater from that of another."""

import pytest
from support import noisy

import moorsense
from moorsense import InputError, SeaState, load_floater
from moorsense.checks.known_floater import KnownFloater

SEA = SeaState(hs=4, tp=10, spreading=10, wave_from="150 deg")


@pytest.fixture(scope="module")
def stored(storm, volturnus, tmp_path_factory):
    path = tmp_path_factory.mktemp("known") / "own.model"
    moorsense.fit_tension([storm], floater=volturnus, method="lstm", until=1200, epochs=1).save(path)
    return path


@pytest.mark.parametrize(("name", "is_other"), [("volturnus-s", False), ("semisub", True), ("fpso", True)])
def test_predict_says_so_when_the_motion_is_anothers(stored, run, tmp_path, name, is_other):
    record = moorsense.simulate(load_floater(name), SEA, duration=1800, mooring="quasi-static")
    moorsense.write_record(noisy(record).drop_vars("draft", errors="ignore"), path := tmp_path / "motion.csv")
    code, output, errors = run("tension", "predict", path, "--model", stored, "-o", tmp_path / "tension.csv")
    assert code == 0
    assert (f"--floater {name}" in output + errors) == is_other, output + errors


def test_assess_refuses_the_model_of_another_hull(stored, refused, storm, tmp_path):
    moorsense.write_record(storm, path := tmp_path / "storm.csv")
    errors = refused("assess", path, "--floater", "semisub", "--model", stored, "-o", tmp_path / "out")
    assert "fitted for volturnus-s, whose RAOs are not those of semisub" in errors


def test_another_panel_code_is_the_same_hull(reference, volturnus):
    known = KnownFloater.of(volturnus)
    known.check_is(load_floater("volturnus-s", hydro=reference / "volturnus-s/volturnus-s"))
    with pytest.raises(InputError, match="not those of fpso"):
        known.check_is(load_floater("fpso"))
