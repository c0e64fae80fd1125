"""Core and contract as one machine that starts from zeros, and has one output: `wrong`."""

from collections.abc import Iterable, Iterator, Mapping

from .arrays import Contents, ListedContents
from .circuit import FALSE, TRUE, Bit, Gate, Word
from .netlist import CoreState
from .product import Pair, Product
from .solver import Undecided
from .specification import Words

MAX_LISTED_BITS = 1 << 15


class Miter:
    """Its first clock is a reset, in which the core's contents and the owner are free variables."""

    def __init__(self, product: Product, inputs: Words) -> None:
        self.product, self.circuit = product, product.circuit
        circuit, contract, memories = self.circuit, product.contract, product.netlist.writable()
        size = sum(len(one.addresses) * one.width for one in memories.values())
        if size > MAX_LISTED_BITS:
            raise Undecided(
                f"no invariant is known for this core, and its {size:,} bits of memory are past "
                f"the {MAX_LISTED_BITS:,} that can be searched without one"
            )
        (self.started,) = circuit.variables(1)
        self._latches: dict[Bit, Bit] = {}  # By the bit that the logic reads.
        contents: dict[str, Contents] = {
            name: ListedContents({at: self._any_at_first(one.width) for at in one.addresses})
            for name, one in memories.items()
        }
        core = CoreState(self._any_at_first(len(product.netlist.flip_flops)), contents)
        state = Pair(core, contract.any_state())
        if "owner" in state.contract:
            state.contract["owner"] = self._any_at_first(contract.widths["owner"])
        resets = circuit.either(contract.resets(inputs), -self.started)
        self.inputs = inputs | contract.reset_input(resets)
        self.cycle = product.cycle(state, self.inputs)
        self.next = {self.started: TRUE} | {
            self._latches.get(bit, bit): following
            for bit, following in zip(
                _bits(state, state), _bits(self.cycle.after, state), strict=True
            )
        }
        right = circuit.all(*(claim for _, claim in self.cycle.checks))
        self.wrong = circuit.both(self.started, -right)

    def _any_at_first(self, width: int) -> Word:
        latches = self.circuit.variables(width)
        word = self.circuit.pick(self.started, latches, self.circuit.variables(width))
        self._latches |= zip(word, latches, strict=True)
        return word

    def cone(self, watched: Iterable[Bit] = ()) -> tuple[list[int], dict[int, Gate]]:
        """The free variables, and the gates in order."""
        nodes = self.circuit.cone([self.wrong, *self.next.values(), *watched], {TRUE})
        gates = self.circuit.gates
        free = [node for node in nodes if not gates[node] and node not in self.next]
        return free, {node: gate for node in nodes if (gate := gates[node])}

    def simulate(
        self,
        clocks: Iterable[Mapping[int, int]],
        lanes: int,
        watched: Iterable[Bit] = (),
    ) -> Iterator[list[int]]:
        """For each clock's free variables, every bit's value by its signed number. A value has a
        bit for each of the runs that go side by side."""
        ones = (1 << lanes) - 1
        gates = [(node, *gate) for node, gate in self.cone(watched)[1].items()]
        size = len(self.circuit.gates)
        values = [0] * size + [ones] * size
        values[TRUE], values[FALSE] = ones, 0
        held: list[tuple[int, int]] = []
        for free in clocks:
            for node, value in (*free.items(), *held):
                values[node], values[-node] = value, value ^ ones
            for node, select, high, low in gates:
                values[node] = value = values[select] & values[high] | values[-select] & values[low]
                values[-node] = value ^ ones
            yield values
            held = [(node, values[following]) for node, following in self.next.items()]


def _bits(state: Pair, order: Pair) -> Iterator[Bit]:
    yield from state.core.flip_flops
    for contents in state.core.memories.values():
        assert isinstance(contents, ListedContents)
        for word in contents.words.values():
            yield from word
    for name in order.contract:
        yield from state.contract[name]
