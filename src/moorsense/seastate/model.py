"""A trained sea-state model, and the estimator that runs it on each half hour.

A model keeps the seas, motions and noise that it was trained on, to flag a half hour that is unlike them. The constants
are this project's own choices.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, NaiveDatetime, PositiveFloat

from moorsense.arrays import Floats
from moorsense.checks.known_floater import KnownFloater
from moorsense.descriptions import Description
from moorsense.learning.model_file import NetworkModel, load_stored_model
from moorsense.learning.runtime import OnnxNetwork
from moorsense.records.channels import MOTIONS
from moorsense.seastate.calm import shows_waves
from moorsense.seastate.datasets.half_hours import SAMPLES, HalfHours, half_hour
from moorsense.seastate.datasets.truth import PARTS
from moorsense.seastate.estimates import WindowEstimate, direction_flags, direction_interval, with_bearings
from moorsense.seastate.networks.architectures import Architecture, Baseline, Family
from moorsense.seastate.scores import SeaStateScore
from moorsense.seastate.spectral.features import (
    BANDS,
    EDGES,
    LOW_FREQUENCY_BANDS,
    Harmonics,
    harmonics_of,
    kept_share,
    with_draft,
)
from moorsense.seastate.spectral.outputs import figures_of, spectral_network
from moorsense.seastate.windows import Window, gives_direction
from moorsense.uncertainty.training_range import TrainingRange

_Six = Annotated[tuple[float, ...], Field(min_length=6, max_length=6)]
_LEAST_RESPONSE = 0.1
"""The motion [m] for each metre of wave under which the hull counts as not responding."""
_TAIL = 0.001
"""The share of the labels at each end that the range leaves out, since a network's estimates crowd inside it."""
_MOTION_FACTOR, _NOISE_FACTOR = 1.25, 2.0
"""How many times the largest standard deviation in training a motion, or its noise, may have."""
_MOTION_MARGIN, _NOISE_MARGIN = 0.1**2, 1e-11
"""The variances [m2] that are allowed on top: of a motion as small as sensor noise, and of 0.1 mm of white noise in
one harmonic."""
SPECTRAL = "spectral"
Target = Literal["hs", "tp", "wave_relative"]
_MISFIT_PROBABILITY = 0.9
"""The probability of a fault in the motion above which no sea state is given."""
_LEAST_HALF_WIDTH = math.radians(2)
"""[rad] of the direction's interval, for a model that learnt from RAOs. They leave out heel, current and line drag."""
_ABOVE_NOISE = 3.0
"""The multiple of its noise's variance at which low-frequency motion shows. Chance gives up to about 2."""
_LEAST_KEPT = 0.6
"""The share of a window's variance that must be left after tapering around gaps."""


def _variances(harmonics: Harmonics) -> Floats:
    """Return the variance [m2] of each wave-frequency motion: (windows, 6)."""
    waves = harmonics.values[:, EDGES[LOW_FREQUENCY_BANDS] - EDGES[0] :]
    return sum(np.einsum("nki,nki->ni", part, part) for part in (waves.real, waves.imag)) + np.zeros(6)


def _noise(harmonics: Harmonics, bands: int) -> Floats:
    """Return the variance [m2] in a harmonic of the last of so many bands, which holds little but noise."""
    first, end = EDGES[bands - 1 : bands + 1] - EDGES[0]
    return np.mean(np.abs(harmonics.values[:, first:end]) ** 2, axis=1, dtype=float)


def _drifts(harmonics: Harmonics) -> bool:
    """Tell whether any of one window's low-frequency motions stands clear of its noise."""
    slow = np.mean(np.abs(harmonics.values[:, : EDGES[LOW_FREQUENCY_BANDS] - EDGES[0]]) ** 2, axis=1)
    return bool((slow > _ABOVE_NOISE * _noise(harmonics, int(harmonics.bands[0]))).any())


