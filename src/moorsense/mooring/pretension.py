"""Solve a line's length from its measured pretension."""

import numpy as np
import scipy

from moorsense.errors import InputError
from moorsense.mooring.description import Mooring
from moorsense.mooring.retensioning import lengthened
from moorsense.mooring.statics.lines import StaticLine
from moorsense.mooring.topology import joined_lines

_LARGEST_CHANGE = 0.2
"""The share of its longest segment by which a line may be changed. Beyond that, the pretension's unit is in doubt."""
_SAME = 1e-6
"""The share within which a pretension is already met."""


def _with_length(mooring: Mooring, indices: tuple[int, ...], metres: float) -> Mooring:
    """Lengthen the longest segment of the first of these joined lines, in every line that shares it."""
    lines, segments = list(mooring.lines), mooring.lines[indices[0]].segments_from_anchor
    longest = int(np.argmax([segment.length for segment in segments]))
    for index in indices:
        if lines[index].segments_from_anchor[: longest + 1] == segments[: longest + 1]:
            lines[index] = lengthened(lines[index], longest, metres)
    return mooring.with_lines(lines)


def _solved(mooring: Mooring, indices: tuple[int, ...]) -> Mooring:
    """Return the mooring in which the pretensions that these joined lines give are met, in their sum."""
    given = {index: tension for index in indices if (tension := mooring.lines[index].pretension)}

    def excess(metres: float) -> float:
        changed = _with_length(mooring, indices, metres)
        return sum(StaticLine(changed, index).pretension for index in given) / sum(given.values()) - 1

    if not given or abs(first := excess(0)) < _SAME:
        return mooring
    longest = max(segment.length for segment in mooring.lines[indices[0]].segments_from_anchor)
    for metres in np.sign(first) * longest * _LARGEST_CHANGE / 2.0 ** np.arange(6, -1, -1):
        if excess(metres) * first <= 0:
            return _with_length(mooring, indices, scipy.optimize.brentq(excess, 0, metres, xtol=1e-9 * longest))
    described = (1 + first) * sum(given.values())
    raise InputError(
        f"line {min(given) + 1} has a pretension of {described / 1e3:,.4g} kN as it is described, and no length near "
        f"its own gives {sum(given.values()) / 1e3:,.4g} kN. Check the unit of `pretension`, the anchor and the weights"
    )


def with_measured_pretensions(mooring: Mooring) -> Mooring:
    """Change the longest segment of each line that gives a `pretension`, so that it has that with the hull at rest."""
    for indices in joined_lines(mooring):
        mooring = _solved(mooring, indices)
    return mooring
