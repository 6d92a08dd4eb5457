"""What goes into and comes out of training a network."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec

from moorsense.arrays import Floats
from moorsense.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Series:
    """An unbroken run of inputs (samples, features) and targets (samples, outputs). NaN targets are not scored."""

    inputs: Floats
    targets: Floats


@dataclass(frozen=True, kw_only=True)
class TrainedNetwork:
    graph: bytes
    training_loss: Sequence[float]
    validation_loss: Sequence[float]
    """For each epoch. For a recurrent network, the mean squared error as a share of the targets' variance."""


def can_train() -> bool:
    return all(find_spec(name) for name in ("torch", "onnx"))


def require_training() -> None:
    if not can_train():
        raise InputError("fitting needs PyTorch. In the moorsense checkout, run: pip install '.[train]'")
