"""Make labelled half hours straight from a floater's RAOs, hundreds of times faster than the coupled simulator.

The seas are of every kind and from all around, or partly those of a site. Each has its own phases. The distributions
and shares here are this project's own choices, meant to be wider than any one site's climate.

References
----------
Newman, J. N. (1974). Second-order, slowly-varying forces on vessels in irregular waves. Proceedings of the
International Symposium on the Dynamics of Marine Vehicles and Structures in Waves, London, 182-186.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from moorsense.arrays import Floats, SingleComplexes, Singles, single
from moorsense.hydro.coefficients import MIRROR
from moorsense.seastate.datasets.examples import Examples
from moorsense.seastate.datasets.half_hours import SAMPLES, HalfHours
from moorsense.seastate.datasets.hull_family import DIRECTIONS, FREQUENCY, HORIZONTAL, HullFamily
from moorsense.seastate.datasets.linear_kernel import motions, wave_loads
from moorsense.seastate.datasets.truth import Systems, labels_of
from moorsense.seastate.spectral.features import SPACING

_DRIFTING = 200
"""The number of harmonics that carry low-frequency drift loads, which reach down to a period of 9 s."""
_DRIFT_ERROR = 0.12
"""The usual relative error of the drift loads."""
_SHARE_OF_SEAS = {"no drift": 0.1, "no wind": 0.25, "long-crested": 0.3, "on an axis": 0.15}
"""How often each occurs. Waves run exactly along or across the hull in a tank, or in another simulator."""
_TAIL = np.linspace(FREQUENCY[-1], 4, 21)
"""[rad/s] of the waves that add to Hs and move nothing."""
_HIGHEST = 18.0
"""[m]: the highest Hs of a wave system."""


def _log_uniform(random: np.random.Generator, low: float, high: float, size: int | tuple[int, ...]) -> Floats:
    return np.exp(random.uniform(math.log(low), math.log(high), size))


def _systems(count: int, random: np.random.Generator) -> Systems:
    """Draw seas that have a wind sea, a swell, or one of each."""
    length = 9.81 / math.tau  # m of wavelength for each square second
    sea_tp = np.where(random.random(count) < 0.7, random.lognormal(math.log(7), 0.22, count), 0)
    sea_tp = np.where(sea_tp > 3.5, sea_tp, _log_uniform(random, 3.5, 17, count))
    sea = random.lognormal(math.log(0.027), 0.33, count).clip(max=0.07) * length * sea_tp**2
    swell_tp = random.lognormal(math.log(11.5), 0.24, count)
    swell_tp = np.where((swell_tp > 6) & (swell_tp < 22), swell_tp, _log_uniform(random, 6, 22, count))
    swell = np.minimum(random.lognormal(math.log(1.8), 0.7, count), 0.03 * length * swell_tp**2)
    kind = random.choice(3, count, p=[0.33, 0.27, 0.4])
    hs = np.column_stack([sea * (kind != 1), swell * (kind != 0)])
    hs = np.where(hs > _HIGHEST, _HIGHEST * random.uniform(0.5, 1, hs.shape), hs)
    travel = random.integers(DIRECTIONS, size=hs.shape)
    travel -= travel % (DIRECTIONS // 4) * (random.random((count, 1)) < _SHARE_OF_SEAS["on an axis"])
    gamma = random.lognormal(math.log(2.3), 0.45, hs.shape).clip(1, 8)
    return Systems(hs=hs, tp=np.column_stack([sea_tp, swell_tp]), gamma=gamma, travel=travel * math.tau / DIRECTIONS)


def _like(site: Systems, count: int, random: np.random.Generator) -> Systems:
    """Draw from a site's seas, as many unimodal as bimodal. They are blurred, since tables round their figures."""
    is_bimodal = (site.hs > 0).all(axis=1)
    weights = 1 / np.bincount(is_bimodal)[1 * is_bimodal]
    drawn, shape = site[random.choice(len(site), count, p=weights / weights.sum())], (count, 2)
    travel = np.nan_to_num(drawn.travel) * DIRECTIONS / math.tau + random.normal(0, 3, shape)
    hs = drawn.hs * random.lognormal(0, 0.03, shape)
    tp = np.nan_to_num(drawn.tp, nan=10) * random.lognormal(0, 0.02, shape)
    gamma = (drawn.gamma * random.lognormal(0, 0.15, shape)).clip(1, 8)
    return Systems(hs=hs, tp=tp, gamma=gamma, travel=travel.round() * math.tau / DIRECTIONS)


def _variances(systems: Systems, random: np.random.Generator) -> tuple[Singles, Floats]:
    """Return the variance [m2] in each harmonic (seas, 2, FREQUENCY) and above them (seas,). Half are JONSWAP."""
    departs = random.random((len(systems.hs), 1, 1)) < 0.5
    power = single(5 + departs * random.uniform(-1, 0.7, (*systems.hs.shape, 1)))
    wider = single(np.exp(departs * random.normal(0, 0.25, (*systems.hs.shape, 1))))
    ratio = single(np.append(FREQUENCY, _TAIL) / math.tau) * single(systems.tp)[..., np.newaxis]
    logs, width = np.log(ratio), wider * np.where(ratio <= 1, single(0.07), single(0.09))
    peak = single(np.log(systems.gamma))[..., np.newaxis] * np.exp(-0.5 * np.minimum(((ratio - 1) / width) ** 2, 50))
    shape = np.exp(np.maximum(peak - power * (logs + np.exp(-4 * logs) / 4), -40))
    shape[..., len(FREQUENCY) :] *= (_TAIL[1] - _TAIL[0]) / SPACING
    shape *= single(systems.hs**2 / 16 / shape.sum(axis=2))[..., np.newaxis]
    return shape[..., : len(FREQUENCY)].copy(), shape[..., len(FREQUENCY) :].sum(axis=(1, 2))


