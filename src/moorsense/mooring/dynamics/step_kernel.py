"""The time step of a network of lumped-mass lines, compiled. It is explicit across the line and implicit along it.

Each node obeys (m + added mass) a = difference of tensions + weight + Morison drag + seabed, by the leapfrog scheme, in
which velocities lie half a step from positions. An element's tension is its stiffness times a weighted mean of its
stretch a step ahead, now, and a step ago. So the nodes are first moved under the last tensions, and the change in the
tensions then follows from one tridiagonal system:

    (J W J' + compliance / (lead dt)) dT = residual

J takes the nodes' velocities to the elements' rates of stretching, and W is the time step over the nodes' masses. The
axial wave therefore does not limit the step. A slack element drops out of the system. `state` names the fields.

References
----------
Hall, M. and Goupee, A. (2015). Validation of a lumped-mass mooring line model with DeepCwind semisubmersible model test
    data. Ocean Engineering 104, 590-603.
Morison, J. R., O'Brien, M. P., Johnson, J. W. and Schaaf, S. A. (1950). The force exerted by surface waves on piles.
    Petroleum Transactions, AIME 189, 149-154.
"""

import math
from typing import Any

from numba import types
from numba.extending import intrinsic

from moorsense.compiling import fast_internal, inlined
from moorsense.mooring.dynamics.state import LANES

_TINY = 1e-30
"""A squared length [m2] that keeps the direction of a collapsed element finite."""
LEAST_MASS = 0.6
"""The least mass that is stable on its own, over dt^2 times the sum of the springs on it. The limit itself is 0.5."""
_IMPLICIT_SHARE = 0.35
"""The weight of the next step in a transverse stiffness that is too high for that mass. The limit itself is 0.25."""
_ROUNDING = 0.05
"""The share of an element over which the touchdown support is rounded, so that its slope is finite and stable."""
_SHARPEST_BEND = 0.1
"""The largest squared angle [rad2] between elements that counts as curvature. Beyond it the line is slack."""
_SCALE = math.sqrt(2)
"""The diagonal of the scaled system. Its determinants then stay within 2^-500 and 2^500 for a thousand elements."""


