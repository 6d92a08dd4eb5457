"""Run the pipeline on rows of raw motion, and raise the alarms that its results call for. It knows no wall clock."""

import math
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from moorsense.arrays import Floats, Integers
from moorsense.errors import InputError
from moorsense.estimation.motion import MotionEstimate
from moorsense.integrity.accumulators import STRETCHED, utilisation
from moorsense.integrity.claims import Claim, is_in_doubt
from moorsense.integrity.events import IN_DOUBT, Event, joined
from moorsense.integrity.failure.confirmation import failure_events, summary_of_cells, timed_by_cells, with_cells
from moorsense.integrity.failure.detector import Failure, FailureDetector
from moorsense.integrity.failure.low_frequency import REACH, LowFrequencyFilter
from moorsense.integrity.intervals import TIMING_ERROR
from moorsense.integrity.pipeline import MotionStage, StationRows
from moorsense.integrity.tracking import as_installed
from moorsense.monitor.actions import RefusedError
from moorsense.monitor.alarms import Alarms
from moorsense.monitor.doubts import Doubts
from moorsense.monitor.readings import RecentReadings
from moorsense.monitor.site import Site
from moorsense.monitor.storage.frames import KEPT, Frame, Recent, pieces
from moorsense.monitor.storage.store import Store
from moorsense.monitor.totals import FailedLine, RunningTotals
from moorsense.monitor.tracking import LiveTracking
from moorsense.records.flags import Flag
from moorsense.records.writing import in_file_units
from moorsense.seastate.windows import NEEDED, WINDOW
from moorsense.tension.tracking.tracked import TrackedMooring
from moorsense.tension.tracking.wording import verdicts
from moorsense.words import lines_in_words

SEA_EVERY = 300.0
"""[s] from one sea state to the next. Each is of the half hour before it."""
_PRUNED_EVERY, _CHECKED_OVER = 3600.0, 60.0
"""[s] between two prunings of the database, and [s] of input that are checked against the sensors' description."""
_AROUND_A_FAILURE = 700.0
"""[s] to each side of a failure in which the load cells are read."""
_STILL = 5.0
"""[s] for which a frozen sensor's values have stood still."""
_FLAG_PROBLEMS = {
    Flag.FROZEN: "A sensor's values are frozen",
    Flag.DEGRADED: "The GNSS fix is worse than described, so the intervals are wider",
}


def _subject(what: str, is_lacking: Integers) -> str:
    """Return the subject of an alarm's text, which says so if any of its rows lacks what the alarm needs."""
    return f"{what}, from motion that is in doubt," if is_lacking.any() else what


