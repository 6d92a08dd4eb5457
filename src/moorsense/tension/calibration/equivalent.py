"""With no description of the mooring, find for each load cell a uniform chain that gives the same tension.

The constants are this project's own choices. The priors are wide enough for a catenary or a taut mooring.
"""

import math
from functools import partial
from itertools import product

import numpy as np
import scipy

from moorsense.arrays import Floats
from moorsense.errors import InputError
from moorsense.floater.description import Installation
from moorsense.mooring.description import Line, LineType, Mooring, Segment
from moorsense.mooring.limits import reach
from moorsense.mooring.statics.lines import StaticLine
from moorsense.ocean.water import Water
from moorsense.progress import Progress
from moorsense.records.frames import hull_points
from moorsense.sensors.description import LoadCells
from moorsense.tension.calibration.data import TrainingData
from moorsense.tension.calibration.least_squares import Solution, solve
from moorsense.tension.calibration.misfit import CLOCK, FitParameter, LineMisfit, Values, values_for
from moorsense.tension.calibration.windows import select_windows

_STEEL_DENSITY = 7850.0
"""The density [kg/m3] of steel."""
_PARAMETERS = (
    FitParameter(name="depth", mean=math.log(200), std=1.2, step=0.015),
    FitParameter(name="tension", std=0.1),
    FitParameter(name="tautness", std=1.2, step=0.015),
    FitParameter(name="length", mean=math.log(2), std=0.8, step=0.02),
    FitParameter(name="stiffness", mean=math.log(800), std=1.2, step=0.1),
    FitParameter(name="drag", mean=math.log(1.5), std=0.8, step=0.1),
    FitParameter(name="axial_drag", mean=math.log(0.2), std=1.0, step=0.1),
    FitParameter(name="added_mass", std=1.0, step=0.1),
    FitParameter(name="bearing", std=3.0, step=0.004),
    FitParameter(name="x", std=80.0, step=0.01),
    FitParameter(name="y", std=40.0),
    FitParameter(name="z", mean=-10, std=25.0),
    FitParameter(name=CLOCK, std=1.0),
)
"""The parameters of an equivalent line: the anchor's bearing [rad], the fairlead's x, y and z [m], the clock offset
[s], and the logarithms of these:

- depth [m], and the coefficients of drag, axial drag and added mass;
- tension: the static tension in the mean pose, over the readings' mean;
- tautness: the horizontal tension, over the weight of a line that would hang straight down to the seabed;
- length: over that of a catenary which just touches the seabed;
- stiffness: EA, over the tension.
"""
_LENGTH = [parameter.name for parameter in _PARAMETERS].index("length")
_GROUNDED = math.log(1.5)
"""The value of "length" above which a line lies well on the seabed."""
_INDEPENDENT = 1000
"""The number of independent readings that the data count for, so that the vague priors hardly matter."""
_FIRST_RADIUS, _STARTS = 30.0, 2
"""The distance [m] from the origin to the fairlead in the grid search, and how many of its best points are refined."""
_SEARCH_TIME, _TOTAL_TIME, _MOST_TIME = 600.0, 9000.0, 3000.0
"""The data [s] that a search runs on, and those of the final fit: for all lines together, and at most for one."""


def _line(pose: Floats, mean_tension: float, values: Values, _past: object = None) -> Mooring:
    """Make a mooring of one line, whose anchor lies where it gives the wanted tension in the hull's mean `pose`.

    The length scales with that of the catenary, so that a change in its shape leaves it as far on the seabed.
    """
    depth, tautness, length, stiffness = np.exp([values[name] for name in ("depth", "tautness", "length", "stiffness")])
    water, tension = Water(depth=depth), mean_tension * np.exp(values["tension"])
    fairlead, direction = (values["x"], values["y"], values["z"]), np.exp(1j * values["bearing"])
    there = hull_points(pose[np.newaxis], [fairlead])[0]
    height = depth + there[0, 2]
    if height < 5:
        raise InputError("the fairlead of an equivalent line is at the seabed")
    area = tension / ((1 + tautness) * height) / water.gravity / (_STEEL_DENSITY - water.density)
    diameter, mass = math.sqrt(4 * area / math.pi), _STEEL_DENSITY * area
    coefficients = {name: np.exp(values[name]) for name in ("drag", "axial_drag", "added_mass")}
    kind = LineType(volume_diameter=diameter, mass=mass, stiffness=stiffness * tension, **coefficients)
    segment = Segment(type=kind, length=max(length * math.sqrt(1 + 2 * tautness), 1.02) * height)

    def moored(span: float) -> Mooring:
        anchor = (there[0, 0] + span * direction.real, there[0, 1] + span * direction.imag, -depth)
        return Mooring(water=water, lines=(Line(fairlead=fairlead, anchor=anchor, segments_from_anchor=(segment,)),))

    def excess(span: float) -> float:
        return float(static.tension(np.add(there, [span, 0, 0]))[0]) - tension

    vertical = moored(0)
    static = StaticLine(vertical)
    furthest = math.sqrt(reach(vertical.lines[0]) ** 2 - height**2) + segment.length / stiffness
    return moored(scipy.optimize.brentq(excess, 1e-3, furthest, xtol=1e-6))


