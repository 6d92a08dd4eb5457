"""Split a MoorDyn input file into its sections, and each section into rows of words."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from moorsense.errors import InputError, concerning
from moorsense.files import check_input, read_text

_HEADINGS = {
    "line types": ("LINE TYPES", "LINE DICTIONARY"),
    "rod types": ("ROD TYPES", "ROD DICTIONARY"),
    "bodies": ("BODIES", "BODY LIST", "BODY PROPERTIES"),
    "rods": ("RODS", "ROD LIST", "ROD PROPERTIES"),
    "points": ("POINTS", "POINT LIST", "POINT PROPERTIES", "CONNECTION PROPERTIES", "NODE PROPERTIES", "CONNECTS"),
    "lines": ("LINES", "LINE LIST", "LINE PROPERTIES"),
    "failure conditions": ("FAILURE",),
    "control channels": ("CONTROL",),
    "external loads": ("EXTERNAL LOADS",),
    "options": ("OPTIONS",),
    "outputs": ("OUTPUT", "NEED THIS LINE"),
}
"""The phrases that name each of MoorDyn's sections. The first found counts, so ROD TYPES comes before RODS."""
_MAX_BYTES = 20_000_000
"""The largest file [bytes] that a MoorDyn file may name. This project's own limit, to bound memory and time."""
_COUNT = re.compile(r"N(?:Types|Connects|Points|Lines|Rods|Bodies)", re.IGNORECASE)
"""The name beside the number of rows with which version 1 begins a section."""


@dataclass(frozen=True, kw_only=True)
class MoorDynRow:
    """One row of a section, as `words`. Its `location` in the file begins the messages about it."""

    location: str
    words: list[str]

    def error(self, message: str) -> InputError:
        """Return the error that refuses this row."""
        return InputError(f"{self.location}: {message}")

    def word(self, column: int) -> str:
        """Return the word in a column, counted from 0, or refuse a row that is too short."""
        if column >= len(self.words):
            raise InputError(f"{self.location} has {len(self.words)} columns and needs at least {column + 1}")
        return self.words[column]

    def number(self, column: int) -> float:
        """Return the finite number in a column, or refuse the row."""
        if (value := as_number(self.word(column))) is None:
            raise InputError(f"{self.location}, column {column + 1}: '{self.word(column)[:40]}' is not a number")
        return value

    def whole(self, column: int) -> int:
        """Return the whole number in a column, or refuse the row."""
        if not self.number(column).is_integer():
            raise InputError(f"{self.location}, column {column + 1}: '{self.word(column)}' is not a whole number")
        return int(self.number(column))


def as_number(word: str) -> float | None:
    """Return the finite number that a word stands for, or None."""
    try:
        value = float(word.lower().replace("d", "e"))  # Fortran writes 1.0D6
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def split_sections(text: str) -> dict[str, list[MoorDynRow]]:
    """Return the rows of each section, without comments, counts and the rows of column names and units.

    For MoorDyn any row with '---' ends a section, so it would pass over the rows under a comment that is written that
    way. Rows of numbers under a heading that it does not know are therefore refused, unless the file has ended.
    """
    sections: dict[str, list[MoorDynRow]] = {}
    section, has_ended, last_heading = None, False, ""
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith("---"):
            heading = " ".join(line.replace("-", " ").upper().split())
            known = (name for name, phrases in _HEADINGS.items() if any(p in heading for p in phrases))
            name = next(known, heading)
            in_title = section is None and ("MOORDYN" in heading or name not in _HEADINGS)
            has_ended = has_ended or "NEED THIS LINE" in heading
            if heading and not in_title:
                last_heading = f"row {number}: '{line.strip()[:60]}' ends the {str(section).upper()} section"
                # What follows the closing line is for other programs, unless MoorDyn knows it too.
                section = "outputs" if has_ended and name not in _HEADINGS else name
            continue
        words = re.split(r"[#!]", line)[0].replace(",", " ").split()
        if section is None or not words or (len(words) > 1 and _COUNT.fullmatch(words[1])):
            continue
        has_ended = has_ended or (section == "outputs" and words[0].upper() == "END")
        if section == "line types" and "CB" in words[4:5]:
            raise InputError(
                "this is an input file of MAP++, which lacks the drag and the added mass that dynamic lines need. "
                "Give the MoorDyn file of that mooring, or describe it in a floater file"
            )
        # Every row of a table has a number among its first four words; names and units have none.
        is_caption = all(as_number(word) is None for word in words[:4])
        if section not in _HEADINGS and not is_caption:
            raise InputError(
                f"{last_heading}, as any row with '---' does in MoorDyn, and begins none that moorsense supports. "
                "If it is a comment, remove it. If it heads a section that does not matter, remove that"
            )
        if section == "options" or not is_caption:
            sections.setdefault(section, []).append(MoorDynRow(location=f"row {number} ({section})", words=words))
    return sections


def named_text(row: MoorDynRow, path: Path, kind: str) -> str:
    """Return the text of a file that a row names or implies. `kind` says in a refusal what the file is."""
    if not path.is_file():
        raise row.error(f"the {kind} '{path.name[:40]}' is not beside the MoorDyn file")
    with concerning(path):
        check_input(path, max_bytes=_MAX_BYTES)
        return read_text(path)


def named_rows(row: MoorDynRow, path: Path, kind: str) -> list[list[float]]:
    """Return the rows of such a file that hold only numbers."""
    lines = (re.split(r"[#!]", line)[0].replace(",", " ").split() for line in named_text(row, path, kind).split("\n"))
    rows = ([as_number(word) for word in words] for words in lines)
    return [[number or 0.0 for number in numbers] for numbers in rows if numbers and None not in numbers]
