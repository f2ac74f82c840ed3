#include "tests/support/gradients.h"

#include <stdio.h>

#include "frontend/builder.h"

enum {
    MOST_XS = 64,
    MOST_NUMBERS = 4096,
    MOST_ORDERS = 2,
    MOST_OUTPUTS = MOST_ORDERS * (MOST_XS + 1),
    NAME_BYTES = 32,
};

// A central difference is off by about the step squared, and by the rounding of the function over
// the step.
static const double step = 1e-6;
static const double tolerance = 2e-6;
static const double rounding = 1e-8;

// For each order, the outputs are a scalar and then its gradient for each x.
typedef struct experiment {
    int orders;
    size_t x_count;
    wf_tensor *xs[MOST_XS];
    size_t positions[MOST_XS]; // of each x among the inputs
    size_t output_count;
    char names[MOST_OUTPUTS][NAME_BYTES];
    const char *outputs[MOST_OUTPUTS];
    wf_program *program;
    wf_array results[MOST_OUTPUTS], nearby[MOST_OUTPUTS];
    wf_error error;
} experiment;

wf_tensor *fed_between(wf_dtype dtype, const char *shape, double low, double high) {
    static long double items[MOST_NUMBERS];
    // Multiples of the golden ratio fill an interval evenly.
    const double ratio = 0.6180339887498949;
    double first = M_SQRT2 * (double)(fed_inputs().count + 1);
    for (size_t i = 0; i < MOST_NUMBERS; i++) {
        items[i] = low + (high - low) * fmod(first + (ratio * (double)i), 1);
    }
    return fed_input(dtype, shape, (numbers){items, MOST_NUMBERS});
}

// The sum of the elements, or of those and their squares, with uneven weights.
static wf_tensor *weighted_sum(wf_tensor *y, int salt, bool with_squares) {
    if (wf_tensor_kind(y) != WF_DENSE) {
        y = tensor_new(graph, y->node);
    }
    if (ir_dtype_is(wf_tensor_dtype(y), IR_COMPLEX)) {
        return wf_add(weighted_sum(wf_real(y), salt, with_squares),
                      weighted_sum(wf_imag(y), salt + 5, with_squares));
    }
    y = wf_cast(wf_reshape(y, WF_SIZES(-1)), WF_FLOAT64);
    wf_tensor *ones = wf_ones_like(y);
    wf_tensor *positions = wf_add(wf_cumsum(ones, 0, NULL), SCALAR(salt));
    wf_tensor *turns = wf_multiply(positions, SCALAR(M_SQRT1_2));
    wf_tensor *weights = wf_add(wf_subtract(turns, wf_floor(turns)), SCALAR(0.5));
    wf_tensor *factor = with_squares ? wf_add(weights, wf_multiply(y, SCALAR(0.25))) : weights;
    return wf_reduce_sum(wf_multiply(y, factor), WF_ALL_AXES, NULL);
}

static void add_output(experiment *trial, wf_tensor *tensor) {
    char *name = trial->names[trial->output_count];
    snprintf(name, NAME_BYTES, "checked%zu", graph->ir->outputs.count);
    trial->outputs[trial->output_count++] = name;
    wf_output(name, tensor);
}

static void find_xs(experiment *trial) {
    fed_arrays fed = fed_inputs();
    for (size_t i = 0; i < fed.count; i++) {
        char name[NAME_BYTES];
        size_t length = (size_t)snprintf(name, sizeof(name), "input%zu", i + 1);
        const ir_node *input = ir_map_get(&graph->ir->inputs_by_name, name, length);
        if (input != NULL && ir_dtype_part(input->dtype) == WF_FLOAT64) {
            trial->positions[trial->x_count] = i;
            trial->xs[trial->x_count++] = tensor_new(graph, input);
        }
    }
}

static void build(experiment *trial, wf_list ys) {
    for (int order = 0; order < trial->orders; order++) {
        wf_tensor *total = wf_cast(SCALAR(0), WF_FLOAT64);
        for (size_t i = 0; i < ys.count; i++) {
            total = wf_add(total, weighted_sum(ys.items[i], (int)i + (3 * order), order == 0));
        }
        ys = wf_gradients(WF_LIST(total), (wf_list){trial->x_count, trial->xs}, NULL);
        add_output(trial, total);
        for (size_t i = 0; i < trial->x_count; i++) {
            add_output(trial, wf_item(ys, i));
        }
    }
}

static bool run(experiment *trial, wf_array *results) {
    fed_arrays fed = fed_inputs();
    return wf_run(trial->program, fed.items, fed.count, results, trial->output_count, NULL,
                  &trial->error) == WF_OK;
}

static double number_of(const experiment *trial, const wf_array *results, int order, size_t output,
                        int64_t position) {
    return (
        (const double *)results[((size_t)order * (trial->x_count + 1)) + output].data)[position];
}

static bool agrees_at(experiment *trial, size_t x, int64_t position) {
    double *number = (double *)fed_inputs().items[trial->positions[x]].data + position;
    double middle = *number;
    double slopes[MOST_ORDERS] = {0};
    bool agrees = true;
    for (int side = -1; side <= 1 && agrees; side += 2) {
        *number = middle + (side * step);
        agrees = run(trial, trial->nearby);
        for (int order = 0; order < trial->orders && agrees; order++) {
            slopes[order] += side * number_of(trial, trial->nearby, order, 0, 0) / (2 * step);
        }
    }
    *number = middle;
    for (int order = 0; order < trial->orders && agrees; order++) {
        double gradient = number_of(trial, trial->results, order, x + 1, position);
        double total = number_of(trial, trial->results, order, 0, 0);
        agrees = fabs(gradient - slopes[order]) <=
                 (tolerance * (1 + fabs(slopes[order]))) + (rounding * fabs(total));
        if (!agrees) {
            print_error("order %d, number %lld of input%zu: the gradient is %.10g, not %.10g\n",
                        order + 1, (long long)position, trial->positions[x] + 1, gradient,
                        slopes[order]);
        }
    }
    return agrees;
}

static bool agrees_everywhere(experiment *trial) {
    bool agrees = run(trial, trial->results);
    for (size_t x = 0; x < trial->x_count && agrees; x++) {
        const wf_array *input = &fed_inputs().items[trial->positions[x]];
        int64_t count = wf_array_count(input) * (input->dtype == WF_COMPLEX128 ? 2 : 1);
        agrees = wf_array_count(input) == wf_array_count(&trial->results[x + 1]);
        for (int64_t position = 0; position < count && agrees; position++) {
            agrees = agrees_at(trial, x, position);
        }
    }
    return agrees;
}

void check_gradients(wf_list ys, int orders, const char *file, int line) {
    experiment trial = {orders};
    wf_graph_status(graph, &trial.error);
    _assert_string_equal(trial.error.message, "", file, line);
    find_xs(&trial);
    assert_true(trial.x_count > 0);
    build(&trial, ys);
    wf_compile_options options = {.outputs = trial.outputs,
                                  .output_count = trial.output_count,
                                  .unoptimized = fed_inputs().is_unoptimized};
    trial.program = wf_compile(graph, &options, &trial.error);
    bool agrees = trial.program != NULL && agrees_everywhere(&trial);
    wf_program_free(trial.program);
    for (size_t i = 0; i < trial.output_count; i++) {
        wf_array_release(&trial.results[i]);
        wf_array_release(&trial.nearby[i]);
    }
    _assert_string_equal(trial.error.message, "", file, line);
    if (!agrees) {
        _fail(file, line);
    }
}
