"""The library's messages in the words of the command line."""

import argparse
import re
from pathlib import Path

from ..model.errors import ExperimentError, LimitError

_PARAMETER = re.compile(r'`(?P<name>[a-z_]+)(?:="?(?P<value>[^`"]*)"?)?`')
_ADVISED = ("tolerate",)  # Any verb may point to these flags of other verbs.


def with_flags(message: str, arguments: argparse.Namespace) -> str:
    """The library writes a parameter as `bus="axis"`. If the verb has that flag, show the flag."""

    def as_flag(found: re.Match[str]) -> str:
        if found["name"] not in (*vars(arguments), *_ADVISED):
            return found[0]
        flag = "--" + found["name"].replace("_", "-")
        return flag if found["value"] in (None, "True") else f"{flag} {found['value']}"

    return _PARAMETER.sub(as_flag, message)


def error_message(error: Exception, arguments: argparse.Namespace) -> str:
    """The message, after the experiment file's name if it is about that and names no other."""
    message = with_flags(str(error), arguments)
    source = getattr(arguments, "experiment", None)
    files = [f"{value}: " for value in vars(arguments).values() if isinstance(value, Path)]
    is_about_it = isinstance(error, ExperimentError | LimitError)
    if source and is_about_it and not message.startswith(("--", *files)):
        return f"{source}: {message}"
    return message
