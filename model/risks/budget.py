"""The error budget: what each block adds to a loss, and what more observations there would save."""

from dataclasses import dataclass, replace
from fractions import Fraction

from .. import fields
from ..compile.checked_factors import checked_factors, with_lengths
from ..compile.compiler import compile_program
from ..errors import ExperimentError, InputError, LimitError
from ..experiment import Experiment
from ..experiment.losses import loss_events
from ..experiment.noise import Flips
from ..experiment.schedule import Block
from ..progress import progress
from .closed_form import ClosedForm
from .exact import to_fraction
from .routes import check_exact_size
from .true_noise import NoiseValue, block_noises

_NOISELESS = Flips.at(Fraction(0))


@dataclass(frozen=True)
class BlockBudget:
    """How far the loss falls if this block alone is noiseless, and if it is lengthened.

    A block is lengthened by two observations or, if it has a lead and no cap, by a lead of one
    more. `gain` is None if its dependent group would then be too large.
    """

    caused: Fraction
    gain: Fraction | None


@dataclass(frozen=True)
class ErrorBudget:
    loss: str
    total: Fraction
    blocks: tuple[BlockBudget, ...]

    @property
    def best(self) -> list[int]:
        """The blocks where lengthening helps most; none if it helps nowhere."""
        most = max({Fraction(0), *(block.gain for block in self.blocks if block.gain)})
        return [index for index, block in enumerate(self.blocks) if most and block.gain == most]


def error_budget(
    experiment: Experiment, loss: str | None = None, *, true_noise: NoiseValue | None = None
) -> ErrorBudget:
    """Each block's part in a loss: by default `hamming`, or `any_diagnosis` without queries.

    For an experiment with its own odds the default is `expected_loss`.
    """
    if experiment.deadline:
        raise InputError("under a deadline no block has repeats of its own, so it has no budget")
    if experiment.state_bits is not None and compile_program(experiment).is_capped:
        raise ExperimentError(
            "state_bits: there is no error budget under a cap, where the blocks compete for states "
            "and each change needs a new search; drop state_bits for the budget without one"
        )
    if experiment.has_own_odds or loss == "expected_loss":
        from ..planning.odds.part_budget import part_budget  # Late: planning imports this package.

        return part_budget(experiment, loss, true_noise)
    factors = checked_factors(experiment)
    keys = [*loss_events(experiment), "mechanism"]
    key = fields.member(loss or keys[0], "`loss`", keys, "a loss of this experiment")
    noises = block_noises(experiment, true_noise)
    check_exact_size(experiment, noises)
    form = ClosedForm(factors, noises)
    columns = form.wiring.of(key)[0]
    try:
        clauses = form.clauses(key)
        total = to_fraction(clauses.loss)
    except LimitError as error:
        raise LimitError(f"{key} has no error budget: {error}") from None

    blocks = [BlockBudget(Fraction(0), Fraction(0))] * len(noises)
    alike: dict[object, BlockBudget] = {}
    places = [place for place in columns if place < len(factors.groups)]
    for at, place in enumerate(progress(places, "blocks")):

        def saving(other: ClosedForm, at: int = at, place: int = place) -> Fraction:
            source = other.source(key, place, columns[place])
            return to_fraction(clauses.saving(at, source.averaged()))

        group = factors.groups[place]
        for index in group.blocks:
            block = experiment.schedule[index]
            # The links of an XOR chain are alike, and each would cost as much as the whole chain.
            kind = (
                index if group.dependent else (*columns[place], replace(block, context="", port=""))
            )
            if kind not in alike:
                quiet = [*noises[:index], _NOISELESS, *noises[index + 1 :]]
                try:
                    longer = with_lengths(factors, {index: longer_block(block)})
                    gain = saving(ClosedForm(longer, noises))
                except LimitError:
                    gain = None
                alike[kind] = BlockBudget(saving(ClosedForm(factors, quiet)), gain)
            blocks[index] = alike[kind]
    return ErrorBudget(key, total, tuple(blocks))


def longer_block(block: Block) -> Block:
    if block.repeats:
        return replace(block, repeats=block.repeats + 2)
    return replace(block, lead=(block.lead or 0) + 1)
