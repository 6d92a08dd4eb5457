"""One alarm, and the states that it goes through.

References
----------
ANSI/ISA-18.2, Management of Alarm Systems for the Process Industries. Its states for shelving, suppression and
    maintenance are left out.
"""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, Field, computed_field

Kind = Literal["tension", "offset", "sea state", "failure", "sensor", "anchor"]
Priority = Literal["high", "medium", "low"]
State = Literal["unacknowledged", "acknowledged", "cleared unacknowledged", "normal"]
Trigger = Literal["cleared", "acknowledged"]
TRANSITIONS: dict[tuple[State, Trigger], State] = {
    ("unacknowledged", "acknowledged"): "acknowledged",
    ("unacknowledged", "cleared"): "cleared unacknowledged",
    ("acknowledged", "cleared"): "normal",
    ("cleared unacknowledged", "acknowledged"): "normal",
}
"""The next state, by the present one and what happens. An alarm starts unacknowledged, and nothing else moves it."""
PRIORITIES: dict[Kind, Priority] = {
    "failure": "high",
    "tension": "high",
    "offset": "medium",
    "anchor": "medium",
    "sensor": "medium",
    "sea state": "low",
}
"""The priority of each kind, from the most urgent kind down. It is this project's own, by the time there is to act."""


class Alarm(BaseModel, frozen=True, use_attribute_docstrings=True):
    """An alarm of one `kind`, about one `subject` such as a line or a sensor."""

    id: int
    kind: Kind
    subject: str
    text: str
    raised_at: datetime
    cleared_at: datetime | None = None
    acknowledged_at: datetime | None = None
    peak: float | None = None
    """The highest share of its limit that the value reached."""
    rises: tuple[tuple[float, float], ...] = Field((), exclude=True)
    """The times [s since 1970] at which that share grew, each with its new value."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def state(self) -> State:
        """The state, which follows from what has happened to the alarm."""
        state: State = "unacknowledged"
        if self.cleared_at:
            state = TRANSITIONS[state, "cleared"]
        return TRANSITIONS[state, "acknowledged"] if self.acknowledged_at else state

    @computed_field  # type: ignore[prop-decorator]
    @property
    def priority(self) -> Priority:
        """How soon a person has to act."""
        return PRIORITIES[self.kind]

    @property
    def urgency(self) -> tuple[bool, int, bool, int]:
        """A key that sorts the active alarms first: by priority, then those not yet seen, and then the newest."""
        return bool(self.cleared_at), list(PRIORITIES).index(self.kind), bool(self.acknowledged_at), -self.id

    def after(self, trigger: Trigger, at: datetime) -> Self:
        """Return the alarm after it was cleared or acknowledged. It stays as it is if its state has no such way out."""
        return self.model_copy(update={f"{trigger}_at": at}) if (self.state, trigger) in TRANSITIONS else self
