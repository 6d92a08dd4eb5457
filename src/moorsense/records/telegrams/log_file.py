"""A file of telegrams as a table."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from moorsense.errors import InputError
from moorsense.files import check_input
from moorsense.records.channels import in_order, quantity
from moorsense.records.table import Column, Table
from moorsense.records.telegrams.own_clock import OwnClock
from moorsense.records.telegrams.sentences import DAY, MAX_LINE, SECOND, Rejected, Telegram, parse_telegram
from moorsense.records.telegrams.sequence import Row, Sequence

MAX_BYTES = 1_000_000_000
_HEAD = 64_000  # bytes that show what a log is like
_MOST_LATE = 0.1


def _telegrams(lines: Iterable[str], counts: Counter[str]) -> Iterator[Telegram]:
    for line in filter(str.strip, lines):
        try:
            yield parse_telegram(line)
        except Rejected as why:
            counts[str(why)] += 1


def _head(path: Path) -> tuple[list[Telegram], Counter[str]]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        counts = Counter[str]()
        return list(_telegrams(file.read(_HEAD).splitlines(), counts)), counts


def is_telegram_log(path: Path) -> bool:
    """By its content, since such logs have any name."""
    if not path.is_file():
        return False
    telegrams, counts = _head(path)
    return len(telegrams) + counts.total() - counts["unreadable"] - counts["partial"] > counts["unreadable"] / 2


def _by_own_clock(telegrams: Iterable[Telegram], near: int, counts: Counter[str]) -> Iterator[Telegram]:
    clock = OwnClock(near, counts)
    for telegram in telegrams:
        yield from clock.push(telegram)
    yield from clock.finish()


def _by_count(telegrams: Iterable[Telegram]) -> Iterator[Telegram]:
    """A row for each attitude, as if they came once a second."""
    stamp = DAY
    for telegram in telegrams:
        stamp += SECOND * ("roll" in telegram.values)
        yield replace(telegram, stamp=stamp)


def _rows(telegrams: Iterable[Telegram], sequence: Sequence) -> Iterator[Row]:
    for number, telegram in enumerate(telegrams):
        if telegram.stamp is None:
            sequence.counts["untimed"] += 1
        else:
            sequence.push(telegram.stamp, telegram)
        if number % 1000 == 999:
            yield from sequence.take()
    yield from sequence.take(is_end=True)


def _frame(rows: Iterable[Row]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    times, samples = array("q"), dict[str, tuple["array[int]", "array[float]"]]()
    for number, (time, values) in enumerate(rows):
        times.append(time)
        for name, value in values.items():
            at, own = samples.get(name) or samples.setdefault(name, (array("q"), array("d")))
            at.append(number)
            own.append(value)
    channels = {name: np.full(len(times), np.nan) for name in sorted(samples, key=in_order)}
    for name, (at, own) in samples.items():
        channels[name][np.asarray(at)] = own
    return np.asarray(times), channels


def read_telegram_log(path: Path) -> Table:
    """Timed by the logger's stamps; or else by the telegrams' own times; or else not at all."""
    check_input(path, max_bytes=MAX_BYTES)
    head, counts = _head(path)[0], Counter[str]()
    stamped = [telegram for telegram in head if telegram.stamp is not None]
    marks = [telegram for telegram in head if telegram.time_of_day is not None]
    dated = next((telegram.date + (telegram.time_of_day or 0) for telegram in marks if telegram.date), None)
    is_stamped, sequence = len(stamped) > len(head) / 2, Sequence(counts)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        telegrams = _telegrams(iter(lambda: file.readline(2 * MAX_LINE), ""), counts)
        if not is_stamped:
            near = dated or DAY + (marks[0].time_of_day or 0 if marks else 0)
            telegrams = _by_own_clock(telegrams, near, counts) if marks else _by_count(telegrams)
        times, channels = _frame(_rows(telegrams, sequence))
    if not len(times):
        raise InputError(f"none of its telegrams can be used: {', '.join(f'{n:,} {why}' for why, n in counts.items())}")
    if counts["late"] > _MOST_LATE * counts.total() and counts["late"] > 100:
        raise InputError(
            f"{counts['late']:,} of its telegrams lie behind earlier ones. Sort it, or split it where time goes back"
        )

    columns: dict[tuple[str, str], object] = {
        (name, quantity(name).si_unit): values for name, values in channels.items()
    }
    if is_stamped or dated:
        zone = "UTC" if not is_stamped or stamped[0].is_zoned else None
        columns["time", ""] = pd.array(pa.array(times, pa.timestamp("us", zone)).cast(pa.string()), "string[pyarrow]")
    elif marks:
        columns["time", "s"] = (times - DAY) / SECOND
    cells = pd.DataFrame(dict(enumerate(columns.values())), pd.RangeIndex(1, len(times) + 1))
    return Table(
        columns=[Column(label=name, name=name, unit=unit) for name, unit in columns],
        cells=lambda positions: cells[list(positions)],
        attrs={
            "telegrams": sequence.unit or "JSON",
            "telegram_counts": ", ".join(f"{n} {why}" for why, n in counts.most_common() if n),
        },
    )
