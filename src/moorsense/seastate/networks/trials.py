"""Run many trainings on Dask and keep each in a file, so that a sweep carries on after a stop."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Protocol

import numpy as np
from distributed import Client

from moorsense.campaign.cluster import results
from moorsense.errors import InputError, concerning
from moorsense.learning.model_file import ModelFile, read_model_file, write_model_file
from moorsense.learning.training_data import TrainedNetwork, TrainingPlan
from moorsense.progress import Progress, silent
from moorsense.seastate.datasets.examples import Examples
from moorsense.seastate.networks.architectures import Architecture

_PURPOSE = "one trial of a sweep"


class TrainingTrial(Protocol):
    """One training, whose result is a model file."""

    @property
    def name(self) -> str:
        """A name that says all that decides the result, but for the data."""

    def run(self, parts: Sequence[Examples], checkpoint: Path) -> ModelFile:
        """Train on the training, validation and test parts. A long training keeps its state in `checkpoint`."""


@dataclass(frozen=True)
class NetworkTrial:
    """The training of one of the paper's networks, or of a baseline, for one target."""

    architecture: Architecture
    target: str
    epochs: int
    seed: int = 0

    @property
    def name(self) -> str:
        """The name of the trial's file."""
        return f"{self.target}-{self.architecture.name}-{self.epochs}-epochs-seed-{self.seed}"

    def train(
        self, parts: Sequence[Examples], progress: Progress = silent, checkpoint: Path | None = None
    ) -> TrainedNetwork:
        """Train the network on the first of the parts, and validate it on the second."""
        from moorsense.seastate.networks.training import train_network

        plan = TrainingPlan(self.epochs, self.seed, partial(progress, f"Training for {self.target}"), checkpoint)
        return train_network(self.architecture, self.target, parts[0], parts[1], plan)

    def run(self, parts: Sequence[Examples], checkpoint: Path) -> ModelFile:
        """Train the network, and return it with its losses as a model file."""
        trained = self.train(parts, checkpoint=checkpoint)
        losses = {"training_loss": trained.training_loss, "validation_loss": trained.validation_loss}
        return ModelFile(estimates=_PURPOSE, manifest=losses, graphs={"network": trained.graph})


def _run(shared: tuple[Sequence[Examples], Path], trial: TrainingTrial) -> ModelFile:
    parts, folder = shared
    return trial.run(parts, folder / f"{trial.name}.checkpoint")


@dataclass(frozen=True, kw_only=True)
class TrialRunner:
    """Runs trials on one data set's training, validation and test `parts`, and keeps their results in a `folder`."""

    parts: Sequence[Examples]
    folder: Path
    client: Client

    @cached_property
    def _digest(self) -> str:
        digest = hashlib.sha256()
        for part in self.parts:
            digest.update(np.ascontiguousarray(part.windows.motion).data)
            digest.update(part.labels.select_dtypes(float).to_csv(float_format="%.7g").encode())
        return digest.hexdigest()[:12]

    def path(self, trial: TrainingTrial) -> Path:
        """Return the file of a trial's result, in a subfolder that is named by a hash of the data."""
        return self.folder / self._digest / f"{trial.name}.zip"

    def run(self, trials: Sequence[TrainingTrial], job: str, progress: Progress) -> None:
        """Run the trials that have no file yet, and report their progress under the name `job`."""
        due = [trial for trial in dict.fromkeys(trials) if not self.path(trial).is_file()]
        shared = (self.parts, (self.folder / self._digest).absolute())
        progress(job, 1 - len(due) / len(trials))
        for done, (trial, result) in enumerate(results(self.client, _run, shared, due) if due else (), 1):
            if result is None:
                raise InputError(f"{trial.name} killed each worker that tried it. Give the workers more memory")
            write_model_file(result, self.path(trial))
            progress(job, 1 - (len(due) - done) / len(trials))

    def network(self, trial: NetworkTrial) -> TrainedNetwork:
        """Read the network of a trial that has run."""
        with concerning(self.path(trial)):
            file = read_model_file(self.path(trial), _PURPOSE)
        return TrainedNetwork(graph=file.graphs["network"], **file.manifest)

    def winner(self, trials: Sequence[NetworkTrial]) -> Architecture:
        """Return the architecture with the least validation loss, among trials that have run."""
        return min(trials, key=lambda trial: min(self.network(trial).validation_loss)).architecture
