"""What every core is to Amaranth, typed so that a mistyped port fails mypy."""

from collections.abc import Container, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from amaranth import Cat, Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import wiring

from ...model.program.program import Program
from .lanes import Lanes
from .ports import Port, core_ports
from .turnover import Turnover

if TYPE_CHECKING:  # Amaranth has no types, so to mypy its components would have every attribute.

    class _Component:
        signature: Any

        def __init__(self, signature: Any) -> None: ...

else:
    _Component = wiring.Component


class Component(_Component):
    """A component with a plain signal for each of these ports."""

    def __init__(self, ports: Iterable[Port]) -> None:
        flows = {True: wiring.In, False: wiring.Out}
        super().__init__({port.name: flows[port.is_input](port.width) for port in ports})

    def signals(self) -> dict[str, Signal]:
        return {name: getattr(self, name) for name in self.signature.members}

    def pass_through(self, m: Module, inner: "Component", but: Container[str] = ()) -> None:
        """Connect each port to the port of the same name of a component inside this one."""
        own = self.signals()
        for name, signal in inner.signals().items():
            if name in own and name not in but:
                is_input = inner.signature.members[name].flow == wiring.In
                m.d.comb += signal.eq(own[name]) if is_input else own[name].eq(signal)


class WithPortsOf(Component):
    """`outer`, with some further ports that belong to a component inside it."""

    def __init__(self, outer: Component, inner: Component, ports: Iterable[Port]) -> None:
        self._outer, members = outer, outer.signature.members.items()
        own = [Port(name, one.flow == wiring.In, one.shape, "") for name, one in members]
        super().__init__([*own, *ports])
        signals = inner.signals() | outer.signals()
        for name in self.signature.members:
            setattr(self, name, signals[name])

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.bus = self._outer
        return m


class PlainPorts(NamedTuple):
    """Every plain port. One that a core lacks has no bits here, so assigning to it does nothing."""

    probe_context: Value
    probe_port: Value
    probe_channel: Value
    obs_valid: Value
    obs_data: Value
    obs_ready: Value
    done: Value
    query: Value
    result_channel: Value
    random_bits: Value
    response: Value
    diagnosis: Value
    unsure: Value
    query_known: Value
    erased: Value


class PlainComponent(Component):
    """A component with some or all of the plain ports. docs/cores.md says when it has which."""

    probe_context: Signal
    probe_port: Signal
    probe_channel: Signal
    obs_valid: Signal
    obs_data: Signal
    obs_ready: Signal
    done: Signal
    query: Signal
    result_channel: Signal
    random_bits: Signal
    response: Signal
    diagnosis: Signal
    unsure: Signal
    query_known: Signal
    erased: Signal

    def __init__(self, ports: Iterable[Port]) -> None:
        super().__init__(ports)
        own = self.signals()
        self.ports = PlainPorts(*(own.get(name, Cat()) for name in PlainPorts._fields))


class Core(PlainComponent):
    """A program's controller with the plain ports, in the `sync` domain.

    A design that resets it by `ResetInserter` may drive `restarting` with the same signal. Holding
    that then erases a secret in block RAM, as holding the domain's reset does.
    """

    # Whether `done` and the results come one clock later than a logic core's.
    answers_late: ClassVar[bool]

    def __init__(
        self,
        program: Program,
        lanes: Lanes | None = None,
        memory_ports: Iterable[Port] = (),
        *,
        continuous: bool = False,
    ) -> None:
        self.program, self.lanes = program, lanes or Lanes(program.channels)
        self.restarting = Signal(name="restarting")
        self.turnover = Turnover() if continuous else None
        super().__init__([*core_ports(program, self.lanes, continuous=continuous), *memory_ports])
