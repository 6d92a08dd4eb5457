"""Tell whether two descriptions are of a floater that moves alike."""

import hashlib
import json
from collections.abc import Set
from typing import Any

from moorsense.floater.description import Floater

HULL_PARTS = frozenset({"body", "hull", "hydrodynamics", "raos"})
"""The fields of a floater that decide its motion, apart from the mooring."""
ASSESSMENT_FIELDS: Any = {
    "mooring": {"lines": {"__all__": {"name": True, "segments_from_anchor": {"__all__": {"type": {"strength"}}}}}}
}
"""The fields that only an assessment uses, and that change no motion."""
_NO_PART_OF_THE_FLOATER: Any = {
    "mooring": {
        "lines": {
            "__all__": {"name": True, "segments_from_anchor": {"__all__": {"type": {"strength"}, "elements": True}}}
        }
    }
}
"""The same, and a mesh."""


def floater_fingerprint(floater: Floater, parts: Set[str] = HULL_PARTS | {"mooring"}) -> str:
    """Return a hash of the `parts` that decide a floater's motion at its present draft, to nine digits."""
    described = floater.model_dump_json(include=set(parts), exclude=_NO_PART_OF_THE_FLOATER, exclude_defaults=True)
    rounded = json.loads(described, parse_float=lambda n: f"{float(n):.9g}", parse_int=lambda n: f"{int(n):.9g}")
    return hashlib.sha256(json.dumps(rounded, sort_keys=True).encode()).hexdigest()[:16]
