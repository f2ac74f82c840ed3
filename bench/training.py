"""Workloads that time a whole training step, or per-example gradients, beside JAX and PyTorch.

TensorFlow is not timed here. It writes the graph of the loss, from which differentiate.c builds
Weft's step, and it gives the expected results: the change in every weight over a few steps.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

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
    jax,
    jnp,
    normal,
    tf,
    torch,
    workload,
)

# As in differentiate.c.
CHECKED_STEPS = 3
MOMENTUM = 0.9
BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
SLOT_COUNT = {"sgd": 0, "momentum": 1, "adam": 2}

# Takes one step and returns the weights, or else returns the per-example gradients.
Step = Callable[[], Tensor]
# For each weight, itself and then the optimiser's slots.
State = list[list[Tensor]]


@dataclass
class Training(Work):
    """Its forms are losses. Those whose keys start with a family's name are all tried."""

    # One near tie in a ReLU or a maximum changes an example's share of every earlier gradient.
    mismatch: float = 0.1
    tolerance: float = 0.05
    checked_call: int = CHECKED_STEPS
    method: str = "per_example"  # as differentiate.c takes it
    rate: float = 0.0
    # Steps that a loss alone doesn't give, with keys like those of the forms.
    steps: dict[str, Callable[["Training"], Step]] = field(default_factory=dict)

    def start(self, convert: Form) -> State:
        return [
            [convert(weight.copy())]
            + [convert(np.zeros_like(weight)) for _ in range(SLOT_COUNT[self.method])]
            for weight in self.weights
        ]

    def update(self, m: Peer, state: State, gradients: Sequence[Tensor], count: Tensor) -> State:
        """The state after step number `count`, with the module of math functions `m`."""

        def update_one(gradient: Tensor, weight: Tensor, *slots: Tensor) -> list[Tensor]:
            if self.method == "sgd":
                return [weight - self.rate * gradient]
            if self.method == "momentum":
                velocity = MOMENTUM * slots[0] + gradient
                return [weight - self.rate * velocity, velocity]
            mean = BETA1 * slots[0] + (1 - BETA1) * gradient
            square = BETA2 * slots[1] + (1 - BETA2) * gradient * gradient
            root = m.sqrt(1 - BETA2**count)
            rate = self.rate * root / (1 - BETA1**count)
            return [weight - rate * mean / (m.sqrt(square) + EPSILON * root), mean, square]

        return [update_one(g, *parts) for g, parts in zip(gradients, state, strict=True)]

    def outcome(self, results: list[Array]) -> list[Array]:
        """A few steps change the weights too little to compare those, so their changes count."""
        if self.method == "per_example":
            return results
        return [after - before for after, before in zip(results, self.weights, strict=True)]


def weights_of(state: State) -> list[Tensor]:
    return [parts[0] for parts in state]


def differentiate(weft: str, folder: Path) -> list[str]:
    """The command for differentiate.c, from the build that has `weft`, after write_loss()."""
    program = Path(weft).resolve().parent / "bench/differentiate"
    return [str(program), str(folder), *(folder / "method").read_text().split()]


# TensorFlow ---------------------------------------------------------------------------------------


def tf_gradients(loss: Form, inputs: Sequence[Tensor], weights: Sequence[Tensor]) -> list[Tensor]:
    with tf.GradientTape() as tape:
        tape.watch(weights)
        value = loss(*inputs, *weights)
    return [tf.convert_to_tensor(gradient) for gradient in tape.gradient(value, weights)]


def write_loss(work: Training, folder: Path, dynamic: bool) -> None:
    """Writes what differentiate.c reads."""
    with tf.Graph().as_default() as graph:
        feeds = []
        for prefix, arrays in ("x", work.inputs), ("w", work.weights):
            for index, array in enumerate(arrays):
                np.save(folder / f"{prefix}{index}.npy", array)
                shape: tuple[int | None, ...] = array.shape
                if prefix == "x" and work.method == "per_example":
                    shape = shape[1:]
                elif prefix == "x" and dynamic:
                    shape = (None, *shape[1:])
                feeds.append(tf.compat.v1.placeholder(array.dtype, shape, f"{prefix}{index}"))
        tf.identity(work.forms["tf"](*feeds), "loss")
    (folder / "loss.pb").write_bytes(graph.as_graph_def().SerializeToString())
    (folder / "method").write_text(f"{work.method} {work.rate}")


