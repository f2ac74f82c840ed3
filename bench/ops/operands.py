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

    def names(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in dir(self) if name[0] != "_"} | {"np": np}


def make_operands(expression: str, case: Case) -> list[Array]:
    operands = eval(f"[{expression}]", Operands(case).names())
    return [np.asarray(operand, order="C") for operand in operands]
