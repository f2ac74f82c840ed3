"""Whole programs from signal and image processing, simulation, statistics, graphs, recommendation
and text. Each has several ops, in the form that a skilled user of each peer would write.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from workloads import (
    Array,
    F,
    Form,
    Peer,
    Tensor,
    Vary,
    Work,
    dense_layers,
    dense_weights,
    f32,
    jax,
    jnp,
    normal,
    scipy_sparse,
    tf,
    torch,
    workload,
)

scipy_fft = Peer("scipy.fft")
windows_of = np.lib.stride_tricks.sliding_window_view


def tf_repeat(step: Form, count: int, state: Tensor) -> Tensor:
    return tf.while_loop(lambda i, _: i < count, lambda i, old: (i + 1, step(old)), (0, state))[1]


def jax_repeat(step: Form, count: int, state: Tensor) -> Tensor:
    return jax.lax.fori_loop(0, count, lambda _, old: step(old), state)


def python_repeat(step: Form, count: int, state: Tensor) -> Tensor:
    for _ in range(count):
        state = step(state)
    return state


def not_unrolled(loop: Form) -> Form:
    """Inductor compiles the functions that `loop` calls, and not a copy for each iteration."""
    return lambda *arguments: torch.compiler.disable(loop, recursive=False)(*arguments)


@workload("fields")
def log_mel(rng: Generator, n: Vary) -> Work:
    """The usual features for speech: frames of 25 ms, every 10 ms."""
    length, hop, padded, bands = 400, 160, 512, 64

    def in_tf(x: Tensor, _window: Tensor, filters: Tensor) -> Tensor:
        power = tf.square(tf.abs(tf.signal.stft(x, length, hop, padded)))
        return tf.math.log(tf.matmul(power, filters) + 1e-6)

    def features(m: Any, rfft: Form, frames: Tensor, window: Tensor, filters: Tensor) -> Tensor:
        spectrum = rfft(frames * window, padded)
        return m.log((spectrum.real**2 + spectrum.imag**2) @ filters + 1e-6)

    def in_jax(x: Tensor, *weights: Tensor) -> Tensor:
        starts = jnp.arange(0, x.shape[1] - length + 1, hop)
        frames = jax.vmap(lambda at: jax.lax.dynamic_slice_in_dim(x, at, length, 1), 0, 1)(starts)
        return features(jnp, jnp.fft.rfft, frames, *weights)

    def in_torch(x: Tensor, *weights: Tensor) -> Tensor:
        return features(torch, torch.fft.rfft, x.unfold(1, length, hop), *weights)

    def in_numpy(x: Array, *weights: Array) -> Tensor:
        def rfft(frames: Array, size: int) -> Tensor:
            return scipy_fft.rfft(frames, size, workers=-1)

        return features(np, rfft, windows_of(x, length, 1)[:, ::hop], *weights)

    corners = np.geomspace(20, 276, bands + 2) - 20
    bins = np.arange(padded // 2 + 1)
    filters = np.stack([np.interp(bins, corners[i : i + 3], [0, 1, 0]) for i in range(bands)], 1)
    return Work(
        [normal(rng, n(16), n(32_000))],
        {"tf": in_tf, "jax": in_jax, "torch": in_torch, "numpy": in_numpy},
        [np.hanning(length + 1)[:-1].astype(f32), filters.astype(f32)],
    )


@workload("fields")
def demodulate(rng: Generator, n: Vary) -> Work:
    """Mixes each channel with a carrier, filters and decimates it, and gives the envelope."""
    tap_count, stride = 48, 4

    def envelope(m: Any, low_pass: Form, x: Tensor, carrier: Tensor, taps: Tensor) -> Tensor:
        real, imaginary = low_pass(x * carrier[0], taps), low_pass(x * carrier[1], taps)
        return m.sqrt(real * real + imaginary * imaginary)

    def in_tf(x: Tensor, taps: Tensor) -> Tensor:
        return tf.nn.conv1d(x[:, :, None], taps[:, None, None], stride, "VALID")[:, :, 0]

    def in_jax(x: Tensor, taps: Tensor) -> Tensor:
        return jax.lax.conv(x[:, None], taps[None, None], (stride,), "VALID")[:, 0]

    def in_torch(x: Tensor, taps: Tensor) -> Tensor:
        return F.conv1d(x[None], taps.expand(len(x), 1, -1), stride=stride, groups=len(x))[0]

    def in_numpy(x: Array, taps: Array) -> Tensor:
        return np.einsum("cwt,t->cw", windows_of(x, tap_count, 1)[:, ::stride], taps)

    length = n(50_000)
    phase = 0.7 * np.arange(length)
    taps = np.sinc((np.arange(tap_count) - 23.5) / stride) * np.hamming(tap_count) / stride
    forms: dict[str, Form] = {
        "tf": lambda *arguments: envelope(tf.math, in_tf, *arguments),
        "jax": lambda *arguments: envelope(jnp, in_jax, *arguments),
        "torch": lambda *arguments: envelope(torch, in_torch, *arguments),
        "numpy": lambda *arguments: envelope(np, in_numpy, *arguments),
    }
    weights = [np.stack([np.cos(phase), np.sin(phase)]).astype(f32), taps.astype(f32)]
    return Work([normal(rng, n(8), length)], forms, weights)


@workload("fields")
def find_edges(rng: Generator, n: Vary) -> Work:
    """From colour bytes to grey, then a Gaussian blur and the size of Sobel's gradient."""
    luma = [0.2989, 0.5870, 0.1140]
    bell = [1 / 16, 4 / 16, 6 / 16, 4 / 16, 1 / 16]

    def in_tf(images: Tensor) -> Tensor:
        x = tf.image.rgb_to_grayscale(tf.cast(images, tf.float32))
        for shape in ([1, 5, 1, 1], [5, 1, 1, 1]):
            x = tf.nn.depthwise_conv2d(x, tf.reshape(bell, shape), [1, 1, 1, 1], "VALID")
        return tf.norm(tf.image.sobel_edges(x), axis=-1)[..., 0]

    def by_slices(m: Any, reflect: Form, images: Tensor) -> Tensor:
        x: Tensor = sum(images[..., i] * weight for i, weight in enumerate(luma))
        _, height, width = x.shape
        x = sum(x[:, :, i : width - 4 + i] * weight for i, weight in enumerate(bell))
        x = reflect(sum(x[:, i : height - 4 + i] * weight for i, weight in enumerate(bell)))
        down, across = x[:, 2:] - x[:, :-2], x[:, :, 2:] - x[:, :, :-2]
        down = down[:, :, :-2] + 2 * down[:, :, 1:-1] + down[:, :, 2:]
        across = across[:, :-2] + 2 * across[:, 1:-1] + across[:, 2:]
        return m.sqrt(down * down + across * across)

    def in_jax(images: Tensor) -> Tensor:
        margins = ((0, 0), (1, 1), (1, 1))
        return by_slices(jnp, lambda x: jnp.pad(x, margins, "reflect"), images.astype(f32))

    def in_torch(images: Tensor) -> Tensor:
        return by_slices(torch, lambda x: F.pad(x, (1, 1, 1, 1), "reflect"), images.float())

    images = rng.integers(0, 256, (4, n(480), n(640), 3), dtype=np.uint8)
    return Work([images], {"tf": in_tf, "jax": in_jax, "torch": in_torch})


