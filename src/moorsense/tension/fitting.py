"""Fit a tension model of any method to records of motion and measured tension."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, get_args

import xarray as xr

from moorsense.checks.known_floater import KnownFloater
from moorsense.errors import InputError, argument
from moorsense.floater.description import UNDESCRIBED, Floater
from moorsense.learning.training_data import TrainingPlan, require_training
from moorsense.progress import Progress, silent
from moorsense.tension.calibration.adjustments import Adjusted
from moorsense.tension.methods.hybrid_fitting import fit_hybrid
from moorsense.tension.methods.lstm import LstmMethod
from moorsense.tension.methods.lstm_fitting import EPOCHS, fit_lstm
from moorsense.tension.models import TensionModel

MAX_EPOCHS = 100_000
"""The most epochs that may be asked for. It is this project's own guard against a slip: they take about 11 hours."""
METHODS = ("hybrid", *get_args(LstmMethod))


def fit_tension(
    records: Sequence[xr.Dataset],
    *,
    method: Literal["hybrid"] | LstmMethod = "hybrid",
    floater: Floater | None = None,
    until: float = math.inf,
    seed: int = 0,
    epochs: int | None = None,
    adjusted: Adjusted = "length",
    progress: Progress = silent,
) -> TensionModel:
    """Fit a model that gives the tension of every measured line from motion. It needs the `train` extra.

    Parameters
    ----------
    records : sequence of xarray.Dataset
        The six motions [m, rad] or a sensor log, with measured fairlead tensions `tension_N` [N].
    method : {'hybrid', 'lstm', 'lstm-boxcox'}
        `hybrid` is calibrated dynamic lines with a learned residual correction. The others are the tension paper's
        LSTM, without and with the Box-Cox transform.
    floater : Floater, optional
        `hybrid` calibrates its lines, and without it finds equivalent lines. An LSTM uses it only to number the lines
        and to read a sensor log.
    until : float
        The time [s] up to which each record is used.
    seed : int
        The same seed and data give the same model.
    epochs : int, optional
        For an LSTM, the number of epochs of 100 batches. The default is 150.
    adjusted : {'length', 'anchor', 'datum'}
        For `hybrid` with a floater, what the calibration adjusts, as in `calibrate`.
    progress : callable, optional
        It is called with the name of a job and the share of it that is done.

    Returns
    -------
    HybridModel or LstmModel
        The model. Its `save` writes a file for `load_model`.
    """
    if method not in METHODS:
        raise InputError(f"the method '{method}' cannot be fitted. Choose one of {', '.join(METHODS)}")
    if not (epochs is None or 1 <= epochs <= MAX_EPOCHS) or not 0 <= seed < 2**32:
        raise InputError(f"{argument('epochs')} must be 1 to {MAX_EPOCHS:,}, and {argument('seed')} 0 to {2**32 - 1}")
    if not records:
        raise InputError("fitting needs at least one record")
    require_training()
    model: TensionModel
    if method != "hybrid":
        plan = TrainingPlan(epochs or EPOCHS, seed, partial(progress, f"Fitting {method}"))
        model = fit_lstm(records, floater, method, until, plan)
    elif epochs is not None:
        raise InputError(f"{argument('epochs')} is for lstm and lstm-boxcox. Leave it out for hybrid")
    else:
        model = fit_hybrid(records, floater.installation if floater else UNDESCRIBED, adjusted, until, seed, progress)
    manifest: Any = model.manifest.model_copy(update={"floater": KnownFloater.of(floater)})
    return replace(model, manifest=manifest)
