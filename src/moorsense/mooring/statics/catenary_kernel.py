"""The elastic catenary of a composite line over a flat seabed, compiled.

The arc length s [m] runs from the anchor, unstretched. W(s) [N] is the weight in water of everything before s, with
clump weights and buoys. Wherever the line hangs free, its horizontal tension H is constant and its vertical tension is
V = W(s) - level, where `level` is the weight that the seabed and the anchor carry. Given H and the level at the
fairlead, the shape follows in closed form. The fairlead's height falls as the level rises and its distance grows with
H, so two nested bracketed searches always converge.

`pieces` has a row for each uniform piece of line. `spans` receives a row for each part that hangs free or lies on the
seabed, from the fairlead down. The equations of one piece are those of the reference.

References
----------
Jonkman, J. M. (2007). Dynamics modeling and loads analysis of an offshore floating wind turbine. NREL/TP-500-41958.
"""

import math

import numpy as np

from moorsense.arrays import Floats
from moorsense.compiling import compiled, internal

START, END, WEIGHT, STIFFNESS, WEIGHT_BEFORE, TABLE = range(6)
"""The columns of `pieces`: the arcs [m] of its ends, its weight in water [N/m], its EA [N], and W [N] at its start.

A nonlinear piece goes on with pairs of a strain and its tension [N], and then with zeros.
"""
HORIZONTAL, LEVEL, GROUNDED = range(2, 5)
"""The columns of `spans` after START and END: H [N], the level [N], and 1 if the span lies on the seabed."""

_MAX_ITERATIONS = 200
"""The most steps of a search. Every other one bisects, so this narrows any bracket to rounding error."""
_JUST_CLEAR = 1e-9
"""The height of an end that lies on the seabed, as a share of the length. At 0 the level would be left open."""
_Search = tuple[float, float, float, float, int]
"""The state of a root search: its bracket, its last point and residual, and the steps taken."""


@internal
def _secant_step(search: _Search, x: float, residual: float, nudge: float) -> tuple[_Search, float]:
    """Take one secant step towards the root of a rising function, or bisect where that would leave the bracket."""
    low, high, last, last_residual, count = search
    if residual < 0:
        low = x
    else:
        high = x
    guess = x - (residual * (x - last) / (residual - last_residual) if count else math.copysign(nudge, residual))
    if not low < guess < high or (count > 8 and count % 2 == 1):
        guess = 0.5 * (low + high)
    return (low, high, x, residual, count + 1), guess


@internal
def _weight_to(piece: Floats, arc: float) -> float:
    """Return W [N] at an arc [m] within a piece."""
    return piece[WEIGHT_BEFORE] + piece[WEIGHT] * (arc - piece[START])


@internal
def _secant_stiffness(piece: Floats, horizontal: float, vertical: float) -> float:
    """Return a piece's tension over its strain [N], at a mean tension with these components [N]."""
    if len(piece) == TABLE or piece[TABLE] == 0:
        return piece[STIFFNESS]
    tension, column = math.sqrt(horizontal**2 + vertical**2), TABLE
    while column + 2 < len(piece) and piece[column + 2] > 0 and piece[column + 1] < tension:
        column += 2
    if column == TABLE:
        return piece[TABLE + 1] / piece[TABLE]
    compliance = (piece[column] - piece[column - 2]) / (piece[column + 1] - piece[column - 1])
    return tension / (piece[column] + compliance * (tension - piece[column + 1]))


@internal
def _catenary_rise(length: float, horizontal: float, lower: float, upper: float, stiffness: float) -> float:
    """Return the height [m] that a hanging piece gains between the vertical tensions `lower` and `upper` [N].

    This is (T2 - T1) / w + (V2^2 - V1^2) / (2 w EA), with T = sqrt(H^2 + V^2), in a form that holds at w = 0.
    """
    tensions = math.sqrt(horizontal**2 + lower**2) + math.sqrt(horizontal**2 + upper**2)
    return length * (lower + upper) * (1 / tensions + 0.5 / stiffness)


