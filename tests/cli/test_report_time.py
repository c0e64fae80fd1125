"""The datasheet does not wait for a curve of prices that is slow to find."""

import pytest
from odds import one_bit

from tallygate.cli.report import trade_offs
from tallygate.cli.report.section import Section
from tallygate.model import LimitError, compile_program, risk


def test_a_slow_curve_of_prices_is_left_out(monkeypatch):
    experiment = one_bit({"zero_to_one": "1/53", "one_to_zero": "1/7"}, 4)
    monkeypatch.setattr(trade_offs, "_MOST_PRICE_SECONDS", 0)
    with pytest.raises(LimitError, match="--plot-errors draws it"):
        trade_offs.describe_errors(Section("Errors"), compile_program(experiment), risk(experiment))
