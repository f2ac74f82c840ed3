// Declaring and listing variables, and taking them through loops.
#include "frontend/variables.h"

#include "ir/build.h"
#include "ir/loops.h"

void set_variable(wf_tensor *variable, const ir_node *value) {
    variable->node = value;
    variable->variable->value = value;
}

// Loops -----------------------------------------------------------------------------------------

static const ir_node *repack(ir_op op, const wf_tensor *variable, const ir_node *value) {
    return ir_dtype_is(variable->node->dtype, IR_COMPLEX) ? ir_unary(op, value) : value;
}

static void carry_variable(variable_frame *frame, wf_tensor *variable) {
    ir_graph *graph = variable->graph->ir;
    ir_scope *scope = graph->scope;
    carried_variable entry = {variable->node};
    graph->scope = frame->loop->scope->outer;
    entry.carried = ir_carried(frame->loop, repack(IR_UNPACK_COMPLEX, variable, entry.before));
    graph->scope = frame->loop->scope;
    entry.first = repack(IR_PACK_COMPLEX, variable, entry.carried);
    graph->scope = scope;
    set_variable(variable, entry.first);
    IR_PUSH(graph->context, &frame->variables, entry);
}

void carry_variables(wf_graph *graph, const ir_node *loop) {
    variable_frame *frame = IR_NEW(graph->ir->context, variable_frame);
    *frame = (variable_frame){graph->frame, loop};
    graph->frame = frame;
    for (size_t i = 0; i < graph->variables.count; i++) {
        carry_variable(frame, graph->variables.items[i]);
    }
}

const variable_frame *send_variables(wf_graph *graph) {
    for (size_t i = 0; i < graph->frame->variables.count; i++) {
        const wf_tensor *variable = graph->variables.items[i];
        carried_variable *entry = &graph->frame->variables.items[i];
        if (variable->node != entry->first) {
            entry->next =
                ir_next(entry->carried, repack(IR_UNPACK_COMPLEX, variable, variable->node));
        }
    }
    return graph->frame;
}

void receive_variables(wf_graph *graph, const ir_node *end) {
    for (size_t i = 0; i < graph->frame->variables.count; i++) {
        wf_tensor *variable = graph->variables.items[i];
        const carried_variable *entry = &graph->frame->variables.items[i];
        if (entry->next == NULL) {
            set_variable(variable, entry->before);
            continue;
        }
        const ir_node *last = repack(IR_PACK_COMPLEX, variable, ir_result(end, entry->next));
        set_variable(variable, last);
    }
    graph->frame = graph->frame->outer;
}

// The depth of loops limits the recursion.
const ir_node *value_before_assignment(const ir_node *node) {
    if (node->op == IR_ASSIGNED) {
        return node->operands[0];
    }
    if (node->op != IR_RESULT || node->operands[1]->op != IR_NEXT) {
        return NULL;
    }
    const ir_node *carried = node->operands[1]->operands[0];
    const ir_node *value = node->operands[1]->operands[1];
    if (carried->op != IR_CARRIED || ir_changes_length(carried)) {
        return NULL;
    }
    while (value != NULL && value != carried) {
        bool repacks = value->op == IR_PACK_COMPLEX || value->op == IR_UNPACK_COMPLEX;
        value = repacks ? value->operands[0] : value_before_assignment(value);
    }
    return value != NULL ? carried->operands[0] : NULL;
}

bool carries_a_variable_in(const wf_graph *graph, const ir_node *node) {
    const variable_frame *frame = node->op == IR_CARRIED ? graph->frame : NULL;
    while (frame != NULL && frame->loop->scope != node->scope) {
        frame = frame->outer;
    }
    bool carries = false;
    for (size_t i = 0; frame != NULL && i < frame->variables.count && !carries; i++) {
        carries = frame->variables.items[i].carried == node;
    }
    return carries;
}

// For a variable that is declared in a body. The depth of loops limits the recursion.
static void carry_into(variable_frame *frame, wf_tensor *variable) {
    if (frame != NULL) {
        carry_into(frame->outer, variable);
        carry_variable(frame, variable);
    }
}

// Declaring -------------------------------------------------------------------------------------

void adopt_variables(wf_graph *graph) {
    while (graph->variables.count < graph->ir->variables.count) {
        ir_variable *variable = graph->ir->variables.items[graph->variables.count];
        wf_tensor *tensor = tensor_new(graph, variable->value);
        tensor->body = NULL;
        tensor->variable = variable;
        IR_PUSH(graph->ir->context, &graph->variables, tensor);
        carry_into(graph->frame, tensor);
    }
}

wf_tensor *wf_variable(const char *name, wf_tensor *initial_value,
                       const wf_variable_options *options) {
    BEGIN_OP(initial_value);
    wf_graph *graph = initial_value->graph;
    const ir_node *initial = initial_value->node;
    bool is_trainable = ir_dtype_is(initial->dtype, IR_FLOAT | IR_COMPLEX) &&
                        (options == NULL || !options->untrainable);
    ir_node draft = {IR_VARIABLE, 1, &initial, .exclusive = is_trainable,
                     .text = take_name(graph, name)};
    ir_scope *scope = graph->ir->scope;
    graph->ir->scope = NULL;
    ir_add_node(graph->ir, &draft);
    graph->ir->scope = scope;
    adopt_variables(graph);
    return graph->variables.items[graph->variables.count - 1];
}

static wf_list list_variables(const wf_graph *graph, bool only_trainable) {
    IR_ARRAY(wf_tensor *) list = {0};
    for (size_t i = 0; i < graph->variables.count; i++) {
        if (!only_trainable || graph->variables.items[i]->variable->node->exclusive) {
            IR_PUSH(graph->ir->context, &list, graph->variables.items[i]);
        }
    }
    return (wf_list){list.count, list.items};
}

wf_list wf_variables(wf_graph *graph) {
    BEGIN_OP_RETURNING(call_failure_list(&call), graph, NO_OPERANDS);
    return list_variables(graph, false);
}

wf_list wf_trainable_variables(wf_graph *graph) {
    BEGIN_OP_RETURNING(call_failure_list(&call), graph, NO_OPERANDS);
    return list_variables(graph, true);
}

wf_tensor *wf_find_variable(const wf_graph *graph, const char *name) {
    const ir_variable *found =
        graph == NULL || name == NULL ? NULL : ir_find_variable(graph->ir, name);
    // A failure may have left it without a tensor.
    return found != NULL && found->position < graph->variables.count
               ? graph->variables.items[found->position]
               : NULL;
}

const char *wf_variable_name(const wf_tensor *variable) {
    return variable == NULL || variable->variable == NULL ? NULL : variable->variable->node->text;
}
