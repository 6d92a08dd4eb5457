"""The one training loop, and the export of its result to ONNX. Only fitting imports this module."""

import copy
import io
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from moorsense.learning.runtime import INPUTS, OUTPUTS
from moorsense.learning.training_data import TrainedNetwork, TrainingPlan
from moorsense.outputs import written_whole

Update = torch.optim.Optimizer | torch.optim.lr_scheduler.LRScheduler
"""An optimiser or a learning-rate schedule."""
CHECKPOINT_EVERY = 30.0
"""[s] of training that a stop can cost."""


@dataclass
class _History:
    """The losses of the epochs so far, and the weights that validated best."""

    training_loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    best: dict[str, Tensor] | None = None


def _save(checkpoint: Path, parts: Sequence[nn.Module | Update], history: _History) -> None:
    state = {"parts": [part.state_dict() for part in parts], "history": vars(history), "random": torch.get_rng_state()}
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    with written_whole(checkpoint) as draft:
        torch.save(state, draft)


def _resumed(checkpoint: Path | None, parts: Sequence[nn.Module | Update]) -> _History:
    """Put the network, the optimisers and the random numbers back as the checkpoint has them, if there is one."""
    if checkpoint is None or not checkpoint.is_file():
        return _History()
    state = torch.load(checkpoint, map_location="cpu", weights_only=True)
    for part, saved in zip(parts, state["parts"], strict=True):
        part.load_state_dict(saved)
    torch.set_rng_state(state["random"])
    return _History(**state["history"])


@contextmanager
def reproducible(seed: int) -> Iterator[torch.device]:
    """Seed PyTorch and keep it on one thread, so that results do not depend on the cores, and give the best device.

    Denormal numbers are flushed to zero, since weights that decay to nothing would otherwise double the time.
    The caller's settings are restored afterwards.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
            torch.manual_seed(seed)
            yield torch.device("cuda" if torch.cuda.is_available() else "cpu")
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


def train(
    network: nn.Module,
    batch_losses: Iterator[Tensor],
    updates: Sequence[Update],
    example: Sequence[Tensor],
    validate: Callable[[], Tensor] | None,
    plan: TrainingPlan,
    batches: int,
    clips: bool = False,
    halved: Iterable[Tensor] = (),
) -> TrainedNetwork:
    """Train a network by gradient descent, keep the epoch that validates best, and export it.

    Make the network and call this inside `reproducible`.

    Parameters
    ----------
    network : torch.nn.Module
        The network, whose weights are changed in place.
    batch_losses : iterator of Tensor
        The loss of each next batch, without end. It must be computed only when it is asked for.
    updates : sequence
        The optimisers and then their learning-rate schedules. Each takes one step after each batch.
    example : sequence of Tensor
        Arguments on which the export traces the network. The first may later have any length.
    validate : callable or None
        It returns the loss on the validation data. Without it, the last epoch is kept.
    plan : TrainingPlan
        The number of epochs, where to report the progress, and the checkpoint. A training that carries on from its
        checkpoint ends as an unbroken one would, if its batches are drawn by PyTorch's own random numbers.
    batches : int
        The number of batches in an epoch.
    clips : bool
        Whether to limit the norm of the gradient to 1.
    halved : iterable of Tensor
        Weights to round to half precision before the export, which halves their share of the model file.

    Returns
    -------
    TrainedNetwork
        The ONNX graph, the mean loss of each epoch's batches, and each epoch's validation loss.
    """
    history, saved_at = _resumed(plan.checkpoint, [network, *updates]), time.monotonic()
    training_loss, validation_loss = history.training_loss, history.validation_loss
    for epoch in range(len(training_loss) + 1, plan.epochs + 1):
        network.train()
        losses = []
        for loss in islice(batch_losses, batches):
            network.zero_grad()
            loss.backward()
            if clips:
                nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            for update in updates:
                update.step()
            losses.append(loss.detach())
        training_loss.append(float(torch.stack(losses).mean()))
        if validate:
            network.eval()
            with torch.no_grad():
                validation_loss.append(float(validate()))
            if validation_loss[-1] == min(validation_loss):
                history.best = copy.deepcopy(network.state_dict())
        if plan.checkpoint and time.monotonic() - saved_at >= CHECKPOINT_EVERY:
            _save(plan.checkpoint, [network, *updates], history)
            saved_at = time.monotonic()
        plan.on_epoch(epoch / plan.epochs)
    if plan.checkpoint:
        plan.checkpoint.unlink(missing_ok=True)
    if history.best:
        network.load_state_dict(history.best)
    for weight in halved:
        weight.data = weight.data.half().float()
    return TrainedNetwork(graph=_export(network, example), training_loss=training_loss, validation_loss=validation_loss)


def _export(network: nn.Module, example: Sequence[Tensor]) -> bytes:
    """Return the network as an ONNX graph, whose first input and output may have any length.

    It uses PyTorch's older exporter, since the newer one freezes that length. The warnings that are ignored are about
    that choice, and about an LSTM's batch size.
    """
    graph: Any = io.BytesIO()
    names: dict[str, Any] = {"input_names": INPUTS[: len(example)], "output_names": OUTPUTS[: len(example)]}
    axes = {name: {0: "samples"} for name in (INPUTS[0], OUTPUTS[0])}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network.cpu().eval(), tuple(example), graph, dynamic_axes=axes, dynamo=False, **names)
    return graph.getvalue()
