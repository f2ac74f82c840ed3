// Variables, which are updated in place. A variable is named for its type, so steps on values of
// one type meet in it.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/differential/structured.h"

enum {
    SEQUENCE_VARIABLES = 3,
    MOST_STATEMENTS = 3,
    MOST_SEQUENCE_DEPTH = 2,
    ITERATIONS = 2,
};

// Declaring -------------------------------------------------------------------------------------

// Gives a starting value to each variable that has none, optimisers' slots included.
static void fill_store(const generator *g) {
    random_program *program = g->program;
    program->store = program->store != NULL ? program->store : wf_store_new();
    wf_list variables = wf_variables(program->graph);
    for (size_t i = wf_store_count(program->store); i < variables.count; i++) {
        const wf_tensor *variable = variables.items[i];
        wf_dtype part = ir_dtype_part(wf_tensor_dtype(variable));
        wf_array start = {0};
        if (wf_array_allocate(&start, wf_tensor_dtype(variable), wf_tensor_shape(variable), NULL) !=
            WF_OK) {
            abort();
        }
        uint64_t noise = i;
        for (int64_t j = wf_array_count(&start) * (part == start.dtype ? 1 : 2); j-- > 0;) {
            int64_t number = noise_below(&noise, part == WF_BOOL ? 2 : SMALL + 1);
            ir_bits_store(part, start.data, j, ir_bits_from_double(part, (double)number));
        }
        wf_store_set(program->store, wf_variable_name(variable), &start, NULL);
        wf_array_release(&start);
    }
}

static wf_tensor *variable_of(const generator *g, const char *kind, int64_t number, value like) {
    char name[TEXT_BYTES];
    char *end =
        name + sprintf(name, "%s%lld_%s", kind, (long long)number, wf_dtype_name(dtype_of(like)));
    for (int axis = 0; axis < like.shape.rank; axis++) {
        end += sprintf(end, "_%lld", (long long)like.shape.sizes[axis]);
    }
    wf_graph *graph = g->program->graph;
    wf_tensor *variable = wf_find_variable(graph, name);
    if (variable == NULL) {
        variable =
            wf_variable(name, wf_zeros(graph, dtype_of(like), fixed_sizes(like.shape)), NULL);
        fill_store(g);
    }
    return variable;
}

// The plain form of a body would make the assignments of branches that are not taken.
static wf_tensor *any_variable(generator *g, const char *kind, value like) {
    g->program->lacks_plain_form |= g->body_depth > 0;
    return variable_of(g, kind, chance(g, 25), like);
}

static value value_of(wf_tensor *variable, value like) {
    return (value){wf_read(variable), like.shape, INFINITY};
}

// Single assignments ----------------------------------------------------------------------------

static value assign_step(generator *g, value x) {
    static wf_tensor *(*const functions[])(wf_tensor *, wf_tensor *) = {wf_assign, wf_assign_add,
                                                                        wf_assign_sub};
    x = limited(x, SMALL);
    wf_tensor *variable = any_variable(g, "v", x);
    value before = value_of(variable, x);
    wf_tensor *source = x.tensor;
    if (can_nest(g, x) && chance(g, 40)) {
        body b = new_body(g, 1);
        enter_body(&b);
        source = shaped_like(g, inner_steps(g, before, x), x);
        leave_body(&b);
    }
    functions[below(g, dtype_of(x) == WF_BOOL ? 1 : IR_COUNT(functions))](variable, source);
    value results[] = {value_of(variable, x), before, x};
    return PICK(g, results);
}

