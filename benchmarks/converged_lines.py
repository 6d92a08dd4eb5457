"""The converged reference that the tests use, and their intervals without a current, for the benchmarks too."""

import runpy
from pathlib import Path

_SUPPORT = runpy.run_path(str(Path(__file__).parents[1] / "tests/support.py"))
converged, in_still_water = _SUPPORT["converged"], _SUPPORT["in_still_water"]
