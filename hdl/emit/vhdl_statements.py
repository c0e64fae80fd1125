"""A design's sections as VHDL's concurrent assignments and processes."""

import re
from collections.abc import Iterator

from .comments import indented_comment
from .design import Assignment, Branch, Passage, Process
from .expressions import Expression, Number, Operator, Slice, Vector, operands_of, walk
from .phrases import Phrase, infix, laid_out, wrapped
from .vhdl_expressions import VhdlExpressions, is_comparison

_BITS_IN_NOTE = re.compile(r"(?<=\w)\[(\d+)(?::(\d+))?\]")


def _comment(text: str) -> Iterator[str]:
    def in_vhdl(bits: re.Match[str]) -> str:
        return f"({bits[1]} downto {bits[2]})" if bits[2] else f"({bits[1]})"

    return indented_comment(_BITS_IN_NOTE.sub(in_vhdl, text), "--")


class VhdlStatements:
    def __init__(self, expressions: VhdlExpressions) -> None:
        self._expressions = expressions

    def passage(self, passage: Passage) -> Iterator[str]:
        yield f"  ---- {passage.title} ----"
        for note in passage.notes:
            yield from _comment(note)
        for statement in passage.statements:
            if isinstance(statement, Assignment):
                yield self._assignment(*statement)
            elif isinstance(statement, Process):
                yield from self._process(statement)

    def _assignment(self, target: Vector, value: Expression) -> str:
        """A choice or a comparison at the top reads best as `when` and `else`."""
        expressions, arms = self._expressions, list[Phrase]()
        while choice := operands_of(value, Operator.CHOOSE):
            select, high, value = choice
            arms.append(infix("when", [expressions.value(high), expressions.condition(select)]))
        if is_comparison(value):
            arms += [infix("when", ["'1'", expressions.condition(value)]), "'0'"]
        else:
            arms.append(expressions.value(value))
        return laid_out(wrapped(f"{target.name} <= ", infix("else", arms), ";"), 2)

    def _process(self, process: Process) -> Iterator[str]:
        target, branches = process.target, process.branches
        if process.is_asynchronous and (reset := branches[0].condition):
            senses = dict.fromkeys(one.vector.name for one in walk(reset) if isinstance(one, Slice))
            yield from (f"  process (clk, {', '.join(senses)})", "  begin")
            yield self._test("if", reset, 4)
            yield self._update(target, branches[0].value, 6)
            yield "    elsif rising_edge(clk) then"
            branches = branches[1:]
        else:
            yield from ("  process (clk)", "  begin", "    if rising_edge(clk) then")
        yield from self._branches(target, branches)
        yield from ("    end if;", "  end process;")

    def _branches(self, target: Expression, branches: list[Branch]) -> Iterator[str]:
        """A choice at the top of the last branch becomes further branches."""
        branches = [*branches]
        while not branches[-1].condition and (
            choice := operands_of(branches[-1].value, Operator.CHOOSE)
        ):
            select, high, low = choice
            branches[-1:] = [Branch(select, high), *[Branch(None, low)] * (low != target)]
        if not branches[0].condition:
            yield self._update(target, branches[0].value, 6)
            return
        for place, (condition, value) in enumerate(branches):
            yield (
                self._test("elsif" if place else "if", condition, 6) if condition else "      else"
            )
            yield self._update(target, value, 8)
        yield "      end if;"

    def _test(self, keyword: str, condition: Expression, indent: int) -> str:
        return laid_out(
            wrapped(f"{keyword} ", self._expressions.condition(condition), " then"), indent
        )

    def _update(self, target: Expression, value: Expression, indent: int) -> str:
        new = self._expressions.value(value)
        if isinstance(value, Number) and value.width > 1 and not value.value:
            new = "(others => '0')"
        place = self._expressions.value(target)
        if isinstance(place, str):
            return laid_out(wrapped(f"{place} <= ", new, ";"), indent)
        return laid_out(wrapped("", infix("<=", [place, new]), ";"), indent)
