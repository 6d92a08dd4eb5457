"""The counterparts of the sea-state paper's Figures 6 to 8 and 10 to 12."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from moorsense.arrays import Floats
from moorsense.report.figures import COLOURS, GREY, Figure, Section, curve, histogram, plot, points
from moorsense.seastate.model import SPECTRAL
from moorsense.seastate.scores import errors
from moorsense.studies.seastate_runs import PHASES, PROPOSED, Outcome
from moorsense.studies.seastate_tables import TARGETS, rows_of, sizes

_DRAWN = {PROPOSED: COLOURS[1], SPECTRAL: COLOURS[0]}


def _shown(values: "pd.Series[float] | Floats", target: str) -> Floats:
    return np.degrees(np.asarray(values)) if target == "wave_from" else np.asarray(values)


def _results(outcome: Outcome, data: str, target: str) -> Iterator[tuple[str, Figure]]:
    by_period, against_truth = [], []
    for method, colour in _DRAWN.items():
        rows = rows_of(outcome, data, method)
        truth = rows[f"true_{target}"].to_numpy()
        estimate = truth + errors(target, truth, rows[target].to_numpy())  # a direction stays beside its truth
        by_period.append(points(rows["true_tp"].to_numpy(), sizes(rows, target).to_numpy(), method, colour))
        against_truth.append(points(_shown(truth, target), _shown(estimate, target), method, colour))
    ends, unit = _shown(np.array([truth.min(), truth.max()]), target), "deg" if target == "wave_from" else "%"
    diagonal = curve(ends, ends, "exact", GREY, width=1, dash="dash")
    yield f"With {data} phases.", plot(by_period, x="True peak period [s]", y=f"Size of the error [{unit}]", height=320)
    yield (
        f"With {data} phases.",
        plot([*against_truth, diagonal], x=f"True {TARGETS[target]}", y="Estimate", height=320),
    )


def sections(outcome: Outcome) -> Iterator[Section]:
    climate = [
        (
            f"Figure {number}: {label.split(' [')[0]}.",
            plot(
                [histogram(_shown(outcome.climate[target], target), GREY)], x=label.capitalize(), y="Share of runs [%]"
            ),
        )
        for number, (target, label) in enumerate(TARGETS.items(), 6)
    ]
    yield "Figures 6 to 8: the climate", True, climate
    for number, (target, label) in enumerate(TARGETS.items(), 10):
        figures = [figure for data in PHASES for figure in _results(outcome, data, target)]
        yield f"Figure {number}: {label.split(' [')[0]} on the test runs", True, figures
