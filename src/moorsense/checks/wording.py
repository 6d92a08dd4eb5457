"""Put a fault into words: its cause, and the options or the fields of the floater's file that mend it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from moorsense.checks.doubts import Remedy, listed
from moorsense.checks.faults import HEAVE, MRU, POSITION, UNITS, YAW, Z_DOWN, Distortion, Mislabelling, Modes
from moorsense.errors import argument, names_flags
from moorsense.floater.description import Floater
from moorsense.records.channels import MOTIONS
from moorsense.records.mending import CUTOFFS, LONGEST_LATENCY
from moorsense.records.options import ReadOptions

_OPPOSITES = {"up": "down", "port-up": "starboard-up", "bow-up": "bow-down"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_MENDING = ("units", "swap", "negate", "scale", "latency", "heave_cutoff", "reference_point")
"""The fields of `ReadOptions` that a remedy may set."""


def _names(modes: Modes) -> list[str]:
    """Name some of the six motions."""
    return [MOTIONS[mode] for mode in modes]


def _subject(modes: Modes, singular: str, plural: str) -> str:
    """Begin a clause with some motions and their verb."""
    return f"the {listed(_names(modes))} {singular if len(modes) == 1 else plural}"


def _text(value: Any, separator: str, equals: str = ": ") -> str:
    """Write a value as a command line has it, with the separator ',', or else as YAML does."""
    if isinstance(value, Mapping):
        inner = separator.join(f"{key}{equals}{_text(item, separator)}" for key, item in value.items())
        return inner if separator == "," else f"{{{inner}}}"
    if isinstance(value, list | tuple):
        inner = separator.join(_text(item, separator) for item in value)
        return inner if separator == "," else f"[{inner}]"
    return f"{value:g}" if isinstance(value, float) else str(value)


@dataclass(frozen=True, kw_only=True)
class Wording:
    """What the remedies have to fit: the floater, the options that were given, and where the motion comes from."""

    floater: Floater
    reading: ReadOptions
    is_log: bool
    is_live: bool

    def mending(self, labels: Mislabelling, distortion: Distortion | None) -> tuple[str, Remedy]:
        """Return a fault's cause, as a clause, and its remedy."""
        fields: dict[str, Any] = {}
        reading, causes = self._relabelled(labels, fields), _causes(labels)
        if distortion and any((distortion := self._as_said(distortion)).sizes):
            reading, causes = self._undistorted(distortion, reading, fields), [*causes, self._cause(distortion)]
        changed = {name: new for name in _MENDING if (new := getattr(reading, name)) != getattr(self.reading, name)}
        return ", and ".join(causes), Remedy(reading=changed, sensors=fields)

    def advice(self, remedy: Remedy) -> str:
        """Say how to make a remedy, as a clause in the imperative."""
        given, dropped = [], []
        for name, value in remedy.reading.items():
            if not value:
                dropped.append(f"`{name}`" if self.is_live else argument(name))
            elif self.is_live:
                given.append(f"`{name}: {_text(value, ', ')}`")
            else:
                given.append(argument(name, _text(value, ",", "=") if names_flags() else value))
        fields = [f"`sensors.{path}: {_text(value, ', ')}`" for path, value in remedy.sensors.items()]
        clauses = [f"give {listed(given)}" + (" in the configuration" if self.is_live else "")] if given else []
        clauses += [f"leave out {listed(dropped)}"] if dropped else []
        clauses += [f"set {listed(fields)} in the floater's file"] if fields else []
        if signs := [
            path.partition(".")[2].removesuffix("_positive") for path in remedy.sensors if "_positive" in path
        ]:
            clauses[-1] += (
                f" (telegrams fix their signs, so for those {self.advice(Remedy(reading={'negate': signs}))})"
            )
        return ", and ".join(clauses)

    def _relabelled(self, labels: Mislabelling, fields: dict[str, Any]) -> ReadOptions:
        """Return the options with a mislabelling mended too, and add any `fields` of the sensors to change."""
        reading, mru, wrong = self.reading, self.floater.sensors.motion_unit, set(_names(labels.negate))
        for first, second in map(_names, labels.swap):
            other = {first: second, second: first}
            pairs = [pair for pair in reading.swap if set(pair) != set(other)]
            reading = replace(
                reading,
                swap=pairs if len(pairs) < len(reading.swap) else [*pairs, (first, second)],
                negate=[other.get(name, name) for name in reading.negate] or reading.negate,
                scale={other.get(name, name): factor for name, factor in reading.scale.items()},
                latency={other.get(name, name): seconds for name, seconds in reading.latency.items()},
            )
            if self.is_log and mru and mru.signs[1] != mru.signs[2]:  # which apply after the swap
                wrong ^= set(other)
        for name in sorted(wrong - set(reading.negate)) if self.is_log and mru else ():
            fields[f"motion_unit.{name}_positive"] = _OPPOSITES[getattr(mru, f"{name}_positive")]
            wrong.remove(name)
        if wrong:
            reading = replace(reading, negate=sorted(wrong ^ set(reading.negate), key=MOTIONS.index))
        if not labels.scaled:
            return reading
        if self.is_live or reading.swap or reading.scale:
            return _scaled(reading, labels.scaled, labels.factor)
        units = dict.fromkeys(_names(labels.scaled), UNITS[labels.factor][1])
        return replace(reading, units={**reading.units, **units})

    def _as_said(self, distortion: Distortion) -> Distortion:
        """Round a distortion's sizes to what can be told. Sensors are late, so what is early makes the others late."""
        digits = {"latency": 2, "scale": 3, "heave-filter": 4, "point": 0}[distortion.kind]
        digits += distortion.kind == "point" and max(map(abs, distortion.sizes)) < 5
        sizes, modes = [round(size, digits) + 0.0 for size in distortion.sizes], distortion.modes
        if distortion.kind == "latency":
            sizes = [round(abs(sizes[0]) * 20) / 20]
            modes = modes if distortion.sizes[0] > 0 else tuple(sorted({*range(6)} - {*modes}))
        return replace(distortion, modes=modes, sizes=tuple(sizes))

    def _cause(self, distortion: Distortion) -> str:
        """Say what a distortion is, as a clause."""
        size, modes = distortion.sizes[0], distortion.modes
        if distortion.kind == "latency":
            return f"{_subject(modes, 'is', 'are')} {size:g} s late"
        if distortion.kind == "scale":
            return f"{_subject(modes, 'reads', 'read')} {math.exp(-size):.3g} times the true motion"
        if distortion.kind == "heave-filter":
            return f"the heave has been through an MRU's high-pass filter of about {math.tau / size:.0f} s"
        ways = (("forward", "aft"), ("to port", "to starboard"), ("up", "down"))
        moves = [f"{abs(far):g} m {way[int(far < 0)]}" for far, way in zip(distortion.point, ways, strict=True) if far]
        if self.is_log:
            return f"the {'MRU' if modes == HEAVE else 'GNSS antenna'} is {listed(moves)} from its described position"
        taken = "the given point" if self.reading.reference_point else "the origin"
        return f"the translations are those of a reference point {listed(moves)} from {taken}"

    def _undistorted(self, distortion: Distortion, reading: ReadOptions, fields: dict[str, Any]) -> ReadOptions:
        """Return the options with a distortion mended too, and add any `fields` of the sensors to change."""
        sensors, size, modes = self.floater.sensors, distortion.sizes[0], distortion.modes
        mru = sensors.motion_unit if self.is_log else None
        antennas = {f"antennas.{number}": antenna for number, antenna in enumerate(sensors.antennas)}
        if distortion.kind == "scale":
            return _scaled(reading, modes, math.exp(size))
        if distortion.kind == "heave-filter":
            known = mru.heave_cutoff if mru else reading.heave_cutoff
            cutoff = float(round(max(1 / (size / math.tau + 1 / (known or math.inf)), CUTOFFS[0])))
            if not mru or cutoff < 30:  # which a description does not admit
                return replace(reading, heave_cutoff=cutoff if not mru else float(round(math.tau / size)))
            fields["motion_unit.heave_cutoff"] = cutoff
        elif distortion.kind == "point":
            if not mru:
                return replace(reading, reference_point=_moved(reading.reference_point or (0, 0, 0), distortion))
            placed = {"motion_unit": mru} if modes == HEAVE else antennas
            fields |= {f"{path}.position": _moved(sensor.position, distortion) for path, sensor in placed.items()}
        elif mru and len({mode in modes for mode in MRU}) == 1:
            timed = [(path, antenna, POSITION) for path, antenna in antennas.items()]
            for path, sensor, own in (*timed, ("motion_unit", mru, MRU), ("compass", sensors.compass, YAW)):
                if sensor and own[0] in modes:
                    fields[f"{path}.latency"] = min(round(sensor.latency + size, 3), LONGEST_LATENCY)
        else:
            if mru and 2 not in modes:  # of a log's channels, only the MRU's can be moved
                modes, size = HEAVE, -size
            latency = {name: round(reading.latency.get(name, 0) + size, 3) for name in _names(modes)}
            return replace(reading, latency={**reading.latency, **latency})
        return reading


def _causes(labels: Mislabelling) -> list[str]:
    """Say what a mislabelling is, as clauses."""
    causes = [f"{_subject(pair, '', 'are')} swapped" for pair in labels.swap]
    if labels.negate:
        axes = ", as where z is down" if labels.negate == Z_DOWN else ""
        causes.append(f"{_subject(labels.negate, 'has', 'have')} the wrong sign{axes}")
    if labels.scaled:
        taken, true = ({"deg": "degrees", "rad": "radians", "ft": "feet"}.get(one, one) for one in UNITS[labels.factor])
        causes.append(f"{_subject(labels.scaled, 'is', 'are')} in {true} and not in {taken}")
    return causes


def _scaled(reading: ReadOptions, modes: Modes, factor: float) -> ReadOptions:
    """Return the options with some motions multiplied by a further factor."""
    scale = {name: float(f"{reading.scale.get(name, 1) * factor:.4g}") for name in _names(modes)}
    return replace(reading, scale={**reading.scale, **scale})


def _moved(point: tuple[float, float, float], distortion: Distortion) -> tuple[float, float, float]:
    """Move a point [m] by that of a distortion."""
    x, y, z = (distortion.point + point).round(3).tolist()
    return x, y, z
