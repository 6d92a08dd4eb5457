"""The parameters by which a line as installed may differ from its description, and their priors.

The priors are this project's own judgement of how well a mooring is known. docs/calibration.md lists them.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from moorsense.arrays import Floats
from moorsense.mooring.anchor_shifts import away_from_anchors
from moorsense.mooring.description import Mooring
from moorsense.mooring.line_types import LineType
from moorsense.mooring.retensioning import lengthened
from moorsense.mooring.statics.lines import StaticLine
from moorsense.mooring.topology import network_of
from moorsense.tension.calibration.misfit import FitParameter, Values

Adjusted = Literal["length", "anchor", "datum"]
"""What a calibration changes to match a line's pretension."""
LENGTH, ANCHOR = "length", "anchor distance"
"""The names of the changes [m] in a line's length and in its anchor's distance."""
DATUM = ("datum x", "datum y")
"""The names of the changes [m] in the position datum."""
FACTORS = {"weight": 0.06, "drag": 0.4, "added mass": 0.4, "stiffness": 0.15, "dynamic stiffness": 0.25}
"""The factors on all of a line's segments, with the prior standard deviations of their logarithms."""
_STEEL_LENGTH_STD, _ROPE_LENGTH_STD = 0.005, 0.015
"""The prior standard deviation of a line's length, as a share of it: if it is all steel, and if it has fibre rope."""
_KNOWN_LENGTH = 0.03
"""The factor on that standard deviation where the datum is adjusted."""
_LEG_LENGTH_STD = 0.005
"""That of the length of a bridle's leg, beside its first leg, as a share of it."""
_PAYOUT_STD = 5.0
"""The prior standard deviation [m] of a re-tensioning's payout."""


def _of_leg(name: str, number: int, joined: Sequence[int]) -> str:
    """Return the name of a parameter of one line. Among lines that are joined, it says which."""
    return f"{name} of leg {number}" if len(joined) > 1 else name


def line_parameters(number: int, mooring: Mooring, adjusted: Adjusted) -> Iterator[FitParameter]:
    """Yield the parameters of the line with this number, and of any that are joined to it, which share most of them."""
    network = network_of(mooring, number - 1)
    types, numbers = [segment.type for segment in network.segments], tuple(index + 1 for index in network.indices)
    parameter = partial(FitParameter, line=number, joined=numbers[1:], step=0.05)
    share = _STEEL_LENGTH_STD if all(kind.is_steel for kind in types) else _ROPE_LENGTH_STD
    std = share * network.mooring.lines[0].length * (_KNOWN_LENGTH if adjusted == "datum" else 1)
    yield parameter(name=LENGTH if adjusted == "length" else ANCHOR, std=std)
    for name, std in FACTORS.items():
        if name != "dynamic stiffness" or any(kind.dynamic_stiffness for kind in types):
            yield parameter(name=name, std=std, step=0.1)
    for own, line in zip(numbers, network.mooring.lines, strict=True):
        top = line.segments_from_anchor[-1].length
        if own != min(numbers):
            yield parameter(name=_of_leg(LENGTH, own, numbers), std=_LEG_LENGTH_STD * top, step=0.02)
        for count, event in enumerate(line.retensioned, 1):
            if event.paid_out is None:
                yield parameter(name=_of_leg(f"re-tensioning {count}", own, numbers), std=min(_PAYOUT_STD, top / 3))


def datum_equivalent(number: int, mooring: Mooring, name: str) -> Floats:
    """Return the changes [m] in the parameter `name` that alter a pretension as 1 m of the datum's x and y do."""
    step, away = 1e-4 * mooring.lines[number - 1].length, away_from_anchors(network_of(mooring, number - 1))
    moorings = [mooring, *(adjusted_mooring(mooring, number, {changed: step}) for changed in (name, ANCHOR))]
    tensions = [StaticLine(one, number - 1).pretension for one in moorings]
    by_parameter, by_anchor = np.subtract(tensions[1:], tensions[0])
    return -away[:2] * by_anchor / (by_parameter or np.inf)


def _scaled(kind: LineType, values: Values, density: float) -> LineType:
    weight, drag, added, stiffness, dynamic = (math.exp(values.get(name, 0)) for name in FACTORS)
    displaced = density * kind.area
    fields: dict[str, Any] = {
        "mass": displaced + weight * (kind.mass - displaced),
        "stiffness": stiffness * kind.stiffness,
    }
    fields["tension_strain"] = tuple((strain, stiffness * tension) for strain, tension in kind.tension_strain)
    if kind.dynamic_stiffness:
        is_constant = not (kind.dynamic_stiffness_per_load or kind.tension_strain)
        fields["dynamic_stiffness"] = max(dynamic * kind.dynamic_stiffness, fields["stiffness"] if is_constant else 0)
        fields["dynamic_stiffness_per_load"] = dynamic * kind.dynamic_stiffness_per_load
    return kind.model_copy(update=fields | {"drag": drag * kind.drag, "added_mass": added * kind.added_mass})


def adjusted_mooring(mooring: Mooring, number: int, values: Values) -> Mooring:
    """Return the mooring with these values applied to the line with this number, and to any that are joined to it.

    A change of length goes into the longest of their segments, and that of a leg into its top segment. A measured
    pretension no longer holds, and is dropped.
    """
    network, lines, density = network_of(mooring, number - 1), list(mooring.lines), mooring.water.density
    numbers, shift = [index + 1 for index in network.indices], values.get(ANCHOR, 0) * away_from_anchors(network)
    in_order = (segment for _, path in sorted(zip(numbers, network.paths, strict=True)) for segment in path)
    longest = max(in_order, key=lambda segment: network.segments[segment].length)
    for own, line, path in zip(numbers, network.mooring.lines, network.paths, strict=True):
        line = lengthened(line, path.index(longest), values.get(LENGTH, 0)) if longest in path else line
        line = lengthened(line, -1, values.get(f"{LENGTH} of leg {own}", 0))
        segments = tuple(
            s.model_copy(update={"type": _scaled(s.type, values, density)}) for s in line.segments_from_anchor
        )
        names = (_of_leg(f"re-tensioning {count}", own, numbers) for count in range(1, len(line.retensioned) + 1))
        paid = (
            e.model_copy(update={"paid_out": values.get(name, e.paid_out)})
            for name, e in zip(names, line.retensioned, strict=True)
        )
        anchor = tuple((line.anchor - shift).tolist())
        lines[own - 1] = line.model_copy(
            update={"anchor": anchor, "segments_from_anchor": segments, "retensioned": tuple(paid), "pretension": None}
        )
    return mooring.with_lines(lines)
