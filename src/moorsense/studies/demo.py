"""The demo: every tension method on an hour of a storm."""

import gzip
from pathlib import Path

from moorsense.errors import InputError
from moorsense.files import written_whole
from moorsense.floater.loading import load_floater
from moorsense.learning.sequences import can_train
from moorsense.progress import Progress, silent
from moorsense.records.reading import read_record
from moorsense.records.writing import write_record
from moorsense.report.evaluation import write_evaluation_report
from moorsense.tension.evaluation import Evaluation, evaluate_tension
from moorsense.tension.fitting import fit_tension
from moorsense.tension.prediction import predict_tension

REPORT = "report.html"
SAMPLE = Path(__file__).parent / "data" / "volturnus-s-storm.csv.gz"
_TRAINED_UNTIL = 2700.0  # s
_EPOCHS = 60
_NOTE = (
    "The VolturnUS-S semi-submersible in waves of Hs 5.5 m and Tp 9.5 s. Motion and reference tension were "
    "simulated with OpenFAST; they are not measurements. The last 15 minutes of the hour are scored."
)


def run_demo(folder: Path | str, *, progress: Progress = silent) -> Evaluation:
    """Write the record, its estimated tension, the report and, if PyTorch is there, two fitted models."""
    folder = Path(folder)
    if folder.is_file():
        raise InputError(f"{folder}: is a file. Give the name of a folder")
    storm = folder / SAMPLE.stem
    with written_whole(storm) as draft:
        draft.write_bytes(gzip.decompress(SAMPLE.read_bytes()))
    progress("Tension by physics", 0)
    record, floater = read_record(storm), load_floater("volturnus-s")
    write_record(predict_tension(record, floater, progress=progress), folder / "tension.csv")
    models = []
    if can_train():
        for method in ("lstm", "lstm-boxcox"):
            models.append(fit_tension([record], method=method, until=_TRAINED_UNTIL, epochs=_EPOCHS, progress=progress))
            models[-1].save(folder / f"{method}.model")
    evaluation = evaluate_tension([record], floater=floater, models=models, start=_TRAINED_UNTIL, progress=progress)
    write_evaluation_report(evaluation, folder / REPORT, note=_NOTE)
    return evaluation
