"""The errors of `spectral` on the coupled simulator, as shipped and as fitted on a campaign, beside the RAO methods.

python benchmarks/sea_state_errors.py FOLDER [--quick]

The campaigns and the fitted model are kept in FOLDER. The runs have wind, current, spreading and their own phases.
`--quick` leaves out the fitted model and the unseen draft, which need training and the panel method.
"""

import sys
from pathlib import Path

import numpy as np

import moorsense
from moorsense.cli.display import print_tables
from moorsense.floater.drafts import at_draft
from moorsense.ocean.climate import campos
from moorsense.report.seastate import period_table, seastate_score_table
from moorsense.seastate.estimates import OF_PARTS
from moorsense.seastate.scores import flag_counts, scores_by_period
from moorsense.seastate.shipped import shipped_model


def between_drafts(fpso):
    """Return the FPSO at 18 m, with coefficients of its own, and loaded halfway between its drafts of 21 and 15 m."""
    halfway = {"draft": 18.0, "centre_of_gravity": (-0.61, 0.0, -3.25), "radii_of_gyration": (19.5, 80.0, 81.0)}
    loadings = (fpso.body.other_drafts[0].model_copy(update=halfway),)
    return at_draft(fpso.model_copy(update={"body": fpso.body.model_copy(update={"other_drafts": loadings})}), 18)


def turbine_weather(count):
    """Return single seas from all around, in winds of 8 to 24 m/s at the hub that blow up to a right angle off them."""
    random = np.random.default_rng(9)
    seas = campos(5 * count, random).query("swell_hs != swell_hs").head(count).reset_index(drop=True)
    waves = random.uniform(0, 2 * np.pi, count)
    wind_from = (waves + random.uniform(-np.pi / 2, np.pi / 2, count)) % (2 * np.pi)
    return seas.assign(wave_from=waves, wind_from=wind_from, wind_speed=random.uniform(6, 17, count))


def report(title, campaign, *floater, **options):
    """Print the scores of a comparison on a campaign."""
    comparison = moorsense.compare_seastate(campaign, *floater, **options)
    parts = moorsense.seastate_scores(comparison, [name for name in OF_PARTS if "relative" not in name])
    scores = [*moorsense.seastate_scores(comparison), *(score for score in parts if score.windows)]
    notes = [f"Flags: {flag_counts(comparison)}"]
    print_tables([seastate_score_table(title, scores, notes), period_table(scores_by_period(comparison))])


def main(folder, is_quick):
    """Run or resume the campaigns in a folder, and print the scores on each."""

    def campaign(name, floater, count, seas, climate=None, **other):
        settings = {"duration": 3000, "keep": 1800, "seed": 7} | other
        options = moorsense.CampaignOptions(count=count, seas=seas, **settings)
        return moorsense.run_campaign(floater, folder / name, climate=climate, options=options)

    fpso = moorsense.load_floater("fpso")
    unimodal = campaign("unimodal", fpso, 600, "unimodal")
    path = folder / "fitted.model"
    if not (is_quick or path.exists()):
        training = campaign("training", fpso, 3000, "unimodal", duration=5400, keep=None, seed=8)
        moorsense.fit_seastate(training).save(path)
    fitted = [] if is_quick else [moorsense.load_seastate_model(path)]
    report("fpso, unimodal, no noise", unimodal, fpso, methods=["spectral"], models=fitted)
    report("fpso, unimodal", unimodal, fpso, models=fitted, noise=True)
    few = ["heave", "roll", "pitch"]
    report(
        "fpso, unimodal, three motions", unimodal, fpso, methods=["spectral"], models=fitted, noise=True, motions=few
    )
    report("fpso, bimodal", campaign("bimodal", fpso, 300, "bimodal"), fpso, noise=True)
    for name in ("semisub", "volturnus-s"):
        floater = moorsense.load_floater(name)
        report(f"{name}, unimodal", campaign(name, floater, 150, "unimodal"), floater, noise=True)
    turbine = campaign("turbine", floater, 100, "unimodal", turbine_weather(100))
    report("volturnus-s, running in any wind, no noise", turbine, floater)
    if is_quick:
        return
    unseen = campaign("draft", between_drafts(fpso), 300, "unimodal")
    report("fpso at 18 m, unimodal", unseen, models=[shipped_model(fpso)], noise=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--quick" in sys.argv)
