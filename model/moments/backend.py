"""The array library that the estimators run on.

They take every function from a `Backend` and never assign to an array's items, so the same code
runs on NumPy and on a library that meters its arithmetic.
"""

import math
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


def _normal_cdf(x: Array) -> Array:
    # The default method asks only for vectors, and must work without SciPy.
    if x.ndim == 1:
        return np.array([math.erfc(-value / math.sqrt(2)) / 2 for value in x.tolist()], x.dtype)
    return import_extra("scipy.special", "moments").ndtr(x)


NUMPY = Backend(np, _normal_cdf)
