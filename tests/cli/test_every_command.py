"""Every command, in its plain and its --json form, through the command line to its last printed line."""

import json
import re
import shlex
import signal
import subprocess
import sys
import threading
from pathlib import Path

import httpx
import pandas as pd
import pytest
import typer
from live import fitted_out, until
from support import dated, with_lines

import moorsense
from moorsense.cli import app
from moorsense.cli.monitor import until_interrupted
from moorsense.studies import skewness
from moorsense.studies.skewness_runs import SkewnessBudget

LAST_LINES = {
    "assess storm.csv --floater volturnus-s -o out": r"Open out.report\.html\. Its tables",
    "campaign fpso --metocean weather.csv --duration 60 --workers 1 -o few": r"few has 2 of 2 runs",
    "demo -o demo": r"Open demo.report\.html",
    "failure evaluate --floater fpso --failures 1 --days 0.1": r"Half were found within \d+ s",
    "failure fit runs --floater fpso -o failure.model": r"Wrote failure\.model, from 1\d simulated hours",
    "floater build fpso": r"fpso at \d+ m is ready: \d+ periods",
    "floater init -o new.yaml": r"Wrote new\.yaml\. Edit it",
    "floater list": r"volturnus-s +\w",
    "floater show volturnus-s -o floater.html": r"The plots are in floater\.html",
    "fuse log.csv --floater sensors.yaml -o fused.csv": r"Flagged rows: ",
    "inspect storm.csv": r"Columns not used: none",
    "inspect weather.csv": r"spreading \[1\] +2 ",
    "outlook volturnus-s --metocean forecast.csv -o outlook": r"Open outlook.report\.html",
    "seastate evaluate runs --floater fpso --method spectral": r"scores on moorsense's own simulator",
    "seastate evaluate long.csv --labels labels.csv --floater volturnus-s --method bayesian": "^(wave_|bayes)",
    "seastate fit --floater buoy --metocean weather.csv --steps 16 -o sea.model": r"Wrote spectral to sea\.model",
    "seastate predict ship.csv --floater fpso -o sea.csv --report sea.html --spectra sea.nc": r"^Wrote 2 rows",
    "simulate semisub --hs 3 --tp 9 --wave-from 0 --swell 1,12,90 --duration 60 -o s.csv": "^tension_8",
    "simulate sensors.yaml --regular 2,9 --wave-from 0 --duration 60 -o s.nc --log s.csv": "tension_3",
    "study seastate --budget quick -o seastate": r"Open seastate.report\.html\. Every estimate",
    "study skewness --budget quick -o skewness": r"Open skewness.report\.html\. Every run's",
    "tension calibrate storm.csv --floater drawn.yaml -o installed.yaml": r"Wrote installed\.yaml\.",
    "tension evaluate storm.csv --floater volturnus-s --report scores.html": r"The load cells show no failure",
    "tension fit storm.csv --floater drawn.yaml -o twin.model": r"Wrote twin\.model: hybrid on calibrated lines",
    "tension fit storm.csv --method lstm-boxcox --epochs 1 -o lstm.model": r"tension_1 +\d{4}",
    "tension predict storm.csv --floater volturnus-s -o tension.csv": r"tension_3 \[kN\] +\d{4}",
}
JSON_KEYS = {
    "failure evaluate --floater fpso --failures 1 --days 0.1 --metocean weather.csv": "false_alarms",
    "inspect storm.csv": "channels",
    "inspect weather.csv": "notes",
    "seastate evaluate runs --floater fpso --method spectral": "scores",
    "tension calibrate storm.csv --floater drawn.yaml -o installed.yaml": "values",
    "tension evaluate storm.csv --floater volturnus-s": "scores",
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, storm, volturnus):
    folder, short = tmp_path_factory.mktemp("inputs"), storm.sel(time=slice(100, 800))

    def longer(line, _):
        segment = line.segments_from_anchor[0].model_copy(update={"length": 853})
        return line.model_copy(update={"segments_from_anchor": (segment,)})

    moorsense.write_record(short.drop_vars(["tension_2", "tension_3"]), folder / "storm.csv")
    moorsense.write_record(dated(storm.sel(time=slice(0, 1800))), folder / "long.csv")
    moorsense.write_record(moorsense.sensor_log(short, fitted_out(volturnus)), folder / "log.csv")
    moorsense.write_floater(fitted_out(volturnus), folder / "sensors.yaml")
    moorsense.write_floater(with_lines(volturnus, longer), folder / "drawn.yaml")
    (folder / "weather.csv").write_text("hs [m],tp [s],wave_from [deg]\n2,9,180\n3,11,150\n")
    (folder / "forecast.csv").write_text("time [s],hs [m],tp [s],wave_from [deg]\n0,2,9,180\n1800,3,11,150\n")
    (folder / "labels.csv").write_text("timestamp,hs [m],tp [s]\n2026-03-01T12:15:00Z,5.5,9.5\n")
    options = moorsense.CampaignOptions(count=10, duration=3700)
    runs = moorsense.run_campaign(moorsense.load_floater("fpso"), folder / "runs", options=options, workers=1)
    moorsense.write_record(runs.record(0), folder / "ship.csv")
    return folder


