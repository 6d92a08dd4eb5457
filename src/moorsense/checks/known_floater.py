"""What a stored model keeps of the floater that it was fitted for, to tell another's motion from its own."""

import base64
from contextlib import suppress
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from moorsense.checks.hull import BANDS, USUAL_DAMPING
from moorsense.descriptions import Description
from moorsense.errors import InputError
from moorsense.floater.description import Floater
from moorsense.floater.drafts import at_draft
from moorsense.floater.hydrodynamics import has_coefficients
from moorsense.floater.raos import given_raos
from moorsense.hydro.coefficients import Transfer
from moorsense.records.frames import LEVERS
from moorsense.simulation.response import linear_response

_FREQUENCIES, _DIRECTIONS = 64, np.radians(np.arange(0, 360, 5))
"""The number of frequencies at which the RAOs are kept, and their directions [rad]."""
_ALIKE, _WAVES = 0.3, (0.45, 1.2)
"""The RMS difference between the RAOs of two descriptions of one hull, as a share, at these frequencies [rad/s]. It is
this project's own choice: two panel codes differ by under 0.1, and two semi-submersibles by over 0.5."""


class StoredRaos(Description):
    """The RAOs at one `draft` [m], from the `lowest` to the `highest` frequency [rad/s], as complex64 in Base64."""

    draft: float = 0.0
    lowest: Annotated[float, Field(gt=0)]
    highest: float
    values: str

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.highest > self.lowest and np.isfinite(self.transfer.values).all()):
            raise ValueError("the RAOs are damaged")
        return self

    @property
    def transfer(self) -> Transfer:
        """The RAOs [m/m, rad/m]."""
        values = np.frombuffer(base64.b64decode(self.values), "<c8").reshape(_FREQUENCIES, len(_DIRECTIONS), 6)
        return Transfer.of(np.linspace(self.lowest, self.highest, _FREQUENCIES), _DIRECTIONS, values.astype(complex))


def _stored(floater: Floater) -> StoredRaos:
    table = given_raos(floater)
    linear = None if table else linear_response(floater)
    known = table.frequency if table else linear.model.coefficients.excitation.frequency  # type: ignore[union-attr]
    frequency = np.linspace(max(known[0], 0.9 * BANDS[0]), min(known[-1], 1.05 * BANDS[-1]), _FREQUENCIES)
    if frequency[-1] <= frequency[0]:
        raise InputError("the RAOs are not those of a full-size hull")
    if linear:
        table = linear.transfer(frequency, _DIRECTIONS, least_damping=USUAL_DAMPING)
    assert table
    values = base64.b64encode(Transfer.tabulated(frequency, _DIRECTIONS, table.at).values.astype("<c8").tobytes())
    draft = next(iter(floater.installation.drafts), 0.0)
    return StoredRaos(draft=draft, lowest=frequency[0], highest=frequency[-1], values=values.decode())


class KnownFloater(Description):
    """A floater's `name`, and its `raos` at each draft, the described one first."""

    name: str
    raos: Annotated[tuple[StoredRaos, ...], Field(min_length=1, max_length=21)]

    @classmethod
    def of(cls, floater: Floater | None) -> Self | None:
        """Take a floater's RAOs, if it has them from all around without a run of the panel method."""
        if floater is None or floater.raos == "surface":
            return None
        afloat = [floater, *(at_draft(floater, draft) for draft in floater.drafts[1:])]
        with suppress(InputError):
            if raos := [_stored(one) for one in afloat if one.raos or has_coefficients(one)]:
                return cls(name=floater.name, raos=tuple(raos))
        return None

    def check_is(self, floater: Floater) -> None:
        """Refuse a floater whose RAOs are plainly those of another hull."""
        frequency, other = np.linspace(*_WAVES, 30), type(self).of(floater)

        def sizes(raos: StoredRaos) -> np.ndarray:
            return np.abs(Transfer.tabulated(frequency, _DIRECTIONS, raos.transfer.at).values) * LEVERS

        pairs = [(sizes(own), sizes(its)) for own in self.raos for its in (other.raos if other else ())]
        if pairs and min(np.linalg.norm(own - its) / np.linalg.norm(own) for own, its in pairs) > _ALIKE:
            raise InputError(f"the model was fitted for {self.name}, whose RAOs are not those of {floater.name}")
