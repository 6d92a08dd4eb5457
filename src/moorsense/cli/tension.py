"""Estimate mooring-line tension from platform motion."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import moorsense
from moorsense.cli import display, options
from moorsense.cli.signatures import option, output_option, positional
from moorsense.errors import InputError

_Records = Annotated[list[Path], positional("The records that hold both motion and tension, or campaigns.")]
_METHODS = "The floater's method to score: physics or quasi-static. The default is both."
_PREDICTED = "The method to use with --floater: physics, which is the default, or quasi-static."
_FITTED = "The method to fit. hybrid calibrates the lines of --floater, or finds equivalent lines without one."


def predict(
    record: Annotated[list[Path], positional("The record of the six motions, or the sensors' logs.")],
    output: options.Table,
    reading: options.Reading,
    water: options.Water,
    floater: options.FloaterName = None,
    method: Annotated[str | None, option(_PREDICTED)] = None,
    model: Annotated[Path | None, option("Use this model file in place of --floater.")] = None,
    ends: Annotated[bool, option("Add the tension at anchors and segment ends.", "", "--ends")] = False,
    load_cells: Annotated[bool, option("Correct the estimate by the record's load cells.", "", "--load-cells")] = False,
) -> None:
    """Estimate the tension in every line from a record of motion.

    Example: moorsense tension predict motion.csv --floater volturnus-s -o tension.csv
    """
    from moorsense.records.flags import is_settling
    from moorsense.records.writing import check_table_name
    from moorsense.tension.prediction import checks_for

    if (floater is None) == (model is None):
        raise InputError("give either --floater or --model")
    options.check_outputs(output, inputs=[*record, model, floater, *water.given])
    check_table_name(output)
    source = moorsense.load_model(model) if model else moorsense.load_floater(str(floater))
    if model and not source.installation.mooring.lines and water.given:
        raise InputError("an LSTM knows only the levels and currents that it was trained at. Use hybrid or physics")
    motion = water.adding(reading, source)(options.motion_record(record, reading, load_cells=load_cells))
    with display.progress_bars() as progress:
        result = moorsense.predict_tension(
            motion, source, method=method, ends=ends, load_cells=load_cells, reading=reading, progress=progress
        )
    with display.step("Writing"):
        moorsense.write_record(result, output)
    if "doubts" in result.attrs:
        print(result.attrs["doubts"], end="\n\n")
    print(f"Wrote {result.sizes['time']:,} rows to {output}, by {result.method} (delay {result.delay_s:.3g} s).")
    display.print_reference_point(result.attrs.get("reference_point"))
    display.print_flags(result)
    if not_made := checks_for(source).not_made:
        print(not_made)
    tensions = result[[name for name in result if not str(name).endswith(("flag", "_low", "_high"))]]
    settled = tensions.isel(time=~is_settling(result["flag"].values)).dropna("time")
    if settled.sizes["time"]:
        print()
        display.print_statistics("once settled", settled)
    if "current_speed" in motion and source.installation.heading is None and source.installation.mooring.lines:
        print("\nThe record's current was not used, since the floater has no `heading`. The intervals allow for one.")
    drafts = source.installation.drafts
    if len(drafts) > 1 and "draft" not in motion:
        print(f"\nThe draft was taken as {drafts[0]:g} m, and the prediction interval allows for any. Give --draft.")


def calibrate(
    records: _Records,
    floater: Annotated[str, option("The floater as it was designed.", "FLOATER", "--floater")],
    output: Annotated[Path, output_option("The floater file to write, with the mooring as installed.", "OUT.yaml")],
    reading: options.Reading,
    water: options.Water,
    adjusted: options.Adjusted = "length",
    retensioned: options.Retensioned = None,
    until: options.Until = math.inf,
    as_json: options.Json = False,
) -> None:
    """Fit the as-installed mooring to measured tension, and write its floater file.

    Example: moorsense tension calibrate june.csv july.csv --floater designed.yaml -o installed.yaml
    """
    from moorsense.floater.loading import check_floater_name
    from moorsense.report.tension_tables import findings_tables

    options.check_outputs(output, inputs=[*records, floater, *water.given])
    check_floater_name(output)
    design = options.with_retensioning(moorsense.load_floater(floater), retensioned)
    data = list(map(water.adding(reading, design), options.tension_records(records, reading)))
    with display.progress_bars() as progress:
        calibration = moorsense.calibrate(data, design, adjusted=adjusted, until=until, progress=progress)
    moorsense.write_floater(calibration.floater, output)
    if as_json:
        display.print_json(calibration.findings.model_dump(mode="json"))
        return
    display.print_reference_point(reading.reference_point)
    display.print_tables(findings_tables(calibration.findings))
    print(f"Wrote {output}.")


def fit(
    records: Annotated[list[Path], positional("The records of motion with tension, or campaigns, to fit on.")],
    output: options.ModelFile,
    reading: options.Reading,
    water: options.Water,
    method: Annotated[Literal["hybrid", "lstm", "lstm-boxcox"], option(_FITTED)] = "hybrid",
    floater: options.FloaterName = None,
    until: options.Until = math.inf,
    adjusted: options.Adjusted = "length",
    retensioned: options.Retensioned = None,
    seed: Annotated[int, option("The same seed and data give the same model.")] = 0,
    epochs: Annotated[int | None, option("Train an LSTM for so many epochs. The default is 150.")] = None,
) -> None:
    """Train a model of line tension on records that hold both motion and tension.

    Example: moorsense tension fit june.csv july.csv --floater designed.yaml -o twin.model
    """
    from moorsense.report.tension_tables import findings_tables
    from moorsense.report.text_table import figure

    if (retensioned or adjusted != "length") and not (floater and method == "hybrid"):
        raise InputError("--retensioned and --adjust are for hybrid, with a --floater")
    options.check_outputs(output, inputs=[*records, floater, *water.given])
    design = options.with_retensioning(moorsense.load_floater(floater), retensioned) if floater else None
    data = list(map(water.adding(reading, design), options.tension_records(records, reading)))
    with display.progress_bars() as bars:
        model = moorsense.fit_tension(
            data, method=method, floater=design, until=until, seed=seed, epochs=epochs, adjusted=adjusted, progress=bars
        )
    model.save(output)
    display.print_reference_point(reading.reference_point)
    if model.has_line_model:
        display.print_tables(findings_tables(model.manifest.findings))
        lines = "calibrated" if model.is_calibrated else "equivalent"
        corrected = f"{len(model.manifest.corrections)} of {len(model.manifest.lines)}"
        print(f"Wrote {output}: hybrid on {lines} lines, of which {corrected} gain by a correction. Seed {seed}.")
    else:
        print(f"Wrote {output}: {method} at {model.manifest.rate_hz:g} Hz, seed {seed}.\n")
        rmse = model.manifest.validation_rmse_kN
        rows = (
            (n, f"{s.low / 1e3:.5g}", f"{s.high / 1e3:.5g}", figure(s.exponent, ".2f"), figure(rmse.get(n), ".3g"))
            for n, s in model.manifest.outputs.items()
        )
        display.print_table(("channel", "trained from [kN]", "to [kN]", "Box-Cox lambda", "validation RMSE [kN]"), rows)


def evaluate(
    records: _Records,
    reading: options.Reading,
    water: options.Water,
    floater: options.FloaterName = None,
    method: Annotated[list[str] | None, option(_METHODS)] = None,
    model: Annotated[list[Path] | None, option("A model from `tension fit` to score. Repeat for several.")] = None,
    start: Annotated[float, option("Score only from this time on.", "S", "--from", show_default=False)] = -math.inf,
    load_cells: Annotated[
        bool, option("Let the other lines' load cells correct each line.", "", "--load-cells")
    ] = False,
    as_json: options.Json = False,
    report: Annotated[Path | None, option("Also write an offline report to this file.", "OUT.html")] = None,
) -> None:
    """Score methods against measured tension, line by line, and check the load cells.

    The scores are RMSE, E_max, fatigue damage, and the coverage and width of the prediction interval.

    Example: moorsense tension evaluate storm.csv --floater volturnus-s --from 200 --report storm.html
    """
    from moorsense.learning.model_file import is_model_file
    from moorsense.report.tension_tables import score_tables

    # In `--model a b`, the parser hands b over as one more record.
    models = [*model, *filter(is_model_file, records)] if model else []
    records = [path for path in records if path not in models]
    if not records:
        raise InputError("give a record to score the models on")
    options.check_outputs(report, inputs=[*records, *models, floater, *water.given])
    loaded, fitted = moorsense.load_floater(floater) if floater else None, list(map(moorsense.load_model, models))
    data = list(map(water.adding(reading, loaded, *fitted), options.tension_records(records, reading)))
    with display.progress_bars() as progress:
        evaluation = moorsense.evaluate_tension(
            data,
            floater=loaded,
            models=fitted,
            methods=method or (),
            start=start,
            load_cells=load_cells,
            reading=reading,
            progress=progress,
        )
    if report:
        moorsense.write_evaluation_report(evaluation, report)
    if as_json:
        cells = [{"record": c.record, "line": c.line} | asdict(finding) for c in evaluation.lines for finding in c.cell]
        point = reading.reference_point
        named = evaluation.doubts.items()
        doubts = [{"record": name, "code": one.code, "text": one.text} for name, own in named for one in own]
        changed = evaluation.changes.items()
        changes = [{"record": name, "code": code, "text": text} for name, own in changed for code, text in own]
        scores = {"scores": evaluation.scores, "load_cells": cells, "doubts": doubts, "changes": changes}
        display.print_json({"reference_point_m": point} | scores)
    else:
        display.print_reference_point(reading.reference_point)
        display.print_tables(score_tables(evaluation))
