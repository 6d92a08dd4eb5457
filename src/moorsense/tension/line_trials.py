"""Find by short trials how a line's tension changes with what the estimate does not know: a current, and its offset.

The lumped-mass line is held at a few mean tensions and driven by three wave groups, in still water and in a
current from five sides. The current's drag shifts the mean tension. It also adds to the damping, and so changes the
wave-frequency tension. The sizes of the trials are this project's own choices, to span calm weather and storms.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from moorsense.arrays import Complexes, Floats
from moorsense.mooring.description import Mooring
from moorsense.mooring.dynamics.lumped import LumpedLines
from moorsense.mooring.dynamics.sensitivity import line_axes, static_stiffness
from moorsense.mooring.flow import USUAL_EXPONENT, Flow
from moorsense.mooring.statics.lines import StaticLine

_LEVELS = np.array([0.7, 1.0, 1.5, 2.5])
"""The mean tensions of the trials, over the pretension."""
_AMPLITUDES = np.array([2.0, 0.7, 0.2])
"""The largest travel [m] of the fairlead along its line in each wave group, at full scale."""
_SAMPLES, _WAVES, _PERIOD = 120, 3, 10.0
"""The samples and the waves in a group, and their period [s] at full scale."""
_HIGHEST_HARMONIC = 9
"""Of a group's period. Above it, the tension has little but the line's own vibration."""
_FULL_SCALE = 30.0
"""The depth [m] below which the trials shrink by Froude's law."""
DIRECTIONS = np.radians([0, 45, 90, 135, 180])
"""Of the current, from the way from the anchor to the fairlead. The other side is their mirror image."""
_DAMPING_POWER = 0.7
"""The power of the squared speed that its damping goes with: 0.5 in large waves, and 1 in small ones."""
_AT_THE_SEABED = 0.75
"""The current follows the usual power law of the height above the seabed, but keeps this share of its speed there.

Nearly all of a cross-current's effect comes from sweeping grounded chain sideways, which a boundary layer weakens.
"""
_ALIKE = 0.05
"""The share within which lines are so alike that they have one set of trials."""


@dataclass(frozen=True, kw_only=True)
class CurrentEffect:
    """What a current does to the tension. The first axis of each field is the current's direction.

    Attributes
    ----------
    shift : array
        The change [N] in the mean tension.
    scatter : array
        The standard deviation of the rest of the change, over that of the wave-frequency tension.
    growth : array
        The change in the standard deviation of the wave-frequency tension, as a share of it.
    """

    shift: Floats
    scatter: Floats
    growth: Floats


class _TrialFlow(Flow):
    """The shape of the trials' current over the depth."""

    def shape(self, z: Floats) -> Complexes:
        return np.maximum(np.clip(1 + z / self.mooring.water.depth, 0, 1) ** USUAL_EXPONENT, _AT_THE_SEABED) + 0j


