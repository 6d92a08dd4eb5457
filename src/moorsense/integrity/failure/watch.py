"""Keep account of which lines are watched, which are in doubt although no alarm was raised, and why.

The constants are this project's own choices.
"""

from collections import Counter

import numpy as np

from moorsense.arrays import Floats, Integers, Mask
from moorsense.checks.doubts import listed
from moorsense.integrity.failure.evidence import Evidence
from moorsense.integrity.failure.low_frequency import MODES, STEP, InputQuality
from moorsense.integrity.failure.steps import Steps, Windows
from moorsense.records.channels import MOTIONS

LEVEL_TEST_ROWS = 60
"""The rows between tests of the mean load and of detectability (10 min), and in the window of the former."""
_SUSPECT_ODDS, _HINTED_ODDS = 4.0, -2.0
"""The log odds that make a group suspect, and those of the mean load above which its variability is weighed too."""
_USUAL_DROPS, _ODDS_PER_DROP = (-0.3, 1.8), 4.0
"""The range of `variability_drop` that says nothing either way, and the log odds for each unit beyond it."""
OPEN_ODDS, _CLEARING_ODDS = 2.0, -3.0
"""The log odds of a step across a gap that leave a line undecided, and those of the mean load that clear it again."""
_AMBIGUOUS = (
    "the hull's position changed across a gap or a jump, and its tilt and heading cannot tell a failure from a shift "
    "in the measured position"
)


def defect_in_words(row: InputQuality) -> str:
    """Return the words for what keeps one row of input from showing a failure, or nothing if it has no defect."""
    if row.is_inconsistent[0]:
        return "the motion fails a check against the floater's physics"
    for part, lacks in (("low-frequency", row.lacks_low_frequency[0]), ("mean", row.lacks_mean[0])):
        if names := [MOTIONS[mode] for mode in np.compress(lacks, MODES)]:
            verb = "were" if len(names) > 1 else "was"
            return f"the {part} {listed(names)} {verb} not observed, and the rest would not show a failure"
    return ""


class Watch:
    """The account of a detector's tests that raised no alarm.

    Attributes
    ----------
    suspects : set of int
        The lines of the groups that have seemed to lack a line by the mean load.
    latest : InputQuality or None
        The last row of input.
    """

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, count = evidence, len(evidence.groups)
        self.suspects: set[int] = set()
        self._last_suspects: tuple[int, ...] = ()
        self._repeats = self._rows = self._checks = 0
        self._detectable_checks, self._was_detectable = np.zeros(count), np.zeros(count, bool)
        self._opened_at, self._cleared_at = np.full(count, -np.inf), np.full(count, -np.inf)
        self._causes = [Counter[str]() for _ in range(count)]
        self._checked: InputQuality | None = None
        self.latest: InputQuality | None = None

    def note_rows(self, rows: InputQuality) -> None:
        """Count the next rows of input."""
        self._rows += len(rows)
        self.latest = rows[-1:] if len(rows) else self.latest

    def note_checks(self, rows: InputQuality, is_detectable: Mask) -> None:
        """Count the checks, at these rows, of which lines' failure would be detected (checks, lines)."""
        for index, own in enumerate(is_detectable):
            self._checked, self._was_detectable = rows[index : index + 1], own
            if cause := defect_in_words(self._checked):
                for line in np.flatnonzero(~own):
                    self._causes[line][cause] += 1
        self._detectable_checks += is_detectable.sum(axis=0)
        self._checks += len(is_detectable)

    def note_gaps(self, times: Floats, odds: Floats) -> None:
        """Leave the lines undecided that may have failed, by the odds of steps across a gap, tested at times [s]."""
        opened_at = np.where((odds >= OPEN_ODDS) @ self._evidence.hypotheses, times[:, np.newaxis], -np.inf)
        self._opened_at = np.maximum(self._opened_at, opened_at.max(axis=0, initial=-np.inf))

    def note_alarm(self, since: float) -> None:
        """Let an alarm explain the steps since a time [s]."""
        self._opened_at[self._opened_at >= since] = -np.inf

    def note_level(self, windows: Windows, end: int, level: Steps, odds: Floats, *, needed: int) -> bool:
        """Take the odds of the mean load before the row `end`, and tell whether it shows an intact mooring.

        The likeliest group is suspect once the odds have pointed to it `needed` times in a row. A storm's own load can
        hide the mean of a missing line's pull, but not its variation.
        """
        failed, best, is_whole = self._evidence.hypotheses[odds.argmax()], odds.max(), not level.defects.any()
        if is_whole and best > _HINTED_ODDS:
            drop = self._evidence.variability_drop(windows, end, failed)
            best += _ODDS_PER_DROP * (drop - np.clip(drop, *_USUAL_DROPS))
        group = self._evidence.groups[int(failed.argmax())] if best >= _SUSPECT_ODDS else ()
        self._repeats = self._repeats + 1 if group == self._last_suspects else 1
        self._last_suspects = group
        self.suspects.update(group if self._repeats >= needed else ())
        is_cleared = (np.isfinite(odds) & (odds <= _CLEARING_ODDS))[: len(self._cleared_at)]
        self._cleared_at[is_cleared] = windows.loads.time[max(end - LEVEL_TEST_ROWS, 0)]
        return is_whole and not group

    @property
    def watched(self) -> Floats:
        """The time [s], for each line, in which its failure would have been detected."""
        return STEP * self._rows * self._detectable_checks / max(self._checks, 1)

    @property
    def unwatched(self) -> dict[int, str]:
        """The commonest defect of the input, in words, for each line that one has hidden."""
        return {line: causes.most_common(1)[0][0] for line, causes in enumerate(self._causes, 1) if causes}

    @property
    def can_detect(self) -> Mask:
        """Whether each line's failure would be detected: it was at the last check, and the input is no worse now."""
        if not (self._checked and self.latest) or (self.latest.defects > self._checked.defects).any():
            return np.zeros_like(self._was_detectable)
        return self._was_detectable & (self._opened_at <= self._cleared_at)

    @property
    def undecided(self) -> dict[int, str]:
        """The lines that cannot be called intact now, for a defect of the input or a step in a gap, with the words."""
        cause = defect_in_words(self.latest) if self.latest else ""
        hidden: Integers = 1 + np.flatnonzero(~self.can_detect & bool(cause))
        ambiguous: Integers = 1 + np.flatnonzero(self._opened_at > self._cleared_at)
        return dict.fromkeys(hidden.tolist(), cause) | dict.fromkeys(ambiguous.tolist(), _AMBIGUOUS)
