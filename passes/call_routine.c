#include "passes/call_routine.h"

static loop_rows rows_of(const lowering *shared, const ir_node *node, const fusion_home *home) {
    ir_context *context = shared->program->context;
    const ir_shape *shape = &node->shape;
    int last = shape->rank > 0 ? shape->rank - 1 : 0;
    return (loop_rows){home == NULL ? NULL : shared->buffers[home->id], node->dtype,
                       ir_shape_product(context, shape, 0, last),
                       ir_shape_product(context, shape, last, shape->rank),
                       ir_size_constant(context, 0)};
}

loop_rows *routine_arrays(const lowering *shared, const fusion_store *store) {
    const ir_node *call = store->value;
    loop_rows *arrays = IR_NEW_ARRAY(shared->program->context, loop_rows, call->operand_count + 1);
    for (size_t i = 0; i < call->operand_count; i++) {
        const ir_node *operand = call->operands[i];
        arrays[i] = rows_of(shared, operand, shared->plan->home_of[without_reshapes(operand)->id]);
    }
    arrays[call->operand_count] = rows_of(shared, call, store->write.home);
    return arrays;
}

loop_step call_routine(const lowering *shared, const fusion_store *store) {
    return (loop_step){LOOP_STEP_CALL, .routine = store->value->routine,
                       .arrays = routine_arrays(shared, store)};
}
