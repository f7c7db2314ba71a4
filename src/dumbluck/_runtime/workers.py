"""Sharing tasks among threads, processes or a Dask cluster. Results come back in order, a few at a time.

Worker processes never outlive the work. Dask runs a lost worker's tasks again, and each result is taken once. Each
library is imported where it is used, so that a small game loads none of them.
"""

import os
import signal
import sys
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, islice
from operator import call, methodcaller
from threading import Thread
from typing import Any, TypeVar, cast

from .._base.budget import tick
from .._base.errors import GameError, brief, require
from .._base.output import unwinding_if_terminated
from .._base.parsing import whole
from .platform import cores, has_threads

T = TypeVar("T")
R = TypeVar("R")

FEW_TASKS = 8  # so few threads are started without reading the container's quota


class NoCluster(GameError):
    """The cluster cannot do the work, though this machine could."""


def _in_order(
    submit: Callable[[T], Any], tasks: Iterable[T], ahead: Callable[[], int], wait: Callable[[Any], R]
) -> Iterator[R]:
    """Yield each task's result, with `ahead()` tasks under way, so that memory stays flat however many there are."""
    pending: deque[Any] = deque()
    for task in tasks:
        pending.append(submit(task))
        while len(pending) > ahead():
            yield wait(pending.popleft())
    while pending:
        yield wait(pending.popleft())


@dataclass(frozen=True)
class Executor:
    """Who does the work: so many local workers (all cores by default), or a Dask client or address."""

    workers: int | None = None
    cluster: Any = None

    def map(self, job: Callable[[T], R], tasks: Iterable[T], threads: bool, batch: int = 1) -> Iterator[R]:
        """Yield `job(task)` for each task.

        `threads` says that the job lets go of the GIL. A cluster takes `batch` tasks at a time.
        """
        workers = None if self.workers is None else whole(self.workers, "The number of workers", 1, 1024)
        if self.cluster is not None:
            return _cluster_map(self.cluster, job, tasks, batch)
        if not has_threads():
            return map(job, tasks)
        rest = iter(tasks)
        first = list(islice(rest, FEW_TASKS + 1))
        # Reading a quota takes an import. A small job is spared it, since a few threads too many do no harm.
        small = len(first) <= (FEW_TASKS if threads else 1)
        workers = workers or cores(within_quota=not small)
        first += islice(rest, max(workers - len(first), 0))
        busy = min(workers, len(first) or 1)
        return _local_map(job, chain(first, rest), busy, threads or busy == 1)


def side_by_side(jobs: Iterable[Callable[[], object]], pays: bool = True) -> None:
    """Do jobs that let go of the GIL, two at a time if that `pays`: they wait on memory, and more would add to it."""
    ready = [partial(copy_context().run, job) for job in jobs]
    list(Executor(2).map(call, ready, threads=True) if pays else map(call, ready))


def pipelined(items: Iterator[T], ahead: int) -> Iterator[T]:
    """Return the items, none of which may be None. Another thread begins at once to make them, so many `ahead`."""
    if not has_threads():
        return items
    made = _made_ahead(items, ahead)
    next(made)
    return cast(Iterator[T], made)


def _made_ahead(items: Iterator[T], ahead: int) -> Iterator[T | None]:
    """Yield None once the thread is at work, and then the items. The thread stops when this generator is let go."""
    with _thread_pool(1) as pool:
        submit = partial(pool.submit, copy_context().run, next, items, None)
        pending = deque(submit() for _ in range(ahead))
        yield None
        while pending[0].result() is not None:
            pending.append(submit())
            yield pending.popleft().result()


def meanwhile(job: Callable[[], object]) -> None:
    """Begin a short job that only saves time later, if there is a thread to do it."""
    if has_threads():
        Thread(target=job).start()


@contextmanager
def _thread_pool(workers: int) -> Iterator[Any]:
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(workers)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _local_map(job: Callable[[T], R], tasks: Iterable[T], workers: int, threads: bool) -> Iterator[R]:
    # Even one worker is a thread of its own: the main thread must stay free to hear Ctrl-C.
    with _thread_pool(workers) if threads else _process_pool(workers, job) as pool:
        submit = partial(pool.submit, job if threads else _run_task)
        yield from _in_order(submit, tasks, lambda: 2 * workers, methodcaller("result"))


def _run_task(task: Any) -> Any:
    return _process_job[0](task)


_process_job: list[Any] = []  # in a worker process: the job, which is sent once, at its start


