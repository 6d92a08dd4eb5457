"""Keep account of what an importer took from a model, what it assumed and what it left out."""

from dataclasses import dataclass, field

from moorsense.mooring.description import Mooring, Segment
from moorsense.mooring.line_types import LineType

_STEEL = (7300.0, 8300.0)
"""The mass [kg] of a chain for each cubic metre that it displaces."""
_CHAIN_STIFFNESS = (3e6, 7e6)
"""A chain's EA over its mass [N m/kg]. Wire rope has twice as much, or more."""
_STUDLESS = 1.80
"""The volume diameter of studless chain over that of its bar."""


@dataclass(frozen=True)
class Notes:
    """Sentences for the fields of a `Floater` that have the same names."""

    taken: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def _is_chain(kind: LineType) -> bool:
    is_steel = _STEEL[0] < kind.mass / kind.area < _STEEL[1]
    return not kind.material and is_steel and _CHAIN_STIFFNESS[0] < kind.stiffness / kind.mass < _CHAIN_STIFFNESS[1]


def with_chains_named(mooring: Mooring, notes: Notes) -> Mooring:
    """Take each line type that is as dense and as stiff as chain for studless chain, so that it has a T-N curve."""
    bars = set[float]()

    def named(segments: tuple[Segment, ...]) -> tuple[Segment, ...]:
        found = list(segments)
        for index, segment in enumerate(segments):
            if _is_chain(segment.type):
                bars.add(bar := round(segment.type.diameter / _STUDLESS, 4))
                kind = segment.type.model_copy(update={"material": "studless", "nominal_diameter": bar})
                found[index] = segment.model_copy(update={"type": kind})
        return tuple(found)

    lines = [one.model_copy(update={"segments_from_anchor": named(one.segments_from_anchor)}) for one in mooring.lines]
    branches = [b.model_copy(update={"segments_from_joint": named(b.segments_from_joint)}) for b in mooring.branches]
    if bars:
        sizes = " and ".join(f"{1e3 * bar:.0f}" for bar in sorted(bars))
        notes.assumed.append(f"What is as dense and as stiff as chain is studless chain of {sizes} mm, for its fatigue")
    notes.left_out.append("The lines' breaking loads, which the model does not have. Give each line type a `strength`")
    return mooring.model_copy(update={"lines": tuple(lines), "branches": tuple(branches)})
