#include "frontend/graphdef/loop_pattern.h"

#include <string.h>

#include "frontend/builder.h"
#include "ir/build.h"

enum {
    // Of a sum, and of a conjunction. TensorFlow's own loops need one level.
    MAX_DEPTH = 4
};

typedef struct finder {
    wf_graph *graph;
    ir_context *context;
    graphdef_values initial;
    bool has_lists;
    loop_pattern pattern;
} finder;

// A tensor in one of the functions, followed back through identities.
typedef struct place {
    const graphdef_plan *plan;
    graphdef_reference at;
} place;

static place input_of(const graphdef_plan *plan, const graphdef_entry *entry, size_t input) {
    return (place){plan, graphdef_source(plan, entry->proto->input[input])};
}

static place operand_of(place tensor, size_t input) {
    return input_of(tensor.plan, tensor.at.entry, input);
}

static bool is_result_of(place tensor, const char *op, size_t operand_count) {
    const Pb__Node *proto = tensor.at.entry->proto;
    bool matches = tensor.at.cut == NULL && !tensor.at.is_control && tensor.at.port == 0 &&
                   strcmp(proto->op, op) == 0 && proto->n_input >= operand_count;
    for (size_t i = 0; matches && i < operand_count; i++) {
        matches = proto->input[i][0] != '^';
    }
    return matches;
}

static bool is_variable(place tensor, size_t variable) {
    return tensor.at.cut != NULL && tensor.at.cut->argument == variable;
}

static bool is_used_as(const finder *state, place tensor, unsigned kind) {
    return tensor.at.cut != NULL && state->pattern.uses[tensor.at.cut->argument].kind == kind;
}

// Integers ----------------------------------------------------------------------------------------

// The value's node if it is an int32 or int64 scalar, or else NULL.
static const ir_node *as_integer(graphdef_value value) {
    const ir_node *node = value.kind == GRAPHDEF_TENSOR ? value.tensor->node : NULL;
    bool fits = node != NULL && node->shape.rank == 0 &&
                (node->dtype == WF_INT32 || node->dtype == WF_INT64);
    return fits ? node : NULL;
}

// The same for a constant or a captured variable.
static const ir_node *invariant_integer(const finder *state, place tensor) {
    if (is_used_as(state, tensor, USE_CAPTURED)) {
        return as_integer(state->initial.items[tensor.at.cut->argument]);
    }
    const Pb__Tensor *proto =
        is_result_of(tensor, "Const", 0) ? graphdef_constant_value(tensor.at.entry->proto) : NULL;
    if (proto == NULL || proto->type == GRAPHDEF_STRING) {
        return NULL;
    }
    const ir_origin *origin = state->context->origin;
    graphdef_blame(state->context, tensor.at.entry->proto);
    graphdef_value value = {.tensor = graphdef_constant(state->graph, proto)};
    state->context->origin = origin;
    return as_integer(value);
}

// Only constants of 32 bits count, so that no arithmetic on them overflows.
static bool is_small_constant(const ir_node *integer, int64_t *value) {
    const ir_size *const *known = integer == NULL ? NULL : ir_known_elements(integer);
    return known != NULL && ir_size_is_constant(known[0], value) && *value >= INT32_MIN &&
           *value <= INT32_MAX;
}

// NULL if it had better stay a tensor: a size that differs between the elements of a map keeps them
// from running together, which only lists are worth.
static const ir_size *as_size(const finder *state, const ir_node *integer) {
    int64_t value = 0;
    if (integer == NULL || (ir_is_splat(integer, NULL) && !is_small_constant(integer, &value))) {
        return NULL;
    }
    bool is_free = ir_known_elements(integer) != NULL || integer->scope == NULL;
    return is_free || state->has_lists ? ir_as_size(integer) : NULL;
}

// Takes the constant terms off a sum, and returns what remains.
static place split_offset(const finder *state, place sum, int64_t *offset) {
    *offset = 0;
    for (int depth = 0; depth < MAX_DEPTH; depth++) {
        bool adds = is_result_of(sum, "AddV2", 2) || is_result_of(sum, "Add", 2);
        int64_t term = 0;
        if ((adds || is_result_of(sum, "Sub", 2)) &&
            is_small_constant(invariant_integer(state, operand_of(sum, 1)), &term)) {
            *offset += adds ? term : -term;
            sum = operand_of(sum, 0);
        } else if (adds && is_small_constant(invariant_integer(state, operand_of(sum, 0)), &term)) {
            *offset += term;
            sum = operand_of(sum, 1);
        } else {
            break;
        }
    }
    return sum;
}

// An integer that is `first` in the first iteration, and changes by `step` in each.
typedef struct progression {
    const ir_size *first; // NULL if the tensor is no such thing
    int64_t step;
} progression;

static progression as_progression(const finder *state, place tensor) {
    int64_t offset = 0;
    tensor = split_offset(state, tensor, &offset);
    const ir_node *start = invariant_integer(state, tensor);
    int64_t step = 0;
    if (is_used_as(state, tensor, USE_COUNTER)) {
        start = as_integer(state->initial.items[tensor.at.cut->argument]);
        step = state->pattern.uses[tensor.at.cut->argument].step;
    }
    const ir_size *first = as_size(state, start);
    return (progression){first == NULL ? NULL : ir_size_offset(first, offset), step};
}

