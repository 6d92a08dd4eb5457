"""The whole `tension predict` command, and how its estimator's time and memory grow with the record.

python benchmarks/tension_predict.py REFERENCE_DATA
"""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import moorsense
from moorsense.records.channels import MOTIONS

CHUNK = 6000  # rows


def repeated(record, times):
    """The motion played forwards and backwards in turn, so that it has no jumps."""
    rows = np.pad(np.arange(count := record.sizes["time"]), (0, (times - 1) * count), mode="reflect")
    return moorsense.make_record(0.2 * np.arange(len(rows)), {name: record[name].values[rows] for name in MOTIONS})


def seconds(*command):
    began = time.perf_counter()
    subprocess.run([sys.executable, *map(str, command)], check=True, capture_output=True)
    return time.perf_counter() - began


def stream(record, floater):
    estimator = moorsense.make_estimator(floater, step=0.2)
    for start in range(0, record.sizes["time"], CHUNK):
        estimator.push(record.isel(time=slice(start, start + CHUNK)))
    estimator.finish()


def main(file):
    record, floater = moorsense.read_record(file), moorsense.load_floater("volturnus-s")
    stream(record, floater)
    with tempfile.TemporaryDirectory() as folder:
        options = ("--floater", "volturnus-s", "-o", Path(folder) / "tension.csv")
        whole = min(seconds("-m", "moorsense", "tension", "predict", file, *options) for _ in range(3))
    imports = min(seconds("-c", "import numba, xarray, pint, pydantic, scipy.linalg") for _ in range(3))
    print(f"The command on 3 h: {whole:.1f} s. Importing its libraries alone: {imports:.1f} s")
    for times in (1, 10):
        long = repeated(record, times)
        began = time.perf_counter()
        stream(long, floater)
        taken = time.perf_counter() - began
        tracemalloc.start()
        stream(long, floater)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"The estimator on {3 * times} h: {taken:.2f} s, and at most {peak / 1e6:.1f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "openfast/hs5.5-tp9.5.outb")
