"""Write the GraphDefs in tests/frontend/fixtures that come from cases.py.

stated.pb has a node of each op with every attribute that TensorFlow defines for it, and
stripped.pb is the same without the attributes that have their default values. In unusual_ops.pb and
fourier_ops.pb, each sink NAME has a constant NAME/expected. Needs TensorFlow:
`python make_fixtures.py`.
"""

from pathlib import Path

import cases
import tensorflow as tf

import compare

FIXTURES = Path(__file__).parent.parent / "frontend/fixtures"
UNUSUAL_OPS = """ConjugateTranspose Fill Mean MirrorPad SoftmaxCrossEntropyWithLogits
    UnsortedSegmentJoin"""
FOURIER_OPS = "FFT2D IFFT2D RFFT2D IRFFT2D"


def placeholder(array):
    return tf.compat.v1.placeholder(array.dtype, array.shape)


def of_unknown_shape(array):
    """This gets past the checks that only graph mode makes."""
    return tf.compat.v1.placeholder_with_default(array, None)


def control_flow(x, index, is_stateful):
    def double():
        if is_stateful:
            tf.debugging.Assert(x[0] > 0, ["negative"])
        return x * 2

    return [
        tf.cond(index > 0, double, lambda: x),
        tf.switch_case(index, [double, lambda: x]),
        tf.while_loop(lambda y: y[0] < 9, lambda y: [y + double()], [x]),
    ]


def lists(x, index):
    items = tf.TensorArray(x.dtype, 4, element_shape=[]).unstack(x).write(index, x[0])
    rows = tf.RaggedTensor.from_row_splits(x, tf.constant([0, 1, 4], tf.int64), validate=False)
    encoded = rows._to_variant(batched_input=True)
    decoded = tf.RaggedTensor._from_variant(encoded, x.dtype, 1, input_ragged_rank=0)
    length = tf.raw_ops.TensorListLength(input_handle=items.flow)
    return [items.stack(), items.gather([index]), length, decoded.values, tf.map_fn(tf.exp, x)]


def one_of_each_op():
    with tf.Graph().as_default() as graph:
        x, index = placeholder(cases.V), tf.compat.v1.placeholder(tf.int32, [])
        results = [case.apply(placeholder) for case in cases.plain()]
        results += [tf.function(control_flow)(x, index, stateful) for stateful in cases.BOTH]
        with tf.control_dependencies([tf.no_op()]):
            results += tf.function(lists)(x, index)
        for result in tf.nest.flatten(results):
            tf.identity(result)
    return graph.as_graph_def()


def nodes_of(graph_def):
    yield from graph_def.node
    for function in graph_def.library.function:
        yield from function.node_def


def with_defaults(graph_def, are_stated):
    definitions = tf.Graph()
    for node in nodes_of(graph_def):
        node.ClearField("experimental_type")
        for attribute in definitions.op_def_for_type(node.op).attr:
            if not attribute.HasField("default_value"):
                assert attribute.name in node.attr
                continue
            if attribute.name not in node.attr:
                node.attr[attribute.name].CopyFrom(attribute.default_value)
            if not are_stated and node.attr[attribute.name] == attribute.default_value:
                del node.attr[attribute.name]
    return graph_def


def with_answers(ops):
    chosen = [case for case in [*cases.plain(), *cases.unusual()] if case.op in ops.split()]
    answers = [compare.tensorflows_answer(case) for case in chosen]
    with tf.Graph().as_default() as graph:
        for case, answer in zip(chosen, answers, strict=True):
            if isinstance(answer, Exception):
                continue
            results = case.apply(of_unknown_shape)
            for result, value in zip(results, answer, strict=True):
                name = "is_" + result.name.replace(":", "_")
                tf.identity(result, name=name)
                tf.constant(value, result.dtype, name=f"{name}/expected")
    return with_defaults(graph.as_graph_def(), are_stated=False)


def write(name, graph_def):
    (FIXTURES / name).write_bytes(graph_def.SerializeToString(deterministic=True))


def main():
    graph_def = one_of_each_op()
    write("stated.pb", with_defaults(graph_def, are_stated=True))
    write("stripped.pb", with_defaults(graph_def, are_stated=False))
    write("unusual_ops.pb", with_answers(UNUSUAL_OPS))
    write("fourier_ops.pb", with_answers(FOURIER_OPS))


if __name__ == "__main__":
    main()
