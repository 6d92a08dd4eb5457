"""What the compiled kernels share: their compiler settings, and a small linear solver.

Python calls a `compiled` function, which Numba caches. An `internal` one is only called by other kernels, and so is
spared the wrappers that take much of a first run's time. The `fast_` kinds may reorder arithmetic, which SIMD needs.
"""

from numba import njit

from moorsense.arrays import Floats

Vector = tuple[float, float, float]
_FAST = {"contract", "reassoc", "arcp", "nsz"}
"""The fast-math flags. They leave out "nnan" and "ninf", because a run that diverges must still show it."""
compiled = njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
fast_compiled = njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, fastmath=_FAST)
internal = njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
fast_internal = njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, fastmath=_FAST)
inlined = njit(inline="always", error_model="numpy", fastmath=_FAST)


@inlined
def vector(row: Floats) -> Vector:
    """Return an array (3,) as a tuple, which Numba keeps in registers."""
    return row[0], row[1], row[2]


@internal
def solve_in_place(matrix: Floats, right: Floats, size: int) -> None:
    """Solve the first `size` rows of a positive definite system by Gauss's elimination, leaving the result in `right`.

    For a handful of unknowns, this takes far less time than a call to LAPACK, and allocates nothing.
    """
    for k in range(size):
        for i in range(k + 1, size):
            factor = matrix[i, k] / matrix[k, k]
            right[i] -= factor * right[k]
            for j in range(k + 1, size):
                matrix[i, j] -= factor * matrix[k, j]
    for k in range(size - 1, -1, -1):
        for j in range(k + 1, size):
            right[k] -= matrix[k, j] * right[j]
        right[k] /= matrix[k, k]
