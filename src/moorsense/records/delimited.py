"""Delimited text: CSV in its dialects, tabs, spaces, and OpenFAST's .out."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, zip_longest
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from moorsense.errors import InputError
from moorsense.files import check_input, read_text
from moorsense.records.cells import is_missing, looks_like_data
from moorsense.records.channels import recognise
from moorsense.records.table import MAX_COLUMNS, Column, Table

MAX_BYTES = 1_000_000_000
MAX_LINE_LENGTH = 100_000
_HEAD = 300  # lines searched for the header
_SPACES = " "
_DELIMITERS = (";", "\t", ",", "|", _SPACES)
_COMMENT = re.compile(r"\s*(?:#(?!N/A|[A-Z/0]+!)|%|//)+")
_BLANK = re.compile(r'[\s,;|"]*')


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == _SPACES:  # keeps a unit with its name, but a row of units apart
        words = re.findall(r'"[^"]*"|[^\s\[(]\S*\s+[\[(][^\])]{1,20}[\])]|\S+', line)
        return [word.strip('"') for word in words]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def _data_share(cells: Sequence[str]) -> float:
    filled = [cell for cell in cells if not is_missing(cell)]
    return sum(map(looks_like_data, filled)) / max(len(filled), 1)


def _find_delimiter(lines: Sequence[str]) -> str:
    """The one that leaves the largest share of numbers and dates."""

    def score(delimiter: str) -> float:
        rows = (_split(line, delimiter) for line in lines[-20:])
        return sum(_data_share(cells) for cells in rows if len(cells) > 1)

    best = max(_DELIMITERS, key=score)
    if score(best) == 0:
        raise InputError("found no rows of numbers. A record has a time column and a column for each channel")
    return best


def _known_names(cells: Sequence[str]) -> int:
    return sum(recognise(Column.labelled(cell).name) is not None for cell in cells)


def _find_header(head: Sequence[str], delimiter: str) -> tuple[list[Column], int]:
    """The columns, and the position in `head` of the first row of data."""
    rows = [_split(line[mark.end() :] if (mark := _COMMENT.match(line)) else line, delimiter) for line in head]
    is_data = [not _COMMENT.match(line) and _data_share(row) >= 0.5 for line, row in zip(head, rows, strict=True)]
    if not any(is_data):
        raise InputError(f"found no rows of numbers in its first {_HEAD} lines")
    width = Counter(len(row) for row, data in zip(rows, is_data, strict=True) if data).most_common(1)[0][0]
    if width > MAX_COLUMNS:
        raise InputError(f"it has {width:,} columns and the limit is {MAX_COLUMNS:,}")
    last_data = max(i for i, data in enumerate(is_data) if data)
    wide = [i for i in range(last_data) if not is_data[i] and sum(map(bool, rows[i])) > width / 2]
    header = max(wide, key=lambda i: _known_names(rows[i]), default=None)
    if header is not None and not _known_names(rows[header]):
        above = [i for i in wide if i < is_data.index(True, wide[0]) and len(rows[i]) == width]
        has_units = len(above) > 1 and any(Column.labelled(f"x_{c.strip('[]()')}").unit for c in rows[above[-1]])
        header = above[-2 if has_units else -1] if above else None
    if header is None:
        start = next(i for i, row in enumerate(rows) if is_data[i] and len(row) == width)
        return [Column.labelled("")] * width, start

    start = is_data.index(True, header)
    names, units = rows[header], rows[header + 1] if header + 1 < start and header + 1 in wide else []
    ends_empty = all(
        not any(row[len(names) :]) for row, data in zip(rows[start:], is_data[start:], strict=True) if data
    )
    if any(names[width:]) or (len(names) < width and not ends_empty):
        raise InputError(f"its header has {len(names)} names, but its rows have {width} cells")
    if units and delimiter == _SPACES and len(units) != len(names):
        raise InputError(f"its header has {len(names)} names, but {len(units)} units under them")
    labels = zip_longest(names, units, range(width), fillvalue="")
    return [Column.labelled(str(name), str(unit)) for name, unit, _ in islice(labels, width)], start


def _parse(rows: dict[int, str], delimiter: str, width: int, positions: Sequence[int]) -> pd.DataFrame:
    """Cut rows, keyed by their line numbers, into cells of text."""
    numbers = list(rows)
    if delimiter == _SPACES:
        delimiter = "\t"
        text = "\n".join("\t".join(_split(row, _SPACES) if '"' in row else row.split()) for row in rows.values())
    else:
        text = "\n".join(rows.values())
    ragged: list[arrow_csv.InvalidRow] = []

    def note(row: arrow_csv.InvalidRow) -> str:
        ragged.append(row)
        return "error"

    wanted = [str(position) for position in positions]
    try:
        cells = arrow_csv.read_csv(
            io.BytesIO(text.encode() + b"\n"),
            arrow_csv.ReadOptions(column_names=[str(i) for i in range(width)], use_threads=False),
            arrow_csv.ParseOptions(delimiter=delimiter, invalid_row_handler=note),
            arrow_csv.ConvertOptions(include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())),
        ).to_pandas()
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"it cannot be cut into cells: {str(error)[:200]}") from error
        raise InputError(
            f"row {numbers[ragged[0].number - 1]} has {ragged[0].actual_columns} cells, but the others have {width}"
        ) from error
    if len(cells) != len(numbers):
        raise InputError("a quotation mark is opened and never closed")
    return cells.set_axis(numbers).set_axis(positions, axis="columns")


def read_delimited(path: Path) -> Table:
    check_input(path, max_bytes=MAX_BYTES)
    text = read_text(path)
    lines = {n: line for n, line in enumerate(text.split("\n"), 1) if not _BLANK.fullmatch(line)}
    if max(map(len, lines.values()), default=0) > MAX_LINE_LENGTH:
        raise InputError(f"it has a line longer than the limit of {MAX_LINE_LENGTH:,} characters")
    head = list(islice(lines.values(), _HEAD))
    delimiter = _find_delimiter(head)
    columns, start = _find_header(head, delimiter)

    header = set(head[:start])  # logs that were joined end to end repeat it
    rows = {n: s for n, s in islice(lines.items(), start, None) if s not in header and not _COMMENT.match(s)}
    while rows and not any(map(looks_like_data, _split(rows[next(reversed(rows))], delimiter)[:1])):
        if _data_share(_split(rows[next(reversed(rows))], delimiter)) >= 0.5:
            break
        rows.popitem()  # a footer
    if rows and not text.endswith("\n") and len(_split(rows[next(reversed(rows))], delimiter)) < len(columns):
        rows.popitem()  # the logger was stopped in the middle of a row
    if not rows:
        raise InputError("it has no complete row of numbers")
    return Table(columns=columns, cells=lambda positions: _parse(rows, delimiter, len(columns), positions))
