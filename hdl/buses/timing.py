"""A module's timing in words, for its header and its datasheet."""

from .bus import Bus


def timing(bus: Bus) -> list[str]:
    run = [_length(bus), *_lanes(bus), *bus.timing(), *_levels(bus)]
    return [*_reset(bus), *run, *_memories(bus), *_secrecy(bus)]


def _reset(bus: Bus) -> list[str]:
    options, port = bus.options, bus.options.reset_port
    power_up = "No register has an initial value, so reset once after power-up."
    if bus.has_block_ram and not options.memory_ports:
        power_up = (
            f"After power-up, hold {port} active for 15 microseconds with clk running. No register "
            "has an initial value, and iCE40 block RAM reads zero for about 3 microseconds after "
            "configuration, so an earlier run would give a wrong result."
        )
    start = f"From then on, one clock of {port} starts"
    if options.async_reset:
        start = f"Release {port} in step with clk. It needs no edge to start"
    outcome = "over, idle," if bus.takes_commands else "a new run"
    rules = [
        power_up,
        f"{start} {outcome} from any register contents. An observation offered meanwhile is "
        "discarded.",
    ]
    if options.async_reset and bus.has_block_ram:
        rules.append(
            f"{port} acts on the outputs at once. The registers follow at the next edge, since an "
            "asynchronous reset on a block RAM's address can corrupt it."
        )
    if options.restart:
        effect = "a write of START" if bus.takes_commands else "a synchronous reset"
        rules.append(f"An edge with restart high acts as {effect}.")
    if options.readmemh:
        rules.append("The tables load with $readmemh, from the tool's working folder.")
    return rules


def _length(bus: Bus) -> str:
    length, channels = bus.program.shape.length, bus.program.channels
    if length is None:
        return "A run's length varies: some blocks end once their observations have settled them."
    if channels == 1:
        order = "" if bus.program.adapts else ", in the order of the schedule"
        return f"Observations in a run: {length:,}{order}."
    return (
        f"Sweeps in a run: {length:,}, in the order of the schedule. A sweep is one "
        f"observation from each of the {channels:,} channels, starting with channel 0."
    )


def _lanes(bus: Bus) -> list[str]:
    lanes = bus.lanes
    if lanes.count == 1:
        return []
    rule = "All channels are served at once: field i of a port is channel i."
    if lanes.words > 1:
        rule = (
            f"The channels come in {lanes.words:,} words of {lanes.count:,}, which probe_channel "
            f"and result_channel number. In word w, field i is channel {lanes.count}w + i."
        )
    rule += " Field 0 has the lowest bits, and the results' bits are numbered within a field."
    if lanes.has_spare_fields:
        rule += (
            f" In word {lanes.words - 1:,} the fields from {lanes.in_last_word:,} up are spare: "
            "they are ignored coming in, and 0 going out."
        )
    return [rule]


def _memories(bus: Bus) -> list[str]:
    rules = [
        f"The ports from {ram.prefix}_write to {ram.prefix}_read_data need a memory of your own, "
        f"with {ram.depth:,} words of {ram.width:,} bits."
        for ram in bus.outside_rams
    ]
    if rules:
        rules.append(
            "Such a memory has one write port and one read port, on clk. A word that is read at an "
            "edge must show until the next edge, and a word that is written must be there for a "
            "read at the next edge. Nothing else is assumed: it needs no initial contents, its "
            "output need not hold, and no edge both reads and writes one word."
        )
    return rules


def _levels(bus: Bus) -> list[str]:
    codes = 1 << bus.program.shape.observation_bits
    if all(block.noise.levels == codes for block in bus.program.experiment.schedule):
        return []
    return ["A block reads an observation past its own levels as the highest of them."]


def _secrecy(bus: Bus) -> list[str]:
    if not bus.program.experiment.secret:
        return []
    clocks = bus.erasure_clocks
    erasure = "at once" if bus.options.async_reset else "in one clock"
    if bus.options.answers_late:
        erasure = "at the first edge after it ends"
    if bus.lanes.words > 1:
        erasure = f"within {clocks:,} clocks after it ends, or while it is held for as many"
    start = f"Reset, or {bus.goal}," if bus.starts_by_itself and not bus.is_continuous else "Reset"
    if bus.takes_commands:
        start = "Reset, START or ERASE"
    rules = [
        f"Secret: the results read 0 until the run ends. {start} erases every decision {erasure}."
    ]
    if bus.is_continuous:
        rules.append(
            "A run's counts are erased when it hands over its decisions, and those when its last "
            "result has been shown or sent."
        )
    if "erased" in bus.ports and bus.lanes.words == 1:
        rules.append("erased is high until a run's first observation, unless results are held.")
    elif "erased" in bus.ports:
        rules.append(
            f"erased rises after those {clocks:,} clocks unless an observation was taken in them. "
            "It falls with the next observation, and when a reset begins or ends, since each "
            "starts another erasure. It means nothing until the first reset has ended."
        )
    if bus.program.adapts:
        rules.append("The probes, and so the time that a run takes, depend on the observations.")
    return rules
