"""Send a unit's newest state to other programs, as server-sent events."""

import asyncio
from contextlib import suppress

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from moorsense.monitor.service import Monitor
from moorsense.monitor.web import status

MAX_STREAMS = 50
"""The most streams of one unit that may be open at once. It is this project's own choice."""
STALLED_AFTER = 10.0
"""The time [s] after which a client that takes no data is dropped: ten heartbeats."""
_HEARTBEAT = 1.0
"""The longest time [s] between two events. A client can count on it to notice a lost connection."""


class Broadcast:
    """The newest state, for all open streams.

    Each stream takes it when ready for it, so a slow one holds up nothing and no queue grows.
    """

    def __init__(self, monitor: Monitor) -> None:
        self.monitor, self.streams, self.is_closing = monitor, set[asyncio.Event](), False
        self._message: bytes | None = None

    def wake(self) -> None:
        """Have each stream send the newest state."""
        self._message = None
        for stream in self.streams:
            stream.set()

    def message(self) -> bytes:
        """Return that state as an event, which is made once for all streams."""
        self._message = self._message or f"data: {status.latest(self.monitor).model_dump_json()}\n\n".encode()
        return self._message

    async def run(self) -> None:
        """Wake the streams whenever the monitor has news, and at least once in each heartbeat."""
        loop = asyncio.get_running_loop()

        def changed() -> None:
            with suppress(RuntimeError):  # the loop has ended before the monitor
                if self.streams:
                    loop.call_soon_threadsafe(self.wake)

        self.monitor.on_change.append(changed)
        while True:
            await asyncio.sleep(_HEARTBEAT)
            self.wake()


class Stream(Response):
    """A response that sends the broadcast state as server-sent events, until the client goes or stalls."""

    def __init__(self, pushes: Broadcast) -> None:
        super().__init__()
        self._pushes = pushes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve one client."""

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
            self._pushes.monitor.notice("stalled", "A client of the stream stalled, and was dropped")
        finally:
            gone.cancel()
            self._pushes.streams.discard(woken)
