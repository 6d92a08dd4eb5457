"""The threads that read UDP, TCP, a serial port, MQTT, Modbus or a file. A source that fails is always tried again."""

import logging
import os
import re
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import serial
import xarray as xr
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from moorsense.errors import InputError, concerning
from moorsense.monitor.config import Broker, HostAndPort, Source, is_multicast, secret_in
from moorsense.monitor.ingest.intake import Intake
from moorsense.monitor.site import Site, replayed_records
from moorsense.records.channels import tension_channel
from moorsense.records.record import name_of, values_or_nan
from moorsense.records.telegrams.sentences import MAX_LINE
from moorsense.tension.reference import measured_channels

_POLL = 0.25
"""[s]: the longest that a read blocks. This project's own choice, so that the monitor stops promptly."""
_RETRY = 1.0
"""[s] before a source that has failed is tried again. This project's own choice."""
_SILENCE = 10.0
"""[s] without data after which a TCP or serial source counts as lost. This project's own choice."""
_BUFFER = 8_000_000
"""[bytes] that the system is asked to hold for a UDP socket. This project's own choice, to ride out a busy moment."""
_DATAGRAM = 65_536
"""[bytes]: more than the largest UDP datagram."""
_REPLAYED_AT_ONCE = 300.0
"""[s] of a replay that may wait for the engine. This project's own choice, to keep memory flat."""
_ENDS_WHOLE = re.compile(r"(?:\*[0-9A-Fa-f]{2}|\}|[A-Za-z?][ +-]\d{4} [ +-]\d{4})$")
"""The end of an NMEA sentence, of a JSON object or of a TSS1 telegram."""
_log = logging.getLogger(__name__)
_KEEP_ALIVE = 15
"""[s] between pings to an MQTT broker. This project's own choice, to notice a dead connection within a minute."""


def bound(address: HostAndPort, kind: socket.SocketKind, interface: str = "0.0.0.0") -> socket.socket:
    """Open a socket that listens on an address, or to a multicast group on the network of `interface`."""
    try:
        family, *_, resolved = socket.getaddrinfo(*address, type=kind)[0]
        if kind == socket.SOCK_STREAM:
            return socket.create_server(resolved, family=family)
        listener = socket.socket(family, kind)
        if is_multicast(address.host):
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # other programs here may listen too
            # Bound to its group, it hears no other on the port. Windows cannot bind so, and keeps groups apart anyway.
            listener.bind(("" if os.name == "nt" else address.host, address.port))
            membership = socket.inet_aton(address.host) + socket.inet_aton(interface)
            listener.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership)
        else:
            listener.bind(resolved)
    except OSError as error:
        raise InputError(f"cannot listen on {address}: {error.strerror}. Give another address or port") from None
    with suppress(OSError):
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER)
    return listener


def client_of(broker: Broker) -> Client:
    """Make an MQTT client that connects once its loop is started, and reconnects whenever it has to."""
    assert broker.mqtt
    client = Client(CallbackAPIVersion.VERSION2)
    if broker.username:
        client.username_pw_set(broker.username, secret_in(broker.password_file) if broker.password_file else None)
    if broker.tls:
        try:
            client.tls_set(str(broker.ca_file) if broker.ca_file else None)
        except OSError as error:
            raise InputError(f"{broker.ca_file}: this is no certificate in PEM format ({error.strerror})") from None
    client.reconnect_delay_set(1, 5)
    client.max_queued_messages_set(1000)
    client.connect_async(*broker.mqtt, keepalive=_KEEP_ALIVE)
    return client


class Lines:
    """Cuts a stream of bytes into lines. A complete telegram does not wait for its line feed."""

    def __init__(self) -> None:
        self._rest = ""

    def push(self, data: bytes) -> list[str]:
        """Take the next bytes, and return the lines that they complete."""
        text = data.decode(errors="replace")
        separator = "\n" if "$" in self._rest and text.startswith("$") else ""
        *lines, self._rest = re.split(r"[\r\n]+", self._rest + separator + text)
        if len(self._rest) > MAX_LINE or _ENDS_WHOLE.search(self._rest):
            lines, self._rest = [*lines, self._rest], ""
        return lines