class LineTrials:
    """The static curve of a line, and its trials in a current of surface `speed` [m/s], run when first needed."""

    def __init__(self, static: StaticLine, speed: float) -> None:
        self._static, self._speed = static, speed
        self.stiffness = stiffness = static_stiffness(static)
        pretension, ends = static.pretension, stiffness.tension[[0, -1]] + [1e-6, 2e-6]
        self._tension = np.geomspace(ends[0], ends[1], 2000)
        slopes = stiffness.at(np.convolve(self._tension, [0.5, 0.5], "valid"))[0]
        travel = np.append(0, np.cumsum(np.diff(self._tension) / slopes.clip(min=1e-9)))
        self._travel = travel - np.interp(pretension, self._tension, travel)
        self._levels = np.clip(pretension * _LEVELS, min(1.1 * ends[0], pretension), max(0.2 * ends[1], pretension))

    def moved(self, tension: Floats, distance: Floats) -> Floats:
        """Return the change in static tension [N] from `tension`, as the fairlead moves so far [m] from the anchor."""
        here = np.interp(tension, self._tension, self._travel)
        return np.interp(here + distance, self._travel, self._tension) - np.interp(here, self._travel, self._tension)

    def _run(self, level: float, current: complex) -> Floats:
        """Return the tension (groups, samples) [N], the smallest group first. `current` [m/s] is along + i across."""
        static, depth = self._static, self._static.network.mooring.water.depth
        away, scale = line_axes(static.line, static.fairlead)[0], min(depth / _FULL_SCALE, 1)
        rest, step = (
            static.fairlead + np.interp(level, self._tension, self._travel) * away,
            math.sqrt(scale) * _WAVES * _PERIOD / _SAMPLES,
        )
        pull, phase = static.forces(rest[np.newaxis])[0], math.tau * np.arange(_SAMPLES) / _SAMPLES
        travel = scale * np.outer(_AMPLITUDES, np.sin(phase / 2) ** 2 * np.sin(_WAVES * phase)).ravel()
        path = static.fairleads(rest - np.outer(travel, pull / (np.linalg.norm(pull) + 1e-30)))
        lumped, current = LumpedLines(static.network, interval=step), current * complex(*away[:2])
        lumped.set_flow(_TrialFlow(static.network.mooring))
        lumped.start(path[0], 0 * path[0], current)
        tension = lumped.follow(path, np.gradient(path, step, axis=0), current).tensions[:, static.network.tops[0], 1]
        return np.fft.irfft(
            np.fft.rfft(np.nan_to_num(tension.reshape(-1, _SAMPLES)[::-1]))[:, : _HIGHEST_HARMONIC + 1], _SAMPLES
        )

    @cached_property
    def _still(self) -> Floats:
        """The tension (levels, groups, samples) [N] in still water."""
        return np.array([self._run(level, 0j) for level in self._levels])

    @cached_property
    def _log_waves(self) -> Floats:
        """The logarithm (levels, groups) of the standard deviation [N] of that tension."""
        return np.maximum.accumulate(np.log(self._still.std(axis=2) + 1e-9), axis=1)

    @cached_property
    def _effects(self) -> Floats:
        """The fields of `CurrentEffect`, as (3, directions, levels, groups)."""
        flows = self._speed * np.exp(1j * DIRECTIONS)
        tension = np.array([[self._run(level, flow) for level in self._levels] for flow in flows])
        change, waves = tension - self._still, np.exp(self._log_waves)
        effects = [change.mean(axis=3), change.std(axis=3) / waves, tension.std(axis=3) / waves - 1]
        return np.array(effects)

    def _level(self, mean: Floats) -> Floats:
        """Return the place of each mean tension [N] among the trials' levels, as a fractional index."""
        return np.interp(np.log(np.nan_to_num(mean).clip(min=1e-9)), np.log(self._levels + 1e-9), range(len(_LEVELS)))

    def _place(self, mean: Floats, wave_std: Floats) -> list[Floats]:
        """Return the fractional level and group of the trial that has this mean and wave-frequency tension [N]."""
        level, logs = self._level(mean), np.log(np.nan_to_num(wave_std) + 1e-9)
        edges = np.array([np.interp(level, range(len(_LEVELS)), column) for column in self._log_waves.T])
        return [level, np.clip((logs - edges[:-1]) / (np.diff(edges, axis=0) + 1e-9), 0, 1).sum(axis=0)]

    def current(self, mean: Floats, wave_std: Floats, bounds: Floats) -> CurrentEffect:
        """Interpolate the current's effect at mean tensions and wave-frequency standard deviations [N].

        `bounds` (..., DIRECTIONS) [m2/s2] are the highest squared speeds, or NaN for that of the trials.
        The steady drag goes with that square, and the damping with a lower power of it. The part of the shift that is
        alike for a current towards and from the anchor comes from bowing the line, and so goes with the drag squared.
        """
        if not self._speed:
            return CurrentEffect(**dict.fromkeys(("shift", "scatter", "growth"), np.zeros((1, *mean.shape))))
        shift, scatter, growth = _interpolated(self._effects, *self._place(mean, wave_std))
        share = np.nan_to_num(np.moveaxis(bounds, -1, 0).copy() / self._speed**2, nan=1)
        sag, damping = (shift + shift[::-1]) / 2, share**_DAMPING_POWER
        shift = share * (shift - sag + sag * np.minimum(share, 1))
        return CurrentEffect(shift=shift, scatter=damping * scatter, growth=damping * growth)

    def wave_growth(self, mean: Floats, wave_std: Floats, change: Floats) -> Floats:
        """Return the share by which the same waves' tension would grow, if the mean tension [N] changed by so much."""
        if not np.nan_to_num(change).any():
            return np.zeros(mean.shape)
        level, group = self._place(mean, wave_std)
        here, there = (_interpolated(self._log_waves, at, group) for at in (level, self._level(mean + change)))
        return np.expm1(there - here)


def _interpolated(table: Floats, level: Floats, group: Floats) -> Floats:
    """Interpolate a table (..., levels, groups) linearly, at fractional indices, which give it their axes."""
    levels = (1 - np.abs(level.ravel() - np.arange(len(_LEVELS)).reshape(-1, 1, 1))).clip(min=0)
    groups = (1 - np.abs(group.ravel() - np.arange(len(_AMPLITUDES)).reshape(-1, 1))).clip(min=0)
    return np.tensordot(table, levels * groups).reshape(*table.shape[:-2], *level.shape)


def _make_up(static: StaticLine) -> list[float]:
    """List what decides a line's trials, in SI units."""
    mooring, sizes = static.network.mooring, [static.line.fairlead[2] - static.line.anchor[2], static.pretension]
    for segment in static.network.segments:
        kind, body = segment.type, segment.attachment
        sizes += [segment.length, kind.wet_weight(mooring.water), kind.stiffness, kind.wave_stiffness]
        sizes += [kind.drag * kind.diameter, body.wet_weight(mooring.water), body.drag_area]
    return sizes


@lru_cache(maxsize=4)
def line_trials(mooring: Mooring, speeds: tuple[float, ...]) -> dict[LineTrials, list[int]]:
    """Return a mooring's trials, for each line's current [m/s], with the indices of the lines that share them."""
    statics = [StaticLine(mooring, index) for index in range(len(mooring.lines))]
    sizes = [[speed, *_make_up(static)] for static, speed in zip(statics, speeds, strict=True)]
    groups: dict[int, list[int]] = {}
    for index, own in enumerate(sizes):
        alike = (first for first in groups if len(sizes[first]) == len(own) and np.allclose(sizes[first], own, _ALIKE))
        groups.setdefault(next(alike, index), []).append(index)
    return {LineTrials(statics[first], speeds[first]): lines for first, lines in groups.items()}
