"""Track a mooring through its summaries: what changed, what is to blame, and how the lines now are."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from moorsense.arrays import Integers
from moorsense.floater.description import Installation
from moorsense.mooring.retensioning import event_times
from moorsense.tension.current import Statics
from moorsense.tension.tracking.causes import MATERIAL_SHARE, causes_of
from moorsense.tension.tracking.linear_model import LinearModel
from moorsense.tension.tracking.residuals import Residuals, in_blocks, residuals_of
from moorsense.tension.tracking.search import Attribution, Disagreement, Search
from moorsense.tension.tracking.statics import MooringStatics
from moorsense.tension.tracking.summaries import Summaries
from moorsense.tension.tracking.tracked import MooringChange, TrackedMooring
from moorsense.tension.tracking.trends import currents_of, trends_of

_OBSERVATIONS, _FEWEST_BLOCKS, _MOST_BLOCKS = 1200, 24, 72
"""The observations that are worked on at once, which bound the time, and the limits on the blocks that hold them."""
_MOST_PASSES, _LONGEST_STEP, _SETTLED = 12, 0.015, 0.06
"""The most times that the model is linearised anew; the longest step in between, as a share of the lines' length; and
the share of that at which it has settled."""
_REFINEMENTS, _FINER = 3, 6
"""The passes that cut the blocks at a sudden change into shorter ones, and into how many."""
DECIDED, _RIVAL = 0.85, 0.05
"""The probability from which a cause is named alone, and that from which another is named beside it."""
_WORTH_A_TRIAL = 1e-6
_FROM_MOTION = 8.0
"""The log odds that a change needs where only the motion shows it, since the weather has heavy tails."""
_LEAST_DRAG = 0.005
"""The least drag that is reported from the motion alone, as a share of the line's length."""


