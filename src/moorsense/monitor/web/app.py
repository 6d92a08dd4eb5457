"""Serve the monitor's page and its JSON API, for as long as it runs."""

import asyncio
import math
import socket
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Annotated

import uvicorn
from fastapi import FastAPI, HTTPException, Path as InPath, Query, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.types import Receive, Scope, Send

from moorsense import __version__
from moorsense.errors import InputError
from moorsense.floater.yaml_file import as_yaml
from moorsense.monitor import RunningMonitor
from moorsense.monitor.alarms import Alarm
from moorsense.monitor.config import HostAndPort, MonitorConfig
from moorsense.monitor.ingest.sources import bound
from moorsense.monitor.service import Monitor
from moorsense.monitor.web import outputs, schemas, status
from moorsense.monitor.web.access import Access
from moorsense.progress import Progress, silent
from moorsense.report.assessment.plan import plan_view
from moorsense.report.page import rendered

MAX_STREAMS = 50
"""The most pages that may be open at once. It is this project's own choice: ample for a control room."""
STALLED_AFTER = 10.0
"""The time [s] after which a page that takes no data is dropped: ten heartbeats."""
_HEARTBEAT = 1.0
"""The longest time [s] between two pushes. The page counts on it to notice a lost connection."""
_NO_SUCH_ID = 2**62
"""A bound on alarm ids, within SQLite's 64-bit integers."""
_Hours = Annotated[float, Query(gt=0, le=31 * 24)]
_Before = Annotated[int, Query(ge=1, le=_NO_SUCH_ID)]


class _Broadcast:
    """The newest state, for all open streams.

    Each stream takes it when ready for it, so a slow one holds up nothing and no queue grows.
    """

    def __init__(self, monitor: Monitor) -> None:
        self.monitor, self.streams, self.is_closing = monitor, set[asyncio.Event](), False
        self._message: bytes | None = None

    def wake(self) -> None:
        self._message = None
        for stream in self.streams:
            stream.set()

    def message(self) -> bytes:
        self._message = self._message or f"data: {status.latest(self.monitor).model_dump_json()}\n\n".encode()
        return self._message

    async def beat(self) -> None:
        while True:
            await asyncio.sleep(_HEARTBEAT)
            self.wake()


class _Stream(Response):
    """A response that sends the broadcast state as server-sent events, until the client goes or stalls."""

    def __init__(self, pushes: _Broadcast) -> None:
        super().__init__()
        self._pushes = pushes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def until_gone() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass

        woken, gone = asyncio.Event(), asyncio.ensure_future(until_gone())
        self._pushes.streams.add(woken)
        self._pushes.wake()
        try:
            headers = [(b"content-type", b"text/event-stream")]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            while await woken.wait() and not (gone.done() or self._pushes.is_closing):
                woken.clear()
                async with asyncio.timeout(STALLED_AFTER):
                    await send({"type": "http.response.body", "body": self._pushes.message(), "more_body": True})
            await send({"type": "http.response.body"})
        except TimeoutError:
            self._pushes.monitor.notice("stalled", "A browser stalled, and was dropped")
        finally:
            gone.cancel()
            self._pushes.streams.discard(woken)


