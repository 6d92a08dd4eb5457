"""Read the current of a MoorDyn file, from the files that its options name, and pass over its waves."""

from pathlib import Path

import numpy as np

from moorsense.floater.importers.moordyn_sections import MoorDynRow, as_number, named_rows, named_text

Profile = list[tuple[float, float, float]]
"""Levels z [m], each with the current's velocity [m/s] along x and y."""
_STEADY = 0.05
"""The variation [m/s] over time within which a current counts as steady. This project's own choice."""
_WAVES = "The waves on the lines ({}) describe a run and not the mooring, and are passed over"
_CURRENT = "The current ({}) describes a run, and is passed over. Give a record its current with --current"


def _of_moordyn_c(row: MoorDynRow, folder: Path) -> Profile | None:
    """Read the option Currents: 1 is a steady profile, and 2 one that varies with time. Return None if it does."""
    if row.number(0) == 1:
        rows = named_rows(row, folder / "current_profile.txt", "current profile")
        return [(z, x, [*rest, 0.0][0]) for z, x, *rest in (one for one in rows if len(one) > 1)]
    if row.number(0) != 2:
        return None
    rows = [one for one in named_rows(row, folder / "current_profile_dynamic.txt", "current profile") if len(one) > 1]
    if len(rows) < 2 or len({len(one) for one in rows[1:]}) > 1 or (len(rows[1]) - 1) % len(rows[0]):
        raise row.error("current_profile_dynamic.txt needs a row of levels, and then rows of a time and velocities")
    velocities = np.reshape([one[1:] for one in rows[1:]], (len(rows) - 1, -1, len(rows[0])))
    x, y = np.pad(velocities.mean(axis=0), ((0, 1), (0, 0)))[:2]
    return list(zip(rows[0], x, y, strict=True)) if velocities.std(axis=0).max() < _STEADY else None


def _of_moordyn_f(row: MoorDynRow, folder: Path) -> tuple[Profile | None, bool]:
    """Read the file of the option WaterKin. Return its current, or None if that is SeaState's, and if it has waves."""
    if (name := row.word(0).strip("\"'")).lower() == "seastate" or as_number(name) is not None:
        return None, True
    modes, profile = {}, []
    for words in (
        line.replace(",", " ").split()
        for line in named_text(row, folder / name, "file of water kinematics").split("\n")
    ):
        numbers = [as_number(word) for word in words[:3]]
        if len(words) > 1 and words[1].lower() in ("wavekinmod", "currentmod"):
            modes[words[1].lower()] = numbers[0]
        elif "currentmod" in modes and len(numbers) == 3 and None not in numbers and "point" not in words:
            depth, x, y = (number or 0.0 for number in numbers)
            profile.append((-abs(depth), x, y))
    current: dict[float | None, Profile] = {0: [], 1: profile}
    return current.get(modes.get("currentmod", 0)), bool(modes.get("wavekinmod"))


def current_profile(options: list[MoorDynRow], folder: Path) -> tuple[Profile, list[str]]:
    """Return the steady current that a file's options give, and a note for each thing that is passed over."""
    profile: Profile | None = []
    notes = []
    for row in options:
        key, value = "".join(row.words[1:2]).lower(), row.word(0).strip("\"'").lower()
        if key not in ("wavekin", "waterkin", "currents") or value in ("", "none", "null") or as_number(value) == 0:
            continue
        has_waves = key == "wavekin" and as_number(value) is not None
        if key == "currents":
            profile = _of_moordyn_c(row, folder)
        elif not has_waves:
            profile, has_waves = _of_moordyn_f(row, folder)
        notes += [_WAVES.format(row.word(1))] if has_waves else []
        if profile is None:
            profile, notes = [], [*notes, _CURRENT.format(row.word(1))]
    return (profile if profile and any(x or y for _, x, y in profile) else []), notes
