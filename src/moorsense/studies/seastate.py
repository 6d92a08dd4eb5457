"""`study seastate`: the sea-state paper from start to finish, on our own simulator.

Its report has the counterparts of the paper's findings, its Tables 2 to 5, and its Figures 6 to 8 and 10 to 12.

References
----------
"Sea State Estimation with Neural Networks Based on the Motion of a Moored FPSO Subjected to Campos Basin Metocean
Conditions".
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from moorsense.arrays import Floats
from moorsense.errors import InputError
from moorsense.progress import Progress, silent
from moorsense.records.channels import quantity
from moorsense.report.figures import COLOURS, GREY, Figure, Section, curve, histogram, plot, points
from moorsense.report.text_table import TextTable, figure
from moorsense.seastate.model import SPECTRAL
from moorsense.seastate.networks.architectures import BASELINES, FAMILIES, GRIDS
from moorsense.seastate.scores import SeaStateScore, errors, score
from moorsense.studies import seastate_runs
from moorsense.studies.rerun import VERDICTS, Results, Study
from moorsense.studies.seastate_runs import (
    AVERAGE,
    HIGH_PASS,
    PHASES,
    PROPOSED,
    RIVALS,
    SHORT,
    SHORT_SEA_DATA,
    SeaStateBudget,
    SeaStateOutcome,
)

TARGETS = {"hs": "wave height [m]", "tp": "peak period [s]", "wave_from": "direction [deg]"}
"""The label of each quantity that is scored."""
_PAPER_MAE = {"hs": 0.04, "tp": 0.06, "wave_from": 1.5}
"""[m, s, deg]: the mean absolute errors that the paper gives."""
_PAPER_R2 = 0.99
"""The coefficient of determination that the paper gives."""
_PAPER_WORST = 19.0
"""[%]: the largest error in Hs or Tp that the paper gives."""
_WORST = 0.02
"""The share of the test runs that count as the worst. This project's own choice, which makes ten of 500."""
BUDGETS = {
    "quick": SeaStateBudget(
        runs=100,
        duration=1800,
        epochs=1,
        other_epochs=1,
        grid=GRIDS["small"][::2],
        baseline_stride=10,
        spectral_steps=16,
    ),
    "standard": SeaStateBudget(other_epochs=35, grid=GRIDS["small"], baseline_stride=10),
    "paper": SeaStateBudget(),
}
"""docs/sea-state-study.md gives the cost of each."""
_FILES = ("sweep.csv", "estimates.csv", "losses.csv")
"""The data that are written beside the report."""
_STUDY = Study(budgets=BUDGETS, template="seastate_study.html", title="Which network reads", data_files=_FILES)


def _shown(values: ArrayLike, target: str) -> Floats:
    """Convert SI values to m, s or deg."""
    return np.asarray(values) / quantity(target).si_per_file_unit


def _sizes(rows: pd.DataFrame, target: str) -> "pd.Series[float]":
    """Return the size of each error, in % of the truth or in degrees."""
    truth = rows[f"true_{target}"]
    size = pd.Series(np.abs(errors(target, truth.to_numpy(), rows[target].to_numpy())), rows.index)
    return size * np.degrees(1) if target == "wave_from" else 100 * size / truth


def _score(rows: pd.DataFrame, target: str) -> SeaStateScore:
    return score("", target, rows[f"true_{target}"].to_numpy(), rows[target].to_numpy())


def _maes(rows: pd.DataFrame) -> list[float]:
    """Return the mean absolute error [m, s, deg] in each target, or NaN."""
    return np.array([_score(rows, target).mae for target in TARGETS], float).tolist()


def _sweep_table(sweep: pd.DataFrame) -> TextTable:
    best = sweep.sort_values("validation_mae_m").groupby(["data", "epochs", "family"], as_index=False).first()
    best = best.sort_values(["data", "epochs", "validation_mae_m"], ascending=[False, False, True])
    rows = [
        (row["data"], row["architecture"], f"{row['epochs']:,}", f"{row['validation_mae_m']:.3f}")
        for _, row in best.iterrows()
    ]
    title = "Table 2: the best of each family, by its validation MAE in Hs"
    note = (
        "A name gives the family, the blocks, their width and the kernels. The best multi-cnn is the paper's network."
    )
    headings = ("phases", "network", "epochs", "MAE [m]")
    return TextTable(title=title, headings=headings, rows=rows, notes=[note], text_columns=2)


def _score_table(outcome: SeaStateOutcome, number: int, target: str) -> TextTable:
    def cells(rows: pd.DataFrame) -> Sequence[str]:
        s, digits = _score(rows, target), ".2f" if target == "wave_from" else ".3f"
        moments = (figure(value, digits) for value in (s.mean_error, s.std_error, s.mae))
        worst = figure(_sizes(rows, target).max() if s.windows else None, ".0f")
        return f"{s.windows:,}", *moments, figure(s.mape_percent, ".1f"), figure(s.r2, ".4f"), worst

    estimated = outcome.estimates[outcome.estimates["data"].isin(PHASES)].dropna(subset=target)
    groups = estimated.groupby(["data", "method", "training"], sort=False)
    worst = f"worst [{'deg' if target == 'wave_from' else '%'}]"
    title = f"Table {number}: {TARGETS[target]} on the test runs"
    headings = ("phases", "method", "training", "runs", "mean error", "std", "MAE", "MAPE [%]", "R2", worst)
    table = [(*map(str, names), *cells(rows)) for names, rows in groups]
    note = f"The paper gives an MAE of about {_PAPER_MAE[target]:g}."
    return TextTable(title=title, headings=headings, rows=table, notes=[note], text_columns=3)


