"""`study skewness`: the tension paper from start to finish, on our own simulator.

Its report has the counterparts of the paper's claims, its Tables 5 and 6, and its Figures 3 and 6 to 13.

References
----------
"The Effect of Data Skewness on the LSTM-Based Mooring Load Prediction Model".
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from moorsense.ocean.spectra import jonswap_shape
from moorsense.progress import Progress, silent
from moorsense.records.channels import quantity
from moorsense.records.summary import skewness
from moorsense.report.evaluation import line_series, loss_curves
from moorsense.report.figures import COLOURS, GREY, INK, Figure, Section, bars, curve, histogram, plot, time_curve
from moorsense.report.text_table import TextTable
from moorsense.studies import skewness_runs
from moorsense.studies.rerun import VERDICTS, Results, Study
from moorsense.studies.skewness_runs import (
    BOX_COX,
    LARGEST_GAIN,
    LINES,
    METHODS,
    PLAIN,
    RECIPES,
    SEA_STATES,
    SkewnessBudget,
    SkewnessRun,
)

PAPER_TABLE_5 = {
    1: [9.285, 23.318, 49.219, 44.055],
    2: [5.541, 10.359, 26.351, 23.632],
    3: [5.937, 11.557, 24.313, 21.157],
    4: [9.663, 17.981, 40.752, 27.602],
}
"""[kN]: the paper's RMSE of the plain LSTM on each line, in sea states 4 to 7."""
PAPER_TABLE_6 = pd.DataFrame(
    {
        ("skewness", PLAIN): [0.108, 0.666, 1.148, 1.274],
        ("skewness", BOX_COX): [None, None, None, 0.101],
        ("e_max_percent", PLAIN): [0.05, 3.16, 6.31, 2.31],
        ("e_max_percent", BOX_COX): [-0.02, 1.19, -1.15, -0.05],
        ("rmse_kN", PLAIN): [9.29, 23.32, 49.22, 44.05],
        ("rmse_kN", BOX_COX): [7.45, 9.71, 14.60, 20.72],
        ("improvement_percent", BOX_COX): [19.78, 58.37, 70.33, 52.96],
    },
    index=list(SEA_STATES),
)
"""The paper's scores on line 1. E_max has the sign of its eq. 15, which is the opposite of what its table prints."""
_ROWS = (
    *(("skewness", 2), ("skewness after Box-Cox", 2), ("E_max, lstm [%]", 1), ("E_max, lstm-boxcox [%]", 1)),
    *(("RMSE, lstm [kN]", 1), ("RMSE, lstm-boxcox [kN]", 1), ("improvement [%]", 0)),
)
"""The label and the number of decimals for each column of `PAPER_TABLE_6`."""
_SKEWED = 0.5
"""The skewness above which the paper claims a large gain from Box-Cox."""
_METHOD_COLOURS = dict(zip(METHODS, COLOURS[1:], strict=False))
_NAMES = [f"sea state {number}" for number in SEA_STATES]
BUDGETS = {
    "quick": SkewnessBudget(duration=3600, trained_until=2400, seeds=2, epochs=25, lengths=(1, 3), recipe_seeds=2),
    "standard": SkewnessBudget(),
    "paper": SkewnessBudget(),
}
"""`standard` and `paper` both follow the paper in full."""
_STUDY = Study(
    budgets=BUDGETS, template="skewness.html", title="Does Box-Cox help", data_files=["scores.csv", "training.csv"]
)


def by_seed(scores: pd.DataFrame, score: str, method: str, line: int = 1) -> pd.DataFrame:
    """Return one score with a row for each seed and a column for each sea state."""
    rows = scores[(scores["method"] == method) & (scores["line"] == line)]
    return rows.pivot(index="seed", columns="sea_state", values=score)


