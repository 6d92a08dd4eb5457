"""The JSON that the monitor serves and publishes. Each field's docstring is its description in the API's docs."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from moorsense.monitor.alarms import Alarm


class _Documented(BaseModel, use_attribute_docstrings=True):
    """A model whose fields' docstrings go into its JSON schema."""


class LineStatus(_Documented):
    """The present state of one mooring line."""

    line: int
    name: str | None
    tension_kN: float | None
    """The tension at the fairlead. It is null when stale, as are its interval and the utilisation."""
    low_kN: float | None
    """The lower end of the tension's 90 % prediction interval."""
    high_kN: float | None
    """The upper end of the tension's 90 % prediction interval."""
    measured_kN: float | None
    """The load cell's last reading, if that is at most two minutes old."""
    angle_deg: float | None
    """The same of the inclinometer."""
    load_cell_fault: str | None
    """What was last found wrong with the load cell, such as dead or frozen."""
    utilisation: float | None
    """The highest tension as a share of its limit, anywhere on the line."""
    limit_kN: float | None
    """The limit on the tension at the fairlead."""
    max_tension_kN: float | None
    """The highest tension at the fairlead since the database began."""
    max_tension_interval_kN: tuple[float, float] | None
    """The 90 % interval of that highest tension."""
    damage: float | None
    """The fatigue damage of the worst segment since the database began, without prior_damage."""
    damage_interval: tuple[float, float] | None
    """The 90 % interval of that damage."""
    in_doubt: list[str]
    """Those of peak, damage and failure that rest on motion which failed a check, or was not observed."""
    prior_damage: float
    """The fatigue damage from before the database began, as configured."""
    covered_share: float
    """The share of the time since the database began that has a tension."""
    failure: Literal["found", "none", "not assessed"]


class DoubtStatus(_Documented):
    """A reason not to trust the present motion, or the floater's description."""

    code: str
    """Those that doubt the measurements begin with input-, and those that doubt the description with model-."""
    text: str
    since: datetime


class SeaStatus(_Documented):
    """The sea state in one half hour."""

    time: datetime
    """The end of the half hour."""
    hs_m: float | None
    hs_low_m: float | None
    """The lower end of the 90 % prediction interval of Hs."""
    hs_high_m: float | None
    """The upper end of the 90 % prediction interval of Hs."""
    tp_s: float | None
    wave_from_deg: float | None
    """The compass bearing that the waves come from."""
    flag: str


class SensorStatus(_Documented):
    """Whether a sensor's telegrams are arriving."""

    name: str
    state: Literal["ok", "waiting", "lost"]
    silent_s: float | None
    """The time since the sensor was last heard."""


class Health(_Documented):
    """The monitor's own condition."""

    status: Literal["ok", "degraded", "failing"]
    """The monitor is failing if its tension is stale, it cannot store, or one of its threads has died."""
    problems: list[str]


class Latest(_Documented):
    """The present state of the mooring and of the monitor."""

    doubts: list[DoubtStatus]
    """What the consistency checks find in the last half hour, the most important first; and the mooring's changes."""
    checks_not_made: str
    """Why the motion is not checked against hydrodynamic coefficients, or empty if it is."""
    in_doubt: list[str]
    """Those of peak, damage, offset and failure that the present motion cannot support. Peak stands for tension."""
    time: datetime | None
    """The time of the last tension."""
    stale: bool
    age_s: float | None
    """The time since the input of the last tension arrived."""
    delay_s: float
    """The time by which a tension follows its motion."""
    flag: str
    tension_kN: list[float | None]
    """The tension at each line's fairlead. Each is null when stale."""
    lines: list[LineStatus]
    offset_m: float | None
    """The hull's horizontal distance from its position at rest."""
    surge_m: float | None
    sway_m: float | None
    sea_state: SeaStatus | None
    sensors: list[SensorStatus]
    telegrams: dict[str, int]
    """The number of telegrams since the monitor started, by what became of them."""
    alarms: list[Alarm]
    """The alarms that are active or not yet acknowledged."""
    health: Health


class EventStatus(_Documented):
    """Something that happened to a line, to the hull or to the data."""

    kind: str
    """What happened, such as slack, snap, limit, offset, failure, gap or jump."""
    line: int | None
    start: datetime
    end: datetime
    tension_kN: float | None
    """The highest tension, in a snap load or past a limit."""
    offset_m: float | None
    """The largest offset, or the uncertainty in position that a fault has left."""
    in_doubt: bool
    """Whether its motion failed a check, or lacked a part that the event needs."""


class LineTrend(_Documented):
    """How far one line is from its description. Each error is the half-width of a 90 % interval."""

    line: int
    length_m: list[float]
    """The effective length in each period. A dragged anchor adds to it."""
    length_error_m: list[float]
    weight_percent: float
    """The weight in water in the last period, as is the stiffness."""
    weight_error_percent: float
    stiffness_percent: float
    stiffness_error_percent: float


class MooringTrends(_Documented):
    """The mooring as it was tracked since the database began."""

    time: list[datetime]
    """The middle of each period."""
    lines: list[LineTrend]
    changes: list[DoubtStatus]


class History(_Documented):
    """The tension and the sea state over a period, in time bins."""

    time: list[datetime]
    """The start of each bin."""
    interval_s: float
    """The width of each bin."""
    lowest_kN: list[list[float | None]]
    """The lowest fairlead tension, by line and then by time, as are the next two fields."""
    mean_kN: list[list[float | None]]
    highest_kN: list[list[float | None]]
    sea_state: list[SeaStatus]
