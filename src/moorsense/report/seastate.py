"""The tables of the sea-state commands, and the page of `seastate predict`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import xarray as xr

from moorsense.records.writing import in_file_units
from moorsense.report.figures import COLOURS, Figure, curve, plot, points, rose
from moorsense.report.page import write_page
from moorsense.report.text_table import TextTable, figure
from moorsense.seastate.scores import SeaStateScore

_FORMS = {"hs": ".2f", "tp": ".1f", "wave_from": ".0f", "wave_relative": ".0f"}
_DRAWN = 6  # directional spectra


def _when(row: xr.Dataset) -> str:
    if "timestamp" in row.coords:
        return f"{np.datetime_as_string(row['timestamp'].values, 'm')} {row['timestamp'].attrs.get('zone', '')}".strip()
    return f"{row['time'].item():.12g} s"


def methods_in(result: xr.Dataset) -> str:
    return " and ".join(dict.fromkeys(result["estimated_by"].values))


def _cell(row: xr.Dataset, name: str) -> str:
    def shown(column: str) -> str:
        value = row[column].item()
        return figure(None if np.isnan(value) else round(value) % 360 if "wave" in name else value, _FORMS[name])

    return shown(name) + f" ({shown(name + '_low')} to {shown(name + '_high')})" * bool(row[name + "_low"].notnull())


def seastate_table(result: xr.Dataset) -> TextTable:
    shown = in_file_units(result)
    rows = (shown.isel(time=i) for i in range(shown.sizes["time"]))
    return TextTable(
        title=f"Sea state by {methods_in(result)}",
        headings=("middle of the half hour", "flag", *(f"{name} [{shown[name].units}]" for name in _FORMS)),
        rows=[(_when(row), row["flag"].item(), *(_cell(row, name) for name in _FORMS)) for row in rows],
        notes=["In brackets are the 90 % bands."] if shown[["hs_low", "tp_low"]].to_array().notnull().any() else [],
        text_columns=2,
    )


def seastate_score_table(title: str, scores: Sequence[SeaStateScore], notes: Sequence[str] = ()) -> TextTable:
    def row(score: SeaStateScore) -> list[str]:
        errors = (figure(value, ".3f") for value in (score.mean_error, score.std_error, score.mae))
        rest = figure(score.mape_percent, ".1f"), figure(score.r2, ".4f"), figure(score.coverage_percent, ".1f")
        return [f"{score.target} [{score.unit}]", score.method, f"{score.windows:,}", *errors, *rest]

    return TextTable(
        title=title,
        headings=("target", "method", "windows", "mean error", "std", "MAE", "MAPE [%]", "R2", "in band [%]"),
        rows=[row(score) for score in scores],
        notes=notes,
        text_columns=2,
    )


def period_table(by_period: Mapping[str, Sequence[SeaStateScore]]) -> TextTable:
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for period, scores in by_period.items():
        for score in scores:
            unit, value = ("%", score.mape_percent) if score.target == "hs" else (score.unit, score.mae)
            row = cells.setdefault((f"{score.target} [{unit}]", score.method), {})
            row[period] = f"{figure(value, '.2f')} ({score.windows:,})"
    return TextTable(
        title="Mean absolute error by the true Tp, with the number of windows",
        headings=("target", "method", *by_period),
        rows=[(*names, *(row.get(period, "-") for period in by_period)) for names, row in cells.items()],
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
    shown = in_file_units(result)
    series = [
        plot(
            [points(shown["time"].values, shown[name].values, name, COLOURS[0])],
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
