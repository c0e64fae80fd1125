import sys
import time

import pytest

from tallygate.model.progress import waiting


@pytest.mark.parametrize("is_terminal", [False, True])
def test_a_long_wait_shows_on_a_terminal_alone(is_terminal, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    shown, patience = "", time.monotonic() + (20 if is_terminal else 1.3)
    with waiting("placing"):
        while not shown and time.monotonic() < patience:
            time.sleep(0.05)
            shown = capsys.readouterr().err
    assert ("placing: 00:" in shown) == is_terminal
