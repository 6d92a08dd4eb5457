"""Campaigns of paper-length `fpso` runs: throughput, scaling and memory.

python benchmarks/campaigns.py [RUNS]
"""

import sys
import tempfile
import time

import psutil

import moorsense

SCALING_RUNS = 100


def campaign(fpso, count, workers):
    """Seconds in all; runs a second once going; and the memory [MB] of all processes a tenth in, and at the end."""
    marks, process = [], psutil.Process()

    def mark(job, done):
        if done and round(done * count) % (count // 10) == 0:
            memory = sum(part.memory_info().rss for part in (process, *process.children(recursive=True)))
            marks.append((time.perf_counter(), memory / 1e6))

    options, began = moorsense.CampaignOptions(count=count, keep=1800, seas="unimodal"), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        runs = moorsense.run_campaign(fpso, folder, options=options, workers=workers, progress=mark).runs
    assert (runs["state"] == "done").all()
    (first, early), (last, late) = marks[0], marks[-1]
    return time.perf_counter() - began, 0.9 * count / (last - first), early, late


def main(count):
    fpso = moorsense.load_floater("fpso")
    print("runs  workers  seconds  runs/s  MB early  MB late")
    for runs, workers in ((SCALING_RUNS, 1), (SCALING_RUNS, 2), (count, 2)):
        print("{:4}  {:7}  {:7.0f}  {:6.2f}  {:8.0f}  {:7.0f}".format(runs, workers, *campaign(fpso, runs, workers)))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5000)
