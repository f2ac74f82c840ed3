"""Small uses of TensorFlow's raw ops: a plain one of each op, and others with unusual arguments.

An operand that is a NumPy array becomes an input of the graph, and any other a constant.
"""

import itertools
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

UNARY = """Identity StopGradient ZerosLike OnesLike Abs Neg Sign Reciprocal Inv Square Round Rint
    Floor Ceil Exp Expm1 Sin Cos Tan Atan Sinh Cosh Tanh Asinh Erf Erfc Sigmoid Relu Relu6 Elu Selu
    Softplus LeakyRelu Softmax LogSoftmax Shape Size Rank Sqrt Rsqrt Log Log1p Asin Acos Acosh
    Atanh IsNan IsInf IsFinite Where Diag"""
BINARY = """Add AddV2 Sub Mul Div RealDiv FloorDiv TruncateDiv DivNoNan FloorMod Mod TruncateMod Pow
    Maximum Minimum SquaredDifference Atan2 TanhGrad SigmoidGrad ReluGrad Equal NotEqual Less
    LessEqual Greater GreaterEqual Complex MatMul BatchMatMul BatchMatMulV2 MatrixSolve
    MatrixTriangularSolve SoftmaxCrossEntropyWithLogits"""
REDUCTIONS = "Sum Prod Min Max Mean"
SEGMENTS = "Sum Prod Min Max"


def as_constant(x):
    """An eager tensor cannot be used in a graph."""
    return tf.constant(x.numpy()) if tf.is_tensor(x) else x


@dataclass
class Case:
    op: str
    operands: tuple
    attributes: dict

    def apply(self, convert=lambda array: array):
        """The op's results as a list, with `convert` applied to each array first."""
        op = getattr(tf.raw_ops, self.op)
        operands = tf.nest.map_structure(
            lambda x: convert(x) if isinstance(x, np.ndarray) else as_constant(x), self.operands
        )
        named = dict(zip(op.__wrapped__.__code__.co_varnames, operands, strict=False))
        results = tf.nest.flatten(op(**named, **self.attributes))
        # The others are working space, which TensorFlow may leave unset.
        return results[:3] if self.op == "FusedBatchNormV3" else results


def case(op, *operands, **attributes):
    return Case(op, operands, attributes)


def each(ops, *operands, **attributes):
    return [Case(op, operands, attributes) for op in ops.split()]


def grid(ops, *operands, **choices):
    """Every combination of the attributes' values."""
    for values in itertools.product(*choices.values()):
        yield from each(ops, *operands, **dict(zip(choices, values, strict=True)))


def floats(*values):
    return np.array(values, np.float32)


def ints(*values):
    return np.array(values, np.int32)


def longs(*values):
    return np.array(values, np.int64)


def texts(*values):
    return np.array([v.encode() if isinstance(v, str) else v for v in values], object)


def ramp(*shape):
    count = int(np.prod(shape))
    return (np.arange(count, dtype=np.float32) * 7 % 11 - 4).reshape(shape)


BOTH = (False, True)
X, Y = floats([5.5, 1], [2.5, 3]), floats([2, 1], [1, 4])
V, ONE = floats(3, 1, 3, 2), np.array(1, np.float32)
Z = (X + 1j * Y).astype(np.complex64)
IMAGE = ramp(1, 5, 4, 2)
WORDS = texts(" Ab c", "é,,ß ", "")
UNIT = [1, 1, 1, 1]
NO_AXES = tf.constant([], tf.int32)


