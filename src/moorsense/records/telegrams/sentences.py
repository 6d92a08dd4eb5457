"""Read one line of text as a telegram: an NMEA sentence, TSS1 or JSON, with any stamp in front of it."""

import json
import math
import re
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from moorsense.errors import InputError
from moorsense.records.cells import DateOrder
from moorsense.records.channels import ACCELERATIONS, CODE, MOTION_INPUTS, WIND, is_on_a_line, quantity
from moorsense.records.table import Column
from moorsense.records.telegrams.nmea import parse_sentence
from moorsense.records.telegrams.stamps import read_stamp
from moorsense.records.telegrams.telegram import Rejected, Telegram
from moorsense.records.units import si_factor

MAX_LINE = 8000
"""The most characters in a line. Our own limit, which leaves room for JSON with every channel."""
SIGNS = {"PSXN": ("port-up", "bow-up", "down"), "TSS1": ("port-up", "bow-up", "up")}
"""The positive sense of roll, pitch and heave, where the format fixes it. For the other formats the maker does."""
TSS1_H = ord("H")
"""The `mru_status` of a TSS1 telegram with the status H, whose meaning depends on the maker."""
_TSS1 = re.compile(r":[0-9A-F]{6} ([ +-]\d{4})([A-Za-z?])([ +-]\d{4}) ([ +-]\d{4})$", re.ASCII)
_LARGEST = {"m": 1e5, "rad": 2 * math.tau, "m/s": 150, "m/s^2": 200, "1": 1000, "N": 1e12}
"""The largest possible magnitude in each SI unit. Our own limits, far beyond any real reading."""


def _tss1(heave: str, status: str, roll: str, pitch: str) -> Telegram:
    """Read the fields of TSS1.

    Its roll is the slope of the deck's beam against the horizon, which is less than the Euler angle that is returned.
    """
    if status not in "UGHF":  # in lower case, it is still settling
        raise Rejected("invalid")
    tilt, trim = math.radians(int(roll) / 100), math.radians(int(pitch) / 100)
    values = {"heave": int(heave) / 100, "roll": math.asin(math.sin(tilt) / math.cos(trim)), "pitch": trim}
    return Telegram(kind="TSS1", values=values | ({"mru_status": TSS1_H} if status == "H" else {}))


def _is_optional(channel: str) -> bool:
    """Tell whether the rest of a message can do without a channel, so that a fault in it loses nothing else."""
    return channel in (*ACCELERATIONS, *WIND) or is_on_a_line(channel)


@lru_cache(maxsize=1024)
def json_channel(key: str) -> tuple[str, float] | None:
    """Return the channel and the size of its unit in SI, for a JSON key that is spelt as a column's heading."""
    column = Column.labelled(key)
    name = column.channel
    if not name or not (name in ("time", *MOTION_INPUTS) or _is_optional(name)):
        return None
    if name == "time" or quantity(name) is CODE:
        return name, 1.0
    with suppress(InputError):
        return name, si_factor(column.unit or "-", quantity(name).si_unit)
    if _is_optional(name):
        return None
    raise Rejected("no unit")


def _is_possible(channel: str, value: Any, factor: float) -> bool:
    """Tell whether a JSON value is a possible reading of a channel, in a unit of this size in SI."""
    with suppress(ValueError, TypeError):
        return abs(float(value)) * factor <= _LARGEST[quantity(channel).si_unit]
    return False


def _json(text: str, order: DateOrder | None) -> Telegram:
    """Read a JSON object, whose keys are spelt as columns' headings."""
    try:
        message = json.loads(text)
    except ValueError:
        raise Rejected("unreadable" if text.endswith("}") else "partial") from None
    readings = ((json_channel(key), value) for key, value in message.items() if value is not None)
    given = {known[0]: (value, known[1]) for known, value in readings if known}
    given = {name: own for name, own in given.items() if not _is_optional(name) or _is_possible(name, *own)}
    stamp, is_zoned = read_stamp(str(given["time"][0]), order) if "time" in given else (None, True)
    if given.pop("time", None) and stamp is None:
        raise Rejected("untimed")
    values = {name: float(value) * factor for name, (value, factor) in given.items()}
    return Telegram(kind="JSON", values=values, stamp=stamp, is_zoned=is_zoned)


def _split(line: str, order: DateOrder | None) -> tuple[str, Telegram]:
    """Return the text in front of the telegram in a line, and the telegram."""
    start = line.find("{")
    if start >= 0 and line[start + 1 :].lstrip().startswith('"'):
        return line[:start], _json(line[start:], order)
    if "$" in line:
        return line.partition("$")[0], parse_sentence(line[line.rfind("$") :])
    if match := _TSS1.search(line):
        return line[: match.start()], _tss1(*match.groups())
    raise Rejected("partial" if re.search(r"\*[0-9A-F]{2}$|:[0-9A-F]{6}", line) else "unreadable")


def parse_telegram(line: str, order: DateOrder | None = None) -> Telegram:
    """Read one line of a log or of a live source.

    Parameters
    ----------
    line : str
        The line, with any logger's stamp in front of the telegram.
    order : {'day-first', 'month-first'}, optional
        The order of a stamp whose date has the year last. Without it, such a stamp is not read.

    Returns
    -------
    Telegram
        The values in SI units, with the sensor's own signs.

    Raises
    ------
    Rejected
        If the line gives no values. No other error is raised, whatever the line holds.
    """
    if len(line) > MAX_LINE:
        raise Rejected("unreadable")
    try:
        before, telegram = _split(line.rstrip(), order)
    except Rejected:
        raise
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
        raise Rejected("unreadable") from None
    is_empty = not telegram.values and telegram.kind not in ("ZDA", "quality")
    if is_empty or not all(abs(value) <= _LARGEST[quantity(name).si_unit] for name, value in telegram.values.items()):
        raise Rejected("invalid")
    if before and telegram.stamp is None:
        stamp, is_zoned = read_stamp(before, order)
        return replace(telegram, stamp=stamp, is_zoned=is_zoned, prefix=before)
    return telegram
