"""Serve the monitor's pages and its JSON API, for as long as it runs."""

import asyncio
import socket
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI, HTTPException, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from plotly.offline import get_plotlyjs
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from moorsense import __version__
from moorsense.errors import InputError
from moorsense.monitor import RunningMonitor
from moorsense.monitor.config import HostAndPort, MonitorConfig
from moorsense.monitor.farm import Farm
from moorsense.monitor.ingest.sources import bound
from moorsense.monitor.service import Monitor
from moorsense.monitor.web import farm_status, outputs, schemas
from moorsense.monitor.web.access import Access
from moorsense.monitor.web.streams import Broadcast
from moorsense.monitor.web.unit_routes import unit_routes
from moorsense.progress import Progress, silent
from moorsense.report.page import rendered

_CACHED = {"cache-control": "private, max-age=86400"}
"""The headers that spare a browser fetching the chart library, which has 5 MB, for each page."""


def _add_farm_routes(app: FastAPI, farm: Farm) -> None:
    instance = next(iter(farm.monitors.values())).instance

    @app.get("/", include_in_schema=False)
    def page() -> HTMLResponse:
        content = {"name": farm.config.name or "Farm", "map": farm_status.farm_map(farm), "instance": instance}
        return HTMLResponse(rendered("monitor_farm.html", **content))

    @app.get("/api/units")
    def units() -> schemas.FarmStatus:
        """Return the present state of each unit, the most urgent first."""
        return schemas.FarmStatus(instance=instance, units=farm_status.units(farm))

    @app.get("/healthz")
    def healthz(response: Response) -> schemas.Health:
        """List the problems of all units. The HTTP status is 503 while any of them is failing."""
        health = farm_status.health(farm)
        response.status_code = 503 if health.status == "failing" else 200
        return health


def make_app(farm: Farm, token: str | None) -> FastAPI:
    """Make the web application of a monitor.

    Parameters
    ----------
    farm : Farm
        The units whose results are served.
    token : str or None
        The token that every request must give. Without one, only requests addressed to loopback are served.

    Returns
    -------
    fastapi.FastAPI
        The application. Setting `is_closing` on each of its ``state.pushes`` ends the open streams.
    """
    pushes = {monitor: Broadcast(monitor) for monitor in farm.monitors.values()}

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        heartbeats = [asyncio.ensure_future(broadcast.run()) for broadcast in pushes.values()]
        yield
        for heartbeat in heartbeats:
            heartbeat.cancel()

    async def the_only_unit() -> Monitor:
        return next(iter(pushes))

    async def named_unit(unit: str) -> Monitor:
        if unit in farm.problems:
            raise HTTPException(503, f"The unit has not started: {farm.problems[unit]}")
        if unit not in farm.monitors:
            raise HTTPException(404, "There is no such unit. /api/units lists them")
        return farm.monitors[unit]

    app = FastAPI(title="moorsense monitor", version=__version__, docs_url=None, redoc_url=None, lifespan=lifespan)
    app.state.pushes = list(pushes.values())
    app.add_middleware(Access, token=token)
    app.add_exception_handler(InputError, lambda *_: Response("The database cannot be read", 503))
    if farm.config.units:
        _add_farm_routes(app, farm)
        app.include_router(unit_routes(farm, named_unit, pushes), prefix="/units/{unit}")
    else:
        app.include_router(unit_routes(farm, the_only_unit, pushes))

    @app.get("/docs", include_in_schema=False)
    def docs() -> HTMLResponse:
        return HTMLResponse(rendered("monitor_api.html", api=app.openapi()))

    @app.get("/login", include_in_schema=False)
    def needs_no_login() -> RedirectResponse:
        return RedirectResponse("/", 303)

    @app.get("/static/plotly.js", include_in_schema=False)
    def chart_library() -> Response:
        return Response(get_plotlyjs(), media_type="text/javascript", headers=_CACHED)

    @app.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """Return the present state as Prometheus metrics."""
        return Response(generate_latest(outputs.MonitorMetrics(farm)), media_type=CONTENT_TYPE_LATEST)

    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    return app


@contextmanager
def served(config: MonitorConfig, progress: Progress = silent) -> Iterator[RunningMonitor]:
    """Start the units' monitors, their publisher and the web server, and stop them after the block."""
    with ExitStack() as stack:
        token, listener = config.token(), stack.enter_context(bound(config.listen, socket.SOCK_STREAM))
        farm = Farm(config, progress)
        farm.start()
        stack.callback(farm.stop)
        if config.publish:
            publisher = outputs.Publisher(farm, config.publish)
            publisher.start()
            stack.callback(publisher.join)
            stack.callback(publisher.stopping.set)
        app = make_app(farm, token)
        server = uvicorn.Server(uvicorn.Config(app, log_level="critical", ws="none", timeout_graceful_shutdown=2))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        address = HostAndPort(config.listen.host, listener.getsockname()[1])
        try:
            yield RunningMonitor(farm=farm, url=f"http://{address}")
        finally:
            server.should_exit = True
            for broadcast in app.state.pushes:
                broadcast.is_closing = True
            thread.join()
