"""Progress on a terminal, for whatever takes long."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import TypeVar

from .deadline import check_time

Item = TypeVar("Item")

_TICK_SECONDS = 0.25


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """The items, with a bar on standard error once a second has passed.

    An enforced deadline ends the loop with `OutOfTime`.
    """
    if sys.stderr.isatty():
        from tqdm import tqdm  # Late, so that scripts do not pay for the import.

        items = tqdm(items, desc=label, total=total, delay=1, leave=False)
    for item in items:
        check_time()
        yield item


@contextmanager
def waiting(label: str) -> Iterator[None]:
    """For a wait of unknown length: the label and the time so far, shown likewise."""
    if not sys.stderr.isatty():
        yield
        return
    from tqdm import tqdm  # Late, so that scripts do not pay for the import.

    ended = Event()
    with tqdm(desc=label, bar_format="{desc}: {elapsed}", delay=1, leave=False) as line:

        def tick() -> None:
            while not ended.wait(_TICK_SECONDS):
                line.update(0)

        (ticker := Thread(target=tick)).start()
        try:
            yield
        finally:
            ended.set()
            ticker.join()
