"""A module's timing in words, for its header and its datasheet."""

from .bus import Bus


def timing(bus: Bus) -> list[str]:
    return [*_reset(bus), _length(bus), *bus.timing(), *_levels(bus), *_secrecy(bus)]


def _reset(bus: Bus) -> list[str]:
    options, port = bus.options, bus.options.reset_port
    power_up = "No register has an initial value, so reset once after power-up."
    if bus.has_block_ram:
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
    if bus.program.channels > 1:
        erasure = f"within {clocks:,} clocks after it ends, or while it is held for as many"
    start = f"Reset, or {bus.goal}," if bus.starts_by_itself else "Reset"
    if bus.takes_commands:
        start = "Reset, START or ERASE"
    rules = [
        f"Secret: the results read 0 until the run ends. {start} erases every decision {erasure}."
    ]
    if "erased" in bus.ports:
        rules.append(
            f"erased rises after those {clocks:,} clocks unless an observation was taken in them. "
            "It falls with the next observation, and when a reset begins or ends, since each "
            "starts another erasure. It means nothing until the first reset has ended."
        )
    if bus.program.adapts:
        rules.append("The probes, and so the time that a run takes, depend on the observations.")
    return rules
