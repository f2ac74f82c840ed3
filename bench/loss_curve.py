"""Check that the loss of the classifier in examples/ follows the same curve as in JAX.

Both start from the same weights and see the same batches. Run it with ./dev gradients.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from training import jax_loss
from workloads import Array, Tensor, dense_layers, jax, jnp

STEPS = 1000
RATE = 0.01  # as in classifier_model.h
# As a share of the loss at that step. Both round in float32, and each step inherits the last's.
TOLERANCE = 0.01


def losses_in_jax(weights: list[Array], points: Array, labels: Array) -> Array:
    from jax.example_libraries.optimizers import adam

    start, update, weights_of = adam(RATE)

    def step(state: Tensor, batch: Tensor) -> Tensor:
        index, x, y = batch
        loss, gradients = jax.value_and_grad(lambda w: jax_loss(dense_layers(jnp.tanh, x, *w), y))(
            weights_of(state)
        )
        return update(index, gradients, state), loss

    return np.asarray(jax.lax.scan(step, start(weights), (np.arange(STEPS), points, labels))[1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", required=True, help="the weft program")
    program = Path(parser.parse_args().weft).resolve().parent / "bench/long_training"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([program, str(STEPS), "--record"], cwd=folder, check=True)
        arrays = {path.stem: np.load(path) for path in Path(folder).iterdir()}
    weights = [arrays[f"{kind}{layer}"] for layer in range(3) for kind in ("matrix", "bias")]
    got, want = arrays["losses"], losses_in_jax(weights, arrays["points"], arrays["labels"])
    print(f"{'step':>6}{'weft':>12}{'jax':>12}")
    for step in 1, 3, 10, 30, 100, 300, STEPS:
        print(f"{step:6}{got[step - 1]:12.7f}{want[step - 1]:12.7f}")
    worst = np.max(np.abs(got - want) / want)
    print(f"at the worst of {STEPS} steps, the losses differ by {worst:.1e} of JAX's")
    return 0 if worst <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
