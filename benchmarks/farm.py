"""The monitor on a farm of `volturnus-s` units, each with telegrams at 5 Hz over UDP.

python benchmarks/farm.py live [UNITS [PAST [SECONDS]]]    its load, latency and memory, after PAST seconds sent at once
python benchmarks/farm.py kills [UNITS [KILLS]]            what it loses when it is killed

All units start together, so their periodic work falls due together. The monitor is held to one core.
"""

import json
import selectors
import socket
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import numpy as np
import psutil
from monitor import SEA, SENSORS, started

import moorsense
from moorsense.records.telegrams.writing import telegrams_of
from moorsense.sensors.description import Sensors

STEP, AT_ONCE = 0.2, 250
"""[s] between two instants of telegrams, and the instants in one datagram of the past."""


def instants(folder, seconds):
    """Write the floater, and return the sentences of each instant."""
    own = {"motion_unit": SENSORS["motion_unit"] | {"rate": 5}, "compass": SENSORS["compass"] | {"rate": 5}}
    own["antennas"] = [SENSORS["antennas"][0] | {"position": (0, 10, 20)}]
    floater = moorsense.load_floater("volturnus-s").model_copy(
        update={"sensors": Sensors.model_validate(SENSORS | own)}
    )
    moorsense.write_floater(floater, folder / "floater.yaml")
    record = moorsense.simulate(floater, SEA, duration=seconds, mooring="quasi-static")
    log = moorsense.sensor_log(record.drop_vars([name for name in record if "tension" in name]), floater)
    return [lines for _, lines in telegrams_of(log, datetime.now(UTC))]


def datagram(sentences, began, rows):
    stamped = (
        f"{(began + timedelta(seconds=STEP * row)).isoformat()} {line}\r\n" for row in rows for line in sentences[row]
    )
    return "".join(stamped).encode()


def free_ports(count):
    probes = [socket.socket(type=socket.SOCK_DGRAM) for _ in range(count)]
    for probe in probes:
        probe.bind(("127.0.0.1", 0))
    ports = [probe.getsockname()[1] for probe in probes]
    for probe in probes:
        probe.close()
    return ports


@contextmanager
def farm(folder, ports, **settings):
    """Start the monitor. Give its process, a client of its API, and a function that sends a datagram to every unit."""
    units = [{"name": f"T{number}", "sources": [{"udp": port}]} for number, port in enumerate(ports)]
    (folder / "farm.yaml").write_text(json.dumps({"floater": "floater.yaml", "listen": 0, "units": units} | settings))
    with (
        started("-m", "moorsense", "monitor", folder / "farm.yaml") as (process, url),
        httpx.Client(base_url=url, timeout=600) as api,
        socket.socket(type=socket.SOCK_DGRAM) as sender,
    ):
        for thread in process.threads():
            psutil.Process(thread.id).cpu_affinity(process.cpu_affinity()[-1:])
        yield process, api, lambda data: [sender.sendto(data, ("127.0.0.1", port)) for port in ports]


def send_the_past(api, send, count, sentences, began, rows):
    """Send rows as fast as the monitor works them off, and yield the time [s] that it has reached."""
    for first in range(rows.start, rows.stop, AT_ONCE):
        send(datagram(sentences, began, own := range(first, min(first + AT_ONCE, rows.stop))))
        due = began + timedelta(seconds=STEP * own.start)
        for unit in range(count):
            while (
                datetime.fromisoformat(api.get(f"/units/T{unit}/api/latest").json()["time"] or "2000-01-01T00Z") < due
            ):
                time.sleep(0.1)
        yield STEP * own.stop


def listen(url, count, events):
    """Keep every unit's stream open, and note when each piece of it comes."""
    selector = selectors.DefaultSelector()
    for unit in range(count):
        client = socket.create_connection((url.host, url.port))
        client.sendall(f"GET /units/T{unit}/api/stream HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n".encode())
        selector.register(client, selectors.EVENT_READ, unit)
    while True:
        for key, _ in selector.select():
            if not (data := key.fileobj.recv(1_000_000)):
                return
            events[key.data].append((time.time(), data))


