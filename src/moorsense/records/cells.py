"""Parse the numbers and timestamps in the cells of a table, in the spellings of loggers and spreadsheets."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from moorsense.arrays import Floats
from moorsense.errors import InputError, argument

DateOrder = Literal["day-first", "month-first"]

_MISSING = r"(?i)|-+|\*+|[-+]?(?:nan|inf|infinity)|na|n/a|#n/a|#[a-z/0]+[!?]|null|none|(?-i:MM)"
"""The texts that stand for a missing value: those of spreadsheets, Fortran's asterisks, and NDBC's MM."""
_MISSING_CODES = (-999.0, -999.9, -999.25, -6999.0, -7999.0, -9999.0, -9999.9, -99999.0)
"""The numbers that loggers and data providers commonly write for a missing value."""
_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_GROUPED = {
    ",": r"[-+]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]*)?",
    ".": r"[-+]?[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]*)?",
}
"""For each mark, a number in which it could be grouping the thousands."""
_GROUP_MARK = "([0-9])[ '\u00a0\u202f\u2019]([0-9]{3})"
_MINUS = "\u2212"
_CLOCK = r"(?i)([0-9]{1,3}):([0-9]{2})(?::([0-9]{2}(?:[.,][0-9]+)?))?(?:\s*([ap])\.?m\.?)?"
_DATA = re.compile(
    rf"[-+{_MINUS}]?[.,]?\d(?:[\d.'\u00a0\u202f]*(?:,[\d.]*){{0,2}})(?:[eEdD][-+]?\d+)?"  # a number
    r"|[^,;|\t]{0,20}\d:\d\d(?::\d\d(?:[.,]\d+)?)?[\w:+ -]{0,8}"  # a time
    r"|\d{1,4}[-/]\w{1,9}[-/]\d{1,4}"  # a date
)


def is_missing(cell: str) -> bool:
    """Tell whether a cell is empty, or holds a text such as NaN or #N/A that stands for a missing value."""
    return re.fullmatch(_MISSING, cell) is not None


def looks_like_data(cell: str) -> bool:
    """Tell whether a cell looks like a number, a time or a date, rather than a heading or a note."""
    return len(cell) < 60 and _DATA.fullmatch(cell) is not None


def _decimal_marks(text: "pd.Series[str]") -> set[str]:
    """Return the marks, comma or point, that appear where they cannot be grouping thousands."""
    marked = {mark: text[text.str.contains(mark, regex=False)] for mark in _GROUPED}
    return {mark for mark, cells in marked.items() if not cells.str.fullmatch(_GROUPED[mark]).all()}


def _normalised(text: "pd.Series[str]") -> "pd.Series[str]":
    """Remove quotes and spaces between thousands, and respell a typographic minus and Fortran's exponent D."""
    text = text.astype(object).str.strip(' \t"\u00a0').str.replace(_MINUS, "-")
    text = text.str.replace(_GROUP_MARK, r"\1\2", regex=True).str.replace(_GROUP_MARK, r"\1\2", regex=True)
    return text.str.replace(r"([0-9.])[dD]([-+]?[0-9])", r"\1e\2", regex=True)


def _with_plain_numbers(cells: pd.DataFrame) -> pd.DataFrame:
    """Convert the columns of plain numbers by the fast path, unless a comma anywhere makes their points ambiguous."""
    texts = cells.select_dtypes(exclude=float)
    if any(column.str.contains(",", regex=False).any() for _, column in texts.items()):
        return cells
    cells = cells.copy(deep=False)
    for position, column in texts.items():
        with suppress(pa.ArrowInvalid):
            text = pc.utf8_trim_whitespace(pa.array(column))
            cells[position] = pc.if_else(pc.equal(text, ""), None, text).cast(pa.float64()).to_pandas().to_numpy()
    return cells


def parse_numbers(cells: pd.DataFrame, labels: Mapping[int, str]) -> dict[int, Floats]:
    """Parse columns of text as numbers, with either decimal mark.

    Parameters
    ----------
    cells : pandas.DataFrame
        The cells, with the columns' positions as headings and the rows' numbers in the file as the index.
    labels : mapping of int to str
        The positions of the columns to parse, each with its name for messages.

    Returns
    -------
    dict of int to numpy.ndarray
        The values (rows,) of each column, in the file's unit, with NaN where one is missing.
    """
    cells = _with_plain_numbers(cells[list(labels)])
    texts = {position: _normalised(cells[position]) for position in labels if cells[position].dtype != float}
    marks = {position: _decimal_marks(text) for position, text in texts.items()}
    numbers = {position: cells[position] for position in labels}
    for position, text in texts.items():
        numbers[position] = _to_numbers(text, marks[position] or set().union(*marks.values()), labels[position])
    return {position: np.where(np.isinf(column), np.nan, column) for position, column in numbers.items()}


def _to_numbers(text: "pd.Series[str]", marks: set[str], label: str) -> "pd.Series[float]":
    """Convert a column of text, given the decimal marks that were found. Refuse a cell that is no number."""
    has_comma = text.str.contains(",", regex=False)
    if has_comma.any() and len(marks) != 1:
        raise InputError(
            f"row {has_comma.idxmax()}, column {label}: cannot tell whether the comma in "
            f"'{text[has_comma].iloc[0][:40]}' marks decimals or thousands. Save the file with one decimal mark"
        )
    plain = text.str.replace("." if marks == {","} else ",", "", regex=False).str.replace(",", ".", regex=False)
    is_number = plain.str.fullmatch(_NUMBER)
    rest = text[~is_number]
    wrong = rest[~rest.str.fullmatch(_MISSING)]
    if len(wrong):
        raise InputError(f"row {wrong.index[0]}, column {label}: '{wrong.iloc[0][:40]}' is not a number")
    return plain.where(is_number).astype("float64[pyarrow]").astype(float)


