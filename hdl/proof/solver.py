"""Asking CaDiCaL about a circuit, within a time limit."""

from collections.abc import Iterable, Sequence

from ...model.deadline import Deadline
from ...model.errors import import_extra
from ...model.progress import progress
from .circuit import FALSE, TRUE, Bit, Circuit

# CaDiCaL cannot be interrupted, so it looks at the time after this many conflicts.
_CONFLICTS = 5000
_MOST_QUESTIONS = 64


class Undecided(Exception):
    """The proof stops without an answer. The message says why."""


class Solver:
    def __init__(self, circuit: Circuit, deadline: Deadline) -> None:
        self._circuit, self._deadline = circuit, deadline
        self._solver = import_extra("pysat.solvers", "synth").Cadical195([[TRUE]])
        self._encoded: set[int] = set()

    def _encode(self, bits: Iterable[Bit]) -> None:
        add, gates = self._solver.add_clause, self._circuit.gates
        for node in self._circuit.cone(bits, self._encoded):
            if gate := gates[node]:
                select, high, low = gate
                add((-select, -high, node))
                if low == FALSE:
                    add((select, -node))
                    add((high, -node))
                    continue
                add((-select, high, -node))
                add((select, -low, node))
                add((select, low, -node))
                if high != -low:  # These follow from the others, but propagate sooner.
                    add((-high, -low, node))
                    add((high, low, -node))

    def assume(self, bits: Iterable[Bit]) -> None:
        bits = list(bits)
        self._encode(bits)
        self._solver.append_formula([bit] for bit in bits)

    def allows(self, *bits: Bit) -> bool:
        """Whether all the bits can be high together, given what is assumed."""
        self._encode(bits)
        answer: bool | None = None
        while answer is None:
            self._deadline.check()
            self._solver.conf_budget(_CONFLICTS)
            try:
                answer = self._solver.solve_limited(bits)
            except import_extra("pysolvers", "synth").error:  # Its way to report Ctrl-C.
                raise KeyboardInterrupt from None
        return answer

    def shows(self, claim: Bit) -> bool:
        """Whether the claim follows. If so, it is a lemma from now on."""
        if claim != TRUE and self.allows(-claim):
            return False
        self.assume([claim])
        return True

    def shows_all(self, claims: Sequence[Bit]) -> bool:
        """Whether all the claims follow. Those that are shown serve as lemmas for the later ones.

        Each question costs time in proportion to the circuit, so many claims are asked in bundles.
        """
        size = 1 + len(claims) // _MOST_QUESTIONS
        starts = progress(range(0, len(claims), size), "claims")
        return all(self.shows(self._circuit.all(*claims[at : at + size])) for at in starts)

    def example(self, bits: Iterable[Bit]) -> list[Bit]:
        """The bits as constants, in what `allows` last found."""
        high = set(self._solver.get_model())
        return [TRUE if bit in high else FALSE for bit in bits]
