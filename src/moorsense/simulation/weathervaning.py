"""Find the heading at which a hull lies to its turret, and give the waves' loads at whatever heading it turns to."""

import math
from dataclasses import replace
from itertools import chain

import numpy as np
import scipy

from moorsense.arrays import Floats
from moorsense.errors import InputError, argument
from moorsense.hydro.coefficients import EXCITATION_FADE
from moorsense.ocean.synthesis import Timeline, WaveTrain
from moorsense.simulation.assembly import RunSetup, steady_load
from moorsense.simulation.coupled_kernel import Headings, neighbours
from moorsense.simulation.drift import drift_damping, mean_drift
from moorsense.simulation.forcing import RunConditions, add_waves, mean_forcing, ramp_up
from moorsense.simulation.hull_kernel import FLOWS
from moorsense.simulation.hull_model import HullModel

_HEADINGS = 48
"""The headings at which the waves' loads are computed. This project's own choice: every 7.5 deg, about as finely as
coefficients are tabulated."""
_AROUND = np.radians(np.arange(0, 360, 5))
"""The yaws [rad] between which a balance is sought."""
_MAX_VALUES = 2_000_000_000
"""The most values at all headings together. Only those that the hull turns to take memory, 4 bytes each."""


def for_any_heading(model: HullModel, conditions: RunConditions) -> RunConditions:
    """Return the conditions with a drift model that holds at every heading, or refuse coefficients that do not."""
    if not any(chain(conditions.trains, *filter(None, conditions.later_trains))):
        return conditions
    if not model.coefficients.excitation.covers(_AROUND).all():
        raise InputError("a hull that weathervanes needs its coefficients for waves from all around")
    drift = mean_drift(model.coefficients)
    if conditions.drift == "qtf" or (conditions.drift != "none" and not (drift and drift.covers(_AROUND).all())):
        raise InputError(
            "a hull that weathervanes needs the mean drift for waves from all around, and takes no QTF. "
            f"Give {argument('drift', 'none')} to do without"
        )
    return replace(conditions, drift=conditions.drift or "newman")


def weathervaning_yaw(model: HullModel, conditions: RunConditions) -> float:
    """Return the yaw [rad] at which the first mean wind, current and drift have no moment about the pivot.

    Of several stable ones, it is the one that takes the most work to turn the hull away from. Without any load it is 0.
    """
    mooring, drift = model.floater.mooring, None if conditions.drift == "none" else mean_drift(model.coefficients)
    flows, (x, y, _) = mean_forcing(model, replace(conditions, trains=())), mooring.pivot or (0, 0, 0)
    no_lines = np.zeros((len(mooring.lines), 3))

    def moment(yaw: float) -> float:
        pose = np.array([[0, 0, 0, 0, 0, yaw]])
        load = steady_load(model, flows, pose, no_lines)[0]
        for train in conditions.trains if drift else ():
            load += np.abs(train.amplitude) ** 2 @ drift.at(train.frequency, train.direction - yaw)  # type: ignore[union-attr]
        return float(load[5] - x * load[1] + y * load[0])

    yaws = np.append(_AROUND, math.tau) - math.pi + 1e-6  # off the axes, where a symmetric hull's moment is exactly 0
    moments = np.array([moment(yaw) for yaw in yaws])
    if np.ptp(moments) < 1e-9 * model.mass[0, 0] or not len(stable := np.flatnonzero(np.diff(np.sign(moments)) < 0)):
        return 0.0
    work = scipy.integrate.cumulative_trapezoid(moments - moments[:-1].mean(), initial=0)
    before = stable[np.maximum(work[stable], work[stable + 1]).argmax()]
    return float(scipy.optimize.brentq(moment, yaws[before], yaws[before + 1]))


class TurningWaves:
    """Computes the waves' rows of forcing at a heading once the hull turns to it, for the seas that there are then.

    Attributes
    ----------
    headings : Headings
        The rows as the kernel takes them. There are none if the hull does not weathervane.
    """

    def __init__(self, model: HullModel, timeline: Timeline, setup: RunSetup) -> None:
        self._model, self._timeline, self._setup, mooring = model, timeline, setup, model.floater.mooring
        shape = _HEADINGS if mooring.pivot else 0, timeline.count, FLOWS + 3 * len(model.strips) + 6
        if (values := math.prod(shape)) > _MAX_VALUES:
            raise InputError(f"the loads make {values:,} values and the limit is {_MAX_VALUES:,}. Shorten the run")
        self.headings = Headings(
            rows=np.zeros(shape, np.float32),
            known_until=np.full(shape[0], -np.inf),
            first=setup.yaw,
            pivot=np.array(mooring.pivot or (0, 0, 0), float),
            has_turret=mooring.turret is not None,
        )
        if mooring.pivot:
            conditions, times, margin = setup.conditions, timeline.times, 3 * timeline.step
            self._seas = conditions.windows(conditions.trains, conditions.later_trains, times)
            spans = [times[share > 0] for _, share in self._seas]
            self._begins = np.array([span.min(initial=np.inf) - margin for span in spans])
            self._ends = np.array([span.max(initial=-np.inf) + margin for span in spans])
            self._add(0, setup.start)

    def compute(self, yaw: float, time: float) -> None:
        """Compute what is missing at a time [s] of the two headings on either side of a yaw [rad]."""
        for index in neighbours.py_func(self.headings, yaw)[:2]:
            self._add(index, time)

    def _add(self, index: int, time: float) -> None:
        """Add the seas at one heading that have begun since it was last computed, and have not ended by a time [s]."""
        rows, yaw = self.headings.rows[index], self.headings.first + math.tau * index / _HEADINGS
        is_new = (self.headings.known_until[index] <= self._begins) & (self._begins <= time) & (self._ends >= time)
        for sea in np.flatnonzero(is_new):
            trains, share = self._seas[sea]
            for train in trains:
                self._add_train(rows, train, share, yaw)
        if is_new[:1].any() and self._setup.from_equilibrium:
            changes = self._setup.conditions.changes
            ramp_up(rows, self._timeline, self._setup.ramp_start, changes[0].at if changes else None)
        self.headings.known_until[index] = self._begins[self._begins > time].min(initial=np.inf)

    def _add_train(self, rows: Floats, train: WaveTrain, share: Floats, yaw: float) -> None:
        """Add one wave system's loads, flows and drift damping at a yaw [rad], with the `share` of its energy."""
        coefficients, drift = self._model.coefficients, self._setup.conditions.drift or "newman"
        if train.frequency[0] >= (highest := EXCITATION_FADE * coefficients.highest_frequency):
            return
        add_waves(rows, self._model, train, share, self._timeline, yaw, drift)
        if drift != "none" and (mean := mean_drift(coefficients)):
            met = train.below(2 * highest).relative_to_yaw(yaw, mean.covers)
            rows[:, -6:] += np.outer(share, drift_damping(mean, met, self._model.floater.mooring.water.gravity))
