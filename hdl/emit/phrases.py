"""Nested text that stands on one line where it fits, and is otherwise broken from the outside."""

from collections.abc import Iterable
from typing import NamedTuple

from .comments import LINE_WIDTH

_STEP = 2


class TextGroup(NamedTuple):
    """`parts` between an opening and a closing. `length` is that of it all on one line.

    A line may end between two parts, after the text `trailing` and before the text `leading`.
    """

    opening: str
    parts: tuple["Phrase", ...]
    trailing: str
    leading: str
    closing: str
    length: int


Phrase = str | TextGroup


def _length(phrase: Phrase) -> int:
    return len(phrase) if isinstance(phrase, str) else phrase.length


def _group(
    opening: str, parts: Iterable[Phrase], trailing: str, leading: str, closing: str
) -> TextGroup:
    listed = tuple(parts)
    gaps = (len(listed) - 1) * len(f"{trailing} {leading}")
    length = len(opening + closing) + sum(map(_length, listed)) + gaps
    return TextGroup(opening, listed, trailing, leading, closing, length)


def call(function: str, *arguments: Phrase) -> TextGroup:
    return _group(f"{function}(", arguments, ",", "", ")")


def infix(sign: str, operands: Iterable[Phrase]) -> TextGroup:
    return _group("", operands, "", f"{sign} ", "")


def wrapped(opening: str, phrase: Phrase, closing: str) -> TextGroup:
    return _group(opening, [phrase], "", "", closing)


def laid_out(phrase: Phrase, indent: int) -> str:
    """The text from the start of a line with this indent."""
    lines = [" " * indent]
    _add(phrase, lines, indent, 0)
    return "\n".join(lines)


def _add(phrase: Phrase, lines: list[str], indent: int, after: int) -> None:
    """Further lines stand deeper than `indent`, and `after` characters will follow the last."""
    if isinstance(phrase, str):
        lines[-1] += phrase
        return
    is_broken = len(lines[-1]) + phrase.length + after > LINE_WIDTH
    lines[-1] += phrase.opening
    needs_own_line = False
    for place, part in enumerate(phrase.parts):
        is_last = place == len(phrase.parts) - 1
        following = after + len(phrase.closing) if is_last else len(phrase.trailing)
        if place:
            lines[-1] += phrase.trailing
            end = len(lines[-1]) + 1 + len(phrase.leading) + _length(part) + following
            if is_broken and (needs_own_line or end > LINE_WIDTH):
                lines.append(" " * (indent + _STEP) + phrase.leading)
            else:
                lines[-1] += f" {phrase.leading}"
        before = len(lines)
        _add(part, lines, indent + _STEP * (len(phrase.parts) > 1), following)
        needs_own_line = len(lines) > before
    lines[-1] += phrase.closing
