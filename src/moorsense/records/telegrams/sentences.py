"""One line of text as a telegram. Values are SI, with the sensor's own signs. Times are in whole microseconds."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import lru_cache

import pynmea2

from moorsense.errors import InputError
from moorsense.records.channels import MOTION_INPUTS, quantity, recognise
from moorsense.records.table import Column
from moorsense.records.units import si_factor

SECOND, DAY = 1_000_000, 86_400_000_000
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MAX_LINE = 2000
SIGNS = {"PSXN": ("port-up", "bow-up", "down"), "TSS1": ("port-up", "bow-up", "up")}
"""Of roll, pitch and heave, where the format fixes them. For the others, the maker does."""
_TSS1 = re.compile(r":[0-9A-F]{6} ([ +-]\d{4})([A-Za-z?])([ +-]\d{4}) ([ +-]\d{4})$", re.ASCII)
_UNCHECKED_PRDID = re.compile(r"\$PRDID(?:,[-+]?\d+\.\d\d){3}", re.ASCII)  # some makers send it with no checksum
_STAMP = re.compile(
    r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[-+]\d\d:?\d\d)?)|(\d{10}(?:\.\d+)?)(?!\d)", re.ASCII
)
_LARGEST = {"m": 1e5, "rad": 2 * math.tau}


class Rejected(ValueError):
    """Its text is what the line is counted as."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Telegram:
    kind: str
    values: Mapping[str, float] = field(default_factory=dict)
    stamp: int | None = None
    """Since 1970: from a logger, in front of the sentence, or from the time in JSON."""
    is_zoned: bool = True
    time_of_day: int | None = None
    """Its own, in UTC."""
    date: int | None = None
    """Of its own midnight."""
    invalid: frozenset[str] | None = None
    """The channels that a report on quality says not to use."""


def microseconds(moment: datetime) -> int:
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) // timedelta(microseconds=1)


