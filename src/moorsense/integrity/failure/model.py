"""What the detector knows of one floater, as a model file, and those that come with the built-ins."""

from functools import cache
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from moorsense.descriptions import Description, Point, explained
from moorsense.errors import InputError, concerning
from moorsense.floater.description import Floater
from moorsense.floater.fingerprint import HULL_PARTS, floater_fingerprint
from moorsense.integrity.failure.balance import Matrix, SlowHull
from moorsense.integrity.failure.steps import HORIZONS
from moorsense.learning.model_file import ModelFile, damaged, read_model_file, write_model_file

ESTIMATES = "line failure"
_FOLDER = Path(__file__).parent / "models"
_SAME_PLACE = 1.0  # m


class FailureModel(Description):
    """Covariances are of loads (5,), as in `balance`."""

    floater: str
    hull_fingerprint: str
    fairleads: tuple[Point, ...]
    hulls: Annotated[tuple[SlowHull, ...], Field(min_length=1, max_length=21)]
    """The described draft first."""
    usual_scatter: Matrix
    """Of the change from one minute to the next."""
    step_variances: Annotated[
        tuple[Annotated[float, Field(gt=0)], ...], Field(min_length=len(HORIZONS), max_length=len(HORIZONS))
    ]
    """For each horizon, that of a step over that of such a change."""
    climate: Matrix
    """The mean square of the weather's lasting load."""
    squall: Matrix
    threshold: Annotated[float, Field(gt=0)]
    """The log odds that raise an alarm."""
    campaign_sha256: str
    campaign_hours: float

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (np.diag(self.usual_scatter) > 0).all():
            raise ValueError("its usual scatter is not positive")
        return self

    def fits(self, floater: Floater) -> bool:
        """The lines may differ, as after a calibration: only the hull and its fairleads have to be the same."""
        fairleads = [line.fairlead for line in floater.mooring.lines]
        return (
            floater_fingerprint(floater, HULL_PARTS) == self.hull_fingerprint
            and floater.mooring.turret is None
            and len(fairleads) == len(self.fairleads)
            and np.allclose(fairleads, self.fairleads, rtol=0, atol=_SAME_PLACE)
        )

    def save(self, path: Path | str) -> None:
        manifest = {"estimates": ESTIMATES, **self.model_dump(mode="json")}
        write_model_file(ModelFile(manifest=manifest, graphs={}), Path(path))


def load_failure_model(path: Path | str) -> FailureModel:
    with concerning(path):
        manifest = read_model_file(Path(path), ESTIMATES).manifest
        try:
            with explained():
                return FailureModel.model_validate(manifest)
        except InputError as error:
            raise damaged(error) from None


@cache
def _shipped() -> list[FailureModel]:
    return [load_failure_model(path) for path in sorted(_FOLDER.glob("*.model"))]


def failure_model_for(floater: Floater, given: FailureModel | None = None) -> FailureModel | None:
    """The given one, which must fit, or else one that comes with moorsense."""
    if given and not given.fits(floater):
        raise InputError(
            f"the line-failure model was fitted for {given.floater}, whose hull, body or fairleads differ from those "
            f"of {floater.name}. Fit it again with `moorsense failure fit`"
        )
    return given or next((model for model in _shipped() if model.fits(floater)), None)