static value scatter_step(generator *g, value x) {
    static wf_tensor *(*const functions[])(wf_tensor *, wf_tensor *, wf_tensor *) = {
        wf_scatter_update, wf_scatter_add, wf_scatter_sub, wf_scatter_min, wf_scatter_max};
    x = limited(as_real(x), SMALL);
    int64_t count = x.shape.sizes[0];
    bool is_bad = plants_fault(g) && count > 0;
    value table = x;
    table.shape.sizes[0] = chance(g, 50) ? any_size(g, count * room_for(g, x.shape)) : count;
    table.shape.sizes[0] += table.shape.sizes[0] == 0 && count > 0 && !is_bad;
    int64_t rows = table.shape.sizes[0];
    wf_tensor *indices = integers_below(g, vector_shape(count), rows > 0 ? rows : 1);
    if (is_bad) {
        ((int64_t *)latest_input(g)->data)[below(g, count)] = rows;
    }
    wf_tensor *variable = any_variable(g, "v", table);
    wf_tensor *old_rows = wf_gather(variable, indices, 0, NULL);
    PICK(g, functions)(variable, indices, x.tensor);
    if (is_bad && g->body_depth == 0 && count_of(x.shape) > 0) {
        g->program->fault = FAULT_CERTAIN;
    }
    value results[] = {x, {old_rows, x.shape, INFINITY}, value_of(variable, table)};
    return PICK(g, results);
}

// With these settings an optimiser's arithmetic is elementwise, on a gradient that is exact.
static value optimizer_step(generator *g, value x) {
    x = limited(converted(x, WF_FLOAT32), SMALL);
    wf_graph *graph = g->program->graph;
    wf_tensor *variable = any_variable(g, "trained", x);
    wf_tensor *read = variable;
    if (x.shape.rank > 0 && x.shape.sizes[0] > 0 && chance(g, 50)) {
        read = wf_gather(
            variable, integers_below(g, vector_shape(x.shape.sizes[0]), x.shape.sizes[0]), 0, NULL);
    }
    wf_tensor *loss = wf_multiply(read, wf_stop_gradient(x.tensor));
    wf_tensor *half = wf_scalar(graph, 0.5);
    bool is_lazy = chance(g, 50);
    if (chance(g, 30)) {
        wf_tensor *zero = wf_scalar(graph, 0);
        wf_adam_minimize(loss, half,
                         &(wf_adam_options){WF_LIST(variable), zero, zero, half, is_lazy});
    } else {
        wf_sgd_options options = {WF_LIST(variable), chance(g, 50) ? half : NULL, .lazy = is_lazy};
        options.nesterov = chance(g, 50) && options.momentum != NULL;
        wf_sgd_minimize(loss, half, &options);
    }
    fill_store(g);
    return chance(g, 50) ? value_of(variable, x) : x;
}

// Sequences of assignments ----------------------------------------------------------------------

// Square int32 matrices: variables, or in the plain form tensors, which are assigned at the end.
typedef struct sequence {
    generator *g;
    int64_t side;
    int depth;
    wf_tensor *values[SEQUENCE_VARIABLES];
} sequence;

static wf_tensor *any_matrix(const sequence *state) {
    return PICK(state->g, state->values);
}

static wf_tensor *any_rows(const sequence *state) {
    return wf_floormod(wf_index(any_matrix(state), "1"), int32_constant(state->g, state->side));
}

static wf_tensor *any_term(const sequence *state) {
    wf_tensor *x = any_matrix(state);
    int axis = (int)below(state->g, 2);
    switch (below(state->g, 10)) {
    case 3:
        return wf_transpose(x, WF_ALL_AXES);
    case 4:
        return wf_reverse(x, WF_AXES(axis));
    case 5:
        return wf_matmul(x, any_matrix(state), NULL);
    case 6:
        return wf_add(x, wf_reduce_max(x, WF_AXES(axis), WF_KEEPDIMS));
    case 7:
        return wf_cumsum(x, axis, NULL);
    case 8:
        return wf_gather(x, any_rows(state), 0, NULL);
    case 9:
        return wf_concat(WF_LIST(wf_index(x, "1:"), wf_index(any_matrix(state), ":1")), 0);
    default:
        return wf_identity(x);
    }
}

static void set_any(sequence *state, wf_tensor *next) {
    wf_tensor **target = &PICK(state->g, state->values);
    if (state->g->is_plain) {
        *target = next;
    } else {
        wf_assign(*target, next);
    }
}

