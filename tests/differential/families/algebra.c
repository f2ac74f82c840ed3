// Linear algebra and Fourier transforms, posed so that each true result is whole and can be
// rounded.
#include <math.h>

#include "tests/differential/extremes.h"
#include "tests/differential/families.h"

enum {
    // Past the sizes of generated code, and into several of the runtime's blocks.
    MOST_ROWS = 40,
    // Determinants of such matrices are far from the end of float64's precision.
    MOST_DETERMINANT_ROWS = 9,
};

static value as_operand(generator *g, value x) {
    return limited(as_class(g, x, IR_FLOAT | IR_COMPLEX), SMALL);
}

static wf_tensor *rounded(wf_tensor *x) {
    if (!is_complex(wf_tensor_dtype(x))) {
        return wf_round(x);
    }
    wf_tensor *real = wf_round(wf_real(x));
    return wf_complex(real, wf_round(wf_imag(x)));
}

// The diagonal outweighs the rest of its row, so the matrices are well conditioned.
static wf_tensor *dominant_matrices(generator *g, value x, bool is_singular) {
    wf_shape shape = x.shape;
    int64_t rows = shape.sizes[shape.rank - 1] = shape.sizes[shape.rank - 2];
    wf_tensor *matrices = new_input(g, dtype_of(x), shape).tensor;
    wf_dtype part = ir_dtype_part(dtype_of(x));
    int64_t parts = part == dtype_of(x) ? 1 : 2;
    void *data = latest_input(g)->data;
    for (int64_t i = 0; i < count_of(shape); i++) {
        bool is_diagonal = i % rows == i / rows % rows;
        bool is_cleared = is_singular && i >= count_of(shape) - rows * rows;
        if (is_diagonal || is_cleared) {
            double number = is_cleared ? 0 : 4.0 * SMALL * (double)rows;
            ir_bits_store(part, data, parts * i + parts - 1, 0);
            ir_bits_store(part, data, parts * i, ir_bits_from_double(part, number));
        }
    }
    return matrices;
}

static value solve_step(generator *g, value x) {
    x = as_operand(g, x);
    wf_matrix_solve_options options = {chance(g, 30)};
    wf_tensor *matrices = dominant_matrices(g, x, plants_fault(g));
    wf_tensor *product =
        wf_matmul(matrices, x.tensor, &(wf_matmul_options){.adjoint_a = options.adjoint});
    x.tensor =
        rounded(chance(g, 40) ? wf_matmul(wf_matrix_inverse(matrices, &options), product, NULL)
                              : wf_matrix_solve(matrices, product, &options));
    return meets_fault(g, x);
}

static value triangle_step(generator *g, value x) {
    x = as_operand(g, x);
    bool factors = chance(g, 40);
    wf_matrix_triangular_solve_options options = {.upper = !factors && chance(g, 50)};
    options.adjoint = chance(g, 30);
    wf_tensor *matrices = dominant_matrices(g, x, false);
    wf_tensor *triangles = wf_matrix_band_part(matrices, WF_SIZE(options.upper ? 0 : -1),
                                               WF_SIZE(options.upper ? -1 : 0));
    if (factors) {
        matrices =
            wf_cholesky(wf_matmul(triangles, triangles, &(wf_matmul_options){.adjoint_b = true}));
    }
    wf_tensor *product =
        wf_matmul(triangles, x.tensor, &(wf_matmul_options){.adjoint_a = options.adjoint});
    x.tensor = rounded(wf_matrix_triangular_solve(matrices, product, &options));
    return x;
}

static value determinant_step(generator *g, value x) {
    x = limited(converted(x, chance(g, 20) ? WF_COMPLEX128 : WF_FLOAT64), SMALL);
    int last = x.shape.rank - 1;
    int64_t rows = any_size(g, MOST_DETERMINANT_ROWS);
    wf_sizes sizes = sizes_of(x.tensor);
    rows = least(rows, least(x.shape.sizes[last], x.shape.sizes[last - 1]));
    sizes.items[last] = sizes.items[last - 1] = WF_SIZE(some_number(g, rows));
    wf_tensor *squares = wf_slice(x.tensor, (wf_sizes){x.shape.rank}, sizes);
    return (value){rounded(wf_matrix_determinant(squares)),
                   without_axis(without_axis(x.shape, last), last - 1), INFINITY};
}

#ifndef WEFT_WITHOUT_FFTW
// The circular convolution of each row with a filter of two taps.
static value fourier_step(generator *g, value x) {
    x = as_operand(g, x);
    int64_t *length = &x.shape.sizes[x.shape.rank - 1];
    bool is_real = !is_complex(dtype_of(x));
    *length = is_real && chance(g, 30) ? any_size(g, *length + 2) : *length;
    wf_size size = WF_SIZE(some_number(g, *length));
    wf_tensor *taps =
        wf_one_hot(wf_nested_constant(g->program->graph, WF_INT32, "[0, 2]"), size, NULL);
    taps = wf_cast(wf_reduce_sum(taps, WF_AXES(0), NULL), dtype_of(x));
    wf_rfft_options options = {{1, {size}}};
    wf_tensor *spectrum = is_real ? wf_rfft(x.tensor, &options) : wf_fft(x.tensor);
    spectrum = wf_multiply(spectrum, is_real ? wf_rfft(taps, &options) : wf_fft(taps));
    return (value){rounded(is_real ? wf_irfft(spectrum, &options) : wf_ifft(spectrum)), x.shape,
                   2 * SMALL};
}
#endif

static bool has_matrices(const generator *g, value x) {
    int64_t rows = x.shape.rank > 1 ? x.shape.sizes[x.shape.rank - 2] : INT64_MAX;
    return is_dense(g, x) && rows <= MOST_ROWS &&
           room_for(g, without_axis(x.shape, x.shape.rank - 1)) >= rows;
}

static const step steps[] = {
    {solve_step, has_matrices},
    {triangle_step, has_matrices},
    {determinant_step, has_matrices},
#ifndef WEFT_WITHOUT_FFTW
    {fourier_step, has_axes},
#endif
};

DEFINE_FAMILY(algebra, steps);