def _reaches_the_paper(rows: pd.DataFrame) -> tuple[bool, str]:
    """Tell whether estimates are as good as the paper's in every measure, and give their figures."""
    (hs, tp, direction), r2 = _maes(rows), min(_score(rows, target).r2 or 0 for target in TARGETS)
    worst = max(_sizes(rows, target).max() for target in ("hs", "tp"))
    is_closer = all(mae < limit for mae, limit in zip((hs, tp, direction), _PAPER_MAE.values(), strict=True))
    figures = f"{hs:.3f} m, {tp:.3f} s, {direction:.1f} deg, R2 {r2:.3f}, worst {worst:.0f} %"
    return is_closer and r2 > _PAPER_R2 and worst < _PAPER_WORST, figures


def _findings(outcome: SeaStateOutcome, data: str) -> Iterator[tuple[str, bool, str]]:
    """Yield each of the paper's findings, whether it holds on a data set, and our figures."""
    sweep = outcome.sweep[outcome.sweep["data"] == data]
    maes = sweep.pivot_table("validation_mae_m", "epochs", "family", aggfunc="min")
    for finding, winners, losers in (
        ("Convolutions beat an MLP and an LSTM", list(FAMILIES[2:]), list(FAMILIES[:2])),
        ("Several kernels help", ["multi-cnn"], ["cnn"]),
        ("Residuals do not", ["multi-cnn"], ["residual-cnn"]),
    ):
        longest = maes[winners + losers].dropna().iloc[-1]
        better, worse = longest[winners].min(), longest[losers].min()
        yield finding, better <= worse, f"{better:.3f} m against {worse:.3f}, after {longest.name:,} epochs"
    rows = outcome.rows(data, PROPOSED)
    is_short = rows["true_tp"] < SHORT
    shares = [is_short[_sizes(rows, t).nlargest(max(round(_WORST * len(rows)), 1)).index].mean() for t in TARGETS]
    listed = ", ".join(f"{share:.0%}" for share in shares)
    figures = f"{listed} of the worst {_WORST:.0%}, and {is_short.mean():.0%} of all runs"
    yield "The worst errors lie at short periods", min(shares) > is_short.mean(), figures
    ours, baseline = _maes(rows)[0], min(_maes(outcome.rows(data, name))[0] for name in BASELINES)
    finding = "The paper's network is within a tenth of the baselines in Hs, or better"
    yield finding, ours <= 1.1 * baseline, f"{ours:.3f} m against {baseline:.3f}"
    yield "The paper's network reaches the paper's figures", *_reaches_the_paper(rows)
    yield f"Ours, {SPECTRAL}, beats the paper's figures", *_reaches_the_paper(outcome.rows(data, SPECTRAL))


def _open_question(outcome: SeaStateOutcome) -> TextTable:
    """Tabulate the errors in short seas, with and without low-frequency motion and an informative climate."""
    table = []
    for method in (PROPOSED, AVERAGE):
        for data in SHORT_SEA_DATA[::2] if method == AVERAGE else SHORT_SEA_DATA:
            rows = outcome.rows(data, method).query(f"true_tp < {SHORT}")
            hs, (_, tp, direction) = _sizes(rows, "hs").mean(), _maes(rows)
            table.append(
                (method, data, rows["training"].max(), f"{len(rows):,}", f"{hs:.1f}", f"{tp:.3f}", f"{direction:.1f}")
            )
    title = f"The open question: mean absolute errors for Tp under {SHORT:g} s"
    headings = ("method", "climate and motion", "training", "runs", "Hs [%]", "Tp [s]", "direction [deg]")
    note = (
        f"Each is trained anew, with shared phases. High-passed motion has nothing slower than {HIGH_PASS:g} s, "
        "so no low-frequency motion. In the uniform climate all variables are independent. A method that read just "
        "the climate would do no better there than the average, and one that needed drift would fail without it."
    )
    return TextTable(title=title, headings=headings, rows=table, notes=[note], text_columns=3)


def tables(outcome: SeaStateOutcome) -> list[TextTable]:
    """Make the table of the paper's findings, Tables 2 to 5, and with shared phases the table on the open question."""
    title, headings = "The paper's findings, on our data", ("phases", "finding", "verdict", "our figures")
    rows = [
        (data, text, VERDICTS[holds], ours) for data in outcome.phases for text, holds, ours in _findings(outcome, data)
    ]
    note = (
        "All data come from moorsense's own simulator, without sensor noise. Each network has one seed, so a "
        "difference of a tenth may be chance. The paper's figures are 0.04 m, 0.06 s, 1.5 deg, an R2 of 0.99, and "
        f"19 % at worst. Short periods are under {SHORT:g} s, and their shares are for Hs, Tp and direction."
    )
    findings = TextTable(title=title, headings=headings, rows=rows, notes=[note], text_columns=4)
    scored = (_score_table(outcome, number, target) for number, target in enumerate(TARGETS, 3))
    short_seas = [_open_question(outcome)] if "shared" in outcome.phases else []
    return [findings, _sweep_table(outcome.sweep), *scored, *short_seas]


