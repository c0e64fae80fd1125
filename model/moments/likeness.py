"""Whether weights look like the random ones that the tables and the default's choice rest on."""

import math
from collections.abc import Iterator

import numpy as np

from ..errors import InputError
from .backend import Array
from .table import Table

# In standard deviations of a random layer's statistic, so chance practically never trips it.
_TOLERANCE = 8
_MEND = "or use the default method, which needs no table"


def check_likeness(weights: Array, table: Table, extrapolate: bool) -> None:
    depth, width, _ = weights.shape
    if width != table.width or (depth > table.depth and not extrapolate):
        also = "pass `extrapolate=True`, " if width == table.width else ""
        raise InputError(
            f"the network has width {width} and depth {depth}, but the table was fitted for width "
            f"{table.width} and depth {table.depth}; fit one of the network's shape (`tallygate "
            f"moments fit`) and give it as `table`, {also}{_MEND}"
        )
    for index, layer in enumerate(weights):
        for finding, score in _oddities(layer, weights[index - 1] if index else None):
            if abs(score) > _TOLERANCE:
                raise InputError(
                    f"layer {index} is unlike the independent N(0, 2/{width}) weights that the "
                    f"table was fitted for: {finding}; give weights of that kind, {_MEND}"
                )


def looks_random(weights: Array) -> bool:
    """Whether every layer looks like independent normal draws, of whatever variance."""
    previous = None
    for layer in weights:
        norm = np.linalg.norm(layer.astype(float))
        if not norm:
            return False
        scaled = layer * (math.sqrt(2 * len(layer)) / norm)
        if any(abs(score) > _TOLERANCE for _, score in _oddities(scaled, previous)):
            return False
        previous = scaled
    return True


def _oddities(layer: Array, previous: Array | None) -> Iterator[tuple[str, float]]:
    """Ways to differ from a random layer, each with its score in standard deviations."""
    width = len(layer)
    unit = layer.astype(float) * math.sqrt(width / 2)
    squares = unit * unit
    power = squares.mean()
    yield f"its variance is {power:.3g} times theirs", _chi_square_score(power, width * width)
    yield f"its mean is {layer.mean():.3g}", unit.mean() * width
    for axis, line in enumerate(("column", "row")):
        scores = np.abs(_chi_square_score(squares.mean(axis=axis), width))
        yield f"{line} {scores.argmax()} is too large or too small", scores.max()
    if not squares.any(axis=0).all():  # Only a very narrow layer gets this far with a zero column.
        yield "a column is zero", math.inf
    shape = np.abs(unit).mean() / math.sqrt(power) - math.sqrt(2 / math.pi)
    yield "its entries are not normally distributed", shape * width / math.sqrt(1 - 3 / math.pi)
    yield "its diagonal stands out", unit.trace() / math.sqrt(width)
    yield "it is correlated with its transpose", (np.triu(unit * unit.T, 1).sum() / width) * 2**0.5
    directions = unit / np.sqrt(squares.sum(axis=0))
    overlap = ((directions.T @ directions) ** 2).sum() - width
    yield "its columns are too nearly orthogonal or parallel", (overlap - (width - 1)) / 2
    if previous is not None:
        yield "it repeats the layer before", (unit * previous).sum() / math.sqrt(2 * width)


def _chi_square_score(mean_square: Array, count: int) -> Array:
    """Wilson and Hilferty's normal score for the mean of `count` squared standard normals."""
    variance = 2 / (9 * count)
    return (np.cbrt(mean_square) - 1 + variance) / math.sqrt(variance)
