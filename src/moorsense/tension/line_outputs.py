"""The channels that a method with a model of the lines can give."""

from collections.abc import Sequence

import numpy as np

from moorsense.arrays import Floats
from moorsense.mooring.catenary import LineResponse
from moorsense.mooring.description import Mooring
from moorsense.mooring.limits import breaking_tensions
from moorsense.records.channels import tension_channel
from moorsense.records.flags import Flag
from moorsense.tension.estimator import Declaration, Rows


class LineOutputs:
    """Fairlead tensions and, with `ends`, those at the anchors and on both sides of every joint.

    Lines that only stand in for real ones have `numbers` of their own, and their strain means nothing.
    """

    def __init__(self, mooring: Mooring, *, ends: bool, numbers: Sequence[int] = (), is_real: bool = True) -> None:
        self._mooring, self.numbers = mooring, numbers or range(1, len(mooring.lines) + 1)
        self._breaking = [breaking_tensions(line) if is_real else np.inf for line in mooring.lines]
        self._places = {tension_channel(number): (i, -1, 1) for i, number in enumerate(self.numbers)}
        for i, line in enumerate(mooring.lines if ends else ()):
            name = tension_channel(self.numbers[i])
            self._places[f"{name}_anchor"] = (i, 0, 0)
            for joint in range(1, len(line.segments_from_anchor)):
                self._places[f"{name}_segment_{joint}_top"] = (i, joint - 1, 1)
                self._places[f"{name}_segment_{joint + 1}_bottom"] = (i, joint, 0)

    def declaration(self, method: str, delay: float) -> Declaration:
        numbers = self._mooring.moordyn_lines
        return Declaration(method=method, channels=list(self._places), delay=delay, moordyn_lines=numbers)

    def __len__(self) -> int:
        return len(self._places)

    def rows(self, time: Floats, responses: Sequence[LineResponse]) -> Rows:
        is_overloaded, is_surfaced = np.zeros((2, len(time)), bool)
        for breaking, response in zip(self._breaking, responses, strict=True):
            is_overloaded |= (response.tensions.max(axis=2) > breaking).any(axis=1)
            is_surfaced |= response.surfaced
        flags = is_overloaded * int(Flag.OVERLOAD) | is_surfaced * int(Flag.SURFACED)
        columns = [responses[line].tensions[:, segment, end] for line, segment, end in self._places.values()]
        return Rows(time=time, tension=np.column_stack(columns), flags=flags)
