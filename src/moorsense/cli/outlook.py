"""The command that says what a forecast will do to a mooring."""

from pathlib import Path
from typing import Annotated

import moorsense
from moorsense.cli import options
from moorsense.cli.display import print_tables, progress_bars
from moorsense.cli.signatures import option, positional
from moorsense.outputs import REPORT

_FLOATER = "A built-in floater or a floater file, such as the tracked.yaml of the last assessment."
_METOCEAN = "The forecast: a table of waves, wind and current, with a time in each row."


def outlook(
    floater: Annotated[str, positional(_FLOATER)],
    metocean: Annotated[Path, option(_METOCEAN, "TABLE")],
    output: options.Folder,
    safety_factor: options.SafetyFactor = 1,
    tension_limit: Annotated[float | None, option("A limit on the tension at any fairlead.", "KN")] = None,
    watch_circle: options.WatchCircle = None,
    curves: options.Curves = "api",
    lost_line: Annotated[list[int] | None, option("A line that has already failed. Repeat for several.", "N")] = None,
    seeds: Annotated[int, option("The number of runs of each step, at least 5.")] = 5,
    drift: options.Drift = None,
    draft: options.Draft = None,
    hydro: options.Hydro = None,
    columns: options.Map = None,
    units: options.Unit = None,
    date_order: options.DateOrder = None,
    time_zone: options.TimeZone = None,
    grid_point: options.GridPoint = None,
) -> None:
    """Simulate a forecast: the tension, offset and fatigue to expect, also with the most loaded line lost.

    Example: moorsense outlook volturnus-s --metocean forecast.csv --safety-factor 1.67 --watch-circle 30 -o outlook
    """
    from moorsense.forecasting import OUTPUTS
    from moorsense.report.outlook import findings, summary

    criteria = moorsense.OutlookOptions(
        curves=curves,
        safety_factor=safety_factor,
        watch_circle=watch_circle,
        lost_lines=tuple(lost_line or ()),
        tension_limit=None if tension_limit is None else 1e3 * tension_limit,
        seeds=seeds,
        drift=drift,
    )
    loaded = moorsense.load_floater(floater, draft=draft, hydro=hydro)
    options.check_outputs(*(output / name for name in OUTPUTS), inputs=[floater, metocean], floater=loaded)
    forecast = moorsense.read_forecast(
        metocean,
        columns=options.pairs("--map", columns),
        units=options.pairs("--unit", units),
        date_order=date_order,
        time_zone=time_zone,
        grid_point=options.latitude_and_longitude(grid_point),
    )
    print(*forecast.notes, sep="\n", flush=True)
    with progress_bars() as progress:
        result = moorsense.outlook(loaded, forecast, output, options=criteria, progress=progress)
    for finding in findings(result):
        print(f"{finding.level.upper():<13}{finding.text}")
    print_tables([summary(result)])
    print(f"These figures are from moorsense's own simulator. Open {output / REPORT}. outlook.csv is beside it.")