def _start_process(sent: Any, lifeline: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent deals with it
    Thread(target=_leave_with_parent, args=[lifeline], daemon=True).start()
    _process_job.append(sent)


def _leave_with_parent(lifeline: Any) -> None:
    """Exit when a pipe closes. Nothing is sent down it, and it closes even if the parent is killed outright."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)


@contextmanager
def _process_pool(workers: int, sent: Any = None) -> Iterator[Any]:
    """Give a pool of processes, each of which is `sent` the job once. They are killed when the block ends."""
    from multiprocessing import Pipe

    import loky  # unlike multiprocessing, it neither forks threads nor runs the user's script again

    lifeline, held = Pipe(duplex=False)
    with unwinding_if_terminated(), lifeline, held:
        pool = loky.ProcessPoolExecutor(workers, initializer=_start_process, initargs=(sent, lifeline))
        try:
            yield pool
        except loky.BrokenProcessPool:
            raise GameError("A worker process died, perhaps for lack of memory. Try fewer workers.") from None
        finally:
            pool.shutdown(kill_workers=True)


def apart(task: str, job: Callable[[], R]) -> R:
    """Return a job's result from another process, if there can be one, so that its hold on the GIL cannot delay
    Ctrl-C.
    """
    return _awaited(task, job, _process_pool)


def in_a_thread(task: str, job: Callable[[], R]) -> R:
    """Return the result of a job that lets go of the GIL, while this thread reports progress and hears Ctrl-C."""
    return _awaited(task, job, _thread_pool)


def _awaited(task: str, job: Callable[[], R], pool_of: Callable[[int], AbstractContextManager[Any]]) -> R:
    if not has_threads():
        return job()
    from concurrent.futures import wait  # it imports logging, which a small game does without

    with pool_of(1) as pool:
        working, waited = pool.submit(job), 0
        while not wait([working], timeout=0.1).done:
            tick(task, waited := waited + 1)
        result: R = working.result()
        return result


PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"  # pickled code runs on no other
CONNECT_SECONDS = 5
RECOUNT_SECONDS = 0.5
DESERTED_SECONDS = 20  # how long to wait for a worker when there is none


def _cluster_map(cluster: Any, job: Callable[[T], R], tasks: Iterable[T], batch: int) -> Iterator[R]:
    """Yield `job(task)` for each task, in order, from a Dask cluster that takes a `batch` at a time."""
    import cloudpickle

    with _client(cluster) as client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        _check_versions(client)
        # A task rather than scattered data, so that the scheduler can make it again for a new worker.
        sent = client.submit(bytes, cloudpickle.dumps(job), pure=False)
        rest = iter(tasks)
        # Tasks may hold games too. As bytes, they are opened only where `_opened` can explain a failure.
        batches = map(cloudpickle.dumps, iter(lambda: list(islice(rest, batch)), []))
        submit = partial(client.submit, _run_batch, _versions(), sent, pure=False)
        for results in _in_order(submit, batches, _capacity(client), partial(_wait, client)):
            yield from results


def _capacity(client: Any) -> Callable[[], int]:
    """Return a function for how many batches to keep under way. Workers come and go, so it asks again now and then."""
    threads = lru_cache(maxsize=1)(lambda _period: sum(client.nthreads().values()))
    return lambda: 3 * max(threads(time.monotonic() // RECOUNT_SECONDS), 1)


@contextmanager
def _client(cluster: Any) -> Iterator[Any]:
    """Give a Dask client: the one that was passed, or a new one for a scheduler's address."""
    import logging

    distributed = require("distributed", "cluster")
    if not isinstance(cluster, str):
        if not isinstance(cluster, distributed.Client):
            raise GameError(f"cluster is a Dask client or a scheduler's address, not {brief(cluster)}.")
        if cluster.status in ("closing", "closed"):
            raise NoCluster("The Dask client is closed. Make a new one.")
        yield cluster
        return
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise NoCluster(
            f"No Dask scheduler answers at {brief(cluster)}. Start one with `dask scheduler --host 127.0.0.1 "
            "--dashboard-address 127.0.0.1:8787`, and give the address that it prints."
        ) from None
    with client:
        yield client


def _versions() -> dict[str, str]:
    from importlib.metadata import version

    return {"dumbluck": version("dumbluck"), "Python": PYTHON}


def _check_versions(client: Any) -> None:
    for address, worker in client.get_versions(packages=["dumbluck"])["workers"].items():
        python = ".".join(worker["host"]["python"].split(".")[:2])
        theirs = {"dumbluck": worker["packages"].get("dumbluck"), "Python": python}
        _check_same(_versions(), theirs, f"The worker at {address}")


def _check_same(ours: dict[str, str], theirs: dict[str, Any], who: str) -> None:
    for name, own in ours.items():
        if theirs[name] != own:
            has = f"{name} {theirs[name]}" if theirs[name] else f"no {name}"
            raise NoCluster(f"{who} has {has}, but this is {own}. Install the same version on every worker.")


def _wait(client: Any, future: Any) -> Any:
    """Return a future's result, or raise NoCluster if the work is lost or no worker is left to do it."""
    from concurrent.futures import CancelledError

    import distributed

    last_seen = time.monotonic()
    while time.monotonic() - last_seen < DESERTED_SECONDS:
        try:
            try:
                return future.result(timeout=0.5)
            except TimeoutError:
                if client.nthreads():
                    last_seen = time.monotonic()
        except (CancelledError, OSError, distributed.KilledWorker) as error:
            raise NoCluster(
                f"The cluster lost the work ({type(error).__name__}). Check it, and run again."
            ) from None
    raise NoCluster(
        "The cluster has no workers. Start one with `dask worker ADDRESS --host 127.0.0.1 "
        "--dashboard-address 127.0.0.1:0`."
    )


def _opened(sent: bytes) -> Any:
    import cloudpickle

    try:
        return cloudpickle.loads(sent)
    except (ImportError, AttributeError) as error:  # a module is missing there, or is another version
        raise NoCluster(
            f"A worker cannot import what the game needs ({error}). Install that on every worker, "
            "or read the game's file with dl.load(path), which sends its code along."
        ) from None


_job = lru_cache(maxsize=2)(_opened)


def _run_batch(ours: dict[str, str], sent: bytes, tasks: bytes) -> list[Any]:
    _check_same(ours, _versions(), "A worker")  # it may have joined since the first check
    return list(map(_job(sent), _opened(tasks)))
