"""Core and contract as one machine that starts from zeros, and has one output: `wrong`."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from ..flow.simulator import AND, HIGH, MUX, NOT, GateMachine
from .arrays import Contents, ListedContents
from .circuit import FALSE, TRUE, Bit, Gate, Word
from .product import Cycle, Pair, Product
from .solver import Undecided
from .specification import Words
from .values import CoreState

MAX_LISTED_BITS = 1 << 15


class Miter:
    """Its first clock is a reset, in which the core's contents and the owner are free variables.

    If it `is_eager`, it gives the commands that a run needs, whatever the inputs say.
    """

    def __init__(self, product: Product, inputs: Words, *, is_eager: bool = False) -> None:
        self.product, self.circuit, self._is_eager = product, product.circuit, is_eager
        circuit, monitor, memories = self.circuit, product.monitor, product.netlist.writable()
        size = sum(len(one.addresses) * one.width for one in memories.values())
        if size > MAX_LISTED_BITS:
            raise Undecided(
                f"no invariant is known for this core, and its {size:,} bits of memory are past "
                f"the {MAX_LISTED_BITS:,} that can be searched without one"
            )
        (self.started,) = circuit.variables(1)
        self.next = {self.started: TRUE}
        # The core's contents at power-up, and its undefined values. All copies share them.
        self._first_contents = circuit.variables(size + len(product.netlist.flip_flops))
        self._undefined: Word = []
        self._first_owner = circuit.variables(monitor.widths.get("owner", 0))
        resets = circuit.either(monitor.resets(inputs), -self.started)
        self.inputs = inputs | monitor.reset_input(resets)
        self.state, self.cycle = self.add_copy(self.inputs)
        right = circuit.all(*(claim for _, claim in self.cycle.checks))
        self.wrong = circuit.both(self.started, -right)

    def add_copy(self, inputs: Words) -> tuple[Pair, Cycle]:
        """One more core with its monitor, on these inputs."""
        product, circuit = self.product, self.circuit
        latches: dict[Bit, Bit] = {}  # By the bit that the logic reads.
        first_bits = iter([*self._first_contents, *self._first_owner])

        def any_at_first(width: int) -> Word:
            held = circuit.variables(width)
            word = circuit.pick(self.started, held, list(islice(first_bits, width)))
            latches.update(zip(word, held, strict=True))
            return word

        contents: dict[str, Contents] = {
            name: ListedContents({at: any_at_first(one.width) for at in one.addresses})
            for name, one in product.netlist.writable().items()
        }
        core = CoreState(any_at_first(len(product.netlist.flip_flops)), contents)
        state = Pair(core, product.monitor.any_state())
        if "owner" in state.monitor:
            state.monitor["owner"] = any_at_first(len(self._first_owner))
        if self._is_eager:
            inputs = product.monitor.commanded(state.monitor, inputs)
        cycle = product.cycle(state, inputs, self._undefined)
        for bit, following in zip(_bits(state, state), _bits(cycle.after, state), strict=True):
            self.next[latches.get(bit, bit)] = following
        return state, cycle

    def cone(self, watched: Iterable[Bit] = ()) -> tuple[list[int], dict[int, Gate]]:
        """The free variables, and the gates in order."""
        nodes = self.circuit.cone([self.wrong, *self.next.values(), *watched], {TRUE})
        gates = self.circuit.gates
        free = [node for node in nodes if not gates[node] and node not in self.next]
        return free, {node: gate for node in nodes if (gate := gates[node])}

    def simulate(
        self, clocks: Iterable[Mapping[int, int]], lanes: int, watched: Iterable[Bit] = ()
    ) -> Iterator[dict[Bit, int]]:
        """Given each clock's free variables, yields `wrong`, `started` and the watched bits.

        A value has a bit for each of the runs that go side by side. A variable not given is 0.
        """
        shown = [self.wrong, self.started, *watched]
        free, gates = self.cone(shown)
        machine = GateMachine(len(free), len(self.next), [], [], [])
        lines = {node: line for line, node in enumerate([*free, *self.next])}
        lines[TRUE] = machine.add(HIGH)

        def line_of(bit: Bit) -> int:
            if bit not in lines:
                lines[bit] = machine.add(NOT, lines[-bit])
            return lines[bit]

        for node, gate in gates.items():
            kind, bits = (AND, gate[:2]) if gate[2] == FALSE else (MUX, gate)
            lines[node] = machine.add(kind, *map(line_of, bits))
        machine.outputs = list(map(line_of, shown))
        machine.following = list(map(line_of, self.next.values()))
        step, state = machine.stepper(), [0] * len(self.next)
        for given in clocks:
            values, state = step([given.get(node, 0) for node in free], state, (1 << lanes) - 1)
            yield dict(zip(shown, values, strict=True))


def _bits(state: Pair, order: Pair) -> Iterator[Bit]:
    yield from state.core.flip_flops
    for contents in state.core.memories.values():
        assert isinstance(contents, ListedContents)
        for word in contents.words.values():
            yield from word
    for name in order.monitor:
        yield from state.monitor[name]
