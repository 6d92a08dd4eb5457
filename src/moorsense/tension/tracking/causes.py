"""The causes that a disagreement may have, each with its effect on the observations and its prior.

The odds and sizes are this project's own judgement of what happens to moorings and their sensors.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from moorsense.arrays import Floats
from moorsense.mooring.description import Line, ModelUncertainty, uncertainty_of
from moorsense.tension.tracking.linear_model import LinearModel
from moorsense.tension.tracking.statics import MooringStatics

Kind = Literal[
    "anchor-drag", "re-tensioning", "creep", "growth", "stiffening", "length", "weight", "stiffness", "position",
    "sensor-step", "sensor-drift", "sensor-offset", "sensor-gain", "weather",
]  # fmt: skip
"""What happened. `length`, `weight` and `stiffness` are errors of the description, from the start."""
MATERIAL_SHARE, _MATERIAL_ANGLE = 0.025, np.radians(1.2)
"""The least change that is reported and acted on: in a tension as a share of the pretension, and in an angle [rad]."""
_WEATHER_ODDS = {"current": (1, 1e-4, 0.03), "drift": (0, 0, 0)}
"""The odds of the kinds of weather that cannot change as abruptly as the wind."""
_SLOWEST = 86_400.0
"""[s] of records that it takes for creep, growth or stiffening to show."""
_BEDS_IN = 0.01
"""The factor on the odds of creep in shorter records. A new rope may still lengthen in its first storm."""
_BEARINGS = np.exp(1j * np.pi * np.arange(8) / 8)
"""The directions, of either sense, that are tried for a cause that has one."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Cause:
    """One thing that may have happened, whose size is not yet known.

    Attributes
    ----------
    kind : str
        What it is.
    lines, sensor : tuple of int, and int or None
        The indices of the lines that it concerns, and the column of `Measurements` if it is a sensor's.
    effect : ndarray, (blocks, observations)
        What a unit of it does to the observations.
    std, sign : float
        The standard deviation of its size, and the sign that it must have, or 0.
    odds : (float, float, float)
        The prior odds that it was there from the start, came suddenly, and came slowly.
    least : float
        The least size that matters.
    shifts : ndarray, (lines,) or float
        How far [m] a unit of it shifts each anchor towards the hull.
    """

    kind: Kind
    lines: tuple[int, ...] = ()
    sensor: int | None = None
    effect: Floats
    std: float
    sign: float = 0.0
    odds: tuple[float, float, float]
    least: float = np.inf
    shifts: Floats | float = 0.0

    @property
    def tails(self) -> int:
        """How far beyond the usual it may be: 0 for a material, and 2 as with a wrong unit or a wrong drawing."""
        if self.kind in ("weight", "growth", "stiffness", "stiffening"):
            return 0
        return 2 if self.sensor is not None or self.kind in ("length", "anchor-drag") else 1

    @property
    def subject(self) -> tuple[str, tuple[int, ...], int | None]:
        """What tells it from the causes that a user would act on differently."""
        return self.kind, self.lines, self.sensor


def _is_long(model: LinearModel) -> bool:
    """Tell whether the records are long enough for a line's material to change."""
    return bool(model.blocks.end[-1] - model.blocks.time[0] > _SLOWEST)


def _rope_length(line: Line) -> float:
    return sum(segment.length for segment in line.segments_from_anchor if not segment.type.is_steel)


def _of_lengths(model: LinearModel, lines: MooringStatics, as_drawn: Floats) -> Iterator[Cause]:
    """Yield the causes that act as a shift of anchors. `as_drawn` (lines,) are the odds of a wrong description."""
    count, present = len(lines.away), tuple(np.flatnonzero(lines.is_present).tolist())
    lengths = np.array([line.length for line in lines.mooring.lines])
    ropes = np.array(list(map(_rope_length, lines.mooring.lines)))
    per_metre = np.abs(lines.slopes_at_rest[:count]) / (lines.at_rest[:count] + 1e-30)

    def cause(kind: Kind, own: tuple[int, ...], unit: Floats | float, std: float, sign: int, odds: Floats) -> Cause:
        shifts = unit * np.isin(range(count), own)
        least = MATERIAL_SHARE / (np.abs(per_metre * shifts).max() + 1e-30)
        fields = {"effect": model.of_shift @ shifts, "least": least, "shifts": shifts}
        return Cause(kind=kind, lines=own, std=std, sign=sign, odds=(odds[0], odds[1], odds[2]), **fields)

    start, sudden, slow = np.eye(3)
    groups = [own for own in lines.networks if own[0] in present]
    for own in [*groups, *([present] if len(groups) > 1 else [])]:
        length, is_one = float(lengths[own,].mean()), own in groups
        yield cause("length", own, lines.shift_per_length, 0.01 * length, 0, as_drawn[own,].mean() * start)
        yield cause("re-tensioning", own, lines.shift_per_length, 0.005 * length, -1, (1 if is_one else 0.1) * sudden)
        if is_one:
            yield cause("anchor-drag", own, 1.0, 0.012 * length, 1, sudden + 0.03 * slow)
        else:
            yield cause("re-tensioning", own, lines.shift_per_length, 0.005 * length, 1, 0.03 * sudden)
        if ropes[own,].any():
            odds = (0.1 if is_one and len(groups) > 1 else 3) * (slow + 0.05 * sudden)
            odds *= 1 if _is_long(model) else _BEDS_IN
            yield cause("creep", own, ropes * lines.shift_per_length, 0.007, 1, odds)
    for bearing in _BEARINGS:
        unit = lines.away[:, :2] @ [bearing.real, bearing.imag]
        yield cause("position", present, unit, 5.0, 0, np.array([0.3, 0.1, 0.001]) / len(_BEARINGS))


