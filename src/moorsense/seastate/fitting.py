"""Fit a sea-state model on a campaign, on labelled records, or on a floater's RAOs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field, model_validator

from moorsense.arrays import single
from moorsense.campaign.cluster import connected, usable_cores
from moorsense.campaign.store import Campaign
from moorsense.checks.known_floater import KnownFloater
from moorsense.descriptions import Given
from moorsense.errors import InputError, argument
from moorsense.floater.description import Floater
from moorsense.floater.drafts import at_draft
from moorsense.floater.fingerprint import floater_fingerprint
from moorsense.learning.training_data import require_training
from moorsense.ocean.climate import UNITS, campos
from moorsense.progress import Progress, silent
from moorsense.records.channels import MOTIONS
from moorsense.seastate.datasets.examples import FEWEST_WINDOWS, Examples
from moorsense.seastate.datasets.hull_family import hull_family
from moorsense.seastate.datasets.labels import Labels
from moorsense.seastate.datasets.linear_seas import RaoSeas
from moorsense.seastate.datasets.truth import Systems
from moorsense.seastate.evaluation import cases_of
from moorsense.seastate.model import SPECTRAL, SeaStateManifest, SeaStateModel, Target, TrainingConditions
from moorsense.seastate.networks.architectures import DEFAULT_KERNELS, GRIDS, Architecture, Baseline, Family
from moorsense.seastate.networks.trials import NetworkTrial, TrialRunner
from moorsense.seastate.scores import score
from moorsense.seastate.spectral.augmentation import USUAL_NOISE
from moorsense.seastate.spectral.features import harmonics_of
from moorsense.seastate.spectral.fitting import calibrate_intervals, fit_spectral
from moorsense.seastate.windows import WINDOW, gives_direction

EPOCHS = 100
"""The default epochs of the paper's networks. The paper has 1,000, and this project takes a tenth, to save time."""
_OFF_THE_WIND = 0.45
"""[rad]: the standard deviation of a weathervaning hull's heading from the wind. This project's own choice."""
_CAMPOS_SEAS = 50_000
"""The number of Campos-like sea states that stand for that site. It is this project's own choice."""
_RAO_SEAS = (4000, 4000, 2000)
"""The half hours that are made from RAOs to find the training range, to calibrate on and to test on. Training draws its
own. They are this project's own choice, which gives the coverage to about 1 %."""


class SeaStateFit(Given):
    """The options of `fit_seastate`.

    Attributes
    ----------
    method : str
        `spectral`; one of the paper's families `mlp`, `lstm`, `cnn`, `multi-cnn` and `residual-cnn`; `sweep`, which
        tries a grid of those on Hs and takes the best for all targets; or one of the paper's baselines `ssenet`,
        `mlstm-cnn` and `sliding-puzzle`.
    seed : int
        The same seed and data give the same model.
    steps : int, optional
        The training steps of `spectral`. By default it takes as many as its data bear, up to 10,000.
    sensors : {'real', 'perfect'}
        With `perfect`, `spectral` learns no sensor noise, missing motions or errors in the RAOs.
    epochs : int, optional
        The epochs of the other methods. The default is 100, where the paper has 1,000.
    grid : {'small', 'full'}
        The networks of a sweep: 10 small ones, or the paper's 89.
    """

    method: Literal["spectral", "sweep"] | Family | Baseline = "spectral"
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    steps: Annotated[int, Field(ge=10, le=1_000_000)] | None = None
    sensors: Literal["real", "perfect"] = "real"
    epochs: Annotated[int, Field(ge=1, le=10_000)] | None = None
    grid: Literal["small", "full"] = "small"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.epochs if self.method == SPECTRAL else self.steps or self.sensors != "real":
            raise ValueError("steps and sensors are for spectral, and epochs for the other methods")
        if self.grid != "small" and self.method != "sweep":
            raise ValueError("a grid is for the method sweep")
        return self


def _learnable(parts: Sequence[Examples], augments: bool) -> tuple[list[int], list[Target]]:
    """Return the motions and the targets that enough half hours have, in training and in validation."""
    modes = np.flatnonzero(parts[0].windows.present.mean(axis=0) >= (0.1 if augments else 0.9)).tolist()
    enough = (parts[0].labels.count() >= 0.5 * FEWEST_WINDOWS) & (parts[1].labels.count() >= 0.1 * FEWEST_WINDOWS)
    targets = [n for n in get_args(Target) if enough[n] and (n != "wave_relative" or gives_direction(modes))]
    if not (modes and targets):
        raise InputError("too few half hours share their motions and have a height, a period or a direction. Give more")
    return modes, targets


