"""The cross-spectra of the motions in frequency bands: as measured in a window, and as the RAOs predict them.

The cross-spectrum of motions i and j is the integral over direction of H_i conj(H_j) S, for RAOs H and a directional
wave spectrum S. See docs/theory.md.

References
----------
Welch, P. D. (1967). IEEE Transactions on Audio and Electroacoustics 15, 70. doi:10.1109/TAU.1967.1161901
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy

from moorsense.arrays import Complexes, Floats, Stack
from moorsense.errors import InputError, concerning
from moorsense.hydro.coefficients import Transfer
from moorsense.seastate.directional import DIRECTIONS
from moorsense.seastate.inversion.background import background_curves, white_noise
from moorsense.seastate.windows import Window

SEGMENT = 200.0
"""[s] in one periodogram. This project's own choice, which resolves a swell and leaves 17 segments to average."""
SPACING = math.tau / SEGMENT
"""[rad/s] between the harmonics of a periodogram."""
_LOWEST = 0.25
"""[rad/s]: a period of 25 s. This project's own choice, because anything slower is low-frequency motion, not waves."""
_WIDEST_BAND = 0.05
"""As a share of its frequency. This project's own choice, narrower than a JONSWAP peak."""
_NOISE_UP_TO = 2.5
"""[rad/s]: noise is sought at least up to here. Any higher, a sensor that was interpolated from 1 Hz has none left."""
_INDEPENDENT = 0.47
"""The share of a Hann periodogram's values that count as independent at half overlap. This project's own estimate."""
_TAPER = {-1: 0.125, -0.5: 0.125, 0: 0.5, 0.5: 0.125, 1: 0.125}
"""How a Hann window blurs a spectrum, as weights by the distance in harmonics. This project's own approximation."""


@dataclass(frozen=True, kw_only=True)
class CrossSpectra(Stack):
    """The measured cross-spectra of a window's motions [m, rad]."""

    density: Complexes
    """(bands, motions, motions): the mean of x_i conj(x_j) for each rad/s."""
    samples: Floats
    """(bands,): how many independent periodogram values each band amounts to."""
    noise: Floats
    """(bands, motions): the density of the sensors' white noise."""
    background: Floats
    """(bands, curves, motions): the curves from which the rest of the motion that is no wave's is made up."""

    @property
    def power(self) -> Floats:
        """Return each motion's own spectrum (bands, motions)."""
        return np.diagonal(self.density, axis1=1, axis2=2).real


def _band_means(values: Any, edges: list[int]) -> Any:
    """Average values into bands. Their first axis has the harmonics from the first edge on."""
    sums = np.add.reduceat(values[: edges[-1] - edges[0]], np.array(edges[:-1]) - edges[0])
    return sums / np.diff(edges).reshape(-1, *[1] * (values.ndim - 1))


@dataclass(frozen=True, kw_only=True)
class ResponseModel:
    """The linear map from a directional wave spectrum to the cross-spectra of the six motions."""

    edges: list[int]
    """The first harmonic of each band, and the one after the last band."""
    kernel: Complexes
    """(bands, directions, 6, 6): H_i conj(H_j), blurred and averaged as the measured cross-spectra are."""
    follows_surface: bool
    """Whether the floater is a wave buoy."""
    compliance: Floats | None
    """(harmonics, dampings, 6): the hull's `background.compliance` from the first harmonic on, if it is known."""

    @property
    def frequency(self) -> Floats:
        """Return the frequency (bands,) [rad/s] in the middle of each band."""
        return SPACING * (np.convolve(self.edges, [0.5, 0.5], "valid") - 0.5)

    @property
    def gain(self) -> Floats:
        """Return the root mean square (bands, 6) [m/m, rad/m] of each RAO over the directions."""
        return np.sqrt(np.diagonal(self.kernel, axis1=2, axis2=3).real.mean(axis=1))

    def up_to(self, bands: int) -> Self:
        """Keep only so many bands."""
        return replace(self, edges=self.edges[: bands + 1], kernel=self.kernel[:bands])


def response_model(
    raos: Transfer, compliance: Callable[[Floats], Floats] | None, *, step: float, follows_surface: bool
) -> ResponseModel:
    """Build the response model for motion that is sampled every `step` [s], up to 0.92 of its Nyquist frequency.

    `compliance` gives the motions' squared responses to unit loads at frequencies [rad/s], as in `background`.
    """
    lowest, highest = max(_LOWEST, raos.frequency[0]), min(raos.frequency[-1], 0.92 * math.pi / step)
    edges = [math.ceil(lowest / SPACING)]
    while (edge := edges[-1] + max(int(_WIDEST_BAND * edges[-1]), 1)) - 1 <= highest / SPACING:
        edges.append(edge)
    if len(edges) < 12:
        periods = f"{math.tau / raos.frequency[-1]:.3g} to {math.tau / raos.frequency[0]:.3g} s"
        raise InputError(f"the RAOs, from {periods}, cover too little of the sea's periods. Give a wider range")
    harmonics, kernel = np.arange(edges[0], edges[-1]), 0
    for offset, weight in _TAPER.items():
        omega, travel = np.meshgrid(SPACING * (harmonics + offset), DIRECTIONS, indexing="ij")
        with concerning("sea state needs RAOs from all around"):
            motion = raos.at(omega.ravel(), travel.ravel()).reshape(*omega.shape, 6)
        kernel = kernel + weight * motion[..., :, np.newaxis] * motion[..., np.newaxis, :].conj()
    kernel, every, blurred = _band_means(kernel, edges), np.arange(1, edges[-1]), None
    if compliance:
        blurred = np.sum([w * compliance(SPACING * np.maximum(every + offset, 1)) for offset, w in _TAPER.items()], 0)
    return ResponseModel(edges=edges, kernel=kernel, follows_surface=follows_surface, compliance=blurred)


def cross_spectra(window: Window, response: ResponseModel) -> CrossSpectra | None:
    """Compute a window's cross-spectra by Welch's method, in the bands of a response model.

    Only segments without a gap count, and the result is None if those cover under half of the window. The transform
    is taken of the differences between samples, so that low-frequency motion does not leak into the waves.
    """
    size, edges = round(SEGMENT / window.step), response.edges
    segments = np.linspace(0, len(window.known) - size, 17).astype(int)[:, np.newaxis] + np.arange(size)
    segments = segments[np.count_nonzero(~window.known[segments], axis=1) <= 1]
    if len(segments) < 8:
        return None
    last = min(size // 2, round(max(1.3 * edges[-1], _NOISE_UP_TO / SPACING)))
    taper, harmonics = np.hanning(size + 1)[:-1], np.arange(1, last)
    spectra = scipy.fft.rfft(window.changes()[segments] * taper[:, np.newaxis], axis=1)[:, harmonics]
    spectra = spectra / (2 * np.sin(np.pi * harmonics / size))[:, np.newaxis]
    density = np.einsum("ski,skj->kij", spectra, spectra.conj()) * window.step / (np.pi * taper @ taper * len(segments))
    power = np.diagonal(density, axis1=1, axis2=2).real
    noise, power = white_noise(power), power[: edges[-1] - 1]
    compliance = None if response.compliance is None else response.compliance[: len(power), :, list(window.modes)]
    excess = np.maximum(power - noise, 0.1 * power)
    background = background_curves(excess, SPACING * harmonics[: len(power)], compliance)
    density, background = (_band_means(values[edges[0] - 1 :], edges) for values in (density, background))
    samples, noise = _INDEPENDENT * len(segments) * np.diff(edges), np.tile(noise, (len(density), 1))
    return CrossSpectra(density=density, samples=samples, noise=noise, background=background)
