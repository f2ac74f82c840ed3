"""The workloads, each written the way that a skilled user of each peer would write it.

A workload takes a random generator and a function `n` that varies a size, and returns a Work. Its
"tf" form is the definition: Weft runs that graph, and every result is checked against it.
"""

import importlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import numpy.typing as npt
from numpy.random import Generator

Array = npt.NDArray[Any]
Tensor = Any  # of whichever peer is running
Form = Callable[..., Tensor]
Vary = Callable[[int], int]


class Peer:
    """A module that is imported at its first use, as each process has only one of the peers."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        value = getattr(importlib.import_module(self._name), attribute)
        setattr(self, attribute, value)
        return value


tf = Peer("tensorflow")
jax = Peer("jax")
jnp = Peer("jax.numpy")
torch = Peer("torch")
F = Peer("torch.nn.functional")
numexpr = Peer("numexpr")
arrow = Peer("pyarrow")
arrow_compute = Peer("pyarrow.compute")
scipy_sparse = Peer("scipy.sparse")
models = Peer("models")
f32 = np.float32
TOLERANCE = 1e-3


@dataclass
class Work:
    inputs: list[Array]  # passed at every call
    forms: dict[str, Form]  # for each family of peers, function(*inputs, *weights)
    weights: list[Array] = field(default_factory=list)  # constants, known when compiling
    batched: tuple[int, ...] = (0,)  # the inputs whose first size --dynamic leaves unknown
    mismatch: float = 0.0  # the share of elements that may differ: near ties, or random draws
    tolerance: float = TOLERANCE  # the relative error at which an element differs
    checked_call: int = 1  # the call whose result is compared

    def outcome(self, results: list[Array]) -> list[Array]:
        """What is compared."""
        return results


Maker = Callable[[Generator, Vary], Work]


@dataclass
class Workload:
    group: str
    make: Maker
    only_in: str | None  # the one family of peers that is able to call `make`


WORKLOADS: dict[str, Workload] = {}


def workload(group: str, only_in: str | None = None) -> Callable[[Maker], Maker]:
    def register(make: Maker) -> Maker:
        WORKLOADS[make.__name__] = Workload(group, make, only_in)
        return make

    return register


def normal(rng: Generator, *shape: int, scale: float = 1.0) -> Array:
    return (rng.standard_normal(shape) * scale).astype(f32)


def same_everywhere(formula: Form) -> dict[str, Form]:
    """The forms of a formula whose first argument is the peer's module of math functions."""
    return {
        "tf": lambda *arguments: formula(tf.math, *arguments),
        "jax": lambda *arguments: formula(jnp, *arguments),
        "torch": lambda *arguments: formula(torch, *arguments),
        "numpy": lambda *arguments: formula(np, *arguments),
    }


def softmax_forms() -> dict[str, Form]:
    return {
        "tf": lambda x: tf.nn.softmax(x),
        "jax": lambda x: jax.nn.softmax(x),
        "torch": lambda x: torch.softmax(x, -1),
    }


@workload("elementwise")
def polynomial(rng: Generator, n: Vary) -> Work:
    size = n(16_000_000)
    forms = same_everywhere(lambda m, a, b, c: a * b + c * a - 2.5 * b)
    forms["numexpr"] = lambda a, b, c: numexpr.evaluate(
        "a*b + c*a - k*b", local_dict={"a": a, "b": b, "c": c, "k": f32(2.5)}
    )
    return Work([normal(rng, size) for _ in range(3)], forms, batched=(0, 1, 2))


@workload("elementwise")
def gelu(rng: Generator, n: Vary) -> Work:
    def formula(m: Peer, x: Tensor) -> Tensor:
        return 0.5 * x * (1 + m.tanh(0.7978846 * (x + 0.044715 * x * x * x)))

    return Work([normal(rng, n(1_000_000))], same_everywhere(formula))


