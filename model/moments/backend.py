"""The array library that the estimators run on.

They take every function from a `Backend` and never assign to an array's items, so the same code
runs on NumPy and on a library that meters its arithmetic.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ..errors import import_extra

Array: TypeAlias = Any


@dataclass(frozen=True)
class Backend:
    """A NumPy-like namespace, and the standard normal distribution function on its arrays."""

    xp: Any
    cdf: Callable[[Array], Array]


NUMPY = Backend(np, lambda x: import_extra("scipy.special", "moments").ndtr(x))
