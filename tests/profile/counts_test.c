// The bytes and the operations of a profile, on cases whose answers are known.
#include <stdio.h>
#include <string.h>

#include "tests/differential/program.h"
#include "tests/support/programs.h"

enum {
    FLOAT = sizeof(float),
    RANDOM_SEEDS = 12
};

static wf_program *program;
static wf_profile *profile;

static int release(void **state) {
    wf_profile_free(profile);
    wf_program_free(program);
    profile = NULL;
    program = NULL;
    return free_graph(state);
}

#define COUNTING_TEST(name)                                            \
    cmocka_unit_test_setup_teardown(name, use_fixed_sizes, release), { \
        #name " (symbolic)", name, use_symbolic_sizes, release         \
    }

static wf_profile_report profile_run(const wf_graph *source, const wf_array *inputs, size_t count) {
    wf_profile_free(profile);
    wf_program_free(program);
    wf_error error;
    program = wf_compile(source, &(wf_compile_options){.profile = true}, &error);
    assert_string_equal(error.message, "");
    profile = wf_profile_new(wf_program_model(program), NULL);
    wf_array outputs[RANDOM_MAX_OUTPUTS] = {0};
    size_t output_count = wf_model_output_count(wf_program_model(program));
    wf_run(program, inputs, count, outputs, output_count, &(wf_run_options){.profile = profile},
           &error);
    assert_string_equal(error.message, "");
    for (size_t i = 0; i < output_count; i++) {
        wf_array_release(&outputs[i]);
    }
    return wf_profile_read(profile);
}

static wf_profile_report report_of(wf_tensor *result) {
    wf_output("y", result);
    return profile_run(graph, fed_inputs().items, fed_inputs().count);
}

static int64_t sum_of(int64_t a, int64_t b) {
    return a == WF_UNKNOWN_COUNT || b == WF_UNKNOWN_COUNT ? WF_UNKNOWN_COUNT : a + b;
}

static wf_profile_entry total_of(wf_tensor *result) {
    wf_profile_report report = report_of(result);
    wf_profile_entry total = {0};
    for (size_t i = 0; i < report.entry_count; i++) {
        total.bytes = sum_of(total.bytes, report.entries[i].bytes);
        total.flops = sum_of(total.flops, report.entries[i].flops);
    }
    return total;
}

static wf_profile_entry entry_calling(wf_profile_report report, const char *callee) {
    size_t i = 0;
    while (i < report.entry_count && strcmp(report.entries[i].callee, callee) != 0) {
        i++;
    }
    assert_true(i < report.entry_count);
    return report.entries[i];
}

static wf_tensor *constant_floats(wf_shape shape) {
    wf_array values;
    assert_int_equal(wf_array_allocate(&values, WF_FLOAT32, shape, NULL), WF_OK);
    for (int64_t i = 0; i < wf_array_count(&values); i++) {
        ((float *)values.data)[i] = (float)i;
    }
    wf_tensor *constant = wf_convert_to_tensor(graph, values);
    wf_array_release(&values);
    return constant;
}

TEST(a_matmul_is_2mnk_and_moves_each_matrix_once) {
    wf_tensor *x = wf_reshape(FLOATS("37, 20", 0), WF_SIZES(-1, 20));
    wf_profile_entry total = total_of(wf_matmul(x, constant_floats(WF_SHAPE(20, 12)), NULL));
    assert_int_equal(total.flops, 2 * 37 * 12 * 20);
    assert_int_equal(total.bytes, FLOAT * ((37 * 20) + (20 * 12) + (37 * 12)));
}

TEST(packing_and_blocks_add_no_operations_to_a_matmul) {
    wf_tensor *product = wf_matmul(FLOATS("20, 5000", 0), FLOATS("5000, 70", 0), NULL);
    assert_int_equal(total_of(product).flops, 2 * 20 * 70 * 5000);
}

TEST(a_convolution_is_two_for_each_tap_of_each_result) {
    wf_tensor *image = wf_reshape(FLOATS("2, 8, 8, 3", 0), WF_SIZES(-1, 8, 8, 3));
    wf_profile_entry total =
        total_of(wf_conv2d(image, constant_floats(WF_SHAPE(3, 3, 3, 4)), NULL));
    assert_int_equal(total.flops, 2 * (2 * 6 * 6 * 4) * (3 * 3 * 3));
    assert_int_equal(total.bytes, FLOAT * ((2 * 8 * 8 * 3) + (3 * 3 * 3 * 4) + (2 * 6 * 6 * 4)));
}