@workload("elementwise")
def black_scholes(rng: Generator, n: Vary) -> Work:
    def price(m: Peer, erf: Form, spot: Tensor, strike: Tensor, years: Tensor) -> Tensor:
        def cdf(d: Tensor) -> Tensor:
            return 0.5 + 0.5 * erf(d * 0.70710678)

        volatility = 0.3 * m.sqrt(years)
        d1 = (m.log(spot / strike) + 0.065 * years) / volatility
        return spot * cdf(d1) - strike * m.exp(-0.02 * years) * cdf(d1 - volatility)

    size = n(1_000_000)
    ranges = ((5, 30), (1, 100), (0.25, 10))
    forms: dict[str, Form] = {
        "tf": lambda *arguments: price(tf.math, tf.math.erf, *arguments),
        "jax": lambda *arguments: price(jnp, jax.lax.erf, *arguments),
        "torch": lambda *arguments: price(torch, torch.erf, *arguments),
    }
    inputs = [rng.uniform(low, high, size).astype(f32) for low, high in ranges]
    return Work(inputs, forms, batched=(0, 1, 2))


@workload("elementwise")
def haversine_f64(rng: Generator, n: Vary) -> Work:
    def distance(m: Peer, lat1: Tensor, lon1: Tensor, lat2: Tensor, lon2: Tensor) -> Tensor:
        u, v = m.sin((lat2 - lat1) * 0.5), m.sin((lon2 - lon1) * 0.5)
        h = u * u + m.cos(lat1) * m.cos(lat2) * v * v
        return 12742.0 * m.atan(m.sqrt(h / (1 - h)))

    size = n(500_000)
    inputs = [rng.uniform(-1.4, 1.4, size) for _ in range(4)]
    return Work(inputs, same_everywhere(distance), batched=(0, 1, 2, 3))


@workload("elementwise")
def move_points(rng: Generator, n: Vary) -> Work:
    """Broadcasts along both axes of [n, 3], whose rows are far shorter than a vector."""
    count = n(500_000)
    forms = same_everywhere(lambda m, points, scales, centre: (points - centre) * scales + centre)
    inputs = [normal(rng, count, 3), normal(rng, count, 1)]
    return Work(inputs, forms, [normal(rng, 3)], batched=(0, 1))


@workload("elementwise")
def noise_and_dropout(rng: Generator, n: Vary) -> Work:
    """Each peer has its own random stream, so only the result's shape is compared."""

    def in_tf(x: Tensor) -> Tensor:
        is_kept = tf.random.uniform(tf.shape(x)) < 0.9
        return tf.where(is_kept, x + tf.random.normal(tf.shape(x)), 0.0)

    def in_jax(x: Tensor) -> Tensor:
        # A key from the input keeps XLA from drawing once, when it compiles.
        first, second = jax.random.split(jax.random.key(x[0].astype(jnp.int32)))
        is_kept = jax.random.uniform(first, x.shape, x.dtype) < 0.9
        return jnp.where(is_kept, x + jax.random.normal(second, x.shape, x.dtype), 0)

    def in_torch(x: Tensor) -> Tensor:
        return torch.where(torch.rand_like(x) < 0.9, x + torch.randn_like(x), 0.0)

    forms: dict[str, Form] = {"tf": in_tf, "jax": in_jax, "torch": in_torch}
    return Work([normal(rng, n(1_000_000))], forms, mismatch=1.0)


@workload("reduction")
def softmax(rng: Generator, n: Vary) -> Work:
    return Work([normal(rng, n(2048), n(1000))], softmax_forms())


@workload("reduction")
def short_softmax(rng: Generator, n: Vary) -> Work:
    return Work([normal(rng, n(200_000), n(10))], softmax_forms())


