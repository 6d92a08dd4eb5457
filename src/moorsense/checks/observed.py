"""Turn what the motion estimate did not observe into doubts. These need no hydrodynamic coefficients."""

from collections.abc import Iterator

import numpy as np

from moorsense.checks.doubts import Doubt, listed
from moorsense.estimation.motion import MotionEstimate
from moorsense.estimation.observability import Observation
from moorsense.records.channels import MOTIONS

_WORDS = {
    Observation.CONSTANT: (
        "input-constant",
        "The record's {names} never change{s}, although the other motions show that {they} must. Export the measured "
        "{names}, and check that the sensor was connected.",
    ),
    Observation.HIGH_PASSED: (
        "input-high-passed",
        "The record's {names} {has} been high-passed, so the mean and the low-frequency motion were not observed. "
        "Export the {names} unfiltered, as the GNSS receiver or the sensor gives {them}.",
    ),
    Observation.DEMEANED: (
        "input-demeaned",
        "The record's {names} {has} been demeaned, so the hull's mean offset was not observed. Export the {names} "
        "from the floater's surveyed origin, without subtracting the mean.",
    ),
    Observation.NO_SENSOR: ("unobserved-motion", "No sensor measured the {names}."),
    Observation.ACCELEROMETER: (
        "unobserved-motion",
        "Only accelerometers measured the {names}, so the mean and the low-frequency motion were not observed.",
    ),
    Observation.GIVEN_AS_ZERO: (
        "unobserved-motion",
        "The {names} {was} given as zero and not measured, which is no evidence that a line is intact.",
    ),
}
"""The code and the text for each kind of observation that is not normal."""


def observation_doubts(estimate: MotionEstimate, *, is_moored: bool = True) -> Iterator[Doubt]:
    """Yield a doubt for each way in which motions were not wholly observed.

    A heave without its mean is normal, and so is any motion without its slow part on a floater that has no lines.
    """
    # A position without its mean may pass for high-passed for a while, and the reverse. The commoner is the cause.
    alike = [Observation.DEMEANED, Observation.HIGH_PASSED]
    counts = [np.count_nonzero(estimate.observations[:, :2] == kind) for kind in alike]
    rarer = alike[int(np.argmin(counts))] if all(counts) else None
    for kind, (code, words) in _WORDS.items():
        is_so = (estimate.observations == kind) & (kind is not rarer) & (is_moored or kind not in alike)
        if kind is Observation.DEMEANED:
            is_so[:, 2] = False
        if not is_so.any():
            continue
        names, time = [MOTIONS[mode] for mode in np.flatnonzero(is_so.any(axis=0))], estimate.time[is_so.any(axis=1)]
        forms = ("s", "it", "it", "has", "was") if len(names) == 1 else ("", "they", "them", "have", "were")
        text = words.format(names=listed(names), **dict(zip(("s", "they", "them", "has", "was"), forms, strict=True)))
        subject = f"{kind.name.lower()} {','.join(names)}"
        yield Doubt(code=code, start=float(time[0]), end=float(time[-1]), text=text, subject=subject)
