"""How the registers that steer the channels' memory relate to the contract's state.

Like the rest of the invariant, nothing here is trusted.
"""

from ..buses.memory_model import read_flag
from ..core.ram import Ram
from .circuit import FALSE, TRUE, Word
from .circuit_ops import is_high
from .monitor import Monitor
from .product import Product
from .specification import Words
from .values import Values

_SWEEP = ("channel", "is_last_word", "first_sweep", "opens", "run_ending", "run_over")
_ERASER = ("eraser", "erasing", "run_starts", "is_clean", "was_reset")


def channel_wires(monitor: Monitor) -> list[str]:
    """All that the claims read of a core."""
    bus = monitor.bus
    names = [*_SWEEP, "latest", *(ram.register for ram in bus.storage.rams)]
    return [
        *names,
        *map(read_flag, bus.outside_rams),
        *(_ERASER if monitor.contract.erased else ()),
    ]


class ChannelClaims:
    """For a core with several words, in one state of the core and of the contract."""

    def __init__(self, product: Product, values: Values, state: Words) -> None:
        self._product, self._values, self._state = product, values, state
        self._monitor, self._circuit = product.monitor, product.circuit
        run = self._monitor.run
        assert run.sweep
        self._sweep, self._storage = run.sweep, self._monitor.bus.storage
        self._owner, self._channel = run.owner(state), state[run.sweep.channel]
        self._time = run.sweep.time(state)
        self._is_first = -self._circuit.any(*self._time["block"], *self._time["seen"])
        self._is_over = is_high(run.finished(state))

    def claims(self) -> Word:
        claims = self._sweep_claims()
        if self._storage.rams:
            claims += self._read_claims()
        if self._storage.outcomes in self._storage.rams:
            claims += self._outcome_claims()
        else:
            claims += self._latest_claims()
        return claims + (self._eraser_claims() if self._monitor.contract.erased else [])

    def stored(self, ram: Ram) -> Word:
        """The owner's word of a memory."""
        core, netlist = self._values.state, self._product.netlist
        if ram.name in core.memories:
            return core.memories[ram.name].read(self._circuit, self._owner)
        # Synthesis has spread the words over blocks or flip-flops. Wherever the owner's went, it
        # is what the core would read if it were finished and asked for that word, or waited for it.
        asked = dict.fromkeys(("channel", "beat_channel", "result_channel"), self._owner)
        forced = asked | {"run_ending": [TRUE], "run_over": [TRUE], "erasing": [FALSE]}
        inputs = self._monitor.idle_inputs()
        inputs |= {name: word for name, word in asked.items() if name in inputs}
        reading = Values(netlist, self._circuit, core.forced(netlist, forced), inputs)
        return self._product.at_rest(reading.after_edge()).register(ram.register)

    def _holds(self, name: str, word: Word) -> Word:
        return self._product.holds(self._values, name, word)

    def _sweep_claims(self) -> Word:
        circuit, is_over = self._circuit, self._is_over
        is_last = circuit.equal(self._channel, self._storage.lanes.words - 1)
        is_final = is_high(self._monitor.run.in_final_sweep(self._state))
        return [
            *self._holds("channel", self._channel),
            *self._holds("is_last_word", [is_last]),
            *self._holds("first_sweep", [self._is_first]),
            *self._holds("opens", [-circuit.any(is_over, *self._time["seen"])]),
            *self._holds("run_ending", [circuit.either(is_over, circuit.both(is_final, is_last))]),
            *self._holds("run_over", [is_over]),
        ]

    def _read_claims(self) -> Word:
        """From the second sweep on, the word whose turn it is has been read."""
        circuit, states = self._circuit, self._storage.states
        is_read = circuit.both(-self._is_first, -self._is_over)
        is_own = circuit.both(is_read, circuit.equal(self._owner, self._channel))
        same = self._holds(states.register, self.stored(states))
        claims = [circuit.implies(is_own, claim) for claim in same]
        was_read = self._values.wire(read_flag(states))
        return claims + [circuit.implies(is_read, flag) for flag in was_read]

    def _latest_claims(self) -> Word:
        """Once the run is over, `latest` has the newest kept bits of the last word."""
        circuit, storage, kept = self._circuit, self._storage, self._state["kept"]
        is_last = circuit.both(self._is_over, circuit.equal(self._owner, storage.lanes.words - 1))
        live = [
            bit for at, bit in enumerate(kept) if at % storage.program.kept_bits < storage.latest
        ]
        return [circuit.implies(is_last, claim) for claim in self._holds("latest", live)]

    def _outcome_claims(self) -> Word:
        circuit, state = self._circuit, self._state
        has_finished = self._monitor.run.reference.finished(state)
        is_stored = circuit.either(is_high(state["has_results"]), has_finished)
        same = circuit.agreements(self.stored(self._storage.outcomes), state["outcome"])
        return [circuit.implies(is_stored, claim) for claim in same]

    def _eraser_claims(self) -> Word:
        """While the contract counts `quiet` clocks, the eraser is that many words from the top.

        It never writes over a word that the run has filled.
        """
        circuit, state, words = self._circuit, self._state, self._storage.lanes.words
        register, quiet = self._values.register, state["quiet"]
        erasing, eraser = circuit.any(*register("erasing")), register("eraser")
        is_quiet, is_full = circuit.any(*quiet), circuit.equal(quiet, words + 1)
        keeps_pace = circuit.equal(circuit.plus(eraser, quiet), words)
        is_at_start = circuit.both(self._is_first, -circuit.any(*self._channel))
        is_ahead = circuit.all(
            self._is_first, -circuit.less(eraser, self._channel), circuit.less(eraser, words)
        )
        once_powered = [
            circuit.equal(register("is_clean"), [is_full]),
            circuit.implies(is_full, -erasing),
            circuit.implies(circuit.both(is_quiet, -is_full), circuit.both(erasing, keeps_pace)),
            circuit.implies(circuit.both(-is_quiet, erasing), circuit.any(*self._channel)),
        ]
        return [
            *self._holds("run_starts", state["run_starts"]),
            *self._holds("was_reset", state["was_reset"]),
            circuit.choose(state["run_starts"][0], is_at_start, circuit.implies(erasing, is_ahead)),
            circuit.implies(is_quiet, is_at_start),
            *(circuit.implies(state["powered"][0], claim) for claim in once_powered),
        ]