@workload("reduction")
def layer_norm(rng: Generator, n: Vary) -> Work:
    def in_tf(x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
        mean, variance = tf.nn.moments(x, [1], keepdims=True)
        return (x - mean) * tf.math.rsqrt(variance + 1e-5) * gain + bias

    def in_jax(x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
        mean, variance = x.mean(1, keepdims=True), x.var(1, keepdims=True)
        return (x - mean) * jax.lax.rsqrt(variance + 1e-5) * gain + bias

    def in_torch(x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
        return F.layer_norm(x, (width,), gain, bias)

    width = n(768)
    return Work(
        [normal(rng, n(2048), width)],
        {"tf": in_tf, "jax": in_jax, "torch": in_torch},
        [normal(rng, width), normal(rng, width)],
    )


@workload("reduction")
def standardize_columns(rng: Generator, n: Vary) -> Work:
    forms: dict[str, Form] = {
        "tf": lambda x: (x - tf.reduce_mean(x, 0)) / tf.math.reduce_std(x, 0),
        "jax": lambda x: (x - x.mean(0)) / x.std(0),
        "numpy": lambda x: (x - x.mean(0)) / x.std(0),
        "torch": lambda x: (x - x.mean(0)) / x.std(0, correction=0),
    }
    return Work([normal(rng, n(100_000), 24)], forms)


@workload("reduction")
def nearest_centroid(rng: Generator, n: Vary) -> Work:
    def plain(points: Tensor, centroids: Tensor) -> Tensor:
        return ((points[:, None] - centroids) ** 2).sum(-1).argmin(1)

    def in_tf(points: Tensor, centroids: Tensor) -> Tensor:
        return tf.argmin(tf.reduce_sum(tf.square(points[:, None] - centroids), -1), 1)

    inputs = [normal(rng, n(100_000), 8), normal(rng, n(32), 8)]
    return Work(inputs, {"tf": in_tf, "jax": plain, "torch": plain}, mismatch=1e-3)


@workload("reduction")
def n_body(rng: Generator, n: Vary) -> Work:
    def force(total: Form, rsqrt: Form, position: Tensor, mass: Tensor) -> Tensor:
        d = position[None] - position[:, None]
        r = rsqrt(total(d * d, 2) + 0.01)
        return total(d * (mass * r * r * r)[:, :, None], 1)

    size = n(2048)
    forms: dict[str, Form] = {
        "tf": lambda *arguments: force(tf.reduce_sum, tf.math.rsqrt, *arguments),
        "jax": lambda *arguments: force(jnp.sum, jax.lax.rsqrt, *arguments),
        "torch": lambda *arguments: force(torch.sum, torch.rsqrt, *arguments),
    }
    inputs = [normal(rng, size, 3), rng.uniform(0.5, 1, size).astype(f32)]
    return Work(inputs, forms, batched=(0, 1))


@workload("reduction")
def full_sum(rng: Generator, n: Vary) -> Work:
    forms: dict[str, Form] = {"tf": lambda x: tf.reduce_sum(x)}
    forms |= dict.fromkeys(("jax", "torch", "numpy"), lambda x: x.sum())
    return Work([rng.uniform(0, 1, (n(2000), n(2000))).astype(f32)], forms)


@workload("reduction")
def long_cumsum(rng: Generator, n: Vary) -> Work:
    """Whole numbers, so that the order of the additions cannot change the result."""
    steps = rng.integers(-3, 4, n(2_000_000)).astype(f32)
    return Work([steps], same_everywhere(lambda m, x: m.cumsum(x, 0)))


@workload("layout")
def image_to_planes(rng: Generator, n: Vary) -> Work:
    side = n(224)
    forms: dict[str, Form] = {
        "tf": lambda x, m, s: tf.transpose((tf.cast(x, tf.float32) - m) * s, [0, 3, 1, 2]),
        "jax": lambda x, m, s: ((x.astype(jnp.float32) - m) * s).transpose(0, 3, 1, 2),
        "torch": lambda x, m, s: ((x.float() - m) * s).permute(0, 3, 1, 2).contiguous(),
    }
    weights = [np.array([124, 116, 104], f32), np.array([0.0171, 0.0175, 0.0174], f32)]
    return Work([rng.integers(0, 256, (16, side, side, 3), dtype=np.uint8)], forms, weights)


@workload("layout")
def add_transposed(rng: Generator, n: Vary) -> Work:
    rows, columns = n(1500), n(1400)
    forms: dict[str, Form] = {"tf": lambda a, b: a + tf.transpose(b)}
    forms |= dict.fromkeys(("jax", "torch", "numpy"), lambda a, b: a + b.T)
    return Work([normal(rng, rows, columns), normal(rng, columns, rows)], forms, batched=())


@workload("layout")
def transpose_volume(rng: Generator, n: Vary) -> Work:
    forms: dict[str, Form] = {
        "tf": lambda x: tf.transpose(x, [2, 1, 0]),
        "jax": lambda x: x.transpose(2, 1, 0),
        "torch": lambda x: x.permute(2, 1, 0).contiguous(),
        "numpy": lambda x: np.ascontiguousarray(x.transpose(2, 1, 0)),
    }
    return Work([normal(rng, n(150), n(100), n(130))], forms)


@workload("layout")
def split_gates(rng: Generator, n: Vary) -> Work:
    def cell(concat: Form, sigmoid: Form, tanh: Form, gates: Tensor, state: Tensor) -> Tensor:
        write, keep, candidate, read = gates
        state = sigmoid(keep) * state + sigmoid(write) * tanh(candidate)
        return concat([sigmoid(read) * tanh(state), state], 1)

    rows, width = n(1024), n(256)
    forms: dict[str, Form] = {
        "tf": lambda z, c: cell(tf.concat, tf.sigmoid, tf.tanh, tf.split(z, 4, 1), c),
        "jax": lambda z, c: cell(jnp.concatenate, jax.nn.sigmoid, jnp.tanh, jnp.split(z, 4, 1), c),
        "torch": lambda z, c: cell(torch.cat, torch.sigmoid, torch.tanh, z.chunk(4, 1), c),
    }
    return Work([normal(rng, rows, 4 * width), normal(rng, rows, width)], forms, batched=(0, 1))


@workload("indexing")
def embedding_bag(rng: Generator, n: Vary) -> Work:
    def in_jax(rows: Tensor, bags: Tensor, table: Tensor) -> Tensor:
        return jax.ops.segment_sum(table[rows], bags, bag_count, indices_are_sorted=True)

    def in_torch(rows: Tensor, bags: Tensor, table: Tensor) -> Tensor:
        offsets = torch.searchsorted(bags, torch.arange(bag_count))
        return F.embedding_bag(rows, table, offsets, mode="sum")

    bag_count, count, table_rows = n(8192), n(200_000), 50_000
    others = rng.integers(0, bag_count, count - bag_count)
    bags = np.sort(np.concatenate([np.arange(bag_count), others]))  # none is empty
    forms: dict[str, Form] = {
        "tf": lambda rows, bags, table: tf.sparse.segment_sum(table, rows, bags),
        "jax": in_jax,
        "torch": in_torch,
    }
    inputs = [rng.integers(0, table_rows, count), bags, normal(rng, table_rows, 64)]
    return Work(inputs, forms, batched=(0, 1))


@workload("indexing")
def transposed_segment_sum(rng: Generator, n: Vary) -> Work:
    def in_tf(x: Tensor, ids: Tensor) -> Tensor:
        return tf.transpose(tf.math.unsorted_segment_sum(tf.transpose(x), ids, segments))

    rows, columns, segments = n(512), n(4000), 100
    forms: dict[str, Form] = {
        "tf": in_tf,
        "jax": lambda x, ids: jax.ops.segment_sum(x.T, ids, segments).T,
        "torch": lambda x, ids: torch.zeros(rows, segments).index_add_(1, ids, x),
    }
    return Work([normal(rng, rows, columns), rng.integers(0, segments, columns)], forms)


@workload("indexing")
def filter_values(rng: Generator, n: Vary) -> Work:
    forms: dict[str, Form] = {"tf": lambda x: tf.boolean_mask(x, x > 0.25) * 2}
    forms |= dict.fromkeys(("torch", "numpy"), lambda x: x[x > 0.25] * 2)
    return Work([normal(rng, n(2_000_000))], forms)


@workload("indexing")
def unique_ids(rng: Generator, n: Vary) -> Work:
    """NumPy and PyTorch sort the distinct values, which is a different result."""

    def in_arrow(ids: Tensor) -> Tensor:
        encoded = ids.dictionary_encode()
        return encoded.dictionary, encoded.indices

    ids = rng.integers(0, 50_000, n(1_000_000)) * 7919
    return Work([ids], {"tf": lambda ids: tuple(tf.unique(ids)), "arrow": in_arrow})


def sort_forms() -> dict[str, Form]:
    return {
        "tf": lambda x: tf.sort(x),
        "jax": lambda x: jnp.sort(x, stable=False),
        "torch": lambda x: torch.sort(x).values,
        "numpy": np.sort,
    }


def distinct_floats(rng: Generator, *shape: int) -> Array:
    """Close to normal, with no ties, so that every peer must give the same indices."""
    count = int(np.prod(shape))
    values = np.unique(normal(rng, 2 * count))
    return rng.permutation(values)[:count].reshape(shape)


@workload("order")
def sort_long_row(rng: Generator, n: Vary) -> Work:
    return Work([normal(rng, n(1_000_000))], sort_forms())


@workload("order")
def sort_short_rows(rng: Generator, n: Vary) -> Work:
    return Work([normal(rng, n(20_000), n(50))], sort_forms())


@workload("order")
def argsort(rng: Generator, n: Vary) -> Work:
    forms: dict[str, Form] = {
        "tf": lambda x: tf.argsort(x),
        "jax": lambda x: jnp.argsort(x, stable=False),
        "torch": lambda x: torch.argsort(x),
        "numpy": np.argsort,
    }
    return Work([distinct_floats(rng, n(1_000_000))], forms)


@workload("order")
def top_k(rng: Generator, n: Vary) -> Work:
    def in_numpy(x: Array) -> Tensor:
        candidates = np.argpartition(x, -k)[:, -k:]
        values = np.take_along_axis(x, candidates, 1)
        order = np.argsort(-values)
        return np.take_along_axis(values, order, 1), np.take_along_axis(candidates, order, 1)

    k = n(10)
    forms: dict[str, Form] = {
        "tf": lambda x: tuple(tf.math.top_k(x, k)),
        "jax": lambda x: jax.lax.top_k(x, k),
        "torch": lambda x: tuple(torch.topk(x, k)),
        "numpy": in_numpy,
    }
    return Work([distinct_floats(rng, n(200), n(10_000))], forms)


@workload("contraction")
def matmul(rng: Generator, n: Vary) -> Work:
    rows, inner, columns = n(1024), n(1024), n(1024)
    inputs = [normal(rng, rows, inner), normal(rng, inner, columns)]
    return Work(inputs, same_everywhere(lambda m, a, b: a @ b))


@workload("contraction")
def small_matmuls(rng: Generator, n: Vary) -> Work:
    count = n(20_000)
    inputs = [normal(rng, count, 6, 6) for _ in range(2)]
    return Work(inputs, same_everywhere(lambda m, a, b: a @ b @ a), batched=(0, 1))


def dense_weights(rng: Generator, *widths: int) -> list[Array]:
    """A matrix and a bias for each layer."""
    weights = []
    for before, after in itertools.pairwise(widths):
        weights += [normal(rng, before, after, scale=before**-0.5), normal(rng, after, scale=0.1)]
    return weights


def dense_layers(activation: Form, x: Tensor, *weights: Tensor) -> Tensor:
    """The last layer has no activation."""
    for index in range(0, len(weights), 2):
        x = (activation(x) if index > 0 else x) @ weights[index] + weights[index + 1]
    return x


def classifier(rng: Generator, rows: int) -> Work:
    forms: dict[str, Form] = {
        "tf": lambda *arguments: tf.nn.softmax(dense_layers(tf.nn.relu, *arguments)),
        "jax": lambda *arguments: jax.nn.softmax(dense_layers(jax.nn.relu, *arguments)),
        "torch": lambda *arguments: torch.softmax(dense_layers(torch.relu, *arguments), -1),
    }
    return Work([normal(rng, rows, 40)], forms, dense_weights(rng, 40, 128, 64, 10))


@workload("contraction")
def mlp(rng: Generator, n: Vary) -> Work:
    return classifier(rng, n(8192))


@workload("contraction")
def attention(rng: Generator, n: Vary) -> Work:
    length = n(512)
    forms: dict[str, Form] = {
        "tf": lambda q, k, v: tf.nn.softmax(tf.matmul(q, k, transpose_b=True) * 0.125) @ v,
        "jax": lambda q, k, v: jax.nn.softmax(q @ k.swapaxes(1, 2) * 0.125) @ v,
        "torch": lambda q, k, v: F.scaled_dot_product_attention(q[None], k[None], v[None])[0],
    }
    return Work([normal(rng, 8, length, 64) for _ in range(3)], forms, batched=(0, 1, 2))


@workload("contraction")
def conv_3x3(rng: Generator, n: Vary) -> Work:
    def in_tf(x: Tensor, filters: Tensor, bias: Tensor) -> Tensor:
        return tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, filters, 1, "SAME"), bias))

    def in_jax(x: Tensor, filters: Tensor, bias: Tensor) -> Tensor:
        layouts = ("NHWC", "HWIO", "NHWC")
        sums = jax.lax.conv_general_dilated(x, filters, (1, 1), "SAME", dimension_numbers=layouts)
        return jax.nn.relu(sums + bias)

    def in_torch(x: Tensor, filters: Tensor, bias: Tensor) -> Tensor:
        sums = F.conv2d(x.permute(0, 3, 1, 2), filters.permute(3, 2, 0, 1), bias, padding=1)
        return F.relu(sums).permute(0, 2, 3, 1)

    side = n(56)
    return Work(
        [normal(rng, 4, side, side, 64)],
        {"tf": in_tf, "jax": in_jax, "torch": in_torch},
        [normal(rng, 3, 3, 64, 64, scale=0.04), normal(rng, 64)],
    )


