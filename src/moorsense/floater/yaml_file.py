"""Read and write the floater file, which docs/floater-file.md describes."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator
from ruamel.yaml import YAML

from moorsense.descriptions import Coordinate, Description, FileContext, Point, check_format, explained, load_yaml
from moorsense.errors import InputError
from moorsense.floater.description import Floater, Particulars
from moorsense.mooring.description import MAX_LINES, MAX_SEGMENTS, Branch, Line, Mooring, Name, Seabed, Segment
from moorsense.mooring.line_types import LineType
from moorsense.ocean.water import Water

FORMAT_VERSION = 1
"""The `format` that is read and written."""
_IN_A_FILE = FileContext(folder=Path())


class _SegmentEntry(Description, extra="allow"):
    """A segment that names its type. `Segment` checks the other fields."""

    type: str


_Anchor = Annotated[tuple[Coordinate, ...], Field(min_length=2, max_length=3)]
_Segments = Annotated[list[_SegmentEntry], Field(max_length=MAX_SEGMENTS)]


class _LineEntry(Description, extra="allow"):
    """A line from an anchor, which may leave out z, or from an earlier line's joint. `Line` checks the other fields."""

    anchor: _Anchor | None = None
    segments_from_anchor: _Segments | None = None
    joint: Name | None = None
    segments_from_joint: _Segments | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = {name for name in type(self).model_fields if getattr(self, name) is not None}
        if given not in ({"anchor", "segments_from_anchor"}, {"joint", "segments_from_joint"}):
            raise ValueError("a line has an anchor and segments_from_anchor, or else a joint and segments_from_joint")
        return self


class _BranchEntry(Description):
    joint: Name
    segments_from_joint: _Segments
    anchor: _Anchor | None = None


class _MooringEntry(Description):
    seabed: Seabed = Seabed()
    turret: Point | None = None
    line_types: dict[str, LineType]
    lines: Annotated[list[_LineEntry], Field(max_length=MAX_LINES)]
    branches: Annotated[tuple[_BranchEntry, ...], Field(max_length=MAX_LINES)] = ()
    current_profile: tuple[Any, ...] = ()


class _FloaterFile(Particulars):
    format: int = FORMAT_VERSION
    name: str | None = None
    water: Water
    mooring: _MooringEntry = _MooringEntry(line_types={}, lines=[])

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.mooring.lines or self.raos):
            raise ValueError("the file needs a 'mooring' with at least one line or, for sea state alone, 'raos'")
        return self


def _segments(entries: list[_SegmentEntry], file: _FloaterFile, path: str) -> list[Segment]:
    """Return segments with their types looked up."""
    types, segments = file.mooring.line_types, []
    for number, segment in enumerate(entries, 1):
        if segment.type not in types:
            raise InputError(f"{path}.{number}: the type '{segment.type}' is not one of {', '.join(types)}")
        with explained(f"{path}.{number}"):
            segments.append(Segment.model_validate(dict(segment) | {"type": types[segment.type]}, context=_IN_A_FILE))
    return segments


def _below(joint: str, lines: Sequence[Line]) -> tuple[Point, tuple[Segment, ...]] | None:
    """Return the anchor and the segments below a joint of one of these lines."""
    for line in lines:
        for count, segment in enumerate(line.segments_from_anchor, 1):
            if segment.joint == joint:
                return line.anchor, line.segments_from_anchor[:count]
    return None


def _line(entry: _LineEntry, file: _FloaterFile, earlier: Sequence[Line]) -> Line:
    """Return a line with all its segments, and with an anchor that has no z put on the seabed."""
    path = f"mooring.lines.{len(earlier) + 1}"
    if entry.anchor:
        anchor = (*entry.anchor, -file.water.depth)[:3]
        segments = _segments(entry.segments_from_anchor or [], file, f"{path}.segments_from_anchor")
    elif below := _below(str(entry.joint), earlier):
        anchor, segments = (
            below[0],
            [*below[1], *_segments(entry.segments_from_joint or [], file, f"{path}.segments_from_joint")],
        )
    else:
        raise InputError(f"{path}: no segment of an earlier line has the joint '{entry.joint}'")
    with explained(path):
        fields = (entry.model_extra or {}) | {"anchor": anchor, "segments_from_anchor": segments}
        return Line.model_validate(fields, context=_IN_A_FILE)


def _branch(entry: _BranchEntry, file: _FloaterFile, path: str) -> Branch:
    segments = _segments(entry.segments_from_joint, file, f"{path}.segments_from_joint")
    anchor = entry.anchor and (*entry.anchor, -file.water.depth)[:3]
    with explained(path):
        return Branch.model_validate({"joint": entry.joint, "segments_from_joint": segments, "anchor": anchor})


def parse_yaml(text: str, path: Path) -> Floater:
    """Parse the text of a floater file. `path` gives the default name, and the folder of relative paths."""
    content = load_yaml(text)
    if not isinstance(content, dict):
        raise InputError("a floater file has the sections 'water' and 'mooring'")
    check_format(content, FORMAT_VERSION, "floater files")
    with explained():
        file = _FloaterFile.model_validate(content, context=FileContext(folder=path.parent))
    entry = file.mooring
    lines: list[Line] = []
    for line in entry.lines:
        lines.append(_line(line, file, lines))
    branches = [_branch(branch, file, f"mooring.branches.{n}") for n, branch in enumerate(entry.branches, 1)]
    with explained("mooring"):
        parts = {"lines": lines, "branches": branches, "current_profile": entry.current_profile}
        mooring = Mooring.model_validate({"water": file.water, "seabed": entry.seabed, "turret": entry.turret} | parts)
    particulars = {name: getattr(file, name) for name in Particulars.model_fields}
    return Floater(name=file.name or path.stem, mooring=mooring, **particulars)


def _from_their_joints(lines: Sequence[dict[str, Any]]) -> None:
    """Let each of these dumped lines start at its highest joint that an earlier one has."""
    known = set[str]()
    for line in lines:
        segments = line["segments_from_anchor"]
        shared = max((count for count, one in enumerate(segments, 1) if one.get("joint") in known), default=0)
        known |= {one["joint"] for one in segments if "joint" in one}
        if shared:
            del line["anchor"], line["segments_from_anchor"]
            line |= {"joint": segments[shared - 1]["joint"], "segments_from_joint": segments[shared:]}


def as_yaml(floater: Floater, path: Path) -> str:
    """Return the text of a floater file that is to be written at `path`, and that `parse_yaml` reads back."""
    fields = floater.model_dump(exclude_defaults=True, context=FileContext(folder=path.parent))
    mooring, types = fields.pop("mooring"), dict[str, Any]()
    _from_their_joints(mooring["lines"])
    for line in (*mooring["lines"], *mooring.get("branches", ())):
        for segment in line.get("segments_from_anchor") or line["segments_from_joint"]:
            kind = segment["type"]
            if "tension_strain" in kind:
                del kind["stiffness"]
            new = f"{kind.get('material', 'type')}_{len(types) + 1}"
            segment["type"] = next((name for name, known in types.items() if known == kind), new)
            types[segment["type"]] = kind
    content = {"format": FORMAT_VERSION, "name": fields.pop("name"), "water": mooring.pop("water")}
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.width, yaml.representer.sort_base_mapping_type_on_output = 4096, False
    yaml.representer.ignore_aliases = lambda _: True
    yaml.dump(content | {"mooring": {"line_types": types} | mooring} | fields, text)
    return text.getvalue()