def plain():
    """One case for each op, with defaults for all but a seed. Its floats may be any dtype."""
    yield from each(UNARY + " Cholesky MatrixDeterminant MatrixInverse DiagPart Squeeze", X)
    yield from each(BINARY, X, Y)
    yield from each("BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift", ints(5), ints(1))
    yield from each("Invert InvertPermutation", ints(1, 0))
    yield from each("ComplexAbs Real Imag Angle Conj FFT IFFT FFT2D IFFT2D", Z)
    yield from each("LogicalAnd LogicalOr", X > 2, Y > 2)
    yield from each("All Any", X > 2, 0)
    yield from each("Select SelectV2", X > 2, X, Y)
    yield from each(REDUCTIONS + " ArgMax ArgMin Cumsum Cumprod ExpandDims", X, 1)
    yield from each("AddN IdentityN ShapeN Pack", [X, Y])
    yield from each("Unique UniqueWithCounts", V)
    yield from each("Transpose ConjugateTranspose ReverseV2 Gather GatherNd", X, [1, 0])
    yield from each("Tile BroadcastTo", X, [2, 2])
    yield from each("BroadcastArgs BroadcastGradientArgs", [2, 1], [3])
    yield from each("TensorScatterUpdate TensorScatterAdd", X, ints([1]), Y[:1])
    yield from each("MaxPool AvgPool", IMAGE + 4, [1, 2, 2, 1], UNIT, "SAME")
    yield from each("Conv2D DepthwiseConv2dNative", IMAGE, ramp(2, 2, 2, 1), UNIT, "SAME")
    yield from each("RandomUniform RandomStandardNormal", [3], tf.float32, seed=1)
    yield from each("StringLength StringStrip StringLower StringUpper", WORDS)
    yield from each("StringSplit StringSplitV2", WORDS, ",")
    yield from each("UnicodeDecode UnicodeDecodeWithOffsets", WORDS, "UTF-8")
    yield from each("EnsureShape PlaceholderWithDefault", X, [2, None])
    yield from each("RFFT", V, [4]) + each("RFFT2D", X, [2, 2])
    yield from each("IRFFT", Z, [2]) + each("IRFFT2D", Z, [2, 2])
    for name in SEGMENTS.split():
        yield case("Segment" + name, V, ints(0, 0, 2, 2))
        yield case("UnsortedSegment" + name, V, ints(2, 0, -1, 2), 4)
    for name in ["Sum", "Mean"]:
        yield case("SparseSegment" + name, V, ints(0, 3, 1), ints(0, 0, 2))
        yield case(f"SparseSegment{name}WithNumSegments", V, ints(0, 3, 1), ints(0, 0, 2), 4)
    entries, splits = longs([0, 1], [1, 0]), longs(0, 3, 4)
    yield from [
        case("LogicalNot", X > 2),
        case("Cast", X, tf.int32),
        case("Bitcast", X, tf.uint8),
        case("ClipByValue", X, ONE, ONE * 3),
        case("BiasAdd", X, V[:2]),
        case("BatchMatMulV3", X, Y, tf.float32),
        case("Einsum", [X, Y], "ij,jk->ki"),
        case("FusedBatchNormV3", IMAGE, V[:2], V[2:], V[:2], V[2:]),
        case("GatherV2", X, ints(1, 0), 1),
        case("ScatterNd", ints([1], [1]), X, [3, 2]),
        case("DynamicStitch", [ints(1, 0)], [X]),
        case("Bincount", ints(1, 1, 0, 5), 3, V),
        case("DenseBincount", ints(1, 1, 0, 5), 3, V),
        case("SegmentMean", V, ints(0, 0, 2, 2)),
        case("SparseSoftmaxCrossEntropyWithLogits", X, longs(1, 0)),
        case("ListDiff", V, V[:1]),
        case("TopKV2", V, 2),
        case("Fill", [2], ONE),
        case("Range", ONE, ONE * 7, ONE * 2),
        case("LinSpace", ONE, ONE * 2, 3),
        case("OneHot", longs(1, 5), 3, ONE, ONE * 2),
        case("Reshape", X, [-1]),
        case("Slice", X, [1, 0], [1, -1]),
        case("StridedSlice", X, [1], [2], [1]),
        case("Split", 0, X, 2),
        case("SplitV", V, [1, -1], 0, 2),
        case("Unpack", X, 2),
        case("ConcatV2", [X, Y], 1),
        case("Pad", X, [[1, 0], [0, 2]]),
        case("PadV2", X, [[1, 0], [0, 2]], ONE),
        case("MirrorPad", X, [[1, 0], [1, 1]], "REFLECT"),
        case("MatrixDiagV3", X, [0, 1], -1, -1, ONE),
        case("MatrixDiagPartV3", X, [-1, 1], ONE),
        case("MatrixBandPart", X, 0, 1),
        case("RandomUniformInt", [3], 0, 9, seed=1),
        case("SparseToDense", entries, longs(2, 2), V[:2], ONE),
        case("SparseReorder", entries[::-1], V[:2], [2, 2]),
        case("SparseTensorDenseMatMul", entries, V[:2], [2, 2], X),
        case("RaggedRange", ints(0, 2), 4, 1),
        case("RaggedGather", [splits], V, ints(1, 0), 1),
        case("RaggedTensorToSparse", [splits], V),
        case("RaggedTensorToTensor", -1, V, ONE, [splits], ["ROW_SPLITS"]),
        case("StringToNumber", texts("1.5")),
        case("StringToHashBucketFast", WORDS, 7),
        case("DecodeRaw", texts("abcd"), tf.int16),
        case("DecodePaddedRaw", texts("abc"), 4, tf.int16),
        case("StringJoin", [WORDS, WORDS]),
        case("ReduceJoin", WORDS, 0),
        case("UnsortedSegmentJoin", WORDS, ints(2, 0, 2), 4),
        case("Substr", WORDS, 0, 2),
        case("AsString", X),
        case("UnicodeEncode", ints(65, 233, -1, 66), splits, "UTF-8"),
    ]


