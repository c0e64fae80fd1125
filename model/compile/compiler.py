"""From an experiment to its program: a rule for each block, and the layout of the data.

The kept bits are the decisions' image in the outputs. So a decision adds a kept bit only if the
outputs that it flips are no sum of those that earlier decisions flip.
"""

from collections.abc import Mapping

from ..capped.cap import within_cap
from ..errors import InputError
from ..experiment import Experiment
from ..experiment.schedule import Block
from ..gf2 import Span, combine, set_bits, transpose
from ..program.program import Output, Program
from ..program.rule import Rule
from ..program.rules import CappedCount, Lead, Skip
from .factors import BlockSum, Factors, Group
from .group_decisions import tabulated_groups
from .group_machine import GroupMachine, group_machine
from .layout import Placement, lay_out
from .running_count import RunningCount

# A verb may ask for its program several times, and a deadline's or a large group's is slow to find.
_latest: Program | None = None


def as_program(source: Experiment | Program) -> Program:
    """What every back end does first with the experiment or program that it is given."""
    return source if isinstance(source, Program) else compile_program(source)


def compile_program(experiment: Experiment, rules: Mapping[range, Rule] | None = None) -> Program:
    """The program that makes the experiment's Bayes decisions.

    `rules` replaces the compiler's choice for ranges of blocks. Such a rule chooses its probes
    among those blocks, and its decision i is its guess of what the i-th of them reads. Their
    `repeats` and `lead` are ignored.

    If that program does not fit in the experiment's `state_bits`, the result is the best one found
    that does.
    """
    if experiment.state_bits is None:
        return _without_cap(experiment, rules)
    return within_cap(
        experiment, lambda: _without_cap(experiment, rules), has_own_rules=bool(rules)
    )


def _without_cap(experiment: Experiment, rules: Mapping[range, Rule] | None) -> Program:
    global _latest
    if rules:
        return _compiled(experiment, rules)
    if (program := _latest) is None or program.experiment is not experiment:
        _latest = program = _compiled(experiment, None)
    return program


def _compiled(experiment: Experiment, rules: Mapping[range, Rule] | None) -> Program:
    if rules and (experiment.has_own_odds or experiment.deadline):
        raise InputError("rules: they need an experiment without its own odds, [loss] or deadline")
    if experiment.deadline:
        from ..adaptive.choice import compile_adaptive  # Late: most experiments never need it.

        return compile_adaptive(experiment)
    if experiment.has_own_odds:
        from ..parts.assembly import compile_parts  # Late: most experiments never need it.

        return compile_parts(experiment)
    factors, own_rules = Factors(experiment), rules or {}
    replaced = _replaced_blocks(factors, own_rules)
    tabulated = [group for group in tabulated_groups(factors) if group.blocks[0] not in replaced]

    # A column has a bit for each of these selections, which is set if a decision flips it.
    selections = list(dict.fromkeys(output.selection for output in factors.outputs))
    columns = dict(zip(factors.basis, transpose(selections, len(factors.basis)), strict=True))
    machines: dict[int, GroupMachine | RunningCount] = {}
    for group in tabulated:
        machine = group_machine(factors, group, _part_columns(group, selections))
        machines |= dict.fromkeys(group.blocks, machine)

    kept, choices = Span(), []
    for index, block in enumerate(experiment.schedule):
        alone = range(index, index + 1)
        if index in machines:
            table = machines[index].next_rule(kept)
            choices.append(Placement(alone, table, table.columns, kept.rank))
        elif index not in replaced:
            rank, column = kept.rank, kept.add(columns.get(index, 0))
            rule = independent_rule(block, is_used=bool(column), adds_bit=kept.rank > rank)
            choices.append(Placement(alone, rule, (column,), kept.rank))
        elif (blocks := replaced[index]).start == index:
            choices.append(_own_choice(blocks, own_rules[blocks], columns, kept))

    inverted = 0
    for group in tabulated:
        inverted ^= machines[group.blocks[0]].constant
    outputs = _outputs(factors, selections, kept, inverted)
    stages, slot_bits = lay_out(experiment, choices, [group.blocks for group in tabulated])
    return Program(
        experiment,
        stages,
        slot_bits,
        tuple(outputs[one] for one in factors.diagnoses),
        {key: tuple(outputs[one] for one in sums) for key, sums in factors.responses.items()},
        tuple(group.blocks for group in factors.groups),
        has_own_rules=bool(own_rules),
    )


