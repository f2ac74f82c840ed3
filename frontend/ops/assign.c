// Reading and assigning variables.
#include "frontend/ops/indices.h"
#include "frontend/variables.h"
#include "ir/build.h"

static void expect_variable(const wf_tensor *tensor) {
    if (tensor->variable == NULL) {
        FAIL_INVALID(tensor, "%s is not a variable: only a result of wf_variable() is",
                     type_of(tensor));
    }
}

wf_tensor *wf_read(wf_tensor *variable) {
    BEGIN_OP(variable);
    expect_variable(variable);
    wf_tensor *value = tensor_new(variable->graph, variable->node);
    // A gradient with respect to one read is that with respect to the variable.
    value->is_alias = false;
    return value;
}

void wf_begin_update(wf_graph *graph, const char *name) {
    BEGIN_OP_RETURNING(, graph, NO_OPERANDS);
    graph->update = take_name(graph, name);
}

// `what` names the operand, as in "the value".
static const ir_node *conform(wf_tensor *variable, wf_tensor *operand, const ir_shape *shape,
                              const char *what) {
    const char *name = wf_variable_name(variable);
    if (operand->weak.kind == WEAK_NONE && operand->node->dtype != variable->node->dtype) {
        FAIL_INVALID(variable, "the variable \"%s\" is %s, and cannot take %s", name,
                     type_of(variable), type_of(operand));
    }
    const ir_node *node = with_dtype(operand, variable->node->dtype)->node;
    return require_broadcast(node, shape, "cannot broadcast %s %T to %S", what, node, shape);
}

static const ir_node *whole_value(wf_tensor *variable, wf_tensor *value) {
    expect_variable(variable);
    return conform(variable, value, &variable->node->shape, "the value");
}

static wf_tensor *assign(wf_tensor *variable, const ir_node *value) {
    wf_graph *graph = variable->graph;
    const ir_node *operands[] = {variable->node, value};
    const char *update = graph->update != NULL ? graph->update : "update";
    set_variable(variable, ir_add_node(graph->ir, &(ir_node){IR_ASSIGNED, IR_COUNT(operands),
                                                             operands, .text = update}));
    return wf_read(variable);
}

wf_tensor *wf_assign(wf_tensor *variable, wf_tensor *value) {
    BEGIN_OP(variable, value);
    return assign(variable, whole_value(variable, value));
}

static wf_tensor *assign_combined(ir_op op, wf_tensor *variable, wf_tensor *value) {
    const ir_node *operand = whole_value(variable, value);
    expect_dtype(variable, IR_NUMBER);
    return assign(variable, ir_binary(op, variable->node, operand));
}

wf_tensor *wf_assign_add(wf_tensor *variable, wf_tensor *value) {
    BEGIN_OP(variable, value);
    return assign_combined(IR_ADD, variable, value);
}

wf_tensor *wf_assign_sub(wf_tensor *variable, wf_tensor *value) {
    BEGIN_OP(variable, value);
    return assign_combined(IR_SUBTRACT, variable, value);
}

// Scatters --------------------------------------------------------------------------------------

typedef struct scatter_kind {
    ir_combiner combiner;
    unsigned dtypes;
    bool negates;
} scatter_kind;

static wf_tensor *scatter(wf_tensor *variable, wf_tensor *indices, wf_tensor *updates,
                          scatter_kind kind) {
    expect_variable(variable);
    expect_dtype(variable, kind.dtypes);
    expect_rank_at_least(variable, 1, "the variable");
    const ir_node *table = variable->node;
    const ir_node *rows =
        check_in_range(index_operand(indices, "the indices"), table->shape.sizes[0], "index {}");
    int rank = rows->shape.rank;
    ir_shape shape = join_shapes(&rows->shape, rank, &table->shape, 1);
    const ir_node *values = merge_axes(conform(variable, updates, &shape, "the updates"), 0, rank);
    values = kind.negates ? ir_unary(IR_NEGATE, values) : values;
    return assign(variable, scatter_rows(table, merge_axes(rows, 0, rank), values, kind.combiner));
}

wf_tensor *wf_scatter_update(wf_tensor *variable, wf_tensor *indices, wf_tensor *updates) {
    BEGIN_OP(variable, indices, updates);
    return scatter(variable, indices, updates, (scatter_kind){IR_COMBINE_LAST, IR_ANY_DTYPE});
}

wf_tensor *wf_scatter_add(wf_tensor *variable, wf_tensor *indices, wf_tensor *updates) {
    BEGIN_OP(variable, indices, updates);
    return scatter(variable, indices, updates, (scatter_kind){IR_COMBINE_SUM, IR_NUMBER});
}

wf_tensor *wf_scatter_sub(wf_tensor *variable, wf_tensor *indices, wf_tensor *updates) {
    BEGIN_OP(variable, indices, updates);
    return scatter(variable, indices, updates,
                   (scatter_kind){IR_COMBINE_SUM, IR_NUMBER, .negates = true});
}

wf_tensor *wf_scatter_min(wf_tensor *variable, wf_tensor *indices, wf_tensor *updates) {
    BEGIN_OP(variable, indices, updates);
    return scatter(variable, indices, updates, (scatter_kind){IR_COMBINE_MINIMUM, IR_REAL});
}

wf_tensor *wf_scatter_max(wf_tensor *variable, wf_tensor *indices, wf_tensor *updates) {
    BEGIN_OP(variable, indices, updates);
    return scatter(variable, indices, updates, (scatter_kind){IR_COMBINE_MAXIMUM, IR_REAL});
}
