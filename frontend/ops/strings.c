// String constants, and calls of the routines on strings.
#include "frontend/ops/strings.h"

#include <string.h>

#include "frontend/ops/indices.h"
#include "ir/build.h"

// Constants -------------------------------------------------------------------------------------

static const ir_node *vector_constant(ir_graph *graph, wf_dtype dtype, const void *data,
                                      size_t count) {
    return ir_constant(graph, dtype,
                       &(ir_shape){1, {ir_size_constant(graph->context, (int64_t)count)}}, data);
}

const ir_node *strings_of_bytes(const ir_node *bytes, const ir_node *offsets) {
    return ir_call_with(IR_ROUTINE_STRINGS, (const ir_node *[]){bytes, offsets},
                        ir_size_offset(offsets->shape.sizes[0], -1));
}

static const ir_node *string_vector(ir_graph *graph, const byte_span *strings, size_t count) {
    ir_context *context = graph->context;
    int64_t *offsets = IR_NEW_ARRAY(context, int64_t, count + 1);
    offsets[0] = 0;
    for (size_t i = 0; i < count; i++) {
        if (__builtin_add_overflow(offsets[i], strings[i].length, &offsets[i + 1])) {
            ir_fail(context, WF_INVALID_ARGUMENT, "the lengths of the strings overflow");
        }
    }
    if (offsets[count] == 0) {
        return ir_splat(graph, WF_STRING,
                        &(ir_shape){1, {ir_size_constant(context, (int64_t)count)}}, 0);
    }
    char *bytes = ir_allocate(context, (size_t)offsets[count], 1);
    for (size_t i = 0; i < count; i++) {
        if (strings[i].length > 0) {
            memcpy(bytes + offsets[i], strings[i].data, strings[i].length);
        }
    }
    return strings_of_bytes(vector_constant(graph, WF_UINT8, bytes, (size_t)offsets[count]),
                            vector_constant(graph, WF_INT64, offsets, count + 1));
}

const ir_node *string_scalar(ir_graph *graph, const void *bytes, size_t length) {
    return ir_remove_axis(string_vector(graph, &(byte_span){bytes, length}, 1), 0);
}

const ir_node *string_constant(ir_graph *graph, const ir_shape *shape, const byte_span *strings,
                               size_t count) {
    if (count <= 1) {
        byte_span only = count == 0 ? (byte_span){0} : strings[0];
        return ir_broadcast(string_scalar(graph, only.data, only.length), shape);
    }
    const ir_node *given = string_vector(graph, strings, count);
    const ir_size *missing = ir_size_offset(ir_shape_count(graph->context, shape), -(int64_t)count);
    const ir_size *none = ir_size_constant(graph->context, 0);
    if (missing != none) {
        byte_span last = strings[count - 1];
        given = pad_axis(given, 0, none, missing, string_scalar(graph, last.data, last.length));
    }
    return ir_reshape(given, shape);
}

// The strings that a call of the routine makes from constants, or NULL.
static const byte_span *strings_of_call(const ir_node *call) {
    const ir_node *bytes = call->operands[0];
    const ir_node *offsets = call->operands[1];
    int64_t count = ir_fixed_count(call);
    if (bytes->op != IR_CONSTANT || offsets->op != IR_CONSTANT ||
        ir_fixed_count(offsets) != count + 1 || call->shape.rank != 1) {
        return NULL;
    }
    byte_span *strings = IR_NEW_ARRAY(call->graph->context, byte_span, (size_t)count + 1);
    for (int64_t i = 0; i < count; i++) {
        uint64_t start = ir_bits_load(WF_INT64, offsets->data, i);
        uint64_t end = ir_bits_load(WF_INT64, offsets->data, i + 1);
        if (start > end || end > (uint64_t)ir_fixed_count(bytes)) {
            return NULL;
        }
        strings[i] = (byte_span){end == 0 ? NULL : (const char *)bytes->data + start, end - start};
    }
    return strings;
}

const byte_span *known_strings(const ir_node *node, size_t *count) {
    static const byte_span empty;
    bool keeps_order = true;
    for (; ir_ops[node->op].kind == IR_VIEW; node = node->operands[0]) {
        keeps_order = keeps_order && (node->op == IR_RESHAPE || node->op == IR_REQUIRE);
    }
    *count = node->op == IR_CONSTANT ? 1 : (size_t)ir_fixed_count(node);
    if (node->op == IR_CALL && node->routine == IR_ROUTINE_STRINGS) {
        return keeps_order || *count == 1 ? strings_of_call(node) : NULL;
    }
    return node->op == IR_CONSTANT && node->dtype == WF_STRING ? &empty : NULL;
}

// Calls -----------------------------------------------------------------------------------------

const ir_node *call_per_string(ir_routine routine, const ir_node *const *operands,
                               const ir_shape *shape) {
    ir_context *context = operands[0]->graph->context;
    size_t count = (size_t)ir_routine_operand_count(routine);
    const ir_node **rows = IR_NEW_ARRAY(context, const ir_node *, count);
    for (size_t i = 0; i < count; i++) {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the signature counts the operands
        rows[i] = merge_axes(operands[i], 0, operands[i]->shape.rank);
    }
    const ir_size *size = ir_routines[routine].takes_size ? ir_shape_count(context, shape) : NULL;
    return ir_reshape(ir_call_with(routine, rows, size), shape);
}

const ir_node *count_bytes(const ir_node *strings) {
    return call_per_string(IR_ROUTINE_COUNT_BYTES, &strings, &strings->shape);
}

const ir_node *options_operand(ir_graph *graph, const ir_size *const *options, size_t count) {
    return ir_sizes(graph, WF_INT64,
                    &(ir_shape){1, {ir_size_constant(graph->context, (int64_t)count)}}, options);
}

wf_tensor *apply_to_strings(ir_op op, wf_tensor *x, wf_tensor *y) {
    const ir_node *operands[] = {x->node, y->node};
    broadcast_together(&x, &y);
    if (op == IR_ADD) {
        return wf_string_join(OPERANDS(x, y), NULL);
    }
    operands[0] = ir_fixed_count(operands[0]) == 1 ? operands[0] : x->node;
    operands[1] = ir_fixed_count(operands[1]) == 1 ? operands[1] : y->node;
    const ir_node *equal = call_per_string(IR_ROUTINE_EQUAL_STRINGS, operands, &x->node->shape);
    return tensor_new(x->graph, op == IR_EQUAL ? equal : ir_unary(IR_NOT, equal));
}

const ir_node *check_strings(const ir_node *ok, const ir_node *strings, const char *cause,
                             const ir_node *result) {
    return ir_select(ir_check(ok, strings, cause, NULL), result,
                     ir_splat(ok->graph, result->dtype, &result->shape, 0));
}
