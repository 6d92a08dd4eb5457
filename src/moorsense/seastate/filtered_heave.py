"""Run a sea-state method on heave that may have passed through an MRU's filter which nobody has described."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from moorsense.seastate.estimates import (
    WindowEstimate,
    WindowEstimator,
    direction_flags,
    direction_interval,
    with_bearings,
)
from moorsense.seastate.inversion.estimator import RaoEstimator
from moorsense.seastate.inversion.heave_filter import CUTOFFS, unfiltered
from moorsense.seastate.windows import Window

_USUAL_CUTOFF = math.tau / 25
"""[rad/s]: the filter that is allowed for where no RAOs can identify it. This project's own choice."""
_HARMLESS = 2.5 * CUTOFFS[1]
"""[rad/s]: a cutoff, at about 60 s, up to which the methods' own prediction intervals hold."""


def _covering(figures: Mapping[str, float], others: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Widen the prediction intervals of an estimate to hold other estimates of the same sea."""
    widened = dict(figures)
    for other in others:
        for name in {"hs_low", "hs_high", "tp_low", "tp_high"} & other.keys() & figures.keys():
            widened[name] = (min if name.endswith("low") else max)(widened[name], other[name])
        if "wave_relative_high" in figures and "wave_relative" in other:
            direction = figures["wave_relative"]
            half_width = (widened["wave_relative_high"] - direction) % math.tau
            apart = abs(math.remainder(other["wave_relative"] - direction, math.tau))
            widened |= direction_interval(direction, math.hypot(half_width, apart))
    return widened


class WithHeaveFilter:
    """A `WindowEstimator` that first undoes the heave filter which the floater's RAOs show, if there is one.

    Its prediction intervals cover the other filters that fit as well. `raos` makes the floater's own estimator when it
    is first needed, and is None for a model without a floater.
    """

    def __init__(self, estimator: WindowEstimator, raos: Callable[[], RaoEstimator] | None) -> None:
        self._estimator, self._raos = estimator, raos
        self.method, self.modes, self.needed = estimator.method, estimator.modes, estimator.needed

    def estimate(self, window: Window) -> WindowEstimate:
        """Estimate the sea state in one window."""
        is_mru_alone = self._raos is not None and {0, 1}.isdisjoint(window.modes)
        has_phases = window.is_usable and 2 in window.modes and len(window.modes) > 1
        is_described = bool(window.mru and window.mru.heave_cutoff)
        if is_described or not (has_phases and (window.is_heave_filtered or is_mru_alone)):
            return self._estimator.estimate(window)
        cutoffs = self._raos().heave_cutoffs(window) if self._raos else np.array([0, _USUAL_CUTOFF])
        cutoff = 0.0 if 0 in cutoffs else float(cutoffs[0])
        found = self._estimator.estimate(unfiltered(window, cutoff))
        # Errors of the RAOs can shift all the cutoffs that fit, so a filter that was found may be a step weaker still.
        ends = (max(cutoffs.min() - CUTOFFS[1], 0), cutoffs.max())
        rivals = [end for end in ends if abs(end - cutoff) > (0 if cutoff else _HARMLESS)]
        others = [self._estimator.estimate(unfiltered(window, other)).figures for other in rivals if found.figures]
        figures = with_bearings(_covering(found.figures, others), found.heading) if others else found.figures
        flags = [*found.flags, *direction_flags(figures), *(["heave-filter"] if cutoff else [])]
        return replace(found, figures=figures, flags=list(dict.fromkeys(flags)))
