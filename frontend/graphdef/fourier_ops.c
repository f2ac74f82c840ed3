// The rows of the Fourier transforms.
#include "frontend/builder.h"
#include "frontend/graphdef/ops.h"

static wf_tensor *fft_length(const graphdef_node *node) {
    return wf_ensure_shape(operand_of_rank(node, 1, 1, "fft_length"), WF_SIZES(1));
}

static const ir_size *row_length(const wf_tensor *x) {
    return x->node->shape.sizes[x->node->shape.rank - 1];
}

// The builders pad a short row, which TensorFlow's kernels refuse unless it is empty.
static wf_tensor *require_long_rows(const wf_tensor *result, const wf_tensor *x,
                                    const ir_size *needed) {
    const ir_size *has_any = ir_size_minimum(row_length(x), ir_size_constant(context_of(x), 1));
    return tensor_new(
        x->graph,
        require_at_most(result->node, ir_size_multiply(needed, has_any), row_length(x),
                        "fft_length needs a last size of at least %Z, unlike %T", needed, x->node));
}

static wf_tensor *import_rfft(graphdef_node *node) {
    wf_tensor *length = fft_length(node);
    wf_tensor *spectrum = wf_rfft(node->in[0], &(wf_rfft_options){WF_SIZES(length)});
    return require_long_rows(spectrum, node->in[0], tensor_sizes(length, "fft_length").items[0]);
}

static wf_tensor *import_irfft(graphdef_node *node) {
    wf_tensor *signal = wf_irfft(node->in[0], &(wf_rfft_options){WF_SIZES(fft_length(node))});
    return require_long_rows(signal, node->in[0], ir_spectrum_length(row_length(signal)));
}

const graphdef_op graphdef_fourier_ops[] = {
    {"FFT", "Tcomplex", .unary = wf_fft},
    {"IFFT", "Tcomplex", .unary = wf_ifft},
    {"RFFT", "Treal _", .adapter = import_rfft, .result = "Tcomplex"},
    {"IRFFT", "Tcomplex _", .adapter = import_irfft, .result = "Treal"},
    {0},
};
