"""The registers of a generated core: these are the ones that take garbage."""

from collections.abc import Iterable

from ...hdl.core.ram import Ram
from ...hdl.emit.design import Design


def register_names(design: Design, rams: Iterable[Ram] = ()) -> frozenset[str]:
    """Flip-flops, and memories that are written, be they in the core or in a model beside it."""
    outside = (name for ram in rams for name in (ram.name, ram.register))
    return frozenset([*(process.stored.name for process in design.processes()), *outside])


def public_register_names(design: Design) -> frozenset[str]:
    """A ROM core's word of the schedule tells the time alone, so it needs no erasing."""
    readers = (process for process in design.processes() if process.reads("schedule_table"))
    return frozenset(process.stored.name for process in readers)
