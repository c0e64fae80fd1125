"""The paper's two-parameter comparison as a table, as JSON and as a Pareto plot."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..model.notation import rate_text
from ..model.planning import Allocation
from ..model.risks.exact import exact_text, log10
from ..rom.layout import Layout, image_layout
from .figures import mark_rates, new_axes
from .output import print_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELS = 16


def _layout(row: Allocation) -> Layout:
    return image_layout(row.experiment, row.experiment.length or 0, row.states)


def _losses(row: Allocation) -> dict[str, Any]:
    return {key: loss.mean for key, loss in row.risks.losses().items() if loss and loss.is_exact}


def to_json(row: Allocation) -> dict[str, Any]:
    layout = _layout(row)
    return {
        "n": row.n,
        "r": row.r,
        "observations": layout.length,
        "loss": row.loss,
        "risk": exact_text(row.risk),
        "risks": {key: exact_text(value) for key, value in _losses(row).items()},
        "states": row.states,
        "state_bits": layout.state_bits,
        "rom_bytes": None if layout.excess() else layout.bytes,
        "pareto": row.pareto,
    }


def print_comparison(rows: Sequence[Allocation]) -> None:
    def cells(row: Allocation) -> list[object]:
        layout = _layout(row)
        risks = [rate_text(value) for value in _losses(row).values()]
        size = "too large" if layout.excess() else f"{layout.bytes:,}"
        memory = [f"{row.states:,}", layout.state_bits, size]
        return [row.n, row.r, layout.length, *risks, *memory, "*" * row.pareto]

    headers = ["n", "r", "T", *_losses(rows[0]), "states", "bits", "ROM bytes", ""]
    print_table(map(cells, rows), headers)
    print(f"\n* No other row is as good in both {rows[0].loss} and states, and better in one.")


def pareto_plot(rows: Sequence[Allocation]) -> "Axes":
    """Risk against peak states. A risk of 0 has no logarithm, and is left out."""
    axes = new_axes("peak states", rows[0].loss)
    shown = sorted((row for row in rows if row.risk), key=lambda row: row.states)
    front = [row for row in shown if row.pareto]
    for chosen, style, label in ((shown, ".", "(n, r)"), (front, "o-", "Pareto front")):
        heights = [log10(row.risk) or 0 for row in chosen]
        axes.plot([row.states for row in chosen], heights, style, label=label)
    for row in shown if len(shown) <= _MOST_LABELS else front[:: 1 + len(front) // _MOST_LABELS]:
        place = (row.states, log10(row.risk) or 0)
        axes.annotate(f"({row.n}, {row.r})", place, (4, 4), textcoords="offset points", size=8)
    axes.margins(0.1)
    mark_rates(axes.yaxis, are_logarithms=True)
    axes.legend()
    return axes
