"""Run all consistency checks on a motion estimate. docs/checks.md describes them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, Self

import numpy as np

from moorsense.arrays import Floats
from moorsense.checks.balance import MeanLoads, StaticLines
from moorsense.checks.diagnosis import Examination, Explanation, Trial
from moorsense.checks.doubts import CheckResult, Doubt, merged
from moorsense.checks.hull import LinearHull, hull_of_body, hull_of_table
from moorsense.checks.known_floater import KnownFloater
from moorsense.checks.observed import observation_doubts
from moorsense.checks.shifts import shift_doubts, speed_doubt
from moorsense.checks.verdicts import explained, unexplained
from moorsense.checks.windows import CheckedWindow, exact_heave, window_of, window_rows
from moorsense.checks.wording import Wording
from moorsense.errors import InputError
from moorsense.estimation.motion import MotionEstimate
from moorsense.floater.built_ins import built_in_floaters
from moorsense.floater.description import Floater, Installation
from moorsense.floater.drafts import at_draft
from moorsense.floater.hydrodynamics import has_coefficients
from moorsense.floater.loading import load_floater
from moorsense.floater.raos import given_raos
from moorsense.records.frames import lever_matrix
from moorsense.records.options import ReadOptions
from moorsense.simulation.response import linear_response

_NEAR_DRAFT = 1.5
"""[m] from a described draft within which its RAOs hold, and between the drafts that are tried. Our own choice."""
_FEWEST_SEGMENTS = 2.5
"""The segments that a check against the RAOs needs, which 8 minutes give. Our own choice."""
_OF_A_WRONG_UNIT = ("input-unit", "input-datum", "input-balance", "input-misfit", "model-floater")
"""The doubts that one about a unit takes the place of."""
_OF_A_TABLE = 0.12
"""The misfit that is allowed a table of RAOs, whose damping cannot be adjusted. A running rotor gives 0.1."""
_BETWEEN_DRAFTS = 0.1
"""[1/m]: the misfit that is allowed for the distance to the nearest described draft. On `fpso`, 6 m give 0.5."""


@dataclass(kw_only=True)
class _Searches:
    """What the searches in earlier windows found, which saves most of the work in later ones."""

    trials: Sequence[Trial] = ()
    """The causes that were named last."""
    in_vain: list[float] = field(default_factory=list)
    """The misfits that nothing explained."""


class _Physics:
    """What the checks need of a floater, at each draft that has coefficients. Making it may raise `InputError`."""

    def __init__(self, floater: Floater, known: KnownFloater | None = None) -> None:
        if floater.raos == "surface":
            raise InputError(f"{floater.name} is a wave buoy, whose motion is taken for that of the water")
        if not (known or floater.raos or has_coefficients(floater)):
            advice = ". `moorsense floater build` computes them" if floater.hull and floater.body else ""
            raise InputError(f"{floater.name} has no hydrodynamic coefficients{advice}")
        self.lines, self._main = StaticLines(floater.mooring), next(iter(floater.installation.drafts), 0.0)
        self._loads: dict[float, MeanLoads] = {}
        self.slack = 0.0
        tables = {one.draft: one.transfer for one in known.raos} if known else {self._main: given_raos(floater)}
        self.hulls: dict[float, LinearHull] = {
            draft: hull_of_table(table) for draft in sorted(tables) if (table := tables[draft])
        }
        if self.hulls:
            self.slack = _OF_A_TABLE
            return
        for draft in sorted(floater.drafts or [self._main]):
            if has_coefficients(loaded := floater if draft == self._main else at_draft(floater, draft)):
                linear = linear_response(loaded)
                self.hulls[draft], self._loads[draft] = (
                    hull_of_body(linear),
                    MeanLoads(linear, StaticLines(loaded.mooring)),
                )

    def draft_of(self, window: CheckedWindow) -> float:
        """Return a window's draft [m]: as logged, or from a mean heave beyond any usual tide, or as described."""
        if not math.isnan(window.draft):
            return window.draft
        heave = float(window.means[:, 2].mean())
        return self._main - heave if abs(heave) > 2 * _NEAR_DRAFT and self.hull_at(self._main - heave) else self._main

    def hull_at(self, draft: float) -> LinearHull | None:
        """Interpolate the hull at a draft [m], or give None if that is too far from those described."""
        drafts, hulls = list(self.hulls), list(self.hulls.values())
        if not drafts[0] - _NEAR_DRAFT <= draft <= drafts[-1] + _NEAR_DRAFT:
            return None
        index, share = divmod(float(np.interp(draft, drafts, range(len(drafts)))), 1)
        return hulls[int(index)].towards(hulls[int(index) + 1], share) if share else hulls[int(index)]

    def loads_at(self, draft: float) -> MeanLoads | None:
        """Return the limits of the mean loads at the nearest draft [m], if there is a body."""
        return self._loads[min(self._loads, key=lambda own: abs(own - draft))] if self._loads else None