@workload("contraction")
def mlp_gradient(rng: Generator, n: Vary) -> Work:
    def in_tf(x: Tensor, y: Tensor, *weights: Tensor) -> Tensor:
        loss = tf.reduce_mean(tf.square(dense_layers(tf.tanh, x, *weights) - y))
        return tuple(tf.gradients(loss, list(weights)))

    def loss(weights: Tensor, tanh: Form, x: Tensor, y: Tensor) -> Tensor:
        return ((dense_layers(tanh, x, *weights) - y) ** 2).mean()

    rows = n(2048)
    forms: dict[str, Form] = {
        "tf": in_tf,
        "jax": lambda x, y, *weights: jax.grad(loss)(weights, jnp.tanh, x, y),
        "torch": lambda x, y, *weights: torch.func.grad(loss)(weights, torch.tanh, x, y),
    }
    inputs = [normal(rng, rows, 32), normal(rng, rows, 4), *dense_weights(rng, 32, 64, 64, 4)]
    return Work(inputs, forms, batched=(0, 1))


@workload("contraction")
def power_spectrum(rng: Generator, n: Vary) -> Work:
    forms: dict[str, Form] = {
        "tf": lambda x, window: tf.square(tf.abs(tf.signal.fft(tf.complex(x * window, 0.0)))),
        "jax": lambda x, window: jnp.abs(jnp.fft.fft(x * window)) ** 2,
        "torch": lambda x, window: torch.fft.fft(x * window).abs() ** 2,
        "numpy": lambda x, window: np.abs(np.fft.fft(x * window)) ** 2,
    }
    return Work([normal(rng, n(512), 1024)], forms, [np.hanning(1024).astype(f32)])


