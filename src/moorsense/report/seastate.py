"""The page of `seastate predict`."""

from pathlib import Path

import numpy as np
import xarray as xr

from moorsense.records.writing import in_file_units
from moorsense.report.figures import COLOURS, Figure, curve, plot, rose
from moorsense.report.page import write_page
from moorsense.report.text_table import TextTable, figure

_FORMS = {"hs": ".2f", "tp": ".1f", "wave_from": ".0f", "wave_relative": ".0f"}
_DRAWN = 6  # directional spectra


def _when(row: xr.Dataset) -> str:
    if "timestamp" in row.coords:
        return f"{np.datetime_as_string(row['timestamp'].values, 'm')} {row['timestamp'].attrs.get('zone', '')}".strip()
    return f"{row['time'].item():.12g} s"


def seastate_table(result: xr.Dataset) -> TextTable:
    shown = in_file_units(result)
    shown = shown.assign(
        {name: shown[name].copy(data=shown[name].values.round() % 360) for name in ("wave_from", "wave_relative")}
    )
    rows = (shown.isel(time=i) for i in range(shown.sizes["time"]))
    return TextTable(
        title=f"Sea state by {result.method}",
        headings=("middle of the half hour", "flag", *(f"{name} [{shown[name].units}]" for name in _FORMS)),
        rows=[
            (
                _when(row),
                row["flag"].item(),
                *(figure(row[n].item() if row[n].notnull() else None, f) for n, f in _FORMS.items()),
            )
            for row in rows
        ],
        text_columns=2,
    )


def _spectrum(row: xr.Dataset) -> list[tuple[str, Figure]]:
    efth = row["efth"].sel(freq=slice(None, 3 / row["tp"].item()))
    density = efth.sum("dir").values * 360 / efth.sizes["dir"]
    caption = f"{_when(row)}: Hs {row['hs'].item():.2f} m, Tp {row['tp'].item():.1f} s. {row['flag'].item()}"
    by_frequency = plot(
        [curve(efth["freq"].values, density, "", COLOURS[0])], x="Frequency [Hz]", y="Density [m²/Hz]", height=360
    )
    return [
        (caption, by_frequency),
        (
            "Where the waves come from, with frequency [Hz] outwards.",
            rose(efth["freq"].values, efth["dir"].values, efth.values),
        ),
    ]


def write_seastate_report(result: xr.Dataset, path: Path | str) -> None:
    """From `predict_seastate` with `spectra`. The half hours with the highest waves have theirs drawn."""
    known = result.dropna("time", subset=["wave_from"])
    highest = known.isel(time=np.sort(np.argsort(-known["hs"].values)[:_DRAWN]))
    shown, markers = in_file_units(result), {"mode": "markers"}
    series = [
        plot(
            [curve(shown["time"].values, shown[name].values, name, COLOURS[0]) | markers],
            x="Time [s]",
            y=f"{name} [{shown[name].units}]",
            height=200,
        )
        for name in ("hs", "tp", "wave_from")
    ]
    write_page(
        "seastate.html",
        Path(path),
        source=result.attrs.get("source", "a record in memory"),
        series=series if result.sizes["time"] > _DRAWN else [],
        spectra=[_spectrum(highest.isel(time=i)) for i in range(highest.sizes["time"])],
        figures=seastate_table(result),
    )
