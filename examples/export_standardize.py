"""Writes standardize.pb and measurements.npy, the TensorFlow graph and input of ./dev demo."""

from pathlib import Path

import numpy as np
import tensorflow as tf

folder = Path(__file__).parent

with tf.Graph().as_default() as graph:
    x = tf.compat.v1.placeholder(tf.float32, [None, 3], name="x")
    mean, variance = tf.nn.moments(x, axes=[0])
    tf.identity((x - mean) / tf.sqrt(variance), name="scores")

(folder / "standardize.pb").write_bytes(graph.as_graph_def().SerializeToString())
measurements = [[160, 50, 20], [180, 50, 40], [160, 90, 40], [180, 90, 60]]
np.save(folder / "measurements.npy", np.array(measurements, np.float32))
