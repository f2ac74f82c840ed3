"""Run each case in TensorFlow and in `weft run`, and print those on which they differ.

Needs TensorFlow: `TF_ENABLE_ONEDNN_OPTS=0 python compare.py WEFT [--dtypes] [OP ...]`, since
oneDNN's kernels have edge cases of their own. With `--dtypes`, the plain case of each op runs in
every dtype for which TensorFlow has a kernel. Weft may refuse a case as UNIMPLEMENTED.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import cases
import numpy as np
import tensorflow as tf

DTYPES = """float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool complex64 complex128
    object"""
# TensorFlow's kernel for Round makes every integer 0, which is why tf.round doesn't call it.
WRONG_IN_TENSORFLOW = [("Round", "int32"), ("Round", "int64")]


def in_dtype(case, dtype):
    def convert(x):
        if not isinstance(x, np.ndarray) or x.dtype != np.float32:
            return x
        if dtype == "object":
            return x.astype("S").astype(object)
        return np.asarray(x * (1 + 0.5j) if "complex" in dtype else x).astype(dtype)

    return cases.Case(case.op, tf.nest.map_structure(convert, case.operands), case.attributes)


def in_every_dtype(case):
    if any(
        getattr(x, "dtype", None) == np.dtype("float32") for x in tf.nest.flatten(case.operands)
    ):
        for dtype in DTYPES.split():
            if (case.op, dtype) not in WRONG_IN_TENSORFLOW:
                yield in_dtype(case, dtype)


def write_graph(case, folder, has_shapes):
    """Writes the graph and its inputs, and returns the arguments of `weft run`."""
    arguments = [folder / "graph.pb", f"--out-dir={folder}", "--threads=1"]

    def as_input(array):
        name = f"input{len(arguments)}"
        np.save(folder / name, array.astype("S") if array.dtype == object else array)
        arguments.append(f"--input={name}={folder / name}.npy")
        return tf.compat.v1.placeholder(array.dtype, array.shape if has_shapes else None, name)

    with tf.Graph().as_default() as graph:
        for i, result in enumerate(case.apply(as_input)):
            tf.identity(result, f"output{i}")
            arguments.append(f"--output=output{i}")
    arguments[0].write_bytes(graph.as_graph_def().SerializeToString())
    return arguments


def agree(actual, expected):
    if expected.dtype == object:
        return np.array_equal(actual, expected.astype("S"))
    if actual.dtype != expected.dtype or actual.shape != expected.shape:
        return False
    if actual.dtype.kind == "c":
        return agree(actual.real, expected.real) and agree(actual.imag, expected.imag)
    if actual.dtype.kind == "f":
        return np.allclose(actual, expected, rtol=1e-5, atol=1e-5, equal_nan=True)
    return np.array_equal(actual, expected)


def tensorflows_answer(case):
    try:
        results = case.apply(tf.constant)
        return [np.asarray(r.numpy(), object if r.dtype == tf.string else None) for r in results]
    except (tf.errors.OpError, TypeError, ValueError) as error:
        return error


def difference(weft, case, expected, folder):
    try:
        arguments = write_graph(case, folder, has_shapes=True)
    except (TypeError, ValueError):
        try:
            arguments = write_graph(case, folder, has_shapes=False)
        except (TypeError, ValueError):
            return None  # TensorFlow cannot even write it
    run = subprocess.run([weft, "run", *arguments], capture_output=True, text=True, check=False)
    if isinstance(expected, Exception):
        return None if run.returncode == 1 else f"TensorFlow refuses it: {str(expected)[-160:]}"
    if run.returncode != 0:
        return None if "UNIMPLEMENTED" in run.stderr else run.stderr.splitlines()[0]
    for i, wanted in enumerate(expected):
        actual = np.load(folder / f"output{i}.npy")
        if not agree(actual, wanted):
            return f"result {i} is {actual.tolist()}, not {wanted.tolist()}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weft")
    parser.add_argument("--dtypes", action="store_true")
    parser.add_argument("ops", nargs="*")
    options = parser.parse_intermixed_args()
    chosen = [*cases.plain(), *cases.unusual()]
    if options.dtypes:
        chosen = [variant for case in cases.plain() for variant in in_every_dtype(case)]
    compared = different = 0
    for case in chosen:
        if options.ops and case.op not in options.ops:
            continue
        expected = tensorflows_answer(case)
        if options.dtypes and isinstance(expected, Exception):
            continue
        with tempfile.TemporaryDirectory() as folder:
            found = difference(options.weft, case, expected, Path(folder))
        compared += 1
        if found is not None:
            different += 1
            print(" ".join(f"{case}".split()), found, sep="\n    ", flush=True)
    print(f"{different} of {compared} cases differ")
    return different > 0


if __name__ == "__main__":
    sys.exit(main())