def _of_materials(model: LinearModel, lines: MooringStatics, as_drawn: float) -> Iterator[Cause]:
    """Yield the changes in the weight and the stiffness of all lines, as logarithms of their factors."""
    count, present, rest = len(lines.away), tuple(np.flatnonzero(lines.is_present).tolist()), np.zeros((1, 6))
    kinds: list[tuple[Kind, Kind, Floats, float, float]] = [
        ("weight", "growth", model.of_weight, 0.1, 1.0),
        ("stiffness", "stiffening", model.of_stiffness, 0.2, 0.1),
    ]
    for (wrong, changing, effects, std, odds), (mooring, step) in zip(kinds, lines.scaled, strict=True):
        changed = np.linalg.norm(lines.forces(rest, mooring=mooring)[0], axis=1) - lines.at_rest[:count]
        least = MATERIAL_SHARE * step / (np.abs(changed / (lines.at_rest[:count] + 1e-30)).max() + 1e-30)
        effect, odds_of_change = effects.sum(axis=2), odds * _is_long(model)
        yield Cause(kind=wrong, lines=present, effect=effect, std=std, odds=(odds * as_drawn, 0, 0), least=least)
        yield Cause(
            kind=changing,
            lines=present,
            effect=effect,
            std=std,
            sign=1,
            odds=(0, odds_of_change / 100, odds_of_change),
            least=least,
        )


def _of_sensors(model: LinearModel, lines: MooringStatics) -> Iterator[Cause]:
    count = len(lines.away)
    for column, sensor in enumerate(model.sensors.tolist()):
        own, offset, at_rest = (sensor % count,), model.of_offset[..., column], lines.at_rest[sensor]
        std, least = (0.06 * at_rest, MATERIAL_SHARE * at_rest) if sensor < count else (np.radians(3), _MATERIAL_ANGLE)
        kinds: dict[Kind, tuple[float, float, float]] = {
            "sensor-offset": (0.5 if sensor < count else 3, 0, 0),
            "sensor-step": (0, 1, 0),
            "sensor-drift": (0, 0, 2),
        }
        for kind, odds in kinds.items():
            yield Cause(kind=kind, lines=own, sensor=sensor, effect=offset, std=std, odds=odds, least=least)
        if sensor < count:
            gain, odds = model.of_gain[..., column], (0.5, 0.5, 0.2)
            yield Cause(
                kind="sensor-gain", lines=own, sensor=sensor, effect=gain, std=0.06, odds=odds, least=MATERIAL_SHARE
            )


def _of_weather(model: LinearModel) -> Iterator[Cause]:
    """Yield what the Gaussian weather lacks: squalls, a rotor's trip, a shift of ballast and a strong current."""
    for name, effects in model.of_weather().items():
        odds = np.array(_WEATHER_ODDS.get(name, (3, 10, 10)))
        for bearing in _BEARINGS:
            start, sudden, slow = odds / len(_BEARINGS)
            yield Cause(
                kind="weather", effect=effects @ [bearing.real, bearing.imag], std=2.5, odds=(start, sudden, slow)
            )


def causes_of(model: LinearModel, lines: MooringStatics, default: ModelUncertainty) -> list[Cause]:
    """List the causes. A wide model uncertainty, or several cells, make a wrong description likelier."""
    count = len(lines.away)
    as_drawn = np.array([1 + 20 * min(uncertainty_of(line, default).mean, 0.1) for line in lines.mooring.lines])
    first = np.nan_to_num(model.blocks.readings[0, :count])
    as_drawn *= 10 if np.sum(np.abs(first) > MATERIAL_SHARE * lines.at_rest[:count]) > 1 else 1
    as_drawn *= bool(len(model.sensors))  # the motion alone cannot tell a wrong description from a steady load
    has_cells = (model.sensors < count).any()
    changes = [*_of_lengths(model, lines, as_drawn), *_of_sensors(model, lines), *_of_weather(model)]
    return [*changes, *(_of_materials(model, lines, float(as_drawn.mean())) if has_cells else ())]
