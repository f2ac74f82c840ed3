"""What an operation of the sweep is, and the dtypes and shapes in which it is timed."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

FLOATS = ("float32", "float64")
INTEGERS = ("int32", "int64", "uint8")
COMPLEX = ("complex64",)
BOOL = ("bool",)
STRING = ("string",)
REALS = FLOATS + INTEGERS
NUMBERS = REALS + COMPLEX
# Enough for an operation that only moves elements, since their size is all that matters.
WIDTHS = ("uint8", "float32", "float64", "complex64")

Shape = tuple[int, ...]
# From a number of elements, shapes of about that size, each with an axis.
Layouts = Callable[[int], list[tuple[Shape, int]]]


def prime_from(number: float) -> int:
    candidates = itertools.count(max(2, int(number)))
    return next(n for n in candidates if all(n % d for d in range(2, math.isqrt(n) + 1)))


def flat(count: int) -> list[tuple[Shape, int]]:
    return [((count,), 0)]


def matrices(count: int) -> list[tuple[Shape, int]]:
    """Short rows, few rows, and two primes."""
    rows = prime_from(count**0.5 * 0.9)
    shapes = [(count // 3, 3), (3, count // 3), (rows, prime_from(count / rows))]
    return [(shape, 1) for shape in shapes]


def matrix_axes(count: int) -> list[tuple[Shape, int]]:
    return [(shape, axis) for shape, _ in matrices(count) for axis in (0, 1)]


def all_axes(count: int) -> list[tuple[Shape, int]]:
    return flat(count) + matrix_axes(count)


def first_axes(count: int) -> list[tuple[Shape, int]]:
    return flat(count) + [(shape, 0) for shape, _ in matrices(count)]


def last_axes(count: int) -> list[tuple[Shape, int]]:
    return flat(count) + matrices(count)


@dataclass
class Op:
    """The forms are expressions, in C for Weft and otherwise in Python. They may use the operands
    x, y and z, the `axis`, and the `rows` and `columns` of the case's shape. Weft's may use its
    graph `g` and the case's `dtype`. Where there are several results, the first is compared."""

    family: str
    name: str
    weft: str
    numpy: str = ""
    torch: str = ""
    tf: str = ""
    operands: str = "values()"  # up to three, in terms of the methods of operands.Operands
    dtypes: tuple[str, ...] = NUMBERS
    layouts: Layouts = flat
    mismatch: float = 0.0  # the share of elements that may differ: near ties, or random draws


class Case(NamedTuple):
    op: str
    dtype: str
    shape: Shape
    axis: int
    count: int  # type: ignore[assignment]  # the number of elements that was asked for

    def name(self) -> str:
        return f"{self.op} {self.dtype} {'x'.join(map(str, self.shape))} {self.axis}"


OPS: dict[str, Op] = {}
# Public operations that compute nothing for each element, or are other names of timed ones.
NO_WORK: set[str] = set()


def add(op: Op) -> None:
    assert op.name not in OPS, op.name
    OPS[op.name] = op


def cases(count: int) -> Iterator[Case]:
    for op in OPS.values():
        for dtype, (shape, axis) in itertools.product(op.dtypes, op.layouts(count)):
            yield Case(op.name, dtype, shape, axis, count)
