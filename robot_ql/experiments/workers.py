"""Spreading independent jobs over processes or a Dask cluster, with results in the order of the jobs."""

import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from itertools import zip_longest
from multiprocessing import resource_tracker as resource_tracker_of_multiprocessing
from typing import Any, Self, TypeVar

from robot_ql.errors import InputError

Job = TypeVar("Job")
Result = TypeVar("Result")
_CONNECT_SECONDS, _WAIT_FOR_A_WORKER_SECONDS = 5, 30
_BATCHES_FOR_EACH_WORKER = 8


class Workers:
    """This process, a pool of local ones, or a Dask cluster."""

    def __init__(self, jobs: int = 1, scheduler: str | None = None) -> None:
        """`scheduler` is the address of a Dask scheduler, whose workers then take the place of `jobs` processes."""
        if jobs < 1:
            raise InputError("`jobs=`: give 1 or more.")
        self._processes = jobs
        self._client = _connect(scheduler) if scheduler else None

    def map(self, work: Callable[[Job], Result], jobs: Sequence[Job], batch: int = 1) -> Iterator[Result]:
        """At most `batch` jobs travel together, which saves sending what they share more than once."""
        count = len(self._client.nthreads()) if self._client else self._processes
        if count == 1 and not self._client:
            yield from map(work, jobs)
            return
        size = max(1, min(batch, len(jobs) // (_BATCHES_FOR_EACH_WORKER * max(count, 1))))
        # Dask runs a lost worker's jobs again elsewhere. They depend on their arguments alone, so nothing changes.
        pool = self._client.get_executor(pure=False) if self._client else _local_pool(count)
        batches = [jobs[first : first + size] for first in range(0, len(jobs), size)]
        futures: list[Future[list[Result]]] = []
        try:
            with _interrupts_held_back(), suppress(BrokenExecutor):
                futures.extend(pool.submit(_do_all, work, each) for each in batches)
            for each, future in zip_longest(batches, futures):
                try:
                    results = future.result() if future else _do_all(work, each)
                except BrokenExecutor:
                    results = _do_all(work, each)  # a local worker was killed
                yield from results
        finally:
            for future in futures:
                future.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._client:
            self._client.close()


def _do_all(work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    return [work(job) for job in jobs]


def _local_pool(processes: int) -> Any:
    from loky import get_reusable_executor

    return get_reusable_executor(processes, timeout=60, initializer=_leave_interrupts_to_the_parent)


@contextmanager
def _interrupts_held_back() -> Iterator[None]:
    """Processes that start meanwhile inherit this, so Ctrl-C cannot kill them before they have learned to ignore it."""
    if sys.platform == "win32":
        yield
        return
    from loky.backend import resource_tracker

    resource_tracker.ensure_running()  # starting either of these later would lift the block
    resource_tracker_of_multiprocessing.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _leave_interrupts_to_the_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("`scheduler=` needs Dask. Install it with `pip install distributed`.") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"`scheduler=`: no Dask scheduler answers at {address}. Start one with `dask scheduler`, and give the "
            "address that it prints."
        ) from None
    try:
        client.wait_for_workers(1, timeout=_WAIT_FOR_A_WORKER_SECONDS)
    except TimeoutError:
        client.close()
        raise InputError(f"`scheduler=`: {address} has no workers. Start some with `dask worker {address}`.") from None
    return client
