"""Read the JSON that the monitor serves and publishes from a running monitor."""

import math
import time
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from moorsense.integrity.claims import Claim
from moorsense.integrity.findings.words import length_of_time
from moorsense.monitor.engine import SEA_EVERY
from moorsense.monitor.service import STALE_AFTER, Monitor
from moorsense.monitor.web.schemas import (
    DoubtStatus,
    Health,
    Latest,
    LineStatus,
    LineTrend,
    MooringTrends,
    SeaStatus,
    SensorStatus,
)
from moorsense.records.flags import Flag
from moorsense.tension.tracking.wording import verdicts
from moorsense.uncertainty.intervals import half_width
from moorsense.words import lines_in_words

_OLD_DATA = 60.0
"""The difference [s] between the data's time and the computer's that is reported. It is far above any usual latency."""
_OLD_READING = 120.0
"""[s] after which a load cell's or an inclinometer's reading is no longer shown."""
_MOST_ALARMS = 200
"""The most standing alarms in the present state. The rest are counted."""


def kilonewtons(values: Any) -> Any:
    """Convert tensions [N] to nested lists in kN, with None for NaN."""
    shown = np.round(np.asarray(values, float) / 1e3, 2).astype(object)
    shown[np.isnan(values)] = None
    return shown.tolist()


def sea_status(monitor: Monitor, figures: dict[str, Any]) -> SeaStatus:
    """Return a stored sea state as it is served."""
    names = {"hs_m": "hs", "hs_low_m": "hs_low", "hs_high_m": "hs_high", "tp_s": "tp", "wave_from_deg": "wave_from"}
    own = {name: figures[key] and round(figures[key], 3) for name, key in names.items()}
    return SeaStatus(time=monitor.engine.when(figures["until"]), flag=figures["flag"], **own)


def _problems(monitor: Monitor) -> Iterator[str]:
    intake, engine, store = monitor.intake, monitor.engine, monitor.store
    yield from (f"{one.code}: {one.text}" for one in engine.doubts.standing if one.code.startswith(("input", "model")))
    yield from (f"{one.code}: {one.text}" for one in _changes(monitor))
    for line, fault in engine.totals.cell_faults.items():
        yield f"The load cell of line {line} is set aside: {fault}"
    if monitor.is_stale and not monitor.has_ended:
        yield "No tension yet" if monitor.fresh_at is None else "The tension is stale"
    if store.problem:
        yield f"Nothing can be stored: {store.problem}{'. Some rows have been given up' if store.dropped else ''}"
    for listener in monitor.listeners:
        if listener.problem or listener.has_ended:
            yield f"Source {listener.name}: {listener.problem or 'it has ended'}"
    for name in monitor.dead_threads:
        yield f"The thread for {name} has died. See the log, and restart the monitor"
    yield from list(engine.problems.values())
    if intake.wrong_signs and not intake.sequence.unit:
        yield intake.wrong_signs
    if lead := monitor.clock_lead / 1e6:
        way = "behind" if lead > 0 else "ahead of"
        yield f"The computer's clock has stepped, and is {length_of_time(abs(lead))} {way} the monitor's"
    if ahead := intake.sequence.ahead / 1e6:
        yield f"The source's clock has stepped back, so {length_of_time(ahead)} are added to its times"
    age = time.time() - intake.latest / 1e6 if intake.latest and intake.wait else 0
    if abs(age) > _OLD_DATA and not (monitor.is_stale or lead or ahead):
        way = "before" if age > 0 else "after"
        yield f"The data are dated {length_of_time(abs(age))} {way} the computer's clock"
    for cause in dict.fromkeys(engine.detector.undecided.values() if engine.detector else ()):
        yield f"Line failure is not assessed: {cause}"
    if group := not engine.doubts.fails_a_check and engine.suspects:
        yield f"The hull's offset is as if one of {lines_in_words(group)} had failed. Check the datum and the lines"
    yield from (text for text, until in list(monitor.notices.values()) if time.monotonic() < until)


def health(monitor: Monitor) -> Health:
    """List the monitor's problems. It is failing if its tension is stale, it cannot store, or a thread has died."""
    problems, is_failing = list(_problems(monitor)), monitor.is_stale or monitor.store.problem or monitor.dead_threads
    return Health(status="failing" if is_failing else "degraded" if problems else "ok", problems=problems)


def _failure(monitor: Monitor, line: int, is_stale: bool) -> Literal["found", "none", "not assessed"]:
    failed, detector = [one for one in monitor.engine.failed if one.until is None], monitor.engine.detector
    if any(one.line == line for one in failed) or line in monitor.site.config.lost_lines:
        return "found"
    is_suspect = any(line in one.candidates for one in failed) or line in monitor.engine.suspects
    is_suspect |= line in monitor.engine.tracking.tracked.may_have_parted
    is_watched = detector and detector.can_detect[line - 1] and not (is_stale or monitor.engine.doubts.fails_a_check)
    return "none" if is_watched and not is_suspect else "not assessed"


def _action(monitor: Monitor, line: int) -> Literal["restore", "undo-restore"] | None:
    if any(one.line == line and one.until is None for one in monitor.engine.failed):
        return "restore"
    return "undo-restore" if monitor.engine.restored(line) else None


def _in_doubt(monitor: Monitor, line: int) -> list[str]:
    """List those of a line's totals and of its failure, if one was found, that lack what they need of the motion."""
    engine = monitor.engine
    events = (one.event for one in engine.failed if one.line == line and one.until is None and one.event)
    failure = Claim.FAILURE if any(event.is_in_doubt for event in events) else Claim(0)
    return list((engine.totals.accumulators.in_doubt & (Claim.PEAK | Claim.DAMAGE) | failure).labels)