@internal
def _rise(pieces: Floats, start: float, end: float, horizontal: float, level: float) -> tuple[float, float, float]:
    """Return the height [m] that a hanging span gains, and the height and the arc [m] of its lowest point."""
    height, lowest, lowest_arc = 0.0, 0.0, start
    for piece in pieces:
        first, last = max(start, piece[START]), min(end, piece[END])
        if first >= last:
            continue
        lower, upper = _weight_to(piece, first) - level, _weight_to(piece, last) - level
        stiffness = _secant_stiffness(piece, horizontal, 0.5 * (lower + upper))
        if lower < 0 < upper:
            falling = -lower / piece[WEIGHT]
            sag = height + _catenary_rise(falling, horizontal, lower, 0.0, stiffness)
            if sag < lowest:
                lowest, lowest_arc = sag, first + falling
        height += _catenary_rise(last - first, horizontal, lower, upper, stiffness)
        if height < lowest:
            lowest, lowest_arc = height, last
    return height, lowest, lowest_arc


@internal
def _catenary_run(length: float, horizontal: float, lower: float, upper: float, stiffness: float) -> float:
    """Return the horizontal distance [m] of a hanging piece: H / w (asinh(V2 / H) - asinh(V1 / H)) + H L / EA."""
    middle = math.sqrt(horizontal**2 + 0.25 * (lower + upper) ** 2)
    if abs(upper - lower) < 1e-5 * middle:
        rigid = 1 / middle
    else:
        rigid = (math.asinh(upper / horizontal) - math.asinh(lower / horizontal)) / (upper - lower)
    return length * horizontal * (rigid + 1 / stiffness)


@internal
def _grounded_run(length: float, lower: float, upper: float, stiffness: float) -> float:
    """Return the stretched length [m] of a piece on the seabed, where friction may take up all of the tension."""
    if upper <= 0:
        return length
    mean = 0.5 * (lower + upper) if lower >= 0 else 0.5 * upper**2 / (upper - lower)
    return length * (1 + mean / stiffness)


@internal
def _run(pieces: Floats, span: Floats, end: float, friction: float) -> float:
    """Return the horizontal distance [m] that a span covers from its start to the arc `end` [m]."""
    distance = 0.0
    for piece in pieces:
        first, last = max(span[START], piece[START]), min(end, piece[END])
        if first >= last:
            continue
        lower, upper = _weight_to(piece, first) - span[LEVEL], _weight_to(piece, last) - span[LEVEL]
        horizontal = span[HORIZONTAL]
        if span[GROUNDED]:
            lower, upper = horizontal + friction * lower, horizontal + friction * upper
            distance += _grounded_run(last - first, lower, upper, _secant_stiffness(piece, upper, 0.0))
        else:
            stiffness = _secant_stiffness(piece, horizontal, 0.5 * (lower + upper))
            distance += _catenary_run(last - first, horizontal, lower, upper, stiffness)
    return distance


@internal
def _force_range(pieces: Floats) -> tuple[float, float]:
    """Return a tension [N] that counts as zero, and one that lies beyond any solution."""
    weight, softest, stiffest = 0.0, math.inf, 0.0
    for piece in pieces:
        weight = max(weight, abs(piece[WEIGHT_BEFORE]))
        softest, stiffest = min(softest, piece[STIFFNESS]), max(stiffest, piece[STIFFNESS])
    weight += abs(_weight_to(pieces[-1], pieces[-1, END]))
    return 1e-7 * weight + 1e-15 * softest, 1e3 * (weight + stiffest)


