"""A mooring whose lines have been paid out or hauled in at known times."""

from collections.abc import Collection
from datetime import datetime
from itertools import pairwise

import numpy as np
import pandas as pd
import xarray as xr

from moorsense.arrays import Floats
from moorsense.errors import InputError, concerning
from moorsense.mooring.description import Line, Mooring
from moorsense.records.record import seconds_on

Event = tuple[int, int]
"""A re-tensioning, named by the index of its line and its own index in that line's `retensioned`."""


def event_times(mooring: Mooring, record: xr.Dataset) -> dict[Event, float]:
    """Return the time [s] of each re-tensioning on the record's clock."""
    times = {}
    for index, line in enumerate(mooring.lines):
        for number, event in enumerate(line.retensioned):
            with concerning(f"the re-tensioning of line {index + 1}"):
                if isinstance(event.at, datetime):
                    times[index, number] = float(seconds_on(record, pd.Series([event.at]))[0])
                elif "timestamp" in record.coords:
                    raise InputError("the record has timestamps, so give its time as one too, not in seconds")
                else:
                    times[index, number] = event.at
    return times


def epochs(times: dict[Event, float], time: Floats) -> list[tuple[slice, frozenset[Event]]]:
    """Split rows at times [s] into the runs between re-tensionings, each with the re-tensionings that precede it."""
    firsts = {event: int(np.searchsorted(time, at)) for event, at in times.items()}
    edges = sorted({0, len(time), *firsts.values()})
    return [(slice(a, b), frozenset(event for event, row in firsts.items() if row <= a)) for a, b in pairwise(edges)]


def lengthened(line: Line, segment: int, metres: float) -> Line:
    """Return the line with one segment longer by `metres`."""
    segments = list(line.segments_from_anchor)
    length = segments[segment].length + metres
    if length < 0.1 * segments[segment].length:
        raise InputError(f"{-metres:g} m cannot be taken out of a segment of {segments[segment].length:g} m")
    segments[segment] = segments[segment].model_copy(update={"length": length})
    return line.model_copy(update={"segments_from_anchor": tuple(segments)})


def after(mooring: Mooring, events: Collection[Event]) -> Mooring:
    """Return the mooring as it is after these re-tensionings, each of which changes its line's top segment."""
    lines = list(mooring.lines)
    for index in sorted({index for index, _ in events}):
        amounts = [lines[index].retensioned[number].paid_out for line, number in sorted(events) if line == index]
        with concerning(f"line {index + 1}"):
            if None in amounts:
                raise InputError("a re-tensioning lacks its `paid_out`. Give it, or run `moorsense tension calibrate`")
            lines[index] = lengthened(lines[index], -1, sum(filter(None, amounts)))
    return mooring.with_lines(lines)
