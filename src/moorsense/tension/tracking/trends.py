"""Follow each line's length, weight and stiffness through time, and the current that the hull's pose shows."""

from collections.abc import Sequence

import numpy as np

from moorsense.arrays import Floats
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
_WIDE_CURRENT, _DRAG_ERROR = 2.5, 0.2
"""The factor on the usual current that keeps its estimate from being drawn to nil, and the error of the hull's drag."""


def _calm_position(windows: Residuals) -> Floats:
    """Return the mean position (2,) [m] in the third of the windows with the least low-frequency motion and tilt."""
    tilt = np.linalg.norm(
        windows.pose[:, 3:5] - np.median(windows.pose[windows.spread <= np.median(windows.spread), 3:5], 0), axis=1
    )
    rank = np.argsort(np.argsort(windows.spread)) + np.argsort(np.argsort(tilt))
    return np.asarray(windows.pose[rank <= np.quantile(rank, 1 / 3), :2].mean(axis=0))


def trends_of(
    windows: Residuals, model: LinearModel, search: Search, events: Sequence[Attribution], lines: MooringStatics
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
    of_windows = np.repeat(periods, blocks.count.astype(int))
    described, excess = np.linalg.norm(lines.forces(blocks.pose), axis=2), blocks.readings[:, : len(lines.away)]
    with np.errstate(invalid="ignore"):
        excess = weights @ np.nan_to_num(excess) / (weights @ np.isfinite(excess))
    return Trends(
        measured=weights @ described + excess,
        described=weights @ described,
        time=weights @ (blocks.time + blocks.end) / 2,
        **dict(zip(("length", "weight", "stiffness"), figures, strict=True)),
        equilibrium=np.array([_calm_position(windows[of_windows == period]) for period in np.unique(periods)]),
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
