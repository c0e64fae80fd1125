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
    twins = _Twins(product, invariant, deadline, is_held)
    clocks = product.monitor.bus.erasure_clocks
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


def remnant_of_a_run(product: Product, invariant: Invariant, deadline: Deadline) -> str | None:
    """The same for a continuous core, which erases a run in two steps while the next one goes on.

    The start of the next run leaves the secret in `outcome` alone. That register reaches no other,
    and loses the secret with the last result.
    """
    return _Twins(product, invariant, deadline, is_held=False).left_by_a_run(invariant)


class _Twins:
    """The two copies. Each method's `states` are theirs, and all inputs are shared."""

    def __init__(
        self, product: Product, invariant: Invariant | None, deadline: Deadline, is_held: bool
    ) -> None:
        self._product, self._invariant, self._deadline = product, invariant, deadline
        self._circuit, self._monitor = product.circuit, product.monitor
        self._netlist, self._is_held = product.netlist, is_held

    def _cycle(self, states: list[Pair], inputs: Words) -> list[Cycle]:
        """One clock of both. Registers that only tell when a run ended are made to agree."""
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
        bus = self._monitor.bus
        for state, cycle in zip(states, cycles, strict=True):
            starts, clears = FALSE, self._clears(cycle, inputs)
            if self._invariant and bus.takes_commands:
                solver.assume(self._invariant.claims(self._product, state))
            if self._invariant and bus.starts_by_itself and not bus.is_continuous:
                claims = self._invariant.claims(self._product, state)
                starts = circuit.all(is_high(cycle.tick.starts), *claims)
            solver.assume([-clears if self._is_held else circuit.either(clears, starts)])
        return solver, [cycle.after for cycle in cycles]

    def erase(self, solver: Solver, states: list[Pair]) -> list[Pair]:
        """One clock of the erasure. With channels, another reset would start it over."""
        inputs = self._monitor.any_inputs()
        cycles = self._cycle(states, inputs)
        if self._monitor.bus.lanes.words > 1:
            clears = self._clears(cycles[0], inputs)
            solver.assume([clears if self._is_held else -clears])
        return [cycle.after for cycle in cycles]

    def left_by_a_run(self, invariant: Invariant) -> str | None:
        circuit, product, netlist = self._circuit, self._product, self._netlist
        states, inputs = product.twins(), self._monitor.any_inputs()
        # Where the next run starts, the copies come to agree in all but `outcome`.
        cycles = self._cycle(states, inputs)
        facts = [claim for state in states for claim in invariant.claims(product, state)]
        facts += [is_high(cycle.tick.starts) for cycle in cycles]
        if name := self._first_to_differ(cycles, facts, is_released=FALSE):
            return name
        # Copies that differ only there stay so, and agree in that too after the last result.
        first, other = states[0], circuit.variables(len(netlist.wires.get("outcome", [])))
        second = first._replace(core=first.core.forced(netlist, {"outcome": other}))
        cycles, facts = self._cycle([first, second], inputs), invariant.claims(product, first)
        name = self._first_to_differ(cycles, facts, is_released=is_high(cycles[0].tick.goal))
        return name or next(iter(netlist.writable()), None)

    def _first_to_differ(self, cycles: list[Cycle], facts: Word, is_released: Bit) -> str | None:
        """A register that may differ after this clock. `outcome` counts only if `is_released`."""
        circuit, netlist = self._circuit, self._netlist
        solver, outcome = Solver(circuit, self._deadline), netlist.wires.get("outcome", [])
        solver.assume(facts)
        same = circuit.agreements(*(cycle.after.core.flip_flops for cycle in cycles))
        for flip_flop, claim in zip(netlist.flip_flops, same, strict=True):
            is_due = is_released if flip_flop.output in outcome else TRUE
            if not solver.shows(circuit.implies(is_due, claim)):
                return netlist.name_of(flip_flop.output)
        return None

    def agreements(self, states: list[Pair]) -> list[tuple[str, Bit]]:
        """For each flip-flop and each memory: its name, and whether the copies agree in it."""
        circuit, netlist, (first, second) = self._circuit, self._netlist, states
        same = circuit.agreements(first.core.flip_flops, second.core.flip_flops)
        claims = [
            (netlist.name_of(flip_flop.output), claim)
            for flip_flop, claim in zip(netlist.flip_flops, same, strict=True)
            if claim != TRUE
        ]
        for name, memory in netlist.writable().items():
            address = circuit.variables(len(memory.writes[0].address))
            claims.append((name, self._words_agree(states, name, address)))
        return claims

    def _words_agree(self, states: list[Pair], name: str, address: Word) -> Bit:
        circuit, memory = self._circuit, self._netlist.memories[name]
        words = [state.core.memories[name].read(circuit, address) for state in states]
        return circuit.implies(has_address(circuit, memory, address), circuit.equal(*words))

    def sweeps_clean(self, invariant: Invariant) -> bool:
        """The same by induction, for our own channels.

        The eraser starts in the first clock. From then on it and the first sweep close in on each
        other by one word a clock, and all that they have passed is alike in both copies.
        """
        circuit, limit = self._circuit, self._monitor.bus.erasure_clocks - 1
        address = circuit.variables(self._monitor.widths["owner"])
        solver, states = self.before_erasure()
        states = self.erase(solver, states)
        at_first = [*self._sweeping(states, []), *self._are_clean(states, [address])]
        if not all(map(solver.shows, at_first)):
            return False

        states = [self._product.any_state(), self._product.any_state()]
        since, solver = circuit.variables(limit.bit_length()), Solver(circuit, self._deadline)
        after = self.erase(solver, states)
        later = circuit.plus(since, [circuit.less(since, limit)])
        claims = [*self._sweeping(after, later), *self._are_clean(after, [address])]
        claims += [circuit.either(circuit.less(later, limit), c) for _, c in self.agreements(after)]
        solver.assume([*invariant.claims(self._product, states[0]), *self._sweeping(states, since)])
        # The clock before was like this one, and a run that ends now starts another erasure.
        earlier = states[0].monitor
        if self._is_held:
            solver.assume([is_high(earlier["was_reset"])])
        else:
            solver.assume([-is_high(one.monitor["run_starts"]) for one in (states[0], after[0])])
        reads = []
        for contents in states[0].core.memories.values():
            assert isinstance(contents, AnyContents)
            reads += contents.reads
        solver.assume(self._are_clean(states, [place for place, _ in reads]))
        return all(map(solver.shows, claims))

    def _eraser(self, state: CoreState) -> tuple[Bit, Word, Word]:
        values = self._product.at_rest(state)
        erasing = self._circuit.any(*values.wire("erasing"))
        return erasing, values.wire("eraser"), values.wire("channel")

    def _are_clean(self, states: list[Pair], addresses: list[Word]) -> Word:
        """For each address, whether the copies agree there or the erasure has yet to reach it."""
        circuit, (erasing, eraser, channel) = self._circuit, self._eraser(states[0].core)
        claims = []
        for address in addresses:
            ahead = circuit.all(
                erasing, -circuit.less(eraser, address), -circuit.less(address, channel)
            )
            same = [self._words_agree(states, name, address) for name in self._netlist.writable()]
            claims.append(circuit.either(ahead, circuit.all(*same)))
        return claims

    def _sweeping(self, states: list[Pair], since: Word) -> Word:
        """Claims for a time `since` the erasure began: it is on time, and the flip-flops agree.

        A memory's read register is excused in the first sweep, which does not use it.
        """
        circuit, (erasing, eraser, channel) = self._circuit, self._eraser(states[0].core)
        channels, sweep = self._monitor.bus.lanes.words, self._monitor.run.sweep
        assert sweep
        closing_in = circuit.less(circuit.plus(since, eraser), circuit.plus(channel, channels))
        time = sweep.time(states[0].monitor)
        unread = circuit.all(
            -circuit.any(*time["block"], *time["seen"]), circuit.less(since, channels)
        )
        rams = self._monitor.bus.storage.rams
        word = {net for ram in rams for net in self._netlist.wires.get(ram.register, [])}
        same = circuit.agreements(*(state.core.flip_flops for state in states))
        return [circuit.implies(erasing, closing_in)] + [
            circuit.either(claim, unread if flip_flop.output in word else FALSE)
            for flip_flop, claim in zip(self._netlist.flip_flops, same, strict=True)
        ]
