"""A logic core's registers read as the reference's state: for benches and for proofs."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import wiring

from ...model.program.program import Program
from .clock import Clock
from .encoding import encode
from .gates import LOW, all_of, choose, wire
from .lane_logic import LaneDatapaths, fields_of
from .lanes import Lanes
from .storage import Storage

# The fields of the reference's state that each lane has for itself.
LANE_FIELDS = ("count", "kept", "slots")


class Decoder(wiring.Component):
    """Combinational. Each input has the name of a register of the core; one without bits is left
    out. The outputs are the fields of `ReferenceController.fields`, and `valid`: the registers hold
    a code that the encoding uses. Bits that the core has not yet loaded do not reach the outputs.

    Each of `LANE_FIELDS` has the lanes side by side. With several words it decodes one, `owner`.
    An input named after a memory is then that word of it.
    """

    def __init__(self, program: Program, optimize: str, storage: Storage | None = None) -> None:
        self._module = m = Module()
        self._program = program
        lanes = Lanes(program.channels)
        storage = storage or Storage(program, optimize, lanes, continuous=False, ports=False)
        clock, datapath = storage.encode(m)
        self.keeping = datapath.keeping
        data, inputs, valid = datapath.register, [clock.register, datapath.register], []
        banked = [Signal(bank.ram.width, name=bank.ram.name) for bank in storage.banks]
        if storage.lanes.words > 1:
            shared, _ = encode(m, program, optimize)
            owner = Signal(range(storage.lanes.words), name="owner")
            channel = Signal.like(owner, name="channel")
            stored = Signal(storage.states.width if storage.rams else 0, name="states")
            inputs = [shared.register, channel, owner, stored, *banked]
            valid.append(shared.decode().valid)
            # The words before the current one are a sweep ahead of the shared clock.
            m.d.comb += clock.register.eq(shared.next(owner < channel, LOW))
            is_fresh = clock.register == clock.register.init
            word = wire(m, "restored", storage.restored(stored))
            if storage.latest < storage.live:
                word = Mux(clock.done, storage.in_order(word), word)
            m.d.comb += data.eq(Mux(is_fresh, data.init, word))

        time, bits = clock.decode(), program.field_bits._asdict()
        each = datapath.lanes if isinstance(datapath, LaneDatapaths) else [datapath]
        decoded = [lane.decode() for lane in each]
        outputs = time._asdict()
        outputs["valid"] = all_of(*valid, time.valid, *(lane.valid for lane in decoded))
        for name in LANE_FIELDS:
            fields = (Cat(getattr(lane, name), Const(0, bits[name])) for lane in decoded)
            outputs[name] = Cat(field[: bits[name]] for field in fields)
            bits[name] *= len(each)
        if banked:
            outputs["kept"] = self._with_banks(storage, clock, outputs["kept"], banked)

        super().__init__(
            {one.name: wiring.In(len(one)) for one in inputs if len(one)}
            | {name: wiring.Out(max(width, 1)) for name, width in ({"valid": 1} | bits).items()}
        )
        m.d.comb += [one.eq(getattr(self, one.name)) for one in inputs if len(one)]
        m.d.comb += [getattr(self, name).eq(value) for name, value in outputs.items()]

    def _with_banks(
        self, storage: Storage, clock: Clock, kept: Value, banked: list[Value]
    ) -> Value:
        """The kept bits, with those that have left the data taken from their banks."""
        m, program, lanes = self._module, self._program, storage.lanes.count
        width, stages = program.kept_bits, program.stages
        to_come = clock.number("to_come", [width - stage.kept_before for stage in stages])
        to_come = wire(m, "still_to_come", choose(clock.done, LOW, to_come))
        masks = [(1 << storage.live - one.kept_after + one.kept_before) - 1 for one in stages]
        mask = Mux(clock.done, (1 << storage.live) - 1, clock.number("live_bits", masks))
        is_live = wire(m, "is_live", Cat(mask, Const(0, width))[:width])
        finally_ = wire(m, "banked", storage.kept(Const(0, lanes * storage.live), banked))
        pairs = zip(
            fields_of(wire(m, "live", kept), lanes), fields_of(finally_, lanes), strict=True
        )
        return Cat(own & is_live | old >> to_come & ~is_live for own, old in pairs)

    def elaborate(self, platform: Platform | None) -> Module:
        return self._module
