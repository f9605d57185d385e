"""Running independent jobs in other processes, so that none can take another down with it."""

import multiprocessing
import os
import pickle
import signal
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from importlib.util import find_spec
from multiprocessing.connection import Connection, wait
from typing import Any

lazy import distributed

from osmo_fast import notices

TRIES = 2  # for a job whose worker is lost
TIDYING_S = 10.0  # for a stopped worker to remove its half-written files
NO_WORKERS_S = 30.0  # that a cluster may take to bring one up
LOST = "its worker was lost each time, perhaps for want of memory"
_PINS = hasattr(os, "sched_setaffinity")
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


def cores() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if _PINS else list(range(os.cpu_count() or 1))


class _Worker:
    """A pool of the standard library's fails all its jobs when one process dies, so each is looked after here."""

    def __init__(self, function: Callable[[Any], Any], share: list[int]) -> None:
        context = multiprocessing.get_context("spawn")  # a fork is not safe beside threads
        self.share, (self.line, far_end) = share, context.Pipe()
        self.process = context.Process(target=_serve, args=(function, far_end, share), daemon=True)
        added = {name: str(len(share)) for name in _THREAD_LIMITS if name not in os.environ}
        os.environ.update(added)  # libraries read them as they load
        with closing(far_end):
            self.process.start()
        for name in added:
            del os.environ[name]

    def stop(self) -> None:
        self.process.terminate()  # before the line closes: a worker that hears both at once prints a traceback
        self.process.join(TIDYING_S)
        self.process.kill()
        self.process.join()
        self.line.close()


def _serve(function: Callable[[Any], Any], line: Connection, share: list[int]) -> None:
    if _PINS:  # else one job's helper threads disturb the others, and a batch takes a tenth longer
        os.sched_setaffinity(0, share)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C too, and passes it on
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that half-written files are removed
    notices.SHOWN.set(False)
    with suppress(EOFError, KeyboardInterrupt, ConnectionError):
        while True:
            line.send(function(line.recv()))
    os._exit(0)  # unloading the libraries would only keep the parent waiting


def in_processes[J, R](
    function: Callable[[J], R], jobs: Sequence[J], workers: int
) -> Generator[tuple[int, R | Exception]]:
    """Yield each job's index and result as it ends. Jobs start in their order."""
    waiting, tries = deque(range(len(jobs))), [0] * len(jobs)
    count, available = min(workers, len(jobs)), cores()
    shares = [available[k::count] or available for k in range(count)]
    idle: list[_Worker] = []
    busy: dict[Any, tuple[_Worker, int]] = {}
    try:
        while waiting or busy:
            while waiting and (idle or shares):
                worker, index = idle.pop() if idle else _Worker(function, shares.pop()), waiting.popleft()
                busy[worker.line], tries[index] = (worker, index), tries[index] + 1
                with suppress(ConnectionError):  # the loss shows below
                    worker.line.send(jobs[index])
            for line in wait(list(busy)):
                worker, index = busy.pop(line)
                try:
                    result = worker.line.recv()
                    idle.append(worker)
                except EOFError, ConnectionError:
                    worker.stop()
                    shares.append(worker.share)
                    result = ChildProcessError(LOST)
                    if tries[index] < TRIES:
                        waiting.append(index)
                        continue
                yield index, result
    finally:
        for worker in idle + [worker for worker, _ in busy.values()]:
            worker.stop()


class _Call:
    """Unpickling it makes the call. Sent as bytes, it needs this package on the workers, and not on the scheduler."""

    def __init__(self, function: Callable[[Any], Any], job: object) -> None:
        self._parts = function, (job,)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._parts


def on_cluster[J, R](
    function: Callable[[J], R], jobs: Sequence[J], scheduler: str
) -> Generator[tuple[int, R | Exception]]:
    """The same on a Dask cluster, whose scheduler gives a lost worker's jobs to another."""
    if find_spec("distributed") is None:
        raise ImportError("a cluster needs Dask; install osmo_fast with its `cluster` extra")
    try:
        client = distributed.Client(scheduler, timeout=10, set_as_default=False)
    except OSError:
        raise ConnectionError("no Dask scheduler answers at that address (--scheduler)") from None
    with client:
        calls = (pickle.dumps(_Call(function, job)) for job in jobs)
        futures = {client.submit(pickle.loads, call, pure=False, priority=-k): k for k, call in enumerate(calls)}
        staffed_s = time.monotonic()
        while futures:
            for future in [future for future in futures if future.done()]:
                try:
                    result = future.result()
                except distributed.KilledWorker:
                    result = ChildProcessError(LOST)
                except Exception as error:
                    result = error
                yield futures.pop(future), result
            staffed_s = time.monotonic() if client.nthreads() else staffed_s
            if futures and time.monotonic() - staffed_s > NO_WORKERS_S:
                raise ConnectionError(f"the Dask cluster has had no worker for {NO_WORKERS_S:g} s; start some")
            time.sleep(0.1)
