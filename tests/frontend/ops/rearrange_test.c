// Reading shapes, and moving elements.
#include "tests/support/ops.h"

TEST(shapes_can_be_read_as_tensors) {
    wf_tensor *x = FLOATS("2, 3", 0);
    assert_tensor(wf_shape_of(x), "int64[2]", 2, 3);
    assert_tensor(wf_stack(WF_LIST(wf_dim(x, -1), wf_size_of(x), wf_rank_of(x)), 0), "int64[3]", 3,
                  6, 2);
    assert_fails(wf_dim(x, 2), "dim: axis 2 is out of range for float32[");
}

TEST(arithmetic_on_sizes_stays_symbolic) {
    wf_tensor *x = wf_input(graph, "x", WF_FLOAT32, "batch, 6");
    wf_tensor *twice = wf_multiply(wf_dim(x, 0), SCALAR(2));
    assert_int_equal(wf_tensor_shape(wf_reshape(x, WF_SIZES(twice, -1))).sizes[1], 3);
    assert_int_equal(
        wf_tensor_shape(wf_zeros(graph, WF_BOOL, WF_SIZES(wf_floordiv(wf_dim(x, 1), SCALAR(4)))))
            .sizes[0],
        1);
}

TEST(reshape_infers_one_size) {
    wf_tensor *x = INTS("2, 3", 1);
    assert_tensor(wf_reshape(x, WF_SIZES(3, -1)), "int32[3, 2]", 1, 2, 3, 4, 5, 6);
    assert_tensor(wf_reshape(x, WF_SIZES(INTS("", -1), INTS("", 2))), "int32[3, 2]", 1, 2, 3, 4, 5,
                  6);
    assert_tensor(wf_reshape(x, WF_SIZES(1, wf_shape_of(x))), "int32[1, 2, 3]", 1, 2, 3, 4, 5, 6);
    assert_empty(wf_reshape(INTS("0, 6", 0), WF_SIZES(0, 2, -1)), "int32[0, 2, 3]");
    assert_fails(wf_reshape(x, WF_SIZES(4, -1)), "cannot reshape int32[2, 3] to [4, -1]");
    assert_fails(wf_reshape(INTS("4", 0), WF_SIZES(-1, -1)), "only one size can be -1");
    assert_fails(wf_reshape(INTS("4", 0), WF_SIZES(-2, -2)), "a size cannot be -2");
}

TEST(every_size_of_a_reshape_can_come_from_data) {
    wf_tensor *shape = INTS("8", 1, 2, 1, -1, 1, 1, 1, 1);
    assert_tensor(wf_reshape(INTS("6", 1), WF_SIZES(shape)), "int32[1, 2, 1, 3, 1, 1, 1, 1]", 1, 2,
                  3, 4, 5, 6);
    assert_fails(wf_reshape(INTS("6", 1), WF_SIZES(INTS("2", -1, -1))), "only one size can be -1");
    assert_fails(wf_reshape(INTS("6", 1), WF_SIZES(INTS("2", -2, -3))), "a size cannot be -2");
}

TEST(axes_of_size_one_come_and_go) {
    wf_tensor *x = INTS("1, 2", 1);
    assert_tensor(wf_expand_dims(x, -1), "int32[1, 2, 1]", 1, 2);
    assert_tensor(wf_squeeze(wf_stop_gradient(wf_identity(x)), WF_AXES(0)), "int32[2]", 1, 2);
    assert_fails(wf_squeeze(x, WF_AXES(1)), "axis 1 of int32[1, 2] does not have size 1");
    assert_fails(wf_expand_dims(INTS("1,1,1,1,1,1,1,1", 0), 0), "UNIMPLEMENTED: expand_dims");
}

TEST(a_rank_that_only_a_run_can_tell_is_refused) {
    assert_tensor(wf_squeeze(INTS("1, 2, 1", 1), WF_ALL_AXES), "int32[2]", 1, 2);
    assert_fails(wf_squeeze(wf_input(graph, "x", WF_INT32, "3, n"), WF_ALL_AXES),
                 "depends on the size n: bind axis 1 of input \"x\"");
    assert_fails(wf_zeros(graph, WF_BOOL, WF_SIZES(wf_input(graph, "s", WF_INT32, "r"))),
                 "UNIMPLEMENTED: zeros: the length of the shape");
}

