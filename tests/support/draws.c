#include "tests/support/draws.h"

#include "ir/dtype.h"

wf_tensor *seeded_uniform(wf_sizes shape, int64_t seed) {
    wf_uniform_options options = {.seed = seed < 0 ? (wf_seed){0} : WF_SEED(seed)};
    return wf_random_uniform(graph, shape, &options);
}

const wf_program *compiled_draw(wf_tensor *tensor, const wf_compile_options *options) {
    float_input("unneeded", "");
    wf_output("y", tensor);
    return compiled(options);
}

wf_array next_draw(const wf_program *program, const wf_run_options *options) {
    return run_on(program, (wf_array){0}, options);
}

wf_array first_draw(wf_tensor *tensor) {
    wf_array draw = next_draw(compiled_draw(tensor, NULL), NULL);
    restart_graph();
    return draw;
}

double element_of(wf_array array, int64_t index) {
    return ir_bits_to_double(array.dtype, ir_bits_load(array.dtype, array.data, index));
}

int64_t count_matches(wf_array a, wf_array b) {
    int64_t count = wf_array_count(&a);
    assert_int_equal(wf_array_count(&b), count);
    int64_t matches = 0;
    for (int64_t i = 0; i < count; i++) {
        matches += element_of(a, i) == element_of(b, i);
    }
    return matches;
}

// Pearson's statistic must be within five of its deviations above its mean.
void check_even_counts(const int64_t *counts, int outcomes, const char *file, int line) {
    double expected = 0;
    for (int i = 0; i < outcomes; i++) {
        expected += (double)counts[i] / outcomes;
    }
    double statistic = 0;
    for (int i = 0; i < outcomes; i++) {
        statistic += pow((double)counts[i] - expected, 2) / expected;
    }
    double freedom = outcomes - 1;
    if (!(statistic < freedom + (5 * sqrt(2 * freedom)))) {
        print_error("chi-squared is %g for %d outcomes\n", statistic, outcomes);
        _fail(file, line);
    }
}
