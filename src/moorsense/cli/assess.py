"""The commands that assess a mooring: `assess`, and `demo` on a simulated storm."""

from pathlib import Path
from typing import Annotated, Any, Literal

import moorsense
from moorsense.cli import options
from moorsense.cli.display import print_tables, progress_bars
from moorsense.cli.signatures import option, positional
from moorsense.errors import InputError
from moorsense.outputs import REPORT

_MODEL = "A fitted model of tension, sea state or line failure. Repeat for several."
_CURVES = "The standard whose T-N and S-N curves are used: API RP 2SK or DNV-OS-E301."
_PRIOR_DAMAGE = "The fatigue damage from before the first record: D in every line, or N=D in line N."
_WEIGHT = "The probability P of the load case in a file that has no timestamps. Give one for each file."
_LOST_LINE = "A line that had already failed before the first record. Repeat for several."


def _named_numbers(flag: str, form: str, texts: list[str]) -> dict[str, float]:
    """Parse NAME=NUMBER items. A name may itself hold an equals sign or a comma."""
    parts = [text.rpartition("=") for text in texts]
    found = {name: options.numbers(flag, form, number, 1)[0] for name, _, number in parts}
    if len(found) < len(texts):
        raise InputError(f"{flag} repeats an entry. Give each once, as {form}")
    return found


def _prior_damage(texts: list[str] | None) -> float | dict[int, float]:
    form = "D for all lines, or N=D for line N"
    given = _named_numbers("--prior-damage", form, options.items(texts))
    if set(given) == {""}:
        return given[""]
    if not all(name.isdecimal() for name in given):
        raise InputError(f"--prior-damage takes {form}")
    return {int(name): damage for name, damage in given.items()}


def _print_assessment(assessment: "moorsense.Assessment", folder: Path) -> None:
    from moorsense.integrity.findings.doubts import is_a_doubt
    from moorsense.integrity.findings.mooring import all_findings
    from moorsense.report.assessment.text_tables import overview

    for finding in all_findings(assessment):
        code = f" [{finding.code}]" if is_a_doubt(finding) else ""
        print(f"{finding.level.upper():<13}{finding.text}{code}")
    print_tables([overview(assessment)])
    print(f"Open {folder / REPORT}. Its tables and summary.json are beside it.")


def demo(output: options.Folder = Path("demo")) -> None:
    """Simulate a storm in which a line fails, and assess the mooring from the motion alone.

    Example: moorsense demo -o demo
    """
    with progress_bars() as progress:
        assessment = moorsense.run_demo(output, progress=progress)
    _print_assessment(assessment, output)


def assess(
    records: Annotated[list[Path], positional("The motion records or sensor logs to assess, or folders of them.")],
    floater: options.FloaterOption,
    output: options.Folder,
    reading: options.Reading,
    water: options.Water,
    model: Annotated[list[Path] | None, option(_MODEL)] = None,
    curves: Annotated[Literal["api", "dnv"], option(_CURVES, case_sensitive=False)] = "api",
    safety_factor: Annotated[float, option("The safety factor on peak tension against the MBL.")] = 1,
    fatigue_factor: Annotated[float, option("The safety factor on fatigue damage.")] = 1,
    watch_circle: Annotated[float | None, option("The largest offset allowed from the position at rest.", "M")] = None,
    prior_damage: Annotated[list[str] | None, option(_PRIOR_DAMAGE, "[N=]D")] = None,
    weight: Annotated[list[str] | None, option(_WEIGHT, "FILE=P")] = None,
    lost_line: Annotated[list[int] | None, option(_LOST_LINE, "N")] = None,
    load_cells: Annotated[bool, option("Use measured tension wherever the load cell is healthy.")] = True,
    hydro: options.Hydro = None,
    scheduler: options.Scheduler = None,
    workers: Annotated[int | None, option("Spread the work over this many local Dask workers.")] = None,
) -> None:
    """Assess a mooring from its platform's motion: extreme tension, fatigue and line failure.

    With --scheduler, every worker must see the records and the output folder at the same paths.

    Example: moorsense assess logs --floater semisub --safety-factor 1.67 --watch-circle 30 -o assessment
    """
    from moorsense.assessing import OUTPUTS

    limits = {"safety_factor": safety_factor, "fatigue_factor": fatigue_factor, "watch_circle": watch_circle}
    history = {"prior_damage": _prior_damage(prior_damage), "lost_lines": tuple(lost_line or ())}
    weights = _named_numbers("--weight", "FILE=P", weight or [])
    criteria = moorsense.AssessOptions(curves=curves, **limits, **history, weights=weights, load_cells=load_cells)
    loaded = moorsense.load_floater(floater, hydro=hydro)
    options.check_outputs(*(output / name for name in OUTPUTS), inputs=[floater, *water.given], floater=loaded)
    settings: dict[str, Any] = {"options": criteria, "reading": reading, "scheduler": scheduler, "workers": workers}
    prepare = water.adding(reading, loaded)
    with progress_bars() as progress:
        assessment = moorsense.assess(
            records, loaded, output, models=model or (), prepare=prepare, progress=progress, **settings
        )
    _print_assessment(assessment, output)
