"""What a port is, and the plain ports of a core."""

from typing import NamedTuple

from ...model.gf2 import bits_for
from ...model.program.program import Program
from .lanes import Lanes

# Plain ports that go together: what to measure, what is asked of a finished run, and the answers.
PROBE_PORTS = ("probe_context", "probe_port", "probe_channel")
QUESTION_PORTS = ("query", "result_channel", "random_bits")
RESULT_PORTS = ("response", "diagnosis", "unsure")


class StreamField(NamedTuple):
    """Bits of a stream's TDATA. They have the name and meaning of a plain core's port."""

    name: str
    offset: int
    width: int

    @property
    def bits(self) -> str:
        return f"[{self.offset + self.width - 1}:{self.offset}]"


class Port(NamedTuple):
    name: str
    is_input: bool
    width: int
    meaning: str
    fields: tuple[StreamField, ...] = ()


def core_ports(program: Program, lanes: Lanes, *, continuous: bool = False) -> list[Port]:
    """All but `clk` and `rst`. A port that would have no bits is left out."""
    shape = program.shape
    asked = shape.has_queries
    word_bits = bits_for(lanes.words)
    partial = asked and len(program.responses) < 1 << shape.context_bits
    erases = program.experiment.secret and program.channels > 1
    observation = "one observation" + f", 0 to {shape.levels - 1}" * (shape.levels > 2)
    whose = "whose" if lanes.count == 1 else "which word's"
    ready = "high from reset until the last observation is taken"
    done = "the results are valid; high until reset"
    if continuous:
        ready, done = "always high", "high for the one clock after a run's last observation"

    def of_lanes(name: str, is_input: bool, width: int, meaning: str) -> Port:
        if lanes.count > 1:
            bits = f"{width:,} bit{'s' * (width > 1)}"
            meaning = f"{lanes.count:,} fields of {bits}; in each, {meaning}"
        return Port(name, is_input, lanes.count * width, meaning)

    ports = [
        Port("probe_context", False, shape.context_bits, "the context to measure next"),
        Port("probe_port", False, bits_for(shape.ports), "the number of the port to measure next"),
        Port("probe_channel", False, word_bits, f"{whose} observation is next"),
        Port("obs_valid", True, 1, "obs_data answers the probe shown now"),
        of_lanes("obs_data", True, shape.observation_bits, observation),
        Port("obs_ready", False, 1, ready),
        Port("done", False, 1, done),
        Port("query", True, shape.context_bits * asked, "the context to predict"),
        Port("result_channel", True, word_bits, f"{whose} results to show one clock later"),
        of_lanes("random_bits", True, shape.guesses, "a fair bit for each guessed unknown"),
        of_lanes("response", False, shape.ports * asked, "bit i is port i's value at query"),
        of_lanes("diagnosis", False, shape.diagnoses, "bit i is diagnosis i"),
        of_lanes(
            "unsure", False, len(program.unsure), "bit i is high if diagnosis i is unanswered"
        ),
        Port("query_known", False, int(partial), "low where query cannot be answered"),
        Port("erased", False, int(erases), "no decision is left in memory"),
    ]
    return [port for port in ports if port.width]
