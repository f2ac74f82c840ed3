"""Whole programs that lean on loops, tables and short axes: codecs, filters, particles, dynamic
programming and search. They were written without timing Weft.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from fields import jax_repeat, not_unrolled, python_repeat, scipy_fft, tf_repeat
from workloads import (
    Array,
    F,
    Form,
    Peer,
    Tensor,
    Vary,
    Work,
    f32,
    jax,
    jnp,
    normal,
    scipy_sparse,
    tf,
    torch,
    workload,
)

scipy_signal = Peer("scipy.signal")
scipy_graphs = Peer("scipy.sparse.csgraph")


def tf_fold(step: Form, state: Tensor, rows: Tensor) -> Tensor:
    return tf.foldl(step, rows, state)


def jax_fold(step: Form, state: Tensor, rows: Tensor) -> Tensor:
    return jax.lax.scan(lambda old, row: (step(old, row), None), state, rows)[0]


def python_fold(step: Form, state: Tensor, rows: Tensor) -> Tensor:
    for row in rows:
        state = step(state, row)
    return state


@workload("applications")
def biquad_channels(rng: Generator, n: Vary) -> Work:
    """A recursive low-pass filter along the first axis, with a channel in each column."""
    b0, b1, b2, a1, a2 = 0.0675, 0.135, 0.0675, -1.143, 0.4128

    def step(state: Tensor, x: Tensor) -> Tensor:
        _, first, second = state
        y = b0 * x + first
        return y, b1 * x - a1 * y + second, b2 * x - a2 * y

    def in_tf(x: Tensor) -> Tensor:
        return tf.scan(step, x, (tf.zeros(x.shape[1]),) * 3)[0]

    def in_jax(x: Tensor) -> Tensor:
        def emit(state: Tensor, row: Tensor) -> Tensor:
            state = step(state, row)
            return state, state[0]

        return jax.lax.scan(emit, (jnp.zeros(x.shape[1], f32),) * 3, x)[1]

    def in_scipy(x: Array) -> Tensor:
        return scipy_signal.lfilter(np.array([b0, b1, b2], f32), np.array([1, a1, a2], f32), x, 0)

    return Work([normal(rng, n(8000), n(96))], {"tf": in_tf, "jax": in_jax, "numpy": in_scipy})


@workload("applications")
def jpeg_round_trip(rng: Generator, n: Vary) -> Work:
    """Transforms each 8 by 8 block of a grey image, quantises it, and transforms it back."""
    rows, columns = n(90), n(160)

    def coded(m: Any, x: Tensor, basis: Tensor, steps: Tensor) -> Tensor:
        blocks = m.reshape(x, (-1, 8, columns, 8)) - 128
        spectra = m.einsum("ui,ricv->rucv", basis, m.einsum("ricj,vj->ricv", blocks, basis))
        kept = m.round(spectra / steps[:, None]) * steps[:, None]
        pixels = m.einsum("ui,rucj->ricj", basis, m.einsum("rucv,vj->rucj", kept, basis))
        return m.reshape(m.round(pixels + 128), (-1, 8 * columns))

    def in_tf(image: Tensor, *tables: Tensor) -> Tensor:
        pixels = coded(tf, tf.cast(image, tf.float32), *tables)
        return tf.cast(tf.clip_by_value(pixels, 0, 255), tf.uint8)

    def in_scipy(image: Array, _basis: Array, steps: Array) -> Tensor:
        blocks = image.reshape(-1, 8, columns, 8) - f32(128)
        spectra = scipy_fft.dctn(blocks, axes=(1, 3), norm="ortho", workers=-1)
        kept = np.round(spectra / steps[:, None]) * steps[:, None]
        pixels = scipy_fft.idctn(kept, axes=(1, 3), norm="ortho", workers=-1) + 128
        return pixels.round().clip(0, 255).astype(np.uint8).reshape(image.shape)

    forms: dict[str, Form] = {
        "tf": in_tf,
        "jax": lambda x, *tables: coded(jnp, x.astype(f32), *tables).clip(0, 255).astype(np.uint8),
        "torch": lambda x, *tables: coded(torch, x.float(), *tables).clamp(0, 255).byte(),
        "numpy": in_scipy,
    }
    u, i = np.indices((8, 8))
    basis = np.cos((2 * i + 1) * u * np.pi / 16) / np.where(u == 0, 8**0.5, 2)
    shading = 60 * np.outer(np.sin(np.arange(8 * rows) / 30), np.cos(np.arange(8 * columns) / 45))
    image = np.clip(128 + shading + normal(rng, *shading.shape, scale=10), 0, 255)
    steps = 10.37 + 6.11 * (u + i)
    return Work(
        [image.astype(np.uint8)], forms, [basis.astype(f32), steps.astype(f32)], mismatch=1e-2
    )


@workload("applications")
def match_boxes(rng: Generator, n: Vary) -> Work:
    """For each anchor of a detector, the true box that overlaps it most, and the way to it."""

    def match(m: Any, ops: tuple[Form, ...], anchors: Tensor, boxes: Tensor) -> Tensor:
        relu, greatest, take = ops

        def area(sides: Tensor) -> Tensor:
            return sides[..., 0] * sides[..., 1]

        low = m.maximum(anchors[:, None, :2], boxes[:, :2])
        shared = area(relu(m.minimum(anchors[:, None, 2:], boxes[:, 2:]) - low))
        both = area(anchors[:, 2:] - anchors[:, :2])[:, None] + area(boxes[:, 2:] - boxes[:, :2])
        overlaps = shared / (both - shared)
        return greatest(overlaps, 1), take(boxes, m.argmax(overlaps, 1)) - anchors

    def pick(x: Tensor, ids: Tensor) -> Tensor:
        return x[ids]

    def random_boxes(count: int) -> Array:
        corners = rng.uniform(0, 500, (count, 2))
        return np.hstack([corners, corners + rng.uniform(20, 200, (count, 2))]).astype(f32)

    forms: dict[str, Form] = {
        "tf": lambda *x: match(tf, (tf.nn.relu, tf.reduce_max, tf.gather), *x),
        "jax": lambda *x: match(jnp, (jax.nn.relu, jnp.max, pick), *x),
        "torch": lambda *x: match(torch, (torch.relu, torch.amax, pick), *x),
        "numpy": lambda *x: match(np, (lambda y: np.maximum(y, 0), np.max, pick), *x),
    }
    return Work([random_boxes(n(25_000)), random_boxes(n(50))], forms, mismatch=1e-3)


@workload("applications")
def lattice_flow(rng: Generator, n: Vary) -> Work:
    """Five steps of a lattice Boltzmann fluid with nine velocities, on a torus."""
    moves = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)]
    shares = [(4 / 9, 1 / 9, 1 / 36)[abs(y) + abs(x)] for y, x in moves]

    def simulate(stack: Form, roll: Form, repeat: Form, start: Tensor) -> Tensor:
        def step(state: Tensor) -> Tensor:
            f = [state[i] for i in range(len(moves))]
            density = sum(f[1:], f[0])
            down = (f[6] + f[7] + f[8] - f[0] - f[1] - f[2]) / density
            right = (f[2] + f[5] + f[8] - f[0] - f[3] - f[6]) / density
            rest = 1 - 1.5 * (down * down + right * right)
            streamed = []
            for part, share, (y, x) in zip(f, shares, moves, strict=True):
                along = 3 * y * down + 3 * x * right
                settled = share * density * (rest + along + 0.5 * along * along)
                streamed.append(roll(part + 1.2 * (settled - part), (y, x), (0, 1)))
            return stack(streamed)

        return repeat(step, 5, start)

    def tf_roll(x: Tensor, shifts: tuple[int, int], _axes: tuple[int, int]) -> Tensor:
        down, right = shifts
        x = tf.concat([x[-down:], x[:-down]], 0) if down else x
        return tf.concat([x[:, -right:], x[:, :-right]], 1) if right else x

    forms: dict[str, Form] = {
        "tf": lambda x: simulate(tf.stack, tf_roll, tf_repeat, x),
        "jax": lambda x: simulate(jnp.stack, jnp.roll, jax_repeat, x),
        "torch": lambda x: simulate(torch.stack, torch.roll, not_unrolled(python_repeat), x),
        "numpy": lambda x: simulate(np.stack, np.roll, python_repeat, x),
    }
    start = np.array(shares, f32)[:, None, None] * (1 + normal(rng, 9, n(200), n(300), scale=0.02))
    return Work([start], forms, batched=())


@workload("applications")
def pair_forces(rng: Generator, n: Vary) -> Work:
    """Lennard-Jones forces and energy in a periodic box, from a list of each atom's neighbours."""
    side, reach = n(24), 2.0

    def forces(m: Any, total: Form, take: Form, places: Tensor, neighbours: Tensor) -> Tensor:
        apart = places[:, None] - take(places, neighbours)
        apart = apart - side * m.round(apart / side)
        squares = total(apart * apart, 2)
        inverse = m.where(squares < reach**2, 1 / squares, 0.0)
        sixth = inverse * inverse * inverse
        strength = 24 * inverse * sixth * (2 * sixth - 1)
        return total(strength[..., None] * apart, 1), total(2 * sixth * (sixth - 1), 1)

    forms: dict[str, Form] = {
        "tf": lambda *x: forces(tf, tf.reduce_sum, tf.gather, *x),
        "jax": lambda *x: forces(jnp, jnp.sum, lambda y, ids: y[ids], *x),
        "torch": lambda *x: forces(torch, torch.sum, lambda y, ids: F.embedding(ids, y), *x),
        "numpy": lambda *x: forces(np, np.sum, lambda y, ids: y.take(ids, 0), *x),
    }
    sites = np.indices((side,) * 3).reshape(3, -1).T
    cube = np.indices((5,) * 3).reshape(3, -1).T - 2
    offsets = cube[np.isin((cube**2).sum(1), (1, 2, 3, 4))]
    neighbours = (sites[:, None] + offsets) % side @ [side * side, side, 1]
    places = sites.astype(f32) + normal(rng, *sites.shape, scale=0.04)
    return Work([places, neighbours.astype(np.int32)], forms, batched=(0, 1), mismatch=1e-3)


