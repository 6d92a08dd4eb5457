"""The options that several commands share, and the functions that read and check what those options name."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TextIO

import moorsense
from moorsense.cli.signatures import OptionGroup, option, output_option, positional
from moorsense.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from moorsense import Current, Floater, ReadOptions
    from moorsense.tension.models import TensionModel

_MAP = "The column that holds a channel, by name or by position from 1: time=1,surge=X. Use commas or repeat it."
_UNIT = "The unit of a channel, as in roll=deg. It overrides the unit in the file."
_ZERO = "The motions that are zero throughout, as in sway,roll,yaw."
_DATES = "The order to read dates like 01/02/2026 in."
_TIME_ZONE = "The time zone of timestamps that name none, such as Europe/Oslo, UTC or +01:00."
_POINT = "The hull point [m] at which surge, sway and heave are given. The default is the origin."
_SWAP = "Two motions that the file has in each other's place, as in roll,pitch. Repeat it for two more."
_NEGATE = "The motions that the file has with the wrong sign, as in sway,heave,pitch,yaw for z down."
_SCALE = "The factor to multiply a motion by, where no unit explains its size: roll=0.8."
_LATENCY = "The seconds by which the file has a motion late, as in surge=1,sway=1."
_HEAVE_CUTOFF = "The period of an MRU's high-pass filter that the heave has been through. It is undone in the waves."
_GRID_POINT = "The point [deg] to read from gridded metocean data, such as ERA5."
_FLOATER = "The floater: a built-in name, a floater file, a MoorDyn file, an OpenFAST .fst or an OrcaFlex .yml."
_DRAFT = "The draft for records that have no draft channel: a fixed value [m], or a table over time."
_WATER_LEVEL = "The water level, above that of the floater's stated depth: a fixed value [m], or a table over time."
_CURRENT = "The current at the surface: a steady speed [m/s], or a table of current_speed and current_to over time."
_EXPONENT = "The current goes as this power of the height above the seabed. The default is 1/7, and 0 is uniform."
_ADJUST = "The quantity to fit: the lines' lengths, the anchors' positions, or the datum of the logged positions."
_RETENSIONED = "Line N was re-tensioned at this time [s] or ISO timestamp, by an amount to be fitted."
_CURVES = "The standard whose T-N and S-N curves are used: API RP 2SK or DNV-OS-E301."
_DRIFT = "The model of wave drift loads. The default is the QTF where one applies, and else Newman's approximation."

Map = Annotated[list[str] | None, option(_MAP, "CHANNEL=COLUMN", "--map")]
Unit = Annotated[list[str] | None, option(_UNIT, "CHANNEL=UNIT", "--unit")]
DateOrder = Annotated[Literal["day-first", "month-first"] | None, option(_DATES)]
TimeZone = Annotated[str | None, option(_TIME_ZONE, "ZONE")]
GridPoint = Annotated[str | None, option(_GRID_POINT, "LAT,LON")]
FloaterArgument = Annotated[str, positional(_FLOATER)]
FloaterOption = Annotated[str, option(_FLOATER, "FLOATER", "--floater")]
FloaterName = Annotated[str | None, option(_FLOATER, "FLOATER", "--floater")]
Draft = Annotated[float | None, option("Use this one of the floater's drafts. The default is its first.", "M")]
AnyDraft = Annotated[str | None, option(_DRAFT, "M|TABLE")]
WaterLevel = Annotated[str | None, option(_WATER_LEVEL, "M|TABLE")]
CurrentTo = Annotated[float | None, option("The compass bearing that the current flows to.", "DEG")]
CurrentExponent = Annotated[float | None, option(_EXPONENT, "POWER")]
Until = Annotated[float, option("Use each record only up to this time.", "S", show_default=False)]
Adjusted = Annotated[Literal["length", "anchor", "datum"], option(_ADJUST, "", "--adjust")]
Retensioned = Annotated[list[str] | None, option(_RETENSIONED, "N@WHEN")]
Hydro = Annotated[Path | None, option("Take the hydrodynamic coefficients from these WAMIT files.", "WAMIT_ROOT")]
Drift = Annotated[Literal["qtf", "newman", "none"] | None, option(_DRIFT)]
Table = Annotated[Path, output_option("The .csv, .parquet or .nc file to write.", "OUT.csv")]
Curves = Annotated[Literal["api", "dnv"], option(_CURVES, case_sensitive=False)]
SafetyFactor = Annotated[float, option("The safety factor on peak tension against the MBL.")]
WatchCircle = Annotated[float | None, option("The largest offset allowed from the position at rest.", "M")]
Folder = Annotated[Path, output_option("The folder to write the report and its tables into.", "DIR")]
ModelFile = Annotated[Path, output_option("The model file to write.", "MODEL")]
Scheduler = Annotated[str | None, option("Run on the Dask cluster at this address, and not locally.", "ADDRESS")]
Json = Annotated[bool, option("Print JSON in place of a table.", "", "--json")]


def items(values: Sequence[str] | None) -> list[str]:
    """Split the values of a repeated option at their commas."""
    return [item.strip() for value in values or () for item in value.split(",") if item.strip()]


def pairs(flag: str, values: Sequence[str] | None) -> dict[str, str]:
    """Parse the CHANNEL=VALUE items of a repeated option."""
    from moorsense.records.channels import is_channel

    given: dict[str, str] = {}
    for item in items(values):
        key, _, value = (part.strip() for part in item.partition("="))
        key = key.lower() if is_channel(key.lower()) else key
        if not key or not value or key in given:
            raise InputError(f"{flag} takes each channel once, as CHANNEL=VALUE, not '{item}'")
        given[key] = value
    return given


def numbers(flag: str, form: str, text: str, fewest: int, most: int = 0, *, separator: str = ",") -> list[float]:
    """Parse `fewest` numbers, or up to `most`, from an option's text. `form` describes them in a refusal."""
    with suppress(ValueError):
        values = [float(part) for part in text.split(separator)]
        if fewest <= len(values) <= max(fewest, most):
            return values
    raise InputError(f"{flag} takes {form}, not '{text}'")


