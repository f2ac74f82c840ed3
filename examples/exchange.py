"""Runs a graph on a NumPy array and on pyarrow's lists of words, and copies neither.

usage: WEFT_LIBRARY=build/libweft.so python3 examples/exchange.py
"""

import numpy as np
import pyarrow as pa

from weft_ctypes import Column, Part, Program, build, from_arrow, from_dlpack, lib

WF_FLOAT32, WF_STRING = 10, 14


def compile_program() -> Program:
    graph = build("wf_graph_new")
    areas = build("wf_input", graph, b"areas", WF_FLOAT32, b"rows, 2")
    words = build("wf_ragged_input", graph, b"words", WF_STRING, b"lines, None")
    lib.wf_output(b"sides", build("wf_sqrt", areas))
    lib.wf_output(b"shouted", build("wf_string_upper", words, None))
    return Program(graph)


def main() -> None:
    areas = np.array([[1, 4], [9, 16]], np.float32)
    words = pa.array([["no", "copy"], [], ["here"]], pa.large_list(pa.large_string()))

    # A ragged tensor is two parts: its values and its row splits.
    inputs = [from_dlpack(areas), *from_arrow(words, 2)]
    assert inputs[0].array.data == areas.ctypes.data
    assert inputs[1].array.data == words.values.buffers()[2].address

    outputs = [Part(), Part(), Part()]
    compile_program().run(inputs, outputs)
    addresses = [output.array.data for output in outputs]

    # The program is gone by now, and NumPy and pyarrow release its outputs.
    sides = np.from_dlpack(outputs[0])
    shouted = pa.array(Column(outputs[1:], utf8=True))
    assert [sides.ctypes.data, shouted.values.buffers()[2].address] == addresses[:2]
    print(sides.tolist(), shouted.to_pylist())
    assert sides.tolist() == [[1, 2], [3, 4]]
    assert shouted.to_pylist() == [["NO", "COPY"], [], ["HERE"]]


if __name__ == "__main__":
    main()
