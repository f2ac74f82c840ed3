"""Time one family of peers on some workloads. compare.py starts this once for each family.

usage: worker.py FAMILY FOLDER SEED DYNAMIC EXTRA_FILE NAME...

Prints a line of JSON for each workload and peer. The tf family also writes each workload's graph,
inputs and expected outputs under FOLDER.
"""

import ctypes
import json
import runpy
import statistics
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import applications  # noqa: F401 (it registers workloads)
import fields  # noqa: F401 (it registers workloads)
import further_fields  # noqa: F401 (it registers workloads)
import training
from workloads import TOLERANCE, WORKLOADS, Array, Form, Tensor, Work, arrow, jax, tf, torch

Row = dict[str, Any]
# Each peer's name, and a call that runs the workload once.
Peers = Iterator[tuple[str, Callable[[], Tensor]]]

MEASURED_SECONDS = 0.4
LEAST_CALLS = 3


def build(name: str, seed: int) -> Work:
    """Seed 0 gives the listed sizes. Any other moves each size by up to 30%."""
    factors = np.random.default_rng([seed, zlib.crc32(name.encode())])

    def vary(size: int) -> int:
        return size if seed == 0 else int(size * factors.uniform(0.7, 1.3))

    return WORKLOADS[name].make(np.random.default_rng(seed), vary)


def measure(call: Callable[[], Tensor], checked_call: int = 1) -> tuple[list[Array], Row]:
    """A copy of the result of call number `checked_call`, and the times."""
    start = time.perf_counter()
    result = call()
    first = time.perf_counter() - start
    for _ in range(checked_call - 1):
        result = call()
    arrays = [array.copy() for array in as_arrays(result)]
    del result
    call()
    times: list[float] = []
    deadline = time.perf_counter() + MEASURED_SECONDS
    while len(times) < LEAST_CALLS or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return arrays, {"median_us": statistics.median(times) * 1e6, "first_ms": first * 1e3}


def as_arrays(result: Tensor) -> list[Array]:
    return [np.asarray(part) for part in (result if isinstance(result, tuple | list) else [result])]


def share_that_differs(got: Array, want: Array, tolerance: float) -> float:
    if want.dtype.kind in "fc":
        typical = float(np.sqrt(np.mean(np.abs(want) ** 2)))
        return 1 - float(np.isclose(got, want, tolerance, tolerance / 10 * typical).mean())
    return float(np.mean(got != want))


def agrees(
    got: list[Array], want: list[Array], mismatch: float, tolerance: float = TOLERANCE
) -> bool:
    return len(got) == len(want) and all(
        mine.shape == theirs.shape and share_that_differs(mine, theirs, tolerance) <= mismatch
        for mine, theirs in zip(got, want, strict=True)
    )


def expected(folder: Path) -> list[Array]:
    return [np.load(path) for path in sorted(folder.glob("expected_*.npy"))]


def save_expected(work: Work, folder: Path, arrays: list[Array]) -> None:
    for index, y in enumerate(arrays):
        np.save(folder / f"expected_{index}.npy", y)
    (folder / "mismatch").write_text(f"{work.mismatch} {work.tolerance}")


def with_tf_weights(work: Work) -> Form:
    return lambda *inputs: work.forms["tf"](*inputs, *map(tf.constant, work.weights))


def graph_of(work: Work, dynamic: bool) -> bytes:
    with tf.Graph().as_default() as graph:
        feeds = []
        for index, x in enumerate(work.inputs):
            shape = (None, *x.shape[1:]) if dynamic and index in work.batched else x.shape
            feeds.append(tf.compat.v1.placeholder(tf.as_dtype(x.dtype), shape, f"x{index}"))
        for index, y in enumerate(tf.nest.flatten(with_tf_weights(work)(*feeds))):
            tf.identity(y, f"y{index}")
    return bytes(graph.as_graph_def().SerializeToString())


def export(work: Work, folder: Path, dynamic: bool) -> None:
    for index, x in enumerate(work.inputs):
        np.save(folder / f"x{index}.npy", x)
    (folder / "graph.pb").write_bytes(graph_of(work, dynamic))
    (folder / "dynamic.pb").write_bytes(graph_of(work, True))  # for interfaces.py
    function = with_tf_weights(work)
    save_expected(work, folder, as_arrays(tf.function(function)(*map(tf.constant, work.inputs))))


