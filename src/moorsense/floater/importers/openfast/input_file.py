"""Look up the values and tables of an OpenFAST input file by their names.

openfast-io reads by position, and so only the files of its own version. The names have stayed the same.
"""

import re
from itertools import takewhile
from pathlib import Path
from typing import Self

import numpy as np

from moorsense.arrays import Floats
from moorsense.errors import InputError, concerning
from moorsense.files import check_input, read_text
from moorsense.floater.importers.moordyn_sections import as_number

MAX_BYTES = 5_000_000
"""The largest file of a deck [bytes]. This project's own limit, to bound memory and time."""
_WORD = re.compile(r"\"[^\"]*\"|'[^']*'|[^\s,;!]+")


def _key(word: str) -> str:
    """Return a name without what versions spell differently: its case, its brackets, and a prefix for the section."""
    return re.sub(r"[()]|^(cyl|rec)(?=[a-z]{4})", "", word.lower())


class InputFile:
    """The rows of one file, each as its words up to the dash that begins its description."""

    def __init__(self, path: Path) -> None:
        with concerning(path):
            check_input(path, max_bytes=MAX_BYTES)
            rows = [row for row in read_text(path).split("\n") if row.strip()[:1] not in ("", "#", "!", "%")]
        self.path, self.rows = path, [list(takewhile(lambda word: word != "-", _WORD.findall(row))) for row in rows]
        self._tables: dict[tuple[str, str | None], list[dict[str, str]]] = {}
        self._places: dict[str, tuple[int, int]] = {}
        for number, words in enumerate(self.rows):
            column = next((i for i, word in enumerate(words) if i and as_number(word) is None), None)
            # A title has neither a number nor a quote first, nor a dash after its second word.
            if column and (_is_a_number(words[0]) or words[0][0] in "\"'" or len(words) == column + 1):
                self._places.setdefault(_key(words[column]), (number, column))

    def error(self, text: str) -> InputError:
        """Return an error that names this file."""
        return InputError(f"{self.path.name}: {text}")

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._places

    def _place(self, name: str) -> tuple[int, int]:
        if name not in self:
            raise self.error(f"the file has no {name}. moorsense reads the decks of OpenFAST 3.5 and 4")
        return self._places[_key(name)]

    def word(self, name: str) -> str:
        """Return a value as text, without its quotes."""
        return self.rows[self._place(name)[0]][0].strip("\"'")

    def as_numbers(self, words: list[str], name: str) -> Floats:
        """Return words as numbers, or refuse them by a name."""
        if None in (numbers := [as_number(word.strip("\"'")) for word in words]):
            raise self.error(f"{name} must be a number, not '{words[numbers.index(None)][:40]}'")
        return np.array(numbers, float)

    def numbers(self, name: str) -> Floats:
        """Return the numbers before a name."""
        row, column = self._place(name)
        return self.as_numbers(self.rows[row][:column], name)

    def number(self, name: str, default: float | None = None) -> float:
        """Return a number. The `default` stands for one that is missing, or that is written as "default"."""
        if default is not None and (name not in self or self.word(name).lower() == "default"):
            return default
        return float(self.numbers(name)[0])

    def matrix(self, name: str, size: int) -> Floats:
        """Return `size` numbers that begin before a name, and go on in the rows below it."""
        row, column = self._place(name)
        below = [word for words in self.rows[row + 1 : row + 6] for word in takewhile(_is_a_number, words)]
        if len(words := [*self.rows[row][:column], *below]) < size:
            raise self.error(f"{name} needs {size} numbers")
        return self.as_numbers(words[:size], name)

    def rows_of(self, column: str, count: str | None = None) -> tuple[list[str], list[list[str]]]:
        """Return the header and the rows of the table that has a `column`: as many as `count` says, or else one."""
        first, wanted = (self._place(count)[0], int(self.number(count))) if count else (0, 1)
        for number, header in enumerate(self.rows[first:] if wanted else (), first + 1):
            if _key(column) in map(_key, header) and not _is_a_number(header[0]):
                below = filter(None, self.rows[number : number + wanted + 1])
                rows = [words for words in below if all(map(_is_a_number, words[:2]))]
                if 0 < wanted <= len(rows):
                    return header, rows[:wanted]
                break
        if wanted:
            raise self.error(f"the table of {column} is missing, or has fewer rows than {count or 'one'}")
        return [], []

    def table(self, column: str, count: str | None = None) -> list[dict[str, str]]:
        """Return those rows by the names of their columns."""
        if (column, count) not in self._tables:
            header, rows = self.rows_of(column, count)
            self._tables[column, count] = [dict(zip(map(_key, header), words, strict=False)) for words in rows]
        return self._tables[column, count]

    def cell(self, row: dict[str, str], name: str) -> float:
        """Return a number of a table's row."""
        return float(self.as_numbers([row.get(_key(name), "nothing")], name)[0])

    def columns(self, count: str, *names: str) -> Floats:
        """Return these columns (names, rows) of the table that has the first."""
        rows = self.table(names[0], count)
        return np.reshape([[self.cell(row, name) for row in rows] for name in names], (len(names), -1))

    def named_path(self, name: str) -> Path:
        """Return the path that a value gives, from this file's folder."""
        return self.path.parent / self.word(name).replace("\\", "/")

    def named_file(self, name: str) -> Self:
        """Read the file that a value names."""
        with concerning(f"{name} of {self.path.name}"):
            return type(self)(self.named_path(name))


def _is_a_number(word: str) -> bool:
    return as_number(word) is not None
