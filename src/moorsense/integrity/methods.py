"""Choose the methods that give a floater's tension, sea state and line failures, and list its lines' stations."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self, get_args

import numpy as np
import xarray as xr

from moorsense.arrays import Integers
from moorsense.errors import InputError
from moorsense.estimation.motion import MotionEstimate
from moorsense.estimation.sampling import Sampling
from moorsense.fatigue.curves import Curve, breaking_load, fatigue_curve
from moorsense.floater.description import Floater, Installation
from moorsense.integrity.archive.partitions import LONGEST_LEAD
from moorsense.integrity.failure.detector import FailureDetector
from moorsense.integrity.failure.first_use import failure_model_for
from moorsense.integrity.failure.model import FailureModel, has_fairleads
from moorsense.integrity.options import Criteria
from moorsense.learning.model_file import load_stored_model
from moorsense.mooring.anchor_shifts import AnchorShifts
from moorsense.mooring.description import Mooring
from moorsense.mooring.retensioning import event_times
from moorsense.mooring.statics.lines import static_mooring
from moorsense.mooring.stations import segment_ends
from moorsense.progress import Progress, silent
from moorsense.seastate.model import SeaStateModel
from moorsense.seastate.prediction import floater_estimator, seastates_of
from moorsense.tension.current import statics_of
from moorsense.tension.estimator import TensionEstimator
from moorsense.tension.methods.physics import physics
from moorsense.tension.models import TensionModel
from moorsense.tension.prediction import make_estimator
from moorsense.tension.tracking.tracker import MooringTracker

_LEAD = 1200.0
"""The time [s] after which an estimator of steel lines has forgotten its start, by this project's own ample choice."""
Model = TensionModel | SeaStateModel | FailureModel


@dataclass(frozen=True, kw_only=True)
class Station:
    """One end of a line's segment, at which tension and fatigue are assessed.

    Attributes
    ----------
    channel : str
        The name of its tension, such as `tension_2_anchor`.
    line, segment : int
        The numbers of its line, and of its segment from 1 at the anchor.
    name : {'fairlead', 'anchor', 'top', 'bottom'}
        Which end it is.
    pretension : float
        Its tension [N] with the hull at rest.
    curve : Curve or None
        The segment's T-N or S-N curve, if it has one.
    breaking_load : float or None
        The segment's minimum breaking load (MBL) [N], if it is known.
    limit : float
        The MBL over the safety factor [N], or NaN.
    """

    channel: str
    line: int
    segment: int
    name: str
    pretension: float
    curve: Curve | None
    breaking_load: float | None
    limit: float


def stations_of(mooring: Mooring, criteria: Criteria) -> Iterator[Station]:
    """Yield both ends of each segment: the fairleads first, and then each line's from its anchor up."""
    parts = static_mooring(mooring).networks
    at_rest = [one.follow(one.network.at_rest[np.newaxis]).tensions[0] for one in parts]
    for end in segment_ends([one.network for one in parts]):
        kind = parts[end.network].network.segments[end.index].type
        yield Station(
            channel=end.channel,
            line=end.line,
            segment=end.segment,
            name=end.name,
            pretension=float(at_rest[end.network][end.index, end.side]),
            curve=fatigue_curve(kind, criteria.curves),
            breaking_load=breaking_load(kind),
            limit=(breaking_load(kind) or math.nan) / criteria.safety_factor,
        )


def load_any_model(path: Path | str) -> Model:
    """Load a model of tension, sea state or line failure from its file."""
    return load_stored_model(path, *get_args(Model))


