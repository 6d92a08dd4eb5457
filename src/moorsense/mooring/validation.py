"""Turn pydantic's findings about a description into a message for its author."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from moorsense.errors import InputError


@contextmanager
def explained(*within: str) -> Iterator[None]:
    """Raise an InputError that names each faulty field by its path, with list items counted from 1."""
    try:
        yield
    except ValidationError as error:
        findings: list[str] = []
        for fault in error.errors()[:5]:
            path = ".".join(str(part + 1) if isinstance(part, int) else part for part in (*within, *fault["loc"]))
            if fault["type"] == "too_short" and findings:
                continue  # only because its faulty items were not counted
            text = "is not a known field" if fault["type"] == "extra_forbidden" else fault["msg"]
            text = text.removeprefix("Value error, ")
            if isinstance(fault["input"], str | int | float) and fault["type"] != "extra_forbidden":
                text += f" (got {str(fault['input'])[:60]})"
            findings.append(f"{path}: {text}" if path else text)
        raise InputError("; ".join(findings)) from None
