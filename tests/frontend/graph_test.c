// Graphs, sticky errors, names, weak scalars and lists.
#include "tests/support/ops.h"

TEST(an_input_describes_its_dtype_and_shape) {
    wf_tensor *x = wf_input(graph, "x", WF_INT16, " batch, 128,?");
    assert_ptr_equal(wf_graph_of(x), graph);
    assert_int_equal(wf_tensor_dtype(x), WF_INT16);
    assert_int_equal(wf_tensor_rank(x), 3);
    assert_memory_equal(wf_tensor_shape(x).sizes,
                        ((int64_t[]){WF_UNKNOWN_SIZE, 128, WF_UNKNOWN_SIZE}), 3 * sizeof(int64_t));
    assert_int_equal(wf_tensor_rank(wf_input(graph, "y", WF_BOOL, "")), 0);
    assert_int_equal(wf_tensor_shape(wf_input(graph, "z", WF_BOOL, "32x7")).sizes[1], 7);
    assert_int_equal(wf_graph_status(graph, NULL), WF_OK);
}

TEST(a_malformed_input_is_refused) {
    assert_fails(wf_input(graph, "x", WF_INT32, "2,,3"),
                 "input \"x\": a size is missing or malformed: \"2,,3\"");
    assert_fails(wf_input(graph, "x", WF_INT32, "2 3"), "separated by commas");
    assert_fails(wf_input(graph, "x", WF_INT32, "-1"), "cannot be negative");
    assert_fails(wf_input(graph, "x", WF_INT32, "99999999999999999999"), "too large");
    assert_fails(wf_input(graph, "x", WF_INT32, "1,1,1,1,1,1,1,1,1"), "UNIMPLEMENTED");
    assert_fails(wf_input(graph, "x", WF_INT32, NULL), "the sizes are NULL");
    assert_fails(wf_input(graph, NULL, WF_INT32, ""), "the name is NULL or empty");
    assert_fails(wf_input(graph, "x", (wf_dtype)99, ""), "99 is not a dtype");
}

TEST(inputs_and_outputs_need_new_names) {
    wf_input(graph, "x", WF_INT32, "");
    assert_fails(wf_input(graph, "x", WF_INT32, ""), "ALREADY_EXISTS: input \"x\"");
    wf_tensor *x = FLOATS("", 1);
    wf_output("y", x);
    wf_output("y", x);
    assert_fails(x, "ALREADY_EXISTS: output \"y\"");
}

TEST(the_first_error_sticks_and_names_its_call) {
    wf_tensor *x = FLOATS("3", 0);
    wf_tensor *total = wf_named(wf_add(x, FLOATS("4", 0)), "total");
    wf_tensor *later = wf_named(wf_reshape(wf_exp(total), WF_SIZES(-7)), "later");
    assert_ptr_equal(wf_graph_of(later), graph);
    assert_int_equal(wf_tensor_dtype(later), WF_NO_DTYPE);
    assert_int_equal(wf_tensor_shape(later).rank, 0);
    wf_error error;
    assert_int_equal(wf_graph_status(graph, &error), WF_INVALID_ARGUMENT);
    assert_string_equal(
        error.message,
        "INVALID_ARGUMENT: add \"total\": cannot broadcast float32[3] with float32[4]");
    assert_string_equal(error.op, "add");
    assert_string_equal(error.node, "total = add(float32[3], float32[4])");
}

TEST(a_mistake_reads_the_same_when_built_and_when_run) {
    assert_fails(wf_named(wf_squared_difference(FLOATS("2, 3", 0), FLOATS("4", 0)), "loss"),
                 "INVALID_ARGUMENT: squared_difference \"loss\": cannot broadcast float32[2, 3] "
                 "with float32[4]");
}

TEST(null_and_foreign_operands_are_errors) {
    assert_fails(wf_add(NULL, FLOATS("", 1)), "add: an operand is NULL");
    assert_fails(wf_reshape(FLOATS("", 1), WF_SIZES((wf_tensor *)NULL)), "an operand is NULL");
    assert_fails(wf_concat(WF_LIST(FLOATS("1", 1), NULL), 0), "concat: an operand is NULL");
    wf_graph *other = wf_graph_new();
    assert_fails(wf_add(FLOATS("", 1), wf_scalar(other, 1)), "belongs to another graph");
    assert_int_equal(wf_graph_status(other, NULL), WF_OK);
    wf_graph_free(other);
}

