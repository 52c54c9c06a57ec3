"""Runs tasks through joblib so that Ctrl-C stops them and BLAS keeps to one thread."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS before the controller looks for libraries)
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")
_controller = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[Any]:
    """Sums then have one order, so that draws do not depend on the number of cores."""
    return _controller().limit(limits=1, user_api="blas")


def run_tasks(task: Callable[..., Result], arguments: Iterable[tuple[Any, ...]], n_jobs: int) -> list[Result]:
    """`task(*each, stop)` for each tuple, in order. A task should return soon after `stop[0]` turns non-zero."""
    from joblib import Parallel, delayed

    stop = np.zeros(1, dtype=np.intc)
    calls = [delayed(_limited)(task, *each, stop) for each in arguments]
    parallel = Parallel(n_jobs, prefer="threads", batch_size=1)  # reads the backend that this thread has configured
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


def share(data: Any) -> Any:
    """What to pass to tasks in place of `data`: on a Dask cluster, a handle to copies that are sent only once."""
    from joblib.parallel import get_active_backend

    client = getattr(get_active_backend()[0], "client", None)
    return data if client is None else _OnCluster(client.scatter(data, broadcast=True, hash=False))


@dataclass(frozen=True)
class _OnCluster:
    future: Any

    def fetch(self) -> Any:
        from distributed import get_worker

        held = get_worker().data  # a worker that started after the broadcast has no copy
        return held[self.future.key] if self.future.key in held else self.future.result()


def _limited(task: Callable[..., Result], *arguments: Any) -> Result:
    with one_blas_thread():  # again, for a task in another process
        return task(*(each.fetch() if isinstance(each, _OnCluster) else each for each in arguments))
