"""The fault matrix of docs/validation.md: `assess` on records with ordinary sensor trouble, against the true tension.

python benchmarks/field_faults.py FOLDER [PATTERN...] [--reference FOLDER] [--detector MODEL] [--seed N]

FOLDER keeps the simulated runs and each case's result, so the same command resumes. Delete FOLDER/results to assess
again. A PATTERN such as 'fpso*/*late' chooses cases. Without the reference data, only simulated runs are used.
The exit status is 1 if a case is neither right nor named, or if the whole matrix has intervals that are too wide.
"""

import argparse
import json
import os
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal
from scipy.interpolate import CubicSpline, interp1d

import moorsense
from moorsense.checks.motion import MotionChecks
from moorsense.estimation.records import estimate_motion
from moorsense.fatigue.accumulator import DamageAccumulator
from moorsense.integrity.assessment import compute_assessment
from moorsense.integrity.findings.cases import SELDOM_DETECTABLE
from moorsense.integrity.findings.doubts import is_a_doubt
from moorsense.integrity.findings.mooring import all_findings
from moorsense.ocean.climate import campos
from moorsense.records.channels import MOTIONS
from moorsense.records.frames import hull_points
from moorsense.records.options import ReadOptions
from moorsense.tension.calibration.adjustments import ANCHOR, LENGTH, adjusted_mooring
from moorsense.tension.reference import measured_channels

PEAK, DAMAGE, WIDEST = 0.015, 0.15, 3.0
"""The shares within which a figure is right without its interval, and the most half-width over the error."""
POSITION, TRANSLATIONS, ANGLES, ALL = (list(MOTIONS[part]) for part in np.s_[:2, :3, 3:, :])
NOISE = np.array([0.02, 0.02, 0.02, 0.02, 0.02, 0.05])
"""[m, deg] of white noise, which every record has."""
BUILT_INS, RUNS = ("volturnus-s", "semisub", "fpso"), ("a", "b", "current", "parted")
REFERENCES = {
    "storm": ("openfast/hs5.5-tp9.5.outb", {}),
    "operating": ("operating/operating.outb", {}),
    "six-lines-shutdown": ("operating/six-lines-shutdown.outb", {}),
    "six-lines-break": ("operating/six-lines-break.outb", {1: 1700}),
}
"""Each OpenFAST run's file, and the time [s] at which a line parts."""


# A change takes a table of the six motions [m, deg] by time [s] and a random generator, and returns such a table.


def noisy(table, random, size=1, since=0):
    """Add so many times the usual noise, after a share of the record."""
    is_on = np.arange(len(table)) >= since * len(table)
    return table + size * NOISE * random.normal(size=table.shape) * is_on[:, np.newaxis]


def resampled(table, rate, kind):
    time = np.arange(table.index[0], table.index[-1] - 1e-6, 1 / rate)
    curve = CubicSpline(table.index, table) if kind == "spline" else interp1d(table.index - 1e-7, table.T, kind)
    return pd.DataFrame(curve(time) if kind == "spline" else curve(time).T, time, table.columns)


def filtered_noise(table, random, rate, corner, order, size=1):
    table, sections = resampled(table, rate, "spline"), signal.butter(order, corner, fs=rate, output="sos")
    noise = signal.sosfilt(sections, random.normal(size=table.shape), axis=0)
    return table + size * 0.02 * noise / noise.std()


def upsampled(table, random, rate, kind, to=5, names=ALL):
    """Measure some motions at a lower rate [Hz], and have a logger fill in the rows."""
    slow = resampled(noisy(resampled(table[ALL], rate, "spline"), random), to, kind)
    return noisy(resampled(table, to, "spline"), random)[: slow.index[-1]].assign(**slow[names])


def changed(names, change):
    """Make the change of some noisy motions by a function of their table."""
    return lambda table, random: (table := noisy(table, random)).assign(**change(table[names]))


def high_passed(period):
    sections = signal.butter(2, 1 / period, "high", fs=5, output="sos")
    return lambda table: table.apply(lambda values: signal.sosfilt(sections, values - values.iloc[0]))


def late(seconds):
    return lambda table: table.apply(lambda v: CubicSpline(v.index, v)(np.maximum(v.index - seconds, v.index[0])))


