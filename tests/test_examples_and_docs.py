"""What the docs tell users to run or write must work."""

import re
import runpy
from pathlib import Path

import pytest

from moorsense import load_floater, load_monitor_config, read_record
from moorsense.records.telegrams.sentences import parse_telegram

ROOT = Path(__file__).parents[1]


def first_block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]


SAYS = {
    "campaign_on_a_cluster.py": r"Hs 5 m: the sway reaches \d",
    "dead_load_cell.py": r"(?s)drawn, the estimate is off by \d{3}\..*calibrated, the estimate is off by \d\.",
    "live_tension.py": r"84\.\d s  2\d{3} kN",
    "own_floater.py": r"Line 1 peaks at \d{4} kN. Failure: found",
    "seastate_from_raos.py": r"(2\.[7-9]|3\.[0-3]) +(9\.[5-9]|10\.[0-5]) +(5[5-9]|6[0-4])\.",
    "simulate_a_storm.py": r"After the break, line 2 peaks at \d{4} kN",
}


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "examples").glob("*.py")))
def test_example(name, monkeypatch, capsys, request):
    files = ("moordyn.dat", "volturnus-s") if name == "own_floater.py" else ()
    monkeypatch.setattr(
        "sys.argv", [name, *(str(request.getfixturevalue("reference") / "volturnus-s" / f) for f in files)]
    )
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    assert re.search(SAYS[name], output := capsys.readouterr().out), output


def test_the_readmes_demo_without_pytorch(run, monkeypatch):
    monkeypatch.setattr("moorsense.learning.training_data.find_spec", lambda name: None)
    (command,) = re.findall(r"bin/moorsense (.*)$", (ROOT / "README.md").read_text(), re.MULTILINE)
    code, output, _ = run(*command.split())
    assert (code, "Line 2 parted at 10," in output) == (0, True)


def test_the_floater_file_in_the_docs(tmp_path):
    (path := tmp_path / "example.yaml").write_text(first_block("floater-file.md", "yaml"))
    assert load_floater(path).mooring.lines[0].length == 1680


def test_the_sensors_in_the_docs(tmp_path):
    (path := tmp_path / "example.yaml").write_text(
        first_block("floater-file.md", "yaml") + first_block("sensors.md", "yaml")
    )
    assert load_floater(path).sensors.motion_unit.latency == pytest.approx(0.03)


def test_the_record_in_the_docs(tmp_path):
    (path := tmp_path / "example.csv").write_text(first_block("records.md", "csv"))
    assert read_record(path)["tension_1"][1] == pytest.approx(2483.7e3)


def test_the_monitor_in_the_docs(tmp_path):
    (path := tmp_path / "monitor.yaml").write_text(first_block("monitor.md", "yaml"))
    assert load_monitor_config(path).retention == 45 * 86_400
    assert parse_telegram(first_block("telegrams.md", "json")).values["heave"] == 0.31
