"""The one way that plots are started and saved."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from ..model.errors import InputError, import_extra
from ..model.output_files import write_files

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLOT_FORMATS = ("svg", "png", "pdf")


def new_axes(x_label: str, y_label: str) -> "Axes":
    figure = import_extra("matplotlib.figure", "plot").Figure((6.4, 3.6), layout="constrained")
    axes: Axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    axes.grid(alpha=0.3)
    return axes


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
