"""The coupled time step, compiled: the Cummins equation for the hull, and its lines.

    (M + A) a + integral of K(t - s) v(s) ds + C x = waves + drift + drag + thrust + lines

Beeman's scheme moves the hull. Over a step its path is a cubic that is known beforehand, so each dynamic line can take
its own shorter steps along it, and give back its force at the end.

The equation is solved in axes that follow the hull's low-frequency yaw, so it still holds after the hull has turned.
They must not follow the wave-frequency yaw, whose product with the accelerations would count the drift a second time.
On a hull that weathervanes, the waves' loads are interpolated at the heading of those axes.

References
----------
Cummins, W. E. (1962). The impulse response function and ship motions. Schiffstechnik 9, 101-109.
Beeman, D. (1976). Some multistep methods for use in molecular dynamics calculations. Journal of Computational Physics
    20, 130-139.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from moorsense.arrays import Floats, Integers
from moorsense.compiling import Vector, fast_compiled, fast_internal, inlined, vector
from moorsense.mooring.dynamics.lumped_kernel import advance, set_current
from moorsense.mooring.dynamics.points_kernel import end_force
from moorsense.mooring.limits import RUNAWAY_TENSION
from moorsense.mooring.statics.table_kernel import catenary_force
from moorsense.mooring.statics.tables import CatenaryTables
from moorsense.records.record import MAX_TILT
from moorsense.simulation.hull_kernel import CURRENT, DRIFT, WAVE_LOAD, add_drift_damping, cross, hull_load, turned
from moorsense.simulation.lines_kernel import add_waves, part_leg

POSE, RATE, ACCELERATION, EARLIER_ACCELERATION = range(4)
"""The rows of the hull's state (4, 6), in earth axes and Euler angles."""
RUNNING, RAN_AWAY, CAPSIZED, OVERSTRETCHED, GROUNDED, TURNED = range(6)
"""The outcomes of a time step. The last is no fault: the step waits for the waves' loads at a further heading."""
AXES = 3
"""The place of the axes' own yaw in `filtered_yaw`."""
LEG = np.dtype(
    [(name, np.float64, (3,)) for name in ("fairlead", "anchor", "arm", "force")]
    + [("yaw_arm", np.float64, (2,))]
    + [(name, np.float64) for name in ("reach", "bed", "breaks_at", "tension", "strength", "overloaded_at")]
    + [(name, np.int64) for name in ("network", "index", "has_parted")]
)
"""One line as the hull sees it, in SI units.

`arm` is its fairlead in level axes that yaw with the hull, and `yaw_arm` the point there of its yaw moment.
It is the fairlead with this `index` in its `network`.
"""
_CURRENT_EVERY = 8
"""The hull's steps between updates of the current at the lines' nodes."""
Outcome = tuple[int, int, float]


class CoupledNetworks(NamedTuple):
    """The lumped-mass lines of a run, and the water that they stand in."""

    networks: NDArray[Any]
    steps: Integers
    """(networks,): the time steps of each in one of the hull's, or 0 once all its legs have parted."""
    junctions: bool | None
    """As in `lumped_kernel`."""
    steady_current: complex
    """[m/s], for a run that has no current of its own."""
    wave_nodes: NDArray[Any]
    waves: NDArray[np.float32]
    waves_start: float
    waves_step: float
    wave_row: Floats
    """The fields of `LineWaves`, and room for one row."""


class Headings(NamedTuple):
    """The waves' rows of forcing at evenly spaced headings. A hull that does not weathervane has none."""

    rows: NDArray[np.float32]
    """(headings, samples, columns): the first columns of a row of forcing, and then the six of `add_drift_damping`."""
    known_until: Floats
    """(headings,): the time [s] up to which each has been computed."""
    first: float
    """The yaw [rad] of the first."""
    pivot: Floats
    """(3,): the point [m] that the hull turns about."""
    has_turret: bool
    """Whether the fairleads are on a chain table there."""