def whole_model(rng: Generator, make: Form, *shape: int) -> Work:
    """One example through a Keras model, which is frozen for TensorFlow as it is for Weft."""
    x = normal(rng, 1, *shape)
    return Work([x], {"tf": models.frozen_form(rng, make(shape), x.shape)}, batched=())


@workload("map_fn")
def map_clip_rows(rng: Generator, n: Vary) -> Work:
    longest = 5.5

    def in_tf(row: Tensor) -> Tensor:
        length = tf.sqrt(tf.reduce_sum(row * row))
        return tf.cond(length > longest, lambda: row * (longest / length), lambda: tf.tanh(row))

    def without_branches(m: Any, row: Tensor) -> Tensor:
        length = m.sqrt((row * row).sum())
        return m.where(length > longest, row * (longest / length), m.tanh(row))

    forms: dict[str, Form] = {
        "tf": lambda x: tf.map_fn(in_tf, x),
        "jax": lambda x: jax.vmap(lambda row: without_branches(jnp, row))(x),
        "torch": lambda x: torch.vmap(lambda row: without_branches(torch, row))(x),
    }
    return Work([normal(rng, n(20_000), 32)], forms)


@workload("map_fn")
def map_video_conv(rng: Generator, n: Vary) -> Work:
    def in_tf(clips: Tensor, filters: Tensor) -> Tensor:
        return tf.map_fn(lambda clip: tf.nn.relu(tf.nn.conv2d(clip, filters, 1, "SAME")), clips)

    def in_jax(clips: Tensor, filters: Tensor) -> Tensor:
        layouts = ("NHWC", "HWIO", "NHWC")
        frames = clips.reshape(-1, *clips.shape[2:])
        y = jax.lax.conv_general_dilated(frames, filters, (1, 1), "SAME", dimension_numbers=layouts)
        return jax.nn.relu(y).reshape(*clips.shape[:-1], -1)

    def in_torch(clips: Tensor, filters: Tensor) -> Tensor:
        frames = clips.flatten(0, 1).permute(0, 3, 1, 2)
        y = F.relu(F.conv2d(frames, filters.permute(3, 2, 0, 1), padding=1))
        return y.permute(0, 2, 3, 1).unflatten(0, clips.shape[:2])

    side = n(64)
    forms: dict[str, Form] = {"tf": in_tf, "jax": in_jax, "torch": in_torch}
    return Work([normal(rng, 6, 8, side, side, 3)], forms, [normal(rng, 3, 3, 3, 16)])


