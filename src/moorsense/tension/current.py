"""Rule out the currents that the hull's mean pose contradicts, so that intervals need not allow for them.

The lines, the buoyancy and the hull's inertia give the low-frequency load of the weather. A current's part of its mean
is found by linear Gaussian estimation, beside the wind, which tilt tells apart, and the waves' drift, whose mean is
about as large as its fluctuation. The result only narrows the intervals: it puts no current on the lines.
The sizes are this project's own choices, tried on simulated runs in varied weather.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from moorsense.arrays import Complexes, Floats, Mask
from moorsense.errors import InputError
from moorsense.floater.description import Floater, Installation
from moorsense.floater.hydrodynamics import has_coefficients
from moorsense.mooring.description import UNKNOWN_CURRENT, Mooring, uncertainty_of
from moorsense.mooring.dynamics.sensitivity import line_axes
from moorsense.mooring.flow import Flow, SurfaceCurrent
from moorsense.mooring.statics.lines import static_mooring
from moorsense.records.frames import lever_matrix
from moorsense.sensors.causal_kernel import fresh_state, running_mean
from moorsense.simulation.prior import unit_loads
from moorsense.simulation.response import linear_response
from moorsense.simulation.statics import moored_load, still_water_load
from moorsense.tension.intervals import stated_current
from moorsense.tension.line_trials import DIRECTIONS

MODES = [0, 1, 3, 4]
"""The motions whose balance is used: surge, sway, roll and pitch."""
_SMOOTHING, _STAGES = 10.0, 4
"""The time constant [s] and the number of the running means that leave the low-frequency motion."""
_INTERVAL, _MEMORY = 10.0, 200.0
"""[s] between two samples of the load, and the time constant [s] of their mean and covariance."""
_YOUNG = 60.0
"""[s] of samples at which all but the current's load is taken to be twice as uncertain, in variance."""
_CURRENT, _WIND = 1.5, 150.0
"""The standard deviations [m2/s2] of each component of speed times velocity, before anything is measured."""
_MEAN_OVER_FLUCTUATION = 1.5
"""The mean of wave drift over its standard deviation after the smoothing, as in a JONSWAP sea."""
_DATUM_ERROR = np.array([0.5, 0.5, *np.radians([0.25, 0.25])])
"""The standard deviations [m, rad] of the measured mean pose, as from the position's datum and the ballast."""
_LOAD_ERROR, _DRAG_ERROR = 0.05, 0.15
"""The relative errors of each component of the load, as from its lever, and of the drag of hull and lines."""
_REACH = 1.645
"""The standard deviations from the likeliest current up to which others are allowed for."""
_STRONGEST = 1.5**2
"""[m2/s2]: the most that is allowed for. A larger load may be a parted line's, and so rules out less and less."""
_SHAPE_ERRORS, _METER_ERROR = (1.25, 0.3), 0.15
"""What is allowed for beside a known current: more and less of its drag if its shape is not given, and a speed [m/s].

A current that is uniform down to the seabed sweeps grounded chain aside, which the usual power law hardly does.
"""
_AROUND = np.exp(2j * np.pi * np.arange(16) / 16)
"""The points that are taken on that ellipse."""


class Statics:
    """What the balance of loads needs of a floater's hull. All arrays are of the `MODES`, in SI units."""

    def __init__(self, floater: Floater) -> None:
        response, modes = linear_response(floater), np.ix_(MODES, MODES)
        self.model = model = response.model
        self.inertia = (model.mass + model.member_added_mass + model.coefficients.radiation(np.zeros(1))[0][0])[modes]
        wind, current = unit_loads(model).reshape(2, 2, 6)[..., MODES]
        self.of_current = current.T
        """The load (modes, 2) of a current, for a unit of its speed times its velocity at the surface."""
        self.of_wind, self.stiffness, rotor = wind.T, response.stiffness[modes], model.body.rotor
        self.of_thrust = lever_matrix(rotor.hub)[:2, MODES].T if rotor else np.zeros((len(MODES), 2))
        """The same for a wind, without a rotor; and the load of a newton of thrust along x and along y."""
        self.highest_thrust = max(force for _, force in rotor.thrust) if rotor else 0.0
        others = [*(_WIND * wind), *(self.stiffness * _DATUM_ERROR).T, *(self.highest_thrust * self.of_thrust.T)]
        self.scatter = np.transpose(others) @ others
        """The covariance of the load of the wind, and of that which an error in the pose feigns."""

    def thrust(self, speed: Floats) -> Floats:
        """Return the thrust [N] of a running rotor, for mean winds [m/s] at 10 m."""
        rotor = self.model.body.rotor
        return rotor.steady_thrust(speed) if rotor else np.zeros(len(speed))


