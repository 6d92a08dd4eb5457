"""What the program does to start quickly."""

import gc
import os
import sys
from unittest.mock import Mock

import numba
import pytest

import moorsense
from moorsense import cli
from moorsense.cli.warming import warming


def test_the_program_prints_its_version_and_hides_only_dasks_arrays(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["moorsense", "--version"])
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    monkeypatch.setattr(cli, "gc", Mock(gc))
    with pytest.raises(SystemExit, match="0"):
        cli.run()
    assert capsys.readouterr().out == f"{moorsense.__version__}\n"
    assert sys.meta_path[0].find_spec("dask.config") is None
    with pytest.raises(ModuleNotFoundError):
        sys.meta_path[0].find_spec("dask.array")


@pytest.mark.parametrize(
    ("line", "given", "threads"), [("assess", None, "1"), ("assess", "4", "4"), ("floater build", None, None)]
)
def test_linear_algebra_gets_one_thread_but_in_the_panel_method(monkeypatch, line, given, threads):
    monkeypatch.setattr(sys, "argv", ["moorsense", *line.split(), "--help"])
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    monkeypatch.setattr(os, "environ", {"OPENBLAS_NUM_THREADS": given} if given else {})
    monkeypatch.setattr(cli, "gc", Mock(gc))
    with pytest.raises(SystemExit, match="0"):
        cli.run()
    assert os.environ.get("OPENBLAS_NUM_THREADS") == threads


@pytest.mark.parametrize(("command", "compiles", "helpers"), [("assess", 2, 1), ("assess", 0, 0), ("inspect", 1, 0)])
def test_one_helper_starts_at_the_first_compilation_and_ends_with_the_command(monkeypatch, command, compiles, helpers):
    monkeypatch.setattr("subprocess.Popen", start := Mock())
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    with warming(command):
        for _ in range(compiles):
            numba.njit(lambda: 1)()
        assert (start.call_count, start.return_value.terminate.call_count) == (helpers, 0)
    assert start.return_value.terminate.call_count == helpers
