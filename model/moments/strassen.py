"""Strassen's matrix product in Winograd's form: seven half-size products and fifteen sums.

Each level of halving is an axis of eight slots. Slots 0 to 3 hold a matrix's quarters, in the order
12, 22, 11, 21, and slots 4 to 7 hold sums of them. The seven products use slots 1 to 7. So no block
is ever copied from one level to the next, and each sum is one call for all the blocks of its level.
"""

from typing import Any

from .backend import Array

MAX_LEVELS = 4

# Each step is (slot written, first slot read, operation, second slot read).
_Step = tuple[int, int, str, int]
_BEFORE_PRODUCTS: list[_Step] = [
    (4, 0, "subtract", 2),
    (5, 1, "subtract", 4),
    (6, 1, "subtract", 0),
    (7, 5, "subtract", 3),
]
_AFTER_PRODUCTS: list[_Step] = [
    (5, 5, "add", 2),
    (2, 2, "add", 3),
    (6, 6, "add", 5),
    (5, 5, "add", 4),
    (0, 5, "add", 1),
    (1, 6, "add", 4),
    (3, 6, "subtract", 7),
]
_QUARTERS, _FACTORS = slice(0, 4), slice(1, 8)


def product_flops(rows: int, inner: int, levels: int) -> float:
    """The cost for each column of the right-hand matrix, with its copies in and out."""
    if not _halves(levels, rows, inner):
        return rows * (2 * inner - 1)
    growth: float = 1.75**levels
    sums = (inner + 1.75 * rows) * (growth - 1) / 0.75
    return growth * rows * (2 * (inner >> levels) - 1) + sums + 2 * inner + rows


class StrassenProduct:
    """Multiplies weights by up to `columns` samples, halving every side `levels` times.

    It works in space that is set aside once: allocating afresh would cost more than it saves.
    """

    def __init__(self, width: int, columns: int, levels: int, xp: Any) -> None:
        self._xp, self._levels = xp, levels
        block = (width >> levels, columns >> levels)
        self._right, self._products = (
            xp.empty((8,) * levels + block, dtype=xp.float32) for _ in range(2)
        )
        # The same space, with each quarter's slot as a bit of its column and a bit of its row.
        self._right_bits, self._product_bits = (
            space[(_QUARTERS,) * levels].reshape((2, 2) * levels + block)
            for space in (self._right, self._products)
        )

    def __call__(self, a: Array, b: Array) -> Array:
        """`a @ b`. Sides that cannot be halved often enough get the ordinary product."""
        xp, levels = self._xp, self._levels
        (rows, inner), columns = a.shape, b.shape[1]
        if not _halves(levels, rows, inner, columns):
            return a @ b
        operand = (..., slice(inner >> levels), slice(columns >> levels))
        outcome = (..., slice(rows >> levels), slice(columns >> levels))
        right, products = self._right[operand], self._products[outcome]

        xp.copyto(self._right_bits[operand], _blocks(b, levels))
        for level in range(levels):
            self._run(_BEFORE_PRODUCTS, right, level)
        factors = (_FACTORS,) * levels
        xp.matmul(self._left_factors(a), right[factors], out=products[factors])
        for level in reversed(range(levels)):
            self._run(_AFTER_PRODUCTS, products, level)
        order = _block_axes(levels)
        plain = self._product_bits[outcome].transpose([order.index(k) for k in sorted(order)])
        return plain.reshape(rows, columns)

    def _run(self, steps: list[_Step], space: Array, level: int) -> None:
        outer, inner = (_FACTORS,) * level, (_QUARTERS,) * (self._levels - level - 1)
        slots = [space[(*outer, slot, *inner)] for slot in range(8)]
        for target, first, operation, second in steps:
            getattr(self._xp, operation)(slots[first], slots[second], out=slots[target])

    def _left_factors(self, a: Array) -> Array:
        """What multiplies slots 1 to 7, at every level."""
        # Rows and inner sides are both split by their low bits, so that the blocks match `b`'s.
        bits = (2,) * self._levels
        a = a.reshape(a.shape[0] >> self._levels, *bits, a.shape[1] >> self._levels, *bits)
        pairs = [k for level in range(self._levels) for k in (1 + level, self._levels + 2 + level)]
        a = a.transpose([*pairs, 0, self._levels + 1])
        for level in range(self._levels):
            outer = (slice(None),) * level
            a11, a12, a21, a22 = (a[(*outer, row, column)] for row in (0, 1) for column in (0, 1))
            bottom = a21 + a22
            cross = bottom - a11
            a = self._xp.stack([a12 - cross, a11, a12, bottom, cross, a11 - a21, a22], axis=level)
        return a


def _halves(levels: int, *sides: int) -> bool:
    return levels > 0 and all(side % 2**levels == 0 for side in sides)


def _blocks(samples: Array, levels: int) -> Array:
    """A (neuron, sample) matrix with a column's bit and a row's bit in front for each level."""
    rows, columns = samples.shape
    split = samples.reshape(rows >> levels, *(2,) * (2 * levels), columns >> levels)
    return split.transpose(_block_axes(levels))


def _block_axes(levels: int) -> list[int]:
    pairs = [axis for level in range(levels) for axis in (1 + levels + level, 1 + level)]
    return [*pairs, 0, 2 * levels + 1]