def independent_rule(block: Block, *, is_used: bool, adds_bit: bool) -> Rule:
    """The Bayes rule with the fewest states for a block that no other block checks."""
    if block.lead:
        return Lead(block.lead, block.repeats)
    assert block.repeats
    if not is_used:
        return Skip(block.repeats)
    vote = CappedCount(block.repeats, *block.noise.vote(block.repeats))
    return vote if adds_bit else vote.without_a_kept_bit()


def _part_columns(group: Group, selections: list[int]) -> list[int]:
    columns = dict.fromkeys(group.parts, 0)
    for place, selection in enumerate(selections):
        if part := selection & group.selection:
            columns[part] |= 1 << place
    return list(columns.values())


def _replaced_blocks(factors: Factors, rules: Mapping[range, Rule]) -> dict[int, range]:
    """For each block that a user's rule takes over, that rule's blocks."""
    replaced: dict[int, range] = {}
    every = range(len(factors.experiment.schedule))
    for blocks in rules:
        is_free = all(index in every and index not in replaced for index in blocks)
        if not (isinstance(blocks, range) and blocks and blocks.step == 1 and is_free):
            raise InputError(
                f"rules: {blocks} must be a range of consecutive blocks that no other rule has"
            )
        replaced |= dict.fromkeys(blocks, blocks)
    for group in factors.groups:
        if len({replaced.get(index) for index in group.blocks}) > 1:
            raise InputError(
                f"rules: the blocks {list(group.blocks)} depend on each other, so one rule must "
                "take all of them or none"
            )
    return replaced


def _own_choice(blocks: range, rule: Rule, columns: Mapping[int, int], kept: Span) -> Placement:
    """Checks that the rule fits its blocks. Only a block of the basis has a decision to make."""
    rank, chart = kept.rank, rule.chart
    own = tuple(kept.add(columns.get(index, 0)) for index in blocks)
    subject = f"rules: {type(rule).__name__}"
    if chart.probes > len(blocks):
        raise InputError(f"{subject} reads {chart.probes} blocks, and is given {len(blocks)}")
    for decision in set_bits(chart.folds):
        if blocks.start + decision not in columns or decision >= len(blocks):
            raise InputError(
                f"{subject} makes a decision {decision}, but has no such block, or that block "
                "reads a sum of earlier ones; decide those instead"
            )
        if chart.early_folds >> decision & 1 and combine(own, 1 << decision) >> rank:
            raise InputError(
                f"{subject} flips decision {decision} before it ends, but the kept bit for that "
                "exists only from its end; hold the decision in the state until then"
            )
    return Placement(blocks, rule, own, kept.rank)


def _outputs(
    factors: Factors, selections: list[int], kept: Span, inverted: int
) -> dict[BlockSum, Output]:
    """`inverted` has a bit for each selection that the kept bits show inverted."""
    masks = transpose(kept.basis, len(selections))
    places = {selection: place for place, selection in enumerate(selections)}
    policies = factors.experiment.unobserved.values()
    guessed = [entry for entry, policy in enumerate(policies) if policy == "guess"]
    random_bit = {entry: 1 << bit for bit, entry in enumerate(guessed)}
    outputs = {}
    for output in factors.outputs:
        place = places[output.selection]
        random = sum(random_bit.get(entry, 0) for entry in set_bits(output.unobserved))
        is_inverted = inverted >> place & 1
        outputs[output] = Output(masks[place], random, output.constant ^ is_inverted)
    return outputs