@pytest.fixture(autouse=True)
def _among_the_inputs(inputs, monkeypatch):
    monkeypatch.chdir(inputs)
    monkeypatch.setitem(
        skewness.BUDGETS,
        "quick",
        SkewnessBudget(duration=600, trained_until=450, seeds=2, epochs=1, lengths=(1,), recipe_seeds=1),
    )


def commands_of(group, *names):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_of(command, *names, name)
        else:
            yield " ".join((*names, name)), any("--json" in parameter.opts for parameter in command.params)


@pytest.mark.parametrize(("name", "has_json"), list(commands_of(typer.main.get_command(app))))
def test_no_command_is_missing_here_or_lacks_an_example(run, name, has_json):
    assert name == "monitor" or any(line.startswith(name) for line in LAST_LINES)
    assert has_json == any(line.startswith(name) for line in JSON_KEYS)
    assert f"Example: moorsense {name}" in " ".join(run(*name.split(), "--help")[1].split())


def check_the_calibration(output):
    """The line was described 3 m too long."""
    assert float(re.search(r"1 +length \[m\] +853\.?\d* +(\S+)", output)[1]) == pytest.approx(850, abs=0.5)
    assert "On blocks of time that were held out" in output


def check_the_skewness_study(_):
    scores, page = pd.read_csv("skewness/scores.csv"), Path("skewness/report.html").read_text()
    assert len(scores) == 4 * 2 * 4 * 2
    assert scores.groupby(["sea_state", "seed"])["max_kN"].first().is_unique  # each run has its own waves
    for title in ("Table 5:", "Table 6:", *(f"Figure {number}:" for number in (3, *range(6, 14)))):
        assert title in page


def check_the_seastate_study(_):
    page, estimates = Path("seastate/report.html").read_text(), pd.read_csv("seastate/estimates.csv")
    for title in (*(f"Table {n}:" for n in (2, 3, 4, 5)), *(f"Figure {n}:" for n in (6, 7, 8, 10, 11, 12))):
        assert title in page
    families = ["mlp", "lstm", "cnn", "multi-cnn", "residual-cnn"]
    assert pd.read_csv("seastate/sweep.csv")["family"].tolist() == 2 * families
    assert estimates.groupby("data", sort=False)["method"].nunique().tolist() == [11, 2, 2, 9, 2, 2]
    assert set(estimates["run"]) == set(range(90, 100))
    bayesian = estimates[estimates["method"] == "bayesian"]
    assert (bayesian["wave_from [deg]"] - bayesian["true_wave_from [deg]"]).abs().median() < 3


CHECKS = {
    "tension calibrate": check_the_calibration,
    "tension fit storm.csv --floater": check_the_calibration,
    "study skewness": check_the_skewness_study,
    "study seastate": check_the_seastate_study,
}


