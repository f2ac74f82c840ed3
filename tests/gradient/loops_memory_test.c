// What the gradient of a loop stores: never a copy of a captured tensor for each iteration.
#include "tests/support/bodies.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

enum {
    ROWS = 500,
    WIDTH = 256,
    TABLE_ROWS = 10000,
    // Room for a few vectors for each row, and far less than a matrix or a table for each.
    MOST_BYTES = 8 << 20,
};

static wf_tensor *total(wf_tensor *x) {
    return wf_reduce_sum(x, WF_ALL_AXES, NULL);
}

static wf_tensor *layer(wf_tensor *x, void *weights) {
    return wf_tanh(wf_einsum("i,ij->j", WF_LIST(x, weights)));
}

static wf_tensor *recurrent_step(wf_tensor *state, wf_tensor *x, void *weights) {
    return layer(wf_add(state, x), weights);
}

static wf_tensor *layer_branch(UNUSED wf_graph *same, void *pair) {
    return layer(((wf_tensor **)pair)[0], ((wf_tensor **)pair)[1]);
}

static wf_tensor *plain_branch(UNUSED wf_graph *same, void *pair) {
    return ((wf_tensor **)pair)[0];
}

static wf_tensor *layer_if_positive(wf_tensor *x, void *weights) {
    return wf_cond(wf_greater(total(x), SCALAR(0)), layer_branch, plain_branch,
                   (void *)(wf_tensor *[]){x, weights});
}

static wf_tensor *fold_of_each(wf_tensor *rows, void *weights) {
    return wf_foldl(recurrent_step, rows, NULL, weights);
}

static wf_tensor *clipped_gradient(wf_tensor *x, void *weights) {
    wf_tensor *gradient = wf_gradient(layer(x, weights), weights);
    return wf_divide(gradient, wf_maximum(wf_sqrt(total(wf_square(gradient))), SCALAR(1)));
}

static wf_tensor *sine_of_row(wf_tensor *x, void *table) {
    return wf_sin(wf_gather(table, wf_argmax(x, 0, NULL), 0, NULL));
}

static wf_tensor *gradient_of_row(wf_tensor *x, void *table) {
    return wf_gradient(sine_of_row(x, table), table);
}

TEST(no_form_stores_a_matrix_for_each_iteration) {
    wf_tensor *x = float_input("x", "n, 256");
    wf_tensor *weights = float_input("w", "256, 256");
    wf_map_options options = {weights};
    wf_tensor *sequences = wf_reshape(x, WF_SIZES(-1, 5, WIDTH));
    wf_output("map", wf_gradient(wf_map_fn(layer, x, &options), weights));
    wf_output("branch", wf_gradient(wf_map_fn(layer_if_positive, x, &options), weights));
    wf_output("scan", wf_gradient(fold_of_each(x, weights), weights));
    wf_output("nested", wf_gradient(wf_map_fn(fold_of_each, sequences, &options), weights));
    wf_output("clipped", wf_reduce_sum(wf_map_fn(clipped_gradient, x, &options), WF_AXES(0), NULL));
    const wf_program *program = compiled(NULL);
    assert_in_range(SCRATCH_BYTES(program, WF_SHAPE(ROWS, WIDTH), WF_SHAPE(WIDTH, WIDTH)), 1,
                    MOST_BYTES);
    assert_int_equal(count_occurrences(dumped("merge_sums", NULL), ", 256, 256] = "), 0);
}

TEST(the_rows_that_a_map_gathers_make_one_scatter) {
    wf_tensor *x = float_input("x", "n, 256");
    wf_tensor *table = float_input("table", "10000, 4");
    wf_map_options options = {table};
    wf_output("of_sum", wf_gradient(wf_map_fn(sine_of_row, x, &options), table));
    wf_output("sum_of", wf_reduce_sum(wf_map_fn(gradient_of_row, x, &options), WF_AXES(0), NULL));
    assert_in_range(SCRATCH_BYTES(compiled(NULL), WF_SHAPE(ROWS, WIDTH), WF_SHAPE(TABLE_ROWS, 4)),
                    0, MOST_BYTES);
}

TEST(a_scans_gradient_runs_the_scan_once_and_repeats_no_product) {
    wf_tensor *weights = float_input("w", "256, 256");
    wf_tensor *loss = total(fold_of_each(float_input("x", "n, 256"), weights));
    wf_output("loss", loss);
    wf_output("gradient", wf_gradient(loss, weights));
    const char *text = dumped("merge_sums", NULL);
    assert_int_equal(count_occurrences(text, "= loop("), 2);
    assert_int_equal(count_occurrences(text, "= dot("), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(no_form_stores_a_matrix_for_each_iteration),
        PROGRAM_TEST(the_rows_that_a_map_gathers_make_one_scatter),
        PROGRAM_TEST(a_scans_gradient_runs_the_scan_once_and_repeats_no_product),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
