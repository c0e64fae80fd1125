# amaranth: UnusedElaboratable=no
# A datapath that is built only to learn its width is never elaborated.
"""A datapath and a readout for each lane, side by side on one clock."""

from amaranth import Cat, Module, Signal, Value

from ...model.program.program import Program
from .clock import Clock
from .component import PlainPorts
from .datapath import Datapath, Update
from .gates import LOW, is_constant
from .lanes import Lanes, joined
from .marks import Topic, describe
from .outputs import drive_results
from .ports import RESULT_PORTS


def fields_of(word: Value, lanes: int) -> list[Value]:
    """Amaranth copies a whole value for each slice of it, so fields that were joined are reused."""
    width, parts = len(word) // lanes, getattr(word, "parts", ())
    if len(parts) == lanes and all(len(part) == width for part in parts):
        return list(parts)
    return [word[lane * width : (lane + 1) * width] for lane in range(lanes)]


class LaneDatapaths:
    """Stands for one `Datapath`, whose register and observation have a field for each lane.

    All channels are read in one order, so no lane has anything to tell the clock.
    """

    def __init__(
        self, m: Module, program: Program, clock: Clock, lanes: int, *, overlap: bool
    ) -> None:
        self.lanes: list[Datapath] = []
        for lane in range(lanes):
            m.submodules[f"lane{lane}"] = own = Module()
            self.lanes.append(Datapath(own, program, clock, overlap=overlap))
        first, self.keeping = self.lanes[0].register, self.lanes[0].keeping
        self.register = Signal(
            lanes * len(first),
            init=joined([first.init] * lanes, len(first)),
            reset_less=first.reset_less,
            name="data",
        )
        for lane, field in enumerate(fields_of(self.register, lanes)):
            register = self.lanes[lane].register
            register.name = f"lane{lane}_data"
            m.d.comb += register.eq(field)
        note = (
            f"data has a field of {len(first)} bits for each lane, and each has a copy of this "
            "logic. The other comments speak of one field."
        )
        describe(Topic.DECISIONS, first, self.register, note=note)

    def choice(self) -> Value:
        return LOW

    def decisions(self, data: Value) -> Value:
        """The kept bits of each lane's data, side by side."""
        fields = fields_of(data, len(self.lanes))
        return Cat(lane.decisions(field) for lane, field in zip(self.lanes, fields, strict=True))

    def update(self, observation: Value, opening: Value) -> Update:
        observations = fields_of(observation, len(self.lanes))
        updates = [
            lane.update(own, opening) for lane, own in zip(self.lanes, observations, strict=True)
        ]
        return Update(Cat(update.data for update in updates), LOW)


def drive_lane_results(
    m: Module, ports: PlainPorts, program: Program, lanes: Lanes, kept: Value, is_last: Value
) -> None:
    """`kept` has a field for each lane. Spare fields show 0 while the word shown `is_last`."""
    if lanes.count == 1:
        drive_results(m, ports, program, kept)
        return
    shown: dict[str, list[Value]] = {name: [] for name in RESULT_PORTS}
    guesses = fields_of(ports.random_bits, lanes.count)
    for lane, field in enumerate(fields_of(kept, lanes.count)):
        m.submodules[f"readout{lane}"] = own = Module()
        results = {
            name: Signal(len(getattr(ports, name)) // lanes.count, name=f"lane{lane}_{name}")
            for name in RESULT_PORTS
        }
        known = Cat() if lane else ports.query_known
        own_ports = ports._replace(random_bits=guesses[lane], query_known=known, **results)
        drive_results(own, own_ports, program, field)
        is_spare = is_last if lane >= lanes.in_last_word else LOW
        for name, bits in results.items():
            masked = bits if is_constant(is_spare, 0) else bits & ~is_spare.replicate(len(bits))
            shown[name].append(masked)
    for name, fields in shown.items():
        m.d.comb += getattr(ports, name).eq(Cat(fields))
        describe(Topic.READOUT, getattr(ports, name))
