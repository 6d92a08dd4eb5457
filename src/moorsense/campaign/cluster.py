"""Many independent jobs on Dask, with only a few in flight, so that memory does not grow with their number."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any, TypeVar

import dask
from distributed import Client, KilledWorker, LocalCluster, as_completed

from moorsense.errors import InputError

Job = TypeVar("Job")
Result = TypeVar("Result")
_JOBS_PER_THREAD = 4
_FEWEST_IN_FLIGHT = 16
_CONNECT_TIME = 10  # s
# By default Dask has glibc hand back every freed array, and workers then spend a third of their time in page faults.
_KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": 2**29, "MALLOC_MMAP_THRESHOLD_": 2**25}
_NO_PROFILER = {"distributed.worker.profile.enabled": False}  # its history grows by 10 MB a minute in each worker


@contextmanager
def connected(scheduler: str | None, workers: int) -> Iterator[Client]:
    """To a scheduler by its address, or to new local worker processes that listen on loopback alone."""
    with ExitStack() as stack:
        if scheduler is None:
            environment = "distributed.nanny.pre-spawn-environ"
            settings = {environment: dask.config.get(environment) | _KEEP_FREED_MEMORY, **_NO_PROFILER}
            stack.enter_context(dask.config.set(settings))
            local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}
            options = {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}, "memory_limit": None}
            cluster = stack.enter_context(LocalCluster(n_workers=workers, threads_per_worker=1, **local, **options))
        try:
            client = Client(scheduler or cluster, timeout=_CONNECT_TIME, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
        yield stack.enter_context(client)


def usable_cores() -> int:
    from dask.system import CPU_COUNT

    return int(CPU_COUNT)


def _same(value: Any) -> Any:
    return value


def results(
    client: Client, work: Callable[[Any, Job], Result], shared: Any, jobs: Iterable[Job]
) -> Iterator[tuple[Job, Result | None]]:
    """Each job once, as it finishes, with `work(shared, job)`. None if it killed several workers in turn."""
    # A task, not scattered data: the scheduler can make it again when the workers that hold it die.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):  # it goes only once
        held = client.submit(_same, shared, pure=False)
    waiting = iter(jobs)
    in_flight: dict[Any, Job] = {}
    finished = as_completed(loop=client.loop)
    while True:
        room = max(_JOBS_PER_THREAD * sum(client.nthreads().values()), _FEWEST_IN_FLIGHT) - len(in_flight)
        for job in islice(waiting, max(room, 0)):
            in_flight[future := client.submit(work, held, job, pure=False)] = job
            finished.add(future)
        if not in_flight:
            return
        for future in finished.next_batch():
            try:
                result = future.result()
            except KilledWorker:
                result = None
            yield in_flight.pop(future), result
