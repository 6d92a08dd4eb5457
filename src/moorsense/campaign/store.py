"""A campaign on disk: a Zarr store that xarray opens. docs/campaigns.md describes its layout."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
import zarr

from moorsense.arrays import Floats
from moorsense.errors import InputError, argument, concerning
from moorsense.files import intact
from moorsense.ocean.climate import UNITS
from moorsense.outputs import filled_whole, writing
from moorsense.records.channels import quantity
from moorsense.records.record import make_record
from moorsense.sensors.level_tables import with_levels

FORMAT_VERSION = 1
"""The version of the store's layout that is read and written."""
_METADATA = "zarr.json"
"""The file that makes a folder a Zarr store."""
_STATES = ("waiting", "done", "failed")
"""The states of a run, in the order of their stored codes."""
_WAITING, _DONE, _FAILED = range(3)
_RUNS_PER_CHUNK = 256
"""The runs in a chunk of the arrays that each run updates. This project's own choice, to keep each write small."""
_MAX_TENSION_ROWS = 5_000_000
"""The most rows that `tension_records` loads. This project's own limit, to bound memory and time."""


def is_campaign(path: Path) -> bool:
    """Tell whether a path is a Zarr store, as a campaign is."""
    return (path / _METADATA).is_file()


class Campaign:
    """An open campaign store. Only the process that drives the runs writes to it.

    Attributes
    ----------
    path : Path
        The store's folder.
    runs : pandas.DataFrame
        The conditions and the state of each run.
    channels : list of str
        The channels of each run's record.
    attrs : mapping
        The floater's name, its heading [rad], and the options.
    """

    def __init__(self, path: Path, *, writable: bool = False) -> None:
        self.path = path
        with concerning(path), intact("part of a campaign"):
            self._group: Any = zarr.open_group(path, mode="r+" if writable else "r") if is_campaign(path) else None
            if self._group is None or "moorsense_campaign" not in self._group.attrs:
                raise InputError("the folder is not a campaign")
            self.attrs: Mapping[str, Any] = dict(self._group.attrs)
            if (version := self.attrs["moorsense_campaign"]) != FORMAT_VERSION:
                raise InputError(f"the campaign has format {version}, not {FORMAT_VERSION}. Upgrade moorsense")
            self._arrays: dict[str, Any] = dict(self._group.arrays())
            self._time, self.channels = self._arrays["time"][:], list(self._arrays["channel"][:])

    @classmethod
    def create(
        cls, path: Path, runs: pd.DataFrame, *, time: Floats, channels: Sequence[str], attrs: Mapping[str, Any]
    ) -> "Campaign":
        """Create a store for `runs` at the times [s], with every run waiting. It appears whole or not at all."""
        with filled_whole(path, last=_METADATA) as draft:
            group: Any = zarr.create_group(draft, attributes={"moorsense_campaign": FORMAT_VERSION, **attrs})

            def add(name: str, values: Any, dimension: str = "run", **attributes: Any) -> None:
                dtype = str if values.dtype.kind == "U" else values.dtype
                chunk = _RUNS_PER_CHUNK if name in ("state", "note", "realised_hs") else len(values)
                layout = {"shape": values.shape, "chunks": (chunk,), "dimension_names": [dimension]}
                group.create_array(name, dtype=dtype, attributes=attributes, **layout)[:] = values

            for name, column in runs.items():
                unit = (UNITS | {"draft": "m"}).get(str(name))
                add(str(name), column.to_numpy(), **({"units": unit} if unit else {}))
            add("time", time, "time", units="s")
            add("channel", np.array(channels), "channel")
            add("state", np.zeros(len(runs), np.int8), flag_values=[0, 1, 2], flag_meanings=" ".join(_STATES))
            add("note", np.full(len(runs), ""))
            add("realised_hs", np.full(len(runs), np.nan), units="m")
            shape = len(runs), len(channels), len(time)
            layout = {"shape": shape, "chunks": (1, *shape[1:]), "dimension_names": ["run", "channel", "time"]}
            units = {"channel_units": [quantity(name).si_unit for name in channels]}
            group.create_array("series", dtype="float32", fill_value=np.nan, attributes=units, **layout)
        return cls(path, writable=True)

    @property
    def runs(self) -> pd.DataFrame:
        """Return a row for each run, in SI units: its conditions, draft, seed, `state`, `realised_hs` and `note`."""
        with concerning(self.path), intact("part of a campaign"):
            names = [name for name, array in self._arrays.items() if array.metadata.dimension_names == ("run",)]
            table = pd.DataFrame({name: self._arrays[name][:].tolist() for name in sorted(names)}).rename_axis("run")
            return table.assign(state=np.array(_STATES)[table["state"]])

    def record(self, run: int) -> xr.Dataset:
        """Return the record of a finished run, by its number from 0, in SI units."""
        with concerning(self.path), intact("part of a campaign"):
            if not 0 <= run < self._arrays["state"].shape[0] or self._arrays["state"][run] != _DONE:
                raise InputError(f"the campaign has no finished run {run}")
            series = self._arrays["series"][run].astype(float)
            if not np.isfinite(series).all():
                raise ValueError(f"run {run} has lost its data")
        channels = dict(zip(self.channels, series, strict=True))
        origin = {"simulated": self.attrs["floater"], "mooring": self.attrs["options"]["mooring"]}
        return make_record(self._time, channels, source=f"{self.path} run {run}", **origin)

    def tension_records(self) -> list[xr.Dataset]:
        """Return the records of all finished runs with their drafts, to fit or score a tension model on."""
        runs = self.runs.query("state == 'done'")
        with concerning(self.path):
            if self.attrs["options"]["mooring"] != "dynamic":
                raise InputError(
                    "the lines are quasi-static, and their tension lacks the dynamics that a model must learn. "
                    f"Run a campaign with {argument('mooring', 'dynamic')}"
                )
            rows = len(runs) * len(self._time)
            if not 0 < rows <= _MAX_TENSION_ROWS:
                raise InputError(f"the finished runs have {rows:,} rows, and tension takes 1 to {_MAX_TENSION_ROWS:,}")
        drafts = runs["draft"].astype(object).where(runs["draft"] > 0, None)
        return [with_levels(self.record(run), draft=draft) for run, draft in zip(runs.index, drafts, strict=True)]

    def save(self, run: int, series: Floats | None, note: str) -> None:
        """Store a run's series (channels, time) in SI units, or mark the run as failed if there are none.

        Its state is written last, so that a kill leaves it waiting.
        """
        with writing(self.path):
            if series is not None:
                self._arrays["series"][run] = series
                self._arrays["realised_hs"][run] = 4 * series[self.channels.index("elevation")].std(dtype=float)
            self._arrays["note"][run : run + 1] = np.array([note])
            self._arrays["state"][run] = _FAILED if series is None else _DONE


def open_campaign(path: Path | str) -> Campaign:
    """Open a campaign for reading.

    Parameters
    ----------
    path : Path or str
        The folder that `run_campaign` wrote.

    Returns
    -------
    Campaign
        The store, with the table `runs` and a `record(n)` for each finished run.
    """
    return Campaign(Path(path))
