"""Whole Keras models with random weights. Only the TensorFlow peer imports this."""

from typing import Any

import numpy as np
import tensorflow as tf
from numpy.random import Generator

from export_graph import freeze
from workloads import Form

layers = tf.keras.layers
Model = Any


def random_weight(rng: Generator, layer: Any, weight: Any) -> Any:
    """Values that keep activations near 1, so that every layer shows in the result."""
    shape = tuple(weight.shape)
    if weight.name == "moving_variance":
        return rng.uniform(0.7, 1.3, shape)
    if weight.name == "gamma":
        # A branch that joins a residual sum is damped, or the sum would double with each block.
        joins_sum = layer.name.endswith("_3_bn")
        return rng.uniform(0.7, 1.3, shape) * (0.25 if joins_sum else 1)
    if weight.name != "kernel":
        return rng.normal(0, 0.1, shape)
    if isinstance(layer, layers.DepthwiseConv2D):
        return rng.normal(0, np.sqrt(2 / np.prod(shape[:2])), shape)
    if isinstance(layer, layers.Conv2D):
        feeds_relu = not layer.name.endswith(("_project", "_0_conv"))
        return rng.normal(0, np.sqrt((2 if feeds_relu else 1) / np.prod(shape[:3])), shape)
    is_joining_heads = "attention_output" in weight.path
    return rng.normal(0, np.prod(shape[: 2 if is_joining_heads else 1]) ** -0.5, shape)


def frozen_form(rng: Generator, model: Model, shape: tuple[int, ...]) -> Form:
    """Gives the model random weights, and returns a function that adds it to the current graph."""
    for layer in model.layers:
        for weight in layer.weights:
            weight.assign(random_weight(rng, layer, weight).astype(np.float32))
    graph = freeze(model, {"x": shape})
    # XLA refuses a Placeholder, even one that the import replaces.
    graph.node.remove(next(node for node in graph.node if node.name == "x"))
    return lambda x: tf.graph_util.import_graph_def(graph, {"x": x}, ["y0:0"])[0]


def resnet50(shape: tuple[int, ...]) -> Model:
    return tf.keras.applications.ResNet50(weights=None, input_shape=shape)


def mobilenet_v2(shape: tuple[int, ...]) -> Model:
    return tf.keras.applications.MobileNetV2(weights=None, input_shape=shape)


def transformer(shape: tuple[int, ...]) -> Model:
    """Two encoder layers, each with heads of 64 values and a hidden layer four times as wide."""
    width, head_width = shape[-1], 64
    x = tokens = tf.keras.Input(shape)
    for _ in range(2):
        attended = layers.MultiHeadAttention(width // head_width, head_width)(x, x)
        x = layers.LayerNormalization()(x + attended)
        hidden = layers.Dense(4 * width, activation="gelu")(x)
        x = layers.LayerNormalization()(x + layers.Dense(width)(hidden))
    return tf.keras.Model(tokens, x)
