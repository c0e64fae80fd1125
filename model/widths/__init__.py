"""The least numbers of states, and certificates that no controller has fewer."""

from .certificate import Certificate
from .certificate_check import certificate_fault
from .certify import certify
from .least import Memory, memory, refined_widths

__all__ = ["Certificate", "Memory", "certificate_fault", "certify", "memory", "refined_widths"]