def _with_motions(examples: Examples, modes: Sequence[int], *, needs_all: bool) -> Examples:
    """Keep only these motions, and only the half hours that have all of them, or else any."""
    used, windows = np.isin(range(6), modes), examples.windows
    kept = windows.present[:, used].all(axis=1) if needs_all else windows.present[:, used].any(axis=1)
    windows = replace(windows, motion=windows.motion * used[:, np.newaxis], present=windows.present & used)
    return replace(examples, windows=windows)[kept]


def _fit_networks(
    parts: Sequence[Examples],
    targets: Sequence[str],
    options: SeaStateFit,
    folder: Path | str | None,
    scheduler: str | None,
    progress: Progress,
) -> tuple[Architecture, dict[str, bytes]]:
    """Train one of the paper's networks for each target, and return the architecture and each target's graph."""
    trial = partial(NetworkTrial, epochs=options.epochs or EPOCHS, seed=options.seed)
    if options.method != "sweep":
        architecture = Architecture(family=options.method, kernels=DEFAULT_KERNELS.get(options.method, ()))
        return architecture, {target: trial(architecture, target).train(parts, progress).graph for target in targets}
    if not folder:
        raise InputError("a sweep needs a `folder` to keep its trials in")
    with connected(scheduler, usable_cores()) as client:
        bench = TrialRunner(parts=parts, folder=Path(folder), client=client)
        sweep = [trial(architecture, targets[0]) for architecture in GRIDS[options.grid]]
        bench.run(sweep, "Sweep", progress)
        winner = bench.winner(sweep)
        bench.run([trial(winner, target) for target in targets], "Training the sweep's winner", progress)
        return winner, {target: bench.network(trial(winner, target)).graph for target in targets}


def _with_scores(model: SeaStateModel, test: Examples, random: np.random.Generator) -> SeaStateModel:
    """Score a model on the test data. Simulated motion gets a good sensor's noise, if the model has learnt noise."""
    manifest, windows, scores = model.manifest, test.windows, []
    if manifest.simulated and manifest.range.knows_sensors:
        noise = single(USUAL_NOISE[:, np.newaxis]) * random.standard_normal(windows.motion.shape, np.float32)
        windows = replace(windows, motion=windows.motion + noise * windows.present[..., np.newaxis])
    figures = model.figures(windows, test.labels.reindex(columns=["draft"])["draft"].to_numpy())
    for name in manifest.targets:
        interval = [figures[name + end] for end in ("_low", "_high") if name + end in figures]
        scores.append(score(manifest.method, name, test.labels[name].to_numpy(), figures[name], interval))
    return replace(model, manifest=manifest.model_copy(update={"scores": tuple(scores)}))


