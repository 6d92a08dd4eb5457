"""Build and train the networks in the sea-state paper (its section 4.3). Only fitting imports this module.

Each goes from motion (windows, 6, samples) to one target. In the paper's own five families, the samples are the
channels, and convolutions slide over the six motions. We assume that its LSTM stepped over them too. The three
baselines that it compares with follow secondary descriptions, and docs/sea-state-study.md lists what is assumed.
"""

import math
from functools import partial
from itertools import count, product

import torch
from torch import Tensor, nn

from moorsense.learning.training import reproducible, train
from moorsense.learning.training_data import TrainedNetwork, TrainingPlan
from moorsense.seastate.datasets.examples import Examples
from moorsense.seastate.datasets.half_hours import SAMPLES
from moorsense.seastate.networks.architectures import Architecture

_MOTIONS = 6
_BATCH_SIZE = 32
"""The half hours in a batch, as in the paper."""
_HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _dense(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.ReLU())


def _head(inputs: int) -> nn.Module:
    return nn.Sequential(nn.Flatten(), _dense(inputs, 128), _dense(128, 64), nn.Linear(64, 1))


class _Recurrent(nn.Module):
    def __init__(self, units: int, layers: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(SAMPLES, units, layers, batch_first=True)

    def forward(self, motion: Tensor) -> Tensor:
        return self.lstm(motion)[0]


def _wide_products(module: nn.Module) -> torch.autocast:
    """Return a context in which training multiplies matrices in bfloat16 if the CPU can, at four times the speed."""
    return torch.autocast("cpu", enabled=module.training and _HAS_BFLOAT16)


def _tap_sums(kernels: tuple[int, ...]) -> Tensor:
    """Return the matrix that adds each tap at each motion (columns) into each kernel's output at each motion (rows)."""
    taps = [(kernel, shift - size // 2) for kernel, size in enumerate(kernels) for shift in range(size)]
    sums = torch.zeros(_MOTIONS, len(kernels), _MOTIONS, len(taps))
    for (tap, (kernel, shift)), motion in product(enumerate(taps), range(_MOTIONS)):
        if 0 <= motion + shift < _MOTIONS:
            sums[motion, kernel, motion + shift, tap] = 1
    return sums.flatten(2).flatten(0, 1)


class _Convolutions(nn.Module):
    """A convolution for each kernel size, side by side, padded so that there are still six positions.

    All taps are one matrix product, whose shifted parts are then added up: on a CPU, that takes half the time.
    """

    def __init__(self, inputs: int, filters: int, kernels: tuple[int, ...], *, residual: bool) -> None:
        super().__init__()
        self.kernels, self.filters, self.outputs = kernels, filters, filters * len(kernels)
        self.taps = nn.Linear(inputs, filters * sum(kernels), bias=False)
        self.sums = nn.Buffer(_tap_sums(kernels))
        self.norm = nn.BatchNorm1d(self.outputs)
        self.shortcut = nn.Linear(inputs, self.outputs, bias=False) if residual else None

    def convolved(self, features: Tensor) -> Tensor:
        """Convolve features (windows, 6, inputs) into (windows, 6, outputs)."""
        with _wide_products(self):
            taps = self.taps(features).float().reshape(-1, self.sums.shape[1], self.filters)
        return (self.sums @ taps).reshape(-1, _MOTIONS, self.outputs)

    def forward(self, features: Tensor) -> Tensor:
        outputs = self.norm(self.convolved(features).flatten(0, 1)).unflatten(0, (-1, _MOTIONS))
        with _wide_products(self):
            return (outputs if self.shortcut is None else outputs + self.shortcut(features).float()).relu()


def _gate(channels: int) -> nn.Module:
    """Make the excitation of a squeeze-and-excitation block: a weight from 0 to 1 for each channel."""
    narrow = max(channels // 8, 2)
    return nn.Sequential(nn.Linear(channels, narrow), nn.ReLU(), nn.Linear(narrow, channels), nn.Sigmoid())


class _SqueezeExcite(nn.Module):
    """Weighs each channel of (windows, channels, time) by a gate on the means of all."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gate = _gate(channels)

    def forward(self, features: Tensor) -> Tensor:
        return features * self.gate(features.mean(dim=2)).unsqueeze(2)


def _convolution(inputs: int, filters: int, size: int, after: nn.Module, stride: int = 1, pad: int = 0) -> nn.Module:
    return nn.Sequential(nn.Conv1d(inputs, filters, size, stride, pad), nn.BatchNorm1d(filters), after)


class MlstmCnn(nn.Module):
    """MLSTM-CNN: three convolutions along time, beside an LSTM that steps over the motions."""

    def __init__(self, stride: int) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            _convolution(_MOTIONS, 16, 11, nn.Tanh(), stride=stride),
            _SqueezeExcite(16),
            _convolution(16, 32, 6, nn.Tanh()),
            _SqueezeExcite(32),
            _convolution(32, 32, 3, nn.Tanh()),
        )
        self.lstm = nn.LSTM(SAMPLES, 8, batch_first=True)
        self.head = nn.Sequential(nn.Linear(32 + 8, 8), nn.Tanh(), nn.Dropout(0.1), nn.Linear(8, 1))

    def forward(self, motion: Tensor) -> Tensor:
        """Return the estimate (windows, 1) from the motion (windows, 6, samples)."""
        return self.head(torch.cat([self.convolutions(motion).mean(dim=2), self.lstm(motion)[0][:, -1]], dim=1))


class SlidingPuzzle(nn.Module):
    """Sliding Puzzle: a convolution along each motion and one across all, written as matrix products, then pooling."""

    def __init__(self, stride: int) -> None:
        super().__init__()
        self.patches = nn.Buffer(torch.arange(0, SAMPLES - 24, stride).unsqueeze(1) + torch.arange(25))
        self.along, self.gate, self.across = nn.Linear(25, 64), _gate(64), nn.Linear(_MOTIONS * 64, 128)
        self.head = nn.Sequential(nn.Linear(3 * 128, 30), nn.Tanh(), nn.Dropout(0.25), nn.Linear(30, 1))

    def forward(self, motion: Tensor) -> Tensor:
        """Return the estimate (windows, 1) from the motion (windows, 6, samples)."""
        pieces = self.along(motion[:, :, self.patches].transpose(1, 2).contiguous()).tanh()
        weights = self.gate(pieces.mean(dim=(1, 2))).repeat(1, _MOTIONS).unsqueeze(2) * self.across.weight.T
        with _wide_products(self):
            joined = ((pieces.flatten(2) @ weights).float() + self.across.bias).tanh()
        return self.head(torch.cat([joined.max(dim=1)[0], joined.min(dim=1)[0], joined.mean(dim=1)], dim=1))


class Ssenet(nn.Module):
    """SSENET: densely connected convolutions, with attention on the channels of each and of all together."""

    def __init__(self, stride: int) -> None:
        super().__init__()
        filters, sizes = 32, (9, 5, 3)
        self.stride, self.blocks = stride, nn.ModuleList()
        for n, size in enumerate(sizes):
            layer = _convolution(_MOTIONS + n * filters, filters, size, nn.ReLU(), 1 if n else stride, size // 2)
            self.blocks.append(nn.Sequential(layer, _SqueezeExcite(filters)))
        self.gate, self.head = _gate(len(sizes) * filters), nn.Linear(len(sizes) * filters, 1)

    def forward(self, motion: Tensor) -> Tensor:
        """Return the estimate (windows, 1) from the motion (windows, 6, samples)."""
        first, *rest = self.blocks
        outputs = [first(motion)]
        for block in rest:
            outputs.append(block(torch.cat([motion[..., :: self.stride], *outputs], dim=1)))
        means = torch.cat([output.mean(dim=2) for output in outputs], dim=1)
        return self.head(means * self.gate(means))


def paper_network(architecture: Architecture) -> nn.Module:
    """Build an untrained network of one of the paper's families, as in its section 4.3, or one of its baselines."""
    family, blocks, width = architecture.family, architecture.blocks, architecture.width
    if baseline := {"ssenet": Ssenet, "mlstm-cnn": MlstmCnn, "sliding-puzzle": SlidingPuzzle}.get(family):
        return baseline(architecture.stride)
    if family == "mlp":
        layers = [_dense(width if block else _MOTIONS * SAMPLES, width) for block in range(blocks)]
        return nn.Sequential(nn.Flatten(), *layers, _head(width))
    if family == "lstm":
        return nn.Sequential(_Recurrent(width, blocks), _head(_MOTIONS * width))
    layers, inputs = [], SAMPLES
    for block in range(blocks):
        filters = width if family == "cnn" else max(width >> block, 1)
        layers.append(_Convolutions(inputs, filters, architecture.kernels, residual=family == "residual-cnn"))
        inputs = filters * len(architecture.kernels)
    return nn.Sequential(*layers, _head(_MOTIONS * inputs))


def chord(truth: Tensor, estimate: Tensor) -> Tensor:
    """Return the distance between two angles [rad] on the unit circle: the paper's eq. 3, with a finite slope at 0."""
    return 2 * ((truth - estimate) / 2).sin().abs()


class _Standardised(nn.Module):
    """A network with each centred motion, and its target, scaled by their standard deviations in training."""

    def __init__(self, network: nn.Module, motion: Tensor, truth: Tensor, *, is_angle: bool) -> None:
        super().__init__()
        std = torch.stack([series.square().mean().sqrt() for series in motion.unbind(1)])
        self.network, self.scale = network, nn.Buffer(torch.where(std > 0, 1 / std, 0).unsqueeze(1))
        self.mean = float(truth.sin().mean().atan2(truth.cos().mean()) if is_angle else truth.mean())
        self.std, self.is_angle = 1.0 if is_angle else float(truth.std()), is_angle

    def forward(self, motion: Tensor) -> Tensor:
        return self.mean + self.std * self.network(motion * self.scale)

    def loss(self, motion: Tensor, truth: Tensor) -> Tensor:
        estimate = torch.cat([self(batch) for batch in motion.split(_BATCH_SIZE)])
        return (chord(truth, estimate) if self.is_angle else (truth - estimate).abs()).mean()


def _tensors(examples: Examples, target: str, device: torch.device) -> tuple[Tensor, Tensor]:
    """Return the motion and the labels of the half hours that have this label, copying the motion only if need be."""
    known, motion = examples.labels[target].notna().to_numpy(), examples.windows.motion
    truth = torch.tensor(examples.labels[[target]].to_numpy()[known], dtype=torch.float32, device=device)
    return torch.from_numpy(motion if known.all() and motion.flags.writeable else motion[known]).to(device), truth


def train_network(
    architecture: Architecture, target: str, training: Examples, validation: Examples, plan: TrainingPlan
) -> TrainedNetwork:
    """Train a network with Adam on the mean absolute error [m or s], or on the `chord` for a direction.

    `target` is `hs`, `tp` or `wave_relative`.
    """
    with reproducible(plan.seed) as device:
        (motion, truth), held_out = (_tensors(part, target, device) for part in (training, validation))
        core, batches = paper_network(architecture), math.ceil(len(truth) / _BATCH_SIZE)
        network = _Standardised(core, motion, truth, is_angle=target == "wave_relative").to(device)
        shuffled = (rows for _ in count() for rows in torch.randperm(len(truth)).tensor_split(batches))
        losses = (network.loss(motion[rows], truth[rows]) for rows in shuffled)
        adam, validate = torch.optim.Adam(network.parameters(), fused=True), partial(network.loss, *held_out)
        return train(network, losses, [adam], [motion[:2].cpu()], validate, plan, batches)
