"""Decide who may read the monitor, and from where it may be changed."""

import hashlib
import hmac
import re
from urllib.parse import parse_qs

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from moorsense.monitor.config import is_loopback
from moorsense.report.page import rendered

_COOKIE = "moorsense"
_COOKIE_LIFE = 365 * 86_400
"""The time [s] that a browser stays logged in: a year, so that a control-room screen is left alone."""
_LONGEST_FORM = 4096
"""The longest login form [bytes] that is read. It is far more than any token needs."""
_PAGES = re.compile(r"/(docs|units/[^/]+/?)?")
"""The paths that a person opens, and at which a browser is asked for the token."""
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
}


def _refusal(code: int, why: str) -> Response:
    return JSONResponse({"detail": why}, code, {"www-authenticate": "Bearer"} if code == 401 else None)


def _is_same(given: str, due: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), due.encode())


def _is_from_another_site(request: Request) -> bool:
    """Tell whether a browser sent the request for another site. Other programs give no origin, and may pass."""
    if site := request.headers.get("sec-fetch-site"):
        return site != "same-origin"
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


class Access:
    """ASGI middleware that checks the token and the origin of each request, and adds security headers.

    Without a token, only loopback's own names are served, so that no site can pass its name off as this computer.
    """

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token
        self._cookie = hmac.new((token or "").encode(), b"cookie", hashlib.sha256).hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("cache-control", "no-store")
            await send(message)

        answer = await self._answer(Request(scope, receive)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, with_headers)

    async def _answer(self, request: Request) -> Response | None:
        """Return a refusal or a login page, or None if the request may pass."""
        if request.method not in ("GET", "HEAD") and _is_from_another_site(request):
            return _refusal(403, "The monitor takes no changes from another site. Use its own page")
        if not self._token:
            host = request.headers.get("host", "")
            name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
            return None if is_loopback(name) else _refusal(403, "Without a token, use 127.0.0.1 or localhost")
        if (request.method, request.scope["path"]) == ("POST", "/login"):
            return await self._log_in(request, self._token)
        if request.scope["path"] == "/login":
            return HTMLResponse(rendered("monitor_login.html", is_wrong=False))
        has_token = _is_same(request.headers.get("authorization", ""), f"Bearer {self._token}")
        if has_token or _is_same(request.cookies.get(_COOKIE, ""), self._cookie):
            return None
        if _PAGES.fullmatch(request.scope["path"]):
            return HTMLResponse(rendered("monitor_login.html", is_wrong=False), 401)
        return _refusal(401, "Give the token, as 'Authorization: Bearer TOKEN'")

    async def _log_in(self, request: Request, token: str) -> Response:
        length = request.headers.get("content-length", "")
        body = await request.body() if length.isdecimal() and int(length) < _LONGEST_FORM else b""
        if not _is_same(parse_qs(body.decode(errors="replace")).get("token", [""])[0].strip(), token):
            return HTMLResponse(rendered("monitor_login.html", is_wrong=True), 401)
        response = RedirectResponse("/", 303)
        response.set_cookie(_COOKIE, self._cookie, _COOKIE_LIFE, httponly=True, samesite="strict")
        return response
