"""Lead a dynamic network's fairleads through their samples, compiled.

The tension at a time depends on where the nodes will be a step later. So the nodes are always one step ahead of the
tensions, and a fairlead's last step goes on along the cubic that led it to its sample.

`junctions` is True for a network that has any, and otherwise None, which leaves their code out of the compiled kernel.
"""

import math
from typing import Any

from moorsense.arrays import Complexes, Floats, Integers, Mask
from moorsense.compiling import fast_compiled, fast_internal
from moorsense.mooring.dynamics import points_kernel, step_kernel
from moorsense.mooring.dynamics.material_kernel import creep
from moorsense.mooring.dynamics.state import LEVELS

_SLOW_EVERY = 4
"""The steps between updates of what takes many seconds to change: the creep, and the current on a settling line."""
_MOST_SORTINGS = 12
"""The most times in a step that the tensions are solved anew, for other slack elements."""


@fast_internal
def _step(line: Any, junctions: bool | None) -> None:
    """Take one time step, in which each fairlead's node keeps the velocity [m/s] that is its `next`."""
    is_too_stiff = step_kernel.measure(line)
    line.count_of_steps += 1
    every = 1 if line.is_nonlinear or line.is_settling else _SLOW_EVERY
    if line.count_of_ropes and line.count_of_steps % every == 0:
        creep(line, every)
    if line.count_of_attachments:
        points_kernel.load_attachments(line, 1.0)
    step_kernel.predict(line)
    if line.count_of_attachments:
        points_kernel.load_attachments(line, -1.0)
    if line.axial_friction or line.lateral_friction:
        step_kernel.rub(line)
    for k in range(line.count_of_fairleads):
        fairlead = line.fairleads[k]
        node = line.ends[fairlead.end].node
        line.wx[node], line.wy[node], line.wz[node] = fairlead.next[0], fairlead.next[1], fairlead.next[2]
    if junctions is not None:
        points_kernel.predict_junctions(line)
    if is_too_stiff:
        step_kernel.stiffen(line)
    step_kernel.assemble(line)
    for _ in range(_MOST_SORTINGS):
        if junctions is None:
            step_kernel.solve_tridiagonal(line)
        else:
            points_kernel.solve_with_junctions(line)
        if not step_kernel.sort_slack(line):
            break
    if junctions is not None:
        points_kernel.move_junctions(line)
    step_kernel.move(line)


@fast_internal
def advance(line: Any, junctions: bool | None, steps: int) -> None:
    """Take the steps to each fairlead's target, along the cubic that meets its position and velocity at both ends."""
    interval = steps * line.step
    for count in range(2, steps + 2):
        s = count / steps
        of_target, of_first, of_last = s * s * (3 - 2 * s), interval * s * (1 - s) ** 2, interval * s * s * (s - 1)
        for k in range(line.count_of_fairleads):
            one = line.fairleads[k]
            node = line.ends[one.end].node
            here = line.x[node], line.y[node], line.z[node]
            for axis in range(3):
                there = one.position[axis] + of_target * (one.target[axis] - one.position[axis])
                there += of_first * one.velocity[axis] + of_last * one.target_velocity[axis]
                one.next[axis] = (there - here[axis]) / line.step
        _step(line, junctions)
    for k in range(line.count_of_fairleads):
        one = line.fairleads[k]
        for axis in range(3):
            one.position[axis], one.velocity[axis] = one.target[axis], one.target_velocity[axis]


@fast_internal
def set_current(line: Any, current: complex) -> None:
    """Give each node the water's velocity at its depth: the line's `profile` times a current, as x + i y."""
    for i in range(line.count_of_elements + 1):
        level = (LEVELS - 1) * (1 - line.z[i] / line.bed)
        level = min(level, LEVELS - 1.000001) if level > 0 else 0.0
        row = int(level)
        x = line.profile[row, 0] + (level - row) * (line.profile[row + 1, 0] - line.profile[row, 0])
        y = line.profile[row, 1] + (level - row) * (line.profile[row + 1, 1] - line.profile[row, 1])
        line.ux[i], line.uy[i] = x * current.real - y * current.imag, x * current.imag + y * current.real
    line.has_current = current != 0


@fast_compiled
def follow(
    lines: Any,
    junctions: bool | None,
    steps: int,
    motion: tuple[Floats, Floats, Complexes],
    buoyant: Integers,
    results: tuple[Floats, Mask],
) -> None:
    """Lead the fairleads of `lines[0]` through samples that are `steps` apart.

    `motion` has their positions [m] and velocities [m/s], (samples, fairleads, 3), and the current of each sample.
    `results` receive the tension (samples, ends) [N] at both ends of each segment, and whether one of the `buoyant`
    nodes is above the water.
    """
    line, (positions, velocities, currents), (tensions, surfaced) = lines[0], motion, results
    for sample in range(len(positions)):
        for k in range(line.count_of_fairleads):
            for axis in range(3):
                line.fairleads[k].target[axis] = positions[sample, k, axis]
                line.fairleads[k].target_velocity[axis] = velocities[sample, k, axis]
        if line.has_current or currents[sample] != 0:
            set_current(line, currents[sample])
        advance(line, junctions, steps)
        for k in range(tensions.shape[1]):
            fx, fy, fz = points_kernel.end_force(line, line.ends[k], 1.0)
            tensions[sample, k] = math.sqrt(fx * fx + fy * fy + fz * fz)
        for node in buoyant:
            surfaced[sample] |= line.z[node] > 0


@fast_compiled
def settle(lines: Any, junctions: bool | None, current: complex, decay_time: float, speed: float, most: int) -> None:
    """Hold the fairleads still, and damp all motion with a time constant [s] until it stays below a speed [m/s].

    Rope keeps to its static curve meanwhile. It stops after the `most` steps in any case.
    """
    line, calm = lines[0], 0
    factor, sag_share = math.exp(-line.step / decay_time), line.sag_share
    line.sag_share, line.is_settling = 1 - factor, True
    one = min(most, 1)  # not a literal, for which Numba would compile the whole step again
    for count in range(most):
        if count % _SLOW_EVERY == 0:
            set_current(line, current)
        fastest = 0.0
        advance(line, junctions, one)
        for i in range(line.count_of_elements + 1):
            line.vx[i], line.vy[i], line.vz[i] = factor * line.vx[i], factor * line.vy[i], factor * line.vz[i]
            fastest = max(fastest, abs(line.vx[i]) + abs(line.vy[i]) + abs(line.vz[i]))
        calm = calm + 1 if fastest < speed else 0
        if calm * line.step > 2 * decay_time:
            break
    line.sag_share, line.is_settling, line.age, line.count_of_steps = sag_share, False, math.inf, 0
    creep(line, one)
