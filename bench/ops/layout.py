"""Operations that rearrange, cut and join tensors, and those on diagonals and bands."""

import math
from functools import partial
from typing import Any

from ops.table import (
    NO_WORK,
    WIDTHS,
    Op,
    Shape,
    add,
    all_axes,
    flat,
    matrices,
    matrix_axes,
    prime_from,
)

Layout = partial(Op, "layout", dtypes=WIDTHS)
TWO_WIDTHS = ("uint8", "float32")

NO_WORK |= {"dim", "shape_of", "size_of", "rank_of", "broadcast_args", "broadcast_gradient_args"}
NO_WORK |= {"ensure_shape", "stop_gradient", "reshape", "expand_dims", "squeeze"}
NO_WORK |= {"strided_slice", "split_sizes"}


def transposed_matrices(count: int) -> list[tuple[Shape, int]]:
    """Also rows of a few vectors, and rows that share sets of the cache."""
    power = 2 ** round(math.log2(count) / 2)
    return [*matrices(count), ((count // 24, 24), 1), ((count // power, power), 1)]


def cubes(count: int) -> list[tuple[Shape, int]]:
    side = prime_from(count ** (1 / 3))
    return [((side, side, count // side**2), 0)]


def batches(count: int) -> list[tuple[Shape, int]]:
    """Tiny matrices, and an image with its channels last and first."""
    side = prime_from((count / 3) ** 0.5)
    return [(shape, 0) for shape in [(count // 9, 3, 3), (side, side, 3), (3, side, side)]]


def squares(count: int) -> list[tuple[Shape, int]]:
    side = prime_from(count**0.5)
    return [((count // 9, 3, 3), 0), ((side, side), 0)]


def diagonals(count: int) -> list[tuple[Shape, int]]:
    return [(shape[:-1], 0) for shape, _ in squares(count)]


def copy(name: str, weft: str, numpy: str, torch: str = "", **options: Any) -> None:
    """For peers whose expressions give views."""
    torch = f"({torch or numpy}).clone(memory_format=torch.contiguous_format)"
    add(Layout(name, weft, f"({numpy}).copy()", torch, **options))


def permute(name: str, order: str, **options: Any) -> None:
    weft = f"wf_transpose(x, WF_AXES({order}))"
    copy(name, weft, f"x.transpose({order})", f"x.permute({order})", **options)


def index(name: str, text: str, **options: Any) -> None:
    copy(name, f'wf_index(x, "{text}")', f"x[{text}]", **options)


copy("identity", "wf_identity(x)", "x")
permute("transpose", "1, 0", layouts=transposed_matrices, dtypes=(*WIDTHS, "int16", "complex128"))
permute("transpose_inner", "0, 2, 1", layouts=lambda count: cubes(count) + batches(count))
permute("transpose_outer", "1, 0, 2", layouts=lambda count: cubes(count) + batches(count)[:2])
permute("transpose_all", "2, 1, 0", layouts=lambda count: cubes(count) + batches(count)[1:])
add(
    Layout(
        "conjugate_transpose",
        "wf_conjugate_transpose(x, WF_ALL_AXES)",
        "np.conj(x.T, order='C')",
        "x.mH.contiguous()",
        dtypes=("complex64",),
        layouts=matrices,
    )
)
add(
    Layout(
        "reverse",
        "wf_reverse(x, WF_AXES(axis))",
        "np.flip(x, axis).copy()",
        "x.flip(axis)",
        layouts=all_axes,
    )
)
copy(
    "broadcast_to",
    "wf_broadcast_to(x, WF_SIZES(rows, columns))",
    "np.broadcast_to(x, (rows, columns))",
    "x.expand(rows, columns)",
    operands="values((rows, 1) if axis else (1, columns))",
    layouts=matrix_axes,
)
copy(
    "broadcast_scalar",
    "wf_broadcast_to(x, WF_SIZES(rows))",
    "np.broadcast_to(x, rows)",
    "x.expand(rows)",
    operands="values((1,))",
)
add(
    Layout(
        "tile",
        "wf_tile(x, WF_SIZES(2 - axis, 1 + axis))",
        "np.tile(x, (2 - axis, 1 + axis))",
        "x.repeat(2 - axis, 1 + axis)",
        layouts=matrix_axes,
    )
)

copy("slice", "wf_slice(x, WF_SIZES(1, 1), WF_SIZES(-1, -1))", "x[1:, 1:]", layouts=matrices)
index("every_second", "..., ::2", layouts=lambda count: flat(count) + matrices(count))
index("every_fifth", "::5")
index("every_second_row", "::2", layouts=matrices)
add(
    Layout(
        "every_third_backwards",
        'wf_index(x, "::-3")',
        "x[::-3].copy()",
        "x[(rows - 1) % 3 :: 3].flip(0)",
    )
)
PARTS = 'also(also(wf_item({0}, 0), "b", wf_item({0}, 1)), "c", wf_item({0}, 2))'
add(
    Layout(
        "split",
        PARTS.format("wf_split(x, 3, axis)"),
        "[part.copy() for part in np.split(x, 3, axis)]",
        "torch.split_copy(x, x.shape[axis] // 3, axis)",
        operands="values((rows - rows % 3, columns - columns % 3))",
        layouts=matrix_axes,
        dtypes=TWO_WIDTHS,
    )
)
add(
    Layout(
        "unstack",
        PARTS.format("wf_unstack(x, axis, &(wf_unstack_options){.num = 3})"),
        "[part.copy() for part in np.moveaxis(x, axis, 0)]",
        "torch.unbind_copy(x, axis)",
        layouts=lambda count: [((count // 3, 3), 1), ((3, count // 3), 0)],
    )
)

add(
    Layout(
        "concat",
        "wf_concat(WF_LIST(x, y), axis)",
        "np.concatenate([x, y], axis)",
        "torch.cat([x, y], axis)",
        operands="values(), values()",
        layouts=lambda count: flat(count) + matrices(count),
    )
)
add(
    Layout(
        "stack",
        "wf_stack(WF_LIST(x, y, z), axis)",
        "np.stack([x, y, z], axis)",
        "torch.stack([x, y, z], axis)",
        operands="values(), values(), values()",
        layouts=lambda count: [((count // 3, 1), 0), ((count // 3, 1), 1), ((count // 15, 5), 1)],
    )
)
add(
    Layout(
        "pad",
        "wf_pad(x, WF_SIZES(1, 2, 1, 2), NULL)",
        "np.pad(x, (1, 2))",
        "F.pad(x, (1, 2, 1, 2))",
        layouts=matrices,
    )
)

Matrix = partial(Layout, layouts=squares)
add(Matrix("diag", "wf_diag(x)", "np.diag(x)", "x.diag()", layouts=lambda n: diagonals(n)[1:]))
copy("diag_part", "wf_diag_part(x)", "x.diagonal()", layouts=lambda count: squares(count)[1:])
add(
    Matrix(
        "trace",
        "wf_trace(x)",
        "np.einsum('...ii', x)",
        "x.diagonal(0, -2, -1).sum(-1, dtype=x.dtype)",
        operands="positive()",
    )
)
add(
    Matrix(
        "matrix_diag",
        "wf_matrix_diag(x, NULL)",
        "x[..., None] * np.eye(columns, dtype=dtype)",
        "x.diag_embed()",
        layouts=diagonals,
    )
)
copy("matrix_diag_part", "wf_matrix_diag_part(x, NULL)", "x.diagonal(0, -2, -1)", layouts=squares)
add(
    Matrix(
        "matrix_band_part",
        "wf_matrix_band_part(x, WF_SIZE(-1), WF_SIZE(0))",
        "np.tril(x)",
        "x.tril()",
    )
)