def make_app(monitor: Monitor, token: str | None) -> FastAPI:
    """Make the web application of a monitor.

    Parameters
    ----------
    monitor : Monitor
        The monitor whose results are served.
    token : str or None
        The token that every request must give. Without one, only requests addressed to loopback are served.

    Returns
    -------
    fastapi.FastAPI
        The application. Setting its ``state.pushes.is_closing`` ends the open streams.
    """
    pushes, site = _Broadcast(monitor), monitor.site

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        loop, heartbeat = asyncio.get_running_loop(), asyncio.ensure_future(pushes.beat())

        def changed() -> None:
            with suppress(RuntimeError):  # the loop has ended before the monitor
                if pushes.streams:
                    loop.call_soon_threadsafe(pushes.wake)

        monitor.on_change.append(changed)
        yield
        heartbeat.cancel()

    app = FastAPI(title="moorsense monitor", version=__version__, docs_url=None, redoc_url=None, lifespan=lifespan)
    app.state.pushes = pushes
    app.add_middleware(Access, token=token)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    app.add_exception_handler(InputError, lambda *_: Response("The database cannot be read", 503))

    @app.get("/", include_in_schema=False)
    def page() -> HTMLResponse:
        plan, heading = plan_view(site.floater), math.degrees(site.floater.heading or 0)
        return HTMLResponse(rendered("monitor.html", site=site, plan=plan, heading=heading, monitor=monitor))

    @app.get("/docs", include_in_schema=False)
    def docs() -> HTMLResponse:
        return HTMLResponse(rendered("monitor_api.html", api=app.openapi()))

    @app.get("/api/latest")
    def latest() -> schemas.Latest:
        """Return the present tension, offset, sea state, fatigue and alarms."""
        return status.latest(monitor)

    @app.get("/api/stream", response_class=Response, responses={200: {"content": {"text/event-stream": {}}}})
    async def stream() -> Response:
        """Stream /api/latest as server-sent events: with each new tension, and at least once a second."""
        if len(pushes.streams) >= MAX_STREAMS:
            raise HTTPException(503, f"The monitor already serves its limit of {MAX_STREAMS} streams. Close a page")
        return _Stream(pushes)

    @app.get("/api/history")
    def history(hours: _Hours = 1) -> schemas.History:
        """Return the tension and sea state over the last hours of data, in at most 601 time bins."""
        return status.history(monitor, 3600 * hours)

    @app.get("/api/events")
    def events(hours: _Hours = 24) -> list[schemas.EventStatus]:
        """List the slack, snap loads, exceeded limits, line failures and data faults in the last hours of data."""
        return status.events(monitor, 3600 * hours)

    @app.get("/api/mooring")
    def mooring() -> schemas.MooringTrends:
        """Return each line's effective length, weight and stiffness over time, and the changes that were found."""
        return status.mooring(monitor)

    @app.get("/api/mooring.yaml", response_class=Response)
    def floater_file() -> Response:
        """Return the floater file with the mooring as it was tracked. Its paths suit the database's folder."""
        text = as_yaml(monitor.engine.tracking.tracked.floater(site.floater), site.config.database)
        return Response(
            text, media_type="application/yaml", headers={"content-disposition": "attachment; filename=tracked.yaml"}
        )

    @app.get("/api/alarms")
    def alarms(before: _Before = _NO_SUCH_ID, count: Annotated[int, Query(ge=1, le=1000)] = 100) -> list[Alarm]:
        """List past and present alarms, the newest first. `before` is an id."""
        return monitor.alarms.history(before, count)

    @app.post("/api/alarms/{id}/acknowledge")
    def acknowledge(id: Annotated[int, InPath(ge=1, lt=_NO_SUCH_ID)]) -> Alarm:
        """Record that a person has seen an alarm. It clears only when its cause has gone."""
        alarm = monitor.alarms.acknowledge(id)
        if not alarm:
            raise HTTPException(404, f"There is no alarm {id}")
        return alarm

    @app.post("/api/lines/{line}/restore", status_code=202)
    def restore(line: int) -> None:
        """Mark a failed line as back in service. Its tension is estimated as intact from now on."""
        if not any(failed.line == line and failed.until is None for failed in monitor.engine.failed):
            raise HTTPException(404, f"Line {line} has not been found to have failed")
        monitor.restore(line)

    @app.get("/healthz")
    def healthz(response: Response) -> schemas.Health:
        """List the monitor's problems. The HTTP status is 503 while the monitor is failing."""
        health = status.health(monitor)
        response.status_code = 503 if health.status == "failing" else 200
        return health

    @app.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """Return the present state as Prometheus metrics."""
        return Response(generate_latest(outputs.MonitorMetrics(monitor)), media_type=CONTENT_TYPE_LATEST)

    return app


@contextmanager
def served(config: MonitorConfig, progress: Progress = silent) -> Iterator[RunningMonitor]:
    """Start a monitor, its publisher and its web server, and stop them after the block."""
    with ExitStack() as stack:
        token, listener = config.token(), stack.enter_context(bound(config.listen, socket.SOCK_STREAM))
        monitor = Monitor(config, progress)
        monitor.start()
        stack.callback(monitor.stop)
        if config.publish:
            publisher = outputs.Publisher(monitor, config.publish)
            monitor.publishers.append(publisher)
            publisher.start()
            stack.callback(publisher.join)
            stack.callback(publisher.stopping.set)
        app = make_app(monitor, token)
        server = uvicorn.Server(uvicorn.Config(app, log_level="critical", ws="none", timeout_graceful_shutdown=2))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        address = HostAndPort(config.listen.host, listener.getsockname()[1])
        try:
            yield RunningMonitor(monitor=monitor, url=f"http://{address}")
        finally:
            app.state.pushes.is_closing = server.should_exit = True
            thread.join()
