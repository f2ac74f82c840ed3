"""Products, convolutions, linear algebra and Fourier transforms."""

import math
from collections.abc import Callable
from functools import partial

from ops.table import COMPLEX, FLOATS, INTEGERS, Layouts, Op, Shape, add, prime_from

Contraction = partial(Op, "contraction", dtypes=FLOATS)
FLOAT32 = FLOATS[:1]
dtypes: tuple[str, ...]


def up_to(
    most: float, work: Callable[[Shape], int], shapes: list[Shape]
) -> list[tuple[Shape, int]]:
    """Leaves out the shapes that would take a peer too long."""
    return [(shape, len(shape) - 1) for shape in shapes if min(shape) > 0 and work(shape) <= most]


# Products ---------------------------------------------------------------------------------------


def products(most: float) -> Layouts:
    """A shape is a batch, m, k and n."""

    def layouts(count: int) -> list[tuple[Shape, int]]:
        side, large = prime_from(count**0.5), prime_from(min(count**0.5, 1500))
        shapes: list[Shape] = [(count // n**2, n, n, n) for n in (3, 16, 64)]
        shapes += [(1, large, large, large), (1, side, side, 1), (1, 1, side, side)]
        shapes += [(1, side, 1, side), (1, count // 3, 3, 3), (1, 3, count // 3, 3)]
        return up_to(most, math.prod, shapes)

    return layouts


def square(count: int) -> list[tuple[Shape, int]]:
    return [((prime_from(min(count**0.5, 1500)),) * 2, 0)]


def cube(count: int) -> list[tuple[Shape, int]]:
    return [((prime_from(count ** (1 / 3)),) * 3, 0)]


for name, dtypes, most in (("matmul", FLOATS + COMPLEX, 4e9), ("matmul_integers", INTEGERS, 1e8)):
    add(
        Contraction(
            *(name, "wf_matmul(x, y, NULL)", "x @ y", "x @ y"),
            operands="positive(shape[:3]), positive(shape[:1] + shape[2:])",
            dtypes=dtypes,
            layouts=products(most),
        )
    )

Product = partial(Contraction, operands="positive(), positive()", dtypes=FLOAT32, layouts=cube)
for name, form in (("transpose_a", "x.T @ y"), ("transpose_b", "x @ y.T")):
    weft = f"wf_matmul(x, y, &(wf_matmul_options){{.{name} = true}})"
    add(Product(f"matmul_{name}", weft, form, form, layouts=square))
for name, equation in (
    ("rows", "ijk,ijk->ij"),
    ("columns", "ijk,ijk->jk"),
    ("batch_last", "ijb,jkb->ikb"),
    ("heads", "qhd,khd->hqk"),
):
    add(
        Product(
            f"einsum_{name}",
            f'wf_einsum("{equation}", WF_LIST(x, y))',
            f"np.ascontiguousarray(np.einsum('{equation}', x, y, optimize=True))",
            f"torch.einsum('{equation}', x, y).contiguous()",
        )
    )
add(
    Product(
        "tensordot",
        "wf_tensordot(x, y, WF_AXES(0, 2), WF_AXES(1, 0))",
        "np.tensordot(x, y, ((0, 2), (1, 0)))",
        "torch.tensordot(x, y, ((0, 2), (1, 0)))",
    )
)

# Images -----------------------------------------------------------------------------------------


def images(count: int) -> list[tuple[Shape, int]]:
    """NHWC: one picture in colour, and a batch of small ones with many channels."""
    side = prime_from((count / 3) ** 0.5)
    shapes: list[Shape] = [(1, side, side, 3), (max(1, count // 33856), 23, 23, 64)]
    return [(shape, 3) for shape in shapes[: count // 100]]


def planes(count: int) -> list[tuple[Shape, int]]:
    return [(nhwc[:1] + nhwc[3:] + nhwc[1:3], 1) for nhwc, _ in images(count)]


def on_images(name: str, weft: str, torch: str, operands: str, dtypes: tuple[str, ...]) -> None:
    """Both layouts. PyTorch takes NHWC as its channels-last format, without a copy."""
    Image = partial(Contraction, operands=operands)
    nhwc = torch.format(x="x.permute(0, 3, 1, 2)") + ".permute(0, 2, 3, 1).contiguous()"
    add(Image(name, weft.replace("NCHW", "false"), "", nhwc, dtypes=dtypes, layouts=images))
    nchw = weft.replace("NCHW", "true"), "", torch.format(x="x") + ".contiguous()"
    add(Image(f"{name}_nchw", *nchw, dtypes=FLOAT32, layouts=planes))


for name, side, stride in (("conv2d", 3, 1), ("conv2d_1x1", 1, 1), ("conv2d_strided", 5, 2)):
    on_images(
        name,
        f"wf_conv2d(x, y, &(wf_conv2d_options){{{{{stride}, {stride}}}, .channels_first = NCHW}})",
        f"F.conv2d({{x}}, y.permute(3, 2, 0, 1), stride={stride})",
        f"positive(), positive(({side}, {side}, length, max(length, 8)))",
        FLOATS if name == "conv2d" else FLOAT32,
    )
on_images(
    "depthwise_conv2d",
    "wf_depthwise_conv2d(x, y, &(wf_conv2d_options){.padding = WF_PADDING_SAME,"
    " .channels_first = NCHW})",
    "F.conv2d({x}, y.permute(2, 3, 0, 1), padding=1, groups=y.shape[2])",
    "positive(), positive((3, 3, length, 1))",
    FLOAT32,
)
on_images(
    "max_pool",
    "wf_max_pool(x, 3, 3, &(wf_pool_options){{2, 2}, .channels_first = NCHW})",
    "F.max_pool2d({x}, 3, 2)",
    "values()",
    (*FLOATS, "int32"),
)
on_images(
    "avg_pool",
    "wf_avg_pool(x, 3, 3, &(wf_pool_options){.padding = WF_PADDING_SAME, .channels_first = NCHW})",
    "F.avg_pool2d({x}, 3, 1, 1, count_include_pad=False)",
    "positive()",
    FLOATS,
)
on_images(
    "batch_normalization",
    "wf_batch_normalization(x, y, z, y, z, 1e-3, &(wf_batch_normalization_options){NCHW})",
    "F.batch_norm({x}, y, z, z, y, eps=1e-3)",
    "values(), values((length,)), positive((length,))",
    FLOATS,
)
on_images(
    "fused_batch_norm",
    "wf_fused_batch_norm(x, y, z, 1e-3, &(wf_fused_batch_norm_options){NCHW}).y",
    "F.batch_norm({x}, None, None, y, z, training=True, eps=1e-3)",
    "values(), values((length,)), values((length,))",
    FLOATS,
)

# Linear algebra ---------------------------------------------------------------------------------


def systems(count: int) -> list[tuple[Shape, int]]:
    """A peer makes a call for each matrix, so ten million elements take it too long."""
    count = min(count, 2_000_000)
    sides = (3, 8, 16, 64, prime_from(count**0.5 * 0.9))
    return up_to(math.inf, math.prod, [(count // n**2, n, n) for n in dict.fromkeys(sides)])


# Near the identity, so that determinants stay in range. The rows are reversed to need pivots.
NEAR_ONE = "(values() / (6 * length) + np.eye(length, dtype=dtype))"
MATRIX = f"{NEAR_ONE}[:, ::-1]"
POSITIVE = f"[(a + a.conj().swapaxes(1, 2)) for a in [{NEAR_ONE}]][0]"
System = partial(Contraction, dtypes=FLOATS + COMPLEX, layouts=systems)

for name, weft, function, operands in (
    ("determinant", "wf_matrix_determinant(x)", "det(x)", MATRIX),
    ("inverse", "wf_matrix_inverse(x, NULL)", "inv(x)", MATRIX),
    ("solve", "wf_matrix_solve(x, y, NULL)", "solve(x, y)", f"{MATRIX}, values((rows, length, 1))"),
    ("cholesky", "wf_cholesky(x)", "cholesky(x)", POSITIVE),
):
    add(System(name, weft, f"np.linalg.{function}", f"torch.linalg.{function}", operands=operands))
for name, columns in (("triangular_solve", "length"), ("triangular_solve_vector", "1")):
    add(
        System(
            *(name, "wf_matrix_triangular_solve(x, y, NULL)", ""),
            "torch.linalg.solve_triangular(x, y, upper=False)",
            operands=f"{NEAR_ONE}, values((rows, length, {columns}))",
            dtypes=FLOAT32,
        )
    )

# Fourier transforms -----------------------------------------------------------------------------


def signals(count: int) -> list[tuple[Shape, int]]:
    """Rows that are short, prime or powers of two, and one long row of each kind."""
    long = 1 << (count.bit_length() - 1)
    shapes: list[Shape] = [(count // n, n) for n in (3, 16, 251, 1024)]
    return up_to(math.inf, math.prod, [*shapes, (1, long), (1, prime_from(min(count, 500_000)))])


for name in ("fft", "ifft"):
    dtypes = (*COMPLEX, "complex128") if name == "fft" else COMPLEX
    forms = f"wf_{name}(x)", f"np.fft.{name}(x)", f"torch.fft.{name}(x)"
    add(Contraction(name, *forms, dtypes=dtypes, layouts=signals))
for name, dtypes, operands in (
    ("rfft", FLOAT32, "values()"),
    ("irfft", COMPLEX, "values((rows, length // 2 + 1))"),
):
    weft = f"wf_{name}(x, &(wf_rfft_options){{WF_SIZES(columns)}})"
    forms = weft, f"np.fft.{name}(x, columns)", f"torch.fft.{name}(x, columns)"
    add(Contraction(name, *forms, operands=operands, dtypes=dtypes, layouts=signals))
