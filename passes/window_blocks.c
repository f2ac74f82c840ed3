#include "passes/window_blocks.h"

#include <math.h>

#include "ir/axes.h"

// Blocks that leave nothing over may be this many times shorter than is wanted.
enum {
    MOST_SHORTFALL = 3
};

// Where the run of axes from `first` that has this many elements ends, or past the rank.
static int end_of_run(const ir_shape *shape, int first, const ir_size *count) {
    int end = first;
    while (end <= shape->rank && ir_shape_product(count->context, shape, first, end) != count) {
        end++;
    }
    return end;
}

// The axes that a reshape merged into the last axis of x, or else that axis alone.
static ir_shape factors_of_last_axis(const ir_node *x) {
    int axis = x->shape.rank - 1;
    const ir_size *whole = x->shape.sizes[axis];
    for (; x->op == IR_TRANSPOSE || x->op == IR_RESHAPE; x = x->operands[0]) {
        if (x->op == IR_TRANSPOSE) {
            axis = x->permutation[axis];
            continue;
        }
        ir_shape from = x->operands[0]->shape;
        int first = end_of_run(&from, 0, ir_shape_product(whole->context, &x->shape, 0, axis));
        int end = end_of_run(&from, first, whole);
        if (end > from.rank || end == first) {
            break;
        }
        if (end > first + 1) {
            from.rank = end;
            return join_shapes(&from, 0, &from, first);
        }
        axis = first;
    }
    return (ir_shape){1, {whole}};
}

// The divisor that is nearest to `wanted` by ratio.
static int64_t nearest_divisor(int64_t number, double wanted) {
    int64_t best = 1;
    for (int64_t divisor = 2; divisor <= number && (double)(divisor * best) < wanted * wanted;
         divisor++) {
        best = number % divisor == 0 ? divisor : best;
    }
    return best;
}

const ir_size *block_of_windows(const ir_node *x, double wanted) {
    ir_shape factors = factors_of_last_axis(x);
    const ir_size *block = ir_size_constant(x->graph->context, 1);
    for (int axis = factors.rank - 1; axis >= 0; axis--) {
        const ir_size *size = factors.sizes[axis];
        double count = wanted / fmax(ir_size_estimate(block), 1);
        int64_t length = 0;
        if (ir_size_is_constant(size, &length) && (double)length > count) {
            int64_t divisor = nearest_divisor(length, count);
            if ((double)divisor * MOST_SHORTFALL >= count) {
                return ir_size_scale(block, divisor);
            }
        }
        if (axis == 0) {
            return ir_size_scale(block, (int64_t)fmax(count, 1));
        }
        block = ir_size_multiply(block, size);
    }
    return block;
}