TEST(a_null_graph_passes_through_every_call) {
    wf_tensor *x = wf_named(wf_exp(wf_input(NULL, "x", WF_FLOAT32, "")), "y");
    assert_null(x);
    assert_null(wf_graph_of(x));
    assert_null(wf_item(wf_split(x, 2, 0), 1));
    assert_null(wf_moments(x, WF_ALL_AXES, NULL).mean);
    wf_output("y", x);
    assert_int_equal(wf_graph_status(NULL, NULL), WF_INVALID_ARGUMENT);
    wf_graph_free(NULL);
}

TEST(a_scalar_takes_the_dtype_beside_it) {
    assert_tensor(wf_multiply(INPUT(WF_FLOAT64, "", 1), SCALAR(0.1)), "float64[]", 0.1);
    assert_tensor(wf_add(SCALAR(2), INPUT(WF_UINT8, "2", 1, 255)), "uint8[2]", 3, 1);
    assert_tensor(wf_add(INPUT(WF_INT64, "", -1), wf_scalar_int(graph, INT64_MAX)), "int64[]",
                  INT64_MAX - 1);
    assert_tensor(wf_add(INPUT(WF_COMPLEX64, "", 1, 2), SCALAR(0.5)), "complex64[]", 1.5, 2);
    assert_tensor(wf_to_double(SCALAR(0.1)), "float64[]", 0.1);
}

TEST(scalars_alone_are_float32_or_int32) {
    assert_int_equal(wf_tensor_dtype(SCALAR(1)), WF_FLOAT32);
    assert_int_equal(wf_tensor_dtype(wf_scalar_int(graph, 1)), WF_INT32);
    assert_int_equal(wf_tensor_dtype(wf_scalar_int(graph, INT64_C(1) << 40)), WF_INT64);
    assert_tensor(wf_add(wf_scalar_int(graph, 1), SCALAR(0.5)), "float32[]", 1.5);
}

TEST(dtypes_never_change_silently) {
    assert_fails(wf_add(INTS("", 1), SCALAR(0.5)), "the scalar 0.5 does not fit int32");
    assert_fails(wf_add(INPUT(WF_UINT8, "", 1), SCALAR(256)), "does not fit uint8");
    assert_fails(wf_add(INPUT(WF_INT64, "", 1), SCALAR(0x1p63)), "does not fit int64");
    assert_fails(wf_add(INPUT(WF_UINT64, "", 1), wf_scalar_int(graph, -1)),
                 "-1 does not fit uint64");
    assert_fails(wf_add(INTS("2", 1), FLOATS("", 1)), "dtypes differ: int32[2] and float32[]");
    assert_fails(wf_exp(INTS("2", 1)), "exp: expected floats or complex numbers, not int32[2]");
}

TEST(a_list_can_be_read_past_its_end_and_after_a_failure) {
    wf_tensor *tensors[] = {FLOATS("", 1), FLOATS("", 2)};
    wf_list list = wf_list_of(2, tensors);
    tensors[1] = NULL;
    assert_tensor(wf_item(list, 1), "float32[]", 2);
    assert_fails(wf_item(list, 2), "OUT_OF_RANGE: item: index 2 is past the end of a list of 2");
    assert_fails(wf_item(wf_split(FLOATS("5", 0), 3, 0), 2), "split: cannot split");
}

TEST(sizes_can_be_built_without_macros) {
    wf_tensor *x = FLOATS("2, 3", 0);
    wf_sizes shape = {2, {wf_size_from_tensor(wf_dim(x, 1)), wf_size_from_number(-1)}};
    assert_tensor(wf_reshape(x, shape), "float32[3, 2]", 0, 1, 2, 3, 4, 5);
    assert_fails(wf_reshape(x, (wf_sizes){WF_MAX_SIZES + 1}), "cannot have 17 items");
    assert_fails(wf_reverse(FLOATS("2", 0), (wf_axes){-1}), "cannot have -1 items");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXED_SIZES(an_input_describes_its_dtype_and_shape),
        WITH_FIXED_SIZES(a_malformed_input_is_refused),
        WITH_FIXED_SIZES(inputs_and_outputs_need_new_names),
        WITH_FIXED_SIZES(the_first_error_sticks_and_names_its_call),
        WITH_ANY_SIZES(a_mistake_reads_the_same_when_built_and_when_run),
        WITH_FIXED_SIZES(null_and_foreign_operands_are_errors),
        WITH_FIXED_SIZES(a_null_graph_passes_through_every_call),
        WITH_FIXED_SIZES(a_scalar_takes_the_dtype_beside_it),
        WITH_FIXED_SIZES(scalars_alone_are_float32_or_int32),
        WITH_FIXED_SIZES(dtypes_never_change_silently),
        WITH_FIXED_SIZES(a_list_can_be_read_past_its_end_and_after_a_failure),
        WITH_FIXED_SIZES(sizes_can_be_built_without_macros),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