def _scatter_plots(outcome: SeaStateOutcome, data: str, target: str) -> Iterator[tuple[str, Figure]]:
    """Plot the errors against the true Tp, and the estimates against the truth."""
    by_period, against_truth = [], []
    for method, colour in ((PROPOSED, COLOURS[1]), (SPECTRAL, COLOURS[0])):
        rows = outcome.rows(data, method)
        truth = rows[f"true_{target}"].to_numpy()
        estimate = truth + errors(target, truth, rows[target].to_numpy())  # a direction stays beside its truth
        by_period.append(points(rows["true_tp"].to_numpy(), _sizes(rows, target).to_numpy(), method, colour))
        against_truth.append(points(_shown(truth, target), _shown(estimate, target), method, colour))
    ends, unit = _shown([truth.min(), truth.max()], target), "deg" if target == "wave_from" else "%"
    against_truth.append(curve(ends, ends, "exact", GREY, width=1, dash="dash"))
    yield f"With {data} phases.", plot(by_period, x="True peak period [s]", y=f"Size of the error [{unit}]", height=320)
    yield f"With {data} phases.", plot(against_truth, x=f"True {TARGETS[target]}", y="Estimate", height=320)


def _loss_plot(outcome: SeaStateOutcome, data: str) -> tuple[str, Figure]:
    """Plot the least validation loss so far, which is that of the model that would be kept."""
    losses, traces = outcome.losses[(outcome.losses["data"] == data) & (outcome.losses["target"] == "hs")], []
    for method, colour in zip((PROPOSED, *RIVALS), COLOURS[1:], strict=False):
        if len(own := losses[losses["method"] == method]):
            traces.append(curve(own["epoch"].to_numpy(), own["validation"].cummin().to_numpy(), method, colour))
    return f"With {data} phases.", plot(traces, x="Epoch", y="Best validation MAE so far [m]", height=320)


def _sections(outcome: SeaStateOutcome) -> Iterator[Section]:
    climate, results = [], []
    for number, (target, label) in enumerate(TARGETS.items(), 6):
        name, shares = label.split(" [")[0], histogram(_shown(outcome.climate[target], target), GREY)
        climate.append((f"Figure {number}: {name}.", plot([shares], x=label.capitalize(), y="Share of runs [%]")))
        figures = [one for data in outcome.phases for one in _scatter_plots(outcome, data, target)]
        results.append((f"Figure {number + 4}: {name} on the test runs", True, figures))
    yield "The error in Hs over the length of training", True, [_loss_plot(outcome, data) for data in outcome.phases]
    yield "Figures 6 to 8: the climate", True, climate
    yield from results


def run_seastate_study(
    folder: Path | str,
    *,
    budget: str | SeaStateBudget = "standard",
    phases: Literal["both", "shared", "own"] = "both",
    scheduler: str | None = None,
    progress: Progress = silent,
) -> list[TextTable]:
    """Rerun the sea-state paper, which asks which network best reads the sea from an FPSO's motion.

    The same call resumes a study that was stopped. Without a scheduler it starts processes, so a script must call it
    under `if __name__ == "__main__"`.

    Parameters
    ----------
    folder : pathlib.Path or str
        Where to write report.html, sweep.csv, estimates.csv and losses.csv, and to keep the campaigns and networks.
    budget : {'quick', 'standard', 'paper'} or SeaStateBudget
        How much to simulate and train.
    phases : {'both', 'shared', 'own'}
        Whether all runs share one set of wave phases or each has its own. One kind alone takes about half the time.
    scheduler : str, optional
        The address of a Dask scheduler. The default is this computer's cores.
    progress : callable, optional
        It is called with the name of a job and the share of it that is done.

    Returns
    -------
    list of TextTable
        The report's tables, with the verdicts on the paper's claims first.
    """
    if phases not in ("both", *PHASES):
        raise InputError(f"the phases '{phases}' are not one of both, {', '.join(PHASES)}")
    kinds = PHASES if phases == "both" else (phases,)

    def results(chosen: SeaStateBudget) -> Results:
        outcome = seastate_runs.experiment(Path(folder), chosen, kinds, scheduler, progress)
        estimates = outcome.estimates[["data", "method", "training", "run"]].copy()
        for target in TARGETS:
            for column in (f"true_{target}", target):
                estimates[f"{column} [{quantity(target).file_unit}]"] = _shown(outcome.estimates[column], target)
        return tables(outcome), _sections(outcome), [outcome.sweep, estimates, outcome.losses]

    return _STUDY.run(Path(folder), budget, results)
