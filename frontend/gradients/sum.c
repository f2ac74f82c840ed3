// Adds up the terms of a gradient.
#include "frontend/gradients/sum.h"

#include "frontend/gradients/unslice.h"
#include "ir/build.h"

bool sum_is_zero(const gradient_sum *sum) {
    return sum->dense == NULL && sum->scattered.count == 0 && sum->sliced.count == 0;
}

void add_dense_term(gradient_sum *sum, const ir_node *term) {
    IR_ASSERT(term->graph->context,
              term->dtype == sum->node->dtype && ir_shape_equal(&term->shape, &sum->node->shape));
    sum->dense = sum->dense == NULL ? term : ir_binary(IR_ADD, sum->dense, term);
}

static bool adds_whole_slices(const scattered_term *term) {
    return term->indices->shape.rank == 1;
}

// The terms that add whole slices along this axis, as one. Its indices are NULL if there are none.
static scattered_term join_slices(const gradient_sum *sum, int axis) {
    ir_context *context = sum->node->graph->context;
    IR_ARRAY(const ir_node *) indices = {0};
    IR_ARRAY(const ir_node *) updates = {0};
    wf_dtype dtype = WF_INT32;
    for (size_t i = 0; i < sum->scattered.count; i++) {
        const scattered_term *term = &sum->scattered.items[i];
        if (term->axis == axis && adds_whole_slices(term)) {
            IR_PUSH(context, &indices, term->indices);
            IR_PUSH(context, &updates, term->updates);
            dtype = term->indices->dtype != WF_INT32 ? WF_INT64 : dtype;
        }
    }
    if (indices.count == 0) {
        return (scattered_term){0};
    }
    for (size_t i = 0; i < indices.count; i++) {
        indices.items[i] = ir_cast(indices.items[i], dtype);
    }
    return (scattered_term){ir_concat(indices.items, indices.count, 0),
                            ir_concat(updates.items, updates.count, axis), axis};
}

bool sum_as_rows(const gradient_sum *sum, scattered_term *rows) {
    bool is_rows = sum->dense == NULL && sum->sliced.count == 0 && sum->scattered.count > 0;
    for (size_t i = 0; is_rows && i < sum->scattered.count; i++) {
        const scattered_term *term = &sum->scattered.items[i];
        is_rows = adds_whole_slices(term) && term->axis == sum->scattered.items[0].axis;
    }
    if (is_rows) {
        *rows = join_slices(sum, sum->scattered.items[0].axis);
    }
    return is_rows;
}

static const ir_node *add_scattered(const ir_node *total, scattered_term term) {
    const ir_node *indices = adds_whole_slices(&term)
                                 ? spread_along(term.indices, &term.updates->shape, term.axis)
                                 : term.indices;
    return ir_scatter(total, indices, term.updates, IR_COMBINE_SUM, term.axis);
}

const ir_node *dense_sum(const gradient_sum *sum) {
    gradient_sum whole = {sum->node, sum->dense};
    for (size_t i = 0; i < sum->scattered.count; i++) {
        IR_PUSH(sum->node->graph->context, &whole.scattered, sum->scattered.items[i]);
    }
    add_unsliced(&whole, sum->sliced.items, sum->sliced.count);
    sum = &whole;
    const ir_node *total = whole.dense != NULL ? whole.dense : ir_splat_like(sum->node, 0);
    for (int axis = 0; axis < sum->node->shape.rank && sum->scattered.count > 0; axis++) {
        scattered_term rows = join_slices(sum, axis);
        total = rows.indices != NULL ? add_scattered(total, rows) : total;
    }
    for (size_t i = 0; i < sum->scattered.count; i++) {
        const scattered_term *term = &sum->scattered.items[i];
        total = adds_whole_slices(term) ? total : add_scattered(total, *term);
    }
    return total;
}
