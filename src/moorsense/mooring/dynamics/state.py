"""The state of a network of dynamic lines, as the compiled kernels hold it.

A network is one NumPy record whose fields are arrays of fixed size. Every field then lies at an offset that is known
when compiling, so LLVM can prove that they do not overlap, and turns each loop into plain SIMD.

Element i joins nodes i and i + 1. A network's strands stand one after another, each parted from the next by an element
that carries nothing. The end nodes of a strand are held: they move with an anchor, a fairlead or a junction. Node 0 is
at an anchor. Loops run to a multiple of LANES, over padding that likewise carries nothing.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from moorsense.mooring.description import MAX_ELEMENTS
from moorsense.mooring.line_types import MAX_TABLE_ROWS

LANES = 8
"""The double-precision numbers in a 512-bit SIMD register."""
CAPACITY = MAX_ELEMENTS + 2 * LANES
"""The length of each array. It is no power of two, whose rows would share cache sets."""
MAX_FAIRLEADS, MAX_JUNCTIONS, MAX_PARTS = 32, 16, 128
"""The most that a network has of each. Parts are segments, attachments or ends at junctions. Our own ample limits."""
LEVELS = 129
"""The evenly spaced levels of a current's profile, from the seabed to the surface."""

_ELEMENT_FIELDS = (
    *("ex", "ey", "ez"),  # its direction
    *("length", "inverse_length"),  # m, 1/m
    *("stretch", "earlier_stretch"),  # m beyond `relaxed`, now and a step ago. A slack element has none
    *("unstretched", "trimmed", "relaxed"),  # m at no tension: as made, with the mesh's trim, and with creep and sag
    *("compliance", "damping"),  # m/N, N s/m
    *("lead", "lag", "inverse_lead"),  # the weights of its next and its last stretch in its tension, and 1 / (lead dt)
    *("fx", "fy", "fz", "tension"),  # N: its pull on the node before it, and the size of that
    *("is_real", "is_taut"),  # 1 or 0
    *("mean_strain", "creep", "creep_step"),  # see `material_kernel.creep`
    *("sag", "sagging"),  # m for each unit of its nodes' `bend`, and m: see `step_kernel.measure`
    *("stiffest", "bracing", "across_x", "across_y", "across_z"),  # N/m, N s/m, N: see `stiffen`
    *("diagonal", "residual", "of_junctions"),  # its row in the equations for the tensions
    *("lower", "upper", "right"),  # the same, scaled
)
_NODE_FIELDS = (
    *("x", "y", "z"),  # m
    *("vx", "vy", "vz"),  # m/s over the last step
    *("dx", "dy", "dz"),  # m/s: their change at the last step
    *("wx", "wy", "wz"),  # m/s over the next step, if the tensions stayed as they are
    *("ux", "uy", "uz", "surface"),  # m/s of the water, and its elevation in m
    *("px", "py", "pz", "weight"),  # N: the weight in water and other loads that do not depend on this step
    *("is_free", "normal_mass", "axial_kick"),  # 1 or 0; kg with added mass; s/kg, the time step over that
    *("normal_drag", "axial_drag", "displaced"),  # kg/m, kg/m; kg of water that waves accelerate, with added mass
    *("tx", "ty", "tz"),  # the sum of its two elements' directions
    *("kick", "extra_kick"),  # s/kg: its mobility is kick I + extra_kick t t'
    *("own", "coupling"),  # s/kg: what it adds to the diagonal of each of its elements, and between them
    *("bed_share", "bed_curvature", "bed_reach"),  # N, 1/(N m), 1/m: see `_touchdown_support`
    *("bed_stiffness", "bed_damping", "bed_response", "support"),  # N/m, N s/m, a factor, and the seabed's force in N
    *("bend", "is_smooth"),  # the square of the angle between its elements; 0 where the line has a true kink
    *("determinant", "forward", "change"),  # the tridiagonal solution for the element before it
)
_PLACE = [("node", np.int64), ("element", np.int64), ("sense", np.float64)]
SEGMENT_END = np.dtype(
    [*_PLACE, *((name, np.float64) for name in ("weight", "normal_drag", "axial_drag", "normal_mass", "axial_mass"))]
)
"""The half element at one end of a segment. Its `sense` is 1 at the segment's start, and -1 at its end."""
ATTACHMENT = np.dtype(
    [("node", np.int64), ("force", np.float64, (3,))]
    + [(name, np.float64) for name in ("mass", "drag", "buoyancy", "height")]
)
"""A clump, buoy or force, in SI units."""
FAIRLEAD = np.dtype(
    [(name, np.int64) for name in ("end", "first_element")]
    + [(name, np.float64, (3,)) for name in ("position", "velocity", "target", "target_velocity", "next")]
)
"""A fairlead: its `SEGMENT_END`, the first element of its strand, and the two samples between which it moves."""
JUNCTION = np.dtype([("attachment", ATTACHMENT), ("bed_stiffness", np.float64), ("bed_damping", np.float64)])
"""A point at which strands meet. Its attachment has the node of one of them."""
ROPE = np.dtype(
    [(name, np.int64) for name in ("first", "end", "rows")]
    + [(name, np.float64) for name in ("dynamic", "per_load", "rate")]
    + [(name, np.float64, (MAX_TABLE_ROWS + 1,)) for name in ("strain", "tension")]
)
"""The elements of a segment that creeps or is nonlinear: its dynamic EA [N], its rate of creep [1/s], and its curve."""
_COUNTS = ("elements", "steps", "fairleads", "junctions", "junction_ends", "attachments", "ropes")
_SWITCHES = ("is_nonlinear", "has_current", "is_settling")
_SCALARS = ("step", "age", "bed", "axial_friction", "lateral_friction", "slip_speed", "sag_share", "least_damping")
_FIELDS = (
    [(name, np.float64, (CAPACITY,)) for name in _ELEMENT_FIELDS]
    + [("spacer", np.float64, (LANES - 1,))]  # aligns node 1, where the loops over nodes begin
    + [(name, np.float64, (CAPACITY,)) for name in _NODE_FIELDS]
    + [(name, np.float64) for name in _SCALARS]
    + [(f"count_of_{name}", np.int64) for name in _COUNTS]
    + [(name, np.int64) for name in _SWITCHES]
    + [("fairleads", FAIRLEAD, (MAX_FAIRLEADS,)), ("ends", SEGMENT_END, (2 * MAX_PARTS,))]
    + [("profile", np.float64, (LEVELS, 2)), ("attachments", ATTACHMENT, (MAX_PARTS,))]
    + [("ropes", ROPE, (MAX_PARTS,)), ("junctions", JUNCTION, (MAX_JUNCTIONS,))]
    + [("junction_ends", np.int64, (MAX_PARTS, 2))]  # each one's SEGMENT_END and junction
    + [("junction_mass", np.float64, (3 * MAX_JUNCTIONS,)), ("junction_change", np.float64, (3 * MAX_JUNCTIONS,))]
    + [("junction_matrix", np.float64, (3 * MAX_JUNCTIONS, 3 * MAX_JUNCTIONS + 1))]
)
NETWORK = np.dtype([*_FIELDS, ("padding", np.uint8, (-np.dtype(_FIELDS).itemsize % 64,))], align=True)
"""The state of one network, padded to whole cache lines."""


def empty_networks(count: int) -> NDArray[Any]:
    """Allocate the states of `count` networks, aligned to cache lines so that no SIMD load straddles two."""
    size = count * NETWORK.itemsize
    memory = np.zeros(size + 64, np.uint8)
    skip = -memory.ctypes.data % 64
    return memory[skip : skip + size].view(NETWORK)