@internal
def _arch(
    pieces: Floats, lifted: float, end: float, clearance: float, friction: float, top: Floats, span: Floats
) -> None:
    """Fill `span` with the arch that keeps the arc `lifted` off the seabed and is down again by `end`."""
    least, most = _force_range(pieces)
    level = top[LEVEL]
    search = (-most, most, 0.0, 0.0, 0)
    for _ in range(_MAX_ITERATIONS):
        horizontal = max(top[HORIZONTAL] - friction * max(top[LEVEL] - level, 0.0), least)
        height, lowest, lift_off = _rise(pieces, 0.0, lifted, horizontal, level)
        if lowest >= -clearance:
            lowest, lift_off = -clearance, 0.0
        _, descent, landing = _rise(pieces, lifted, end, horizontal, level)
        span[START], span[END], span[HORIZONTAL], span[LEVEL] = lift_off, landing, horizontal, level
        span[GROUNDED] = False
        residual = -descent - (height - lowest)
        search, guess = _secant_step(search, level, residual, 1e5 * least)
        if abs(residual) < 1e-12 * end or guess == level:
            return
        level = guess


@internal
def _lay_out(
    pieces: Floats, lifted: Floats, clearance: float, friction: float, horizontal: float, level: float, spans: Floats
) -> int:
    """Divide the line into free and grounded spans, and count them."""
    length = pieces[-1, END]
    _, lowest, end = _rise(pieces, 0.0, length, horizontal, level)
    if lowest >= -clearance:
        end = 0.0
    for span in spans:
        span[HORIZONTAL], span[LEVEL] = horizontal, level
    spans[0, START], spans[0, END], spans[0, GROUNDED] = end, length, False
    count = 1
    for arc in lifted[::-1]:
        if arc < end:
            arch = spans[count + 1]
            _arch(pieces, arc, end, clearance, friction, spans[0], arch)
            spans[count, START], spans[count, END], spans[count, GROUNDED] = arch[END], end, True
            end = arch[START]
            count += 2
    if end > 0:
        spans[count, START], spans[count, END], spans[count, GROUNDED] = 0.0, end, True
        count += 1
    return count


@internal
def _level_for_height(
    pieces: Floats, clearance: float, horizontal: float, height: float, level: float, least: float, most: float
) -> float:
    """Find the level [N] that puts the fairlead at `height` [m] above the seabed, for a given H [N]."""
    length = pieces[-1, END]
    search = (-most, most, 0.0, 0.0, 0)
    for _ in range(_MAX_ITERATIONS):
        rise, lowest, _ = _rise(pieces, 0.0, length, horizontal, level)
        residual = height - (rise + max(clearance, -lowest))
        search, guess = _secant_step(search, level, residual, 1e3 * least)
        if abs(residual) < 1e-13 * length or guess == level:
            break
        level = guess
    return level


@internal
def _solve(
    pieces: Floats, lifted: Floats, clearance: float, friction: float, distance: float, height: float, spans: Floats
) -> int:
    """Find the spans that put the fairlead at (distance, height), starting from those already there."""
    least, most = _force_range(pieces)
    slack = math.log(least)
    x, level = math.log(max(spans[0, HORIZONTAL] or 1e6 * least, least)), spans[0, LEVEL]
    search = (slack - 1, math.log(most), 0.0, 0.0, 0)
    for _ in range(_MAX_ITERATIONS):
        horizontal = math.exp(x)
        level = _level_for_height(pieces, clearance, horizontal, height, level, least, most)
        count = _lay_out(pieces, lifted, clearance, friction, horizontal, level, spans)
        residual = -distance
        for span in spans[:count]:
            residual += _run(pieces, span, span[END], friction)
        search, guess = _secant_step(search, x, residual, 1e-3)
        if abs(residual) < 1e-11 * pieces[-1, END] or guess == x or (x <= slack and residual > 0):
            break
        x = guess
    return count


@internal
def _span_at(spans: Floats, arc: float) -> int:
    index = 0
    while index < len(spans) - 1 and arc < spans[index, START]:
        index += 1
    return index


@internal
def _tension(piece: Floats, spans: Floats, arc: float, friction: float) -> float:
    inside = arc + 1e-9 * (0.5 * (piece[START] + piece[END]) - arc)  # the piece's own side of a joint
    span = spans[_span_at(spans, inside)]
    weight = _weight_to(piece, arc) - span[LEVEL]
    if span[GROUNDED]:
        return max(span[HORIZONTAL] + friction * weight, 0.0)
    return math.hypot(span[HORIZONTAL], weight)