@workload("applications")
def bootstrap_ratio(rng: Generator, n: Vary) -> Work:
    """A ratio of two totals in each resample, and the middle 95% of those ratios."""
    resamples, users = n(400), n(2500)
    low, high = resamples // 40, resamples - 1 - resamples // 40

    def interval(total: Form, take: Form, sort: Form, *arguments: Tensor) -> Tensor:
        drawn, spending, visits = arguments
        ratios = total(take(spending, drawn), 1) / total(take(visits, drawn), 1)
        ordered = sort(ratios)
        return ratios, ordered[low], ordered[high]

    forms: dict[str, Form] = {
        "tf": lambda *x: interval(tf.reduce_sum, tf.gather, tf.sort, *x),
        "jax": lambda *x: interval(jnp.sum, lambda y, ids: y[ids], jnp.sort, *x),
        "torch": lambda *x: interval(torch.sum, torch.take, torch.msort, *x),
        "numpy": lambda *x: interval(np.sum, np.take, np.sort, *x),
    }
    visits = rng.geometric(0.3, users).astype(f32)
    spending = visits * rng.lognormal(size=users).astype(f32)
    return Work([rng.integers(0, users, (resamples, users)), spending, visits], forms)


@workload("applications")
def hidden_markov(rng: Generator, n: Vary) -> Work:
    """The scores of the best paths through many sequences of symbols, by Viterbi's recurrence."""
    states, symbols = n(12), n(50)

    def best(ops: tuple[Form, ...], seen: Tensor, moves: Tensor, emissions: Tensor) -> Tensor:
        fold, greatest, take = ops

        def step(scores: Tensor, symbol: Tensor) -> Tensor:
            return greatest(scores[:, :, None] + moves, 1) + take(emissions, symbol)

        return greatest(fold(step, take(emissions, seen[0]), seen[1:]), 1)

    def pick(x: Tensor, ids: Tensor) -> Tensor:
        return x[ids]

    forms: dict[str, Form] = {
        "tf": lambda *x: best((tf_fold, tf.reduce_max, tf.gather), *x),
        "jax": lambda *x: best((jax_fold, jnp.max, pick), *x),
        "torch": lambda *x: best((not_unrolled(python_fold), torch.amax, pick), *x),
        "numpy": lambda *x: best((python_fold, np.max, pick), *x),
    }
    moves = np.log(rng.dirichlet(np.ones(states), states), dtype=f32)
    emissions = np.log(rng.dirichlet(np.ones(symbols), states).T.copy(), dtype=f32)
    seen = rng.integers(0, symbols, (n(100), n(400)), np.int32)
    return Work([seen], forms, [moves, emissions])


