"""A core on its bus, with the reset ports that its options ask for."""

from amaranth import ClockDomain, Module, Mux, ResetInserter, Signal, Value

from ...model.program.ops import INTEGERS
from ..core.component import Component, Core
from ..core.gates import LOW, any_of, wire
from .bus import Bus
from .run import ReferenceRun


def top_module(bus: Bus, core: Core) -> tuple[Module, dict[str, Signal]]:
    """The whole design, and a signal for each of `bus.ports`."""
    m, options, inner = Module(), bus.options, bus.assemble(core)
    spares_ram = options.async_reset and bus.has_block_ram
    m.domains.sync = domain = ClockDomain(async_reset=options.async_reset and not spares_ram)
    domain.rst.name = ""  # So the text tests the port itself.
    reset = Signal(name=options.reset_port)
    m.d.comb += domain.rst.eq(~reset if options.active_low_reset else reset)
    signals = {"clk": domain.clk, options.reset_port: reset}
    if not options.restart:
        m.submodules.core = inner
        return m, signals | inner.signals()

    restart, missed = LOW, _missed_reset(m, domain) if spares_ram else LOW
    if not bus.takes_commands:
        signals["restart"] = restart = Signal(name="restart")
        m.d.comb += core.restarting.eq(restart)
    m.submodules.core = ResetInserter(wire(m, "starts_over", any_of(restart, missed)))(inner)
    shown = _outputs_in_reset(m, bus, inner, domain.rst, missed) if spares_ram else {}
    return m, signals | inner.signals() | shown


def _missed_reset(m: Module, domain: ClockDomain) -> Value:
    """High from an asynchronous reset that no edge has seen, until the next edge.

    A register with an asynchronous reset must not drive a block RAM's address or enable, or the
    RAM can be corrupted. So such a core has only this one, and it drives the others' resets.
    """
    m.domains.at_once = at_once = ClockDomain(async_reset=True, local=True)
    at_once.rst.name = ""
    m.d.comb += [at_once.clk.eq(domain.clk), at_once.rst.eq(domain.rst)]
    pending, seen = Signal(init=1, name="reset_pending"), Signal(init=1, name="reset_seen")
    m.d.at_once += pending.eq(0)
    m.d.sync += seen.eq(0)
    return wire(m, "reset_missed", pending & ~seen)


def _outputs_in_reset(
    m: Module, bus: Bus, inner: Component, resets: Value, missed: Value
) -> dict[str, Signal]:
    """Outputs that show a reset before the registers do. The contract says what they must show."""
    contract = bus.contract(INTEGERS, ReferenceRun(bus.program, bus.lanes))
    levels = dict.fromkeys(bus.ports, 0)
    levels[bus.options.reset_port] = int(not bus.options.active_low_reset)
    expectations = contract.tick(dict.fromkeys(contract.widths, 0), levels, levels).expectations
    in_reset, shown = wire(m, "in_reset", resets | missed), {}
    for name, own in inner.signals().items():
        demands = [one for one in expectations if one.port == name and one.when]
        if demands:
            value = sum(one.value << (one.bits.start if one.bits else 0) for one in demands)
            # The edge that makes up for a missed reset takes no observation, so do not ask for one.
            is_awake = ~missed | resets if name == bus.observation.ready and value else value
            own.name, shown[name] = f"unreset_{name}", Signal(len(own), name=name)
            m.d.comb += shown[name].eq(Mux(in_reset, is_awake, own))
    return shown
