"""The JSON that the monitor serves and publishes. Each field's docstring is its description in the API's docs."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from moorsense.monitor.alarm_states import Alarm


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
    """One of the configuration's lost_lines counts as found."""
    action: Literal["restore", "undo-restore"] | None
    """What an operator can do about the line now, as the last part of its path."""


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
    state: Literal["ok", "waiting", "lost", "frozen", "ended"]
    silent_s: float | None
    """The time since the sensor was last heard."""


class Health(_Documented):
    """The monitor's own condition."""

    status: Literal["ok", "degraded", "failing"]
    """The monitor is failing if its tension is stale, it cannot store, or one of its threads has died."""
    problems: list[str]


class Latest(_Documented):
    """The present state of the mooring and of the monitor."""

    unit: str
    """The unit's key in a farm, and otherwise empty."""
    instance: str
    """It changes when the monitor is restarted, which may then have other lines or limits."""
    replay: Literal["playing", "ended"] | None
    """The state of a replay. All times are then those of its data."""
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
    """The alarms that are active or not yet acknowledged, the most urgent first, and at most 200."""
    alarms_standing: int
    """The number of all those, of which the next two count a part."""
    alarms_active: int
    alarms_unacknowledged: int
    actions: int
    """The number of operators' actions in the log."""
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

    start: datetime
    end: datetime
    time: list[datetime]
    """The start of each bin."""
    interval_s: float
    """The width of each bin."""
    lowest_kN: list[list[float | None]]
    """The lowest fairlead tension, by line and then by time, as are the next five fields."""
    mean_kN: list[list[float | None]]
    highest_kN: list[list[float | None]]
    highest_low_kN: list[list[float | None]]
    """The lower end of the highest tension's 90 % prediction interval."""
    highest_high_kN: list[list[float | None]]
    measured_kN: list[list[float | None]]
    """The highest reading of the load cell."""
    sea_state: list[SeaStatus]


class Note(_Documented):
    """What may be sent with an action."""

    note: str = Field("", max_length=1000)
    """The operator's own words, for the log."""


class UnitStatus(_Documented):
    """The present state of one unit of a farm, in brief."""

    unit: str
    """Its key in addresses, metrics and topics."""
    name: str
    stale: bool = True
    alarm: Alarm | None = None
    """The most urgent of its standing alarms."""
    alarms_active: int = 0
    alarms_unacknowledged: int = 0
    line: int | None = None
    """The line that is nearest its limit, whose tension and utilisation follow."""
    tension_kN: float | None = None
    utilisation: float | None = None
    offset_m: float | None = None
    hs_m: float | None = None
    in_doubt: bool = False
    """Whether the present motion cannot support some of its results."""
    health: Health


class FarmStatus(_Documented):
    """The units of a farm."""

    instance: str
    """It changes when the monitor is restarted."""
    units: list[UnitStatus]


class ExpectedMaxima(_Documented):
    """The most probable maxima in one step of a forecast, each with the 90 % interval of the true maximum."""

    line: int
    """The line with the highest tension."""
    tension_kN: float
    tension_interval_kN: tuple[float, float]
    offset_m: float
    offset_interval_m: tuple[float, float]
    chance: float | None
    """The highest probability of passing any one limit."""


class OutlookStep(_Documented):
    """One step of a forecast."""

    start: datetime
    end: datetime
    as_it_is: ExpectedMaxima | None
    damaged: ExpectedMaxima | None
    """The same with the lost_line gone."""
    lost_line: int | None
    note: str
    """Why a part is missing or rough."""


class OutlookStatus(_Documented):
    """What the configured forecast will do to the mooring, by moorsense's own simulator."""

    stale: bool
    problem: str
    """Why the outlook is stale or missing."""
    written_at: datetime | None = None
    """When the forecast's file was written."""
    findings: list[str] = Field(default_factory=list)
    steps: list[OutlookStep] = Field(default_factory=list)
