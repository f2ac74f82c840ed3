"""Weft's arrays from Python, through ctypes. It works with any library that speaks DLPack or Arrow.

Python hands their structs over in capsules. Whoever takes a DLPack tensor renames its capsule, and
whoever takes an Arrow array marks the struct as released, so that neither is released twice.
"""

import ctypes
import os
from collections.abc import Sequence
from ctypes import byref, c_bool, c_char, c_char_p, c_int, c_int64, c_size_t, c_void_p
from typing import Any

lib = ctypes.CDLL(os.environ.get("WEFT_LIBRARY", "libweft.so"))

VERSIONED, LEGACY = b"dltensor_versioned", b"dltensor"
# A capsule keeps a pointer to its name, so the names live here.
USED = {VERSIONED: b"used_dltensor_versioned", LEGACY: b"used_dltensor"}
SUFFIX = {VERSIONED: "", LEGACY: "_legacy"}


def python_function(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


new_capsule = python_function("PyCapsule_New", ctypes.py_object, c_void_p, c_char_p, c_void_p)
capsule_name = python_function("PyCapsule_GetName", c_char_p, ctypes.py_object)
rename_capsule = python_function("PyCapsule_SetName", c_int, ctypes.py_object, c_char_p)
capsule_pointer = python_function("PyCapsule_GetPointer", c_void_p, ctypes.py_object, c_char_p)


def inside(capsule: object) -> c_void_p:
    return c_void_p(capsule_pointer(capsule, capsule_name(capsule)))


class WeftError(Exception):
    pass


class Error(ctypes.Structure):
    _fields_ = (
        ("code", c_int),
        ("message", c_char * 1024),
        ("op", c_char * 64),
        ("node", c_char * 512),
    )


def call(name: str, *arguments: Any, result: Any = c_int) -> Any:
    """Calls a function whose last parameter is a wf_error."""
    error, function = Error(), lib[name]
    function.restype = result
    value = function(*arguments, byref(error))
    if error.code != 0:
        raise WeftError(error.message.decode())
    return value


class Shape(ctypes.Structure):
    _fields_ = (("rank", c_int), ("sizes", c_int64 * 8))


class Array(ctypes.Structure):
    _fields_ = (
        ("dtype", c_int),
        ("shape", Shape),
        ("data", c_void_p),
        ("capacity", c_size_t),
        ("owner", c_void_p),
        ("offsets", c_void_p),
        ("offset_capacity", c_size_t),
    )


class Part:
    """A wf_array that is released with this object. An export takes it, and leaves it zeroed."""

    def __init__(self, array: Array | None = None) -> None:
        self.array = Array() if array is None else Array.from_buffer_copy(array)
        self.capsule: object = None

    def __del__(self) -> None:
        if self.capsule is not None and capsule_name(self.capsule) in USED:
            take_capsule(self.capsule)  # which its consumer refused
        lib.wf_array_release(byref(self.array))

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if copy or stream is not None or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a part can only be moved, on the CPU: copy the result instead")
        name = VERSIONED if max_version is not None and max_version[0] >= 1 else LEGACY
        tensor = c_void_p()
        call("wf_dlpack_export" + SUFFIX[name], byref(self.array), byref(tensor))
        self.capsule = new_capsule(tensor, name, None)
        return self.capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0)  # the CPU


def take_capsule(capsule: object) -> Part:
    name, tensor, part = capsule_name(capsule), inside(capsule), Part()
    rename_capsule(capsule, USED[name])
    call("wf_dlpack_import" + SUFFIX[name], tensor, byref(part.array))
    return part


def from_dlpack(value: Any) -> Part:
    return take_capsule(value.__dlpack__(max_version=(1, 0)))


def as_output(value: Any) -> Part:
    """A run writes this into the memory of `value`, which the caller keeps alive."""
    capsule, part = value.__dlpack__(max_version=(1, 0)), Part()
    call("wf_dlpack_wrap" + SUFFIX[capsule_name(capsule)], inside(capsule), byref(part.array))
    return part


def from_arrow(value: Any, part_count: int = 1) -> list[Part]:
    schema, array = value.__arrow_c_array__()
    arrays = (Array * part_count)()
    call("wf_arrow_import", inside(schema), inside(array), arrays, c_size_t(part_count))
    return [Part(array) for array in arrays]


def call_on(parts: Sequence[Part], name: str, before: Sequence[Any], after: Sequence[Any]) -> None:
    """Calls a function that takes the parts as a list, and may change them."""
    arrays = (Array * len(parts))(*(part.array for part in parts))
    try:
        call(name, *before, arrays, c_size_t(len(parts)), *after)
    finally:
        for part, array in zip(parts, arrays, strict=True):
            part.array = Array.from_buffer_copy(array)


Release = ctypes.CFUNCTYPE(None, c_void_p)


class ArrowSchema(ctypes.Structure):
    _fields_ = (("type", c_int64 * 7), ("release", Release), ("private_data", c_void_p))


class ArrowArray(ctypes.Structure):
    _fields_ = (("data", c_int64 * 8), ("release", Release), ("private_data", c_void_p))


class Column:
    """Takes the parts, for one consumer such as pyarrow.array()."""

    def __init__(self, parts: Sequence[Part], utf8: bool = False) -> None:
        self.structs = (ArrowSchema(), ArrowArray())
        call_on(parts, "wf_arrow_export", [], [*map(byref, self.structs), byref(c_bool(utf8))])

    def __del__(self) -> None:
        for struct in self.structs:
            if struct.release:
                struct.release(byref(struct))

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        schema, array = map(byref, self.structs)
        return new_capsule(schema, b"arrow_schema", None), new_capsule(array, b"arrow_array", None)


def build(name: str, *arguments: Any) -> c_void_p:
    """Calls a function that returns a graph or a tensor. Its errors show when compiling."""
    function = lib[name]
    function.restype = c_void_p
    return c_void_p(function(*arguments))


class Program:
    """Compiles a graph, and frees it."""

    def __init__(self, graph: c_void_p) -> None:
        self.pointer = c_void_p()
        try:
            self.pointer.value = call("wf_compile", graph, None, result=c_void_p)
        finally:
            lib.wf_graph_free(graph)

    def __del__(self) -> None:
        lib.wf_program_free(self.pointer)

    def run(self, inputs: Sequence[Part], outputs: Sequence[Part]) -> None:
        arrays = (Array * len(inputs))(*(part.array for part in inputs))
        call_on(outputs, "wf_run", [self.pointer, arrays, c_size_t(len(inputs))], [None])
