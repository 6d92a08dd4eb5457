"""As each of a lumped line's nodes lands on the seabed, its tension ripples.

A fit would lock on to that ripple, and claim to know the length to centimetres. So it runs on finer lines, with
derivatives that are taken across the ripple. Only tension from a code with the very same elements shares the ripple,
and then the described lines fit far better, once they are in step with it.
"""

import math
from collections.abc import Sequence

import numpy as np

from moorsense.arrays import Floats
from moorsense.mooring.description import Line, Mooring
from moorsense.tension.calibration.adjustments import FACTORS
from moorsense.tension.calibration.least_squares import OFFSET, LineData, Unknown, values_for

_FINE = 100  # elements in a line
_REACH = 0.2  # of an element's length: the change in slack that is searched to each side
_COARSE, _CLOSE, _KEPT = 25, 9, 2  # trials, trials around each of the best, and how many of those


def _finer(line: Line) -> Line:
    """Short segments stay as they are, since they set the time step."""
    factor = max(_FINE / sum(line.element_counts), 1)
    segments = (
        segment.model_copy(update={"elements": round(count * factor) if segment.length > 0.1 * line.length else count})
        for segment, count in zip(line.segments_from_anchor, line.element_counts, strict=True)
    )
    return line.model_copy(update={"segments_from_anchor": tuple(segments)})


def with_finer_lines(mooring: Mooring) -> Mooring:
    return mooring.with_lines(map(_finer, mooring.lines))


def in_step(data: LineData, mooring: Mooring, unknowns: Sequence[Unknown], values: Floats) -> dict[str, float]:
    """A line's values, near those given, at which its ripple matches that of its readings best."""
    own, slack = values_for(data.line, unknowns, values), next(u.name for u in unknowns if u.line == data.line)
    tension, misses = data.readings.tension, data.misses(own)
    slopes = [(data.misses(own | {name: own[name] + 0.1}) - misses) / 0.1 for name in ("drag", "added mass")]
    weights, line = data.weights(misses), mooring.lines[data.line - 1]

    def tried(change: float) -> tuple[float, dict[str, float]]:
        """All factors together scale the tension, so a linear fit stands in for them."""
        trial = own | {slack: own[slack] + change, OFFSET: 0}
        basis = np.column_stack([data.tried(trial) + tension, np.ones(len(tension)), *slopes])
        if not np.isfinite(basis).all():
            return math.inf, own
        scale, offset, drag, added = fit = np.linalg.lstsq(basis * weights[:, np.newaxis], tension * weights)[0]
        changes = {"drag": np.clip(drag, -0.5, 0.5), "added mass": np.clip(added, -0.5, 0.5)}
        trial |= {n: own[n] + math.log(np.clip(scale, 0.5, 2)) + changes.get(n, 0) for n in FACTORS if n in own}
        return float(np.linalg.norm(weights * (basis @ fit - tension))), trial | {OFFSET: offset}

    coarse, spacing = np.linspace(-1, 1, _COARSE, retstep=True)
    reach = _REACH * line.segments_from_anchor[0].length / line.element_counts[0]
    best = sorted(coarse, key=lambda share: tried(reach * share)[0])[:_KEPT]
    close = np.add.outer(best, spacing * np.linspace(-0.8, 0.8, _CLOSE)).ravel()
    return min((tried(reach * share) for share in close), key=lambda case: case[0])[1]