def statics_of(floater: Floater) -> Statics | None:
    """Return a floater's `Statics`, or None if they would need a panel run or cannot be had."""
    try:
        return Statics(floater) if has_coefficients(floater) else None
    except InputError:
        return None


class CurrentBounds:
    """Follows the strongest current that each line may meet from each side, chunk by chunk.

    `installation` has all the lines that hold the hull of these `statics`.
    """

    def __init__(self, statics: Statics, installation: Installation) -> None:
        lines, self._statics = installation.mooring.lines, statics
        self._lines = static_mooring(installation.mooring)
        self._bearings = _bearings(installation.mooring)
        self._scatter = statics.scatter.copy()
        for line, force in zip(
            lines, self._lines.forces(installation.mooring.fairleads(np.zeros((1, 6))))[0], strict=True
        ):
            pull = (force @ lever_matrix(line.fairlead)[:3])[MODES]
            self._scatter += uncertainty_of(line, installation.tolerance).mean ** 2 * np.outer(pull, pull)
        stated = np.array([[stated_current(line, installation.tolerance)] for line in lines], float) ** 2
        self._usual, self._most = np.nan_to_num(stated, nan=UNKNOWN_CURRENT**2), np.nan_to_num(stated, nan=_STRONGEST)
        self._stages, self._moments = [fresh_state(6) for _ in range(_STAGES)], fresh_state(len(MODES) * 5)
        self._sampled = self._began = -np.inf
        self._latest = np.tile(self._usual, (1, 1, len(DIRECTIONS)))

    def push(self, time: Floats, pose: Floats, is_sound: Mask) -> Floats:
        """Take the next times [s] and poses (rows, 6) [m, rad], of which some are settled and wholly observed.

        Return the highest squared speed (rows, lines, DIRECTIONS) [m2/s2]. Where nothing is known, it is that of the
        line's model uncertainty. It exceeds that only for a plainly stronger current, and only if none is stated.
        """
        stages = [np.ascontiguousarray(pose)]
        for state in self._stages:
            stages.append(running_mean(time, stages[-1], _SMOOTHING, state))
        sound = np.flatnonzero(is_sound := is_sound & np.isfinite(pose).all(axis=1))
        rows = sound[
            np.diff((time[sound] + 1e-3) // _INTERVAL, prepend=np.floor((self._sampled + 1e-3) / _INTERVAL)) > 0
        ]
        table = self._latest
        if len(rows):
            table = np.concatenate([table, self._bounds(time[rows], [stage[rows] for stage in stages[-3:]])])
        self._latest, bounds = table[-1:], table[np.searchsorted(rows, np.arange(len(time)), "right")]
        bounds[~is_sound] = self._usual
        return bounds

    def _bounds(self, time: Floats, stages: Sequence[Floats]) -> Floats:
        """Return the bounds at the next samples, from the last three stages of the smoothed pose."""
        statics, pose = self._statics, stages[-1]
        acceleration = (stages[0] - 2 * stages[1] + pose)[:, MODES] / _SMOOTHING**2
        restoring = moored_load(statics.model, partial(without_heave, statics), self._lines, pose)
        load = acceleration @ statics.inertia.T - restoring[:, MODES]
        products = np.hstack([load, _outer(load).reshape(len(load), -1)])
        mean, square = np.split(running_mean(time, products, _MEMORY, self._moments), [len(MODES)], axis=1)
        starts = np.where(np.diff(time, prepend=self._sampled) > _MEMORY, time, self._began)
        began = np.maximum.accumulate(starts)
        self._sampled, self._began = time[-1], began[-1]

        scatter = _MEAN_OVER_FLUCTUATION**2 * (square.reshape(-1, 4, 4) - _outer(mean)) + self._scatter
        sizes = np.repeat(np.linalg.norm(mean.reshape(-1, 2, 2), axis=2), 2, axis=1)
        scatter += _LOAD_ERROR**2 * _outer(sizes) * np.eye(4)
        scatter *= 1 + (_YOUNG / (time - began + 1e-3)).reshape(-1, 1, 1) ** 2
        weighted = np.linalg.solve(scatter, statics.of_current).swapaxes(1, 2)
        covariance = np.linalg.inv(weighted @ statics.of_current + np.eye(2) / _CURRENT**2)
        likeliest = (covariance @ weighted @ mean[..., np.newaxis])[..., 0]
        size = np.linalg.norm(likeliest, axis=1).reshape(-1, 1, 1)
        spread = np.linalg.cholesky(covariance + (_DRAG_ERROR * size) ** 2 * np.eye(2))
        points = [1, 1j] @ (likeliest[..., np.newaxis] + _REACH * spread @ [_AROUND.real, _AROUND.imag])
        points *= np.exp(1j * pose[:, 5:])

        shares = _shares(points, self._bearings)
        bounds = (np.abs(points)[:, np.newaxis, :, np.newaxis] * shares).max(axis=2)
        ceiling = np.fmin(np.fmax((1 + _REACH * _DRAG_ERROR) * size, self._usual), self._most)
        return np.fmin(np.maximum(bounds, np.minimum(size - _STRONGEST, self._usual)), ceiling)


def with_known_current(bounds: Floats | None, current: SurfaceCurrent, mooring: Mooring) -> Floats | None:
    """Return the bounds (rows, lines, DIRECTIONS) [m2/s2] with only the error of a current left, where one is known.

    Most of that error is in its shape over the depth, which gives more or less drag along its own direction.
    """
    velocity = Flow(mooring).factors(current.velocity) if mooring.current_profile else current.velocity
    if not (known := np.flatnonzero(np.isfinite(velocity))).size:
        return bounds
    bounds = np.full((len(velocity), len(mooring.lines), len(DIRECTIONS)), np.nan) if bounds is None else bounds
    has_shape = np.isfinite(current.exponent[known]) | bool(mooring.current_profile)
    more, less = (np.where(has_shape, _DRAG_ERROR, error).reshape(-1, 1, 1) for error in _SHAPE_ERRORS)
    drags = (
        np.abs(velocity[known]).reshape(-1, 1, 1) ** 2
        * _shares(velocity[known, np.newaxis], _bearings(mooring))[:, :, 0]
    )
    bounds[known] = np.maximum(more * drags, less * drags[..., ::-1]) + _METER_ERROR**2
    return bounds


def _bearings(mooring: Mooring) -> Complexes:
    """Return the direction (lines,) from each anchor to its fairlead, as x + i y."""
    return np.array([line_axes(line, np.array(line.fairlead))[0, :2] @ [1, 1j] for line in mooring.lines])


def _shares(currents: Complexes, bearings: Complexes) -> Floats:
    """Return how far currents (rows, any) count for each line's trials, as (rows, lines, any, DIRECTIONS).

    Each counts wholly for the trial nearest to its direction, and for the next as it comes closer to that.
    """
    angles = np.abs(np.angle(currents[:, np.newaxis] * bearings.conj()[:, np.newaxis]))
    return (2 - 2 * np.abs(angles[..., np.newaxis] - DIRECTIONS) / DIRECTIONS[1]).clip(0, 1)


def without_heave(statics: Statics, poses: Floats) -> Floats:
    """Return the load (samples, 6) of buoyancy, weight and risers, of which a tide or another draft is no part."""
    return still_water_load(statics.model, poses * (np.arange(6) != 2))


def _outer(vectors: Floats) -> Floats:
    """Return the outer product (samples, n, n) of each vector (samples, n) with itself."""
    return vectors[:, :, np.newaxis] * vectors[:, np.newaxis]