class CoupledSystem(NamedTuple):
    """The arrays of one run. It has either dynamic lines or catenary tables, and None for the other.

    Attributes
    ----------
    step, start : float
        The hull's time step [s], and the time [s] of step 0.
    hull, drags, legs : ndarray
        One HULL, each DRAG, and a LEG for each line.
    state : ndarray, shape (4, 6)
        The rows POSE to EARLIER_ACCELERATION, in SI units.
    filtered_yaw, yaw_lag : ndarray, shape (4,), and float
        The yaw [rad] after one, two and three low-pass filters and that of the `AXES`, and each filter's time constant
        [s].
    headings : Headings
        What a hull that weathervanes needs.
    forcing, forcing_start, forcing_step : ndarray and floats
        The rows of forcing, the time [s] of the first, and the time [s] between them.
    memory : ndarray, shape (6, taps * 6)
        The weights of the radiation memory, oldest first.
    history : ndarray, shape (stride, 2 * taps * 6)
        Rings of past velocities, each stored twice so that every window is contiguous.
    dynamic, tables : CoupledNetworks or None, and CatenaryTables or None
        The lines. Numba compiles only the code for the kind that is there.
    """

    step: float
    start: float
    hull: NDArray[Any]
    drags: NDArray[Any]
    state: Floats
    filtered_yaw: Floats
    yaw_lag: float
    headings: Headings
    forcing: Floats
    forcing_start: float
    forcing_step: float
    memory: Floats
    history: Floats
    legs: NDArray[Any]
    dynamic: CoupledNetworks | None
    tables: CatenaryTables | None


@fast_internal
def _cubic_interpolation(rows: Floats, position: float, row: Floats) -> None:
    """Fill `row` with Lagrange's cubic through the four rows around a fractional row number."""
    i = int(position)
    s = position - i
    a, b = -s * (s - 1) * (s - 2) / 6, (s + 1) * (s - 1) * (s - 2) / 2
    c, d = -(s + 1) * s * (s - 2) / 2, (s + 1) * s * (s - 1) / 6
    for j in range(len(row)):
        row[j] = a * rows[i - 1, j] + b * rows[i, j] + c * rows[i + 1, j] + d * rows[i + 2, j]


@inlined
def neighbours(headings: Headings, yaw: float) -> tuple[int, int, float]:
    """Return the indices of the two headings on either side of a yaw [rad], and the share of the second."""
    count = len(headings.known_until)
    position = (yaw - headings.first) / math.tau % 1 * count
    return int(position) % count, (int(position) + 1) % count, position - int(position)


@fast_internal
def _add_heading(system: CoupledSystem, yaw: float, position: float, row: Floats, waves: Floats) -> None:
    """Add the waves at a yaw [rad] to the `row` of forcing at a fractional row number. `waves` (2, columns) is room.

    The drift force that the row had before is a current's on the lines, and acts at the pivot.
    """
    x, y = turned(row[DRIFT], row[DRIFT + 1], math.cos(yaw), -math.sin(yaw))
    moment = cross(vector(system.headings.pivot), (x, y, 0.0))
    for axis in range(3):
        row[WAVE_LOAD + 3 + axis] += moment[axis]
    before, after, share = neighbours(system.headings, yaw)
    _cubic_interpolation(system.headings.rows[before], position, waves[0])
    _cubic_interpolation(system.headings.rows[after], position, waves[1])
    for j in range(waves.shape[1]):
        waves[0, j] += share * (waves[1, j] - waves[0, j])
    for j in range(waves.shape[1] - 6):
        row[j] += waves[0, j]


