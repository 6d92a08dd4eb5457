"""`assess` on an archive of daily 5 Hz files of `volturnus-s`: alone and on Dask, and its counting beside `rainflow`'s.

python benchmarks/assessment.py [DAYS]
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import rainflow
from pyarrow import csv

import moorsense
from moorsense.fatigue.rainflow import count_cycles
from moorsense.integrity.failure.fitting import USUAL_ACCURACY, with_errors
from moorsense.ocean.climate import campos, conditions_of
from moorsense.records.channels import MOTIONS
from moorsense.records.writing import as_table, in_file_units


def write_logs(folder, days):
    """Noisy motion in `campos`, with weather that changes during each day. A gap of 2 min parts the days."""
    floater, random = moorsense.load_floater("volturnus-s"), np.random.default_rng(0)
    states = [conditions_of(row) for row in campos(days + 1, random).to_dict("records")]
    for day in range(days):
        changes = [moorsense.Change(at=20_000, over=30_000, **states[day + 1])]
        run = {"duration": 86_280, "mooring": "quasi-static", "seed": day, "changes": changes}
        record = with_errors(moorsense.simulate(floater, **states[day], **run), USUAL_ACCURACY, random)
        table = as_table(in_file_units(record[list(MOTIONS)])).round(4)
        elapsed = pd.to_timedelta(table.pop("time [s]") + 86_400 * day, "s").dt.round("ms")
        table.insert(0, "timestamp", (pd.Timestamp("2026-03-01", tz="UTC") + elapsed).dt.as_unit("ms"))
        csv.write_csv(pa.Table.from_pandas(table), folder / f"day-{day + 1:02}.csv")
    return moorsense.predict_tension(record, floater)["tension_1"].values


def measured(*arguments):
    """Seconds, and the highest memory [MB] of the command with its workers."""
    began, most = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "moorsense", *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            most = max(most, sum(part.memory_info().rss for part in (process, *process.children(recursive=True))))
        time.sleep(0.05)
    assert process.returncode == 0
    return time.perf_counter() - began, most / 1e6


def seconds(count, tension):
    began = time.perf_counter()
    count(tension)
    return time.perf_counter() - began


def main(days):
    with tempfile.TemporaryDirectory() as name:
        (logs := Path(name) / "logs").mkdir()
        tension, lines = write_logs(logs, days), []
        count_cycles(tension[:10].copy())
        ours, theirs = (seconds(count, tension.copy()) for count in (count_cycles, rainflow.count_cycles))
        print(f"Counting a day of one line: {1e3 * ours:.1f} ms, and {1e3 * theirs:.0f} ms by rainflow", flush=True)
        for options in ((), ("--workers", 2)):
            taken, memory = measured(
                "assess", logs, "--floater", "volturnus-s", "-o", out := Path(name) / "out", *options
            )
            lines.append(json.loads((out / "summary.json").read_text())["lines"])
            size = (out / "report.html").stat().st_size / 1e6
            print(f"{days} days {options}: {taken:.0f} s, {memory:.0f} MB, a report of {size:.1f} MB", flush=True)
        print(
            "The totals are", "the same" if lines[0] == lines[1] else "NOT the same", [n["failure"] for n in lines[0]]
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
