"""The demo: simulate a storm, then estimate its tension by every method but `hybrid`."""

from pathlib import Path

from moorsense.files import check_folder
from moorsense.floater.loading import load_floater
from moorsense.learning.sequences import can_train
from moorsense.ocean.conditions import SeaState
from moorsense.progress import Progress, silent
from moorsense.records.reading import read_record
from moorsense.records.writing import write_record
from moorsense.report.evaluation import write_evaluation_report
from moorsense.simulation.simulate import simulate
from moorsense.tension.evaluation import Evaluation, evaluate_tension
from moorsense.tension.fitting import fit_tension
from moorsense.tension.prediction import predict_tension

REPORT = "report.html"
_STORM = SeaState(hs=7.5, tp=11.7, gamma=2.3, wave_from=0)
_DURATION, _TRAINED_UNTIL = 5400.0, 4200.0  # s
_EPOCHS = 50
_NOTE = (
    "The built-in semisub in head seas of Hs 7.5 m and Tp 11.7 s. The last 20 of 90 minutes are scored, and lines 5 "
    "to 8 mirror those shown. Motion and reference tension come from moorsense's own simulator, not from measurements. "
    "The physics method shares its line model with that simulator, so it does better here than it can at sea."
)


def run_demo(folder: Path | str, *, progress: Progress = silent) -> Evaluation:
    """Write the record, its estimated tension, the report and, if PyTorch is there, two fitted models."""
    folder, floater = Path(folder), load_floater("semisub")
    check_folder(folder)
    write_record(simulate(floater, _STORM, duration=_DURATION, step=0.32, progress=progress), folder / "storm.csv")
    record = read_record(folder / "storm.csv")
    write_record(predict_tension(record, floater, progress=progress), folder / "tension.csv")
    record, models = record.drop_vars([f"tension_{line}" for line in range(5, 9)]), []
    if can_train():
        for method in ("lstm", "lstm-boxcox"):
            models.append(fit_tension([record], method=method, until=_TRAINED_UNTIL, epochs=_EPOCHS, progress=progress))
            models[-1].save(folder / f"{method}.model")
    evaluation = evaluate_tension([record], floater=floater, models=models, start=_TRAINED_UNTIL, progress=progress)
    write_evaluation_report(evaluation, folder / REPORT, note=_NOTE)
    return evaluation