def _row(label: str, ours: pd.DataFrame, paper: Iterable[float], digits: int) -> list[str]:
    """Format our mean and standard deviation in each sea state, with the paper's figure in brackets."""
    form = f"z.{digits}f"
    theirs = [f" ({value:{form}})" if pd.notna(value) else "" for value in paper]
    return [label, *(f"{ours[s].mean():{form}} ± {ours[s].std():{form}}{t}" for s, t in zip(ours, theirs, strict=True))]


def _claims(scores: pd.DataFrame) -> Iterator[tuple[str, bool | None, str]]:
    """Yield each claim, whether it holds on average in every sea state that it is made for, and our figures."""

    def listed(values: "pd.Series[float]", form: str) -> str:
        return ", ".join(format(value, f"z{form}") for value in values)

    before, after = (by_seed(scores, "skewness", method).mean() for method in (PLAIN, BOX_COX))
    yield "Skewness rises with the sea state", before.is_monotonic_increasing, listed(before, ".2f")
    yield "Box-Cox brings skewness to about 0.1 (under 0.2)", after.abs().max() < 0.2, listed(after, ".2f")
    for claim, limit, score, method, lines in (
        ("Without Box-Cox, E_max is within 6 % (worst of lines 1 to 4)", 6, "e_max_percent", PLAIN, LINES),
        ("With Box-Cox, E_max of line 1 is within 1.5 %", 1.5, "e_max_percent", BOX_COX, (1,)),
        ("With Box-Cox, RMSE of line 1 is under 25 kN", 25, "rmse_kN", BOX_COX, (1,)),
    ):
        worst = pd.concat([by_seed(scores, score, method, line).abs() for line in lines]).groupby("seed").max()
        runs = f"{(worst <= limit).sum().sum()} of {worst.size} runs"
        yield claim, worst.mean().max() <= limit, f"{listed(worst.mean(), '.1f')}; so in {runs}"
    gain = by_seed(scores, "improvement_percent", BOX_COX).mean()
    holds = gain[before >= _SKEWED].min() > 50 if (before >= _SKEWED).any() else None
    yield "Box-Cox gains over 50 % where skewness is above 0.5", holds, listed(gain, ".0f")


def tables(scores: pd.DataFrame) -> list[TextTable]:
    """Make the table of the paper's claims, and Tables 5 and 6, from the scores of all runs."""
    cells = "Each cell has our mean ± standard deviation over the seeds, then the paper's figure in brackets."
    title, headings = "The paper's claims, on our data", ("claim", "verdict", "our means in sea states 4 to 7")
    verdicts = [(claim, VERDICTS[holds], figures) for claim, holds, figures in _claims(scores)]
    notes = ["E_max is averaged by its size here. All our data come from moorsense's own simulator."]
    claims = TextTable(title=title, headings=headings, rows=verdicts, notes=notes, text_columns=3)
    rows = [_row(str(line), by_seed(scores, "rmse_kN", PLAIN, line), PAPER_TABLE_5[line], 1) for line in LINES]
    table_5 = TextTable(title="Table 5: RMSE of lstm [kN]", headings=("line", *_NAMES), rows=rows, notes=[cells])
    lowest, highest = (by_seed(scores, end, PLAIN).mean() for end in ("min_kN", "max_kN"))
    spans = zip(lowest, highest, (" (1800 to 2200)", "", "", " (1500 to 4000)"), strict=True)
    rows = [["range [kN]", *(f"{low:.0f} to {high:.0f}{theirs}" for low, high, theirs in spans)]]
    for key, (label, digits) in zip(PAPER_TABLE_6.columns, _ROWS, strict=True):
        rows.append(_row(label, by_seed(scores, *key), PAPER_TABLE_6[key], digits))
    title = "Table 6: line 1, without and with Box-Cox"
    notes = [cells, "E_max is positive where the peak is under-predicted, so the paper's has its sign changed."]
    return [claims, table_5, TextTable(title=title, headings=("score", *_NAMES), rows=rows, notes=notes)]


