"""Estimate wave height, period and direction from platform motion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import moorsense
from moorsense.cli import options
from moorsense.cli.display import print_json, print_reference_point, print_tables, progress_bars
from moorsense.cli.signatures import OptionGroup, option, positional
from moorsense.errors import InputError
from moorsense.progress import Progress

if TYPE_CHECKING:
    import xarray as xr

    from moorsense import Campaign, Floater, Labels, ReadOptions

_LISTED_WINDOWS = 12
"""The most half hours that `predict` prints, chosen to fit on a screen. The output file has them all."""
_DATA = "A campaign, or motion records whose sea states are in --labels."
_LABEL_TIME = "The moment of its half hour that a label's time marks."
_METHOD = "The method: spectral, bayesian or parametric. The default is the first of these that the floater supports."
_NETWORK = (
    "The model to train: spectral; the paper's mlp, lstm, cnn, multi-cnn or residual-cnn, or a sweep over those; "
    "or the baselines ssenet, mlstm-cnn and sliding-puzzle."
)
_SITE = "The metocean table or climate of the floater's site. Half of the seas run through its RAOs come from it."
_STEPS = "The number of training steps for spectral. The default depends on the amount of data."
_SENSORS = "Train spectral with real sensors' noise and faults, or for perfect sensors."
_EPOCHS = "The number of epochs for methods other than spectral. The default is 100; the paper has 1000."
_NOISE = "Add the noise of good sensors: 2 cm in translation, 0.02 deg in roll and pitch, and 0.05 deg in yaw."


@dataclass(frozen=True)
class _LabelOptions:
    """The options that say where the measured sea states of records are, and how to read them."""

    labels: Annotated[Path | None, option("The table of the records' measured sea states.", "TABLE")] = None
    label_map: Annotated[list[str] | None, option("Name a column of the labels, as --map does.", "NAME=COLUMN")] = None
    label_unit: Annotated[list[str] | None, option("Give a unit of the labels, as --unit does.", "NAME=UNIT")] = None
    label_time: Annotated[Literal["start", "middle", "end"] | None, option(_LABEL_TIME)] = None
    grid_point: options.GridPoint = None

    def read(self, reading: "ReadOptions") -> "Labels | None":
        """Read the labels, with the date order and the time zone of the records."""
        if self.labels is None:
            if self.label_map or self.label_unit or self.label_time:
                raise InputError("--label-map, --label-unit and --label-time need --labels")
            return None
        return moorsense.read_labels(
            self.labels,
            columns=options.pairs("--label-map", self.label_map),
            units=options.pairs("--label-unit", self.label_unit),
            date_order=reading.date_order,
            time_zone=reading.time_zone,
            grid_point=options.latitude_and_longitude(self.grid_point),
            time_marks=self.label_time,
        )


_Labelling = Annotated[_LabelOptions, OptionGroup(_LabelOptions)]
_Reading = Annotated["ReadOptions", OptionGroup(options.read_options, without=["zero"])]


def _load_floater(name: str | None, hydro: Path | None, draft: float | None = None) -> "Floater | None":
    if name is None and (draft is not None or hydro):
        raise InputError("--draft and --hydro need --floater")
    return None if name is None else moorsense.load_floater(name, draft=draft, hydro=hydro)


def _data(
    paths: Sequence[Path], reading: "ReadOptions", progress: Progress
) -> "Campaign | Iterator[xr.Dataset] | None":
    """Open a folder as a campaign, or read files as records, one at a time."""
    from moorsense.records.channels import MOTION_INPUTS
    from moorsense.records.merging.reading import read_in_turn

    def records() -> "Iterator[xr.Dataset]":
        for done, record in enumerate(read_in_turn(paths, reading, only=MOTION_INPUTS), 1):
            yield record
            progress("Records", done / len(paths))
        progress("Records", 1)

    if len(paths) > 1 and any(path.is_dir() for path in paths):
        raise InputError("give one campaign, or records, which are files")
    if paths and not paths[0].is_dir():
        return records()
    if any(vars(reading).values()):
        flags = "--map, --unit, --rate, --date-order, --time-zone and --reference-point"
        raise InputError(f"{flags} are for records, and there are none")
    return moorsense.open_campaign(paths[0]) if paths else None


def predict(
    record: Annotated[list[Path], positional("A record of half an hour or more of any motions, or its sensor logs.")],
    output: options.Table,
    reading: _Reading,
    floater: options.FloaterName = None,
    model: Annotated[Path | None, option("A model from `seastate fit`, to use in place of a floater.")] = None,
    method: Annotated[str | None, option(_METHOD)] = None,
    spectra: Annotated[Path | None, option("Also write the directional spectra, for wavespectra.", "OUT.nc")] = None,
    report: Annotated[Path | None, option("Also plot the spectra on an offline page.", "OUT.html")] = None,
    hydro: options.Hydro = None,
    draft: options.AnyDraft = None,
) -> None:
    """Estimate the sea state in each half hour of a record.

    Example: moorsense seastate predict motion.csv --floater fpso -o seastate.csv
    """
    from moorsense.records.writing import check_table_name
    from moorsense.report.seastate import methods_in, seastate_table

    loaded = _load_floater(floater, hydro)
    if draft and not (loaded and loaded.drafts):
        raise InputError("--draft needs a --floater whose body has a draft")
    fitted = moorsense.load_seastate_model(model) if model else None
    options.check_outputs(output, spectra, report, inputs=[*record, floater, model, draft], floater=loaded)
    check_table_name(output)
    motion = options.water_options(draft).adding(reading)(options.motion_record(record, reading))
    with progress_bars() as bars:
        result = moorsense.predict_seastate(
            motion, loaded, model=fitted, method=method, spectra=bool(spectra or report), reading=reading, progress=bars
        )
    if spectra:
        moorsense.write_spectra(result, spectra)
    if report:
        moorsense.write_seastate_report(result, report)
    moorsense.write_record(result, output)
    if "doubts" in result.attrs:
        print(result.attrs["doubts"], end="\n\n")
    print_reference_point(reading.reference_point)
    print_tables([seastate_table(result.isel(time=slice(_LISTED_WINDOWS)))])
    print(f"Wrote {result.sizes['time']:,} rows to {output}, by {methods_in(result)}.")


def fit(
    output: options.ModelFile,
    labelling: _Labelling,
    reading: _Reading,
    data: Annotated[list[Path] | None, positional(_DATA)] = None,
    floater: options.FloaterName = None,
    metocean: Annotated[str | None, option(_SITE, "TABLE|campos")] = None,
    method: Annotated[str, option(_NETWORK)] = "spectral",
    seed: Annotated[int, option("The seed of all random draws in training.")] = 0,
    steps: Annotated[int | None, option(_STEPS, min=1)] = None,
    sensors: Annotated[Literal["real", "perfect"], option(_SENSORS)] = "real",
    epochs: Annotated[int | None, option(_EPOCHS, min=1)] = None,
    grid: Annotated[Literal["small", "full"], option("The size of a sweep: 10 networks, or the paper's 89.")] = "small",
    scheduler: options.Scheduler = None,
    hydro: options.Hydro = None,
) -> None:
    """Train a sea-state model on a campaign, on your own labelled records, or on a floater's RAOs.

    With --floater, the spectral method also learns from the floater's RAOs, and then needs no DATA.

    Example: moorsense seastate fit campaign -o fpso.model
    """
    from moorsense.report.seastate import held_out_table

    chosen = moorsense.SeaStateFit(method=method, seed=seed, steps=steps, sensors=sensors, epochs=epochs, grid=grid)
    loaded, paths = _load_floater(floater, hydro), data or []
    options.check_outputs(output, inputs=[*paths, labelling.labels, floater, metocean], floater=loaded)
    if any(path.is_dir() and path.resolve() in output.resolve().parents for path in paths):
        raise InputError(f"{output}: the output lies inside the campaign. Choose another folder")
    labels, climate = labelling.read(reading), options.read_climate(metocean, labelling.grid_point)
    site, sweep = "campos" if metocean and climate is None else climate, output.with_name(output.name + ".sweep")
    with progress_bars() as bars:
        runs = _data(paths, reading, bars)
        model = moorsense.fit_seastate(
            runs, loaded, labels=labels, climate=site, options=chosen, folder=sweep, scheduler=scheduler, progress=bars
        )
    model.save(output)
    print_reference_point(reading.reference_point)
    print_tables([held_out_table(model)])
    print(f"Wrote {model.manifest.architecture.name if model.manifest.architecture else method} to {output}.")


def evaluate(
    data: Annotated[list[Path], positional(_DATA)],
    labelling: _Labelling,
    reading: _Reading,
    floater: options.FloaterName = None,
    method: Annotated[list[str] | None, option("A method to score. The default is all that the floater has.")] = None,
    model: Annotated[list[Path] | None, option("A model from `seastate fit` to score. Repeat for several.")] = None,
    motions: Annotated[list[str] | None, option("Use only these motions, as in heave,roll,pitch.", "NAMES")] = None,
    noise: Annotated[bool, option(_NOISE, "", "--noise")] = False,
    draft: options.Draft = None,
    hydro: options.Hydro = None,
    as_json: options.Json = False,
) -> None:
    """Score methods and models on half hours whose sea state is known.

    Example: moorsense seastate evaluate campaign --floater fpso --noise
    """
    from moorsense.records.channels import MOTIONS
    from moorsense.report.seastate import comparison_tables
    from moorsense.seastate.scores import comparison_summary

    if draft is not None and labelling.labels is None:
        raise InputError("--draft is for records with --labels. A campaign knows its own drafts")
    loaded = _load_floater(floater, hydro, draft)
    models, labels = [moorsense.load_seastate_model(path) for path in model or ()], labelling.read(reading)
    used = [name.lower() for name in options.items(motions)] or MOTIONS
    with progress_bars() as bars:
        runs = _data(data, reading, bars) or ()
        comparison = moorsense.compare_seastate(
            runs, loaded, labels=labels, methods=method or (), models=models, motions=used, noise=noise, progress=bars
        )
    summary = comparison_summary(comparison)
    if as_json:
        print_json({"simulated": labels is None} | summary)
        return
    print_reference_point(reading.reference_point)
    print_tables(comparison_tables(summary))
    if labels is None:
        sensors = "with added" if noise else "without"
        print(f"These are scores on moorsense's own simulator, {sensors} sensor noise. Expect larger errors at sea.")
