"""What the user decides about an assessment."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from moorsense.descriptions import Given, Length
from moorsense.fatigue.curves import Standard

_Factor = Annotated[float, Field(ge=1, le=100)]
_Damage = Annotated[float, Field(ge=0, le=100)]
_WEIGHTS_WITHIN = 0.02


class AssessOptions(Given):
    curves: Standard = "api"
    safety_factor: _Factor = 1.0
    """On peak tension."""
    fatigue_factor: _Factor = 1.0
    """On damage."""
    watch_circle: Length | None = None
    """Its radius [m], about the origin at rest."""
    prior_damage: _Damage | dict[int, _Damage] = 0.0
    """From before the records: for all lines, or by line."""
    weights: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=dict)
    """The probability of each independent case, by its file's name."""
    lost_lines: tuple[int, ...] = ()
    """Those that are known to have been gone before the records."""
    load_cells: bool = True

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.weights and abs((total := sum(self.weights.values())) - 1) > _WEIGHTS_WITHIN:
            raise ValueError(f"the weights are probabilities, and add up to {total:.4g} in place of 1")
        return self

    def prior(self, line: int) -> float:
        return self.prior_damage.get(line, 0.0) if isinstance(self.prior_damage, dict) else self.prior_damage
