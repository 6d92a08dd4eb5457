"""The interface of the sea-state methods, and what each gives for one window."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from moorsense.seastate.datasets.truth import PARTS
from moorsense.seastate.directional import DirectionalSpectrum, convert_direction
from moorsense.seastate.windows import Window

MAIN = ("hs", "tp", "wave_from", "wave_relative")
"""The columns that describe the whole sea."""
INTERVAL_ENDS = tuple(f"{name}_{end}" for name in MAIN for end in ("low", "high"))
"""The columns with the ends of their prediction intervals."""
OF_PARTS = tuple(f"{part}_{name}" for part in PARTS for name in ("hs", "tp", "from", "relative"))
"""The columns that describe the wind sea and the swell."""
WIDEST = math.radians(179)
"""The largest half width [rad] of a direction's interval, so that its ends never meet."""
_BEARINGS = {f"{name}_relative": f"{name}_from" for name in ("wave", *PARTS)}
"""The compass bearing of each relative direction. The two turn opposite ways, so an interval's ends swap."""
_BEARINGS |= {"wave_relative_low": "wave_from_high", "wave_relative_high": "wave_from_low"}


@dataclass(frozen=True, kw_only=True)
class WindowEstimate:
    """The sea state that one method estimates for one window."""

    method: str
    middle: float
    """[s]: the middle of the window."""
    flags: Sequence[str]
    figures: Mapping[str, float] = field(default_factory=dict)
    """In SI, by the names of the columns. Those that cannot be given are absent or NaN."""
    spectrum: DirectionalSpectrum | None = None
    heading: float = math.nan
    """[rad]: the mean compass bearing of the bow, from which the spectrum's directions count."""
    wave_share: float = 1.0
    """The share of the motion's variance at wave frequencies that is due to waves, by a method from RAOs."""


class WindowEstimator(Protocol):
    """A sea-state method that is ready for any number of windows."""

    method: str
    modes: Sequence[int]
    """The indices of the motions that it uses."""
    needed: Sequence[int]
    """The indices of the motions that it cannot do without. For a method from RAOs, position can stand in."""

    def estimate(self, window: Window) -> WindowEstimate:
        """Estimate the sea state in one window."""


def with_bearings(figures: Mapping[str, float], heading: float) -> dict[str, float]:
    """Add the compass bearing [rad] of each relative direction, for a bow at `heading` [rad]."""
    bearings = {new: convert_direction(figures[old], heading) for old, new in _BEARINGS.items() if old in figures}
    return {**figures, **bearings}


def direction_interval(direction: float, half_width: float) -> dict[str, float]:
    """Return the ends [rad] of the prediction interval about a relative direction, by their columns' names."""
    turn = min(half_width, WIDEST)
    return {"wave_relative_low": (direction - turn) % math.tau, "wave_relative_high": (direction + turn) % math.tau}


def direction_flags(figures: Mapping[str, float]) -> list[str]:
    """Return the flag for a direction whose prediction interval is wider than a quadrant, or else none."""
    width = (figures.get("wave_relative_high", 0) - figures.get("wave_relative_low", 0)) % math.tau
    return ["uncertain-direction"] if width > math.pi / 2 else []