def latitude_and_longitude(text: str | None) -> tuple[float, float] | None:
    """Parse --grid-point [deg]."""
    if text is None:
        return None
    latitude, longitude = numbers("--grid-point", "LAT,LON in degrees", text, 2)
    return latitude, longitude


def _by_motion(flag: str, values: Sequence[str] | None) -> dict[str, float]:
    """Parse the MOTION=NUMBER items of a repeated option."""
    return {name: numbers(flag, "a number for each motion", text, 1)[0] for name, text in pairs(flag, values).items()}


def read_options(
    columns: Map = None,
    units: Unit = None,
    zero: Annotated[list[str] | None, option(_ZERO, "MOTION")] = None,
    rate: Annotated[float | None, option("The sampling rate of a file whose times do not give it.", "HZ")] = None,
    date_order: DateOrder = None,
    time_zone: TimeZone = None,
    reference_point: Annotated[str | None, option(_POINT, "X,Y,Z")] = None,
    swap: Annotated[list[str] | None, option(_SWAP, "MOTION,MOTION")] = None,
    negate: Annotated[list[str] | None, option(_NEGATE, "MOTION")] = None,
    scale: Annotated[list[str] | None, option(_SCALE, "MOTION=FACTOR")] = None,
    latency: Annotated[list[str] | None, option(_LATENCY, "MOTION=S")] = None,
    heave_cutoff: Annotated[float | None, option(_HEAVE_CUTOFF, "S")] = None,
) -> "ReadOptions":
    """Parse the options that say how to read a record. A command offers them all by a parameter of type `Reading`."""
    from moorsense.records.clocks.time_zones import named_zone
    from moorsense.records.mending import mended_motions

    if time_zone is not None:
        named_zone(time_zone)
    point = None
    if reference_point is not None:
        x, y, z = numbers("--reference-point", "X,Y,Z in metres", reference_point, 3)
        point = (x, y, z)
    swapped = [name.lower() for name in items(swap)]
    if len(swapped) % 2:
        raise InputError(f"--swap takes two motions at a time, as in roll,pitch, not '{','.join(swapped)}'")
    reading = moorsense.ReadOptions(
        columns=pairs("--map", columns),
        units=pairs("--unit", units),
        zero=[name.lower() for name in items(zero)],
        rate=rate,
        date_order=date_order,
        time_zone=time_zone,
        reference_point=point,
        swap=list(zip(swapped[::2], swapped[1::2], strict=True)),
        negate=[name.lower() for name in items(negate)],
        scale=_by_motion("--scale", scale),
        latency=_by_motion("--latency", latency),
        heave_cutoff=heave_cutoff,
    )
    mended_motions(reading)
    return reading


