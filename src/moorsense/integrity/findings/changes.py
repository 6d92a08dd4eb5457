"""Write the findings of the tracked mooring: its changes, and the current that the hull's pose shows."""

import math
from collections.abc import Iterator

import numpy as np

from moorsense.errors import argument
from moorsense.integrity.assessment import Assessment
from moorsense.integrity.findings.words import Finding, at, finding, in_case
from moorsense.tension.tracking.wording import code_of, text_of

_LISTED = 30
"""The most changes that are listed. Our own choice: summary.json has them all."""


def changes(assessment: Assessment) -> Iterator[Finding]:
    """Yield a finding for each disagreement between the measurements and the description, the mooring's first."""
    every = [(result, change) for result in assessment.cases for change in result.tracked.changes]
    for result, change in sorted(every, key=lambda pair: pair[1].sensor is not None)[:_LISTED]:
        code, where = code_of(change, result.tracked), in_case(assessment, result.case)
        text = text_of(change, result.tracked, result.case.when)
        yield finding("act" if code == "model-anchor-drag" else "look", code, text, where and f"That was found{where}")


def current(assessment: Assessment) -> Iterator[Finding]:
    """Yield the strongest current that the balance of loads shows plainly, if it shows any."""
    shown = [(r.case, own[own.is_plain]) for r in assessment.cases if (own := r.tracked.currents) is not None]
    heading = assessment.methods.floater.heading
    if heading is not None and (shown := [(case, own) for case, own in shown if len(own) > 2]):
        case, own = max(shown, key=lambda pair: np.quantile(np.abs(pair[1].velocity), 0.75))
        row = int(np.argsort(np.abs(own.velocity))[int(0.75 * (len(own) - 1))])
        speed, bearing = abs(own.velocity[row]), math.degrees(heading - np.angle(own.velocity[row])) % 360
        text = f"The hull's mean position and tilt show a current of about {speed:.1f} m/s towards {bearing:.0f} deg"
        remedy = f"If it is known, give it by {argument('with_current', flag='--current')}, to narrow the intervals"
        yield finding("result", "current", f"{text}, as {at(assessment, case, own.time[row])}", remedy)
