import gc
import os

import pytest

# Tests run side by side, and threads within each would only fight for the same cores.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

# YoWASP reads 66 MB for each run of Yosys. With these, glibc reuses that memory for the next run.
os.environ |= {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}

# By default the collector walks all the loaded modules and tests again and again.
gc.set_threshold(100_000)

# These need GHDL, and run when they are named, as by `make test-vhdl`.
collect_ignore = ["ghdl"]


def pytest_configure():
    """Where the machine has no compiler, the examples and the tests use a fetched one."""
    from compilers import COMPILERS  # Late, since NumPy reads the setting above as it loads.

    os.environ["PATH"] += f"{os.pathsep}{COMPILERS.folder()}"


def pytest_collection_finish():
    gc.freeze()


def pytest_unconfigure():
    gc.unfreeze()  # Else pyslang reports its frozen objects as leaks.


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
