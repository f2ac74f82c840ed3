// Symbolic sizes get the code that fixed ones do, and it is right whichever of them turns out 1.
#include <string.h>

#include "tests/support/cpu_levels.h"
#include "tests/support/graph_text.h"
#include "tests/support/graphdef_writer.h"
#include "tests/support/guarded_memory.h"
#include "tests/support/programs.h"

static size_t count_kernels(void) {
    return count_occurrences(dumped("kernels", NULL), " rows\n");
}

static void check_scaled_records(const wf_program *program, const float *samples, int64_t records,
                                 int64_t scales, int64_t width) {
    wf_array x = wf_array_wrap(WF_FLOAT32, WF_SHAPE(records, width), samples);
    wf_array scale = wf_array_wrap(WF_FLOAT32, WF_SHAPE(scales, 1), samples + 1);
    for (guard_side side = 0; side < GUARD_SIDE_COUNT; side++) {
        wf_array inputs[] = {guarded_copy(&x, side), guarded_copy(&scale, side)};
        wf_array y = {0};
        wf_error error;
        wf_run(program, inputs, 2, &y, 1, NULL, &error);
        assert_string_equal(error.message, "");
        assert_int_equal(y.shape.sizes[0], records == 1 ? scales : records);
        for (int64_t i = 0; i < wf_array_count(&y); i++) {
            float expected = ((const float *)x.data)[records == 1 ? i % width : i] *
                             ((const float *)scale.data)[scales == 1 ? 0 : i / width];
            assert_true(((const float *)y.data)[i] == expected);
        }
        wf_array_release(&y);
        release_guarded_copy(&inputs[0]);
        release_guarded_copy(&inputs[1]);
    }
}

TEST(records_that_may_broadcast_are_read_as_whole_vectors) {
    wf_output("y", wf_multiply(float_input("x", "n, 3"), float_input("scale", "m, 1")));
    const char *loops = dumped("loops", &(wf_compile_options){.cpu = "x86-64-v4"});
    assert_int_equal(count_occurrences(loops, " offsets "), 0);
    assert_int_equal(count_occurrences(loops, "load float32x2 "), 0);
}

TEST(records_that_may_broadcast_are_right_either_way) {
    const int64_t counts[] = {0, 1, 15, 16, 17, 20001};
    const float *samples = sample_floats(WF_SHAPE(20001, 4)).data;
    const char *const sizes[] = {[2] = "n, 2", [3] = "n, 3", [4] = "n, 4"};
    for (int width = 2; width < (int)IR_COUNT(sizes); width++) {
        restart_graph();
        wf_tensor *x = float_input("x", sizes[width]);
        wf_output("y", wf_multiply(x, float_input("scale", "m, 1")));
        for (int cpu = 0; runnable_cpu(cpu) != NULL; cpu++) {
            const wf_program *program = compiled(&(wf_compile_options){.cpu = runnable_cpu(cpu)});
            for (size_t i = 0; i < IR_COUNT(counts); i++) {
                check_scaled_records(program, samples, counts[i], counts[i], width);
                check_scaled_records(program, samples, 1, counts[i], width);
                check_scaled_records(program, samples, counts[i], 1, width);
            }
        }
    }
}

TEST(a_product_of_sizes_that_may_broadcast_is_no_dot) {
    wf_tensor *product = wf_multiply(wf_exp(float_input("x", "n, 8")), float_input("y", "m, 8"));
    wf_output("sums", wf_reduce_sum(product, WF_AXES(1), NULL));
    assert_int_equal(count_kernels(), 1);
}

TEST(segments_that_seem_to_outnumber_their_values_compute_each_value_once) {
    wf_tensor *rows = wf_ragged_from_row_splits(wf_exp(float_input("x", "n, 32")),
                                                wf_input(graph, "splits", WF_INT64, "20001"));
    wf_output("y", wf_reduce_sum(rows, WF_AXES(1), NULL));
    assert_int_equal(count_occurrences(dumped("kernels", NULL), "= exp("), 0);
}

