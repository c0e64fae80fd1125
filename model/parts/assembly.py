"""From an experiment with its own odds to a program: each part's rules, laid out together."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from ..compile.layout import Placement, lay_out
from ..errors import ExperimentError, refusals_about
from ..experiment import Experiment
from ..experiment.schedule import Block
from ..gf2 import Span, transpose
from ..program.accumulator import Accumulator
from ..program.kept_counts import KeptCounts, as_table
from ..program.program import Output, Program, Shortfall
from ..program.rule import Rule
from ..program.rules import CappedCount, GroupTable, Lead, Skip
from ..program.verdicts import output_basis
from ..progress import progress
from .design import design
from .factoring import Site
from .part import Solution
from .questions import Question, Questions


class OutputNumbers(Protocol):
    """How the outputs of an experiment are numbered. `Questions` explains the fields."""

    experiment: Experiment
    places: dict[str, int]
    first_flag: int
    count: int


def compile_parts(experiment: Experiment) -> Program:
    """The program of least expected loss, or one within the tolerance of that."""
    refuse_unobserved(experiment)
    questions = Questions(experiment)
    program = _compiled(questions, least_tables=False)
    if not program.fits_cap and any(isinstance(one.rule, KeptCounts) for one in program.stages):
        return _compiled(questions, least_tables=True)
    return program


def _compiled(questions: Questions, *, least_tables: bool) -> Program:
    """With `least_tables`, a group that would keep its counts gets its fewest states instead."""
    experiment = questions.experiment
    rules: dict[int, Rule] = {}
    flips: dict[int, list[int]] = {}
    constants, shortfalls, passing = questions.constants, [], []
    for site, question in progress(questions.by_site.items(), "parts"):
        solution = _solve(experiment, site, question)
        own = map(as_table, solution.rules) if least_tables else solution.rules
        with refusals_about(site.subject):
            rules |= zip(site.blocks, own, strict=True)
        if site.blocks:
            flips[site.blocks[-1]] = list(map(question.outputs, solution.words))
        constants ^= question.outputs(solution.constant)
        if solution.log_loss is not None and solution.log_least is not None:
            shortfalls.append(Shortfall(site.blocks[0], solution.log_loss, solution.log_least))
        if any(isinstance(rule, GroupTable | KeptCounts) for rule in solution.rules):
            passing.append(site.blocks)

    kept, placements = Span(), []
    for index, rule in sorted(rules.items()):
        rank = kept.rank
        if isinstance(rule, Accumulator):  # Its kept bits are then outputs, which need no XOR.
            for outputs in output_basis(flips.get(index, ()))[1]:
                kept.add(outputs)
        columns = (0,) if isinstance(rule, Skip) else tuple(map(kept.add, flips.get(index, ())))
        if isinstance(rule, CappedCount) and kept.rank == rank:
            rule = rule.without_a_kept_bit()
        elif isinstance(rule, Lead):
            columns = columns or (0,)
        placements.append(Placement(range(index, index + 1), rule, columns, kept.rank))
    program = assembled(questions, placements, kept.basis, constants, passing)
    return replace(program, shortfalls=tuple(shortfalls))


def refuse_unobserved(experiment: Experiment) -> None:
    for name in experiment.unobserved:
        raise ExperimentError(
            f"unobserved.{name}: with a prior, decay, levels, formulas, [loss] or a deadline, an "
            f"unknown that no block shows is answered by its prior; list {name} under [prior] "
            "instead"
        )


def assembled(
    numbers: OutputNumbers,
    placements: Sequence[Placement],
    flips: Sequence[int],
    constants: int,
    passing: Sequence[tuple[int, ...]] = (),
    guesses: Sequence[int] = (),
) -> Program:
    """The program that runs these placements.

    The outputs in the mask `constants` start as 1. Kept bit i flips the outputs in `flips[i]`, and
    random bit i those in `guesses[i]`. Each of `passing` lists blocks that pass a state on.
    """
    experiment = numbers.experiment
    stages, slot_bits = lay_out(experiment, placements, passing)
    kept, random = transpose(flips, numbers.count), transpose(guesses, numbers.count)
    outputs = [Output(kept[at], random[at], constants >> at & 1) for at in range(numbers.count)]
    diagnoses, ports, places = len(experiment.diagnoses), len(experiment.ports), numbers.places
    flags = [] if experiment.loss.unsure is None else outputs[numbers.first_flag :][:diagnoses]
    together = [*(tuple(stage.blocks) for stage in stages), *passing]
    groups = {at: own for own in together for at in own}
    return Program(
        experiment,
        stages,
        slot_bits,
        tuple(outputs[:diagnoses]),
        {
            context: tuple(outputs[places[context] : places[context] + ports])
            for context in experiment.system
            if context in places
        },
        tuple(sorted(set(groups.values()))),
        has_own_rules=False,
        unsure=tuple(flags),
    )


def _solve(experiment: Experiment, site: Site, question: Question) -> Solution:
    if not question.choices:
        return Solution(
            tuple(_unused(experiment, experiment.schedule[at]) for at in site.blocks), ()
        )
    part = site.part  # Its own refusal has a subject already.
    with refusals_about(site.subject):
        return design(part, tuple(question.choices), experiment.tolerance)


def _unused(experiment: Experiment, block: Block) -> Rule:
    """A block that no output needs. If observations have a price, it takes just one."""
    if experiment.loss.observation is not None:
        return Lead(1, 1)
    return Lead(block.lead, block.repeats) if block.lead else Skip(block.repeats or 0)
