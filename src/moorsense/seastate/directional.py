"""The directional wave spectrum, its Hs, Tp and peak direction, and its form in the wavespectra package."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from moorsense.arrays import Floats
from moorsense.errors import InputError
from moorsense.outputs import written_whole
from moorsense.records.writing import as_netcdf

DIRECTIONS = np.radians(np.arange(0, 360, 7.5))
"""[rad] of wave travel, anticlockwise from the bow. The 48 sectors are this project's own choice."""


def convert_direction(direction: float, heading: float) -> float:
    """Convert the bearing that waves come from to their direction of travel from the bow, or back. All in rad."""
    return (math.pi + heading - direction) % math.tau


@dataclass(frozen=True, kw_only=True)
class DirectionalSpectrum:
    """A wave spectrum over frequency bands and the sectors of `DIRECTIONS`."""

    frequency: Floats
    """(bands,) [rad/s] in the middle of each band."""
    widths: Floats
    """(bands,) [rad/s]"""
    density: Floats
    """(bands, directions) [m2 s/rad] in each sector."""

    @property
    def variances(self) -> Floats:
        """Return the variance (bands,) [m2] in each band."""
        return self.density.sum(axis=1) * self.widths

    @property
    def tail(self) -> float:
        """Return the variance [m2] above the last band, where the density falls as the fifth power of frequency."""
        top = self.frequency[-1] + self.widths[-1] / 2
        return float(self.density[-1].sum() * self.frequency[-1] ** 5 / (4 * top**4))

    @property
    def hs(self) -> float:
        """Return the significant wave height [m], tail included."""
        return 4 * math.sqrt(self.variances.sum() + self.tail)

    @property
    def tp(self) -> float:
        """Return the peak period [s], from a parabola through the logarithms of the highest band and its neighbours."""
        density = self.density.sum(axis=1)
        peak = int(density.argmax())
        if peak in (0, len(density) - 1):
            return float(math.tau / self.frequency[peak])
        low, middle, high = self.frequency[peak - 1 : peak + 2].tolist()
        below, top, above = np.log(density[peak - 1 : peak + 2] + 1e-9 * density[peak]).tolist()
        rise, fall = (top - below) / (middle - low), (top - above) / (high - middle)
        return 2 * math.tau / (low + middle + (high - low) * rise / (rise + fall + 1e-300))

    @property
    def wave_relative(self) -> float:
        """Return the mean direction of travel [rad] in the highest band, anticlockwise from the bow."""
        peak = self.density[self.density.sum(axis=1).argmax()]
        return float(np.angle(peak @ np.exp(1j * DIRECTIONS)) % math.tau)


def compass_spectra(spectra: Sequence[DirectionalSpectrum | None], headings: Sequence[float]) -> xr.DataArray:
    """Convert spectra to m2/Hz/deg over time, frequency [Hz] and the compass bearing [deg] that waves come from.

    `headings` [rad] are those of the bow. A window that lacks a spectrum or a heading is NaN.
    """
    known = {index: spectrum for index, spectrum in enumerate(spectra) if spectrum and math.isfinite(headings[index])}
    if not known:
        raise InputError("directional spectra need the floater's heading, and a window whose motions give direction")
    hertz, bearings = next(iter(known.values())).frequency / math.tau, np.degrees(DIRECTIONS).round(6)
    efth = np.full((len(spectra), len(hertz), len(bearings)), np.nan, np.float32)
    for index, spectrum in known.items():
        travel = math.pi + headings[index] - DIRECTIONS
        turned = [np.interp(travel, DIRECTIONS, band, period=math.tau) for band in spectrum.density]
        efth[index] = np.array(turned) * math.tau / bearings[1]
    freq = "freq", hertz, {"units": "Hz", "standard_name": "sea_surface_wave_frequency"}
    direction = "dir", bearings, {"units": "degree", "standard_name": "sea_surface_wave_from_direction"}
    attrs = {"units": "m2 s degree-1", "standard_name": "sea_surface_wave_directional_variance_spectral_density"}
    return xr.DataArray(efth, dims=("time", "freq", "dir"), coords={"freq": freq, "dir": direction}, attrs=attrs)


def frequency_spectrum(efth: xr.DataArray) -> xr.DataArray:
    """Integrate spectra [m2/Hz/deg] from `compass_spectra` over direction, to m2/Hz."""
    return efth.sum("dir") * 360 / efth.sizes["dir"]


def write_spectra(result: xr.Dataset, path: Path | str) -> None:
    """Write directional wave spectra as a NetCDF file that `wavespectra.read_netcdf` opens.

    Parameters
    ----------
    result : xarray.Dataset
        What `predict_seastate` returns with `spectra=True`. Its `efth` [m2/Hz/deg] is written, over the record's
        timestamps if it had any, and otherwise over `time` [s].
    path : pathlib.Path or str
        The file to write.
    """
    spectra = result[["efth"]]
    if "timestamp" in spectra.coords:
        spectra = spectra.assign_coords(time=spectra["timestamp"].variable).drop_vars("timestamp")
    with written_whole(Path(path)) as draft:
        draft.write_bytes(as_netcdf(spectra))
