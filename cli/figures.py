"""The one way that plots are started and saved."""

import io
from collections.abc import Iterable
from decimal import Decimal
from math import ceil, floor, log10
from pathlib import Path
from typing import TYPE_CHECKING

from ..model.errors import InputError, import_extra
from ..model.notation import rate_text
from ..model.output_files import write_files

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

PLOT_FORMATS = ("svg", "png", "pdf")


def new_axes(x_label: str, y_label: str) -> "Axes":
    figure = import_extra("matplotlib.figure", "plot").Figure((6.4, 3.6), layout="constrained")
    axes: Axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    axes.grid(alpha=0.3)
    return axes


def mark_rates(axis: "Axis", *, are_logarithms: bool = False) -> None:
    """Label an axis in the notation of all rates. Call it once the data are drawn.

    Rates that may be too small for a float are drawn as their logarithms, on a linear axis.
    """
    is_log = axis.get_scale() == "log"
    if not (is_log or are_logarithms):
        axis.set_major_formatter(lambda rate, _: rate_text(rate, 6))
        return
    ends = axis.get_view_interval()
    rates = _round_rates(*(log10(end) if is_log else end for end in ends))
    places = [float(rate if is_log else rate.log10()) for rate in rates]
    axis.set_ticks(places, [rate_text(rate, 6) for rate in rates])
    axis.set_ticks([], minor=True)


def _round_rates(low: float, high: float) -> list[Decimal]:
    """A few round numbers whose logarithms lie between these."""
    from matplotlib.ticker import MaxNLocator  # Late, since it comes with an extra.

    factors: Iterable[float] = (1, 2, 5)
    powers: Iterable[float] = range(floor(low), ceil(high))
    if high - low > 2.5:
        factors, powers = [1], MaxNLocator(7, integer=True).tick_values(low, high)
    elif high - low < 1:
        powers, start = [floor(low)], 10 ** (low - floor(low))
        factors = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(start, start * 10 ** (high - low))
    rates = (Decimal(f"{factor:.12f}e{power:.0f}") for power in powers for factor in factors)
    return [rate for rate in rates if rate > 0 and low <= rate.log10() <= high]


def render(axes: "Axes", plot_format: str) -> bytes:
    figure = axes.get_figure(root=True)
    assert figure is not None
    buffer = io.BytesIO()
    figure.savefig(buffer, format=plot_format, dpi=150)
    return buffer.getvalue()


def check_plot(path: Path) -> str:
    """The format that a name asks for. Call it before a long job, to refuse in good time."""
    import_extra("matplotlib", "plot")
    plot_format = path.suffix[1:].lower()
    if plot_format not in PLOT_FORMATS:
        raise InputError(f"{path}: a plot's name must end in one of {', '.join(PLOT_FORMATS)}")
    return plot_format


def save_plot(axes: "Axes", path: Path) -> None:
    write_files({path: render(axes, check_plot(path))})
