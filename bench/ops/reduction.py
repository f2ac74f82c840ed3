"""Reductions, scans, segment reductions and softmax."""

from functools import partial

from ops.table import BOOL, FLOATS, NUMBERS, REALS, Op, Shape, add, all_axes, last_axes

Reduction = partial(Op, "reduction", layouts=all_axes)
# Long products of these stay in range.
NEAR_ONE = "values() | 1 if 'int' in dtype else 1 + values() / 3e4"
# An operation that is another's mirror image is timed in fewer dtypes.
MIRRORED = ("float32", "int64")


def reduce(name: str, numpy: str, torch: str, dtypes: tuple[str, ...], operands: str) -> None:
    weft = f"wf_{name}(x, WF_AXES(axis), NULL)"
    add(Reduction(name, weft, numpy, torch, dtypes=dtypes, operands=operands))


reduce("reduce_sum", "x.sum(axis, x.dtype)", "x.sum(axis, dtype=x.dtype)", NUMBERS, "positive()")
reduce("reduce_prod", "x.prod(axis, x.dtype)", "x.prod(axis, dtype=x.dtype)", NUMBERS, NEAR_ONE)
reduce("reduce_max", "x.max(axis)", "x.amax(axis)", REALS, "values()")
reduce("reduce_min", "x.min(axis)", "x.amin(axis)", MIRRORED, "values()")
reduce(
    "reduce_mean",
    "x.mean(axis).astype(dtype, copy=False)",
    "(x.sum(axis) // x.shape[axis]).to(x.dtype) if 'int' in dtype else x.mean(axis)",
    ("float32", "int32", "int64", "uint8"),
    "positive()",
)
# No early element decides these.
reduce("reduce_all", "x.all(axis)", "x.all(axis)", BOOL, "mask() | True")
reduce("reduce_any", "x.any(axis)", "x.any(axis)", BOOL, "mask() & False")
reduce(
    "reduce_logsumexp",
    "np.log(np.exp(x - (m := x.max(axis, keepdims=True))).sum(axis)) + m.squeeze(axis)",
    "x.logsumexp(axis)",
    FLOATS,
    "values()",
)
reduce(
    "count_nonzero",
    "np.count_nonzero(x, axis if x.ndim > 1 else None)",
    "x.count_nonzero(axis)",
    ("float32", "bool"),
    "values()",
)
add(
    Reduction(
        "moments",
        "also(wf_moments(x, WF_AXES(axis), NULL).variance,"
        ' "mean", wf_reduce_mean(x, WF_AXES(axis), NULL))',
        "x.var(axis, mean=(m := x.mean(axis, keepdims=True))), m",
        "torch.var_mean(x, axis, correction=0)",
        dtypes=("float32",),
    )
)

for name, dtypes in [("argmax", REALS), ("argmin", MIRRORED)]:
    form = f"x.{name}(axis)"
    add(Reduction(name, f"wf_{name}(x, axis, NULL)", form, form, dtypes=dtypes))

for name, dtypes, operands in [("cumsum", NUMBERS, "positive()"), ("cumprod", MIRRORED, NEAR_ONE)]:
    form = f"x.{name}(axis, dtype=x.dtype)"
    weft = f"wf_{name}(x, axis, NULL)"
    add(Reduction(name, weft, form, form, dtypes=dtypes, operands=operands))
add(
    Reduction(
        "cumsum_reversed",
        "wf_cumsum(x, axis, &(wf_cumulative_options){.reverse = true})",
        "(r := np.empty_like(x), np.flip(x, axis).cumsum(axis, out=np.flip(r, axis)))",
        "x.flip(axis).cumsum(axis).flip(axis)",
        dtypes=("float32",),
        operands="positive()",
    )
)

LastAxis = partial(Reduction, dtypes=FLOATS, layouts=last_axes)
add(LastAxis("softmax", "wf_softmax(x)", torch="x.softmax(-1)"))
add(LastAxis("log_softmax", "wf_log_softmax(x)", torch="x.log_softmax(-1)"))
for name, labels in [
    ("softmax_cross_entropy_with_logits", "between(0, 2 / columns)"),
    ("sparse_softmax_cross_entropy_with_logits", "between(0, columns, shape[:-1], 'int64')"),
]:
    torch = "F.cross_entropy(x, y, reduction='none')"
    operands = f"values(), {labels}"
    weft = f"wf_{name}(y, x).loss"
    add(LastAxis(name, weft, torch=torch, operands=operands, dtypes=("float32",)))


def segment_rows(count: int) -> list[tuple[Shape, int]]:
    return [((count,), 0), ((count // 3, 3), 0), ((count // 67, 67), 0)]


# How many segments there are, for ones that are a few elements long, longer, and very long.
SEGMENTS = {"short": "rows // 4", "medium": "rows // 100", "long": "3"}
Segments = partial(Reduction, layouts=segment_rows)
STARTS = "np.searchsorted(y, np.arange(y[-1] + 1))"


def reduce_segments(name: str, ufunc: str, lengths: str, dtypes: tuple[str, ...]) -> None:
    count = SEGMENTS[lengths]
    values = NEAR_ONE if name == "prod" else "positive()"
    reduction = {"min": "amin", "max": "amax"}.get(name, name)
    zeros = f"x.new_zeros({count}, *x.shape[1:])"
    scattered = (
        f"{zeros}.index_add_(0, y, x)"
        if name == "sum"
        else f"{zeros}.scatter_reduce_(0, y.view(-1, *[1] * (x.ndim - 1)).expand_as(x), x,"
        f" '{reduction}', include_self=False)"
    )
    at_starts = f"np.{ufunc}.reduceat(x, s := {STARTS}, dtype=x.dtype)"
    if name == "mean":
        at_starts = f"({at_starts}.T / np.diff(s, append=rows).astype(dtype)).T"
    add(
        Segments(
            f"segment_{name}_{lengths}",
            f"wf_segment_{name}(x, y)",
            at_starts,
            scattered,
            operands=f"{values}, sorted_ids(rows, {count})",
            dtypes=dtypes,
        )
    )
    add(
        Segments(
            f"unsorted_segment_{name}_{lengths}",
            f"wf_unsorted_segment_{name}(x, y, WF_SIZE({count.replace('//', '/')}))",
            torch=scattered,
            operands=f"{values}, sorted_ids(rows, {count})[permutation(rows)]",
            dtypes=dtypes,
        )
    )


for lengths in SEGMENTS:
    reduce_segments("sum", "add", lengths, ("float32", "int64", "complex64"))
    reduce_segments("max", "maximum", lengths, ("float32",))
reduce_segments("min", "minimum", "medium", ("int32",))
reduce_segments("mean", "add", "medium", ("float32",))
reduce_segments("prod", "multiply", "medium", ("float32", "complex64"))

for name in ("sum", "mean"):
    add(
        Segments(
            f"sparse_segment_{name}",
            f"wf_sparse_segment_{name}(x, z, y, NULL)",
            torch=f"F.embedding_bag(z, x.view(rows, -1), {STARTS.replace('np', 'torch')},"
            f" mode='{name}').view(-1, *x.shape[1:])",
            operands="positive(), sorted_ids(rows, rows // 20), ids(rows, rows)",
            dtypes=("float32",),
        )
    )