def _starts(misfit: LineMisfit, known_depth: float | None) -> list[Floats]:
    """Return the best few points of a grid search, each with another depth or bearing."""
    depths = np.log([60, 200, 800]) if known_depth is None else [known_depth]
    found: dict[tuple[float, float], tuple[float, list[float]]] = {}
    grid = product(depths, np.log([0.7, 3]), np.log([2.2, 0.6]), np.radians(np.arange(-170, 180, 30)))
    for depth, tautness, length, bearing in grid:
        values = {p.name: p.mean for p in _PARAMETERS} | {"depth": depth, "tautness": tautness, "length": length}
        values |= {"bearing": bearing, "x": _FIRST_RADIUS * math.cos(bearing), "y": _FIRST_RADIUS * math.sin(bearing)}
        error = float(misfit.residuals_or_nan(values).std())
        if not math.isnan(error):
            found[depth, bearing] = min(found.get((depth, bearing), (np.inf, [])), (error, list(values.values())))
    if not found:
        raise InputError(f"no line like line {misfit.line} can follow this motion. Check the motion's units")
    return [np.array(values) for _, values in sorted(found.values())[:_STARTS]]


def _identified(number: int, data: TrainingData, depth: float | None) -> tuple[Mooring, dict[str, float]]:
    """Fit an equivalent line to one load cell. `depth` is the logarithm of the depth [m], if that is already known."""
    seconds = min(_TOTAL_TIME / len(data.lines), _MOST_TIME)
    short, long = (select_windows(data.windows, number, length) for length in (_SEARCH_TIME, seconds))
    pose = np.mean([window.samples.values.mean(axis=0) for window in long], axis=0)
    build = partial(_line, pose, float(np.mean([window.readings[number].tension.mean() for window in long])))

    first, last = (LineMisfit(number, windows, build, _INDEPENDENT) for windows in (short, long))

    def fitted(misfit: LineMisfit, start: Floats, trials: int) -> Solution:
        """Fit from a start. The length of a line that lies well on the seabed does nothing that its EA does not."""
        is_free = {"depth": depth is None, "length": start[_LENGTH] < _GROUNDED, CLOCK: data.clock_offset}
        free = np.array([is_free.get(p.name, True) for p in _PARAMETERS], bool)
        return solve(
            [misfit.mesh_at(values_for(None, _PARAMETERS, start))], _PARAMETERS, start, trials=trials, free=free
        )

    best = min((fitted(first, start, 9) for start in _starts(first, depth)), key=lambda found: found.rmse)
    values = values_for(None, _PARAMETERS, fitted(last, best.values, 12).values)
    return build(values), values


def equivalent_lines(data: TrainingData, progress: Progress) -> Installation:
    """Return the design with an equivalent line for each load cell.

    The line with the largest wave-frequency tension sets the depth for all. The clock offset is the mean of the lines'.
    """

    def dynamic_tension(line: int) -> float:
        windows = select_windows(data.windows, line, _MOST_TIME)
        return np.mean([np.diff(window.readings[line].tension).std() for window in windows])

    found, depth, sensors, clock = {}, None, data.design.sensors, data.clock_offset
    for done, number in enumerate(sorted(data.lines, key=dynamic_tension, reverse=True), 1):
        found[number], values = _identified(number, data, depth)
        depth, clock = values["depth"], clock + values[CLOCK] / len(data.lines)
        progress("Finding equivalent lines", done / len(data.lines))
    mooring = found[data.lines[0]].with_lines(found[n].lines[0] for n in data.lines)
    cells = LoadCells(offsets=sensors.load_cells.offsets, clock_offset=sensors.load_cells.clock_offset + clock)
    sensors = sensors.model_copy(update={"load_cells": cells})
    return data.design.model_copy(update={"mooring": mooring, "sensors": sensors})
