"""The tension paper's experiment, with a run for each sea state and seed."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, Final

import pandas as pd
import xarray as xr

from moorsense.floater.loading import load_floater
from moorsense.learning.training_data import LstmRecipe, TrainingPlan
from moorsense.ocean.conditions import SeaState
from moorsense.progress import Progress
from moorsense.records.summary import skewness
from moorsense.simulation.simulate import simulate
from moorsense.tension.evaluation import Evaluation, evaluate_tension
from moorsense.tension.fitting import fit_tension
from moorsense.tension.methods.lstm_fitting import EPOCHS, fit_lstm

SEA_STATES = {
    number: SeaState(hs=hs, tp=tp, gamma=2.3, cutoffs=(0.2, 2.0), wave_from=0)
    for number, (hs, tp) in {4: (2.5, 7.5), 5: (3.5, 8.5), 6: (5.5, 9.5), 7: (7.5, 11.7)}.items()
}
"""The paper's Table 4, in head seas."""
STEP = 0.32
"""[s] between samples, as in the paper."""
LINES = (1, 2, 3, 4)
"""The lines that the paper scores."""
METHODS: Final = ("lstm", "lstm-boxcox")
"""The paper's network, without and with Box-Cox preprocessing."""
PLAIN, BOX_COX = METHODS
RECIPES = {
    "moorsense's": LstmRecipe(),
    "no fixed gains": LstmRecipe(fixed_gains=False),
    "no weight decay": LstmRecipe(weight_decay=False),
    "no schedule": LstmRecipe(schedule=False),
    "the paper's alone": LstmRecipe(fixed_gains=False, weight_decay=False, schedule=False),
}
"""The ways of training that are compared."""
LARGEST_GAIN = 6
"""The sea state in which the paper gains most from Box-Cox, and in which the ways of training are compared."""
_SCORES = ("rmse_kN", "rmse_percent_of_std", "e_max_percent", "improvement_percent")
"""The fields of a tension score that go into scores.csv."""


@dataclass(frozen=True, kw_only=True)
class SkewnessBudget:
    """The size of the skewness study.

    Attributes
    ----------
    duration : float
        [s] of each simulation.
    trained_until : float
        [s] up to which the networks are trained. They are scored on the rest.
    seeds : int
        The number of times that each sea state is run, each with its own waves and networks.
    epochs : int
        The number of epochs for each network.
    lengths : sequence of int
        The numbers of epochs at which the ways of training are compared. Each is a training of its own.
    recipe_seeds : int
        The number of seeds for that comparison.
    """

    duration: float = 10_800
    trained_until: float = 7200
    seeds: int = 5
    epochs: int = EPOCHS
    lengths: Sequence[int] = (3, 10, 30, EPOCHS)
    recipe_seeds: int = 3


@dataclass(frozen=True, kw_only=True)
class SkewnessRun:
    """One simulation, with the scores of the two networks that were trained on it."""

    sea_state: int
    seed: int
    evaluation: Evaluation

    @property
    def record(self) -> xr.Dataset:
        """Return the simulated record."""
        return self.evaluation.records[0]

    def scores(self) -> pd.DataFrame:
        """Return a row for each line and method. Range and skewness are those of the whole record."""
        rows = []
        for score in self.evaluation.scores:
            tension = self.record[f"tension_{score.line}"].values
            scaling = self.evaluation.networks[score.method].manifest.outputs[f"tension_{score.line}"]
            row = {"sea_state": self.sea_state, "seed": self.seed, "line": score.line, "method": score.method}
            row |= {"min_kN": tension.min() / 1e3, "max_kN": tension.max() / 1e3}
            row["skewness"] = skewness(scaling.forward(tension))
            rows.append(row | {name: getattr(score, name) for name in _SCORES})
        return pd.DataFrame(rows).astype({"improvement_percent": float})


def _record(sea_state: int, seed: int, budget: SkewnessBudget) -> xr.Dataset:
    floater, waves = load_floater("semisub"), SEA_STATES[sea_state]
    record = simulate(floater, waves, duration=budget.duration, step=STEP, seed=10 * seed + sea_state)
    return record.drop_vars([f"tension_{line}" for line in range(len(LINES) + 1, len(floater.mooring.lines) + 1)])


def run_once(sea_state: int, seed: int, budget: SkewnessBudget) -> SkewnessRun:
    """Simulate one sea state, and fit and score both networks. The seed sets the waves and the networks."""
    record, until, epochs = _record(sea_state, seed, budget), budget.trained_until, budget.epochs
    models = [fit_tension([record], method=method, until=until, seed=seed, epochs=epochs) for method in METHODS]
    evaluation = evaluate_tension([record], models=models, start=until + STEP / 2)
    return SkewnessRun(sea_state=sea_state, seed=seed, evaluation=evaluation)


def run_recipe(recipe: str, seed: int, budget: SkewnessBudget) -> pd.DataFrame:
    """Train both networks in one way for each length, and return a row for each length, line and method."""
    record, until, tables = _record(LARGEST_GAIN, seed, budget), budget.trained_until, []
    for epochs in budget.lengths:
        plan = TrainingPlan(epochs, seed)
        models = [fit_lstm([record], None, method, until, plan, RECIPES[recipe]) for method in METHODS]
        evaluation = evaluate_tension([record], models=models, start=until + STEP / 2)
        run = SkewnessRun(sea_state=LARGEST_GAIN, seed=seed, evaluation=evaluation)
        tables.append(run.scores().assign(recipe=recipe, epochs=epochs))
    return pd.concat(tables)


def experiment(budget: SkewnessBudget, progress: Progress) -> tuple[list[SkewnessRun], pd.DataFrame]:
    """Make all the runs, in a process for each core.

    It returns the paper's runs in order of seed and sea state, and the scores of the ways of training.
    """
    jobs: list[Callable[[], Any]] = [
        partial(run_once, number, seed, budget) for seed, number in product(range(budget.seeds), SEA_STATES)
    ]
    runs, name = len(jobs), "Simulating and fitting"
    jobs += [partial(run_recipe, *case, budget) for case in product(RECIPES, range(budget.recipe_seeds))]
    progress(name, 0)
    simulate(load_floater("semisub"), duration=1)  # compiles the kernels once for all workers
    pool = ProcessPoolExecutor(min(os.cpu_count() or 1, 10), multiprocessing.get_context("spawn"))
    try:
        futures = [pool.submit(job) for job in jobs]
        for done, future in enumerate(as_completed(futures), 1):
            future.result()
            progress(name, done / len(jobs))
    finally:
        pool.shutdown(cancel_futures=True)
    outcomes = [future.result() for future in futures]
    return outcomes[:runs], pd.concat(outcomes[runs:], ignore_index=True)