def tf_peers(work: Work, _family: str) -> Peers:
    inputs = [tf.constant(x) for x in work.inputs]
    plain = tf.function(with_tf_weights(work), jit_compile=False).get_concrete_function(*inputs)
    yield "tf", lambda: plain(*inputs)
    compiled = tf.function(with_tf_weights(work), jit_compile=True).get_concrete_function(*inputs)
    yield "tf-xla", lambda: compiled(*inputs)


def jax_peers(work: Work, family: str) -> Peers:
    jax.config.update("jax_enable_x64", any(x.dtype == np.float64 for x in work.inputs))
    inputs, weights = jax.device_put((work.inputs, work.weights))
    compiled = jax.jit(lambda *arguments: work.forms[family](*arguments, *weights))
    yield "jax", lambda: jax.block_until_ready(compiled(*inputs))


def prepare_torch(for_training: bool) -> None:
    torch.set_grad_enabled(for_training)
    # This build links SLEEF separately. Unless it is loaded, Inductor quietly emits scalar code.
    ctypes.CDLL(f"{sys.prefix}/lib/libsleef.so", ctypes.RTLD_GLOBAL)


def torch_peers(work: Work, family: str) -> Peers:
    prepare_torch(for_training=False)
    form = work.forms[family]
    inputs = [torch.from_numpy(x) for x in work.inputs]
    weights = [torch.from_numpy(weight) for weight in work.weights]

    # Inductor treats weights as constants only if they are a module's parameters.
    class Model(torch.nn.Module):  # type: ignore[misc, name-defined]
        def __init__(self) -> None:
            super().__init__()
            self.weights = torch.nn.ParameterList(
                torch.nn.Parameter(weight, requires_grad=False) for weight in weights
            )

        def forward(self, *arguments: Tensor) -> Tensor:
            return form(*arguments, *self.weights)

    yield "torch", lambda: form(*inputs, *weights)
    torch.compiler.reset()
    compiled = torch.compile(Model().eval(), dynamic=False)
    yield "inductor", lambda: compiled(*inputs)


def arrow_peers(work: Work, family: str) -> Peers:
    inputs = [arrow.array(x) for x in work.inputs]
    yield family, lambda: work.forms[family](*inputs)


def eager_peers(work: Work, family: str) -> Peers:
    form = work.forms[family]
    yield family, lambda: form(*work.inputs, *work.weights)


PEERS_OF = {"tf": tf_peers, "jax": jax_peers, "torch": torch_peers, "arrow": arrow_peers}


def training_peers(work: training.Training, family: str) -> Peers:
    if family == "torch":
        prepare_torch(for_training=True)
    elif family == "jax":
        jax.config.update("jax_enable_x64", False)
    return ((peer, start(work)) for peer, start in training.starters(work, family))


def peers_of(work: Work, family: str, folder: Path, dynamic: bool) -> Peers:
    """The tf family also writes the files that Weft needs, and the expected results."""
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(work, training.Training):
        if family == "tf":
            training.write_loss(work, folder, dynamic)
            save_expected(work, folder, work.outcome(as_arrays(training.tf_results(work))))
        return training_peers(work, family)
    if family not in work.forms:
        return iter([])
    if family == "tf":
        export(work, folder, dynamic)
    return PEERS_OF.get(family, eager_peers)(work, family)


def main(family: str, root: str, seed: str, dynamic: str, extra: str, *names: str) -> None:
    if extra:
        runpy.run_path(extra)
    for name in names:
        if WORKLOADS[name].only_in not in (None, family):
            continue
        work, folder = build(name, int(seed)), Path(root) / name
        for peer, call in peers_of(work, family, folder, dynamic == "True"):
            try:
                results, row = measure(call, work.checked_call)
                got = work.outcome(results)
                row["correct"] = agrees(got, expected(folder), work.mismatch, work.tolerance)
            except Exception as error:  # a peer that cannot run the workload just doesn't count
                row = {"error": type(error).__name__}
            print(json.dumps({"workload": name, "peer": peer, **row}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
