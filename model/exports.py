"""Public names that are imported at first use, so that a small job starts quickly."""

from collections.abc import Callable, Mapping
from importlib import import_module


def late_exports(package: str, homes: Mapping[str, str]) -> Callable[[str], object]:
    """A package's `__getattr__`. `homes` gives the relative module of each name."""

    def export(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(homes[name], package), name)

    return export
