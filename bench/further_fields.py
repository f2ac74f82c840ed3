"""More whole programs from the fields of fields.py, of other kinds. They were written without
timing Weft, to measure it on work that it was not tuned for.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from fields import jax_repeat, not_unrolled, python_repeat, scipy_fft, tf_repeat, windows_of
from workloads import (
    Array,
    F,
    Form,
    Peer,
    Tensor,
    Vary,
    Work,
    arrow,
    arrow_compute,
    f32,
    jax,
    jnp,
    normal,
    tf,
    torch,
    workload,
)

jax_linalg = Peer("jax.scipy.linalg")
scipy_special = Peer("scipy.special")


@workload("further")
def time_delays(rng: Generator, n: Vary) -> Work:
    """GCC-PHAT: the delay between each pair of microphones, and the height of its peak."""
    microphones, padded, reach = 4, 4096, 64
    first, second = (side.tolist() for side in np.triu_indices(microphones, 1))

    def in_tf(x: Tensor) -> Tensor:
        spectra = tf.signal.rfft(x, [padded])
        cross = tf.gather(spectra, first, axis=1) * tf.math.conj(tf.gather(spectra, second, axis=1))
        lags = tf.signal.irfft(cross * tf.complex(1 / (tf.abs(cross) + 1e-9), 0.0), [padded])
        near = tf.concat([lags[..., -reach:], lags[..., : reach + 1]], -1)
        return tf.argmax(near, -1) - reach, tf.reduce_max(near, -1)

    def delays(m: Any, fft: Any, x: Tensor) -> Tensor:
        spectra = fft.rfft(x, padded)
        cross = spectra[:, first] * spectra[:, second].conj()
        lags = fft.irfft(cross * (1 / (abs(cross) + 1e-9)), padded)
        near = m.concatenate([lags[..., -reach:], lags[..., : reach + 1]], -1)
        return near.argmax(-1) - reach, m.amax(near, -1)

    def in_scipy(x: Array) -> Tensor:
        with scipy_fft.set_workers(-1):
            return delays(np, scipy_fft, x)

    clips, length = n(32), n(2048)
    sounds = windows_of(normal(rng, clips, length + reach), length, 1)
    heard = sounds[np.arange(clips)[:, None], rng.integers(0, reach, (clips, microphones))]
    forms: dict[str, Form] = {
        "tf": in_tf,
        "jax": lambda x: delays(jnp, jnp.fft, x),
        "torch": lambda x: delays(torch, torch.fft, x),
        "numpy": in_scipy,
    }
    return Work([heard + normal(rng, *heard.shape, scale=0.5)], forms)


@workload("further")
def equalize_histograms(rng: Generator, n: Vary) -> Work:
    """Spreads each grey image's levels evenly from 0 to 255."""
    levels, count, height, width = 256, 4, n(480), n(640)

    def new_levels(m: Any, counts: Tensor) -> Tensor:
        return m.cumsum(counts, -1) * (levels - 1) // (height * width)

    def in_tf(images: Tensor) -> Tensor:
        pixels = tf.cast(tf.reshape(images, [-1, height * width]), tf.int32)
        counts = tf.math.bincount(pixels, minlength=levels, maxlength=levels, axis=-1)
        tables = tf.cast(new_levels(tf, counts), tf.uint8)
        return tf.reshape(tf.gather(tables, pixels, batch_dims=1), [-1, height, width])

    def in_jax(image: Tensor) -> Tensor:
        return new_levels(jnp, jnp.bincount(image.ravel(), length=levels)).astype(np.uint8)[image]

    def in_torch(images: Tensor) -> Tensor:
        pixels = images.flatten(1).long()
        ones = pixels.new_ones(()).expand_as(pixels)
        counts = pixels.new_zeros(count, levels).scatter_add_(1, pixels, ones)
        return new_levels(torch, counts).byte().gather(1, pixels).view_as(images)

    def in_numpy(images: Array) -> Tensor:
        equalized = np.empty_like(images)
        for image, result in zip(images, equalized, strict=True):
            pixels = image.astype(np.intp)
            table = new_levels(np, np.bincount(pixels.ravel(), minlength=levels))
            table.astype(np.uint8).take(pixels, out=result, mode="clip")
        return equalized

    shading = 40 * np.outer(np.sin(np.arange(height) / 50), np.cos(np.arange(width) / 70))
    images = np.clip(100 + shading + normal(rng, count, height, width, scale=8), 0, levels - 1)
    return Work(
        [images.astype(np.uint8)],
        {"tf": in_tf, "jax": lambda x: jax.vmap(in_jax)(x), "torch": in_torch, "numpy": in_numpy},
    )