def training_table(scores: pd.DataFrame) -> TextTable:
    """Tabulate both networks' errors on line 1, and the gain from Box-Cox, for each way and length of training."""
    first, rows = scores[scores["line"] == 1], []
    for recipe, own in first.groupby("recipe", sort=False):
        cells = []
        for _, trained in own.groupby("epochs"):
            rmse = trained.groupby("method")["rmse_kN"].mean()
            gain = trained.loc[trained["method"] == BOX_COX, "improvement_percent"]
            cells.append(f"{rmse[PLAIN]:.0f} to {rmse[BOX_COX]:.0f}, {gain.mean():z.0f} ± {gain.std():.0f} %")
        rows.append((str(recipe), *cells))
    title = f"When does Box-Cox gain? Line 1 in sea state {LARGEST_GAIN}"
    headings = ("training", *(f"{epochs} epochs" for epochs in sorted(set(first["epochs"]))))
    note = (
        "Each cell has the mean RMSE [kN] without and with Box-Cox, then the mean ± standard deviation of the gain "
        "over the seeds. The paper has 49 to 15, 70 %. An epoch is 100 batches."
    )
    return TextTable(title=title, headings=headings, rows=rows, notes=[note])


def _training_plot(scores: pd.DataFrame) -> tuple[str, Figure]:
    rmse, traces = scores[scores["line"] == 1].groupby(["recipe", "method", "epochs"])["rmse_kN"].mean(), []
    ours, *_, papers = RECIPES
    for recipe, dash in ((ours, "solid"), (papers, "dash")):
        for method, colour in _METHOD_COLOURS.items():
            own = rmse[recipe, method]
            traces.append(curve(own.index.to_numpy(), own.to_numpy(), f"{method}, {recipe}", colour, dash=dash))
    figure = plot(traces, x="Epochs", y="RMSE of line 1 [kN]", height=340, y_axis={"rangemode": "tozero"})
    return f"Sea state {LARGEST_GAIN}, with moorsense's training and with the paper's alone.", figure


def _spectra() -> Figure:
    frequency, traces = np.linspace(0.2, 2, 361), []
    for name, sea, colour in zip(_NAMES, SEA_STATES.values(), COLOURS, strict=False):
        shape = jonswap_shape(frequency, tp=sea.tp, gamma=sea.gamma)
        traces.append(curve(frequency, sea.hs**2 / 16 * shape / np.trapezoid(shape, frequency), name, colour))
    return plot(traces, x="Frequency [rad/s]", y="Density [m² s/rad]")


def _channel(run: SkewnessRun, name: str) -> tuple[str, Figure]:
    kind, part = quantity(name), run.record.sel(time=slice(0, 1000))
    trace = time_curve(part["time"].values, part[name].values / kind.si_per_file_unit, name, INK, width=1)
    return "", plot([trace], x="Time [s]", y=f"{name} [{kind.file_unit}]", height=200)


def _distribution(run: SkewnessRun, method: str) -> tuple[str, Figure]:
    tension, scaling = run.record["tension_1"].values, run.evaluation.networks[method].manifest.outputs["tension_1"]
    values, label, after = tension / 1e3, "Tension of line 1 [kN]", ""
    if method == BOX_COX:
        values, label = scaling.forward(tension), "Transformed tension"
        after = f", after Box-Cox with λ = {scaling.exponent:.2f}"
    paper = PAPER_TABLE_6["skewness", method][run.sea_state]
    caption = f"Sea state {run.sea_state}{after}: skewness {skewness(values):z.2f} (the paper: {paper:.2f})."
    return caption, plot([histogram(values, GREY)], x=label, y="Share of rows [%]", height=220)


def _series(run: SkewnessRun, methods: Sequence[str], seconds: float) -> tuple[str, Figure]:
    line = run.evaluation.lines[0]
    start = np.clip(line.time[line.reference.argmax()] - seconds / 2, line.time[0], line.time[-1] - seconds)
    rows, colours = (line.time >= start) & (line.time <= start + seconds), {m: _METHOD_COLOURS[m] for m in methods}
    caption = f"Sea state {run.sea_state}: {seconds:,.0f} s around the highest tension of the test."
    return caption, line_series(line, rows, colours, reference_width=3 if seconds < 100 else 2)


