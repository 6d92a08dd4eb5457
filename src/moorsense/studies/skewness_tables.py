"""The tension paper's tables and claims, with our figures beside its own."""

from collections.abc import Iterator

import pandas as pd

from moorsense.report.text_table import TextTable
from moorsense.studies.skewness_runs import BOX_COX, LINES, PLAIN, SEA_STATES

PAPER_TABLE_5 = pd.DataFrame(
    [
        [9.285, 5.541, 5.937, 9.663],
        [23.318, 10.359, 11.557, 17.981],
        [49.219, 26.351, 24.313, 40.752],
        [44.055, 23.632, 21.157, 27.602],
    ],
    index=list(SEA_STATES),
    columns=LINES,
)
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
"""For line 1. E_max has the sign of the paper's eq. 15, which is the opposite of what its table prints."""
_ROWS = (
    *(("skewness", 2), ("skewness after Box-Cox", 2), ("E_max, lstm [%]", 1), ("E_max, lstm-boxcox [%]", 1)),
    *(("RMSE, lstm [kN]", 1), ("RMSE, lstm-boxcox [kN]", 1), ("improvement [%]", 0)),
)
_CELLS = "Each cell has our mean ± standard deviation over the seeds, then the paper's figure in brackets."
_SKEWED = 0.5


def by_seed(scores: pd.DataFrame, score: str, method: str, line: int = 1) -> pd.DataFrame:
    """A row for each seed and a column for each sea state."""
    rows = scores[(scores["method"] == method) & (scores["line"] == line)]
    return rows.pivot(index="seed", columns="sea_state", values=score)


def _row(label: str, ours: pd.DataFrame, paper: "pd.Series[float]", digits: int) -> list[str]:
    form = f"z.{digits}f"
    theirs = [f" ({value:{form}})" if pd.notna(value) else "" for value in paper]
    return [label, *(f"{ours[s].mean():{form}} ± {ours[s].std():{form}}{t}" for s, t in zip(ours, theirs, strict=True))]


def _claims(scores: pd.DataFrame) -> Iterator[tuple[str, bool | None, str]]:
    """Each claim, whether it holds on average in every sea state that it is made for, and our figures."""

    def listed(values: "pd.Series[float]", form: str) -> str:
        return ", ".join(format(value, f"z{form}") for value in values)

    before, after = (by_seed(scores, "skewness", method).mean() for method in (PLAIN, BOX_COX))
    yield "Skewness rises with the sea state", before.is_monotonic_increasing, listed(before, ".2f")
    yield "Box-Cox brings it to about 0.1 (under 0.2)", after.abs().max() < 0.2, listed(after, ".2f")
    for claim, limit, score, method, lines in (
        ("Without Box-Cox, E_max is within 6 % (worst of lines 1 to 4)", 6, "e_max_percent", PLAIN, LINES),
        ("With it, E_max of line 1 is within 1.5 %", 1.5, "e_max_percent", BOX_COX, (1,)),
        ("With it, RMSE of line 1 is under 25 kN", 25, "rmse_kN", BOX_COX, (1,)),
    ):
        worst = pd.concat([by_seed(scores, score, method, line).abs() for line in lines]).groupby("seed").max()
        runs = f"{(worst <= limit).sum().sum()} of {worst.size} runs"
        yield claim, worst.mean().max() <= limit, f"{listed(worst.mean(), '.1f')}; so in {runs}"
    gain = by_seed(scores, "improvement_percent", BOX_COX).mean()
    skewed = gain[before >= _SKEWED]
    yield (
        "It gains over 50 % where skewness is above 0.5",
        skewed.min() > 50 if len(skewed) else None,
        listed(gain, ".0f"),
    )


def tables(scores: pd.DataFrame) -> list[TextTable]:
    headings = [f"sea state {number}" for number in SEA_STATES]
    table_6 = [
        _row(label, by_seed(scores, *key), PAPER_TABLE_6[key], digits)
        for key, (label, digits) in zip(PAPER_TABLE_6.columns, _ROWS, strict=True)
    ]
    lowest, highest = (by_seed(scores, end, PLAIN).mean() for end in ("min_kN", "max_kN"))
    spans = zip(lowest, highest, (" (1800 to 2200)", "", "", " (1500 to 4000)"), strict=True)
    verdicts = {True: "holds", False: "does not hold", None: "not tested"}
    return [
        TextTable(
            title="The paper's claims, on our data",
            headings=("claim", "verdict", "our means in sea states 4 to 7"),
            rows=[(claim, verdicts[holds], figures) for claim, holds, figures in _claims(scores)],
            notes=["E_max is averaged by its size here. All our data come from moorsense's own simulator."],
            text_columns=3,
        ),
        TextTable(
            title="Table 5: RMSE of lstm [kN]",
            headings=("line", *headings),
            rows=[_row(str(line), by_seed(scores, "rmse_kN", PLAIN, line), PAPER_TABLE_5[line], 1) for line in LINES],
            notes=[_CELLS],
        ),
        TextTable(
            title="Table 6: line 1, without and with Box-Cox",
            headings=("score", *headings),
            rows=[["range [kN]", *(f"{low:.0f} to {high:.0f}{theirs}" for low, high, theirs in spans)], *table_6],
            notes=[_CELLS, "E_max is positive where the peak is under-predicted, so the paper's has its sign changed."],
        ),
    ]
