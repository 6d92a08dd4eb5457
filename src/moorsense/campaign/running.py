"""Run a campaign, or what is left of it."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from moorsense.arrays import Floats
from moorsense.campaign.cluster import connected, results, usable_cores
from moorsense.campaign.executor import check_workers
from moorsense.campaign.plan import CampaignOptions, plan_runs
from moorsense.campaign.store import Campaign, is_campaign
from moorsense.errors import InputError
from moorsense.floater.description import Floater
from moorsense.floater.drafts import at_draft
from moorsense.floater.fingerprint import ASSESSMENT_FIELDS
from moorsense.floater.hydrodynamics import content_hashes
from moorsense.ocean.climate import conditions_of
from moorsense.outputs import is_empty
from moorsense.progress import Progress, silent
from moorsense.records.channels import MOTIONS, tension_channel
from moorsense.simulation.drift import with_mean_drift
from moorsense.simulation.hull_model import HullModel, hull_model
from moorsense.simulation.simulate import simulate


def _channels(floater: Floater, options: CampaignOptions) -> list[str]:
    """List the channels that are stored. Only dynamic lines store their tension."""
    lines = range(1, len(floater.mooring.lines) + 1) if options.mooring == "dynamic" else ()
    return [*MOTIONS, "elevation", *map(tension_channel, lines)]


def _simulate(shared: tuple[Sequence[HullModel], CampaignOptions], job: Mapping[str, Any]) -> tuple[Floats | None, str]:
    """Return one run's stored series (channels, time) and its warnings, or else None and the cause of its failure.

    `shared` is all that a worker needs, so that it reads no file.
    """
    models, options = shared
    model = models[job["run"] % len(models)]
    settings = options.model_dump(include={"duration", "mooring", "drift"})
    try:
        record = simulate(model, **conditions_of(job), step=options.interval, seed=job["seed"], **settings)
    except InputError as error:
        return None, str(error)
    rows = slice(options.kept_rows.start, options.kept_rows.stop)
    channels = _channels(model.floater, options)
    return np.array([record[name].values[rows] for name in channels], np.float32), record.warnings


def _fingerprint(floaters: Sequence[Floater], runs: pd.DataFrame, options: CampaignOptions) -> str:
    """Return a hash of all that decides the data. Files count by their contents, and the conditions to nine digits."""
    without_paths: Any = {"hull": {"mesh": {"path"}}, "hydrodynamics": {"table": True, "wamit": {"root"}}}
    left_out = without_paths | ASSESSMENT_FIELDS
    described = [f.model_dump(mode="json", exclude=left_out, exclude_defaults=True) for f in floaters]
    files = content_hashes(floaters[0])
    inputs = [described, files, options.model_dump(exclude_defaults=True), runs.to_csv(float_format="%.9g")]
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()


def _store(path: Path, floaters: Sequence[Floater], runs: pd.DataFrame, options: CampaignOptions) -> Campaign:
    """Open the store to resume the same campaign, or create it in a new or empty folder."""
    fingerprint = _fingerprint(floaters, runs, options)
    if is_campaign(path):
        campaign = Campaign(path, writable=True)
        if campaign.attrs["plan_sha256"] != fingerprint:
            raise InputError(
                f"{path}: the folder holds a campaign with another floater, climate or options. Repeat its command "
                "to resume it, choose another folder, or delete this one"
            )
        return campaign
    if path.is_file() or (path.is_dir() and not is_empty(path)):
        raise InputError(f"{path}: a new campaign needs a new or empty folder")
    floater, time = floaters[0], (options.interval * np.array(options.kept_rows)).round(9)
    attrs = {"floater": floater.name, "heading_rad": floater.heading, "options": options.model_dump()}
    attrs["plan_sha256"] = fingerprint
    return Campaign.create(path.resolve(), runs, time=time, channels=_channels(floater, options), attrs=attrs)


def run_campaign(
    floater: Floater,
    path: Path | str,
    *,
    climate: pd.DataFrame | None = None,
    options: CampaignOptions | None = None,
    drafts: Sequence[float] = (),
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> Campaign:
    """Simulate a floater in many metocean conditions, and store the runs.

    The same call resumes a campaign that was cut short, and tries its failed runs again. Without a scheduler it starts
    worker processes, so a script must call it under `if __name__ == "__main__"`.

    Parameters
    ----------
    floater : Floater
        A floater that `simulate` accepts.
    path : Path or str
        A new or empty folder for the Zarr store, or that of the campaign to resume.
    climate : pandas.DataFrame, optional
        The conditions from `read_metocean`, in SI units. By default they are drawn from `campos`.
    options : CampaignOptions, optional
        The number and length of the runs, and their models.
    drafts : sequence of float
        The drafts [m] that the runs take in turn. By default all are at the floater's own.
    scheduler : str, optional
        The address of a Dask scheduler.
    workers : int, optional
        The number of local worker processes. By default there is one for each core.
    progress : callable
        Called with the name of the job and the share of it that is done.

    Returns
    -------
    Campaign
        The open store. A run that failed is recorded there with its cause.
    """
    options, floaters = options or CampaignOptions(), [at_draft(floater, draft) for draft in drafts] or [floater]
    check_workers(scheduler, workers)
    models = [with_mean_drift(hull_model(one, progress)) for one in floaters]
    runs = plan_runs(climate, [next(iter(one.drafts), math.nan) for one in floaters], options)
    for model in models:  # compiles the kernels once for all local workers, and finds faults common to all runs
        model.check_heading()
        simulate(model, duration=1, mooring=options.mooring)
    campaign = _store(Path(path), floaters, runs, options)
    pending = runs[campaign.runs["state"] != "done"].reset_index()
    progress("Campaign", 1 - len(pending) / len(runs))
    if len(pending):
        jobs = (dict(zip(pending.columns, row, strict=True)) for row in pending.itertuples(index=False, name=None))
        with connected(scheduler, min(workers or usable_cores(), len(pending))) as client:
            for done, (job, result) in enumerate(results(client, _simulate, (models, options), jobs), 1):
                campaign.save(job["run"], *result or (None, "the run killed each worker that tried it"))
                progress("Campaign", 1 - (len(pending) - done) / len(runs))
    return campaign