class TrainingConditions(Description):
    """The conditions that a sea-state model was trained in. Angles are multiplied by their levers, to give metres.

    Attributes
    ----------
    figures : dict of str to (float, float)
        The lowest and the highest `hs` [m] and `tp` [s].
    largest_variances : tuple of 6 floats
        The largest variance [m2] of each wave-frequency motion.
    bands : int
        The number of frequency bands that the training data's rate showed.
    loudest_noise : tuple of 6 floats, or None
        The largest noise [m2 in a harmonic] of each motion, or None if the model has learnt every level.
    responses : dict of float to tuple of 6 floats
        For a Tp [s], each motion's median variance over that of the waves. There are 8 periods to an octave.
    """

    figures: dict[str, tuple[float, float]]
    largest_variances: _Six
    bands: Annotated[int, Field(ge=1, le=BANDS)]
    loudest_noise: _Six | None
    responses: dict[float, _Six]

    @classmethod
    def of(cls, harmonics: Harmonics, labels: pd.DataFrame, targets: Sequence[str], *, knows_sensors: bool) -> Self:
        """Find the conditions of the training data, for a model that gives the `targets`."""
        bands, variances = int(np.median(harmonics.bands)), _variances(harmonics)
        seas = labels.reindex(columns=["hs", "tp"])
        ratios = pd.DataFrame(variances / (seas[["hs"]].to_numpy() / 4) ** 2).assign(tp=seas["tp"].to_numpy()).dropna()
        usual = ratios.groupby(np.round(8 * np.log2(ratios["tp"]))).median().set_index("tp")
        figures = {n: tuple(seas[n].quantile([_TAIL, 1 - _TAIL])) for n in targets if n in seas and seas[n].any()}
        largest = tuple(variances.max(axis=0))
        noise = None if knows_sensors else tuple(_noise(harmonics, bands).max(axis=0))
        responses = dict(zip(usual.index, map(tuple, usual.to_numpy()), strict=True)) if len(figures) > 1 else {}
        return cls(figures=figures, largest_variances=largest, bands=bands, loudest_noise=noise, responses=responses)

    @property
    def knows_sensors(self) -> bool:
        """Whether the model has learnt sensor noise, low sampling rates and missing motions."""
        return self.loudest_noise is None

    def is_out_of_range(self, figures: Mapping[str, float], harmonics: Harmonics) -> bool:
        """Tell whether one window's motion, or its estimated Hs [m] or Tp [s], is outside the training range."""
        motion = TrainingRange(0, _MOTION_FACTOR**2 * np.array(self.largest_variances), _MOTION_MARGIN)
        tests = [(motion, _variances(harmonics))]
        tests += [(TrainingRange(*ends), np.nan_to_num([figures[n]], nan=-1)) for n, ends in self.figures.items()]
        if self.loudest_noise:
            noise = TrainingRange(0, _NOISE_FACTOR**2 * np.array(self.loudest_noise), _NOISE_MARGIN)
            tests += [(noise, _noise(harmonics, self.bands)), (TrainingRange(self.bands), harmonics.bands * 1.0)]
        return any(trained.is_outside(values).any() for trained, values in tests)

    def has_short_waves(self, figures: Mapping[str, float], modes: Sequence[int]) -> bool:
        """Tell whether the Tp of the sea, or of its wind sea, is at or 10 % under one that barely moves the hull."""
        if not self.responses:
            return False
        periods, tp = sorted(self.responses), min(figures["tp"], figures.get("sea_tp", math.inf))
        responses = [sum(self.responses[period][mode] for mode in modes) for period in periods]
        return bool(np.interp([tp, 1.1 * tp], periods, responses).min() < _LEAST_RESPONSE**2)