def tf_results(work: Training) -> list[Tensor]:
    loss = work.forms["tf"]
    if work.method == "per_example":
        weights = [tf.constant(weight) for weight in work.weights]
        examples = [tf_gradients(loss, row, weights) for row in zip(*work.inputs, strict=True)]
        return [tf.stack(parts) for parts in zip(*examples, strict=True)]
    state = work.start(tf.constant)
    for count in range(1, CHECKED_STEPS + 1):
        gradients = tf_gradients(loss, work.inputs, weights_of(state))
        state = work.update(tf.math, state, gradients, float(count))
    return weights_of(state)


# JAX ----------------------------------------------------------------------------------------------


def jax_stepper(work: Training, step: Form) -> Step:
    """Compiles step(state, count, *inputs) -> (state, loss), and donates the state to it."""

    def counted(state: State, count: Tensor, *inputs: Tensor) -> Tensor:
        return *step(state, count, *inputs), count + 1

    compiled = jax.jit(counted, donate_argnums=(0, 1))
    inputs, state, count = jax.device_put(work.inputs), work.start(jnp.array), jnp.float32(1)

    def call() -> Tensor:
        nonlocal state, count
        state, loss, count = compiled(state, count, *inputs)
        loss.block_until_ready()
        return weights_of(state)

    return call


def jax_step(loss: Form, work: Training) -> Step:
    gradients_of = jax.value_and_grad(lambda weights, inputs: loss(*inputs, *weights))
    if work.method == "per_example":
        compiled = jax.jit(jax.vmap(lambda *both: gradients_of(*both)[1], in_axes=(None, 0)))
        arguments = jax.device_put((work.weights, work.inputs))
        return lambda: jax.block_until_ready(compiled(*arguments))

    def step(state: State, count: Tensor, *inputs: Tensor) -> Tensor:
        value, gradients = gradients_of(weights_of(state), inputs)
        return work.update(jnp, state, gradients, count), value

    return jax_stepper(work, step)


# PyTorch ------------------------------------------------------------------------------------------


def torch_inputs(work: Training) -> list[Tensor]:
    """PyTorch wants labels in int64."""
    return [torch.from_numpy(x.astype(np.int64) if x.dtype == np.int32 else x) for x in work.inputs]


def torch_per_example(loss: Form, compile_it: Form, work: Training) -> Step:
    gradients_of = torch.func.grad(lambda weights, inputs: loss(*inputs, *weights))
    mapped = compile_it(torch.func.vmap(gradients_of, in_dims=(None, 0)))
    weights, inputs = [torch.from_numpy(weight) for weight in work.weights], torch_inputs(work)
    return lambda: mapped(weights, inputs)


def torch_optimizer_step(loss: Form, work: Training, fused: bool = True) -> Step:
    """With autograd and torch.optim."""
    inputs = torch_inputs(work)
    weights = [torch.tensor(weight, requires_grad=True) for weight in work.weights]
    if work.method == "adam":
        optimizer = torch.optim.Adam(weights, work.rate, fused=fused)
    else:
        momentum = MOMENTUM if work.method == "momentum" else 0
        optimizer = torch.optim.SGD(weights, work.rate, momentum, fused=fused)
    values = [weight.detach() for weight in weights]

    def call() -> Tensor:
        optimizer.zero_grad()
        loss(*inputs, *weights).backward()
        optimizer.step()
        return values

    return call


def torch_stepper(work: Training, step: Form) -> Step:
    """Calls step(state, count, *inputs), which updates its first two arguments in place."""
    inputs, state, count = torch_inputs(work), work.start(torch.from_numpy), torch.ones(())

    def call() -> Tensor:
        step(state, count, *inputs)
        return weights_of(state)

    return call


def torch_whole_step(loss: Form, work: Training) -> Step:
    """With both passes and the update in one graph for Inductor."""
    gradients_of = torch.func.grad_and_value(lambda weights, inputs: loss(*inputs, *weights))

    def step(state: State, count: Tensor, *inputs: Tensor) -> Tensor:
        gradients, value = gradients_of(weights_of(state), inputs)
        for old, new in zip(state, work.update(torch, state, gradients, count), strict=True):
            for target, source in zip(old, new, strict=True):
                target.copy_(source)
        count += 1
        return value

    return torch_stepper(work, inductor(step))


