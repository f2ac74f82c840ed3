"""Time matrix products of many shapes in Weft and in NumPy's OpenBLAS, and print the worst first.

Both matrices are inputs, and both contenders use every CPU. Times are taken and results checked as
in compare.py. Run it with the Python whose path install-peers prints.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from compare import best_rounds, time_family, time_weft
from interfaces import measure_fma_rates
from worker import Row, build, export
from workloads import WORKLOADS, Form, Vary, Work, Workload, tf


class Product(NamedTuple):
    kind: str
    rows: int
    inner: int
    columns: int
    transposed: str = ""  # which of "a" and "b" are stored so
    dtype: str = "float32"

    def name(self) -> str:
        words = [self.kind, self.transposed, f"{self.rows}x{self.inner}x{self.columns}"]
        return "_".join(filter(None, words))

    def make(self, rng: Generator, _vary: Vary) -> Work:
        flips_a, flips_b = "a" in self.transposed, "b" in self.transposed
        a = rng.standard_normal((self.rows, self.inner)[:: -1 if flips_a else 1])
        b = rng.standard_normal((self.inner, self.columns)[:: -1 if flips_b else 1])
        forms: dict[str, Form] = {
            "tf": lambda a, b: tf.matmul(a, b, transpose_a=flips_a, transpose_b=flips_b),
            "numpy": lambda a, b: np.matmul(a.T if flips_a else a, b.T if flips_b else b),
        }
        return Work([a.astype(self.dtype), b.astype(self.dtype)], forms)


SHAPES = [
    *(Product("square", size, size, size) for size in (64, 256, 512, 1024, 2048)),
    Product("odd", 97, 101, 103),
    Product("odd", 333, 777, 555),
    Product("odd", 1023, 1025, 1027),
    Product("skinny", 1000, 8, 1000),
    Product("skinny", 4, 1024, 1024),
    Product("skinny", 1024, 1024, 5),
    Product("tall", 50_000, 64, 32),
    Product("tall", 8191, 300, 17),
    Product("wide", 32, 64, 50_000),
    Product("wide", 17, 300, 8191),
    Product("long", 16, 100_000, 16),
    Product("long", 100, 20_000, 70),
    Product("vector", 2048, 2048, 1),
    Product("vector", 1, 2048, 2048),
    Product("vector", 1, 2048, 2048, "b"),
    *(Product("transposed", 700, 900, 800, which) for which in ("a", "b", "ab")),
    Product("transposed", 64, 30_000, 48, "a"),
    Product("transposed", 48, 30_000, 64, "b"),
    Product("float64", 1024, 1024, 1024, dtype="float64"),
    Product("float64", 333, 777, 555, dtype="float64"),
    Product("float64", 700, 900, 800, "b", "float64"),
    Product("float64", 2000, 1500, 1, dtype="float64"),
]
# Each worker runs this file too, as its file of extra workloads.
WORKLOADS.update({shape.name(): Workload("sweep", shape.make, None) for shape in SHAPES})


def report(shapes: list[Product], rows: list[Row], fma_rate: float) -> int:
    """Prints the table, and returns how many shapes have no ratio."""
    results = {(row["workload"], row["peer"]): row for row in rows}
    lines = []
    for shape in shapes:
        weft, numpy = results[shape.name(), "weft"], results[shape.name(), "numpy"]
        if not (weft.get("correct") and numpy.get("correct")):
            peer, row = ("numpy", numpy) if weft.get("correct") else ("weft", weft)
            lines.append((0.0, f"{shape.name():32}  {peer}: {row.get('error', 'WRONG RESULT')}"))
            continue
        operations = 2 * shape.rows * shape.inner * shape.columns
        mine, theirs = (operations / row["median_us"] / 1e3 for row in (weft, numpy))
        share = mine / fma_rate * np.dtype(shape.dtype).itemsize / 4
        columns = f"{mine / theirs:7.2f}{mine:14.1f}{theirs:15.1f}{share:8.0%}"
        lines.append((mine / theirs, f"{shape.name():32}{columns}{weft['compile_ms']:12.1f}"))
    print(f"FMA rate: {fma_rate:.1f} GFLOP/s in float32, and half of that in float64")
    print(f"{'rows x inner x columns':34}ratio  weft GFLOP/s  numpy GFLOP/s  of FMA  compile ms")
    print(*(line for _, line in sorted(lines)), sep="\n")
    return sum(ratio == 0 for ratio, _ in lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "only", nargs="*", help="parts of names, such as odd or 1024x (default: all)"
    )
    parser.add_argument("--weft", required=True, help="the weft program")
    parser.add_argument("--keep", help="folder in which to leave graphs and inputs, for profiling")
    parser.add_argument("--rounds", type=int, default=1, help="keep each contender's best round")
    parser.set_defaults(seed=0, dynamic=False, extra=__file__)
    arguments = parser.parse_args()
    shapes = [s for s in SHAPES if any(part in s.name() for part in arguments.only or [""])]
    if not shapes or arguments.rounds < 1:
        parser.error("there is nothing to time")
    names = [shape.name() for shape in shapes]
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(arguments.keep or scratch).resolve()
        [fma_rate] = measure_fma_rates(Path(scratch), len(os.sched_getaffinity(0)))
        for name in names:
            (root / name).mkdir(parents=True, exist_ok=True)
            export(build(name, arguments.seed), root / name, arguments.dynamic)
        for _ in range(arguments.rounds):
            rows += time_family(arguments, "numpy", names, root)
            rows += (time_weft(arguments.weft, root / name) for name in names)
    return 1 if report(shapes, best_rounds(rows), fma_rate) else 0


if __name__ == "__main__":
    sys.exit(main())