@workload("applications")
def shortest_paths(rng: Generator, n: Vary) -> Work:
    """Floyd and Warshall's distances between all pairs of nodes."""
    nodes = n(250)

    def distances(minimum: Form, fold: Form, order: Tensor, lengths: Tensor) -> Tensor:
        return fold(lambda d, k: minimum(d, d[:, k][:, None] + d[k]), lengths, order)

    def in_torch(lengths: Tensor) -> Tensor:
        d = lengths.clone()
        for k in range(nodes):
            torch.minimum(d, d[:, k, None] + d[k], out=d)
        return d

    forms: dict[str, Form] = {
        "tf": lambda x: distances(tf.minimum, tf_fold, tf.range(nodes), x),
        "jax": lambda x: distances(jnp.minimum, jax_fold, jnp.arange(nodes), x),
        "torch": not_unrolled(in_torch),
        "numpy": lambda x: scipy_graphs.floyd_warshall(x),
    }
    lengths = rng.uniform(1, 100, (nodes, nodes)).astype(f32)
    np.fill_diagonal(lengths, 0)
    return Work([lengths], forms, batched=())


@workload("applications")
def quantized_search(rng: Generator, n: Vary) -> Work:
    """Product quantisation: each query's ten nearest items, by sums of tabulated distances."""
    parts, width, centres, wanted = 8, 8, 256, 10

    def tables(m: Any, total: Form, queries: Tensor, book: Tensor) -> Tensor:
        apart = m.reshape(queries, (-1, parts, 1, width)) - book
        return m.reshape(total(apart * apart, 3), (-1, parts * centres))

    def in_tf(queries: Tensor, codes: Tensor, book: Tensor) -> Tensor:
        ids = tf.cast(codes, tf.int32) + centres * tf.range(parts)
        found = tf.gather(tables(tf, tf.reduce_sum, queries, book), ids, axis=1)
        return tuple(tf.math.top_k(-tf.reduce_sum(found, 2), wanted))

    def in_jax(queries: Tensor, codes: Tensor, book: Tensor) -> Tensor:
        ids = codes.astype(np.int32) + centres * jnp.arange(parts)
        return jax.lax.top_k(-tables(jnp, jnp.sum, queries, book)[:, ids].sum(2), wanted)

    def in_torch(queries: Tensor, codes: Tensor, book: Tensor) -> Tensor:
        ids = codes.int() + centres * torch.arange(parts, dtype=torch.int32)
        rows = tables(torch, torch.sum, queries, book).T.contiguous()
        return tuple((-F.embedding_bag(ids, rows, mode="sum").T).topk(wanted))

    return Work(
        [normal(rng, n(16), parts * width), rng.integers(0, centres, (n(30_000), parts), np.uint8)],
        {"tf": in_tf, "jax": in_jax, "torch": in_torch},
        [normal(rng, parts, centres, width)],
        mismatch=2e-2,
    )


