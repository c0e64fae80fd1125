"""The parts that a datasheet is made of. All text in them is plain, and the template escapes it."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..figures import render
from .waveform import Waveform

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_ROWS = 48


@dataclass
class Section:
    """Each part is its kind, which picks the template's markup, and its content."""

    title: str
    parts: list[tuple[str, object]] = field(default_factory=list)

    def say(self, text: str) -> None:
        self.parts.append(("text", text))

    def subtitle(self, text: str) -> None:
        self.parts.append(("subtitle", text))

    def quote(self, code: str) -> None:
        self.parts.append(("code", code))

    def enumerate(self, items: Sequence[str]) -> None:
        self.parts.append(("list", items))

    def tabulate(
        self,
        headers: Sequence[str],
        rows: Sequence[Sequence[str]],
        rest: str,
        *,
        of_code: bool = False,
    ) -> None:
        """`rest` says where the rows are that a long table leaves out. In a table `of_code`, the
        first column names ports or functions."""
        self.parts.append(("table", (headers, rows[:_MAX_ROWS], of_code)))
        if len(rows) > _MAX_ROWS:
            self.say(f"These are the first {_MAX_ROWS} of {len(rows):,} rows; {rest} has them all.")

    def plot(self, axes: "Axes", description: str) -> None:
        self.parts.append(("plot", (b64encode(render(axes, "svg")).decode(), description)))

    def draw(self, waveform: Waveform) -> None:
        self.parts.append(("waveform", waveform))
