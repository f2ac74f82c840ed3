""".npy files, against real NumPy, from C and from the command."""

import io
import os
import pickle
import subprocess
from ctypes import byref

import numpy as np
import pytest

from weft_ctypes import Part, WeftError, call

NUMBERS = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "c8", "c16"]
SHAPES = [(), (0,), (3, 0, 2), (5,), (1, 4), (67, 3), (2, 3, 70), (1, 2, 1, 2, 1, 2, 1, 2)]
LARGE = 16 << 20
ADD = """weft 1
graph {
  %x: float32[n] = input("x")
  %y: float32[n] = input("y")
  %sum = add(%x, %y)
  output "sum" = %sum
}
"""
RUN = [os.environ.get("WEFT_COMMAND", "weft"), "run", "add.weft", "--out-dir=."]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "add.weft").write_text(ADD)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def load(path="a.npy"):
    part = Part()
    call("wf_npy_load", path.encode(), byref(part.array))
    return part


def saved_again():
    part = load()
    call("wf_npy_save", b"b.npy", byref(part.array))
    return np.load("b.npy")


def as_bytes(x, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, x, version)
    return stream.getvalue()


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("dtype", NUMBERS)
def test_numbers_in_every_form_go_both_ways(folder, dtype, version):
    for shape in SHAPES:
        values = np.random.default_rng(0).integers(0, 100, shape)
        x = np.asarray(values * (1 + 2j) if dtype[0] == "c" else values).astype(dtype)
        for form in [x.astype(x.dtype.newbyteorder(end), order) for end in "<>" for order in "CF"]:
            (folder / "a.npy").write_bytes(as_bytes(form, version))
            np.testing.assert_array_equal(np.from_dlpack(load()), x, strict=True)
        np.testing.assert_array_equal(saved_again(), x, strict=True)


@pytest.mark.parametrize("text", ["", "é", [], [["a", "😀€", ""], ["b\0c", "Ā", "long" * 9]]])
def test_strings_in_every_form_go_both_ways(text):
    x = np.array(text, str)
    encoded = np.array([item.encode() for item in x.flat], bytes).reshape(x.shape)
    for form in [x, x.astype(x.dtype.newbyteorder(">"), "F"), encoded, encoded.copy("F")]:
        np.save("a.npy", form)
        np.testing.assert_array_equal(saved_again(), encoded, strict=True)


@pytest.mark.parametrize(
    ("x", "name"),
    [
        (np.array([{}, 1], object), "object"),
        (np.zeros(1, np.float16), "float16"),
        (np.zeros(1, np.longdouble), "float128"),
        (np.zeros(1, "M8[ns]"), "datetime"),
        (np.zeros(1, "m8[s]"), "timedelta"),
        (np.zeros(1, "V2"), "void"),
        (np.zeros(1, [("a", "f4"), ("b", "O")]), "structured"),
        (np.zeros([1] * 9), "rank 9"),
    ],
)
def test_what_weft_lacks_is_refused_by_name(x, name):
    np.save("a.npy", x)
    with pytest.raises(WeftError, match=f"UNIMPLEMENTED.* {name} "):
        load()


def test_archives_and_pickles_are_named(folder):
    for save in [np.savez, np.savez_compressed]:
        save("a.npz", x=np.ones(2))
        with pytest.raises(WeftError, match=r"such as a \.npz"):
            load("a.npz")
    for protocol in range(2, pickle.HIGHEST_PROTOCOL + 1):
        (folder / "a.npy").write_bytes(pickle.dumps(np.ones(2), protocol))
        with pytest.raises(WeftError, match="a Python pickle"):
            load()


@pytest.mark.parametrize(("dtype", "order"), [("<u4", "C"), (">u4", "C"), ("<u4", "F")])
def test_large_files_are_read_right(dtype, order):
    x = np.arange(LARGE // 4, dtype=np.uint32).reshape(-1, 128)
    np.save("a.npy", x.astype(dtype, order))
    assert np.array_equal(np.from_dlpack(load()), x)


def test_the_command_reads_two_arrays_from_one_pipe():
    x = np.arange(100_000, dtype=np.float32)
    inputs = ["--input=x=/dev/stdin", "--input=y=/dev/stdin"]
    subprocess.run([*RUN, *inputs], input=as_bytes(x) + as_bytes(2 * x), check=True)
    assert np.array_equal(np.load("sum.npy"), 3 * x)


def test_the_command_may_replace_its_mapped_input():
    x = np.arange(LARGE // 4, dtype=np.float32)
    np.save("sum.npy", x)
    subprocess.run([*RUN, "--input=x=sum.npy", "--input=y=sum.npy"], check=True)
    assert np.array_equal(np.load("sum.npy"), 2 * x)


def test_the_command_reports_an_input_that_is_truncated_under_it(folder):
    x = np.ones(LARGE // 4, np.float32)
    np.save("x.npy", x)
    os.mkfifo("y.npy")
    command = [*RUN, "--input=x=x.npy", "--input=y=y.npy"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        # This opens once the command has loaded x.
        with (folder / "y.npy").open("wb") as pipe:
            os.truncate("x.npy", 0)
            pipe.write(as_bytes(x))
        assert process.stderr.read().startswith("DATA_LOSS: a file was truncated")
    assert process.returncode == 1
    assert not (folder / "sum.npy").exists()
