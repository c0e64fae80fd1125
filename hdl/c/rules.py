"""Each distinct rule of a program as C functions, made by running its own `step` and `probe`."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...model.errors import LimitError
from ...model.program.program import Program
from ...model.program.rule import Rule, Step
from .ops import COps, CWord
from .tables import CTables

_ANY_OBSERVATION = (1 << 32) - 1
_INPUTS = ("state", "seen", "observation")

_APPLY_RULE = """\
static inline NAME_move NAME_apply_rule(NAME_state *s, NAME_word state, NAME_word observation) {
  NAME_move move = {0, 0, 0};
  switch (NAME_stages[s->stage].rule) {
CASES
    default: break;
  }
  return move;
}"""
_STEP_CASE = "    case {number}: move = NAME_rule_{number}(state, s->seen, observation); break;\n"
_CHOICE = """\
// Which of its stage's probes the rule reads next.
static inline uint32_t NAME_choice(const NAME_state *s) {
  switch (NAME_stages[s->stage].rule) {
CASES
    default: return 0;
  }
}"""
_CHOICE_CASE = "    case {number}: return NAME_choice_{number}(NAME_rule_state(s), s->seen);\n"


class CRule(NamedTuple):
    """The bodies of a rule's two functions. One that reads a single block has no `probe`.

    A rule with `held` decisions keeps that many below the state that its functions take.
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
        ops = COps(self.tables)
        state, seen, observation = self._inputs(ops, rule, rule.states)
        step = self._step_body(ops, rule, seen, rule.step(ops, state, seen, observation), _INPUTS)
        probe = self._probe_body(ops, rule.probe(ops, state, seen)) if has_choice else None
        return CRule(type(rule).__name__, step, probe)

    def _inputs(self, ops: COps, rule: Rule, states: int) -> tuple[CWord, CWord, CWord]:
        code = ops.parameter("observation", _ANY_OBSERVATION, is_secret=self._is_secret)
        return (
            ops.parameter("state", states - 1, is_secret=self._is_secret),
            ops.parameter("seen", rule.span - 1),
            rule.level(ops, code, _ANY_OBSERVATION.bit_length()),
        )

    def _step_body(
        self, ops: COps, rule: Rule, seen: CWord, step: Step[CWord], inputs: tuple[str, ...]
    ) -> str:
        # Where the length is fixed, the end must follow from the clock alone.
        step = step if rule.ends_early else step._replace(ends=rule.is_last(ops, seen))
        results = {f"move.{name} = {{}};": word for name, word in step._asdict().items()}
        return self._body(ops, results, inputs)

    def _probe_body(self, ops: COps, choice: CWord) -> str:
        self._chooses_in_secret |= choice.is_secret
        return self._body(ops, {"return (uint32_t)({});": choice}, _INPUTS[:2])

    def _body(self, ops: COps, results: Mapping[str, CWord], inputs: tuple[str, ...]) -> str:
        self.largest = max(self.largest, ops.largest)
        if self.largest >> 64:
            raise LimitError("a rule works on words of more than 64 bits, which C does not have")
        text = "".join(f"  {line}\n" for line in ops.statements(results))
        unused = (name for name in inputs if not re.search(rf"(?<!\.)\b{name}\b", text))
        return "".join(f"  (void){name};\n" for name in unused) + text

    def functions(self) -> Iterator[str]:
        for number, (title, step, probe, held) in enumerate(self.rules):
            inputs = ", ".join(f"NAME_word {one}" for one in (*_INPUTS, *["held"] * bool(held)))
            yield (
                f"// Rule {number}: {title}\n"
                f"static inline NAME_move NAME_rule_{number}({inputs}) {{\n"
                f"  NAME_move move;\n{step}  return move;\n}}"
            )
            if probe:
                yield (
                    f"static inline uint32_t NAME_choice_{number}(NAME_word state, NAME_word seen) "
                    f"{{\n{probe}}}"
                )

    def dispatchers(self) -> Iterator[str]:
        """The two functions that call those of the current stage's rule."""
        rules = list(enumerate(self.rules))
        steps = (_STEP_CASE.format(number=number) for number, _ in rules)
        choices = (_CHOICE_CASE.format(number=number) for number, rule in rules if rule.probe)
        yield _APPLY_RULE.replace("CASES\n", "".join(steps))
        yield _CHOICE.replace("CASES\n", "".join(choices))
