"""Infer the parts of the motion that no sensor observed, and say how uncertain they are.

Where the hull is described, the observed motions tell of the others. Slow tilt tells of the environmental load, and so
of the offset at which the mooring balances it. In the waves, the RAOs tie each motion to the rest. What they leave open
is the uncertainty. Without a hull nothing is inferred, and the uncertainty is that of a typical floater.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from moorsense.arrays import Complexes, Floats, Mask
from moorsense.estimation.observability import Observation, Part
from moorsense.estimation.smoothing.spectra import BANDWIDTH, FREQUENCY
from moorsense.floater.description import Installation
from moorsense.records.frames import LEVERS, lever_matrix

WAVES = (FREQUENCY > 0.04) & (FREQUENCY < 0.3)
"""Marks the frequencies at which ocean waves move a hull: periods of 3.3 to 25 s."""
DIRECTIONS = np.radians(np.arange(0, 360, 15))
"""The waves' directions of travel [rad] that the RAOs are tabulated for."""
LAGS = np.arange(24.0)
"""[s] back to the observed motions that a wave-frequency motion is inferred from: two waves."""
_DATUM_ERROR = np.array([0.3, 0.3, 0.3, *np.radians([0.15, 0.15, 1])])
"""The standard deviations [m, rad] between the measured mean pose and the described hull's, as from its ballast."""
_RAO_ERROR = 0.1
"""The relative error of an RAO. It is this project's own choice, for linear theory with estimated damping."""
_WIND_DRIVEN = 0.06
"""[Hz] below which wind and slow drift, and not waves, may cause all of a motion but heave."""
_REACH = 1.2
"""How far the hull may go beyond the prior's furthest pose, as a factor."""
_NEAREST = 0.15
"""The share of the prior's poses that count most in a regression."""
_SLOW_DRIFT = 3.0
"""The mean square of the offset by wave drift over that of its mean, at a tenth of critical damping."""
_TYPICAL_OFFSET, _TYPICAL_POSE = 0.03, np.array([0, 0, 0.3, *np.radians([2, 2, 2])])
"""Without a hull: the standard deviation of the offset as a share of the depth, and those [m, rad] of the rest."""
_UNKNOWN_CORNER = 1 / 30
"""[Hz]: the corner that an undescribed high-pass filter of the position is taken to have, just below the waves."""


@dataclass(frozen=True, kw_only=True)
class HullPrior:
    """What a hull's description says of its motion before any is measured."""

    raos: Complexes
    """(WAVES, DIRECTIONS, 6) [m/m, rad/m]. They are 0 where the coefficients have none."""
    drift: Floats
    """(WAVES, DIRECTIONS, 6): the mean pose [m/m2, rad/m2] by wave drift, for a unit variance of the elevation."""
    slow_periods: Floats
    """[s]: the natural periods of surge and sway."""
    tilt_ratios: Floats
    """[rad/m]: the pitch that goes with surge in their low-frequency resonance, and the roll that goes with sway."""
    poses: Floats
    """(draws, 6) [m, rad]: its equilibria under the winds and currents of an open sea."""


def _cross_spectra(motion: Floats) -> Complexes:
    """Return the cross-spectral matrices (FREQUENCY, motions, motions) of motions (seconds, motions) at 1 Hz."""
    length = min(len(motion), 64)
    frequency, _, parts = scipy.signal.spectrogram(
        motion.T, 1, "hann", length, length // 2, detrend="linear", mode="complex"
    )
    matrices = 2 * np.einsum("ifs,jfs->fij", parts, parts.conj()) / parts.shape[-1]
    weights = np.array([np.interp(FREQUENCY, frequency, one, right=0) for one in np.eye(len(frequency))])
    return np.einsum("fk,fij->kij", weights, matrices)


def _directional_spectrum(raos: Complexes, measured: Complexes, noise: Complexes) -> Floats:
    """Estimate the waves' density (WAVES, DIRECTIONS) [m2/Hz] from cross-spectra, by maximum likelihood.

    It starts alike from all directions and stops early, so that those which the motions cannot tell apart stay so.
    """
    gain = np.sum(np.abs(raos) ** 2, axis=(1, 2))
    excess = np.trace(measured - noise, axis1=1, axis2=2).real.clip(min=0)
    density = np.outer(excess / (gain + 0.003 * gain.max() + 1e-30), np.ones(len(DIRECTIONS)))
    for _ in range(12):
        inverse = np.linalg.inv(np.einsum("fd,fdi,fdj->fij", density, raos, raos.conj()) + noise)
        seen, expected = (
            np.einsum("fdi,fij,fdj->fd", raos.conj(), m, raos).real for m in (inverse @ measured @ inverse, inverse)
        )
        density *= np.sqrt(seen.clip(min=0) / (expected + 1e-30))
        density *= np.minimum(1, _steepest(FREQUENCY[WAVES]) / (density.sum(axis=1) + 1e-30))[:, np.newaxis]
    return density


