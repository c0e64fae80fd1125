import os

import pytest

# Tests run side by side, and threads within each would only fight for the same cores.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

# These need GHDL, and run when they are named, as by `make test-vhdl`.
collect_ignore = ["ghdl"]


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
