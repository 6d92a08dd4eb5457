"""Check the monitor's latest motion against the floater's physics, and keep the doubts that this raises."""

import math
from collections.abc import Iterable
from dataclasses import replace

from moorsense.checks.doubts import Doubt, merged
from moorsense.checks.motion import MotionChecks
from moorsense.estimation.motion import MotionEstimate
from moorsense.integrity.claims import is_lasting, with_flags
from moorsense.monitor.site import Site
from moorsense.monitor.storage.frames import KEPT, Recent
from moorsense.tension.fusion.records import unexplained_doubts
from moorsense.tension.tracking.tracked import TrackedMooring

_CHECKED_EVERY, _CHECKED_OVER = 300.0, 1800.0
"""[s] from one check to the next, and of the motion that each looks at. They are those of the sea state."""


class Doubts:
    """The doubts about the recent motion. One stands, and flags all new rows, until a check no longer finds it."""

    def __init__(self, site: Site, recent: Recent[MotionEstimate]) -> None:
        self._checks = MotionChecks(site.floater, site.config.reading, is_log=site.sampling.is_log, is_live=True)
        self._recent, self._checked_until = recent, 0.0
        self.not_made = self._checks.not_made
        """A sentence that says why the checks that need coefficients cannot be made, or is empty."""
        self._ended: list[Doubt] = []
        self._tracked: TrackedMooring | None = None
        self.standing: tuple[Doubt, ...] = ()
        """The most important first. Their end is infinite."""

    @property
    def all(self) -> list[Doubt]:
        """The doubts about the motion in memory, standing or not."""
        return [*self._ended, *self.standing]

    @property
    def is_due(self) -> bool:
        """Whether enough motion has come for the next check."""
        return self._recent.latest >= self._checked_until + _CHECKED_EVERY

    @property
    def fails_a_check(self) -> bool:
        """Whether the present motion fails a check."""
        return any(doubt.is_inconsistent for doubt in self.standing)

    def unexplained(self, doubts: Iterable[Doubt]) -> tuple[Doubt, ...]:
        """Return the doubts that no change of the mooring accounts for."""
        return unexplained_doubts(doubts, self._tracked) if self._tracked else tuple(doubts)

    def allow_for(self, tracked: TrackedMooring) -> None:
        """Withdraw the doubts that the tracked mooring accounts for, now and later."""
        self._tracked = tracked
        self._ended, self.standing = list(self.unexplained(self._ended)), self.unexplained(self.standing)

    def flagged(self, estimate: MotionEstimate) -> MotionEstimate:
        """Flag the rows of an estimate that fail a check."""
        return with_flags(estimate, self.all)

    def check(self) -> float:
        """Check the latest motion. Return the time [s] from which rows are newly flagged, or infinity."""
        now, before = self._recent.latest, self.all
        if now <= self._checked_until:
            return math.inf
        estimate = self._recent.between(min(self._checked_until, now - _CHECKED_OVER), math.inf)
        self._checked_until, found = now, self.unexplained(self._checks.check(estimate).doubts)
        over = [one for one in found if not is_lasting(one) and one.end < now - _CHECKED_OVER]
        present = [one for one in found if one not in over]
        keys = {(one.code, one.subject) for one in present}
        kept = [one for one in self.standing if is_lasting(one) or (one.code, one.subject) in keys]
        over += [replace(one, end=now) for one in self.standing if one not in kept]
        self._ended = [one for one in (*self._ended, *over) if one.end > now - KEPT]
        self.standing = merged([*kept, *(replace(one, end=math.inf) for one in present)])
        flagged = [(one.start, one.end) for one in before if one.is_inconsistent]
        starts = (one.start for one in found if one.is_inconsistent)
        return min((at for at in starts if not any(a <= at <= b for a, b in flagged)), default=math.inf)