@workload("fields")
def warp_images(rng: Generator, n: Vary) -> Work:
    """Rotates and scales each image by its own matrix, with bilinear sampling."""
    count, height, width = n(8), n(224), n(224)

    def blend(m: Any, clip: Form, pixels: Form, matrices: Tensor, grid: Tensor) -> Tensor:
        def place(axis: int, size: int) -> Tensor:
            row = matrices[:, axis, :, None, None]
            unit = row[:, 0] * grid[..., 0] + row[:, 1] * grid[..., 1] + row[:, 2]
            at = clip((unit + 1) * ((size - 1) / 2), 0, size - 1)
            low = clip(m.floor(at), 0, size - 2)
            return low, (at - low)[..., None]

        (x, right), (y, down) = place(0, width), place(1, height)
        top = pixels(y, x) * (1 - right) + pixels(y, x + 1) * right
        bottom = pixels(y + 1, x) * (1 - right) + pixels(y + 1, x + 1) * right
        return top * (1 - down) + bottom * down

    def in_tf(images: Tensor, matrices: Tensor, grid: Tensor) -> Tensor:
        def pixels(y: Tensor, x: Tensor) -> Tensor:
            return tf.gather_nd(images, tf.cast(tf.stack([y, x], -1), tf.int32), batch_dims=1)

        return blend(tf.math, tf.clip_by_value, pixels, matrices, grid)

    def in_jax(images: Tensor, matrices: Tensor, grid: Tensor) -> Tensor:
        def pixels(y: Tensor, x: Tensor) -> Tensor:
            return images[jnp.arange(count)[:, None, None], y.astype(int), x.astype(int)]

        return blend(jnp, jnp.clip, pixels, matrices, grid)

    def in_torch(images: Tensor, matrices: Tensor, _grid: Tensor) -> Tensor:
        planes = images.permute(0, 3, 1, 2)
        places = F.affine_grid(matrices, planes.shape, align_corners=True)
        warped = F.grid_sample(planes, places, padding_mode="border", align_corners=True)
        return warped.permute(0, 2, 3, 1)

    matrices = np.eye(2, 3, dtype=f32) + normal(rng, count, 2, 3, scale=0.15)
    grid = np.stack(np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height)), -1)
    return Work(
        [rng.uniform(0, 1, (count, height, width, 3)).astype(f32), matrices],
        {"tf": in_tf, "jax": in_jax, "torch": in_torch},
        [grid.astype(f32)],
        batched=(0, 1),
    )