def at_point(table, random, point):
    motion = np.hstack([table[TRANSLATIONS], np.radians(table[ANGLES])])
    moved = hull_points(motion, [point])[:, 0] - point
    return noisy(table.assign(**dict(zip(TRANSLATIONS, moved.T, strict=True))), random)


def swapped(first, second):
    return changed([first, second], lambda table: table.rename(columns={first: second, second: first}))


def wandering(table, random, size):
    """Add an error [m] to the position that is correlated over a minute, and a third as much white noise."""
    kept, (steps, white) = np.exp(-0.2 / 60), random.normal(size=(2, len(table), 2))
    steps[1:] *= np.sqrt(1 - kept**2)
    error = size * (signal.lfilter([1], [1, -kept], steps, axis=0) + white / 3)
    return changed(POSITION, lambda position: position + error)(table, random)


def with_gaps(table, random, gaps, shift=(0, 0)):
    """Leave out so many seconds before each share of the record, and shift the position [m] after the last."""
    table, ends = noisy(table, random), table.index[0] + np.ptp(table.index) * np.array(list(gaps))
    table.loc[table.index > ends[-1], POSITION] += shift
    for end, seconds in zip(ends, gaps.values(), strict=True):
        table = table[(table.index < end - seconds) | (table.index > end)]
    return table


@dataclass(frozen=True)
class Fault:
    """A change of the motion. Without an `option` or a `code`, the result has to be right."""

    change: Callable
    option: str = ""
    """The field of `ReadOptions` that mends it."""
    code: str = ""
    """That of the finding which names it, where information is lost and no option can restore that."""
    reading: ReadOptions = field(default_factory=ReadOptions)
    cells: Callable | None = None
    """What makes the load cells' readings [kN] of a table of the true ones, and a random generator."""
    longer: float = 0.0
    """[m] by which the lines are described as too long."""


FAULTS = {
    "noise-5-cm": Fault(partial(noisy, size=2.5)),
    "noise-from-midway": Fault(lambda table, random: noisy(noisy(table, random, 0.25), random, 4, since=0.55)),
    "filtered-noise": Fault(partial(filtered_noise, rate=10, corner=2, order=2)),
    "filtered-noise-1-hz": Fault(partial(filtered_noise, rate=5, corner=1, order=4)),
    "filtered-noise-0.5-hz": Fault(partial(filtered_noise, rate=5, corner=0.5, order=1, size=1.5)),
    "upsampled": Fault(partial(upsampled, rate=1, kind="linear")),
    "upsampled-1.3-hz": Fault(partial(upsampled, rate=1.3, kind="linear")),
    "spline-1.5-to-4-hz": Fault(partial(upsampled, rate=1.5, kind="spline", to=4)),
    "held-2-hz": Fault(partial(upsampled, rate=2, kind="previous")),
    "position-held-1-hz": Fault(partial(upsampled, rate=1, kind="previous", names=POSITION), "latency"),
    "position-wanders-1-m": Fault(partial(wandering, size=1.0)),
    "position-wanders-0.3-m": Fault(partial(wandering, size=0.3)),
    "gaps": Fault(partial(with_gaps, gaps={0.2: 4, 0.35: 150, 0.8: 30})),
    "position-1-s-late": Fault(changed(POSITION, late(1)), "latency"),
    "position-0.4-s-late": Fault(changed(POSITION, late(0.4)), "latency"),
    "position-2.5-s-late": Fault(changed(POSITION, late(2.5)), "latency"),
    "mru-0.7-s-late": Fault(changed(ALL[2:5], late(0.7)), "latency"),
    "point-30-m-up": Fault(partial(at_point, point=(0, 0, 30)), "reference_point"),
    "point-12-m-down": Fault(partial(at_point, point=(0, 0, -12)), "reference_point"),
    "point-25-m-aft-18-m-up": Fault(partial(at_point, point=(-25, 0, 18)), "reference_point"),
    **{f"{name}-negated": Fault(changed([name], np.negative), "negate") for name in MOTIONS},
    "z-down": Fault(changed(["sway", "heave", "pitch", "yaw"], np.negative), "negate"),
    "roll-for-pitch": Fault(swapped("roll", "pitch"), "swap"),
    "surge-for-sway": Fault(swapped("surge", "sway"), "swap"),
    "radians": Fault(changed(ANGLES, np.radians), "units"),
    "feet": Fault(changed(TRANSLATIONS, lambda table: table / 0.3048), "units"),
    "heave-in-cm": Fault(changed(["heave"], lambda table: 100 * table), "units"),
    "heave-high-passed": Fault(changed(["heave"], high_passed(25)), "heave_cutoff"),
    "high-passed": Fault(changed(TRANSLATIONS, high_passed(25)), code="input-high-passed"),
    "high-passed-100-s": Fault(changed(TRANSLATIONS, high_passed(100)), code="input-high-passed"),
    "demeaned": Fault(changed(TRANSLATIONS, lambda table: table - table.mean()), code="input-demeaned"),
    "no-position": Fault(changed(POSITION, lambda table: 0 * table), code="input-constant"),
    "given-as-zero": Fault(
        lambda table, random: noisy(table, random)[ALL[2:5]],
        code="input-constant unobserved-motion",
        reading=ReadOptions(zero=("surge", "sway", "yaw")),
    ),
    "shift-15-m": Fault(partial(with_gaps, gaps={0.5: 10}, shift=(15, 0)), code="input-position-shift"),
    "shift-6-m": Fault(partial(with_gaps, gaps={0.7: 20}, shift=(-3.6, 4.8)), code="input-position-shift"),
    "clean": Fault(noisy),
}


