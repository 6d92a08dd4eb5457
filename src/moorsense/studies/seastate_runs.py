"""The sea-state paper's experiment: its campaigns, its trainings, and every method's estimates on the test runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import scipy
from distributed import Client

from moorsense.campaign.cluster import connected, results, usable_cores
from moorsense.campaign.plan import CampaignOptions
from moorsense.campaign.running import run_campaign
from moorsense.campaign.store import Campaign
from moorsense.floater.description import Floater
from moorsense.floater.loading import load_floater
from moorsense.learning.model_file import ModelFile
from moorsense.learning.runtime import OnnxNetwork
from moorsense.progress import Progress, silent
from moorsense.seastate.datasets.examples import Examples, campaign_cases
from moorsense.seastate.datasets.half_hours import SAMPLES
from moorsense.seastate.evaluation import compared
from moorsense.seastate.fitting import SeaStateFit, fit_examples
from moorsense.seastate.model import SPECTRAL, load_seastate_model
from moorsense.seastate.networks.architectures import BASELINES, GRIDS, Architecture, Family
from moorsense.seastate.networks.trials import NetworkTrial, TrialRunner
from moorsense.seastate.prediction import floater_estimator, methods_for
from moorsense.seastate.scores import mean_of

PHASES = ("shared", "own")
"""The paper's two data sets: with one set of wave phases for all runs, and with each run's own."""
_CLIMATES = {"shared": ("campos", "campos, high-passed"), "uniform": ("uniform", "uniform, high-passed")}
"""The data sets for the question on short seas, by their campaign. All have shared phases."""
SHORT_SEA_DATA = [data for pair in _CLIMATES.values() for data in pair]
PROPOSED = "the paper's network"
"""The best multi-kernel CNN of the sweep."""
RIVALS: dict[str, Family] = {"single-kernel CNN": "cnn", "residual CNN": "residual-cnn"}
"""The families whose best is also trained at full length, on Hs with shared phases, to test the paper's ranking."""
AVERAGE = "guess the average"
Methods = dict[str, list[NetworkTrial]]
"""The trainings of each method's networks, one for each target."""
_LEARNT = ["hs", "tp", "wave_relative"]
"""The quantities for which the paper trains a network each."""
SHORT = 8.0
"""[s]: the Tp below which seas hardly rock the hull, and the paper finds its worst errors."""
HIGH_PASS = 14.0
"""[s]: longer than any wave in a sea of `SHORT` period, and shorter than the hull's roll."""


@dataclass(frozen=True, kw_only=True)
class SeaStateBudget:
    """The size of the sea-state study. The defaults are the paper's.

    Attributes
    ----------
    runs : int
        The number of simulations for each kind of wave phases.
    duration : float
        [s] of each simulation.
    epochs : int
        The number of epochs for the paper's network, and for its two nearest rivals.
    other_epochs : int
        The number of epochs in the sweep, for the baselines and for the question on short seas.
    grid : sequence of Architecture
        The networks in the sweep.
    baseline_stride : int
        The number of samples that a baseline's first convolution moves at a step.
    spectral_steps : int, optional
        The number of training steps for `spectral`, if not its usual one.
    """

    runs: int = 5000
    duration: float = 11_400
    epochs: int = 1000
    other_epochs: int = 1000
    grid: Sequence[Architecture] = GRIDS["full"]
    baseline_stride: int = 1
    spectral_steps: int | None = None


@dataclass(frozen=True, kw_only=True)
class SeaStateOutcome:
    """All that the experiment found."""

    climate: pd.DataFrame
    """The labels of all runs in the Campos Basin, which are the same for both kinds of phases."""
    sweep: pd.DataFrame
    """A row for each data set and architecture, with its `epochs` and its best `validation_mae_m`."""
    losses: pd.DataFrame
    """A row for each epoch of each network that was trained at full length: `training` and `validation` loss in SI."""
    estimates: pd.DataFrame
    """A row for each data set, method and test run: `hs`, `tp`, `wave_from` and their `true_` values, in SI.

    Its column `training` says how the method was trained.
    """

    @property
    def phases(self) -> list[str]:
        """Return the kinds of wave phases that were tried."""
        return list(self.sweep["data"].unique())

    def rows(self, data: str, method: str) -> pd.DataFrame:
        """Select one method's estimates on one data set."""
        return self.estimates[(self.estimates["data"] == data) & (self.estimates["method"] == method)]


@dataclass(frozen=True, kw_only=True)
class _SpectralTrial:
    """The `TrainingTrial` of `spectral`, without sensor noise."""

    name: str
    steps: int | None

    def run(self, parts: Sequence[Examples], checkpoint: Path) -> ModelFile:
        """Fit the model on the training, validation and test parts. It is too short to need the checkpoint."""
        options = SeaStateFit(sensors="perfect", steps=self.steps)
        return fit_examples(parts, options, {"simulated": True, "heading_rad": None}).as_file()


