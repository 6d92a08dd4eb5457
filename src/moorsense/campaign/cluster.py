"""Run many independent jobs on Dask, with only a few in flight, so that memory does not grow with their number."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any, TypeVar

import dask
from dask.system import CPU_COUNT
from distributed import Client, KilledWorker, LocalCluster, as_completed

from moorsense.errors import InputError, names_flags, naming_flags

Job = TypeVar("Job")
Result = TypeVar("Result")
_JOBS_PER_THREAD = 4
"""The jobs in flight for each worker thread. This project's own choice, so that no thread waits for its next one."""
_FEWEST_IN_FLIGHT = 16
"""The fewest jobs in flight. This project's own choice, for a cluster whose workers have yet to join."""
_CONNECT_TIME = 10
"""The time [s] to wait for a scheduler. This project's own choice, to report a wrong address soon."""
_KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": 2**29, "MALLOC_MMAP_THRESHOLD_": 2**25}
"""Thresholds [bytes] that make glibc keep freed arrays.

Without them, workers spend a third of their time in page faults.
"""
_NO_PROFILER = {"distributed.worker.profile.enabled": False}
"""The setting that stops Dask's profiler, whose history grows by 10 MB a minute in each worker."""


@contextmanager
def connected(scheduler: str | None, workers: int) -> Iterator[Client]:
    """Connect to a Dask scheduler by its address or, without one, to `workers` new processes on loopback."""
    with ExitStack() as stack:
        if scheduler is None:
            environment = "distributed.nanny.pre-spawn-environ"
            settings = {environment: dask.config.get(environment) | _KEEP_FREED_MEMORY, **_NO_PROFILER}
            stack.enter_context(dask.config.set(settings))
            # A worker that is closed during a heartbeat logs an error. Those of jobs come back with their results.
            local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
            options = {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}, "memory_limit": None}
            cluster = stack.enter_context(LocalCluster(n_workers=workers, threads_per_worker=1, **local, **options))
        try:
            client = Client(scheduler or cluster, timeout=_CONNECT_TIME, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
        yield stack.enter_context(client)


def usable_cores() -> int:
    """Return the number of cores that this process may use."""
    return int(CPU_COUNT)


def _same(value: Any) -> Any:
    return value


def _call(work: Callable[[Any, Job], Result], flags: bool, shared: Any, job: Job) -> Result:
    """Do a job on a worker, whose messages then name arguments as those of the calling process do."""
    with naming_flags(flags):
        return work(shared, job)


def results(
    client: Client, work: Callable[[Any, Job], Result], shared: Any, jobs: Iterable[Job]
) -> Iterator[tuple[Job, Result | None]]:
    """Yield each job with `work(shared, job)` as it finishes, or with None if it killed several workers in turn.

    `shared` is sent once, as a task and not as scattered data, so that the scheduler can make it again when the workers
    that hold it die. Each worker takes its jobs in their order, so that long ones can be put first.
    """
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        held = client.submit(_same, shared, pure=False)
    waiting = enumerate(jobs)
    in_flight: dict[Any, Job] = {}
    finished = as_completed(loop=client.loop)
    while True:
        room = max(_JOBS_PER_THREAD * sum(client.nthreads().values()), _FEWEST_IN_FLIGHT) - len(in_flight)
        for number, job in islice(waiting, max(room, 0)):
            future = client.submit(_call, work, names_flags(), held, job, pure=False, priority=-number)
            in_flight[future] = job
            finished.add(future)
        if not in_flight:
            return
        for future in finished.next_batch():
            try:
                result = future.result()
            except KilledWorker:
                result = None
            yield in_flight.pop(future), result