@workload("map_fn")
def map_segment_sum(rng: Generator, n: Vary) -> Work:
    def in_tf(x: Tensor, ids: Tensor) -> Tensor:
        return tf.map_fn(
            lambda row: tf.math.unsorted_segment_sum(*row, segments),
            (x, ids),
            fn_output_signature=tf.float32,
        )

    rows, segments = n(5000), 16
    forms: dict[str, Form] = {
        "tf": in_tf,
        "jax": lambda x, ids: jax.vmap(lambda *row: jax.ops.segment_sum(*row, segments))(x, ids),
        "torch": lambda x, ids: torch.zeros(rows, segments).scatter_add_(1, ids, x),
    }
    inputs = [normal(rng, rows, 200), rng.integers(0, segments, (rows, 200))]
    return Work(inputs, forms, batched=(0, 1))


@workload("map_fn")
def map_small_solve(rng: Generator, n: Vary) -> Work:
    def in_tf(a: Tensor, b: Tensor) -> Tensor:
        return tf.map_fn(lambda pair: tf.linalg.solve(*pair), (a, b), fn_output_signature=a.dtype)

    count = n(20_000)
    forms: dict[str, Form] = {
        "tf": in_tf,
        "jax": lambda a, b: jnp.linalg.solve(a, b),
        "torch": lambda a, b: torch.linalg.solve(a, b),
        "numpy": np.linalg.solve,
    }
    inputs = [normal(rng, count, 4, 4) + 8 * np.eye(4, dtype=f32), normal(rng, count, 4, 1)]
    return Work(inputs, forms, batched=(0, 1))


