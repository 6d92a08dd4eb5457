"""The tension paper's one-layer LSTM, and the batches that it trains on. Only fitting imports this module.

The paper gives the layer's size, the optimiser and the loss. The other constants are this project's own choices.

References
----------
The Effect of Data Skewness on the LSTM-Based Mooring Load Prediction Model (the tension paper).
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import OneCycleLR

from moorsense.arrays import Floats
from moorsense.learning.training import Update, reproducible, train
from moorsense.learning.training_data import LstmRecipe, Series, TrainedNetwork, TrainingPlan

_UNITS = 16
"""The size of the LSTM layer, as in the paper."""
_BATCH_SIZE = 32
"""The windows in a batch."""
_WINDOW = 64
"""The samples that a gradient flows back through."""
_BATCHES = 100
"""The batches in an epoch."""
_PEAK_LEARNING_RATE = 0.02
"""The top of the one-cycle schedule."""
_WEIGHT_DECAY = 1e-4
"""Without this decay, the network finds high gains that ring at the edge of its training range."""
_INPUT_GAIN, _OUTPUT_GAIN = 1 / 3, 25.0
"""Fixed factors on inputs and outputs in standard deviations. `_RecurrentModule` says why."""
_RESTART_CHANCE = 0.05
"""The chance that a window starts from a blank state, so that the network also learns to start."""


def _mean_and_std(values: Floats) -> Tensor:
    std = np.nanstd(values, axis=0)
    return torch.tensor(np.stack([np.nanmean(values, axis=0), np.where(std > 0, std, 1)]), dtype=torch.float32)


def _blank_state(batch: int) -> list[Tensor]:
    return [torch.zeros(1, batch, _UNITS), torch.zeros(1, batch, _UNITS)]


class _RecurrentModule(nn.Module):
    """An LSTM layer and a linear read-out.

    The fixed scales on either side could be folded into their weights, so they do not change what the network
    can express. Small inputs and a large read-out steer training towards units that stay in their linear range,
    which converge sooner and hold better in heavier seas.
    """

    def __init__(self, data: Series, *, fixed_gains: bool) -> None:
        super().__init__()
        self.lstm = nn.LSTM(data.inputs.shape[1], _UNITS)
        self.read_out = nn.Linear(_UNITS, data.targets.shape[1])
        self.input_mean, input_std = _mean_and_std(data.inputs)
        self.target_mean, self.target_std = _mean_and_std(data.targets)
        self.input_gain, self.output_gain = _INPUT_GAIN / input_std, _OUTPUT_GAIN * self.target_std
        if not fixed_gains:
            self.input_mean = self.target_mean = torch.tensor(0.0)
            self.input_gain = self.output_gain = torch.tensor(1.0)

    def forward(self, inputs: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features, state = self.lstm((inputs - self.input_mean) * self.input_gain, (hidden, cell))
        return self.read_out(features) * self.output_gain + self.target_mean, *state

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Return the mean squared error over the known targets, each as a share of its variance."""
        known = targets.isfinite()
        errors = (outputs - targets.nan_to_num()) * known / self.target_std
        return errors.square().sum() / known.sum().clamp(min=1)


def _batch_losses(network: _RecurrentModule, runs: Sequence[Series], warm_up: int, seed: int) -> Iterator[Tensor]:
    """Yield the loss of batch after batch.

    Each member of a batch reads on through its continuous run with its state kept, as the network will be run later.
    """
    data, lengths, random = Series.joined(runs), [len(run) for run in runs], np.random.default_rng(seed)
    run_end = np.repeat(np.cumsum(lengths), lengths)
    run_start = run_end - np.repeat(lengths, lengths)
    inputs, targets = (torch.tensor(values, dtype=torch.float32) for values in (data.inputs, data.targets))
    cursor, start, end = np.zeros((3, _BATCH_SIZE), dtype=int)
    state = _blank_state(_BATCH_SIZE)
    while True:
        restarts = (cursor >= end) | (random.random(_BATCH_SIZE) < _RESTART_CHANCE)
        drawn = random.integers(len(data), size=restarts.sum())
        end[restarts] = run_end[drawn]
        cursor[restarts] = start[restarts] = np.maximum(drawn - warm_up, run_start[drawn])
        index = cursor + np.arange(_WINDOW)[:, np.newaxis]
        scored = torch.from_numpy((index >= start + warm_up) & (index < end))[..., None]
        index, carried = np.minimum(index, end - 1), torch.from_numpy(~restarts)[:, None]
        outputs, *state = network(inputs[index], *(part.detach() * carried for part in state))
        yield network.loss(outputs, targets[index].where(scored, torch.nan))
        cursor += _WINDOW


def train_lstm(
    training: Sequence[Series], validation: Sequence[Series], warm_up: int, plan: TrainingPlan, recipe: LstmRecipe
) -> TrainedNetwork:
    """Train the LSTM on continuous runs, with Adam on the mean squared error as a share of the targets' variance.

    The first `warm_up` samples after a blank state are not scored.
    """

    def validate() -> Tensor:
        inputs = (torch.tensor(run.inputs[:, np.newaxis], dtype=torch.float32) for run in validation)
        outputs = torch.cat([network(one, *_blank_state(1))[0][warm_up:, 0] for one in inputs])
        return network.loss(outputs, torch.tensor(np.vstack([run.targets[warm_up:] for run in validation])).float())

    with reproducible(plan.seed):
        network = _RecurrentModule(Series.joined(training), fixed_gains=recipe.fixed_gains)
        decay = _WEIGHT_DECAY if recipe.weight_decay else 0
        adam = torch.optim.Adam(network.parameters(), weight_decay=decay, fused=True)
        updates: list[Update] = [adam]
        if recipe.schedule:
            updates.append(OneCycleLR(adam, _PEAK_LEARNING_RATE, plan.epochs * _BATCHES, pct_start=0.1))
        losses = _batch_losses(network, training, warm_up, plan.seed)
        example = [torch.zeros(3, 1, network.lstm.input_size), *_blank_state(1)]
        return train(network, losses, updates, example, validate, plan, _BATCHES, clips=recipe.schedule)
