"""Names for the array types in signatures. Docstrings give shapes and units."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]