TEST(fused_values_and_scalars_move_no_bytes) {
    wf_tensor *x = FLOATS("100", 0);
    wf_profile_entry total = total_of(wf_multiply(wf_exp(wf_add(x, SCALAR(3))), x));
    assert_int_equal(total.flops, 3 * 100);
    assert_int_equal(total.bytes, FLOAT * 2 * 100);
}

TEST(a_broadcast_operand_is_computed_and_read_once) {
    wf_tensor *x = wf_reshape(FLOATS("50, 8", 0), WF_SIZES(-1, 8));
    wf_profile_entry total =
        total_of(wf_add(x, wf_negative(wf_reshape(FLOATS("8", 0), WF_SIZES(8)))));
    assert_int_equal(total.flops, (50 * 8) + 8);
    assert_int_equal(total.bytes, FLOAT * ((2 * 50 * 8) + 8));
}

TEST(a_sum_is_one_for_each_term_however_it_is_cut) {
    assert_int_equal(total_of(wf_reduce_sum(FLOATS("300001", 0), WF_ALL_AXES, NULL)).flops, 300001);
}

TEST(a_slice_counts_only_what_it_takes) {
    wf_profile_entry total =
        total_of(wf_slice(wf_exp(FLOATS("100", 0)), WF_SIZES(5), WF_SIZES(10)));
    assert_int_equal(total.flops, 10);
    assert_int_equal(total.bytes, FLOAT * 2 * 10);
}

TEST(a_gather_reads_only_the_rows_that_it_takes) {
    wf_tensor *table = constant_floats(WF_SHAPE(1000, 16));
    wf_profile_entry total = total_of(wf_gather(table, INTS("3", 7, 500, 9), 0, NULL));
    assert_int_equal(total.flops, 0);
    assert_int_equal(total.bytes, (3 * sizeof(int32_t)) + (sizeof(float) * 2 * 3 * 16));
}

TEST(a_scatter_is_one_for_each_update) {
    wf_tensor *sums =
        wf_unsorted_segment_sum(FLOATS("6", 0), INTS("6", 0, 1, 0, 2, 1, 0), WF_SIZE(50));
    assert_int_equal(total_of(sums).flops, 6);
}

TEST(a_size_from_the_data_is_the_one_that_the_run_had) {
    wf_tensor *kept = wf_boolean_mask(FLOATS("5", 0), BOOLS("5", 1, 0, 1, 1, 0), 0);
    assert_int_equal(total_of(wf_exp(kept)).flops, 3);
}

TEST(ragged_rows_count_their_values) {
    wf_tensor *rows = RAGGED_FLOATS(1, "[[1, 2, 3, 4, 5, 6, 7, 8, 9], [], [1, 2, 3, 4, 5]]");
    assert_int_equal(total_of(wf_reduce_sum(wf_exp(rows), WF_AXES(1), NULL)).flops, 2 * 14);
}

static wf_tensor *add_exponential(wf_tensor *total, wf_tensor *element, void *unused) {
    (void)unused;
    return wf_add(total, wf_exp(element));
}

TEST(a_counted_loop_counts_each_iteration) {
    wf_tensor *elements = wf_reshape(FLOATS("7, 32", 0), WF_SIZES(-1, 32));
    wf_tensor *initial = wf_reshape(FLOATS("32", 0), WF_SIZES(32));
    wf_profile_entry total = total_of(wf_foldl(add_exponential, elements, initial, NULL));
    assert_int_equal(total.flops, 2 * 7 * 32);
}

static wf_tensor *is_small(wf_list values, void *unused) {
    (void)unused;
    return wf_less(wf_reduce_max(values.items[0], WF_ALL_AXES, NULL), SCALAR(1000));
}

static wf_list square(wf_list values, void *sorts) {
    wf_tensor *x = sorts != NULL ? wf_sort(values.items[0], 0, NULL) : values.items[0];
    return WF_LIST(wf_multiply(x, x));
}

TEST(a_loop_in_a_kernel_that_the_data_ends_has_no_count) {
    wf_list last = wf_while_loop(is_small, square, WF_LIST(FLOATS("", 2)), NULL);
    assert_int_equal(total_of(last.items[0]).flops, WF_UNKNOWN_COUNT);
}

TEST(a_loop_around_kernels_counts_their_calls) {
    wf_tensor *x = wf_minimum(FLOATS("40", 0), SCALAR(2));
    wf_list last = wf_while_loop(is_small, square, WF_LIST(x), &(wf_while_options){graph});
    wf_profile_entry sort = entry_calling(report_of(last.items[0]), "sort");
    assert_string_equal(sort.kind, "routine");
    assert_int_equal(sort.calls, 4); // 2, 4, 16, 256
    assert_int_equal(sort.bytes, 4 * FLOAT * 2 * 40);
    assert_int_equal(sort.flops, 0);
}