def fit_examples(
    given: Sequence[Examples],
    options: SeaStateFit,
    origin: dict[str, Any],
    raos: RaoSeas | None = None,
    folder: Path | str | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> SeaStateModel:
    """Fit a model on labelled half hours, on seas made from a floater's `raos`, or on both.

    `given` is the training, validation and test parts, or empty. `origin` has the fields of `SeaStateManifest` that say
    where the data came from. The other arguments are those of `fit_seastate`.
    """
    random, augments = np.random.default_rng([options.seed, 2]), (options.method, options.sensors) == (SPECTRAL, "real")
    made = [raos.draw(count, random) for count in _RAO_SEAS] if raos else []
    modes, targets = _learnable(made or given, augments)
    if not all((part.windows.present == np.isin(range(6), modes)).all() for part in given):
        given = _with_motions(Examples.joined(given), modes, needs_all=not augments).split()
        targets = _learnable(made or given, augments)[1]
    (training, validation, test), known = given or made, Examples.joined([*given[:1], *made[:2]])
    conditions = TrainingConditions.of(harmonics_of(known.windows), known.labels, targets, knows_sensors=augments)
    fields = origin | {"method": options.method, "range": conditions, "seed": options.seed}
    if options.method == SPECTRAL:
        drafts = origin.get("drafts")
        graph = fit_spectral(training if given else None, raos, augments, drafts, options.steps, options.seed, progress)
        graphs: dict[str, bytes] = {SPECTRAL: graph}
        fields["widening"] = calibrate_intervals(graph, validation, augments and origin["simulated"], drafts, random)
        fields["has_parts"] = "hs" in targets and known.labels.count().get("swell_share", 0) > 0
    else:
        architecture, graphs = _fit_networks(given, targets, options, folder, scheduler, progress)
        fields |= {"method": architecture.family, "architecture": architecture}
    fields["seen"] = [name for part in given[:2] for name in part.labels["fingerprint"]]
    if given and "timestamp" in training.labels:
        stamps, overlap = pd.concat(part.labels["timestamp"] for part in given[:2]), pd.Timedelta(seconds=WINDOW - 1)
        fields["seen_between"] = stamps.min() - overlap, stamps.max() + overlap
    manifest = SeaStateManifest(motions=tuple(MOTIONS[mode] for mode in modes), targets=tuple(targets), **fields)
    return _with_scores(SeaStateModel(manifest=manifest, graphs=graphs), test, random)


def _site(climate: pd.DataFrame | str, floater: Floater | None, seed: int) -> Systems:
    """Return the wave systems of a site's climate, relative to the floater's heading or, on a turret, to the wind."""
    if floater is None or floater.heading is None:
        raise InputError(f"{argument('climate', flag='--metocean')} needs a {argument('floater')} with a heading")
    if isinstance(climate, str):
        if climate != "campos":
            raise InputError(f"the climate is a table from read_metocean, or 'campos', not '{climate}'")
        climate = campos(_CAMPOS_SEAS, np.random.default_rng([seed, 3]))
    climate, headings = climate.reindex(columns=list(UNITS)), np.full(len(climate), floater.heading)
    if floater.mooring.pivot:
        off_the_wind = np.random.default_rng([seed, 5]).normal(0, _OFF_THE_WIND, len(climate))
        headings = climate["wind_from"].fillna(climate["wave_from"]).fillna(0).to_numpy() + off_the_wind
    return Systems.of_climate(climate, headings)


def fit_seastate(
    data: Campaign | Iterable[xr.Dataset] | None = None,
    floater: Floater | None = None,
    *,
    labels: Labels | None = None,
    climate: pd.DataFrame | str | None = None,
    options: SeaStateFit | None = None,
    folder: Path | str | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> SeaStateModel:
    """Fit a model that gives the sea state from half an hour of motion. It needs the `train` extra.

    Parameters
    ----------
    data : Campaign or iterable of xarray.Dataset, optional
        A campaign, or records of motion [m, rad] with `labels`. They are split 70/20/10 into training, validation and
        test.
    floater : Floater, optional
        `spectral` also learns from its RAOs, and then needs no `data`. Any method reads a sensor log by it.
    labels : Labels, optional
        The sea states of the records, from `read_labels`.
    climate : pandas.DataFrame or 'campos', optional
        The floater's site, as a table from `read_metocean`. Half of the seas that go through the RAOs are like its.
    options : SeaStateFit, optional
        The method, the seed and the length of training.
    folder : Path or str, optional
        Where a sweep keeps its trials, and resumes from.
    scheduler : str, optional
        The address of a Dask scheduler for a sweep. Without one a sweep starts processes, so a script must call it
        under ``if __name__ == "__main__"``.
    progress : callable, optional
        It is called with the name of a job and the share of it that is done.

    Returns
    -------
    SeaStateModel
        The model. Its `manifest.scores` are those on the test part, and its `save` writes a file.
    """
    options = options or SeaStateFit()
    require_training()
    is_spectral, site = options.method == SPECTRAL, None if climate is None else _site(climate, floater, options.seed)
    if data is None and (labels or not (floater and is_spectral)):
        wanted = f"give a campaign, or records with {argument('labels', 'TABLE')}"
        raise InputError(f"{wanted}. Only spectral can do with {argument('floater')} alone")
    if (site and not is_spectral) or (scheduler and options.method != "sweep"):
        metocean = argument("climate", flag="--metocean")
        raise InputError(f"{metocean} is for spectral, and {argument('scheduler')} for a sweep")
    if floater and not is_spectral and not labels:
        raise InputError(f"{options.method} learns from the campaign alone. Leave out {argument('floater')}")
    origin: dict[str, Any] = {
        "simulated": labels is None,
        "has_site": bool(site and floater and not floater.mooring.pivot),
    }
    heading, raos = floater.heading if floater else None, None
    if isinstance(data, Campaign):
        heading, origin["shared_phases"] = data.attrs["heading_rad"], data.attrs["options"]["phases"] == "shared"
    if labels and heading is None and labels.rows["wave_from"].count() > labels.rows["wave_relative"].count():
        if floater and is_spectral:
            raise InputError(f"the labels have compass bearings, so {floater.name} needs a heading")
        heading, origin["knows_its_bow"] = 0.0, False
    given: Sequence[Examples] = ()
    if data is not None:
        cases = cases_of(data, labels, floater, progress, heading=heading, middle_only=not is_spectral)
        given = Examples.of(cases).split()
    if floater and is_spectral:
        raos = RaoSeas(hull_family(floater, np.random.default_rng([options.seed, 4]), progress), site)
        afloat = [at_draft(floater, draft) for draft in floater.drafts] or [floater]
        origin["drafts"] = (min(floater.drafts), max(floater.drafts)) if len(floater.drafts) > 1 else None
        origin["floaters"] = [floater_fingerprint(one) for one in afloat]
    origin |= {"heading_rad": heading, "floater": KnownFloater.of(floater)}
    return fit_examples(given, options, origin, raos, folder, scheduler, progress)
