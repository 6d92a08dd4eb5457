"""Score tension methods against measured tension."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import xarray as xr

from moorsense.arrays import Floats, Mask
from moorsense.checks.doubts import CODES, CheckResult, Doubt
from moorsense.errors import InputError, argument, concerning
from moorsense.estimation.records import estimate_motion
from moorsense.floater.description import Floater, Installation
from moorsense.progress import Progress, silent
from moorsense.records.channels import line_of, tension_channel
from moorsense.records.flags import is_settling
from moorsense.records.options import ReadOptions
from moorsense.records.record import name_of, times_of
from moorsense.records.summary import skewness
from moorsense.sensors.load_cells import CellFinding, check_load_cell
from moorsense.tension.fusion.position import TensionErrors
from moorsense.tension.fusion.records import unexplained_doubts
from moorsense.tension.methods.lstm import LstmModel
from moorsense.tension.methods.scaling import Scaling
from moorsense.tension.models import TensionModel
from moorsense.tension.prediction import FLOATER_METHODS, check_record, estimator_for, instrumented, run_with_sensors
from moorsense.tension.reference import fingerprint, measured_channels
from moorsense.tension.scores import damage_ratio, extreme_error, improvement_ratio, rmse
from moorsense.tension.tracking.statics import MooringStatics
from moorsense.tension.tracking.wording import verdicts

_BASELINES = ("lstm", "quasi-static")
"""The methods that improvement is measured from, in order of preference. Failing those, it is the first method."""
_QUASI_STATIC_RMSE = 5.0
"""The RMSE [% of the reference's standard deviation] under which a reference may itself be quasi-static.

It is this project's own choice: a real line, or a dynamic model of one, never follows the catenary so closely.
"""
_QUASI_STATIC_LEAD = 3.0
"""The factor by which `quasi-static` must also beat `physics` in RMSE. It is this project's own choice."""


@dataclass(frozen=True, kw_only=True)
class Score:
    """The score of one method on one line of one record. A figure is None where it is undefined.

    Attributes
    ----------
    record, line, method : str, int, str
        The record's name, the line's number, and the label of the method or model.
    rmse_kN, rmse_percent_of_std : float, float or None
        The RMSE [kN], and that over the reference's standard deviation [%].
    e_max_percent : float or None
        The error [%] in the peak, which is positive if the peak is under-predicted.
    damage_ratio : float or None
        The estimate's fatigue damage to chain, over the reference's.
    improvement_percent, baseline : float or None, str
        The fall [%] in RMSE from the baseline, and the baseline's label.
    in_band_percent, band_width_kN : float or None
        The coverage [%] of the 90 % prediction interval, and its mean width [kN].
    reference_std_kN, reference_max_kN, reference_skewness : float
        The standard deviation [kN], the maximum [kN] and the skewness of the measured tension.
    rows, flagged_rows : int
        The number of rows that were scored, and of those that have a flag.
    includes_training_data : bool
        Whether the model was trained on some of these rows.
    """

    record: str
    line: int
    method: str
    rmse_kN: float
    rmse_percent_of_std: float | None
    e_max_percent: float | None
    damage_ratio: float | None
    improvement_percent: float | None
    baseline: str
    in_band_percent: float | None
    band_width_kN: float | None
    reference_std_kN: float
    reference_max_kN: float
    reference_skewness: float | None
    rows: int
    flagged_rows: int
    includes_training_data: bool


def looks_quasi_static(scores: Sequence[Score]) -> bool:
    """Tell whether a record's reference tensions seem to come from a quasi-static model, in every line."""
    static, dynamic = ([s for s in scores if s.method == method] for method in ("quasi-static", "physics"))
    return bool(static and dynamic) and all(
        (one.rmse_percent_of_std or 100) < _QUASI_STATIC_RMSE and _QUASI_STATIC_LEAD * one.rmse_kN < other.rmse_kN
        for one, other in zip(static, dynamic, strict=True)
    )


@dataclass(frozen=True, kw_only=True)
class LineComparison:
    """The measured and estimated tension of one line, in the rows on which every method is scored.

    Attributes
    ----------
    record, line : str, int
        The record's name and the line's number.
    time, reference : ndarray, (rows,)
        The time [s] and the measured tension [N].
    estimates : mapping of str to ndarray
        Each method's tension [N], as the load cell would read it.
    intervals : mapping of str to (ndarray, ndarray)
        The low and high ends [N] of the 90 % prediction interval, for each method that has one.
    scores : sequence of Score
        Each method's score. There are none if the load cell has failed throughout.
    cell : sequence of CellFinding
        The load cell's faults, judged against the best method. Rows in which it has failed are not scored.
    """

    record: str
    line: int
    time: Floats
    reference: Floats
    estimates: Mapping[str, Floats]
    intervals: Mapping[str, tuple[Floats, Floats]]
    scores: Sequence[Score]
    cell: Sequence[CellFinding]

    def box_cox(self, networks: Mapping[str, LstmModel]) -> tuple[str | None, Scaling]:
        """Return a network's label and its Box-Cox transform of this line, or None and one fitted to these rows."""
        for label, model in networks.items():
            scaling = model.manifest.outputs.get(tension_channel(self.line))
            if scaling and scaling.exponent is not None:
                return label, scaling
        return None, Scaling.fitted(self.reference, resolution=1e-3, with_box_cox=True)


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The outcome of `evaluate_tension`.

    Attributes
    ----------
    records, floater : sequence of xarray.Dataset, Floater or None
        The records and the floater that were given.
    models : mapping of str to TensionModel
        The models, by their labels in the scores.
    lines : sequence of LineComparison
        The tensions [N] and scores of each measured line of each record.
    doubts : mapping of str to sequence of Doubt
        What the consistency checks found in each record's motion, by the record's name.
    changes : mapping of str to sequence of (str, str)
        The code and the text of each disagreement with the mooring's description, as an assessment gives them.
    """

    records: Sequence[xr.Dataset]
    floater: Floater | None
    models: Mapping[str, TensionModel]
    lines: Sequence[LineComparison]
    doubts: Mapping[str, Sequence[Doubt]] = field(default_factory=dict)
    changes: Mapping[str, Sequence[tuple[str, str]]] = field(default_factory=dict)

    @property
    def networks(self) -> dict[str, LstmModel]:
        """The LSTM models, by their labels."""
        return {label: model for label, model in self.models.items() if not model.has_line_model}

    @property
    def scores(self) -> list[Score]:
        """The scores of every record, line and method."""
        return [score for line in self.lines for score in line.scores]


@dataclass(frozen=True, kw_only=True)
class _Run:
    label: str
    result: xr.Dataset
    references: Mapping[int, str]
    trained_until: float
    installation: Installation


def _labelled(models: Sequence[TensionModel]) -> dict[str, TensionModel]:
    """Label each model by its method, with its name or number if several have that method."""
    methods = Counter(model.manifest.method for model in models)
    names = Counter(model.name for model in models)
    labels = {}
    for number, model in enumerate(models, 1):
        method, name = model.manifest.method, model.name if model.name and names[model.name] == 1 else number
        labels[method if methods[method] == 1 else f"{method} ({name})"] = model
    return labels


def _run(
    record: xr.Dataset,
    label: str,
    source: Floater | TensionModel,
    checked: CheckResult,
    progress: Progress,
    load_cells: bool,
) -> _Run:
    is_floater = isinstance(source, Floater)
    estimator = estimator_for(record, source, method=label if is_floater else None)
    measured = measured_channels(record, estimator.declaration.moordyn_lines)
    lines = [line for name in estimator.declaration.channels if (line := line_of(name))]
    extra, references = [n for n in measured if n not in lines], {n: measured[n] for n in lines if n in measured}
    if is_floater and extra:
        raise InputError(
            f"the record has a tension for line {extra[0]}, but the floater has {len(lines)} lines. "
            "Check the floater or, if FAIRTEN channels count the segments of its lines, set moordyn_line in it"
        )
    if not references:
        mapping = argument("columns", "COLUMN", key=tension_channel(lines[0]))
        raise InputError(f"the record has no measured tension to compare with. Name its column with {mapping}")
    seen = [] if isinstance(source, Floater) else source.manifest.sources
    until = max((s.until_s for s in seen if s.sha256 == fingerprint(record, s.until_s)), default=-math.inf)
    run = partial(run_with_sensors, record, source, checked, progress, method=label if is_floater else None)
    result = run(cells=())
    for line in references if load_cells and len(references) > 1 else ():  # a cell is never fused where it is scored
        other = run(cells=references.keys() - {line})
        result = result.assign({name: other[name] for name in other if str(name).split("_")[1:2] == [str(line)]})
    return _Run(
        label=label, result=result, references=references, trained_until=until, installation=source.installation
    )


def _as_read(run: _Run, line: int, end: str = "") -> Floats:
    """Return what the load cell would read [N] of an estimate, with the offsets that its floater or model describes."""
    time, values = times_of(run.result), run.result[tension_channel(line) + end].values
    if (cells := run.installation.sensors.load_cells).clock_offset:
        settled = np.where(is_settling(run.result["flag"].values), np.nan, values)
        values = np.interp(time - cells.clock_offset, time, settled, np.nan, np.nan)
    return values + cells.offsets.get(line, 0)


def _scores(compared: LineComparison, runs: Sequence[_Run], rows: Mask) -> Iterator[Score]:
    """Score each run. `rows` marks the compared rows in the whole record."""
    reference, skew, std = compared.reference, skewness(compared.reference), float(compared.reference.std())
    errors = {label: rmse(reference, estimate) for label, estimate in compared.estimates.items()}
    baseline = next((label for name in _BASELINES for label in errors if label.split()[0] == name), runs[0].label)
    for run in runs:
        error, estimate, ends = errors[run.label], compared.estimates[run.label], compared.intervals.get(run.label)
        yield Score(
            record=compared.record,
            line=compared.line,
            method=run.label,
            rmse_kN=error / 1e3,
            rmse_percent_of_std=None if skew is None else 100 * error / std,
            e_max_percent=extreme_error(reference, estimate),
            damage_ratio=damage_ratio(reference, estimate),
            improvement_percent=None if run.label == baseline else improvement_ratio(errors[baseline], error),
            baseline=baseline,
            in_band_percent=100 * float(np.mean(reference.clip(*ends) == reference)) if ends else None,
            band_width_kN=float(np.mean(np.diff(ends, axis=0))) / 1e3 if ends else None,
            reference_std_kN=std / 1e3,
            reference_max_kN=float(reference.max()) / 1e3,
            reference_skewness=skew,
            rows=len(reference),
            flagged_rows=int(np.sum(run.result["flag"].values[rows] != "")),
            includes_training_data=bool(compared.time[0] < run.trained_until),
        )


def _is_no_reference(record: xr.Dataset, run: _Run) -> bool:
    """Tell whether an estimate lacks a sensor, or has input in doubt, so that a load cell cannot be judged by it."""
    doubts = run.result.attrs.get("doubts", "")
    return any(code in doubts for code in CODES if code.startswith("input-")) or (
        "unobserved" in doubts and "surge" not in record
    )


def _compare(record: xr.Dataset, line: int, runs: Sequence[_Run], start: float) -> LineComparison:
    """Compare the runs with a line's load cell, in the rows from `start` [s] in which all are valid."""
    channel, *others = {run.references[line] for run in runs}
    if others:
        remedy = f"Fit the models with {argument('floater')}"
        raise InputError(f"the floater and the models disagree on which column is line {line}. {remedy}")
    time, reference = times_of(record), record[channel].values
    rows, estimates = (time >= start) & np.isfinite(reference), {run.label: _as_read(run, line) for run in runs}
    for run in runs:
        rows &= np.isfinite(estimates[run.label]) & ~is_settling(run.result["flag"].values)
    if rows.sum() < 2:
        cause = f"rows before {argument('start')}, in gaps, or flagged start or restart are left out"
        raise InputError(f"nothing of line {line} is left to score. The record ends at {time[-1]:g} s, and {cause}")
    is_rough = any(_is_no_reference(record, run) for run in runs)
    judges = [reference[rows]] if is_rough else [values[rows] for values in estimates.values()]
    findings, has_failed = check_load_cell(time[rows], reference[rows], judges)
    described = next((run.installation for run in runs if len(run.installation.mooring.lines) >= line), None)
    if described and any(finding.kind in ("unlike", "unresponsive") for finding in findings):  # or is it the estimate?
        motion = estimate_motion(record, described, smooths=True)
        errors = TensionErrors.of(motion, described, MooringStatics(described.mooring)).of_line(line - 1)
        findings, has_failed = check_load_cell(time[rows], reference[rows], judges, errors)
    rows[rows] = ~has_failed
    with_interval = [run for run in runs if f"{tension_channel(line)}_low" in run.result]
    compared = LineComparison(
        record=name_of(record),
        line=line,
        time=time[rows],
        reference=reference[rows],
        estimates={label: values[rows] for label, values in estimates.items()},
        intervals={r.label: (_as_read(r, line, "_low")[rows], _as_read(r, line, "_high")[rows]) for r in with_interval},
        scores=[],
        cell=findings,
    )
    return compared if rows.sum() < 2 else replace(compared, scores=list(_scores(compared, runs, rows)))


def evaluate_tension(
    records: Sequence[xr.Dataset],
    *,
    floater: Floater | None = None,
    models: Sequence[TensionModel] = (),
    methods: Sequence[str] = (),
    start: float = -math.inf,
    load_cells: bool = False,
    reading: ReadOptions | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Estimate the tension of each record by several methods, and score each against the measured tension.

    All methods are scored on the same rows. Those in which any is still settling, or the load cell has failed, are
    left out, as in an assessment.

    Parameters
    ----------
    records : sequence of xarray.Dataset
        Records of motion, or sensor logs, with the measured fairlead tension [N] of at least one line.
    floater : Floater, optional
        The floater whose own methods are run. At least one of `floater` and `models` is needed.
    models : sequence of TensionModel, optional
        Models from `fit_tension` or `load_model`.
    methods : sequence of {"physics", "quasi-static"}, optional
        The floater's methods to run. The default is all of them.
    start : float, optional
        The time [s] from which rows are scored. The methods always run on the whole record.
    load_cells : bool, optional
        Whether each line's estimate is corrected by the other lines' load cells, as it always is by inclinometers.
    reading : ReadOptions, optional
        The options that the records were read with, which the remedy for a failed check then includes.
    progress : callable, optional
        A function that is called with the name of a job and the share of it that is done.

    Returns
    -------
    Evaluation
        The `scores` of each record, line and method, with the tensions [N] and the load cells' faults.
    """
    if floater is None and methods:
        raise InputError(f"{argument('methods', flag='--method')} needs {argument('floater')}")
    if floater is None and not models:
        raise InputError(f"there is nothing to evaluate: give {argument('floater')}, {argument('models')} or both")
    labelled = _labelled(models)
    sources: dict[str, Floater | TensionModel] = dict.fromkeys(methods or FLOATER_METHODS, floater) if floater else {}
    sources |= labelled
    lines, doubts, changes = [], {}, {}
    for record in records:
        with concerning(name_of(record)):
            checked = check_record(record, floater or models[0], reading)
            doubts[name_of(record)] = checked.doubts
            runs = [_run(record, label, source, checked, progress, load_cells) for label, source in sources.items()]
            described = floater or next((model for model in models if model.is_calibrated), None)
            if described and (sensors := instrumented(record, described, checked)):
                tracked = sensors.tracked(sensors.measurements(range(1, len(described.installation.mooring.lines) + 1)))
                changes[name_of(record)] = verdicts(tracked, record)
                doubts[name_of(record)] = unexplained_doubts(checked.doubts, tracked)
            for line in sorted({line for run in runs for line in run.references}):
                lines.append(_compare(record, line, [run for run in runs if line in run.references], start))
    return Evaluation(records=records, floater=floater, models=labelled, lines=lines, doubts=doubts, changes=changes)
