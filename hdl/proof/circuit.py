"""Boolean functions as one shared graph of multiplexers. It owes nothing to the cores' gates."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import zip_longest

# A node's number, negated for its complement, as in DIMACS. A word has its lowest bit first.
Bit = int
Word = list[Bit]
Gate = tuple[Bit, Bit, Bit]
TRUE, FALSE = 1, -1


def constant(value: int, width: int | None = None) -> Word:
    width = value.bit_length() if width is None else width
    return [TRUE if value >> place & 1 else FALSE for place in range(width)]


def resized(word: Word, width: int) -> Word:
    return word[:width] + [FALSE] * (width - len(word))


def _pairs(first: Word | int, second: Word | int) -> Iterable[tuple[Bit, Bit]]:
    left, right = (constant(one) if isinstance(one, int) else one for one in (first, second))
    return zip_longest(left, right, fillvalue=FALSE)


class Circuit:
    """`gates[node]` is (select, if high, if low), or None for a variable. Inputs precede users."""

    def __init__(self) -> None:
        self.gates: list[Gate | None] = [None, None]
        self._nodes: dict[Gate, Bit] = {}

    def variables(self, width: int) -> Word:
        self.gates += [None] * width
        return list(range(len(self.gates) - width, len(self.gates)))

    def _node(self, gate: Gate) -> Bit:
        node = self._nodes.setdefault(gate, len(self.gates))
        if node == len(self.gates):
            self.gates.append(gate)
        return node

    def both(self, first: Bit, second: Bit) -> Bit:
        if abs(first) > abs(second):
            first, second = second, first
        if first in (TRUE, second):
            return second
        return FALSE if first in (FALSE, -second) else self._node((first, second, FALSE))

    def either(self, first: Bit, second: Bit) -> Bit:
        return -self.both(-first, -second)

    def implies(self, premise: Bit, conclusion: Bit) -> Bit:
        return -self.both(premise, -conclusion)

    def differ(self, first: Bit, second: Bit) -> Bit:
        sign = 1 if (first > 0) == (second > 0) else -1
        first, second = sorted((abs(first), abs(second)))
        if first == second:
            return sign * FALSE
        return sign * (-second if first == TRUE else self._node((first, -second, second)))

    def choose(self, select: Bit, high: Bit, low: Bit) -> Bit:
        if select < 0:
            select, high, low = -select, low, high
        if select == TRUE or high == low:
            return high
        if abs(low) == TRUE:
            return -low * self.both(select, -low * high)
        if abs(high) == TRUE:
            return -high * self.both(-select, -high * low)
        if high == -low:
            return self.differ(select, low)
        return self._node((select, high, low)) if high > 0 else -self._node((select, -high, -low))

    def all(self, *bits: Bit) -> Bit:
        return reduce(self.both, bits, TRUE)

    def any(self, *bits: Bit) -> Bit:
        return reduce(self.either, bits, FALSE)

    def parity(self, bits: Sequence[Bit]) -> Bit:
        return reduce(self.differ, bits, FALSE)

    def pick(self, select: Bit, high: Word | int, low: Word | int) -> Word:
        return [self.choose(select, *pair) for pair in _pairs(high, low)]

    def flipped(self, word: Word, mask: Word) -> Word:
        return [self.differ(*pair) for pair in _pairs(word, mask)]

    def agreements(self, first: Word | int, second: Word | int) -> Word:
        return [-self.differ(*pair) for pair in _pairs(first, second)]

    def equal(self, first: Word | int, second: Word | int) -> Bit:
        return self.all(*reversed(self.agreements(first, second)))

    def among(self, word: Word, numbers: Sequence[int]) -> Bit:
        """Whether the word is one of these numbers, which are distinct, rising, and fit it.

        It is a decision diagram, so it is far smaller than a comparison for each number.
        """
        if len(numbers) in (0, 1 << len(word)):
            return TRUE if numbers else FALSE
        *rest, top = word
        half = 1 << len(rest)
        cut = bisect_left(numbers, half)
        high = self.among(rest, [number - half for number in numbers[cut:]])
        return self.choose(top, high, self.among(rest, numbers[:cut]))

    def less(self, first: Word | int, second: Word | int) -> Bit:
        result = FALSE
        for own, other in _pairs(first, second):
            result = self.choose(self.differ(own, other), other, result)
        return result

    def plus(self, first: Word | int, second: Word | int) -> Word:
        """The sum, with one more bit than the wider word."""
        total, carry = [], FALSE
        for own, other in _pairs(first, second):
            odd = self.differ(own, other)
            total.append(self.differ(odd, carry))
            carry = self.choose(odd, carry, own) if other != FALSE else self.both(own, carry)
        return [*total, carry]

    def select(self, cases: Iterable[tuple[Bit, Word]], width: int) -> Word:
        """The word of the one case that holds; 0 if none does."""
        result = [FALSE] * width
        for holds, word in cases:
            for place, bit in enumerate(word[:width]):
                if bit != FALSE:
                    result[place] = self.either(result[place], self.both(holds, bit))
        return result

    def cone(self, roots: Iterable[Bit], known: set[int]) -> list[int]:
        """In order, the nodes that the roots depend on, less those in `known`, which gains them."""
        found, pending = [], list(roots)
        while pending:
            if (node := abs(pending.pop())) not in known:
                known.add(node)
                found.append(node)
                pending += self.gates[node] or ()
        return sorted(found)
