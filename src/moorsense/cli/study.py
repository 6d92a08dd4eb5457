"""Rerun a paper's study on moorsense's own simulator."""

from typing import Annotated, Literal

import moorsense
from moorsense.cli import options
from moorsense.cli.display import print_tables, progress_bars
from moorsense.cli.signatures import option
from moorsense.outputs import REPORT

_Budget = Literal["quick", "standard", "paper"]
_SKEWNESS = "The size of the study. quick takes minutes; standard and paper both follow the paper, over five seeds."
_SEASTATE = "The size of the study. quick only shows that it runs; standard takes hours; paper needs a cluster."
_PHASES = "Share one set of wave phases among the runs, give each its own, or try both. One kind takes half the time."


def skewness(output: options.Folder, budget: Annotated[_Budget, option(_SKEWNESS)] = "standard") -> None:
    """Rerun the tension paper, which tests Box-Cox preprocessing for an LSTM on skewed loads.

    Example: moorsense study skewness -o study
    """
    with progress_bars() as progress:
        tables = moorsense.run_skewness_study(output, budget=budget, progress=progress)
    print_tables(tables)
    print(f"Open {output / REPORT}. Every run's scores are beside it.")


def seastate(
    output: options.Folder,
    budget: Annotated[_Budget, option(_SEASTATE)] = "standard",
    phases: Annotated[Literal["both", "shared", "own"], option(_PHASES)] = "both",
    scheduler: options.Scheduler = None,
) -> None:
    """Rerun the sea-state paper, which compares networks that estimate the sea from an FPSO's motion.

    The same command resumes after a stop.

    Example: moorsense study seastate -o study
    """
    with progress_bars() as progress:
        tables = moorsense.run_seastate_study(
            output, budget=budget, phases=phases, scheduler=scheduler, progress=progress
        )
    print_tables(tables)
    print(f"Open {output / REPORT}. Every estimate is beside it.")
