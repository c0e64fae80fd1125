"""Gates that fold constants, so that a feature which an experiment does not use leaves no trace.

Cores are built from expressions alone. `If` and `Switch` would become `always @*` blocks, which
some simulators leave at X until an input changes.
"""

from amaranth import Cat, Const, Module, Mux, Signal, Value

LOW, HIGH = Const(0, 1), Const(1, 1)
_CHUNK = 64


def wire(m: Module, name: str, value: Value) -> Value:
    """Name a value, since Amaranth builds an unnamed expression anew at each use.

    With an empty name the value is built once all the same, but printed inside its reader.
    """
    if isinstance(value, Const | Signal):
        return value
    signal = Signal(len(value), name=name)
    m.d.comb += signal.eq(value)
    return signal


def minor_wire(m: Module, name: str, value: Value) -> Value:
    """A wire whose name says little. It is printed only if no wider wire holds its bits."""
    named = wire(m, name, value)
    if named is not value:
        named.attrs["minor"] = 1
    return named


def kept_wire(m: Module, name: str, value: Value) -> Value:
    """A wire that synthesis must keep, where it would otherwise find a worse cut into LUTs."""
    signal = Signal(len(value), name=name, attrs={"keep": 1})
    m.d.comb += signal.eq(value)
    return signal


def is_constant(value: Value, number: int) -> bool:
    return isinstance(value, Const) and value.value == number


def invert(bit: Value) -> Value:
    return Const(1 - bit.value, 1) if isinstance(bit, Const) else ~bit


def all_of(*bits: Value) -> Value:
    live = [bit for bit in bits if not is_constant(bit, 1)]
    if any(is_constant(bit, 0) for bit in live):
        return LOW
    if len(live) == 2:
        return live[0] & live[1]
    return Cat(live).all() if len(live) > 2 else next(iter(live), HIGH)


def any_of(*bits: Value) -> Value:
    live = [bit for bit in bits if not is_constant(bit, 0)]
    if any(is_constant(bit, 1) for bit in live):
        return HIGH
    if len(live) == 2:
        return live[0] | live[1]
    return Cat(live).any() if len(live) > 2 else next(iter(live), LOW)


def parity(*bits: Value) -> Value:
    live = [bit for bit in bits if not isinstance(bit, Const)]
    if len(live) == 2:
        total = live[0] ^ live[1]
    else:
        total = Cat(live).xor() if len(live) > 2 else next(iter(live), LOW)
    return invert(total) if sum(is_constant(bit, 1) for bit in bits) % 2 else total


def choose(select: Value, if_high: Value, if_low: Value) -> Value:
    """A multiplexer.

    Against a constant it is a plain gate. Synthesis would otherwise route the select to a
    flip-flop's slow reset pin.
    """
    if isinstance(select, Const):
        return if_high if select.value else if_low
    if if_high is if_low or (isinstance(if_high, Const) and is_constant(if_low, if_high.value)):
        return if_high
    if len(if_high) == len(if_low) == 1:
        if isinstance(if_high, Const):
            return any_of(select, if_low) if if_high.value else all_of(~select, if_low)
        if isinstance(if_low, Const):
            return any_of(~select, if_high) if if_low.value else all_of(select, if_high)
    return Mux(select, if_high, if_low)


def blend(select: Value, if_high: Value, if_low: Value) -> Value:
    """A multiplexer of one bit, written as gates.

    Where a real one lets a flip-flop keep its value, synthesis gives that flip-flop an enable of
    its own, which costs a LUT and is slow.
    """
    if any(isinstance(bit, Const) for bit in (select, if_high, if_low)):
        return choose(select, if_high, if_low)
    return select & if_high | ~select & if_low


def bits_of(value: Value) -> list[Value]:
    """The bits, lowest first, with constant ones still known as such."""
    if isinstance(value, Const):
        return [HIGH if value.value >> bit & 1 else LOW for bit in range(len(value))]
    return list(value)


def many_bits(m: Module, value: Value) -> list[Value]:
    """The bits of a value that may be wide. Amaranth copies a whole value for each slice of it."""
    if len(value) <= 2 * _CHUNK:
        return list(value)
    starts = range(0, len(value), _CHUNK)
    return [bit for at in starts for bit in wire(m, "", value[at : at + _CHUNK])]


def constant_bits(number: int, width: int) -> list[Value]:
    return bits_of(Const(number, width))


def choose_bits(select: Value, if_high: list[Value], if_low: list[Value]) -> list[Value]:
    return [choose(select, high, low) for high, low in zip(if_high, if_low, strict=True)]


def matches(bits: list[Value], pattern: list[Value]) -> Value:
    return all_of(*(parity(bit, invert(want)) for bit, want in zip(bits, pattern, strict=True)))


def equals(bits: list[Value], number: int) -> Value:
    return matches(bits, constant_bits(number, len(bits)))
