"""The errors that tallygate raises on purpose. The command turns each into exit status 2."""

from importlib import import_module
from types import ModuleType


class TallygateError(Exception):
    """A refusal whose message names the cause and, where there is one, the mend."""


class InputError(TallygateError, ValueError):
    """A file or an argument is malformed, or asks for something that has no meaning."""


class ExperimentError(InputError):
    """A well-formed experiment cannot serve for the job. The command adds the file's name."""


class LimitError(TallygateError):
    """The job is past a stated size."""


class ToolError(TallygateError):
    """An outside program or an optional package is missing, or failed."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ToolError(
            f"{error.name} is not installed; it comes with tallygate's '{extra}' extra "
            f"(in a checkout: pip install '.[{extra}]')"
        ) from None
