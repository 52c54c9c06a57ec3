"""Keeps a fit's data on a Dask cluster, so that tasks need not carry it."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from distributed import Client, WorkerPlugin

_HELD: dict[str, Any] = {}


class _Holder(WorkerPlugin):
    """A plugin reaches every worker once, even one that starts later to replace another."""

    def __init__(self, data: Any) -> None:
        self.name, self.data = f"pacmim-{uuid.uuid4().hex}", data

    def setup(self, worker: Any) -> None:
        _HELD[self.name] = self.data

    def teardown(self, worker: Any) -> None:
        _HELD.pop(self.name, None)


@contextmanager
def broadcast(client: Client, data: Any) -> Iterator[Callable[[], Any]]:
    """Gives a small function that returns the data in any worker."""
    holder = _Holder(data)
    client.register_plugin(holder)
    holder.setup(None)  # joblib runs tasks here while the cluster is down to one thread
    try:
        yield partial(_fetch, holder.name)
    finally:
        holder.teardown(None)
        client.unregister_worker_plugin(holder.name)


def _fetch(name: str) -> Any:
    return _HELD[name]