// The number of iterations ------------------------------------------------------------------------

// How long a comparison stays true, or NULL if it isn't one whose sides approach each other.
static const ir_size *count_comparison(const finder *state, place test) {
    static const struct {
        const char *op;
        size_t lesser; // the operand
        bool allows_equal;
    } comparisons[] = {
        {"Less", 0}, {"LessEqual", 0, true}, {"Greater", 1}, {"GreaterEqual", 1, true}};
    for (size_t i = 0; i < IR_COUNT(comparisons); i++) {
        if (!is_result_of(test, comparisons[i].op, 2)) {
            continue;
        }
        progression low = as_progression(state, operand_of(test, comparisons[i].lesser));
        progression high = as_progression(state, operand_of(test, 1 - comparisons[i].lesser));
        if (low.first != NULL && high.first != NULL && low.step > high.step) {
            const ir_size *gap = ir_size_subtract(high.first, low.first);
            return steps_to_cover(ir_size_offset(gap, comparisons[i].allows_equal),
                                  ir_size_constant(state->context, low.step - high.step));
        }
    }
    return NULL;
}

// The same for a conjunction of comparisons, nested at most so deep.
static const ir_size *count_iterations(const finder *state, place test, int depth) {
    if (depth == 0 || !is_result_of(test, "LogicalAnd", 2)) {
        return count_comparison(state, test);
    }
    const ir_size *left = count_iterations(state, operand_of(test, 0), depth - 1);
    const ir_size *right = count_iterations(state, operand_of(test, 1), depth - 1);
    return left == NULL || right == NULL ? NULL : ir_size_minimum(left, right);
}

// Variables ---------------------------------------------------------------------------------------

static void find_counters(finder *state, const graphdef_plan *body) {
    for (size_t i = 0; i < state->initial.count; i++) {
        int64_t step = 0;
        if (state->pattern.uses[i].kind == USE_CARRIED &&
            as_integer(state->initial.items[i]) != NULL &&
            is_variable(split_offset(state, input_of(body, body->result, i), &step), i)) {
            state->pattern.uses[i] = (variable_use){USE_COUNTER, step};
        }
    }
}

// Whether a TensorListGetItem or a TensorListSetItem goes from one item to its neighbour.
static bool find_span(const finder *state, place access, list_span *span) {
    progression index = as_progression(state, operand_of(access, 1));
    *span = (list_span){index.first, state->pattern.count, index.step < 0};
    return index.first != NULL && (index.step == 1 || index.step == -1);
}

static void find_stacks(finder *state, const graphdef_plan *body) {
    for (size_t i = 0; i < state->initial.count; i++) {
        place next = input_of(body, body->result, i);
        list_span span;
        if (state->initial.items[i].kind == GRAPHDEF_LIST &&
            is_result_of(next, "TensorListSetItem", 3) && next.at.entry->use_count == 1 &&
            is_variable(operand_of(next, 0), i) && operand_of(next, 0).at.entry->use_count == 1 &&
            find_span(state, next, &span)) {
            state->pattern.uses[i] = (variable_use){USE_STACKED, .span = span};
        }
    }
}

static void find_reads(finder *state, const graphdef_plan *body) {
    for (size_t i = 0; i < body->order.count; i++) {
        place item = {body, {body->order.items[i]}};
        if (!is_result_of(item, "TensorListGetItem", 3) ||
            !is_used_as(state, operand_of(item, 0), USE_CAPTURED)) {
            continue;
        }
        list_read read = {operand_of(item, 0).at.cut->argument, item.at.entry->proto};
        graphdef_value list = state->initial.items[read.variable];
        if (list.kind == GRAPHDEF_LIST && list.list.state == LIST_FILLED &&
            find_span(state, item, &read.span)) {
            IR_PUSH(state->context, &state->pattern.reads, read);
        }
    }
}

loop_pattern find_loop_pattern(wf_graph *graph, const graphdef_plan *condition,
                               const graphdef_plan *body, graphdef_values initial) {
    finder state = {graph, graph->ir->context, initial};
    variable_use *uses = IR_NEW_ARRAY(state.context, variable_use, initial.count);
    state.pattern.uses = uses;
    for (size_t i = 0; i < initial.count; i++) {
        uses[i].kind = is_variable(input_of(body, body->result, i), i) ? USE_CAPTURED : USE_CARRIED;
        state.has_lists |= initial.items[i].kind == GRAPHDEF_LIST;
    }
    find_counters(&state, body);
    place test = input_of(condition, condition->result, 0);
    state.pattern.count =
        condition->result->is_guarded ? NULL : count_iterations(&state, test, MAX_DEPTH);
    if (state.pattern.count != NULL) {
        find_stacks(&state, body);
        find_reads(&state, body);
    }
    for (size_t i = 0; state.pattern.count == NULL && i < initial.count; i++) {
        uses[i].kind = uses[i].kind == USE_COUNTER ? USE_CARRIED : uses[i].kind;
    }
    return state.pattern;
}
