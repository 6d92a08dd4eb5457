"""What a file format hands over: named columns that nobody has interpreted yet."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from moorsense.records.channels import recognise
from moorsense.records.units import is_unit

MAX_COLUMNS = 5000


@dataclass(frozen=True, kw_only=True)
class Column:
    label: str
    """As the file has it. Empty where there is no header."""
    name: str
    unit: str

    @classmethod
    def labelled(cls, label: str, unit: str = "") -> "Column":
        """Take the unit from 'surge [m]', 'surge (m)' or 'surge_m', unless the file gives it apart."""
        label, unit = label.strip()[:200], unit.strip().strip("[]()").strip()
        if match := re.fullmatch(r"(.*)[\[(]([^\[\]()]*)[\])]", label):
            if is_unit(match[2].strip()) or not unit:
                return cls(label=label, name=match[1].strip(" _"), unit=match[2].strip())
            return cls(label=label, name=match[1].strip(" _"), unit=unit)
        match = re.fullmatch(r"(.+)[ _/,.-]([^ _/,.-]+)", label)
        if match and not recognise(label) and is_unit(match[2]):
            return cls(label=label, name=match[1].removesuffix(" in").strip(" _,"), unit=match[2])
        return cls(label=label, name=label, unit=unit)


@dataclass(frozen=True, kw_only=True)
class Table:
    columns: Sequence[Column]
    cells: Callable[[Sequence[int]], pd.DataFrame]
    """Fetch columns by position, as numbers or as text. The index holds the rows' numbers in the file."""
    attrs: Mapping[str, str] = field(default_factory=dict)
    """What else the format knows, for the record."""

    @property
    def has_known_names(self) -> bool:
        return any(recognise(column.name) for column in self.columns)
