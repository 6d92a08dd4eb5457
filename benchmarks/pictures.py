"""Follow the tutorials, and take the manual's screenshots of what they make. It needs Chromium.

python benchmarks/pictures.py docs/pictures
"""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import moorsense

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from manual_pages import ROOT, follow, steps_of

PICTURES = {
    "report": ("tutorials/first-assessment.md", "demo/report.html", 1100, 820),
    "floater": ("tutorials/own-floater.md", "my.html", 1100, 780),
    "dead-load-cell": ("tutorials/dead-load-cell.md", "tension.html", 900, 260),
    "outlook": ("outlook.md", "outlook/report.html", 1100, 920),
}
"""For each picture: the page of the manual that makes it, the file that is shown, and its size in pixels."""


def shoot(address, picture, width, height, awaited=None):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": width, "height": height})
        page.goto(address)
        if awaited:
            page.get_by_text(awaited).first.wait_for(timeout=300_000)
        page.wait_for_timeout(2500)
        page.screenshot(path=picture)


def main(folder):
    for name, (page, file, *size) in PICTURES.items():
        with tempfile.TemporaryDirectory() as work, contextlib.chdir(work):
            next(step for step in follow(steps_of(ROOT / "docs" / page)) if Path(file).exists())
            shoot(Path(file).resolve().as_uri(), folder / f"{name}.png", *size)
    with tempfile.TemporaryDirectory() as work, contextlib.chdir(work):
        steps = steps_of(ROOT / "docs/tutorials/going-live.md")
        list(follow(steps[: [step.text for step in steps].index("moorsense monitor monitor.yaml")]))
        with moorsense.run_monitor(moorsense.load_monitor_config("monitor.yaml")) as running:
            shoot(running.url, folder / "monitor.png", 1400, 1000, "Line 1 parted")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