TEST(ensure_shape_checks_the_sizes_that_it_is_given) {
    wf_tensor *x = wf_ensure_shape(INTS("1, 2", 1), WF_SIZES(-1, 2));
    assert_int_equal(wf_tensor_shape(x).sizes[1], 2);
    assert_tensor(x, "int32[1, 2]", 1, 2);
    assert_fails(wf_ensure_shape(x, WF_SIZES(3, -1)),
                 "int32[1, 2] does not have the shape [3, -1]");
    assert_fails(wf_ensure_shape(INTS("", 1), WF_SIZES(-1)),
                 "int32[] does not have the shape [-1]");
}

TEST(transpose_and_reverse_reorder_axes_and_elements) {
    wf_tensor *x = INTS("1, 2, 3", 1);
    assert_tensor(wf_transpose(x, WF_ALL_AXES), "int32[3, 2, 1]", 1, 4, 2, 5, 3, 6);
    assert_tensor(wf_transpose(x, WF_AXES(-1, 0, 1)), "int32[3, 1, 2]", 1, 4, 2, 5, 3, 6);
    assert_tensor(wf_conjugate_transpose(INPUT(WF_COMPLEX64, "1, 2", 1), WF_AXES(1, 0)),
                  "complex64[2, 1]", 1, -2, 3, -4);
    assert_tensor(wf_reverse(x, WF_AXES(-1)), "int32[1, 2, 3]", 3, 2, 1, 6, 5, 4);
    assert_fails(wf_transpose(x, WF_AXES(0, 1)), "a permutation of 2 axes does not fit");
    assert_fails(wf_reverse(INTS("2", 0), WF_AXES(0, -1)), "is listed twice");
}

TEST(broadcast_to_and_tile_repeat_elements) {
    wf_tensor *x = INTS("2, 1", 1);
    assert_tensor(wf_broadcast_to(x, WF_SIZES(1, 2, 2)), "int32[1, 2, 2]", 1, 1, 2, 2);
    assert_tensor(wf_tile(x, WF_SIZES(2, INTS("", 2))), "int32[4, 2]", 1, 1, 2, 2, 1, 1, 2, 2);
    assert_empty(wf_tile(x, WF_SIZES(0, 3)), "int32[0, 3]");
    assert_fails(wf_broadcast_to(x, WF_SIZES(3, 1)), "cannot broadcast int32[2, 1] to [3, 1]");
    assert_fails(wf_tile(INTS("2", 0), WF_SIZES(-1)), "the multiple for axis 0 is negative: -1");
    assert_fails(wf_tile(INTS("2", 0), WF_SIZES(1, 1)), "the multiples must have 1 values");
}

TEST(broadcast_args_gives_the_common_shape) {
    assert_tensor(wf_broadcast_args(wf_shape_of(INTS("2, 1", 0)), wf_shape_of(INTS("3", 0))),
                  "int64[2]", 2, 3);
    assert_fails(wf_broadcast_args(wf_shape_of(INTS("2", 0)), wf_shape_of(INTS("3", 0))),
                 "cannot broadcast [2] with [3]");
}

TEST(broadcast_gradient_args_lists_the_repeated_axes) {
    wf_tensor *shape = wf_shape_of(INTS("2, 1, 4", 0));
    wf_list axes = wf_broadcast_gradient_args(shape, wf_shape_of(INTS("3, 1", 0)));
    assert_tensor(wf_item(axes, 0), "int64[1]", 1);
    assert_tensor(wf_item(axes, 1), "int64[2]", 0, 2);
    assert_empty(wf_item(wf_broadcast_gradient_args(shape, shape), 0), "int64[0]");
    wf_tensor *batch = wf_shape_of(wf_input(graph, "x", WF_INT32, "batch, 2, 1, 4"));
    assert_int_equal(wf_tensor_shape(wf_item(wf_broadcast_gradient_args(batch, shape), 1)).sizes[0],
                     2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(shapes_can_be_read_as_tensors),
        WITH_FIXED_SIZES(arithmetic_on_sizes_stays_symbolic),
        WITH_ANY_SIZES(reshape_infers_one_size),
        WITH_FIXED_SIZES(every_size_of_a_reshape_can_come_from_data),
        WITH_ANY_SIZES(axes_of_size_one_come_and_go),
        WITH_FIXED_SIZES(a_rank_that_only_a_run_can_tell_is_refused),
        WITH_ANY_SIZES(ensure_shape_checks_the_sizes_that_it_is_given),
        WITH_ANY_SIZES(transpose_and_reverse_reorder_axes_and_elements),
        WITH_ANY_SIZES(broadcast_to_and_tile_repeat_elements),
        WITH_ANY_SIZES(broadcast_args_gives_the_common_shape),
        WITH_FIXED_SIZES(broadcast_gradient_args_lists_the_repeated_axes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