static wf_tensor *softmax_by_ids(wf_tensor *x, wf_tensor *ids) {
    wf_tensor *e = wf_exp(wf_subtract(x, wf_gather(wf_segment_max(x, ids), ids, 0, NULL)));
    return wf_divide(e, wf_gather(wf_segment_sum(e, ids), ids, 0, NULL));
}

TEST(ids_whose_length_has_another_name_are_still_split_once) {
    wf_output("y", softmax_by_ids(float_input("x", "n"), wf_input(graph, "ids", WF_INT64, "m")));
    const char *after_splits = strstr(dumped("kernels", NULL), "= call(");
    assert_int_equal(count_occurrences(after_splits, "kernel"), 1);
}

TEST(such_ids_are_still_checked) {
    assert_tensor(softmax_by_ids(FLOATS("3", 1, 1, 5), INTS("3", 0, 0, 2)), "float32[3]", 0.5, 0.5,
                  1);
    assert_fails(softmax_by_ids(FLOATS("3", 1), INTS("3", 0, 2, 1)), "must be sorted");
    assert_fails(softmax_by_ids(FLOATS("3", 1), INTS("2", 0, 2)), "must start with");
}

// The gradient of x in x - y, as TensorFlow writes it.
static wf_tensor *import_unbroadcast(wf_tensor *x, wf_tensor *y, bool keeps_axes) {
    graphdef def = {0};
    add_node(&def, "x Placeholder", type_attribute("dtype", DT_FLOAT));
    add_node(&def, "y Placeholder", type_attribute("dtype", DT_FLOAT));
    add_node(&def, "difference Sub x y", NO_FIELDS);
    add_node(&def, "shape_x Shape x", NO_FIELDS);
    add_node(&def, "shape_y Shape y", NO_FIELDS);
    add_node(&def, "axes BroadcastGradientArgs shape_x shape_y", type_attribute("T", DT_INT32));
    add_node(
        &def, "sum Sum difference axes",
        join_fields(bool_attribute("keep_dims", keeps_axes), type_attribute("Tidx", DT_INT32)));
    add_node(&def, "gradient Reshape sum shape_x", NO_FIELDS);
    return import_output(graph, def, "gradient", (wf_feed[]){{"x", x}, {"y", y}}, 2);
}

TEST(an_imported_gradient_sums_over_whatever_turns_out_to_broadcast) {
    assert_tensor(import_unbroadcast(FLOATS("2, 2", 10), FLOATS("2, 2", 1, 1, 2, 2), true),
                  "float32[2, 2]", 9, 10, 10, 11);
    assert_tensor(import_unbroadcast(FLOATS("1, 2", 10), FLOATS("3, 2", 1), true), "float32[1, 2]",
                  21, 21);
    assert_tensor(import_unbroadcast(FLOATS("2", 10), FLOATS("3, 1", 1), true), "float32[2]", 24,
                  27);
    assert_tensor(import_unbroadcast(FLOATS("1, 2", 10), FLOATS("0, 2", 1), true), "float32[1, 2]",
                  0, 0);
}

TEST(a_sum_that_drops_such_axes_says_what_to_bind) {
    assert_fails(import_unbroadcast(float_input("a", "n, 2"), float_input("b", "m, 2"), false),
                 "bind axis 0 of input \"a\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(records_that_may_broadcast_are_read_as_whole_vectors),
        PROGRAM_TEST(records_that_may_broadcast_are_right_either_way),
        PROGRAM_TEST(a_product_of_sizes_that_may_broadcast_is_no_dot),
        PROGRAM_TEST(segments_that_seem_to_outnumber_their_values_compute_each_value_once),
        PROGRAM_TEST(ids_whose_length_has_another_name_are_still_split_once),
        WITH_ANY_CODE(such_ids_are_still_checked),
        WITH_ANY_CODE(an_imported_gradient_sums_over_whatever_turns_out_to_broadcast),
        PROGRAM_TEST(a_sum_that_drops_such_axes_says_what_to_bind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
