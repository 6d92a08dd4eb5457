"""What the monitor's tests share: a floater with sensors, its telegrams, and ways to feed and watch a monitor."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from datetime import UTC, datetime

import pandas as pd
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from support import with_sensors

import moorsense
from moorsense.monitor.config import MonitorConfig
from moorsense.records.telegrams.writing import telegrams_of

BEGAN = datetime(2026, 3, 1, 23, 50, tzinfo=UTC)
SETTLED = 400
"""[s] after a start from which the monitor gives a file's rows. For its first 300 s, a file looks ahead."""


def fitted_out(floater):
    compass = {"rate": 5, "accuracy": "0.1 deg"}
    return with_sensors(floater, unit={"rate": 5, "latency": 0}, gnss={"latency": 0}, compass=compass)


def epochs_of(record, floater, *, stamped=True):
    """A datagram for each instant of what its sensors send."""
    timed = telegrams_of(moorsense.sensor_log(record, floater), BEGAN)
    return ["".join(f"{at.isoformat()} " * stamped + f"{line}\r\n" for line in lines).encode() for at, lines in timed]


def messages_of(log):
    """A datagram of JSON for each row of a dated log."""
    rows = moorsense.record_table(log).drop(columns=["time [s]"]).rename(columns={"timestamp": "time"})
    rows["time"] = rows["time"].map(pd.Timestamp.isoformat)
    return [json.dumps({k: v for k, v in row.items() if v == v}).encode() + b"\n" for row in rows.to_dict("records")]


def configured(folder, floater, **fields):
    moorsense.write_floater(floater, folder / "floater.yaml")
    usual = {"floater": str(folder / "floater.yaml"), "database": folder / "monitor.db", "listen": 0}
    return MonitorConfig.model_validate(usual | {"sources": [{"udp": 0}]} | fields)


def until(condition, seconds=60):
    """Its first true value. The limit is only there to end a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return value


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def send(monitor, datagrams):
    """Over UDP, as fast as they are taken."""
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for first in range(0, len(datagrams), 100):
            before, some = monitor.intake.lines, datagrams[first : first + 100]
            for datagram in some:
                sender.sendto(datagram, monitor.listeners[0].socket.getsockname())
            due = before + sum(datagram.count(b"\n") for datagram in some)
            until(lambda due=due: monitor.intake.lines >= due)


@contextmanager
def mosquitto(port, folder=None, listeners=""):
    """Run a broker on loopback, with any further `listeners`. Give a client, and the last message of each topic."""
    if not (program := shutil.which("mosquitto", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))):
        pytest.skip("install mosquitto to test MQTT")

    def is_up():
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", port))

    options = "-p", str(port)
    if folder:
        common = f"user {getpass.getuser()}\nallow_anonymous true\nlistener {port} 127.0.0.1\n"
        (folder / "mosquitto.conf").write_text(common + listeners)
        options = "-c", folder / "mosquitto.conf"
    with subprocess.Popen([program, *options], stderr=subprocess.DEVNULL) as broker:
        client, heard = Client(CallbackAPIVersion.VERSION2), {}
        try:
            until(is_up)
            client.on_message = lambda _, __, message: heard.update({message.topic: message.payload})
            client.connect("127.0.0.1", port)
            client.subscribe("moorsense/#")
            client.loop_start()
            yield client, heard
        finally:
            client.disconnect()
            client.loop_stop()
            broker.kill()
