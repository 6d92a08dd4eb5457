"""Calibrate and test the line-failure detector that `assess` and the monitor use."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import moorsense
from moorsense.cli import options
from moorsense.cli.display import print_json, print_tables, progress_bars
from moorsense.cli.signatures import option, positional

_SCENARIO = (
    "The disturbances in the runs: slowly changing weather, squalls, jumps in the logged position, "
    "its lasting shifts across gaps, or a strong current."
)
_ACCURACY = "The accuracy of the logged position. The default is that of the floater's sensors."


def fit(
    campaign: Annotated[Path, positional("A campaign of at least 10 one-hour runs in the site's climate.")],
    floater: options.FloaterOption,
    output: options.ModelFile,
    hydro: options.Hydro = None,
) -> None:
    """Calibrate the detector for a floater, from a campaign of its intact mooring.

    Any floater with a hull has a detector without this. One that knows the site's weather does better. Give its model
    file to `assess` with --model.

    Example: moorsense failure fit campaign --floater my.yaml -o failure.model
    """
    loaded = moorsense.load_floater(floater, hydro=hydro)
    options.check_outputs(output, inputs=[floater], floater=loaded)
    with progress_bars() as progress:
        model = moorsense.fit_failure(moorsense.open_campaign(campaign), loaded, progress=progress)
    model.save(output)
    hours = model.campaign_hours
    print(f"Wrote {output}, from {hours:,.0f} simulated hours. Test it with `moorsense failure evaluate`.")


def evaluate(
    floater: options.FloaterOption,
    model: Annotated[Path | None, option("A model from `failure fit`. The default is the floater's own.")] = None,
    metocean: Annotated[str, option("The metocean table or climate to draw from.", "TABLE|campos")] = "campos",
    grid_point: options.GridPoint = None,
    failures: Annotated[int, option("The number of runs in which a line fails.")] = 200,
    days: Annotated[float, option("The days of intact mooring to simulate, for counting false alarms.")] = 60,
    scenario: Annotated[Literal["weather", "squalls", "jumps", "shifts", "current"], option(_SCENARIO)] = "weather",
    position_accuracy: Annotated[float | None, option(_ACCURACY, "M")] = None,
    seed: Annotated[int, option("The seed of all random draws.")] = 1,
    hydro: options.Hydro = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Test the detector on new simulated runs, with and without a line failure.

    Example: moorsense failure evaluate --floater fpso --failures 36 --days 5
    """
    from moorsense.report.failure import failure_table

    settings = moorsense.TrialOptions(
        failures=failures, days=days, scenario=scenario, position_accuracy=position_accuracy, seed=seed
    )
    loaded = moorsense.load_floater(floater, hydro=hydro)
    fitted = moorsense.load_failure_model(model) if model else None
    climate = options.read_climate(metocean, grid_point, notes_to=sys.stderr if as_json else sys.stdout)
    with progress_bars() as progress:
        trials = moorsense.try_detector(
            loaded, model=fitted, climate=climate, options=settings, scheduler=scheduler, progress=progress
        )
    score = moorsense.failure_score(trials)
    if as_json:
        print_json(score)
    else:
        print_tables([failure_table(f"{loaded.name} in {scenario}, on moorsense's own simulator", score)])
