"""Read the objects of an OrcaFlex text data file, with their values in SI units."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

import numpy as np

from moorsense.arrays import Floats
from moorsense.errors import InputError

MAX_MODEL_BYTES = 50_000_000
"""The largest model [bytes]. This project's own limit, well above one with full QTFs."""
YAML_SUFFIXES = (".yaml", ".yml")
_SECTIONS = re.compile(r"^(- )?(General|Environment|(Line|Vessel)Types|Vessels|Lines|BaseFile|(?i:IncludeFile)):", re.M)
_DEEPEST = 30
"""The deepest nesting of a file. OrcaFlex's own is 9."""
_POUND, _STANDARD_GRAVITY = 0.45359237, 9.80665
_LENGTHS = {"m": 1.0, "mm": 1e-3, "cm": 1e-2, "km": 1e3, "ft": 0.3048, "in": 0.0254}
_MASSES = {"kg": 1.0, "te": 1e3, "lb": _POUND, "kip": 1e3 * _POUND, "kips": 1e3 * _POUND}
_FORCES = {"n": 1.0, "kn": 1e3, "mn": 1e6, "tef": 1e3 * _STANDARD_GRAVITY, "lbf": _POUND * _STANDARD_GRAVITY}
_FORCES |= dict.fromkeys(("kip", "kips", "kipf", "kpf"), 1e3 * _FORCES["lbf"])
_NOT_SET = ("~", "", "null")


def is_orcaflex(text: str) -> bool:
    """Tell whether YAML text is an OrcaFlex model."""
    return bool(_SECTIONS.search(text))


class Item:
    """One object's data, by names in any letter case. A table's columns are data too, each a list with its own name."""

    def __init__(self, data: Any, title: str) -> None:
        if not isinstance(data, Mapping):
            raise InputError(f"{title} is not as OrcaFlex saves it")
        self._data: dict[str, Any] = {}
        for key, value in data.items():
            if len(names := [name.strip().lower() for name in str(key).split(",")]) == 1:
                self._data[names[0]] = value
            elif isinstance(value, list) and all(isinstance(row, list) for row in value):
                self._data |= {name: [(row[i:] or ["~"])[0] for row in value] for i, name in enumerate(names)}
        self.name = str(self._data.get("name", ""))
        self.title = f"{title} '{self.name[:60]}'" if self.name else title
        if {"includefile", "basefile"} & self._data.keys():
            raise self.error("IncludeFile and BaseFile are not supported. Save it from OrcaFlex as one standard model")

    def error(self, text: str) -> InputError:
        """Return an error that names this object."""
        return InputError(f"{self.title}: {text}")

    def get(self, *names: str) -> Any:
        """Return the value of the first of these names that is set, or None. Older versions had other names."""
        return next((v for name in names if (v := self._data.get(name.lower(), "")) not in (*_NOT_SET, [])), None)

    def word(self, *names: str, default: str = "") -> str:
        """Return a value as text in lower case."""
        return str(self.get(*names) or default).lower()

    def words(self, name: str) -> list[str]:
        """Return a column as text."""
        value = self.get(name) or []
        return [str(one) for one in (value if isinstance(value, list) else [value])]

    def choice(self, name: str, choices: Mapping[str, Any], default: str = "") -> Any:
        """Return what a value stands for among `choices`, which are in lower case."""
        if (word := self.word(name, default=default)) not in choices:
            raise self.error(f"{name} must be one of {', '.join(choices)}, and is {word[:40] or 'missing'}")
        return choices[word]

    def numbers(self, *names: str) -> Floats:
        """Return a number, a list or a table as an array. What is not set is NaN."""
        cells = np.array(self.get(*names) or "~", object)
        try:
            return np.reshape([math.nan if cell in _NOT_SET else float(cell) for cell in cells.flat], cells.shape)
        except (TypeError, ValueError):
            raise self.error(f"{names[0]} must be numbers here, and is {str(cells)[:40]}") from None

    def number(self, *names: str, default: float | None = None) -> float:
        """Return a finite number, or the first of a list."""
        value = float(self.numbers(*names).flat[0])
        if not math.isfinite(value := default if math.isnan(value) and default is not None else value):
            raise self.error(f"{names[0]} is missing or infinite")
        return value

    def vector(self, name: str, *parts: str, default: Any = 0.0) -> Floats:
        """Return three values: a list, or else the data named `parts`, by default the name with X, Y and Z."""
        parts = parts or tuple(name + axis for axis in "XYZ")
        values = self.numbers(name).ravel() if self.get(name) else [self.numbers(part).flat[0] for part in parts]
        if len(values) != 3 or np.isinf(values).any():
            raise self.error(f"{name} needs three finite numbers")
        return np.where(np.isnan(values), default, values)

    def matrix(self, stem: str, *axes: str) -> Floats:
        """Return the square matrix whose columns are the data named `stem` and each of the `axes`."""
        columns = [self.numbers(stem + axis) for axis in axes]
        if any(column.shape != (len(axes),) or not np.isfinite(column).all() for column in columns):
            raise self.error(f"{stem} needs {len(axes)} rows of {len(axes)} numbers")
        return np.transpose(columns)

    def part(self, name: str) -> Self:
        """Return the data that are grouped under a name."""
        return type(self)(self.get(name) or {}, f"{self.title}: {name}")

    def parts(self, name: str, title: str) -> Iterator[Self]:
        """Yield the objects that are listed under a name."""
        listed = self.get(name) or []
        for data in listed if isinstance(listed, list) else [listed]:
            yield type(self)(data, title)

    def named(self, section: str, title: str, name: str) -> Self:
        """Return the listed object with a name."""
        if found := next((one for one in self.parts(section, title) if one.name.lower() == name.lower()), None):
            return found
        raise InputError(f"there is no {title} '{name[:60]}'")


