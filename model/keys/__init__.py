"""A key from the power-up values of memory cells: enrolling it, and rebuilding it."""

from typing import TYPE_CHECKING

from ..exports import late_exports

if TYPE_CHECKING:
    from .enrolment import Enrolment, enrol
    from .helper_data import HelperData
    from .key_file import load_key
    from .rebuilding import rebuild

__all__ = ["Enrolment", "HelperData", "enrol", "load_key", "rebuild"]

if not TYPE_CHECKING:  # Else mypy would accept any name.
    __getattr__ = late_exports(
        __name__,
        {
            "Enrolment": ".enrolment",
            "HelperData": ".helper_data",
            "enrol": ".enrolment",
            "load_key": ".key_file",
            "rebuild": ".rebuilding",
        },
    )
