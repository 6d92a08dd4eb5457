"""Nothing that a user put in a folder is replaced, and nothing is left behind in it."""

import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from support import motion_record

from moorsense import write_record
from moorsense.outputs import MANIFEST, scratch_folder

pytestmark = pytest.mark.usefixtures("cases")
ASSESS = ("assess", "long.csv", "--floater", "md_reversed.dat", "-o", "out")


@pytest.fixture(autouse=True)
def long_enough_to_settle(cases):
    time = np.arange(0, 120, 0.2)
    write_record(motion_record(time, surge=np.sin(0.6 * time)), "long.csv")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (ASSESS, "tension.csv"),
        (ASSESS, "report.html"),
        (("demo", "-o", "out"), "storm.csv"),
        (("demo", "-o", "out"), "summary.json"),
        (("study", "skewness", "-o", "out"), "scores.csv"),
        (("study", "seastate", "-o", "out"), "estimates.csv"),
    ],
)
def test_a_users_file_in_the_folder_is_never_replaced(refused, command, name):
    Path("out").mkdir()
    (own := Path("out", name)).write_text("measured")
    assert f"{own}: this file would be replaced" in refused(*command)
    assert (list(Path("out").iterdir()), own.read_text()) == ([own], "measured")


def test_its_own_files_are_replaced_until_they_are_edited(run, refused):
    assert [run(*ASSESS, "--safety-factor", factor)[0] for factor in (1, 2, 3)] == [0, 0, 0]
    Path("out/notes.txt").write_text("kept")
    with Path("out/events.csv").open("a") as file:
        file.write("checked by the divers\n")
    assert "events.csv: this file would be replaced" in refused(*ASSESS)
    Path("out/events.csv").unlink()
    assert (run(*ASSESS)[0], Path("out/notes.txt").read_text()) == (0, "kept")


def test_a_folder_without_a_manifest_is_known_by_its_report(run, refused):
    run(*ASSESS)
    Path("out", MANIFEST).unlink()
    assert run(*ASSESS)[0] == 0
    Path("out", MANIFEST).unlink()
    os.utime("out/tension.csv", (later := Path("out/report.html").stat().st_mtime + 3600, later))
    assert "tension.csv: this file would be replaced" in refused(*ASSESS)


def test_the_next_run_removes_a_killed_runs_folder_but_not_a_living_ones(run):
    code = "import pathlib, moorsense.outputs as o\nwith o.scratch_folder(pathlib.Path('out')) as s: print(s); input()"
    with subprocess.Popen(
        [sys.executable, "-uc", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as other:
        left = Path(other.stdout.readline().strip())
        (left / "0.npy").write_text("half")
        with scratch_folder(Path("out")):
            assert (left / "0.npy").exists()
        other.kill()
    assert run(*ASSESS)[0] == 0
    assert [path.name for path in Path("out").glob(".*")] == [MANIFEST]


@contextmanager
def room_for(size):
    """Files cannot grow past this, as on a disk that fills up."""
    before, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize(
    ("output", "room"), [("out", 2000), ("out", 200_000), ("t.csv", 2000), ("t.parquet", 2000), ("t.nc", 2000)]
)
def test_a_write_that_lacks_room_names_the_output(run, refused, output, room):
    command = (*(("assess",) if output == "out" else ("tension", "predict")), *ASSESS[1:-1])
    run(*command, f"warm-{output}")  # so that no kernel has to be cached meanwhile
    with room_for(room):
        message = refused(*command, output).splitlines()[-1]
    assert message.startswith(f"moorsense: cannot write {output}: ")
    assert not Path(output).is_file()
    assert list(Path().rglob(".moorsense-????????*")) == list(Path().rglob(MANIFEST))