Reading = Annotated["ReadOptions", OptionGroup(read_options)]
_OF_THE_HULL, _OF_ANY_MOTION = ["zero", "reference_point"], ["swap", "negate", "scale", "latency", "heave_cutoff"]
SensorReading = Annotated["ReadOptions", OptionGroup(read_options, without=_OF_THE_HULL)]
"""The options for reading sensor logs, which hold an MRU's readings and no motions of the origin."""
WaveReading = Annotated["ReadOptions", OptionGroup(read_options, without=_OF_THE_HULL + _OF_ANY_MOTION)]
"""The options for reading records of waves."""


def _added(record: "xr.Dataset", steps: Sequence[Callable[..., "xr.Dataset"]]) -> "xr.Dataset":
    return reduce(lambda done, step: step(done), steps, record)


@dataclass(frozen=True, kw_only=True)
class GivenWater:
    """The options that give a record its draft, water level and current. The first three are numbers or tables."""

    draft: str | None
    water_level: str | None
    current: str | None
    current_to: float | None
    current_exponent: float | None

    @property
    def given(self) -> list[str]:
        """Those that are given, any of which may be a file."""
        return [text for text in (self.draft, self.water_level, self.current) if text]

    def _current(self, reading: "ReadOptions") -> "Current | xr.Dataset | None":
        speed = _number(self.current)
        if (self.current_to is None) != (speed is None) and speed != 0:
            raise InputError("a steady current needs both --current M/S and --current-to DEG. A table has its own")
        if self.current is None or speed is not None:
            bearing = math.radians((self.current_to or 0) % 360)
            return None if speed is None else moorsense.Current(speed=speed or 1e-9, current_to=bearing)
        return moorsense.read_current(self.current, date_order=reading.date_order, time_zone=reading.time_zone)

    def adding(self, reading: "ReadOptions", *users: "Floater | TensionModel | None") -> Callable[..., "xr.Dataset"]:
        """Return a function that adds them to a record, for floaters or models that must then have a heading."""

        def level(text: str | None) -> "float | xr.Dataset | None":
            if text is None or _number(text) is not None:
                return _number(text)
            return moorsense.read_levels(text, date_order=reading.date_order, time_zone=reading.time_zone)

        current = partial(moorsense.with_current, current=self._current(reading), exponent=self.current_exponent)
        if self.current and not any(user and user.installation.heading is not None for user in users):
            raise InputError(
                "--current is a compass bearing, and needs a floater with a `heading`, the bearing of its x axis. "
                "`moorsense floater init --like FILE` makes a floater file from a MoorDyn file"
            )
        levels = partial(moorsense.with_levels, draft=level(self.draft), water_level=level(self.water_level))
        return partial(_added, steps=[levels, current])


def _number(text: str | None) -> float | None:
    with suppress(ValueError):
        return None if text is None else float(text)
    return None


