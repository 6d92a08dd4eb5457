"""Check that the mean position, heading and tilt balance loads that any weather could give.

The weather is not known, so the limits are those of an extreme one from the worst direction. A line that the offset
would have broken may have failed, which is no fault of the input.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from moorsense.arrays import Floats
from moorsense.checks.doubts import Doubt, Remedy
from moorsense.checks.faults import ANGLES, TILTS, Mislabelling
from moorsense.checks.windows import CheckedWindow
from moorsense.checks.wording import Wording
from moorsense.floater.body import matrix
from moorsense.mooring.description import Mooring
from moorsense.mooring.statics.lines import static_mooring
from moorsense.records.channels import MOTIONS
from moorsense.records.frames import LEVERS
from moorsense.simulation.response import LinearResponse

_WIND_PRESSURE = 0.5 * 1.225 * 55**2
"""[Pa] of a mean wind of 55 m/s, as in a hurricane."""
_CURRENT_PRESSURE = 0.5 * 1025 * 2**2
"""[Pa] of a current of 2 m/s, as in the Gulf Stream."""
_DRIFT = 0.3 * 1025 * 9.81 * 15**2 / 16
"""[N/m] of a hull's width, if it reflects 30 % of the energy of a sea with an Hs of 15 m."""
_LEAST_TILT = math.radians(8)
"""[rad] of list or trim that is always plausible, since ballast is not described. Our own choice."""
_HIGHEST_TIDE = 10.0
"""[m] from the mean level, which is more than any tide."""
_POSES = 5
"""The mean poses of a window that are tried. All have to fail."""


class StaticLines:
    """The quasi-static lines of a mooring."""

    def __init__(self, mooring: Mooring) -> None:
        self.mooring = mooring
        self.slopes: Floats = np.diag(LEVERS * 1.0)
        """(lines, 6) [m/m, m/rad]: how far each motion draws the fairlead along its line, at rest."""
        if mooring.lines:
            nudges = 1e-4 * mooring.water.depth / LEVERS
            rest, *moved = self.tensions(nudges * np.eye(7, 6, -1))
            slopes = (np.array(moved) - rest).T / nudges
            self.slopes = slopes / (np.linalg.norm(slopes[:, :3], axis=1, keepdims=True) + 1e-9)

    def pulls(self, poses: Floats) -> Floats:
        """Return the lines' forces (poses, lines, 3) [N] on the hull at poses (poses, 6) [m, rad], in earth axes."""
        return static_mooring(self.mooring).forces(self.mooring.fairleads(poses))

    def tensions(self, poses: Floats) -> Floats:
        """Return the fairlead tensions (poses, lines) [N]."""
        return np.linalg.norm(self.pulls(poses), axis=2)


