"""What the command sets up around a verb: its streams, its garbage, and an orderly end."""

import gc
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper

_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


class Terminated(KeyboardInterrupt):
    """A signal asked us to end. Like Ctrl-C, this stops each tool and removes its files."""

    def __init__(self, number: int) -> None:
        self.status = 128 + number


def escape_what_cannot_be_printed() -> None:
    """A Windows code page lacks most characters, and users' names and paths can hold any."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def collect_garbage_seldom() -> None:
    """Searching the modules for cycles again and again, as they load, slows every small job."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


@contextmanager
def ending_in_order() -> Iterator[None]:
    """Raise `Terminated` on a signal that would otherwise end the process on the spot."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    fatal = [
        one for one in _ENDING_SIGNALS if in_main_thread and signal.getsignal(one) == signal.SIG_DFL
    ]

    def end(number: int, _frame: object) -> None:
        for one in fatal:  # A second signal must not cut the tidying short.
            signal.signal(one, signal.SIG_IGN)
        raise Terminated(number)

    for one in fatal:
        signal.signal(one, end)
    try:
        yield
    finally:
        for one in fatal:
            signal.signal(one, signal.SIG_DFL)
