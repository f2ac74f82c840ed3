"""Sorting, searching and sets."""

from functools import partial

from ops.table import BOOL, Layouts, Op, Shape, add, all_axes, flat, last_axes

Order = partial(Op, "order")
# A narrow key, and one of each width that the routines take.
KEYS = ("uint8", "float32", "int64")
# Integers that are nearly all different, where the dtype has enough.
SPREAD = "between(0, min(np.iinfo(dtype).max, 2**40)) if 'int' in dtype else values()"


def at_most(most: int, layouts: Layouts) -> Layouts:
    """For operations that take a peer a second at ten million elements."""
    return lambda count: layouts(min(count, most))


def sorted_axes(count: int) -> list[tuple[Shape, int]]:
    return [*all_axes(count), ((count // 20, 20), 1)]


add(
    Order(
        "sort",
        "wf_sort(x, axis, NULL)",
        "np.sort(x, axis, 'stable' if x.itemsize == 1 else None)",  # which is a radix sort
        "x.sort(axis)[0]",
        operands=SPREAD,
        dtypes=(*KEYS, "int16", "float64", *BOOL),
        layouts=at_most(2_000_000, sorted_axes),
    )
)
add(
    Order(
        "argsort",
        "wf_argsort(x, axis, &(wf_argsort_options){.index_type = WF_INT64})",
        "np.argsort(x, axis, kind='stable')",
        "x.argsort(dim=axis, stable=True)",
        operands=SPREAD,
        dtypes=(*KEYS, "int16", "float64"),
        layouts=at_most(1_000_000, sorted_axes),
    )
)
for name, k, layouts in (
    ("top_k", "(2 + 8 * (columns > 9))", last_axes),
    ("top_k_half", "(columns >> 1)", at_most(1_000_000, last_axes)),
):
    add(
        Order(
            name,
            f"both(wf_top_k(x, WF_SIZE({k}), NULL))",
            "",
            f"x.topk({k})",
            operands=SPREAD,
            dtypes=KEYS,
            layouts=layouts,
        )
    )

Search = partial(Order, weft="wf_searchsorted(x, y, NULL)", dtypes=KEYS)
SEARCH = "torch.searchsorted(x, y, out_int32=True)"
for name, operands, layouts in (
    ("searchsorted", f"np.sort({SPREAD}), {SPREAD}", at_most(1_000_000, last_axes)),
    ("searchsorted_in_few", "np.sort(values((20,))), values()", flat),
    ("searchsorted_for_few", "np.sort(values()), values((20,))", flat),
):
    numpy = "np.searchsorted(x, y)"
    add(Search(name=name, numpy=numpy, torch=SEARCH, operands=operands, layouts=layouts))

# NumPy's and PyTorch's sort their values, and so give another result.
Set = partial(Order, dtypes=KEYS, layouts=at_most(2_000_000, flat))
add(Set("unique", "both(wf_unique(x, NULL))", tf="tf.unique(x)", operands=SPREAD))
add(
    Set(
        "unique_with_counts",
        "({ wf_values_indices_and_counts all = wf_unique_with_counts(x, NULL);"
        ' also(also(all.counts, "values", all.values), "indices", all.indices); })',
        tf="tf.unique_with_counts(x)[::-1]",
    )
)
add(
    Set(
        "setdiff1d",
        "both(wf_setdiff1d(x, y, NULL))",
        "(x[(kept := np.flatnonzero(np.isin(x, y, invert=True)))], kept)",
        "(x[(kept := torch.isin(x, y, invert=True).nonzero()[:, 0])], kept)",
        operands="values(), values((rows // 1000 + 1,))[:1000]",
    )
)
