"""Keep the inversion's linear algebra on one thread."""

from contextlib import AbstractContextManager
from functools import cache

import scipy.linalg  # noqa: F401, since only a library that is loaded can be limited
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[object]:
    """Return a context in which NumPy and SciPy use one thread.

    The matrices here are too small to share out. On a busy computer, threads spend most of their time waiting.
    """
    return _controller().limit(limits=1, user_api="blas")
