"""The stiffness and the creep of a dynamic line's elements, compiled. In rope, both change with the load."""

from typing import Any

from moorsense.arrays import Floats
from moorsense.compiling import fast_compiled, fast_internal

_LEAD_AND_LAG = 0.7
"""The sum of the weights of an element's next and last stretch. From 0.5 the scheme is stable at any stiffness.

Their difference is how the element's damping acts.
"""


@fast_internal
def _set_stiffness(line: Any, i: int, stiffness: float) -> None:
    """Give an element a stiffness EA [N], with the weights that its damping then calls for."""
    line.compliance[i] = line.unstretched[i] / stiffness
    difference = max(line.damping[i] * line.compliance[i], line.least_damping) / line.step
    line.lead[i], line.lag[i] = 0.5 * (_LEAD_AND_LAG + difference), 0.5 * (_LEAD_AND_LAG - difference)
    line.inverse_lead[i] = 1 / (line.lead[i] * line.step)


@fast_compiled
def set_stiffnesses(lines: Any, stiffnesses: Floats) -> None:
    """Give the elements of `lines[0]` their stiffnesses EA [N]. Those between two strands have none."""
    for i in range(len(stiffnesses)):
        if stiffnesses[i]:
            _set_stiffness(lines[0], i, stiffnesses[i])


@fast_internal
def creep(line: Any, steps: int) -> None:
    """Advance each rope by some steps as a standard linear solid: T = static(mean) + dynamic EA (strain - mean).

    The mean strain follows the strain with the rope's relaxation time. While the line is younger than that, the mean so
    far stands in for its past. A rope with no dynamic EA is always on its static curve. The creep of one step is
    applied at once, and that of several is spread over the next as many, so that it never jolts the line.
    """
    elapsed = steps * line.step
    line.age += elapsed
    for k in range(line.count_of_ropes):
        rope = line.ropes[k]
        share = 1.0 if line.is_settling else min(max(rope.rate, 1 / line.age) * elapsed, 1.0)
        for i in range(rope.first, rope.end):
            strain = max(line.length[i] - line.relaxed[i] + line.creep[i], 0.0) / line.unstretched[i]
            line.mean_strain[i] += share * (strain - line.mean_strain[i])
            mean, row = line.mean_strain[i], 1
            while row < rope.rows - 1 and rope.strain[row] < mean:
                row += 1
            slope = (rope.tension[row] - rope.tension[row - 1]) / (rope.strain[row] - rope.strain[row - 1])
            tension = rope.tension[row] + slope * (mean - rope.strain[row])
            stiffness = slope if line.is_settling else max(rope.dynamic + rope.per_load * tension, slope)
            _set_stiffness(line, i, stiffness)
            shift = line.unstretched[i] * (mean - tension / stiffness) - line.creep[i]
            line.creep_step[i] = shift / steps if steps > 1 else 0.0
            if steps == 1:
                line.creep[i] += shift
                line.relaxed[i] += shift
                line.stretch[i] = max(line.length[i] - line.relaxed[i], 0.0)
                line.earlier_stretch[i] = max(line.earlier_stretch[i] - shift, 0.0) if line.earlier_stretch[i] else 0.0
