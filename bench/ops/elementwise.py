"""Operations on each element, and those that create tensors."""

from functools import partial
from typing import Any

from ops.table import (
    BOOL,
    COMPLEX,
    FLOATS,
    INTEGERS,
    NO_WORK,
    NUMBERS,
    REALS,
    WIDTHS,
    Op,
    add,
    first_axes,
    matrices,
)

NO_WORK |= {"scalar", "scalar_int", "string", "set_random_seed"}
NO_WORK |= {"constant", "string_constant", "nested_constant", "convert_to_tensor"}
NO_WORK |= {"mod", "inv", "rint", "complex_abs", "to_float", "to_double", "to_int32", "to_int64"}

Elementwise = partial(Op, "elementwise")
INEXACT = FLOATS + COMPLEX
SIGNED = ("float32", "float64", "int32", "int64", "complex64")
PAIR = "values(), values()"
QUOTIENT = "values(), positive()"
FRACTIONS = "between(-1, 1)"
TORCH_DTYPE = "dtype=getattr(torch, dtype)"


def op(name: str, weft: str, numpy: str, torch: str = "", **rest: Any) -> None:
    """PyTorch's form defaults to NumPy's."""
    add(Elementwise(name, weft, numpy, torch or numpy.replace("np.", "torch."), **rest))


def unary(
    name: str, dtypes: tuple[str, ...], numpy: str = "", torch: str = "", on: str = ""
) -> None:
    forms = f"wf_{name}(x)", numpy or f"np.{name}(x)", torch
    op(name, *forms, dtypes=dtypes, operands=on or "values()")


def binary(
    name: str, dtypes: tuple[str, ...], numpy: str = "", torch: str = "", on: str = PAIR
) -> None:
    op(name, f"wf_{name}(x, y)", numpy or f"np.{name}(x, y)", torch, dtypes=dtypes, operands=on)


# Arithmetic
TRUNCATED = "torch.div(x, y, rounding_mode='trunc')"
binary("add", NUMBERS)
binary("subtract", NUMBERS)
binary("multiply", NUMBERS)
WIDE_QUOTIENT = "x.double() / y if dtype[0] == 'i' else x / y"
binary(
    "divide",
    NUMBERS,
    "np.divide(x, y, dtype='f' if dtype == 'uint8' else None)",
    WIDE_QUOTIENT,
    QUOTIENT,
)
binary("div", INTEGERS, "x // y", on=QUOTIENT)
binary("realdiv", INTEGERS, "(x / y).astype(dtype)", TRUNCATED, QUOTIENT)
binary("floordiv", REALS, "np.floor(x / y) if dtype[0] == 'f' else x // y", on=QUOTIENT)
binary("truncatediv", FLOATS, "np.trunc(x / y)", TRUNCATED, QUOTIENT)
binary("div_no_nan", INEXACT, "np.where(y == 0, 0, x / y)")
binary("floormod", REALS, "x % y", on=QUOTIENT)
binary("truncatemod", REALS, "np.fmod(x, y)", on=QUOTIENT)
binary("pow", NUMBERS, "x ** y", on="positive(), between(0, 4)")
binary("maximum", REALS)
binary("minimum", REALS)
binary("squared_difference", REALS, "np.square(x - y)")
op(
    "clip_by_value",
    "wf_clip_by_value(x, wf_scalar(g, 1), wf_scalar(g, 2))",
    "x.clip(1, 2)",
    dtypes=REALS,
)
op("add_n", "wf_add_n(WF_LIST(x, y, z))", "x + y + z", operands=f"{PAIR}, values()")
op("divide_by_7", "wf_divide(x, wf_scalar(g, 7))", "x / 7", dtypes=INEXACT)
op("floordiv_by_7", "wf_floordiv(x, wf_scalar(g, 7))", "x // 7", dtypes=INTEGERS)
op("floormod_by_7", "wf_floormod(x, wf_scalar(g, 7))", "x % 7", dtypes=REALS)
op(
    "floordiv_by_scalar",
    "wf_floordiv(x, y)",
    "x // y",
    dtypes=INTEGERS,
    operands="values(), positive(())",
)
op("pow_2", "wf_pow(x, wf_scalar(g, 2))", "x ** 2")
op("pow_7", "wf_pow(x, wf_scalar(g, 7))", "x ** 7")
op("pow_fraction", "wf_pow(x, wf_scalar(g, 2.2))", "x ** 2.2", dtypes=FLOATS, operands="positive()")
op("pow_of_2", "wf_pow(wf_scalar(g, 2), x)", "np.exp2(x)", dtypes=FLOATS)
unary("negative", SIGNED)
unary("abs", SIGNED)
unary("sign", SIGNED, "x / abs(x) if dtype[0] == 'c' else np.sign(x)", "x.sgn()")
unary("reciprocal", INEXACT)
unary("square", NUMBERS)
unary("round", FLOATS, "np.rint(x)", "x.round()")
unary("floor", FLOATS)
unary("ceil", FLOATS)