def latencies(pieces, began, sent):
    """Return the times [ms] from each instant's sending to the event with the row that it makes due, and the delay."""
    came, shown, rest = [], [], b""
    for at, data in pieces:
        *whole, rest = (rest + data).split(b"\n\n")
        for state in (json.loads(event.partition(b"data: ")[2]) for event in whole):
            came.append(at)
            shown.append((datetime.fromisoformat(state["time"]) - began).total_seconds() + state["delay_s"])
    due, left = np.transpose(sent[:-25])
    return 1e3 * (np.array(came)[np.searchsorted(shown, due - 1e-4)] - left).clip(min=0), state["delay_s"]


def live(folder, count=50, past=15_000, seconds=400):
    sentences, first = instants(folder, past + seconds + 60), round(past / STEP)
    with farm(folder, free_ports(count), watch_circle=30, hs_limit=8) as (process, api, send):
        began, events, sent = datetime.now(UTC) - timedelta(seconds=past), [[] for _ in range(count)], []
        for reached in send_the_past(api, send, count, sentences, began, range(first)):
            if reached % 1500 == 0:
                print(f"After {reached / 3600:.1f} h: {process.memory_info().rss / 1e6:,.0f} MB", flush=True)
        start, used = time.time(), 0
        threading.Thread(target=listen, args=(api.base_url, count, events), daemon=True).start()
        for row in range(first, first + round((seconds + 40) / STEP)):
            data = datagram(sentences, began, [row])
            time.sleep(max(start + STEP * (row - first) - time.time(), 0))
            if STEP * (row - first) >= 40:
                used = used if sent else sum(process.cpu_times()[:2])
                sent.append((STEP * row, time.time()))
            send(data)
        load, memory = (sum(process.cpu_times()[:2]) - used) / seconds, process.memory_info().rss / 1e6
    times, delays = zip(*(latencies(pieces, began, sent) for pieces in events), strict=True)
    figures = "{:.0f} ms at the median, {:.0f} at the 99th percentile, {:.0f} at worst"
    print(f"{count} units: {load:.0%} of a core, {memory:,.0f} MB; beyond {max(delays)} s, ", end="")
    print(figures.format(*np.percentile(times, [50, 99, 100])))


def kills(folder, count=50, times=20):
    sentences, ports, random = instants(folder, 100 + 10 * times), free_ports(count), np.random.default_rng(0)
    began, row, seen, worst, lost = datetime.now(UTC) - timedelta(hours=1), 400, {}, 0.0, 0
    for kill in range(times + 1):
        with farm(folder, ports, watch_circle=0.1, tension_limit="2000 kN") as (process, api, send):
            for unit, alarms in seen.items():
                kept = {one["id"]: one for one in api.get(f"/units/T{unit}/api/alarms").json()}
                same = ("raised_at", "acknowledged_at")
                lost += sum(any(kept.get(one["id"], {}).get(key) != one[key] for key in same) for one in alarms)
            if kill == times:
                break
            if not kill:
                list(send_the_past(api, send, count, sentences, began, range(row)))
            sent = []
            for number in range(round(random.uniform(3, 6) / STEP)):
                send(datagram(sentences, began, [row + number]))
                sent.append(time.time())
                alarms = api.get(f"/units/T{(unit := int(random.integers(count)))}/api/alarms").json()
                for index in [i for i, one in enumerate(alarms) if not one["acknowledged_at"]][:1]:
                    alarms[index] = api.post(f"/units/T{unit}/api/alarms/{alarms[index]['id']}/acknowledge").json()
                seen[unit] = alarms
                time.sleep(max(sent[-1] + STEP - time.time(), 0))
            process.kill()
            killed = time.time()
        stored = [
            moorsense.stored_record(one)["time"][-1].item()
            for one in moorsense.load_monitor_config(folder / "farm.yaml").units
        ]
        worst = max(worst, killed - [*sent, killed][max(round(min(stored) / STEP) + 1 - row, 0)])
        row += len(sent)
    alarms = sum(map(len, seen.values()))
    print(f"{times} kills of {count} units lost at most {worst:.2f} s of any, and {lost} of the {alarms} alarms seen")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        {"live": live, "kills": kills}[sys.argv[1]](Path(name), *map(int, sys.argv[2:]))
