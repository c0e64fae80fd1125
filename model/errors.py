"""The errors that tallygate raises on purpose. The command turns each into exit status 2."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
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


@contextmanager
def refusals_about(subject: str) -> Iterator[None]:
    """Puts a subject before refusals that lack one, such as "has too many states"."""
    try:
        yield
    except (ExperimentError, LimitError) as error:
        raise type(error)(f"{subject} {error}") from None


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ToolError(
            f"{error.name} is not installed; it comes with tallygate's '{extra}' extra. "
            f"To add that, run: {_install_command(extra)}"
        ) from None


def _install_command(extra: str) -> str:
    """The command that installs an extra's packages.

    It does not name tallygate, which no index has. So it works wherever tallygate came from, also
    once that wheel or checkout is gone.
    """
    from importlib.metadata import distribution  # Late, since it is slow to import.

    ours = distribution("tallygate")
    marked = (line.partition(";") for line in ours.requires or ())
    packages = [name.strip() for name, _, marker in marked if f'extra == "{extra}"' in marker]
    if (ours.read_text("INSTALLER") or "").strip() == "uv":  # Its environments have no pip.
        return shlex.join(["uv", "pip", "install", "--python", sys.executable, *packages])
    return shlex.join([sys.executable, "-m", "pip", "install", *packages])
