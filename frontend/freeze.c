#include "frontend/freeze.h"

#include "ir/build.h"
#include "ir/rewrite.h"
#include "runtime/array.h"
#include "runtime/store.h"

static const void *stored_data(ir_context *context, const wf_store *store, const ir_node *input) {
    bool is_complex = input->part == IR_STORED_PAIRS;
    wf_dtype dtype =
        is_complex ? ir_dtype_of(IR_COMPLEX, 2 * wf_dtype_size(input->dtype)) : input->dtype;
    wf_shape shape = {input->shape.rank - is_complex};
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.sizes[axis] = ir_size_constant_part(input->shape.sizes[axis]);
    }
    const rt_variable *variable = rt_store_find(store, input->text);
    if (variable == NULL) {
        ir_fail(context, WF_FAILED_PRECONDITION,
                "the store lacks it: initialise, restore or set it first");
    }
    const wf_array *value = &variable->value;
    if (rt_expect_variable_type(variable, dtype, &shape, NULL) != WF_OK) {
        ir_fail(context, WF_FAILED_PRECONDITION, "expected %s, but the store has %s",
                rt_describe_type(dtype, &shape).text,
                rt_describe_type(value->dtype, &value->shape).text);
    }
    return value->data;
}

static const ir_node *freeze_node(ir_rewriter *rewriter, const ir_node *old) {
    if (!ir_is_stored(old)) {
        return ir_rewrite_copy(rewriter, old);
    }
    const void *data = stored_data(rewriter->context, rewriter->state, old);
    return ir_constant(rewriter->graph, old->dtype, &old->shape, data);
}

const ir_graph *freeze_variables(const ir_graph *graph, const wf_store *store) {
    bool has_variables = ir_given_input_count(graph) < graph->inputs.count;
    return has_variables ? ir_rewrite(graph, freeze_node, (void *)store) : graph;
}
