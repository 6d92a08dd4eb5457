"""From rows of imported coefficients to full arrays."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moorsense.arrays import Floats
from moorsense.errors import InputError

MAX_BYTES = 200_000_000
MAX_VALUES = 20_000_000


def gridded(keys: Sequence[Floats], modes: Sequence[Floats], values: NDArray[Any]) -> tuple[list[Floats], NDArray[Any]]:
    """The distinct values of each key, rising, and an array (*keys, *6) in which absent rows are NaN."""
    if any(not np.isin(mode, range(1, 7)).all() for mode in modes):
        raise InputError("it has modes other than 1 to 6. Several bodies and flexible modes are not supported")
    found = [np.unique(key, return_inverse=True) for key in keys]
    shape = (*(len(axis) for axis, _ in found), *[6] * len(modes))
    if math.prod(shape) > MAX_VALUES:
        raise InputError(f"its periods and headings make {math.prod(shape):,} values and the limit is {MAX_VALUES:,}")
    index = (*(rows for _, rows in found), *(mode.astype(int) - 1 for mode in modes))
    grid = np.full(shape, np.nan, dtype=values.dtype)
    grid[index] = values
    if (grid[index] != values).any():
        raise InputError("it gives one coefficient twice, with different values")
    return [axis for axis, _ in found], grid


def completed(grid: NDArray[Any], axes: Sequence[Floats], names: Sequence[str]) -> NDArray[Any]:
    """Modes that are absent throughout are nil. A main term that is absent only here and there is a fault."""
    absent = np.isnan(grid)
    main = np.diagonal(absent, axis1=-2, axis2=-1) if grid.ndim == len(axes) + 2 else absent
    for place in np.argwhere(main & ~main.all(axis=tuple(range(len(axes)))))[:1]:
        where = ", ".join(f"{name} {axis[i]:g}" for name, axis, i in zip(names, axes, place, strict=False))
        raise InputError(f"it lacks mode {place[-1] + 1} at {where}. Is the file cut short?")
    if main is not absent:  # a symmetric matrix may be given by one triangle
        grid = np.where(absent, grid.swapaxes(-1, -2), grid)
    return np.where(np.isnan(grid), 0, grid)