TEST(a_factorisation_has_its_textbook_count) {
    wf_profile_report report = report_of(wf_matrix_determinant(FLOATS("2, 60, 60", 0)));
    assert_int_equal(entry_calling(report, "determinant").flops, 2 * (2 * 60 * 60 * 60 / 3));
}

TEST(a_routine_on_strings_has_no_count) {
    wf_profile_report report = report_of(wf_string_strip(STRING_INPUT("2", " a|b ")));
    assert_int_equal(entry_calling(report, "strip").bytes, WF_UNKNOWN_COUNT);
}

// The values that the gathers choose from are never stored, and their count has many terms.
TEST(a_long_count_that_overflows_is_unknown_and_the_run_goes_on) {
    const char *rows = "(m + 1)*(m + 2)*(m + 3)*(m + 4)*(m + 5)*(m + 6)*(m + 7)";
    const char *columns = "(n + 1)*(n + 2)*(n + 3)*(n + 4)*(n + 5)*(n + 6)*(n + 7)";
    char text[1024];
    snprintf(text, sizeof(text),
             "weft 1 graph {\n"
             "%%x: int32[m, 1] = input(\"x\") %%y: int32[n, 1] = input(\"y\")\n"
             "%%i: int32[1, k] = input(\"i\") %%j: int32[1, 1] = input(\"j\")\n"
             "%%each: int32[%s, k] = broadcast(%%j) %%row: int64[%s] = iota()\n"
             "%%column: int64[%s] = iota() %%tall: int64[%s, 1] = reshape(%%column)\n"
             "%%all: int64[%s, %s] = broadcast(%%tall)\n"
             "%%floats: float32 = cast(add(%%all, %%row))\n"
             "output \"z\" = gather(gather(negate(%%floats), %%each, axis=1), %%i, axis=0)\n"
             "}",
             rows, columns, rows, rows, rows, columns);
    assert_int_equal(wf_parse(graph, text, strlen(text), NULL), WF_OK);
    int32_t zeros[400] = {0};
    wf_array vector = wf_array_wrap(WF_INT32, WF_SHAPE(400, 1), zeros);
    wf_array one = wf_array_wrap(WF_INT32, WF_SHAPE(1, 1), zeros);
    wf_array inputs[] = {vector, vector, one, one};
    assert_int_equal(profile_run(graph, inputs, 4).entries[0].flops, WF_UNKNOWN_COUNT);
}

// The tensors of these programs are small, so a symbol that was read too early would show.
TEST(every_kind_of_kernel_can_be_counted) {
    const int64_t most = 1LL << 32;
    for (uint64_t seed = 0; seed < RANDOM_SEEDS; seed++) {
        random_program sample;
        random_dense_program(&sample, seed);
        wf_profile_report report = profile_run(sample.graph, sample.inputs, sample.input_count);
        for (size_t i = 0; i < report.entry_count; i++) {
            assert_true(report.entries[i].bytes < most && report.entries[i].flops < most);
        }
        random_program_free(&sample);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COUNTING_TEST(a_matmul_is_2mnk_and_moves_each_matrix_once),
        COUNTING_TEST(packing_and_blocks_add_no_operations_to_a_matmul),
        COUNTING_TEST(a_convolution_is_two_for_each_tap_of_each_result),
        COUNTING_TEST(fused_values_and_scalars_move_no_bytes),
        COUNTING_TEST(a_broadcast_operand_is_computed_and_read_once),
        COUNTING_TEST(a_sum_is_one_for_each_term_however_it_is_cut),
        COUNTING_TEST(a_slice_counts_only_what_it_takes),
        COUNTING_TEST(a_gather_reads_only_the_rows_that_it_takes),
        cmocka_unit_test_setup_teardown(a_scatter_is_one_for_each_update, use_fixed_sizes, release),
        COUNTING_TEST(a_size_from_the_data_is_the_one_that_the_run_had),
        COUNTING_TEST(ragged_rows_count_their_values),
        COUNTING_TEST(a_counted_loop_counts_each_iteration),
        COUNTING_TEST(a_loop_in_a_kernel_that_the_data_ends_has_no_count),
        COUNTING_TEST(a_loop_around_kernels_counts_their_calls),
        COUNTING_TEST(a_factorisation_has_its_textbook_count),
        COUNTING_TEST(a_routine_on_strings_has_no_count),
        cmocka_unit_test_setup_teardown(a_long_count_that_overflows_is_unknown_and_the_run_goes_on,
                                        use_fixed_sizes, release),
        cmocka_unit_test_setup_teardown(every_kind_of_kernel_can_be_counted, use_fixed_sizes,
                                        release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
