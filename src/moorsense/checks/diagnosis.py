"""Judge a window's wave-frequency motion, and search for the fault that explains it if it does not fit.

The limits are this project's own. They were set on sound records, and docs/checks.md gives the margins.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from moorsense.arrays import Complexes, Floats
from moorsense.checks.balance import StaticLines
from moorsense.checks.faults import HEAVE, Z_DOWN, Distortion, Mislabelling, distortions, mislabellings
from moorsense.checks.hull import BANDS, LinearHull
from moorsense.checks.rao_fit import RaoFit, band_weights, drift_slope, fit_sea
from moorsense.checks.resonance import force_ratios
from moorsense.checks.windows import WAVES, CheckedWindow
from moorsense.records.frames import LEVERS

UPWAVE, _UPWAVE_ERRORS = -0.6, 3.5
"""The drift's slope below which, by this many standard errors from 0, wave groups push the hull the wrong way."""
_STRONGEST_DRIFT = 3.0
"""The slope beyond which the force is no wave drift. A rotor near its rated wind loses thrust as the hull pitches."""
_FORCE_RATIO, _FORCE_RATIO_BY_CHANCE = 3.0, 30.0
"""The most that one of the `force_ratios` may be: the first, plus the second over the periodogram values in a band."""
_SWINGS_FREELY = 0.7
"""What an explanation has to bring a ratio beyond that limit down to."""
_CALM = 0.02
"""[m]: the standard deviation of the fairleads' motion along their lines below which the sea is too calm to tell."""
_FEWEST_BANDS, _STEADY = 3, 0.25
"""A sea moves the hull in this many bands, and in its median segment by this share of the mean power."""
_BY_WAVES = 0.4
"""The share of a rescaled motion's power that the waves have to explain."""
_GROSS = 0.2
"""The further misfit that a wrong unit has to explain, since a small motion that is scaled away fits any sea."""
_MATTERS = 0.06
"""The change in its spectrum that matters. Fatigue damage goes with its variance to a power of 1.5 to 2.5."""
_MEAN_MATTERS = 0.01
"""The change in a mean tension that matters."""
_FEWEST_SAMPLES = 12
"""The periodogram values in a band, which a quarter of an hour gives, below which a misfit needs an explanation."""
_FURTHEST_TERM = 30.0
"""The largest theta of the hull, which only keeps a wild step from overflowing."""
_RARITY_PRICE = 0.015
"""The misfit that a unit of rarity costs."""
_AGAINST_TILT_PRICE = 0.3
"""The misfit that motion against the tilt costs."""
_LATENCIES = (-8, -6.5, -5, -3.5, -2, -1, 1, 2, 3.5, 5, 6.5, 8)
"""[s] from which a latency is sought. They are under a quarter of a wave period apart."""
_DISTANCES = (-60.0, -25.0, 25.0, 60.0, 140.0)
"""[m] from which a reference point is sought, from a keel to a hub."""


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """What may be wrong with a record. By default, nothing is."""

    labels: Mislabelling = field(default_factory=Mislabelling)
    distortion: Distortion | None = None
    floater: str | None = None
    """The built-in that it was taken on."""
    draft: float | None = None
    """[m] that it was taken at."""

    @property
    def scaled(self) -> list[int]:
        """The motions whose size it changes."""
        gains = self.distortion.modes if self.distortion and self.distortion.kind == "scale" else ()
        return [*self.labels.scaled, *gains]

    @property
    def rarity(self) -> float:
        """The sum of its faults' rarities."""
        other_hull = 2.0 * bool(self.floater) + 0.5 * bool(self.draft)
        return self.labels.rarity + (self.distortion.rarity if self.distortion else 0) + other_hull


