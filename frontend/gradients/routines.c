// The gradients of the runtime's routines. A Fourier transform is a linear map of floats, so its
// gradient is the transposed map. Sorting and linear algebra have rules for whole operations.
#include "frontend/gradients/arithmetic.h"
#include "frontend/gradients/rules.h"

// The parts of half the spectrum of `length` reals, with those of each frequency that also stands
// for its mirror image scaled. That is all but the first and, for an even length, the last.
static const ir_node *scale_mirrored(const ir_node *parts, const ir_size *length, double factor) {
    const ir_size *two = ir_size_constant(length->context, 2);
    const ir_size *count = parts->shape.sizes[parts->shape.rank - 1];
    const ir_size *end = ir_size_scale(ir_size_ceil_divide(length, two), 2);
    const ir_node *places = ir_iota(parts->graph, index_dtype(count), count);
    const ir_node *is_mirrored =
        ir_binary(IR_AND, ir_binary(IR_LESS_EQUAL, splat_size(places, two), places),
                  ir_binary(IR_LESS, places, splat_size(places, end)));
    return ir_select(ir_broadcast(is_mirrored, &parts->shape), scaled(parts, factor), parts);
}

static const ir_node *transform(ir_routine routine, const ir_node *rows, const ir_size *length) {
    return ir_call(rows->graph, routine, rows, NULL, length);
}

static const ir_node *transposed_transform(const ir_node *call, const ir_node *gradient) {
    const ir_size *length = call->operands[0]->shape.sizes[call->shape.rank - 1];
    switch (call->routine) {
    case IR_ROUTINE_FFT:
        return transform(IR_ROUTINE_IFFT, gradient, NULL);
    case IR_ROUTINE_IFFT:
        return transform(IR_ROUTINE_FFT, gradient, NULL);
    case IR_ROUTINE_RFFT:
        return transform(IR_ROUTINE_IRFFT, scale_mirrored(gradient, length, 1.0 / 2), length);
    case IR_ROUTINE_IRFFT:
        return scale_mirrored(transform(IR_ROUTINE_RFFT, gradient, NULL), call->sizes[0], 2);
    default:
        refuse_gradient(call, NULL);
    }
}

void call_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    const ir_node *rows = node->operands[0];
    add_gradient(sweep, rows, ir_reshape(transposed_transform(node, gradient), &rows->shape));
}
