"""Define what a failed check says: a doubt, with the remedy for each cause that it names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from moorsense.arrays import Floats, Integers
from moorsense.floater.description import Floater
from moorsense.floater.loading import load_floater
from moorsense.records.flags import Flag
from moorsense.records.options import ReadOptions
from moorsense.sensors.description import Sensors

CODES = (
    *("input-constant", "input-high-passed", "input-demeaned", "input-position-shift", "input-unit", "input-speed"),
    *("input-axes", "input-sign", "input-reference-point", "input-latency", "input-heave-filter"),
    *("model-draft", "model-floater", "input-misfit", "input-datum", "input-balance", "unobserved-motion"),
)
"""The code of each kind of doubt, the most important first. docs/checks.md explains them."""


def listed(names: Sequence[str]) -> str:
    """Join names as a sentence does: 'surge, sway and heave'."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _with_field(value: Any, path: list[str], new: Any) -> Any:
    """Return a copy of a dumped description in which the field at a path is new."""
    if not path:
        return new
    key, *rest = path
    if isinstance(value, dict):
        return value | {key: _with_field(value.get(key), rest, new)}
    return [_with_field(item, rest, new) if index == int(key) else item for index, item in enumerate(value)]


@dataclass(frozen=True, kw_only=True)
class Remedy:
    """What to change so that one cause is mended. The checks never apply it."""

    reading: Mapping[str, Any] = field(default_factory=dict)
    """The fields of `ReadOptions` to set. They include what was already given."""
    sensors: Mapping[str, Any] = field(default_factory=dict)
    """The fields of the floater's `sensors` to set, in SI, by such paths as 'antennas.0.latency'."""
    floater: str | None = None
    """The built-in floater to use."""
    draft: float | None = None
    """The draft [m] to give the record, as `with_levels` does. `applied` leaves that to its caller."""

    def applied(self, reading: ReadOptions, floater: Floater) -> tuple[ReadOptions, Floater]:
        """Return the options and the floater with the remedy made."""
        sensors = floater.sensors.model_dump()
        for path, value in self.sensors.items():
            sensors = _with_field(sensors, path.split("."), value)
        mended = load_floater(self.floater) if self.floater else floater
        return replace(reading, **self.reading), mended.model_copy(update={"sensors": Sensors.model_validate(sensors)})


@dataclass(frozen=True, kw_only=True)
class Doubt:
    """A reason not to trust the motion, or the floater's description, over a period."""

    code: str
    """One of `CODES`. Those that doubt the measurements begin with 'input-', and the description with 'model-'."""
    start: float
    """[s] on the record's clock."""
    end: float
    """[s]"""
    text: str
    """Whole sentences, with the value beside its threshold, the cause and the remedy. They do not give the period."""
    remedies: tuple[Remedy, ...] = ()
    """One for each cause that the text names, in its order, as far as an option can mend it."""
    subject: str = ""
    """What tells this doubt from another with the same code, such as the motions that it concerns."""

    @property
    def is_inconsistent(self) -> bool:
        """Whether the rows of its period fail a check, and do not merely lack a part of a motion."""
        return self.code not in (*CODES[:3], "unobserved-motion")


@dataclass(frozen=True, kw_only=True)
class CheckResult:
    """The outcome of the checks on a motion estimate."""

    doubts: tuple[Doubt, ...] = ()
    """The most important first."""
    checked: float = 0.0
    """[s] of motion that were checked against the RAOs. A calm, a short run or a lack of sensors leaves some out."""

    def flags(self, time: Floats) -> Integers:
        """Return `Flag.INCONSISTENT` for each time (rows,) [s] at which a check fails, and 0 for the others."""
        flags = np.zeros(len(time), np.int64)
        for doubt in self.doubts:
            if doubt.is_inconsistent:
                flags[(time >= doubt.start) & (time <= doubt.end)] = Flag.INCONSISTENT
        return flags


def merged(doubts: Iterable[Doubt]) -> tuple[Doubt, ...]:
    """Join the like doubts of successive windows or partitions, and put the most important first.

    Doubts are alike if their code and subject are. The joined one runs from the first start to the last end, since a
    fault does not go away while the sea is too calm to show it. It has the text and the remedies of the longest.
    """
    alike: dict[tuple[str, str], list[Doubt]] = {}
    for doubt in doubts:
        alike.setdefault((doubt.code, doubt.subject), []).append(doubt)
    joined = []
    for group in alike.values():
        longest = max(group, key=lambda doubt: doubt.end - doubt.start)
        joined.append(replace(longest, start=min(one.start for one in group), end=max(one.end for one in group)))
    return tuple(sorted(joined, key=lambda doubt: (CODES.index(doubt.code), doubt.start)))