def numbers():
    empty = np.zeros((0, 2), np.complex64)
    yield from each(REDUCTIONS, empty, 0) + each(REDUCTIONS, empty.real, 0)
    for axes in [[1, 1], [1, -1], NO_AXES, 2]:
        yield from grid("Sum Mean", X, axes, keep_dims=BOTH)
    yield from grid("ArgMax ArgMin", X, -1, output_type=[tf.int16, tf.uint16, tf.int32])
    yield from grid("Cumsum Cumprod", X, -2, exclusive=BOTH, reverse=BOTH)
    yield from grid("LeakyRelu", floats(-2, 0, 3, np.inf, -np.inf), alpha=[-1.0, 0.0, 2.0, np.inf])
    wide = np.array([1 + 2**-23 - 2**-40, -1e300, 1e-40, np.nan, np.inf, 16777219])
    for x in [wide, wide.astype(complex), longs(2**24 + 3, 2**53 + 3), ints(2**24 + 3)]:
        yield from grid("Cast", x, DstT=[tf.float32, tf.complex64, tf.float64], Truncate=BOTH)
    yield from grid("Cast", floats(0, 1) * np.complex64(1j), DstT=[tf.bool, tf.int8])
    yield from grid("Equal NotEqual", V, V[:3], incompatible_shape_error=BOTH)
    yield from grid("BiasAdd", ramp(2, 2, 3), V[:2], data_format=["NCHW"])
    yield case("SoftmaxCrossEntropyWithLogits", floats([-np.inf, 1]), floats([0, 1]))
    yield case("SoftmaxCrossEntropyWithLogits", X, Y[:1])
    yield case("SparseSoftmaxCrossEntropyWithLogits", floats([-np.inf, 1]), ints(1))
    yield from each("ClipByValue", X, ONE * 4, ONE * 2) + each("ClipByValue", X, Y * 2, Y)
    yield from each("ClipByValue", X, Y * 2, ONE * 3) + each("ClipByValue", X, ONE * 3, Y)
    yield from grid("MatMul", Z, Z.T, transpose_a=BOTH, transpose_b=BOTH, grad_a=[True])
    yield from grid("BatchMatMulV2", Z, Z.T, adj_x=BOTH, adj_y=BOTH)
    yield case("BatchMatMulV3", np.int8([[100, 100]]), np.int8([[100], [99]]), tf.int32)
    yield from grid("MatrixTriangularSolve", Z, Z.T, lower=BOTH, adjoint=BOTH)
    yield from [case("MatrixSolve", Z, Z.T, adjoint=True), case("MatrixInverse", Z, adjoint=True)]
    for equation in ["ii->i", "ii->", "...i->i...", "...->...", "ij->", "i->ii", "ij->jji", "ij"]:
        yield case("Einsum", [X], equation)
    for seeds in [(1, 0), (0, 1), (-1, 2**40)]:
        named = dict(zip(["seed", "seed2"], seeds, strict=True))
        yield from each("RandomUniform RandomStandardNormal", [5], tf.float64, **named)
        yield case("RandomUniformInt", [5], longs(-5)[0], longs(2**40)[0], **named)
    # TensorFlow aborts on some lengths of 0.
    for length in [1, 3, 4, 5]:
        yield from each("RFFT", V, [length]) + each("IRFFT", Z, [length])
    for lengths in [[1, 1], [2, 3], [3, 4], [4, 4], [3, 5]]:
        yield case("RFFT2D", ramp(2, 3, 4), lengths)
        yield case("IRFFT2D", ramp(2, 3, 3) * np.complex64(1 + 2j), lengths)
    yield from each("FFT2D IFFT2D", ramp(2, 3, 4).astype(np.complex128))
    yield case("RFFT", V.astype(float), [4], Tcomplex=tf.complex128)
    yield case("IRFFT", Z.astype(complex), [2], Treal=tf.float64)