@dataclass(frozen=True, kw_only=True)
class Trial:
    """A window as an explanation would mend it, with its fit."""

    explanation: Explanation
    window: CheckedWindow
    hull: LinearHull
    fit: RaoFit
    slope: float
    """That of the low-frequency force on the waves' drift force."""
    slope_error: float
    force_ratios: tuple[float, float]
    """Those of the surge and the sway, at the resonances of pitch and roll."""

    @property
    def force_ratio_limit(self) -> float:
        """The highest of the `force_ratios` that sound motion may have."""
        return _FORCE_RATIO + _FORCE_RATIO_BY_CHANCE / self.window.samples

    @property
    def is_against_tilt(self) -> bool:
        """Whether the hull plainly moves the wrong way for its tilt, as it swings at a natural period."""
        return max(self.force_ratios) > self.force_ratio_limit

    @property
    def is_upwave(self) -> bool:
        """Whether wave groups plainly push the hull against the waves."""
        return -_STRONGEST_DRIFT < self.slope < min(UPWAVE, -_UPWAVE_ERRORS * self.slope_error)

    @property
    def score(self) -> float:
        """The fit's cost beyond chance, raised by low-frequency motion that goes the wrong way.

        Drift with the waves lowers it.
        """
        errors = np.clip(self.slope, -2, 2) / math.hypot(self.slope_error, 0.08)
        drift = min(0.012 * min(errors, 0) ** 2, 0.5) - 0.003 * min(max(errors, 0), 10)
        return self.fit.cost - 0.3 * self.fit.chance + drift + _AGAINST_TILT_PRICE * self.is_against_tilt

    @property
    def hides_a_motion(self) -> bool:
        """Whether it fits only because it scales motions up until they pass for their sensors' noise."""
        scaled, fit = self.explanation.scaled, self.fit
        by_waves = np.sum(np.abs(fit.raos) ** 2 * fit.sea[:, :, np.newaxis], axis=(1, 3))
        power = np.diagonal(self.window.cross_spectra(), axis1=1, axis2=2).real[fit.bands]
        return bool(scaled) and (fit.weights @ (by_waves / (power + 1e-30)))[scaled].max() < _BY_WAVES

    @property
    def usual_cost(self) -> float:
        """The highest cost that sound motion usually has."""
        return 0.25 + 0.6 * self.fit.chance + 0.1 * self.fit.chance**2

    @property
    def limit(self) -> float:
        """The cost beyond which the motion does not fit, even if nothing explains why."""
        return self.usual_cost + 0.2 + 0.1 * self.fit.chance + 5 / self.window.samples

    @property
    def margin(self) -> float:
        """The amount by which an explanation has to lower the score."""
        return 0.015 + 0.12 * self.fit.cost + 1.0 / self.window.samples


