"""A verb that has run, and commands that carry its arguments along."""

import argparse
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..model.experiment import Experiment

_EXPERIMENT_FLAGS = ("n", "r", "noise", "channels", "interface")


@dataclass
class Trail:
    """What a verb has loaded, written and found. It is kept with the arguments."""

    experiment: "Experiment | None" = None
    written: list[Path] = field(default_factory=list)
    is_too_large: bool = False
    has_probes_to_add: bool = False


def trail(arguments: argparse.Namespace) -> Trail:
    found: Trail = vars(arguments).setdefault("trail", Trail())
    return found


@dataclass(frozen=True)
class Finished:
    """`words` are the verb and its arguments, as they were given."""

    words: Sequence[str]
    parser: argparse.ArgumentParser
    arguments: argparse.Namespace

    @property
    def trail(self) -> Trail:
        return trail(self.arguments)

    @property
    def experiment(self) -> "Experiment":
        assert self.trail.experiment, "this verb loads none"
        return self.trail.experiment

    def flags(self, names: Iterable[str]) -> list[str]:
        """Those of these flags that the verb has, and that are not at their default."""
        words = []
        for name in names:
            default = self.parser.get_default(name)
            if (value := getattr(self.arguments, name, default)) == default:
                continue
            flag = "-o" if name == "output" else f"-{name}" if len(name) == 1 else f"--{name}"
            words.append(flag.replace("_", "-"))
            if value is not True:
                words.append(argument(value) if isinstance(value, Path) else str(value))
        return words

    def experiment_words(self) -> list[str]:
        path = self.arguments.experiment
        return [*([argument(path)] if path else []), *self.flags(_EXPERIMENT_FLAGS)]

    def core_words(self) -> list[str]:
        """The experiment, the flags that shape its core, and the folder."""
        from ..hdl.options import CoreOptions  # Late: `init` starts without the model.

        names = (one.name for one in fields(CoreOptions))
        return [*self.experiment_words(), *self.flags([*names, "output"])]


def command(*words: str) -> str:
    return shlex.join(["tallygate", *words])


def argument(path: Path) -> str:
    """The path as a word of a command, where a leading dash would make it a flag."""
    return f"./{path}" if str(path).startswith("-") else str(path)


def unused_name(path: Path) -> Path:
    """The path, with a number if it is taken: a suggested command must not replace a file."""
    numbered = (path.with_stem(f"{path.stem}{number if number > 1 else ''}") for number in count(1))
    return next(one for one in numbered if not (one.exists() or one.is_symlink()))
