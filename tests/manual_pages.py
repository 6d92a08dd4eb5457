"""Read the blocks of the manual's pages, and follow them as a reader would."""

import contextlib
import io
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import httpx
import pytest
import typer
import yaml
from live import until

from moorsense.cli import app, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
_BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\w+)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?")
QUICK = {
    "campaign .* --mooring dynamic": "--count 2 --duration 600",
    "campaign .* --keep": "--count 100 --duration 1800",
    "campaign": "--count 10 --duration 3700",
    "failure evaluate": "--failures 1 --days 0.1",
    "seastate fit": "--steps 16",
    "tension fit .* lstm": "--epochs 1",
}
"""The options that make a long command quick. The first pattern that fits a command holds."""


@dataclass
class Step:
    """A command, a script or a file. `note` is the comment above its block, and `shown` the output that is given."""

    language: str
    text: str
    note: str
    shown: str = ""


def steps_of(page):
    steps = []
    for note, language, text in _BLOCK.findall(page.read_text()):
        if language == "console":
            for part in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, _, shown = part.partition("\n")
                steps.append(Step("sh", command, note, shown))
        elif language == "sh":
            steps += [Step("sh", line, note) for line in text.replace("\\\n", "").splitlines()]
        elif language == "text" and steps and steps[-1].language == "python":
            steps[-1].shown = text
        else:
            steps.append(Step(language, text, note))
    return steps


def parse(step):
    """Check a step without running it."""
    if step.language == "yaml":
        yaml.safe_load(step.text)
    elif step.language == "python":
        compile(step.text, "the manual", "exec")
    elif step.language == "sh" and step.text.startswith("moorsense "):
        command, words = typer.main.get_command(app), shlex.split(step.text)[1:]
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("moorsense", words)
    elif step.language == "sh":
        subprocess.run(["bash", "-n"], input=step.text, text=True, check=True)


def is_shown(line, printed):
    """Tell whether a line of the manual is in an output. Its numbers may be 5 %, or two in their last digit, off."""

    def is_near(shown, real):
        digits, _, exponent = shown.replace(",", "").partition("e")
        last = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
        shown, real = float(shown.replace(",", "")), float(real.replace(",", ""))
        return abs(shown - real) <= max(0.05 * shown, 2 * last)

    words = [re.escape(part) for part in _NUMBER.split(" ".join(line.removesuffix("...").split()))]
    found = re.finditer(f"({_NUMBER.pattern})".join(words), " ".join(printed.split()))
    return any(all(map(is_near, _NUMBER.findall(line), match.groups())) for match in found)


def _printed_by(work):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        work(output)
    return output.getvalue()


def _serve(words, following):
    """Run a monitor on a free port of loopback until its replay ends, with the requests that the page makes of it."""
    answers = []

    def run(output):
        def look():
            url = re.search(r"Open (http\S+)\. Ctrl-C", output.getvalue())[1]
            if "--demo" not in words:
                until(lambda: "it has ended" in httpx.get(f"{url}/healthz").text, 300)
            while following and following[0].text.startswith("curl "):
                request = following.pop(0)
                answers.append(
                    (request, httpx.get(request.text.split()[-1].replace("http://127.0.0.1:8080", url)).text)
                )

        with mock.patch("moorsense.cli.monitor.until_interrupted", look):
            _command([*words, "--port", "0"])

    return re.sub(r"127\.0\.0\.1:\d+", "127.0.0.1:8080", _printed_by(run)), answers


def _command(arguments):
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert not stop.value.code, arguments


def _run(words):
    quick = next((options for start, options in QUICK.items() if re.match(start, " ".join(words))), "")
    arguments = [name for word in words for name in (sorted(map(str, Path().glob(word))) if "*" in word else [word])]
    _command([*arguments, *quick.split()])


def follow(steps):
    """Take each step in the working folder, and yield those that print with what they printed."""
    steps, names = list(steps), {"__name__": "__main__"}
    while steps:
        step = steps.pop(0)
        action, _, name = step.note.rpartition(" ")
        if action in ("save as", "append to"):
            with Path(name).open("w" if action == "save as" else "a") as file:
                file.write(step.text)
        elif step.note.startswith("only parsed") or step.language not in ("sh", "python"):
            parse(step)
        elif step.language == "python":
            yield step, _printed_by(lambda _, code=step.text: exec(code, names))
        else:
            program, *words = shlex.split(step.text)
            assert program == "moorsense", step.text
            if words[0] == "monitor" and "--export" not in words:
                printed, answers = _serve(words, steps)
                yield from [(step, printed), *answers]
            else:
                yield step, _printed_by(lambda _, words=words: _run(words))