def of_line_1(change, **fields):
    return Fault(noisy, cells=lambda table, random: change(table[1], random).to_frame(1), **fields)


def each_minute(tension):
    return tension.rolling(300).mean().where(np.arange(len(tension)) % 300 == 299)


DISAGREES = "model-or-sensor input-load-cell-gain input-load-cell-offset input-load-cell-step"
CELL_FAULTS = {
    "cell-noisy": of_line_1(lambda tension, random: tension + 50 * random.normal(size=len(tension))),
    "cell-averaged": of_line_1(lambda tension, _: tension.rolling(25, center=True, min_periods=1).mean()),
    "cell-each-minute": of_line_1(lambda tension, _: each_minute(tension)),
    "cell-held": of_line_1(lambda tension, _: each_minute(tension).ffill()),
    "cell-gain": of_line_1(lambda tension, _: 0.92 * tension, code=DISAGREES),
    "cell-step": of_line_1(lambda tension, _: tension - 200 * (tension.index > tension.index[6000]), code=DISAGREES),
    "cells-sound": Fault(noisy, cells=lambda table, _: table),
    "lines-30-m-too-long": Fault(noisy, code="model-length", cells=lambda table, _: table, longer=30),
}
DRAGGED = {
    "anchor-by-cells": Fault(noisy, code="model-anchor-drag", cells=lambda table, _: table),
    "anchor-by-motion": Fault(noisy, code="model-anchor-drag"),
}
"""The cases of the run in which anchor 2 drags 25 m."""
FIXED = {
    "storm": "filtered-noise upsampled high-passed demeaned heave-negated z-down point-30-m-up position-1-s-late "
    "shift-15-m",
    "volturnus-s-parted": "high-passed no-position given-as-zero radians",
}
"""The cases that every seed has."""


def cases(seed, has_reference):
    """List the cases as 'run/fault'. Each fault meets one run of each built-in and one of OpenFAST's, in turn."""
    groups = [[f"{name}-{run}" for run in RUNS] for name in BUILT_INS] + [list(REFERENCES)] * has_reference
    found = []
    for number, runs in enumerate(groups):
        for turn, run in enumerate(runs):
            own = list(FAULTS)[(turn + number + seed) % len(runs) :: len(runs)]
            found += [f"{run}/{fault}" for fault in dict.fromkeys(["clean", *FIXED.get(run, "").split(), *own])]
    sound = [f"{name}-{RUNS[seed % 3]}" for name in BUILT_INS] + ["storm"] * has_reference
    found += [f"{run}/{fault}" for run in sound for fault in CELL_FAULTS]
    return found + [f"volturnus-s-dragged/{fault}" for fault in DRAGGED]


