"""Random operands, which are the same in every process."""

import functools
import math
from typing import Any

import numpy as np

from ops.table import Case, Shape
from workloads import Array


@functools.lru_cache(maxsize=24)
def draws(dtype: str, low: float, high: float, stream: int, count: int) -> Array:
    rng = np.random.default_rng(stream)
    kind = np.dtype(dtype).kind
    if kind in "biu":
        return rng.integers(0 if kind == "u" and low < 0 else int(low), int(high), count, dtype)
    reals = rng.uniform(low, high, count * (2 if kind == "c" else 1))
    return (reals.view(np.complex128) if kind == "c" else reals).astype(dtype)


class Operands:
    """Each call draws from a stream of its own. Shapes and dtypes default to the case's."""

    def __init__(self, case: Case) -> None:
        self.shape, self.axis, self.dtype = tuple(case.shape), case.axis, case.dtype
        self.rows, self.columns = self.shape[0], self.shape[-1]
        self.length = self.shape[self.axis]
        self._count, self._streams = case.count, 0

    def between(
        self, low: float, high: float, shape: Shape | None = None, dtype: str = ""
    ) -> Array:
        shape = self.shape if shape is None else shape
        count = math.prod(shape)
        self._streams += 1
        # Cases of about one size share their draws.
        pool = self._count * 5 // 4 if self._count // 2 < count < self._count * 5 // 4 else count
        return draws(dtype or self.dtype, low, high, self._streams, pool)[:count].reshape(shape)

    def values(self, shape: Shape | None = None) -> Array:
        low, high = {"b": (0, 2), "i": (-1000, 1000), "u": (0, 256)}.get(
            np.dtype(self.dtype).kind, (-3, 3)
        )
        return self.between(low, high, shape)

    def positive(self, shape: Shape | None = None) -> Array:
        return self.between(1, 100, shape)

    def mask(self, shape: Shape | None = None) -> Array:
        return self.between(0, 2, shape, "bool")

    def ids(self, count: int, limit: int) -> Array:
        return self.between(0, max(1, limit), (count,), "int64")

    def sorted_ids(self, count: int, limit: int) -> Array:
        """Every id below the limit occurs."""
        limit = max(1, limit)
        return np.sort(np.concatenate([np.arange(limit), self.ids(count - limit, limit)]))

    def permutation(self, count: int) -> Array:
        return np.random.default_rng(0).permutation(count)

    def text(self, alphabet: str = "abcdefghijklmnopqrstuvwABCDE,     ") -> Array:
        """A string for each row, of about as many bytes as there are columns. A character may be
        cut short at the end."""
        letters = np.array([letter.encode() for letter in alphabet])
        lengths = np.diff(self.row_splits())
        width = int(lengths.max())
        # Repeating a prime number of letters is cheap, and too long a pattern to be predicted.
        pattern = letters[self.ids(min(self._count, 1_000_003), len(letters))].view(np.uint8)
        padded = np.resize(pattern[pattern != 0], (self.rows, width))
        return (padded * (np.arange(width) < lengths[:, None])).view(f"S{width}").ravel()

    def words(self, count: int, distinct: int) -> Array:
        return self.ids(distinct, 10**8).astype("S8")[self.ids(count, distinct)]

    def numerals(self) -> Array:
        numbers = self.between(-(10**6), 10**6, (min(self.rows, 10_007),))
        return np.resize(np.char.mod(b"%.7g", numbers), self.rows)

    def flat_values(self) -> Array:
        return self.values().ravel()

    def row_splits(self) -> Array:
        """Rows that are not empty, and have on average as many values as there are columns."""
        splits = np.arange(self.rows + 1) * self.columns
        splits[1:-1] += np.random.default_rng(0).integers(0, self.columns, self.rows - 1)
        return splits

    def row_ids(self) -> Array:
        return np.repeat(np.arange(self.rows), np.diff(self.row_splits()))

    def coordinates(self, step: int = 2) -> Array:
        """In row-major order and in those rows, of a matrix with 2 * step times the columns."""
        rows = self.row_ids()
        places = np.arange(len(rows)) - self.row_splits()[rows]
        return np.stack([rows, places * step + self.ids(len(rows), step)], 1)

    def names(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in dir(self) if name[0] != "_"} | {"np": np}


def make_operands(expression: str, case: Case) -> list[Array]:
    operands = eval(f"[{expression}]", Operands(case).names())
    return [np.asarray(operand, order="C") for operand in operands]