def without_missing_codes(values: Floats) -> Floats:
    """Replace codes such as -9999 by NaN. No motion or tension can really take those values."""
    return np.where(np.isin(values, _MISSING_CODES), np.nan, values)


def has_clock(column: "pd.Series[str]") -> bool:
    """Tell whether a column holds times of day, with or without dates, by its first cell."""
    return column.dtype != float and ":" in column.iloc[0]


def has_dates_alone(column: "pd.Series[str]") -> bool:
    """Tell whether a column holds dates with no time of day, by its first cell."""
    return column.dtype != float and bool(re.fullmatch(r'[\s"]*\d{1,4}([-/.])\w{1,9}\1\d{1,4}[\s"]*', column.iloc[0]))


def is_day_first(dates: "pd.Series[str]", order: DateOrder | None) -> bool:
    """Tell whether dates such as 13/02/2026 have the day first. They are refused if both orders fit."""
    leading = dates.str.extract(r"^([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]").dropna().astype(int)
    if leading.empty:
        return False
    first = dates.iloc[0].split()[0]
    possible = {"day-first": (leading[1] <= 12).all(), "month-first": (leading[0] <= 12).all()}
    if order is None and all(possible.values()) and (leading[0] != leading[1]).any():
        choice = f"{argument('date_order', 'day-first')} or {argument('date_order', 'month-first')}"
        raise InputError(f"the date '{first}' could have the day or the month first. Give {choice}")
    order = order or ("day-first" if possible["day-first"] else "month-first")
    if not possible[order]:
        raise InputError(f"the dates from '{first}' on cannot all be read {order}. Check their order")
    return order == "day-first"


def parse_timestamps(text: "pd.Series[str]", order: DateOrder | None) -> "pd.Series[pd.Timestamp] | Floats":
    """Parse a column of times.

    Parameters
    ----------
    text : pandas.Series of str
        The cells, indexed by the rows' numbers in the file.
    order : {'day-first', 'month-first'} or None
        The order of dates such as 01/02/2026. If None, the dates themselves have to show it.

    Returns
    -------
    pandas.Series or numpy.ndarray
        Timestamps, in UTC if the cells name a zone; or seconds since midnight, if they have no date.
    """
    for zone in ("UTC", None):
        with suppress(pa.ArrowInvalid):  # ISO 8601 takes the fast path
            stamps = pa.array(text).cast(pa.timestamp("us", zone)).to_pandas().set_axis(text.index)
            if stamps.dt.year.between(1900, 2200).all() and text.str.contains(":", regex=False).all():
                return stamps.dt.as_unit("ns")
    text = text.astype(object).str.strip(' \t"')
    clock = text.str.extract(_CLOCK)
    unread = clock[0].isna()
    if unread.any():
        raise InputError(f"row {unread.idxmax()}: '{text[unread].iloc[0][:40]}' is not a time")
    hours = clock[0].astype(int)
    hours = hours.where(clock[3].isna(), hours % 12 + 12 * (clock[3].str.lower() == "p"))
    seconds = 3600 * hours + 60 * clock[1].astype(int) + clock[2].str.replace(",", ".").astype(float).fillna(0)

    # A record has few distinct days, so the lenient parser is asked only once for each.
    midnights = text.str.replace(re.compile(_CLOCK), "00:00:00", n=1, regex=True)
    days = midnights.drop_duplicates()
    spelt = days.str.replace(r"(?:UTC|GMT)(?=[-+]\d)", "", regex=True)  # the parser reverses the sign of UTC+1
    if (days == "00:00:00").all():
        if clock[2].isna().all():
            raise InputError(f"the time '{text.iloc[0]}' could be hours or minutes first. Write it as hh:mm:ss")
        return seconds.to_numpy(dtype=float)
    # The parser would give today's date to a time that has a zone but no date.
    if (undated := days.str.fullmatch(r"T?00:00:00\s*(?:Z|UTC|GMT)?(?:[-+]\d\d?(?::?\d\d)?)?")).any():
        row = int(undated.idxmax())  # type: ignore[call-overload]
        raise InputError(f"row {row}: the time '{text[row][:40]}' has no date. Write it as 2026-01-31 13:45:00.2")
    zoned = days.str.contains(r"00:00:00\s*\S").any()
    dayfirst = is_day_first(days, order)
    parsed = pd.to_datetime(spelt, format="mixed", dayfirst=dayfirst, utc=bool(zoned), errors="coerce")
    unread = parsed.isna() | ~parsed.dt.year.between(1900, 2200)
    if unread.any():
        row = int(unread.idxmax())  # type: ignore[call-overload]
        raise InputError(f"row {row}: cannot read the date in '{text[row][:40]}'. Write it as 2026-01-31 13:45:00.2")
    return midnights.map(parsed.set_axis(days)) + pd.to_timedelta((1e6 * seconds).round(), unit="us")
