"""Pass the monitor's results to other systems, through Prometheus and MQTT."""

import threading
from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from moorsense.monitor.config import Broker
from moorsense.monitor.ingest.sources import client_of
from moorsense.monitor.service import Monitor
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


class MonitorMetrics(Collector):
    """The monitor's present state as Prometheus metrics, in SI units. Stale values are left out."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    def collect(self) -> Iterator[Metric]:
        """Yield the gauges and the counters."""
        now = latest(self._monitor)
        for name, (field, factor, text) in _LINE_GAUGES.items():
            family = GaugeMetricFamily(f"moorsense_{name}", text, labels=["line"])
            for line in (line for line in now.lines if getattr(line, field) is not None):
                family.add_metric([str(line.line)], factor * getattr(line, field))
            yield family
        for name, value, text in (
            ("stale", now.stale, "1 if there is no present tension"),
            ("problems", len(now.health.problems), "The number of problems that /healthz lists"),
            ("doubts", len(now.doubts), "The number of doubts about the present motion"),
            ("offset_metres", now.offset_m, "The hull's offset from its position at rest"),
            ("hs_metres", now.sea_state.hs_m if now.sea_state else None, "The significant wave height"),
            ("alarms_active", sum(not alarm.cleared_at for alarm in now.alarms), "The alarms not yet cleared"),
            ("alarms_unacknowledged", sum(not one.acknowledged_at for one in now.alarms), "The unacknowledged alarms"),
        ):
            if value is not None:
                yield GaugeMetricFamily(f"moorsense_{name}", text, value)
        lost = {listener.name: listener.disconnections for listener in self._monitor.listeners}
        for name, label, counts, text in (
            ("telegrams", "outcome", now.telegrams, "The telegrams received"),
            ("source_losses", "source", lost, "Lost connections"),
        ):
            counter = CounterMetricFamily(f"moorsense_{name}", text, labels=[label])
            for key, count in counts.items():
                counter.add_metric([key], count)
            yield counter


class Publisher(threading.Thread):
    """A thread that publishes `latest`, `alarm` and `status` to an MQTT broker, until `stopping` is set.

    Only `status` is retained, so that no subscriber is handed an old tension.
    """

    def __init__(self, monitor: Monitor, broker: Broker) -> None:
        super().__init__(name="publishing", daemon=True)
        self._monitor, self._topic, self._client = monitor, broker.topic or "moorsense", client_of(broker)
        self.stopping = threading.Event()
        self._client.will_set(f"{self._topic}/status", "offline", qos=1, retain=True)
        self._client.on_connect = lambda *_: self._send_status("online")
        monitor.on_alarm.append(lambda one: self._client.publish(f"{self._topic}/alarm", one.model_dump_json(), qos=1))

    def _send_status(self, status: str) -> None:
        self._client.publish(f"{self._topic}/status", status, qos=1, retain=True)

    def run(self) -> None:
        """Publish the latest state at a steady pace, and report a broker that is not connected."""
        self._client.loop_start()
        while not self.stopping.wait(_PUBLISHED_EVERY):
            if self._client.is_connected():
                self._client.publish(f"{self._topic}/latest", latest(self._monitor).model_dump_json())
            else:
                self._monitor.notice("publish", "The results cannot be published: the broker is not connected", 2)
        self._send_status("offline")
        self._client.disconnect()
        self._client.loop_stop()