def _sensor(monitor: Monitor, name: str) -> SensorStatus:
    silence = monitor.silence_of(name)
    state: Any = "lost" if monitor.is_lost(name) else "waiting" if silence is None else "ok"
    state = "ended" if monitor.has_ended else "frozen" if state == "ok" and name in monitor.engine.frozen else state
    return SensorStatus(name=name, state=state, silent_s=silence and round(silence, 1))


def _changes(monitor: Monitor) -> list[DoubtStatus]:
    engine, tracked = monitor.engine, monitor.engine.tracking.tracked
    said = verdicts(tracked, monitor.site.clock(engine.totals.origin)) if tracked.changes else []
    starts = (engine.when(max(change.start, 0)) for change in tracked.changes)
    return [DoubtStatus(code=code, text=text, since=since) for (code, text), since in zip(said, starts, strict=True)]


def mooring(monitor: Monitor) -> MooringTrends:
    """Return each line's trends, and the changes that were found."""
    trends, lines = monitor.engine.tracking.tracked.trends, []
    for index in range(len(monitor.damage) if trends else 0):
        assert trends
        figures: dict[str, Any] = {}
        for name, unit, factor in (("length", "m", 1), ("weight", "percent", 100), ("stiffness", "percent", 100)):
            values, stds = factor * getattr(trends, name)[slice(None) if name == "length" else -1, index].T
            figures |= {
                f"{name}_{unit}": values.round(2).tolist(),
                f"{name}_error_{unit}": np.round(half_width(stds), 2).tolist(),
            }
        lines.append(LineTrend(line=index + 1, **figures))
    times = list(map(monitor.engine.when, trends.time)) if trends else []
    return MooringTrends(time=times, lines=lines, changes=_changes(monitor))


def latest(monitor: Monitor) -> Latest:
    """Return the present state, in kN, m and deg. Values that need a present tension are None while it is stale."""
    site, engine, shown, is_stale = monitor.site, monitor.engine, monitor.engine.newest, monitor.is_stale
    count, totals, sea = len(site.methods.lines), engine.totals.accumulators, engine.seastate
    now = None if is_stale else shown
    tension, low, high = kilonewtons(np.vstack(now.fairleads()) if now else np.full((3, count), np.nan))
    limits, highest = kilonewtons([site.limits, np.where(totals.covered > 0, totals.highest, np.nan)[:count]])
    shares, position = engine.utilisation.tolist(), now.position[0].tolist() if now else None
    newest = max(engine.readings.newest_at.max(), shown.time[0] if shown else 0)
    is_read = (engine.readings.newest_at > newest - _OLD_READING) & (
        time.monotonic() - monitor.intake.taken_at < STALE_AFTER
    )
    read = np.where(is_read, engine.readings.newest, np.nan)
    lines = [
        LineStatus(
            line=i + 1,
            name=line.name,
            tension_kN=tension[i],
            low_kN=low[i],
            high_kN=high[i],
            measured_kN=kilonewtons(read[:count])[i],
            angle_deg=None if np.isnan(read[count + i]) else round(math.degrees(read[count + i]), 2),
            load_cell_fault=engine.totals.cell_faults.get(i + 1),
            utilisation=round(shares[i], 4) if now and math.isfinite(shares[i]) else None,
            limit_kN=limits[i],
            max_tension_kN=highest[i],
            max_tension_interval_kN=(ends := monitor.peak_intervals[i]) and kilonewtons(ends),
            damage=monitor.damage[i],
            damage_interval=monitor.damage_intervals[i],
            in_doubt=_in_doubt(monitor, i + 1),
            prior_damage=site.config.prior(i + 1),
            covered_share=round(min(totals.covered[i] / (engine.time_in_service(i + 1) or 1), 1), 4),
            failure=_failure(monitor, i + 1, is_stale),
            action=_action(monitor, i + 1),
        )
        for i, line in enumerate(site.floater.mooring.lines)
    ]
    waits, step = (monitor.intake.wait, monitor.wait, engine.totals.stage.delay), site.sampling.step
    standing = monitor.alarms.standing
    return Latest(
        unit=site.config.key,
        instance=monitor.instance,
        replay="ended" if monitor.has_ended else "playing" if site.is_a_replay else None,
        doubts=[
            *(
                DoubtStatus(code=one.code, text=one.text, since=engine.when(one.start))
                for one in engine.doubts.standing
            ),
            *_changes(monitor),
        ],
        checks_not_made=engine.doubts.not_made,
        in_doubt=list(Claim(int(now.lacking[0]) if now else 0).labels),
        time=engine.when(shown.time[0]) if shown else None,
        stale=is_stale,
        age_s=None if monitor.fresh_at is None else round(time.monotonic() - monitor.fresh_at, 3),
        delay_s=round(step * sum(math.ceil(wait / step - 1e-6) for wait in waits), 6),  # each in whole samples
        flag=Flag(int(now.flags[0])).label if now else "",
        tension_kN=tension,
        lines=lines,
        offset_m=position and round(math.hypot(*position), 2),
        surge_m=position and round(position[0], 2),
        sway_m=position and round(position[1], 2),
        sea_state=sea_status(monitor, sea) if sea and now and now.time[0] - sea["until"] < 2 * SEA_EVERY else None,
        sensors=[_sensor(monitor, name) for name in site.sensors],
        telegrams=monitor.intake.telegram_counts(),
        alarms=standing[:_MOST_ALARMS],
        alarms_standing=len(standing),
        alarms_active=sum(not alarm.cleared_at for alarm in standing),
        alarms_unacknowledged=sum(not alarm.acknowledged_at for alarm in standing),
        actions=monitor.actions.count,
        health=health(monitor),
    )
