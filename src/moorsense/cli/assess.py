"""The commands that assess a mooring: `assess`, and `demo` on a simulated storm."""

from pathlib import Path
from typing import Annotated, Any

import moorsense
from moorsense.cli import options
from moorsense.cli.display import print_tables, progress_bars
from moorsense.cli.signatures import option, positional
from moorsense.errors import InputError
from moorsense.outputs import REPORT

_MODEL = "A fitted model of tension, sea state or line failure. Repeat for several."
_RECORDS = "Motion records or sensor logs, or folders of them; a monitor's database; or a monitor's configuration."
_PREVIOUS = "The folder of the period before. Its damage, failed lines and tracked mooring are carried on."
_RESTORED = "A line that the --previous period left failed, and that is back in service. Repeat for several."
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
    return {int(name): damage for name, damage in given.items()} or 0.0


def _print_assessment(assessment: "moorsense.Assessment", folder: Path) -> None:
    from moorsense.integrity.findings.doubts import is_a_doubt
    from moorsense.integrity.findings.mooring import all_findings
    from moorsense.report.assessment.text_tables import overview

    for finding in all_findings(assessment):
        code = f" [{finding.code}]" if is_a_doubt(finding) else ""
        print(f"{finding.level.upper():<13}{finding.text}{code}")
    print_tables([overview(assessment)])
    print(f"Open {folder / REPORT}. Its tables and summary.json are beside it.")


def _assess_monitor(config: Path, output: Path, **settings: Any) -> None:
    from moorsense.report.assessment.farm import overview

    with progress_bars() as progress:
        units = moorsense.assess_monitor(moorsense.load_monitor_config(config), output, progress=progress, **settings)
    for unit in units:
        if unit.problem:
            print(f"{'NOT ASSESSED':<13}{unit.name}: {unit.problem}")
        for finding in unit.serious if len(units) > 1 else unit.findings:
            print(f"{finding.level.upper():<13}{unit.name}: {finding.text}")
    print_tables([overview(units)])
    print(f"Open {output / REPORT}.")


def demo(output: options.Folder = Path("demo")) -> None:
    """Simulate a storm in which a line fails, and assess the mooring from the motion alone.

    Example: moorsense demo -o demo
    """
    with progress_bars() as progress:
        assessment = moorsense.run_demo(output, progress=progress)
    _print_assessment(assessment, output)


def assess(
    records: Annotated[list[Path], positional(_RECORDS)],
    output: options.Folder,
    reading: options.Reading,
    water: options.Water,
    floater: options.FloaterName = None,
    start: Annotated[str | None, option("Assess from this time on, such as 2026-03-01.", "TIME", "--from")] = None,
    end: Annotated[str | None, option("Assess up to this time, and without it.", "TIME", "--to")] = None,
    previous: Annotated[Path | None, option(_PREVIOUS, "DIR")] = None,
    model: Annotated[list[Path] | None, option(_MODEL)] = None,
    curves: options.Curves = "api",
    safety_factor: options.SafetyFactor = 1,
    fatigue_factor: Annotated[float, option("The safety factor on fatigue damage.")] = 1,
    watch_circle: options.WatchCircle = None,
    prior_damage: Annotated[list[str] | None, option(_PRIOR_DAMAGE, "[N=]D")] = None,
    weight: Annotated[list[str] | None, option(_WEIGHT, "FILE=P")] = None,
    lost_line: Annotated[list[int] | None, option(_LOST_LINE, "N")] = None,
    restored_line: Annotated[list[int] | None, option(_RESTORED, "N")] = None,
    load_cells: Annotated[bool, option("Fuse the load cells and inclinometers with the estimate.")] = True,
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
    period: dict[str, Any] = {"start": options.timestamp("--from", start), "end": options.timestamp("--to", end)}
    history = {"prior_damage": _prior_damage(prior_damage), "lost_lines": tuple(lost_line or ())}
    history |= {"restored_lines": tuple(restored_line or ())}
    weights = _named_numbers("--weight", "FILE=P", weight or [])
    criteria = moorsense.AssessOptions(curves=curves, **limits, **history, weights=weights, load_cells=load_cells)
    settings: dict[str, Any] = {"previous": previous, "scheduler": scheduler, "workers": workers}
    if len(records) == 1 and records[0].suffix.lower() in (".yaml", ".yml"):
        is_plain = criteria == moorsense.AssessOptions() and reading == options.read_options()
        if floater or model or hydro or any(water.given) or not is_plain:
            raise InputError(
                "a monitor's configuration gives the floater, the models and the criteria. Leave those out"
            )
        _assess_monitor(records[0], output, **period, **settings)
        return
    if not floater:
        raise InputError("give the --floater that the records were taken on")
    settings |= {"options": moorsense.AssessOptions(**dict(criteria) | period), "reading": reading}
    loaded = moorsense.load_floater(floater, hydro=hydro)
    options.check_outputs(*(output / name for name in OUTPUTS), inputs=[floater, *water.given], floater=loaded)
    prepare = water.adding(reading, loaded)
    with progress_bars() as progress:
        assessment = moorsense.assess(
            records, loaded, output, models=model or (), prepare=prepare, progress=progress, **settings
        )
    _print_assessment(assessment, output)
