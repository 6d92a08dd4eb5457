"""Score sea-state methods on a campaign, with the sea-state paper's measures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from moorsense.arrays import Floats
from moorsense.campaign.store import Campaign
from moorsense.errors import InputError
from moorsense.floater.description import Floater
from moorsense.floater.drafts import at_draft
from moorsense.ocean.climate import weather_of
from moorsense.ocean.spectra import jonswap_density
from moorsense.progress import Progress, silent
from moorsense.records.channels import quantity
from moorsense.seastate.prediction import METHODS, SeaStateEstimator
from moorsense.seastate.windows import WINDOW

TARGETS = ("hs", "tp", "wave_from")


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


def score(method: str, target: str, truth: Floats, estimate: Floats) -> SeaStateScore:
    """Of SI values, over those that were estimated. For directions, errors and the mean are taken on the circle."""
    kind, known = quantity(target), np.isfinite(estimate)
    truth, error = truth[known], (estimate - truth)[known]
    if is_angle := kind.si_unit == "rad":
        error, scatter = (np.angle(np.exp(1j * a)) for a in (error, truth - np.angle(np.exp(1j * truth).sum())))
    else:
        scatter = truth - truth.sum() / max(len(truth), 1)
    shown, has_some = error / kind.si_per_file_unit, len(error) > 0
    return SeaStateScore(
        method=method,
        target=target,
        unit=kind.file_unit,
        windows=len(error),
        mean_error=float(shown.mean()) if has_some else None,
        std_error=float(shown.std()) if has_some else None,
        mae=float(np.abs(shown).mean()) if has_some else None,
        mape_percent=float(100 * np.abs(error / truth).mean()) if has_some and not is_angle else None,
        r2=float(1 - error @ error / (scatter @ scatter)) if scatter @ scatter > 1e-18 else None,
    )


def _peak_system(run: "pd.Series[float]") -> tuple[float, float]:
    """Tp and direction of the wave system whose spectrum peaks highest."""
    seas = weather_of({str(name): value for name, value in run.items()})["waves"]
    sea = max(seas, key=lambda s: s.hs**2 * jonswap_density(np.array([math.tau / s.tp]), tp=s.tp, gamma=s.gamma)[0])
    return sea.tp, sea.wave_from


def compare_seastate(
    campaign: Campaign, floater: Floater, *, methods: Sequence[str] = (), progress: Progress = silent
) -> pd.DataFrame:
    """A row for each run and method, on the run's middle half hour: the estimates, `true_` values and `flag`.

    The true Hs is the window's own. Each run is estimated at its own draft.
    """
    if campaign.attrs["floater"] != floater.name:
        raise InputError(f"{campaign.path}: it was simulated with {campaign.attrs['floater']}, not {floater.name}")
    runs, rows = campaign.runs.query("state == 'done'"), []
    if runs.empty:
        raise InputError(f"{campaign.path}: it has no finished run")
    for draft, group in runs.groupby(runs["draft"].fillna(0)):
        afloat = at_draft(floater, float(str(draft))) if draft and floater.drafts else floater
        estimators = [SeaStateEstimator(afloat, method=method, progress=progress) for method in methods or METHODS]
        for number in group.index:
            record = campaign.record(number)
            middle = record["time"].values[[0, -1]].mean()
            record = record.sel(time=slice(middle - WINDOW / 2, middle + WINDOW / 2))
            truth = (4 * record["elevation"].std().item(), *_peak_system(group.loc[number]))
            labels = {"run": number} | {f"true_{name}": value for name, value in zip(TARGETS, truth, strict=True)}
            for estimator in estimators:
                (estimate,) = estimator.estimate(record)
                rows.append(labels | estimate.figures | {"method": estimator.method, "flag": ";".join(estimate.flags)})
            progress("Sea state", len(rows) / len(estimators) / len(runs))
    return pd.DataFrame(rows)


def seastate_scores(comparison: pd.DataFrame) -> list[SeaStateScore]:
    return [
        score(str(method), target, rows[f"true_{target}"].to_numpy(), rows[target].to_numpy())
        for target in TARGETS
        for method, rows in comparison.groupby("method", sort=False)
    ]
