"""A campaign on any Dask cluster, from a table of the weather in memory.

    python campaign_on_a_cluster.py [SCHEDULER_ADDRESS]

Without an address it starts a small cluster here. The workers need moorsense, but none of your files.
"""

import sys
from contextlib import nullcontext

import pandas as pd
from distributed import LocalCluster

import moorsense


def main(address=None):
    weather = pd.DataFrame({"hs [m]": [2, 3, 4, 5], "tp [s]": [8, 9, 10, 11], "wave_from [deg]": [45, 90, 135, 180]})
    local = {
        "n_workers": 1,
        "processes": False,
        "protocol": "tcp",
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with nullcontext() if address else LocalCluster(**local) as cluster:
        campaign = moorsense.run_campaign(
            moorsense.load_floater("fpso"),
            "campaign",
            climate=moorsense.read_metocean(weather).climate,
            options=moorsense.CampaignOptions(duration=1800),
            scheduler=address or cluster.scheduler_address,
        )
    for run, row in campaign.runs.iterrows():
        print(f"Hs {row['hs']:g} m: the sway reaches {abs(campaign.record(run)['sway']).max().item():.1f} m")


if __name__ == "__main__":
    main(*sys.argv[1:])
