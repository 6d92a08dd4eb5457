"""Fit `spectral`: train it, and calibrate its prediction intervals on half hours that it has not been trained on.

It trains on an endless supply of half hours, so that it never meets the same one twice. The constants are this
project's own choices.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd

from moorsense.arrays import Floats, Singles, single
from moorsense.learning.training_data import TrainingPlan
from moorsense.progress import Progress
from moorsense.seastate.datasets.examples import Examples
from moorsense.seastate.datasets.linear_seas import RaoSeas
from moorsense.seastate.scores import errors
from moorsense.seastate.spectral.augmentation import labelled_features
from moorsense.seastate.spectral.features import DraftRange, Harmonics, feature_count, harmonics_of
from moorsense.seastate.spectral.outputs import figures_of, spectral_network
from moorsense.uncertainty.intervals import calibrate_widening

_BATCH_SIZE = 512
"""The half hours in one step of training."""
_DRAW = 8 * _BATCH_SIZE
"""The half hours that are drawn at a time. One batch of them is new, since making one costs as much as 8 reuses."""
_POOL = 4 * _DRAW
"""The half hours from RAOs that are held to draw from."""
_HS_SCATTER = 0.12
"""The standard deviation of the logarithm of a random factor on both the motion and the Hs of a given example."""
_AMPLE_EXAMPLES = 5000
"""With RAOs too, so many given examples fill half of each draw. Fewer fill less in proportion."""
STEPS = 10_000
"""The default number of training steps: five million half hours, which take about 16 minutes on one core."""
_PASSES = 250
"""The most passes over the given examples by default, if they are all that there is."""
_CALIBRATION_DRAWS = 8000
"""The least number of cases to calibrate on, if the half hours are simulated and so can be augmented many times."""


def _training_draws(
    given: Examples | None, raos: RaoSeas | None, augments: bool, drafts: DraftRange, random: np.random.Generator
) -> Iterator[tuple[Singles, pd.DataFrame]]:
    """Yield features (windows, BANDS, FEATURES) and their labels without end, in whole batches.

    They come from given examples, from a floater's RAOs, or from both. Unless it `augments`, the sensors are perfect.
    """
    from_given = round(_DRAW * 0.5 * min(len(given or ()) / _AMPLE_EXAMPLES, 1)) if raos else _DRAW
    if given:
        own, own_labels = harmonics_of(given.windows), given.labels.select_dtypes(float)
    if raos:
        batches = (raos.draw(_BATCH_SIZE, random) for _ in range(_POOL // _BATCH_SIZE))
        parts, labels = zip(*((harmonics_of(batch.windows), batch.labels) for batch in batches), strict=True)
        pool, pool_labels = Harmonics.joined(parts), pd.concat(labels, ignore_index=True)
        del parts
    for oldest in cycle(slice(first, first + _BATCH_SIZE) for first in range(0, _POOL, _BATCH_SIZE)):
        drawn = []
        if from_given:
            rows, factor = random.integers(len(own), size=from_given), random.lognormal(0, _HS_SCATTER, from_given)
            harmonics, truth = own[rows], own_labels.iloc[rows]
            harmonics.values[:] *= single(factor)[:, np.newaxis, np.newaxis]
            drawn.append(labelled_features(harmonics, truth.assign(hs=truth["hs"] * factor), augments, drafts, random))
        if raos:
            new = raos.draw(_BATCH_SIZE, random)
            pool.values[oldest], pool_labels.iloc[oldest] = harmonics_of(new.windows).values, new.labels.to_numpy()
            rows = random.choice(_POOL, _DRAW - from_given, replace=False)
            drawn.append(labelled_features(pool[rows], pool_labels.iloc[rows], augments, drafts, random))
        if len(drawn) > 1:
            order, (features, truths) = random.permutation(_DRAW), zip(*drawn, strict=True)
            drawn = [(np.concatenate(features)[order], pd.concat(truths).iloc[order])]
        yield drawn[0]


def fit_spectral(
    given: Examples | None,
    raos: RaoSeas | None,
    augments: bool,
    drafts: DraftRange,
    steps: int | None,
    seed: int,
    progress: Progress,
) -> bytes:
    """Train the network on the `_training_draws` of given examples and of RAOs, and return its ONNX graph."""
    from moorsense.seastate.spectral.training import train_spectral

    steps = steps or (STEPS if raos or not given else min(max(_PASSES * len(given) // _BATCH_SIZE, 200), STEPS))
    plan = TrainingPlan(steps, seed, partial(progress, "Training spectral"))
    plan.on_epoch(0)
    draws = _training_draws(given, raos, augments, drafts, np.random.default_rng([seed, 1]))
    reads_drift = raos is None or bool(raos.family.drift.any())
    return train_spectral(draws, _BATCH_SIZE, feature_count(drafts), reads_drift, plan)


def _relative_errors(target: str, truth: Floats, figures: dict[str, Floats], widening: float) -> Floats:
    """Return each error over the distance to the widened interval's end: in angle, or in the logarithm of Hs or Tp."""
    middle, low, high = (figures[target + end] for end in ("", "_low", "_high"))
    if target == "wave_relative":
        return np.abs(errors(target, truth, middle)) / ((high - middle) % math.tau) / widening
    return np.log(truth / middle) / np.log(np.where(truth > middle, high, low) / middle) / widening


def calibrate_intervals(
    graph: bytes, held_out: Examples, augments: bool, drafts: DraftRange, random: np.random.Generator
) -> dict[str, float]:
    """Return the factor on the width of each labelled target's interval, by `uncertainty.intervals`."""
    harmonics, labels = harmonics_of(held_out.windows), held_out.labels.select_dtypes(float)
    repeats = math.ceil(_CALIBRATION_DRAWS / len(labels)) if augments else 1
    draws = [
        labelled_features(harmonics[np.arange(len(labels))], labels, augments, drafts, random) for _ in range(repeats)
    ]
    figures = figures_of(spectral_network(graph, drafts).run(np.vstack([features for features, _ in draws])))
    truths = pd.concat(truth for _, truth in draws)
    targets = [name for name in ("hs", "tp", "wave_relative") if truths[name].count()]
    relative = {name: partial(_relative_errors, name, truths[name].to_numpy(), figures) for name in targets}
    return {name: calibrate_widening(relative[name], labels[name].count()) for name in targets}
