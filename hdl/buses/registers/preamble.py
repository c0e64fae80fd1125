"""The comment at the top of the SystemRDL and of the C header."""

from ...emit.comments import aligned, bullets
from ...emit.header import OWNERSHIP, result_rows
from .register_bus import RegisterBus


def preamble(bus: RegisterBus, title: str, made_by: list[str]) -> list[str]:
    """Plain lines. They hold the user's names, so each must still be made a safe comment."""
    return [
        title,
        OWNERSHIP,
        "",
        *made_by,
        "",
        "Rules",
        *bullets(bus.register_rules()),
        "",
        "Results",
        *aligned(result_rows(bus.program.experiment)),
    ]