class SeaStateManifest(Description):
    """All of a sea-state model but its networks.

    Attributes
    ----------
    method : str
        `spectral`, or a network of the sea-state paper, whose size is then in `architecture`.
    motions, targets : tuple of str
        The motions that it reads, and which of `hs`, `tp` and `wave_relative` it gives.
    has_parts : bool
        Whether it tells wind sea from swell.
    heading_rad : float or None
        The compass bearing [rad] of the bow in training.
    knows_its_bow : bool
        If false, it learnt compass bearings on a hull of unknown heading, and `heading_rad` is a stand-in.
    widening : dict of str to float
        For each target, the calibrated factor on the width of its prediction interval.
    range : TrainingConditions
        The conditions that it was trained in.
    simulated, shared_phases : bool
        Whether it learnt from simulations only, and whether their runs shared their wave phases.
    floaters : tuple of str
        The fingerprints of the floater whose RAOs it learnt, at each draft.
    has_site : bool
        Whether it learnt where a site's waves come from, which ties it to its heading.
    drafts : (float, float) or None
        The least and the greatest draft [m], if `spectral` is told the draft where it is known.
    floater : KnownFloater or None
        The floater that it was fitted for, if that was described with its hull.
    seed : int
        The seed of the training.
    seen : tuple of str
        The fingerprints of the half hours that it was trained or validated on.
    seen_between : (datetime, datetime) or None
        For records with timestamps: a half hour whose middle lies in between could overlap those.
    scores : tuple of SeaStateScore
        Its scores on the test data.
    """

    method: Literal["spectral"] | Family | Baseline
    architecture: Architecture | None = None
    motions: Annotated[tuple[Literal["surge", "sway", "heave", "roll", "pitch", "yaw"], ...], Field(min_length=1)]
    targets: Annotated[tuple[Target, ...], Field(min_length=1)]
    has_parts: bool = False
    heading_rad: float | None
    knows_its_bow: bool = True
    widening: dict[Target, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    range: TrainingConditions
    simulated: bool
    shared_phases: bool = False
    floaters: tuple[str, ...] = ()
    has_site: bool = False
    drafts: tuple[PositiveFloat, PositiveFloat] | None = None
    floater: KnownFloater | None = None
    seed: int
    seen: tuple[str, ...] = ()
    seen_between: tuple[NaiveDatetime, NaiveDatetime] | None = None
    scores: tuple[SeaStateScore, ...] = ()


@dataclass(frozen=True, kw_only=True)
class SeaStateModel(NetworkModel):
    """A fitted model from half an hour of motion to the sea state.

    Attributes
    ----------
    manifest : SeaStateManifest
        What it reads and gives, what it was trained on, and its scores.
    graphs : mapping of str to bytes
        One ONNX graph for `spectral`, or else one for each target.
    name : str
        The name of the file that it was loaded from, if any.
    """

    estimates: ClassVar[Literal["sea state"]] = "sea state"
    manifest_type = SeaStateManifest
    manifest: SeaStateManifest

    @cached_property
    def networks(self) -> dict[str, OnnxNetwork]:
        """The networks, by the names of their graphs."""
        if self.manifest.method == SPECTRAL:
            return {SPECTRAL: spectral_network(self.graphs.get(SPECTRAL, b""), self.manifest.drafts)}
        return {n: OnnxNetwork(self.graphs.get(n, b""), shape=(6, SAMPLES), outputs=1) for n in self.manifest.targets}

    def figures(self, windows: HalfHours, draft: Floats, harmonics: Harmonics | None = None) -> dict[str, Floats]:
        """Return each window's estimates [m, s, rad], unchecked. `spectral` adds the probability of a `misfit`.

        `draft` (windows,) [m] is NaN where it is not known.
        """
        manifest = self.manifest
        if manifest.method != SPECTRAL:
            return {name: network.run(windows.motion)[:, 0] for name, network in self.networks.items()}
        harmonics = harmonics_of(windows) if harmonics is None else harmonics
        features = replace(harmonics, bands=harmonics.bands.clip(max=manifest.range.bands)).features()
        figures = figures_of(
            self.networks[SPECTRAL].run(with_draft(features, draft, manifest.drafts)), **manifest.widening
        )
        learnt = ("misfit", *manifest.targets, *(PARTS if manifest.has_parts else ()))
        return {name: values for name, values in figures.items() if name.startswith(learnt)}


def load_seastate_model(path: Path | str) -> SeaStateModel:
    """Load a sea-state model from its file.

    Parameters
    ----------
    path : Path or str
        A file written by `moorsense seastate fit`, or by the `save` of a model from `fit_seastate`.

    Returns
    -------
    SeaStateModel
        The model, for `predict_seastate`, `compare_seastate` or `assess`.
    """
    return load_stored_model(path, SeaStateModel)


class ModelEstimator:
    """Estimates the sea state with a model. `heading` is the compass bearing [rad] of the bow at zero yaw, if known."""

    def __init__(self, model: SeaStateModel, heading: float | None) -> None:
        self._model, self._heading = model, math.nan if heading is None else heading
        self.method: str = model.manifest.method
        self.modes: Sequence[int] = [MOTIONS.index(name) for name in model.manifest.motions]
        self.needed: Sequence[int] = () if model.manifest.range.knows_sensors else self.modes

    def estimate(self, window: Window) -> WindowEstimate:
        """Estimate the sea state in one half hour, with flags for whatever makes it less reliable."""
        manifest, modes = self._model.manifest, [mode for mode in window.modes if mode in self.modes]
        modes = [mode for mode in modes if mode > 2 or not window.antenna]  # it has learnt the origin's motion
        window = replace(window, modes=modes)
        heading = self._heading - window.mean_yaw
        empty = WindowEstimate(method=self.method, middle=window.middle, flags=window.flags, heading=heading)
        sampled = half_hour(window) if window.is_usable and set(self.needed) <= set(modes) else None
        if sampled is None or kept_share(sampled.known)[0] < _LEAST_KEPT:
            return empty
        harmonics, has_waves = harmonics_of(sampled), shows_waves(window)
        if not has_waves and {0, 1} <= set(modes) and not _drifts(harmonics):  # even short waves would make it drift
            return replace(empty, flags=[*window.flags, "short-waves"])
        estimates = self._model.figures(sampled, np.array([window.draft]), harmonics)
        figures = {name: float(values[0]) for name, values in estimates.items()}
        if figures.pop("misfit", 0) > _MISFIT_PROBABILITY:
            return replace(empty, flags=[*window.flags, "misfit" if has_waves else "short-waves"])
        raised = {
            "out-of-range": manifest.range.is_out_of_range(figures, harmonics),
            "short-waves": not has_waves or manifest.range.has_short_waves(figures, modes),
            "shared-phases": manifest.shared_phases,
            "few-motions": "wave_relative" in manifest.targets and not gives_direction(modes),
        }
        sizes = {name: value for name, value in figures.items() if "relative" not in name and value > 0}
        if not has_waves and "hs_low" in sizes:  # still water, in wind or in noise, would look the same
            sizes["hs_low"] = 0.0
        directions = {n: value % math.tau for n, value in figures.items() if "relative" in n and gives_direction(modes)}
        if manifest.floaters and "wave_relative_high" in directions:
            middle, high = directions["wave_relative"], directions["wave_relative_high"]
            directions |= direction_interval(middle, max((high - middle) % math.tau, _LEAST_HALF_WIDTH))
        figures = with_bearings(sizes | directions, heading)
        figures = {name: value for name, value in figures.items() if manifest.knows_its_bow or "relative" not in name}
        flags = [*window.flags, *(flag for flag in raised if raised[flag]), *direction_flags(directions)]
        return replace(empty, flags=flags, figures=figures)
