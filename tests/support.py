"""Builders and measures that several test files use."""

from dataclasses import replace

import numpy as np
from scipy import signal

from moorsense import make_record
from moorsense.floater.description import Floater
from moorsense.mooring.description import Line, Mooring, Segment
from moorsense.mooring.dynamics.lumped import LumpedLines, mesh_of
from moorsense.mooring.line_types import LineType
from moorsense.mooring.topology import networks
from moorsense.ocean.synthesis import synthesise
from moorsense.ocean.water import Water
from moorsense.records.channels import MOTIONS
from moorsense.records.record import motions_of
from moorsense.sensors.description import Sensors
from moorsense.tension.methods.physics import extended, fairlead_motion

CHAIN = LineType(
    volume_diameter=0.333, mass=685, stiffness=3.27e9, drag=2, added_mass=0.82, axial_drag=0.4, axial_added_mass=0.27
)
WIRE = LineType(volume_diameter=0.09, mass=42, stiffness=8e8, drag=1.2)
ROPE = LineType(volume_diameter=0.16, mass=27, stiffness=1.5e8, dynamic_stiffness=3e8, drag=1.2)
SENSOR_NOISE = np.array([0.02, 0.02, 0.02, *np.radians([0.02, 0.02, 0.05])])
_UNIT = {"rate": 5, "latency": 0}
_TWO = [{"rate": 1, "position": place, "accuracy": 0.03} for place in ((-20, 3, 20), (15, -9, 20))]
SENSOR_SETS = {
    "mru": {"antennas": [], "compass": None},
    "mru and compass": {"antennas": []},
    "gnss and compass": {"motion_unit": None},
    "two antennas": {"motion_unit": None, "antennas": _TWO, "compass": None},
    "accelerations": {"unit": _UNIT | {"accelerations": "specific-force"}, "gnss": {"latency": 0, "accuracy": 1}},
}


def one_line(segments, *, span, depth, fairlead_z=0.0, clearance=0.0, **mooring):
    """A floater with one line, whose anchor lies `span` metres astern of its fairlead."""
    segments = [s if isinstance(s, Segment) else Segment(type=s[0], length=s[1]) for s in segments]
    line = Line(fairlead=(0, 0, fairlead_z), anchor=(-span, 0, clearance - depth), segments_from_anchor=segments)
    return Floater(name="test", mooring=Mooring(**{"water": Water(depth=depth), "lines": [line], **mooring}))


def converged(record, floater, *, is_rounded=True):
    """The record with the tension of a far finer mesh, which tests/mooring/test_converged.py holds to MoorDyn's.

    OpenFAST's own tension has the ripple of its 50 elements, which is 5 to 11 % of its standard deviation. The
    rounding of a file's motion would make the lines ring, so all above 0.9 Hz is first taken out of it.
    """
    step, tensions = float(np.median(np.diff(record["time"]))), {}
    motion = motions_of(record)
    if is_rounded:
        motion = signal.sosfiltfilt(
            signal.butter(6, 0.9, fs=1 / step, output="sos"), extended(motion, before=True, after=True), axis=0
        )[2:-2]
    path, velocity = fairlead_motion(floater.mooring, extended(motion, before=True, after=True), step)
    for network in networks(floater.mooring):
        lines, own = LumpedLines(network, interval=step, mesh=mesh_of(network, 5)), network.indices
        lines.start(path[0, own], velocity[0, own])
        for index, tension in zip(
            own, lines.follow(path[:, own], velocity[:, own]).tensions[:, network.tops, 1].T, strict=True
        ):
            tensions[f"tension_{index + 1}"] = ("time", tension, {"units": "N"})
    return record.assign(tensions)


def changed(floater, **body):
    """A floater with other fields in its body."""
    return floater.model_copy(update={"body": floater.body.model_copy(update=body)})


def motion_record(time, **motions):
    return make_record(time, {name: np.zeros(len(time)) + motions.get(name, 0) for name in MOTIONS})


