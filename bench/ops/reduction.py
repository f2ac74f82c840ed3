"""Reductions and scans."""

from functools import partial

from ops.table import BOOL, FLOATS, NUMBERS, REALS, Op, add, all_axes, last_axes

Reduction = partial(Op, "reduction", layouts=all_axes)
# Long products of these stay in range.
NEAR_ONE = "between(0.999, 1.001) if dtype[0] == 'f' else values() | 1"


def reduce(name: str, numpy: str, torch: str, dtypes: tuple[str, ...], operands: str) -> None:
    weft = f"wf_{name}(x, WF_AXES(axis), NULL)"
    add(Reduction(name, weft, numpy, torch, dtypes=dtypes, operands=operands))


reduce("reduce_sum", "x.sum(axis, x.dtype)", "x.sum(axis, dtype=x.dtype)", NUMBERS, "positive()")
reduce("reduce_min", "x.min(axis)", "x.amin(axis)", REALS, "values()")
reduce("reduce_max", "x.max(axis)", "x.amax(axis)", REALS, "values()")
reduce("reduce_all", "x.all(axis)", "x.all(axis)", BOOL, "values()")
