"""No core is larger than it was at release 0.1.0, but for what a new ability costs."""

import json

import pytest
from released import SAMPLES, core_sizes, cores

SIZES = json.loads((SAMPLES / "released_sizes.json").read_text())
CORES = cores()
# AXI4-Stream now holds a run's results in a register, so that the next run need not wait for them.
SIZES["paper, axis"] += 19


@pytest.mark.parametrize("name", SIZES)
def test_no_more_cells_than_were_released(name, tmp_path):
    assert any(size <= SIZES[name] for size in core_sizes(*CORES[name], tmp_path))
