"""Rainflow counting, with the counts of ASTM E1049, of a signal that may come in chunks."""

from dataclasses import dataclass

import numpy as np

from moorsense.arrays import Floats, Stack
from moorsense.fatigue.rainflow_kernel import close_cycles


@dataclass(frozen=True, kw_only=True)
class Cycles(Stack):
    range: Floats
    mean: Floats
    count: Floats
    """1, or 0.5 for one that never closed."""

    @classmethod
    def between(cls, first: Floats, second: Floats, count: float) -> "Cycles":
        return cls(range=np.abs(second - first), mean=(first + second) / 2, count=np.full(len(first), count))

    def miner_sum(self, exponent: float) -> float:
        """Of count * range**exponent, to which damage is proportional."""
        return float(self.count @ self.range**exponent)


class Rainflow:
    """It carries the turning points that have not yet closed a cycle from each chunk to the next, and across gaps."""

    def __init__(self) -> None:
        self.residue: Floats = np.empty(0)

    def push(self, values: Floats) -> Cycles:
        """The cycles that these values close."""
        ends, self.residue = close_cycles(np.concatenate([self.residue, values]))
        return Cycles.between(ends[:, 0], ends[:, 1], 1.0)

    def open_cycles(self) -> Cycles:
        """The half cycles that count as well if the signal ends here."""
        return Cycles.between(self.residue[:-1], self.residue[1:], 0.5)


def count_cycles(values: Floats) -> Cycles:
    counter = Rainflow()
    return Cycles.joined([counter.push(values), counter.open_cycles()])
