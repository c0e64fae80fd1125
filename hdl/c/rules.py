"""Each distinct rule of a program as C functions, made by running its own `step` and `probe`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...model.errors import LimitError
from ...model.program.program import Program
from ...model.program.rounds import Rounds
from ...model.program.rule import Rule, Step
from .ops import COps
from .tables import CTables
from .words import CStatement, CWord

_ANY_OBSERVATION = (1 << 32) - 1
_PROBE_INPUTS = ("NAME_word state", "NAME_word seen")
_STEP_INPUTS = (*_PROBE_INPUTS, "NAME_word observation")

_APPLY_RULE = """\
static inline NAME_move NAME_apply_rule(NAME_state *s, NAME_word state, NAME_word observation) {
  NAME_move move = {0, 0, 0};
  switch (NAME_stages[s->stage].rule) {
CASES
    default: break;
  }
  return move;
}"""
_CHOICE = """\
// Which of its stage's probes the rule reads next.
static inline uint32_t NAME_choice(const NAME_state *s) {
  switch (NAME_stages[s->stage].rule) {
CASES
    default: return 0;
  }
}"""


class CRule(NamedTuple):
    """The parameters and bodies of a rule's functions. One that reads one block has no `probe`.

    A rule with `held` decisions keeps that many in the lowest bits of the data, below its state.
    """

    title: str
    step: str
    probe: str | None
    held: int = 0


class CRules:
    """`numbers` has each stage's place in `rules`, and no word exceeds `largest`.

    `leak` says why the code for a secret must branch on the observations, if it must.
    """

    def __init__(self, program: Program) -> None:
        self.tables, self.largest = CTables(), 0
        self._is_secret, self._chooses_in_secret = program.experiment.secret, False
        stages = [(stage.rule, len(stage.probes) > 1) for stage in program.stages]
        made = {key: self._rule(*key) for key in dict.fromkeys(stages)}
        self.rules = list(dict.fromkeys(made.values()))
        places = {rule: place for place, rule in enumerate(self.rules)}
        self.numbers = [places[made[key]] for key in stages]
        leaks = self._chooses_in_secret or program.shape.length is None
        self.leak = program.adapts if leaks else None

    def _rule(self, rule: Rule, has_choice: bool) -> CRule:
        ops, held = COps(self.tables), rule.blocks if isinstance(rule, Rounds) else 0
        state = ops.parameter("state", rule.states - 1 >> held, is_secret=self._is_secret)
        seen = ops.parameter("seen", rule.span - 1)
        code = ops.parameter("observation", _ANY_OBSERVATION, is_secret=self._is_secret)
        level = ops.named("level", rule.level(ops, code, _ANY_OBSERVATION.bit_length()))
        if isinstance(rule, Rounds):
            choice, statements = _visit(ops, rule, state, seen, level)
        else:
            choice = rule.probe(ops, state, seen)
            statements = _move(ops, rule, seen, rule.step(ops, state, seen, level))
        self._chooses_in_secret |= has_choice and choice.is_secret
        self.largest = max(self.largest, ops.largest)
        if self.largest >> 64:
            raise LimitError("a rule works on words of more than 64 bits, which C does not have")
        step_inputs = (*_STEP_INPUTS, "uint8_t *data") if held else _STEP_INPUTS
        step = _function(step_inputs, ["NAME_move move;", *ops.lines(statements), "return move;"])
        probe = _function(_PROBE_INPUTS, ops.lines([("return (uint32_t)({});", [choice])]))
        return CRule(type(rule).__name__, step, probe if has_choice else None, held)

    def functions(self) -> Iterator[str]:
        for number, (title, step, probe, _) in enumerate(self.rules):
            yield f"// Rule {number}: {title}\nstatic inline NAME_move NAME_rule_{number}{step}"
            if probe:
                yield f"static inline uint32_t NAME_choice_{number}{probe}"

    def dispatchers(self) -> Iterator[str]:
        """The two functions that call those of the current stage's rule."""
        steps, choices = [], []
        for number, rule in enumerate(self.rules):
            inputs = "state, s->seen, observation" + (", s->data" if rule.held else "")
            steps.append(f"    case {number}: move = NAME_rule_{number}({inputs}); break;\n")
            if rule.probe:
                call = f"NAME_choice_{number}(NAME_current(s), s->seen)"
                choices.append(f"    case {number}: return {call};\n")
        yield _APPLY_RULE.replace("CASES\n", "".join(steps))
        yield _CHOICE.replace("CASES\n", "".join(choices))


def _move(ops: COps, rule: Rule, seen: CWord, step: Step[CWord]) -> list[CStatement]:
    """Where the length is fixed, the end follows from the clock alone, and so shows no secret."""
    step = step if rule.ends_early else step._replace(ends=rule.is_last(ops, seen))
    return [(f"move.{name} = {{}};", [word]) for name, word in step._asdict().items()]


def _visit(
    ops: COps, rule: Rounds, place: CWord, seen: CWord, level: CWord
) -> tuple[CWord, list[CStatement]]:
    """The probe and the step of the one rule whose state can be wider than any word.

    Its held decisions are the kept bits, so it reads and flips them where they lie in the data.
    """
    pointer, upcoming = rule.pointer(ops, place), ops.data_bit(rule.upcoming(ops, place))
    place, flips, ends = rule.advance(ops, place, rule.is_last(ops, seen), upcoming, level)
    step = Step(ops.select(ends, 0, place), ops.number(0), ends)
    flip = "NAME_flip(data, (uint32_t)({}), 1, {});", [pointer, flips]
    return pointer, [*_move(ops, rule, seen, step), flip]


def _function(inputs: Sequence[str], lines: Sequence[str]) -> str:
    """All that follows its name. A parameter that it does not read is marked so."""
    body = "".join(f"  {line}\n" for line in lines)
    names = (re.split("[ *]+", one)[-1] for one in inputs)
    unused = (f"  (void){one};\n" for one in names if not re.search(rf"(?<!\.)\b{one}\b", body))
    return f"({', '.join(inputs)}) {{\n{''.join(unused)}{body}}}"
