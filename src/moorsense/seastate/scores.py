"""The sea-state paper's measures, and how often a band holds the truth."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from moorsense.arrays import Floats
from moorsense.records.channels import quantity

PERIODS = (0, 6, 8, 10, 12, math.inf)
"""[s]: the edges of the classes that errors are also given in."""


@dataclass(frozen=True, kw_only=True)
class SeaStateScore:
    """The error is the estimate less the truth, in m, s or deg. None stands for what is undefined."""

    method: str
    target: str
    unit: str
    windows: int
    mean_error: float | None
    std_error: float | None
    mae: float | None
    mape_percent: float | None
    r2: float | None
    coverage_percent: float | None = None
    """Of the windows whose band holds the truth."""


def errors(target: str, truth: Floats, estimate: Floats) -> Floats:
    """In SI, and the short way round for a direction."""
    return np.angle(np.exp(1j * (estimate - truth))) if quantity(target).si_unit == "rad" else estimate - truth


def score(method: str, target: str, truth: Floats, estimate: Floats, band: Sequence[Floats] = ()) -> SeaStateScore:
    """Of SI values, where both are known. For directions, errors and the mean are taken on the circle."""
    kind, known = quantity(target), np.isfinite(estimate + truth)
    error, truth, is_angle = errors(target, truth, estimate)[known], truth[known], kind.si_unit == "rad"
    middle = np.angle(np.exp(1j * truth).sum()) if is_angle else truth.sum() / max(len(truth), 1)
    scatter, shown, has_some = errors(target, middle + 0 * truth, truth), error / kind.si_per_file_unit, len(error) > 0
    low, high = (end[known] for end in band or (estimate * np.nan,) * 2)
    held = (truth - low) % math.tau <= (high - low) % math.tau if is_angle else (low <= truth) & (truth <= high)
    return SeaStateScore(
        method=method,
        target=target,
        unit=kind.file_unit,
        windows=len(error),
        mean_error=float(shown.mean()) if has_some else None,
        std_error=float(shown.std()) if has_some else None,
        mae=float(np.abs(shown).mean()) if has_some else None,
        mape_percent=float(100 * np.abs(error / truth).mean()) if has_some and not is_angle and truth.all() else None,
        r2=float(1 - error @ error / (scatter @ scatter)) if scatter @ scatter > 1e-18 else None,
        coverage_percent=float(100 * held[np.isfinite(low)].mean()) if np.isfinite(low).any() else None,
    )


def _is_known(rows: pd.DataFrame, target: str) -> bool:
    return bool(rows.reindex(columns=[target, f"true_{target}"]).notna().all(axis="columns").any())


def seastate_scores(comparison: pd.DataFrame, targets: Sequence[str] = ()) -> list[SeaStateScore]:
    """By default for Hs, Tp and direction: `wave_relative` for a method that has no bearings to compare."""
    scores = []
    for wanted in targets or ("hs", "tp", "wave_from"):
        for method, rows in comparison.groupby("method", sort=False):
            is_relative = wanted == "wave_from" and not _is_known(rows, wanted) and _is_known(rows, "wave_relative")
            target = "wave_relative" if is_relative else wanted
            columns = rows.reindex(columns=[f"true_{target}", target, f"{target}_low", f"{target}_high"])
            truth, estimate, *band = columns.to_numpy(float).T
            scores.append(score(str(method), target, truth, estimate, band))
    return scores


def scores_by_period(comparison: pd.DataFrame) -> dict[str, list[SeaStateScore]]:
    """For each class of true Tp that has windows, under a name such as '6 to 8 s'."""
    names = [f"{low:g} to {high:g} s" for low, high in pairwise(PERIODS[1:-1])]
    names = [f"under {PERIODS[1]:g} s", *names, f"{PERIODS[-2]:g} s or more"]
    classes = pd.cut(comparison["true_tp"], PERIODS, right=False, labels=names)
    return {str(name): seastate_scores(rows) for name, rows in comparison.groupby(classes, observed=True)}


def flag_counts(comparison: pd.DataFrame) -> dict[str, dict[str, int]]:
    """For each method, how many windows have each flag."""
    by_method = comparison.groupby("method", sort=False)["flag"]
    return {str(method): dict(Counter(f for row in rows for f in row.split(";") if f)) for method, rows in by_method}
