"""The one exception that stands for a mistake in what the user gave."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message gives the cause and the remedy."""


@contextmanager
def concerning(subject: object) -> Iterator[None]:
    """Put the name of a file or line in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from error.__cause__
