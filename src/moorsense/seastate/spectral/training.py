"""The network of `spectral`, its loss and its optimisers. Only fitting imports this module.

The sizes, the rates and the weights in the loss are this project's own choices.
"""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR

from moorsense.arrays import Singles
from moorsense.learning.muon import Muon
from moorsense.learning.training import reproducible, train
from moorsense.learning.training_data import TrainingPlan
from moorsense.seastate.datasets.truth import PARTS
from moorsense.seastate.spectral.features import BANDS, LOW_FREQUENCY_BANDS
from moorsense.seastate.spectral.outputs import OUTPUT_WIDTHS
from moorsense.uncertainty.intervals import COVERAGE

_IN_BAND = (48, 12)
"""The units of the two layers that each band has to itself."""
_LEVELS = 13
"""The first features of a band, which are levels and presences."""
_CONTEXT = 21
"""The units that tell each band about the levels of all. With the band's own features they make 64."""
_WIDTH = 192
"""The units of the residual blocks."""
_LEARNING_RATE = 0.006
"""Muon's peak learning rate. Adam's, for all but the weight matrices, is a third of it."""
_Draws = Iterator[tuple[Singles, pd.DataFrame]]


class _BandLayer(nn.Module):
    """A dense layer for each band, on (bands, windows, features)."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(BANDS, inputs, outputs) / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(BANDS, 1, outputs))

    def forward(self, features: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, features, self.weight)


class _SpectralModule(nn.Module):
    """Layers for each band, since each has its own RAOs, and then residual blocks that put the bands together."""

    def __init__(self, features: int, *, reads_drift: bool) -> None:
        super().__init__()
        self.read = nn.Buffer((torch.arange(BANDS) >= (0 if reads_drift else LOW_FREQUENCY_BANDS)).float().unsqueeze(1))
        wide, narrow = _IN_BAND
        self.context = nn.Sequential(nn.Linear(BANDS * _LEVELS, _CONTEXT), nn.SiLU())
        self.bands = nn.Sequential(_BandLayer(features + _CONTEXT, wide), nn.SiLU(), _BandLayer(wide, narrow))
        self.gather = nn.Linear((BANDS + 1) * narrow, _WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, _WIDTH), nn.SiLU(), nn.Linear(_WIDTH, _WIDTH))
            for _ in range(2)
        )
        self.read_out = nn.Linear(_WIDTH, sum(OUTPUT_WIDTHS.values()))
        nn.init.normal_(self.read_out.weight, std=0.01)

    def forward(self, features: Tensor) -> Tensor:
        features = features * self.read
        context = self.context(features[..., :_LEVELS].flatten(1)).expand(BANDS, -1, -1)
        bands = self.bands(torch.cat([features.transpose(0, 1), context], dim=2))
        total = (3 * bands).logsumexp(dim=0, keepdim=True) - 4  # as a variance is the sum of those in the bands
        hidden = self.gather(torch.cat([bands, total]).transpose(0, 1).flatten(1))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return 0.3 * self.read_out(hidden)


def _known_mean(losses: Tensor, truth: Tensor) -> Tensor:
    """Return the mean loss, in which a window with no label counts as 0."""
    return (losses * truth.isfinite()).mean()


def _pinball(excess: Tensor, level: float) -> Tensor:
    """Return the pinball loss, which is least for the quantile at this level."""
    return torch.maximum(level * excess, (level - 1) * excess)


def _size_loss(outputs: Tensor, truth: Tensor) -> Tensor:
    """Return the loss of a logarithm's median and its interval's ends, relative to the interval's own width."""
    error, (below, above) = truth.nan_to_num() - outputs[:, 0], outputs[:, 1:].T.mul(3).clamp(-7, 3).exp()
    tail = (1 - COVERAGE) / 2
    ends = _pinball(error.detach() + below, tail) + _pinball(error.detach() - above, 1 - tail)
    return _known_mean((error.abs() + ends) / (below + above + 0.005).detach(), truth)


