"""Write the findings about an assessment's data, and about what could not be assessed."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from moorsense.errors import argument
from moorsense.integrity.accumulators import STRETCHED
from moorsense.integrity.assessment import Assessment
from moorsense.integrity.findings.lines import ENOUGH_PROBABILITY, settling_time
from moorsense.integrity.findings.words import Finding, at, finding, kilonewtons, label, percent, times
from moorsense.sensors.readings import UNUSED_ACCELERATIONS, has_unused_accelerations
from moorsense.tension.buoys import wave_load_shares
from moorsense.words import lines_in_words

_WELL_COVERED, _OFTEN_OUT_OF_RANGE = 0.9, 0.01
"""The shares of the time with a tension, and out of the training range, that are reported. Our own choices."""
_MUCH_OF_THE_LOAD = 0.3
"""The share of wave-frequency tension from waves on buoys that is reported. It adds a seventh to the damage."""
_LASTING_JUMP = 300.0
"""The time [s] beyond which a jump in the motion is reported as lasting. Our own choice."""


def not_assessed(assessment: Assessment) -> Iterator[Finding]:
    """Yield what was not assessed for strength, fatigue or sea state, and what each needs."""
    lines = [line for line in assessment.lines if line.line not in assessment.options.lost_lines]
    for subject, field in (("Strength", "strength_needs"), ("Fatigue", "fatigue_needs")):
        needs = [(getattr(segment, field), segment.segment, line.line) for line in lines for segment in line.segments]
        for need, rows in groupby(sorted(row for row in needs if row[0]), lambda row: row[0]):
            _, segments, numbers = zip(*rows, strict=True)
            text = f"{subject} of {lines_in_words(segments, 'segment')} in {lines_in_words(numbers)}"
            is_of_type = not need.startswith(("data", "physics"))
            remedy = f"In the floater file, add to its line type: {need}" if is_of_type else f"That needs {need}"
            yield finding("not assessed", "incomplete-description", text, remedy)
    mooring = assessment.methods.floater.mooring
    shares = zip(mooring.lines, wave_load_shares(mooring), strict=True)
    if buoyed := [n for n, (line, share) in enumerate(shares, 1) if share > _MUCH_OF_THE_LOAD and not line.tolerance]:
        text = f"The waves' own load on the buoys of {lines_in_words(buoyed)} cannot be had from the hull's motion"
        effect = "The estimated peaks and damage lack it, and may be far too low. Go by the tops of their intervals"
        yield finding("look", "model-waves-on-buoys", text, effect)
    if assessment.no_seastate:
        yield finding("not assessed", "no-sea-state", f"Sea state: {assessment.no_seastate}")


def load_cells(assessment: Assessment) -> Iterator[Finding]:
    """Yield the findings about load cells that failed, or that disagree with the estimate."""
    events, unbroken = assessment.events_of, {line.line for line in assessment.lines if line.failure != "found"}
    dead = unbroken & {event.line for event in events("load cell dead")}
    if unexplained := {line for line in dead if any(result.dead_since(line) for result in assessment.cases)}:
        why = "the motion cannot tell" if assessment.methods.failure else "there is no detector to tell"
        text = f"The load cell of {lines_in_words(unexplained)} dropped to zero, and {why} whether the line parted"
        remedy = f"If it has failed, assess the later records with {argument('lost_lines', flag='--lost-line')}"
        yield finding("act", "load-cell-dropped", text, "Any estimate assumes that the line is intact", remedy)
    if dead - unexplained:
        text = f"The load cell of {lines_in_words(dead - unexplained)} read near zero, as that of a parted line would"
        yield finding("look", "input-load-cell-dead", text, "The estimated tension is used instead")
    if faulty := [e.line for e in events("load cell") if e.kind not in ("load cell dead", "load cell spike")]:
        text = f"The load cell of {lines_in_words(faulty)} failed its checks at times"
        yield finding("look", "input-load-cell-fault", text, "The estimated tension is used for those times")
    for line in assessment.lines:
        top = max((e for e in events("load cell peak") if e.line == line.line), key=lambda e: e.size or 0, default=None)
        if top and top.size and top.size / 1e3 > (line.max_tension_kN or 0):
            reading = f"{kilonewtons(top.size / 1e3)} kN {at(assessment, top.case, top.start)}"
            text = f"The load cell of line {label(line)} read {reading}"
            yield finding("look", "input-load-cell-peak", text, "That is above the peak given here, and was rejected")
    if loaded := {line for result in assessment.cases for line in result.failures.loaded}:
        yield finding(
            "act",
            "failed-line-loaded",
            f"The input gives {lines_in_words(loaded)} as failed, but the load cell carries load",
        )


def inputs(assessment: Assessment) -> Iterator[Finding]:
    """Yield the findings about the files, the motion sensors and the coverage of the data."""
    sources, cases, drafts = assessment.sources, assessment.cases, assessment.methods.floater.drafts
    if unused := [source for source in sources if source.problem]:
        text = f"{len(unused):,} of {len(sources):,} files could not be used"
        yield finding("look", "files-unused", text, f"The first, {unused[0].name}: {unused[0].problem}")
    sensors = assessment.methods.floater.sensors
    if any(source.is_log and has_unused_accelerations(source.channels, sensors) for source in sources):
        yield finding("look", "accelerations-unused", UNUSED_ACCELERATIONS)
    if refused := assessment.events_of("refused"):
        yield finding(
            "look", "tension-refused", f"No tension could be given {times(refused)}", f"The first: {refused[0].text}"
        )
    if jumps := [event for event in assessment.events_of("jump") if event.end - event.start > _LASTING_JUMP]:
        worst = max(jumps, key=lambda event: event.size or 0)
        text = f"The motion jumped and stayed {times(jumps)}, most of all {at(assessment, worst.case, worst.start)}"
        text += f", by {worst.size:.1f} m" if worst.size else ""
        yield finding(
            "look",
            "input-jump",
            text,
            "No hull does that, so the tensions before or after are wrong. Check GNSS and MRU",
        )
    if degraded := assessment.events_of("degraded"):
        share, most = assessment.flagged["degraded"] / assessment.duration, max(e.size or 0 for e in degraded)
        text = f"The GNSS receiver reported a worse fix than it is described with for {percent(min(share, 1))}"
        text += f" of the time, with a standard deviation of up to {most:.2g} m"
        yield finding("look", "input-degraded-fix", text, "The tension's prediction interval is wider there")
    covered = min((line.covered_share for line in assessment.lines if line.max_tension_kN), default=1)
    if covered + settling_time(cases) / assessment.duration < _WELL_COVERED:
        rest = "Peaks in the rest are unknown, and its fatigue damage is counted at the mean rate"
        yield finding("look", "low-coverage", f"Only {percent(covered)} of the time has a tension", rest)
    probability = sum(result.case.weight or 0 for result in cases if result.totals.covered.any())
    if 0 < probability < ENOUGH_PROBABILITY:
        text = f"the cases that could be used have only {percent(probability)} of the probability"
        yield finding("not assessed", "low-probability", f"Remaining fatigue life: {text}")
    outside = min(assessment.flagged["out-of-range"] / (assessment.covered or 1), 1)
    if outside > _OFTEN_OUT_OF_RANGE:
        text = "the tension lies outside the range that its model was trained or calibrated on"
        yield finding("look", "out-of-range", f"For {percent(outside)} of the data, {text}")
    least = np.fmin.reduce(np.vstack([result.tension.mean for result in cases]))
    fairleads = zip(assessment.methods.stations, least, strict=False)
    if taut := [station.line for station, mean in fairleads if mean > STRETCHED * station.pretension]:
        text = f"The tension in {lines_in_words(taut)} stayed far above its pretension throughout"
        yield finding(
            "look", "high-mean-tension", text, "Unless the environmental load explains that, check the position datum"
        )
    if len(drafts) > 1 and any("draft" not in s.channels for s in sources if s.has_motion and not s.problem):
        text = f"The draft was taken as {drafts[0]:g} m where the records lack it. At another, all tensions differ"
        yield finding("look", "draft-assumed", text, f"Give the draft by {argument('with_levels', flag='--draft')}")
