"""The monitor on `fpso`, with 18 lines and telegrams at 10 Hz: its load, its latency, and its memory over a week.

python benchmarks/monitor.py live [SECONDS]    beside a bare relay from UDP to the same kind of stream
python benchmarks/monitor.py week [DAYS]
"""

import json
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import numpy as np
import psutil

import moorsense
from moorsense.records.telegrams.writing import telegrams_of
from moorsense.sensors.description import Sensors

UNIT = {"roll_positive": "port-up", "pitch_positive": "bow-up", "heave_positive": "down", "position": (10, 0, 12)}
SENSORS = {
    "origin": {"latitude": "-22 deg", "longitude": "-40 deg"},
    "motion_unit": UNIT | {"rate": 10, "tilt_accuracy": "0.02 deg", "heave_accuracy": 0.05},
    "antennas": [{"rate": 1, "position": (-120, 0, 40), "accuracy": 0.05}],
    "compass": {"rate": 10, "accuracy": "0.05 deg"},
}
SEA = moorsense.SeaState(hs=3, tp=10, spreading=10, wave_from="170 deg")
RELAY = """
import socket, sys
udp = socket.socket(type=socket.SOCK_DGRAM); udp.bind(("127.0.0.1", int(sys.argv[1])))
server = socket.create_server(("127.0.0.1", 0)); print(f"Open http://127.0.0.1:{server.getsockname()[1]}. ", flush=True)
client = server.accept()[0]; client.recv(9999); client.sendall(b"HTTP/1.0 200 OK\\r\\n\\r\\n")
while True: client.sendall(b'data: {"time": "%s", "delay_s": 0}\\n\\n' % udp.recv(9999).split()[0])
"""


def logged(seconds, seed=0):
    floater = moorsense.load_floater("fpso").model_copy(update={"sensors": Sensors.model_validate(SENSORS)})
    record = moorsense.simulate(floater, SEA, duration=seconds, mooring="quasi-static", seed=seed)
    return floater, moorsense.sensor_log(record.drop_vars([n for n in record if "tension" in n]), floater, seed=seed)


@contextmanager
def started(*command):
    with psutil.Popen([sys.executable, *map(str, command)], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().split()[1].rstrip(".")
        finally:
            process.kill()


def monitor(folder, floater, source):
    moorsense.write_floater(floater, folder / "floater.yaml")
    settings = {"floater": "floater.yaml", "sources": [source], "listen": 0, "draft": 21, "retention": "1 day"}
    (folder / "monitor.yaml").write_text(json.dumps(settings | {"watch_circle": 30, "hs_limit": 8}))
    return started("-m", "moorsense", "monitor", folder / "monitor.yaml")


def timed(process, url, port, log, seconds, past):
    """The share of a core, and the latencies [ms] from the telegram that makes a row due to the push of that row."""
    pushes, sent, used = [], [], 0

    def listen():
        with suppress(httpx.HTTPError), httpx.stream("GET", f"{url}/api/stream", timeout=None) as stream:
            for line in filter(None, stream.iter_lines()):
                pushes.append((time.time(), line))

    threading.Thread(target=listen, daemon=True).start()
    began = datetime.now(UTC) + timedelta(seconds=30 * bool(past) + 1)
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for at, lines in telegrams_of(log, began - timedelta(seconds=past)):
            time.sleep(max(at.timestamp() - time.time(), 0.0003))
            if (elapsed := (at - began).total_seconds()) >= 10:
                sent.append((at.timestamp(), time.time()))
                used = sum(process.cpu_times()[:2]) if len(sent) == 1 else used
            sender.sendto("".join(f"{at.isoformat()} {line}\r\n" for line in lines).encode(), ("127.0.0.1", port))
            if elapsed > 10 + seconds:
                break
    load = (sum(process.cpu_times()[:2]) - used) / seconds
    states = [(came, json.loads(line[6:])) for came, line in pushes if came > sent[0][1] - 1]
    came, shown = np.transpose(
        [(came, datetime.fromisoformat(s["time"]).timestamp() + s["delay_s"]) for came, s in states]
    )
    due, left = np.transpose(sent[:-10])
    return load, (1e3 * (came[np.searchsorted(shown, due - 1e-4)] - left)).clip(min=0), states[-1][1]["delay_s"]


def live(folder, seconds=400):
    floater, log = logged(2000 + seconds)
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    for name, command, run in (
        ("monitor", monitor(folder, floater, {"udp": port}), (seconds, 1900)),
        ("relay", started("-c", RELAY, port), (20, 0)),
    ):
        with command as (process, url):
            load, latency, delay = timed(process, url, port, log, *run)
            figures = "{:.1f} ms at the median, {:.1f} at the 99th percentile, {:.0f} at worst".format(
                *np.percentile(latency, [50, 99, 100])
            )
            print(
                f"{name}: {load:.1%} of a core, {process.memory_info().rss / 1e6:.0f} MB; beyond {delay} s, {figures}"
            )


def week(folder, days=7):
    floater, log = logged(3 * 3600 - 0.2)
    for number in range(8 * days):
        stamps = np.datetime64("2026-03-01", "ms") + np.rint(1e3 * (log["time"].values + 3 * 3600 * number)).astype(int)
        moorsense.write_record(
            log.assign_coords(timestamp=("time", stamps, {"zone": "UTC"})), folder / f"logs/{number:03}.csv"
        )
    began, memory = time.time(), {}
    with monitor(folder, floater, {"replay": "logs", "speed": 1e9}) as (process, url):
        while "ended" not in str((now := httpx.get(f"{url}/api/latest", timeout=60).json())["health"]):
            memory.setdefault((now["time"] or "2026-03-01")[:10], []).append(process.memory_info().rss / 1e6)
            time.sleep(1)
    print(
        f"{days} days in {time.time() - began:.0f} s, with a database of "
        f"{(folder / 'monitor.db').stat().st_size / 1e6:.0f} MB"
    )
    print("Median and highest MB by day:", *(f"{np.median(one):.0f}/{max(one):.0f}" for one in memory.values()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        {"live": live, "week": week}[sys.argv[1]](Path(name), *map(int, sys.argv[2:]))
