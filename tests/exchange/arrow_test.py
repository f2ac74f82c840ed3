"""Arrow's C data interface, against real pyarrow."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from weft_ctypes import Column, WeftError, from_arrow, from_dlpack

NUMBERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"]
WORDS = ["", "a", "déjà\0vu", "twelve bytes", "thirteen more", "x" * 100, "a"]
ROWS = [[1, 2], [], [3], [4, 5, 6], []]


def round_trip(array, part_count=1):
    back = pa.array(Column(from_arrow(array, part_count), utf8=True))
    back.validate(full=True)
    return back


def addresses(array):
    return [buffer.address for buffer in array.buffers() if buffer is not None]


@pytest.mark.parametrize("dtype", NUMBERS)
def test_numbers_go_both_ways_at_one_address(dtype):
    x = np.arange(9).astype(dtype)
    back = round_trip(pa.array(x)[2:7])
    assert back.equals(pa.array(x[2:7]))
    assert addresses(back) == [x[2:].ctypes.data]


@pytest.mark.parametrize("kind", [pa.large_string(), pa.large_binary(), pa.string(), pa.binary()])
def test_the_bytes_of_strings_are_shared_and_so_are_large_offsets(kind):
    array = pa.array(WORDS, kind)
    offsets, data = addresses(array)
    [part] = from_arrow(array[1:])
    assert part.array.data == data
    assert (part.array.offsets == offsets + 8) == str(kind).startswith("large")
    expected = [part.array.offsets, data]
    back = pa.array(Column([part]))
    assert (back.type, addresses(back)) == (pa.large_binary(), expected)


def test_the_values_of_lists_are_shared_and_so_are_large_offsets_from_zero():
    large = pa.array(ROWS, pa.large_list(pa.int64()))
    assert round_trip(large, 2).equals(large)
    assert addresses(round_trip(large, 2)) == addresses(large)
    for array in [large, pa.array(ROWS)]:
        values, splits = from_arrow(array[2:], 2)
        assert values.array.data == addresses(array)[1] + 16
        assert np.from_dlpack(splits).tolist() == [0, 1, 4, 4]


@pytest.mark.parametrize(
    ("values", "kind", "part_count"),
    [
        ([i % 3 == 0 for i in range(19)], pa.bool_(), 1),
        (WORDS, pa.string(), 1),
        (WORDS, pa.large_string(), 1),
        (WORDS, pa.string_view(), 1),
        (WORDS, pa.dictionary(pa.int8(), pa.string()), 1),
        ([2.5, 1.0, 2.5], pa.dictionary(pa.int32(), pa.float64()), 1),
        (ROWS, pa.list_(pa.int16()), 2),
        ([[True], [], [False, True]], pa.list_(pa.bool_()), 2),
        ([WORDS[:2], [], WORDS[2:]], pa.large_list(pa.string_view()), 2),
        ([WORDS[:2], WORDS[2:4]], pa.list_(pa.string(), 2), 1),
        ([ROWS[:2], [], ROWS[2:]], pa.list_(pa.large_list(pa.int8())), 3),
        ([ROWS[:2], ROWS[2:4]], pa.list_(pa.list_(pa.int8()), 2), 3),
        ([[[1, 2]], [], [[3, 4], [5, 6]]], pa.list_(pa.list_(pa.float32(), 2)), 2),
        ([[], []], pa.list_(pa.int8(), 0), 1),
    ],
)
def test_every_slice_keeps_its_values(values, kind, part_count):
    array = pa.array(values, kind)
    for start in range(len(values) + 1):
        for end in range(start, len(values) + 1):
            assert round_trip(array[start:end], part_count).to_pylist() == values[start:end]


def test_fixed_size_binaries_are_strings():
    assert round_trip(pa.array([b"ab", b"cd", b"ef"], pa.binary(2))[1:]).to_pylist() == ["cd", "ef"]


def test_dense_axes_are_fixed_size_lists():
    x = np.arange(24.0).reshape(4, 2, 3)
    array = pa.array(Column([from_dlpack(x)]))
    assert array.type == pa.list_(pa.list_(pa.float64(), 3), 2)
    back = np.from_dlpack(*from_arrow(array[1:]))
    assert (back.ctypes.data, back.tolist()) == (x[1:].ctypes.data, x[1:].tolist())
    assert pa.array(Column([from_dlpack(np.array(7))])).to_pylist() == [7]


def test_a_batch_gives_the_parts_of_each_column():
    batch = pa.record_batch({"id": range(5), "row": ROWS, "word": WORDS[:5]})
    for rows in [batch[2:4], batch.to_struct_array()[2:4]]:
        parts = from_arrow(rows, 4)
        columns = [pa.array(Column(part, utf8=True)) for part in (parts[:1], parts[1:3], parts[3:])]
        assert [column.to_pylist() for column in columns] == [[2, 3], ROWS[2:4], WORDS[2:4]]
    with pytest.raises(WeftError, match="has 4 parts, but part_count is 3"):
        from_arrow(batch, 3)


def test_only_nulls_that_would_be_read_are_refused():
    array = pa.array([[1, None], None, [2]])
    assert round_trip(array[2:], 2).to_pylist() == [[2]]
    with pytest.raises(WeftError, match=r"UNIMPLEMENTED.*null, at element 1 of its list"):
        from_arrow(array, 2)
    with pytest.raises(WeftError, match='column "price" has a null, at element 1 of its int64'):
        from_arrow(pa.record_batch({"price": array[:1]}), 2)


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (pa.null(), "null"),
        (pa.float16(), "float16"),
        (pa.decimal128(5, 2), "decimal"),
        (pa.timestamp("ns"), "timestamp"),
        (pa.date32(), "date"),
        (pa.list_view(pa.int8()), "list_view"),
        (pa.map_(pa.int8(), pa.int8()), "map"),
        (pa.run_end_encoded(pa.int32(), pa.int8()), "run_end_encoded"),
        (pa.list_(pa.struct({"a": pa.int8()})), "nested struct"),
    ],
)
def test_what_weft_lacks_is_refused_by_name(kind, name):
    with pytest.raises(WeftError, match=f"UNIMPLEMENTED.* {name}"):
        from_arrow(pa.array([], kind))


def test_pyarrow_gets_its_memory_back_with_the_last_holder_and_after_a_failure():
    before = pa.total_allocated_bytes()
    back = round_trip(pa.array([WORDS]), 2)
    assert pa.total_allocated_bytes() > before
    assert back.to_pylist() == [WORDS]
    del back
    with pytest.raises(WeftError):
        from_arrow(pa.array([1, None]))
    assert pa.total_allocated_bytes() == before


@pytest.mark.parametrize("language", ["c", "c++"])
@pytest.mark.parametrize("order", [1, -1])
def test_the_headers_coexist_with_arrows_own(order, language):
    headers = ["weft/arrow.h", "weft/dlpack.h", "arrow/c/abi.h", "arrow/c/dlpack_abi.h"][::order]
    source = "".join(f"#include <{header}>\n" for header in headers)
    source += "int take(struct DLManagedTensorVersioned *t) { return wf_dlpack_import(t, 0, 0); }"
    folders = [f"-I{pa.get_include()}", f"-I{Path(__file__).parents[2] / 'include'}"]
    command = [os.environ.get("CC", "cc"), "-fsyntax-only", "-Wall", "-Werror", *folders]
    subprocess.run([*command, "-x", language, "-"], input=source, text=True, check=True)