@workload("irregular")
def parse_numbers(rng: Generator, n: Vary) -> Work:
    def in_arrow(lines: Tensor) -> Tensor:
        return arrow_compute.cast(arrow_compute.split_pattern(lines, ",").values, "float32")

    table = rng.uniform(-999, 999, (n(20_000), 10))
    lines = np.array([",".join(f"{value:.4f}" for value in row) for row in table], dtype="S")
    forms: dict[str, Form] = {
        "tf": lambda lines: tf.strings.to_number(tf.strings.split(lines, ",")).values,
        "arrow": in_arrow,
    }
    return Work([lines], forms)


@workload("irregular")
def decode_unicode(rng: Generator, n: Vary) -> Work:
    def in_tf(lines: Tensor) -> Tensor:
        characters = tf.strings.unicode_decode(lines, "UTF-8")
        return characters.values, characters.row_splits

    words = np.array(["gray", "wolf", "naïve", "アヒル", "张量", "🦆", "quick", "the"])
    lines = [" ".join(rng.choice(words, rng.integers(1, 20))).encode() for _ in range(n(20_000))]
    return Work([np.array(lines, dtype="S")], {"tf": in_tf})


@workload("irregular")
def ragged_softmax(rng: Generator, n: Vary) -> Work:
    def in_tf(x: Tensor, ids: Tensor) -> Tensor:
        weights = tf.exp(x - tf.gather(tf.math.segment_max(x, ids), ids))
        return weights / tf.gather(tf.math.segment_sum(weights, ids), ids)

    def in_jax(x: Tensor, ids: Tensor) -> Tensor:
        weights = jnp.exp(x - jax.ops.segment_max(x, ids, rows, indices_are_sorted=True)[ids])
        return weights / jax.ops.segment_sum(weights, ids, rows, indices_are_sorted=True)[ids]

    def in_numpy(x: Array, ids: Array) -> Tensor:
        starts = np.flatnonzero(np.concatenate([[True], ids[1:] != ids[:-1]]))
        weights = np.exp(x - np.maximum.reduceat(x, starts)[ids])
        return weights / np.add.reduceat(weights, starts)[ids]

    rows = n(50_000)
    ids = np.repeat(np.arange(rows), rng.integers(1, 40, rows))
    forms: dict[str, Form] = {"tf": in_tf, "jax": in_jax, "numpy": in_numpy}
    return Work([normal(rng, len(ids)), ids], forms, batched=(0, 1))


