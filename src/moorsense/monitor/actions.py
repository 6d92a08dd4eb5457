"""Do or refuse what an operator asks of the monitor, and log it either way."""

import threading
from collections.abc import Callable
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from moorsense.monitor.storage.store import Store

Request = Literal["acknowledge", "back in service", "undo back in service"]


class RefusedError(Exception):
    """An action cannot be done. It `is_unknown` if what it is about does not exist."""

    def __init__(self, reason: str, *, is_unknown: bool = False) -> None:
        super().__init__(reason)
        self.is_unknown = is_unknown


class Action(BaseModel, frozen=True, use_attribute_docstrings=True):
    """What an operator asked for, and what became of it."""

    id: int
    time: datetime
    action: Request
    subject: str
    """The alarm or the line that it was about, such as 'alarm 3'."""
    outcome: Literal["done", "refused"]
    reason: str = ""
    """Why it was refused."""
    note: str = ""
    """The operator's own words."""


class ActionLog:
    """The operators' actions, which are kept for good. `now` gives the monitor's time."""

    def __init__(self, store: Store, now: Callable[[], datetime]) -> None:
        self._store, self._now, self._lock = store, now, threading.Lock()
        [(last,)] = store.reader.rows("SELECT max(first) FROM actions")
        self.count = int(last or 0)

    def perform(self, action: Request, subject: str, note: str, work: Callable[[], object]) -> Action:
        """Do some work and log it. If it raises `RefusedError`, log that and raise it again."""
        try:
            work()
        except RefusedError as refusal:
            self._log(action=action, subject=subject, note=note, outcome="refused", reason=str(refusal))
            raise
        return self._log(action=action, subject=subject, note=note, outcome="done")

    def _log(self, **fields: str) -> Action:
        with self._lock:
            action = Action.model_validate({"id": self.count + 1, "time": self._now()} | fields)
            self._store.put("actions", action.id, action.model_dump_json())
            self._store.commit(durably=True)
            self.count += 1
        return action

    def history(self, before: int, count: int) -> list[Action]:
        """List up to `count` actions whose ids lie below `before`, the newest first."""
        query = "SELECT value FROM actions WHERE first < ? ORDER BY first DESC LIMIT ?"
        return [Action.model_validate_json(text) for (text,) in self._store.reader.rows(query, before, count)]
