"""The program: a rule for each stage of a run, the layout of the data, and the outputs.

Every back end starts from this. From its lowest bit, the data register holds slots for dependent
groups that other blocks interrupt (mostly none), the kept bits so far, and the current rule's
state.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple

from ..errors import InputError
from ..experiment import Experiment
from ..fields import show
from ..gf2 import bits_for
from .controller import Probe, Shape
from .ops import W
from .rule import Rule


@dataclass(frozen=True)
class Stage:
    """A stretch of the run under one rule: mostly one block, with one probe.

    Under a deadline the stages take the blocks in any order, and leave some out.

    It takes the clock values from `start`. The rule's decision i flips the kept bits in
    `columns[i]`, of which there are `kept_before` at first and `kept_after` at the end. The rule's
    state is `count_bits` bits of the data register from `count_offset`.
    """

    blocks: Sequence[int]
    probes: tuple[Probe, ...]
    start: int
    rule: Rule
    columns: tuple[int, ...]
    kept_before: int
    kept_after: int
    count_offset: int
    count_bits: int
    in_slot: bool

    @cached_property
    def end(self) -> int:
        return self.start + self.rule.span


class Output(NamedTuple):
    """An output bit: the XOR of some kept bits, some random bits and a constant."""

    kept: int
    random: int
    constant: int


class Shortfall(NamedTuple):
    """A block whose rule is not exact: the logarithms of its part's loss, and of a lower bound."""

    block: int
    log_loss: float
    log_least: float


class Fields(NamedTuple, Generic[W]):
    """A state taken apart. Once the run is over, `block` is the number of stages.

    `kept` has the newest bit lowest, as a shift register holds it. A proof then relates each bit
    of a core to its neighbours alone.
    """

    block: W
    seen: W
    count: W  # type: ignore[assignment]
    kept: W
    slots: W


@dataclass(frozen=True, eq=False)
class Program:
    """A controller for one channel of `experiment`, which gives it its names, noise and targets.

    `responses` has an output for each port at each context that can be answered. `groups` lists the
    blocks that are decided together. `has_own_rules` is true if the user chose any of the rules,
    so that what is known of the compiler's choices does not apply. Where a diagnosis may be left
    unanswered, `unsure` has an output for each that says so. `is_capped` is true if the rules
    were searched for within a cap on states, so that its decisions need not be the Bayes ones.
    """

    experiment: Experiment
    stages: tuple[Stage, ...]
    slot_bits: int
    diagnoses: tuple[Output, ...]
    responses: Mapping[str, tuple[Output, ...]]
    groups: tuple[tuple[int, ...], ...]
    has_own_rules: bool
    unsure: tuple[Output, ...] = ()
    shortfalls: tuple[Shortfall, ...] = ()
    is_capped: bool = False

    @cached_property
    def shape(self) -> Shape:
        experiment = self.experiment
        ends_early = any(stage.rule.ends_early for stage in self.stages)
        return Shape(
            None if ends_early else self.last_clock,
            experiment.context_bits,
            len(experiment.ports),
            len(experiment.diagnoses),
            has_queries=bool(experiment.queries),
            guesses=list(experiment.unobserved.values()).count("guess"),
            levels=experiment.levels,
            may_be_unsure=bool(self.unsure),
        )

    @cached_property
    def adapts(self) -> str | None:
        """Why the observations can change the order of the probes. None if they cannot."""
        if self.experiment.deadline:
            return "under a deadline the observations choose each next probe"
        for stage in self.stages:
            if stage.rule.ends_early:
                return f"schedule[{stage.blocks[0]}] ends when its observations say so"
            if len(stage.probes) > 1:
                return f"the rule at schedule[{stage.blocks[0]}] chooses among several probes"
        return None

    @property
    def channels(self) -> int:
        return self.experiment.channels

    @property
    def contexts(self) -> list[str]:
        """The queries that it answers."""
        return list(self.responses)

    @property
    def kept_bits(self) -> int:
        return self.stages[-1].kept_after

    @cached_property
    def data_bits(self) -> int:
        tops = (stage.count_offset + stage.count_bits for stage in self.stages)
        return max(self.slot_bits + self.kept_bits, *tops)

    @property
    def fits_cap(self) -> bool:
        """Whether the data register is within the experiment's `state_bits`, if it sets any."""
        cap = self.experiment.state_bits
        return cap is None or self.data_bits <= cap

    @cached_property
    def last_clock(self) -> int:
        return self.stages[-1].end

    @property
    def clock_bits(self) -> int:
        return bits_for(self.last_clock + 1)

    @cached_property
    def field_bits(self) -> Fields[int]:
        return Fields(
            len(self.stages).bit_length(),
            bits_for(max(stage.rule.span for stage in self.stages)),
            max(0 if stage.in_slot else stage.count_bits for stage in self.stages),
            self.kept_bits,
            self.slot_bits,
        )

    @cached_property
    def _starts(self) -> list[int]:
        return [stage.start for stage in self.stages]

    def stage_number(self, clock: int) -> int:
        if not 0 <= clock < self.last_clock:
            raise InputError("the run is over: there is no next observation")
        return bisect_right(self._starts, clock) - 1

    def response_outputs(self, query: str | None) -> tuple[Output, ...]:
        """The outputs at a query; none without one. Refuses a query that it cannot answer."""
        if query is None:
            return ()
        if not self.responses:
            raise InputError(f"query {show(query)}: the experiment lists no queries; give none")
        if self.experiment.context(query, "query") not in self.responses:
            raise InputError(
                f"query {show(query)} cannot be answered from what this controller keeps; "
                "add it to the experiment's queries"
            )
        return self.responses[query.strip()]