@dataclass(frozen=True)
class Methods:
    """The methods by which one floater is assessed or monitored.

    Attributes
    ----------
    floater : Floater
        The floater.
    tension : TensionModel or None
        A fitted model of tension.
    modelled : tuple of int
        The lines that this model gives. `physics` gives the others.
    seastate : SeaStateModel or None
        A fitted model of the sea state. Without one, the floater's own method is used.
    failure : FailureModel or None
        The given model of line failure, or the floater's own. Without one, no failure is detected.
    stations : sequence of Station
        The stations whose tension is known: the fairleads first, in the order of their lines.
    why_no_detector : str
        Why there is no model of line failure, if there is none.
    """

    floater: Floater
    tension: TensionModel | None
    modelled: tuple[int, ...]
    seastate: SeaStateModel | None
    failure: FailureModel | None
    stations: Sequence[Station]
    why_no_detector: str = ""

    @classmethod
    def of(
        cls, floater: Floater, models: Sequence[Model | Path | str], criteria: Criteria, progress: Progress = silent
    ) -> Self:
        """Choose a floater's methods, with any models or their files in place of its own, and check the criteria."""
        floater.check_moored()
        loaded = [load_any_model(model) if isinstance(model, Path | str) else model for model in models]
        if len({model.estimates for model in loaded}) < len(loaded):
            raise InputError("give at most one model each for tension, sea state and line failure")
        tension = next((model for model in loaded if model.estimates == "tension"), None)
        seastate = next((model for model in loaded if model.estimates == "sea state"), None)
        for known in filter(None, (model.manifest.floater for model in (tension, seastate) if model)):
            known.check_is(floater)
        modelled = tuple(make_estimator(tension, step=0.2).declaration.lines) if tension else ()
        last, count = max(modelled, default=0), len(floater.mooring.lines)
        if last > count:
            raise InputError(f"the tension model has a line {last}, but {floater.name} has {count} lines")
        calibrated = tension.installation.mooring.lines if tension and tension.is_calibrated else ()
        if calibrated and not has_fairleads(floater, [line.fairlead for line in calibrated]):
            raise InputError(f"the tension model was fitted for other lines than those of {floater.name}. Fit it again")
        criteria.check_lines(floater)
        every = stations_of(floater.mooring, criteria)
        stations = [station for station in every if station.name == "fairlead" or station.line not in modelled]
        given = next((model for model in loaded if model.estimates == "line failure"), None)
        try:
            return cls(floater, tension, modelled, seastate, failure_model_for(floater, given, progress), stations)
        except InputError as error:
            if given:
                raise
            return cls(floater, tension, modelled, seastate, None, stations, str(error))

    @property
    def lines(self) -> range:
        """The numbers of all lines."""
        return range(1, len(self.floater.mooring.lines) + 1)

    @property
    def lead(self) -> float:
        """The time [s] of earlier motion after which an estimator has forgotten its start. Rope takes longest."""
        types = (segment.type for line in self.floater.mooring.lines for segment in line.segments_from_anchor)
        return LONGEST_LEAD if any(kind.dynamic_stiffness for kind in types) else _LEAD

    @property
    def best_known(self) -> Installation:
        """The calibrated lines of the tension model if it has them all, and otherwise the floater's."""
        model = self.tension
        has_all = model and model.is_calibrated and list(self.modelled) == list(self.lines)
        return model.installation if model and has_all else self.floater.installation

    @property
    def station_lines(self) -> Integers:
        """The index of each station's line."""
        return np.array([station.line - 1 for station in self.stations])

    def tracker(self, missing: Collection[int]) -> MooringTracker:
        """Make the tracker of the mooring without the lines that were `missing` from the start."""
        return MooringTracker(self.best_known, statics_of(self.floater), missing)

    def why_no_seastate(self, progress: Progress) -> str:
        """Return why no sea state can be estimated, or "" if it can. It also computes the floater's coefficients."""
        try:
            if not self.seastate:
                floater_estimator(self.floater, progress=progress)
        except InputError as error:
            return str(error)
        return ""

    def seastates(self, motion: MotionEstimate) -> xr.Dataset:
        """Estimate the sea state in each half hour of the motion."""
        floater = None if self.seastate else self.floater
        return seastates_of(motion, floater, model=self.seastate, sensors=self.floater.sensors)

    def failure_detector(
        self, failed: Collection[int], clock: xr.Dataset, returned: Collection[int] = ()
    ) -> FailureDetector:
        """Make a detector for the mooring without the `failed` lines. `clock` is a record with the timestamps.

        The `returned` lines have just been put back in service.
        """
        assert self.failure
        installation = self.floater.installation
        retensioned = event_times(installation.mooring, clock).values()
        return FailureDetector(installation, self.failure, failed=failed, returned=returned, retensioned=retensioned)

    def method_of(self, line: int) -> str:
        """Return the name of the method that gives a line's tension."""
        return self.tension.manifest.method if self.tension and line in self.modelled else "physics"

    def estimators(
        self, sampling: Sampling, failed: frozenset[int], shifts: AnchorShifts | None = None
    ) -> list[TensionEstimator]:
        """Make the estimators for the lines that are left.

        A model knows only the intact mooring. Once a line has failed, `physics` takes over on the best lines known.
        """
        installation, model = self.best_known if failed else self.floater.installation, self.tension
        estimators = [TensionEstimator(model.installation, sampling, model.method)] if model and not failed else []
        if rest := [line for line in self.lines if line not in (failed or self.modelled)]:
            mooring = installation.mooring.with_lines(installation.mooring.lines[line - 1] for line in rest)
            shifts = shifts and shifts.of_lines(rest)
            method = partial(physics, ends=True, numbers=rest, shifts=shifts)
            own = installation.model_copy(update={"mooring": mooring})
            statics = None if model or failed or shifts else statics_of(self.floater)
            estimators.append(TensionEstimator(own, sampling, method, statics))
        return estimators
