#include "tests/differential/program.h"

#include "frontend/graph.h"
#include "tests/differential/families.h"

enum {
    // Few steps are left out by chance, but the shrinker can leave out any.
    STEP_ODDS = 1000,
    MOST_STEPS = MAX_VALUES / 4,
    AFFORDABLE_NODES = 64,
    UNLIMITED_ODDS = 10,
    FOLDED_ELEMENTS = 8,
    MOST_CHOSEN_OUTPUTS = 3,
};

// Most steps continue from the one before, so that little of the graph is dead.
value take_steps(generator *g, value first, int64_t count) {
    int64_t start = g->value_count;
    g->values[g->value_count++] = first;
    for (int64_t i = 0; i < count; i++) {
        cursor outer = enter_step(&g->choices);
        value next = g->values[g->value_count - 1];
        if (choose(&g->choices, STEP_ODDS, CHOICE_STEP) > 0 &&
            g->program->input_count < RANDOM_MAX_INPUTS / 2 &&
            wf_graph_status(g->program->graph, NULL) == WF_OK) {
            int64_t back = below(g, g->value_count - start);
            next = take_step(g, g->values[g->value_count - 1 - (chance(g, 20) ? back : 0)]);
        }
        g->values[g->value_count++] = next;
        g->choices.at = outer;
    }
    return g->values[g->value_count - 1];
}

static value first_input(generator *g) {
    cursor outer = enter_step(&g->choices);
    wf_dtype dtype = any_dtype(g);
    wf_shape shape = {0};
    for (int64_t rank = 1 + below(g, 3); rank > 0; rank--) {
        int64_t size = any_size(g, room_for(g, shape));
        shape = with_axis(shape, (int)below(g, shape.rank + 1), size);
    }
    value first = perhaps_constant(g, new_input(g, dtype, shape));
    g->choices.at = outer;
    return first;
}

// Returns how many steps it took.
static int64_t build(generator *g, int64_t most_steps) {
    static const int symbolic_percents[] = {0, 0, 0, 30, 100, 100};
    static const int constant_percents[] = {0, 0, 0, 0, 10, 10, 30, 100};
    static const int64_t element_limits[] = {1 << 8,  1 << 10, 1 << 10,     1 << 12,
                                             1 << 14, 1 << 16, MAX_ELEMENTS};
    // Compiling takes most of the time, and a short program is as likely to be wrong for its cost.
    static const int64_t step_counts[] = {1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2,
                                          2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 6};
    g->symbolic_percent = PICK(g, symbolic_percents);
    g->program->has_symbolic_sizes = g->symbolic_percent > 0;
    g->most_elements = PICK(g, element_limits);
    g->constant_percent = PICK(g, constant_percents);
    // Small integer constants fold as the graph is built, by code of their own.
    g->most_elements =
        g->constant_percent == 100 && chance(g, 70) ? FOLDED_ELEMENTS : g->most_elements;
    g->may_plant_fault &= chance(g, 20);
    int64_t step_count = least(PICK(g, step_counts) + g->choices.source->extra_steps, most_steps);
    int64_t extra_outputs = chance(g, 30) ? 1 + below(g, MOST_CHOSEN_OUTPUTS - 1) : 0;
    cursor outer = enter_step(&g->choices);
    choose_families(g);
    g->choices.at = outer;
    add_output(g, take_steps(g, first_input(g), step_count));
    for (; extra_outputs > 0; extra_outputs--) {
        add_output(g, g->values[below(g, g->value_count)]);
    }
    return step_count;
}

static int64_t make(random_program *program, chooser choices, random_form form,
                    int64_t most_steps) {
    *program = (random_program){wf_graph_new()};
    generator g = {program, choices, .may_plant_fault = true, .is_plain = form == RANDOM_PLAIN,
                   .repeats = 1};
    return build(&g, most_steps);
}

// A few steps can make hundreds of nodes, which would take most of the time. So unless longer
// programs are asked for, most end before the step that makes them large.
static int64_t affordable_steps(random_program *scratch, const recipe *source) {
    uint64_t noise = source->seed;
    if (source->extra_steps > 0 || noise_below(&noise, UNLIMITED_ODDS) == 0) {
        return MOST_STEPS;
    }
    for (int64_t steps = MOST_STEPS;; steps--) {
        steps = make(scratch, (chooser){source}, RANDOM_USUAL, steps);
        bool is_small = scratch->graph->ir->nodes.count <= AFFORDABLE_NODES;
        random_program_free(scratch);
        if (is_small || steps == 1) {
            return steps;
        }
    }
}

void random_program_make(random_program *program, const recipe *source, random_form form,
                         choice_list *drawn) {
    make(program, (chooser){source, drawn}, form, affordable_steps(program, source));
}

void random_dense_program(random_program *program, uint64_t seed) {
    recipe source = {seed, "elementwise,views,reductions,indexing,contraction,control"};
    *program = (random_program){wf_graph_new()};
    build(&(generator){program, {&source}, .repeats = 1}, MOST_STEPS);
}

void random_program_free(random_program *program) {
    for (size_t i = 0; i < RANDOM_MAX_INPUTS; i++) {
        wf_array_release(&program->inputs[i]);
    }
    wf_store_free(program->store);
    wf_graph_free(program->graph);
    *program = (random_program){0};
}
