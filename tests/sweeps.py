"""How much of a sweep runs: a part in `make test`, and all of it in `make test-sweep`."""

import os

_IS_FULL = bool(os.environ.get("TALLYGATE_TEST_SWEEP"))


def seeds(quick, full, first=0):
    return range(first, first + (full if _IS_FULL else quick))


def further(*cases):
    """Slow cases that mostly repeat what other tests do."""
    return cases if _IS_FULL else ()
