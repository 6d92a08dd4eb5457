"""The monitor's configuration file."""

import ipaddress
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from moorsense import descriptions
from moorsense.descriptions import Angle, Coordinate, Description, Length, NamedFile, Point, measured_in
from moorsense.errors import InputError, concerning, naming_flags
from moorsense.files import check_input, read_text
from moorsense.floater.built_ins import built_in_floaters
from moorsense.floater.description import Floater
from moorsense.integrity.options import Criteria
from moorsense.mooring.line_types import Force
from moorsense.records.mending import mended_motions
from moorsense.records.options import ReadOptions
from moorsense.records.telegrams.nmea import SENTENCES
from moorsense.records.telegrams.sentences import json_channel
from moorsense.records.telegrams.telegram import Rejected
from moorsense.sensors.description import Origin

FORMAT_VERSION = 1
"""The format of the configuration file."""
LOOPBACK = "127.0.0.1"
"""The host of an address that gives only a port."""
TOKEN_VARIABLE = "MOORSENSE_TOKEN"
"""The environment variable that may hold the web server's token."""
_SHORTEST_TOKEN = 16
"""The fewest characters in a token. This project's own choice, too many to guess."""
MAX_UNITS = 200
"""The most units of a farm. This project's own limit, above the largest floating wind farm that is planned."""
_OF_THE_FARM = ("format", "listen", "token_file", "publish", "units")
"""The settings that all units have together."""
_OF_A_UNIT = ("name", "sources", "position", "database")
"""The settings that a unit does not take from its farm."""
_MAX_BYTES = 2_000_000
"""The largest configuration or secret. This project's own choice, to refuse a file that is something else."""
_DAY = 86_400.0
"""[s]"""
_Seconds = Annotated[float, measured_in("s")]


class HostAndPort(NamedTuple):
    """A network address."""

    host: str
    port: Annotated[int, Field(ge=0, le=65_535)]

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _split(value: Any) -> Any:
    if not isinstance(value, str | int):
        return value
    host, _, port = str(value).rpartition(":")
    if not port.isdecimal():
        raise ValueError("needs HOST:PORT, or a port alone for this computer")
    return host.strip("[]") or LOOPBACK, int(port)


Address = Annotated[HostAndPort, BeforeValidator(_split)]


def is_loopback(host: str) -> bool:
    """Tell whether a host can only be reached from this computer."""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def is_multicast(host: str) -> bool:
    """Tell whether a host is an IPv4 multicast group."""
    with suppress(ValueError):
        return ipaddress.IPv4Address(host).is_multicast
    return False


def _valid_topic(topic: str) -> str:
    *inner, last = topic.split("/")
    misplaced = [level for level in inner if level != "+"] + ([] if last in ("+", "#") else [last])
    if any(character in level for level in misplaced for character in "+#\0"):
        raise ValueError("is no MQTT topic: + must be a whole level, and # the whole of the last, as in rig/mru/#")
    return topic


class Broker(Description):
    """An MQTT broker and a topic on it.

    Attributes
    ----------
    mqtt : HostAndPort, optional
        The broker's address.
    topic : str, optional
        The topic to subscribe to, or to publish under.
    username : str, optional
        The name to log in with.
    password_file : pathlib.Path, optional
        The file that holds the password.
    tls : bool
        Whether to connect with TLS.
    ca_file : pathlib.Path, optional
        The certificate of the authority that signed the broker's, if the system does not know it.
    """

    mqtt: Address | None = None
    topic: Annotated[str, Field(min_length=1, max_length=10_000), AfterValidator(_valid_topic)] | None = None
    username: str | None = None
    password_file: NamedFile | None = None
    tls: bool = False
    ca_file: NamedFile | None = None

    @model_validator(mode="after")
    def _check_tls(self) -> Self:
        if self.ca_file and not self.tls:
            raise ValueError("ca_file goes with tls: true")
        return self


def _known_kind(kind: str) -> str:
    kinds = (*SENTENCES, "TSS1", "JSON")
    if kind.upper() not in kinds:
        raise ValueError(f"is none of {', '.join(kinds)}")
    return kind.upper()