# Broadcasting
Broadcast = partial(op, dtypes=WIDTHS, layouts=matrices)
Broadcast("bias_add", "wf_bias_add(x, y, NULL)", "x + y", operands="values(), values((columns,))")
Broadcast(
    "multiply_by_column", "wf_multiply(x, y)", "x * y", operands="values(), values((rows, 1))"
)
Broadcast("outer_add", "wf_add(x, y)", "x + y", operands="values((rows, 1)), values((columns,))")
Broadcast(
    "select", "wf_select(z, x, y)", "np.where(z[:, None], x, y)", operands=f"{PAIR}, mask((rows,))"
)

# Math functions
for name in ("exp", "expm1", "sin", "cos", "tan", "sinh", "cosh", "tanh"):
    unary(name, INEXACT)
for name in ("sqrt", "log", "log1p"):
    unary(name, INEXACT, on="positive()")
for name in ("sin", "cos", "tan", "sinh", "tanh"):
    unary(f"a{name}", INEXACT, f"np.arc{name}(x)", on=FRACTIONS)
unary("acosh", INEXACT, "np.arccosh(x)", on="positive()")
unary("rsqrt", INEXACT, "1 / np.sqrt(x)", "x.rsqrt()", "positive()")
unary("sigmoid", INEXACT, "1 / (1 + np.exp(-x))", "x.sigmoid()")
binary("atan2", FLOATS, "np.arctan2(x, y)")
for name in ("erf", "erfc"):
    add(Elementwise(name, f"wf_{name}(x)", torch=f"x.{name}()", dtypes=FLOATS))

# Activations
unary("relu", REALS, "np.maximum(x, 0)", "x.relu()")
unary("relu6", FLOATS, "x.clip(0, 6)")
op(
    "leaky_relu",
    "wf_leaky_relu(x, 0.2)",
    "np.maximum(x, x * 0.2)",
    "F.leaky_relu(x, 0.2)",
    dtypes=FLOATS,
)
for name in ("elu", "selu", "softplus"):
    add(Elementwise(name, f"wf_{name}(x)", torch=f"F.{name}(x)", dtypes=FLOATS))
binary("tanh_grad", FLOATS, "y * (1 - x * x)", "torch.ops.aten.tanh_backward(y, x)")
binary("sigmoid_grad", FLOATS, "y * x * (1 - x)", "torch.ops.aten.sigmoid_backward(y, x)")
binary("relu_grad", FLOATS, "x * (y > 0)", "torch.ops.aten.threshold_backward(x, y, 0)")

# Complex numbers and casts
binary("complex", FLOATS, "x + 1j * y", "torch.complex(x, y)")
unary("real", COMPLEX, "x.real.copy()", "x.real.contiguous()")
unary("imag", COMPLEX, "x.imag.copy()", "x.imag.contiguous()")
unary("conj", COMPLEX, torch="x.conj_physical()")
unary("angle", INEXACT)
CASTS = {
    "bool": ("float32", "int64", "uint8"),
    "uint8": ("bool", "float32", "float64", "int32", "int64"),
    "int32": ("bool", "float32", "float64", "int64", "uint8"),
    "int64": ("float32", "float64", "int32", "uint8"),
    "float32": ("bool", "float64", "int32", "int64", "uint8", "complex64"),
    "float64": ("float32", "int64"),
    "complex64": ("float32",),
}
for to, sources in CASTS.items():
    forms = f"wf_cast(x, WF_{to.upper()})", f"x.astype('{to}')", f"x.to(torch.{to}, copy=True)"
    op(
        f"cast_to_{to}",
        *forms,
        dtypes=sources,
        operands="mask() if dtype == 'bool' else positive()",
    )
forms = (
    "wf_bitcast(x, WF_UINT8)",
    "x[:, None].view('B').copy()",
    "x[:, None].view(torch.uint8).clone()",
)
op("bitcast", *forms, dtypes=FLOATS)

# Logic
binary("equal", NUMBERS + BOOL, "x == y")
binary("not_equal", NUMBERS, "x != y")
for name in ("less", "less_equal", "greater", "greater_equal"):
    binary(name, REALS)
for name in ("nan", "inf", "finite"):
    unary(f"is_{name}", FLOATS, f"np.is{name}(x)")
