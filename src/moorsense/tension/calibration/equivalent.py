"""With no description of the mooring, find for each load cell a uniform chain that gives the same tension.

It is tried with and without dynamics, on the hull and on a turret, and the kind that best fits held-out data is kept.
The constants are this project's own choices. The priors are wide enough for a catenary or a taut mooring.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
import scipy

from moorsense.arrays import Floats
from moorsense.errors import InputError
from moorsense.floater.description import Installation
from moorsense.mooring.description import Line, Mooring, Segment
from moorsense.mooring.limits import reach
from moorsense.mooring.line_types import LineType
from moorsense.mooring.statics.lines import StaticLine
from moorsense.ocean.water import Water
from moorsense.progress import Progress
from moorsense.records.frames import hull_points, turret_points
from moorsense.sensors.description import LoadCells
from moorsense.tension.calibration.data import TrainingData
from moorsense.tension.calibration.least_squares import Solution, solve
from moorsense.tension.calibration.misfit import CLOCK, FitParameter, LineMisfit, Values, values_for
from moorsense.tension.calibration.windows import CalibrationWindow, LineKind, select_windows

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
    FitParameter(name="turret_x", std=80.0, step=0.01),
    FitParameter(name="turret_y", std=20.0),
)
"""The parameters of an equivalent line: the anchor's bearing [rad], the fairlead's x, y and z [m], the clock offset
[s], any turret's x and y [m], from which the fairlead's then count, and the logarithms of these:

