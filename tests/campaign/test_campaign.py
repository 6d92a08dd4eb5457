import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from distributed import LocalCluster

from moorsense import CampaignOptions, InputError, load_floater, load_model, open_campaign, run_campaign, simulate
from moorsense.campaign.plan import plan_runs
from moorsense.campaign.store import Campaign
from moorsense.ocean.climate import conditions_of

STORED = Path(__file__).parents[1] / "stored"
SMALL = CampaignOptions(count=24, duration=300, keep=200, seed=3)


@pytest.fixture(scope="module")
def fpso():
    return load_floater("fpso")


@pytest.fixture(scope="module")
def cluster():
    """A real scheduler and two worker processes, on loopback."""
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        yield cluster


@pytest.fixture(scope="module")
def alone(tmp_path_factory, fpso):
    return run_campaign(fpso, tmp_path_factory.mktemp("campaign"), options=SMALL, drafts=[21, 9], workers=1)


def series(campaign):
    return xr.open_zarr(campaign.path, consolidated=False, chunks=None)["series"].values


def test_a_run_is_the_simulation_that_its_row_describes(alone):
    run, record = alone.runs.loc[5], alone.record(5)
    expected = simulate(
        load_floater("fpso", draft=run["draft"]),
        **conditions_of(run),
        duration=300,
        step=1,
        seed=run["seed"],
        mooring="quasi-static",
    ).sel(time=slice(50, 249))
    assert (run["draft"], run["state"]) == (9, "done")
    np.testing.assert_allclose(record.to_array(), expected[list(record)].to_array(), rtol=1e-5, atol=1e-7)
    assert run["realised_hs"] == pytest.approx(4 * expected["elevation"].std().item(), rel=1e-5)


def test_a_killed_worker_loses_and_repeats_nothing(alone, fpso, cluster, tmp_path, monkeypatch):
    saved, save = [], Campaign.save

    def saving(campaign, run, *result):
        if len(saved) == 4:
            os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)
        saved.append(run)
        save(campaign, run, *result)

    monkeypatch.setattr(Campaign, "save", saving)
    campaign = run_campaign(fpso, tmp_path, options=SMALL, drafts=[21, 9], scheduler=cluster.scheduler_address)
    assert sorted(saved) == list(range(24))
    assert np.array_equal(series(campaign), series(alone))


def test_a_campaign_that_is_cut_short_resumes(alone, fpso, cluster, tmp_path):
    def stop(job, done):
        if done > 0.4:
            raise KeyboardInterrupt

    settings, shares = {"options": SMALL, "drafts": [21, 9], "scheduler": cluster.scheduler_address}, []
    with pytest.raises(KeyboardInterrupt):
        run_campaign(fpso, tmp_path, progress=stop, **settings)
    assert (open_campaign(tmp_path).runs["state"] == "done").sum() == 10
    campaign = run_campaign(fpso, tmp_path, progress=lambda job, done: shares.append(done), **settings)
    assert len(shares) == 1 + 14
    assert np.array_equal(series(campaign), series(alone))


def test_another_campaign_or_other_files_are_never_replaced(alone, fpso, tmp_path):
    with pytest.raises(InputError, match="another floater, climate or options"):
        run_campaign(fpso, alone.path, options=SMALL)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="new or empty folder"):
        run_campaign(fpso, tmp_path, options=SMALL)


def test_a_campaign_fills_the_working_folder_and_clears_what_a_killed_start_left(fpso, tmp_path):
    (tmp_path / ".moorsense-0123abcd").mkdir()
    run_campaign(fpso, ".", options=CampaignOptions(count=2, duration=300), workers=1)
    assert Path.cwd() == tmp_path
    assert list(open_campaign(".").runs["state"]) == ["done", "done"]
    assert not list(tmp_path.glob(".moorsense-*"))


@pytest.mark.parametrize(("phases", "alike"), [("own", False), ("shared", True)])
def test_phases_are_each_runs_own_unless_they_are_shared(fpso, phases, alike):
    runs = plan_runs(None, [21], CampaignOptions(count=2, phases=phases, seas="unimodal", weather="waves"))
    first, second = (
        simulate(fpso, **conditions_of(run), seed=run["seed"], duration=3600, step=1, mooring="quasi-static")[
            "elevation"
        ]
        for run in runs.assign(tp=[9, 10]).to_dict("records")
    )
    assert (np.corrcoef(first, second)[0, 1] > 0.5) == alike


def test_a_larger_campaign_begins_with_the_runs_of_a_smaller_one():
    small, large = (plan_runs(None, [21], CampaignOptions(count=count, seas="unimodal")) for count in (10, 700))
    assert small.equals(large[:10])
    assert large["swell_hs"].isna().all()


def test_a_table_with_an_impossible_row_then_a_tension_model(run, cluster, tmp_path):
    (table := tmp_path / "table.csv").write_text(
        "hs [m],tp [s],wave_from [deg],spreading\n3,9,180,\n2,9,180,0\n5,11,170,\n"
    )
    command = ("campaign", "volturnus-s", "--metocean", table, "--duration", 600, "--mooring", "dynamic")
    code, output, _ = run(*command, "--scheduler", cluster.scheduler_address, "-o", store := tmp_path / "store")
    assert code == 0
    assert "has 2 of 3 runs" in output
    assert "run 1, from row 3: SeaState.spreading" in output
    assert run("tension", "fit", store, "--method", "lstm", "--epochs", 1, "-o", tmp_path / "model")[0] == 0
    assert len(load_model(tmp_path / "model").manifest.sources) == 2


def test_quasi_static_tension_is_refused_as_labels(run, alone, tmp_path):
    code, _, errors = run("tension", "fit", alone.path, "--method", "lstm", "-o", tmp_path / "model")
    assert (code, "--mooring dynamic" in errors) == (2, True)


def test_a_stored_campaign_of_format_1_opens_whole_and_its_damage_shows(tmp_path):
    """Never replace the stored one."""
    shutil.unpack_archive(STORED / "campaign-format-1.zip", tmp_path)
    campaign = open_campaign(tmp_path)
    assert campaign.runs["state"].tolist() == ["done", "failed", "done"]
    assert campaign.runs["hs"].tolist() == [3, 9, 5]
    assert 4 * campaign.record(2)["elevation"].std().item() == pytest.approx(campaign.runs["realised_hs"][2])
    assert campaign.record(0)["tension_1"].mean() == pytest.approx(2.45e6, rel=0.05)
    shutil.rmtree(tmp_path / "series/c/2")
    with pytest.raises(InputError, match=r"damaged, .*run 2"):
        campaign.record(2)
    header = json.loads((tmp_path / "zarr.json").read_text())
    (tmp_path / "zarr.json").write_text(json.dumps(header | {"attributes": {"moorsense_campaign": 2}}))
    with pytest.raises(InputError, match="format 2"):
        open_campaign(tmp_path)
