"""What the outputs of some tasks lose, and which of them to keep if there are too few bits."""

from collections.abc import Sequence
from functools import cached_property

from ..gf2 import Span, set_bits, transpose
from .readout import bits_of
from .tasks import PartTask, PartTasks

# For one task, by the bits of each choice that it makes: the loss over the price of a false alarm.
# For a share of an XOR, that is the chance of an error.
Errors = dict[int, float]


class OutputLosses:
    """Adds up the loss of some tasks' outputs, and ranks the outputs by what keeping them saves.

    Losses are listed by *unit*: a mask of outputs that are kept or dropped together.
    """

    def __init__(self, owner: PartTasks, tasks: Sequence[PartTask]) -> None:
        self._owner, self._tasks = owner, tasks
        self._blind_errors: list[Errors] = []
        self.blind_outputs: list[int] = []  # For each task, what it answers if it reads nothing.
        for task in tasks:
            blind = [(one, *one.by_prior(task.part)) for one in task.choices]
            errors = {bits_of(one): float(loss / one.prices[0]) for one, loss, _ in blind}
            self._blind_errors.append(errors)
            self.blind_outputs.append(task.outputs(sum(answer for _, _, answer in blind)))

    def by_unit(self, errors: Sequence[Errors], kept_outputs: int) -> dict[int, float]:
        """The loss of each unit, given each task's errors and a mask of the kept outputs.

        A choice that is missing from its task's errors is answered by the prior.
        """
        losses, wrong = dict[int, float](), dict[int, float]()
        for task, blind, own in zip(self._tasks, self._blind_errors, errors, strict=True):
            for choice in task.choices:
                bits, summed = bits_of(choice), self._owner.summed_outputs(task, choice)
                error = own.get(bits, blind[bits])
                if not summed and task.outputs(bits):
                    losses[task.outputs(bits)] = error * float(choice.prices[0])
                for output in summed:
                    added = error if kept_outputs >> output & 1 else blind[bits]
                    before = wrong.get(output, 0.0)
                    wrong[output] = before * (1 - added) + added * (1 - before)
        prices = self._owner.prices
        return losses | {1 << output: one * float(prices[output]) for output, one in wrong.items()}

    @cached_property
    def _rows(self) -> list[int]:
        """For each output, the bits of the tasks' words that flip it."""
        columns = [column for task in self._tasks for column in task.columns]
        return transpose(columns, self._owner.count)

    def _unit_rows(self, unit: int) -> list[int]:
        return [self._rows[output] for output in set_bits(unit)]

    def by_worth(self, errors: Sequence[Errors]) -> list[int]:
        """The units, from the one that saves most for each bit. Of equals, the higher is first."""
        dropped, kept = self.by_unit([{}] * len(errors), 0), self.by_unit(errors, -1)

        def change(unit: int) -> float:
            return (kept[unit] - dropped[unit]) / Span(self._unit_rows(unit)).rank

        return sorted(dropped, key=lambda unit: (change(unit), -unit))

    def within(self, units: Sequence[int], rank: int) -> int:
        """The outputs of each unit in turn that still fits in so many kept bits."""
        span, outputs = Span(), 0
        for unit in units:
            added = Span(span.reduce(row)[0] for row in self._unit_rows(unit))
            if span.rank + added.rank <= rank:
                outputs |= unit
                for row in added.basis:
                    span.add(row)
        return outputs
