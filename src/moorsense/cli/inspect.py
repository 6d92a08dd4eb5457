from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moorsense.cli import options
from moorsense.cli.display import print_json, print_reference_point, print_table

if TYPE_CHECKING:
    from moorsense.ocean.metocean import Metocean
    from moorsense.records.summary import RecordSummary

_LISTED = 10


def inspect(
    file: Annotated[Path, typer.Argument(help="A record, a log of telegrams, or a table of the weather.")],
    as_json: options.Json = False,
    columns: options.Map = None,
    units: options.Unit = None,
    zero: options.Zero = None,
    rate: options.Rate = None,
    date_order: options.Dates = None,
    reference_point: options.ReferencePoint = None,
) -> None:
    """Show what was understood of a record: channels, units, rate, gaps and skewness.

    Example: moorsense inspect motion.csv
    """
    from moorsense.ocean.metocean import Metocean, is_metocean, read_metocean
    from moorsense.records.reading import read_record
    from moorsense.records.summary import inspect_record

    reading = options.read_options(columns, units, zero, rate, date_order, reference_point)
    is_weather = is_metocean(file, reading.columns)
    content = (
        read_metocean(file, columns=reading.columns, units=reading.units) if is_weather else read_record(file, reading)
    )
    if isinstance(content, Metocean):
        _print_weather(content, as_json)
        return
    summary = inspect_record(content)
    if as_json:
        print_json(asdict(summary))
    else:
        _print_summary(summary)


def _print_weather(table: "Metocean", as_json: bool) -> None:
    figures = table.statistics()
    if as_json:
        print_json(
            {"rows": len(table.climate), "notes": table.notes, "channels": figures.reset_index().to_dict("records")}
        )
        return
    print(*table.notes, "", sep="\n")
    rows = ((f"{name} [{unit}]", *(f"{value:.5g}" for value in rest)) for name, unit, *rest in figures.itertuples())
    print_table(("channel", *figures.columns[1:]), rows)


def _some(items: list[str]) -> str:
    more = f" and {len(items) - _LISTED:,} more" if len(items) > _LISTED else ""
    return ", ".join(items[:_LISTED]) + more or "none"


def _print_summary(summary: "RecordSummary") -> None:
    from moorsense.report.text_table import figure

    start = f", starting {summary.first_timestamp}" if summary.first_timestamp else ""
    print(f"{summary.rows:,} rows at {summary.rate_hz:g} Hz, {summary.start_s:.12g} to {summary.end_s:.12g} s{start}")
    print_reference_point(summary.reference_point_m)
    print()
    print_table(
        ("channel", "read from", "missing", "mean", "std", "min", "max", "skewness", "class"),
        (
            (
                f"{c.name} [{c.unit}]",
                f"{c.column} [{c.column_unit}]" if c.column else "--zero",
                f"{c.missing:,}",
                *(figure(value, ".5g") for value in (c.mean, c.std, c.min, c.max)),
                figure(c.skewness, ".3f"),
                c.skewness_class or "-",
            )
            for c in summary.channels
        ),
        text_columns=2,
    )
    print(f"\nGaps: {_some([f'{gap.from_s:.12g} to {gap.to_s:.12g} s' for gap in summary.gaps])}")
    print(f"Missing motions: {_some(summary.missing_motions)}")
    print(f"Columns not used: {_some(summary.unused_columns)}")
    if summary.telegrams:
        print(f"Telegrams: {summary.telegrams}. Signs are the sensor's own")