class Register(Description):
    """One value of a Modbus device.

    Attributes
    ----------
    channel : str
        The channel with its unit, spelt as a column's heading, such as 'tension_1 [kN]'.
    address, table : int, and {'holding', 'input'}
        Its first register, counted from 0, and the table that this is in.
    type, high_word : str, and {'first', 'last'}
        How it is stored, and for 32 bits the order of its two registers.
    scale : float
        The factor that turns the stored number into the channel's unit.
    """

    channel: str
    address: Annotated[int, Field(ge=0, le=65_534)]
    table: Literal["holding", "input"] = "holding"
    type: Literal["int16", "uint16", "int32", "uint32", "float32"]
    high_word: Literal["first", "last"] | None = None
    scale: float = 1.0

    @property
    def name(self) -> str:
        """Return the channel's name, or nothing if it is none that a telegram may have."""
        with suppress(Rejected):
            return (json_channel(self.channel) or ("",))[0]
        return ""

    @property
    def count(self) -> int:
        """Return the number of registers that it takes."""
        return int(self.type[-2:]) // 16

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.name in ("", "time"):
            raise ValueError(
                f"'{self.channel}' is no channel with its unit, such as 'tension_1 [kN]' or 'angle_1 [deg]'"
            )
        if self.count > 1 and not self.high_word:
            raise ValueError(f"{self.type} takes two registers. Say whether its high_word comes first or last")
        return self


class Source(Broker):
    """Where telegrams come from: just one of `udp`, `tcp`, `serial`, `modbus`, `replay` and a broker's `mqtt`.

    Attributes
    ----------
    udp, tcp : HostAndPort, optional
        The address or multicast group to listen on, or the address to connect to.
    interface : ipaddress.IPv4Address, optional
        This computer's address on the network from which it takes a multicast group.
    serial : str, optional
        The device of a serial port.
    baud : int, optional
        The speed [bit/s] of that port.
    modbus : HostAndPort, optional
        The address of a Modbus TCP device, whose `registers` are read every `interval` [s] from the unit id `device`.
    replay : pathlib.Path, optional
        A record, or a folder of them, to play back.
    speed : float
        The speed of a replay, as a multiple of real time.
    only : tuple of str
        The kinds of telegram to take, if not all.
    """

    udp: Address | None = None
    interface: ipaddress.IPv4Address | None = None
    tcp: Address | None = None
    serial: str | None = None
    baud: Annotated[int, Field(ge=300, le=4_000_000)] | None = None
    modbus: Address | None = None
    device: Annotated[int, Field(ge=0, le=255)] = 1
    interval: Annotated[_Seconds, Field(ge=0.05, le=3600)] = 0.5
    registers: Annotated[tuple[Register, ...], Field(max_length=220)] = ()
    replay: NamedFile | None = None
    speed: Annotated[float, Field(gt=0, allow_inf_nan=True)] = 1.0
    only: tuple[Annotated[str, AfterValidator(_known_kind)], ...] = ()

    @property
    def kinds(self) -> list[str]:
        """List the kinds of source that are given. A valid source has one."""
        return [kind for kind in ("udp", "tcp", "serial", "mqtt", "modbus", "replay") if getattr(self, kind)]

    @property
    def name(self) -> str:
        """Return the name by which messages call the source, such as 'udp 0.0.0.0:10110'."""
        return f"{self.kinds[0]} {self.replay.name if self.replay else getattr(self, self.kinds[0])}"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.kinds) != 1:
            raise ValueError("give just one of udp, tcp, serial, mqtt, modbus and replay")
        if bool(self.modbus) != bool(self.registers) or len({one.name for one in self.registers}) < len(self.registers):
            raise ValueError("modbus goes with registers, each for a channel of its own")
        if bool(self.serial) != bool(self.baud) or bool(self.mqtt) != bool(self.topic):
            raise ValueError("serial goes with baud, and mqtt with topic")
        if self.interface and not (self.udp and is_multicast(self.udp.host)):
            raise ValueError("interface goes with a udp multicast group, from 224.0.0.0 to 239.255.255.255")
        return self


