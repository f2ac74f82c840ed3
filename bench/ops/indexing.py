"""Gathers and scatters, and operations whose operands' values decide the size of the result."""

from functools import partial

from ops.table import BOOL, WIDTHS, Op, add, all_axes, first_axes, flat, last_axes, matrices

Indexing = partial(Op, "indexing", dtypes=WIDTHS, layouts=all_axes)
Scatter = partial(Indexing, layouts=first_axes)
SUMMED = ("float32", "int64", "complex64")

for name, operands, layouts in [
    ("gather", "values(), ids(length, length)", all_axes),
    ("gather_from_few", "values((256, *shape[1:])), ids(rows, 256).astype('int32')", flat),
]:
    weft = "wf_gather(x, y, axis, NULL)"
    forms = "x.take(y, axis)", "x.index_select(axis, y)"
    add(Indexing(name, weft, *forms, operands=operands, layouts=layouts))
add(
    Indexing(
        "gather_in_batches",
        "wf_gather(x, y, 1, &(wf_gather_options){.batch_dims = 1})",
        "np.take_along_axis(x, y, 1)",
        "x.gather(1, y)",
        operands="values(), between(0, columns, shape, 'int64')",
        layouts=matrices,
    )
)
add(
    Indexing(
        "gather_nd",
        "wf_gather_nd(x, y, NULL)",
        "x[y[:, 0], y[:, 1]]",
        "x[y[:, 0], y[:, 1]]",
        operands="values(), np.stack([ids(rows * columns, size) for size in shape], 1)",
        layouts=lambda count: matrices(count)[2:],
    )
)

add(
    Scatter(
        "tensor_scatter_nd_update",
        "wf_tensor_scatter_nd_update(x, y, z, NULL)",
        "(r := x.copy(), r.__setitem__(y[:, 0], z))",
        "x.index_copy(0, y[:, 0], z)",
        operands="values(), permutation(rows)[:, None], values()",
    )
)
add(
    Scatter(
        "tensor_scatter_nd_add",
        "wf_tensor_scatter_nd_add(x, y, z, NULL)",
        "(r := x.copy(), np.add.at(r, y[:, 0], z))",
        "x.index_add(0, y[:, 0], z)",
        operands="positive(), ids(rows, rows)[:, None], positive()",
        dtypes=SUMMED,
    )
)
add(
    Scatter(
        "scatter_nd",
        "wf_scatter_nd(x, y, WF_SIZES(rows / 8 + 1, columns), NULL)",
        "(r := np.zeros((rows // 8 + 1, columns), dtype), np.add.at(r, x[:, 0], y))",
        "y.new_zeros(rows // 8 + 1, columns).index_add_(0, x[:, 0], y)",
        operands="ids(rows, rows // 8 + 1)[:, None], positive()",
        dtypes=SUMMED,
        layouts=lambda count: [((count, 1), 0), *first_axes(count)[1:], ((count // 32, 32), 0)],
    )
)
add(
    Scatter(
        "dynamic_stitch",
        'wf_dynamic_stitch(WF_LIST(wf_index(x, "::2"), wf_index(x, "1::2")), WF_LIST(y, z))',
        "(r := np.zeros((x.max() + 1, *y.shape[1:]), dtype),"
        " r.__setitem__(x[::2], y), r.__setitem__(x[1::2], z))",
        "y.new_zeros(x.max() + 1, *y.shape[1:]).index_copy_(0, x[::2], y)"
        ".index_copy_(0, x[1::2], z)",
        operands="permutation(rows), values()[::2], values()[1::2]",
        dtypes=("float32",),
    )
)
add(
    Scatter(
        "invert_permutation",
        "wf_invert_permutation(x)",
        "(r := np.empty_like(x), r.__setitem__(x, np.arange(rows, dtype=dtype)))",
        "torch.empty_like(x).index_put_((x,), torch.arange(rows, dtype=x.dtype))",
        operands="permutation(rows).astype(dtype)",
        dtypes=("int32", "int64"),
        layouts=flat,
    )
)

Count = partial(Indexing, dtypes=("int32", "int64"), layouts=flat)
for name, bins in [("bincount", "256"), ("bincount_in_many", "rows")]:
    weft = "wf_bincount(x, &(wf_bincount_options){.dtype = WF_INT64})"
    add(Count(name, weft, "np.bincount(x)", "x.bincount()", operands=f"between(0, {bins})"))
add(
    Count(
        "bincount_with_weights",
        "wf_bincount(x, &(wf_bincount_options){.weights = y})",
        "np.bincount(x, y).astype(dtype, copy=False)",
        "x.bincount(y)",
        operands="ids(rows, min(rows, 1000)), positive()",
        dtypes=("float32", "float64"),
    )
)
add(
    Indexing(
        "assert",
        'wf_assert(y, "false", x)',
        "y.all() and x.copy()",
        "y.all() and x.clone()",
        operands="values(), np.ones(shape, bool)",
        dtypes=("float32",),
        layouts=flat,
    )
)

for name, operands, dtypes, layouts in [
    ("where_indices", "mask().astype(dtype)", ("bool", "float32"), last_axes),
    ("where_few_indices", "between(0, 100, shape, 'uint8') == 0", BOOL, flat),
]:
    weft, forms = "wf_where_indices(x)", ("np.argwhere(x)", "x.nonzero()")
    add(Indexing(name, weft, *forms, operands=operands, dtypes=dtypes, layouts=layouts))
add(
    Indexing(
        "boolean_mask",
        "wf_boolean_mask(x, y, axis)",
        "x.compress(y, axis)",
        "x[:, y] if axis else x[y]",
        operands="values(), mask((length,)) | (np.arange(length) == 0)",
    )
)
add(
    Indexing(
        "repeat",
        "wf_repeat(x, y, &(wf_repeat_options){.axis = WF_AXES(axis)})",
        "x.repeat(y, axis)",
        "x.repeat_interleave(y, axis)",
        operands="values(), ids(length, 4) + (np.arange(length) == 0)",
        dtypes=("uint8", "float32", "complex64"),
    )
)
add(
    Indexing(
        "repeat_evenly",
        "wf_repeat(x, wf_scalar_int(g, 3), &(wf_repeat_options){.axis = WF_AXES(axis)})",
        "x.repeat(3, axis)",
        "x.repeat_interleave(3, axis)",
        dtypes=("uint8", "float32"),
    )
)
