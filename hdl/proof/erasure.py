"""That a new run erases a secret.

Two copies of the core that held different observations must soon agree in every flip-flop and every
word of memory, whatever inputs they share. With channels that must also happen while reset is held.
"""

from ...model.deadline import Deadline
from .arrays import AnyContents
from .circuit import FALSE, TRUE, Bit, Word
from .circuit_ops import is_high
from .invariants import Invariant
from .memories import has_address
from .product import Cycle, Pair, Product
from .solver import Solver, Undecided
from .specification import Words
from .values import CoreState

MAX_UNROLLED_CLOCKS = 64


def remnant(
    product: Product, invariant: Invariant | None, deadline: Deadline, *, is_held: bool
) -> str | None:
    """The name of something that may outlast the erasure, or None. `invariant` is a proved one.

    The erasure takes `Bus.erasure_clocks`: of reset if that `is_held`, else after a run's start.
    """
    if product.monitor.bus.takes_commands and not invariant:
        raise Undecided(
            "the ports are proved, but not that ERASE erases the secret: that is proved only with "
            "tallygate's own registers"
        )
    twins, clocks = (
        _Twins(product, invariant, deadline, is_held),
        product.monitor.bus.erasure_clocks,
    )
    if invariant and "states" in product.netlist.writable() and twins.sweeps_clean(invariant):
        return None
    if clocks > MAX_UNROLLED_CLOCKS:
        raise Undecided(
            f"the ports are proved, but not that reset erases the secret: that takes {clocks:,} "
            f"clocks, and without tallygate's own eraser the limit is {MAX_UNROLLED_CLOCKS}"
        )
    solver, states = twins.before_erasure()
    for _ in range(clocks):
        states = twins.erase(solver, states)
    for name, claim in twins.agreements(states):
        if not solver.shows(claim):
            return name
    return None


class _Twins:
    def __init__(
        self, product: Product, invariant: Invariant | None, deadline: Deadline, is_held: bool
    ) -> None:
        self._product, self._invariant, self._deadline = product, invariant, deadline
        self._circuit, self._monitor = product.circuit, product.monitor
        self._netlist, self._is_held = product.netlist, is_held

    def _cycle(self, states: list[Pair], inputs: Words) -> list[Cycle]:
        undefined: Word = []
        first, second = (self._product.cycle(state, inputs, undefined) for state in states)
        if timed := self._monitor.contract.timed:
            values = self._product.at_rest(first.after.core)
            core = second.after.core.forced(self._netlist, {one: values.wire(one) for one in timed})
            second = second._replace(after=second.after._replace(core=core))
        return [first, second]

    def _clears(self, cycle: Cycle, inputs: Words) -> Bit:
        """Whether a reset, a restart or a command of the same effect is active."""
        takes_commands = self._monitor.bus.takes_commands
        return is_high(cycle.tick.starts) if takes_commands else self._monitor.clears(inputs)

    def before_erasure(self) -> tuple[Solver, list[Pair]]:
        """The copies after a clock without reset, if it is to be held; else after a run's start.

        A reset or restart may come in any state. A bus starts a run only where the invariant holds.
        """
        circuit, states = self._circuit, self._product.twins()
        inputs, solver = self._monitor.any_inputs(), Solver(circuit, self._deadline)
        cycles = self._cycle(states, inputs)
        for state, cycle in zip(states, cycles, strict=True):
            starts, clears = FALSE, self._clears(cycle, inputs)
            if self._invariant and self._monitor.bus.takes_commands:
                solver.assume(self._invariant.claims(self._product, state))
            if self._invariant and self._monitor.bus.starts_by_itself:
                claims = self._invariant.claims(self._product, state)
                starts = circuit.all(is_high(cycle.tick.starts), *claims)
            solver.assume([-clears if self._is_held else circuit.either(clears, starts)])
        return solver, [cycle.after for cycle in cycles]

    def erase(self, solver: Solver, states: list[Pair]) -> list[Pair]:
        """One clock of the erasure. With channels, another reset would start it over."""
        inputs = self._monitor.any_inputs()
        cycles = self._cycle(states, inputs)
        if self._monitor.program.channels > 1:
            clears = self._clears(cycles[0], inputs)
            solver.assume([clears if self._is_held else -clears])
        return [cycle.after for cycle in cycles]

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
            exists = has_address(circuit, memory, address)
            claims.append((name, circuit.implies(exists, circuit.equal(*words))))
        return claims

    def sweeps_clean(self, invariant: Invariant) -> bool:
        """The same by induction, for our own channels.

        The eraser starts in the first clock. From then on it and the first sweep close in on each
        other by one word a clock, and all that they have passed is alike in both copies.
        """
        circuit, limit = self._circuit, self._monitor.bus.erasure_clocks - 1
        address = circuit.variables(self._monitor.widths["owner"])
        solver, states = self.before_erasure()
        states = self.erase(solver, states)
        if not all(
            map(solver.shows, [*self._sweeping(states, []), self._is_clean(states, address)])
        ):
            return False

        states = [self._product.any_state(), self._product.any_state()]
        since, solver = circuit.variables(limit.bit_length()), Solver(circuit, self._deadline)
        after = self.erase(solver, states)
        later = circuit.plus(since, [circuit.less(since, limit)])
        claims = [*self._sweeping(after, later), self._is_clean(after, address)]
        claims += [circuit.either(circuit.less(later, limit), c) for _, c in self.agreements(after)]
        solver.assume([*invariant.claims(self._product, states[0]), *self._sweeping(states, since)])
        # The clock before was like this one, and a run that ends now starts another erasure.
        earlier = states[0].monitor
        if self._is_held:
            solver.assume([is_high(earlier["was_reset"])])
        else:
            solver.assume([-is_high(one.monitor["run_starts"]) for one in (states[0], after[0])])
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
        exists = has_address(circuit, self._netlist.memories["states"], address)
        return circuit.any(ahead, -exists, circuit.equal(*words))

    def _sweeping(self, states: list[Pair], since: Word) -> Word:
        circuit, (erasing, eraser, channel) = self._circuit, self._eraser(states[0].core)
        channels, sweep = self._monitor.program.channels, self._monitor.run.sweep
        assert sweep
        closing_in = circuit.less(circuit.plus(since, eraser), circuit.plus(channel, channels))
        time = sweep.time(states[0].monitor)
        unread = circuit.all(
            -circuit.any(*time["block"], *time["seen"]), circuit.less(since, channels)
        )
        word = self._netlist.wires.get("word", [])
        same = circuit.agreements(*(state.core.flip_flops for state in states))
        return [circuit.implies(erasing, closing_in)] + [
            circuit.either(claim, unread if flip_flop.output in word else FALSE)
            for flip_flop, claim in zip(self._netlist.flip_flops, same, strict=True)
        ]