def _seed_bars(scores: pd.DataFrame, name: str, colour: str) -> dict[str, Any]:
    """Draw the mean size of a score from `by_seed` in each sea state, with its standard deviation."""
    return bars(_NAMES, scores.abs().mean().to_numpy(), name, colour, spread=scores.abs().std().to_numpy())


def _errors(scores: pd.DataFrame, score: str, label: str) -> tuple[str, Figure]:
    traces = []
    for method, colour in _METHOD_COLOURS.items():
        paper = PAPER_TABLE_6[score, method].abs().to_numpy()
        traces.append(_seed_bars(by_seed(scores, score, method), method, colour))
        traces.append(bars(_NAMES, paper, f"{method}, the paper", colour, hatched=True))
    return "", plot(traces, x="", y=label, height=320)


def _sections(runs: Sequence[SkewnessRun], scores: pd.DataFrame) -> Iterator[Section]:
    """Yield the figures. Time series and distributions are those of the first seed."""
    first = [run for run in runs if run.seed == 0]
    storm, peaks = first[-1], {line: by_seed(scores, "e_max_percent", PLAIN, line) for line in LINES}
    by_line = [_seed_bars(peaks[line], f"line {line}", colour) for line, colour in zip(LINES, COLOURS, strict=False)]
    losses = loss_curves(storm.evaluation.networks, _METHOD_COLOURS)
    channels = ("elevation", "surge", "heave", "pitch", "tension_1", "tension_4")
    errors = [_errors(scores, "e_max_percent", "Size of E_max [%]"), _errors(scores, "rmse_kN", "RMSE [kN]")]
    yield "Figure 3: loss in training", False, [("Sea state 7.", losses)]
    yield "Figure 6: the wave spectra", False, [("JONSWAP with γ = 2.3.", _spectra())]  # noqa: RUF001
    yield "Figure 7: motion and tension in sea state 7", True, [_channel(storm, name) for name in channels]
    yield "Figure 8: the distribution of tension", True, [_distribution(run, PLAIN) for run in first]
    yield "Figure 9: lstm on line 1", False, [_series(run, [PLAIN], 1000) for run in first]
    caption = "Mean and standard deviation over the seeds. The paper's are within about 6 %."
    yield "Figure 10: E_max of lstm", False, [(caption, plot(by_line, x="", y="Size of E_max [%]"))]
    yield "Figure 11: before and after Box-Cox", True, [_distribution(storm, method) for method in (PLAIN, BOX_COX)]
    yield "Figure 12: both networks on line 1", True, [_series(run, METHODS, s) for run in first for s in (300, 30)]
    yield "Figure 13: their errors on line 1", True, errors


def run_skewness_study(
    folder: Path | str, *, budget: str | SkewnessBudget = "standard", progress: Progress = silent
) -> list[TextTable]:
    """Rerun the tension paper, which asks whether Box-Cox preprocessing helps an LSTM on skewed mooring loads.

    It starts a process for each core, so a script must call it under `if __name__ == "__main__"`.

    Parameters
    ----------
    folder : pathlib.Path or str
        Where to write report.html, scores.csv and training.csv.
    budget : {'quick', 'standard', 'paper'} or SkewnessBudget
        How much to simulate and train.
    progress : callable, optional
        It is called with the name of a job and the share of it that is done.

    Returns
    -------
    list of TextTable
        The report's tables, with the verdicts on the paper's claims first.
    """

    def results(chosen: SkewnessBudget) -> Results:
        runs, training = skewness_runs.experiment(chosen, progress)
        scores = pd.concat([run.scores() for run in runs], ignore_index=True)
        lengths: Section = ("The error over the length of training", False, [_training_plot(training)])
        return [*tables(scores), training_table(training)], [lengths, *_sections(runs, scores)], [scores, training]

    return _STUDY.run(Path(folder), budget, results)
