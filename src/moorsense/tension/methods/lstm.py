"""The methods `lstm` and `lstm-boxcox`: the tension paper's network, from six motions straight to tension.

References
----------
The Effect of Data Skewness on the LSTM-Based Mooring Load Prediction Model (the tension paper).
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from moorsense.arrays import Floats
from moorsense.checks.known_floater import KnownFloater
from moorsense.descriptions import Description
from moorsense.estimation.regrid import Regridder
from moorsense.estimation.sampling import Sampling
from moorsense.floater.description import UNDESCRIBED, Installation
from moorsense.learning.model_file import NetworkModel
from moorsense.learning.runtime import RecurrentNetwork
from moorsense.mooring.flow import SurfaceCurrent
from moorsense.records.channels import MOTIONS, line_of
from moorsense.records.flags import Flag
from moorsense.tension.estimator import Declaration, TensionMethod, TensionRows
from moorsense.tension.methods.continuous_runs import ContinuousRuns
from moorsense.tension.methods.scaling import Scaling
from moorsense.tension.reference import TrainingSource

LstmMethod = Literal["lstm", "lstm-boxcox"]
WARM_UP = 100
"""The samples that the network is given to forget its blank starting state. It is this project's own choice."""


class LstmManifest(Description):
    """All of an LSTM model but its network.

    Attributes
    ----------
    method : {'lstm', 'lstm-boxcox'}
        Whether the channels pass through the Box-Cox transform.
    rate_hz : float
        The rate [Hz] that it was trained at.
    inputs, outputs : dict of str to Scaling
        The preprocessing and the training range of each motion [m, rad] and each tension [N].
    moordyn_lines : dict
        For each line, the MoorDyn line that ends at its fairlead.
    floater : KnownFloater or None
        The floater that it was fitted for, if that was described with its hull.
    seed : int
        The seed of the training.
    sources : list of TrainingSource
        The records that it was trained and validated on.
    training_loss, validation_loss : list of float
        Each epoch's mean squared error, as a share of the variance of the scaled tension.
    validation_rmse_kN : dict of str to float
        Each tension's root-mean-square error [kN] on the validation data.
    """

    method: LstmMethod
    rate_hz: Annotated[float, Field(ge=0.1, le=2000)]
    inputs: dict[str, Scaling]
    outputs: Annotated[dict[str, Scaling], Field(min_length=1)]
    moordyn_lines: dict[int, int | None]
    floater: KnownFloater | None = None
    seed: int
    sources: list[TrainingSource]
    training_loss: list[float]
    validation_loss: list[float]
    validation_rmse_kN: dict[str, float]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if tuple(self.inputs) != MOTIONS or not all(map(line_of, self.outputs)):
            raise ValueError("the channels are not six motions and line tensions")
        return self


def scaled(values: Floats, scalings: dict[str, Scaling]) -> Floats:
    """Pass each column of the values (samples, channels) through its own scaling."""
    return np.column_stack([s.forward(column) for s, column in zip(scalings.values(), values.T, strict=True)])


class LstmRun:
    """Runs the network on continuous motion that is evenly sampled at its own rate."""

    def __init__(self, model: "LstmModel") -> None:
        self._inputs, self._outputs = model.manifest.inputs.values(), model.manifest.outputs.values()
        self._manifest, self._network = model.manifest, model.networks["network"]
        self.step = self.output_step = 1 / model.manifest.rate_hz
        self.settling, self.widths = WARM_UP * self.step, {"tension": len(self._outputs)}
        self._done, self._last_outside = 0, -WARM_UP

    def check(self, time: Floats, motion: Floats) -> None:
        """Refuse nothing: any motion gets a number, with a flag if need be."""

    def note_current(self, began: float, elapsed: Floats, current: SurfaceCurrent) -> None:
        """Pass over the current, which the network knows only as far as the motion shows it."""

    def push(self, motion: Floats) -> TensionRows:
        """Return the tension [N] for the next motion (samples, 6) [m, rad].

        The network remembers, so the flag `out-of-range` outlasts an excursion by `WARM_UP` samples.
        """
        raw = self._network.run(scaled(motion, self._manifest.inputs).clip(-1e6, 1e6))
        tension = np.column_stack([s.inverse(column) for s, column in zip(self._outputs, raw.T, strict=True)])
        index = self._done + np.arange(len(motion))
        outside = np.any([s.training_range.is_outside(x) for s, x in zip(self._inputs, motion.T, strict=True)], axis=0)
        latest = np.maximum.accumulate(np.append(self._last_outside, np.where(outside, index, -WARM_UP)))
        self._done, self._last_outside = self._done + len(motion), latest[-1]
        flags = np.where(index - latest[1:] < WARM_UP, Flag.OUT_OF_RANGE, 0)
        return TensionRows.of(index * self.step, flags, tension=np.maximum(tension, 0))

    def finish(self) -> TensionRows:
        """End the continuous run, so that the next push starts from a blank state."""
        self._network.reset()
        self._done, self._last_outside = 0, -WARM_UP
        return TensionRows.none()


@dataclass(frozen=True, kw_only=True)
class LstmModel(NetworkModel):
    """A fitted `lstm` or `lstm-boxcox` model. It knows no mooring and no sensors, and takes only the six motions.

    Attributes
    ----------
    manifest : LstmManifest
        Its channels, their training ranges, and its scores.
    graphs : mapping of str to bytes
        The ONNX graph, under the name `network`.
    name : str
        The name of the file that it was loaded from, if any.
    """

    estimates: ClassVar[Literal["tension"]] = "tension"
    has_line_model: ClassVar[Literal[False]] = False
    is_calibrated = False
    installation = UNDESCRIBED
    manifest_type = LstmManifest
    manifest: LstmManifest

    @property
    def networks(self) -> dict[str, RecurrentNetwork]:
        """The network, opened anew for each caller since it keeps state."""
        graph = self.graphs.get("network", b"")
        return {"network": RecurrentNetwork(graph, shape=(len(MOTIONS),), outputs=len(self.manifest.outputs))}

    def method(self, installation: Installation, sampling: Sampling) -> TensionMethod:
        """Make the tension method. It resamples the motion to the rate of training."""
        sampling.check_rate(self.manifest.method)
        run, manifest = LstmRun(self), self.manifest
        delay = round(Regridder(step=sampling.step, new_step=run.step, channels=6).start_delay + run.step, 6)
        names, numbers = list(manifest.outputs), manifest.moordyn_lines
        declaration = Declaration(method=manifest.method, channels=names, delay=delay, moordyn_lines=numbers)
        return ContinuousRuns(declaration, run, step=sampling.step)
