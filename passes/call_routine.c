#include "passes/call_routine.h"

#include "passes/sites.h"

static loop_rows rows_of(const lowering *shared, const ir_node *node, const fusion_home *home) {
    ir_context *context = shared->program->context;
    const ir_shape *shape = &node->shape;
    int last = shape->rank > 0 ? shape->rank - 1 : 0;
    return (loop_rows){home == NULL ? NULL : shared->buffers[home->id], node->dtype,
                       ir_shape_product(context, shape, 0, last),
                       ir_shape_product(context, shape, last, shape->rank),
                       ir_size_constant(context, 0)};
}

static loop_rows stored_rows(const lowering *shared, const ir_node *node) {
    return rows_of(shared, node, shared->plan->home_of[without_reshapes(node)->id]);
}

loop_rows *routine_arrays(const lowering *shared, const fusion_store *store) {
    const ir_node *call = store->value;
    loop_rows *arrays = IR_NEW_ARRAY(shared->program->context, loop_rows, call->operand_count + 1);
    for (size_t i = 0; i < call->operand_count; i++) {
        arrays[i] = stored_rows(shared, call->operands[i]);
    }
    arrays[call->operand_count] = rows_of(shared, call, store->home);
    return arrays;
}

static loop_step call_callback(const lowering *shared, const fusion_store *store) {
    const ir_node *callback = store->value;
    size_t count = callback->operand_count - callback->size_count - 1;
    loop_rows *arrays = IR_NEW_ARRAY(shared->program->context, loop_rows, count + 1);
    for (size_t i = 0; i < count; i++) {
        arrays[i] = stored_rows(shared, callback->operands[i + 1]);
    }
    arrays[count] = rows_of(shared, callback, store->home);
    loop_add_callback(shared->program, callback->text);
    return (loop_step){LOOP_STEP_CALLBACK, store->first_block,
                       .site = site_of_callback(shared->program, callback), .arrays = arrays,
                       .callback = callback};
}

static loop_step copy_into_block(const lowering *shared, const fusion_store *store) {
    loop_rows rows = stored_rows(shared, store->value);
    return (loop_step){store->whole->op == IR_APPEND ? LOOP_STEP_APPEND : LOOP_STEP_COPY,
                       store->home->port,
                       .size = ir_size_scale(ir_size_multiply(rows.count, rows.length),
                                             (int64_t)wf_dtype_size(rows.dtype)),
                       .buffer = rows.buffer};
}

loop_step call_routine(const lowering *shared, const fusion_store *store) {
    if (store->home->place == FUSION_BLOCK) {
        return copy_into_block(shared, store);
    }
    if (store->value->op == IR_CALLBACK) {
        return call_callback(shared, store);
    }
    return (loop_step){LOOP_STEP_CALL, .routine = store->value->routine,
                       .arrays = routine_arrays(shared, store)};
}
