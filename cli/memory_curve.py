"""The table, JSON and plot of `tallygate memory --curve`."""

from collections.abc import Sequence
from math import log2
from typing import TYPE_CHECKING, Any

from ..model.notation import (
    at_least_text,
    rate_text,
)
from ..model.risks import Loss
from ..model.widths.curve import CurvePoint
from .figures import mark_rates, new_axes
from .memory_report import states_text
from .output import print_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LOSSES = ("expected_loss", "hamming", "any_diagnosis")
_NOTE = (
    "Each controller is the best that a search found, and its risks are its own. No controller "
    "with so many states has an expected loss below the bound; where they meet, it is optimal."
)
# Losses that span more than this factor are drawn on a logarithmic axis.
_WIDE_RANGE = 30


def _losses(point: CurvePoint) -> dict[str, Loss | None]:
    return {key: getattr(point.risks, key) for key in _LOSSES}


def print_curve(curve: Sequence[CurvePoint]) -> None:
    keys = [key for key in _LOSSES if any(_losses(point)[key] for point in curve)]
    rows = []
    for point in curve:
        risks, losses = point.risks, _losses(point)
        figures = [rate_text(own.mean, 6) if (own := losses[key]) else "-" for key in keys]
        bound = "optimal" if risks.is_optimal else at_least_text(risks.least_loss or 0, 6)
        rows.append((states_text(point.states), f"{point.state_bits:,}", bound, *figures))
    print_table(rows, ("states", "bits", "lower bound", *keys))
    print(f"\n{_NOTE}")
    for point in curve:
        if (cap := point.cap_loss) and (own := point.risks.expected_loss):
            shown = rate_text(cap.mean, 6)
            if shown != rate_text(own.mean, 6):
                print(
                    f"state_bits = {point.state_bits} gives an expected loss of {shown}; the row "
                    f"for {states_text(point.states)} states has a controller found with fewer."
                )


def curve_json(curve: Sequence[CurvePoint]) -> list[dict[str, Any]]:
    return [
        {"states": point.states, "state_bits": point.state_bits}
        | {key: loss and loss.to_json() for key, loss in _losses(point).items()}
        | {"least_loss": point.risks.least_loss, "optimal": point.risks.is_optimal}
        | {"cap_loss": point.cap_loss and point.cap_loss.to_json()}
        for point in curve
    ]


def curve_plot(curve: Sequence[CurvePoint]) -> "Axes":
    """Loss against states. They are drawn in bits, since their number can be past any float."""
    axes = new_axes("log₂ states", "expected loss")
    shown = [(point, point.risks.expected_loss) for point in curve]
    losses = [loss.value if loss else float("nan") for _, loss in shown]
    bits = [log2(point.states) for point in curve]
    axes.plot(bits, losses, "o-", label="the best controller found")
    axes.plot(bits, [point.risks.least_loss or 0 for point in curve], "--", label="lower bound")
    if max(losses) > _WIDE_RANGE * min(losses) > 0:
        axes.set_yscale("log")
    mark_rates(axes.yaxis)
    axes.legend()
    return axes