def water_options(
    draft: AnyDraft = None,
    water_level: WaterLevel = None,
    current: Annotated[str | None, option(_CURRENT, "M/S|TABLE")] = None,
    current_to: CurrentTo = None,
    current_exponent: CurrentExponent = None,
) -> GivenWater:
    """Collect the options on the water. A command offers them all by a parameter of type `Water`."""
    return GivenWater(
        draft=draft, water_level=water_level, current=current, current_to=current_to, current_exponent=current_exponent
    )


Water = Annotated[GivenWater, OptionGroup(water_options)]
Levels = Annotated[GivenWater, OptionGroup(water_options, without=["current", "current_to", "current_exponent"])]


def with_retensioning(floater: "Floater", texts: Sequence[str] | None) -> "Floater":
    """Return the floater with the events of --retensioned added to its lines."""
    from moorsense.mooring.description import Retensioning

    lines = list(floater.mooring.lines)
    for text in texts or ():
        number, _, when = text.partition("@")
        try:
            index = range(1, len(lines) + 1).index(int(number))
            event = Retensioning(at=datetime.fromisoformat(when) if "-" in when[1:] else float(when))
        except ValueError:
            form = f"a line from 1 to {len(lines)} and a time, as in 2@5400 or 2@2026-03-01T14:30Z"
            raise InputError(f"--retensioned takes {form}, not '{text}'") from None
        lines[index] = lines[index].model_copy(update={"retensioned": (*lines[index].retensioned, event)})
    return floater.model_copy(update={"mooring": floater.mooring.with_lines(lines)})


def motion_record(paths: Sequence[Path], reading: "ReadOptions", *, load_cells: bool = False) -> "xr.Dataset":
    """Read one record, or the logs of its instruments. Its tensions are read only for the sake of `load_cells`."""
    from moorsense.records.channels import TENSION_INPUTS
    from moorsense.records.merging.reading import read_as_one

    return read_as_one(paths, reading, only=None if load_cells else TENSION_INPUTS)


def tension_records(paths: Sequence[Path], reading: "ReadOptions") -> list["xr.Dataset"]:
    """Read records, and join the files of separate instruments and load cells. A folder is a campaign of runs."""
    files = [path for path in paths if not path.is_dir()]
    records = moorsense.read_records(files, reading) if files else []
    for folder in filter(Path.is_dir, paths):
        records += moorsense.open_campaign(folder).tension_records()
    return records


def timestamp(flag: str, text: str | None) -> datetime | None:
    """Parse an option's ISO 8601 time."""
    try:
        return None if text is None else datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"{flag} takes a time such as 2026-03-01T14:30Z, not '{text}'") from None


def read_climate(
    name: str | None, grid_point: str | None, columns: Map = None, units: Unit = None, notes_to: TextIO | None = None
) -> "pd.DataFrame | None":
    """Read the table of --metocean, and print its notes. Return None for campos, the built-in climate."""
    if name is None or (name.lower() == "campos" and not Path(name).is_file()):
        return None
    point, mapped = latitude_and_longitude(grid_point), pairs("--map", columns)
    table = moorsense.read_metocean(name, grid_point=point, columns=mapped, units=pairs("--unit", units))
    print(*table.notes, sep="\n", file=notes_to, flush=True)
    return table.climate


def check_outputs(*outputs: Path | None, inputs: Iterable[Path | str | None], floater: "Floater | None" = None) -> None:
    """Refuse outputs that would replace each other, one of the `inputs`, or a file that the floater refers to."""
    from moorsense.floater.hydrodynamics import input_files
    from moorsense.outputs import check_output

    given, sources = [path for path in outputs if path], [*inputs, *(input_files(floater) if floater else ())]
    for path in given:
        check_output(path, inputs=sources)
        if sum(other.resolve() == path.resolve() for other in given) > 1:
            raise InputError(f"{path}: two outputs have this name. Give each a file of its own")
