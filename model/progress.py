"""Progress on a terminal, for whatever takes long."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """The items, with a bar on standard error once a second has passed."""
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm  # Late, so that scripts do not pay for the import.

    return tqdm(items, desc=label, total=total, delay=1, leave=False)
