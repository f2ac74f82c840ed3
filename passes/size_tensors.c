#include "passes/size_tensors.h"

#include <string.h>

#include "ir/axes.h"
#include "ir/build.h"

bool uses_demoted(const size_tensors *state, const ir_size *size) {
    for (size_t i = 0; i < size->leaf_count; i++) {
        if (state->is_demoted[ir_symbol_definition(state->graph, size->leaves[i])->id]) {
            return true;
        }
    }
    return false;
}

// Sizes as tensors ------------------------------------------------------------------------------

static ir_shape shape_of_tensors(const size_tensors *state) {
    return (ir_shape){state->count != NULL, {state->count}};
}

static const ir_node *equals(const ir_node *x, double value) {
    return ir_binary(IR_EQUAL, x, ir_splat_like(x, value));
}

static const ir_node *tensor_of_atom(size_tensors *state, const ir_atom *atom) {
    if (atom->kind == IR_ATOM_SYMBOL) {
        const ir_node *value = ir_symbol_definition(state->graph, atom)->operands[0];
        return ir_cast(ir_rewritten(state->rewriter, value), WF_INT64);
    }
    const ir_node *left = tensor_of(state, atom->left);
    const ir_node *right = tensor_of(state, atom->right);
    switch (atom->kind) {
    case IR_ATOM_FLOOR_DIVIDE:
        return ir_binary(IR_FLOOR_DIVIDE, left, right);
    case IR_ATOM_BROADCAST:
        return ir_select(equals(left, 1), right, left);
    default:
        return ir_binary(atom->kind == IR_ATOM_MINIMUM ? IR_MINIMUM : IR_MAXIMUM, left, right);
    }
}

static const ir_node *join(ir_op op, const ir_node *so_far, const ir_node *next) {
    return so_far == NULL ? next : ir_binary(op, so_far, next);
}

static const ir_node *tensor_of_terms(size_tensors *state, const ir_size *size) {
    const ir_node *sum = NULL;
    for (size_t i = 0; i < size->term_count; i++) {
        const ir_term *term = &size->terms[i];
        const ir_node *product = NULL;
        if (term->coefficient != 1 || term->factor_count == 0) {
            product = tensor_of(state, ir_size_constant(size->context, term->coefficient));
        }
        for (size_t j = 0; j < term->factor_count; j++) {
            product = join(IR_MULTIPLY, product, tensor_of(state, term->factors[j]->size));
        }
        sum = join(IR_ADD, sum, product);
    }
    return sum;
}

const ir_node *tensor_of(size_tensors *state, const ir_size *size) {
    ir_graph *graph = state->rewriter->graph;
    if (!uses_demoted(state, size)) {
        ir_shape shape = shape_of_tensors(state);
        return ir_broadcast(ir_size_scalar(graph, WF_INT64, size), &shape);
    }
    const void *key[] = {size, graph->scope};
    const ir_node *tensor = ir_map_get(&state->tensors, (const void *)key, sizeof(key));
    if (tensor == NULL) {
        const ir_atom *atom = ir_size_atom(size);
        tensor = atom != NULL ? tensor_of_atom(state, atom) : tensor_of_terms(state, size);
        ir_map_put(graph->context, &state->tensors, (const void *)key, sizeof(key), tensor);
    }
    return tensor;
}

// Causes ----------------------------------------------------------------------------------------

typedef struct message {
    ir_text cause;
    IR_ARRAY(const ir_size *) values;
} message;

// Copies the cause up to its next hole, and returns what follows that, or NULL if there is none.
static const char *copy_to_hole(message *result, const char *cause) {
    const char *hole = strstr(cause, "{}");
    ir_write(&result->cause, "%.*s", (int)(hole == NULL ? strlen(cause) : (size_t)(hole - cause)),
             cause);
    return hole == NULL ? NULL : hole + strlen("{}");
}

// Appends a cause, with "?" for each value that is no longer a size.
static void write_cause(const size_tensors *state, message *result, const char *cause,
                        const ir_size *const *values, size_t count) {
    for (size_t i = 0; i < count && cause != NULL; i++) {
        cause = copy_to_hole(result, cause);
        if (cause != NULL && uses_demoted(state, values[i])) {
            ir_write(&result->cause, "?");
        } else if (cause != NULL) {
            ir_write(&result->cause, "{}");
            IR_PUSH(state->graph->context, &result->values, values[i]);
        }
    }
    ir_write(&result->cause, "%s", cause == NULL ? "" : cause);
}

