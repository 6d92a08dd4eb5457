from pathlib import Path
from typing import Annotated

import typer

from moorsense.cli.assess import print_assessment
from moorsense.cli.display import progress_bars


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write.")] = Path("demo"),
) -> None:
    """Simulate a storm in which a line parts, and assess the mooring from the motion alone.

    Example: moorsense demo -o demo
    """
    from moorsense.studies.demo import run_demo

    with progress_bars() as progress:
        assessment = run_demo(output, progress=progress)
    print_assessment(assessment, output)