for name in ("and", "or", "xor"):
    binary(f"logical_{name}", BOOL)
    binary(f"bitwise_{name}", INTEGERS)
unary("logical_not", BOOL)
unary("invert", INTEGERS, "~x")
binary("left_shift", INTEGERS, "x << y", on="values(), between(0, 8)")
binary("right_shift", INTEGERS, "x >> y", on="values(), between(0, 8)")
op(
    "where",
    "wf_where(z, x, y)",
    "np.where(z, x, y)",
    dtypes=WIDTHS + BOOL,
    operands=f"{PAIR}, mask()",
)


def create(
    name: str, weft: str, numpy: str, torch: str, dtypes: tuple[str, ...], **rest: Any
) -> None:
    op(name, weft, numpy, torch, dtypes=dtypes, operands="", **rest)


def typed(value: str) -> str:
    return f"wf_cast(wf_scalar_int(g, {value}), dtype)"


# Creation. NumPy's zeros are pages that it has yet to touch, so it fills them here.
for name, value in (("zeros", 0), ("ones", 1)):
    forms = (
        f"wf_{name}(g, dtype, WF_SIZES(rows))",
        f"np.full(rows, {value}, dtype)",
        f"torch.{name}(rows, {TORCH_DTYPE})",
    )
    create(name, *forms, WIDTHS)
    unary(f"{name}_like", ("float32",))
op(
    "fill",
    "wf_fill(WF_SIZES(rows), x)",
    "np.full(rows, x)",
    "x.new_full((rows,), x.item())",
    dtypes=WIDTHS,
    operands="values(())",
)
forms = (
    f"wf_range({typed('0')}, {typed('rows')}, {typed('1')})",
    "np.arange(rows, dtype=dtype)",
    f"torch.arange(rows, {TORCH_DTYPE})",
)
create("range", *forms, SIGNED[:4])
forms = (
    f"wf_linspace({typed('0')}, {typed('1')}, WF_SIZE(rows))",
    "np.linspace(0, 1, rows, dtype=dtype)",
    f"torch.linspace(0, 1, rows, {TORCH_DTYPE})",
)
create("linspace", *forms, FLOATS)
op(
    "one_hot",
    "wf_one_hot(x, WF_SIZE(columns), &(wf_one_hot_options){.dtype = dtype})",
    "(x[:, None] == np.arange(columns)).astype(dtype)",
    f"torch.zeros(rows, columns, {TORCH_DTYPE}).scatter_(1, x[:, None], 1)",
    dtypes=WIDTHS[:3],
    operands="ids(rows, columns)",
    layouts=matrices,
)

# Random draws, of which only the shapes can agree
Draw = partial(create, mismatch=1)
RNG = "np.random.default_rng(0)"
ARGUMENTS = "(g, WF_SIZES(rows), &(wf_{}_options){{.dtype = dtype{}}})"
Draw(
    "random_uniform",
    "wf_random_uniform" + ARGUMENTS.format("uniform", ""),
    f"{RNG}.random(rows, dtype)",
    f"torch.rand(rows, {TORCH_DTYPE})",
    FLOATS,
)
Draw(
    "random_integers",
    "wf_random_uniform" + ARGUMENTS.format("uniform", ", .maxval = wf_scalar(g, 1000)"),
    f"{RNG}.integers(0, 1000, rows, dtype)",
    f"torch.randint(1000, (rows,), {TORCH_DTYPE})",
    INTEGERS[:2],
)
Draw(
    "random_normal",
    "wf_random_normal" + ARGUMENTS.format("normal", ""),
    f"{RNG}.standard_normal(rows, dtype)",
    f"torch.randn(rows, {TORCH_DTYPE})",
    FLOATS,
)
Draw(
    "truncated_normal",
    "wf_truncated_normal" + ARGUMENTS.format("normal", ""),
    "",
    f"torch.nn.init.trunc_normal_(torch.empty(rows, {TORCH_DTYPE}))",
    FLOATS,
)
Choice = partial(op, dtypes=("uint8", "float32"), mismatch=1)
Choice(
    "random_shuffle",
    "wf_random_shuffle(x, NULL)",
    f"{RNG}.permutation(x)",
    "x.index_select(0, torch.randperm(rows))",
    layouts=first_axes,
)
CROP = "x[np.random.randint(2) :][: rows - 1, np.random.randint(2) :][:, : columns - 1]"
Choice(
    "random_crop",
    "wf_random_crop(x, WF_SIZES(rows - 1, columns - 1), NULL)",
    f"{CROP}.copy()",
    f"{CROP}.clone()",
    layouts=matrices,
)
