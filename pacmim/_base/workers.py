"""Runs tasks through joblib so that Ctrl-C stops them and BLAS keeps to one thread."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS before the controller looks for libraries)
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")
_controller = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[Any]:
    """Sums then have one order, so that draws do not depend on the number of cores."""
    return _controller().limit(limits=1, user_api="blas")


def pool(n_jobs: int) -> Any:
    """joblib's `Parallel`: on threads, unless the user has chosen another backend."""
    from joblib import Parallel

    if _stays_here(n_jobs):
        return Parallel(max(n_jobs, 1), backend="threading", batch_size=1)
    return Parallel(n_jobs, prefer="threads", batch_size=1)


def run_tasks(task: Callable[..., Result], arguments: Iterable[tuple[Any, ...]], n_jobs: int) -> list[Result]:
    """`task(*each, stop)` for each tuple, in order. A task should return soon after `stop[0]` turns non-zero."""
    from joblib import delayed

    stop = np.zeros(1, dtype=np.intc)
    calls = [delayed(_limited)(task, *each, stop) for each in arguments]
    parallel = pool(n_jobs)  # reads the backend that this thread has configured
    # Compiled loops see no signals, so this thread only waits, and stays free to take Ctrl-C.
    with one_blas_thread(), ThreadPoolExecutor(1) as runner:
        running = runner.submit(parallel, calls)
        try:
            while not wait([running], timeout=0.1).done:
                pass
        except BaseException:
            stop[0] = 1
            raise
        return running.result()


@contextmanager
def sharing(data: Any, n_jobs: int) -> Iterator[Callable[..., list[Any]]]:
    """Gives a `run_tasks` for tasks that all take `data` first. A Dask cluster is sent the data only once."""
    from joblib.parallel import get_active_backend

    client = getattr(get_active_backend()[0], "client", None)
    with ExitStack() as stack:
        fetch: Callable[[], Any] = partial(_identity, data)
        if client is not None and not _stays_here(n_jobs):
            from .cluster import broadcast

            fetch = stack.enter_context(broadcast(client, data))
        yield lambda task, arguments: run_tasks(partial(_with_data, task, fetch), arguments, n_jobs)


def _stays_here(n_jobs: int) -> bool:
    """Dask takes tasks whatever `n_jobs` is. Those of a fit that holds a worker would wait for a free one for ever."""
    distributed = sys.modules.get("distributed")
    return n_jobs == 1 or (distributed is not None and hasattr(distributed.worker.thread_state, "key"))


def _identity(data: Any) -> Any:
    return data


def _with_data(task: Callable[..., Result], fetch: Callable[[], Any], *arguments: Any) -> Result:
    return task(fetch(), *arguments)


def _limited(task: Callable[..., Result], *arguments: Any) -> Result:
    with one_blas_thread():  # again, for a task in another process
        return task(*arguments)
