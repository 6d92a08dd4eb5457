"""Name the ends of a mooring's segments, at which tension is given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from moorsense.mooring.topology import Network
from moorsense.records.channels import tension_channel


@dataclass(frozen=True, kw_only=True)
class SegmentEnd:
    """One end of a segment of a line. The legs of a bridle each have the segments that they share.

    Attributes
    ----------
    channel : str
        The name of its tension, such as `tension_2_anchor`.
    line, segment : int
        The numbers of its line, and of its segment as in `topology.all_segments`.
    name : {'fairlead', 'anchor', 'top', 'bottom'}
        Which end it is. The top of a branch's segment is the end nearer the line.
    network, index, side : int
        Where a `NetworkResponse` has it: which one, the segment there, and 0 for its start or 1 for its end.
    """

    channel: str
    line: int
    segment: int
    name: str
    network: int
    index: int
    side: int


def _ends_of(network: Network, own: int, number: int, which: int) -> Iterator[SegmentEnd]:
    fairlead, top = tension_channel(number), len(network.paths[own])
    line_ends = {(1, "bottom"): (f"{fairlead}_anchor", "anchor"), (top, "top"): (fairlead, "fairlead")}
    for segment, index in enumerate(network.segments_of(own), 1):
        for end in ("bottom", "top"):
            channel, name = line_ends.get((segment, end), (f"{fairlead}_segment_{segment}_{end}", end))
            side = int((end == "top") == (segment <= top))
            yield SegmentEnd(
                channel=channel, line=number, segment=segment, name=name, network=which, index=index, side=side
            )


def segment_ends(networks: Sequence[Network], numbers: Sequence[int] = ()) -> list[SegmentEnd]:
    """List the fairleads, and then each line's other ends from its anchor. The lines have these `numbers`, or 1 on."""
    places = sorted((index, which, own) for which, one in enumerate(networks) for own, index in enumerate(one.indices))
    ends = (
        end
        for i, which, own in places
        for end in _ends_of(networks[which], own, numbers[i] if numbers else i + 1, which)
    )
    return sorted(ends, key=lambda end: end.name != "fairlead")