@intrinsic
def _use_widest_vectors(typing_context: Any) -> Any:
    """Ask LLVM for 512-bit vectors in the calling function. On Intel processors it otherwise stops at 256."""

    def mark(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')  # llvmlite's own add knows no such names
        return context.get_dummy_value()

    return types.none(), mark


@inlined
def padded(line: Any) -> int:
    """Return the number of elements, rounded up to whole SIMD registers."""
    return (line.count_of_elements + LANES - 1) // LANES * LANES


@fast_internal
def measure(line: Any) -> bool:
    """Find each element's length, direction and stretch, and its pull at its last tension.

    An element is straight, and so shorter than the curved line that it stands for, by a 24th of its length times the
    square of the angle that the line turns through. That `sagging` is taken off its length at no tension.

    Tell whether any is so short or so taut that the step is too long for its transverse stiffness, T / length.
    """
    _use_widest_vectors()
    too_stiff, share = 0, line.sag_share
    for i in range(padded(line)):
        dx, dy, dz = line.x[i + 1] - line.x[i], line.y[i + 1] - line.y[i], line.z[i + 1] - line.z[i]
        length = math.sqrt(dx * dx + dy * dy + dz * dz + _TINY)
        inverse, tension = line.is_real[i] / length, line.tension[i]
        ex, ey, ez = dx * inverse, dy * inverse, dz * inverse
        line.ex[i], line.ey[i], line.ez[i], line.length[i], line.inverse_length[i] = ex, ey, ez, length, inverse
        line.fx[i], line.fy[i], line.fz[i] = tension * ex, tension * ey, tension * ez
        sagging = line.sagging[i] + share * (line.sag[i] * (line.bend[i] + line.bend[i + 1]) - line.sagging[i])
        creep = line.creep[i] + line.creep_step[i]
        line.sagging[i], line.creep[i], line.relaxed[i] = sagging, creep, line.trimmed[i] + creep - sagging
        line.earlier_stretch[i], line.stretch[i] = line.stretch[i], max(length - line.relaxed[i], 0.0)
        too_stiff += tension * inverse > line.stiffest[i]
    return too_stiff > 0


@inlined
def _touchdown_support(height: float, tension: float, share: float, curvature: float, reach: float) -> float:
    """Return what the seabed carries [N] of a node's weight, when the line touches down in the element before it.

    Near its touchdown point a line is the parabola z = w s^2 / 2T. A node at s < h along it, for elements of length h,
    has the height z and owes the seabed (w h / 2) (1 - s / h)^2. With that force, the nodes lie exactly on the
    continuous line wherever it touches down, and land without a jolt. `share` is w h / 2, `curvature` is 2 / (w h^2),
    and `reach` is 1 / h.
    """
    lifted = min(max(height, 0.0) * max(tension * curvature, reach), 1.0)
    along = (math.sqrt(lifted + _ROUNDING**2) - _ROUNDING) * (1 / (math.sqrt(1 + _ROUNDING**2) - _ROUNDING))
    return share * (1 - along) ** 2


@inlined
def _set_mobility(line: Any, i: int, kick: float, square: float, inverse_square: float) -> None:
    """Store how a node yields to its tensions, from its `kick` across the line and the square of its t."""
    extra = line.axial_kick[i] - kick
    line.kick[i], line.extra_kick[i] = kick, extra * inverse_square
    line.own[i], line.coupling[i] = kick + 0.25 * square * extra, kick * (0.5 * square - 1) + 0.25 * square * extra


@fast_internal
def predict(line: Any) -> None:
    """Find the nodes' next velocities under the last tensions, and how a change in those would move them."""
    _use_widest_vectors()
    step, bed = line.step, line.bed
    for below in range(padded(line)):
        i = below + 1
        tx, ty, tz = line.ex[below] + line.ex[i], line.ey[below] + line.ey[i], line.ez[below] + line.ez[i]
        square = tx * tx + ty * ty + tz * tz + _TINY
        inverse_square = 1 / square
        vx, vy, vz = line.vx[i] - line.ux[i], line.vy[i] - line.uy[i], line.vz[i] - line.uz[i]
        mx, my, mz = vx + 0.5 * line.dx[i], vy + 0.5 * line.dy[i], vz + 0.5 * line.dz[i]
        along = mx * tx + my * ty + mz * tz
        across = math.sqrt(max(mx * mx + my * my + mz * mz - along * along * inverse_square, 0.0))
        normal_drag, axial_kick = line.normal_drag[i] * across, line.axial_kick[i]
        kick = line.is_free[i] * step / (line.normal_mass[i] + 0.5 * step * normal_drag)
        height = line.z[i] - bed
        support = _touchdown_support(
            height, line.tension[below], line.bed_share[i], line.bed_curvature[i], line.bed_reach[i]
        )
        fx, fy = line.fx[i] - line.fx[below] + line.px[i], line.fy[i] - line.fy[below] + line.py[i]
        fz = line.fz[i] - line.fz[below] + line.pz[i] + support
        gx, gy, gz = kick * (fx - normal_drag * vx), kick * (fy - normal_drag * vy), kick * (fz - normal_drag * vz)
        axial = axial_kick * (fx * tx + fy * ty + fz * tz) - (gx * tx + gy * ty + gz * tz)
        axial = (axial - min(0.5 * axial_kick * line.axial_drag[i] * abs(along), 0.5) * along) * inverse_square
        wz = line.vz[i] + gz + axial * tz
        depth = -height - step * wz
        landing = max(line.bed_stiffness[i] * depth - line.bed_damping[i] * max(wz, -depth / step), 0.0)
        landing *= line.bed_response[i] if depth > 0 else 0.0
        line.wx[i], line.wy[i] = line.vx[i] + gx + axial * tx, line.vy[i] + gy + axial * ty
        line.wz[i], line.support[i] = wz + kick * landing, support + landing
        line.tx[i], line.ty[i], line.tz[i] = tx, ty, tz
        _set_mobility(line, i, kick, square, inverse_square)
        line.bend[i] = line.is_smooth[i] * min(4 - square, _SHARPEST_BEND)


@fast_internal
def stiffen(line: Any) -> None:
    """Take implicitly whatever transverse stiffness is too high for the step, which keeps the scheme stable.

    That puts a force across each such element, against the difference in its two nodes' accelerations.
    The forces follow by Thomas's algorithm. They leave the motion of the line as a whole, and so its mass, as it is.
    """
    count, upper, px, py, pz = line.count_of_elements, 0.0, 0.0, 0.0, 0.0
    for i in range(count):
        bracing = _IMPLICIT_SHARE * line.step * max(line.tension[i] * line.inverse_length[i] - line.stiffest[i], 0.0)
        line.bracing[i] = bracing
        if not bracing:
            line.upper[i] = line.across_x[i] = line.across_y[i] = line.across_z[i] = upper = px = py = pz = 0.0
            continue
        ax = line.wx[i + 1] - line.wx[i] - (line.vx[i + 1] - line.vx[i])
        ay = line.wy[i + 1] - line.wy[i] - (line.vy[i + 1] - line.vy[i])
        az = line.wz[i + 1] - line.wz[i] - (line.vz[i + 1] - line.vz[i])
        along, kick = ax * line.ex[i] + ay * line.ey[i] + az * line.ez[i], line.kick[i]
        scale = bracing / (1 + bracing * (kick * (1 - upper) + line.kick[i + 1]))
        px, py = scale * (ax - along * line.ex[i] + kick * px), scale * (ay - along * line.ey[i] + kick * py)
        pz, upper = scale * (az - along * line.ez[i] + kick * pz), scale * line.kick[i + 1]
        line.upper[i], line.across_x[i], line.across_y[i], line.across_z[i] = upper, px, py, pz
    px = py = pz = 0.0
    for below in range(count - 1, -1, -1):
        i, upper = below + 1, line.upper[below]
        kick, bracing = line.kick[i], line.bracing[below] + line.bracing[i]
        qx, qy = line.across_x[below] + upper * px, line.across_y[below] + upper * py
        qz = line.across_z[below] + upper * pz
        if bracing:
            line.wx[i] += kick * (px - qx)
            line.wy[i] += kick * (py - qy)
            line.wz[i] += kick * (pz - qz)
            square = line.tx[i] ** 2 + line.ty[i] ** 2 + line.tz[i] ** 2 + _TINY
            _set_mobility(line, i, kick / (1 + min(2 * kick * bracing, 2.0)), square, 1 / square)
        px, py, pz = qx, qy, qz


@fast_internal
def rub(line: Any) -> None:
    """Slow the nodes on the seabed by Coulomb friction along and across the line, viscous below the slip speed."""
    _use_widest_vectors()
    slip_speed, axial, lateral = line.slip_speed, line.axial_friction, line.lateral_friction
    for below in range(padded(line)):
        i = below + 1
        tx, ty, wx, wy = line.tx[i] + 1e-9, line.ty[i], line.wx[i], line.wy[i]
        speed, inverse_square = math.sqrt(wx * wx + wy * wy), 1 / (tx * tx + ty * ty + _TINY)
        braking, side_braking = axial * line.support[i] * line.axial_kick[i], lateral * line.support[i] * line.kick[i]
        along = (wx * tx + wy * ty) * inverse_square * (1 - braking / max(speed, slip_speed + braking))
        across = (wy * tx - wx * ty) * inverse_square * (1 - side_braking / max(speed, slip_speed + side_braking))
        line.wx[i], line.wy[i] = along * tx - across * ty, along * ty + across * tx


@fast_internal
def assemble(line: Any) -> None:
    """Set up each element's equation for the change in its tension, in m/s."""
    _use_widest_vectors()
    step = line.step
    for i in range(padded(line)):
        wx, wy, wz = line.wx[i + 1] - line.wx[i], line.wy[i + 1] - line.wy[i], line.wz[i + 1] - line.wz[i]
        length = line.length[i]
        x, y, z = length * line.ex[i] + step * wx, length * line.ey[i] + step * wy, length * line.ez[i] + step * wz
        ahead = line.is_real[i] * math.sqrt(x * x + y * y + z * z) - line.relaxed[i]
        lead, lag, compliance = line.lead[i], line.lag[i], line.compliance[i]
        stretch = lead * ahead + (1 - lead - lag) * line.stretch[i] + lag * line.earlier_stretch[i]
        line.residual[i] = (stretch - compliance * line.tension[i]) * line.inverse_lead[i]
        line.diagonal[i] = line.own[i] + line.own[i + 1] + compliance * line.inverse_lead[i] + (1 - line.is_real[i])


@fast_internal
def solve_tridiagonal(line: Any) -> None:
    """Solve for the `change` in each tension [N], given the `residual` and what `of_junctions` adds to it.

    Thomas's algorithm has a division in the chain from each row to the next. Here the chain carries the leading
    determinants instead, which takes one multiplication a row, and all divisions are made side by side.
    """
    _use_widest_vectors()
    count = padded(line)
    for i in range(count):
        scale = _SCALE * line.is_taut[i] / line.diagonal[i]
        line.lower[i], line.upper[i] = scale * line.coupling[i], scale * line.coupling[i + 1]
        slackening = _SCALE * (1 - line.is_taut[i]) * line.tension[i]
        line.right[i] = scale * (line.residual[i] + line.of_junctions[i]) - slackening
    determinant, earlier, forward, upper = 1.0, 1.0, 0.0, 0.0
    for i in range(count):
        forward = line.right[i] * determinant + line.lower[i] * forward
        earlier, determinant = determinant, _SCALE * determinant - line.lower[i] * upper * earlier
        line.determinant[i + 1], line.forward[i + 1], upper = determinant, forward, line.upper[i]
    for i in range(count):
        inverse = 1 / line.determinant[i + 1]
        line.right[i], line.upper[i] = line.forward[i + 1] * inverse, line.upper[i] * line.determinant[i] * inverse
    change = 0.0
    for i in range(count - 1, -1, -1):
        change = line.right[i] + line.upper[i] * change
        line.change[i + 1] = change


@fast_internal
def sort_slack(line: Any) -> bool:
    """Mark elements that would push as slack, and slack ones that would stretch as taut. Tell if there were any."""
    _use_widest_vectors()
    changed = 0
    for i in range(padded(line)):
        pulled = line.residual[i] + line.of_junctions[i] - line.diagonal[i] * line.change[i + 1]
        pulled += line.coupling[i] * line.change[i] + line.coupling[i + 1] * line.change[i + 2]
        was_taut, tension = line.is_taut[i], line.tension[i] + line.change[i + 1]
        is_taut = line.is_real[i] if was_taut * tension + (1 - was_taut) * pulled > 0 else 0.0
        changed += is_taut != was_taut
        line.is_taut[i] = is_taut
    return changed > 0


@fast_internal
def move(line: Any) -> None:
    """Apply the change in the tensions, and move the nodes."""
    _use_widest_vectors()
    step = line.step
    for below in range(padded(line)):
        i = below + 1
        before, after = line.change[i], line.change[i + 1]
        fx, fy = after * line.ex[i] - before * line.ex[below], after * line.ey[i] - before * line.ey[below]
        fz, kick = after * line.ez[i] - before * line.ez[below], line.kick[i]
        axial = line.extra_kick[i] * (fx * line.tx[i] + fy * line.ty[i] + fz * line.tz[i])
        vx, vy = line.wx[i] + kick * fx + axial * line.tx[i], line.wy[i] + kick * fy + axial * line.ty[i]
        vz, tension = line.wz[i] + kick * fz + axial * line.tz[i], line.tension[below] + before
        line.dx[i], line.dy[i], line.dz[i] = vx - line.vx[i], vy - line.vy[i], vz - line.vz[i]
        line.vx[i], line.vy[i], line.vz[i] = vx, vy, vz
        line.x[i] += step * vx
        line.y[i] += step * vy
        line.z[i] += step * vz
        line.tension[below] = 0.0 if tension < 0 else tension
