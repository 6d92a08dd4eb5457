"""Pair windows of motion with their true sea states, from a campaign or from records with labels."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from moorsense.campaign.store import Campaign
from moorsense.errors import InputError, argument, concerning
from moorsense.estimation.records import estimate_any_motions
from moorsense.floater.description import Floater
from moorsense.progress import Progress
from moorsense.records.record import name_of, timestamps_at
from moorsense.seastate.datasets.half_hours import HalfHours, fingerprint, half_hour
from moorsense.seastate.datasets.labels import Labels
from moorsense.seastate.datasets.truth import Systems, labels_of
from moorsense.seastate.directional import convert_direction
from moorsense.seastate.windows import WINDOW, Window, at_face_value, recorded_modes, windows

MAX_WINDOWS = 50_000
"""The most half hours to fit on. This project's own choice: their motion takes about 2 GB of memory."""
FEWEST_WINDOWS = 100
"""The fewest half hours to fit on. This project's own choice, which leaves ten for the test."""
SHARES = (0.7, 0.2, 0.1)
"""The shares for training, validation and the test, as in the sea-state paper."""
_FEWEST_GROUPS = 30
"""With fewer runs or records than this, the split is by time. This project's own choice."""


@dataclass(frozen=True, kw_only=True)
class LabelledWindow:
    """A window of motion, with its true sea state."""

    window: Window
    truth: Mapping[Any, Any]
    """In SI by column name, with NaN for what is not known. `run` numbers the run or record."""