def inductor(function: Form) -> Tensor:
    torch.compiler.reset()
    return torch.compile(function, dynamic=False)


def starters(work: Training, family: str) -> Iterator[tuple[str, Callable[[Training], Step]]]:
    """Each peer of a family, and the function that sets it up."""
    for name, loss in work.forms.items():
        if family == "jax" and name.startswith(family):
            yield name, functools.partial(jax_step, loss)
        elif family == name == "torch" and work.method == "per_example":
            yield name, functools.partial(torch_per_example, loss, lambda function: function)
            yield "inductor", functools.partial(torch_per_example, loss, inductor)
        elif family == name == "torch":
            yield name, functools.partial(torch_optimizer_step, loss)
            yield "inductor", functools.partial(torch_optimizer_step, inductor(loss))
            yield "inductor-whole", functools.partial(torch_whole_step, loss)
    yield from ((name, start) for name, start in work.steps.items() if name.startswith(family))


# The workloads ------------------------------------------------------------------------------------


def tf_loss(logits: Tensor, labels: Tensor) -> Tensor:
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))


def jax_loss(logits: Tensor, labels: Tensor) -> Tensor:
    is_label = jax.nn.one_hot(labels, logits.shape[-1])
    return -jnp.mean(jnp.sum(is_label * jax.nn.log_softmax(logits), -1))


def torch_layers(x: Tensor, *weights: Tensor) -> Tensor:
    for index in range(0, len(weights), 2):
        x = torch.addmm(weights[index + 1], x.relu() if index > 0 else x, weights[index])
    return x


def labels_for(rng: Generator, batch: int) -> Array:
    return rng.integers(0, 10, batch, dtype=np.int32)


def mlp_losses() -> dict[str, Form]:
    return {
        "tf": lambda x, y, *weights: tf_loss(dense_layers(tf.nn.relu, x, *weights), y),
        "jax": lambda x, y, *weights: jax_loss(dense_layers(jax.nn.relu, x, *weights), y),
        "torch": lambda x, y, *weights: F.cross_entropy(torch_layers(x, *weights), y),
    }


@workload("training")
def train_mlp(rng: Generator, n: Vary) -> Work:
    batch, width = n(128), n(784)
    inputs = [normal(rng, batch, width), labels_for(rng, batch)]
    weights = dense_weights(rng, width, n(256), n(128), 10)
    return Training(inputs, mlp_losses(), weights, method="adam", rate=1e-3)


