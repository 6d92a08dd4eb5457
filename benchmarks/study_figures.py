"""Draw the main figures of a study's page in the manual, from the tables that the study wrote.

python benchmarks/study_figures.py skewness|seastate STUDY_FOLDER docs/pictures
"""

import sys
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from moorsense.report.figures import COLOURS, GREY
from moorsense.studies.seastate_runs import PHASES, PROPOSED
from moorsense.studies.skewness import PAPER_TABLE_6
from moorsense.studies.skewness_runs import BOX_COX, METHODS, RECIPES


def skewness_errors(folder, figure):
    scores = pd.read_csv(folder / "scores.csv").query("line == 1")
    for axes, (score, label) in zip(
        figure.subplots(1, 2), {"rmse_kN": "RMSE [kN]", "e_max_percent": "E_max [%]"}.items(), strict=True
    ):
        for method, colour in zip(METHODS, COLOURS, strict=False):
            ours = scores[scores["method"] == method].groupby("sea_state")[score]
            axes.errorbar(ours.mean().index, ours.mean(), ours.std(), fmt="o-", color=colour, capsize=3, label=method)
            axes.plot(PAPER_TABLE_6[score, method], "s--", color=colour, fillstyle="none", label=f"{method}, the paper")
        axes.set(xlabel="Sea state", ylabel=label, xticks=PAPER_TABLE_6.index)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)


def skewness_training(folder, figure):
    scores, (errors, gains) = pd.read_csv(folder / "training.csv").query("line == 1"), figure.subplots(1, 2)
    for recipe, colour in zip(RECIPES, COLOURS, strict=False):
        own = scores[scores["recipe"] == recipe]
        errors.loglog(own[own["method"] != BOX_COX].groupby("epochs")["rmse_kN"].mean(), "o-", color=colour)
        gains.semilogx(own.groupby("epochs")["improvement_percent"].mean(), "o-", color=colour, label=recipe)
    errors.axhline(PAPER_TABLE_6["rmse_kN", METHODS[0]][6], color=GREY, linestyle="--")
    gains.axhline(PAPER_TABLE_6["improvement_percent", BOX_COX][6], color=GREY, linestyle="--", label="as published")
    errors.set(xlabel="Epochs", ylabel="RMSE without Box-Cox [kN]")
    gains.set(xlabel="Epochs", ylabel="Gain from Box-Cox [%]")
    figure.legend(loc="outside upper center", ncols=3)


def seastate_training(folder, figure):
    losses = pd.read_csv(folder / "losses.csv").query("target == 'hs'")
    for axes, phases in zip(figure.subplots(1, 2), PHASES, strict=True):
        for (method, own), colour in zip(
            losses[losses["data"] == phases].groupby("method", sort=False), COLOURS, strict=False
        ):
            axes.semilogx(own["epoch"], own["validation"].cummin(), color=colour, label=method)
        axes.axhline(0.04, color=GREY, linestyle="--", label="as published")
        axes.set(xlabel="Epoch", ylabel="Best validation MAE in Hs [m]", title=f"With {phases} phases", ylim=(0, None))
        axes.legend()


def seastate_estimates(folder, figure):
    estimates = pd.read_csv(folder / "estimates.csv")
    figure.set_figheight(5.4)
    for row, phases in zip(figure.subplots(2, 3), PHASES, strict=True):
        for axes, column in zip(row, ("hs [m]", "tp [s]", "wave_from [deg]"), strict=True):
            for method, colour in ((PROPOSED, COLOURS[1]), ("spectral", COLOURS[0])):
                own = estimates[(estimates["data"] == phases) & (estimates["method"] == method)]
                axes.plot(own[f"true_{column}"], own[column], ".", markersize=3, color=colour, label=method)
            axes.set(xlabel=f"True {column}")
        row[0].set(ylabel=f"Estimate, with {phases} phases")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2, markerscale=3)


FIGURES = {"skewness": (skewness_errors, skewness_training), "seastate": (seastate_training, seastate_estimates)}

if __name__ == "__main__":
    for draw in FIGURES[sys.argv[1]]:
        picture = Figure(figsize=(8, 3.5), layout="constrained")
        draw(Path(sys.argv[2]), picture)
        picture.savefig(Path(sys.argv[3], draw.__name__.replace("_", "-") + ".png"), dpi=110)