def with_sensors(floater, *, gnss=None, unit=None, **sensors):
    """An MRU far off centre, with signs unlike ours, an antenna 40 m up, and a compass."""
    motion_unit = {"rate": 10, "latency": 0.03, "position": (12, -8, 16), "heave_cutoff": 300}
    motion_unit |= {"roll_positive": "port-up", "pitch_positive": "bow-up", "heave_positive": "down"}
    usual = {
        "origin": {"latitude": "-22.1 deg", "longitude": "-39.9 deg"},
        "motion_unit": motion_unit | {"tilt_accuracy": "0.02 deg", "heave_accuracy": 0.05} | (unit or {}),
        "antennas": [{"rate": 1, "latency": 0.1, "position": (-5, 3, 40), "accuracy": 0.05} | (gnss or {})],
        "compass": {"rate": 10, "latency": 0.05, "accuracy": "0.1 deg"},
        "unlogged": {"water_level": 0},
    }
    return floater.model_copy(update={"sensors": Sensors.model_validate(usual | sensors)})


def with_sensor_set(floater, name):
    """One of the `SENSOR_SETS`, at 5 Hz with fixes at 1 Hz."""
    usual = {"unit": _UNIT, "gnss": {"latency": 0}, "compass": {"rate": 5, "accuracy": "0.1 deg"}}
    return with_sensors(floater, **usual | SENSOR_SETS[name])


def with_lines(floater, change):
    """`change` takes a line and its number."""
    lines = [change(line, number) for number, line in enumerate(floater.mooring.lines, 1)]
    return floater.model_copy(update={"mooring": floater.mooring.with_lines(lines)})


def in_still_water(source):
    """A floater or a `hybrid` model whose intervals allow for no current."""
    tolerance = source.installation.tolerance.model_copy(update={"current": 0.0})
    if isinstance(source, Floater):
        return source.model_copy(update={"tolerance": tolerance})
    installation = source.installation.model_copy(update={"tolerance": tolerance})
    return replace(source, manifest=source.manifest.model_copy(update={"installation": installation}))


def dated(record, start="2026-03-01T12:00"):
    stamps = np.datetime64(start, "us") + (1e6 * record["time"].values).round().astype("timedelta64[us]")
    return record.assign_coords(timestamp=("time", stamps, {"zone": "UTC"}))


def afloat(*seas, duration=1800, seed=0):
    """The motion of the surface of deep water, with x to the north."""
    timeline, trains = synthesise(seas, heading=0, duration=duration, random=np.random.default_rng(seed))
    timeline = timeline.resolving(3.5)
    orbits = ([-1j * np.cos(t.direction), -1j * np.sin(t.direction), 1 + 0 * t.direction] for t in trains)
    motion = sum(
        timeline.series(t.harmonics, t.amplitude * np.array(orbit)) for t, orbit in zip(trains, orbits, strict=True)
    )
    return make_record(timeline.times, dict(zip(("surge", "sway", "heave"), motion, strict=True))).sel(
        time=slice(0, duration)
    )


def with_noise(record, noise):
    """`noise` is (samples, 6)."""
    return record.assign({name: record[name] + column for name, column in zip(MOTIONS, noise.T, strict=True)})


def white_noise(record, scale=1.0, seed=0):
    return scale * SENSOR_NOISE * np.random.default_rng(seed).normal(size=(record.sizes["time"], 6))


def noisy(record):
    return with_noise(record, white_noise(record))


def error(estimate, record, line=1, start=200):
    """RMSE over the reference's standard deviation."""
    actual, predicted = (r[f"tension_{line}"].sel(time=slice(start, None)).values for r in (record, estimate))
    known = np.isfinite(actual)
    return np.sqrt(np.mean((predicted - actual)[known] ** 2)) / actual[known].std()


def band(estimate, record, line=1, start=200):
    """The share of the reference that it covers, and its mean width [N]."""
    actual = record[name := f"tension_{line}"].sel(time=slice(start, None)).dropna("time")
    low, high = (estimate[f"{name}_{end}"].sel(time=actual["time"]) for end in ("low", "high"))
    return float(((low <= actual) & (actual <= high)).mean()), float((high - low).mean())
