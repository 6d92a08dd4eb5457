"""A table as text, for the terminal and the page alike."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class TextTable:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    text_columns: int = 1
    """How many of the first columns hold words, and stand to the left."""


def figure(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, f"z{form}")