@workload("further")
def stereo_depth(rng: Generator, n: Vary) -> Work:
    """Block matching: for each pixel, the shift with the least absolute difference around it."""
    shifts, block, height, width = 32, 5, n(240), n(320)

    def in_tf(left: Tensor, right: Tensor) -> Tensor:
        shifted = tf.stack([right[:, i : i + width] for i in range(shifts)], -1)
        costs = tf.nn.avg_pool2d(tf.abs(left[..., None] - shifted)[None], block, 1, "VALID")
        return tf.argmin(costs[0], -1)

    def block_costs(left: Tensor, shifted: Tensor) -> Tensor:
        x = abs(left - shifted)
        rows, columns = height - block + 1, width - block + 1
        x = sum((x[:, i : i + rows] for i in range(1, block)), x[:, :rows])
        return sum((x[..., i : i + columns] for i in range(1, block)), x[..., :columns])

    def in_jax(left: Tensor, right: Tensor) -> Tensor:
        shifted = jnp.stack([right[:, i : i + width] for i in range(shifts)])
        return block_costs(left, shifted).argmin(0)

    def in_torch(left: Tensor, right: Tensor) -> Tensor:
        return block_costs(left, right.unfold(1, width, 1).transpose(0, 1)).min(0).indices

    def in_numpy(left: Array, right: Array) -> Tensor:
        return block_costs(left, windows_of(right, width, 1).swapaxes(0, 1)).argmin(0)

    right = rng.uniform(0, 1, (height, width + shifts - 1)).astype(f32)
    rows, columns = np.indices((height, width))
    left = right[rows, columns + (rows // 30 + columns // 40) * 3 % shifts]
    return Work(
        [left + normal(rng, height, width, scale=0.05), right],
        {"tf": in_tf, "jax": in_jax, "torch": in_torch, "numpy": in_numpy},
        batched=(0, 1),
        mismatch=1e-3,
    )


@workload("further")
def plasma_steps(rng: Generator, n: Vary) -> Work:
    """Particle in cell, for two streams on a ring: deposit the charge, find the field, and push."""
    cells, particles, dt = 256, n(100_000), 0.1

    def simulate(m: Any, ops: tuple[Form, ...], *start: Tensor) -> Tensor:
        repeat, to_index, deposit, take, mean = ops

        def step(state: Tensor) -> Tensor:
            x, v = state
            low = m.floor(x)
            share, left = x - low, to_index(low) & (cells - 1)
            right = (left + 1) & (cells - 1)
            charge = (deposit(1 - share, left) + deposit(share, right)) * (cells / particles) - 1
            field = m.cumsum(charge, 0) - charge / 2
            field = field - mean(field)
            v = v + dt * (take(field, left) * (1 - share) + take(field, right) * share)
            return x + dt * v, v

        return repeat(step, 5, start)

    def in_tf(*start: Tensor) -> Tensor:
        def deposit(x: Tensor, ids: Tensor) -> Tensor:
            return tf.math.unsorted_segment_sum(x, ids, cells)

        ops = tf_repeat, lambda x: tf.cast(x, tf.int32), deposit, tf.gather, tf.reduce_mean
        return simulate(tf.math, ops, *start)

    def in_jax(*start: Tensor) -> Tensor:
        def deposit(x: Tensor, ids: Tensor) -> Tensor:
            return jax.ops.segment_sum(x, ids, cells)

        ops = jax_repeat, lambda x: x.astype(int), deposit, lambda x, ids: x[ids], jnp.mean
        return simulate(jnp, ops, *start)

    def in_torch(*start: Tensor) -> Tensor:
        def deposit(x: Tensor, ids: Tensor) -> Tensor:
            return torch.zeros(cells).scatter_add_(0, ids, x)

        ops = torch_repeat, lambda x: x.long(), deposit, lambda x, i: x.gather(0, i), torch.mean
        return simulate(torch, ops, *start)

    def in_numpy(*start: Array) -> Tensor:
        def deposit(x: Array, ids: Array) -> Tensor:
            return np.bincount(ids, x, cells).astype(f32)

        ops = python_repeat, lambda x: x.astype(np.intp), deposit, np.take, np.mean
        return simulate(np, ops, *start)

    torch_repeat = not_unrolled(python_repeat)
    speeds = rng.choice([-8, 8], particles).astype(f32) + normal(rng, particles)
    return Work(
        [rng.uniform(0, cells, particles).astype(f32), speeds],
        {"tf": in_tf, "jax": in_jax, "torch": in_torch, "numpy": in_numpy},
        batched=(0, 1),
    )


@workload("further")
def path_options(rng: Generator, n: Vary) -> Work:
    """Monte Carlo prices of Asian and lookback calls at several strikes, from given draws."""
    paths, steps, spot, rate, volatility = n(20_000), n(64), 100.0, 0.03, 0.25
    drift, spread = (rate - volatility**2 / 2) / steps, volatility / steps**0.5
    discount = float(np.exp(-rate))

    def prices(m: Any, ops: tuple[Form, ...], draws: Tensor, strikes: Tensor) -> Tensor:
        mean, greatest, relu = ops
        path = spot * m.exp(m.cumsum(drift + spread * draws, 1))
        asian = mean(relu(mean(path, 1)[:, None] - strikes), 0)
        lookback = mean(relu(greatest(path, 1)[:, None] - strikes), 0)
        return discount * asian, discount * lookback

    forms: dict[str, Form] = {
        "tf": lambda *x: prices(tf, (tf.reduce_mean, tf.reduce_max, tf.nn.relu), *x),
        "jax": lambda *x: prices(jnp, (jnp.mean, jnp.max, jax.nn.relu), *x),
        "torch": lambda *x: prices(torch, (torch.mean, torch.amax, torch.relu), *x),
        "numpy": lambda *x: prices(np, (np.mean, np.max, lambda y: np.maximum(y, 0)), *x),
    }
    return Work([normal(rng, paths, steps), np.linspace(80, 120, n(9), dtype=f32)], forms)


@workload("further")
def logistic_fit(rng: Generator, n: Vary) -> Work:
    """Five of Newton's steps for a logistic regression, in float64."""

    def fit(ops: tuple[Form, ...], x: Tensor, y: Tensor, start: Tensor) -> Tensor:
        repeat, sigmoid, products, solve = ops

        def step(slopes: Tensor) -> Tensor:
            p = sigmoid(x @ slopes)
            return slopes + solve(products(x, x * (p * (1 - p))), products(x, y - p))

        return repeat(step, 5, start)

    def products(a: Tensor, b: Tensor) -> Tensor:
        return a.T @ b

    def tf_products(a: Tensor, b: Tensor) -> Tensor:
        return tf.matmul(a, b, transpose_a=True)

    torch_repeat = not_unrolled(python_repeat)
    forms: dict[str, Form] = {
        "tf": lambda *x: fit((tf_repeat, tf.sigmoid, tf_products, tf.linalg.solve), *x),
        "jax": lambda *x: fit((jax_repeat, jax.nn.sigmoid, products, jnp.linalg.solve), *x),
        "torch": lambda *x: fit((torch_repeat, torch.sigmoid, products, torch.linalg.solve), *x),
        "numpy": lambda *x: fit(
            (python_repeat, scipy_special.expit, products, np.linalg.solve), *x
        ),
    }
    rows, width = n(15_000), n(20)
    x = rng.standard_normal((rows, width))
    y = x @ rng.normal(0, 0.4, (width, 1)) > rng.logistic(size=(rows, 1))
    return Work([x, y.astype(np.float64), np.zeros((width, 1))], forms, batched=(0, 1))


@workload("further")
def ranking_metrics(rng: Generator, n: Vary) -> Work:
    """For each class, the area under the ROC curve and the average precision."""
    classes, examples = n(12), n(20_000)

    def metrics(m: Any, total: Form, hits: Tensor, ranks: Tensor) -> Tensor:
        found, positives = m.cumsum(hits, 1), total(hits, 1)
        area = total(found * (1 - hits), 1) / (positives * (examples - positives))
        return area, total(hits * found / ranks, 1) / positives

    def in_tf(scores: Tensor, labels: Tensor, ranks: Tensor) -> Tensor:
        hits = tf.gather(labels, tf.argsort(scores, direction="DESCENDING"), batch_dims=1)
        return metrics(tf, tf.reduce_sum, tf.cast(hits, tf.float32), ranks)

    def in_jax(scores: Tensor, labels: Tensor, ranks: Tensor) -> Tensor:
        _, hits = jax.lax.sort_key_val(-scores, labels, is_stable=False)
        return metrics(jnp, jnp.sum, hits.astype(f32), ranks)

    def in_torch(scores: Tensor, labels: Tensor, ranks: Tensor) -> Tensor:
        hits = labels.gather(1, scores.argsort(descending=True))
        return metrics(torch, torch.sum, hits.float(), ranks)

    def in_numpy(scores: Array, labels: Array, ranks: Array) -> Tensor:
        hits = np.take_along_axis(labels, np.argsort(-scores), 1)
        return metrics(np, np.sum, hits.astype(f32), ranks)

    labels = rng.uniform(0, 1, (classes, examples)) < rng.uniform(0.1, 0.4, (classes, 1))
    return Work(
        [normal(rng, classes, examples) + labels, labels],
        {"tf": in_tf, "jax": in_jax, "torch": in_torch, "numpy": in_numpy},
        [np.arange(1, examples + 1, dtype=f32)],
        batched=(0, 1),
    )


@workload("further")
def graph_attention(rng: Generator, n: Vary) -> Work:
    """A GAT layer: each node takes a softmax over the edges into it, which include a loop."""
    nodes, edges, features, heads, width = n(5000), n(40_000), n(64), 4, 8

    def layer(m: Any, ops: tuple[Form, ...], *arguments: Tensor) -> Tensor:
        take, total, segment_sum, segment_max, leaky_relu, elu = ops
        sources, targets, x, matrix, as_source, as_target = arguments
        h = m.reshape(x @ matrix, (nodes, heads, width))
        scores = take(total(h * as_source, 2), sources) + take(total(h * as_target, 2), targets)
        scores = leaky_relu(scores, 0.2)
        shares = m.exp(scores - take(segment_max(scores, targets, nodes), targets))
        sums = segment_sum(shares[..., None] * take(h, sources), targets, nodes)
        return m.reshape(elu(sums / segment_sum(shares, targets, nodes)[..., None]), (nodes, -1))

    def in_tf(*arguments: Tensor) -> Tensor:
        segments = tf.math.unsorted_segment_sum, tf.math.unsorted_segment_max
        ops = tf.gather, tf.reduce_sum, *segments, tf.nn.leaky_relu, tf.nn.elu
        return layer(tf, ops, *arguments)

    def in_jax(*arguments: Tensor) -> Tensor:
        segments = jax.ops.segment_sum, jax.ops.segment_max
        ops = lambda x, ids: x[ids], jnp.sum, *segments, jax.nn.leaky_relu, jax.nn.elu
        return layer(jnp, ops, *arguments)

    def in_torch(*arguments: Tensor) -> Tensor:
        def scatter(how: str, x: Tensor, ids: Tensor, count: int) -> Tensor:
            rows = x.flatten(1)
            start = torch.full((count, rows.shape[1]), 0.0 if how == "sum" else -torch.inf)
            combined = start.scatter_reduce_(0, ids[:, None].expand_as(rows), rows, how)
            return combined.view(count, *x.shape[1:])

        segments = lambda *x: scatter("sum", *x), lambda *x: scatter("amax", *x)
        ops = lambda x, ids: x.index_select(0, ids), torch.sum, *segments, F.leaky_relu, F.elu
        return layer(torch, ops, *arguments)

    sources = np.append(rng.integers(0, nodes, edges), np.arange(nodes))
    targets = np.append(rng.integers(0, nodes, edges), np.arange(nodes))
    matrix = normal(rng, features, heads * width, scale=features**-0.5)
    return Work(
        [sources, targets, normal(rng, nodes, features)],
        {"tf": in_tf, "jax": in_jax, "torch": in_torch},
        [matrix, normal(rng, heads, width, scale=0.4), normal(rng, heads, width, scale=0.4)],
        batched=(0, 1),
    )


@workload("further")
def user_factors(rng: Generator, n: Vary) -> Work:
    """Half a step of alternating least squares for implicit feedback. 0 plays pads a history."""
    users, longest, items, rank = n(1000), n(40), n(5000), n(16)

    def factors(ops: tuple[Form, ...], *arguments: Tensor) -> Tensor:
        take, products, sign, solve = ops
        histories, plays, table, ridge = arguments
        seen, confidence = take(table, histories), 10 * plays[..., None]
        gram = products(table, table) + ridge + products(seen, seen * confidence)
        return solve(gram, products(seen, confidence + sign(confidence)))[..., 0]

    def products(a: Tensor, b: Tensor) -> Tensor:
        return a.swapaxes(-1, -2) @ b

    def in_tf(*arguments: Tensor) -> Tensor:
        def solve(a: Tensor, b: Tensor) -> Tensor:
            return tf.linalg.cholesky_solve(tf.linalg.cholesky(a), b)

        ops = tf.gather, lambda a, b: tf.matmul(a, b, transpose_a=True), tf.sign, solve
        return factors(ops, *arguments)

    def in_jax(*arguments: Tensor) -> Tensor:
        def solve(a: Tensor, b: Tensor) -> Tensor:
            return jax_linalg.solve(a, b, assume_a="pos")

        return factors((lambda x, ids: x[ids], products, jnp.sign, solve), *arguments)

    def in_torch(*arguments: Tensor) -> Tensor:
        ops = lambda x, ids: F.embedding(ids, x), products, torch.sign, torch.linalg.solve
        return factors(ops, *arguments)

    def in_numpy(*arguments: Array) -> Tensor:
        ops = lambda x, ids: x.take(ids, 0), products, np.sign, np.linalg.solve
        return factors(ops, *arguments)

    is_real = np.arange(longest) < rng.integers(5, longest + 1, (users, 1))
    histories = rng.integers(0, items, (users, longest)) * is_real
    plays = (rng.geometric(0.4, (users, longest)) * is_real).astype(f32)
    return Work(
        [histories, plays, normal(rng, items, rank, scale=0.1)],
        {"tf": in_tf, "jax": in_jax, "torch": in_torch, "numpy": in_numpy},
        [np.eye(rank, dtype=f32) / 10],
        batched=(0, 1),
    )


@workload("further")
def word_surprisal(rng: Generator, n: Vary) -> Work:
    """Counts the words of a corpus, and scores each line by how rare its words are."""

    def in_tf(lines: Tensor) -> Tensor:
        words = tf.strings.split(tf.strings.lower(lines))
        _, ids, counts = tf.unique_with_counts(words.values)
        surprisal = -tf.math.log(tf.cast(counts, tf.float32) / tf.cast(tf.size(ids), tf.float32))
        return counts, tf.reduce_mean(words.with_values(tf.gather(surprisal, ids)), 1)

    def in_arrow(lines: Tensor) -> Tensor:
        lowered = arrow_compute.ascii_lower(lines.view(arrow.string()))
        words = arrow_compute.ascii_split_whitespace(lowered)
        ids, splits = words.values.dictionary_encode().indices.to_numpy(), words.offsets.to_numpy()
        counts = np.bincount(ids)
        surprisal = -np.log(counts.astype(f32) / len(ids))
        return counts, np.add.reduceat(surprisal.take(ids), splits[:-1]) / np.diff(splits)

    letters = rng.integers(ord("a"), ord("z") + 1, (n(10_000), 10), dtype=np.uint8)
    vocabulary = np.array([row[: rng.integers(2, 11)].tobytes() for row in letters])
    zipf = 1 / np.arange(1, len(vocabulary) + 1)
    drawn = rng.choice(vocabulary, (n(4000), 30), p=zipf / zipf.sum())
    lines = [b" ".join(row[: rng.integers(3, 31)]).capitalize() for row in drawn]
    return Work([np.array(lines, dtype="S")], {"tf": in_tf, "arrow": in_arrow})