def _first_edges(windows: Residuals, blocks: int) -> Integers:
    """Return the windows that begin blocks of equal size. The last blocks are shorter, to show the newest change."""
    size = -(-len(windows) // blocks)
    newest = len(windows) - 2 ** np.arange(int(np.log2(size)) + 1)
    return np.unique(np.concatenate([np.arange(0, len(windows), size), newest])).astype(np.int64)


def _finer_edges(windows: Residuals, edges: Integers, changes: Sequence[MooringChange]) -> Integers:
    """Cut the blocks at the largest sudden changes into shorter ones."""
    bounds, more = np.append(edges, len(windows)), [edges]
    for change in sorted((one for one in changes if one.is_sudden), key=lambda one: one.size_std / abs(one.size))[:3]:
        first, last = np.searchsorted(windows.time[edges], [change.start, change.end])
        ends = bounds[max(first - 1, 0)], bounds[min(last + 1, len(edges))]
        more.append(np.linspace(*ends, 2 * _FINER, endpoint=False).astype(np.int64))
    return np.unique(np.concatenate(more))


def _severity(one: Attribution) -> float:
    """Return 1 if an explanation makes the tension higher than the model's, 0 if it leaves it, and -1 if lower."""
    if one.cause.sensor is not None or one.cause.kind == "weather":
        return 0.0
    if one.cause.kind == "position":
        return -0.5
    return float(np.sign(-one.size if np.any(one.cause.shifts) else one.size))


def _as_shifts(events: Sequence[Disagreement], chosen: Sequence[Attribution]) -> Iterator[Attribution]:
    """Yield each event that could be a shift of anchors as one, the strongest first. Shifts are not linear."""
    for event, own in sorted(zip(events, chosen, strict=True), key=lambda pair: -pair[0].log_odds):
        rivals = (one for one in event.explanations if one.probability > _WORTH_A_TRIAL)
        yield from [one for one in (own, *rivals) if np.any(one.cause.shifts)][:1]


class MooringTracker:
    """Tracks the mooring of an installation, without the `missing` lines. `hull` adds the balance of loads."""

    def __init__(self, installation: Installation, hull: Statics | None, missing: Collection[int] = ()) -> None:
        self._installation, self._hull = installation, hull
        self._lines = lines = MooringStatics(installation.mooring, missing)
        self._has_statics = (
            all(len(set(lines.is_present[own,])) == 1 for own in lines.networks) and lines.is_present.any()
        )

    def residuals(self, summaries: Summaries, clock: xr.Dataset) -> Residuals:
        """Compare summaries with the description. `clock` is a record with their timestamps."""
        return residuals_of(summaries, self._lines, self._hull, event_times(self._installation.mooring, clock))

    def _chosen(self, event: Disagreement) -> Attribution:
        """Return an event's likeliest explanation or, where the data cannot tell, the one with the highest tension."""
        if event.explanations[0].probability >= DECIDED:
            return event.explanations[0]
        rivals = [one for one in event.explanations if one.probability >= _RIVAL] or event.explanations[:1]
        return max(rivals, key=_severity)

    def _matters(self, event: Disagreement, chosen: Attribution, has_sensors: bool) -> bool:
        cause = chosen.cause
        of_weather = sum(one.probability for one in event.explanations if one.cause.kind == "weather")
        if of_weather > 1 - DECIDED or abs(chosen.size) < cause.least:
            return False
        if has_sensors:
            return True
        length = self._installation.mooring.lines[cause.lines[0]].length
        is_a_drag = cause.kind == "anchor-drag" and chosen.size > _LEAST_DRAG * length
        return is_a_drag and event.log_odds > _FROM_MOTION and of_weather < 1e-3

    def _cancelling(self, chosen: Sequence[Attribution], model: LinearModel) -> list[Attribution]:
        """Return the errors of the description if together they change no load cell's mean by what matters."""
        errors = [one for one in chosen if one.cause.kind in ("length", "weight", "stiffness")]
        cells = model.sensors[model.sensors < len(self._lines.away)]
        if len(errors) < 2 or not len(cells):
            return []
        effect = np.sum([one.size * one.cause.effect[:, : len(cells)].mean(axis=0) for one in errors], axis=0)
        return errors if (np.abs(effect) < MATERIAL_SHARE * self._lines.at_rest[cells]).all() else []

    def _changes(
        self, events: Sequence[Disagreement], search: Search, model: LinearModel
    ) -> tuple[list[MooringChange], list[Attribution]]:
        """Return the changes that matter, and the explanations of all events."""
        courses, changes = search.courses, []
        chosen = list(map(self._chosen, events))
        chosen = [
            replace(one, size=size, size_std=std) for one, size, std in zip(chosen, *search.sizes(chosen), strict=True)
        ]
        has_sensor = np.isin(range(len(self._lines.away)), model.sensors % len(self._lines.away))
        cancelling = [one.cause for one in self._cancelling(chosen, model)]
        for event, own in zip(events, chosen, strict=True):
            if own.cause not in cancelling and self._matters(
                event, own, bool(has_sensor[own.cause.lines,].any()) if own.cause.lines else False
            ):
                rivals = [one for one in event.explanations if one.probability >= _RIVAL and one.cause is not own.cause]
                others = [MooringChange.of(one, courses) for one in rivals if own.probability < DECIDED]
                changes.append(replace(MooringChange.of(own, courses), rivals=tuple(others)))
        return sorted(changes, key=lambda change: change.start), chosen

    def track(self, windows: Residuals) -> TrackedMooring:
        """Find the changes, and the trends of the lines."""
        tracked = TrackedMooring(installation=self._installation, at_rest=self._lines.at_rest)
        sensors = int(np.isfinite(windows.readings).any(axis=0).sum())
        if not (len(windows) and (sensors or self._hull) and self._has_statics):
            return tracked
        edges = _first_edges(windows, int(np.clip(_OBSERVATIONS // (2 * sensors + 4), _FEWEST_BLOCKS, _MOST_BLOCKS)))
        middles, shifts = (windows.time + windows.end) / 2, np.zeros((len(windows), len(self._lines.away)))
        longest = _LONGEST_STEP * min(line.length for line in self._installation.mooring.lines)
        # Until the strongest shift has settled, the motion alone lets false events stand in for its nonlinearity.
        leading = None if sensors else 1
        for done in range(1, _MOST_PASSES + 1):
            blocks = in_blocks(windows, edges)
            model = LinearModel(
                blocks, self._lines, self._hull, np.add.reduceat(shifts, edges) / blocks.count[:, np.newaxis]
            )
            search = Search(model, causes_of(model, self._lines, self._installation.tolerance))
            changes, events = self._changes(found := search.events(), search, model)
            tracked = replace(tracked, changes=tuple(changes))
            shifting = list(_as_shifts(found, events))
            trial = replace(tracked, changes=tuple(MooringChange.of(one, search.courses) for one in shifting[:leading]))
            newton = np.repeat(model.newton.clip(0.3, 3), blocks.count.astype(int), axis=0)
            step = (trial.shifts.at(middles) - shifts) * np.where(trial.shifts.at(middles) * shifts > 0, newton, 1)
            finer = _finer_edges(windows, edges, changes) if done <= _REFINEMENTS else edges
            if len(finer) == len(edges) and np.quantile(np.abs(step).max(axis=1), 0.9) < _SETTLED * longest:
                if len(shifting[:leading]) == len(shifting):
                    break
                leading = None
            edges, shifts = finer, shifts + step * min(longest / (np.abs(step).max() + 1e-30), 1)
        trends = trends_of(windows, model, search, events, self._lines, self._hull)
        return replace(tracked, trends=trends, currents=currents_of(windows, tracked, self._lines, self._hull))
