"""Tables as logic. An address that a table does not list may give anything."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import reduce
from itertools import combinations
from operator import or_
from typing import TypeVar

from amaranth import Cat, Const, Elaboratable, Instance, Module, Signal, Value

from ...model.gf2 import set_bits, transpose
from .gates import HIGH, LOW, any_of, bits_of, choose, minor_wire, wire
from .marks import CaseTable, WholeTables

Leaf = TypeVar("Leaf", bound=Hashable)
Tree = TypeVar("Tree")

# Up to here each output bit is minimised alone. That is too slow for larger tables.
_SMALL_TABLE, _SMALL_ADDRESS = 256, 8
_WIDE_WORD = 40
_FEWEST_CASES = 4


def lookup(
    m: Module,
    name: str,
    address: Sequence[Value],
    table: Mapping[int, int],
    width: int = 1,
    *,
    as_case: bool = False,
) -> list[Value]:
    """The bits of `table[address]`. Those that never vary are constants.

    With `as_case` it is printed as a `case` where that reads better. It is not the default,
    since Yosys often makes more logic of that than of gates.
    """
    bits, places = bits_of(Const(next(iter(table.values()), 0), width)), _varying(table)
    if not places:
        return bits
    if as_case and (address_bits := _case_address_bits(table, len(address))):
        word = Signal(places[-1] + 1, name=name)
        cut = {code % (1 << address_bits): one % (1 << len(word)) for code, one in table.items()}
        m.submodules += _Table(address[:address_bits], cut, word)
        varying = [word[place] for place in places] if len(word) > 1 else [word]
    else:
        varying = _gates(m, name, address, table, width)
    for place, bit in zip(places, varying, strict=True):
        bits[place] = bit
    return bits


def _varying(table: Mapping[int, int]) -> list[int]:
    first = next(iter(table.values()), 0)
    return list(set_bits(reduce(or_, (word ^ first for word in table.values()), 0)))


def _column(table: Mapping[int, int], place: int) -> dict[int, int]:
    return {code: word >> place & 1 for code, word in table.items()}


def _case_address_bits(table: Mapping[int, int], address_width: int) -> int:
    """How many of the lowest address bits a `case` needs, or 0 if gates are easier to read.

    Gates serve a wide word, copies of address bits, a gate or two, and a choice among few words,
    for which synthesis makes far more logic of a `case`.
    """
    places = _varying(table)
    if places[-1] >= _WIDE_WORD or len(set(table.values())) < _FEWEST_CASES:
        return 0
    if address_width > _SMALL_ADDRESS:
        return address_width
    supports = [least_support(_column(table, place), address_width) for place in places]
    needed: int = reduce(or_, supports)
    is_plain = max(map(int.bit_count, supports)) < 2 or needed.bit_count() < 3
    return 0 if is_plain else needed.bit_length()


class _Table(Elaboratable):
    """A printer gets the whole table, and any other user of Amaranth gets gates."""

    def __init__(self, address: Sequence[Value], table: Mapping[int, int], word: Signal) -> None:
        self._address, self._table, self._word = address, table, word

    def elaborate(self, platform: object) -> Module | Instance:
        address, table, word = self._address, self._table, self._word
        if isinstance(platform, WholeTables):
            return platform.cell(_case_table(table, len(address), len(word)), Cat(address), word)
        m = Module()
        bits = _gates(m, word.name, address, table, len(word))
        m.d.comb += Cat(word[place] for place in _varying(table)).eq(Cat(bits))
        return m


def _case_table(table: Mapping[int, int], address_width: int, width: int) -> CaseTable:
    """In a small table, the addresses that are not listed get the words that take least logic."""
    size = 1 << address_width
    if is_completed := len(table) < size and address_width <= _SMALL_ADDRESS:
        # Gates on truth tables, which are integers with a bit for each address.
        address, leaves = transpose(list(range(size)), address_width), (0, (1 << size) - 1)
        columns = [
            _tree(address, _column(table, place), leaves.__getitem__, _choose_bitwise)
            for place in range(width)
        ]
        table = dict(enumerate(transpose(columns, size)))
    ((default, _),) = Counter(reversed(list(table.values()))).most_common(1)
    entries = sorted((code, word) for code, word in table.items() if word != default)
    return CaseTable(address_width, width, tuple(entries), default, is_completed)


def _choose_bitwise(select: int, if_high: int, if_low: int) -> int:
    return select & if_high | ~select & if_low


def _gates(
    m: Module, name: str, address: Sequence[Value], table: Mapping[int, int], width: int
) -> list[Value]:
    """Gates for those bits of the table's words that vary."""
    places = _varying(table)
    if len(places) == 1 or len(table) <= _SMALL_TABLE:
        built: dict[tuple[int, ...], Value] = {}
        bits = []
        for place in places:
            column = _column(table, place)
            if (key := tuple(column.values())) not in built:
                bit = decide(address, column, (LOW, HIGH).__getitem__)
                label = f"{name}_bit{place}"
                built[key] = wire(m, name, bit) if width == 1 else minor_wire(m, label, bit)
            bits.append(built[key])
        return bits
    if len(places) <= _WIDE_WORD:
        words = wire(m, name, decide(address, table, lambda word: Const(word, width)))
        return [words[place] for place in places]
    # Wide words are sparse, so a tree of whole words would be mostly zeros.
    code_bits, varying = wire(m, f"{name}_address", Cat(address)), sum(1 << at for at in places)
    terms: dict[int, list[Value]] = {place: [] for place in places}
    for code, word in table.items():
        if word & varying:
            selected = wire(m, f"{name}_at_{code}", code_bits == code)
            for place in set_bits(word & varying):
                terms[place].append(selected)
    return [any_of(*terms[place]) for place in places]


def decide(
    address: Sequence[Value],
    table: Mapping[int, Leaf],
    leaf: Callable[[Leaf], Value],
) -> Value:
    """`leaf(table[address])`, as a tree of multiplexers on as few address bits as were found."""
    return _tree(address, table, leaf, choose)


def _tree(
    address: Sequence[Tree],
    table: Mapping[int, Leaf],
    leaf: Callable[[Leaf], Tree],
    multiplexer: Callable[[Tree, Tree, Tree], Tree],
) -> Tree:
    built: dict[frozenset[tuple[int, Leaf]], Tree] = {}

    def subtree(entries: Mapping[int, Leaf]) -> Tree:
        key = frozenset(entries.items())
        if key not in built:
            built[key] = split(entries)
        return built[key]

    def split(entries: Mapping[int, Leaf]) -> Tree:
        while len(set(entries.values())) > 1:
            top = max(entries).bit_length() - 1
            low = {code: value for code, value in entries.items() if not code >> top}
            high = {code ^ 1 << top: value for code, value in entries.items() if code >> top}
            if any(low.get(code, value) != value for code, value in high.items()):
                return multiplexer(address[top], subtree(high), subtree(low))
            entries = low | high
        return leaf(next(iter(entries.values())))

    support = least_support(table, len(address)) if len(address) <= _SMALL_ADDRESS else -1
    return subtree({code & support: value for code, value in table.items()})


def least_support(table: Mapping[int, Hashable], width: int) -> int:
    """The mask of the fewest address bits that determine the table's value."""
    for size in range(width):
        for chosen in combinations(range(width), size):
            support = sum(1 << bit for bit in chosen)
            seen: dict[int, Hashable] = {}
            if all(seen.setdefault(code & support, one) == one for code, one in table.items()):
                return support
    return (1 << width) - 1
