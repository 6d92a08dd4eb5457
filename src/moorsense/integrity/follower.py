"""The tension at all places of a mooring, for motion as it comes. `assess` and the monitor both use it."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from moorsense.arrays import Floats, Integers
from moorsense.errors import InputError
from moorsense.integrity.events import Event
from moorsense.integrity.ledger import Block
from moorsense.integrity.methods import Methods, Place
from moorsense.records.channels import tension_channel
from moorsense.records.flags import Flag
from moorsense.tension.estimator import Estimator, Rows
from moorsense.tension.lstm import LstmModel
from moorsense.tension.ringing import smooth_channel

_PAUSE, _LONGEST_PAUSE = 20.0, 600.0  # s of motion after a refusal, before the estimators start anew


class Follower:
    """Gives a row for each of the input's: the places, the places smoothed, and the low and high ends of the bands.

    Where the motion is refused the rows are empty, and `refusals` says why.
    """

    def __init__(self, methods: Methods, places: Sequence[Place], step: float | None, lost: frozenset[int]) -> None:
        self._methods, self._step, self.lost = methods, step, lost
        own = [place.channel for place in places]
        bands = [f"{tension_channel(line)}_{end}" for end in ("low", "high") for line in methods.lines]
        self._columns = {name: column for column, name in enumerate((*own, *map(smooth_channel, own), *bands))}
        self.none, self._due = Rows.none(len(self._columns)), np.empty(0)
        self.refusals: list[Event] = []
        self._paused_until, self._pause = -np.inf, _PAUSE
        self._start()
        self.delay = max((estimator.declaration.delay for estimator in self._estimators), default=0.0)

    def _start(self) -> None:
        self._estimators = self._methods.estimators(self._step, self.lost)
        self._waiting = [Rows.none(len(one.declaration.channels)) for one in self._estimators]
        self._routes = [self._route(estimator) for estimator in self._estimators]

    def _route(self, estimator: Estimator) -> tuple[list[int], list[int]]:
        """From its columns to ours. A method without smooth channels has its own values counted."""
        own = {name: column for column, name in enumerate(estimator.declaration.channels)}
        sources = {name: own.get(name, own.get(name.removesuffix(smooth_channel("")))) for name in self._columns}
        known = {self._columns[name]: column for name, column in sources.items() if column is not None}
        return list(known.values()), list(known)

    def rows(self, chunk: xr.Dataset | None) -> Rows:
        """None is the end."""
        self._due = self._due if chunk is None else np.append(self._due, chunk["time"].values)
        if not len(self._due):
            return self.none
        if not self._estimators and chunk is not None and self._due[-1] > self._paused_until:
            self._start()
        try:
            if self._estimators:
                return self._side_by_side(chunk)
        except InputError as error:
            if chunk is not None and np.ptp(chunk["time"].values) > _PAUSE:
                return self._piece_by_piece(chunk)
            is_again = self._due[0] < self._paused_until + 2 * _PAUSE
            self._pause = min(2 * self._pause, _LONGEST_PAUSE) if is_again else _PAUSE
            self._estimators, self._paused_until = [], self._due[-1] + self._pause
            self.refusals.append(Event(kind="refused", start=self._due[0], end=self._due[-1], text=str(error)))
        return self._next(len(self._due), np.full(len(self._due), int(Flag.GAP)))

    def _piece_by_piece(self, chunk: xr.Dataset) -> Rows:
        """From a fresh start, to keep what is sound in a long chunk that was refused."""
        time = chunk["time"].values
        earlier = self._next(count := len(self._due) - len(time), np.full(count, int(Flag.GAP)))
        self._due = self._due[:0]
        self._start()
        pieces = np.split(np.arange(len(time)), 1 + np.flatnonzero(np.diff((time - time[0]) // _PAUSE)))
        return Rows.joined([earlier, *(self.rows(chunk.isel(time=rows)) for rows in pieces)])

    def _next(self, count: int, flags: Integers) -> Rows:
        time, self._due = self._due[:count], self._due[count:]
        empty = np.full((count, len(self._columns)), np.nan)
        return Rows(time=time, tension=empty, flags=flags | int(Flag.DAMAGED) * bool(self.lost))

    def _side_by_side(self, chunk: xr.Dataset | None) -> Rows:
        """Their delays may differ."""
        ready = [Rows.joined([w, e.rows(chunk)]) for w, e in zip(self._waiting, self._estimators, strict=True)]
        count = min(map(len, ready))
        self._waiting = [own[count:] for own in ready]
        rows = self._next(count, np.bitwise_or.reduce([own.flags[:count] for own in ready]))
        for own, (source, target) in zip(ready, self._routes, strict=True):
            rows.tension[:, target] = own.tension[:count, source]
        return rows

    def fairleads(self, rows: Rows) -> list[Floats]:
        """Their tensions (rows, lines) and the two ends of the bands, as they are shown: 0 in a line that is lost."""
        count, is_lost = len(self._methods.lines), np.isin(self._methods.lines, list(self.lost))
        parts = (rows.tension[:, :count], rows.tension[:, -2 * count : -count], rows.tension[:, -count:])
        return [np.where(is_lost, 0, values) for values in parts]

    def block(self, rows: Rows, seconds: Floats, readings: Floats | None = None) -> Block:
        """With any `readings` (rows, lines) in the fairleads' place. An LSTM's rows do not count while it settles."""
        count, is_lstm = len(self._methods.lines), isinstance(self._methods.tension, LstmModel) and not self.lost
        is_rough = rows.flags & (Flag.START | Flag.RESTART) * is_lstm > 0
        both, low, high = np.hsplit(np.where(is_rough[:, np.newaxis], np.nan, rows.tension), [-2 * count, -count])
        (tension, smooth), readings = np.hsplit(both, 2), np.full(low.shape, np.nan) if readings is None else readings
        is_measured = np.isfinite(readings)
        for values in (tension[:, :count], smooth[:, :count], low, high):
            values[is_measured] = readings[is_measured]
        estimates = {"tension": tension, "smooth": smooth, "low": low, "high": high}
        return Block(time=rows.time, seconds=seconds, flags=rows.flags, is_measured=is_measured, **estimates)
