"""That a new run erases a secret: two copies of the core that held different observations soon
agree in every flip-flop and every word of memory, whatever inputs they share."""

from .arrays import AnyContents
from .circuit import FALSE, TRUE, Bit, Word, constant
from .invariants import Invariant
from .netlist import CoreState
from .product import Cycle, Pair, Product
from .solver import Deadline, Solver, Undecided
from .specification import Words

MAX_UNROLLED_CLOCKS = 64


def erasure_clocks(product: Product) -> int:
    """The edges that it may take after the one that starts the run."""
    channels = product.contract.controller.experiment.channels
    return channels + 1 if channels > 1 else int(product.contract.options.core == "rom")


def remnant(product: Product, invariant: Invariant | None, deadline: Deadline) -> str | None:
    """The name of something that may outlast the erasure, or None. `invariant` is a proved one."""
    twins = _Twins(product, invariant, deadline)
    if invariant and "states" in product.netlist.writable() and twins.sweeps_clean(invariant):
        return None
    if (clocks := erasure_clocks(product)) > MAX_UNROLLED_CLOCKS:
        raise Undecided(
            f"the ports are proved, but not that reset erases the secret: that takes {clocks:,} "
            f"clocks, and without tallygate's own eraser the limit is {MAX_UNROLLED_CLOCKS}"
        )
    solver, states = twins.after_start()
    for _ in range(clocks):
        states = [one.after for one in twins.cycle(states, product.contract.any_inputs())]
    for name, claim in twins.agreements(states):
        if not solver.shows(claim):
            return name
    return None


class _Twins:
    def __init__(self, product: Product, invariant: Invariant | None, deadline: Deadline) -> None:
        self._product, self._invariant, self._deadline = product, invariant, deadline
        self._circuit, self._contract = product.circuit, product.contract
        self._netlist = product.netlist

    def cycle(self, states: list[Pair], inputs: Words) -> list[Cycle]:
        undefined: Word = []
        return [self._product.cycle(state, inputs, undefined) for state in states]

    def after_start(self) -> tuple[Solver, list[Pair]]:
        """The copies differ wherever an observation can get. A reset or restart comes in any state;
        the end of a packet only in one that the invariant allows."""
        circuit, netlist = self._circuit, self._netlist
        exposed = netlist.reached_from(self._contract.observation_port)
        first, second = self._product.any_state(), self._product.any_state()
        for index, flip_flop in enumerate(netlist.flip_flops):
            if flip_flop.output not in exposed:
                second.core.flip_flops[index] = first.core.flip_flops[index]
        for name in first.core.memories.keys() - exposed:
            second.core.memories[name] = first.core.memories[name]
        inputs, solver = self._contract.any_inputs(), Solver(circuit, self._deadline)
        cycles = self.cycle([first, second], inputs)
        for state, cycle in zip((first, second), cycles, strict=True):
            ends = FALSE
            if self._invariant and self._contract.options.bus == "axis":
                ends = circuit.all(cycle.step.starts, *self._invariant.claims(self._product, state))
            solver.assume([circuit.either(self._contract.clears(inputs), ends)])
        return solver, [cycle.after for cycle in cycles]

    def agreements(self, states: list[Pair]) -> list[tuple[str, Bit]]:
        circuit, netlist, (first, second) = self._circuit, self._netlist, states
        same = circuit.agreements(first.core.flip_flops, second.core.flip_flops)
        claims = [
            (netlist.name_of(flip_flop.output), claim)
            for flip_flop, claim in zip(netlist.flip_flops, same, strict=True)
            if claim != TRUE
        ]
        for name, memory in netlist.writable().items():
            address = circuit.variables(len(memory.writes[0].address))
            words = [state.core.memories[name].read(circuit, address) for state in states]
            claims.append(
                (name, circuit.implies(memory.holds(circuit, address), circuit.equal(*words)))
            )
        return claims

    def sweeps_clean(self, invariant: Invariant) -> bool:
        """The same by induction, for our channels: the eraser and the first sweep close in on
        each other by one word a clock, and all that they have passed is alike in both copies."""
        circuit, limit = self._circuit, erasure_clocks(self._product)
        address = circuit.variables(len(self._contract.any_state()["owner"]))
        solver, states = self.after_start()
        base = [*self._sweeping(states, constant(0)), self._is_clean(states, address)]
        if not all(map(solver.shows, base)):
            return False

        states = [self._product.any_state(), self._product.any_state()]
        since, solver = circuit.variables(limit.bit_length()), Solver(circuit, self._deadline)
        cycles = self.cycle(states, self._contract.any_inputs())
        after = [cycle.after for cycle in cycles]
        later = circuit.plus(since, [circuit.less(since, limit)])
        claims = [*self._sweeping(after, later), self._is_clean(after, address)]
        claims += [circuit.either(circuit.less(later, limit), c) for _, c in self.agreements(after)]
        solver.assume([*invariant.claims(self._product, states[0]), *self._sweeping(states, since)])
        solver.assume([-cycles[0].step.starts])
        contents = states[0].core.memories["states"]
        assert isinstance(contents, AnyContents)
        solver.assume([self._is_clean(states, place) for place, _ in list(contents.reads)])
        return all(map(solver.shows, claims))

    def _eraser(self, state: CoreState) -> tuple[Bit, Word, Word]:
        values = self._product.at_rest(state)
        erasing = self._circuit.any(*values.wire("erasing"))
        return erasing, values.wire("eraser"), values.wire("channel")

    def _is_clean(self, states: list[Pair], address: Word) -> Bit:
        circuit, (erasing, eraser, channel) = self._circuit, self._eraser(states[0].core)
        ahead = circuit.all(
            erasing, -circuit.less(eraser, address), -circuit.less(address, channel)
        )
        words = [state.core.memories["states"].read(circuit, address) for state in states]
        exists = self._netlist.memories["states"].holds(circuit, address)
        return circuit.any(ahead, -exists, circuit.equal(*words))

    def _sweeping(self, states: list[Pair], since: Word) -> Word:
        circuit, (erasing, eraser, channel) = self._circuit, self._eraser(states[0].core)
        channels, sweep = self._contract.controller.experiment.channels, self._contract.run.sweep
        assert sweep
        closing_in = circuit.equal(circuit.plus(since, eraser), circuit.plus(channel, channels - 1))
        time = sweep.time(states[0].contract)
        unread = circuit.all(
            -circuit.any(*time["block"], *time["seen"]), circuit.less(since, channels + 1)
        )
        word = self._netlist.wires.get("word", [])
        same = circuit.agreements(*(state.core.flip_flops for state in states))
        return [circuit.implies(erasing, closing_in)] + [
            circuit.either(claim, unread if flip_flop.output in word else FALSE)
            for flip_flop, claim in zip(self._netlist.flip_flops, same, strict=True)
        ]
