"""The data that go into and come out of training. This module does not import PyTorch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from moorsense.arrays import Floats, Stack
from moorsense.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Series(Stack):
    """Inputs (samples, features) and their targets (samples, outputs). A NaN target is not scored."""

    inputs: Floats
    targets: Floats


@dataclass(frozen=True)
class TrainingPlan:
    """The `epochs` and the `seed` of a training. `on_epoch` is called after each with the share that is done.

    A training with a `checkpoint` file saves its state there from time to time, and carries on from it after a stop.
    """

    epochs: int
    seed: int
    on_epoch: Callable[[float], None] = lambda done: None
    checkpoint: Path | None = None


@dataclass(frozen=True, kw_only=True)
class LstmRecipe:
    """What moorsense adds to the tension paper's training. The skewness study turns each part off.

    Attributes
    ----------
    fixed_gains : bool
        Whether inputs and outputs are standardised and multiplied by fixed gains. The paper only scales them to [0, 1].
    weight_decay : bool
        Whether the weights decay.
    schedule : bool
        Whether the learning rate follows one cycle, with the gradient clipped. Otherwise it is Adam's usual 0.001.
    """

    fixed_gains: bool = True
    weight_decay: bool = True
    schedule: bool = True


@dataclass(frozen=True, kw_only=True)
class TrainedNetwork:
    """A network as an ONNX graph, with its loss in each epoch."""

    graph: bytes
    training_loss: Sequence[float]
    validation_loss: Sequence[float]


def require_training() -> None:
    """Refuse to fit unless the `train` extra is installed."""
    if not (find_spec("torch") and find_spec("onnx")):
        raise InputError("fitting needs PyTorch. In the moorsense checkout, run: pip install '.[train]'")
