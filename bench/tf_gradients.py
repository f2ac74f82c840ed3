"""Compare wf_gradients with TensorFlow's gradients on varied models, in float64.

Weft imports only the graph of each model's loss. An error is the greatest difference in any
gradient, as a share of that gradient's greatest element. Run it with ./dev gradients.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from training import Training, differentiate, tf_gradients, write_loss
from workloads import Array, Form, Tensor, tf

TOLERANCE = 1e-9
# Each model's function of its weights, and their shapes.
MODELS: dict[str, tuple[Form, tuple[tuple[int, ...], ...]]] = {}


def model(*shapes: tuple[int, ...]) -> Callable[[Form], Form]:
    def register(form: Form) -> Form:
        MODELS[form.__name__] = form, shapes
        return form

    return register


def normalize(x: Tensor, axes: list[int]) -> Tensor:
    mean, variance = tf.nn.moments(x, axes, keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + 1e-3)


@model((6, 5), (5, 8), (8,), (8, 4))
def dense_classifier(x: Tensor, first: Tensor, bias: Tensor, second: Tensor) -> Tensor:
    logits = tf.nn.relu(tf.nn.bias_add(x @ first, bias)) @ second
    return tf.nn.sparse_softmax_cross_entropy_with_logits([0, 3, 1, 1, 2, 0], logits)


@model((6, 5), (5, 3), (3, 5))
def autoencoder(x: Tensor, encoder: Tensor, decoder: Tensor) -> Tensor:
    code = tf.nn.elu(normalize(x @ encoder, [0]))
    logits = tf.nn.softplus(code) @ decoder
    return tf.nn.sigmoid_cross_entropy_with_logits(tf.sigmoid(x), logits)


@model((2, 9, 8, 3), (3, 3, 3, 4), (2, 2, 4, 5))
def convolutional(images: Tensor, first: Tensor, second: Tensor) -> Tensor:
    x = tf.nn.max_pool2d(tf.nn.relu(tf.nn.conv2d(images, first, 1, "SAME")), 3, 2, "SAME")
    return tf.nn.conv2d(x, second, 2, "VALID")


@model((2, 7, 7, 3), (3, 3, 3, 2), (1, 1, 6, 4))
def separable(images: Tensor, depthwise: Tensor, pointwise: Tensor) -> Tensor:
    x = tf.nn.relu6(tf.nn.depthwise_conv2d(images, depthwise, [1, 2, 2, 1], "SAME"))
    return tf.nn.avg_pool2d(tf.nn.conv2d(x, pointwise, 1, "VALID"), 3, 1, "SAME")


@model((2, 5, 6), (3, 6, 2, 3), (2, 3, 6))
def attention(x: Tensor, projections: Tensor, joining: Tensor) -> Tensor:
    q, k, v = tf.unstack(tf.einsum("btd,pdhe->pbhte", x, projections * 0.3))
    is_visible = np.tril(np.ones((5, 5), bool))
    scores = tf.where(is_visible, tf.matmul(q, k, transpose_b=True), np.float64(-1e9))
    attended = tf.einsum("bhte,hed->btd", tf.nn.softmax(scores) @ v, joining)
    return tf.nn.gelu(normalize(x + attended, [-1]))


@model((7, 3, 4), (9, 20))
def lstm_by_scan(steps: Tensor, matrix: Tensor) -> Tensor:
    def cell(state: Tensor, x: Tensor) -> Tensor:
        admit, forget, emit, new = tf.split(tf.concat([x, state[0]], 1) @ matrix, 4, 1)
        memory = tf.sigmoid(forget) * state[1] + tf.sigmoid(admit) * tf.tanh(new)
        return tf.sigmoid(emit) * tf.tanh(memory), memory

    zeros = tf.zeros((3, 5), tf.float64)
    return tf.scan(cell, steps, (zeros, zeros))[0]


@model((10, 4), (10, 4))
def skip_gram(words: Tensor, contexts: Tensor) -> Tensor:
    centers = tf.gather(words, [1, 7, 1, 3])
    others = tf.gather(contexts, [[0, 2, 2], [9, 1, 0], [4, 4, 4], [5, 6, 7]])
    return tf.nn.log_softmax(tf.einsum("bd,bkd->bk", centers, others))


@model((5, 3), (3, 3))
def message_passing(nodes: Tensor, matrix: Tensor) -> Tensor:
    messages = tf.tanh(tf.gather(nodes, [0, 1, 1, 2, 4, 3, 0]) @ matrix)
    totals = tf.math.unsorted_segment_sum(messages, [3, 0, 2, 2, 0, 1, 4], 5)
    return totals + tf.math.segment_max(messages, [0, 0, 1, 2, 2, 3, 4])


@model((6, 2), (6, 1), ())
def gaussian_process(points: Tensor, targets: Tensor, scale: Tensor) -> Tensor:
    distances = tf.reduce_sum(tf.math.squared_difference(points[:, None], points[None]), -1)
    factor = tf.linalg.cholesky(tf.exp(-distances * tf.exp(scale)) + 0.1 * np.eye(6))
    whitened = tf.linalg.triangular_solve(factor, targets)
    return tf.reduce_sum(whitened**2) / 2 + tf.reduce_sum(tf.math.log(tf.linalg.diag_part(factor)))


@model((2, 12, 12), (2, 12, 3))
def linear_systems(matrices: Tensor, sides: Tensor) -> Tensor:
    matrices = matrices * 0.1 + np.eye(12)
    scales = tf.linalg.det(matrices) + tf.linalg.trace(tf.linalg.inv(matrices))
    return tf.linalg.solve(matrices, sides) * scales[:, None, None]


@model((3, 16), (16,), (16,))
def fourier_filter(signals: Tensor, gain: Tensor, phase: Tensor) -> Tensor:
    spectrum = tf.signal.fft(tf.complex(signals, tf.zeros_like(signals)))
    return tf.abs(tf.signal.ifft(spectrum * tf.complex(gain, phase)))


@model((2, 6, 8), (6, 8))
def diffraction(phases: Tensor, aperture: Tensor) -> Tensor:
    field = tf.exp(tf.complex(aperture * tf.ones_like(phases), phases))
    field = tf.signal.fft(tf.transpose(tf.signal.fft(field), [0, 2, 1]))
    return tf.math.log1p(tf.math.real(field * tf.math.conj(field))) + tf.math.angle(field)


@model((5, 4), (3, 4))
def mixture_by_map(points: Tensor, centers: Tensor) -> Tensor:
    return tf.map_fn(lambda x: tf.reduce_logsumexp(-tf.norm(centers - x, axis=1)), points)


@model((8, 3), (3, 3), (3, 3))
def experts_by_cond(rows: Tensor, first: Tensor, second: Tensor) -> Tensor:
    def route(x: Tensor) -> Tensor:
        return tf.cond(
            x[0] > 0,
            lambda: tf.sqrt(x[0]) * tf.linalg.matvec(first, x),
            lambda: tf.sin(tf.linalg.matvec(second, x)),
        )

    return tf.cond(tf.reduce_max(rows) > 0, lambda: tf.map_fn(route, rows), lambda: -rows)


@model((4, 4), (4,))
def fixed_point_by_while(matrix: Tensor, bias: Tensor) -> Tensor:
    def advance(x: Tensor, _before: Tensor) -> Tensor:
        return tf.tanh(0.2 * tf.linalg.matvec(matrix, x) + bias), x

    return tf.while_loop(
        lambda x, before: tf.reduce_max(tf.abs(x - before)) > 1e-6, advance, (bias, bias + 1)
    )[0]


@model((9, 3), (3,))
def ragged_attention(values: Tensor, query: Tensor) -> Tensor:
    rows = tf.RaggedTensor.from_row_lengths(values, [2, 4, 3])
    weights = tf.exp(tf.reduce_sum(rows * query, 2))
    pooled = tf.reduce_sum(rows * tf.expand_dims(weights, 2), 1)
    return pooled / tf.reduce_sum(weights, 1)[:, None] + tf.reduce_max(rows.to_tensor(), 1)


@model((5,), (4, 3))
def sparse_regression(values: Tensor, matrix: Tensor) -> Tensor:
    features = tf.SparseTensor([[0, 1], [0, 3], [1, 0], [2, 1], [2, 2]], values, [3, 4])
    return tf.sigmoid(tf.sparse.sparse_dense_matmul(features, matrix))


@model((4, 9))
def ranking(scores: Tensor) -> Tensor:
    best = tf.math.top_k(scores, 3).values
    return tf.cumsum(best, 1, reverse=True) * tf.sort(scores)[:, 1:7:2]


@model((5, 6), (6,))
def survival(features: Tensor, scales: Tensor) -> Tensor:
    alive = tf.math.cumprod(tf.sigmoid(features * scales), 1, exclusive=True)
    chosen = tf.boolean_mask(alive, features > 0)
    return tf.reduce_prod(alive + 0.5, 0) * tf.reduce_mean(tf.math.erf(chosen))


@model((5, 6), (2, 6))
def stencil(grid: Tensor, sources: Tensor) -> Tensor:
    padded = tf.pad(tf.tensor_scatter_nd_update(grid, [[3], [1]], sources), [[1, 1], [1, 1]])
    smooth = padded[2:, 1:-1] + padded[:-2, 1:-1] + tf.reverse(padded[1:-1, 2:], [1])
    return tf.tile(tf.transpose(smooth), [1, 2]) ** 2


@model((6,))
def ties_and_kinks(x: Tensor) -> Tensor:
    """Its values are exactly -1, 0 and 1, with the gradient of x."""
    x = x - tf.stop_gradient(x) + np.array([-1.0, 0, 1, 1, 0, -1])
    kinks = [tf.abs(x), tf.nn.relu(x), tf.nn.relu6(6 * x), tf.nn.leaky_relu(x, 0.25), tf.nn.elu(x)]
    ties = [tf.maximum(x, x[::-1]), tf.minimum(x, 0), tf.clip_by_value(x, -1, 0)]
    return tf.stack([*kinks, *ties, tf.nn.softplus(x)]) + tf.reduce_max(x) + 2 * tf.reduce_min(x)


def as_loss(form: Form) -> Form:
    """Gives each element of the result a weight of its own, so that no mistakes cancel."""

    def loss(*weights: Tensor) -> Tensor:
        result = tf.reshape(form(*weights), [-1])
        return tf.reduce_sum(result * tf.cos(tf.cast(tf.range(tf.size(result)), tf.float64)))

    return loss


def error_of(got: Array, want: Array) -> float:
    return float(np.abs(got - want).max() / np.abs(want).max()) if got.shape == want.shape else 1


def compare(weft: str, name: str, folder: Path) -> bool:
    form, shapes = MODELS[name]
    rng = np.random.default_rng(0)
    weights = [np.asarray(rng.standard_normal(shape)) for shape in shapes]
    work = Training([], {"tf": as_loss(form)}, weights, method="gradients")
    folder.mkdir(parents=True, exist_ok=True)
    write_loss(work, folder, dynamic=False)
    want = tf_gradients(work.forms["tf"], [], [tf.constant(weight) for weight in weights])
    done = subprocess.run(differentiate(weft, folder), capture_output=True, text=True)
    if done.returncode != 0:
        print(f"{name:24}FAILED: {done.stderr.strip() or done.returncode}")
        return False
    errors = [error_of(np.load(folder / f"y{n}.npy"), part.numpy()) for n, part in enumerate(want)]
    is_right = all(error <= TOLERANCE for error in errors)
    print(f"{name:24}{np.max(errors):.1e}{'' if is_right else '  WRONG'}")
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="names of models (default: all)")
    parser.add_argument("--weft", required=True, help="the weft program")
    parser.add_argument("--keep", help="folder in which to leave the graphs and the weights")
    arguments = parser.parse_args()
    if unknown := set(arguments.only) - set(MODELS):
        parser.error(f"no such model: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(arguments.keep or scratch)
        right = [compare(arguments.weft, name, root / name) for name in arguments.only or MODELS]
    print(f"{sum(right)} of {len(right)} models agree with TensorFlow")
    return 0 if all(right) else 1


if __name__ == "__main__":
    sys.exit(main())
