"""The progress bar of a long fit."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_DELAY = 1  # seconds


class Progress:
    def __init__(self, bar: Any) -> None:
        self._bar = bar

    def advance(self, stage: str, done: int, left: int | None = None) -> None:
        """By so many units, with so many left as far as is known."""
        if self._bar is not None:
            self._bar.total = None if left is None else self._bar.n + done + left
            self._bar.set_description(stage, refresh=False)
            self._bar.update(done)


SILENT = Progress(None)


@contextmanager
def progress(is_shown: bool, unit: str = "draws") -> Iterator[Progress]:
    if not is_shown:
        yield SILENT
        return
    from tqdm.auto import tqdm

    with tqdm(desc="Searching", unit=f" {unit}", delay=_DELAY, leave=False) as bar:
        yield Progress(bar)