@internal
def _point(pieces: Floats, spans: Floats, clearance: float, friction: float, arc: float) -> tuple[float, float]:
    """Return the distance from the anchor [m] and the height above the seabed [m] of the line at an arc [m]."""
    index = _span_at(spans, arc)
    span = spans[index]
    distance = _run(pieces, span, arc, friction)
    for below in spans[index + 1 :]:
        distance += _run(pieces, below, below[END], friction)
    if span[GROUNDED]:
        return distance, 0.0
    base = clearance if span[START] == 0 else 0.0
    return distance, base + _rise(pieces, span[START], arc, span[HORIZONTAL], span[LEVEL])[0]


def new_workspace(lifted: Floats) -> Floats:
    """Return the spans that a catenary is solved in. They keep each solution as the start of the next search."""
    return np.zeros((2 * len(lifted) + 2, 5))


@internal
def _clear_of_the_seabed(pieces: Floats, lifted: Floats, clearance: float, height: float) -> tuple[float, float]:
    """Return the heights [m] of both ends, with one that may lift taken as just clear of the seabed."""
    least = _JUST_CLEAR * pieces[-1, END]
    return max(clearance, least if len(lifted) and lifted[0] == 0 else 0.0), max(height, least)


@internal
def end_pulls(
    pieces: Floats, lifted: Floats, clearance: float, friction: float, distance: float, height: float, workspace: Floats
) -> tuple[float, float, float, float]:
    """Return the forces [N] on the start and then on the far end, each towards the other end and upwards."""
    clearance, height = _clear_of_the_seabed(pieces, lifted, clearance, height)
    lowest = workspace[_solve(pieces, lifted, clearance, friction, distance, height, workspace) - 1]
    horizontal, vertical = lowest[HORIZONTAL], -lowest[LEVEL]
    if lowest[GROUNDED]:
        horizontal, vertical = max(horizontal + friction * vertical, 0.0), 0.0
    return horizontal, vertical, workspace[0, HORIZONTAL], workspace[0, LEVEL] - _weight_to(pieces[-1], pieces[-1, END])


@compiled
def equilibria(
    pieces: Floats,
    lifted: Floats,
    friction: float,
    fairleads: Floats,
    arcs: Floats,
    workspace: Floats,
    results: tuple[Floats, Floats, Floats],
) -> None:
    """Solve the catenary for a series of fairlead positions.

    Parameters
    ----------
    pieces : ndarray, shape (pieces, columns)
        The line, in the columns from START on.
    lifted : ndarray
        A rising arc [m] in each part that cannot rest on the seabed.
    friction : float
        The Coulomb coefficient along the line.
    fairleads : ndarray, shape (samples, 3)
        The anchor's height above the seabed, and the fairlead's distance from it and height above the seabed [m].
    arcs : ndarray
        The arcs [m] whose positions are wanted.
    workspace : ndarray
        From `new_workspace`.
    results : tuple of ndarray
        They receive the tension (samples, pieces, 2) [N] at both ends of each piece; the force (samples, 2) [N] on the
        fairlead, towards the anchor and upwards; and the distance and height (samples, arcs, 2) [m] of the arcs. A
        slack line is laid out straight, so it overshoots its fairlead.
    """
    tensions, pulls, positions = results
    for i in range(len(fairleads)):
        clearance, height = _clear_of_the_seabed(pieces, lifted, fairleads[i, 0], fairleads[i, 2])
        spans = workspace[: _solve(pieces, lifted, clearance, friction, fairleads[i, 1], height, workspace)]
        pulls[i, 0], pulls[i, 1] = spans[0, HORIZONTAL], spans[0, LEVEL] - _weight_to(pieces[-1], pieces[-1, END])
        for j in range(len(pieces)):
            piece = pieces[j]
            tensions[i, j, 0] = _tension(piece, spans, piece[START], friction)
            tensions[i, j, 1] = _tension(piece, spans, piece[END], friction)
        for j in range(len(arcs)):
            positions[i, j, 0], positions[i, j, 1] = _point(pieces, spans, clearance, friction, arcs[j])
