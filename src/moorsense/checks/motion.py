"""Run all consistency checks on a motion estimate."""

from moorsense.checks.doubts import CheckResult, merged
from moorsense.checks.observed import observation_doubts
from moorsense.checks.shifts import ShiftDetector
from moorsense.estimation.motion import MotionEstimate
from moorsense.floater.description import Floater
from moorsense.floater.hydrodynamics import has_coefficients
from moorsense.records.options import ReadOptions


class MotionChecks:
    """Checks measured motion against a floater's physics. It keeps no state between calls, and can be pickled.

    Parameters
    ----------
    floater : Floater or None
        The floater. Without one, only the checks that need no coefficients are made.
    reading : ReadOptions, optional
        The options that the record was read with, which a remedy has to include.
    is_log : bool, optional
        Whether the motion was fused from a sensor log, whose remedies are fields of the floater's file. By default it
        was if the floater describes an MRU.
    """

    def __init__(
        self, floater: Floater | None, reading: ReadOptions | None = None, *, is_log: bool | None = None
    ) -> None:
        self._floater, self._reading = floater, reading or ReadOptions()
        self._is_log = bool(floater and floater.sensors.motion_unit) if is_log is None else is_log

    @property
    def not_made(self) -> str:
        """A sentence that says why the checks that need coefficients cannot be made, or "" if they can."""
        if self._floater and has_coefficients(self._floater):
            return ""
        return "The motion was not checked against RAOs and loads, since there are no hydrodynamic coefficients."

    def check(self, estimate: MotionEstimate) -> CheckResult:
        """Check a few minutes to many hours of motion."""
        shifts = ShiftDetector().push(estimate.time, estimate.measured[:, :2], is_last=True)
        doubts = [*observation_doubts(estimate), *(shift.doubt(float(estimate.time[-1])) for shift in shifts)]
        return CheckResult(doubts=merged(doubts))
