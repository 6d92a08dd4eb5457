"""Say what each result needs of the motion, and which rows lack it. docs/assessment.md has the same table.

Every result needs motion that passes the checks. Beyond that, `NEEDS` lists the parts that must have been observed.
A result that lacks either is in doubt, and is marked. The fatigue life and the verdict on line failure are withheld.
"""

from collections.abc import Iterable
from dataclasses import replace
from enum import IntFlag, auto

import numpy as np

from moorsense.arrays import Integers
from moorsense.checks.doubts import CheckResult, Doubt
from moorsense.estimation.motion import MotionEstimate
from moorsense.estimation.observability import Part
from moorsense.integrity.failure.detector import Failure
from moorsense.records.flags import Flag


class Claim(IntFlag):
    """The results that rest on the motion. The fatigue life needs what the damage does."""

    PEAK = auto()
    DAMAGE = auto()
    OFFSET = auto()
    FAILURE = auto()

    @property
    def labels(self) -> tuple[str, ...]:
        """The results as they are written in outputs, such as ('peak', 'damage')."""
        return tuple(str(claim.name).lower() for claim in self)


_POSITION, _HEAVE_AND_TILT = slice(0, 2), slice(2, 5)
NEEDS = {
    Claim.PEAK: (Part.MEAN | Part.LOW_FREQUENCY | Part.WAVE_FREQUENCY, Part.WAVE_FREQUENCY),
    Claim.DAMAGE: (Part.LOW_FREQUENCY | Part.WAVE_FREQUENCY, Part.WAVE_FREQUENCY),
    Claim.OFFSET: (Part.MEAN | Part.LOW_FREQUENCY, Part(0)),
    Claim.FAILURE: (Part(0), Part(0)),  # the detector works out whether what was observed would show one
}
"""The parts that each result needs: of surge and sway, and of heave, roll and pitch."""
_LASTING = "input-position-shift"
"""The code of the doubt that outlasts the motion that shows it."""


def lacking(estimate: MotionEstimate) -> Integers:
    """Return the `Claim` bits (rows,) of the results that each row cannot support."""
    bits, is_partial = np.zeros(len(estimate), np.int64), estimate.flags & Flag.UNOBSERVED > 0
    for claim, (of_position, of_others) in NEEDS.items() if is_partial.any() else ():
        has_position = estimate.observed(of_position)[:, _POSITION].all(axis=1)
        bits[is_partial & ~(has_position & estimate.observed(of_others)[:, _HEAVE_AND_TILT].all(axis=1))] |= claim
    return np.where(estimate.flags & Flag.INCONSISTENT > 0, int(~Claim(0)), bits)


def is_lasting(doubt: Doubt) -> bool:
    """Tell whether a doubt holds for all later motion too, as that about a shifted position does."""
    return doubt.code == _LASTING


def with_flags(estimate: MotionEstimate, doubts: Iterable[Doubt]) -> MotionEstimate:
    """Flag the rows of an estimate that fail a check."""
    return replace(estimate, flags=estimate.flags | CheckResult(doubts=tuple(doubts)).flags(estimate.time))


def is_in_doubt(failure: Failure, doubts: Iterable[Doubt]) -> bool:
    """Tell whether the motion that raised a failure's alarm fails a check."""
    return any(one.is_inconsistent and one.start <= failure.found_at and one.end >= failure.earliest for one in doubts)
