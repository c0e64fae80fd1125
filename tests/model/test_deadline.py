"""The deadline, on a clock that the test sets."""

import pytest

from tallygate.model import deadline
from tallygate.model.progress import progress


def test_a_deadline_counts_down_and_then_raises(monkeypatch):
    monkeypatch.setattr(deadline, "monotonic", lambda: now)
    now = 100
    limit = deadline.Deadline(5)
    now = 103
    limit.check()
    assert (limit.passed, limit.remaining()) == (False, 2)
    now = 106
    assert (limit.passed, limit.remaining()) == (True, 0)
    with pytest.raises(deadline.OutOfTime, match="no answer in 5 s"):
        limit.check()


def test_an_enforced_deadline_stops_long_loops_and_no_later_one_lifts_it():
    passed, later = deadline.Deadline(0), deadline.Deadline(1000)
    with passed.enforced(), later.enforced(), pytest.raises(deadline.OutOfTime):
        list(progress(range(3), "steps"))
    with later.enforced():
        assert list(progress(range(3), "steps")) == [0, 1, 2]
        with pytest.raises(deadline.OutOfTime):
            deadline.check_time(needed=2000)
    deadline.check_time(needed=2000)
