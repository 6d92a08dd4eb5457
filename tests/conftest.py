import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import moorsense
from moorsense.cli import main

# The tests already run in a process for each core. Those processes inherit this.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_cache_and_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MOORSENSE_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def reference():
    folder = os.environ.get("MOORSENSE_REFERENCE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set MOORSENSE_REFERENCE_DATA to the folder of reference data")
    return Path(folder)


@pytest.fixture(scope="session")
def volturnus():
    return moorsense.load_floater("volturnus-s")


@pytest.fixture(scope="session")
def openfast_storm(tmp_path_factory):
    """An hour of OpenFAST's motion and tension for volturnus-s, in Hs 5.5 m and Tp 9.5 s."""
    import gzip

    path = tmp_path_factory.mktemp("storm") / "storm.csv"
    path.write_bytes(gzip.decompress((Path(__file__).parent / "data/volturnus-s-storm.csv.gz").read_bytes()))
    return moorsense.read_record(path)


@pytest.fixture(scope="session")
def storm(openfast_storm, volturnus):
    """The same motion, with the tension of converged lines."""
    from support import converged

    return converged(openfast_storm, volturnus)


@pytest.fixture(scope="session")
def model(storm):
    """Trained briefly: good enough to tell a working path from a broken one."""
    return moorsense.fit_tension([storm], method="lstm-boxcox", until=2700, epochs=25)


@pytest.fixture(scope="session")
def hybrid():
    """The stored one: volturnus-s with coarse lines, fitted on line 1 of the storm's first 1,200 s."""
    return moorsense.load_model(Path(__file__).parent / "stored/hybrid-format-1.model")


@pytest.fixture
def run(capsys):
    """Run the command line; return its exit code, output and errors."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def page():
    """A tab of Chromium that notes its `errors` and all that it has `requested`."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("install chromium to test the pages")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        tab = browser.new_page()
        tab.errors, tab.requested = [], []
        tab.on("console", lambda message: message.type == "error" and tab.errors.append(message.text))
        tab.on("pageerror", lambda error: tab.errors.append(str(error)))
        tab.on("request", lambda request: tab.requested.append(request.url))
        yield tab


@pytest.fixture
def cases(tmp_path):
    """Work in a copy of the small files, as users have them, that an earlier release misread or refused."""
    shutil.copytree(Path(__file__).parent / "data/cases", tmp_path, dirs_exist_ok=True)
    return tmp_path


@pytest.fixture
def inspected(run):
    """Run `inspect --json`, and give its answer with the channels by name."""

    def inspected(*arguments):
        code, output, errors = run("inspect", *arguments, "--json")
        assert code == 0, errors
        answer = json.loads(output)
        return answer | {channel["name"]: channel for channel in answer["channels"]}

    return inspected


@pytest.fixture
def refused(run):
    """Run a command that has to end with exit status 2, and give its message."""

    def refused(*arguments):
        code, output, errors = run(*arguments)
        assert code == 2, output
        return errors

    return refused