def dragged(floater, record, run):
    """Return a record in which anchor 2 drags over five minutes: it fades into the same run with that anchor moved."""
    after = run(floater.model_copy(update={"mooring": adjusted_mooring(floater.mooring, 2, {ANCHOR: -25})}))
    share = ((record["time"] - 1200) / 300).clip(0, 1)
    return record.assign(
        {name: record[name].copy(data=(1 - share) * record[name] + share * after[name]) for name in record}
    )


def simulated(run, path, seed):
    """Return a run with dynamic lines in a spread sea from any side, with wind and current, and its line failures."""
    name, kind = run.rsplit("-", 1)
    floater, random = moorsense.load_floater(name), np.random.default_rng([seed, zlib.crc32(run.encode())])
    hs, (towards, current_to), uniform = random.uniform(2.5, 6), random.uniform(0, 2 * np.pi, 2), random.uniform
    sea = moorsense.SeaState(hs=hs, tp=uniform(4.2, 6) * hs**0.5, wave_from=towards, spreading=uniform(4, 25))
    wind = moorsense.Wind(speed=uniform(7, 18), wind_from=(towards + random.normal(0, 0.4)) % (2 * np.pi))
    speed = 1.0 if kind == "current" else campos(1, random)["current_speed"].item()
    breaks = {int(random.integers(len(floater.mooring.lines))) + 1: round(uniform(1100, 1500))}
    settings = {"wind": wind, "current": moorsense.Current(speed=speed, current_to=current_to), "duration": 2400}
    breaks = breaks if kind == "parted" else {}
    if not path.exists():
        settings |= {"seed": int(random.integers(2**32)), "line_breaks": breaks}
        record = (run_with := lambda own: moorsense.simulate(own, sea, **settings))(floater)
        moorsense.write_record(dragged(floater, record, run_with) if kind == "dragged" else record, path)
    return floater, moorsense.read_record(path), breaks


def six_line_detector(floater, folder):
    """Fit the detector of the six-line floater, once."""
    if not (path := folder / "six-lines.model").exists():
        options = moorsense.CampaignOptions(count=60, duration=3600, seed=600)
        moorsense.fit_failure(moorsense.run_campaign(floater, folder / "campaign", options=options), floater).save(path)
    return path


@cache
def load_run(run, folder, seed, reference, detector):
    """Return a run's floater, models, table of motion, true tensions [N] by line, and times [s] of line failure."""
    if run in REFERENCES:
        (file, breaks), is_six = REFERENCES[run], run.startswith("six")
        floater = moorsense.load_floater(reference / "operating/six-lines.yaml" if is_six else "volturnus-s")
        record = moorsense.read_record(reference / file).sel(time=slice(600, 4200) if run == "storm" else slice(None))
        models = [detector or six_line_detector(floater, folder)] if is_six else []
    else:
        (floater, record, breaks), models = simulated(run, folder / f"{run}-{seed}.nc", seed), []
    table = pd.DataFrame({name: record[name].values for name in MOTIONS}, record["time"].values)
    table[ANGLES] = np.degrees(table[ANGLES])
    channels = measured_channels(record, floater.mooring.moordyn_lines)
    # A spline through the drop at a line's failure would overshoot just before it.
    intact = {line: table.index < breaks.get(line, np.inf) for line in channels}
    tensions = {line: CubicSpline(table.index[own], record[channels[line]].values[own]) for line, own in intact.items()}
    return floater, models, table, tensions, breaks


def figures(assessment, rows, tensions, breaks):
    """Return each line's estimate, low, high and truth at its fairlead: of the peak [N], and then of the damage."""
    totals, time = assessment.cases[0].totals, rows["time [s]"].to_numpy()
    has_tension, found = rows["tension_1 [kN]"].notna(), []
    is_counted = (has_tension & ~rows["flag"].fillna("").str.contains("start")).to_numpy(bool)
    for index, line in enumerate(assessment.lines):
        counts = is_counted & (time < breaks.get(line.line, np.inf))
        true = tensions[line.line](time)
        (truth := DamageAccumulator(totals.stations[index].curve)).push(true[counts])
        if line.max_tension_kN:
            peak = 1e3 * np.array([line.max_tension_kN, *line.max_tension_interval_kN])
            damage = np.array([line.damage, *line.damage_interval]) * totals.damage[index].damage / line.damage
            found.append([line.line, *peak, true[counts].max(), *damage, truth.damage])
    return np.array(found)


