// wf_callback(). The graph holds only the function's name, and the wf_graph holds the function.
#include <string.h>

#include "frontend/builder.h"
#include "ir/build.h"

static void remember_function(wf_graph *graph, wf_named_callback given) {
    ir_context *context = graph->ir->context;
    const wf_named_callback *known = graph_find_callback(graph, given.name);
    if (known == NULL) {
        ir_map_put(context, &graph->callbacks_by_name, given.name, strlen(given.name),
                   ir_copy(context, &given, sizeof(given)));
        IR_PUSH(context, &graph->callbacks, given);
    } else if (known->function != given.function || known->context != given.context) {
        ir_fail(context, WF_ALREADY_EXISTS, "the graph already has this name for another %s",
                known->function != given.function ? "function" : "context");
    }
}

// Only the rank counts, since the function gives the sizes.
static ir_shape decided_shape(ir_context *context, const wf_callback_output *output, size_t index) {
    if (output->decided_rank < 0 || output->decided_rank > WF_MAX_RANK) {
        ir_fail(context, output->decided_rank < 0 ? WF_INVALID_ARGUMENT : WF_UNIMPLEMENTED,
                "output %zu has a `decided_rank` of %d, which is not from 0 to %d", index,
                output->decided_rank, WF_MAX_RANK);
    }
    if (output->sizes.count != 0) {
        ir_fail(context, WF_INVALID_ARGUMENT, "output %zu has both `sizes` and a `decided_rank`",
                index);
    }
    ir_shape shape = {output->decided_rank};
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.sizes[axis] = ir_size_constant(context, 1);
    }
    return shape;
}

// The callback's node, while its operands are gathered.
typedef struct callback_draft {
    wf_graph *graph;
    const ir_node *after;
    IR_ARRAY(const ir_node *) operands;
    IR_ARRAY(const ir_size *) is_decided;
    int complex_operands;
} callback_draft;

static void add_operand(callback_draft *draft, const ir_node *node, wf_dtype dtype) {
    ir_context *context = draft->graph->ir->context;
    size_t position = draft->operands.count - 1;
    if (ir_dtype_is(dtype, IR_COMPLEX)) {
        if (position >= IR_MAX_COMPLEX_ARGUMENTS) {
            ir_fail(context, WF_UNIMPLEMENTED,
                    "only the first %d of the inputs and outputs, counted together, may be complex",
                    IR_MAX_COMPLEX_ARGUMENTS);
        }
        draft->complex_operands |= 1 << position;
    }
    IR_PUSH(context, &draft->operands, node);
}

static void add_input(callback_draft *draft, const ir_node *input) {
    bool is_complex = ir_dtype_is(input->dtype, IR_COMPLEX);
    add_operand(draft, is_complex ? ir_unary(IR_UNPACK_COMPLEX, input) : input, input->dtype);
}

static ir_shape with_parts(ir_context *context, const ir_shape *shape, wf_dtype dtype) {
    return ir_dtype_is(dtype, IR_COMPLEX)
               ? ir_shape_insert(shape, shape->rank, ir_size_constant(context, 2))
               : *shape;
}

static void add_output(callback_draft *draft, const wf_callback_output *output, size_t index) {
    wf_graph *graph = draft->graph;
    ir_context *context = graph->ir->context;
    expect_known_dtype(context, output->dtype);
    bool is_decided = output->decided_rank != 0;
    ir_shape shape = is_decided ? decided_shape(context, output, index)
                                : resolve_shape(graph, &output->sizes,
                                                ir_format(context, "output %zu's shape", index));
    draft->after = require_valid_shape(draft->after, &shape);
    shape = with_parts(context, &shape, output->dtype);
    add_operand(draft, ir_unset(graph->ir, ir_dtype_part(output->dtype), &shape), output->dtype);
    IR_PUSH(context, &draft->is_decided, ir_size_constant(context, is_decided));
}

