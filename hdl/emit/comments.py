"""Lines of any language: lists, and comments that no tool acts on, whatever names they hold."""

import re
import textwrap
from collections.abc import Iterator, Sequence

LINE_WIDTH = 100
_MAX_PADDING = 24

# All but printable ASCII; what could end a comment, continue a line or open a macro or attribute;
# and the first letter of a word that some tool obeys even in a comment.
_ACTIVE = re.compile(
    r"[^ -~]|[\\`*]|(?=translate_|synthesis|synopsys|pragma|verilat|lint_|cadence|ambit|altera"
    r"|xilinx|exemplar|spyglass|coverage|full_case|parallel_case|slang|verible)\w",
    re.IGNORECASE,
)


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\u{code:04x}" if code < 1 << 16 else f"\\U{code:08x}"


def as_comment(line: str, opener: str = "//") -> str:
    """One line of comment that stays one, whatever names it holds. Escapes are as in Python."""
    return f"{opener} {_ACTIVE.sub(_escape, line)}".rstrip() + "\n"


def as_c_comment(line: str) -> str:
    """The same for C, where two question marks start a trigraph that can continue the line."""
    return re.sub(r"(?<=\?)\?", _escape, as_comment(line))


def indented_comment(text: str, opener: str) -> Iterator[str]:
    """A paragraph within a module, as lines without their ends."""
    for line in textwrap.wrap(text, LINE_WIDTH - 5, break_on_hyphens=False):
        yield "  " + as_comment(line, opener).rstrip()


def filled(items: list[str], indent: int) -> str:
    """A list with commas, in full lines. An item of several lines stands alone."""
    lines = [items[0]]
    for item in items[1:]:
        if "\n" in lines[-1] + item or indent + len(lines[-1]) + len(item) + 4 > LINE_WIDTH:
            lines.append(item)
        else:
            lines[-1] += f", {item}"
    return f",\n{' ' * indent}".join(lines)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A table as indented lines."""
    widths = [min(max(map(len, column)), _MAX_PADDING) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)) for row in rows]


def bullets(paragraphs: Sequence[str]) -> list[str]:
    """A list as indented lines."""
    wrapper = textwrap.TextWrapper(LINE_WIDTH - 4, initial_indent="  - ", subsequent_indent="    ")
    return [line for paragraph in paragraphs for line in wrapper.wrap(paragraph)]