@fast_internal
def _add_radiation_memory(load: Floats, velocity: Floats, memory: Floats, history: Floats, number: int) -> None:
    """Subtract the convolution term of the Cummins equation, the integral of K(t - s) v(s) ds, from `load`.

    The sum takes every `stride`-th velocity, so a short time step does not lengthen it.
    """
    stride, size = len(history), memory.shape[1]
    ring, newest = history[number % stride], number // stride * 6 % size
    for j in range(6):
        ring[newest + j] = ring[newest + size + j] = velocity[j]
    window = ring[newest + 6 : newest + 6 + size]
    for i in range(6):
        weights, total = memory[i], np.float32(0)
        for k in range(size):
            total += weights[k] * window[k]
        load[i] -= total


@fast_internal
def _fault(leg: Any, at: Vector) -> int:
    """Tell whether a fairlead at this earth-fixed position [m] is beyond its line's reach or on the seabed."""
    stretched = (at[0] - leg.anchor[0]) ** 2 + (at[1] - leg.anchor[1]) ** 2 + (at[2] - leg.anchor[2]) ** 2
    return OVERSTRETCHED if stretched > leg.reach**2 else GROUNDED if at[2] <= leg.bed else RUNNING


@inlined
def _tilted(point: Vector, roll: tuple[float, float], pitch: tuple[float, float]) -> Vector:
    """Return a hull point [m] in level axes that yaw with the hull, for the cosines and sines of roll and pitch."""
    y, z = turned(point[1], point[2], roll[0], roll[1])
    z, x = turned(z, point[0], pitch[0], pitch[1])
    return x, y, z


@fast_internal
def _lead_fairleads(
    system: CoupledSystem, dynamic: CoupledNetworks | None, tables: CatenaryTables | None, velocity: Floats, time: float
) -> tuple[int, int]:
    """Bring each fairlead to the hull's new pose. Return RUNNING or the fault, and the line's index.

    A quasi-static line has its force at once. A dynamic one only gets its target.
    """
    pose, legs = system.state[POSE], system.legs
    roll, pitch = (math.cos(pose[3]), math.sin(pose[3])), (math.cos(pose[4]), math.sin(pose[4]))
    cosine, sine = math.cos(pose[5]), math.sin(pose[5])
    origin = turned(velocity[0], velocity[1], math.cos(system.filtered_yaw[AXES]), math.sin(system.filtered_yaw[AXES]))
    spin = velocity[3] * pitch[0], velocity[4], velocity[5] - velocity[3] * pitch[1]
    centre = _tilted(vector(system.headings.pivot), roll, pitch)
    for index in range(len(legs)):
        leg = legs[index]
        if time >= leg.breaks_at:
            continue
        x, y, z = vector(leg.fairlead)
        if system.headings.has_turret:
            pivot = system.headings.pivot
            x, y = turned(x - pivot[0], y - pivot[1], cosine, -sine)
            x, y = x + pivot[0], y + pivot[1]
        x, y, z = _tilted((x, y, z), roll, pitch)
        leg.arm[0], leg.arm[1], leg.arm[2] = x, y, z
        leg.yaw_arm[0], leg.yaw_arm[1] = (centre[0], centre[1]) if system.headings.has_turret else (x, y)
        earth_x, earth_y = turned(x, y, cosine, sine)
        at = pose[0] + earth_x, pose[1] + earth_y, pose[2] + z
        fault = _fault(leg, at)
        if fault:
            return fault, index
        if dynamic is not None:
            tangential = cross(spin, (x, y, z))
            unturned = velocity[5] * (y - leg.yaw_arm[1]), velocity[5] * (leg.yaw_arm[0] - x)  # by a chain table
            vx, vy = turned(tangential[0] + unturned[0], tangential[1] + unturned[1], cosine, sine)
            moving, own = (origin[0] + vx, origin[1] + vy, velocity[2] + tangential[2]), dynamic.networks[leg.network]
            for axis in range(3):
                own.fairleads[leg.index].target[axis] = at[axis]
                own.fairleads[leg.index].target_velocity[axis] = moving[axis]
        if tables is not None:
            step = system.step if time > system.start else 0.0
            force, leg.tension = catenary_force(tables[0], index, at, step, tables[1], tables[2], tables[3])
            leg.force[0], leg.force[1], leg.force[2] = force
    return RUNNING, -1


