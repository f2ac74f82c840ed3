"""Time one contender on the cases that standard input lists, and print a line of JSON for each.

usage: python -m ops.worker CONTENDER SETTINGS
"""

import functools
import json
import math
import statistics
import sys
import time
import zlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from ops import weft_library
from ops.operands import make_operands
from ops.table import OPS, Case
from worker import LEAST_CALLS, Row, prepare_torch
from workloads import F, Tensor, tf, torch

SAMPLE_SIZE = 200
# A call that takes so long is timed only once after its warm-up.
SLOW_SECONDS = 0.1


def describe(result: Any) -> Row:
    """The shape, and real numbers that stand for evenly spread elements."""
    count = math.prod(result.shape)
    sample = result.take(np.linspace(0, count - 1, min(count, SAMPLE_SIZE), dtype=np.int64))
    if sample.dtype.kind in "OS":
        sample = np.array([zlib.crc32(text) for text in sample])
    elif sample.dtype.kind == "c":
        sample = np.concatenate([sample.real, sample.imag])
    if sample.dtype.kind == "f":
        sample = np.nan_to_num(sample, posinf=1e30, neginf=-1e30)
    return {"shape": list(result.shape), "sample": sample.tolist()}


def as_array(result: Tensor) -> Any:
    """The first result. Of one of TensorFlow's ragged or sparse tensors, its values."""
    if isinstance(result, weft_library.Program):
        return result.result()
    result = result[0] if isinstance(result, tuple | list) else result
    if type(result).__name__ in ("RaggedTensor", "SparseTensor"):
        return as_array(result.values)
    return np.asarray(result)


def measure(call: Callable[[], Tensor], seconds: float) -> Row:
    start = time.perf_counter()
    result = call()
    first = time.perf_counter() - start
    row = describe(as_array(result))
    del result
    times: list[float] = []
    least_calls = 1 if first > SLOW_SECONDS or not seconds else LEAST_CALLS
    deadline = time.perf_counter() + seconds
    while len(times) < least_calls or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return row | {"median_us": statistics.median(times) * 1e6}


def peer_call(peer: str, case: Case) -> Callable[[], Tensor]:
    op = OPS[case.op]
    operands: list[Tensor] = make_operands(op.operands, case)
    if peer != "numpy":
        operands = list(map(torch.from_numpy if peer == "torch" else tf.constant, operands))
    names = {"np": np, "torch": torch, "F": F, "tf": tf, "dtype": case.dtype, "axis": case.axis}
    names |= {"rows": case.shape[0], "columns": case.shape[-1]}
    form = eval(f"lambda {', '.join('xyz'[: len(operands)])}: ({getattr(op, peer)})", names)
    if peer == "tf":
        form = tf.function(form, autograph=False).get_concrete_function(*operands)
    return functools.partial(form, *operands)


def main(contender: str, settings_text: str) -> None:
    settings = SimpleNamespace(**json.loads(settings_text))
    cases = [Case(*fields) for fields in json.load(sys.stdin)]
    np.seterr(all="ignore")
    if contender == "torch":
        prepare_torch(for_training=False)
    if contender == "weft":
        weft = weft_library.load(settings.library, {case.op for case in cases})
    for case in cases:
        try:
            if contender == "weft":
                operands = make_operands(OPS[case.op].operands, case)
                program = weft_library.Program(weft, case, operands, settings)
                row = measure(program, settings.seconds)
                program.free()
            else:
                row = measure(peer_call(contender, case), settings.seconds)
        except Exception as error:  # a peer that lacks the dtype just doesn't count
            row = {"error": " ".join(str(error).split())[:120]}
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