def _key(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name).strip("-")


class MonitorConfig(Criteria):
    """A monitor's configuration. It also has the criteria that it shares with `AssessOptions`.

    Attributes
    ----------
    format : int
        The format of the file.
    floater : str
        The name of a built-in floater, or the path of a floater file.
    models : tuple of pathlib.Path
        Model files for tension, sea state or line failure.
    sources : tuple of Source
        Where the telegrams come from.
    clock : {'arrival', 'telegrams'}
        What times a line that has no timestamp: its arrival, or the telegrams' own times.
    rate : float, optional
        [Hz] of six motions that come as JSON, which need no described sensors.
    draft, water_level : float, optional
        [m], where they are fixed.
    swap, negate, scale, latency, heave_cutoff, reference_point
        What mends the motions as they come in, as in `ReadOptions`.
    tension_limit : float, optional
        [N] at any fairlead, above which an alarm is raised.
    hs_limit : float, optional
        [m] of significant wave height, above which an alarm is raised.
    database : pathlib.Path
        The SQLite file to store in.
    retention : float
        [s] of motion and tension to keep.
    listen : HostAndPort
        The web server's address.
    token_file : pathlib.Path, optional
        The file that holds the web server's token.
    publish : Broker, optional
        Where to publish the results.
    forecast, forecast_age : pathlib.Path and float, optional
        A forecast's table for the outlook, and the time [s] after its writing from which it is stale.
    name, position, heading : str, Origin and float, optional
        The unit's name, and where it lies and how it is turned [rad], in place of what its floater says.
    units : tuple of MonitorConfig
        The units of a farm. Each takes the settings that it lacks from the farm's.
    """

    format: int = FORMAT_VERSION
    floater: str = ""
    models: tuple[NamedFile, ...] = ()
    sources: Annotated[tuple[Source, ...], Field(max_length=16)] = ()
    clock: Literal["arrival", "telegrams"] = "arrival"
    rate: Annotated[float, measured_in("Hz"), Field(ge=0.5, le=100)] | None = None
    draft: Length | None = None
    water_level: Coordinate | None = None
    swap: tuple[tuple[str, str], ...] = ()
    negate: tuple[str, ...] = ()
    scale: dict[str, float] = Field(default_factory=dict)
    latency: dict[str, _Seconds] = Field(default_factory=dict)
    heave_cutoff: _Seconds | None = None
    reference_point: Point | None = None
    tension_limit: Annotated[Force, Field(gt=0)] | None = None
    hs_limit: Length | None = None
    database: NamedFile
    retention: Annotated[float, measured_in("s", example="30 day"), Field(ge=_DAY / 6, le=36_525 * _DAY)] = 30 * _DAY
    listen: Address = HostAndPort(LOOPBACK, 8080)
    token_file: NamedFile | None = None
    publish: Broker | None = None
    forecast: NamedFile | None = None
    forecast_age: Annotated[float, measured_in("s", example="12 h"), Field(gt=0)] = _DAY / 2
    name: Annotated[str, Field(max_length=100, coerce_numbers_to_str=True)] = ""
    position: Origin | None = None
    heading: Angle | None = None
    units: Annotated[tuple["MonitorConfig", ...], Field(max_length=MAX_UNITS)] = ()

    @model_validator(mode="before")
    @classmethod
    def _with_the_farms_settings(cls, fields: Any) -> Any:
        """Give each unit the settings that it lacks, and a database beside the farm's that bears its name."""
        if not (isinstance(fields, dict) and isinstance(fields.get("units"), list | tuple) and fields.get("database")):
            return fields
        shared = {name: value for name, value in fields.items() if name not in (*_OF_THE_FARM, *_OF_A_UNIT)}
        database, units = Path(str(fields["database"])), []
        for unit in fields["units"]:
            if isinstance(unit, dict):
                if misplaced := [name for name in _OF_THE_FARM if name in unit]:
                    raise ValueError(f"{misplaced[0]} is for the whole farm, and not for one of its units")
                own = database.parent / f"{database.stem}-{_key(str(unit.get('name', '')))}{database.suffix}"
                unit = shared | {"database": own} | unit
            units.append(unit)
        return fields | {"units": units}

    @property
    def key(self) -> str:
        """Return what stands for the unit in addresses, topics and files: its name, with dashes for other signs."""
        return _key(self.name)

    def placed(self, floater: Floater) -> Floater:
        """Return the floater at this unit's position and heading."""
        sensors = floater.sensors.model_copy(update={"origin": self.position or floater.sensors.origin})
        heading = floater.heading if self.heading is None else self.heading
        return floater.model_copy(update={"sensors": sensors, "heading": heading})

    def _check_units(self) -> None:
        if self.sources or self.position:
            raise ValueError("a farm has no sources or position of its own. Give them in each of its units")
        keys = [unit.key.casefold() for unit in self.units]
        if not all(keys) or len(set(keys)) < len(keys):
            raise ValueError("each unit needs a name, which differs from the others' in its letters or digits")
        if len({unit.database for unit in self.units}) < len(keys):
            raise ValueError("each unit needs a database of its own")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.units:
            self._check_units()
        elif not (self.floater and self.sources):
            raise ValueError(f"{'sources' if self.floater else 'floater'}: this field is required")
        if len(self.sources) > 1 and any(source.replay for source in self.sources):
            raise ValueError("a replay must be the only source")
        if self.publish and not (self.publish.mqtt and not set("#+") & set(self.publish.topic or "")):
            raise ValueError("publish needs its mqtt, and a topic without wildcards")
        with naming_flags(False):
            mended_motions(self.reading)
        return self

    @property
    def reading(self) -> ReadOptions:
        """Return the options that mend the motions."""
        names = ("swap", "negate", "scale", "latency", "heave_cutoff", "reference_point")
        return ReadOptions(**{name: getattr(self, name) for name in names})

    def token(self) -> str | None:
        """Return the web server's token, from its file or the environment. Any address but loopback needs one."""
        token = secret_in(self.token_file) if self.token_file else os.environ.get(TOKEN_VARIABLE)
        if (token is not None or not is_loopback(self.listen.host)) and len(token or "") < _SHORTEST_TOKEN:
            raise InputError(
                f"listening on {self.listen} takes a token of at least {_SHORTEST_TOKEN} characters. Put it in a "
                f"file and name that as token_file, or in {TOKEN_VARIABLE}"
            )
        return token


