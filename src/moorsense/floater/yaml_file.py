"""The floater file. docs/floater-file.md is its manual."""

from typing import Annotated, Any

from pydantic import Field
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from moorsense.errors import InputError
from moorsense.floater.description import Floater
from moorsense.mooring.description import (
    MAX_LINES,
    MAX_SEGMENTS,
    UNITS_WRITTEN,
    Coordinate,
    Description,
    Line,
    LineType,
    Mooring,
    Point,
    Seabed,
    Segment,
    Water,
)
from moorsense.mooring.validation import explained

FORMAT_VERSION = 1


class _SegmentEntry(Description):
    model_config = Description.model_config | {"extra": "allow"}  # Segment checks the rest

    type: str


class _LineEntry(Description):
    fairlead: Point
    anchor: Annotated[tuple[Coordinate, ...], Field(min_length=2, max_length=3)]
    segments_from_anchor: Annotated[list[_SegmentEntry], Field(max_length=MAX_SEGMENTS)]
    moordyn_line: int | None = None


class _MooringEntry(Description):
    seabed: Seabed = Seabed()
    turret: Point | None = None
    line_types: dict[str, LineType]
    lines: Annotated[list[_LineEntry], Field(max_length=MAX_LINES)]


class _File(Description):
    format: int = FORMAT_VERSION
    name: str | None = None
    about: str = ""
    water: Water
    mooring: _MooringEntry


def _load(text: str) -> dict[str, Any]:
    try:
        content = YAML(typ="safe", pure=True).load(text)
    except (YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at row {mark.line + 1}" if mark else ""
        raise InputError(f"this is not valid YAML{place}: {str(getattr(error, 'problem', error))[:200]}") from None
    if not isinstance(content, dict):
        raise InputError("a floater file has the sections 'water' and 'mooring'")
    if content.get("format", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(f"this version of moorsense reads floater files of format {FORMAT_VERSION} only. Upgrade it")
    return content


def _line(entry: _LineEntry, file: _File, path: tuple[str, ...]) -> Line:
    types, segments = file.mooring.line_types, []
    for number, segment in enumerate(entry.segments_from_anchor, 1):
        place = (*path, "segments_from_anchor", str(number))
        if segment.type not in types:
            raise InputError(f"{'.'.join(place)}: the type '{segment.type}' is not one of {', '.join(types)}")
        with explained(*place):
            fields = dict(segment) | {"type": types[segment.type]}
            segments.append(Segment.model_validate(fields, context=UNITS_WRITTEN))
    anchor = (*entry.anchor, -file.water.depth)[:3]
    with explained(*path):
        return Line.model_validate(dict(entry) | {"anchor": anchor, "segments_from_anchor": segments})


def parse_yaml(text: str, *, default_name: str) -> Floater:
    with explained():
        file = _File.model_validate(_load(text), context=UNITS_WRITTEN)
    entry = file.mooring
    lines = tuple(_line(line, file, ("mooring", "lines", str(n))) for n, line in enumerate(entry.lines, 1))
    with explained("mooring"):
        mooring = Mooring(water=file.water, seabed=entry.seabed, turret=entry.turret, lines=lines)
    return Floater(name=file.name or default_name, about=file.about, mooring=mooring)