class Listener(threading.Thread):
    """The thread that reads one source, and hands its lines to the intake.

    `backlog` gives the seconds of motion that wait for the engine, so that a replay does not run ahead.

    Attributes
    ----------
    stopping : threading.Event
        Set it to end the thread.
    problem : str
        Why the source gives nothing at present, if it is known.
    disconnections : int
        The number of times that the source has been lost.
    has_ended : bool
        Whether a replay has reached its end.
    """

    def __init__(self, source: Source, site: Site, intake: Intake, backlog: Callable[[], float]) -> None:
        super().__init__(name=source.name, daemon=True)
        self._source, self._site, self._intake, self._backlog = source, site, intake, backlog
        self.stopping, self.problem, self.disconnections, self.has_ended = threading.Event(), "", 0, False
        self.socket = bound(source.udp, socket.SOCK_DGRAM, str(source.interface or "0.0.0.0")) if source.udp else None
        self._replayed_until = intake.latest
        self._client = client_of(source) if source.mqtt else None

    def run(self) -> None:
        """Read the source until the monitor stops or a replay ends."""
        while not (self.stopping.is_set() or self.has_ended):
            try:
                getattr(self, f"_{self._source.kinds[0]}")()
            except OSError as error:
                self._lost(error.strerror or str(error))
            except Exception as error:  # whatever it is, the monitor has to say that this source gives nothing
                why = f"the source has failed with {error!r:.200}"
                if why != self.problem:
                    _log.exception("The source %s has failed", self.name)
                self._lost(why)
            self.stopping.wait(_RETRY)
        if self.socket:
            self.socket.close()

    def _lost(self, why: str) -> None:
        self.disconnections, self.problem = self.disconnections + (not self.problem), why

    def _receive(self, lines: list[str]) -> None:
        self._intake.receive(lines, self._source.only, self.name)
        self.problem = ""

    def _udp(self) -> None:
        assert self.socket
        self.socket.settimeout(_POLL)
        lines, last = Lines(), None
        while not self.stopping.is_set():
            with suppress(TimeoutError):
                data, sender = self.socket.recvfrom(_DATAGRAM)
                self._receive(lines.push(data if sender == last else b"\n" + data))
                last = sender

    def _read_stream(self, read: Callable[[], bytes]) -> None:
        lines, heard = Lines(), time.monotonic()
        while not self.stopping.is_set():
            if data := read():
                heard = time.monotonic()
                self._receive(lines.push(data))
            elif time.monotonic() - heard > _SILENCE:
                raise TimeoutError(f"the source has sent nothing for {_SILENCE:g} s")

    def _tcp(self) -> None:
        def read() -> bytes:
            with suppress(TimeoutError):
                if data := connection.recv(_DATAGRAM):
                    return data
                raise ConnectionError("the other end has closed the connection")
            return b""

        assert self._source.tcp
        with socket.create_connection(self._source.tcp, timeout=3) as connection:
            connection.settimeout(_POLL)
            self._read_stream(read)

    def _serial(self) -> None:
        with serial.Serial(self._source.serial, self._source.baud or 0, timeout=_POLL) as port:
            self._read_stream(lambda: port.read(port.in_waiting or 1))

    def _modbus(self) -> None:
        from moorsense.monitor.ingest.modbus import ModbusDevice

        with ModbusDevice(self._source) as device:
            due = time.monotonic()
            while not self.stopping.wait(max(due - time.monotonic(), 0)):
                self._receive([device.message()])
                due = max(due + self._source.interval, time.monotonic())

    def _mqtt(self) -> None:
        """Run the client's loop in this thread, so that no failure in it goes unseen."""

        def on_connect(client: Any, _: Any, __: Any, reason: Any, ___: Any) -> None:
            if reason.is_failure:
                raise ConnectionError(f"the broker refuses the connection: {reason}")
            client.subscribe(self._source.topic)

        def on_subscribe(_: Any, __: Any, ___: Any, reasons: Any, ____: Any) -> None:
            if reasons[0].is_failure:
                raise ConnectionError(f"the broker refuses the topic: {reasons[0]}")
            self.problem = ""

        def on_message(_: Any, __: Any, message: Any) -> None:
            text = message.payload.decode(errors="replace").strip()
            if not message.retain:  # which may be of any age
                self._receive([text] if text.startswith("{") else text.splitlines())

        client = self._client
        assert client
        client.on_connect, client.on_subscribe, client.on_message = on_connect, on_subscribe, on_message
        try:
            client.reconnect()
        except OSError as error:
            raise ConnectionError(f"the broker cannot be reached ({error.strerror or error})") from None
        while not self.stopping.is_set():
            if client.loop(_POLL):
                raise ConnectionError("the connection to the broker was lost")
        client.disconnect()

    def _replay(self) -> None:
        """Play each file in turn. One that cannot be used is reported and passed over."""
        assert self._source.replay
        for number, record in enumerate(replayed_records(self._source.replay, self._site.floater.sensors)):
            if self.stopping.is_set():
                break
            try:
                if isinstance(record, InputError):
                    raise record
                with concerning(name_of(record)):
                    self._play(record, is_first=not number)
            except InputError as error:
                self._lost(str(error))
        self.has_ended = True
        self._intake.signal.set()

    def _play(self, record: xr.Dataset, *, is_first: bool) -> None:
        """Play a record from after the last stored row. One without timestamps begins when the monitor first ran."""
        if self._site.sampling_of(record).is_log != self._site.sampling.is_log:
            raise InputError("the replay mixes sensor logs with records of six motions. Replay each kind on its own")
        if "timestamp" in record.coords:
            began = record["timestamp"].values[0].astype("datetime64[us]").astype(np.int64)
        elif is_first:
            began = self._intake.origin or self._intake.clock.now()
        else:
            raise InputError("the file has no timestamps, so it cannot follow another. Replay it on its own")
        stamps = began + np.rint(1e6 * (record["time"].values - record["time"].values[0])).astype(np.int64)
        cells = measured_channels(record, self._site.floater.mooring.moordyn_lines)
        own = {tension_channel(line): record[name] for line, name in cells.items()}
        record = record.drop_vars([name for name in record if str(name).startswith("tension_")]).assign(own)
        values = np.column_stack([values_or_nan(record, name) for name in self._site.channels])
        first = row = int(np.searchsorted(stamps, self._replayed_until or 0, side="right"))
        started = time.monotonic()
        while row < len(stamps) and not self.stopping.wait(0.02):
            due = stamps[first] + 1e6 * (time.monotonic() - started) * self._source.speed
            end = int(np.searchsorted(stamps, min(due, stamps[row] + 1e6 * _REPLAYED_AT_ONCE), side="right"))
            if end > row and self._backlog() < _REPLAYED_AT_ONCE:
                self._intake.receive_rows(stamps[row:end], values[row:end].copy())
                row, self._replayed_until = end, int(stamps[end - 1])
