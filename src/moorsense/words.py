"""Put lists of lines into words."""

from collections.abc import Iterable


def lines_in_words(numbers: Iterable[int | None], noun: str = "line") -> str:
    """Return words such as 'line 2' or 'lines 1 to 5 and 9'. None is passed over."""
    known, parts = sorted(set(filter(None, numbers))), []
    starts = [number for number in known if number - 1 not in known]
    for first, last in zip(starts, (number for number in known if number + 1 not in known), strict=True):
        parts += [f"{first} to {last}"] if last > first + 1 else list(map(str, range(first, last + 1)))
    listed = " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))
    return f"{noun}s {listed}" if len(known) > 1 else f"{noun} {listed}"
