"""Deciding a miter without an invariant: random runs first, then ABC's PDR."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator

from ...model.deadline import Deadline
from ...model.errors import ToolError
from ...model.progress import progress
from .circuit import Bit
from .miter import Miter
from .reading import run_yosys

# For each clock, the value of each free variable.
Stimulus = list[dict[int, int]]

_LANES = 256
_SHARE_OF_TIME = 1 / 4

# YoWASP has ABC only inside Yosys, so the script runs as if it were mapping this one gate.
_CARRIER = b"module carrier(input a, b, output y); assign y = a & b; endmodule"
_ABC_SCRIPT = b"""
write_blif carrier.blif
read_blif miter.blif; strash; pdr; write_status result; write_cex -n stimulus
read_blif carrier.blif; strash; map
"""


def random_failure(miter: Miter, deadline: Deadline) -> Stimulus | None:
    """Seeded runs side by side, a little longer than a whole run if time allows."""
    monitor = miter.product.monitor
    experiment = monitor.program.experiment
    rules = [stage.rule for stage in monitor.program.stages]
    # A fair walk through a rule's states takes about their number squared.
    sweeps = sum(rule.span + rule.ends_early * rule.states**2 for rule in rules)
    runs = 1 + monitor.bus.is_continuous
    clocks = (runs * sweeps + len(experiment.queries) + 1) * monitor.bus.lanes.words
    clocks += monitor.bus.idle_clocks + 8
    free, reserve = miter.cone()[0], deadline.remaining() * (1 - _SHARE_OF_TIME)

    def draws() -> Iterator[dict[int, int]]:
        rng = random.Random(0)
        return ({node: rng.getrandbits(_LANES) for node in free} for _ in range(clocks))

    for clock, values in enumerate(miter.simulate(progress(draws(), "clocks", clocks), _LANES)):
        if failed := values[miter.wrong]:
            lane = failed.bit_length() - 1
            drawn = zip(range(clock + 1), draws(), strict=False)
            return [{node: value >> lane & 1 for node, value in one.items()} for _, one in drawn]
        if deadline.remaining() < reserve:
            break
    return None


def model_check(miter: Miter, deadline: Deadline) -> Stimulus | None:
    """A stimulus that ends with `wrong` high, or None if it is proved that there is none."""
    files = {"carrier.v": _CARRIER, "pdr.abc": _ABC_SCRIPT, "miter.blif": _blif(miter).encode()}
    script = "read_verilog carrier.v; techmap; abc -script pdr.abc"
    status, stimulus = run_yosys(script, files, deadline, ("result", "stimulus"))
    if status.startswith(b"snl_UNSAT"):
        return None
    if not status.startswith(b"snl_SAT"):
        raise ToolError(f"ABC's pdr gave no verdict: {status.decode()[:40]}")
    clocks: dict[int, dict[int, int]] = defaultdict(dict)
    for node, clock, value in re.findall(rb"^free(\d+)@(\d+)=([01])", stimulus, re.MULTILINE):
        clocks[int(clock)][int(node)] = int(value)
    return [clocks[clock] for clock in range(max(clocks) + 1)]


def _blif(miter: Miter) -> str:
    free, gates = miter.cone()
    lines = [
        ".model miter",
        f".inputs {' '.join(f'free{node}' for node in free)}",
        ".outputs wrong",
    ]
    lines += [".names n1\n1"]

    def copy(bit: Bit, name: str) -> str:
        return f".names n{abs(bit)} {name}\n{int(bit > 0)} 1"

    lines += [f".names free{node} n{node}\n1 1" for node in free]
    for node, following in miter.next.items():
        lines += [f".latch next{node} n{node} 0", copy(following, f"next{node}")]
    for node, gate in gates.items():
        select, high, low = gate
        lines.append(f".names {' '.join(f'n{abs(bit)}' for bit in gate)} n{node}")
        lines.append(f"{int(select > 0)}{int(high > 0)}- 1\n{int(select < 0)}-{int(low > 0)} 1")
    return "\n".join([*lines, copy(miter.wrong, "wrong"), ".end\n"])