@workload("fields")
def heat_steps(rng: Generator, n: Vary) -> Work:
    """A five-point stencil on a plate with a source of heat, whose surroundings stay at 0."""

    def simulate(repeat: Form, pad: Form, start: Tensor, source: Tensor) -> Tensor:
        def step(u: Tensor) -> Tensor:
            p = pad(u)
            around = p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]
            return u + 0.2 * (around - 4 * u) + source

        return repeat(step, 50, start)

    margins = ((1, 1), (1, 1))
    torch_repeat = not_unrolled(python_repeat)
    forms: dict[str, Form] = {
        "tf": lambda *inputs: simulate(tf_repeat, lambda u: tf.pad(u, margins), *inputs),
        "jax": lambda *inputs: simulate(jax_repeat, lambda u: jnp.pad(u, 1), *inputs),
        "torch": lambda *inputs: simulate(torch_repeat, lambda u: F.pad(u, (1,) * 4), *inputs),
        "numpy": lambda *inputs: simulate(python_repeat, lambda u: np.pad(u, 1), *inputs),
    }
    shape = n(500), n(500)
    return Work([normal(rng, *shape), normal(rng, *shape, scale=0.01)], forms, batched=(0, 1))


@workload("fields")
def lorenz_ensemble(rng: Generator, n: Vary) -> Work:
    """Runge and Kutta's fourth-order method, from many starting points."""
    dt = 0.01

    def integrate(m: Any, repeat: Form, start: Tensor) -> Tensor:
        def slope(state: Tensor) -> Tensor:
            x, y, z = state[0], state[1], state[2]
            return m.stack([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])

        def step(state: Tensor) -> Tensor:
            k1 = slope(state)
            k2 = slope(state + dt / 2 * k1)
            k3 = slope(state + dt / 2 * k2)
            return state + dt / 6 * (k1 + 2 * (k2 + k3) + slope(state + dt * k3))

        return repeat(step, 50, start)

    forms: dict[str, Form] = {
        "tf": lambda start: integrate(tf, tf_repeat, start),
        "jax": lambda start: integrate(jnp, jax_repeat, start),
        "torch": lambda start: integrate(torch, not_unrolled(python_repeat), start),
        "numpy": lambda start: integrate(np, python_repeat, start),
    }
    return Work([normal(rng, 3, n(20_000), scale=5)], forms, batched=())


