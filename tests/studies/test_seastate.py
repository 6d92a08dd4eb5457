import itertools

import numpy as np
import pandas as pd

from moorsense.seastate.networks.architectures import BASELINES, FAMILIES
from moorsense.studies.seastate import tables
from moorsense.studies.seastate_runs import AVERAGE, PHASES, PROPOSED, SHORT_SEA_DATA, SeaStateOutcome


def test_the_verdicts_follow_the_figures():
    tp = np.linspace(5, 14, 100)

    def holding(maes, error, at_full_length=(), phases=PHASES):
        truth = pd.DataFrame({"true_hs": tp / 4, "true_tp": tp, "true_wave_from": tp / 3})
        rows = truth.assign(hs=tp / 4 + error, tp=tp + error, wave_from=tp / 3 + error, training="")
        data_sets = (*phases, *SHORT_SEA_DATA) if "shared" in phases else phases
        names = itertools.product(data_sets, (PROPOSED, "spectral", AVERAGE, *BASELINES))
        sweep = pd.DataFrame({"family": FAMILIES, "architecture": "", "validation_mae_m": maes, "epochs": 35})
        if at_full_length:
            sweep = pd.concat([sweep, sweep[2:].assign(validation_mae_m=at_full_length, epochs=1000)])
        outcome = SeaStateOutcome(
            climate=truth,
            losses=pd.DataFrame(),
            sweep=pd.concat(sweep.assign(data=data) for data in phases),
            estimates=pd.concat([rows.assign(data=data, method=method) for data, method in names], ignore_index=True),
        )
        return [verdict == "holds" for _, _, verdict, _ in tables(outcome)[0].rows[:7]]

    assert holding([5, 4, 3, 1, 2], 0.1 / tp) == [True] * 7
    assert holding([5, 4, 3, 1, 2], 0.1 / tp, phases=["own"]) == [True] * 7
    assert holding([5, 4, 3, 1, 2], 0.1 / tp, at_full_length=[0.1, 0.3, 0.2])[:3] == [True, False, False]
    assert holding([1, 4, 3, 5, 2], tp**2 / 400) == [False] * 4 + [True, False, False]
