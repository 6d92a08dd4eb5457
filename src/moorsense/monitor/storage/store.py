"""The monitor's SQLite database. docs/monitor.md describes its tables."""

import json
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from moorsense.arrays import Floats, Integers, Stack
from moorsense.errors import InputError
from moorsense.monitor.storage.frames import Frame

FORMAT_VERSION = 1
"""The format of the database, which SQLite keeps as its user version."""
BIN = 10.0
"""[s] in a row of the table `history`. It is part of the format."""
_APPLICATION = int.from_bytes(b"moor")
"""SQLite's application id, which marks a file as a monitor's database."""
_SCHEMA = f"""
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE motion (first REAL NOT NULL UNIQUE, last REAL NOT NULL, channels TEXT NOT NULL, rows BLOB NOT NULL);
CREATE TABLE estimates (first REAL NOT NULL UNIQUE, last REAL NOT NULL, times BLOB NOT NULL, rows BLOB NOT NULL);
CREATE TABLE history (first REAL NOT NULL UNIQUE, rows BLOB NOT NULL);
CREATE TABLE totals (first REAL NOT NULL UNIQUE, value TEXT NOT NULL);
CREATE TABLE seastates (first REAL NOT NULL UNIQUE, value TEXT NOT NULL);
CREATE TABLE alarms (id INTEGER PRIMARY KEY, value TEXT NOT NULL);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_LATER_TABLES = {"events": "value TEXT", "windows": "value TEXT", "actions": "value TEXT", "intervals": "rows BLOB"}
"""The tables that a database of format 1 may lack, each with its column beside `first`."""
_BULK = ("motion", "estimates", "history", "intervals", "totals")
"""The tables whose rows may be dropped while nothing can be stored."""
_MOST_WAITING = 20_000
"""The most statements that wait for a full disk. This project's own choice, which holds an hour or more."""
_AT_ONCE = 500
"""The most statements in one transaction. This project's own choice, to keep the write-ahead log small."""
_RETRY = 2.0
"""[s] before a commit that has failed is tried again. This project's own choice."""


@dataclass(frozen=True, kw_only=True)
class StoredTension(Stack):
    """A block of the table `estimates`: tensions (rows, lines) [N] and their prediction intervals, over `time` [s]."""

    time: Floats
    tension: Floats
    low: Floats
    high: Floats
    flags: Integers


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise InputError(f"{path}: the database cannot be used ({error})") from None


def _check(query: Callable[[str], Iterable[Any]], path: Path) -> None:
    [(application,)], [(version,)] = query("PRAGMA application_id"), query("PRAGMA user_version")
    if application != _APPLICATION:
        raise InputError(f"{path}: the file is not a monitor's database. Name another as `database`")
    if version != FORMAT_VERSION:
        raise InputError(f"{path}: the database has format {version}, not {FORMAT_VERSION}. Upgrade moorsense")


def is_a_database(path: Path) -> bool:
    """Tell whether a file is an SQLite database, as a monitor's is."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


class Reader:
    """Reads the database, from any thread or process, while the monitor writes. Times [s] count from its origin."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"{path}: there is no such database yet")
        self.path = path
        _check(self.rows, path)

    def rows(self, query: str, *values: Any) -> Iterator[Any]:
        """Yield the rows of an SQL query with these parameters."""
        read_only = f"{self.path.resolve().as_uri()}?mode=ro"
        with _opening(self.path), closing(sqlite3.connect(read_only, uri=True)) as connection:
            yield from connection.execute(query, values)

    def meta(self, key: str) -> Any:
        """Return a value from the table `meta`, or None."""
        return next((json.loads(text) for (text,) in self.rows("SELECT value FROM meta WHERE key = ?", key)), None)

    def latest(self) -> float | None:
        """Return the time [s] of the last row of motion, or None."""
        return next((last for (last,) in self.rows("SELECT last FROM motion ORDER BY first DESC LIMIT 1")), None)

    def _between(self, table: str, columns: str, start: float, end: float) -> Iterator[Any]:
        """Yield the blocks that begin in a period, and the one before them, which may reach into it."""
        earliest = f"coalesce((SELECT max(first) FROM {table} WHERE first <= ?), ?)"
        query = f"SELECT {columns} FROM {table} WHERE first >= {earliest} AND first < ? ORDER BY first"
        return self.rows(query, start, start, end)

    def motion(self, channels: Sequence[str], start: float, end: float) -> Iterator[Frame]:
        """Yield the raw motion from `start` up to `end` [s]. Channels that were not stored are NaN."""
        for names, blob in self._between("motion", "channels, rows", start, end):
            stored = names.split(",")
            table = np.frombuffer(blob, "<f8").reshape(-1, 1 + len(stored))
            table = np.column_stack([table, np.full(len(table), np.nan)])[(table[:, 0] >= start) & (table[:, 0] < end)]
            if len(table):
                columns = [1 + stored.index(name) if name in stored else -1 for name in channels]
                yield Frame(time=table[:, 0], values=table[:, columns])

    def tensions(self, start: float, end: float) -> Iterator[StoredTension]:
        """Yield the fairlead tensions from `start` up to `end` [s]."""
        for times, blob in self._between("estimates", "times, rows", start, end):
            at = np.frombuffer(times, "<f8")
            table = np.frombuffer(blob, "<f4").reshape(len(at), -1).astype(float)
            (tension, low, high), flags = np.hsplit(table[:, :-1], 3), table[:, -1].astype(np.int64)
            yield StoredTension(time=at, tension=tension, low=low, high=high, flags=flags)[(at >= start) & (at < end)]

    def history(self, start: float, end: float, lines: int) -> tuple[Floats, Floats]:
        """Return the starts [s] of the bins in a period, and their tensions (6, bins, lines) [N].

        Those are the lowest, the mean and the highest; the ends of the highest's interval; and the highest reading of
        a load cell. The last three are NaN where they were not stored.
        """
        tables, none = "history LEFT JOIN intervals USING (first)", np.full(3 * lines, np.nan, "<f4").tobytes()
        query = (
            f"SELECT first, history.rows, intervals.rows FROM {tables} WHERE first >= ? AND first < ? ORDER BY first"
        )
        rows = list(self.rows(query, start, end))
        figures = np.frombuffer(b"".join(first + (second or none) for _, first, second in rows), "<f4")
        return np.array([row[0] for row in rows], float), figures.reshape(-1, 6, lines).swapaxes(0, 1).astype(float)

    def has_table(self, table: str) -> bool:
        """Tell whether there is a table. A database that no later release has opened lacks some."""
        return any(self.rows("SELECT name FROM sqlite_master WHERE name = ?", table))

    def documents(self, table: str, start: float = -np.inf, end: float = np.inf) -> list[Any]:
        """Return the JSON values in a table from `start` up to `end` [s]."""
        query = f"SELECT value FROM {table} WHERE first >= ? AND first < ? ORDER BY first"
        return [json.loads(text) for (text,) in self.rows(query, start, end)]