static const ir_node *result_item(const ir_node *callback, int64_t position) {
    ir_context *context = callback->graph->context;
    return ir_remove_axis(ir_slice_axis(callback, 0, ir_size_constant(context, position),
                                        ir_size_constant(context, 1), NULL),
                          0);
}

// `first_size` is where the output's sizes start in the callback's result.
static const ir_node *returned_values(const ir_node *callback, const wf_callback_output *output,
                                      size_t index, int64_t first_size) {
    ir_context *context = callback->graph->context;
    ir_node draft = {IR_RETURNED, 1, &callback, .part = (int)index};
    if (output->decided_rank == 0) {
        return ir_add_node(callback->graph, &draft);
    }
    const ir_size *length = ir_size_fresh_symbol(context, "$");
    draft.size_count = 1;
    draft.sizes = &length;
    const ir_node *flat = ir_add_node(callback->graph, &draft);
    bool is_flat = output->decided_rank == 1 && !ir_dtype_is(output->dtype, IR_COMPLEX);
    ir_shape shape = {output->decided_rank};
    for (int axis = 0; axis < shape.rank; axis++) {
        const ir_size *size =
            is_flat ? length : ir_as_size(result_item(callback, first_size + axis));
        // This changes nothing, but lets later operations prove that the size is not negative.
        shape.sizes[axis] = ir_size_maximum(size, ir_size_constant(context, 0));
    }
    shape = with_parts(context, &shape, output->dtype);
    return ir_reshape(flat, &shape);
}

static wf_list returned_list(wf_graph *graph, const ir_node *callback,
                             const wf_callback_output *outputs, size_t count) {
    wf_tensor **results = IR_NEW_ARRAY(graph->ir->context, wf_tensor *, count);
    int64_t first_size = 1;
    for (size_t i = 0; i < count; i++) {
        const ir_node *values = returned_values(callback, &outputs[i], i, first_size);
        bool is_complex = ir_dtype_is(outputs[i].dtype, IR_COMPLEX);
        results[i] = tensor_new(graph, is_complex ? ir_unary(IR_PACK_COMPLEX, values) : values);
        first_size += results[i]->node->shape.rank;
    }
    return (wf_list){count, results};
}

wf_list wf_callback(wf_graph *graph, const char *name, wf_callback_function *function,
                    wf_list inputs, const wf_callback_output *outputs, size_t output_count,
                    const wf_callback_options *options) {
    wf_list operands = inputs.items != NULL ? inputs : NO_OPERANDS;
    BEGIN_OP_RETURNING(call_failure_list(&call), graph, operands);
    graph = call.graph;
    ir_context *context = graph->ir->context;
    wf_callback_options chosen = options != NULL ? *options : (wf_callback_options){0};
    name = take_name(graph, name);
    if (operands.count != inputs.count || (outputs == NULL && output_count > 0)) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the list of %s is NULL",
                operands.count != inputs.count ? "inputs" : "outputs");
    }
    if (function != NULL) {
        remember_function(graph, (wf_named_callback){name, function, chosen.context});
    }

    const ir_node *after = chosen.pure ? NULL : graph->ir->effects;
    callback_draft draft = {graph, after != NULL ? after : ir_scalar(graph->ir, WF_BOOL, true)};
    IR_PUSH(context, &draft.operands, NULL);
    for (size_t i = 0; i < inputs.count; i++) {
        add_input(&draft, inputs.items[i]->node);
    }
    for (size_t i = 0; i < output_count; i++) {
        add_output(&draft, &outputs[i], i);
    }
    draft.operands.items[0] = draft.after;
    const ir_node *callback =
        ir_add_node(graph->ir, &(ir_node){IR_CALLBACK, draft.operands.count, draft.operands.items,
                                          .part = draft.complex_operands, .exclusive = !chosen.pure,
                                          .size_count = output_count,
                                          .sizes = draft.is_decided.items, .text = name});
    if (!chosen.pure) {
        graph->ir->effects = ir_cast(result_item(callback, 0), WF_BOOL);
    }
    return returned_list(graph, callback, outputs, output_count);
}
