"""The forces at the points of a dynamic network, compiled: at the ends of segments, on attachments and at junctions."""

import math
from typing import Any

from moorsense.arrays import Floats
from moorsense.compiling import Vector, fast_compiled, fast_internal, solve_in_place
from moorsense.mooring.dynamics.step_kernel import LEAST_MASS, solve_tridiagonal


@fast_internal
def end_force(line: Any, end: Any, inertia: float) -> Vector:
    """Return the force [N] of a segment on its end node: its element's tension, and the loads on half of that element.

    After a step, `inertia` is 1. Before one it is 0, which leaves the inertia out.
    """
    node, i, half = end.node, end.element, 0.5 - inertia
    ax, ay, az, ex, ey, ez = line.dx[node], line.dy[node], line.dz[node], line.ex[i], line.ey[i], line.ez[i]
    vx, vy = line.vx[node] + half * ax - line.ux[node], line.vy[node] + half * ay - line.uy[node]
    vz, rate = line.vz[node] + half * az - line.uz[node], inertia / line.step
    along = vx * ex + vy * ey + vz * ez
    drag = end.normal_drag * math.sqrt(max(vx * vx + vy * vy + vz * vz - along * along, 0.0))
    axial = end.sense * line.tension[i] + (drag - end.axial_drag * abs(along)) * along
    axial += (end.normal_mass - end.axial_mass) * rate * (ax * ex + ay * ey + az * ez)
    mass = end.normal_mass * rate
    fz = axial * ez - drag * vz - mass * az - end.weight
    if inertia and line.z[node] <= (1 - 1e-5) * line.bed:
        fz = max(fz, 0.0)
    return axial * ex - drag * vx - mass * ax, axial * ey - drag * vy - mass * ay, fz


@fast_compiled
def end_forces(lines: Any, forces: Floats) -> None:
    """Fill in the force (ends, 3) [N] of each segment of `lines[0]` on its start and its end."""
    for k in range(len(forces)):
        forces[k, 0], forces[k, 1], forces[k, 2] = end_force(lines[0], lines[0].ends[k], 1.0)


@fast_internal
def _attachment_force(line: Any, body: Any, mass: float) -> Vector:
    """Return the force [N] on an attachment, whose node has this mass [kg].

    A buoy loses its buoyancy as it leaves the water. That and the drag are taken half a step ahead, which is stable.
    """
    i, step = body.node, line.step
    vx, vy, vz = line.vx[i] - line.ux[i], line.vy[i] - line.uy[i], line.vz[i] - line.uz[i]
    emerged = min(max((line.z[i] - line.surface[i]) / body.height + 0.5, 0.0), 1.0)
    drag = (1 - emerged) * body.drag * math.sqrt(vx * vx + vy * vy + vz * vz)
    drag /= 1 + drag * step / mass
    return body.force[0] - drag * vx, body.force[1] - drag * vy, body.force[2] - drag * vz - emerged * body.buoyancy


@fast_internal
def load_attachments(line: Any, sense: float) -> None:
    """Add the attachments' forces to their nodes' loads. With a `sense` of -1, take the same off again."""
    for k in range(line.count_of_attachments):
        body = line.attachments[k]
        fx, fy, fz = _attachment_force(line, body, line.normal_mass[body.node])
        line.px[body.node] += sense * fx
        line.py[body.node] += sense * fy
        line.pz[body.node] += sense * fz


@fast_internal
def move_junctions(line: Any) -> None:
    """Add `junction_change` [m/s] to the next velocity of each strand's end at a junction."""
    for k in range(line.count_of_junction_ends):
        node, j = line.ends[line.junction_ends[k, 0]].node, 3 * line.junction_ends[k, 1]
        line.wx[node] += line.junction_change[j]
        line.wy[node] += line.junction_change[j + 1]
        line.wz[node] += line.junction_change[j + 2]


@fast_internal
def predict_junctions(line: Any) -> None:
    """Find each junction's next velocity under the last tensions, and its mass [kg] for each axis."""
    step = line.step
    for j in range(line.count_of_junctions):
        junction = line.junctions[j]
        body, node, springs = junction.attachment, junction.attachment.node, 0.0
        fx, fy, fz = _attachment_force(line, body, body.mass)
        fx, fy, fz, resistance = fx + line.px[node], fy + line.py[node], fz + line.pz[node], 0.0
        speed = math.sqrt(line.vx[node] ** 2 + line.vy[node] ** 2 + line.vz[node] ** 2)
        for k in range(line.count_of_junction_ends):
            end = line.ends[line.junction_ends[k, 0]]
            if line.junction_ends[k, 1] == j:
                pull = end_force(line, end, 0.0)
                fx, fy, fz, resistance = fx + pull[0], fy + pull[1], fz + pull[2], resistance + end.normal_drag * speed
                springs += line.tension[end.element] * line.inverse_length[end.element]
        mass = upright = max(body.mass, LEAST_MASS * step * step * springs, 4 * step * resistance)
        depth = line.bed - line.z[node] - step * line.vz[node]
        if depth > step * step * fz / mass:
            landing = junction.bed_stiffness * depth - junction.bed_damping * line.vz[node]
            fz, upright = fz + landing, mass + step * (step * junction.bed_stiffness + junction.bed_damping)
        line.junction_mass[3 * j] = line.junction_mass[3 * j + 1] = mass
        line.junction_mass[3 * j + 2] = upright
        line.junction_change[3 * j], line.junction_change[3 * j + 1] = step * fx / mass, step * fy / mass
        line.junction_change[3 * j + 2] = step * fz / upright
    move_junctions(line)


@fast_internal
def _respond(line: Any, column: int) -> None:
    """Solve for the tensions while the junctions' velocities change by `junction_change` [m/s].

    The change in the force on the junctions then goes into a column of `junction_matrix`.
    """
    size = 3 * line.count_of_junctions
    for k in range(line.count_of_junction_ends):
        line.of_junctions[line.ends[line.junction_ends[k, 0]].element] = 0.0
    for k in range(line.count_of_junction_ends):
        end, j, change = line.ends[line.junction_ends[k, 0]], 3 * line.junction_ends[k, 1], line.junction_change
        i = end.element
        rate = line.ex[i] * change[j] + line.ey[i] * change[j + 1] + line.ez[i] * change[j + 2]
        line.of_junctions[i] -= end.sense * rate
    solve_tridiagonal(line)
    for row in range(size):
        line.junction_matrix[row, column] = 0.0
    for k in range(line.count_of_junction_ends):
        end, j = line.ends[line.junction_ends[k, 0]], 3 * line.junction_ends[k, 1]
        pull = end.sense * line.change[end.element + 1]
        line.junction_matrix[j, column] += pull * line.ex[end.element]
        line.junction_matrix[j + 1, column] += pull * line.ey[end.element]
        line.junction_matrix[j + 2, column] += pull * line.ez[end.element]


@fast_internal
def solve_with_junctions(line: Any) -> None:
    """Solve for the change in the tensions, and in the junctions' velocities, by condensing the strands onto those."""
    size, matrix, change = 3 * line.count_of_junctions, line.junction_matrix, line.junction_change
    for column in range(size + 1):
        for row in range(size):
            change[row] = 1.0 if row == column else 0.0
        _respond(line, column)
    for row in range(size):
        change[row] = matrix[row, size]
        for column in range(size):
            matrix[row, column] = matrix[row, size] - matrix[row, column]
        matrix[row, row] += line.junction_mass[row] / line.step
    solve_in_place(matrix, change, size)
    _respond(line, size)
