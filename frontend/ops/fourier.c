// Fourier transforms. Their routines take rows of floats, in which a complex number is two.
#include "frontend/builder.h"
#include "frontend/ops/pieces.h"
#include "ir/axes.h"
#include "ir/build.h"

static int last_axis(const ir_node *x) {
    return x->shape.rank - 1;
}

static const ir_node *expect_rows(const wf_tensor *x, unsigned classes) {
    expect_dtype(x, classes);
    expect_rank_at_least(x, 1, "the input");
    return x->node;
}

static const ir_node *as_floats(const ir_node *z) {
    ir_shape shape = ir_shape_replace(&z->shape, last_axis(z), ir_size_scale(last_size(z), 2));
    return ir_reshape(ir_unary(IR_UNPACK_COMPLEX, z), &shape);
}

static const ir_node *as_complex(const ir_node *floats) {
    const ir_size *two = ir_size_constant(floats->graph->context, 2);
    ir_shape shape = ir_shape_insert(&floats->shape, floats->shape.rank, two);
    shape.sizes[last_axis(floats)] = ir_size_floor_divide(last_size(floats), two);
    return ir_unary(IR_PACK_COMPLEX, ir_reshape(floats, &shape));
}

// The routines of the inverses leave this out.
static const ir_node *normalize(const ir_node *rows, const ir_size *length) {
    const ir_node *count = ir_cast(ir_size_scalar(rows->graph, WF_INT64, length), rows->dtype);
    const ir_node *factor = ir_binary(IR_DIVIDE, ir_splat_like(count, 1), count);
    return ir_binary(IR_MULTIPLY, rows, ir_broadcast(factor, &rows->shape));
}

static const ir_size *signal_length(const wf_tensor *x, const wf_rfft_options *options,
                                    const ir_size *fallback) {
    if (options == NULL || options->fft_length.count == 0) {
        return fallback;
    }
    size_vector sizes = resolve_sizes(x->graph, &options->fft_length, "fft_length");
    if (sizes.count != 1) {
        FAIL_INVALID(x, "fft_length must have 1 element, not %zu", sizes.count);
    }
    return sizes.items[0];
}

static const ir_node *require_valid_length(const ir_node *rows, const ir_size *length) {
    return require_at_least(rows, length, 0, "fft_length is %Z, but must not be negative", length);
}

wf_tensor *wf_fft(wf_tensor *x) {
    BEGIN_OP(x);
    const ir_node *rows = as_floats(expect_rows(x, IR_COMPLEX));
    return tensor_new(x->graph, as_complex(ir_call(rows->graph, IR_ROUTINE_FFT, rows, NULL, NULL)));
}

wf_tensor *wf_ifft(wf_tensor *x) {
    BEGIN_OP(x);
    const ir_node *rows = as_floats(expect_rows(x, IR_COMPLEX));
    rows = ir_call(rows->graph, IR_ROUTINE_IFFT, rows, NULL, NULL);
    return tensor_new(x->graph, as_complex(normalize(rows, last_size(x->node))));
}

wf_tensor *wf_rfft(wf_tensor *x, const wf_rfft_options *options) {
    BEGIN_OP(x);
    const ir_node *rows = expect_rows(x, IR_FLOAT);
    const ir_size *length = signal_length(x, options, last_size(rows));
    rows = crop_or_pad(require_valid_length(rows, length), last_axis(rows), length);
    rows = ir_call(rows->graph, IR_ROUTINE_RFFT, rows, NULL, NULL);
    return tensor_new(x->graph, as_complex(rows));
}

wf_tensor *wf_irfft(wf_tensor *x, const wf_rfft_options *options) {
    BEGIN_OP(x);
    const ir_node *rows = as_floats(expect_rows(x, IR_COMPLEX));
    const ir_size *usual =
        ir_size_maximum(ir_size_offset(last_size(rows), -2), ir_size_constant(context_of(x), 0));
    const ir_size *length = signal_length(x, options, usual);
    rows = require_valid_length(rows, length);
    rows = crop_or_pad(rows, last_axis(rows), ir_size_scale(ir_spectrum_length(length), 2));
    rows = ir_call(rows->graph, IR_ROUTINE_IRFFT, rows, NULL, length);
    return tensor_new(x->graph, normalize(rows, length));
}
