"""Misses and false alarms in a plan's table and JSON, and the plot of one against the other."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import groupby
from typing import TYPE_CHECKING

from ..model.experiment import Experiment
from ..model.notation import number_text, rate_text
from ..model.planning import ErrorRates, Plan, rate_curve
from ..model.risks import risk
from ..model.risks.exact import exact_text, log10
from .figures import mark_rates, new_axes
from .output import print_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HEADERS = ("diagnoses", "miss", "false alarm", "unsure", "observations if 0", "if 1")
_MOST_LABELS = 8


def to_json(rates: ErrorRates) -> dict[str, str | None]:
    return {key: None if one is None else exact_text(one) for key, one in rates._asdict().items()}


def print_rates(plan: Plan) -> None:
    """One row for each run of diagnoses with equal figures."""
    rows = []
    for rates, run in groupby(range(len(plan.rates)), plan.rates.__getitem__):
        first, *rest = run
        figures = ("-" if one is None else rate_text(one, 5) for one in rates)
        rows.append((f"{first}-{rest[-1]}" if rest else str(first), *figures))
    print_table(rows, _HEADERS)


def rate_plot(marked: Mapping[str, Experiment], time_limit: float = 10.0) -> "Axes":
    """The `rate_curve` of each experiment, with its own point marked by its label.

    A chance of 0 has no logarithm, so a point that has one is drawn at the edge of the plot.
    """
    axes = new_axes("false alarm", "miss")
    first, *rest = marked.items()
    shown = [first, *((label, one) for label, one in rest if one != first[1])]
    curves = [rate_curve(one, time_limit / len(shown)) for _, one in shown]
    owns = []
    for _, experiment in shown:
        risks = risk(experiment)
        both = (risks.false_alarm, risks.miss)
        owns.append([max(one.mean if one else Fraction(0) for one in own) for own in both])
    chances = [one for curve in curves for point in curve for one in point[1:]]
    edge = min(log10(one) or 0 for own in (chances, *owns) for one in own) - 1

    def place(*chances: Fraction) -> list[float]:
        return [(log10(one) or 0) if one else edge for one in chances]

    for (label, _), curve, own in zip(shown, curves, owns, strict=True):
        curve = [one for one in curve if one.miss and one.false_alarm] or curve
        points = [place(one.false_alarm, one.miss) for one in curve]
        (line,) = axes.plot(*zip(*points, strict=True), ".:", label=f"{label}, at other prices")
        axes.plot(*place(*own), "o", color=line.get_color(), ms=10, mfc="none", label=label)
        if label == shown[0][0]:
            # Many prices may give the marked point, and the curve's need not be the file's own.
            others = [one for one in curve if [one.false_alarm, one.miss] != own]
            for one in others[:: 1 + len(others) // _MOST_LABELS]:
                x, y = place(one.false_alarm, one.miss)
                text = number_text(one.price, 2)
                axes.annotate(text, (x, y), (4, 4), textcoords="offset points", size=8)
    axes.margins(0.1)
    for axis in (axes.xaxis, axes.yaxis):
        mark_rates(axis, are_logarithms=True)
    axes.legend(title="Numbers are prices of a miss.", title_fontsize=8, fontsize=8)
    return axes