def secret_in(path: Path) -> str:
    """Read a token or a password from a file."""
    with concerning(path):
        check_input(path, max_bytes=_MAX_BYTES)
        return read_text(path).strip()


def load_monitor_config(path: Path | str) -> MonitorConfig:
    """Load a monitor configuration.

    Parameters
    ----------
    path : pathlib.Path or str
        A YAML file, as in docs/monitor.md. Relative paths in it are resolved from its folder.

    Returns
    -------
    MonitorConfig
        The configuration in SI, for `run_monitor`. By default its database lies beside the file.
    """
    path = Path(path)
    with concerning(path):
        check_input(path, max_bytes=_MAX_BYTES)
        content = descriptions.load_yaml(read_text(path))
        if not isinstance(content, dict):
            raise InputError(
                "the file is not a monitor's configuration, which has a 'floater', and 'sources' or 'units'"
            )
        descriptions.check_format(content, FORMAT_VERSION, "configurations")
        with descriptions.explained():
            fields = {"database": f"{path.stem}.db"} | content
            config = MonitorConfig.model_validate(fields, context=descriptions.FileContext(folder=path.parent))

    def resolved(own: MonitorConfig) -> MonitorConfig:
        is_a_file = own.floater and own.floater.lower() not in built_in_floaters()
        floater = str(path.parent / own.floater) if is_a_file else own.floater
        return own.model_copy(update={"floater": floater, "units": tuple(map(resolved, own.units))})

    return resolved(config)
