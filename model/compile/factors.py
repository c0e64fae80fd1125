"""How the posterior factors: the groups of blocks, and each output as a sum over them."""

from typing import NamedTuple

from ..errors import ExperimentError
from ..experiment import Experiment
from ..experiment.readings import Reading
from ..experiment.schedule import blocks_in_words
from ..fields import show
from ..gf2 import Span, connected_groups, dot, set_bits


class BlockSum(NamedTuple):
    """An XOR of noiseless readings, unobserved unknowns and a constant.

    Bit i of `selection` stands for the reading of block `Factors.basis[i]`. Bit i of `unobserved`
    stands for entry i of the experiment's `unobserved`.
    """

    selection: int
    unobserved: int
    constant: int


class Group(NamedTuple):
    """Blocks whose rows depend on each other and on no others. Most groups are one block.

    `selection` marks its basis blocks. An output's *part* in the group is the XOR of those of
    them that the output sums, and `parts` lists the distinct ones. Each part gets a Bayes decision
    of its own. An output is then the XOR of the decisions on its parts in all the groups.
    """

    blocks: tuple[int, ...]
    selection: int
    parts: tuple[int, ...]

    @property
    def dependent(self) -> bool:
        return len(self.blocks) > 1

    @property
    def subject(self) -> str:
        """How a refusal names the group."""
        return f"schedule: the dependent group of {blocks_in_words(self.blocks)}"

    def local(self, selection: int) -> int:
        """A selection of basis blocks, renumbered to count those of this group alone."""
        return sum((selection >> bit & 1) << at for at, bit in enumerate(set_bits(self.selection)))


class UndeterminedTarget(ExperimentError):
    """The schedule reads the same under two mechanisms that differ in a target."""

    def __init__(
        self, experiment: Experiment, label: str, target: Reading, difference: int
    ) -> None:
        self.label = label
        self.mechanisms = (0, difference)
        ones = ", ".join(f"{experiment.unknowns[index]} = 1" for index in set_bits(difference))
        super().__init__(
            f"the schedule cannot determine {label}, {show(experiment.spell(target))}: it differs "
            f"between the mechanism with all unknowns 0 and the one with {ones} and the rest 0, "
            "which look alike in every block. Add a block that tells them apart "
            "(`tallygate check` names the cheapest), or list an unknown under [unobserved]"
        )


def checked_targets(experiment: Experiment) -> list[tuple[str, Reading]]:
    """The targets of an experiment that has something to read and something to decide."""
    if not experiment.schedule:
        raise ExperimentError("schedule: there is no block; `tallygate witness suite` designs one")
    if not (targets := experiment.targets()):
        raise ExperimentError("there is nothing to decide; list queries or diagnoses")
    return targets


class Factors:
    """The linear algebra of an experiment. Refuses one that has no controller.

    `basis` lists the blocks whose rows are no sum of earlier rows. Everything else is written as
    a `BlockSum` over those: `readings` has one for each block, `diagnoses` one for each diagnosis,
    and `responses` one for each port of each context that can be answered.
    """

    def __init__(self, experiment: Experiment) -> None:
        if experiment.has_own_odds:
            raise ExperimentError(
                "this needs fair unknowns that do not decay, probes that read XORs in one bit, "
                "and no [loss]"
            )
        if experiment.deadline:
            raise ExperimentError(
                "this needs a fixed schedule; give repeats, and drop the deadline"
            )
        targets = checked_targets(experiment)
        self.experiment = experiment
        self._span = Span()
        self._constants = 0
        self.basis: list[int] = []
        self.readings = [self._read_block(index) for index in range(len(experiment.schedule))]
        self._add_unobserved()

        for label, target in targets:
            if target.row not in self._span:
                raise UndeterminedTarget(
                    experiment, label, target, self._span.separator(target.row)
                )
        self.diagnoses = tuple(map(self._as_sum, experiment.diagnoses))
        self.responses: dict[str, tuple[BlockSum, ...]] = {}
        if experiment.queries:
            wanted = Span({target.row for _, target in targets})
            self.responses = {
                context: tuple(map(self._as_sum, readings))
                for context, readings in experiment.system.items()
                if all(reading.row in wanted for reading in readings)
            }
        self.groups = self._find_groups()

    @property
    def outputs(self) -> list[BlockSum]:
        """Every distinct sum that the controller may show."""
        responses = (one for sums in self.responses.values() for one in sums)
        return list(dict.fromkeys([*self.diagnoses, *responses]))

    def loosening(self, group: Group) -> str:
        """Advice for a group that is too large. Without such blocks, the rest are independent."""
        redundant = max(set(group.blocks) - set(self.basis))
        return f"drop blocks whose rows follow from earlier ones, such as schedule[{redundant}]"

    def _read_block(self, index: int) -> BlockSum:
        block = self.experiment.schedule[index]
        reading = self.experiment.reading(block.context, block.port)
        selection = self._span.add(reading.row)
        if self._span.rank > len(self.basis):
            self._constants |= selection * reading.constant
            self.basis.append(index)
        return BlockSum(selection, 0, reading.constant ^ dot(selection, self._constants))

    def _add_unobserved(self) -> None:
        for position, name in enumerate(self.experiment.unobserved):
            self._span.add(self.experiment.parity(name, "unobserved").row)
            if self._span.rank == len(self.basis) + position:
                given = ", given the other entries" if position else ""
                raise ExperimentError(
                    f"unobserved.{name}: the schedule determines it{given}; remove this entry"
                )

    def _as_sum(self, parity: Reading) -> BlockSum:
        unobserved, selection = divmod(self._span.reduce(parity.row)[1], 1 << len(self.basis))
        return BlockSum(selection, unobserved, parity.constant ^ dot(selection, self._constants))

    def _find_groups(self) -> list[Group]:
        selections = {output.selection for output in self.outputs}
        used = 0
        for selection in selections:
            used |= selection
        groups = []
        for blocks in connected_groups([reading.selection for reading in self.readings]):
            own = 0
            for index in blocks:
                own |= self.readings[index].selection
                if len(blocks) > 1 and self.experiment.schedule[index].lead:
                    other = next(other for other in blocks if other != index)
                    raise ExperimentError(
                        f"schedule[{index}].lead: this block is dependent (its row is tied to "
                        f"that of schedule[{other}]), so its counts are needed; use repeats alone"
                    )
            # With one basis block there is at most one part, so the outputs need not be listed.
            parts = {own & used} if own.bit_count() < 2 else {own & one for one in selections}
            groups.append(Group(tuple(blocks), own, tuple(sorted(parts - {0}))))
        return groups
