"""Watch the low-frequency motion as it arrives, and report which line has failed and when.

The constants are this project's own choices. docs/validation.md has the detection and false-alarm rates that they give.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from moorsense.arrays import Floats, Integers, Mask
from moorsense.floater.description import Installation
from moorsense.integrity.failure.balance import Balance, Loads, with_shared
from moorsense.integrity.failure.diagnosis import Failure as Failure, Trigger, diagnosis, is_withdrawn, onset
from moorsense.integrity.failure.evidence import Evidence
from moorsense.integrity.failure.low_frequency import NO_MOTION, REACH, STEP, LowFrequencyMotion
from moorsense.integrity.failure.model import FailureModel
from moorsense.integrity.failure.steps import HORIZONS, PAST, SHORTEST, SKIPPED, Steps, Windows, fewest_rows
from moorsense.integrity.failure.watch import LEVEL_TEST_ROWS, OPEN_ODDS, Watch

_FEWEST_ROWS, _KEPT_ROWS, _CHUNK_ROWS = min(map(fewest_rows, HORIZONS)), 2 * PAST + 2 * SKIPPED, 2000
"""The rows that the first test needs, those that are kept for later tests, and the most that are added at once."""
_STEP_TEST_ROWS = 3
"""The rows between tests for a step (30 s)."""
_NOISE_ALLOWANCE, _DEMEANED_ALLOWANCE = 3.0, 7.0
"""What noise usually takes off the log odds of a real failure, and what the unknown mean of a position may."""
_SUSPECT_TESTS = 3
"""The tests in a row that make a group suspect, within a record."""
_STRICTER = 2.0
"""The factor on the threshold for a failure with no clear step, for a hull adrift and for inconsistent input."""
_STILL_MISSING_ODDS = 1.0
"""The log odds above which a line that is said to be back in service is taken as still missing."""
_RETENSIONING_TIME = 900.0
"""The time [s] to each side of a re-tensioning in which a step raises no alarm."""


@dataclass(frozen=True, kw_only=True)
class _BeforeOutage:
    """The rows from before the input became worse, and the number that were dropped before them."""

    rows: Loads
    dropped: int


class FailureDetector:
    """A detector of line failure, which gives the same `failures` however the motion is cut into chunks.

    For 20 minutes after an alarm it may still name another line, or withdraw the alarm.

    Parameters
    ----------
    installation : Installation
        The mooring and its model uncertainty.
    model : FailureModel
        The hull's matrices, the statistics of the environmental load, and the threshold.
    failed : collection of int
        The numbers of lines that are known to have failed already.
    returned : collection of int
        Those that had failed, and are said to be back in service from the first row on.
    retensioned : collection of float
        The times [s] of re-tensionings, around which a step raises no alarm.

    Attributes
    ----------
    until : float
        The time [s] after which a failure cannot have been detected yet.
    highest : float
        The highest log odds of a failure so far.
    still_missing : set of int
        Those of the `returned` lines that the mean load of the first ten minutes shows to be missing.
    """

    def __init__(
        self,
        installation: Installation,
        model: FailureModel,
        *,
        failed: Collection[int] = (),
        returned: Collection[int] = (),
        retensioned: Collection[float] = (),
    ) -> None:
        self._balance, self._evidence = Balance(installation.mooring, model.hulls), Evidence(installation, model)
        self._mooring, self._model, self._retensioned = installation.mooring, model, np.array(list(retensioned))
        self._watch, self._numbers = Watch(self._evidence), 1 + np.arange(len(installation.mooring.lines))
        self._is_failed = np.isin(self._numbers, list(failed))
        self._evidence.rule_out(self._is_failed)
        self._restart(self._balance.push(NO_MOTION))
        self._confirmed: list[Failure] = []
        self._began_intact: bool | None = None
        self._outage: _BeforeOutage | None = None
        self.until = self.highest = -np.inf
        self._returned, self.still_missing = set(returned), set[int]()

    def _restart(self, rows: Loads) -> None:
        """Begin the tests anew on these rows, from which the dropped and the tested rows are counted."""
        self._rows, self._dropped, self._tested = rows, 0, 0
        self._alarm: Trigger | None = None

    @property
    def failures(self) -> list[Failure]:
        """The failures so far, in order. The last may still change."""
        if self._alarm and not is_withdrawn(self._evidence, self._rows, self._alarm):
            return [*self._confirmed, diagnosis(self._evidence, self._rows, self._alarm)]
        return list(self._confirmed)

    @property
    def suspects(self) -> tuple[int, ...]:
        """The lines of the groups that seem to lack a line by the mean load, although none was seen to part."""
        return tuple(sorted(self._watch.suspects - {line for failure in self.failures for line in failure.group}))

    @property
    def watched(self) -> Floats:
        """The time [s], for each line, in which its failure would have been detected."""
        return self._watch.watched

    @property
    def unwatched(self) -> dict[int, str]:
        """The commonest defect of the input, in words, for each line that one has hidden for some of the time."""
        return self._watch.unwatched

    @property
    def can_detect(self) -> Mask:
        """Whether each line (lines,) is watched now."""
        return self._watch.can_detect

    @property
    def undecided(self) -> dict[int, str]:
        """The lines that cannot be called intact now, for a defect of the input or a step in a gap, with the words."""
        failed = {*self._numbers[self._is_failed], *(line for failure in self.failures for line in failure.lines)}
        return {line: cause for line, cause in self._watch.undecided.items() if line not in failed}

    @property
    def _threshold(self) -> float:
        """The log odds for an alarm. A hull that lacks a whole group drifts away from what the model was fitted on."""
        is_adrift = any(self._is_failed[np.array(group) - 1].all() for group in self._evidence.groups)
        return self._model.threshold * (_STRICTER if is_adrift else 1)

    def push(self, motion: LowFrequencyMotion) -> None:
        """Test the next rows of motion."""
        for first in range(0, len(motion), _CHUNK_ROWS):
            loads = self._balance.push(motion[first : first + _CHUNK_ROWS])
            changes = 1 + np.flatnonzero(np.diff(loads.defects, axis=0).any(axis=1))
            for alike in np.split(np.arange(len(loads)), changes) if len(loads) else ():
                self._add(loads[alike])

    def _add(self, loads: Loads) -> None:
        """Test rows that all have the same defects, or none."""
        self._follow_outage(loads.defects[0])
        self._watch.note_rows(loads)
        self._rows = Loads.joined([self._rows, loads.without_lines(with_shared(self._mooring, self._is_failed))])
        self._test_returned()
        if self._began_intact is None and len(self._rows) >= LEVEL_TEST_ROWS:
            self._began_intact = self._test_edge(LEVEL_TEST_ROWS)
        self._test_new_rows()
        self._note_end()
        if not self._alarm and len(self._rows) > _KEPT_ROWS:
            self._dropped += len(self._rows) - _KEPT_ROWS
            self._rows = self._rows[-_KEPT_ROWS:]

    def _test_returned(self) -> None:
        """Test the returned lines by the mean load. Each was seen to part, so far less evidence is needed."""
        if self._returned and len(self._rows) >= _FEWEST_ROWS:
            levels = Windows(self._rows[:_FEWEST_ROWS]).levels(np.array([_FEWEST_ROWS]), _FEWEST_ROWS)
            odds = self._evidence.level_odds(levels, trusts_position=True)[0]
            self.still_missing = {line for line in self._returned if odds[line - 1] > _STILL_MISSING_ODDS}
            self._returned = set()

    def _note_end(self) -> None:
        """Note the time up to which the rows have been tested."""
        if len(self._rows) >= _FEWEST_ROWS:
            self.until = float(self._rows.time[-HORIZONS[0] - SKIPPED // 2])

    def _follow_outage(self, defects: Mask) -> None:
        """Prepare for rows with these defects. Once an outage is over, its rows make way and it is tested as a gap."""
        if self._alarm or not len(self._rows):
            return
        latest = self._rows[-1:].defects[0]
        if (defects > latest).any() and not self._outage:
            self._outage = _BeforeOutage(rows=self._rows, dropped=self._dropped)
        if (defects < latest).any():
            self._restart(self._rows[:0])
            before = self._outage
            if before and (defects == before.rows[-1:].defects[0]).all():
                self._go_back(before)
            elif before and (defects <= before.rows[-1:].defects[0]).all():  # the input is better than it ever was
                self._outage = None

    def _go_back(self, before: _BeforeOutage) -> None:
        """Go back to the rows from before an outage, which have all been tested."""
        self._rows, self._dropped, self._tested = before.rows, before.dropped, before.dropped + len(before.rows)
        self._outage = None

    def finish(self) -> None:
        """Make the last tests, once the record has ended. A short outage at its end counts as missing data."""
        before = None if self._alarm else self._outage
        if before and (self._rows.time[-1] - before.rows.time[-1]) / STEP < LEVEL_TEST_ROWS < len(before.rows):
            self._go_back(before)
            self._note_end()
            self._watch.latest = self._rows[-1:]
        if len(self._rows) < _FEWEST_ROWS:
            return
        if self._began_intact is None or not self._alarm:
            self._test_edge(len(self._rows))
        if not self._alarm:
            self._check_detectability(Windows(self._rows), np.array([len(self._rows)]))

    def _level_odds(self, levels: Steps) -> Floats:
        """Return the log odds of the mean loads. Those of inconsistent motion point to no line."""
        odds = self._evidence.level_odds(levels, is_first=self._began_intact is None)
        return np.where(levels.is_inconsistent[:, np.newaxis], -np.inf, odds)

    def _test_edge(self, end: int) -> bool:
        """Test the mean load before the row `end`, at either end of a record. Tell whether the mooring seems intact."""
        windows = Windows(self._rows[:end])
        level = windows.levels(np.array([end]), min(end, LEVEL_TEST_ROWS))
        return self._watch.note_level(windows, end, level, self._level_odds(level)[0], needed=1)

    def _test_new_rows(self) -> None:
        """Look for an alarm. Once the longest window after it is full, confirm or withdraw it, and look again."""
        while alarm := self._alarm or self._first_alarm():
            self._alarm, after = alarm, alarm.row_after(self._rows)
            if len(self._rows) < after + HORIZONS[-1]:
                return
            if is_withdrawn(self._evidence, self._rows, alarm):
                self._restart(self._rows[after + HORIZONS[-1] - HORIZONS[1] :])
                continue
            self._confirmed.append(diagnosis(self._evidence, self._rows, alarm))
            is_new = np.isin(self._numbers, self._confirmed[-1].lines)
            self._is_failed, self._outage = self._is_failed | is_new, None
            self._evidence.rule_out(is_new)
            self._restart(self._rows[after:].without_lines(with_shared(self._mooring, self._is_failed)))
            if self._is_failed.all():
                return

    def _first_alarm(self) -> Trigger | None:
        """Test the untested rows up to the first alarm: for a step at each horizon, and last by the mean load."""
        counts = np.arange(max(self._tested + 1, _FEWEST_ROWS), self._dropped + len(self._rows) + 1)
        self._tested = self._dropped + len(self._rows)
        ends = counts[counts % _STEP_TEST_ROWS == 0] - self._dropped
        if not len(ends):
            return None
        windows, evidence = Windows(self._rows), self._evidence
        odds = np.full((len(ends), len(HORIZONS) + 1, len(evidence.hypotheses)), -np.inf)
        in_gaps = np.full_like(odds[:, 0], -np.inf)
        for index, horizon in enumerate(HORIZONS):
            tested = np.flatnonzero(self._is_testable(ends, horizon))
            steps = windows.steps(ends[tested], horizon)
            kept = evidence.is_promising(steps, horizon)
            if (may_mislead := steps.may_have_shifted).any():
                kept[may_mislead] |= evidence.is_promising(steps[may_mislead].without_position(), horizon)
            if kept.any():
                steps, tested = steps[kept], tested[kept]
                strictness = np.where(steps.is_inconsistent, _STRICTER, 1)[:, np.newaxis]
                odds[tested, index] = own = evidence.step_odds(steps, horizon) / strictness
                in_gaps[tested] = np.maximum(in_gaps[tested], self._odds_in_doubt(steps, horizon, own))
        is_due = (ends + self._dropped) % LEVEL_TEST_ROWS == 0
        due = np.flatnonzero(is_due & (ends > LEVEL_TEST_ROWS))
        if len(due):
            levels = windows.levels(ends[due], LEVEL_TEST_ROWS)
            level_odds = self._level_odds(levels)
            odds[due, -1] = level_odds / _STRICTER if self._began_intact else -np.inf
        first = int(np.append(odds.max(axis=(1, 2)) >= self._threshold, True).argmax())
        for n, end in enumerate(ends[due[due < first]]):
            self._watch.note_level(windows, end, levels[n : n + 1], level_odds[n], needed=_SUSPECT_TESTS)
        self._watch.note_gaps(self._rows.time[ends[:first] - 1], in_gaps[:first])
        self.highest = max(self.highest, odds[: first + 1].max())
        self._check_detectability(windows, ends[: first + 1][is_due[: first + 1]])
        if first == len(ends):
            return None
        end, (index, hypothesis) = int(ends[first]), divmod(int(odds[first].argmax()), len(evidence.hypotheses))
        at = onset(evidence, windows, end, (*HORIZONS, min(PAST, end - SKIPPED - SHORTEST))[index], hypothesis)
        self._watch.note_alarm(at)
        return Trigger(at=at, found_at=float(self._rows.time[end - 1]) + STEP + REACH, hypothesis=hypothesis)

    def _odds_in_doubt(self, steps: Steps, horizon: int, odds: Floats) -> Floats:
        """Keep the odds of those steps across a gap that would raise an alarm, if the position could be trusted."""
        trusted, is_open = np.full_like(odds, -np.inf), steps.may_have_shifted & ~steps.lacks_position
        if (is_open := is_open & (odds.max(axis=1) >= OPEN_ODDS)).any():
            trusted[is_open] = self._evidence.step_odds(steps[is_open], horizon, trusts_position=True)
        return np.where(trusted >= self._threshold - _NOISE_ALLOWANCE, odds, -np.inf)

    def _is_testable(self, ends: Integers, horizon: int) -> Mask:
        """Tell which steps have enough rows, and lie clear of every re-tensioning."""
        first = self._rows.time[(ends - 2 * horizon - SKIPPED).clip(0), np.newaxis] - _RETENSIONING_TIME
        last = self._rows.time[ends - 1, np.newaxis] + _RETENSIONING_TIME
        return (ends >= fewest_rows(horizon)) & np.all((self._retensioned < first) | (self._retensioned > last), axis=1)

    def _check_detectability(self, windows: Windows, ends: Integers) -> None:
        """Count the lines whose failure would be detected at each of the rows `ends`."""
        odds = np.full((len(ends), len(self._numbers)), -np.inf)
        for horizon in HORIZONS:
            tested = self._is_testable(ends, horizon)
            if tested.any():
                steps = windows.steps(ends[tested], horizon)
                is_demeaned = (steps.lacks_mean & ~steps.lacks_low_frequency)[:, :2].any(axis=1)
                allowance = np.where(is_demeaned, _DEMEANED_ALLOWANCE, _NOISE_ALLOWANCE)
                allowance[steps.is_inconsistent] = np.inf
                own = self._evidence.odds_if_failed(steps, horizon) - allowance[:, np.newaxis]
                odds[tested] = np.maximum(odds[tested], own)
        self._watch.note_checks(self._rows[ends - 1], odds >= self._threshold)
