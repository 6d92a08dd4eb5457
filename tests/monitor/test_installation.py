"""A serial port, TCP and MQTT over TLS, each on this computer, and the systemd unit of the manual."""

import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from live import free_port, mosquitto, until

import moorsense


def gives_a_tension(monitor, api):
    until(lambda: monitor.engine.newest and monitor.engine.newest.time[0] > 30)
    assert set(api.get("/api/latest").json()["telegrams"]) == {"used"}
    assert 2e6 < monitor.engine.newest.tension[0, 0] < 4e6


def test_a_serial_port(running, epochs):
    pty, tty = pytest.importorskip("pty"), pytest.importorskip("tty")
    sensor, port = pty.openpty()
    tty.setraw(port)
    with (
        os.fdopen(sensor, "wb", buffering=0) as line,
        running(sources=[{"serial": os.ttyname(port), "baud": 19200}]) as (monitor, _),
    ):
        until(lambda: line.write(epochs[0]) and monitor.intake.lines)  # opening the port discards what waits in it
        for epoch in epochs[1:200]:
            line.write(epoch)
        until(lambda: monitor.engine.newest and monitor.engine.newest.time[0] > 30)
        assert 2e6 < monitor.engine.newest.tension[0, 0] < 4e6
    os.close(port)


def test_tcp_in_pieces_and_after_a_lost_connection(running, epochs):
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        running(sources=[{"tcp": server.getsockname()[1]}]) as (monitor, api),
    ):
        server.settimeout(60)
        for stream in (b"".join(epochs[:100]), b"".join(epochs[100:200])):
            with server.accept()[0] as connection:
                for first in range(0, len(stream), 777):
                    connection.sendall(stream[first : first + 777])
        gives_a_tension(monitor, api)
        assert monitor.listeners[0].disconnections >= 1


def certificate(folder, name):
    """A key, and a certificate for 127.0.0.1 that is its own authority."""
    if not shutil.which("openssl"):
        pytest.skip("install openssl to test TLS")
    files = folder / f"{name}.key", folder / f"{name}.pem"
    subject = "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"
    command = "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", *subject
    subprocess.run([*command, "-keyout", files[0], "-out", files[1]], check=True, capture_output=True)
    return files


def test_mqtt_over_tls_takes_only_the_broker_that_it_trusts(running, epochs, tmp_path):
    (key, trusted), (_, other), plain, secure = (
        certificate(tmp_path, "broker"),
        certificate(tmp_path, "other"),
        free_port(),
        free_port(),
    )
    listener = f"listener {secure} 127.0.0.1\nkeyfile {key}\ncertfile {trusted}\n"
    broker = {"mqtt": secure, "tls": True, "ca_file": trusted}
    with mosquitto(plain, tmp_path, listener) as (client, heard):
        with running(sources=[broker | {"topic": "motion"}], publish=broker) as (monitor, api):
            until(lambda: client.publish("motion", epochs[0]) and monitor.intake.lines)
            for epoch in epochs[1:200]:
                client.publish("motion", epoch)
            until(lambda: monitor.engine.newest and monitor.engine.newest.time[0] > 30 and "moorsense/latest" in heard)
        with running(sources=[broker | {"topic": "motion", "ca_file": other}]) as (monitor, api):
            until(lambda: "certificate verify failed" in api.get("/healthz").text)
    with (
        pytest.raises(moorsense.InputError, match="no certificate"),
        running(sources=[broker | {"topic": "a", "ca_file": key}]),
    ):
        pass


def test_systemd_accepts_the_unit_of_the_manual(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("install systemd to check the unit")
    (unit,) = re.findall(r"```ini\n(.*?)```", (Path(__file__).parents[2] / "docs/monitor.md").read_text(), re.DOTALL)
    (path := tmp_path / "moorsense.service").write_text(
        unit.replace("/opt/moorsense/.venv/bin", str(Path(sys.executable).parent))
    )
    checked = subprocess.run(["systemd-analyze", "verify", path], capture_output=True, text=True, check=False)
    assert (checked.returncode, "moorsense.service" in checked.stdout + checked.stderr) == (0, False), checked.stderr