class Engine:
    """Runs the pipeline for a monitor. `push` does what the newest tension needs, and `catch_up` does the rest.

    One thread calls both.
    """

    def __init__(self, site: Site, store: Store, alarms: Alarms, *, has_seastate: bool) -> None:
        self._site, self._store, self._alarms, self._has_seastate = site, store, alarms, has_seastate
        self._motion = MotionStage(site.floater, site.sampling, origin=0, looks_ahead=False)
        self._raw, self._recent = Recent(Frame.none(len(site.channels))), Recent(MotionEstimate.none())
        self.doubts, self.readings = Doubts(site, self._recent), RecentReadings(site)
        self.tracking = LiveTracking(site, store, self._recent, self.readings, self.doubts)
        self._applied, self._methods = self.tracking.tracked, site.methods
        self.totals = RunningTotals(site, store, self._recent, self.doubts, self.readings, self._applied, self._on_rows)
        self.failed = [FailedLine.model_validate(one) for one in store.reader.meta("losses") or ()]
        self._alarmed_until = self._pruned_at = -math.inf
        self._limits, self._next_sea = site.limits, WINDOW
        self._pretensions = np.array([station.pretension for station in site.methods.stations[: len(self._limits)]])
        self._is_stretched = np.full(len(self._limits), not (store.reader.meta("datum") or site.config.lost_lines))
        self.frozen: tuple[str, ...] = ()
        """The sensors whose values are frozen."""
        self.newest: StationRows | None = None
        """The last row that has a tension."""
        self.utilisation = np.full(len(self._limits), np.nan)
        self.seastate: dict[str, Any] | None = None
        self.problems: dict[str, str] = {}
        self._restart_detector()

    def when(self, time: float) -> datetime:
        """Return the timestamp of a time [s] from the first row ever."""
        return datetime.fromtimestamp(self.totals.origin / 1e6 + time, UTC)

    @property
    def suspects(self) -> tuple[int, ...]:
        """The lines of any group that the hull's offset seems to lack, unless a change of the mooring explains that."""
        return self.detector.suspects if self.detector and not self.totals.tracked.moved_lines else ()

    def time_in_service(self, line: int) -> float:
        """Return the counted time [s] for which data are due of a line: all but that in which it had failed."""
        end = self.totals.counted_until
        return end - sum(max(min(one.until or end, end) - one.at, 0) for one in self.failed if one.line == line)

    def resume(self, origin: int, latest: float | None) -> None:
        """Carry on from the time [us since 1970] of the first row ever, and that [s] of the last stored one."""
        self.totals.origin = origin
        if latest is not None:
            stored = list(self._store.reader.motion(self._site.channels, latest - KEPT, latest + 1e-7))
            for frame in pieces(Frame.joined(stored)) if stored else ():
                self._estimate(frame)
            self.seastate = next(iter(self._store.reader.documents("seastates", latest - WINDOW)[-1:]), None)
            self._next_sea = max(SEA_EVERY * (latest // SEA_EVERY), WINDOW)
            self.doubts.check()
        self._take_up(self.tracking.resume(origin, self.failed))
        self._applied = self.totals.tracked
        self.totals.rework(math.inf, self.failed)
        self._restart_detector()

    def _restart_detector(self) -> None:
        """Watch anew from the last failure or repair on. The lines that failed before can no longer be renamed."""
        self._failed_earlier = list(self.failed)
        self.detector: FailureDetector | None = None
        self._checked: tuple[list[Failure], list[Failure]] | None = None  # its alarms, and what the cells make of them
        self._watched_from = max((one.until or one.at + REACH for one in self.failed), default=-math.inf)
        self._low_frequency = LowFrequencyFilter(self._site.floater.installation)
        self._unwatched = [self._recent.between(-math.inf, math.inf)]

    def _estimate(self, frame: Frame) -> MotionEstimate:
        self._raw.add(frame)
        self.readings.add(frame)
        self._raw.forget(_CHECKED_OVER)
        self._recent.add(estimate := self._motion.push(frame.record(self._site.channels)))
        return estimate

    def push(self, frame: Frame) -> None:
        """Take the next rows of raw motion."""
        self._unwatched.append(estimate := self._estimate(frame))
        self.totals.push(estimate)

    def finish(self) -> None:
        """Work off the last rows, now that the input has ended."""
        self._check_motion()
        self._track(last := self._motion.push(None))
        self.totals.finish(last)

    def _take_up(self, tracked: TrackedMooring) -> None:
        """Let the doubts, the failure detector and the alarms allow for the tracked mooring."""
        self.doubts.allow_for(tracked)
        before, self.totals.tracked = self.totals.tracked, tracked
        if tracked.as_at_the_start().differs_since(before.as_at_the_start()) < math.inf:
            self._methods = as_installed(self._site.methods, tracked) or self._site.methods
            self._restart_detector()
        now, found = self.when(max(self._recent.latest, 0)), verdicts(tracked, self._site.clock(self.totals.origin))
        drags = {
            str(one.lines[0]): text
            for one, (code, text) in zip(tracked.changes, found, strict=True)
            if code == "model-anchor-drag"
        }
        for subject in map(str, self._site.methods.lines):
            if subject in drags:
                self._alarms.set("anchor", subject, drags[subject].partition(". ")[0], now)
            else:
                self._alarms.clear("anchor", subject, now)

    def _track(self, last: MotionEstimate | None = None) -> None:
        """Search for changes if that is due, and count again the rows that they alter. `last` end the input."""
        if self.tracking.sum_up(last):
            self._take_up(tracked := self.tracking.search(self.failed))
            if (since := tracked.differs_since(self._applied)) < math.inf:
                self._applied = tracked
                self.totals.rework(since, self.failed)

    def _check_motion(self) -> None:
        """Run the consistency checks, and count again the rows that they newly flag."""
        if (since := self.doubts.check()) < math.inf:
            self.totals.rework(since, self.failed)

    def _on_rows(self, rows: StationRows) -> None:
        """Raise the alarms for tension and offset, and note the newest row and what is wrong with it."""
        tension, lines = rows.assessed().tension, len(self._limits)
        shares = np.fmax(utilisation(tension, self._site.methods.stations), tension[:, :lines] / self._limits)
        if (new := rows.time > self._alarmed_until).any():
            time, self._alarmed_until = self.totals.origin / 1e6 + rows.time[new], rows.time[-1]
            for line, own in enumerate(shares[new].T, 1):
                if (own > 1).any() or self._alarms.active("tension", str(line)):
                    what = _subject(f"The tension in line {line}", rows.lacking[new] & Claim.PEAK)
                    self._alarms.follow("tension", str(line), what, time, own)
            if radius := self._site.config.watch_circle:
                what = _subject("The hull's offset", rows.lacking[new] & Claim.OFFSET)
                self._alarms.follow("offset", "hull", what, time, rows.offset[new] / radius)
        # A row that is settling is shown if an interval goes with it, but has no utilisation.
        for last in np.flatnonzero(np.isfinite(np.fmax(tension[:, :lines], rows.high)).any(axis=1))[-1:]:
            self.newest, self.utilisation = rows[last : last + 1], shares[last]
            self.problems.pop("tension", None)
            self._check_datum(tension[last, :lines])
        for flag, problem in _FLAG_PROBLEMS.items():
            self._note(flag.label, rows.flags[-1] & flag, problem)
        self.frozen = self._frozen_sensors() if rows.flags[-1] & Flag.FROZEN else ()
        for refusals in (self._motion.refusals, self.totals.stage.refusals):
            if refusals:
                self.problems["tension"] = f"No tension can be given: {refusals[-1].text}"
                refusals.clear()

    def _check_datum(self, tension: Floats) -> None:
        """Doubt the origin while a line has always been stretched. That is settled for good once none has."""
        if self._is_stretched.any():
            self._is_stretched &= ~(tension < STRETCHED * self._pretensions) & (not self.failed)
            is_stretched = (self._is_stretched & np.isfinite(tension)).any()
            self._note("datum", is_stretched, "A line has been stretched since the start. Check `sensors.origin`")
            if not self._is_stretched.any():
                self._store.put_json("meta", "datum", "sound")

    def _frozen_sensors(self) -> tuple[str, ...]:
        """Name the sensors of which a channel stands still. A compass may, so it is named only if no other does."""
        values, still = self._raw.between(self._raw.latest - _STILL, math.inf).values, []
        for name, (channels, _) in self._site.sensors.items():
            columns = (values[:, self._site.channels.index(channel)] for channel in channels)
            if any(len(known := own[np.isfinite(own)]) > 1 and not np.ptp(known) for own in columns):
                still.append(name)
        return tuple([name for name in still if name != "compass"] or still)

    def _note(self, key: str, is_so: object, problem: str) -> None:
        if is_so:
            self.problems[key] = problem
        else:
            self.problems.pop(key, None)

    def catch_up(self) -> None:
        """Check the motion, look for failures and changes, count the tension, estimate the sea state, and prune."""
        if self.doubts.is_due:
            self._check_motion()
        unwatched, self._unwatched = MotionEstimate.joined([MotionEstimate.none(), *self._unwatched]), []
        for estimate in pieces(unwatched):
            self._detect_failures(self.doubts.flagged(estimate))
        self._track()
        self.totals.count()
        while self._next_sea <= self._recent.latest:
            self._estimate_seastate(self._recent.between(self._next_sea - WINDOW, self._next_sea))
            after = self._recent.between(self._next_sea + SEA_EVERY - WINDOW, math.inf).time[0]
            self._next_sea = max(self._next_sea + SEA_EVERY, SEA_EVERY * (after // SEA_EVERY + 1))
        self._recent.forget(KEPT)
        if self._recent.latest - self._pruned_at > _PRUNED_EVERY:
            self._store.prune(self._site.config.retention)
            self._pruned_at = self._recent.latest

    def check_sensors(self) -> None:
        """Check the last minute of input against the description of the sensors."""
        frame, due = self._raw.between(self._raw.latest - _CHECKED_OVER, math.inf), self._site.sampling.step
        self.problems.pop("sensors", None)
        try:
            if len(frame) > 20 and np.isfinite(frame.values[:, :3]).any():
                step = self._site.sampling_of(frame.record(self._site.channels)).step
                if abs(step / due - 1) > 0.2:
                    raise InputError(f"the motions come at {1 / step:.3g} Hz, and their `rate` is {1 / due:.3g} Hz")
        except InputError as error:
            self.problems["sensors"] = f"The input is unlike its description: {error}"

    def _detect_failures(self, estimate: MotionEstimate) -> None:
        motion, methods = self._low_frequency.push(estimate), self._methods
        if methods.failure and len(motion := motion[motion.time > self._watched_from]):
            missing = self.totals.failed_at(math.inf, self.failed)
            returned = [one.line for one in self.failed if one.until == self._watched_from > self.totals.earliest]
            self.detector = self.detector or methods.failure_detector(
                missing, self._site.clock(self.totals.origin), returned
            )
            self.detector.push(motion)
            if still_missing := self.detector.still_missing:
                for line in still_missing:
                    self.undo_restore(line, "The hull's mean position shows that it has not been reconnected")
                return
            alarms = self.detector.failures
            if alarms and (
                not self._checked or self._checked[0] != alarms or motion.time[0] < alarms[-1].at + _AROUND_A_FAILURE
            ):
                self._checked = list(alarms), self._checked_by_cells(alarms)
            failures = self._checked[1] if alarms and self._checked else []
            if sum(len(one.lines) for one in failures) > len(self.failed) - len(self._failed_earlier):
                self._check_motion()  # so that the alarm says at once whether its motion is in doubt
            self._on_failures(failures)

    def _checked_by_cells(self, failures: list[Failure]) -> list[Failure]:
        """Let load cells name and time each failure, or refute it, as in an assessment."""
        found = []
        for failure in failures:
            record = self.readings.record(failure.earliest - _AROUND_A_FAILURE, failure.at + _AROUND_A_FAILURE)
            if checked := with_cells(failure, summary_of_cells(record)):
                found.append(timed_by_cells(checked, record))
        return found

    def _on_failures(self, failures: list[Failure]) -> None:
        """Raise or withdraw the alarms for line failure, and rework the tension since any that has changed."""
        unsure = [one for one in failures if is_in_doubt(one, self.doubts.all)]
        found = [
            FailedLine(
                line=line,
                at=one.failed_from,
                alarm=f"{one.at:.0f}",
                candidates=tuple(one.chances),
                event=replace(event, text=IN_DOUBT) if one in unsure else event,
            )
            for one in failures
            for line, event in zip(one.lines, failure_events(one), strict=True)
        ]
        if (failed := self._failed_earlier + found) == self.failed:
            return
        changed = {(one.line, one.at) for one in failed} ^ {(one.line, one.at) for one in self.failed}
        withdrawn = {one.alarm for one in self.failed} - {one.alarm for one in failed}
        now = self.when(self._recent.latest)
        self._keep(failed)
        for subject in withdrawn:
            text = "Withdrawn: the hull is back where the intact mooring would hold it"
            self._alarms.clear("failure", subject, now, text=text)
        for failure in failures:
            lines = lines_in_words(failure.lines).capitalize()
            at = f"at {self.when(failure.at):%Y-%m-%d %H:%M:%S} UTC"
            text = (
                f"{lines} may have failed {at}, but the motion is in doubt"
                if failure in unsure
                else f"{lines} parted {at}"
            )
            if len(failure.chances) > len(failure.lines):
                text += f". Inspect {lines_in_words(failure.chances)}"
            self._alarms.set("failure", f"{failure.at:.0f}", text, self.when(failure.found_at))
            for line in failure.lines:
                self._alarms.withdraw_tension(line, self.when(failure.failed_from), self.when(failure.found_at))
        if changed:
            self.totals.rework(min(at for _, at in changed) - TIMING_ERROR, failed)

    def _keep(self, failed: list[FailedLine]) -> None:
        self.failed = failed
        self._store.put_json("meta", "losses", [one.model_dump() for one in failed])

    def restore(self, line: int) -> None:
        """Mark a line that was found to have failed as back in service, from now on."""
        if line in self._site.config.lost_lines:
            raise RefusedError(f"Line {line} is among the configuration's lost_lines. Remove it there, and restart")
        if not any(one.line == line and one.until is None for one in self.failed):
            raise RefusedError(f"Line {line} has not been found to have failed", is_unknown=True)
        now = self._recent.latest
        update = {"until": now}
        self._keep([n.model_copy(update=update) if n.line == line and n.until is None else n for n in self.failed])
        for subject in {one.alarm for one in self.failed} - {one.alarm for one in self.failed if one.until is None}:
            self._alarms.clear("failure", subject, self.when(now))
        self.totals.rework(now, self.failed)
        self._restart_detector()

    def restored(self, line: int) -> FailedLine | None:
        """Return a line's last failure, if it was put back in service so lately that the totals can still go back."""
        last = next((one for one in reversed(self.failed) if one.line == line), None)
        return last if last and last.until is not None and last.until >= self.totals.earliest else None

    def undo_restore(self, line: int, why: str = "An operator has said so") -> None:
        """Take a line as having stayed parted since it was put back in service, and work that time out again."""
        if not (last := self.restored(line)) or last.until is None:
            raise RefusedError(f"Line {line} was not put back in service in the last {KEPT // 3600 - 1:.0f} hours")
        self._keep([one.model_copy(update={"until": None}) if one is last else one for one in self.failed])
        since, now = self.when(last.until), self.when(self._recent.latest)
        text = f"Line {line} is still parted, although it was put back in service at {since:%H:%M:%S} UTC. {why}"
        self._alarms.set("failure", last.alarm, text, now)
        self._alarms.withdraw_tension(line, since, now)
        self.totals.rework(last.until, self.failed)
        self._restart_detector()

    def events(self, since: float) -> list[Event]:
        """List the stored events from a time [s] on, as an assessment of the same motion would."""
        stored = [Event(**event) for events in self._store.reader.documents("events", since) for event in events]
        failures = [one.event for one in self.failed if one.event]
        return joined(event for event in stored + failures if event.end >= since)

    def _estimate_seastate(self, estimate: MotionEstimate) -> None:
        if not self._has_seastate or len(estimate) < 2 or np.ptp(estimate.time) < NEEDED * WINDOW:
            return
        try:
            row = in_file_units(self._site.methods.seastates(self.doubts.flagged(estimate))).isel(time=0)
        except InputError:  # `check_sensors` says why
            return
        figures = {str(name): value.item() for name, value in row.items()}
        figures["flag"] = ";".join(filter(None, (figures["flag"], "damaged" if self.totals.stage.failed else "")))
        known = {name: None if value != value else value for name, value in figures.items()}  # JSON has no NaN
        self.seastate = known | {"until": self._next_sea}
        self._store.put_json("seastates", self._next_sea, self.seastate)
        if limit := self._site.config.hs_limit:
            time, share = np.array([self.totals.origin / 1e6 + self._next_sea]), np.array([figures["hs"] / limit])
            what = _subject("The significant wave height", self.doubts.flagged(estimate).flags & Flag.INCONSISTENT)
            self._alarms.follow("sea state", "hs", what, time, share)
