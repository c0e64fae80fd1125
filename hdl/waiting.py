"""Telling the user about a wait whose length is not known."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

_TICK_SECONDS = 0.25


@contextmanager
def waiting(label: str) -> Iterator[None]:
    """On a terminal, show the label and the time so far once a second has passed."""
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