@workload("fields")
def mixture_step(rng: Generator, n: Vary) -> Work:
    """One step of expectation and maximisation, for Gaussians with diagonal covariances."""

    def step(m: Any, total: Form, log_total: Form, flip: Form, *arguments: Tensor) -> Tensor:
        x, shares, means, variances = arguments
        offsets = m.log(shares) - 0.5 * total(means * means / variances + m.log(variances), 1)
        scores = x @ flip(means / variances) - (x * x) @ flip(0.5 / variances) + offsets
        likelihoods = log_total(scores, 1)
        belonging = m.exp(scores - likelihoods[:, None])
        counts = total(belonging, 0)
        means = flip(belonging) @ x / counts[:, None]
        variances = flip(belonging) @ (x * x) / counts[:, None] - means * means
        return counts / total(counts, 0), means, variances, total(likelihoods, 0)

    forms: dict[str, Form] = {
        "tf": lambda *inputs: step(
            tf.math, tf.reduce_sum, tf.reduce_logsumexp, tf.transpose, *inputs
        ),
        "jax": lambda *inputs: step(jnp, jnp.sum, jax.nn.logsumexp, jnp.transpose, *inputs),
        "torch": lambda *inputs: step(torch, torch.sum, torch.logsumexp, torch.t, *inputs),
    }
    count, width, components = n(50_000), n(12), n(10)
    means = normal(rng, components, width)
    x = means[rng.integers(0, components, count)] + normal(rng, count, width)
    variances = rng.uniform(0.8, 1.5, means.shape).astype(f32)
    return Work([x, np.full(components, 1 / components, f32), means, variances], forms)


@workload("fields")
def pagerank(rng: Generator, n: Vary) -> Work:
    """Ten iterations over a list of edges in no order, a few of whose targets are popular."""
    nodes, edges, damping = n(30_000), n(300_000), 0.85

    def ranks(repeat: Form, spread: Form, degrees: Tensor) -> Tensor:
        def step(rank: Tensor) -> Tensor:
            return (1 - damping) / nodes + damping * spread(rank / degrees)

        return repeat(step, 10, degrees * 0 + 1 / nodes)

    def in_tf(sources: Tensor, targets: Tensor) -> Tensor:
        def spread(x: Tensor) -> Tensor:
            return tf.math.unsorted_segment_sum(tf.gather(x, sources), targets, nodes)

        degrees = tf.math.unsorted_segment_sum(tf.ones_like(sources, tf.float32), sources, nodes)
        return ranks(tf_repeat, spread, degrees)

    def in_jax(sources: Tensor, targets: Tensor) -> Tensor:
        degrees = jnp.bincount(sources, length=nodes).astype(f32)
        return ranks(jax_repeat, lambda x: jax.ops.segment_sum(x[sources], targets, nodes), degrees)

    def in_torch(sources: Tensor, targets: Tensor) -> Tensor:
        def spread(x: Tensor) -> Tensor:
            return torch.zeros(nodes).index_add_(0, targets, x.index_select(0, sources))

        degrees = torch.bincount(sources, minlength=nodes).float()
        return ranks(not_unrolled(python_repeat), spread, degrees)

    def in_scipy(sources: Array, targets: Array) -> Tensor:
        links = scipy_sparse.coo_array((np.ones(edges, f32), (targets, sources)), (nodes, nodes))
        return ranks(python_repeat, links.dot, np.bincount(sources, minlength=nodes).astype(f32))

    sources = rng.permutation(np.append(np.arange(nodes), rng.integers(0, nodes, edges - nodes)))
    targets = rng.permutation(nodes)[(rng.uniform(0, 1, edges) ** 2 * nodes).astype(int)]
    return Work(
        [sources.astype(np.int32), targets.astype(np.int32)],
        {"tf": in_tf, "jax": in_jax, "torch": in_torch, "numpy": in_scipy},
        batched=(0, 1),
    )


