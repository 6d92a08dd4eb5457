"""Augment clean half hours with the errors of real sensors and real hulls, drawn anew each time `spectral` meets one.

All the distributions are this project's own assumptions. They are wide on purpose, to cover any likely installation.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from moorsense.arrays import Mask, SingleComplexes, Singles, single
from moorsense.records.frames import LEVERS
from moorsense.seastate.datasets.half_hours import SAMPLES
from moorsense.seastate.spectral.features import (
    BANDS,
    EDGES,
    FREQUENCY,
    LOW_FREQUENCY_BANDS,
    DraftRange,
    Harmonics,
    with_draft,
)
from moorsense.seastate.windows import gives_direction

USUAL_NOISE = np.array([0.02, 0.02, 0.02, *np.radians([0.02, 0.02, 0.05])])
"""The standard deviation [m, rad] of the white noise in each motion, from a good MRU and corrected GNSS."""
_USUAL_SETS = {(0, 1, 2, 3, 4, 5): 0.55, (2, 3, 4): 0.2, (2, 3, 4, 5): 0.07, (2,): 0.02}
"""The share of windows with all six motions, an MRU, an MRU and a compass, or heave alone. The rest have any set."""
_RAO_ERROR = 0.03
"""The typical error of an RAO, in relative gain and in phase [rad]. It is mostly less, and at times thrice that."""
_RAO_SHAPES = single(np.cos(np.outer(np.arange(4), np.linspace(0, np.pi, BANDS))) * [[0.7], [0.6], [0.6], [0.5]])
"""The smooth functions of the frequency band that such an error is made of."""
_UNTOLD, _DRAFT_ERROR = 0.35, 0.3
"""The share of windows whose draft is not known, and the standard deviation [m] of one that is."""
_FAULTY = 0.06
"""The share of windows that get a fault which no sea explains."""
_GIVES_DIRECTION = np.array([gives_direction(np.flatnonzero(n >> np.arange(6) & 1).tolist()) for n in range(64)])
"""Whether a set of motions shows the waves' direction, by the binary number that has a bit for each motion."""


def _subsets(present: Mask, random: np.random.Generator) -> Mask:
    """Draw which of the motions (windows, 6) each window keeps."""
    sets = np.array([np.isin(range(6), modes) for modes in _USUAL_SETS])
    kind = np.searchsorted(np.cumsum(list(_USUAL_SETS.values())), random.random(len(present)))
    chosen = np.where((kind < len(sets))[:, np.newaxis], sets[kind % len(sets)], random.random(present.shape) < 0.67)
    return np.where((chosen & present).any(axis=1, keepdims=True), chosen & present, present)


def _noise(clean: Harmonics, random: np.random.Generator) -> Singles:
    """Draw the noise [m] in a harmonic (windows, BANDS, 6), from none at all to that of plain DGPS.

    It is white noise, a random walk below a corner frequency [rad/s], leakage from the motion's own peak, and
    cross-talk from the other motions. One harmonic of each band stands for the band's power.
    """
    each, six = (len(clean), 1), (len(clean), 6)
    level = np.where(random.random(each) < 0.55, random.normal(-0.3, 0.8, each), random.uniform(-10, 0, each))
    white = single((USUAL_NOISE * LEVERS * np.exp(level + random.normal(0, 0.6, six))) ** 2 * 2 / SAMPLES)
    corner = single(np.exp(random.uniform(-6, 0, each) + random.normal(0, 0.7, six)))
    corner[:, :2] *= np.where(random.random(each) < 0.15, 20, 1)
    own = white[:, np.newaxis] * (1 + (corner[:, np.newaxis] / single(FREQUENCY[:, np.newaxis])) ** 2)
    power = np.abs(clean.values[:, (EDGES[:-1] + EDGES[1:]) // 2 - EDGES[0]]) ** 2
    own += (single(10 ** random.uniform(-10, -5, six)) * power[:, LOW_FREQUENCY_BANDS:].max(axis=1))[:, np.newaxis]
    cross_talk = single(10 ** random.uniform(-7, -2.8, each)) * power.sum(axis=2)
    return np.sqrt(own + cross_talk[..., np.newaxis])


def _add_fault(values: SingleComplexes, present: Mask, random: np.random.Generator) -> None:
    """Give one window's harmonics a wrong unit, wrong signs, two motions exchanged, or another hull's periods."""
    modes = random.permutation(np.flatnonzero(present))
    match random.integers(5 if len(modes) > 1 else 1):
        case 0:
            kind = modes[modes // 3 == modes[0] // 3] if random.random() < 0.5 else modes[:1]
            values[:, kind] *= np.exp(random.choice([-1, 1]) * random.uniform(1.1, 4.6))
        case 1 | 2:
            values[:, modes[: random.integers(1, len(modes) // 2 + 1)]] *= -1
        case 3:
            values[:, modes[:2]] = values[:, modes[1::-1]]
        case _:
            factor = np.exp(random.choice([-1, 1]) * random.uniform(0.25, 0.7))
            rows = (np.arange(EDGES[0], EDGES[-1]) * factor).astype(int) - EDGES[0]
            within = ((rows >= 0) & (rows < len(values)))[:, np.newaxis]
            values[:] = values[rows.clip(0, len(values) - 1)] * within * random.lognormal(0, 0.5, 6)


def labelled_features(
    clean: Harmonics, labels: pd.DataFrame, augments: bool, drafts: DraftRange, random: np.random.Generator
) -> tuple[Singles, pd.DataFrame]:
    """Return the features (windows, BANDS, FEATURES) and their labels, with a column `misfit` that is 1 for a fault.

    If it `augments`, it changes `clean`, and blanks the labels that the motions which are left cannot give.
    """
    draft = labels.reindex(columns=["draft"])["draft"].to_numpy()
    if drafts:
        draft = np.where(
            random.random(len(draft)) < _UNTOLD, np.nan, draft + random.normal(0, _DRAFT_ERROR, len(draft))
        )
    if not augments:
        return with_draft(clean.features(), draft, drafts), labels.assign(misfit=0.0)
    count, labels = len(clean), labels.reset_index(drop=True)
    present, is_faulty = _subsets(clean.present, random), random.random(count) < _FAULTY
    for row in np.flatnonzero(is_faulty):
        _add_fault(clean.values[row], present[row], random)
    bands = np.where(random.random(count) < 0.08, random.integers(BANDS - 8, BANDS, count), BANDS)  # a low rate
    measured = replace(clean, present=present, bands=np.minimum(clean.bands, bands))
    labels.loc[~_GIVES_DIRECTION[present @ 2 ** np.arange(6)], labels.columns.str.contains("relative")] = np.nan
    labels.loc[is_faulty] = np.nan
    size = single(_RAO_ERROR * random.exponential(size=(count, 1, 1)))
    rao_errors = _RAO_SHAPES.T @ (size * random.standard_normal((count, len(_RAO_SHAPES), 12), np.float32))
    features = measured.features(1 + rao_errors.view(np.complex64), _noise(clean, random), random)
    return with_draft(features, draft, drafts), labels.assign(misfit=1.0 * is_faulty)
