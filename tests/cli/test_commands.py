import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from moorsense import write_record
from moorsense.records.channels import MOTIONS
from moorsense.records.frames import hull_points
from moorsense.records.record import motions_of

PREDICT = ("tension", "predict", "motion.csv", "-o", "out.csv")
BUILT_IN = ("--floater", "volturnus-s")


@pytest.fixture(autouse=True)
def folder(tmp_path, storm):
    write_record(storm.sel(time=slice(100, 500)), "motion.csv")
    return tmp_path


def test_inspect(run):
    summary = json.loads(run("inspect", "motion.csv", "--json")[1])
    assert (summary["rows"], summary["rate_hz"], summary["gaps"]) == (2001, 5, [])
    assert {"name": "pitch", "unit": "deg", "skewness_class": "symmetric"}.items() <= summary["channels"][4].items()
    assert "2,001 rows at 5 Hz, 100 to 500 s" in run("inspect", "motion.csv")[1]


def test_floater_list_and_show(run):
    assert "volturnus-s" in run("floater", "list")[1]
    assert " 2436." in run("floater", "show", "volturnus-s")[1]
    assert Path("volturnus-s.floater.html").read_text().count("Wave period [s]") == 6


def test_predict_writes_the_promised_columns_on_the_inputs_time_base(run):
    code, output, _ = run(*PREDICT, *BUILT_IN)
    result, motion = pd.read_csv("out.csv"), pd.read_csv("motion.csv")
    assert (code, "by physics (delay 4.8 s)" in output) == (0, True)
    intervals = [f"tension_{line}_{end} [kN]" for line in (1, 2, 3) for end in ("low", "high")]
    assert list(result) == ["time [s]", "tension_1 [kN]", "tension_2 [kN]", "tension_3 [kN]", *intervals, "flag"]
    assert result["time [s]"].equals(motion["time [s]"])
    np.testing.assert_allclose(result["tension_1 [kN]"][500:], motion["tension_1 [kN]"][500:], atol=5)


def test_a_reference_point_is_undone_and_echoed(run, storm):
    point, record = np.array([30.0, 5, 40]), storm.sel(time=slice(100, 500))
    there = hull_points(motions_of(record), [point])[:, 0] - point
    write_record(record.assign({name: ("time", there[:, i]) for i, name in enumerate(MOTIONS[:3])}), "motion.csv")
    assert "30, 5, 40 m" in run(*PREDICT, *BUILT_IN, "--reference-point", "30,5,40")[1]
    result = pd.read_csv("out.csv")
    np.testing.assert_allclose(result["tension_1 [kN]"][500:], record["tension_1"][500:] / 1e3, atol=5)
    assert set(result["reference_point_z [m]"]) == {40}


def test_a_bare_file_with_timestamps(run, folder):
    (folder / "motion.csv").write_text("2026-01-31T12:00:00Z,0\n2026-01-31T12:00:01Z,\n2026-01-31T12:00:02Z,100\n")
    reading = ("--map", "time=1,surge=2", "--unit", "surge=cm", "--zero", "sway,heave,roll,pitch,yaw")
    assert run(*PREDICT, *BUILT_IN, "--method", "quasi-static", *reading)[0] == 0
    rows = (folder / "out.csv").read_text().splitlines()
    assert rows[1].startswith("0.0,2026-01-31T12:00:00.000000+0000,2436.3")
    assert rows[2] == "1.0,2026-01-31T12:00:01.000000+0000,,,,gap"


def test_fit_then_evaluate(run, folder):
    for method in ("lstm", "lstm-boxcox"):
        code, _, errors = run("tension", "fit", "motion.csv", "--method", method, "--epochs", 1, "-o", method)
        assert (code, f"Fitting {method}" in errors) == (0, True)
    arguments = ("tension", "evaluate", "motion.csv", "--model", "lstm", "lstm-boxcox", "--from", 300)
    scores = json.loads(run(*arguments, "--json", "--report", "report.html")[1])["scores"]
    assert [(s["method"], s["baseline"], s["rows"]) for s in scores[:2]] == [
        ("lstm", "lstm", 1001),
        ("lstm-boxcox", "lstm", 1001),
    ]
    assert (folder / "report.html").exists()
    assert "own training data" in run(*arguments)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (PREDICT, "either --floater or --model"),
        ((*PREDICT, "--model", "motion.csv"), "model file is damaged"),
        ((*PREDICT, "--floater", "motion.csv"), "no LINE TYPES section"),
        ((*PREDICT, *BUILT_IN, "--method", "lstm"), "physics or quasi-static"),
        ((*PREDICT, *BUILT_IN, "--unit", "surge=km"), "cannot reach"),
        ((*PREDICT, *BUILT_IN, "--unit", "surge=furlongs/deg"), "not a unit"),
        ((*PREDICT, *BUILT_IN, "--map", "surge"), "CHANNEL=VALUE"),
        ((*PREDICT, *BUILT_IN, "--map", "surge=X"), "no single column 'X'"),
        ((*PREDICT, *BUILT_IN, "--reference-point", "1,2"), "X,Y,Z"),
        ((*PREDICT[:-1], "./motion.csv", *BUILT_IN), "would replace an input"),
        ((*PREDICT[:-1], "out.xls", *BUILT_IN), "suffix"),
        (("tension", "fit", "motion.csv", "--method", "physics", "-o", "m"), "hybrid"),
        (("tension", "evaluate", "motion.csv"), "give --floater, --model or both"),
        (("inspect", "absent.csv"), "absent.csv: no such file"),
    ],
)
def test_a_mistake_exits_2_with_its_cause_and_writes_nothing(run, folder, arguments, message):
    code, output, errors = run(*arguments)
    assert (code, output, message in errors) == (2, "", True)
    assert [path.name for path in folder.iterdir()] == ["motion.csv"]


def test_without_pytorch_fit_says_what_to_install(run, folder, monkeypatch):
    monkeypatch.setattr("moorsense.learning.training_data.find_spec", lambda name: None)
    assert "pip install '.[train]'" in run("tension", "fit", "motion.csv", "--method", "lstm", "-o", "m")[2]


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "moorsense", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.split("|")[-1].strip() for line in log.splitlines()}


def test_predicting_never_imports_torch_and_help_imports_no_arrays(model):
    model.save("m")
    assert imported_by(*PREDICT, "--model", "m") & {"onnxruntime", "torch"} == {"onnxruntime"}
    assert imported_by("--help") & {"typer", "numpy"} == {"typer"}


def test_a_network_runs_without_onnx_runtimes_telemetry(model, tmp_path, monkeypatch):
    """Where that is on, it leaves a device id in the user's cache."""
    model.save("m")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    assert "onnxruntime" in imported_by(*PREDICT, "--model", "m")
    assert list(tmp_path.rglob("*onnxruntime*")) == []


@pytest.mark.parametrize(
    "arguments", [(*PREDICT, *BUILT_IN), ("assess", "motion.csv", *BUILT_IN, "-o", ".")], ids=["predict", "assess"]
)
def test_ctrl_c_while_writing_leaves_nothing(run, folder, monkeypatch, arguments):
    def interrupted(_, path, **__):
        path.write_text("half a")
        raise KeyboardInterrupt

    monkeypatch.setattr("pandas.DataFrame.to_csv", interrupted)
    assert (run(*arguments)[0], [path.name for path in folder.iterdir()]) == (130, ["motion.csv"])


def test_without_its_extra_the_monitor_says_what_to_install(run, monkeypatch):
    monkeypatch.setattr("moorsense.monitor.find_spec", lambda name: None)
    assert "pip install '.[monitor]'" in run("monitor", "--demo")[2]
