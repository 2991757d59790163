"""Running chunks of work in order: here, on local processes, or on a Dask cluster."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from recast.core.errors import InputError, first_line

logger = logging.getLogger(__name__)

Kept = TypeVar("Kept")
IDLE_SECONDS = 60  # Workers outlive a killed build by no more than this.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass
class Workers:
    executor: Executor | None = None
    count: int = 1

    def in_order(self, work: Callable[[Any], Any], jobs: Iterable[tuple[Kept, Any]]) -> Iterator[tuple[Kept, Any]]:
        """For each (kept, argument), yields (kept, work(argument)). Only a few jobs are in flight at a time."""
        if self.executor is None:
            yield from ((kept, work(argument)) for kept, argument in jobs)
            return
        pending: deque[tuple[Kept, Future]] = deque()
        for kept, argument in jobs:
            pending.append((kept, self.executor.submit(work, argument)))
            if len(pending) > 2 * self.count:
                kept, future = pending.popleft()
                yield kept, future.result()
        yield from ((kept, future.result()) for kept, future in pending)


@contextmanager
def start_workers(jobs: int, scheduler: str | None) -> Iterator[Workers]:
    if scheduler:
        with _dask_client(scheduler) as client:
            if not client.nthreads():
                logger.warning("the scheduler at %s has no workers; waiting for one (Ctrl-C stops)", scheduler)
                client.wait_for_workers(1)
            yield Workers(client.get_executor(pure=False), max(jobs, len(client.nthreads())))
    elif jobs > 1:
        # Unlike multiprocessing's, these workers need no `__main__` guard and take functions from notebooks.
        from loky import ProcessPoolExecutor

        executor = ProcessPoolExecutor(jobs, timeout=IDLE_SECONDS, env=_ONE_THREAD)
        try:
            yield Workers(executor, jobs)
        except BrokenExecutor as error:
            raise InputError("a worker died, perhaps out of memory; run again, with fewer --jobs") from error
        finally:
            executor.shutdown(kill_workers=True)
    else:
        yield Workers()


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask; install recast with its [dask] extra") from error
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({first_line(error)})") from error
