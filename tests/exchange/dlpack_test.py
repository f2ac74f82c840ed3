"""DLPack, against real NumPy."""

import sys

import numpy as np
import pytest

from weft_ctypes import Part, Program, WeftError, as_output, build, from_dlpack, lib, take_capsule

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "c8", "c16"]
WF_FLOAT64 = 11


def from_legacy(value):
    return take_capsule(value.__dlpack__())


class Legacy:
    """Makes NumPy ask for the tensor of DLPack before version 1."""

    def __init__(self, part):
        self.part = part

    def __dlpack__(self, stream=None):
        return self.part.__dlpack__()


def assert_same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


@pytest.fixture(scope="module")
def negate():
    graph = build("wf_graph_new")
    lib.wf_output(b"y", build("wf_negative", build("wf_input", graph, b"x", WF_FLOAT64, b"n")))
    return Program(graph)


@pytest.mark.parametrize("take", [from_dlpack, from_legacy])
@pytest.mark.parametrize("dtype", DTYPES)
def test_each_dtype_goes_both_ways_at_one_address(dtype, take):
    x = np.arange(6).reshape(2, 3).astype(dtype)
    part = take(x)
    assert (part.array.data, part.array.dtype) == (x.ctypes.data, DTYPES.index(dtype) + 1)
    back = np.from_dlpack(part)
    assert back.ctypes.data == x.ctypes.data
    assert_same(back, x)
    assert_same(np.from_dlpack(Legacy(take(x))), x)


CUBE = np.arange(3 * 70 * 130).reshape(3, 70, 130)


@pytest.mark.parametrize(
    "x", [np.array(2.5), CUBE[1:], CUBE[::3], CUBE[1, 2, None, 5:, None], CUBE[0, :1].T]
)
def test_dense_views_are_shared(x):
    part = from_dlpack(x)
    assert part.array.data == x.ctypes.data
    assert_same(np.from_dlpack(part), x)


@pytest.mark.parametrize("dtype", ["u1", "f4", "i8", "c16"])
def test_other_views_are_copied_in_order(dtype):
    x = CUBE.astype(dtype)
    views = [x.T, x[::-1, :, ::-2], x[:, 1:], x.transpose(1, 0, 2), x[..., 0], x[:, :0], x[:0].T]
    for view in [*views, np.broadcast_to(x[0, :, :1], (2, 70, 3))]:
        assert_same(np.from_dlpack(from_dlpack(view)), view)


def test_unaligned_numbers_and_loose_bools_are_copied():
    unaligned = np.arange(17, dtype=np.uint8)[1:].view(np.int32)
    part = from_dlpack(unaligned)
    assert part.array.data % 4 == 0
    assert_same(np.from_dlpack(part), unaligned)
    loose = np.array([0, 2, 255], np.uint8)
    assert np.from_dlpack(from_dlpack(loose.view(bool))).view(np.uint8).tolist() == [0, 1, 1]
    assert loose.tolist() == [0, 2, 255]


@pytest.mark.parametrize("take", [from_dlpack, from_legacy])
def test_numpy_gets_its_reference_back_once(take):
    x, half = np.ones(3), np.ones(3, np.float16)
    before = sys.getrefcount(x)
    back = np.from_dlpack(take(x))
    assert sys.getrefcount(x) == before + 1
    del back
    assert sys.getrefcount(x) == before
    with pytest.raises(WeftError, match=r"UNIMPLEMENTED.*float16"):
        take(half)
    assert sys.getrefcount(half) == before


def test_an_output_leaves_at_its_own_address(negate):
    for consumer in [lambda part: part, Legacy]:
        output = Part()
        negate.run([from_dlpack(np.arange(3.0))], [output])
        address = output.array.data
        y = np.from_dlpack(consumer(output))
        del output
        assert (y.ctypes.data, y.tolist()) == (address, [0, -1, -2])
        # NumPy takes every legacy tensor to be read-only.
        assert y.flags.writeable == (consumer is not Legacy)


def test_a_run_writes_into_numpys_memory_only_when_asked(negate):
    x, y = from_dlpack(np.ones(3)), np.zeros(3)
    imported = from_dlpack(y)
    negate.run([x], [imported])
    assert (y.tolist(), np.from_dlpack(imported).tolist()) == ([0] * 3, [-1] * 3)
    negate.run([x], [as_output(y)])
    assert y.tolist() == [-1] * 3
    with pytest.raises(WeftError, match="needs 24 bytes, but the buffer has 0"):
        negate.run([x], [as_output(y[:0])])
    with pytest.raises(WeftError, match="not dense"):
        as_output(y[::2])


def test_read_only_memory_stays_so():
    x = np.frombuffer(b"\1\2", np.uint8)
    back = np.from_dlpack(from_dlpack(x))
    assert back.ctypes.data == x.ctypes.data
    assert not back.flags.writeable
    with pytest.raises(WeftError, match="read-only"):
        as_output(x)


def test_a_part_refuses_to_be_copied_or_sent_to_a_device():
    part = from_dlpack(np.ones(2))
    with pytest.raises(BufferError):
        np.from_dlpack(part, copy=True)
    with pytest.raises(BufferError):
        part.__dlpack__(dl_device=(2, 0))
    assert_same(np.from_dlpack(part, device="cpu", copy=False), np.ones(2))
