"""Draw the main figures of a study's page in the manual, from the tables that the study wrote.

python benchmarks/study_figures.py skewness|seastate STUDY_FOLDER docs/pictures
"""

import sys
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from moorsense.report.figures import COLOURS, GREY
from moorsense.studies.seastate_runs import PROPOSED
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
    epochs, levels = sorted(set(scores["epochs"])), [10, 20, 50, 100]
    errors.set(xlabel="Epochs", ylabel="RMSE without Box-Cox [kN]", xticks=epochs, xticklabels=epochs)
    errors.set(yticks=levels, yticklabels=levels)
    gains.set(xlabel="Epochs", ylabel="Gain from Box-Cox [%]", xticks=epochs, xticklabels=epochs)
    figure.legend(loc="outside upper center", ncols=3)


def seastate(losses, estimates, figure):
    """Draw the error in Hs over the length of training, and the estimates, for one kind of phases."""
    figure.set_figheight(6)
    training, *scatters = figure.subplots(2, 2).flat
    on_hs = losses.query("target == 'hs'").groupby("method", sort=False)
    for (method, own), colour in zip(on_hs, COLOURS[1:], strict=False):
        training.semilogx(own["epoch"], own["validation"].cummin(), color=colour, label=method)
    training.axhline(0.04, color=GREY, linestyle="--", label="as published")
    training.set(xlabel="Epoch", ylabel="Best validation MAE in Hs [m]", ylim=(0, None))
    training.legend()
    labels = {"hs [m]": "Hs [m]", "tp [s]": "Tp [s]", "wave_from [deg]": "direction [deg]"}
    for axes, (column, label) in zip(scatters, labels.items(), strict=True):
        for method, colour in ((PROPOSED, COLOURS[1]), ("spectral", COLOURS[0])):
            own = estimates[estimates["method"] == method]
            axes.plot(own[f"true_{column}"], own[column], ".", markersize=3, color=colour, label=method)
        axes.set(xlabel=f"True {label}", ylabel=f"Estimated {label}")
    scatters[0].legend(markerscale=3)


def drawings(study, folder):
    """Yield the name of each picture, and the function that draws it on a figure."""
    if study == "skewness":
        yield "skewness-errors", partial(skewness_errors, folder)
        yield "skewness-training", partial(skewness_training, folder)
        return
    losses, estimates = (pd.read_csv(folder / f"{name}.csv") for name in ("losses", "estimates"))
    for phases, own in losses.groupby("data"):
        yield f"seastate-{phases}", partial(seastate, own, estimates[estimates["data"] == phases])


if __name__ == "__main__":
    for name, draw in drawings(sys.argv[1], Path(sys.argv[2])):
        draw(picture := Figure(figsize=(8, 3.5), layout="constrained"))
        picture.savefig(Path(sys.argv[3], f"{name}.png"), dpi=110)