def _spreads(systems: Systems, random: np.random.Generator) -> Singles:
    """Draw the directional spread (seas, 2, FREQUENCY) [rad]. In half of the seas it grows away from the peak."""
    count = len(systems.hs)
    s = random.lognormal(np.log([10, 25]), 0.6, (count, 2)) + 1
    at_peak = single(np.sqrt(2 / (s + 0.5)) * (random.random((count, 1)) > _SHARE_OF_SEAS["long-crested"]))
    growth = single(random.uniform(-1, 1, (count, 1, 1)).clip(min=0))
    distance = np.abs(np.log(single(FREQUENCY / math.tau) * single(systems.tp)[..., np.newaxis]))
    return at_peak[..., np.newaxis] * np.exp(growth * np.minimum(distance, 1))


def _newman(rooted: SingleComplexes, random: np.random.Generator) -> SingleComplexes:
    """Return the drift loads (seas, HORIZONTAL, _DRIFTING) by Newman's approximation, with a random error, or nil."""
    envelopes = scipy.fft.ifft(rooted, scipy.fft.next_fast_len(len(FREQUENCY) + _DRIFTING), norm="forward")
    squares = envelopes.real**2 + envelopes.imag**2
    load = 4 * scipy.fft.rfft(squares[:, 0] - squares[:, 1], norm="forward")[..., 1 : _DRIFTING + 1]
    each = (len(rooted), 1)
    error = random.exponential(_DRIFT_ERROR, each) * (random.normal(size=each) + random.normal(size=(len(rooted), 3)))
    return load * single(np.exp(error) * (random.random(each) > _SHARE_OF_SEAS["no drift"]))[..., np.newaxis]


def _stray_loads(family: HullFamily, systems: Systems, random: np.random.Generator) -> tuple[Singles, Singles]:
    """Draw the sizes and spectral shapes of two noises: the second-order loads that Newman leaves out, and gusts."""
    count, each = len(systems), (len(systems), 1)
    squares = np.sum(systems.hs**2 / 16 * (math.tau / systems.tp) ** 2 / 9.81, axis=1, keepdims=True)
    amplitude = squares * _log_uniform(random, 0.001, 0.3, each) + _log_uniform(random, 1e-6, 1e-3, each)
    waves = amplitude * family.strongest * np.where(random.random(each) < 0.3, _log_uniform(random, 1e-4, 1, each), 1)
    if family.drift.any():
        waves[:, HORIZONTAL] *= np.where(random.random(each) < 0.85, 0.01, 1)
    gusts = 0.002 * random.lognormal(math.log(8), 0.5, each) ** 2 * family.gusts
    fading = np.exp(-single(FREQUENCY - 0.2).clip(min=0) / single(_log_uniform(random, 0.07, 0.5, each)))
    sizes = np.stack([waves, gusts], axis=1) * random.lognormal(0, 0.8, (count, 2, 6))
    along = np.abs(np.cos(systems.travel[np.arange(count), systems.hs.argmax(axis=1), np.newaxis]))
    facing = np.where(MIRROR < 0, np.sqrt(1 - along**2), np.where([1, 0, 0, 0, 1, 0], along, 1))
    sizes *= np.where(random.random(each) < 0.5, facing, 1)[:, np.newaxis]  # in half, they follow the waves
    sizes[:, 1] *= random.random(each) > _SHARE_OF_SEAS["no wind"]
    return single(sizes), np.stack([fading, fading * single((FREQUENCY / 0.1) ** -0.55)], axis=1)


@dataclass(frozen=True)
class RaoSeas:
    """A source of labelled half hours, made from a floater's RAOs.

    Attributes
    ----------
    family : HullFamily
        The floater's variants, of which each sea takes one.
    site : Systems or None
        A site's seas. If they are given, half of the seas are drawn from them.
    """

    family: HullFamily
    site: Systems | None

    def draw(self, count: int, random: np.random.Generator) -> Examples:
        """Draw `count` seas, and return half an hour of motion [m, rad] in each, with its true sea state in SI."""
        family, site, systems = self.family, self.site, _systems(count, random)
        if site:
            systems = Systems.joined([systems[count // 2 :], _like(site, count // 2, random)])
        variances, tail = _variances(systems, random)
        members = random.integers(len(family.mix), size=count)
        hulls = family.lower[members], family.mix[members], family.frequency_scale[members]
        waves = variances, systems.travel, _spreads(systems, random)
        strays = _stray_loads(family, systems, random)
        normals = random.standard_normal(40 * (count + len(FREQUENCY)), np.float32)
        starts = random.integers(40 * count, size=count)
        loads, rooted, realised = wave_loads(family.loads, family.drift, *hulls, *waves, *strays, normals, starts)
        loads[:, :_DRIFTING, HORIZONTAL] += _newman(rooted, random).swapaxes(1, 2)
        series = scipy.fft.irfft(motions(family.admittance, members, loads), SAMPLES, norm="forward")
        labels = labels_of(systems, 4 * np.sqrt(realised + tail)).assign(draft=family.draft[members])
        return Examples(windows=HalfHours.whole(series, family.strongest > 0), labels=labels)
