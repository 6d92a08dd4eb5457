"""Virtual sensors for moored floating platforms. docs/python.md shows how these names fit together."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from moorsense.errors import InputError
    from moorsense.floater.loading import built_in_floaters, load_floater
    from moorsense.records.reading import ReadOptions, read_record
    from moorsense.records.record import make_record
    from moorsense.records.summary import inspect_record
    from moorsense.records.writing import write_record
    from moorsense.report.evaluation import write_evaluation_report
    from moorsense.studies.demo import run_demo
    from moorsense.tension.evaluation import evaluate_tension
    from moorsense.tension.fitting import fit_tension
    from moorsense.tension.lstm import load_model
    from moorsense.tension.prediction import make_estimator, predict_tension

# Imported on first use, so that the command line answers at once.
_HOMES = {
    "InputError": "errors",
    "ReadOptions": "records.reading",
    "built_in_floaters": "floater.loading",
    "evaluate_tension": "tension.evaluation",
    "fit_tension": "tension.fitting",
    "inspect_record": "records.summary",
    "load_floater": "floater.loading",
    "load_model": "tension.lstm",
    "make_estimator": "tension.prediction",
    "make_record": "records.record",
    "predict_tension": "tension.prediction",
    "read_record": "records.reading",
    "run_demo": "studies.demo",
    "write_evaluation_report": "report.evaluation",
    "write_record": "records.writing",
}
__all__ = [
    "InputError",
    "ReadOptions",
    "built_in_floaters",
    "evaluate_tension",
    "fit_tension",
    "inspect_record",
    "load_floater",
    "load_model",
    "make_estimator",
    "make_record",
    "predict_tension",
    "read_record",
    "run_demo",
    "write_evaluation_report",
    "write_record",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'moorsense' has no attribute '{name}'")
    return getattr(import_module(f"moorsense.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