@workload("fields")
def click_model(rng: Generator, n: Vary) -> Work:
    """As in DLRM: embeddings, the dot product of each pair of them, and a small network."""
    features, width, table_rows = 26, 16, 100_000
    pairs = np.flatnonzero(np.tri(features + 1, k=-1))

    def predict(ops: tuple[Form, ...], ids: Tensor, numbers: Tensor, *weights: Tensor) -> Tensor:
        take, concat, gram, relu, sigmoid = ops
        table, matrix, bias, *top = weights
        dense = relu(numbers @ matrix + bias)
        products = gram(concat([dense[:, None], take(table, ids, 0)], 1))
        return sigmoid(dense_layers(relu, concat([dense, take(products, pairs, 1)], 1), *top))

    def in_tf(*arguments: Tensor) -> Tensor:
        def take(x: Tensor, ids: Tensor, axis: int) -> Tensor:
            return tf.gather(x, ids, axis=axis)

        def gram(x: Tensor) -> Tensor:
            return tf.reshape(tf.matmul(x, x, transpose_b=True), [-1, (features + 1) ** 2])

        return predict((take, tf.concat, gram, tf.nn.relu, tf.sigmoid), *arguments)

    def gram(x: Tensor) -> Tensor:
        return (x @ x.mT).reshape(len(x), -1)

    def in_jax(*arguments: Tensor) -> Tensor:
        return predict((jnp.take, jnp.concatenate, gram, jax.nn.relu, jax.nn.sigmoid), *arguments)

    def in_torch(*arguments: Tensor) -> Tensor:
        def take(x: Tensor, ids: Tensor, axis: int) -> Tensor:
            return x[:, torch.as_tensor(ids)] if axis else F.embedding(ids, x)

        return predict((take, torch.cat, gram, torch.relu, torch.sigmoid), *arguments)

    batch = n(2048)
    weights = [normal(rng, table_rows, width, scale=0.3), *dense_weights(rng, 13, width)]
    return Work(
        [rng.integers(0, table_rows, (batch, features)), normal(rng, batch, 13)],
        {"tf": in_tf, "jax": in_jax, "torch": in_torch},
        weights + dense_weights(rng, width + len(pairs), 64, 1),
        batched=(0, 1),
    )


@workload("fields")
def tag_words(rng: Generator, n: Vary) -> Work:
    """Viterbi's algorithm gives each sentence's likeliest tags under a hidden Markov model."""

    def in_tf(words: Tensor, emissions: Tensor, moves: Tensor) -> Tensor:
        def forward(state: Tensor, emitted: Tensor) -> Tensor:
            paths = state[0][:, :, None] + moves
            return tf.reduce_max(paths, 1) + emitted, tf.argmax(paths, 1, tf.int32)

        def backward(tags: Tensor, pointers: Tensor) -> Tensor:
            return tf.gather(pointers, tags, batch_dims=1)

        x = tf.gather(emissions, tf.transpose(words))
        scores, pointers = tf.scan(forward, x[1:], (x[0], tf.zeros_like(x[0], tf.int32)))
        last = tf.argmax(scores[-1], 1, tf.int32)
        earlier = tf.scan(backward, pointers, last, reverse=True)
        return tf.transpose(tf.concat([earlier, last[None]], 0))

    def in_jax(words: Tensor, emissions: Tensor, moves: Tensor) -> Tensor:
        def forward(scores: Tensor, emitted: Tensor) -> Tensor:
            paths = scores[:, :, None] + moves
            return paths.max(1) + emitted, paths.argmax(1)

        def backward(tags: Tensor, pointers: Tensor) -> Tensor:
            return jnp.take_along_axis(pointers, tags[:, None], 1)[:, 0], tags

        x = emissions[words.T]
        scores, pointers = jax.lax.scan(forward, x[0], x[1:])
        first, later = jax.lax.scan(backward, scores.argmax(1), pointers, reverse=True)
        return jnp.concatenate([first[None], later]).T

    def torch_forward(scores: Tensor, emitted: Tensor, moves: Tensor) -> Tensor:
        best, pointers = (scores[:, :, None] + moves).max(1)
        return best + emitted, pointers

    def in_torch(words: Tensor, emissions: Tensor, moves: Tensor) -> Tensor:
        scores, *rest = F.embedding(words.T, emissions)
        history = []
        for emitted in rest:
            scores, pointers = torch_forward(scores, emitted, moves)
            history.append(pointers)
        tags = [scores.argmax(1, keepdim=True)]
        for pointers in reversed(history):
            tags.append(pointers.gather(1, tags[-1]))
        return torch.cat(tags[::-1], 1)

    vocabulary, tag_count = 20_000, 17
    return Work(
        [rng.integers(0, vocabulary, (n(256), n(40)))],
        {"tf": in_tf, "jax": in_jax, "torch": not_unrolled(in_torch)},
        [normal(rng, vocabulary, tag_count), normal(rng, tag_count, tag_count)],
        mismatch=1e-3,
    )
