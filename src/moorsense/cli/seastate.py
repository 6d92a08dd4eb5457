from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moorsense.cli import options
from moorsense.cli.display import print_json, print_reference_point, print_table, print_tables, progress_bars
from moorsense.errors import InputError

if TYPE_CHECKING:
    from moorsense.seastate.evaluation import SeaStateScore

app = typer.Typer(no_args_is_help=True, help="Wave height, period and direction from platform motion.")
_Floater = Annotated[str, typer.Option("--floater", metavar="FLOATER", help="A built-in name or a YAML file.")]
_LISTED = 12


@app.command()
def predict(
    record: Annotated[Path, typer.Argument(help="Half an hour or more of heave, and of any other motions.")],
    floater: _Floater,
    output: options.Table,
    method: Annotated[str | None, typer.Option(help="bayesian (the default) or parametric.")] = None,
    spectra: Annotated[
        Path | None, typer.Option(metavar="OUT.nc", help="Also write the directional spectra, for wavespectra.")
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="OUT.html", help="Also plot them on an offline page.")] = None,
    hydro: options.Hydro = None,
    draft: options.Draft = None,
    columns: options.Map = None,
    units: options.Unit = None,
    rate: options.Rate = None,
    date_order: options.Dates = None,
    reference_point: options.ReferencePoint = None,
) -> None:
    """Estimate the sea state in each half hour of a record.

    Example: moorsense seastate predict motion.csv --floater fpso -o seastate.csv
    """
    from moorsense.files import check_output
    from moorsense.floater.hydrodynamics import input_files
    from moorsense.floater.loading import load_floater
    from moorsense.records.channels import MOTIONS
    from moorsense.records.reading import read_record
    from moorsense.records.writing import check_table_name, write_record
    from moorsense.report.seastate import seastate_table, write_seastate_report
    from moorsense.seastate.directional import write_spectra
    from moorsense.seastate.prediction import predict_seastate

    loaded, outputs = load_floater(floater, draft=draft, hydro=hydro), [p for p in (output, spectra, report) if p]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("-o, --spectra and --report each need a file of their own")
    for path in outputs:
        check_output(path, inputs=[record, floater, *input_files(loaded)])
    check_table_name(output)
    reading = options.read_options(columns, units, None, rate, date_order, reference_point)
    motion = read_record(record, reading, only=MOTIONS)
    with progress_bars() as progress:
        result = predict_seastate(motion, loaded, method=method, spectra=bool(spectra or report), progress=progress)
    if spectra:
        write_spectra(result, spectra)
    if report:
        write_seastate_report(result, report)
    write_record(result, output)
    print_reference_point(reading.reference_point)
    print_tables([seastate_table(result.isel(time=slice(_LISTED)))])
    print(f"Wrote {result.sizes['time']:,} rows to {output}, by {result.method}.")


def _row(score: "SeaStateScore") -> list[str]:
    from moorsense.report.text_table import figure

    errors = (figure(value, ".3f") for value in (score.mean_error, score.std_error, score.mae))
    rest = figure(score.mape_percent, ".1f"), figure(score.r2, ".3f")
    return [f"{score.target} [{score.unit}]", score.method, f"{score.windows:,}", *errors, *rest]


@app.command()
def evaluate(
    campaign: Annotated[Path, typer.Argument(help="A folder made by `campaign`.")],
    floater: _Floater,
    methods: Annotated[list[str] | None, typer.Option("--method", help="bayesian or parametric, if not both.")] = None,
    hydro: options.Hydro = None,
    as_json: options.Json = False,
) -> None:
    """Score methods on the middle half hour of each run of a campaign.

    Example: moorsense seastate evaluate campaign --floater fpso
    """
    from moorsense.campaign.store import open_campaign
    from moorsense.floater.loading import load_floater
    from moorsense.seastate.evaluation import compare_seastate, seastate_scores

    runs, loaded = open_campaign(campaign), load_floater(floater, hydro=hydro)
    with progress_bars() as progress:
        scores = seastate_scores(compare_seastate(runs, loaded, methods=methods or (), progress=progress))
    if as_json:
        print_json({"simulated": True, "scores": list(map(asdict, scores))})
    else:
        headings = ("target", "method", "windows", "mean error", "std", "MAE", "MAPE [%]", "R2")
        print_table(headings, map(_row, scores), text_columns=2)
        print("These are scores on moorsense's own simulator, without sensor noise. Expect larger errors at sea.")
