"""The `spectral` models that come with the built-in floaters."""

from functools import cache
from pathlib import Path

from moorsense.floater.description import Floater
from moorsense.floater.fingerprint import floater_fingerprint
from moorsense.seastate.model import SeaStateModel, load_seastate_model

_FOLDER = Path(__file__).parent / "models"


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