def _stamp(text: str) -> tuple[int | None, bool]:
    if match := _STAMP.search(text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(match[1]) if match[1] else EPOCH + timedelta(seconds=float(match[2]))
            if 1970 <= moment.year < 2200:
                return microseconds(moment), moment.tzinfo is not None
    return None, True


def _time_of_day(text: str) -> int | None:
    if not text:
        return None
    hours, minutes, seconds = int(text[:2]), int(text[2:4]), float(text[4:])
    if not (0 <= hours < 24 and 0 <= minutes < 60 and 0 <= seconds < 61):
        raise ValueError(text)
    return round((3600 * hours + 60 * minutes + seconds) * SECOND)


def _numbers(**texts: str) -> dict[str, float]:
    """From degrees and metres. An empty field is left out."""
    return {name: float(text) * quantity(name).si_per_file_unit for name, text in texts.items() if text.strip()}


def _coordinate(text: str, hemisphere: str, signs: str, most: float) -> float:
    degrees, minutes = divmod(float(text), 100)
    if not (0 <= degrees + minutes / 60 <= most and minutes < 60):
        raise ValueError(text)
    return math.radians(degrees + minutes / 60) * {signs[0]: 1, signs[1]: -1}[hemisphere]


def _gga(fields: Sequence[str]) -> Telegram:
    if fields[5] not in ("1", "2", "3", "4", "5", "9"):  # no fix, dead reckoning, by hand or simulated
        raise Rejected("invalid")
    place = {
        "latitude": _coordinate(fields[1], fields[2], "NS", 90),
        "longitude": _coordinate(fields[3], fields[4], "EW", 180),
    }
    return Telegram(kind="GGA", values=place | _numbers(altitude=fields[8]), time_of_day=_time_of_day(fields[0]))


def _zda(fields: Sequence[str]) -> Telegram:
    if not all(fields[:4]) or not 1980 <= int(fields[3]) < 2200:
        raise Rejected("invalid")
    midnight = datetime(int(fields[3]), int(fields[2]), int(fields[1]), tzinfo=UTC)
    return Telegram(kind="ZDA", time_of_day=_time_of_day(fields[0]), date=microseconds(midnight))


def _psxn(fields: Sequence[str]) -> Telegram:
    if fields[0] == "20":
        concerns = zip(fields[2:5], (("heave",), ("heading",), ("roll", "pitch")), strict=True)
        return Telegram(
            kind="quality", invalid=frozenset(n for state, names in concerns if state == "2" for n in names)
        )
    if fields[0] != "23":
        raise Rejected("other sentence")
    return Telegram(kind="PSXN", values=_numbers(roll=fields[1], pitch=fields[2], heading=fields[3], heave=fields[4]))


def _pashr(fields: Sequence[str]) -> Telegram:
    if fields[0].isalpha():  # Ashtech's other replies
        raise Rejected("other sentence")
    if len(fields) > 10 and fields[10] == "0":
        raise Rejected("invalid")
    values = _numbers(heading=fields[1] * (fields[2] == "T"), roll=fields[3], pitch=fields[4], heave=fields[5])
    return Telegram(kind="PASHR", values=values, time_of_day=_time_of_day(fields[0]))


_SENTENCES: dict[str, Callable[[Sequence[str]], Telegram]] = {
    "GGA": _gga,
    "ZDA": _zda,
    "HDT": lambda fields: Telegram(kind="HDT", values=_numbers(heading=fields[0])),
    "PSXN": _psxn,
    "PASHR": _pashr,
    "PRDID": lambda fields: Telegram(kind="PRDID", values=_numbers(pitch=fields[0], roll=fields[1], heading=fields[2])),
}


def _nmea(text: str) -> Telegram:
    body, star, checksum = text[1:].rpartition("*")
    if not (star and len(checksum) == 2):
        if not _UNCHECKED_PRDID.fullmatch(text):
            raise Rejected("partial")
        body = text[1:]
    elif f"{pynmea2.NMEASentence.checksum(body):02X}" != checksum.upper():
        raise Rejected("bad checksum")
    address, *fields = body.split(",")
    if not (read := _SENTENCES.get(address if address.startswith("P") else address[2:])):
        raise Rejected("other sentence")
    return read(fields)


def _tss1(heave: str, status: str, roll: str, pitch: str) -> Telegram:
    if status not in "UGHF":  # in lower case, it is still settling
        raise Rejected("invalid")
    tilt, trim = math.radians(int(roll) / 100), math.radians(int(pitch) / 100)
    # Its roll is the slope of the deck's beam against the horizon, which is less than the Euler angle.
    values = {"heave": int(heave) / 100, "roll": math.asin(math.sin(tilt) / math.cos(trim)), "pitch": trim}
    return Telegram(kind="TSS1", values=values)


@lru_cache(maxsize=256)
def _channel(key: str) -> tuple[str, float] | None:
    """For a key that is spelt as a column's heading: the channel, and the size of its unit."""
    column = Column.labelled(key)
    if not (known := recognise(column.name)) or known[0] not in ("time", *MOTION_INPUTS):
        return None
    with suppress(InputError):
        return known[0], 1.0 if known[0] == "time" else si_factor(column.unit or "-", quantity(known[0]).si_unit)
    raise Rejected("no unit")


def _json(text: str) -> Telegram:
    try:
        message = json.loads(text)
    except ValueError:
        raise Rejected("unreadable" if text.endswith("}") else "partial") from None
    given = {
        known[0]: (value, known[1]) for key, value in message.items() if value is not None and (known := _channel(key))
    }
    stamp, is_zoned = _stamp(str(given["time"][0])) if "time" in given else (None, True)
    if given.pop("time", None) and stamp is None:
        raise Rejected("untimed")
    values = {name: float(value) * factor for name, (value, factor) in given.items()}
    return Telegram(kind="JSON", values=values, stamp=stamp, is_zoned=is_zoned)


def _split(line: str) -> tuple[str, Telegram]:
    """What stands before the telegram, and the telegram."""
    if (start := line.find("{")) >= 0 and line[start + 1 :].lstrip().startswith('"'):
        return line[:start], _json(line[start:])
    if (start := line.rfind("$")) >= 0:
        return line[:start].partition("$")[0], _nmea(line[start:])
    if match := _TSS1.search(line):
        return line[: match.start()], _tss1(*match.groups())
    raise Rejected("partial" if re.search(r"\*[0-9A-F]{2}$|:[0-9A-F]{6}", line) else "unreadable")


def parse_telegram(line: str) -> Telegram:
    """Raises nothing but Rejected."""
    if len(line) > MAX_LINE:
        raise Rejected("unreadable")
    try:
        before, telegram = _split(line.rstrip())
    except Rejected:
        raise
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
        raise Rejected("unreadable") from None
    is_empty = not telegram.values and telegram.kind not in ("ZDA", "quality")
    if is_empty or not all(abs(value) <= _LARGEST[quantity(name).si_unit] for name, value in telegram.values.items()):
        raise Rejected("invalid")
    if before and telegram.stamp is None:
        stamp, is_zoned = _stamp(before)
        return replace(telegram, stamp=stamp, is_zoned=is_zoned)
    return telegram