def misses(table):
    """List the figures that are neither near the truth nor inside their intervals."""
    return [
        f"{name} of line {line:.0f} is {estimate / truth:.3g} of the truth"
        for name, share, first in (("peak", PEAK, 1), ("damage", DAMAGE, 5))
        for line, estimate, low, high, truth in table[:, [0, *range(first, first + 4)]]
        if abs(estimate / truth - 1) > share and not low <= truth <= high
    ]


def verdicts(assessment, breaks):
    """List the wrong verdicts on line failure, and those that are withheld.

    In a bundle, the failed line has to be among those that the finding lists for inspection. An intact line may be
    'not assessed' if it is listed too, or if it carries too little for its failure to show.
    """
    result, wrong, withheld = assessment.cases[0], [], []
    alarms = [one for one in result.failures.failures if result.is_established(one)]
    listed = {line for one in alarms if breaks.keys() & one.chances for line in one.chances}
    if result.failures.suspects and not breaks.keys() & result.failures.suspects:
        wrong.append(f"line {result.failures.suspects[0]} is suspected")
    for line in (line for line in assessment.lines if line.line not in listed):
        if line.failure == ("none" if line.line in breaks else "found"):
            wrong.append(f"failure of line {line.line}: {line.failure}")
        elif line.failure == "not assessed" and (line.line in breaks or SELDOM_DETECTABLE not in line.failure_note):
            withheld.append(f"failure of line {line.line} is not assessed")
    return wrong, withheld


def assessed(path, reading, floater, models, tensions, breaks):
    """Assess a record, and return what is wrong with the result, the first doubt and its remedies."""
    table = path.with_name("tension.csv")
    try:
        assessment = compute_assessment(path, floater, models=models, reading=reading, tension_file=table)
    except moorsense.InputError as error:  # a refusal names the cause only if it quotes the checks
        estimate = estimate_motion(moorsense.read_record(path, reading), floater.installation)
        doubts = [one for one in MotionChecks(floater, reading).check(estimate).doubts if one.text[:-1] in str(error)]
        result = {"code": doubts[0].code if doubts else "", "text": str(error), "wrong": [], "off": ["it is refused"]}
        return result | {"figures": [], "is_complete": True}, doubts[0].remedies if doubts else ()
    first, (wrong, withheld) = all_findings(assessment)[0], verdicts(assessment, breaks)
    own = figures(assessment, pd.read_csv(table, engine="pyarrow", dtype={"flag": "string"}), tensions, breaks)
    result = {"code": first.code if is_a_doubt(first) else "", "text": first.text, "wrong": wrong}
    result |= {"off": misses(own) + withheld, "is_complete": not assessment.in_doubt}
    doubt = next((one for one in assessment.cases[0].doubts if one.code == first.code), None)
    is_void = doubt and doubt.is_inconsistent  # no interval claims to cover a failed check
    return result | {"figures": [] if is_void else own.tolist()}, doubt.remedies if doubt else ()


