"""The method `hybrid`: calibrated dynamic lines, and a small learned residual correction for each.

The correction fades where its inputs are outside their training range.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from moorsense.arrays import Complexes, Floats
from moorsense.checks.known_floater import KnownFloater
from moorsense.descriptions import Description
from moorsense.estimation.sampling import Sampling
from moorsense.floater.description import Installation
from moorsense.learning.model_file import ModelFile, NetworkModel
from moorsense.learning.runtime import OnnxNetwork
from moorsense.mooring.description import Line
from moorsense.mooring.dynamics.sensitivity import line_axes
from moorsense.mooring.statics.lines import static_mooring
from moorsense.records.flags import Flag
from moorsense.records.frames import LEVERS
from moorsense.sensors.causal_kernel import fresh_state, running_mean
from moorsense.tension.calibration.findings import CalibrationResult
from moorsense.tension.estimator import TensionMethod, TensionRows
from moorsense.tension.methods.line_outputs import LineOutputs
from moorsense.tension.methods.physics import DynamicLines, above_the_seabed
from moorsense.tension.reference import TrainingSource
from moorsense.uncertainty.training_range import TrainingRange

_LAGS = (0.0, 0.5, 1.0, 2.0, 3.5, 5.0)
"""How far back [s] the features look: about half a wave, by this project's own choice."""
_TENSION_CHANGES = 3
"""The number of changes in tension between those lags that are features, from the newest."""
KINDS = np.repeat(["position", "velocity", "acceleration", "tension"], [3, 3, 2 * len(_LAGS[1:]), 1 + _TENSION_CHANGES])
"""The kind of each feature. Features of one kind have the same unit, and share a floor on their scale."""
_ONE_EACH = Field(min_length=len(KINDS), max_length=len(KINDS))
_MARGIN = 0.2 * np.log(2) ** 0.5
"""How far a feature may leave its range unflagged, as a share of its scale. The correction is halved there, and has
fallen to 1 / e at 0.2, which is this project's own choice."""
_AVERAGING_TIME = 30.0
"""The time constant [s] of the running rms of motion in unexcited modes: a few waves, by this project's own choice."""
_UNEXCITED_RMS = TrainingRange(high=0, margin=0.1)
"""The range [m] of that rms, which was 0 in training. The margin is this project's own choice, above sensor noise."""


class CorrectionFeatures:
    """Computes the network's inputs for one line, over one continuous run sampled every `step` [s].

    They are the fairlead's motion in the line's own frame and the dynamic line's tension, now and over the last
    seconds. The line's bearing is no part of them.
    """

    def __init__(self, line: Line, step: float) -> None:
        self._line, self._lags = line, np.array(_LAGS) / step
        self._past: Floats = np.empty((0, 3))

    def push(self, path: Floats, velocity: Floats, tension: Floats) -> Floats:
        """Return the features (rows, KINDS) of the fairlead's next path [m], velocity [m/s] and tension [N]."""
        line, rest = self._line, np.array(self._line.fairlead)
        offset = (path - rest) @ line_axes(line, rest)[1]
        span = np.hypot(*(path[:, :2] - line.anchor[:2]).T)
        along, across, up = np.einsum("nax,nx->an", line_axes(line, path), velocity)
        series = np.vstack([self._past, np.column_stack([along, up, tension])])
        rows, self._past = np.arange(len(series)), series[-int(self._lags[-1]) - 2 :]
        now = rows[len(series) - len(path) :]
        lagged = [[np.interp(now - lag, rows, column) for lag in self._lags] for column in series.T]
        along_changes, up_changes, tension_changes = np.diff(lagged, axis=1)
        present = (span, np.abs(offset), path[:, 2], along, np.abs(across), up)
        return np.column_stack([*present, *along_changes, *up_changes, tension, *tension_changes[:_TENSION_CHANGES]])


