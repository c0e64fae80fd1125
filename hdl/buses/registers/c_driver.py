"""The register map as a C header, with a driver."""

from collections.abc import Iterator
from string import Template

from ...core.ports import PROBE_PORTS, QUESTION_PORTS, RESULT_PORTS
from ...emit.comments import as_c_comment
from . import c_functions as text
from .layout import Register
from .preamble import preamble
from .register_bus import RegisterBus


def c_driver(bus: RegisterBus, made_by: list[str]) -> str:
    """The user's names stand only in the opening comment."""
    title = f"The registers of {bus.module_name}, and a driver for them, in C99 or C++."
    return "".join(map(as_c_comment, preamble(bus, title, made_by))) + f"\n{_code(bus)}\n"


def driver_declarations(bus: RegisterBus) -> list[str]:
    """The first line of each function, for a datasheet."""
    lines, opening = _code(bus).splitlines(), "static inline "
    return [f"{line.removeprefix(opening)};" for line in lines if line.startswith(opening)]


def _code(bus: RegisterBus) -> str:
    parts = [text.OPENING, _sizes(bus), *map(_constants, bus.registers)]
    parts += [*_control(bus), *_accessors(bus), *_observing(bus), *_results(bus), "#endif"]
    prefix = f"{bus.module_name}_regs"
    return Template("\n\n".join(map(str.strip, parts))).substitute(p=prefix, P=prefix.upper())


def _define(name: str, value: int | str, meaning: str = "") -> str:
    return f"// {meaning}\n" * bool(meaning) + f"#define ${{P}}_{name.upper()} {value}u"


def _sizes(bus: RegisterBus) -> str:
    shape, registers = bus.program.shape, bus.registers
    lines = [
        _define("channels", bus.lanes.channels),
        _define("lanes", bus.lanes.count, "The channels that one value of OBS_DATA serves."),
        _define("observation_bits", shape.observation_bits),
    ]
    if shape.length is not None:
        lines.append(_define("sweeps", shape.length, "The observations of one channel in a run."))
    if "obs_packed" in registers:
        lines.append(_define("per_word", registers.per_word, "The values in OBS_PACKED."))
        lines.append(_define("stride", registers.stride, "The bits from each to the next."))
    return "\n".join(lines)


def _constants(register: Register) -> str:
    """A register's offset, and either the masks of its flags or its size."""
    name, first = register.name, register.fields[0]
    lines = [_define(name, f"0x{register.address:02x}")]
    if first.name != name:
        for flag in register.fields:
            lines.append(_define(f"{name}_{flag.name}", f"0x{1 << flag.low:x}", flag.meaning))
        return "\n".join(lines)
    sizes = _define(f"{name}_width", register.width), _define(f"{name}_words", register.length)
    return "\n".join([f"// {first.access.value}: {first.meaning}", *lines, *sizes])


def _filled(template: str, name: str = "", **parts: str) -> str:
    """The prefixes are left for the end."""
    return Template(template).safe_substitute(parts, name=name, NAME=name.upper())


def _control(bus: RegisterBus) -> Iterator[str]:
    yield text.CONTROL
    yield text.ERASE_AND_WAIT if "erased" in bus.registers else text.ERASE


def _accessors(bus: RegisterBus) -> Iterator[str]:
    for register in bus.registers:
        is_wide = register.length > 1
        if register.name in (*PROBE_PORTS, *RESULT_PORTS):
            yield _filled(text.READ_WORDS if is_wide else text.READ_WORD, register.name)
        elif register.name in QUESTION_PORTS:
            yield _filled(text.WRITE_WORDS if is_wide else text.WRITE_WORD, register.name)


def _observing(bus: RegisterBus) -> Iterator[str]:
    registers, has_lanes = bus.registers, bus.lanes.count > 1
    values = {
        name: f"${{p}}_read_{name}(base)" if name in registers else "0" for name in PROBE_PORTS
    }
    context, gets_context = "context", f"probe->context = {values['probe_context']}"
    if "probe_context" in registers and registers["probe_context"].length > 1:
        context = "context[${P}_PROBE_CONTEXT_WORDS]"
        gets_context = "${p}_read_probe_context(base, probe->context)"
    yield _filled(
        text.NEXT_PROBE,
        context=context,
        gets_context=gets_context,
        port=values["probe_port"],
        channel=values["probe_channel"] + " * ${P}_LANES" * has_lanes,
    )
    yield text.OBSERVE_LANES if has_lanes else text.OBSERVE
    if registers.knows_probes:
        yield text.FEED_LANES if has_lanes else text.FEED


def _results(bus: RegisterBus) -> Iterator[str]:
    registers, lanes = bus.registers, bus.lanes
    if "query_known" in registers:
        yield text.QUERY_KNOWN
    for name in filter(registers.__contains__, RESULT_PORTS):
        width, parameters, steps = registers[name].width // lanes.count, "uint32_t i", []
        is_past = f"i >= {width}u"
        if lanes.channels > 1:
            parameters = f"uint32_t channel, {parameters}"
            is_past = f"channel >= ${{P}}_CHANNELS || {is_past}"
        if "result_channel" in registers:
            word = "channel / ${P}_LANES" if lanes.count > 1 else "channel"
            steps.append(f"${{p}}_write_result_channel(base, {word});")
        if lanes.count > 1:
            steps.append(f"i += channel % ${{P}}_LANES * {width}u;")
        lines = "\n    ".join([*steps, ""])
        yield _filled(text.RESULT_BIT, name, parameters=parameters, is_past=is_past, steps=lines)
