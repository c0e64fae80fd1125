"""The time limit of a search or a proof. It has nothing to do with the key `deadline`."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic

# What is under way at a deadline may take so many seconds more, since it is mostly quick.
GRACE = 0.5

_ENFORCED: "ContextVar[Deadline | None]" = ContextVar("deadline", default=None)


class OutOfTime(Exception):
    """A deadline has passed. Whoever set it catches this, and reports what is known so far."""


class Deadline:
    """The moment `seconds` from now, in wall time."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = monotonic() + seconds

    @property
    def passed(self) -> bool:
        return monotonic() >= self._end

    def remaining(self) -> float:
        """The seconds that are left, or 0 once the deadline has passed."""
        return max(0.0, self._end - monotonic())

    def check(self) -> None:
        """Raise `OutOfTime` if the deadline has passed."""
        if self.passed:
            raise OutOfTime(f"no answer in {self.seconds:g} s")

    def with_grace(self) -> "Deadline":
        """The deadline for dropping work that was begun in time."""
        return Deadline(self._end + GRACE - monotonic())

    @contextmanager
    def enforced(self) -> Iterator[None]:
        """Within this, `check_time` holds all work to the deadline, or to an earlier one."""
        outer = _ENFORCED.get()
        token = _ENFORCED.set(outer if outer and outer._end < self._end else self)
        try:
            yield
        finally:
            _ENFORCED.reset(token)


def check_time(needed: float = 0.0) -> None:
    """Raise `OutOfTime` if a deadline is enforced that leaves no more than `needed` seconds.

    Long loops call this, so a search can use a calculator that knows nothing of its time limit.
    """
    if (deadline := _ENFORCED.get()) and deadline.remaining() <= needed:
        raise OutOfTime(f"no answer in {deadline.seconds:g} s")