class FeatureScaling(Description):
    """Each feature's range in training, from `low` to `high`, and the `scale` that it is divided by, in its unit."""

    low: Annotated[tuple[float, ...], _ONE_EACH]
    high: Annotated[tuple[float, ...], _ONE_EACH]
    scale: Annotated[tuple[PositiveFloat, ...], _ONE_EACH]

    @classmethod
    def of(cls, features: Floats) -> Self:
        """Fit the scaling. A feature that hardly moved stays small, so that nothing false is learnt from it."""
        low, high = features.min(axis=0), features.max(axis=0)
        widest = np.array([np.max((high - low)[kind == KINDS]) for kind in KINDS])
        return cls(low=tuple(low), high=tuple(high), scale=tuple(np.maximum(high - low, 0.2 * widest) + 1e-9))

    def inputs(self, features: Floats) -> Floats:
        """Return the features held within their range, centred, and scaled to between -3 and 3."""
        return 6 * (features.clip(self.low, self.high) - np.add(self.low, self.high) / 2) / self.scale

    @property
    def training_range(self) -> TrainingRange:
        """The features' ranges, with their margins."""
        return TrainingRange(self.low, self.high, _MARGIN * np.array(self.scale))

    def weight(self, features: Floats) -> Floats:
        """Return the weight (rows,) of the correction: 1 within the range, a half at its margin, and 0 far outside."""
        margins = np.divide(self.training_range.excess(features), self.training_range.margin)
        return 0.5 ** (margins.max(axis=1, initial=0) ** 2)


class LineCorrection(Description):
    """The scales of one line's correction: the `range` of its inputs, and the typical `size` [N] of its output."""

    range: FeatureScaling
    size: Annotated[float, Field(ge=0)]


class UnexcitedMode(Description):
    """A combination of motions that training hardly had, so that equivalent lines cannot know its effect.

    Its `direction` is a unit vector of the six motions, with angles times their levers. In training, the motion along
    it stayed between `low` and `high` [m].
    """

    direction: Annotated[tuple[float, ...], Field(min_length=6, max_length=6)]
    low: float
    high: float


class HybridManifest(Description):
    """All of a `hybrid` model but its networks.

    Attributes
    ----------
    installation : Installation
        The mooring and the sensors as calibrated, with the model uncertainty that is left after the correction.
    lines : tuple of int
        The number of each of its lines.
    is_equivalent : bool
        Whether the lines only pull as the real ones do, having been found without a description.
    is_quasi_static : bool
        Whether equivalent lines fitted better as catenaries, without dynamics.
    corrections : dict of int to LineCorrection
        The corrections by line. One that gained nothing is left out.
    unseen : tuple of UnexcitedMode
        For equivalent lines, the combinations of motions that training lacked.
    unseen_gains : tuple of float
        For each line, the error [N/m] that such a motion could cause.
    floater : KnownFloater or None
        The floater that it was fitted for, if that was described with its hull.
    seed : int
        The seed of the training.
    sources : list of TrainingSource
        The records that it was fitted on.
    findings : CalibrationResult
        The calibrated values, and each line's errors on held-out data.
    """

    method: Literal["hybrid"]
    installation: Installation
    lines: tuple[Annotated[int, Field(ge=1, le=999)], ...]
    is_equivalent: bool
    is_quasi_static: bool = False
    corrections: dict[int, LineCorrection]
    unseen: tuple[UnexcitedMode, ...] = ()
    unseen_gains: tuple[float, ...] = ()
    floater: KnownFloater | None = None
    seed: int
    sources: list[TrainingSource]
    findings: CalibrationResult

    @model_validator(mode="after")
    def _check(self) -> Self:
        count = len(self.installation.mooring.lines)
        has_gains = len(self.unseen_gains) == (count if self.unseen else 0)
        if not (has_gains and 0 < len(set(self.lines)) == len(self.lines) == count):
            raise ValueError("the model's lines do not fit its mooring")
        return self


