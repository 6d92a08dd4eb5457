"""The commands that show how a record is read, and fuse sensor logs into one."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import moorsense
from moorsense.cli import options
from moorsense.cli.display import print_flags, print_json, print_reference_point, print_table, step
from moorsense.cli.signatures import positional
from moorsense.errors import concerning

_LISTED_ITEMS = 10
"""The most gaps or columns to name, chosen to fit on a line or two. --json has them all."""


def inspect(
    files: Annotated[list[Path], positional("A record, the logs of its sensors, or a metocean table.")],
    reading: options.Reading,
    as_json: options.Json = False,
    grid_point: options.GridPoint = None,
) -> None:
    """Show how a record is read: its channels, units, sampling rate, gaps and skewness.

    Example: moorsense inspect motion.csv
    """
    from moorsense.ocean.metocean import is_metocean, metocean_of
    from moorsense.records.formats.choice import read_table
    from moorsense.records.merging.reading import read_as_one
    from moorsense.records.reading import record_of

    reading = replace(reading, grid_point=options.latitude_and_longitude(grid_point))
    if len(files) > 1:
        record = read_as_one(files, reading)
    else:
        with concerning(files[0]):
            table = read_table(files[0], reading)
            if is_metocean(table, reading.columns):
                _print_metocean(metocean_of(table, reading), as_json)
                return
            record = record_of(table, files[0], reading)
    summary = moorsense.inspect_record(record)
    if as_json:
        print_json(summary)
    else:
        _print_summary(summary)


def _print_metocean(table: "moorsense.Metocean", as_json: bool) -> None:
    statistics = table.statistics()
    if as_json:
        channels = statistics.reset_index().to_dict("records")
        print_json({"rows": len(table.climate), "notes": table.notes, "channels": channels})
        return
    print(*table.notes, "", sep="\n")
    rows = ((f"{name} [{unit}]", *(f"{value:.5g}" for value in rest)) for name, unit, *rest in statistics.itertuples())
    print_table(("channel", *statistics.columns[1:]), rows)


def _first_few(items: list[str]) -> str:
    more = f" and {len(items) - _LISTED_ITEMS:,} more" if len(items) > _LISTED_ITEMS else ""
    return ", ".join(items[:_LISTED_ITEMS]) + more or "none"


def _print_summary(summary: "moorsense.RecordSummary") -> None:
    from moorsense.report.text_table import figure

    start = f", starting {summary.first_timestamp}" if summary.first_timestamp else ""
    print(f"{summary.rows:,} rows at {summary.rate_hz:g} Hz, {summary.start_s:.12g} to {summary.end_s:.12g} s{start}")
    print_reference_point(summary.reference_point_m)
    print()
    rows = []
    for one in summary.channels:
        source = f"{one.column} [{one.column_unit}]" if one.column else "--zero"
        statistics = [figure(value, ".5g") for value in (one.mean, one.std, one.min, one.max)]
        skewness = figure(one.skewness, ".3f"), one.skewness_class or "-"
        rows.append([f"{one.name} [{one.unit}]", source, f"{one.missing:,}", *statistics, *skewness])
    headings = ("channel", "read from", "missing", "mean", "std", "min", "max", "skewness", "class")
    print_table(headings, rows, text_columns=2)
    print(f"\nGaps: {_first_few([f'{gap.from_s:.12g} to {gap.to_s:.12g} s' for gap in summary.gaps])}")
    print(f"Missing motions: {_first_few(summary.missing_motions)}")
    print(f"Columns not used: {_first_few(summary.unused_columns)}")
    if summary.telegrams:
        print(f"Telegrams: {summary.telegrams}. Signs are the sensor's own")


def fuse(
    logs: Annotated[list[Path], positional("The log of the MRU, the GNSS antennas and the compass, or a log of each.")],
    floater: options.FloaterOption,
    output: options.Table,
    reading: options.SensorReading,
    water: options.Levels,
) -> None:
    """Fuse sensor logs into a record of the six motions.

    The floater file must describe the `sensors`. Other commands that take --floater do this by themselves.

    Example: moorsense fuse log.csv --floater my.yaml -o motion.csv
    """
    from moorsense.records.channels import MOTIONS
    from moorsense.records.merging.reading import read_as_one
    from moorsense.records.record import has_values, make_record, values_or_nan
    from moorsense.records.writing import check_table_name

    options.check_outputs(output, inputs=[*logs, floater, *water.given])
    check_table_name(output)
    loaded, with_levels = moorsense.load_floater(floater), water.adding(reading)
    record = read_as_one(logs, reading)
    with step("Fusing and writing"):
        motions = moorsense.fuse(with_levels(record), loaded)
        six = {name: values_or_nan(motions, name) for name in MOTIONS}  # with fewer, it would be read as a raw log
        moorsense.write_record(make_record(motions["time"].values, six, **motions.attrs).merge(motions), output)
    print(f"Wrote {motions.sizes['time']:,} rows to {output}.")
    print_flags(motions)
    if empty := [name for name in MOTIONS if not has_values(motions, name)]:
        print(f"Left empty, for lack of a sensor: {', '.join(empty)}. Give other commands the log itself.")
