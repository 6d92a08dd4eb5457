"""The paper's networks and its baselines, against the paper's own description and PyTorch's plain layers."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
import torch

from moorsense.learning import training as loop
from moorsense.learning.muon import orthogonalised
from moorsense.learning.runtime import OnnxNetwork
from moorsense.learning.training_data import TrainingPlan
from moorsense.seastate.datasets.examples import Examples
from moorsense.seastate.datasets.half_hours import HalfHours
from moorsense.seastate.networks.architectures import BASELINES, FAMILIES, GRIDS, Architecture
from moorsense.seastate.networks.training import SlidingPuzzle, chord, paper_network, train_network


def scaled_copies(count, seed):
    """One motion at many sizes, as shared phases give it. The direction lies either side of north."""
    shape, hs = np.random.default_rng(0).normal(size=(6, 1800)), np.random.default_rng(seed).uniform(1, 4, count)
    motion = np.float32(hs[:, None, None] * shape * [[1], [1], [1], [0.01], [0.01], [0]])
    labels = pd.DataFrame({"hs": hs, "wave_relative": (hs - 2.5) / 2 % (2 * np.pi)})
    return Examples(windows=HalfHours.whole(motion, np.ones(6, bool)), labels=labels)


def test_the_full_grid_is_that_of_section_4_3():
    sizes = {"mlp": 3 * 4, "lstm": 3 * 5, "cnn": 2 * 5 * 3, "multi-cnn": 2 * 2 * 4, "residual-cnn": 2 * 2 * 4}
    assert Counter(one.family for one in GRIDS["full"]) == sizes
    assert len({one.name for one in GRIDS["full"]}) == 89
    assert set(GRIDS["small"]) < set(GRIDS["full"])
    assert {one.family for one in GRIDS["small"]} == set(FAMILIES)


def test_convolutions_slide_over_the_motions_and_halve_their_filters():
    first, second, head = paper_network(Architecture(family="multi-cnn", width=8, kernels=(1, 3, 5, 7)))
    motion = torch.randn(2, 6, 1800, generator=torch.Generator().manual_seed(0))
    kernels = first.taps.weight.unflatten(0, (-1, 8)).split([1, 3, 5, 7])
    plain = [torch.conv1d(motion.mT, taps.permute(1, 2, 0), padding="same") for taps in kernels]
    torch.testing.assert_close(first.eval().convolved(motion), torch.cat(plain, dim=1).mT, atol=1e-4, rtol=0)
    assert second(first(motion)).shape == (2, 6, 4 * 4)
    assert [layer.out_features for layer in head.modules() if isinstance(layer, torch.nn.Linear)] == [128, 64, 1]


def test_sliding_puzzle_is_its_two_convolutions():
    network, motion = SlidingPuzzle(1).eval(), torch.randn(2, 6, 1800, generator=torch.Generator().manual_seed(0))
    pieces = torch.conv2d(motion[:, None], network.along.weight[:, None, None], network.along.bias).tanh()
    pieces = pieces * network.gate(pieces.mean(dim=(2, 3)))[..., None, None]
    across = network.across.weight.unflatten(1, (6, 64)).mT[..., None]
    joined = torch.conv2d(pieces, across, network.across.bias).tanh().flatten(2)
    pooled = torch.cat([joined.amax(2), joined.amin(2), joined.mean(2)], dim=1)
    torch.testing.assert_close(network(motion), network.head(pooled))


def test_the_chord_is_the_papers_equation_3():
    first, second = torch.tensor([0.1, 6.2, 3.0, -9.0]), torch.tensor([6.2, 0.1, 0.0, 2.0])
    torch.testing.assert_close(
        chord(first, second), torch.hypot(first.sin() - second.sin(), first.cos() - second.cos())
    )


@pytest.mark.parametrize(
    "architecture",
    [
        *(one.model_copy(update={"width": 16}) for one in GRIDS["small"][1::2]),
        *(Architecture(family=name, stride=12) for name in BASELINES),
    ],
    ids=lambda one: one.family,
)
def test_each_learns_and_exports_its_best_epoch(architecture):
    training, validation = scaled_copies(192, 1), scaled_copies(40, 2)
    trained = train_network(architecture, "hs", training, validation, TrainingPlan(epochs=16, seed=0))
    estimates = OnnxNetwork(trained.graph, shape=(6, 1800), outputs=1).run(validation.windows.motion)[:, 0]
    error = np.abs(estimates - validation.labels["hs"]).mean()
    assert error == pytest.approx(min(trained.validation_loss), rel=1e-3)
    assert error < 0.5  # guessing the average is off by 0.75


def test_a_stopped_training_carries_on_to_the_same_network(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY", 0)
    data = Architecture(family="multi-cnn", width=4, kernels=(1, 3)), "hs", scaled_copies(96, 1), scaled_copies(40, 2)
    checkpoint, reported = tmp_path / "trials" / "state", []

    def stop(done):
        if done == 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_network(*data, TrainingPlan(4, 0, stop, checkpoint))
    resumed = train_network(*data, TrainingPlan(4, 0, reported.append, checkpoint))
    assert reported == [0.75, 1]
    assert resumed == train_network(*data, TrainingPlan(4, 0))
    assert not checkpoint.exists()


def test_a_direction_is_learnt_across_north():
    training, validation = scaled_copies(192, 1), scaled_copies(40, 2)
    mlp = Architecture(family="mlp", width=16)
    trained = train_network(mlp, "wave_relative", training, validation, TrainingPlan(epochs=9, seed=0))
    assert min(trained.validation_loss) < 0.12  # the average is off by 0.37


def test_muon_takes_singular_values_near_to_one():
    matrices = torch.randn(3, 40, 12, generator=torch.Generator().manual_seed(0)) * torch.logspace(0, -1, 12)
    values = torch.linalg.svdvals(orthogonalised(matrices))
    assert 0.6 < values.min() < values.max() < 1.25