def shapes():
    cube = ramp(2, 3, 4)
    yield from grid("Squeeze", ramp(1, 2, 1), axis=[[0, 0], [-1, 2], [0] * 9, [1], [3]])
    yield from grid("Shape Size", X, out_type=[tf.int64])
    yield from grid("Pack", [X, Y], axis=[-3, -1, 2, 3])
    yield from grid("Unpack", X, 2, axis=[-2, 1, 2])
    yield from grid("OneHot", ints([0, -1, 2]), 3, ONE, ONE * 2, axis=[-2, 0, 1, 2, 3])
    yield from [
        case("OneHot", np.uint8([200]), 201, ONE, ONE * 2),
        case("Fill", ints(3).reshape(()), ONE),
    ]
    yield from [case("Fill", [2], V[:1]), case("Reshape", V, 4), case("ExpandDims", X, [-1])]
    yield from [case("SplitV", V, [-1], 0, 1), case("SplitV", V, [3], 0, 1)]
    yield from [case("SplitV", V, [0, -1, 4], [0], 3), case("Split", [0], V, 2)]
    yield from [case("ConcatV2", [X, Y], [1])]
    yield from [case("ConcatV2", [V[:0], X], 0), case("ReverseV2", X, [0, -2])]
    yield from [case("Reshape", ramp(0, 2), [0, -1]), case("BroadcastTo", ramp(1, 0), [0, 0])]
    yield from [case("Tile", ONE, NO_AXES), case("Range", ONE, ONE * 0, ONE)]
    yield from [case("LinSpace", ONE, ONE * 2, 1), case("LinSpace", ONE, ONE * 2, 0)]
    yield case("ConjugateTranspose", WORDS.reshape(1, 3), [1, 0])
    yield from [case("Select", X[0] > 2, cube, cube + 1), case("Select", True, X, Y)]
    masks = {"begin_mask": [0, -1], "ellipsis_mask": [0, 2, 8], "new_axis_mask": [0, 3]}
    yield from grid(
        "StridedSlice", cube, [1, -1], [0, 9], [-1, 1], **masks, shrink_axis_mask=[0, 2]
    )
    yield from grid("StridedSlice", cube, [1], [0], [-1], shrink_axis_mask=[1, 6], end_mask=[1])
    aligns = ["LEFT_RIGHT", "RIGHT_LEFT", "LEFT_LEFT", "RIGHT_RIGHT"]
    yield from grid("MatrixDiagPartV3", cube, [-1, 2], ONE, align=aligns)
    yield from grid("MatrixDiagV3", cube, [-1, 1], 4, 5, ONE, align=aligns)
    for paddings in [[[0, 0], [2, 1], [3, 3]], [[2, 0], [0, 3], [4, 4]], [[3, 0], [0, 0], [0, 0]]]:
        yield from grid("MirrorPad", cube, paddings, mode=["REFLECT", "SYMMETRIC"])
    yield from grid("MirrorPad", ramp(0, 2), [[0, 0], [1, 1]], mode=["REFLECT", "SYMMETRIC"])
    yield case("MirrorPad", V, ints([-1, 1]), "REFLECT")