static void scatter_into_any(sequence *state, wf_tensor *updates) {
    wf_tensor *rows = any_rows(state);
    wf_tensor **target = &PICK(state->g, state->values);
    if (state->g->is_plain) {
        *target = wf_tensor_scatter_nd_add(*target, wf_expand_dims(rows, 1), updates, NULL);
    } else {
        wf_scatter_add(*target, rows, updates);
    }
}

static void add_statements(sequence *state);

static wf_tensor *branch_body(__attribute__((unused)) wf_graph *graph, void *context) {
    sequence *state = context;
    add_statements(state);
    return int32_constant(state->g, 0);
}

static wf_tensor *map_body(__attribute__((unused)) wf_tensor *element, void *state) {
    return branch_body(NULL, state);
}

static void branch(sequence *state) {
    wf_tensor *is_taken = wf_less(wf_index(any_matrix(state), "0, 1"), int32_constant(state->g, 2));
    if (!state->g->is_plain) {
        wf_cond(is_taken, branch_body, branch_body, state);
        return;
    }
    sequence taken = *state;
    add_statements(&taken);
    add_statements(state);
    for (int i = 0; i < SEQUENCE_VARIABLES; i++) {
        state->values[i] = wf_where(is_taken, taken.values[i], state->values[i]);
    }
}

static void repeat(sequence *state) {
    generator *g = state->g;
    if (!g->is_plain) {
        wf_map_fn(map_body, wf_zeros(g->program->graph, WF_INT32, WF_SIZES(ITERATIONS)),
                  &(wf_map_options){state});
        return;
    }
    cursor start = g->choices.at;
    for (int i = 0; i < ITERATIONS; i++) {
        g->choices.at = start;
        add_statements(state);
    }
}

static void add_statement(sequence *state) {
    int64_t kind = below(state->g, state->depth <= MOST_SEQUENCE_DEPTH ? 10 : 8);
    if (kind >= 8) {
        (kind == 8 ? branch : repeat)(state);
        return;
    }
    wf_tensor *first = any_term(state);
    wf_tensor *second = any_term(state);
    if (kind >= 6) {
        scatter_into_any(state, first);
        return;
    }
    set_any(state, kind < 2 ? first : wf_subtract(first, second));
    if (kind == 1) {
        set_any(state, second);
    }
}

static void add_statements(sequence *state) {
    state->depth++;
    for (int64_t left = 1 + below(state->g, MOST_STATEMENTS + 1 - state->depth); left > 0; left--) {
        add_statement(state);
    }
    state->depth--;
}

static value sequence_step(generator *g, value x) {
    static const int64_t sides[] = {3, 8, 37, 130};
    sequence state = {g, PICK(g, sides)};
    value like = {int32_constant(g, 0), WF_SHAPE(state.side, state.side)};
    wf_tensor *variables[SEQUENCE_VARIABLES];
    for (int i = 0; i < SEQUENCE_VARIABLES; i++) {
        variables[i] = variable_of(g, "v", i, like);
        state.values[i] = g->is_plain ? wf_read(variables[i]) : variables[i];
    }
    g->program->has_plain_form = true;
    if (chance(g, 30)) {
        set_any(&state, wf_add(any_matrix(&state), digest(g, x, FACTOR)));
    }
    add_statements(&state);
    for (int i = 0; i < SEQUENCE_VARIABLES && g->is_plain; i++) {
        wf_assign(variables[i], state.values[i]);
    }
    return with_tensor(like, any_term(&state));
}

static bool is_outside_bodies(const generator *g, value x) {
    return is_dense(g, x) && g->body_depth == 0;
}

static const step steps[] = {
    {assign_step, is_dense},    {scatter_step, can_grow}, {sequence_step, is_outside_bodies},
    {optimizer_step, is_dense}, {assign_step, is_dense},  {sequence_step, is_outside_bodies},
};

DEFINE_FAMILY(variables, steps);
