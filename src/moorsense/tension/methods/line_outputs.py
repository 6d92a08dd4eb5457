"""Name and collect the tensions that a method with a model of the lines can give."""

from collections.abc import Sequence

import numpy as np

from moorsense.arrays import Floats
from moorsense.mooring.description import Mooring
from moorsense.mooring.limits import breaking_tensions
from moorsense.mooring.statics.network import NetworkResponse
from moorsense.mooring.stations import segment_ends
from moorsense.mooring.topology import networks
from moorsense.records.flags import Flag
from moorsense.tension.estimator import Declaration, TensionRows


class LineOutputs:
    """Collects the fairlead tensions and, with `ends`, those at the anchors and on both sides of every joint.

    `numbers` are those of the lines, if they are not 1, 2, ... A line that only stands in for a real one (not
    `is_real`) is never flagged as overloaded.
    """

    def __init__(self, mooring: Mooring, *, ends: bool, numbers: Sequence[int] = (), is_real: bool = True) -> None:
        self._mooring, self.numbers, self.networks = (
            mooring,
            numbers or range(1, len(mooring.lines) + 1),
            networks(mooring),
        )
        self._breaking = [np.repeat(breaking_tensions(network), 2) for network in self.networks if is_real]
        self._ends = [end for end in segment_ends(self.networks, self.numbers) if ends or end.name == "fairlead"]
        self.widths = {"tension": len(self._ends)}

    def declaration(self, method: str, delay: float) -> Declaration:
        """Declare a method with these outputs and a delay [s]."""
        channels, numbers = [end.channel for end in self._ends], self._mooring.moordyn_lines
        return Declaration(method=method, channels=channels, delay=delay, moordyn_lines=numbers)

    def rows(self, time: Floats, responses: Sequence[NetworkResponse]) -> TensionRows:
        """Make rows of tension, with their flags, from the response of each of the `networks`."""
        flags = np.logical_or.reduce([response.surfaced for response in responses]) * int(Flag.SURFACED)
        for breaking, response in zip(self._breaking, responses, strict=False):
            flags[np.nonzero(response.tensions.reshape(len(time), len(breaking)) > breaking)[0]] |= Flag.OVERLOAD
        columns = [responses[end.network].tensions[:, end.index, end.side] for end in self._ends]
        return TensionRows.of(time, flags, tension=np.column_stack(columns))
