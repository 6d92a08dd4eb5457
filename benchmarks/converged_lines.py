"""The converged reference that the tests use, for the benchmarks too."""

import runpy
from pathlib import Path

converged = runpy.run_path(str(Path(__file__).parents[1] / "tests/support.py"))["converged"]