class MeanLoads:
    """The largest steady loads on a floater, and the check of a window's mean motion against them."""

    def __init__(self, linear: LinearResponse, lines: StaticLines) -> None:
        model, body, self._lines = linear.model, linear.model.body, lines
        size, fairleads = model.volume ** (1 / 3), np.array([line.fairlead for line in lines.mooring.lines])
        winds = np.array([(area.x, area.y, area.point[2]) for area in body.windage] or [(size**2, size**2, size)])
        thrust = 1.3 * max(force for _, force in body.rotor.thrust) if body.rotor else 0.0  # with a gust
        drag = np.diag(matrix(body.quadratic_damping_si))[:2] + sum(strip.drag for strip in model.strips)
        areas = sum(np.array([area.x, area.y]) for area in body.current_areas) + drag / (0.5 * 1025)
        in_water = _CURRENT_PRESSURE * np.where(areas > 0, areas, 3 * size**2)
        in_water += _DRIFT * 2 * np.sqrt(np.diag(model.mass)[3:5] / model.mass[0, 0]).clip(min=0.5 * size)
        in_air = np.maximum(_WIND_PRESSURE * winds[:, :2].sum(axis=0), thrust)
        radius = max(float(np.hypot(*fairleads[:, :2].T).max()), size)
        self._limits = np.append(in_water + in_air, 0.4 * radius * (in_water + in_air).max())
        self._most_failed = max(len(fairleads) // 3, 1)
        heeling = max(
            _WIND_PRESSURE * (winds[:, 2] @ winds[:, :2]).max(), thrust * body.rotor.hub[2] if body.rotor else 0
        )
        heeling += self._limits[:2].max() * np.abs(fairleads[:, 2]).max()
        heeling += self._most_failed * radius * np.abs(lines.pulls(np.zeros((1, 6)))[..., 2]).max()
        self._tilts = np.maximum(heeling / np.diag(linear.stiffness)[3:5] + np.abs(linear.rest[3:5]), _LEAST_TILT)

    def _excess(self, poses: Floats) -> float:
        """Return the least multiple of the largest load that holds the hull at any of these poses (poses, 6)."""
        poses = poses * [1, 1, 0, 0, 0, 1]
        pulls = self._lines.pulls(poses)
        loads = self._lines.mooring.loads(poses, pulls)[..., [0, 1, 5]] / self._limits
        tautest = np.argsort(-np.linalg.norm(pulls, axis=2), axis=1)[:, : self._most_failed, np.newaxis]
        failed = np.pad(np.take_along_axis(loads, tautest, axis=1).cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
        return float(np.nan_to_num(np.abs(loads.sum(axis=1, keepdims=True) - failed), nan=1e9).max(axis=2).min())

    def doubts(self, window: CheckedWindow, wording: Wording) -> Iterator[Doubt]:
        """Yield a doubt for each part of a window's mean motion that no plausible load explains."""
        floater, is_log = wording.floater, wording.is_log
        poses = window.means[np.linspace(0, len(window.means) - 1, _POSES).astype(int)]
        poses[:, :2] -= np.multiply(floater.sensors.datum, window.has_mean[:2])
        mean, doubt = np.median(poses, axis=0), Doubt(code="input-datum", start=window.start, end=window.end, text="")
        for mode in 3 + np.flatnonzero((np.abs(poses[:, 3:5]) > self._tilts).all(axis=0))[:1]:
            yield _of_tilt(doubt, MOTIONS[mode], mean[mode], self._tilts[mode - 3], wording)
        highest = _HIGHEST_TIDE + float(np.ptp(floater.drafts or [0]))
        if abs(mean[2]) > highest:
            text = (
                f"The mean heave is {mean[2]:+.1f} m, and no tide or draft explains more than {highest:.0f} m. Heave "
                "counts from the hull's own level at rest: subtract the height of the point that was logged."
            )
            yield replace(doubt, text=text, subject="heave")
        if not window.has_mean[:2].all() or (excess := self._excess(poses)) <= 1:
            return
        needs = (
            f"takes {excess:,.1f} times the load of the worst weather, even if the {self._most_failed} tautest of the "
            f"{len(self._lines.mooring.lines)} lines had failed"
        )
        if not floater.mooring.pivot and self._excess(poses * [1, 1, 0, 0, 0, 0]) <= 1:
            yaw = math.degrees(math.remainder(mean[5], math.tau))
            remedy = "Check the floater's `heading` and the compass's `offset`."
            remedy = remedy if is_log else "Yaw counts from the hull's heading at rest, and is no compass bearing."
            yield replace(
                doubt, text=f"Holding the hull at its mean yaw of {yaw:+.0f} deg {needs}. {remedy}", subject="yaw"
            )
            return
        mean[:2] = np.median(floater.mooring.offsets(poses), axis=0)
        datum = tuple((mean[:2] + floater.sensors.datum).round(1).tolist())
        text = (
            f"Holding the hull at its mean position, {mean[0]:+,.0f} m in surge and {mean[1]:+,.0f} m in sway, "
            f"{needs}. Unless more have failed, the position counts from another point than the floater's origin. "
            + ("Check `sensors.origin`, or give" if is_log else "Give")
            + f" what it reads at rest as `sensors.datum`, which is [{datum[0]}, {datum[1]}] if the hull lay there."
        )
        yield replace(doubt, text=text, subject="position", remedies=(Remedy(sensors={"datum": datum}),))


def _of_tilt(doubt: Doubt, name: str, mean: float, limit: float, wording: Wording) -> Doubt:
    """Say that a mean roll or pitch [rad] is beyond its limit [rad]."""
    _, remedy = wording.mending(Mislabelling(scaled=TILTS if wording.is_log else ANGLES, factor=math.radians(1)), None)
    text = (
        f"The mean {name} is {math.degrees(mean):+.1f} deg, and the worst weather gives {math.degrees(limit):.1f} deg. "
        f"Unless the hull lists, either the sensor is not mounted level, or degrees were read as radians: "
        f"{wording.advice(remedy)}."
    )
    return replace(doubt, code="input-balance", text=text, subject="tilt", remedies=(remedy,))