def campaign_cases(
    campaign: Campaign, progress: Progress, *, middle_only: bool = True, only: Sequence[int] | None = None
) -> Iterator[LabelledWindow]:
    """Yield the middle half hour of each finished run or, without `middle_only`, all the whole ones around it too.

    `only` lists the runs to take. The true Hs is the half hour's own, and `nominal_hs` the one that its run was given.
    """
    runs, heading = campaign.runs.query("state == 'done'"), campaign.attrs["heading_rad"]
    runs = runs if only is None else runs.loc[list(only)]
    if runs.empty:
        raise InputError(f"{campaign.path}: the campaign has no finished run. Resume it first")
    nominal = np.hypot(runs["hs"].to_numpy(), runs["swell_hs"].fillna(0).to_numpy())
    labels = labels_of(Systems.of_climate(runs, np.full(len(runs), heading)), nominal)
    labels = labels.assign(run=runs.index, draft=runs["draft"].to_numpy(), nominal_hs=nominal)
    relative = [name for name in labels.columns if "relative" in name]
    for done, row in enumerate(labels.to_dict("records"), 1):
        record = campaign.record(row["run"])
        time, elevation = record["time"].values, record["elevation"].values
        middle = (time[0] + time[-1]) / 2
        reach = WINDOW * (0.5 + (0 if middle_only else max((time[-1] - middle) / WINDOW - 0.499, 0) // 1))
        bearings = {name.replace("relative", "from"): convert_direction(row[name], heading) for name in relative}
        with concerning(campaign.path):
            estimate = estimate_any_motions(record.isel(time=np.abs(time - middle) <= reach), None)
            for window in windows(at_face_value(estimate), range(6)):
                hs = 4 * elevation[np.abs(time - window.middle) <= WINDOW / 2].std()
                from_bow = {name: (row[name] - window.mean_yaw) % math.tau for name in relative}
                truth = row | bearings | from_bow | {"hs": hs}
                yield LabelledWindow(window=replace(window, draft=row["draft"]), truth=truth)
        progress(f"Reading {campaign.path.name}", done / len(runs))


def _truth(label: "pd.Series[Any]", heading: float) -> dict[Any, Any]:
    """Return a label's figures, with each direction in both forms as far as the bow's `heading` [rad] is known."""
    truth = label.drop(["record", "time", "clock", "timestamp"], errors="ignore").to_dict()
    for name in [name for name in label.index if name.endswith("_from")]:
        relative = name.replace("from", "relative")
        if math.isnan(truth[name]):
            truth[name] = convert_direction(truth.get(relative, math.nan), heading)
        elif not math.isnan(heading):
            truth[relative] = convert_direction(truth[name], heading)
    return truth


def labelled_cases(
    records: Iterable[xr.Dataset], labels: Labels, floater: Floater | None, heading: float | None
) -> Iterator[LabelledWindow]:
    """Yield each half hour of the records that has a label. `heading` [rad] is the bow's at nil yaw."""
    owners: dict[str, str] = {}
    for number, record in enumerate(records):
        with concerning(f"{name_of(record)} and {labels.source}"):
            own = labels.of_record(record, owners)
        with concerning(name_of(record)):
            estimate = estimate_any_motions(record, floater)
            estimate = estimate if floater and floater.raos != "surface" else at_face_value(estimate)
            for window in windows(estimate, recorded_modes(estimate), floater.sensors if floater else None):
                label = own.nearest(window.middle)
                if label is not None:
                    truth = _truth(label, math.nan if heading is None else heading - window.mean_yaw) | {"run": number}
                    for name, stamps in timestamps_at(record, np.array([window.middle])).items():
                        truth[name] = stamps.values[0]
                    yield LabelledWindow(window=window, truth=truth)


@dataclass(frozen=True, kw_only=True)
class Examples:
    """Half hours as the networks take them, with their true sea states."""

    windows: HalfHours
    labels: pd.DataFrame
    """A row for each half hour: its true sea state in SI, and its `fingerprint`."""

    @classmethod
    def of(cls, cases: Iterable[LabelledWindow]) -> Self:
        """Collect the usable windows, each once, and in the order of their timestamps if all have one."""
        found: dict[tuple[str, object], tuple[HalfHours, Mapping[str, Any]]] = {}
        for case in (case for case in cases if case.window.is_usable):
            key = fingerprint(case.window), case.truth.get("nominal_hs")
            found.setdefault(key, (half_hour(case.window), {**case.truth, "draft": case.window.draft}))
            if len(found) > MAX_WINDOWS:
                raise InputError(f"the data have more than the limit of {MAX_WINDOWS:,} half hours. Give fewer")
        if not found:
            raise InputError("no half hour has both usable motion and a label")
        parts, truths = zip(*found.values(), strict=True)
        labels = pd.DataFrame(truths).assign(fingerprint=[name for name, _ in found])
        examples = cls(windows=HalfHours.joined(parts), labels=labels)
        is_dated = "timestamp" in labels and labels["timestamp"].notna().all()
        return examples[labels["timestamp"].argsort(kind="stable").to_numpy()] if is_dated else examples

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Join sets of examples end to end."""
        labels = pd.concat([part.labels for part in parts], ignore_index=True)
        return cls(windows=HalfHours.joined([part.windows for part in parts]), labels=labels)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(windows=self.windows[rows], labels=self.labels.iloc[rows].reset_index(drop=True))

    def split(self) -> Sequence[Self]:
        """Split into training, validation and test parts, in order. Of many runs or records, each stays in one part."""
        if len(self) < FEWEST_WINDOWS:
            raise InputError(
                f"there are {len(self)} usable half hours with labels, and fitting needs {FEWEST_WINDOWS}. "
                f"Thousands do much better. With {argument('floater')}, spectral also learns from its RAOs"
            )
        cuts = np.round(len(self) * np.cumsum(SHARES[:2])).astype(np.int64)
        starts = np.flatnonzero(self.labels["run"].diff() != 0)
        whole = starts[np.abs(starts[:, np.newaxis] - cuts).argmin(axis=0)]
        if len(starts) >= _FEWEST_GROUPS and np.abs(whole - cuts).max() < len(self) / _FEWEST_GROUPS:
            cuts = whole
        return [self[first:last] for first, last in pairwise((0, *cuts, len(self)))]
