import math
from pathlib import Path
from typing import Annotated, Literal

import typer

from moorsense.cli import options
from moorsense.cli.display import print_reference_point, print_table, progress_bars


def fit(
    records: Annotated[list[Path], typer.Argument(help="Records of motion with tension, or campaigns.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    method: Annotated[Literal["lstm", "lstm-boxcox"], typer.Option(help="With or without Box-Cox preprocessing.")],
    floater: options.FloaterName = None,
    until: Annotated[float | None, typer.Option(metavar="S", help="Use each record only up to this time.")] = None,
    seed: Annotated[int, typer.Option(help="The same seed and data give the same model.")] = 0,
    epochs: Annotated[int | None, typer.Option(help="Rounds of 100 batches, if not 150.")] = None,
    columns: options.Map = None,
    units: options.Unit = None,
    zero: options.Zero = None,
    rate: options.Rate = None,
    date_order: options.Dates = None,
    reference_point: options.ReferencePoint = None,
) -> None:
    """Train a model of line tension on records that hold both motion and tension.

    Example: moorsense tension fit storm.csv --method lstm-boxcox --until 7200 -o storm.model
    """
    from moorsense.files import check_output
    from moorsense.floater.loading import load_floater
    from moorsense.report.text_table import figure
    from moorsense.tension.fitting import EPOCHS, fit_tension

    check_output(output, inputs=[*records, *([floater] if floater else [])])
    reading = options.read_options(columns, units, zero, rate, date_order, reference_point)
    data = options.tension_records(records, reading)
    with progress_bars() as progress:
        model = fit_tension(
            data,
            method=method,
            floater=load_floater(floater) if floater else None,
            until=math.inf if until is None else until,
            seed=seed,
            epochs=EPOCHS if epochs is None else epochs,
            progress=progress,
        )
    model.save(output)
    manifest = model.manifest
    print(f"Wrote {output}: {method} at {manifest.rate_hz:g} Hz, seed {seed}.")
    print_reference_point(reading.reference_point)
    print()
    print_table(
        ("channel", "trained from [kN]", "to [kN]", "Box-Cox lambda", "validation RMSE [kN]"),
        (
            (
                name,
                f"{scaling.low / 1e3:.5g}",
                f"{scaling.high / 1e3:.5g}",
                figure(scaling.exponent, ".2f"),
                figure(manifest.validation_rmse_kN.get(name), ".3g"),
            )
            for name, scaling in manifest.outputs.items()
        ),
    )