class _CorrectedLines(DynamicLines):
    """Adds each line's correction, and widens and flags the rows whose motion is outside the training range."""

    def __init__(self, model: "HybridModel", installation: Installation, sampling: Sampling) -> None:
        self._manifest, self._networks, numbers = model.manifest, model.networks, model.manifest.lines
        outputs = LineOutputs(installation.mooring, ends=False, numbers=numbers, is_real=model.is_calibrated)
        super().__init__("hybrid", installation, outputs, sampling)

    def check(self, time: Floats, motion: Floats) -> None:
        """Refuse motion that real lines cannot follow. An equivalent line's reach and seabed say nothing of those."""
        if not self._manifest.is_equivalent:
            super().check(time, motion)

    def _responses(self, path: Floats, velocity: Floats, currents: Complexes) -> Sequence[Any]:
        if self._manifest.is_equivalent:
            path, velocity = above_the_seabed(self._mooring, path, velocity)
        if self._manifest.is_quasi_static:
            return static_mooring(self._mooring).follow(path)
        return super()._responses(path, velocity, currents)

    def _corrected(self, rows: TensionRows, motion: Floats, path: Floats, velocity: Floats) -> TensionRows:
        if not self._done:
            self._features = [CorrectionFeatures(line, self.output_step) for line in self._mooring.lines]
            self._unexcited = fresh_state(1)
        manifest = self._manifest
        flags, tension, error = rows.flags.copy(), rows.tension.copy(), rows.motion_error.copy()
        for index, number in enumerate(manifest.lines):
            if correction := manifest.corrections.get(number):
                features = self._features[index].push(path[:, index], velocity[:, index], tension[:, index])
                residual = correction.size * self._networks[number].run(correction.range.inputs(features))[:, 0]
                weight = correction.range.weight(features)
                tension[:, index] = np.maximum(tension[:, index] + weight * residual, 0)
                error[:, index] = np.hypot(error[:, index], (1 - weight) * correction.size)
                flags[correction.range.training_range.is_outside(features).any(axis=1)] |= Flag.OUT_OF_RANGE
        if manifest.unseen:
            excess = [TrainingRange(m.low, m.high).excess(motion * LEVERS @ m.direction) for m in manifest.unseen]
            square = np.sum(np.square(excess), axis=0)[:, np.newaxis]
            rms = np.sqrt(running_mean(rows.time, square, _AVERAGING_TIME, self._unexcited))
            error = np.hypot(error, rms * manifest.unseen_gains)
            flags[_UNEXCITED_RMS.is_outside(rms[:, 0])] |= Flag.OUT_OF_RANGE
        return replace(rows, tension=tension, motion_error=error, wave_error=error, flags=flags)


@dataclass(frozen=True, kw_only=True)
class HybridModel(NetworkModel):
    """A fitted `hybrid` model. It holds the mooring and the sensors, so it takes sensor logs, levels and any rate.

    Attributes
    ----------
    manifest : HybridManifest
        Its calibrated installation, and what the calibration found.
    graphs : mapping of str to bytes
        The ONNX graph `line_N` of each correction.
    name : str
        The name of the file that it was loaded from, if any.
    """

    estimates: ClassVar[Literal["tension"]] = "tension"
    has_line_model: ClassVar[Literal[True]] = True
    omits_defaults = True
    manifest_type = HybridManifest
    manifest: HybridManifest

    @classmethod
    def reads(cls, file: ModelFile) -> bool:
        """Tell whether the file holds a `hybrid` model."""
        return super().reads(file) and file.manifest.get("method") == "hybrid"

    @property
    def installation(self) -> Installation:
        """The mooring and the sensors, as calibrated."""
        return self.manifest.installation

    @property
    def is_calibrated(self) -> bool:
        """Whether its lines are the floater's own, calibrated, and not equivalent ones."""
        return not self.manifest.is_equivalent

    @cached_property
    def networks(self) -> dict[int, OnnxNetwork]:
        """The network of each line that has a correction."""
        graphs = {line: self.graphs.get(f"line_{line}", b"") for line in self.manifest.corrections}
        return {line: OnnxNetwork(graph, shape=KINDS.shape, outputs=1, at_once=4096) for line, graph in graphs.items()}

    def method(self, installation: Installation, sampling: Sampling) -> TensionMethod:
        """Make the tension method. `installation` is the model's own, after any re-tensioning."""
        return _CorrectedLines(self, installation, sampling).as_method()
