// Sanitizers cannot see inside a kernel. A race there needs two shares of a launch that store to
// one byte, or one that stores what another loads. So these tests run the shares in several orders,
// and at once, on narrow elements and odd sizes, and compare the bits.
#include <string.h>

#include "tests/support/programs.h"

enum {
    ROWS = 4099,
    COLUMNS = 67,
    THREADS = 7,
    REAL_ROUNDS = 20,
};

static int launch_count;

// The context is the index that goes first. That call then takes the other shares too, in turn.
static void in_turn(void *first, int count, void (*work)(void *closure, int index), void *closure) {
    launch_count++;
    for (int i = 0; i < count; i++) {
        work(closure, (i + *(const int *)first) % count);
    }
}

static void assert_order_is_of_no_account(wf_tensor *result) {
    wf_output("y", result);
    const wf_program *program = compiled(NULL);
    wf_array input = sample_floats(WF_SHAPE(ROWS, COLUMNS));
    wf_array expected = run_on(program, input, &(wf_run_options){.threads = 1});
    size_t bytes = (size_t)wf_array_count(&expected) * wf_dtype_size(expected.dtype);
    wf_array output = run_on(program, input, NULL);
    launch_count = 0;
    for (int round = 0; round < THREADS + REAL_ROUNDS; round++) {
        wf_pool pool = {in_turn, &round};
        wf_run_options options = {THREADS, round < THREADS ? &pool : NULL};
        memset(output.data, round, bytes);
        assert_int_equal(wf_run(program, &input, 1, &output, 1, &options, NULL), WF_OK);
        assert_memory_equal(output.data, expected.data, bytes);
    }
    assert_true(launch_count > 0);
    restart_graph();
}

static wf_tensor *narrow(wf_dtype dtype) {
    return wf_cast(wf_multiply(float_input("x", "n, m"), SCALAR(COLUMNS)), dtype);
}

static wf_tensor *flags(void) {
    return wf_less(float_input("x", "n, m"), SCALAR(0.5));
}

TEST(masked_tails_of_bools_and_bytes_leave_their_neighbours_alone) {
    assert_order_is_of_no_account(wf_index(flags(), ":, 1:"));
    assert_order_is_of_no_account(
        wf_reduce_all(wf_less(wf_tanh(float_input("x", "n, m")), SCALAR(0.758)), WF_AXES(1), NULL));
    assert_order_is_of_no_account(wf_pad(narrow(WF_UINT8), WF_SIZES(1, 1, 1, 2), NULL));
}

TEST(packed_and_strided_stores_leave_their_neighbours_alone) {
    wf_tensor *x = narrow(WF_INT8);
    assert_order_is_of_no_account(wf_stack(WF_LIST(x, wf_negative(x), wf_square(x)), 2));
    assert_order_is_of_no_account(wf_transpose(flags(), WF_AXES(1, 0)));
    x = narrow(WF_INT16);
    assert_order_is_of_no_account(wf_concat(WF_LIST(x, wf_index(x, ":, :1")), 1));
}

TEST(stores_that_read_first_lose_no_update) {
    assert_order_is_of_no_account(wf_cumsum(narrow(WF_UINT8), 1, NULL));
    wf_tensor *ids = narrow(WF_INT32);
    assert_order_is_of_no_account(
        wf_unsorted_segment_sum(wf_cast(ids, WF_INT8), ids, WF_SIZE(COLUMNS)));
    ids = narrow(WF_INT32);
    assert_order_is_of_no_account(
        wf_unsorted_segment_sum(wf_cast(ids, WF_INT8), wf_index(ids, ":, 0"), WF_SIZE(COLUMNS)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(masked_tails_of_bools_and_bytes_leave_their_neighbours_alone),
        PROGRAM_TEST(packed_and_strided_stores_leave_their_neighbours_alone),
        PROGRAM_TEST(stores_that_read_first_lose_no_update),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