def indexing():
    cube, outside = ramp(2, 3, 4), ints([1], [2], [-1])
    for axis in [0, 1, 2, -1]:
        yield from grid("GatherV2", cube, ints([1, 0, 1], [0, 0, 1]), axis, batch_dims=[-1, 1, 2])
    yield from grid("Gather", X, ints(2), validate_indices=BOTH)
    policies = ["", "DEFAULT", "ERROR", "IGNORE", "ignore"]
    yield from grid("GatherNd", X, outside, bad_indices_policy=policies)
    yield from grid("ScatterNd", outside, V[:3], [2], bad_indices_policy=policies)
    scatters = "TensorScatterUpdate TensorScatterAdd"
    yield from grid(scatters, V[:2], outside, V[:3], bad_indices_policy=policies)
    for weights in [V[:0], X]:
        yield from grid("DenseBincount", ints([1, 1], [0, 7]), 3, weights, binary_output=BOTH)
    yield from [case("DenseBincount", 1, 3, V[:0]), case("Bincount", ints([1, 0]), 3, V[:0])]
    yield from grid("Unique UniqueWithCounts", V, out_idx=[tf.int64])
    yield from [case("ListDiff", V, V[:1], out_idx=tf.int64)]
    yield from grid("TopKV2", V, np.int16(4), index_type=[tf.int16, tf.int64])
    yield case("DynamicStitch", [ints(1, 1), ints(0)[0]], [X, V[:2]])
    yield case("SparseSegmentSum", V, longs(1), longs(1), sparse_gradient=True)
    for entries in [ints(2, 0), ints(1, 1), ints(0, 3)]:
        yield from grid("SparseToDense", entries, [3], V[:2], ONE, validate_indices=BOTH)
    entries = ints([1, 0], [0, 1])
    product = "SparseTensorDenseMatMul"
    yield from grid(product, entries, Z[0], [2, 2], Z, adjoint_a=BOTH, adjoint_b=BOTH)
    yield case("RaggedRange", floats(0, 2), 4.0, floats(1.5, -1), Tsplits=tf.int32)


def images():
    pads = [0, 0, 3, 0, 1, 2, 0, 0]
    for op in ["Conv2D", "DepthwiseConv2dNative"]:
        kernel = ramp(2, 3, 2, 2)
        yield from grid(op, IMAGE, kernel, strides=[[1, 3, 3, 1]], padding=["SAME", "VALID"])
        yield case(op, IMAGE, kernel, UNIT, "EXPLICIT", explicit_paddings=pads)
        yield case(op, IMAGE, ramp(6, 1, 2, 1), UNIT, "VALID")
    yield case("Conv2D", IMAGE, ramp(2, 2, 1, 4), [1, 2, 1, 1], "SAME", dilations=[1, 2, 3, 1])
    windows = {"ksize": [[1, 3, 2, 1], [1, 6, 1, 1]], "strides": [[1, 4, 3, 1]]}
    yield from grid("MaxPool AvgPool", IMAGE, **windows, padding=["SAME", "VALID"])
    yield case("MaxPool", IMAGE, [1, 4, 3, 1], UNIT, "EXPLICIT", explicit_paddings=pads)
    yield case("MaxPool", IMAGE, [1, 1, 1, 2], [1, 1, 1, 2], "VALID")
    statistics = [V[:2], V[2:], V[:2], V[2:]]
    choices = {"exponential_avg_factor": [0.0, 0.25], "is_training": BOTH, "epsilon": [0.0, 2.0]}
    yield from grid("FusedBatchNormV3", IMAGE, *statistics, **choices)
    yield case("FusedBatchNormV3", ramp(1, 2, 3, 2, 1), *statistics, data_format="NCDHW")
    yield case("FusedBatchNormV3", ramp(1, 1, 1, 2), *statistics[:2], V[:0], V[:0])


