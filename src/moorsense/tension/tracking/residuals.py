"""Take from each summary what the mooring as described, and any measured wind and current, explain."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from moorsense.arrays import Complexes, Floats, Integers
from moorsense.mooring import retensioning
from moorsense.mooring.flow import Flow
from moorsense.simulation.statics import line_load
from moorsense.tension.current import MODES, Statics, without_heave
from moorsense.tension.tracking.statics import MooringStatics, current_terms, readings_of
from moorsense.tension.tracking.summaries import WINDOW, Summaries

_RETENSIONING = 900.0
"""[s] to each side of a declared re-tensioning that are left out, as its time is seldom exact."""
_SLOPE_SCATTER = 0.08
"""The least error in one window's slope, as a share. Wave groups and friction give as much."""


@dataclass(frozen=True, kw_only=True)
class Residuals(Summaries):
    """Summaries whose `readings` are less the model's, and whose `slopes` are over the model's, less 1."""

    end: Floats
    """[s] at which each ends."""
    count: Floats
    """The windows in each."""
    load: Floats
    """(windows, MODES) [N, N m]: the load on the hull that its pose calls for, less that of measured weather."""
    thrust: Floats
    """[N] that a measured wind gives a running rotor."""


def of_flow(unit_load: Floats, flow: Complexes) -> Floats:
    """Return the effect (rows, any) of a speed times velocity (rows,), from that (any, 2) of its unit. NaN has none."""
    return np.nan_to_num(np.column_stack([flow.real, flow.imag])) @ unit_load.T


def residuals_of(
    summaries: Summaries, lines: MooringStatics, hull: Statics | None, retensioned: Mapping[retensioning.Event, float]
) -> Residuals:
    """Compare summaries with the described mooring, as it is after each re-tensioning at these times [s]."""
    for at in retensioned.values():
        summaries = summaries[np.abs(summaries.time + WINDOW / 2 - at) > _RETENSIONING]
    poses, has_sensors = summaries.pose, np.isfinite(summaries.readings).any()
    forces, slopes = np.zeros((len(poses), *lines.away.shape)), np.ones(summaries.slopes.shape)
    for rows, past in retensioning.epochs(dict(retensioned), summaries.time):
        forces[rows] = lines.forces(poses[rows], mooring=(mooring := retensioning.after(lines.mooring, past)))
        slopes[rows] = lines.slopes(poses[rows], mooring=mooring) if has_sensors else 1
    steady = Flow(lines.mooring).steady
    current = np.where(np.isnan(summaries.current) & bool(steady), abs(steady) * steady, summaries.current)
    load = np.full((len(poses), len(MODES)), np.nan)
    thrust: Floats = np.zeros(len(poses))
    if hull and len(poses):
        load = -(without_heave(hull, poses) + line_load(hull.model, poses, forces))[:, MODES]
        thrust = hull.thrust(np.sqrt(np.nan_to_num(np.abs(summaries.wind))))
        load -= of_flow(hull.of_current, current) + of_flow(hull.of_wind, summaries.wind)
        load -= of_flow(hull.of_thrust, thrust * np.exp(1j * np.angle(summaries.wind)))
    readings = summaries.readings - readings_of(forces)
    if has_sensors and np.isfinite(current).any():
        readings -= current_terms(current) @ lines.of_current.T
    # After the hull has moved, a rope takes some windows to creep.
    moves = np.linalg.norm(np.diff(poses[:, :2], axis=0, prepend=poses[:1, :2]), axis=1)
    moves = np.maximum(moves, np.roll(moves, 1) * 0.6) * (np.diff(summaries.time, prepend=np.inf) < 2 * WINDOW)
    is_usable = np.tile(lines.is_present, 2) & (np.abs(slopes) > 0)
    changed = {
        "readings": np.where(np.tile(lines.is_present, 2), readings, np.nan),
        "slopes": np.where(is_usable, summaries.slopes / np.where(is_usable, slopes, 1) - 1, np.nan),
        "current": current,
        "position_error": np.hypot(summaries.position_error, lines.rope_stiffening * (moves + summaries.spread)),
    }
    own = vars(replace(summaries, **changed))
    return Residuals(**own, end=summaries.time + WINDOW, count=np.ones(len(poses)), load=load, thrust=thrust)


def in_blocks(windows: Residuals, firsts: Integers) -> Residuals:
    """Average the windows in blocks, which begin at these indices."""

    def total(values: Floats | Complexes) -> Floats:
        return np.add.reduceat(np.nan_to_num(values), firsts, axis=0)

    def mean(values: Floats | Complexes, weights: Floats | float = 1.0) -> Floats:
        with np.errstate(invalid="ignore"):
            return total(weights * values) / total(weights * np.isfinite(values))

    count, weights = total(windows.count), 1 / (windows.slope_errors**2 + _SLOPE_SCATTER**2)
    with np.errstate(invalid="ignore", divide="ignore"):
        reading_errors = np.sqrt(total(windows.reading_errors**2)) / total(1.0 * np.isfinite(windows.readings))
        slope_errors = total(weights * np.isfinite(windows.slopes)) ** -0.5
    names = ("pose", "spread", "tilt_spread", "position_error", "level_error", "readings", "load", "thrust")
    plain: dict[str, Any] = {name: mean(getattr(windows, name)) for name in names}
    weather = {name: getattr(windows, name) for name in ("wind", "current")}
    return Residuals(
        time=windows.time[firsts],
        end=np.maximum.reduceat(windows.end, firsts),
        count=count,
        reading_errors=reading_errors,
        slopes=mean(windows.slopes, weights),
        slope_errors=slope_errors,
        **plain,
        **{name: np.where(total(1.0 * np.isfinite(v)) > 0.9 * count, mean(v), np.nan) for name, v in weather.items()},
    )
