"""Follow each line's length, weight and stiffness through time, and the current that the hull's pose shows."""

from collections.abc import Sequence

import numpy as np

from moorsense.arrays import Mask
from moorsense.simulation.statics import line_load
from moorsense.tension.current import MODES, Statics
from moorsense.tension.tracking.linear_model import LinearModel, weather_loads
from moorsense.tension.tracking.residuals import Residuals
from moorsense.tension.tracking.search import Attribution, Search
from moorsense.tension.tracking.statics import MooringStatics
from moorsense.tension.tracking.tracked import EstimatedCurrent, TrackedMooring, Trends

_PERIODS, _SHORTEST_PERIOD = 24, 3
"""The most periods of a trend, and the fewest windows in one."""
_LENGTH_STD, _WEIGHT_STD, _STIFFNESS_STD = 0.01, 0.08, 0.2
"""What is known of a line before any data: the standard deviations of its length, weight and stiffness, as shares."""
_CALM_TILT = np.radians(1.0)
"""The most that the weather tilts a hull in a calm. A dragged anchor may give as much."""
_WIDE_CURRENT, _DRAG_ERROR = 2.5, 0.2
"""The factor on the usual current that keeps its estimate from being drawn to nil, and the error of the hull's drag."""


def _is_calm(windows: Residuals, hull: Statics | None) -> Mask:
    """Mark the windows with little low-frequency motion, in which no wind tilts the hull."""
    tilt = (
        windows.load[:, 2:] / np.diag(hull.stiffness)[2:]
        if hull
        else windows.pose[:, 3:5] - np.median(windows.pose[:, 3:5], axis=0)
    )
    return np.asarray((np.linalg.norm(tilt, axis=1) < _CALM_TILT) & (windows.spread <= np.median(windows.spread)))


def trends_of(
    windows: Residuals,
    model: LinearModel,
    search: Search,
    events: Sequence[Attribution],
    lines: MooringStatics,
    hull: Statics | None,
) -> Trends:
    """Estimate each figure in each period: what the events make it, plus what the period's own data add.

    Each estimate takes the events for granted, and all other figures as those leave them.
    """
    blocks = model.blocks
    length = max(len(windows) / _PERIODS, _SHORTEST_PERIOD)
    periods = ((np.cumsum(blocks.count) - blocks.count) // length).astype(int)
    shares = np.equal.outer(np.unique(periods), periods).astype(float)
    weights = shares * blocks.count / (shares @ blocks.count)[:, np.newaxis]
    figures = np.zeros((3, len(shares), len(lines.away), 2))
    for one in events:
        course = one.size * weights @ search.courses.shares[one.course]
        figures[0, :, :, 0] += np.outer(
            course, one.cause.shifts * np.ones(len(lines.away)) * (one.cause.kind != "position")
        )
        for index, kinds in ((1, ("weight", "growth")), (2, ("stiffness", "stiffening"))):
            figures[index, :, :, 0] += course[:, np.newaxis] * (one.cause.kind in kinds)
    for own in lines.networks:
        stds = _LENGTH_STD * lines.mooring.lines[own[0]].length, _WEIGHT_STD, _STIFFNESS_STD
        for figure, effects, std in zip(
            figures, (model.of_shift, model.of_weight, model.of_stiffness), stds, strict=True
        ):
            figure[:, own] += np.transpose(search.further(events, effects[..., own].sum(axis=2), shares, std))[
                :, np.newaxis
            ]
    figures[0] /= lines.shift_per_length[:, np.newaxis]
    calm = np.repeat(shares, blocks.count.astype(int), axis=1) * _is_calm(windows, hull)
    described, excess = np.linalg.norm(lines.forces(blocks.pose), axis=2), blocks.readings[:, : len(lines.away)]
    with np.errstate(invalid="ignore"):
        equilibrium = calm @ windows.pose[:, :2] / calm.sum(axis=1, keepdims=True)
        excess = weights @ np.nan_to_num(excess) / (weights @ np.isfinite(excess))
    return Trends(
        measured=weights @ described + excess,
        described=weights @ described,
        time=weights @ (blocks.time + blocks.end) / 2,
        **dict(zip(("length", "weight", "stiffness"), figures, strict=True)),
        equilibrium=equilibrium,
    )


def currents_of(
    windows: Residuals, tracked: TrackedMooring, lines: MooringStatics, hull: Statics | None
) -> EstimatedCurrent | None:
    """Estimate the current in each window that has no measured one, from the load that the tracked mooring leaves."""
    if not (hull and len(windows := windows[np.isnan(windows.current)])):
        return None
    time, load = (windows.time + windows.end) / 2, windows.load
    if (shifts := tracked.shifts.at(time)).any():
        change = lines.forces(windows.pose, shifts) - lines.forces(windows.pose)
        load = load - line_load(hull.model, windows.pose, change)[:, MODES]
    others = weather_loads(windows, hull)
    of_current = _WIDE_CURRENT * others.pop("current")
    columns = np.concatenate(list(others.values()), axis=2)
    weighted = np.linalg.solve(columns @ columns.swapaxes(1, 2), of_current).swapaxes(1, 2)
    covariance = np.linalg.inv(weighted @ of_current + np.eye(2))
    scale = of_current[0, 0, 0] / hull.of_current[0, 0] if hull.of_current[0, 0] else 0.0
    drag = scale * (covariance @ weighted @ load[..., np.newaxis])[..., 0] @ [1, 1j]
    error = scale * np.sqrt(np.linalg.eigvalsh(covariance)[:, -1]) / (np.abs(drag) + 1e-9)
    velocity = drag / np.sqrt(np.abs(drag) + 1e-12)
    return EstimatedCurrent(
        time=time, velocity=velocity, error=np.hypot(error, _DRAG_ERROR) if scale else error + np.inf
    )