// A check shows its position, one tensor and then sizes. So the first demoted value is the tensor,
// and any size before that is shown by name. Returns the value for the tensor.
static const ir_size *write_check_cause(const size_tensors *state, message *result,
                                        const ir_condition *condition) {
    const ir_size *const *values = condition->values;
    size_t count = condition->value_count;
    size_t shown = 0;
    while (shown < count && !uses_demoted(state, values[shown])) {
        shown++;
    }
    ir_write(&result->cause, "{_}%s", shown == count ? "{_}" : "");
    if (shown == count) {
        write_cause(state, result, condition->cause, values, count);
        return uses_demoted(state, condition->left) ? condition->left : condition->right;
    }
    const char *rest = condition->cause;
    for (size_t i = 0; i <= shown && rest != NULL; i++) {
        rest = copy_to_hole(result, rest);
        if (rest != NULL) {
            ir_write(&result->cause, "%s", i == shown ? "{}" : ir_size_text(values[i]));
        }
    }
    write_cause(state, result, rest, values + shown + 1, count - shown - 1);
    return values[shown];
}

ir_condition without_demoted_values(const size_tensors *state, ir_condition condition) {
    message text = {{state->graph->context}};
    write_cause(state, &text, condition.cause, condition.values, condition.value_count);
    condition.cause = ir_text_string(&text.cause);
    condition.values = text.values.items;
    condition.value_count = text.values.count;
    return condition;
}

// Checks ----------------------------------------------------------------------------------------

static const ir_node *add_check(ir_node draft, const message *text) {
    draft.text = ir_text_string(&text->cause);
    draft.sizes = text->values.items;
    draft.size_count = text->values.count;
    return ir_add_node(draft.operands[0]->graph, &draft);
}

const ir_node *after_checking(size_tensors *state, const ir_condition *condition) {
    ir_context *context = state->graph->context;
    context->origin = condition->origin;
    const ir_node *left = tensor_of(state, condition->left);
    const ir_node *right = tensor_of(state, condition->right);
    const ir_node *holds = ir_binary(
        condition->relation == IR_RELATION_AT_MOST ? IR_LESS_EQUAL : IR_EQUAL, left, right);
    if (condition->relation == IR_RELATION_BROADCASTS) {
        holds = ir_binary(IR_OR, holds, equals(left, 1));
    }
    message text = {{context}};
    const ir_node *operands[] = {holds,
                                 tensor_of(state, write_check_cause(state, &text, condition))};
    return ir_binary(IR_EQUAL,
                     add_check((ir_node){IR_CHECK, 2, operands, .axis = holds->shape.rank}, &text),
                     operands[1]);
}

// Nodes -----------------------------------------------------------------------------------------

const ir_node *demote_check(const size_tensors *state, ir_node draft) {
    // The first two holes are for the position and the value.
    const char *rest = draft.text;
    message text = {{state->graph->context}};
    for (int i = 0; i < 2 && rest != NULL; i++) {
        rest = copy_to_hole(&text, rest);
        ir_write(&text.cause, "%s", rest == NULL ? "" : "{}");
    }
    write_cause(state, &text, rest, draft.sizes, draft.size_count);
    return add_check(draft, &text);
}

const ir_node *demote_elements(size_tensors *state, const ir_node *old) {
    ir_context *context = state->graph->context;
    const ir_node **pieces = IR_NEW_ARRAY(context, const ir_node *, old->size_count);
    ir_shape front = shape_of_tensors(state);
    for (size_t i = 0; i < old->size_count; i++) {
        pieces[i] = ir_cast(tensor_of(state, old->sizes[i]), old->dtype);
        pieces[i] = old->size_count == 1 ? pieces[i] : ir_insert_axis(pieces[i], front.rank);
    }
    ir_shape shape = join_shapes(&front, front.rank, &old->shape, 0);
    return ir_reshape(
        old->size_count == 1 ? pieces[0] : ir_concat(pieces, old->size_count, front.rank), &shape);
}
