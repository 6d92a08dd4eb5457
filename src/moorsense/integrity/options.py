"""The criteria and options of an assessment."""

from datetime import UTC, datetime
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from moorsense.descriptions import Description, Given, Length
from moorsense.errors import InputError
from moorsense.fatigue.curves import Standard
from moorsense.floater.description import Floater

_Factor = Annotated[float, Field(ge=1, le=100)]
_Damage = Annotated[float, Field(ge=0, le=100)]
_Moment = Annotated[datetime, AfterValidator(lambda at: at.astimezone(UTC).replace(tzinfo=None) if at.tzinfo else at)]
_WEIGHTS_WITHIN = 0.02
"""How far from 1 the weights may add up to, as when a scatter diagram's cells are rounded."""


class Criteria(Description):
    """The criteria that the monitor shares with an assessment. `AssessOptions` describes them."""

    curves: Standard = "api"
    safety_factor: _Factor = 1.0
    fatigue_factor: _Factor = 1.0
    watch_circle: Length | None = None
    prior_damage: _Damage | dict[int, _Damage] = 0.0
    lost_lines: tuple[int, ...] = ()

    def prior(self, line: int) -> float:
        """Return a line's fatigue damage from before the records."""
        return self.prior_damage.get(line, 0.0) if isinstance(self.prior_damage, dict) else self.prior_damage

    def check_lines(self, floater: Floater) -> None:
        """Refuse line numbers that the floater does not have."""
        given = (*self.lost_lines, *(self.prior_damage if isinstance(self.prior_damage, dict) else ()))
        if wrong := [line for line in given if not 1 <= line <= len(floater.mooring.lines)]:
            raise InputError(f"there is no line {wrong[0]}: {floater.name} has lines 1 to {len(floater.mooring.lines)}")
        if len(set(self.lost_lines)) == len(floater.mooring.lines):
            raise InputError(f"all lines of {floater.name} are given as failed, so there is nothing to assess")


class AssessOptions(Criteria, Given):
    """The criteria and options of an assessment.

    Attributes
    ----------
    curves : {'api', 'dnv'}
        The standard whose T-N or S-N curves are used for line types that have none of their own.
    safety_factor : float
        The factor on peak tension, against the minimum breaking load (MBL).
    fatigue_factor : float
        The factor on fatigue damage.
    watch_circle : float, optional
        The radius [m] about the origin at rest that the hull should stay within.
    prior_damage : float or dict
        The Miner sum from before the records: for all lines, or by line.
    lost_lines : tuple of int
        The lines that had already failed before the first record.
    weights : dict
        The probability of each independent case, by its file's name.
    load_cells : bool
        Whether load cells and inclinometers are fused with the estimate.
    start, end : datetime.datetime, optional
        The period to assess. A time without a zone is on the records' own clock, which is UTC if they name a zone.
    restored_lines : tuple of int
        The lines that a previous assessment left failed, and that are back in service from this period's start.
    """

    weights: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=dict)
    load_cells: bool = True
    start: _Moment | None = None
    end: _Moment | None = None
    restored_lines: tuple[int, ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.weights and abs((total := sum(self.weights.values())) - 1) > _WEIGHTS_WITHIN:
            raise ValueError(f"the weights are probabilities, and add up to {total:.4g} in place of 1")
        if self.start and self.end and self.end <= self.start:
            raise ValueError("the period has to end after it starts")
        return self
