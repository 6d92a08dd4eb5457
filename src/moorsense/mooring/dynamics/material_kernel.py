"""The length at no tension and the stiffness of a dynamic line's elements, compiled. Both change with their loads.

An element is straight, and so shorter than the curved line that it stands for, by a 24th of its length times the square
of the angle that the line turns through. That is its `sagging`. Rope adds its `creep`, and `trim` makes up whatever
else would keep the tension at rest from that of the continuous line.
"""

from typing import Any

from moorsense.arrays import Floats
from moorsense.mooring.compiling import compiled
from moorsense.mooring.dynamics.step_kernel import padded

_LEAD_AND_LAG = 0.7
"""The sum of the weights of an element's next and last stretch. From 0.5 the scheme is stable at any stiffness.

Their difference is how the element's damping acts.
"""


@compiled
def _set_stiffness(line: Any, i: int, stiffness: float) -> None:
    """Give an element a stiffness EA [N], with the weights that its damping then calls for."""
    line.compliance[i] = line.unstretched[i] / stiffness
    difference = max(line.damping[i] * line.compliance[i], line.least_damping) / line.step
    line.lead[i], line.lag[i] = 0.5 * (_LEAD_AND_LAG + difference), 0.5 * (_LEAD_AND_LAG - difference)
    line.inverse_lead[i] = 1 / (line.lead[i] * line.step)


@compiled
def set_stiffnesses(lines: Any, stiffnesses: Floats) -> None:
    """Give the elements of `lines[0]` their stiffnesses EA [N]. Those between two strands have none."""
    for i in range(len(stiffnesses)):
        if stiffnesses[i]:
            _set_stiffness(lines[0], i, stiffnesses[i])


@compiled
def _creep(line: Any, rope: Any, share: float) -> None:
    """Advance a rope as a standard linear solid, T = static(mean strain) + dynamic EA (strain - mean strain).

    The mean strain goes this share of the way to the present one. A rope with no dynamic EA is on its static curve.
    """
    for i in range(rope.first, rope.end):
        strain = max(line.length[i] + line.sagging[i] - line.trim[i], line.unstretched[i]) / line.unstretched[i] - 1
        line.mean_strain[i] += share * (strain - line.mean_strain[i])
        mean, row = line.mean_strain[i], 1
        while row < rope.rows - 1 and rope.strain[row] < mean:
            row += 1
        slope = (rope.tension[row] - rope.tension[row - 1]) / (rope.strain[row] - rope.strain[row - 1])
        tension = rope.tension[row] + slope * (mean - rope.strain[row])
        stiffness = slope if line.is_settling else max(rope.dynamic + rope.per_load * tension, slope)
        line.creep[i] = line.unstretched[i] * (mean - tension / stiffness)
        _set_stiffness(line, i, stiffness)


@compiled
def relax(line: Any, elapsed: float) -> None:
    """Let the elements sag and creep for a time [s].

    While a line is younger than a rope's relaxation time, the mean strain so far stands in for its past.
    """
    line.age += elapsed
    for k in range(line.count_of_ropes):
        rope = line.ropes[k]
        _creep(line, rope, 1.0 if line.is_settling else min(max(rope.rate, 1 / line.age) * elapsed, 1.0))
    share = min(elapsed / line.sag_time, 1.0)
    for i in range(padded(line)):
        line.sagging[i] += share * (line.sag[i] * (line.bend[i] + line.bend[i + 1]) - line.sagging[i])
        relaxed = line.unstretched[i] + line.trim[i] + line.creep[i] - line.sagging[i]
        shift, line.relaxed[i] = relaxed - line.relaxed[i], relaxed
        line.stretch[i] = max(line.length[i] - relaxed, 0.0)
        line.earlier_stretch[i] = max(line.earlier_stretch[i] - shift, 0.0) if line.earlier_stretch[i] else 0.0