class Store:
    """Writes the database, which one monitor uses at a time. Any thread may call it.

    Statements wait until `commit`. If that fails they wait on, and only those for the bulky tables are ever dropped.

    Attributes
    ----------
    reader : Reader
        A reader of the same database.
    problem : str
        Why nothing can be stored at present, if that is so.
    dropped : int
        The number of statements that were dropped.
    """

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _opening(path), ExitStack() as opened:
            lock = opened.enter_context(closing(sqlite3.connect(f"{path}-lock", timeout=0, check_same_thread=False)))
            try:
                lock.execute("BEGIN EXCLUSIVE")  # which any system lets go of when the process dies
            except sqlite3.OperationalError:
                raise InputError(f"{path}: another monitor is using it. Stop that, or name another database") from None
            self.connection = opened.enter_context(closing(sqlite3.connect(path, timeout=1, check_same_thread=False)))
            if not self.connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                self.connection.executescript(_SCHEMA)
            _check(self.connection.execute, path)
            for table, column in _LATER_TABLES.items():
                columns = f"first REAL NOT NULL UNIQUE, {column} NOT NULL"
                self.connection.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
            self.connection.execute("PRAGMA journal_mode = WAL")
            self.connection.execute("PRAGMA journal_size_limit = 16000000")
            self._opened = opened.pop_all()
        self.reader, self.problem, self.dropped = Reader(path), "", 0
        self._waiting, self._failed_at = deque[tuple[str, Sequence[Any]]](), 0.0
        self._lock, self._writing = threading.Lock(), threading.Lock()

    def _add(self, statement: str, *values: Any) -> None:
        with self._lock:
            self._waiting.append((statement, values))

    def put(self, table: str, *values: Any) -> None:
        """Add a row to a table, in place of any with the same key."""
        self._add(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(values))})", *values)

    def put_json(self, table: str, key: str | float, value: Any) -> None:
        """Add a value as JSON, under a name or a time [s]."""
        self.put(table, key, json.dumps(value))

    def put_motion(self, frame: Frame, channels: Sequence[str]) -> None:
        """Add a block of raw motion, without its empty channels."""
        known = np.isfinite(frame.values).any(axis=0)
        table = np.column_stack([frame.time, frame.values[:, known]]).astype("<f8")
        self.put("motion", frame.time[0], frame.time[-1], ",".join(np.array(channels)[known]), table.tobytes())

    def delete(self, table: str, start: float, end: float) -> None:
        """Delete the rows of a table that begin from `start` up to `end` [s]."""
        self._add(f"DELETE FROM {table} WHERE first >= ? AND first < ?", start, end)

    def prune(self, retention: float) -> None:
        """Keep the last `retention` [s] of data. Stored time counts, not dates, so a clock's leap deletes nothing."""
        cutoff, bins = "(SELECT first FROM history ORDER BY first DESC LIMIT 1 OFFSET ?)", int(retention / BIN)
        for table, column in (("motion", "last"), ("estimates", "last"), ("intervals", "first"), ("history", "first")):
            self._add(f"DELETE FROM {table} WHERE first < {cutoff} AND {column} < {cutoff}", bins, bins)

    def commit(self, *, durably: bool = False) -> bool:
        """Write all that waits, and tell whether it could. That survives a kill, and `durably` a power cut too."""
        with self._writing:
            if self.problem and not durably and time.monotonic() - self._failed_at < _RETRY:
                return False
            try:
                self.connection.execute(f"PRAGMA synchronous = {'FULL' if durably else 'NORMAL'}")
                while self._waiting:
                    self._write_some()
            except sqlite3.Error as error:
                self.problem, self._failed_at = str(error), time.monotonic()
                self._give_up_some()
                return False
            self.problem = ""
            return True

    def _write_some(self) -> None:
        with self._lock:
            some = list(islice(self._waiting, _AT_ONCE))
        with self.connection:
            for statement in some:
                self.connection.execute(*statement)
        with self._lock:
            for _ in some:
                self._waiting.popleft()

    def _give_up_some(self) -> None:
        with self._lock:
            if len(self._waiting) > _MOST_WAITING:
                oldest = [self._waiting.popleft() for _ in range(len(self._waiting) // 2)]
                kept = [statement for statement in oldest if statement[0].split()[2] not in _BULK]
                self.dropped += len(oldest) - len(kept)
                self._waiting.extendleft(reversed(kept))

    def close(self) -> None:
        """Commit durably, and free the database for another monitor."""
        self.commit(durably=True)
        self._opened.close()
