"""Strings, and ragged and sparse tensors. A shape is the rows and their average length, which for
strings is in bytes."""

from functools import partial

from ops.table import NO_WORK, STRING, Layouts, Op, Shape, add, matrices, matrix_axes

NO_WORK |= {"ragged_input", "ragged_constant", "ragged_with_flat_values", "ragged_merge_dims"}
NO_WORK |= {"ragged_rank", "ragged_values", "ragged_flat_values", "ragged_nrows"}
NO_WORK |= {"sparse_input", "sparse_indices", "sparse_values", "sparse_dense_shape"}
NO_WORK |= {"sparse_with_values"}


def words(count: int) -> list[tuple[Shape, int]]:
    return [((count // 8, 8), 0)]


def texts(count: int) -> list[tuple[Shape, int]]:
    """Words, lines, and one document."""
    return [((count // length, length), 0) for length in (8, 100, count)]


# Strings -----------------------------------------------------------------------------------------

Text = partial(Op, "irregular", operands="text()", dtypes=STRING, layouts=texts)
SCRIPTS = "text('abcdefghijABC   éßЖжяλ語文字😀')"
CODES = "between(32, 3000, (rows * columns,), 'int32'), row_splits()"
RAGGED = "wf_ragged_from_row_splits(x, y)"
TF_RAGGED = "tf.RaggedTensor.from_row_splits(x, y, validate=False)"


def strings(name: str, weft: str, tf: str, operands: str = "text()", on: Layouts = texts) -> None:
    add(Text(name, weft, tf=f"tf.strings.{tf}", operands=operands, layouts=on))


CHARACTERS = "&(wf_string_unit_options){WF_UNIT_UTF8_CHAR}"
MIDDLE = "wf_scalar_int(g, 1), wf_scalar_int(g, columns / 2)"
UTF8 = "&(wf_case_options){true}"

add(
    Text(
        "string_join",
        "wf_string_join(WF_LIST(x, y), NULL)",
        "np.char.add(x, y)",
        operands="text(), text()",
    )
)
add(Text("string_length", "wf_string_length(x, NULL)", "np.char.str_len(x).astype('int32')"))
add(Text("string_strip", "wf_string_strip(x)", "np.char.strip(x)"))
add(Text("string_lower", "wf_string_lower(x, NULL)", "np.char.lower(x)", tf="tf.strings.lower(x)"))
strings(
    "string_upper_utf8", f"wf_string_upper(x, {UTF8})", "upper(x, 'utf-8')", "text('abcdeABC  éß')"
)
strings(
    "string_length_utf8", f"wf_string_length(x, {CHARACTERS})", "length(x, 'UTF8_CHAR')", SCRIPTS
)
strings("substr", f"wf_substr(x, {MIDDLE}, NULL)", "substr(x, 1, columns // 2)")
strings(
    "substr_utf8",
    f"wf_substr(x, {MIDDLE}, {CHARACTERS})",
    "substr(x, 1, columns // 2, unit='UTF8_CHAR')",
    SCRIPTS,
)
strings(
    "reduce_join",
    'wf_reduce_join(x, WF_AXES(axis), &(wf_reduce_join_options){" "})',
    "reduce_join(x, axis, separator=' ')",
    "words(rows * columns, 1000).reshape(shape)",
    lambda count: matrix_axes(max(9, count // 8)),
)
add(Text("equal_strings", "wf_equal(x, y)", "x == y", operands="text(), text()"))
add(Text("equal_same_strings", "wf_equal(x, y)", "x == y", operands="(t := text()), t.copy()"))
add(
    Text(
        "gather_strings",
        "wf_gather(x, y, 0, NULL)",
        "x.take(y)",
        operands="text(), ids(rows, rows)",
    )
)
add(
    Text(
        "concat_strings",
        "wf_concat(WF_LIST(x, y), 0)",
        "np.concatenate([x, y])",
        operands="text(), text()",
    )
)
for name, distinct in ("few", "100"), ("many", "rows"):
    weft, operands = "both(wf_unique(x, NULL))", f"words(rows, {distinct})"
    add(Text(f"unique_{name}_strings", weft, tf="tf.unique(x)", operands=operands, layouts=words))

# Unicode and parsing -----------------------------------------------------------------------------

strings("unicode_decode", "wf_unicode_decode(x, NULL)", "unicode_decode(x, 'UTF-8')", SCRIPTS)
strings(
    "unicode_offsets",
    "wf_unicode_decode_with_offsets(x, NULL).offsets",
    "unicode_decode_with_offsets(x, 'UTF-8')[1]",
    SCRIPTS,
)
strings("unicode_split", "wf_unicode_split(x, NULL)", "unicode_split(x, 'UTF-8')", SCRIPTS)
strings(
    "unicode_encode",
    f"wf_unicode_encode({RAGGED}, NULL)",
    f"unicode_encode({TF_RAGGED}, 'UTF-8')",
    CODES,
)
strings("split_at_spaces", "wf_strings_split(x, NULL, -1)", "split(x)")
strings("split_at_byte", 'wf_strings_split(x, wf_string(g, ","), -1)', "split(x, ',')")
strings("split_at_pair", 'wf_strings_split(x, wf_string(g, ", "), -1)', "split(x, ', ')")
strings("split_at_absent", 'wf_strings_split(x, wf_string(g, "||"), 1)', "split(x, '||', 1)")
strings("bytes_split", "wf_bytes_split(x)", "bytes_split(x)")
add(Text("string_split", "wf_string_split(x, NULL, NULL)", tf="tf.compat.v1.string_split(x)"))
strings("hash_bucket", "wf_string_to_hash_bucket(x, 1009)", "to_hash_bucket_fast(x, 1009)")
add(
    Text(
        "lookup",
        "wf_lookup(x, y, NULL)",
        "np.where(y[(at := y.searchsorted(x) % len(y))] == x, at, -1)",
        operands="(w := words(rows, 1000)), np.unique(w[:2000])",
        layouts=words,
    )
)
Numbers = partial(Text, dtypes=("int32", "int64", "float32", "float64"), layouts=words)
add(
    Numbers(
        "string_to_number",
        "wf_string_to_number(x, dtype, NULL)",
        tf="tf.strings.to_number(x, dtype)",
        operands="numerals()",
    )
)
add(Numbers("as_string", "wf_as_string(x, NULL)", tf="tf.as_string(x)", operands="values((rows,))"))
for name, order in ("decode_raw", "<"), ("decode_raw_big_endian", ">"):
    add(
        Text(
            name,
            f"wf_decode_raw(x, WF_INT32, &(wf_decode_raw_options){{{int(order == '>')}}})",
            f"x.view('{order}i4').reshape(rows, -1).astype('int32')",
            operands="between(1, 256, dtype='uint8').view(f'S{columns}').ravel()",
        )
    )

# Ragged tensors ----------------------------------------------------------------------------------

Rows = partial(
    Op, "irregular", operands="flat_values(), row_splits()", dtypes=("float32",), layouts=matrices
)
REPEAT = "repeat(np.diff(y))"
IS_INSIDE = "np.arange(columns) < y[:, None]"


def ragged(name: str, weft: str, numpy: str = "", tf: str = "", more: str = "") -> None:
    """`$` stands for the ragged tensor, and `more` gives z."""
    weft, tf = weft.replace("$", RAGGED), tf.replace("$", TF_RAGGED)
    add(Rows(f"ragged_{name}", weft, numpy, tf=tf, operands=f"flat_values(), row_splits(), {more}"))


ragged("row_lengths", "wf_ragged_row_lengths($, 1)", "np.diff(y)")
ragged("row_ids", "wf_ragged_row_ids($)", f"np.arange(rows).{REPEAT}")
ragged("bounding_shape", "wf_ragged_bounding_shape($)", "np.array([rows, np.diff(y).max()])")
ragged("sum", "wf_reduce_sum($, WF_AXES(1), NULL)", "np.add.reduceat(x, y[:-1])")
ragged("max", "wf_reduce_max($, WF_AXES(1), NULL)", "np.maximum.reduceat(x, y[:-1])")
ragged("sum_columns", "wf_reduce_sum($, WF_AXES(0), NULL)", tf="tf.reduce_sum($, 0)")
ragged("cumsum", "wf_cumsum($, 1, NULL)", tf="tf.math.cumsum($, 1)")
ragged("softmax", "wf_softmax($)", tf="tf.nn.softmax($)")
ragged("add_column", "wf_add($, z)", f"x + z.{REPEAT}", more="values((rows, 1))")
ragged("gather", "wf_ragged_gather($, z)", tf="tf.gather($, z)", more="permutation(rows)")
ragged("slice", 'wf_index($, ":, 1:")', tf="$[:, 1:]")
ragged("reverse", "wf_reverse($, WF_AXES(1))", tf="tf.reverse($, [1])")
ragged("concat", "wf_concat(WF_LIST($, $), 1)", tf="tf.concat([$, $], 1)")
ragged(
    "boolean_mask",
    "wf_ragged_boolean_mask($, wf_ragged_with_flat_values($, z))",
    tf="tf.ragged.boolean_mask($, $.with_values(z))",
    more="mask().ravel()",
)
ragged("to_dense", "wf_ragged_to_dense($, NULL)", tf="$.to_tensor()")
ragged("to_sparse", "wf_ragged_to_sparse($)", tf="$.to_sparse()")
add(
    Rows(
        "ragged_from_row_lengths",
        "wf_ragged_row_splits(wf_ragged_from_row_lengths(x, y))",
        "np.concatenate([[0], y.cumsum()])",
        operands="flat_values(), np.diff(row_splits())",
    )
)
add(
    Rows(
        "ragged_from_row_ids",
        "wf_ragged_row_splits(wf_ragged_from_row_ids(x, y, NULL))",
        tf="tf.RaggedTensor.from_value_rowids(x, y).row_splits",
        operands="flat_values(), row_ids()",
    )
)
add(
    Rows(
        "ragged_from_dense",
        "wf_ragged_from_dense(x, &(wf_ragged_from_dense_options){WF_LIST(y)})",
        f"x[{IS_INSIDE}]",
        operands="values(), ids(rows, columns + 1)",
    )
)
add(
    Rows(
        "ragged_from_padded",
        "wf_ragged_from_dense(x, &(wf_ragged_from_dense_options){.padding = y})",
        tf="tf.RaggedTensor.from_tensor(x, padding=y)",
        operands="values() * (np.arange(columns) < ids(rows, columns + 1)[:, None]), np.float32(0)",
    )
)
add(
    Rows(
        "ragged_range",
        "wf_ragged_range(x, y, wf_scalar_int(g, 1))",
        tf="tf.ragged.range(x, y)",
        operands="row_splits()[:-1], row_splits()[1:]",
        dtypes=("int64",),
    )
)

# Sparse tensors ----------------------------------------------------------------------------------

ENTRIES = "coordinates(), flat_values()"
SHUFFLED = "coordinates()[permutation(rows * columns)], flat_values()"
SIZES = "WF_SIZES(rows, 4 * columns)"
TORCH_SIZES = "(rows, 4 * columns), check_invariants=False"
COO = f"torch.sparse_coo_tensor({{}}.T, y, {TORCH_SIZES}, is_coalesced={{}})"
STARTS = "torch.searchsorted(x[:, 0].contiguous(), torch.arange(rows + 1))"
CSR = f"torch.sparse_csr_tensor({STARTS}, x[:, 1].contiguous(), y, {TORCH_SIZES})"


def sparse(
    name: str,
    weft: str,
    torch: str = "",
    tf: str = "",
    operands: str = ENTRIES,
    on: Layouts = matrices,
) -> None:
    """`$` stands for the sparse tensor with the indices x and the values y."""
    weft = weft.replace("$", f"wf_sparse_tensor(x, y, {SIZES})")
    torch = torch.replace("$", COO.format("x", operands != SHUFFLED))
    tf = tf.replace("$", "tf.SparseTensor(x, y, (rows, 4 * columns))")
    add(Rows(name, weft, torch=torch, tf=tf, operands=operands, layouts=on))


sparse("sparse_tensor_to_dense", "wf_sparse_tensor_to_dense($, NULL)", "$.to_dense()")
sparse(
    "sparse_to_dense",
    f"wf_sparse_to_dense(x, {SIZES}, y, &(wf_sparse_to_dense_options){{.skip_validation = true}})",
    "y.new_zeros(rows, 4 * columns).index_put_(tuple(x.T), y)",
    operands=SHUFFLED,
)
sparse(
    "sparse_from_dense",
    "wf_sparse_from_dense(x)",
    "x.to_sparse().values()",
    operands="values() * (positive() < 10)",
)
sparse("sparse_reorder", "wf_sparse_reorder($)", "$.coalesce().values()", operands=SHUFFLED)
sparse("sparse_transpose", "wf_sparse_transpose($, WF_AXES(1, 0))", "$.t().coalesce().values()")
sparse(
    "sparse_add",
    f"wf_sparse_add($, wf_sparse_tensor(z, y, {SIZES}))",
    f"($ + {COO.format('z', True)}).coalesce().values()",
    operands=f"{ENTRIES}, coordinates()",
)
sparse(
    "sparse_add_dense",
    "wf_sparse_add($, z)",
    "z + $",
    operands=f"{ENTRIES}, values((rows, 4 * columns))",
)
sparse(
    "sparse_reduce_sum",
    "wf_sparse_reduce_sum($, WF_AXES(axis), NULL)",
    "y.new_zeros((4 * columns, rows)[axis]).index_add_(0, x[:, 1 - axis], y)",
    on=matrix_axes,
)
for width in 1, 16:
    sparse(
        f"sparse_matmul_{width}",
        "wf_sparse_dense_matmul($, z, NULL)",
        f"{CSR} @ z",
        operands=f"{ENTRIES}, values((4 * columns, {width}))",
    )
sparse(
    "ragged_from_sparse",
    "wf_ragged_from_sparse($)",
    tf="tf.RaggedTensor.from_sparse($)",
    operands="coordinates(1), flat_values()",
)
sparse(
    "embedding_lookup_sparse",
    "wf_embedding_lookup_sparse(z, $, NULL)",
    f"F.embedding_bag(y, z, {STARTS}[:-1])",
    operands="coordinates(), ids(rows * columns, 1000), values((1000, 16)).round()",
)