def _chord(vector: Tensor, truth: Tensor) -> Tensor:
    """Return the distance from the true direction's unit vector. It keeps its slope where an angle's would vanish."""
    angle = truth.nan_to_num()
    return ((vector[:, 0] - angle.cos()) ** 2 + (vector[:, 1] - angle.sin()) ** 2 + 1e-10).sqrt()


def _direction_loss(outputs: Tensor, truth: Tensor) -> Tensor:
    """Return the loss of a direction and its interval's half width, relative to the interval's own width."""
    error = torch.atan2(outputs[:, 1], outputs[:, 0]).detach() - truth.nan_to_num()
    error, half = ((error + math.pi) % math.tau - math.pi).abs(), outputs[:, 2].mul(3).clamp(-7, 2).exp()
    return _known_mean((_chord(outputs, truth) + _pinball(error - half, COVERAGE)) / (2 * half + 0.01).detach(), truth)


def _loss(raw: Tensor, truth: dict[str, Tensor]) -> Tensor:
    """Return the loss of a batch: that of the whole sea, of the misfit, and a little of wind sea and swell."""
    outputs = dict(zip(OUTPUT_WIDTHS, raw.split(list(OUTPUT_WIDTHS.values()), dim=1), strict=True))
    loss = _size_loss(outputs["hs"], truth["hs"].log()) + _size_loss(outputs["tp"], (truth["tp"] / 10).log())
    loss = loss + _direction_loss(outputs["wave_relative"], truth["wave_relative"])
    loss = loss + 0.5 * nn.functional.binary_cross_entropy_with_logits(10 * outputs["misfit"][:, 0], truth["misfit"])
    share = truth["swell_share"]
    parts = 2 * _known_mean((outputs["swell_share"][:, 0] - share.nan_to_num()).abs(), share)
    for part in PARTS:
        tp, direction = (truth[f"{part}_tp"] / 10).log(), truth[f"{part}_relative"]
        parts = parts + 5 * _known_mean((outputs[f"{part}_tp"][:, 0] - tp.nan_to_num()).abs(), tp)
        parts = parts + _known_mean(_chord(outputs[f"{part}_relative"], direction), direction)
    return loss + 0.15 * parts


def train_spectral(draws: _Draws, size: int, width: int, reads_drift: bool, plan: TrainingPlan) -> bytes:
    """Train the network on endless draws of features and labels, in batches of this `size`, and return its ONNX graph.

    Each band has `width` features. Unless it `reads_drift`, it ignores the low-frequency bands. Each of the plan's
    epochs is one step. The learning rate rises over the first 3 % of the steps and falls to zero over the last 90 %, so
    the last step is kept.
    """

    def share_of_peak(step: int) -> float:
        return min((step + 1) / (0.03 * plan.epochs), (plan.epochs - step) / (0.9 * plan.epochs), 1)

    def batch_losses() -> Iterator[Tensor]:
        for features, labels in draws:
            truth = torch.tensor(labels.reindex(columns=list(OUTPUT_WIDTHS)).to_numpy(np.float32), device=device)
            for inputs, targets in zip(torch.from_numpy(features).split(size), truth.split(size), strict=True):
                yield _loss(network(inputs.to(device)), dict(zip(OUTPUT_WIDTHS, targets.T, strict=True)))

    with reproducible(plan.seed) as device:
        network = _SpectralModule(width, reads_drift=reads_drift).to(device)
        others = dict(network.named_parameters())
        matrices = [others.pop(n) for n in list(others) if "weight" in n and others[n].dim() > 1 and "read" not in n]
        adam = torch.optim.Adam(others.values(), _LEARNING_RATE / 3, betas=(0.9, 0.98), fused=True)
        muon = Muon(matrices, {"lr": _LEARNING_RATE, "weight_decay": 0.05})
        updates = adam, muon, LambdaLR(adam, share_of_peak), LambdaLR(muon, share_of_peak)
        losses, example = batch_losses(), [torch.zeros(2, BANDS, width)]
        return train(network, losses, updates, example, None, plan, batches=1, clips=True, halved=matrices).graph
