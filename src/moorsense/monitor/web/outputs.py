"""Pass the monitor's results to other systems, through Prometheus and MQTT."""

import threading
from collections.abc import Iterator
from functools import partial

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from moorsense.monitor.alarm_states import Alarm
from moorsense.monitor.config import Broker
from moorsense.monitor.farm import Farm
from moorsense.monitor.ingest.sources import client_of
from moorsense.monitor.web.status import latest

_PUBLISHED_EVERY = 1.0
"""The time [s] between two MQTT messages of the latest state, the same as the page's heartbeat."""
_LINE_GAUGES = {
    "tension_newtons": ("tension_kN", 1e3, "The tension at the fairlead"),
    "measured_tension_newtons": ("measured_kN", 1e3, "The load cell's last reading"),
    "utilisation_ratio": ("utilisation", 1, "The highest tension as a share of its limit, anywhere on the line"),
    "damage_ratio": ("damage", 1, "The fatigue damage since the database began"),
}
"""For each metric of a line: its field in `LineStatus`, the factor from there to SI, and its help."""
_UNIT_GAUGES = {
    "stale": "1 if there is no present tension",
    "problems": "The number of problems that /healthz lists",
    "doubts": "The number of doubts about the present motion",
    "offset_metres": "The hull's offset from its position at rest",
    "hs_metres": "The significant wave height",
    "alarms_active": "The alarms not yet cleared",
    "alarms_unacknowledged": "The unacknowledged alarms",
}


class MonitorMetrics(Collector):
    """The present state as Prometheus metrics, in SI units. Stale values are left out. A farm's have the label unit."""

    def __init__(self, farm: Farm) -> None:
        self._farm = farm

    def collect(self) -> Iterator[Metric]:
        """Yield the gauges and the counters."""
        farm, unit = self._farm, ["unit"] if self._farm.config.units else []
        of_lines = {
            n: GaugeMetricFamily(f"moorsense_{n}", own[2], labels=[*unit, "line"]) for n, own in _LINE_GAUGES.items()
        }
        gauges = {
            name: GaugeMetricFamily(f"moorsense_{name}", text, labels=unit) for name, text in _UNIT_GAUGES.items()
        }
        telegrams = CounterMetricFamily("moorsense_telegrams", "The telegrams received", labels=[*unit, "outcome"])
        losses = CounterMetricFamily("moorsense_source_losses", "Lost connections", labels=[*unit, "source"])
        for key in farm.problems:
            gauges["stale"].add_metric([key], 1)
        for key, monitor in farm.monitors.items():
            now, own = latest(monitor), [key][: len(unit)]
            for name, (field, factor, _) in _LINE_GAUGES.items():
                for line in (line for line in now.lines if getattr(line, field) is not None):
                    of_lines[name].add_metric([*own, str(line.line)], factor * getattr(line, field))
            values = now.stale, len(now.health.problems), len(now.doubts), now.offset_m
            more = now.sea_state.hs_m if now.sea_state else None, now.alarms_active, now.alarms_unacknowledged
            for gauge, value in zip(gauges.values(), (*values, *more), strict=True):
                if value is not None:
                    gauge.add_metric(own, value)
            for outcome, count in now.telegrams.items():
                telegrams.add_metric([*own, outcome], count)
            for listener in monitor.listeners:
                losses.add_metric([*own, listener.name], listener.disconnections)
        yield from (family for family in (*of_lines.values(), *gauges.values(), telegrams, losses) if family.samples)


class Publisher(threading.Thread):
    """A thread that publishes `latest`, `alarm` and `status` to an MQTT broker, until `stopping` is set.

    Only `status` is retained, so that no subscriber is handed an old tension. In a farm, the unit's key comes before
    the first two.
    """

    def __init__(self, farm: Farm, broker: Broker) -> None:
        super().__init__(name="publishing", daemon=True)
        self._topic, self._client = broker.topic or "moorsense", client_of(broker)
        self.stopping = threading.Event()
        self._client.will_set(f"{self._topic}/status", "offline", qos=1, retain=True)
        self._client.on_connect = lambda *_: self._send_status("online")
        self._monitors = {
            f"{self._topic}/{key}" if farm.config.units else self._topic: one for key, one in farm.monitors.items()
        }
        for topic, monitor in self._monitors.items():
            monitor.publishers.append(self)
            monitor.on_alarm.append(partial(self._send_alarm, topic))

    def _send_alarm(self, topic: str, alarm: Alarm) -> None:
        self._client.publish(f"{topic}/alarm", alarm.model_dump_json(), qos=1)

    def _send_status(self, status: str) -> None:
        self._client.publish(f"{self._topic}/status", status, qos=1, retain=True)

    def run(self) -> None:
        """Publish the latest state at a steady pace, and report a broker that is not connected."""
        self._client.loop_start()
        while not self.stopping.wait(_PUBLISHED_EVERY):
            for topic, monitor in self._monitors.items():
                if self._client.is_connected():
                    self._client.publish(f"{topic}/latest", latest(monitor).model_dump_json())
                else:
                    monitor.notice("publish", "The results cannot be published: the broker is not connected", 2)
        self._send_status("offline")
        self._client.disconnect()
        self._client.loop_stop()
