"""Which runs a campaign has: their weather, drafts and seeds, and the settings that they share."""

import math
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from moorsense.descriptions import Given
from moorsense.errors import InputError
from moorsense.ocean.climate import UNITS, campos
from moorsense.simulation.drift import DriftMethod
from moorsense.simulation.simulate import MAX_DURATION, MAX_ROWS, MooringModel

MAX_RUNS = 1_000_000
_CAMPOS_RUNS = 100
_BLOCK = 1000  # rows of `campos` at a time, so that a larger campaign begins with the runs of a smaller one
_Seconds = Annotated[float, Field(ge=1, le=MAX_DURATION)]


class CampaignOptions(Given):
    count: Annotated[int, Field(ge=1, le=MAX_RUNS)] | None = None
    """By default, every row of a table, or 100 of `campos`."""
    duration: _Seconds = 11_400
    keep: _Seconds | None = None
    """Store only this many seconds from the middle of each run."""
    step: Annotated[float, Field(ge=0.001, le=60)] | None = None
    """By default 1 s, or 0.2 s with dynamic lines."""
    mooring: MooringModel = "quasi-static"
    drift: DriftMethod | None = None
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    phases: Literal["own", "shared"] = "own"
    seas: Literal["all", "unimodal", "bimodal"] = "all"
    crests: Literal["spread", "long"] = "spread"
    weather: Literal["all", "waves"] = "all"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.interval <= (self.keep or self.duration) <= self.duration:
            raise ValueError("what is kept must be at least one step, and at most the duration")
        if self.duration / self.interval >= MAX_ROWS:
            raise ValueError(f"a run may have {MAX_ROWS:,} rows. Raise the step")
        return self

    @property
    def interval(self) -> float:
        return self.step or (0.2 if self.mooring == "dynamic" else 1.0)

    @property
    def kept_rows(self) -> range:
        rows = int(self.duration / self.interval + 1e-6) + 1
        kept = min(int(self.keep / self.interval + 1e-6), rows) if self.keep else rows
        return range((rows - kept) // 2, (rows - kept) // 2 + kept)


def _chosen(climate: pd.DataFrame, seas: str) -> pd.DataFrame:
    return climate if seas == "all" else climate[climate["swell_hs"].notna() == (seas == "bimodal")]


def plan_runs(climate: pd.DataFrame | None, drafts: list[float], options: CampaignOptions) -> pd.DataFrame:
    """A row for each run. With no climate they are drawn from `campos`. The drafts take turns."""
    for_weather, for_phases = np.random.default_rng(options.seed).spawn(2)
    if climate is None:
        count, blocks = options.count or _CAMPOS_RUNS, list[pd.DataFrame]()
        while sum(map(len, blocks)) < count:
            blocks.append(_chosen(campos(_BLOCK, for_weather), options.seas))
        runs = pd.concat(blocks).iloc[:count].assign(source_row=0)
    else:
        if (climate := _chosen(climate.reindex(columns=list(UNITS)), options.seas)).empty:
            raise InputError(f"the table has no {options.seas.replace('all', 'usable')} seas")
        if (count := options.count or len(climate)) > MAX_RUNS:
            raise InputError(f"the table has {count:,} rows and the limit is {MAX_RUNS:,} runs. Give --count")
        order = np.resize(for_weather.permutation(len(climate)), count) if options.count else np.arange(count)
        runs = climate.iloc[order].assign(source_row=climate.index[order].astype(np.int64))
    runs = runs.reset_index(drop=True).rename_axis("run")
    if options.crests == "long":
        runs[["spreading", "swell_spreading"]] = math.nan
    if options.weather == "waves":
        runs[["wind_speed", "wind_from", "current_speed", "current_to"]] = math.nan
    seeds = for_phases.integers(2**63, size=count if options.phases == "own" else 1)
    return runs.assign(draft=np.resize(drafts, count), seed=np.resize(seeds, count))