@workload("irregular")
def sparse_matmul(rng: Generator, n: Vary) -> Work:
    def in_tf(cells: Tensor, values: Tensor, x: Tensor) -> Tensor:
        return tf.sparse.sparse_dense_matmul(tf.SparseTensor(cells, values, [side, side]), x)

    def in_jax(cells: Tensor, values: Tensor, x: Tensor) -> Tensor:
        terms = x[cells[:, 1]] * values[:, None]
        return jax.ops.segment_sum(terms, cells[:, 0], side, indices_are_sorted=True)

    def in_torch(cells: Tensor, values: Tensor, x: Tensor) -> Tensor:
        matrix = torch.sparse_coo_tensor(cells.T, values, (side, side), is_coalesced=True)
        return torch.sparse.mm(matrix, x)

    def in_scipy(cells: Array, values: Array, x: Array) -> Tensor:
        return scipy_sparse.coo_array((values, (cells[:, 0], cells[:, 1])), (side, side)) @ x

    side = n(20_000)
    positions = np.unique(rng.integers(0, side * side, n(400_000)))
    cells = np.stack(np.divmod(positions, side), 1)
    forms: dict[str, Form] = {"tf": in_tf, "jax": in_jax, "torch": in_torch, "numpy": in_scipy}
    return Work([cells, normal(rng, len(cells)), normal(rng, side, 32)], forms, batched=(0, 1))


@workload("models", only_in="tf")
def resnet50(rng: Generator, n: Vary) -> Work:
    side = n(224)
    return whole_model(rng, models.resnet50, side, side, 3)


@workload("models", only_in="tf")
def mobilenet_v2(rng: Generator, n: Vary) -> Work:
    side = n(224)
    return whole_model(rng, models.mobilenet_v2, side, side, 3)


@workload("models", only_in="tf")
def transformer(rng: Generator, n: Vary) -> Work:
    return whole_model(rng, models.transformer, n(128), 512)


# The peers pay for Python at every call here, so this group stays out of the overall mean.
@workload("latency")
def softmax_one_row(rng: Generator, n: Vary) -> Work:
    return Work([normal(rng, 1, n(100))], softmax_forms())


@workload("latency")
def mlp_one_row(rng: Generator, n: Vary) -> Work:
    return classifier(rng, 1)
