"""Strassen's matrix product in Winograd's form: seven half-size products and fifteen sums."""

from typing import Any

from .backend import Array


class StrassenProduct:
    """Multiplies weights by up to `columns` samples, halving every side `levels` times.

    Each level handles all its blocks in one call, stacked on leading axes, and writes into space
    that is set aside once: allocating it afresh would cost more than the products save.
    """

    def __init__(self, width: int, columns: int, levels: int, xp: Any) -> None:
        self._xp = xp
        self._levels = levels

        def space(level: int, length: int) -> Array:
            return xp.empty((7,) * level + (width >> level, length >> level), dtype=xp.float32)

        self._left = [space(level, width) for level in range(1, levels + 1)]
        self._right = [space(level, columns) for level in range(1, levels + 1)]
        self._products = [space(level, columns) for level in range(levels + 1)]

    def __call__(self, a: Array, b: Array, level: int = 0) -> Array:
        """`a @ b`, valid until the next call. A side of odd length ends the halving."""
        add, subtract, copy = self._xp.add, self._xp.subtract, self._xp.copyto
        (rows, inner), columns = a.shape[-2:], b.shape[-1]
        result = self._products[level][..., :rows, :columns]
        if level == self._levels or rows % 2 or inner % 2 or columns % 2:
            return self._xp.matmul(a, b, out=result)

        left = self._left[level][..., : rows // 2, : inner // 2]
        a11, a12, a21, a22 = _quarters(a)
        copy(left[0], a11)
        copy(left[1], a12)
        copy(left[3], a22)
        add(a21, a22, out=left[4])
        subtract(left[4], a11, out=left[5])
        subtract(a11, a21, out=left[6])
        subtract(a12, left[5], out=left[2])

        right = self._right[level][..., : inner // 2, : columns // 2]
        b11, b12, b21, b22 = _quarters(b)
        copy(right[0], b11)
        copy(right[1], b21)
        copy(right[2], b22)
        subtract(b12, b11, out=right[4])
        subtract(b22, right[4], out=right[5])
        subtract(b22, b12, out=right[6])
        subtract(right[5], b21, out=right[3])

        p = self(left, right, level + 1)
        c11, c12, c21, c22 = _quarters(result)
        add(p[0], p[1], out=c11)
        add(p[0], p[5], out=c12)
        add(c12, p[6], out=c21)
        add(c21, p[4], out=c22)
        subtract(c21, p[3], out=c21)
        add(c12, p[4], out=c12)
        add(c12, p[2], out=c12)
        return result

    def flops(self, rows: int, inner: int, level: int = 0) -> float:
        """The cost for each column of `b`, copies included."""
        if level == self._levels or rows % 2 or inner % 2:
            return rows * (2 * inner - 1)
        return 3.5 * self.flops(rows // 2, inner // 2, level + 1) + 1.75 * (rows + inner)


def _quarters(matrix: Array) -> list[Array]:
    row, column = matrix.shape[-2] // 2, matrix.shape[-1] // 2
    halves = matrix[..., :row, :], matrix[..., row:, :]
    return [part for half in halves for part in (half[..., :column], half[..., column:])]