def strings():
    for x in [floats(-1.5, 1e10, np.nan, -np.inf), ints(-7, 7), X > 2, Z, WORDS]:
        yield from grid("AsString", x, width=[-2, 0, 9], fill=["", "0", "-", "+"])
        yield from grid("AsString", x, precision=[-2, 0, 12], scientific=BOTH)
        yield from grid("AsString", x, shortest=[True], fill=["#", " ", "x"])
    yield from grid("StringSplitV2", WORDS, ",", maxsplit=[-2, 0, 1])
    yield from grid("StringSplitV2", WORDS, "", maxsplit=[0, 1])
    yield from each("StringSplit", WORDS, ", ", skip_empty=False)
    yield from each("StringSplit", WORDS, "", skip_empty=False)
    kinds = [tf.float64, tf.int32, tf.int64, tf.uint32, tf.uint64]
    yield from grid("StringToNumber", texts(" 7 ", "+3"), out_type=kinds)
    yield from grid("StringToNumber", texts("4294967295"), out_type=kinds)
    yield case("StringToHashBucketFast", WORDS, 2**63 - 1)
    kinds = [tf.int8, tf.uint16, tf.int32, tf.float64, tf.complex64]
    yield from grid("DecodeRaw", texts("abcdefgh"), out_type=kinds, little_endian=BOTH)
    yield from grid("DecodePaddedRaw", texts("abc"), 8, out_type=kinds[:4], little_endian=BOTH)
    table = texts("a", "b", "c", "d").reshape(2, 2)
    for axes in [[1, 0], [0, 1], [-1], NO_AXES, [0, 0]]:
        yield from grid("ReduceJoin", table, axes, keep_dims=BOTH, separator=["-"])
    for ids in [ints(1, 1), ints([2, 0], [0, 0]), ints(1)[0], ints(0, -1), ints(0, 3)]:
        yield case("UnsortedSegmentJoin", table, ids, 3, separator="-")
    yield case("UnsortedSegmentJoin", texts("", "a", "", "b", ""), ints(0, 0, 0, 0, 1), 2, "-")
    broken = texts(b"a\xff\x01\xc2\x85\xe2\x82", "İΣ ǅ")
    yield from grid("StringLength", broken, unit=["UTF8_CHAR"])
    yield from grid("Substr", WORDS[:2], -2, -1, unit=["BYTE", "UTF8_CHAR"])
    yield from grid("StringLower StringUpper", broken, encoding=["", "utf-8", "UTF-8"])
    handling = {"errors": ["strict", "replace", "ignore"], "replacement_char": [0, 0x110000]}
    decode = "UnicodeDecodeWithOffsets"
    yield from grid(decode, broken, "utf8", **handling, replace_control_characters=BOTH)
    yield case(decode, texts(b"\xfe\xff\xd8\x00\x00a\x01"), "UTF-16-BE")
    codes = ints(65, 0x110000, 0xFFFE, 0x1F601, -1)
    encodings = ["UTF-8", "UTF-16-BE", "UTF-32-BE"]
    yield from grid("UnicodeEncode", codes, ints(0, 5), output_encoding=encodings, **handling)


def unusual():
    return itertools.chain(numbers(), shapes(), indexing(), images(), strings())
