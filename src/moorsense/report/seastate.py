"""Render the tables of the sea-state commands, and the page of `seastate predict`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from moorsense.records.writing import in_file_units
from moorsense.report.figures import COLOURS, Figure, curve, plot, points, polar_heatmap
from moorsense.report.page import write_page
from moorsense.report.text_table import TextTable, figure, tabulate
from moorsense.seastate.directional import frequency_spectrum
from moorsense.seastate.model import SeaStateModel
from moorsense.seastate.scores import SeaStateScore

_FORMATS = {"hs": ".2f", "tp": ".1f", "wave_from": ".0f", "wave_relative": ".0f"}
_DRAWN_SPECTRA = 6
"""The most directional spectra on the page, chosen to keep it small."""


def _when(row: xr.Dataset) -> str:
    if "timestamp" in row.coords:
        return f"{np.datetime_as_string(row['timestamp'].values, 'm')} {row['timestamp'].attrs.get('zone', '')}".strip()
    return f"{row['time'].item():.12g} s"


def methods_in(result: xr.Dataset) -> str:
    """Name the methods that estimated a result's half hours."""
    return " and ".join(dict.fromkeys(result["estimated_by"].values))


def _cell(row: xr.Dataset, name: str) -> str:
    """Format an estimate, with any prediction interval in brackets."""
    values = [row[column].item() for column in (name, f"{name}_low", f"{name}_high")]
    known = [None if np.isnan(value) else round(value) % 360 if "wave" in name else value for value in values]
    estimate, low, high = (figure(value, _FORMATS[name]) for value in known)
    return estimate if low == "-" else f"{estimate} ({low} to {high})"


def seastate_table(result: xr.Dataset) -> TextTable:
    """Tabulate Hs [m], Tp [s] and the wave direction [deg] in each half hour of a result of `predict_seastate`."""
    shown, rows = in_file_units(result), []
    for row in (shown.isel(time=i) for i in range(shown.sizes["time"])):
        estimates = {f"{name} [{shown[name].units}]": _cell(row, name) for name in _FORMATS}
        rows.append({"middle of the half hour": _when(row), "flag": row["flag"].item()} | estimates)
    has_intervals = shown[["hs_low", "tp_low"]].to_array().notnull().any()
    notes = ["The 90 % prediction intervals are in brackets."] if has_intervals else []
    return tabulate(f"Sea state by {methods_in(result)}", rows, notes, text_columns=2)


def seastate_score_table(title: str, scores: Sequence[SeaStateScore], notes: Sequence[str] = ()) -> TextTable:
    """Tabulate the errors of each target and method, and the coverage of their prediction intervals."""
    headings = ("target", "method", "windows", "mean error", "std", "MAE", "MAPE [%]", "R2", "coverage [%]")
    rows = []
    for score in scores:
        errors = [figure(value, ".3f") for value in (score.mean_error, score.std_error, score.mae)]
        rest = figure(score.mape_percent, ".1f"), figure(score.r2, ".4f"), figure(score.coverage_percent, ".1f")
        rows.append([f"{score.target} [{score.unit}]", score.method, f"{score.windows:,}", *errors, *rest])
    return TextTable(title=title, headings=headings, rows=rows, notes=notes, text_columns=2)


def period_table(by_period: Mapping[str, Sequence[SeaStateScore]]) -> TextTable:
    """Tabulate the mean absolute error of each target and method, in each class of true Tp."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for period, scores in by_period.items():
        for score in scores:
            unit, value = ("%", score.mape_percent) if score.target == "hs" else (score.unit, score.mae)
            names = {"target": f"{score.target} [{unit}]", "method": score.method}
            rows.setdefault((score.target, score.method), names)[period] = f"{figure(value, '.2f')} ({score.windows:,})"
    return tabulate("Mean absolute error by the true Tp, with the number of windows", rows.values(), text_columns=2)


def held_out_table(model: SeaStateModel) -> TextTable:
    """Tabulate a newly fitted model's scores on held-out data, with what limits their meaning."""
    manifest, notes = model.manifest, []
    if manifest.simulated:
        noise = "with a good sensor's noise" if manifest.range.knows_sensors else "without sensor noise"
        notes.append(f"These are scores on moorsense's own simulation, {noise}. Expect larger errors at sea.")
    if manifest.shared_phases:
        notes.append("The campaign's runs share their wave phases, so these scores hold for no other record.")
    return seastate_score_table("On half hours that were held out", manifest.scores, notes)


def comparison_tables(summary: Mapping[str, Any]) -> Iterator[TextTable]:
    """Yield the tables of a `comparison_summary`: overall, by period, and for wind sea and swell."""
    seen = summary["left_out_as_seen"]
    notes = [f"{seen:,} more were left out, since a model has been trained or validated on them."] if seen else []
    for method, counts in summary["flags"].items():
        if counts:
            notes.append(f"{method} flagged {', '.join(f'{count:,} as {flag}' for flag, count in counts.items())}.")
    if summary["shared_phases"]:
        notes.append("The runs share their wave phases, so a model that learnt those does worse on any other record.")
    yield seastate_score_table(f"On {summary['windows']:,} half hours", summary["scores"], notes)
    if len(summary["by_period"]) > 1:
        yield period_table(summary["by_period"])
    if summary["parts"]:
        yield seastate_score_table("Wind sea and swell", summary["parts"])


def _spectrum_figures(row: xr.Dataset) -> Iterator[tuple[str, Figure]]:
    """Yield a half hour's frequency spectrum and directional spectrum, up to three times the peak frequency."""
    efth = row["efth"].sel(freq=slice(None, 3 / row["tp"].item()))
    trace = curve(efth["freq"].values, frequency_spectrum(efth).values, "", COLOURS[0])
    caption = f"{_when(row)}: Hs {_cell(row, 'hs')} m, Tp {_cell(row, 'tp')} s. {row['flag'].item()}"
    yield caption, plot([trace], x="Frequency [Hz]", y="Density [m²/Hz]", height=360)
    directional = polar_heatmap(efth["freq"].values, efth["dir"].values, efth.values)
    yield "Where the waves come from, with frequency [Hz] outwards.", directional


def write_seastate_report(result: xr.Dataset, path: Path | str) -> None:
    """Write estimated sea states as one HTML file that needs no network.

    Parameters
    ----------
    result : xarray.Dataset
        The result of `predict_seastate` with ``spectra=True``. The page gives Hs [m], Tp [s] and the direction [deg]
        of every half hour, and the directional spectra of the six with the highest waves.
    path : path
        The file to write.
    """
    shown, known = in_file_units(result), result.dropna("time", subset=["wave_from"])
    highest = np.sort(np.argsort(-known["hs"].values)[:_DRAWN_SPECTRA])
    source, series = result.attrs.get("source", "a record in memory"), []
    for name in ("hs", "tp", "wave_from") if result.sizes["time"] > _DRAWN_SPECTRA else ():
        trace = points(shown["time"].values, shown[name].values, name, COLOURS[0])
        series.append(plot([trace], x="Time [s]", y=f"{name} [{shown[name].units}]", height=200))
    spectra = [pair for i in highest for pair in _spectrum_figures(known.isel(time=i))]
    estimates = seastate_table(result)
    estimates = replace(estimates, notes=[*result.attrs.get("doubts", "").splitlines(), *estimates.notes])
    write_page("seastate.html", Path(path), source=source, series=series, spectra=spectra, estimates=estimates)
