"""Runs the C form of each operation through libweft.so."""

import ctypes
import itertools
import math
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from ctypes import byref, c_char, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from ops.table import OPS, Case
from workloads import Array

# In the order of wf_dtype.
DTYPES = [
    *("", "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float32", "float64", "complex64", "complex128", "string"),
]
MOST_OUTPUTS = 8

PRELUDE = """
#include <weft/weft.h>

// Computes a further result, and returns the one that is compared.
static wf_tensor *also(wf_tensor *first, const char *name, wf_tensor *other) {
    wf_output(name, other);
    return first;
}
static wf_tensor *both(wf_values_and_indices pair) {
    return also(pair.values, "indices", pair.indices);
}
wf_program *compile(wf_graph *g, const char *cpu, wf_error *error) {
    return wf_compile(g, &(wf_compile_options){.cpu = cpu}, error);
}
char *dump(wf_graph *g, const char *cpu, const char *stage) {
    wf_compile_options options = {.cpu = cpu};
    return stage ? wf_dump(g, stage, &options, NULL) : wf_dump_report(g, &options, NULL);
}
wf_status run(wf_program *program, wf_array *inputs, wf_array *outputs, int threads,
              wf_error *error) {
    const wf_model *model = wf_program_model(program);
    size_t count = wf_model_output_count(model);
    for (size_t i = 0; i < count; i++) wf_array_release(&outputs[i]);
    return wf_run(program, inputs, wf_model_input_count(model), outputs, count,
                  &(wf_run_options){.threads = threads}, error);
}
"""
BUILDER = """
void build_{name}(wf_graph *g, wf_tensor *x, wf_tensor *y, wf_tensor *z, wf_dtype dtype, int axis,
                  int64_t rows, int64_t columns) {{
    wf_output("result", {expression});
}}
"""


class CArray(ctypes.Structure):
    _fields_ = (
        ("dtype", c_int),
        ("padding", c_int),
        ("rank", c_int),
        ("sizes", c_int64 * 8),
        ("data", c_void_p),
        ("capacity", c_size_t),
        ("owner", c_void_p),
        ("offsets", c_void_p),
        ("offset_capacity", c_size_t),
    )


class CError(ctypes.Structure):
    _fields_ = (("code", c_int), ("message", c_char * 1024), ("rest", c_char * 576))


class CPort(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("rest", c_int64 * 12))


def load(library: str, names: Iterable[str]) -> ctypes.CDLL:
    """A library with the builders of these operations, through which Weft's functions show too."""
    builders = (BUILDER.format(name=name, expression=OPS[name].weft) for name in sorted(names))
    include = Path(__file__).resolve().parents[2] / "include"
    with tempfile.TemporaryDirectory() as scratch:
        source, built = Path(scratch, "builders.c"), Path(scratch, "builders.so")
        source.write_text(PRELUDE + "".join(builders))
        flags = ["-shared", "-fPIC", f"-I{include}", f"-Wl,-rpath,{Path(library).parent}"]
        subprocess.run(["cc", *flags, source, library, "-o", built], check=True)
        loaded = ctypes.CDLL(str(built))
    for name in ("wf_graph_new", "wf_input", "wf_program_model", "compile"):
        getattr(loaded, name).restype = c_void_p
    loaded.dump.restype = c_char_p
    loaded.wf_model_output.restype = CPort
    return loaded


def wrap(array: Array, keep: list[Array]) -> CArray:
    """`keep` gets the arrays that the result points into."""
    wrapped = CArray(rank=array.ndim, sizes=(c_int64 * 8)(*array.shape))
    if array.dtype.kind == "S":
        lengths = np.char.str_len(array).ravel()
        offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
        padded = array.reshape(-1, 1).view(np.uint8)
        array = padded[np.arange(padded.shape[1]) < lengths[:, None]]
        wrapped.dtype = DTYPES.index("string")
        wrapped.offsets, wrapped.offset_capacity = offsets.ctypes.data, len(offsets)
        keep.append(offsets)
    else:
        wrapped.dtype = DTYPES.index(array.dtype.name)
    wrapped.data, wrapped.capacity = array.ctypes.data, array.nbytes
    keep.append(array)
    return wrapped


def view(address: int | None, dtype: str, count: int) -> Array:
    size = count * np.dtype(dtype).itemsize
    memory = memoryview((c_char * size).from_address(address) if address else b"")
    return np.frombuffer(memory, dtype, count)


class Strings:
    """The elements of an array of strings, which are read only when they are asked for."""

    def __init__(self, array: CArray) -> None:
        self.shape = tuple(array.sizes[: array.rank])
        self._offsets = view(array.offsets, "int64", math.prod(self.shape) + 1)
        self._bytes = view(array.data, "uint8", int(self._offsets[-1]))

    def take(self, positions: Array) -> Array:
        ends = zip(self._offsets[positions], self._offsets[positions + 1], strict=True)
        return np.array([self._bytes[start:end].tobytes() for start, end in ends], object)


class Program:
    def __init__(self, weft: ctypes.CDLL, case: Case, operands: list[Array], settings: Any) -> None:
        self._weft, self._error = weft, CError()
        self._kept: list[Array] = []
        inputs = (CArray * len(operands))(*(wrap(operand, self._kept) for operand in operands))
        self._outputs = (CArray * MOST_OUTPUTS)()
        graph = c_void_p(weft.wf_graph_new())
        tensors = [c_void_p()] * 3
        for index, array in enumerate(inputs):
            sizes = list(map(str, array.sizes[: array.rank]))
            if settings.dynamic and sizes[:1] == [str(case.shape[0])]:
                sizes[0] = "rows"
            name, text = "xyz"[index].encode(), ", ".join(sizes).encode()
            tensors[index] = c_void_p(weft.wf_input(graph, name, array.dtype, text))
        ends = c_int64(case.shape[0]), c_int64(case.shape[-1])
        getattr(weft, f"build_{case.op}")(
            graph, *tensors, DTYPES.index(case.dtype), case.axis, *ends
        )
        cpu = settings.cpu.encode()
        if settings.dump:
            stage = None if settings.dump == "report" else settings.dump.encode()
            print(
                f"== {case.name()}\n{(weft.dump(graph, cpu, stage) or b'').decode()}",
                file=sys.stderr,
            )
        self._program = c_void_p(weft.compile(graph, cpu, byref(self._error)))
        weft.wf_graph_free(graph)
        self._check(not self._program)
        self._arguments = (
            self._program,
            inputs,
            self._outputs,
            settings.threads,
            byref(self._error),
        )

    def _check(self, failed: bool) -> None:
        if failed:
            raise RuntimeError(self._error.message.decode())

    def __call__(self) -> "Program":
        self._check(self._weft.run(*self._arguments))
        return self

    def result(self) -> Array | Strings:
        """The output that is compared. Of a ragged or a sparse one, its values."""
        model = c_void_p(self._weft.wf_program_model(self._program))
        names = (self._weft.wf_model_output(model, c_size_t(i)).name for i in itertools.count())
        array = self._outputs[next(i for i, name in enumerate(names) if name.startswith(b"result"))]
        if DTYPES[array.dtype] == "string":
            return Strings(array)
        shape = array.sizes[: array.rank]
        return view(array.data, DTYPES[array.dtype], math.prod(shape)).reshape(shape)

    def free(self) -> None:
        for output in self._outputs:
            self._weft.wf_array_release(byref(output))
        self._weft.wf_program_free(self._program)
