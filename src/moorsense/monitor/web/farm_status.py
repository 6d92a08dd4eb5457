"""Sum up the units of a farm, and each unit's outlook."""

import math
import time
from datetime import UTC, datetime
from typing import Any, get_args

import numpy as np
import pandas as pd

from moorsense.forecast.outlook import Maxima, Outlook
from moorsense.integrity.findings.words import length_of_time
from moorsense.monitor.alarm_states import Priority
from moorsense.monitor.farm import Farm
from moorsense.monitor.forecast import LiveOutlook, inputs_of
from moorsense.monitor.service import Monitor
from moorsense.monitor.web import status
from moorsense.monitor.web.schemas import ExpectedMaxima, Health, OutlookStatus, OutlookStep, UnitStatus
from moorsense.report.outlook import findings

_MAP_SIZE = 1000.0
"""The larger side of the farm on its map, in SVG units."""


def _unit(farm: Farm, key: str) -> UnitStatus:
    name, monitor = farm.units[key].name, farm.monitors.get(key)
    if not monitor:
        health = Health(status="failing", problems=[f"It has not started: {farm.problems[key]}"])
        return UnitStatus(unit=key, name=name, health=health)
    now, standing = status.latest(monitor), monitor.alarms.standing
    line = max(now.lines, key=lambda line: (line.utilisation or 0, line.tension_kN or 0))
    return UnitStatus(
        unit=key,
        name=name,
        stale=now.stale,
        alarm=standing[0] if standing else None,
        alarms_active=now.alarms_active,
        alarms_unacknowledged=now.alarms_unacknowledged,
        line=None if line.tension_kN is None else line.line,
        tension_kN=line.tension_kN,
        utilisation=line.utilisation,
        offset_m=now.offset_m,
        hs_m=now.sea_state and now.sea_state.hs_m,
        in_doubt=bool(now.in_doubt),
        health=now.health,
    )


def _urgency(unit: UnitStatus) -> tuple[int, bool, bool, bool, float, str]:
    """Return a key that sorts by the priority of the active alarms. A unit that is failing counts as a medium one."""
    priorities = get_args(Priority)
    own = [unit.alarm.priority] if unit.alarm and unit.alarms_active else []
    rank = min(map(priorities.index, own + ["medium"] * (unit.health.status == "failing")), default=len(priorities))
    is_quiet = not unit.alarms_active, not unit.alarms_unacknowledged, unit.health.status == "ok"
    return rank, *is_quiet, -round(unit.utilisation or 0, 1), unit.name


def units(farm: Farm) -> list[UnitStatus]:
    """Return the state of each unit, the most urgent first."""
    return sorted((_unit(farm, key) for key in farm.units), key=_urgency)


def health(farm: Farm) -> Health:
    """List the problems of all units. The farm is failing if any of them is."""
    every = units(farm)
    problems = [f"{unit.name}: {problem}" for unit in every for problem in unit.health.problems]
    is_failing = any(unit.health.status == "failing" for unit in every)
    return Health(status="failing" if is_failing else "degraded" if problems else "ok", problems=problems)


def farm_map(farm: Farm) -> dict[str, Any] | None:
    """Lay out the units that have a position, as (x, y) in SVG units with north up, and a scale bar."""
    floaters = {key: monitor.site.floater for key, monitor in farm.monitors.items()}
    origins = {
        key: floaters[key].sensors.origin if key in floaters else own.position for key, own in farm.units.items()
    }
    if not (placed := {key: origin for key, origin in origins.items() if origin}):
        return None
    latitudes, longitudes = np.array([(one.latitude, one.longitude) for one in placed.values()]).T
    north, west = next(iter(placed.values())).earth_axes(latitudes, longitudes, 0).T
    span = max(np.ptp(north), np.ptp(west), 100)
    x, y = (_MAP_SIZE / span * (own.max() - own) for own in (west, north))
    bar = 10 ** math.floor(math.log10(span / 2))
    return {
        "units": [(key, farm.units[key].name, round(a), round(b)) for key, a, b in zip(placed, x, y, strict=True)],
        "width": round(x.max()),
        "height": round(y.max()),
        "bar": (f"{bar / 1e3:g} km" if bar >= 1000 else f"{bar:g} m", round(_MAP_SIZE * bar / span)),
    }


def _expected(maxima: Maxima | None) -> ExpectedMaxima | None:
    if not maxima:
        return None
    line, chance = int(np.nanargmax(maxima.most_probable[:-1])), float(np.fmax.reduce(maxima.chance))
    figures = np.array([maxima.most_probable, maxima.low, maxima.high])
    (tension, *tensions), (offset, *offsets) = status.kilonewtons(figures[:, line]), figures[:, -1].round(2).tolist()
    return ExpectedMaxima(
        line=line + 1,
        tension_kN=tension,
        tension_interval_kN=tuple(tensions),
        offset_m=offset,
        offset_interval_m=tuple(offsets),
        chance=None if math.isnan(chance) else chance,
    )


def _edges(outlook: Outlook, written: float) -> list[datetime]:
    """Return the start of each step and the end of the last. Times without dates count from when it was `written`."""
    steps = outlook.forecast.steps
    first = pd.Timestamp(steps["timestamp"].iloc[0]).timestamp() if "timestamp" in steps else written
    ends = np.append(steps["time"], (steps["time"] + steps["duration"]).iloc[-1])
    return [datetime.fromtimestamp(first + seconds, UTC) for seconds in ends.tolist()]


def _why_stale(monitor: Monitor, own: LiveOutlook, end: datetime) -> str:
    if own.problem:
        return f"the present forecast cannot be used: {own.problem}"
    if (age := time.time() - (own.written or 0)) > monitor.site.config.forecast_age:
        return f"the forecast was written {length_of_time(age)} ago"
    if end < monitor.now():
        return "the forecast's last step is over"
    return (
        ""
        if own.inputs == inputs_of(monitor)
        else "the forecast or the mooring has changed, and a new one is on its way"
    )


def outlook(farm: Farm, monitor: Monitor) -> OutlookStatus:
    """Return a unit's last outlook, and say if it is stale."""
    own = farm.forecaster.outlooks.get(monitor)
    if not (own and own.outlook and own.written):
        problem = own.problem or "the first is on its way" if own else "no forecast is configured"
        return OutlookStatus(stale=True, problem=f"There is no outlook: {problem}")
    edges, steps = _edges(own.outlook, own.written), []
    for step, start, end in zip(own.outlook.steps, edges, edges[1:], strict=False):
        cases = {"as_it_is": _expected(step.as_it_is), "damaged": _expected(step.damaged)}
        steps.append(OutlookStep(start=start, end=end, **cases, lost_line=step.lost_line, note=step.note))
    why = _why_stale(monitor, own, edges[-1])
    return OutlookStatus(
        stale=bool(why),
        problem=why and f"The outlook is stale: {why}",
        written_at=datetime.fromtimestamp(own.written, UTC),
        findings=[finding.text for finding in findings(own.outlook)],
        steps=steps,
    )
