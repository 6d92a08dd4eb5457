"""The second-order wave loads at the difference frequencies: mean drift and low-frequency drift."""

import math
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
import scipy

from moorsense.arrays import Complexes, Floats
from moorsense.errors import InputError, argument
from moorsense.hydro.coefficients import Coefficients, Qtf, Transfer
from moorsense.mooring.statics.lines import static_mooring
from moorsense.ocean.synthesis import Timeline, WaveTrain
from moorsense.simulation.hull_model import HullModel
from moorsense.simulation.statics import moored_load, stiffness_at, still_water_load

DriftMethod = Literal["qtf", "newman", "none"]
_LEAST_DAMPING = 0.03
"""The least share of critical damping in the RAOs behind the mean drift.

This project's own choice, to stand in for drag.
"""
_NUDGE = 0.05
"""The step of the mean drift's slopes: as a share of the frequency, and in direction [rad]."""
_BLOCK = 20_000
"""The samples that go through a QTF at a time. This project's own choice, to bound memory."""


def with_mean_drift(model: HullModel) -> HullModel:
    """Return the model with the mean drift of its own RAOs, where its coefficients hold only a `DriftForm`."""
    coefficients, mooring = model.coefficients, model.floater.mooring
    if coefficients.drift_form is None:
        return model
    grid = coefficients.excitation
    load = partial(moored_load, model, partial(still_water_load, model), static_mooring(mooring))
    raos = partial(model.raos, stiffness=stiffness_at(model, load, np.zeros(6)), least_damping=_LEAST_DAMPING)
    drift = coefficients.drift_form.mean_drift(Transfer.tabulated(grid.frequency, grid.direction, raos).values)
    return replace(model, coefficients=replace(coefficients, drift=replace(grid, values=drift), drift_form=None))


def mean_drift(coefficients: Coefficients) -> Transfer | None:
    """Return the mean drift [N/m2, N m/m2]: the coefficients' own table, or else the diagonals of their QTFs."""
    if coefficients.drift or not coefficients.qtfs:
        return coefficients.drift
    frequency = coefficients.qtfs[0].frequency
    qtfs = [qtf for qtf in coefficients.qtfs if np.array_equal(qtf.frequency, frequency)]
    diagonals = np.stack([np.diagonal(qtf.values).real.T for qtf in qtfs], axis=1)
    return Transfer.of(frequency, np.array([qtf.direction for qtf in qtfs]), diagonals)


def drift_method(coefficients: Coefficients, train: WaveTrain, wanted: DriftMethod | None) -> DriftMethod:
    """Choose the drift model for a wave system: by default a QTF that covers it, and else Newman's approximation."""
    mean, qtf = mean_drift(coefficients), coefficients.qtf(train.direction)
    covered = {"qtf": qtf is not None, "newman": mean and mean.covers(train.direction).all(), "none": True}
    method = wanted or ("qtf" if qtf else "newman")
    if not covered[method]:
        waves = f"waves that travel at {math.degrees(train.direction[0]) % 360:.1f} deg from the bow"
        raise InputError(
            f"the coefficients have no {'QTF' if method == 'qtf' else 'drift data'} for "
            f"{'spread waves' if np.ptp(train.direction) else waves}. "
            f"Give {argument('drift', 'newman') if covered['newman'] else argument('drift', 'none') + ' to do without'}"
        )
    return method


def drift_damping(mean: Transfer, train: WaveTrain, gravity: float) -> Floats:
    """Return the wave-drift damping (3, 2) of surge force, sway force and yaw moment, by surge and sway velocity.

    By Aranha's formula for deep water, a hull that moves at u along the waves and v across them has the mean drift
    (1 - 4 u w / g) D(w - u w^2 / g, direction - 2 v w / g). The damping is the slope of that.

    References
    ----------
    Aranha, J. A. P. (1994). A formula for wave damping in the drift of a floating body. Journal of Fluid Mechanics 275,
        147-155.
    """
    w, direction = train.frequency, train.direction
    by_frequency = (mean.at(w * (1 + _NUDGE), direction) - mean.at(w * (1 - _NUDGE), direction)) / (2 * _NUDGE)
    by_direction = (mean.at(w, direction + _NUDGE) - mean.at(w, direction - _NUDGE)) / (2 * _NUDGE)
    weights, cosine, sine = np.abs(train.amplitude) ** 2 * w / gravity, np.cos(direction), np.sin(direction)
    along, across = (4 * mean.at(w, direction) + by_frequency).T * weights, 2 * by_direction.T * weights
    return (along @ np.column_stack([cosine, sine]) + across @ np.column_stack([-sine, cosine]))[[0, 1, 5]]


def _envelopes(train: WaveTrain, weights: Floats, count: int) -> Complexes:
    """Return the complex envelopes (count, columns) of the waves, under each column of weights (waves, columns)."""
    spectrum = np.zeros((count, weights.shape[1]), complex)
    spectrum[train.harmonics] = train.amplitude[:, np.newaxis] * weights
    return scipy.fft.ifft(spectrum, axis=0, norm="forward", overwrite_x=True)


def _newman_approximation(mean: Transfer, train: WaveTrain, count: int) -> Floats:
    """Return the drift load (count, 6) [N, N m] by Newman's approximation.

    Each pair of waves gets the geometric mean of their two mean drifts D. The double sum is then the squared envelope
    |sum of a sqrt(D) exp(i w t)|^2, taken apart for positive and for negative D.

    References
    ----------
    Newman, J. N. (1974). Second-order, slowly-varying forces on vessels in irregular waves. International Symposium on
        the Dynamics of Marine Vehicles and Structures in Waves, London, 182-186.
    """
    drift = mean.at(train.frequency, train.direction)
    positive, negative = (_envelopes(train, np.sqrt((sign * drift).clip(min=0)), count) for sign in (1, -1))
    return np.abs(positive) ** 2 - np.abs(negative) ** 2


def _full_qtf(qtf: Qtf, train: WaveTrain, count: int) -> Floats:
    """Return the drift load (count, 6) [N, N m] as Re sum over m, n of a_m conj(a_n) Q_mn exp(i (w_m - w_n) t).

    Q is interpolated bilinearly. That is a sum of products of hat functions, so the waves under each hat are summed
    first.
    """
    hats = np.column_stack([np.interp(train.frequency, qtf.frequency, hat) for hat in np.eye(len(qtf.frequency))])
    blocks = np.array_split(_envelopes(train, hats, count), 1 + count // _BLOCK)
    return np.vstack([np.einsum("tkm,tk->tm", np.tensordot(z, qtf.values, 1), z.conj()).real for z in blocks])


def drift_load(
    coefficients: Coefficients, train: WaveTrain, method: DriftMethod, timeline: Timeline, yaw: float = 0
) -> Floats:
    """Return the drift load (6, samples) [N, N m] of one wave system on a timeline.

    Newman's approximation is taken for a hull at the mean `yaw` [rad], and in its axes, if the mean drift is known
    there.
    """
    if method == "none":
        return np.zeros((6, timeline.count))
    highest = int(train.harmonics.max())
    coarse = replace(timeline, count=scipy.fft.next_fast_len(2 * highest + 2))
    if method == "qtf":
        qtf = coefficients.qtf(train.direction)
        assert qtf
        load = _full_qtf(qtf, train, coarse.count)
    else:
        mean = mean_drift(coefficients)
        assert mean
        load = _newman_approximation(mean, train.relative_to_yaw(yaw, mean.covers), coarse.count)
    return scipy.fft.irfft(scipy.fft.rfft(load.T, norm="forward")[:, : highest + 1], timeline.count, norm="forward")
