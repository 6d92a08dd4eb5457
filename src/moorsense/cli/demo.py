from pathlib import Path
from typing import Annotated

import typer

from moorsense.cli.display import print_scores, progress_bars


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write.")] = Path("demo"),
) -> None:
    """Estimate tension in a simulated storm, score it, and write a report.

    With the `train` extra installed, it also fits the two LSTMs.

    Example: moorsense demo -o demo
    """
    from moorsense.studies.demo import REPORT, run_demo

    with progress_bars() as progress:
        evaluation = run_demo(output, progress=progress)
    print_scores(evaluation)
    if not evaluation.models:
        print("\nTo see the LSTMs as well, install the train extra: pip install '.[train]'")
    print(f"\nOpen {output / REPORT}. The record and its estimated tension are beside it.")
