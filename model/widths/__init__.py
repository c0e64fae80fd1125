"""The least numbers of states, certificates of them, and the loss with fewer states."""

from typing import TYPE_CHECKING

from ..exports import late_exports
from .certificate import Certificate
from .certificate_check import certificate_fault
from .certify import certify
from .least import Memory, memory, refined_widths

if TYPE_CHECKING:
    from .curve import CurvePoint, memory_curve
else:
    __getattr__ = late_exports(__name__, {"CurvePoint": ".curve", "memory_curve": ".curve"})

__all__ = [
    "Certificate",
    "CurvePoint",
    "Memory",
    "certificate_fault",
    "certify",
    "memory",
    "memory_curve",
    "refined_widths",
]
