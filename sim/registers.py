"""The registers in Verilog that we or Yosys wrote: these are the ones that take garbage."""

import re

_DECLARATION = re.compile(r"\breg (?:\[\d+:\d+\] )?(\w+)")
_UPDATE = re.compile(r"^ *(?:else |if \(.*?\) )?(\w+)(?:\[.*?\])? <=(.*)", re.MULTILINE)


def register_names(source: str) -> frozenset[str]:
    """Flip-flops, and memories that are written."""
    updated = frozenset(name for name, _ in _UPDATE.findall(source))
    return updated.intersection(_DECLARATION.findall(source))


def public_register_names(source: str) -> frozenset[str]:
    """A ROM core's word of the schedule tells the time alone, so it needs no erasing."""
    return frozenset(name for name, value in _UPDATE.findall(source) if "schedule_table[" in value)