@fast_internal
def _advance_lines(system: CoupledSystem, dynamic: CoupledNetworks | None, row: Floats, number: int) -> None:
    """Take any dynamic lines through the hull's step with this number, and find the forces on their fairleads."""
    if dynamic is None:
        return
    networks, legs, time = dynamic.networks, system.legs, system.start + number * system.step
    current, is_fresh = dynamic.steady_current + complex(row[CURRENT], row[CURRENT + 1]), number % _CURRENT_EVERY == 0
    for network in range(len(networks) if is_fresh else 0):
        set_current(networks[network], current)
    if len(dynamic.wave_nodes):
        _cubic_interpolation(dynamic.waves, (time - dynamic.waves_start) / dynamic.waves_step, dynamic.wave_row)
        add_waves(networks, dynamic.wave_nodes, dynamic.wave_row, system.step if number else 0.0, is_fresh)
    for leg in legs:
        if time >= leg.breaks_at and not leg.has_parted:
            leg.has_parted = True
            part_leg(networks[leg.network], leg.index)
            dynamic.steps[leg.network] *= networks[leg.network].count_of_fairleads > 1
    for network in range(len(networks) if number else 0):
        if dynamic.steps[network]:
            advance(networks[network], dynamic.junctions, dynamic.steps[network])
    for leg in legs:
        line = networks[leg.network]
        fx, fy, fz = end_force(line, line.ends[line.fairleads[leg.index].end], 1.0)
        leg.force[0], leg.force[1], leg.force[2], leg.tension = fx, fy, fz, math.sqrt(fx * fx + fy * fy + fz * fz)


@fast_internal
def _add_lines(load: Floats, system: CoupledSystem, time: float) -> int:
    """Add the lines' load on the hull. Return the index of a line that has become unstable, or -1."""
    yaw, frame = system.state[POSE, 5], system.filtered_yaw[AXES]
    cosine, sine, frame_cosine, frame_sine = math.cos(yaw), math.sin(yaw), math.cos(frame), math.sin(frame)
    for index in range(len(system.legs)):
        leg = system.legs[index]
        if time >= leg.breaks_at:
            leg.tension = 0.0
            continue
        if not leg.tension < RUNAWAY_TENSION:
            return index
        if leg.tension > leg.strength:
            leg.overloaded_at = min(leg.overloaded_at, time)
        along, across = turned(leg.force[0], leg.force[1], cosine, -sine)
        moment = cross((leg.arm[0], leg.arm[1], leg.arm[2]), (along, across, leg.force[2]))
        moment = moment[0], moment[1], leg.yaw_arm[0] * across - leg.yaw_arm[1] * along
        along, across = turned(leg.force[0], leg.force[1], frame_cosine, -frame_sine)
        force = along, across, leg.force[2]
        for axis in range(3):
            load[axis] += force[axis]
            load[3 + axis] += moment[axis]
    return -1


@inlined
def _beeman_predictor(state: Floats, step: float, yaw: float, velocity: Floats) -> None:
    """Advance the pose by x += v dt + (4 a - a_earlier) dt^2 / 6, and predict the velocity in axes at a yaw [rad]."""
    for i in range(6):
        now, earlier = state[ACCELERATION, i], state[EARLIER_ACCELERATION, i]
        state[POSE, i] += step * (state[RATE, i] + step * (4 * now - earlier) / 6)
        velocity[i] = state[RATE, i] + step * (3 * now - earlier) / 2
    velocity[0], velocity[1] = turned(velocity[0], velocity[1], math.cos(yaw), -math.sin(yaw))


