"""The page and the API of one unit. In a farm they lie under /units/ and the unit's key."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Response
from fastapi.responses import HTMLResponse
from pydantic import AfterValidator

from moorsense.floater.yaml_file import as_yaml
from moorsense.monitor.actions import Action, RefusedError
from moorsense.monitor.alarm_states import Alarm
from moorsense.monitor.farm import Farm
from moorsense.monitor.service import Monitor
from moorsense.monitor.storage.export import stored_log
from moorsense.monitor.web import farm_status, history, schemas, status, streams
from moorsense.report.assessment.plan import plan_view
from moorsense.report.page import rendered

_NO_SUCH_ID = 2**53
"""A bound on ids, within SQLite's numbers."""
_Hours = Annotated[float, Query(gt=0, le=366 * 24)]


def _in_our_time(moment: datetime | None) -> datetime | None:
    if moment and not 1972 <= moment.year <= 2500:
        raise ValueError("the year must be from 1972 to 2500")
    return moment


_End = Annotated[datetime | None, Query(), AfterValidator(_in_our_time)]
_Before = Annotated[int, Query(ge=1, le=_NO_SUCH_ID)]
_Count = Annotated[int, Query(ge=1, le=1000)]


def _download(text: str, name: str, media_type: str) -> Response:
    return Response(text, media_type=media_type, headers={"content-disposition": f"attachment; filename={name}"})


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except RefusedError as refusal:
        raise HTTPException(404 if refusal.is_unknown else 409, str(refusal)) from None


def unit_routes(
    farm: Farm, monitor_of: Callable[..., object], pushes: Mapping[Monitor, streams.Broadcast]
) -> APIRouter:
    """Make the routes of the unit that `monitor_of` finds for each request."""
    router, unit = APIRouter(), Depends(monitor_of)

    @router.get("/", include_in_schema=False)
    def page(monitor: Monitor = unit) -> HTMLResponse:
        site = monitor.site
        plan, heading = plan_view(site.floater), math.degrees(site.floater.heading or 0)
        content = {"site": site, "plan": plan, "heading": heading, "monitor": monitor}
        limits = status.kilonewtons(site.limits)
        return HTMLResponse(rendered("monitor.html", **content, limits=limits, is_in_a_farm=bool(farm.config.units)))

    @router.get("/api/latest")
    def latest(monitor: Monitor = unit) -> schemas.Latest:
        """Return the present tension, offset, sea state, fatigue and alarms."""
        return status.latest(monitor)

    @router.get("/api/stream", response_class=Response, responses={200: {"content": {"text/event-stream": {}}}})
    async def stream(monitor: Monitor = unit) -> Response:
        """Stream /api/latest as server-sent events: with each new tension, and at least once a second."""
        if len(pushes[monitor].streams) >= streams.MAX_STREAMS:
            raise HTTPException(503, f"The monitor already serves its limit of {streams.MAX_STREAMS} streams")
        return streams.Stream(pushes[monitor])

    @router.get("/api/history")
    def past(hours: _Hours = 1, end: _End = None, monitor: Monitor = unit) -> schemas.History:
        """Return the tension and sea state in the hours before a time, or the last of the data, in at most 601 bins."""
        return history.history(monitor, 3600 * hours, end)

    @router.get("/api/events")
    def events(hours: _Hours = 24, end: _End = None, monitor: Monitor = unit) -> list[schemas.EventStatus]:
        """List the slack, snap loads, exceeded limits, line failures and data faults in such a period."""
        return history.events(monitor, 3600 * hours, end)

    @router.get("/api/mooring")
    def mooring(monitor: Monitor = unit) -> schemas.MooringTrends:
        """Return each line's effective length, weight and stiffness over time, and the changes that were found."""
        return status.mooring(monitor)

    @router.get("/api/mooring.yaml", response_class=Response)
    def floater_file(monitor: Monitor = unit) -> Response:
        """Return the floater file with the mooring as it was tracked. Its paths suit the database's folder."""
        text = as_yaml(monitor.engine.tracking.tracked.floater(monitor.site.floater), monitor.site.config.database)
        return _download(text, "tracked.yaml", "application/yaml")

    @router.get("/api/outlook")
    def outlook(monitor: Monitor = unit) -> schemas.OutlookStatus:
        """Return what the configured forecast will do to the mooring."""
        return farm_status.outlook(farm, monitor)

    @router.get("/api/alarms")
    def alarms(before: _Before = _NO_SUCH_ID, count: _Count = 100, monitor: Monitor = unit) -> list[Alarm]:
        """List past and present alarms, the newest first. `before` is an id."""
        return monitor.alarms.history(before, count)

    @router.get("/api/actions")
    def actions(before: _Before = _NO_SUCH_ID, count: _Count = 100, monitor: Monitor = unit) -> list[Action]:
        """List what operators have asked for, the newest first. `before` is an id."""
        return monitor.actions.history(before, count)

    @router.get("/api/alarms.csv", response_class=Response)
    def alarms_file(monitor: Monitor = unit) -> Response:
        """Return all alarms as a table."""
        return _download(stored_log(monitor.site.config, "alarms").to_csv(index=False), "alarms.csv", "text/csv")

    @router.get("/api/actions.csv", response_class=Response)
    def actions_file(monitor: Monitor = unit) -> Response:
        """Return all actions as a table."""
        return _download(stored_log(monitor.site.config, "actions").to_csv(index=False), "actions.csv", "text/csv")

    @router.post("/api/alarms/{id}/acknowledge")
    def acknowledge(
        id: Annotated[int, Path(ge=1, lt=_NO_SUCH_ID)], given: schemas.Note | None = None, monitor: Monitor = unit
    ) -> Alarm:
        """Record that a person has seen an alarm. It clears only when its cause has gone."""
        with _refusals():
            monitor.acknowledge(id, given.note if given else "")
        return monitor.alarms.history(id + 1, 1)[0]

    @router.post("/api/lines/{line}/restore", status_code=202)
    def restore(line: int, given: schemas.Note | None = None, monitor: Monitor = unit) -> Action:
        """Mark a failed line as back in service. The answer comes once that is done, or is a refusal."""
        with _refusals():
            return monitor.restore(line, given.note if given else "")

    @router.post("/api/lines/{line}/undo-restore")
    def undo_restore(line: int, given: schemas.Note | None = None, monitor: Monitor = unit) -> Action:
        """Take that back, for a line that is still parted. The time since is worked out again."""
        with _refusals():
            return monitor.undo_restore(line, given.note if given else "")

    @router.get("/healthz")
    def healthz(response: Response, monitor: Monitor = unit) -> schemas.Health:
        """List the monitor's problems. The HTTP status is 503 while the monitor is failing."""
        health = status.health(monitor)
        response.status_code = 503 if health.status == "failing" else 200
        return health

    return router