@workload("training")
def train_convnet(rng: Generator, n: Vary) -> Work:
    """Two 3x3 convolutions, each with a ReLU and 2x2 pooling, and a dense layer."""

    def blocks(block: Form, x: Tensor, *weights: Tensor) -> Tensor:
        return block(block(x, *weights[0:2]), *weights[2:4])

    def tf_form(x: Tensor, y: Tensor, *weights: Tensor) -> Tensor:
        def block(x: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
            x = tf.nn.relu(tf.nn.conv2d(x, kernel, 1, "SAME") + bias)
            return tf.nn.max_pool2d(x, 2, 2, "VALID")

        features = tf.reshape(blocks(block, x, *weights), [-1, feature_count])
        return tf_loss(features @ weights[4] + weights[5], y)

    def pool_by_window(x: Tensor) -> Tensor:
        return jax.lax.reduce_window(x, -np.inf, jax.lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")

    def pool_by_reshape(x: Tensor) -> Tensor:
        return x.reshape(batch, x.shape[1] // 2, 2, x.shape[2] // 2, 2, -1).max((2, 4))

    def jax_form(pool: Form, x: Tensor, y: Tensor, *weights: Tensor) -> Tensor:
        def block(x: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
            layout = ("NHWC", "HWIO", "NHWC")
            x = jax.lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=layout)
            return pool(jax.nn.relu(x + bias))

        features = blocks(block, x, *weights).reshape(batch, -1)
        return jax_loss(features @ weights[4] + weights[5], y)

    def torch_form(x: Tensor, y: Tensor, *weights: Tensor) -> Tensor:
        def block(x: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
            kernel = kernel.permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last)
            return F.max_pool2d(F.conv2d(x, kernel, bias, padding=1).relu(), 2)

        images = blocks(block, x.permute(0, 3, 1, 2), *weights)
        features = images.permute(0, 2, 3, 1).reshape(batch, -1)
        return F.cross_entropy(torch_layers(features, *weights[4:]), y)

    batch, side = n(64), 4 * n(7)
    feature_count = (side // 4) ** 2 * 32
    forms: dict[str, Form] = {
        "tf": tf_form,
        "jax": functools.partial(jax_form, pool_by_window),
        "jax-reshape": functools.partial(jax_form, pool_by_reshape),
        "torch": torch_form,
    }
    weights = [normal(rng, 3, 3, 1, 16, scale=1 / 3), normal(rng, 16, scale=0.1)]
    weights += [normal(rng, 3, 3, 16, 32, scale=1 / 12), normal(rng, 32, scale=0.1)]
    weights += dense_weights(rng, feature_count, 10)
    inputs = [normal(rng, batch, side, side, 1), labels_for(rng, batch)]
    return Training(inputs, forms, weights, method="momentum", rate=0.003)


@workload("training")
def train_embedding(rng: Generator, n: Vary) -> Work:
    """Classifies bags of ids by the sum of their rows in a large table."""

    def tf_form(ids: Tensor, y: Tensor, table: Tensor, matrix: Tensor, bias: Tensor) -> Tensor:
        return tf_loss(tf.reduce_sum(tf.gather(table, ids), 1) @ matrix + bias, y)

    def jax_head(bags: Tensor, matrix: Tensor, bias: Tensor, y: Tensor) -> Tensor:
        return jax_loss(bags @ matrix + bias, y)

    def torch_head(bags: Tensor, matrix: Tensor, bias: Tensor, y: Tensor) -> Tensor:
        return F.cross_entropy(torch.addmm(bias, bags, matrix), y)

    def torch_sparse(ids: Tensor, y: Tensor, table: Tensor, matrix: Tensor, bias: Tensor) -> Tensor:
        return torch_head(F.embedding_bag(ids, table, mode="sum", sparse=True), matrix, bias, y)

    # These two differentiate only as far as the bags, and update the table's rows by hand.
    def jax_rows(state: State, _count: Tensor, ids: Tensor, y: Tensor) -> Tensor:
        table, matrix, bias = weights_of(state)
        value, by = jax.value_and_grad(jax_head, (0, 1, 2))(table[ids].sum(1), matrix, bias, y)
        table = table.at[ids].add(-rate * by[0][:, None])
        return [[table], [matrix - rate * by[1]], [bias - rate * by[2]]], value

    def torch_rows(state: State, _count: Tensor, ids: Tensor, y: Tensor) -> Tensor:
        table, matrix, bias = weights_of(state)
        bags = F.embedding_bag(ids, table, mode="sum")
        by, value = torch.func.grad_and_value(torch_head, (0, 1, 2))(bags, matrix, bias, y)
        rows = (-rate * by[0]).repeat_interleave(ids.shape[1], 0)
        table.index_add_(0, ids.view(-1), rows)
        matrix -= rate * by[1]
        bias -= rate * by[2]
        return value

    batch, table_rows, rate = n(1024), n(200_000), 1.0
    ids = rng.integers(0, table_rows, (batch, n(16)), dtype=np.int32)
    weights = [normal(rng, table_rows, 64, scale=0.05), *dense_weights(rng, 64, 10)]
    work = Training(
        [ids, labels_for(rng, batch)], {"tf": tf_form}, weights, method="sgd", rate=rate
    )
    work.steps = {
        "jax": lambda work: jax_stepper(work, jax_rows),
        "torch-sparse": lambda work: torch_optimizer_step(torch_sparse, work, fused=False),
        "torch-rows": lambda work: torch_stepper(work, torch_rows),
        "torch-rows-inductor": lambda work: torch_stepper(work, inductor(torch_rows)),
    }
    return work


@workload("training")
def per_example_gradients(rng: Generator, n: Vary) -> Work:
    def of_one_example(loss: Form, x: Tensor, y: Tensor, *weights: Tensor) -> Tensor:
        return loss(x[None], y[None], *weights)

    batch, width = n(256), n(64)
    forms: dict[str, Form] = {
        family: functools.partial(of_one_example, loss) for family, loss in mlp_losses().items()
    }
    inputs = [normal(rng, batch, width), labels_for(rng, batch)]
    return Training(inputs, forms, dense_weights(rng, width, n(64), n(64), 10))