@inlined
def _turn_axes(filtered: Floats, yaw: float, share: float, weathervanes: bool) -> None:
    """Let each filter move by a share of the way to its input, and turn the axes for the next step.

    Loads at a heading that lags would undamp a weathervaning hull. There the third filter measures that lag and
    cancels it.
    """
    filtered[0] += share * (yaw - filtered[0])
    filtered[1] += share * (filtered[0] - filtered[1])
    filtered[2] += share * (filtered[1] - filtered[2])
    filtered[AXES] = 3 * filtered[1] - 2 * filtered[2] if weathervanes else filtered[1]


@inlined
def _beeman_corrector(state: Floats, step: float, yaw: float, inverse_mass: Floats, load: Floats, new: Floats) -> None:
    """Find the new acceleration from the load, and correct the velocity by (5 a_new + 8 a - a_earlier) dt / 12."""
    for i in range(6):
        new[i] = 0.0
        for j in range(6):
            new[i] += inverse_mass[i, j] * load[j]
    new[0], new[1] = turned(new[0], new[1], math.cos(yaw), math.sin(yaw))
    for i in range(6):
        state[RATE, i] += step * (5 * new[i] + 8 * state[ACCELERATION, i] - state[EARLIER_ACCELERATION, i]) / 12
        state[EARLIER_ACCELERATION, i] = state[ACCELERATION, i] if step else new[i]
        state[ACCELERATION, i] = new[i]


@fast_compiled
def run(system: CoupledSystem, first: int, last: int, every: int, motion: Floats, tension: Floats) -> Outcome:
    """Take the steps numbered `first` up to `last`. Step 0 only finds the loads at the start.

    After each step n that is a multiple of `every`, row n / every of `motion` (rows, 6) [m, rad] and of `tension`
    (rows, lines) [N] is filled. Return RUNNING or the fault, the index of the line at fault or -1, and the time [s].
    With TURNED, the index is the number of the step that has not been taken.
    """
    state, filtered_yaw, legs, time = system.state, system.filtered_yaw, system.legs, system.start
    pose, row = state[POSE], np.empty(system.forcing.shape[1])
    velocity, load, spare = np.empty(6), np.empty(6), np.empty(6)
    known_until, waves = system.headings.known_until, np.empty((2, system.headings.rows.shape[2]))
    for number in range(first, last):
        time, step = system.start + number * system.step, system.step if number else 0.0
        yaw, position = filtered_yaw[AXES], (time - system.forcing_start) / system.forcing_step
        if len(known_until):
            before, after, _ = neighbours(system.headings, yaw)
            if min(known_until[before], known_until[after]) <= time:
                return TURNED, number, time
        _beeman_predictor(state, step, yaw, velocity)
        if not np.abs(pose[0]) + np.abs(pose[1]) + np.abs(pose[2]) + np.abs(pose[5]) < 1e6:
            return RAN_AWAY, -1, time
        if not max(abs(pose[3]), abs(pose[4])) <= MAX_TILT:
            return CAPSIZED, -1, time
        _cubic_interpolation(system.forcing, position, row)
        if len(known_until):
            _add_heading(system, yaw, position, row, waves)
        hull_load(system.hull, system.drags, row, pose, yaw, velocity, load)
        if len(known_until):
            add_drift_damping(load, waves[0, -6:], velocity)
        _add_radiation_memory(load, velocity, system.memory, system.history, number)
        fault, line = _lead_fairleads(system, system.dynamic, system.tables, velocity, time)
        if fault:
            return fault, line, time
        _advance_lines(system, system.dynamic, row, number)
        line = _add_lines(load, system, time)
        if line >= 0:
            return RAN_AWAY, line, time
        _beeman_corrector(state, step, yaw, system.hull[0].inverse_mass, load, spare)
        _turn_axes(filtered_yaw, pose[5], system.step / system.yaw_lag, len(known_until) > 0)
        if number % every == 0:
            for i in range(6):
                motion[number // every, i] = pose[i]
            for index in range(len(legs)):
                tension[number // every, index] = legs[index].tension
    return RUNNING, -1, time