@cache
def _built_in_physics(name: str) -> _Physics:
    """Return a built-in floater's physics, which all the units of a farm share."""
    return _Physics(load_floater(name))


class MotionChecks:
    """Checks measured motion against a floater's physics. A call depends on no earlier one, and it can be pickled.

    Parameters
    ----------
    floater : Floater or None
        The floater. Without one, only the checks that need no coefficients are made.
    reading : ReadOptions, optional
        The options that the record was read with, which a remedy has to include.
    is_log : bool, optional
        Whether the motion was fused from a sensor log, whose remedies are fields of the floater's file. By default it
        was if the floater describes an MRU.
    is_live : bool
        Whether remedies name the keys of the monitor's configuration, and not a command's options.
    known : KnownFloater, optional
        The RAOs that a model has kept, which then stand for the floater's.
    """

    def __init__(
        self,
        floater: Floater | None,
        reading: ReadOptions | None = None,
        *,
        is_log: bool | None = None,
        is_live: bool = False,
        known: KnownFloater | None = None,
    ) -> None:
        self._known = known
        is_log = bool(floater and floater.sensors.motion_unit) if is_log is None else is_log
        reading = reading or ReadOptions()
        self._wording = Wording(floater=floater, reading=reading, is_log=is_log, is_live=is_live) if floater else None

    def __getstate__(self) -> dict[str, Any]:
        return {"_wording": self._wording, "_known": self._known}

    @classmethod
    def of_model(
        cls, known: KnownFloater | None, installation: Installation, reading: ReadOptions | None, *, is_log: bool
    ) -> Self:
        """Make the checks for a model that holds this installation, and may know its floater's RAOs."""
        if not known:
            return cls(None, reading, is_log=is_log)
        fields: dict[str, Any] = {"heading": installation.heading, "draft": known.raos[0].draft or None}
        floater = Floater(name=known.name, mooring=installation.mooring, sensors=installation.sensors, **fields)
        return cls(floater, reading, is_log=is_log, known=known)

    @cached_property
    def _physics(self) -> _Physics | str:
        """The floater's physics, or why there is none."""
        try:
            return _Physics(self._wording.floater, self._known) if self._wording else "no floater is given"
        except InputError as error:
            return str(error)

    @cached_property
    def _built_ins(self) -> dict[str, _Physics]:
        """The physics of the built-in floaters that have another hull."""
        name = self._known and self._known.name
        own, floaters = self._wording and self._wording.floater.hull, map(load_floater, built_in_floaters())
        return {
            one.name: _built_in_physics(one.name)
            for one in floaters
            if one.hull and one.hull != own and not one.mooring.turret and one.name != name
        }

    @property
    def not_made(self) -> str:
        """A sentence that says why the checks that need coefficients cannot be made, or "" if they can."""
        cause = self._physics
        return f"The motion was not checked against RAOs and loads, since {cause}." if isinstance(cause, str) else ""

    def check(self, estimate: MotionEstimate) -> CheckResult:
        """Check a few minutes to many hours of motion. It takes about 2 s longer if that does not fit the RAOs."""
        is_moored = not self._wording or bool(self._known or self._wording.floater.mooring.lines)
        doubts = list(observation_doubts(estimate, is_moored=is_moored))
        shifts, too_fast = list(shift_doubts(estimate)) if is_moored else [], speed_doubt(estimate, self._wording)
        checked, searches = 0.0, _Searches()
        for rows in window_rows(estimate.time):
            if isinstance(physics := self._physics, str) or not (window := window_of(part := estimate[rows])):
                continue
            assert self._wording
            examination, loads = self._examination(window, physics), physics.loads_at(physics.draft_of(window))
            checked += window.end - window.start if examination else 0
            if examination and examination.is_suspect and (doubt := self._doubt(examination, part, physics, searches)):
                doubts.append(replace(doubt, start=window.start, end=window.end))
            elif loads and all(shift.start > window.end for shift in shifts):
                doubts += loads.doubts(window, self._wording)
        in_units = [doubt for doubt in doubts if doubt.code == "input-unit"] or ([too_fast] if too_fast else [])
        if in_units:  # which makes any gap a shift, any mean implausible, and what is left of the motion a misfit
            shifts, doubts = in_units, [doubt for doubt in doubts if doubt.code not in _OF_A_WRONG_UNIT]
        return CheckResult(doubts=merged([*doubts, *shifts]), checked=checked)

    def _examination(self, window: CheckedWindow, physics: _Physics) -> Examination | None:
        """Fit a window, unless it is short, calm, at an unknown draft, or without motions that RAOs tie together."""
        assert self._wording
        is_log, draft, mru = self._wording.is_log, physics.draft_of(window), self._wording.floater.sensors.motion_unit
        if not (hull := physics.hull_at(draft)) or window.shares.sum() < _FEWEST_SEGMENTS:
            return None
        window = replace(window, modes=window.modes & hull.loads.any(axis=(0, 1, 3)))
        if window.modes[:5].sum() < 2 or not window.modes[3 if is_log else 2 : 5].any():
            return None
        if is_log and mru and mru.heave_cutoff:
            window = window.transformed(partial(exact_heave, cutoff=mru.heave_cutoff))
        slack = physics.slack + _BETWEEN_DRAFTS * min(abs(draft - described) for described in physics.hulls)
        examination = Examination(window, hull, physics.lines, self._sensed(window), is_log=is_log, slack=slack)
        return None if examination.is_calm else examination

    def _sensed(self, window: CheckedWindow) -> Floats:
        """Return the matrix (6, 6) that turns the origin's motions into those of the points that were logged."""
        assert self._wording
        floater, sensed = self._wording.floater, lever_matrix(self._wording.reading.reference_point or (0, 0, 0))
        if self._wording.is_log and (mru := floater.sensors.motion_unit):
            rise = np.nan_to_num([0, 0, next(iter(floater.installation.drafts), np.nan) - window.draft])
            antenna = np.mean([antenna.position for antenna in floater.sensors.antennas] or [mru.position], axis=0)
            sensed[:2], sensed[2] = lever_matrix(antenna + rise)[:2], lever_matrix(mru.position)[2]
        return sensed

    def _other_hulls(self, window: CheckedWindow, physics: _Physics) -> Iterator[tuple[Explanation, LinearHull]]:
        """Yield the floater at other drafts, if none is logged, and the other built-ins."""
        drafts = list(physics.hulls)
        for draft in np.linspace(drafts[0], drafts[-1], 1 + round(np.ptp(drafts) / _NEAR_DRAFT)).round(1).tolist():
            if math.isnan(window.draft) and abs(draft - physics.draft_of(window)) > _NEAR_DRAFT:
                yield Explanation(draft=draft), physics.hull_at(draft) or physics.hulls[drafts[0]]
        for name, other in self._built_ins.items():
            yield from ((Explanation(floater=name), hull) for hull in other.hulls.values())

    def _search(
        self, examination: Examination, part: MotionEstimate, physics: _Physics
    ) -> tuple[Examination, Sequence[Trial]]:
        """Search a window for its fault. One that begins or ends in it is sought in the half that it fills."""
        as_read, parts = examination.as_read, (part[: len(part) // 2], part[len(part) // 2 :])
        halves = [
            (one, half) for half in parts if (one := (own := window_of(half)) and self._examination(own, physics))
        ]
        halves.sort(key=lambda pair: pair[0].as_read.score)
        scores = [max(one.as_read.score, 0) for one, _ in halves]
        is_uneven = len(halves) == 2 and scores[1] > 1.5 * scores[0] + 0.15 and halves[1][0].is_suspect
        if is_uneven and (found := self._search(*halves[1], physics))[1]:
            return found
        if trials := examination.search(self._other_hulls(as_read.window, physics)):
            return examination, trials
        if halves and not is_uneven and as_read.fit.cost > as_read.limit and (trials := halves[-1][0].search(())):
            return halves[-1][0], trials
        return examination, ()

    def _doubt(
        self, examination: Examination, part: MotionEstimate, physics: _Physics, past: _Searches
    ) -> Doubt | None:
        """Explain a suspect window. Give None if its fault hardly changes the tension, or it fits well enough."""
        assert self._wording
        again = (examination.trial(trial.explanation, trial.hull, steps=3) for trial in past.trials)
        trials: Sequence[Trial] = list(filter(examination.explains, again))
        cost = examination.as_read.fit.cost
        if not trials and sum(cost < 1.3 * earlier for earlier in past.in_vain) < 2:
            examination, trials = self._search(examination, part, physics)
        if not trials:
            past.in_vain.append(cost)
            is_misfit = examination.is_misfit
            return unexplained(examination.as_read, examination.odd_motion(), self._wording) if is_misfit else None
        past.trials = [trials[0], *[one for one in trials[1:] if examination.differ(one, trials[0])][:1]]
        if any(examination.differ(one, examination.as_read) for one in past.trials):
            return explained(examination.as_read, past.trials, self._wording)
        return None
