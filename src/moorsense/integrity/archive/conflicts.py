"""Find the files of an archive that repeat or contradict others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from moorsense.arrays import Floats
from moorsense.errors import InputError, argument
from moorsense.integrity.archive.files import ArchiveFile
from moorsense.records.channels import MOTIONS
from moorsense.records.clocks import time_zones
from moorsense.records.frames import LEVERS
from moorsense.records.merging.overlaps import differ
from moorsense.records.record import values_or_nan

_SAME_CASE = 0.005
"""The share of the motion's standard deviation within which two records are one. Load cases are never so alike."""
_CLOCK_CORRECTION = 60.0
"""[s] by which files may overlap with other readings, as when a logger's clock is set right."""
_PROBES = np.geomspace(5, 10_000, 60).round()
"""[s] at which two records are compared first, since comparing all rows of all pairs would take too long."""


def _probe(source: ArchiveFile) -> Floats:
    """Sample heave, roll and pitch (2, probes, 3) at `_PROBES`: from the first row, and on the file's own clock."""
    record, at = source.record(), np.array([source.first + _PROBES, _PROBES])
    values = (values_or_nan(record, name) for name in MOTIONS[2:5])
    return np.stack([np.interp(at, record["time"], own, np.nan, np.nan) for own in values], axis=-1) * LEVERS[2:5]


def _is_copy(source: ArchiveFile, other: ArchiveFile, *, on_own_clocks: bool) -> bool:
    """Tell whether nearly all of a record is in another, perhaps in another format or at another rate."""
    start, other_start = (source.first, other.first) if on_own_clocks else (0.0, 0.0)
    length = source.last - source.first
    shared = min(start + length, other_start + other.last - other.first) - max(start, other_start)
    is_within = shared >= 0.9 * length and ("roll" in source.channels) == ("roll" in other.channels)
    return is_within and not differ(source.record(start), other.record(other_start), _SAME_CASE)


def _without_copies(sources: Sequence[ArchiveFile]) -> list[ArchiveFile]:
    """Of several copies, keep the one with timestamps, then the longest, then that with the most rows and channels.

    Records that both have timestamps may rightly look alike, so they are copies only if their files are the same.
    """
    result, by_hash, kept = list(sources), dict[tuple[object, ...], ArchiveFile](), list[ArchiveFile]()
    usable = [(number, source) for number, source in enumerate(sources) if not source.problem]
    usable.sort(key=lambda n: (not n[1].is_dated, round(n[1].first - n[1].last), -n[1].rows, -len(n[1].channels)))
    probes = np.empty((len(usable), 2, len(_PROBES), 3))
    for number, source in usable:
        original = by_hash.setdefault((source.sha256, source.began), source)
        if original is source and source.has_motion and not usable[-1][1].is_dated:
            own = probes[len(kept)] = _probe(source)
            misfit = np.nansum((probes[: 0 if source.is_dated else len(kept)] - own) ** 2, axis=(2, 3))
            spread = np.nansum(np.diff(own, axis=1) ** 2, axis=(1, 2))
            alike = ((kept[index], bool(clock)) for index, clock in np.argwhere(misfit <= 0.001 * spread + 1e-4))
            original = next((other for other, clock in alike if _is_copy(source, other, on_own_clocks=clock)), source)
            if original is source:
                kept.append(source)
        if original is not source:
            result[number] = replace(source, problem=f"the file is the same as {original.name}, and counts once")
    return result


def _is_of_a_kind(source: ArchiveFile, other: ArchiveFile) -> bool:
    """Tell whether two files are of one instrument, so that they should agree where they overlap."""
    is_alike = all((name in source.channels) == (name in other.channels) for name in ("roll", "surge"))
    return is_alike and (source.has_motion or ("latitude" in source.channels and "latitude" in other.channels))


def _contradiction(source: ArchiveFile, others: Sequence[ArchiveFile]) -> tuple[ArchiveFile, float] | None:
    """Find a file that has other readings for the same time as this one, and how long [s] they overlap."""
    for other in others:
        overlap = min(source.ends, other.ends) - max(source.begins, other.begins)
        if overlap > 0 and _is_of_a_kind(source, other):
            later = other.begins - source.begins
            if differ(source.record(start=0), other.record(start=later)):
                return other, overlap
    return None


def _follows_the_change(source: ArchiveFile, previous: ArchiveFile) -> bool:
    """Tell whether the previous file ends in the second pass of the repeated hour, or just where that begins."""
    pause = source.begins + source.repeated_hour - previous.ends
    is_past_the_change = not previous.repeated_hour and source.ends < previous.ends
    return pause > -_CLOCK_CORRECTION and (is_past_the_change or pause < _CLOCK_CORRECTION)


def _in_their_hours(sources: Sequence[ArchiveFile]) -> list[ArchiveFile]:
    """Move a file that lies wholly in the repeated hour to its second pass, if the files before it are past the first.

    They are if another has taken its time, or if it follows on from the instrument's previous file.
    """
    result, previous_of = list(sources), dict[tuple[str, ...], ArchiveFile]()
    placed = [source for source in sources if source.is_dated and not source.repeated_hour]
    for number, source in enumerate(sources):
        if source.is_dated and source.repeated_hour:
            assert source.began is not None
            overlapping = [other for other in placed if other.begins < source.ends and source.begins < other.ends]
            if any(other.channels == source.channels for other in overlapping):
                is_later = not source.has_motion  # motion may be a copy, which `_contradiction` tells
            else:
                is_later = _follows_the_change(source, previous_of.get(source.channels, source))
            if is_later or _contradiction(source, overlapping):
                note = "by the order of the files, this one is put in the second pass of the hour that came twice"
                began = source.began + np.timedelta64(round(source.repeated_hour), "s")
                result[number] = replace(source, began=began, repeated_hour=0.0, note=note)
            placed.append(result[number])
        previous_of[source.channels] = result[number]
    return result


def _checked_overlaps(sources: Sequence[ArchiveFile]) -> list[ArchiveFile]:
    result, running = list(sources), list[ArchiveFile]()
    for number in sorted((n for n, source in enumerate(sources) if source.is_dated), key=lambda n: sources[n].begins):
        source = sources[number]
        running = [other for other in running if other.ends > source.begins]
        if found := _contradiction(source, running):
            other, overlap = found
            fact = f"overlaps {other.name} for {overlap:,.0f} s with other readings"
            if overlap > _CLOCK_CORRECTION:
                advice = "Check their clocks" if source.is_utc else time_zones.advice()
                raise InputError(
                    f"{source.name}: the file {fact}, so neither is a copy of the other. {advice}. If they are of two "
                    "instruments or two platforms, give those of one"
                )
            result[number] = replace(source, note=f"the file {fact}, and those of that file count")
        running.append(source)
    return result


def without_conflicts(sources: Sequence[ArchiveFile]) -> list[ArchiveFile]:
    """Mark the files that cannot be used beside the others, and refuse an archive that has one time twice."""
    has_zones = any(source.is_utc for source in sources)
    no_zone = f"the timestamps have no time zone, while others do. Give their zone with {argument('time_zone')}"
    sources = [replace(s, problem=no_zone) if has_zones and s.is_dated and not s.is_utc else s for s in sources]
    return _checked_overlaps(_in_their_hours(_without_copies(sources)))
