// Random sequences of assignments, which happen in place, leave what plain tensors compute.
// `variable_differential_test FIRST COUNT` tries other seeds.
#include <stdlib.h>
#include <string.h>

#include "tests/support/bodies.h"
#include "tests/support/stores.h"

enum {
    DEFAULT_SEEDS = 20,
    VARIABLES = 3,
    MOST_STATEMENTS = 4,
    MOST_DEPTH = 2,
    ITERATIONS = 2,
};

static const char *const names[VARIABLES] = {"a", "b", "c"};
static uint64_t first_seed;
static uint64_t seed_count = DEFAULT_SEEDS;

// Builds the same sequence from square int32 matrices that are variables, or that are not.
typedef struct sequence {
    uint64_t random;
    bool uses_variables;
    int64_t side;
    int depth;
    wf_tensor *values[VARIABLES];
} sequence;

static int choose(sequence *state, int count) {
    state->random = (state->random * 6364136223846793005U) + 1442695040888963407U;
    return (int)((state->random >> 33) % (uint64_t)count);
}

static wf_tensor *any_value(sequence *state) {
    return state->values[choose(state, VARIABLES)];
}

static wf_tensor *any_rows(sequence *state) {
    return wf_floormod(wf_gather(any_value(state), ints_of("1"), 0, NULL),
                       wf_scalar_int(graph, state->side));
}

static wf_tensor *any_term(sequence *state) {
    wf_tensor *x = any_value(state);
    switch (choose(state, 10)) {
    case 0:
        return wf_transpose(x, WF_ALL_AXES);
    case 1:
        return wf_reverse(x, WF_AXES(choose(state, 2)));
    case 2:
        return wf_matmul(x, any_value(state), NULL);
    case 3:
        return wf_add(
            x, wf_reduce_max(x, WF_AXES(choose(state, 2)), &(wf_reduce_options){.keepdims = true}));
    case 4:
        return wf_cumsum(x, choose(state, 2), NULL);
    case 5:
        return wf_gather(x, any_rows(state), 0, NULL);
    case 6:
        return wf_concat(WF_LIST(wf_index(x, "1:"), wf_index(any_value(state), ":1")), 0);
    default:
        return wf_identity(x);
    }
}

static void set(sequence *state, int target, wf_tensor *value) {
    if (state->uses_variables) {
        wf_assign(state->values[target], value);
    } else {
        state->values[target] = value;
    }
}

static void scatter(sequence *state, int target) {
    wf_tensor *rows = any_rows(state);
    wf_tensor *updates = any_term(state);
    wf_tensor **table = &state->values[target];
    if (state->uses_variables) {
        wf_scatter_add(*table, rows, updates);
    } else {
        *table = wf_tensor_scatter_nd_add(*table, wf_expand_dims(rows, 1), updates, NULL);
    }
}

static void add_statements(sequence *state);

static wf_tensor *branch_body(UNUSED wf_graph *in, void *state) {
    add_statements(state);
    return ints_of("0");
}

static wf_tensor *map_body(UNUSED wf_tensor *element, void *state) {
    return branch_body(graph, state);
}

static void branch(sequence *state) {
    wf_tensor *is_taken = wf_less(wf_index(any_value(state), "0, 1"), ints_of("0"));
    if (state->uses_variables) {
        wf_cond(is_taken, branch_body, branch_body, state);
        return;
    }
    sequence taken = *state;
    add_statements(&taken);
    state->random = taken.random;
    add_statements(state);
    for (int i = 0; i < VARIABLES; i++) {
        state->values[i] = wf_where(is_taken, taken.values[i], state->values[i]);
    }
}

static void repeat(sequence *state) {
    if (state->uses_variables) {
        wf_map_fn(map_body, wf_zeros(graph, WF_INT32, WF_SIZES(ITERATIONS)),
                  &(wf_map_options){.context = state});
        return;
    }
    uint64_t random = state->random;
    for (int i = 0; i < ITERATIONS; i++) {
        state->random = random;
        add_statements(state);
    }
}

static void add_statement(sequence *state) {
    int target = choose(state, VARIABLES);
    int kind = choose(state, state->depth <= MOST_DEPTH ? 10 : 8);
    if (kind < 2) {
        scatter(state, target);
    } else if (kind < 8) {
        wf_tensor *first = any_term(state);
        wf_tensor *second = any_term(state);
        set(state, target, kind < 4 ? first : wf_subtract(first, second));
        if (kind == 2) {
            set(state, choose(state, VARIABLES), second);
        }
    } else {
        (kind == 8 ? branch : repeat)(state);
    }
}

static void add_statements(sequence *state) {
    state->depth++;
    for (int left = 1 + choose(state, MOST_STATEMENTS + 1 - state->depth); left > 0; left--) {
        add_statement(state);
    }
    state->depth--;
}

// The last output is a term of the final values, which a plain sequence also outputs.
static const wf_program *build(uint64_t seed, bool uses_variables) {
    static const int64_t sides[] = {3, 8, 37, 200};
    sequence state = {seed, uses_variables, sides[seed % (sizeof(sides) / sizeof(*sides))]};
    restart_graph();
    for (int i = 0; i < VARIABLES; i++) {
        wf_array start = {0};
        assert_int_equal(
            wf_array_allocate(&start, WF_INT32, WF_SHAPE(state.side, state.side), NULL), WF_OK);
        for (int64_t j = 0; j < wf_array_count(&start); j++) {
            ((int32_t *)start.data)[j] = choose(&state, 2000) - 1000;
        }
        assert_int_equal(wf_store_set(store, names[i], &start, NULL), WF_OK);
        wf_tensor *value = wf_convert_to_tensor(graph, start);
        state.values[i] = uses_variables ? wf_variable(names[i], value, NULL) : value;
        wf_array_release(&start);
    }
    add_statements(&state);
    wf_output("term", any_term(&state));
    for (int i = 0; i < VARIABLES && !uses_variables; i++) {
        wf_output(names[i], state.values[i]);
    }
    return compiled(&(wf_compile_options){.unoptimized = !uses_variables});
}

static void check_seed(uint64_t seed) {
    wf_array expected[1 + VARIABLES] = {0};
    wf_array actual[1 + VARIABLES] = {0};
    run_on_store(build(seed, false), NULL, expected);
    run_on_store(build(seed, true), NULL, actual);
    for (int i = 0; i <= VARIABLES; i++) {
        assert_true(i == 0 || wf_store_get(store, names[i - 1], &actual[i], NULL) == WF_OK);
        size_t bytes = (size_t)wf_array_count(&expected[i]) * sizeof(int32_t);
        if (memcmp(actual[i].data, expected[i].data, bytes) != 0) {
            fail_msg("with seed %llu, result %d differs", (unsigned long long)seed, i);
        }
        wf_array_release(&expected[i]);
        wf_array_release(&actual[i]);
    }
}

static void updates_in_place_agree_with_plain_tensors(void **state) {
    for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed++) {
        check_seed(seed);
        free_store(state);
        start_store(state);
    }
}

int main(int argument_count, char **arguments) {
    if (argument_count == 3) {
        first_seed = strtoull(arguments[1], NULL, 10);
        seed_count = strtoull(arguments[2], NULL, 10);
    }
    const struct CMUnitTest tests[] = {STORE_TEST(updates_in_place_agree_with_plain_tensors)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