@dataclass(frozen=True, kw_only=True)
class Units:
    """The SI values of a model's units of `length`, `mass` and `force`, and its `gravity` [m/s2]."""

    length: float
    mass: float
    force: float
    gravity: float

    @classmethod
    def of(cls, general: Item) -> Self:
        """Read the units from the General data. US units are feet, and kips of both mass and force."""
        systems = {"si": ("m", "te", "kn"), "us": ("ft", "kips", "kips"), "user": None}
        if names := general.choice("UnitsSystem", systems):
            length, mass, force = _LENGTHS[names[0]], _MASSES[names[1]], _FORCES[names[2]]
            return cls(length=length, mass=mass, force=force, gravity=_STANDARD_GRAVITY)
        length, mass = general.choice("LengthUnits", _LENGTHS), general.choice("MassUnits", _MASSES)
        force = general.choice("ForceUnits", _FORCES)
        return cls(length=length, mass=mass, force=force, gravity=length * general.number("g"))

    @property
    def levers(self) -> Floats:
        """The further length (6,) [m] that a rotation or a moment brings to a coefficient."""
        return np.repeat([1, self.length], 3)


def parse(text: str) -> Item:
    """Parse a model's text. All values stay text, since OrcaFlex writes numbers such as 650e3 that YAML 1.1 lacks."""
    import yaml

    nesting = {
        yaml.SequenceStartEvent: 1,
        yaml.MappingStartEvent: 1,
        yaml.SequenceEndEvent: -1,
        yaml.MappingEndEvent: -1,
    }
    try:
        for depth in accumulate(nesting.get(type(event), 0) for event in yaml.parse(text, yaml.CBaseLoader)):
            if depth > _DEEPEST:
                raise InputError(f"the file is nested more than {_DEEPEST} deep")
        content = yaml.load(text, yaml.CBaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"this is not valid YAML: {' '.join(str(error).split())[:200]}") from None
    return Item(content[0] if isinstance(content, list) and content else content, "the model")
