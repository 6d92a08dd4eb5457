"""Events: what happened to a line or to the data, and when."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from moorsense.arrays import Floats, Mask
from moorsense.sensors.load_cells import CellFinding

_JOINED_WITHIN = {"slack": 1.0, "snap": 1.0}
"""[s] within which two events of these kinds are one. Each wave can bring its own."""
_USUALLY_JOINED_WITHIN = 600.0
"""[s] within which two events of any other kind are one."""
IN_DOUBT = "in doubt"
"""The text of an event whose motion fails a check, or lacks a part that the event needs."""
MOORING_KINDS = ("failure", "overload", "limit", "snap", "offset", "slack")
"""The kinds that concern the mooring, the gravest first. All others concern the data."""


@dataclass(frozen=True, kw_only=True)
class Event:
    """Something that happened to a line or to the data.

    Attributes
    ----------
    kind : str
        One of `MOORING_KINDS`, or a fault in the data, as in docs/assessment.md.
    start, end : float
        [s] on the clock of its case.
    case : int
        The index of its case.
    line : int or None
        The line that it concerns.
    size : float or None
        The highest tension [N] of a snap or past a limit, an offset or a jump [m], or the change [N] in a load cell.
    text : str
        Any further words.
    """

    kind: str
    start: float
    end: float
    case: int = 0
    line: int | None = None
    size: float | None = None
    text: str = ""

    @property
    def is_in_doubt(self) -> bool:
        """Whether its motion fails a check, or lacks a part that it needs."""
        return self.text == IN_DOUBT

    @property
    def is_a_distance(self) -> bool:
        """Whether the size is in m, and not in N."""
        return self.kind in ("offset", "jump", "frozen", "degraded")


def runs(time: Floats, is_on: Mask) -> Iterator[tuple[slice, float, float]]:
    """Yield the rows of each run in which `is_on` holds, with its first and last time."""
    for first, end in np.flatnonzero(np.diff(is_on, prepend=False, append=False)).reshape(-1, 2):
        yield slice(first, end), float(time[first]), float(time[end - 1])


def joined(events: Iterable[Event]) -> list[Event]:
    """Sort events by time, and merge those of one kind and line that follow closely on each other."""
    result: list[Event] = []
    latest: dict[tuple[object, ...], int] = {}
    for event in sorted(events, key=lambda event: (event.case, event.start)):
        key = event.case, event.kind, event.line, event.is_in_doubt
        within = _JOINED_WITHIN.get(event.kind, _USUALLY_JOINED_WITHIN)
        if key in latest and event.start - (last := result[latest[key]]).end <= within:
            size = max((size for size in (last.size, event.size) if size is not None), key=abs, default=None)
            result[latest[key]] = replace(last, end=max(last.end, event.end), size=size)
        else:
            latest[key] = len(result)
            result.append(event)
    return result


def cell_events(findings: Mapping[int, Sequence[CellFinding]]) -> list[Event]:
    """Make events of the faults of each line's load cell."""
    return [
        Event(
            kind=f"load cell {one.kind}",
            start=one.from_s,
            end=one.to_s,
            line=line,
            size=one.size_kN and 1e3 * one.size_kN,
        )
        for line, own in findings.items()
        for one in own
    ]
