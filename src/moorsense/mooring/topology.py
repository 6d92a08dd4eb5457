"""A mooring as networks of points and segments. Lines that share no joint are networks of their own."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from moorsense.arrays import Floats
from moorsense.descriptions import Point
from moorsense.mooring.description import Attachment, Line, Mooring, Segment


@dataclass(frozen=True, kw_only=True)
class Strand:
    """Segments that follow one another from the point `start` to the point `end`, by their indices in a network."""

    segments: tuple[int, ...]
    start: int
    end: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Network:
    """The points and segments of lines that are joined, and must be solved together.

    Attributes
    ----------
    mooring : Mooring
        The mooring of these lines alone. Point i is the fairlead of its line i.
    indices : tuple of int
        The indices of those lines in the whole mooring.
    segments, ends : sequences
        Each distinct segment, with the points at its start and its end. A line's run from its anchor.
    anchors, attachments : mappings
        The position [m] of each fixed point, and what each free point carries.
    paths : sequence of tuple of int
        Each line's segments, from its anchor.
    branches : mapping
        Each branch's segments, by its index in the mooring.
    """

    mooring: Mooring
    indices: tuple[int, ...]
    segments: Sequence[Segment]
    ends: Sequence[tuple[int, int]]
    anchors: Mapping[int, Point]
    attachments: Mapping[int, Attachment]
    paths: Sequence[tuple[int, ...]]
    branches: Mapping[int, tuple[int, ...]]

    @property
    def at_rest(self) -> Floats:
        """The fairleads (lines, 3) [m] of the undisplaced hull."""
        return np.array([line.fairlead for line in self.mooring.lines], float)

    @property
    def tops(self) -> list[int]:
        """The segment at each fairlead."""
        return [path[-1] for path in self.paths]

    def segments_of(self, line: int) -> list[int]:
        """Return the segments of the line with this index in the network, in the order of `all_segments`."""
        branches = branches_of(self.mooring.lines[line], self.mooring)
        return [*self.paths[line], *(segment for index in branches for segment in self.branches[index])]

    @cached_property
    def junctions(self) -> tuple[int, ...]:
        """The free points that do not simply lead from one segment on to the next."""
        starts, ends = (Counter(points) for points in zip(*self.ends, strict=True))
        return tuple(point for point in self.attachments if (starts[point], ends[point]) != (1, 1))

    def strands(self, joints: Collection[int]) -> list[Strand]:
        """Divide the network at its anchors, its fairleads and these free points, which include the junctions."""
        onward = {start: i for i, (start, _) in enumerate(self.ends) if start in self.attachments.keys() - set(joints)}
        strands = []
        for first in (i for i in range(len(self.segments)) if i not in onward.values()):
            run = [first]
            while self.ends[run[-1]][1] in onward:
                run.append(onward[self.ends[run[-1]][1]])
            strands.append(Strand(segments=tuple(run), start=self.ends[first][0], end=self.ends[run[-1]][1]))
        return strands


def _joints_of(segments: Sequence[Segment]) -> set[str]:
    return {segment.joint for segment in segments if segment.joint}


def branches_of(line: Line, mooring: Mooring) -> list[int]:
    """Return the indices of the branches that start from a line, or from one of its branches."""
    joints, found = _joints_of(line.segments_from_anchor), []
    for index, branch in enumerate(mooring.branches):
        if branch.joint in joints:
            found.append(index)
            joints |= _joints_of(branch.segments_from_joint)
    return found


def all_segments(line: Line, mooring: Mooring) -> list[Segment]:
    """Return a line's segments as they are numbered: from its anchor to its fairlead, and then its branches'."""
    branches = (mooring.branches[index] for index in branches_of(line, mooring))
    return [*line.segments_from_anchor, *(segment for branch in branches for segment in branch.segments_from_joint)]


def joined_lines(mooring: Mooring) -> list[tuple[int, ...]]:
    """Return the indices of the lines in each network, in the order of their first lines."""
    groups: list[tuple[set[int], set[str]]] = []
    for index, line in enumerate(mooring.lines):
        lines, joints = {index}, _joints_of(all_segments(line, mooring))
        for other in [group for group in groups if group[1] & joints]:
            groups.remove(other)
            lines, joints = lines | other[0], joints | other[1]
        groups.append((lines, joints))
    return sorted(tuple(sorted(lines)) for lines, _ in groups)


class _Builder:
    """Collects a network's points and segments."""

    def __init__(self, fairleads: int) -> None:
        self.segments: list[Segment] = []
        self.ends: list[tuple[int, int]] = []
        self.anchors: dict[int, Point] = {}
        self.attachments: dict[int, Attachment] = {}
        self.joints: dict[str, int] = {}
        self._points = fairleads

    def anchor(self, position: Point) -> int:
        self.anchors[self._points] = position
        self._points += 1
        return self._points - 1

    def _far_end(self, segment: Segment) -> int:
        if segment.joint in self.joints:
            return self.joints[segment.joint]
        self.attachments[self._points] = segment.attachment
        if segment.joint:
            self.joints[segment.joint] = self._points
        self._points += 1
        return self._points - 1

    def add(self, segments: Sequence[Segment], start: int, end: int | None) -> Iterator[int]:
        """Add segments from one point to another, or to a free end, and yield their indices."""
        for count, segment in enumerate(segments, 1):
            far = end if end is not None and count == len(segments) else self._far_end(segment)
            self.segments.append(segment)
            self.ends.append((start, far))
            start = far
            yield len(self.segments) - 1


def _network(mooring: Mooring, indices: tuple[int, ...]) -> Network:
    own = mooring.with_lines(mooring.lines[index] for index in indices)
    builder, paths, below = _Builder(len(indices)), [], dict[str | None, tuple[int, ...]]()
    for fairlead, line in enumerate(own.lines):
        segments = line.segments_from_anchor
        shared = max((below[s.joint] for s in segments if s.joint in below), key=len, default=())
        start = builder.ends[shared[-1]][1] if shared else builder.anchor(line.anchor)
        paths.append(path := (*shared, *builder.add(segments[len(shared) :], start, fairlead)))
        below |= {segment.joint: path[:count] for count, segment in enumerate(segments, 1) if segment.joint}
    branches = {}
    for index in sorted({index for line in own.lines for index in branches_of(line, own)}):
        branch = own.branches[index]
        end = builder.anchor(branch.anchor) if branch.anchor else None
        branches[index] = tuple(builder.add(branch.segments_from_joint, builder.joints[branch.joint], end))
    return Network(
        mooring=own,
        indices=indices,
        segments=builder.segments,
        ends=builder.ends,
        anchors=builder.anchors,
        attachments=builder.attachments,
        paths=paths,
        branches=branches,
    )


def networks(mooring: Mooring) -> list[Network]:
    """Return a mooring's networks, in the order of their first lines."""
    return [_network(mooring, indices) for indices in joined_lines(mooring)]


def network_of(mooring: Mooring, index: int) -> Network:
    """Return the network of the line with this index, with that line as its first."""
    own = next(indices for indices in joined_lines(mooring) if index in indices)
    return _network(mooring, (index, *(other for other in own if other != index)))
