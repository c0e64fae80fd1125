"""The tables, JSON and plot of `tallygate memory`. The datasheet can show them too."""

from math import log2
from typing import TYPE_CHECKING, Any

from ..model.errors import InputError
from ..model.widths import Memory
from .figures import new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

VOTE_HEADERS = ("blocks", "repeats", "noise", "decision", "posterior")
_LISTED_VOTES = 12


def states_text(states: int) -> str:
    """In full up to 15 digits, and past that as a multiple of a power of two."""
    if states < 10**15:
        return f"{states:,}"
    twos = (states & -states).bit_length() - 1
    if states >> twos >= 10**9:
        return f"about 2^{log2(states):.2f}"
    return f"2^{twos}" if states >> twos == 1 else f"{states >> twos:,} x 2^{twos}"


def _bits(count: int) -> str:
    return f"{count:,} bit" + "s" * (count != 1)


def summary_rows(least: Memory) -> list[tuple[str, str, str]]:
    when = "at one clock value" if least.peak_time is None else f"first at time {least.peak_time:,}"
    bound = "the least for these decisions"
    if not least.is_least:
        bound = "upper bounds: the states are too many to minimise"
    rows = [
        ("peak states", states_text(least.peak_states), when),
        ("terminal states", states_text(least.terminal_states), _bits(least.terminal_bits)),
        ("state bits", f"{least.state_bits:,}", bound),
    ]
    if least.data_bits != least.state_bits:
        rows.append(
            ("data bits", f"{least.data_bits:,}", "the register of the reference controller")
        )
    rows.append(("clock bits", f"{least.clock_bits:,}", "charged apart"))
    if least.channels > 1:
        total = f"{least.channels * least.state_bits:,} state bits in all, on one clock"
        rows.append(("channels", f"{least.channels:,}", total))
    return rows


def vote_rows(least: Memory) -> list[tuple[str, ...]]:
    rows = [
        tuple(map(str, (blocks, repeats, noise, *states)))
        for repeats, noise, blocks, *states in least.votes
    ]
    more = len(rows) - _LISTED_VOTES
    return [*rows[:_LISTED_VOTES], *[("...", "", f"{more} more in --json", "", "")] * (more > 0)]


def memory_json(least: Memory) -> dict[str, Any]:
    keys = ("widths", "no_widths", "peak_states", "peak_time", "terminal_states", "state_bits")
    keys_after = ("terminal_bits", "data_bits", "clock_bits", "channels", "is_least")
    votes = [one._asdict() | {"noise": one.noise.to_value()} for one in least.votes]
    return {key: getattr(least, key) for key in keys + keys_after} | {"votes": votes}


def width_plot(least: Memory) -> "Axes":
    """Width against time. It is drawn in bits, since a width can be past any float."""
    if least.widths is None:
        raise InputError(f"there is no plot: {least.no_widths}")
    axes = new_axes("observations taken", "least width (log₂ states)")
    axes.plot([log2(width) for width in least.widths], drawstyle="steps-mid")
    peak = f"peak: {states_text(least.peak_states)} states, {_bits(least.state_bits)}"
    axes.plot(least.peak_time or 0, log2(least.peak_states), "o", label=peak)
    axes.legend(loc="lower right")
    return axes
