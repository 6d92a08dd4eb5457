"""Rainflow counting of a signal that may come in chunks. The counts are those of ASTM E1049."""

from dataclasses import dataclass

import numpy as np

from moorsense.arrays import Floats, Stack
from moorsense.compiling import compiled


@compiled
def four_point_rainflow(values: Floats) -> tuple[Floats, Floats]:
    """Extract the closed cycles of a signal by the four-point rainflow rule.

    Of four successive turning points, the inner two form a cycle if both lie between the outer two.

    Parameters
    ----------
    values : ndarray, shape (samples,)
        The signal, in any unit. NaN is skipped.

    Returns
    -------
    ends : ndarray, shape (cycles, 2)
        The two turning points of each closed cycle.
    residue : ndarray
        The turning points that have not closed a cycle.

    References
    ----------
    Amzallag, C. et al. (1994). Standardization of the rainflow counting method for fatigue analysis. International
        Journal of Fatigue 16(4), 287-293.
    """
    ends, closed = np.empty((len(values) // 2, 2)), 0
    turns, held = np.empty(len(values)), 0
    for value in values:
        if np.isnan(value) or (held and value == turns[held - 1]):
            continue
        if held >= 2 and (value > turns[held - 1]) == (turns[held - 1] > turns[held - 2]):
            held -= 1  # the last value was not a turning point
        while held >= 3:
            before, start, end = turns[held - 3], turns[held - 2], turns[held - 1]
            if min(start, end) < min(before, value) or max(start, end) > max(before, value):
                break
            ends[closed, 0], ends[closed, 1] = start, end
            closed, held = closed + 1, held - 2
        turns[held] = value
        held += 1
    return ends[:closed].copy(), turns[:held].copy()


@dataclass(frozen=True, kw_only=True)
class Cycles(Stack):
    """Rainflow cycles, as arrays of shape (cycles,).

    Attributes
    ----------
    range, mean : ndarray
        The peak-to-trough range and the mean of each cycle, in the unit of the signal.
    count : ndarray
        1 for a closed cycle, and 0.5 for a half cycle of the residue.
    """

    range: Floats
    mean: Floats
    count: Floats

    @classmethod
    def between(cls, first: Floats, second: Floats, count: float) -> "Cycles":
        """Return the cycles between pairs of turning points, each with the weight `count`."""
        return cls(range=np.abs(second - first), mean=(first + second) / 2, count=np.full(len(first), count))

    def range_power_sum(self, exponent: float) -> float:
        """Return the sum of count * range**exponent, to which the damage on a one-slope curve is proportional."""
        return float(self.count @ self.range**exponent)


class Rainflow:
    """A rainflow counter that carries its residue of open turning points across chunks and gaps."""

    def __init__(self) -> None:
        self.residue: Floats = np.empty(0)

    def push(self, values: Floats) -> Cycles:
        """Count the next values (samples,), and return the cycles that they close."""
        ends, self.residue = four_point_rainflow(np.concatenate([self.residue, values]))
        return Cycles.between(ends[:, 0], ends[:, 1], 1.0)

    def open_cycles(self) -> Cycles:
        """Return the residue as half cycles, which count as well if the signal ends here."""
        return Cycles.between(self.residue[:-1], self.residue[1:], 0.5)


def count_cycles(values: Floats) -> Cycles:
    """Return all rainflow cycles of a whole signal (samples,), with its residue as half cycles."""
    counter = Rainflow()
    return Cycles.joined([counter.push(values), counter.open_cycles()])
