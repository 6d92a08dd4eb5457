"""What the user decides about an assessment."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from moorsense.descriptions import Description, Given, Length
from moorsense.errors import InputError
from moorsense.fatigue.curves import Standard
from moorsense.floater.description import Floater

_Factor = Annotated[float, Field(ge=1, le=100)]
_Damage = Annotated[float, Field(ge=0, le=100)]
_WEIGHTS_WITHIN = 0.02


class Criteria(Description):
    """What the monitor shares with an assessment."""

    curves: Standard = "api"
    safety_factor: _Factor = 1.0
    """On peak tension."""
    fatigue_factor: _Factor = 1.0
    """On damage."""
    watch_circle: Length | None = None
    """Its radius [m], about the origin at rest."""
    prior_damage: _Damage | dict[int, _Damage] = 0.0
    """From before the records: for all lines, or by line."""
    lost_lines: tuple[int, ...] = ()
    """Those that are known to have been gone before the records."""

    def prior(self, line: int) -> float:
        return self.prior_damage.get(line, 0.0) if isinstance(self.prior_damage, dict) else self.prior_damage

    def check_lines(self, floater: Floater) -> None:
        given = (*self.lost_lines, *(self.prior_damage if isinstance(self.prior_damage, dict) else ()))
        if wrong := [line for line in given if not 1 <= line <= len(floater.mooring.lines)]:
            raise InputError(f"there is no line {wrong[0]}: {floater.name} has lines 1 to {len(floater.mooring.lines)}")
        if len(set(self.lost_lines)) == len(floater.mooring.lines):
            raise InputError("all its lines are given as lost, so there is nothing to assess")


class AssessOptions(Criteria, Given):
    weights: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=dict)
    """The probability of each independent case, by its file's name."""
    load_cells: bool = True

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.weights and abs((total := sum(self.weights.values())) - 1) > _WEIGHTS_WITHIN:
            raise ValueError(f"the weights are probabilities, and add up to {total:.4g} in place of 1")
        return self
