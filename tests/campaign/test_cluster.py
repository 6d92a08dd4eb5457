import time

from moorsense.campaign.cluster import connected, results


def test_a_worker_takes_its_jobs_in_their_order():
    """Left to itself, Dask may start the longest training of a study last."""
    with connected(None, 1) as client:
        started = dict(results(client, lambda *_: time.perf_counter_ns(), None, range(12)))
    assert sorted(started, key=started.get) == list(range(12))
