"""The line-failure model: what the detector knows of one floater."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from moorsense.descriptions import Description, Point
from moorsense.floater.description import Floater
from moorsense.floater.fingerprint import HULL_PARTS, floater_fingerprint
from moorsense.integrity.failure.balance import LowFrequencyHull, Matrix
from moorsense.integrity.failure.current import current_covariance
from moorsense.integrity.failure.steps import HORIZONS
from moorsense.learning.model_file import ModelFile, StoredModel, load_stored_model

_SAME_FAIRLEAD = 1.0
"""How far [m] a model's fairlead may be from the floater's, along each axis. It is this project's own choice."""


class FailureModel(Description, StoredModel):
    """What the line-failure detector knows of one floater.

    Its matrices are (5, 5) covariances of the environmental load: two horizontal forces [N] and three moments [N m].

    Attributes
    ----------
    floater, hull_fingerprint : str
        The name of the floater that it was fitted for, and a hash of its hull and body.
    fairleads, turret : tuple of points, and point or None
        The fairleads [m] and any turret [m], in body axes.
    hulls : tuple
        The hull's low-frequency mass, damping and restoring at each draft, the described one first.
    usual_scatter : matrix
        The covariance of the change in the load from one minute to the next.
    step_variances : tuple of float
        For each horizon of the detector, the variance of a step in the load over that of such a change.
    climate : matrix
        The mean square of the lasting environmental load.
    squall : matrix
        The covariance of the load of a sudden wind, and of a rotor that starts or stops.
    threshold : float
        The log odds that raise an alarm.
    campaign_sha256 : str
        A hash of the campaign that it was fitted on.
    campaign_hours : float
        That campaign's length [h].
    current : matrix or None
        The mean square of the load of a strong current on the hull and the lines. It is not stored, since
        `failure_model_for` computes it from the floater.
    """

    estimates: ClassVar[Literal["line failure"]] = "line failure"
    floater: str
    hull_fingerprint: str
    fairleads: tuple[Point, ...]
    turret: Point | None = None
    hulls: Annotated[tuple[LowFrequencyHull, ...], Field(min_length=1, max_length=21)]
    usual_scatter: Matrix
    step_variances: Annotated[tuple[PositiveFloat, ...], Field(min_length=len(HORIZONS), max_length=len(HORIZONS))]
    climate: Matrix
    squall: Matrix
    threshold: PositiveFloat
    campaign_sha256: str
    campaign_hours: float
    current: Annotated[Matrix | None, Field(exclude=True)] = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (np.diag(self.usual_scatter) > 0).all():
            raise ValueError("the usual scatter is not positive")
        return self

    def fits(self, floater: Floater) -> bool:
        """Tell whether the floater has this model's hull and fairleads. Its lines may differ, as after calibration."""
        is_same_hull = floater_fingerprint(floater, HULL_PARTS) == self.hull_fingerprint
        return is_same_hull and floater.mooring.turret == self.turret and has_fairleads(floater, self.fairleads)

    def with_current(self, floater: Floater) -> Self:
        """Return the model with the load of a current on this floater, whatever its campaign's climate was."""
        covariance = current_covariance(floater, self.hulls[0].mass[0][0])
        return self.model_copy(update={"current": tuple(map(tuple, covariance.tolist()))})

    @classmethod
    def from_file(cls, file: ModelFile, name: str) -> Self:
        """Make the model from a file's contents."""
        return file.validated(cls)

    def as_file(self) -> ModelFile:
        """Return the contents of the model's file."""
        return ModelFile(estimates=self.estimates, manifest=self.model_dump(mode="json"), graphs={})


def has_fairleads(floater: Floater, fairleads: Sequence[Point]) -> bool:
    """Tell whether the floater's fairleads are these points [m], in this order."""
    own = [line.fairlead for line in floater.mooring.lines]
    return len(own) == len(fairleads) and np.allclose(own, fairleads, rtol=0, atol=_SAME_FAIRLEAD)


def load_failure_model(path: Path | str) -> FailureModel:
    """Load a line-failure model from its file.

    Parameters
    ----------
    path : Path or str
        A file written by `moorsense failure fit`, or by the `save` of a model from `fit_failure`.

    Returns
    -------
    FailureModel
        The model, for `assess`, the monitor or `try_detector`.
    """
    return load_stored_model(path, FailureModel)
