// The rows of the Fourier transforms.
#include "frontend/builder.h"
#include "frontend/graphdef/ops.h"
#include "frontend/ops/pieces.h"
#include "ir/axes.h"
#include "ir/build.h"

// The length for one of the `count` axes that are transformed.
static wf_tensor *fft_length(const graphdef_node *node, int count, int position) {
    wf_tensor *lengths = operand_of_rank(node, 1, 1, "fft_length");
    return wf_slice(wf_ensure_shape(lengths, WF_SIZES(count)), WF_SIZES(position), WF_SIZES(1));
}

// The builders pad a short row, which TensorFlow's kernels refuse unless it is empty.
static wf_tensor *require_long_rows(const wf_tensor *result, const wf_tensor *x,
                                    const ir_size *needed) {
    const ir_size *has_any =
        ir_size_minimum(last_size(x->node), ir_size_constant(context_of(x), 1));
    return tensor_new(
        x->graph,
        require_at_most(result->node, ir_size_multiply(needed, has_any), last_size(x->node),
                        "fft_length needs a last size of at least %Z, unlike %T", needed, x->node));
}

static wf_tensor *from_real(wf_tensor *x, wf_tensor *length) {
    wf_tensor *spectrum = wf_rfft(x, &(wf_rfft_options){WF_SIZES(length)});
    return require_long_rows(spectrum, x, tensor_sizes(length, "fft_length").items[0]);
}

static wf_tensor *to_real(wf_tensor *x, wf_tensor *length) {
    wf_tensor *signal = wf_irfft(x, &(wf_rfft_options){WF_SIZES(length)});
    return require_long_rows(signal, x, ir_spectrum_length(last_size(signal->node)));
}

static wf_tensor *import_rfft(graphdef_node *node) {
    return from_real(node->in[0], fft_length(node, 1, 0));
}

static wf_tensor *import_irfft(graphdef_node *node) {
    return to_real(node->in[0], fft_length(node, 1, 0));
}

// Two axes --------------------------------------------------------------------------------------

static wf_tensor *swap_last_axes(wf_tensor *x) {
    expect_rank_at_least(x, 2, "the input");
    return tensor_new(x->graph, ir_transpose_matrices(x->node));
}

static wf_tensor *transform_columns(wf_tensor *(*transform)(wf_tensor *), wf_tensor *x) {
    return swap_last_axes(transform(swap_last_axes(x)));
}

// The input, with columns as long as fft_length says.
static wf_tensor *cropped_input(const graphdef_node *node) {
    wf_tensor *x = node->in[0];
    wf_tensor *columns = swap_last_axes(x);
    const ir_size *length = tensor_sizes(fft_length(node, 2, 0), "fft_length").items[0];
    const ir_node *checked =
        require_at_least(require_long_rows(x, columns, length)->node, length, 0,
                         "fft_length is %Z, but must not be negative", length);
    return tensor_new(x->graph, crop_or_pad(checked, checked->shape.rank - 2, length));
}

static wf_tensor *import_fft2d(graphdef_node *node) {
    return wf_fft(transform_columns(wf_fft, node->in[0]));
}

static wf_tensor *import_ifft2d(graphdef_node *node) {
    return wf_ifft(transform_columns(wf_ifft, node->in[0]));
}

static wf_tensor *import_rfft2d(graphdef_node *node) {
    wf_tensor *x = cropped_input(node);
    return transform_columns(wf_fft, from_real(x, fft_length(node, 2, 1)));
}

static wf_tensor *import_irfft2d(graphdef_node *node) {
    wf_tensor *x = transform_columns(wf_ifft, cropped_input(node));
    return to_real(x, fft_length(node, 2, 1));
}

const graphdef_op graphdef_fourier_ops[] = {
    {"FFT", "Tcomplex", .unary = wf_fft},
    {"IFFT", "Tcomplex", .unary = wf_ifft},
    {"RFFT", "Treal _", .adapter = import_rfft, .result = "Tcomplex"},
    {"IRFFT", "Tcomplex _", .adapter = import_irfft, .result = "Treal"},
    {"FFT2D", "Tcomplex", .adapter = import_fft2d},
    {"IFFT2D", "Tcomplex", .adapter = import_ifft2d},
    {"RFFT2D", "Treal _", .adapter = import_rfft2d, .result = "Tcomplex"},
    {"IRFFT2D", "Tcomplex _", .adapter = import_irfft2d, .result = "Treal"},
    {0},
};
