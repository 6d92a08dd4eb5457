"""A slice of the fault matrix, on our own simulator: each case ends right, or with its cause named."""

import runpy
from pathlib import Path

import pytest

from moorsense.checks.doubts import CheckResult
from moorsense.checks.motion import MotionChecks

SLICE = {
    "volturnus-s-b/upsampled": "right",
    "volturnus-s-b/position-1-s-late": "named",
    "volturnus-s-current/filtered-noise": "right",
    "volturnus-s-current/z-down": "named",
    "volturnus-s-current/shift-15-m": "named",
    "volturnus-s-parted/clean": "right",
    "volturnus-s-a/cell-noisy": "right",
    "volturnus-s-a/cell-gain": "right",
    "volturnus-s-a/lines-30-m-too-long": "right",
    "volturnus-s-dragged/anchor-by-cells": "right",
    "volturnus-s-parted/high-passed": "named",
    "volturnus-s-parted/radians": "named",
}


@pytest.fixture(scope="module")
def matrix():
    return runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/field_faults.py"))["main"]


def test_each_case_is_right_or_named_and_a_second_call_resumes(matrix, tmp_path, capsys, monkeypatch):
    assert matrix([str(tmp_path), *SLICE]) == 0, capsys.readouterr().out
    table = capsys.readouterr().out
    assert dict(row.split()[:2] for row in table.splitlines() if "/" in row) == SLICE
    monkeypatch.delattr(MotionChecks, "check")
    assert (matrix([str(tmp_path), *SLICE]), capsys.readouterr().out) == (0, table)


def test_a_fault_that_nothing_names_fails_the_matrix(matrix, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(MotionChecks, "check", lambda *_: CheckResult())
    assert matrix([str(tmp_path), "volturnus-s-current/z-down"]) == 1
    assert "NEITHER" in capsys.readouterr().out
