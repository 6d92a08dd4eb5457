"""The `spectral` models that come with the built-in floaters."""

import hashlib
import json
from functools import cache
from pathlib import Path

from moorsense.floater.description import Floater
from moorsense.seastate.model import SeaStateModel, load_seastate_model

_FOLDER = Path(__file__).parent / "models"


def floater_fingerprint(floater: Floater) -> str:
    """Of all that decides its motion at its present draft, to nine digits."""
    described = floater.model_dump_json(
        include={"body", "hull", "hydrodynamics", "raos", "mooring"}, exclude_defaults=True
    )
    rounded = json.loads(
        described, parse_float=lambda text: f"{float(text):.9g}", parse_int=lambda text: f"{int(text):.9g}"
    )
    return hashlib.sha256(json.dumps(rounded, sort_keys=True).encode()).hexdigest()[:16]


@cache
def _models() -> list[SeaStateModel]:
    return [load_seastate_model(path) for path in sorted(_FOLDER.glob("*.model"))]


def shipped_model(floater: Floater) -> SeaStateModel | None:
    """The one that was trained for this very floater, whatever it is called."""
    fingerprint = floater_fingerprint(floater)
    for model in _models():
        manifest = model.manifest
        if fingerprint in manifest.floaters and (not manifest.has_site or manifest.heading_rad == floater.heading):
            return model
    return None