def uniform_climate(count: int) -> pd.DataFrame:
    """Draw short seas in SI with each variable uniform and independent. Gamma follows Tp as in the Campos Basin."""
    spans = {"hs": (0.7, 2.4), "tp": (5, SHORT), "wind_speed": (4, 12), "current_speed": (0.1, 0.8)}
    spans |= dict.fromkeys(("wave_from", "wind_from", "current_to"), (0, math.tau))
    random = np.random.default_rng(0)
    climate = pd.DataFrame({name: random.uniform(*span, count) for name, span in spans.items()})
    return climate.assign(gamma=6.4 * climate["tp"] ** -0.491)


def _campaign(
    fpso: Floater, folder: Path, budget: SeaStateBudget, scheduler: str | None, progress: Progress
) -> Campaign:
    """Run or resume the campaign that a folder is named for: `shared`, `own` or `uniform`.

    The uniform one has half the runs, which is about as many short seas as the others have.
    """
    phases, count, climate = folder.name, budget.runs, None
    if folder.name == "uniform":
        phases, count = "shared", max(budget.runs // 2, 100)
        climate = uniform_climate(count)
    kind = {"seas": "unimodal", "crests": "long", "phases": phases}
    options = CampaignOptions(count=count, duration=budget.duration, keep=SAMPLES, **kind)

    def named(_: str, done: float) -> None:
        progress(f"Campaign: {folder.name}", done)

    return run_campaign(fpso, folder, climate=climate, options=options, scheduler=scheduler, progress=named)


def _high_passed(examples: Examples) -> Examples:
    sections = scipy.signal.butter(8, 1 / HIGH_PASS, "highpass", fs=1, output="sos")
    motion = np.array(
        [scipy.signal.sosfiltfilt(sections, one, padlen=300) for one in examples.windows.motion], np.float32
    )
    return replace(examples, windows=replace(examples.windows, motion=motion))


def _for_all_targets(architecture: Architecture, epochs: int) -> list[NetworkTrial]:
    return [NetworkTrial(architecture=architecture, target=target, epochs=epochs) for target in _LEARNT]


def _trained(bench: TrialRunner, trials: Methods, data: str, progress: Progress) -> dict[str, pd.DataFrame]:
    """Train each method's networks. Return their estimates in SI for the test runs, and the training average."""
    training, _, test = bench.parts
    longest_first = sorted((trial for own in trials.values() for trial in own), key=lambda trial: -trial.epochs)
    bench.run(longest_first, f"Training: {data}", progress)
    means = {target: mean_of(target, training.labels[target].to_numpy()) for target in _LEARNT}
    estimates = {AVERAGE: pd.DataFrame(means, index=test.labels.index).assign(training="none")}
    for method, own in trials.items():
        networks = {
            trial.target: OnnxNetwork(bench.network(trial).graph, shape=(6, SAMPLES), outputs=1) for trial in own
        }
        found = pd.DataFrame({target: network.run(test.windows.motion)[:, 0] for target, network in networks.items()})
        described = f"{own[0].architecture.name}, {own[0].epochs:,} epochs"
        estimates[method] = found.reindex(columns=_LEARNT).assign(training=described)
    return estimates


def _spectral(bench: TrialRunner, trial: _SpectralTrial) -> pd.DataFrame:
    test = bench.parts[2]
    figures = load_seastate_model(bench.path(trial)).figures(test.windows, np.full(len(test), np.nan))
    return pd.DataFrame(figures).assign(training="as in seastate fit")


def _methods(bench: TrialRunner, sweep: Sequence[NetworkTrial], budget: SeaStateBudget, phases: str) -> Methods:
    """Choose the networks to compare, from a sweep that has run."""

    def best(family: Family) -> Architecture:
        return bench.winner([trial for trial in sweep if trial.architecture.family == family])

    methods = {PROPOSED: _for_all_targets(best("multi-cnn"), budget.epochs)}
    if phases == "shared":
        for name, family in RIVALS.items():
            methods[name] = [NetworkTrial(architecture=best(family), target="hs", epochs=budget.epochs)]
    for name in BASELINES:
        methods[name] = _for_all_targets(Architecture(family=name, stride=budget.baseline_stride), budget.other_epochs)
    return methods


def _sweep_rows(bench: TrialRunner, trials: Sequence[NetworkTrial], data: str) -> list[tuple[object, ...]]:
    return [
        (
            data,
            trial.architecture.family,
            trial.architecture.name,
            trial.epochs,
            min(bench.network(trial).validation_loss),
        )
        for trial in trials
    ]


def _losses(bench: TrialRunner, trial: NetworkTrial, data: str, method: str) -> pd.DataFrame:
    network, epochs = bench.network(trial), range(1, trial.epochs + 1)
    losses = {"epoch": epochs, "training": network.training_loss, "validation": network.validation_loss}
    return pd.DataFrame({"data": data, "method": method, "target": trial.target} | losses)


def _untrained(
    client: Client, fpso: Floater, campaign: Campaign, test: Examples, progress: Progress
) -> dict[str, pd.DataFrame]:
    """Return the estimates in SI for the test runs of the floater's own methods, which need no campaign."""
    names = {SPECTRAL: "spectral, as shipped"}
    estimators = {names.get(method, method): floater_estimator(fpso, method) for method in methods_for(fpso)}
    cases, rows = campaign_cases(campaign, silent, only=test.labels["run"].tolist()), []
    for done, (_, some) in enumerate(results(client, compared, estimators, cases), 1):
        rows += some or []
        progress(f"Methods that need no campaign: {campaign.path.name}", done / len(test))
    table = pd.DataFrame(rows).set_index("run")
    table["training"] = "none on these runs"
    return {name: table[table["method"] == name].reindex(test.labels["run"]).reset_index() for name in estimators}


def _beside_truth(data: str, test: Examples, estimates: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Make one data set's part of `SeaStateOutcome.estimates`. A relative direction and its bearing have one sum."""
    truth = test.labels[["run", "hs", "tp", "wave_from"]].set_index("run").add_prefix("true_").reset_index()
    total, parts = test.labels["wave_from"] + test.labels["wave_relative"], []
    for method, own in estimates.items():
        wave_from = (total - own["wave_relative"]) % math.tau
        named = truth.assign(data=data, method=method, training=own["training"].dropna().max())
        parts.append(named.assign(hs=own["hs"], tp=own["tp"], wave_from=wave_from))
    return pd.concat(parts)


def experiment(
    folder: Path, budget: SeaStateBudget, phases: Sequence[str], scheduler: str | None, progress: Progress
) -> SeaStateOutcome:
    """Run or resume the campaigns, the sweeps and the trainings, which are all kept in a folder.

    As in the paper, the true Hs is the one that a run was given, not that of its half hour.
    """
    fpso, names = load_floater("fpso"), (*phases, "uniform") if "shared" in phases else phases
    campaigns = {name: _campaign(fpso, folder / "campaigns" / name, budget, scheduler, progress) for name in names}
    trials = [NetworkTrial(architecture=one, target="hs", epochs=budget.other_epochs) for one in budget.grid]
    spectral = _SpectralTrial(name=f"{SPECTRAL}-{budget.spectral_steps or 'usual'}-steps", steps=budget.spectral_steps)
    sweep, losses, estimates, climates = [], [], [], {}
    with connected(scheduler, usable_cores()) as client:
        for name, campaign in campaigns.items():
            examples = Examples.of(campaign_cases(campaign, progress))
            climates[name] = examples.labels.assign(hs=examples.labels["nominal_hs"])
            examples = replace(examples, labels=climates[name])
            bench = TrialRunner(parts=examples.split(), folder=folder / "trials", client=client)
            if name in PHASES:
                bench.run([spectral, *reversed(trials)], f"Sweep: {name}", progress)
                methods = _methods(bench, trials, budget, name)
                found = _trained(bench, methods, name, progress) | {SPECTRAL: _spectral(bench, spectral)}
                found |= _untrained(client, fpso, campaign, bench.parts[2], progress)
                estimates.append(_beside_truth(name, bench.parts[2], found))
                full_length = [(method, trial) for method in (PROPOSED, *RIVALS) for trial in methods.get(method, ())]
                on_hs = [trial for _, trial in full_length if trial.target == "hs"]
                sweep += _sweep_rows(bench, list(dict.fromkeys([*trials, *on_hs])), name)
                losses += [_losses(bench, trial, name, method) for method, trial in full_length]
            if name == "shared":
                short = {PROPOSED: _for_all_targets(methods[PROPOSED][0].architecture, budget.other_epochs)}
            if name in _CLIMATES:
                for data, chosen in zip(_CLIMATES[name], (examples, _high_passed(examples)), strict=True):
                    bench = replace(bench, parts=chosen.split())
                    estimates.append(_beside_truth(data, bench.parts[2], _trained(bench, short, data, progress)))
    return SeaStateOutcome(
        climate=climates[phases[0]],
        sweep=pd.DataFrame(sweep, columns=["data", "family", "architecture", "epochs", "validation_mae_m"]),
        losses=pd.concat(losses, ignore_index=True),
        estimates=pd.concat(estimates, ignore_index=True),
    )