class Examination:
    """The checks of one window against the RAOs of a hull.

    `sensed` (6, 6) turns the origin's motions into those that the sensors read, to which a fault has happened.
    `slack` is the further misfit that the hull's RAOs may leave, as between two drafts.
    """

    def __init__(
        self, window: CheckedWindow, hull: LinearHull, lines: StaticLines, sensed: Floats, *, is_log: bool, slack: float
    ) -> None:
        self._window, self._lines, self._is_log, self._slack = window, lines, is_log, slack
        self._sensed, self._unsensed = sensed, np.linalg.inv(sensed)
        self._distortions = distortions(window.modes, is_log=is_log)
        self.as_read = self.trial(Explanation(), hull, steps=2)

    def _transfer(self, explanation: Explanation, frequency: Floats) -> Complexes:
        """Return the matrices (frequencies, 6, 6) that mend the origin's motions."""
        undone = explanation.distortion.transfer(frequency) if explanation.distortion else np.eye(6, dtype=complex)
        matrices = self._unsensed @ undone @ explanation.labels.matrix @ self._sensed
        return np.broadcast_to(matrices, (len(frequency), 6, 6))

    def _changes(self, distortions: Iterable[Distortion | None]) -> Complexes:
        """Return the changes (bands, sizes, 6, 6) in the origin's motions for a unit of each size."""
        changes = [self._unsensed @ one.changes(BANDS) @ self._sensed for one in distortions if one]
        return np.concatenate([np.empty((len(BANDS), 0, 6, 6)), *changes], axis=1)

    def trial(self, explanation: Explanation, hull: LinearHull, *, steps: int) -> Trial:
        """Mend the window and fit it, with some Gauss-Newton steps in the hull's terms and the distortion's sizes."""

        def fitted(explanation: Explanation, terms: Floats) -> tuple[CheckedWindow, RaoFit]:
            window = self._window.transformed(partial(self._transfer, explanation))
            return window, fit_sea(window, hull, band_weights(window, hull), terms)

        (window, fit), count, share = fitted(explanation, np.zeros(len(hull.least))), len(hull.least), 1.0
        for _ in range(steps):
            change = share * np.linalg.solve(*fit.normal_equations(hull, self._changes([explanation.distortion])))
            distortion = explanation.distortion and explanation.distortion.moved(change[count:])
            moved = replace(explanation, distortion=distortion)
            new_window, new_fit = fitted(moved, np.clip(fit.terms + change[:count], hull.least, _FURTHEST_TERM))
            gain, share = fit.cost - new_fit.cost, 1.0 if new_fit.cost < fit.cost else share / 2
            if gain > 0:
                explanation, window, fit = moved, new_window, new_fit
            if abs(gain) < 0.01 * min(fit.cost, 0.3) + 0.002 or share < 0.2:
                break
        slope, error = drift_slope(window, hull, fit)
        return Trial(
            explanation=explanation,
            window=window,
            hull=hull,
            fit=fit,
            slope=slope,
            slope_error=error,
            force_ratios=force_ratios(window, hull),
        )

    def _gains(self, trial: Trial) -> list[tuple[float, Distortion]]:
        """Predict by how much each distortion would lower a trial's cost, and with what sizes. The best is first."""
        matrix, pull = trial.fit.normal_equations(trial.hull, self._changes(self._distortions))
        count = first = len(trial.fit.terms)
        taken_up = np.linalg.solve(matrix[:count, :count], matrix[:count]).T
        matrix, pull, gains = matrix - taken_up @ matrix[:count], pull - taken_up @ pull[:count], []
        for distortion in self._distortions:
            own = slice(first, first + len(distortion.sizes))
            first = own.stop
            sizes = np.linalg.solve(matrix[own, own] + 1e-9 * np.eye(len(distortion.sizes)), pull[own])
            gains.append((float(sizes @ pull[own]) - _RARITY_PRICE * distortion.rarity, distortion.moved(sizes)))
        return sorted(gains, key=lambda pair: -pair[0])

    def _along_lines(self, trial: Trial) -> Floats:
        """Return the variance (bands, lines) [m2/s4] of each fairlead's acceleration along its line."""
        slopes = self._lines.slopes * trial.window.modes
        return np.sum(slopes @ trial.window.cross_spectra().real * slopes, axis=2)

    def _movement(self, trial: Trial) -> float:
        """Return the largest standard deviation [m] of a fairlead's wave-frequency motion along its line."""
        return math.sqrt(max((BANDS**-4 @ self._along_lines(trial)).max(), 0))

    def _movement_by_waves(self, trial: Trial) -> float:
        """Return the same for the fitted sea alone, without noise, gusts and free oscillations."""
        variances = np.sum(np.abs(self._lines.slopes @ trial.fit.raos) ** 2 * trial.fit.sea[:, :, np.newaxis], (1, 3))
        return math.sqrt((BANDS[trial.fit.bands] ** -4 @ variances).max())

    def differ(self, first: Trial, second: Trial) -> bool:
        """Tell whether two trials' motions give tensions that differ by enough to matter."""
        spectra = np.array([self._along_lines(one) for one in (first, second)])
        variances = spectra.sum(axis=1).min(axis=0)
        if (np.ptp(spectra, axis=0).sum(axis=0) > _MATTERS * np.maximum(variances, 0.1 * variances.max())).any():
            return True
        if not self._lines.mooring.lines or first.hull is not second.hull:
            return first.hull is not second.hull
        means = self._lines.tensions(np.array([one.window.means.mean(axis=0) for one in (first, second)]))
        return bool(np.ptp(means, axis=0).max() > _MEAN_MATTERS * means.min(axis=0).max())

    @property
    def is_calm(self) -> bool:
        """Whether no irregular sea moves the hull: it lies nearly still, or swings at one period, or dies down."""
        powers = np.sum(np.abs(self._window.accelerations[:, WAVES] * LEVERS) ** 2, axis=(1, 2))
        is_a_sea = len(self.as_read.fit.bands) >= _FEWEST_BANDS and np.median(powers) > _STEADY * powers.mean()
        if not is_a_sea or self.as_read.fit.cost < self.as_read.usual_cost:
            return not is_a_sea or self._movement_by_waves(self.as_read) < _CALM / 2
        return self._movement(self.as_read) < _CALM / 3  # a wrong unit can hide a part of the motion

    @property
    def is_misfit(self) -> bool:
        """Whether the motion fails so plainly that it is in doubt even without an explanation."""
        trial, is_long = self.as_read, self._window.samples > _FEWEST_SAMPLES
        return is_long and self._movement(trial) > 2 * _CALM and trial.fit.cost > trial.limit + self._slack

    def odd_motion(self) -> int | None:
        """Return the one motion without which the others fit, if there is just one."""
        costs, hull = {}, self.as_read.hull
        for mode in np.flatnonzero(self._window.modes) if self._window.modes.sum() > 3 else ():
            window = replace(self._window, modes=self._window.modes & (np.arange(6) != mode))
            costs[int(mode)] = fit_sea(window, hull, band_weights(window, hull), 0 * hull.least).cost
        odd = [mode for mode, cost in costs.items() if cost < 0.35 * self.as_read.fit.cost]
        return odd[0] if len(odd) == 1 else None

    @property
    def is_suspect(self) -> bool:
        """Whether the motion as it was read fits badly enough to search for a fault."""
        trial = self.as_read
        if trial.is_upwave or trial.is_against_tilt:
            return True
        return trial.fit.cost > trial.usual_cost or self._gains(trial)[0][0] > 0.3 * trial.margin

    def _with_distortions(self, start: Trial, latencies: Sequence[float]) -> Iterator[Trial]:
        """Add the most promising distortions to a trial. With `latencies` [s] to start from, gross ones too."""
        again = partial(self.trial, hull=start.hull)
        promising = [distortion for gain, distortion in self._gains(start)[:7] if gain > 0]
        if latencies:
            usual = [one for one in self._distortions if one.kind == "latency" and one.rarity < 2]
            starts = [replace(one, sizes=(seconds,)) for one in usual for seconds in latencies]
            starts += [replace(one, sizes=(0.2,)) for one in self._distortions if one.kind == "heave-filter"]
            along = [one for one in self._distortions if one.kind == "point" and len(one.axes) == 1]
            starts += [replace(one, sizes=(far,)) for one in along for far in _DISTANCES]
            tried = _ranked(again(replace(start.explanation, distortion=one), steps=0) for one in starts)
            promising += [one.explanation.distortion for one in tried[:5] if one.explanation.distortion]
            promising += [one for one in self._distortions if len(one.axes) == 3]
        return (again(replace(start.explanation, distortion=one), steps=8) for one in promising)

    def explains(self, trial: Trial) -> bool:
        """Tell whether a trial fits, and plainly better than the motion as it was read."""
        margin = self.as_read.margin + self._slack + _GROSS * bool(trial.explanation.labels.scaled)
        margin += 0.7 * max(self.as_read.fit.chance - trial.fit.chance, 0) * bool(trial.explanation.scaled)  # of noise
        is_better = trial.score + _RARITY_PRICE * trial.explanation.rarity < self.as_read.score - margin
        fits = trial.fit.cost < max(trial.usual_cost + self._slack, min(0.4 * self.as_read.fit.cost, trial.limit))
        if not (is_better and fits) or trial.hides_a_motion or trial.is_upwave or trial.is_against_tilt:
            return False
        worst = int(np.argmax(self.as_read.force_ratios))
        if self.as_read.is_against_tilt and trial.force_ratios[worst] > _SWINGS_FREELY:  # as if it were scaled away
            return False
        return self._movement_by_waves(trial) > _CALM

    def search(self, other_hulls: Iterable[tuple[Explanation, LinearHull]]) -> Sequence[Trial]:
        """Return the trials that explain the window equally well, the likeliest first."""
        hull, is_gross = self.as_read.hull, self.as_read.fit.cost > self.as_read.usual_cost
        labels = mislabellings(self._window.modes, is_log=self._is_log)
        rough = _ranked(self.trial(Explanation(labels=one), hull, steps=0) for one in labels)
        trials = [self.trial(one.explanation, hull, steps=3) for one in rough[:12]]
        trials += self._with_distortions(self.as_read, _LATENCIES if is_gross else ())
        trials += [self.trial(explanation, other, steps=3) for explanation, other in other_hulls]
        if self.is_misfit and not any(map(self.explains, trials)):  # two faults at once
            singles = [*rough[:3], *(one for one in rough[3:] if one.explanation.labels.negate in (HEAVE, Z_DOWN))]
            trials += [both for one in singles for both in self._with_distortions(one, _LATENCIES[5:7])]
        if not (fitting := _ranked(filter(self.explains, trials))):
            return []
        best = fitting[0]
        equal = [one for one in fitting if one.score < best.score + 0.02 + 0.15 * best.fit.cost]
        if best.explanation.scaled and not any(one.explanation.labels.scaled for one in equal):
            # RAOs fix only the motions' ratios, so a fitted gain of some mimics the wrong unit of the others.
            equal += [one for one in fitting if one.explanation.labels.scaled][:1]
        equal.sort(key=lambda one: one.score + 4 * _RARITY_PRICE * one.explanation.rarity)
        # A motion that is left far too small fits any sea, so a unit that also fits further motions comes first.
        wider = [one for one in fitting if one.explanation.labels.enlarges_more_than(equal[0].explanation.labels)]
        first = min(wider, key=lambda one: one.explanation.rarity, default=equal[0])
        return [first, *(one for one in equal if one is not first)]


def _ranked(trials: Iterable[Trial]) -> list[Trial]:
    """Sort trials by their score and their rarity, the best first."""
    return sorted(trials, key=lambda trial: trial.score + _RARITY_PRICE * trial.explanation.rarity)
