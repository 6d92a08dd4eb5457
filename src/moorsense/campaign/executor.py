"""Do a list of jobs in this process or on Dask, with the same results either way."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Any

from moorsense.campaign.cluster import Job, Result, connected, results, usable_cores
from moorsense.errors import InputError, argument, names_flags, naming_flags
from moorsense.progress import Progress

_THREADS = 2
"""The jobs that run at once in this process. Half of a job's time is in compiled code, so more would only wait."""


def check_workers(scheduler: str | None, workers: int | None) -> None:
    """Refuse a number of workers that is out of range, or that is given beside a scheduler."""
    if workers is not None and (scheduler or not 1 <= workers <= 4 * usable_cores()):
        raise InputError(f"{argument('workers')} is for a local cluster, and runs from 1 to {4 * usable_cores()}")


def _do_numbered(work: Callable[[Any, Job], Result], shared: Any, job: tuple[int, Job]) -> Result:
    return work(shared, job[1])


def _do_here(do: Callable[[Any, Job], Result], flags: bool, shared: Any, job: Job) -> tuple[Job, Result]:
    with naming_flags(flags):
        return job, do(shared, job)


class Executor(ExitStack):
    """A context in which jobs run: on Dask if there is a scheduler or a number of workers, and otherwise here."""

    def __init__(self, scheduler: str | None, workers: int | None, progress: Progress) -> None:
        super().__init__()
        check_workers(scheduler, workers)
        self.progress = progress
        self._client = self.enter_context(connected(scheduler, workers or 1)) if scheduler or workers else None
        self._threads = ThreadPoolExecutor(min(_THREADS, usable_cores()))
        self.callback(self._threads.shutdown, cancel_futures=True)

    def map(
        self, title: str, work: Callable[[Any, Job], Result], shared: Any, jobs: Sequence[Job], *, alone: bool = False
    ) -> list[Result]:
        """Call `work(shared, job)` for each job, and return the results in the order of the jobs.

        In this process, jobs run on threads, unless each must run `alone`.
        """
        found, do = dict[int, Result](), partial(_do_numbered, work)
        if jobs:
            self.progress(title, 0)
        if self._client:
            done = results(self._client, do, shared, enumerate(jobs))
        else:
            each = map if alone or len(jobs) < 2 else self._threads.map
            done = each(partial(_do_here, do, names_flags(), shared), enumerate(jobs))
        for (number, _), result in done:
            if result is None:
                raise InputError("one job killed each worker that tried it. Give the workers more memory")
            found[number] = result
            self.progress(title, len(found) / len(jobs))
        return [found[number] for number in range(len(jobs))]