@pytest.mark.parametrize("line", LAST_LINES)
def test_it_prints_its_last_line(run, line):
    code, output, errors = run(*shlex.split(line))
    assert code == 0, errors
    assert re.search(LAST_LINES[line], output.rstrip().splitlines()[-1]), output
    for start, check in CHECKS.items():
        if line.startswith(start):
            check(output)


IN_A_PROCESS = ("assess", "campaign", "failure fit", "seastate evaluate runs", "seastate predict", "tension evaluate")


@pytest.mark.parametrize("line", [line for line in LAST_LINES if line.startswith(IN_A_PROCESS)])
def test_the_installed_program_gets_as_far(line):
    """It sets its process up for a quick start, which the tests above do without."""
    program = Path(sys.executable).with_name("moorsense")
    output = subprocess.check_output([program, *shlex.split(line)], text=True)
    assert re.search(LAST_LINES[line], output.rstrip().splitlines()[-1]), output


@pytest.mark.parametrize("line", JSON_KEYS)
def test_it_prints_nothing_but_json(run, line):
    code, output, errors = run(*shlex.split(line), "--json")
    assert code == 0, errors
    assert JSON_KEYS[line] in json.loads(output)


@pytest.mark.parametrize("given", ["--demo", "monitor.yaml", "--floater volturnus-s --replay storm.csv --speed inf"])
def test_the_monitor_serves_until_it_is_stopped(run, monkeypatch, capsys, given):
    is_demo = given == "--demo"

    def look():
        url = re.search(r"Open (http\S+)\. Ctrl-C", capsys.readouterr().out)[1]
        if not is_demo:
            until(lambda: "it has ended" in httpx.get(f"{url}/healthz").text)
        print(len(httpx.get(f"{url}/api/latest").json()["lines"]), "lines")

    monkeypatch.setattr("moorsense.cli.monitor.until_interrupted", look)
    Path("monitor.yaml").write_text("floater: volturnus-s\nsources: [{replay: storm.csv, speed: .inf}]\n")
    code, output, _ = run("monitor", *given.split(), "--port", 0)
    assert (code, output) == (0, "8 lines\n" if is_demo else "3 lines\n")
    if given == "monitor.yaml":
        assert run("monitor", "monitor.yaml", "--export", "kept.csv")[1] == "Wrote 3,501 rows to kept.csv.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "give a CONFIG, or --demo"),
        (("idle.yaml", "--from", "2026-03-01"), "need --export"),
        (("idle.yaml", "--export", "kept.csv", "--to", "noon"), "--to takes a time such as"),
    ],
)
def test_the_monitor_refuses_options_that_do_not_fit(run, arguments, message):
    Path("idle.yaml").write_text("floater: volturnus-s\nrate: 5 Hz\nsources: [{udp: 0}]\n")
    code, _, errors = run("monitor", *arguments)
    assert (code, message in errors) == (2, True)


def test_waiting_ends_on_the_signal_that_systemd_sends(monkeypatch):
    handlers = {}
    monkeypatch.setattr(signal, "signal", handlers.__setitem__)
    waiting = threading.Thread(target=until_interrupted, daemon=True)
    waiting.start()
    until(lambda: handlers.keys() == {signal.SIGINT, signal.SIGTERM})
    assert waiting.is_alive()
    handlers[signal.SIGTERM](signal.SIGTERM, None)
    until(lambda: not waiting.is_alive())


def test_the_installed_program_stops_cleanly_on_sigterm():
    Path("idle.yaml").write_text("floater: volturnus-s\nrate: 5 Hz\nsources: [{udp: 0}]\nlisten: 0\n")
    program = Path(sys.executable).with_name("moorsense")
    assert re.fullmatch(r"\d+\.\d+\.\d+\n", subprocess.check_output([program, "--version"], text=True))
    with subprocess.Popen([program, "monitor", "idle.yaml"], stdout=subprocess.PIPE, text=True) as monitor:
        url = re.match(r"Open (http\S+)\.", monitor.stdout.readline())[1]
        assert httpx.get(f"{url}/api/latest").json()["stale"]
        monitor.send_signal(signal.SIGTERM)
        assert monitor.wait(60) == 0
