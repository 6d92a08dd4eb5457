from pathlib import Path
from typing import Annotated

import typer

from moorsense.cli.display import print_tables, progress_bars


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write.")] = Path("demo"),
) -> None:
    """Simulate a storm, estimate its tension from the motion, and write a report.

    With the `train` extra installed, it also fits the two LSTMs.

    Example: moorsense demo -o demo
    """
    from moorsense.report.score_table import score_tables
    from moorsense.studies.demo import REPORT, run_demo

    with progress_bars() as progress:
        evaluation = run_demo(output, progress=progress)
    print_tables(score_tables(evaluation))
    if not evaluation.models:
        print("To see the LSTMs as well, install the train extra: pip install '.[train]'")
    print(f"Open {output / REPORT}. The record and its estimated tension are beside it.")