- depth [m], and the coefficients of drag, axial drag and added mass;
- tension: the static tension in the mean pose, over the readings' mean;
- tautness: the horizontal tension, over the weight of a line that would hang straight down to the seabed;
- length: over that of a catenary which just touches the seabed;
- stiffness: EA, over the tension.
"""
_LENGTH, _STIFFNESS = map([parameter.name for parameter in _PARAMETERS].index, ("length", "stiffness"))
_GROUNDED = math.log(1.5)
"""The value of "length" above which a line lies well on the seabed, where its length acts mostly as its EA does."""
_GROUNDED_LENGTHS = np.arange(_GROUNDED, math.log(4), 0.04)
"""The values of "length" that are tried for such a line, several to each half wavelength of its transverse waves."""
_INDEPENDENT = 1000
"""The number of independent readings that the data count for, so that the vague priors hardly matter."""
_FIRST_RADIUS, _STARTS = 30.0, 2
"""The distance [m] from the origin to the fairlead in the grid search, and how many of its best points are refined."""
_KINDS: tuple[LineKind, ...] = ("dynamic", "quasi-static")
_AS_GOOD = 1.1
"""A later form has to cut the error by this factor, since real lines have dynamics and most have no turret."""
_POSE_TIME, _LEAST_TURN, _TURRET_RADIUS = 60.0, math.radians(1), 8.0
"""The time [s] of the mean poses that show a turret, the least spread [rad] of their yaw, and its usual radius [m]."""
_SEARCH_TIME, _TOTAL_TIME, _MOST_TIME = 600.0, 9000.0, 3000.0
"""The data [s] that a search runs on, and those of the final fit: for all lines together, and at most for one."""


@dataclass(frozen=True, kw_only=True)
class _Form:
    """A kind of equivalent line: with or without dynamics, and on the hull or on a `turret` near this x and y [m]."""

    kind: LineKind
    turret: tuple[float, float] | None = None


def _line(pose: Floats, mean_tension: float, has_turret: bool, values: Values, _past: object = None) -> Mooring:
    """Make a mooring of one line, whose anchor lies where it gives the wanted tension in the hull's mean `pose`.

    The length scales with that of the catenary, so that a change in its shape leaves it as far on the seabed.
    """
    depth, tautness, length, stiffness = np.exp([values[name] for name in ("depth", "tautness", "length", "stiffness")])
    water, tension = Water(depth=depth), mean_tension * np.exp(values["tension"])
    turret = (values["turret_x"], values["turret_y"], values["z"]) if has_turret else None
    x, y = np.add((values["x"], values["y"]), turret[:2] if turret else 0).tolist()
    fairlead, direction, poses = (x, y, values["z"]), np.exp(1j * values["bearing"]), pose[np.newaxis]
    there = (turret_points(poses, [fairlead], turret) if turret else hull_points(poses, [fairlead]))[0]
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
        line = Line(fairlead=fairlead, anchor=anchor, segments_from_anchor=(segment,))
        return Mooring(water=water, lines=(line,), turret=turret)

    def excess(span: float) -> float:
        return float(static.tension(np.add(there, [span, 0, 0]))[0]) - tension

    vertical = moored(0)
    static = StaticLine(vertical)
    furthest = math.sqrt(reach(vertical.lines[0]) ** 2 - height**2) + segment.length / stiffness
    return moored(scipy.optimize.brentq(excess, 1e-3, furthest, xtol=1e-6))


def _starts(
    misfit: LineMisfit, known_depth: float | None, turret: tuple[float, float] | None, yaw: float
) -> list[Floats]:
    """Return the best few points of a grid search, each with another depth or bearing. `yaw` [rad] is the mean."""
    depths = np.log([60, 200, 800]) if known_depth is None else [known_depth]
    found: dict[tuple[float, float], tuple[float, list[float]]] = {}
    grid = product(depths, np.log([0.7, 3]), np.log([2.2, 0.6]), np.radians(np.arange(-170, 180, 30)))
    for depth, tautness, length, bearing in grid:
        values = {p.name: p.mean for p in _PARAMETERS} | {"depth": depth, "tautness": tautness, "length": length}
        out = 0 if turret else _FIRST_RADIUS * np.exp(1j * (bearing - yaw))
        values |= {"bearing": bearing, "x": out.real, "y": out.imag}
        values |= dict(zip(("turret_x", "turret_y"), turret or (0, 0), strict=True))
        error = float(misfit.residuals_or_nan(values).std())
        if not math.isnan(error):
            found[depth, bearing] = min(found.get((depth, bearing), (np.inf, [])), (error, list(values.values())))
    if not found:
        raise InputError(f"no line like line {misfit.line} can follow this motion. Check the motion's units")
    return [np.array(values) for _, values in sorted(found.values())[:_STARTS]]


def _with_best_length(misfit: LineMisfit, start: Floats) -> Floats:
    """Return the values with the length on the seabed that fits best, at the same EA per length.

    Transverse waves run along the seabed and come back from the anchor. So the misfit has a local minimum for each
    half wavelength, and a fit would stay in the nearest.
    """
    trials = np.tile(start, (len(_GROUNDED_LENGTHS) + 1, 1))
    trials[1:, [_LENGTH, _STIFFNESS]] += (_GROUNDED_LENGTHS - start[_LENGTH])[:, np.newaxis]
    errors = [misfit.residuals_or_nan(values_for(None, _PARAMETERS, trial)).std() for trial in trials]
    return trials[np.nanargmin(errors)]


def _pivot(windows: Sequence[CalibrationWindow]) -> tuple[float, float] | None:
    """Return the point [m] of the hull that moves least at low frequency, or None if the hull hardly turns."""
    parts = (np.array_split(w.samples.values, max(round(np.ptp(w.samples.time) / _POSE_TIME), 1)) for w in windows)
    poses = [part for own in parts for part in own]
    turns = np.array([np.exp(1j * part[:, 5]).mean() for part in poses])
    places = np.array([complex(*part[:, :2].mean(axis=0)) for part in poses])
    if turns.std() < _LEAST_TURN:
        return None
    point = -np.mean((turns - turns.mean()).conj() * places) / turns.var()
    return point.real, point.imag


def _identified(
    number: int, data: TrainingData, forms: Sequence[_Form], depth: float | None
) -> tuple[_Form, Mooring, dict[str, float]]:
    """Fit an equivalent line of the best of some forms to one load cell.

    `depth` is the logarithm of the depth [m], if an earlier line has fixed that and any turret.
    """
    seconds = min(_TOTAL_TIME / len(data.lines), _MOST_TIME)
    short, long = (select_windows(data.windows, number, length) for length in (_SEARCH_TIME, seconds))
    pose = max(long, key=lambda window: len(window.samples.time)).samples.values
    pose = np.append(pose[:, :5].mean(axis=0), np.angle(np.exp(1j * pose[:, 5]).mean()))
    tension = float(np.mean([window.readings[number].tension.mean() for window in long]))

    def fitted(form: _Form, misfit: LineMisfit, start: Floats, trials: int, *, fits_length: bool) -> Solution:
        is_free = {
            "depth": depth is None,
            "length": fits_length or start[_LENGTH] < _GROUNDED,
            CLOCK: data.clock_offset,
        }
        is_free |= dict.fromkeys(("turret_x", "turret_y"), bool(form.turret) and depth is None)
        is_free |= dict.fromkeys(("drag", "axial_drag", "added_mass"), form.kind == "dynamic")
        free = np.array([is_free.get(p.name, True) for p in _PARAMETERS], bool)
        priors = [replace(p, std=_TURRET_RADIUS) if form.turret and p.name in ("x", "y") else p for p in _PARAMETERS]
        return solve([misfit.mesh_at(values_for(None, priors, start))], priors, start, trials=trials, free=free)

    found = []
    for form in forms:
        build = partial(_line, pose, tension, bool(form.turret))
        first, last = (LineMisfit(number, windows, build, _INDEPENDENT, form.kind) for windows in (short, long))
        starts = _starts(first, depth, form.turret, pose[5])
        start = min((fitted(form, first, one, 9, fits_length=False) for one in starts), key=lambda s: s.rmse).values
        if is_grounded := form.kind == "dynamic" and start[_LENGTH] >= _GROUNDED:
            start = _with_best_length(last, start)
        values = values_for(None, _PARAMETERS, fitted(form, last, start, 12, fits_length=is_grounded).values)
        found.append((last.held_out_error(values, long), form, build(values), values))
    least = min(error for error, *_ in found)
    return next((form, line, values) for error, form, line, values in found if error <= _AS_GOOD * least)


def equivalent_lines(data: TrainingData, progress: Progress) -> tuple[Installation, LineKind]:
    """Return the design with an equivalent line for each load cell, and the kind of those lines.

    The line with the largest wave-frequency tension sets the depth, the kind and any turret for all. The clock offset
    is the mean of the lines'.
    """

    def dynamic_tension(line: int) -> float:
        windows = select_windows(data.windows, line, _MOST_TIME)
        return np.mean([np.diff(window.readings[line].tension).std() for window in windows])

    found, depth, sensors, clock = {}, None, data.design.sensors, data.clock_offset
    turrets = dict.fromkeys((None, _pivot(data.windows)))
    forms = [_Form(kind=kind, turret=turret) for turret in turrets for kind in _KINDS]
    for done, number in enumerate(sorted(data.lines, key=dynamic_tension, reverse=True), 1):
        form, found[number], values = _identified(number, data, forms, depth)
        forms = [replace(form, turret=form.turret and (values["turret_x"], values["turret_y"]))]
        depth, clock = values["depth"], clock + values[CLOCK] / len(data.lines)
        progress("Finding equivalent lines", done / len(data.lines))
    mooring = found[data.lines[0]].with_lines(found[n].lines[0] for n in data.lines)
    cells = LoadCells(offsets=sensors.load_cells.offsets, clock_offset=sensors.load_cells.clock_offset + clock)
    sensors = sensors.model_copy(update={"load_cells": cells})
    return data.design.model_copy(update={"mooring": mooring, "sensors": sensors}), forms[0].kind
