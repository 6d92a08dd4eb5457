"""Arrange MoorDyn's points and lines as lines from anchors to fairleads, and branches."""

from collections import deque
from dataclasses import dataclass
from typing import Any, Literal

from moorsense.descriptions import explained
from moorsense.errors import InputError, concerning
from moorsense.floater.importers.moordyn_sections import MoorDynRow
from moorsense.mooring.description import Attachment, Branch, Line, Segment

Role = Literal["anchor", "fairlead", "joint"]


@dataclass(frozen=True, kw_only=True)
class MoorDynPoint:
    """A point of a MoorDyn file, in SI units."""

    number: int
    role: Role
    position: tuple[float, float, float]
    attachment: Attachment


@dataclass(kw_only=True, eq=False)
class Link:
    """What MoorDyn calls a line: one segment between two numbered points. In version 2 it has its `type_row`."""

    number: int
    ends: tuple[int, int]
    segment: Segment
    type_row: MoorDynRow | None

    def other_end(self, point: int) -> int:
        """Return the point at its other end."""
        return sum(self.ends) - point


class _Graph:
    """The links that meet at each point, and the link by which each free point hangs nearest to an anchor."""

    def __init__(self, links: list[Link], points: dict[int, MoorDynPoint]) -> None:
        self.points, self.below = points, dict[int, Link]()
        self.meeting = {number: [link for link in links if number in link.ends] for number in points}
        waiting = deque(number for number, point in points.items() if point.role == "anchor")
        while waiting:
            for link in self.meeting[at := waiting.popleft()]:
                if points[above := link.other_end(at)].role == "joint" and above not in self.below:
                    self.below[above] = link
                    waiting.append(above)

    def segment_to(self, link: Link, point: int) -> Segment:
        """Return a link's segment with what is at this end of it. Only a point of three links or more needs a name."""
        if self.points[point].role != "joint":
            return link.segment
        joint = f"point {point}" if len(self.meeting[point]) > 2 else None
        return link.segment.model_copy(update={"attachment": self.points[point].attachment, "joint": joint})

    def way_down(self, top: Link, fairlead: int) -> tuple[list[tuple[Link, int]], int]:
        """Return the links from an anchor up to a fairlead, each with its upper point, and that anchor."""
        way, at = [(top, fairlead)], top.other_end(fairlead)
        while at in self.below:
            way.insert(0, (self.below[at], at))
            at = self.below[at].other_end(at)
        if self.points[at].role == "anchor":
            return way, at
        while self.points[at].role == "joint" and len(self.meeting[at]) == 2:
            top = next(link for link in self.meeting[at] if link is not top)
            at = top.other_end(at)
        if len(self.meeting[at]) == 1 and self.points[at].role == "joint":
            raise InputError(f"point {at} ends a line in mid-water: a line needs an anchor and a fairlead")
        raise InputError(f"line {way[0][0].number} leads from one fairlead to another: shared lines are not supported")


def ways_down(links: list[Link], points: dict[int, MoorDynPoint]) -> list[tuple[list[tuple[Link, int]], int]]:
    """Return the way from an anchor to each link that ends at a fairlead, in the order of those links' numbers."""
    graph, ways = _Graph(links, points), []
    for top in sorted(links, key=lambda link: link.number):
        if top.ends[0] == top.ends[1]:
            raise InputError(f"line {top.number} starts and ends at point {top.ends[0]}")
        for fairlead in [end for end in top.ends if points[end].role == "fairlead"][:1]:
            ways.append(graph.way_down(top, fairlead))
    return ways


def _branches(graph: _Graph, left: list[Link], reached: set[int]) -> list[Branch]:
    """Follow the links that are `left` outwards from the free points that have been `reached`."""
    branches = []
    while start := next(((link, end) for link in left for end in link.ends if end in reached), None):
        (link, first), segments = start, []
        at = first
        while True:
            left.remove(link)
            segments.append(graph.segment_to(link, at := link.other_end(at)))
            if graph.points[at].role != "joint" or len(graph.meeting[at]) != 2:
                break
            link = next(other for other in graph.meeting[at] if other is not link)
        anchor = graph.points[at].position if graph.points[at].role == "anchor" else None
        reached |= set() if anchor else {at}
        with concerning(f"line {link.number}"), explained():
            branches.append(Branch(joint=f"point {first}", segments_from_joint=tuple(segments), anchor=anchor))
    if left:
        raise InputError(
            f"line {left[0].number} leads to no fairlead. Make its upper point Vessel or Coupled, or remove it"
        )
    return branches


def lines_and_branches(links: list[Link], points: dict[int, MoorDynPoint]) -> tuple[list[Line], list[Branch]]:
    """Return a line for each link that ends at a fairlead, and branches for the links that no line takes."""
    graph, ways, lines = _Graph(links, points), ways_down(links, points), []
    for way, anchor in ways:
        top, fairlead = way[-1]
        fields: dict[str, Any] = {"fairlead": points[fairlead].position, "anchor": points[anchor].position}
        fields |= {"moordyn_line": top.number, "moordyn_end": "B" if top.ends[1] == fairlead else "A"}
        with concerning(f"line {top.number}"), explained():
            lines.append(Line(segments_from_anchor=tuple(graph.segment_to(*step) for step in way), **fields))
    used, reached = {link for way, _ in ways for link, _ in way}, {point for way, _ in ways for _, point in way[:-1]}
    return lines, _branches(graph, [link for link in links if link not in used], reached)
