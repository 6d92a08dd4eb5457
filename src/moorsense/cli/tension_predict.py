from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moorsense.cli import options
from moorsense.cli.display import print_reference_point, print_statistics, progress_bars
from moorsense.errors import InputError

if TYPE_CHECKING:
    import xarray as xr


def predict(
    record: Annotated[Path, typer.Argument(help="A record of the six motions.")],
    output: options.Table,
    floater: options.FloaterName = None,
    draft: options.Draft = None,
    method: Annotated[str | None, typer.Option(help="With --floater: physics (the default) or quasi-static.")] = None,
    model: Annotated[Path | None, typer.Option(help="A file made by `tension fit`.")] = None,
    ends: Annotated[bool, typer.Option("--ends", help="Add the tension at anchors and segment ends.")] = False,
    columns: options.Map = None,
    units: options.Unit = None,
    zero: options.Zero = None,
    rate: options.Rate = None,
    date_order: options.Dates = None,
    reference_point: options.ReferencePoint = None,
) -> None:
    """Estimate the tension in every line from a record of motion.

    Example: moorsense tension predict motion.csv --floater volturnus-s -o tension.csv
    """
    from moorsense.files import check_output
    from moorsense.floater.loading import load_floater
    from moorsense.records.channels import MOTIONS
    from moorsense.records.reading import read_record
    from moorsense.records.writing import check_table_name, write_record
    from moorsense.tension.lstm import load_model
    from moorsense.tension.prediction import predict_tension

    if (floater is None) == (model is None):
        raise InputError("give either --floater or --model")
    if model and draft is not None:
        raise InputError("--draft needs --floater: a model knows only the draft that it was trained at")
    check_output(output, inputs=[record, model or str(floater)])
    check_table_name(output)
    source = load_model(model) if model else load_floater(str(floater), draft=draft)
    reading = options.read_options(columns, units, zero, rate, date_order, reference_point)
    motion = read_record(record, reading, only=MOTIONS)
    with progress_bars() as progress:
        result = predict_tension(motion, source, method=method, ends=ends, progress=progress)
    write_record(result, output)
    _print_summary(result, output)


def _print_summary(result: "xr.Dataset", output: Path) -> None:
    from moorsense.tension.flags import is_settling

    print(f"Wrote {result.sizes['time']:,} rows to {output}, by {result.method} (delay {result.delay_s:.3g} s).")
    print_reference_point(result.attrs.get("reference_point"))
    flags = Counter(flag for labels in result["flag"].values if labels for flag in labels.split(";"))
    print("Flagged rows: " + (", ".join(f"{count:,} {flag}" for flag, count in flags.items()) or "none"))
    settled = result.drop_vars("flag").isel(time=~is_settling(result["flag"].values)).dropna("time")
    if settled.sizes["time"]:
        print()
        print_statistics("once settled", settled)
