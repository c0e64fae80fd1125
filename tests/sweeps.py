"""How much of a random sweep runs: a part in `make test`, and all of it in `make test-sweep`."""

import os


def seeds(quick, full, first=0):
    return range(first, first + (full if os.environ.get("TALLYGATE_TEST_SWEEP") else quick))
