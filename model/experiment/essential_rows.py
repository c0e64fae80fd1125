"""The XORs that a formula really depends on. Readings of XORs must span these to determine it."""

from functools import lru_cache

import numpy as np

from ..arrays import walsh_transform
from ..gf2 import Span, combine, set_bits, to_matrix
from .readings import Parity, Reading


def essential_rows(reading: Reading) -> list[int]:
    """A basis of the least space of XORs that it is a function of. `(a ^ b) & c` has two."""
    if isinstance(reading, Parity):
        return [reading.row]
    rows = reading.rows
    return [combine(rows, one) for one in _spectrum_basis(reading.table, len(rows))]


@lru_cache(maxsize=1024)
def _spectrum_basis(table: int, inputs: int) -> tuple[int, ...]:
    """That space is spanned by the places where the Walsh transform is not 0."""
    spectrum = walsh_transform(to_matrix([table], 1 << inputs)[0].astype(np.int64))
    places, basis = np.flatnonzero(spectrum), []
    while len(places := places[places != 0]):
        basis.append(pivot := int(places.min()))
        places = np.minimum(places, places ^ pivot)
    return tuple(basis)


def beyond(span: Span, target: Reading) -> tuple[int, int]:
    """Two mechanisms that agree on the span and differ in a target that does not lie in it."""
    difference = span.separator(next(row for row in essential_rows(target) if row not in span))
    if isinstance(target, Parity):
        return 0, difference
    values = to_matrix([target.table], 1 << len(target.rows))[0]
    moved = sum((difference >> one & 1) << at for at, one in enumerate(set_bits(target.named)))
    first = combine(target.rows, int((values != values[np.arange(len(values)) ^ moved]).argmax()))
    return first, first ^ difference


def lies_in(span: Span, target: Reading) -> bool:
    """Whether the XORs of the span determine the target."""
    return all(row in span for row in essential_rows(target))