def _steepest(frequency: Floats) -> Floats:
    """Return the most density [m2/Hz] that waves have: three times Phillips' saturation range, as at a JONSWAP peak."""
    return 3 * 0.0081 * 9.81**2 / math.tau**4 / frequency**5


class Inference:
    """What is inferred of the unobserved motions, for as long as one identification holds.

    Parameters
    ----------
    observations : sequence of Observation
        Of each motion.
    recent : array (seconds, 6)
        The latest motions at 1 Hz, as measured [m, rad].
    noise : array (6, FREQUENCY)
        The density of their errors.

    Attributes
    ----------
    inputs, outputs : array (6,) of bool
        The motions that are inferred from, and those to which something is added.
    taps : array (LAGS, 6, 6)
        The weights on the earlier motions that give the wave-frequency part of what is added.
    offset, slopes : array (6,) and (6, 6)
        Its slow part is the offset, plus the slopes times the slow motion.
    reach : array (6,)
        The most that the slow part can be on an intact mooring.
    swings : bool
        Whether the position is inferred of a hull that weathervanes. It then follows the yaw about the pivot.
    uncertainty, density : array (6,) and (6, FREQUENCY)
        The standard deviation of the slow error that is left, and the density of the wave-frequency error.
    """

    def __init__(
        self,
        observations: Sequence[Observation],
        recent: Floats,
        noise: Floats,
        installation: Installation,
        hull: HullPrior | None,
    ) -> None:
        def are(*kinds: Observation) -> Mask:
            return np.isin(observations, kinds)

        sensors, self._hull = installation.sensors, hull
        has_mean = np.array([Part.MEAN in one.observed for one in observations])
        self.offset: Floats = np.zeros(6)
        self.slopes: Floats = np.zeros((6, 6))
        self.reach: Floats = np.full(6, np.inf)
        self.inputs = are(Observation.MEASURED, Observation.MRU_HEAVE, Observation.DEMEANED) & np.isfinite(recent[-1])
        self._reading = np.eye(6)
        """From the origin's motion to the measured ones. Without tilt, a position is that of its antenna."""
        if are(Observation.NO_SENSOR)[3]:
            self._reading[:3, 3:5] = lever_matrix(sensors.pivot)[:3, 3:5]
        is_displaced = self.inputs & (self._reading != np.eye(6)).any(axis=1)
        in_waves = are(Observation.NO_SENSOR) | is_displaced
        self.outputs = (in_waves | are(Observation.ACCELEROMETER)) & bool(hull)
        self.swings = bool(installation.mooring.pivot and self.outputs[0] and not has_mean[0])
        self.taps, self.density = np.zeros((len(LAGS), 6, 6)), np.zeros((6, len(FREQUENCY)))
        is_nil = are(Observation.GIVEN_AS_ZERO, Observation.CONSTANT)
        spectra = _cross_spectra(np.nan_to_num(recent - recent.mean(axis=0)))
        drift = self._tie_in_waves(spectra, noise, in_waves, is_nil)
        if are(Observation.HIGH_PASSED).any():  # such a filter makes what it passes run ahead, and has passed heave too
            own = np.einsum("fii->if", spectra).real[:3] * (FREQUENCY > 0.02)
            self.density[:3] += own * np.minimum(2 * (_UNKNOWN_CORNER / FREQUENCY) ** 2, 2)

        is_open = (~has_mean & ~are(Observation.MRU_HEAVE)) | is_displaced
        datum = np.pad(sensors.datum, (0, 4))
        if hull:
            self._balance(hull.poses + datum, drift, has_mean & self.inputs, np.nan_to_num(recent.mean(axis=0)))
            if sensors.motion_unit and are(Observation.ACCELEROMETER).any():  # its lever arm's slow part was taken off
                self.slopes[:2, 3:] += lever_matrix(sensors.motion_unit.position)[:2, 3:]
        else:
            typical = _TYPICAL_POSE + _TYPICAL_OFFSET * installation.mooring.water.depth * (np.arange(6) < 2)
            self.uncertainty = np.sqrt((self._reading - np.diag(has_mean)) ** 2 @ typical**2)
        if not has_mean[2]:  # the draft and the water level give the slow heave, as they do beside an MRU
            self.offset[2], self.slopes[2] = 0, 0
        self.uncertainty = self.uncertainty * is_open

    def _balance(self, poses: Floats, drift: Floats, known: Mask, measured: Floats) -> None:
        """Condition the pose on the slow motions that are `known`. What is not added to a motion is its error.

        A mooring stiffens with the offset, so the regression is on those poses which are most like the measured one.
        """
        reading = self._reading[known]
        misfit = poses @ reading.T - measured[known]
        spread = (misfit - misfit.mean(axis=0)).T @ (misfit - misfit.mean(axis=0)) / len(poses) + np.diag(
            _DATUM_ERROR[known] ** 2
        )
        distance = np.sum(misfit * np.linalg.solve(spread, misfit.T).T, axis=1) if known.any() else 0 * poses[:, 0]
        weights = np.exp(-(distance - distance.min()) / (np.quantile(distance, _NEAREST) - distance.min() + 1e-9))
        mean, covariance = np.average(poses, axis=0, weights=weights), np.cov(poses.T, aweights=weights) + drift
        scatter = reading @ covariance @ reading.T + np.diag(_DATUM_ERROR[known] ** 2)
        gain, slopes = covariance @ reading.T @ np.linalg.inv(scatter), np.zeros((6, 6))
        slopes[:, known] = gain
        offset, left = mean - gain @ reading @ mean, covariance - gain @ reading @ covariance
        lacking = np.eye(6) - self._reading * known[:, np.newaxis]  # from the pose to what the measured motions lack
        self.offset, self.slopes = self.outputs * (lacking @ offset), self.outputs[:, np.newaxis] * (lacking @ slopes)
        missed = np.where(self.outputs, 0, offset + slopes @ measured - measured)
        unknown = np.sqrt(np.diag(lacking @ left @ lacking.T).clip(min=0) + missed**2)
        self.reach = _REACH * (
            np.abs(poses @ lacking.T).max(axis=0) + 3 * np.sqrt(np.diag(lacking @ drift @ lacking.T).clip(min=0))
        )
        self.uncertainty = np.minimum(unknown, self.reach / 2)

    def _tie_in_waves(self, spectra: Complexes, noise: Floats, wanted: Mask, is_nil: Mask) -> Floats:
        """Design the Wiener filter for the `wanted` motions, and note the error that is left in those and the nil ones.

        Return the mean square (6, 6) of the pose by the drift of these waves.
        """
        inputs, levers = self.inputs, LEVERS[self.inputs]
        measured = spectra[:, inputs][:, :, inputs] * np.outer(levers, levers)
        power = np.einsum("fii->fi", measured).real
        if not (self._hull and inputs.any()):
            typical = np.outer(LEVERS**-2.0, power.mean(axis=1) * WAVES) if inputs.any() else self.density
            self.density += typical * ((wanted & ~inputs) | is_nil)[:, np.newaxis]
            return np.zeros((6, 6))
        raos = self._hull.raos @ self._reading[inputs].T * levers
        by_wind = np.outer(1 / (1 + (FREQUENCY / _WIND_DRIVEN) ** 10), np.flatnonzero(inputs) != 2)
        errors = noise[inputs].T * levers**2 + (_RAO_ERROR**2 + by_wind) * power + 1e-12
        waves = _directional_spectrum(raos, measured[WAVES], errors[WAVES, :, np.newaxis] * np.eye(len(levers)))
        lacking = self._hull.raos @ (np.eye(6) - self._reading * inputs[:, np.newaxis]).T
        own = np.einsum("fd,fdi->fi", waves, np.abs(lacking) ** 2)
        shared = np.einsum("fd,fdi,fdj->fij", waves, raos, lacking.conj())

        # Outside the waves, whatever the inputs hold is noise that the filter must stop.
        whole = ((power + errors) * ~WAVES[:, np.newaxis] + errors)[..., np.newaxis] * np.eye(
            len(levers), dtype=complex
        )
        whole[WAVES] += np.einsum("fd,fdi,fdj->fij", waves, raos, raos.conj())
        band = FREQUENCY < 0.5
        weight = (BANDWIDTH * (1 + (FREQUENCY / 0.1) ** 2) ** 2)[band]  # as a line feels it
        delays = np.exp(-1j * math.tau * np.outer(FREQUENCY, LAGS))
        normal = np.einsum(
            "f,fk,fl,fij->kilj", weight, delays[band], delays[band].conj(), whole[band], optimize=True
        ).real
        normal = normal.reshape(len(LAGS) * len(levers), -1)
        normal += (
            np.trace(normal)
            / len(normal)
            * (3e-3 * np.eye(len(normal)) + 100 * np.kron(np.ones((len(LAGS),) * 2), np.eye(len(levers))))
        )
        right = np.einsum("f,fk,fij->kij", weight[WAVES[band]], delays[WAVES], shared).real
        taps = np.linalg.solve(normal, right.reshape(-1, 6)).reshape(len(LAGS), -1, 6) * wanted
        self.taps[:, inputs] = taps * levers[:, np.newaxis]
        response = np.einsum("fk,kij->fij", delays[WAVES], taps)
        passed = np.einsum("fij,fik,fkj->fj", response, whole[WAVES], response.conj()).real
        left = (1 + _RAO_ERROR**2) * own - 2 * np.einsum("fij,fij->fj", response, shared).real + passed
        self.density[:, WAVES] += (left * ((wanted & ~inputs) | is_nil)).T.clip(min=0)

        offset = np.einsum("f,fd,fdi->i", BANDWIDTH[WAVES], waves, self._hull.drift)
        return _SLOW_DRIFT * (np.outer(offset, offset) + 0.1 * np.diag((np.arange(6) < 2) * (offset[:2] @ offset[:2])))
