"""Give each MRU's log in an archive what the instruments beside it logged at the same time.

On a floater that has no MRU, the logs of the first GNSS antenna take its place.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from moorsense.integrity.archive.files import ArchiveFile, ArchiveSettings, checked_and_cached, unusable_file
from moorsense.records.merging.joining import NOTHING_TO_ADD, merge_instruments
from moorsense.records.options import ReadOptions

Job = tuple[int, ArchiveFile, list[ArchiveFile]]
_SILENT = "a sensor gave nothing in this file, so what it measures is not observed"


def merge_jobs(sources: Sequence[ArchiveFile]) -> list[Job]:
    """List the MRUs' logs that lack a motion or have another instrument's log beside them, each with those logs."""
    leads = [(number, source) for number, source in enumerate(sources) if source.has_motion and not source.problem]
    others = [source for source in sources if source.is_partial and not (source.has_motion or source.problem)]
    dated = [other for other in others if other.is_dated]
    begins, ends = (np.array([getattr(other, end) for other in dated]) for end in ("begins", "ends"))
    undated = [other for other in others if not other.is_dated] if len(leads) == 1 else []
    jobs = []
    for number, lead in leads:
        beside = undated
        if lead.is_dated:
            beside = [dated[at] for at in np.flatnonzero((begins <= lead.ends) & (ends >= lead.begins))]
        if beside or lead.is_partial:
            jobs.append((number, lead, beside))
    return jobs


def merge(settings: ArchiveSettings, job: Job) -> tuple[ArchiveFile, list[str]]:
    """Merge and check one MRU's log. Also return the names of the files that gave it any channel."""
    number, lead, beside = job
    try:
        record, used = merge_instruments(lead.record(), [other.record() for other in beside])
        if not (used or lead.is_partial):
            return lead, []
        if not lead.is_partial:  # it has its levels, and is at the origin
            settings = replace(settings, prepare=None, reading=ReadOptions())
        merged = checked_and_cached(settings, f"{number}-merged", lead.name, record)
        note = ". ".join(filter(None, (lead.note, merged.lacks and _SILENT)))
        return replace(merged, sha256=lead.sha256, note=note), [beside[at].name for at in used]
    except Exception as error:
        return unusable_file(lead.name, error), []


def with_merged(
    sources: Sequence[ArchiveFile], jobs: Sequence[Job], merged: Sequence[tuple[ArchiveFile, list[str]]]
) -> list[ArchiveFile]:
    """Replace the MRUs' logs by the merged ones, and mark the files that belong to no record of motion.

    A log in which a sensor is silent counts only beside one that has them all. Otherwise a file is missing or misread.
    """
    result, used = list(sources), {name for _, names in merged for name in names}
    for (number, _, _), (source, _) in zip(jobs, merged, strict=True):
        result[number] = source
    if not any(source.is_log and source.is_dated and not source.lacks for source in result):
        result = [ArchiveFile(name=s.name, problem=s.lacks) if s.lacks else s for s in result]
    motions = [source for source in result if source.has_motion and not source.problem]
    undated, has_dates = sum(not source.is_dated for source in motions), any(source.is_dated for source in motions)
    for number, source in enumerate(result):
        if source.problem or source.has_motion:
            continue
        if source.is_partial and source.name not in used:
            what, whose = ("roll and pitch", "an MRU's") if source.leader == "roll" else ("fixes", "a GNSS receiver's")
            lacks = f"the file has no {what}, and no timestamps by which to merge it with {whose} log"
            result[number] = replace(source, problem=NOTHING_TO_ADD if source.is_dated else lacks)
        elif not source.is_partial and not (has_dates if source.is_dated else undated == 1):
            alone = "the tension belongs to no one record of motion. Give both timestamps"
            result[number] = replace(source, problem=alone)
    return result
