"""Freezes a Keras model, a SavedModel or a tf.function into a GraphDef that Weft imports.

    python export_graph.py model.keras model.pb --input image=1,224,224,3 --output scores

From Python, export(model, "model.pb") takes any of the three.
"""

import argparse
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

# The names of a model's inputs, each with sizes to fix or None.
Inputs = Mapping[str, Sequence[int | None] | None]

DEFAULT_SIGNATURE = "serving_default"
SCOPE = "model"


def trace_keras(model: Any) -> Any:
    if not getattr(model, "inputs", None):
        raise ValueError("the model declares no inputs: export a tf.function that calls it")
    structure = model.input if hasattr(model, "input") else model.inputs[0]
    specs = [tf.TensorSpec(x.shape, x.dtype, x.name) for x in model.inputs]

    def infer(*flat: tf.Tensor) -> Any:
        return model(tf.nest.pack_sequence_as(structure, flat), training=False)

    return tf.function(infer).get_concrete_function(*specs)


def trace(model: Any, signature: str) -> Any:
    """The model as a concrete function."""
    if isinstance(model, tf.keras.Model):
        return trace_keras(model)
    if isinstance(model, tf.types.experimental.ConcreteFunction):
        return model
    if not hasattr(model, "signatures"):
        return model.get_concrete_function()
    if signature not in model.signatures:
        raise ValueError(f"there is no signature {signature!r}, only {list(model.signatures)}")
    return model.signatures[signature]


def name_outputs(function: Any) -> list[str]:
    """The keys of a dictionary of results, or else y0, y1 and so on."""
    results = function.structured_outputs
    if isinstance(results, dict) and len(results) == len(function.outputs):
        return sorted(results)
    return [f"y{index}" for index in range(len(function.outputs))]


def choose_names(kind: str, given: Sequence[str], own: list[str]) -> Sequence[str]:
    """The model's own names may be given in any order. Others replace them, in their order."""
    if set(given) <= set(own):
        return own
    if len(given) != len(own):
        raise ValueError(f"the model's {kind} are {own}, so {len(given)} names don't fit")
    return given


def freeze(
    model: Any,
    inputs: Inputs | None = None,
    outputs: Sequence[str] = (),
    signature: str = DEFAULT_SIGNATURE,
) -> Any:
    """The model's GraphDef, with its variables as constants and its inner nodes under "model/".

    A tf.function needs an input_signature, or must be concrete. `outputs` renames its results.
    """
    function = trace(model, signature)
    frozen = convert_variables_to_constants_v2(function, lower_control_flow=False)
    sizes = inputs or {}
    input_names = choose_names("inputs", list(sizes), [x.op.name for x in frozen.inputs])
    output_names = choose_names("outputs", outputs, name_outputs(function))
    names = [*input_names, *output_names]
    # TensorFlow would quietly add a number to a name that is taken, in any case of its letters.
    if len({name.lower() for name in [*names, SCOPE]}) <= len(names):
        raise ValueError(f"the names {names} must differ from each other and from {SCOPE!r}")
    with tf.Graph().as_default() as graph:
        feeds = {
            x.name: tf.compat.v1.placeholder(x.dtype, x.shape.merge_with(sizes.get(name)), name)
            for x, name in zip(frozen.inputs, input_names, strict=True)
        }
        wanted = [y.name for y in frozen.outputs]
        results = tf.graph_util.import_graph_def(frozen.graph.as_graph_def(), feeds, wanted, SCOPE)
        for name, result in zip(output_names, results, strict=True):
            tf.identity(result, name)
    for name in names:
        tensor = graph.get_tensor_by_name(f"{name}:0")
        kind = "input" if name in input_names else "output"
        print(f"{kind} {name}: {tensor.dtype.name} {tensor.shape}")
    # Whatever else nothing uses would be an output to Weft.
    return tf.compat.v1.graph_util.extract_sub_graph(graph.as_graph_def(), names)


def export(model: Any, path: str | Path, **options: Any) -> None:
    """Writes the model to a .pb file. The options are those of freeze()."""
    Path(path).write_bytes(freeze(model, **options).SerializeToString())


def parse_input(text: str) -> tuple[str, list[int | None] | None]:
    name, _, sizes = text.partition("=")
    return name, [
        None if size == "?" else int(size) for size in sizes.split(",")
    ] if sizes else None


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("model", type=Path, help="a .keras or .h5 file, or a SavedModel's folder")
    add("graph", type=Path, help="the .pb file to write")
    add("--input", action="append", default=[], type=parse_input, help="NAME or NAME=1,?,3")
    add("--output", action="append", default=[], help="a name for each output")
    add("--signature", default=DEFAULT_SIGNATURE, help="which function of a SavedModel")
    given = parser.parse_args()
    tf.get_logger().setLevel("ERROR")
    try:
        if given.model.is_dir():
            model = tf.saved_model.load(str(given.model))
        else:
            model = tf.keras.models.load_model(given.model, compile=False)
        inputs = dict(given.input)
        export(model, given.graph, inputs=inputs, outputs=given.output, signature=given.signature)
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