@workload("applications")
def bm25_scores(rng: Generator, n: Vary) -> Work:
    """Scores documents for several queries, from postings that are sorted by document."""
    documents, terms, queries = n(10_000), n(20_000), n(8)

    def weights(m: Any, take: Form, total: Form, *postings: Tensor) -> Tensor:
        owners, words, counts = postings
        lengths, holders = total(counts, owners, documents), total(counts * 0 + 1, words, terms)
        rarity = m.log1p((documents - holders + 0.5) / (holders + 0.5))
        damping = 0.3 + 0.9 * lengths / mean_length
        return take(rarity, words) * counts * 2.2 / (counts + take(damping, owners))

    def in_tf(owners: Tensor, words: Tensor, counts: Tensor, asked: Tensor) -> Tensor:
        total = tf.math.unsorted_segment_sum
        found = weights(tf.math, tf.gather, total, owners, words, counts)
        return total(found[:, None] * tf.gather(asked, words), owners, documents)

    def in_jax(owners: Tensor, words: Tensor, counts: Tensor, asked: Tensor) -> Tensor:
        found = weights(jnp, lambda x, ids: x[ids], jax.ops.segment_sum, owners, words, counts)
        rows = found[:, None] * asked[words]
        return jax.ops.segment_sum(rows, owners, documents, indices_are_sorted=True)

    def in_torch(owners: Tensor, words: Tensor, counts: Tensor, asked: Tensor) -> Tensor:
        def total(x: Tensor, ids: Tensor, count: int) -> Tensor:
            return torch.zeros(count).scatter_add_(0, ids, x)

        found = weights(torch, torch.take, total, owners, words, counts)
        starts = torch.searchsorted(owners, torch.arange(documents))
        return F.embedding_bag(words, asked, starts, mode="sum", per_sample_weights=found)

    def in_scipy(owners: Array, words: Array, counts: Array, asked: Array) -> Tensor:
        def total(x: Array, ids: Array, count: int) -> Array:
            return np.bincount(ids, x, count).astype(f32)

        found = weights(np, np.take, total, owners, words, counts)
        splits = owners.searchsorted(np.arange(documents + 1))
        return scipy_sparse.csr_array((found, words, splits), (documents, terms)) @ asked

    drawn = (terms * rng.uniform(0, 1, 30 * documents) ** 3).astype(np.int64)
    pairs = rng.integers(0, documents, len(drawn)) * terms + drawn
    postings, counts = np.unique(pairs, return_counts=True)
    mean_length = len(drawn) / documents
    asked = rng.uniform(0, 1, (terms, queries)) < 0.01
    return Work(
        [postings // terms, postings % terms, counts.astype(f32), asked.astype(f32)],
        {"tf": in_tf, "jax": in_jax, "torch": in_torch, "numpy": in_scipy},
        batched=(0, 1, 2),
    )