def outcome(case, seed, run):
    """Put a fault into a run and assess it, and again with each remedy that names that fault."""
    (floater, models, motion, *truth), fault = run, (FAULTS | CELL_FAULTS | DRAGGED)[case.split("/")[1]]
    table = fault.change(motion, np.random.default_rng([seed, zlib.crc32(case.encode())]))
    if len(floater.drafts) > 1:
        table["draft"] = floater.drafts[0]
    table.columns = [f"{name} [{'deg' if name in ANGLES else 'm'}]" for name in table]
    if fault.cells:
        true = pd.DataFrame({line: tension(table.index) / 1e3 for line, tension in truth[0].items()}, table.index)
        table = table.join(fault.cells(true, np.random.default_rng(seed)).add_prefix("tension_").add_suffix(" [kN]"))
    for line in range(1, len(floater.mooring.lines) + 1) if fault.longer else ():
        floater = floater.model_copy(
            update={"mooring": adjusted_mooring(floater.mooring, line, {LENGTH: fault.longer})}
        )
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder) / "motion.csv", index_label="time [s]", float_format="%.6f")
        result, remedies = assessed(path, fault.reading, floater, models, *truth)
        is_named = result["code"] in fault.code.split()
        if result["wrong"]:
            return result | {"outcome": "NEITHER", "why": result["wrong"]}
        if not result["off"] and (is_named or not result["code"]):
            return result | {"outcome": "right", "why": []}
        if is_named:
            return result | {"outcome": "named", "why": []}
        why = []
        for reading, mended in (remedy.applied(fault.reading, floater) for remedy in remedies):
            if fault.option and getattr(reading, fault.option):
                again, _ = assessed(path, reading, mended, models, *truth)
                left = [*again["wrong"], *again["off"], *filter(None, [again["code"]])]
                if not left:
                    return again | {"code": result["code"], "text": result["text"], "outcome": "named", "why": []}
                why = why or [f"with its option, {one}" for one in left]
    return result | {"outcome": "NEITHER", "why": why or result["off"] or ["the doubt is false"]}


def errors(table):
    """Return the errors and the half-widths (2, lines) of the peak over its truth, and of the damage's logarithm."""
    table = np.reshape(table, (-1, 9))
    peak, damage = (table[:, 1:4] / table[:, 4:5] - 1).T, np.log(table[:, 5:8] / table[:, 8:]).T
    estimate, low, high = np.stack([peak, damage], axis=1)
    return estimate, (high - low) / 2, (low <= 0) & (high >= 0)


def pooled(title, results):
    """Print how wide the intervals are beside the errors, and return the larger ratio."""
    if not (table := [line for result in results for line in result["figures"]]):
        return 0.0
    error, width, covers = errors(table)
    error, width = (np.sqrt(np.mean(values**2, axis=1)) for values in (error, width))
    print(f"{title}: {len(table)} lines")
    for row in zip(("peak", "log damage"), width, error, width / error, covers.mean(axis=1), strict=True):
        print("  {:10}  half-width {:.4f}, error {:.4f}, ratio {:.2f}, covered {:.0%}".format(*row))
    return max(width / error)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("patterns", nargs="*")
    parser.add_argument("--reference", type=Path, default=os.environ.get("MOORSENSE_REFERENCE_DATA") or None)
    parser.add_argument("--detector", type=Path, help="a failure model for six-lines.yaml, in place of fitting one")
    parser.add_argument("--seed", type=int, default=0, help="of the weather, the noise and the pairing of the cases")
    given, results = parser.parse_args(arguments), []
    chosen = [c for c in cases(given.seed, bool(given.reference)) if any(fnmatch(c, p) for p in given.patterns or "*")]
    if not chosen:
        parser.error("no case fits the patterns")
    (given.folder / "results").mkdir(parents=True, exist_ok=True)
    print(f"{'Case':44}{'Outcome':9}{'First doubt':23}Worst peak and damage")
    for case in chosen:
        if not (path := given.folder / "results" / f"{case.replace('/', '.')}.{given.seed}.json").exists():
            run = load_run(case.split("/")[0], given.folder, given.seed, given.reference, given.detector)
            path.write_text(json.dumps(outcome(case, given.seed, run)))
        results.append(result := json.loads(path.read_text()))
        peak, damage = (max(own, key=abs, default=np.nan) for own in errors(result["figures"])[0])
        worst = f"{peak:+7.1%} {np.exp(damage):6.2f}" if result["figures"] else ""
        print(f"{case:44}{result['outcome']:9}{result['code']:23}{worst:16}{'; '.join(result['why'][:2])}", flush=True)
    counts = Counter(result["outcome"] for result in results)
    print(f"\n{counts['right']} right, {counts['named']} named, {counts['NEITHER']} neither")
    results = [result for result in results if result["outcome"] != "NEITHER"]  # whose errors would flatter the ratio
    complete = [result for result in results if result["is_complete"]]
    ratio = max(pooled("All cases", results), pooled("Cases with complete motion", complete))
    return int(counts["NEITHER"] > 0 or (ratio > WIDEST and not given.patterns))


if __name__ == "__main__":
    sys.exit(main())
