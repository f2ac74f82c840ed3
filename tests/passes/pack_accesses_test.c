// Strided accesses and gathers of records, as whole vectors and shuffles.
#include <stdio.h>

#include "tests/support/cpu_levels.h"
#include "tests/support/graph_text.h"
#include "tests/support/guarded_memory.h"
#include "tests/support/programs.h"

typedef wf_tensor *matrix_move(wf_tensor *x);

typedef struct matrix_case {
    wf_dtype dtype;
    int rows;
    int columns;
    bool has_unknown_rows;
} matrix_case;

static void assert_same_bytes(const wf_program *program, wf_array input, wf_array expected) {
    size_t bytes = (size_t)wf_array_count(&expected) * wf_dtype_size(expected.dtype);
    for (guard_side side = 0; side < GUARD_SIDE_COUNT; side++) {
        wf_array guarded = guarded_copy(&input, side);
        wf_array output = wf_array_buffer(guarded_allocate(bytes, side), bytes);
        wf_run_options options = {.threads = side == GUARD_START ? 1 : 3};
        assert_int_equal(wf_run(program, &guarded, 1, &output, 1, &options, NULL), WF_OK);
        assert_memory_equal(output.data, expected.data, bytes);
        guarded_release(output.data, bytes);
        release_guarded_copy(&guarded);
    }
}

// Scalar code is the reference.
static void assert_moves_alike(matrix_move *move, const matrix_case *cases, size_t count) {
    for (const matrix_case *at = cases; at < cases + count; at++) {
        char sizes[32];
        (void)(at->has_unknown_rows
                   ? snprintf(sizes, sizeof(sizes), "n, %d", at->columns)
                   : snprintf(sizes, sizeof(sizes), "%d, %d", at->rows, at->columns));
        wf_output("y", move(wf_input(graph, "x", at->dtype, sizes)));
        void *data = sample_floats(WF_SHAPE(at->rows, at->columns, 2)).data;
        wf_array input = wf_array_wrap(at->dtype, WF_SHAPE(at->rows, at->columns), data);
        wf_array expected =
            run_on(compiled(&(wf_compile_options){.unoptimized = true}), input, NULL);
        for (int i = 0; runnable_cpu(i) != NULL; i++) {
            assert_same_bytes(compiled(&(wf_compile_options){.cpu = runnable_cpu(i)}), input,
                              expected);
        }
        restart_graph();
    }
}

#define ASSERT_MOVES_ALIKE(move, ...)                     \
    do {                                                  \
        static const matrix_case cases[] = {__VA_ARGS__}; \
        assert_moves_alike(move, cases, IR_COUNT(cases)); \
    } while (0)

static void assert_no_gather_or_scatter(void) {
    const char *code = dumped("asm", &(wf_compile_options){.cpu = "x86-64-v4"});
    assert_int_equal(count_occurrences(code, "\tvgather") + count_occurrences(code, "\tvscatter"),
                     0);
}

static wf_tensor *transposed(wf_tensor *x) {
    return wf_transpose(x, WF_ALL_AXES);
}

TEST(a_transpose_with_rows_and_columns_left_over_stays_in_bounds) {
    ASSERT_MOVES_ALIKE(transposed, {WF_UINT8, 111, 47}, {WF_INT16, 33, 35, true},
                       {WF_FLOAT32, 47, 45}, {WF_FLOAT32, 17, 23, true}, {WF_FLOAT64, 31, 19},
                       {WF_COMPLEX64, 37, 29}, {WF_COMPLEX64, 201, 3, true});
    wf_output("y", transposed(float_input("x", "47, 45")));
    assert_no_gather_or_scatter();
}

static wf_tensor *upside_down(wf_tensor *x) {
    return wf_reverse(x, WF_AXES(0));
}

static wf_tensor *every_third_backwards(wf_tensor *x) {
    return wf_index(x, "::-3");
}

TEST(short_rows_that_go_backwards_stay_in_bounds) {
    ASSERT_MOVES_ALIKE(upside_down, {WF_UINT8, 1001, 3}, {WF_FLOAT32, 333, 2, true},
                       {WF_FLOAT32, 333, 1, true}, {WF_COMPLEX64, 333, 1});
    ASSERT_MOVES_ALIKE(every_third_backwards, {WF_FLOAT32, 190, 1}, {WF_INT16, 1000, 2, true});
    wf_output("y", every_third_backwards(float_input("x", "4096")));
    assert_contains(dumped("loops", &(wf_compile_options){.cpu = "x86-64-v4"}), " picks ");
}

// The records include the first and the last.
static wf_tensor *roots_of_records(wf_tensor *x) {
    wf_tensor *steps = wf_range(SCALAR(0), wf_dim(x, 0), SCALAR(1));
    wf_tensor *ids = wf_floormod(wf_multiply(steps, SCALAR(7)), wf_dim(x, 0));
    return wf_sqrt(wf_gather(x, ids, 0, NULL));
}

TEST(a_gather_of_records_loads_each_at_once) {
    ASSERT_MOVES_ALIKE(roots_of_records, {WF_FLOAT32, 320, 3}, {WF_FLOAT32, 333, 2, true},
                       {WF_FLOAT64, 320, 3, true});
    wf_output("y", roots_of_records(float_input("x", "4096, 3")));
    assert_no_gather_or_scatter();
}

static wf_tensor *padded(wf_tensor *x) {
    return wf_pad(wf_multiply(wf_add(x, x), x), WF_SIZES(1, 2, 3, 2), NULL);
}

TEST(the_pieces_of_short_padded_rows_share_a_kernel) {
    ASSERT_MOVES_ALIKE(padded, {WF_UINT8, 1001, 3}, {WF_FLOAT32, 20001, 3, true},
                       {WF_COMPLEX64, 333, 2});
    wf_output("y", padded(float_input("x", "n, 3")));
    assert_int_equal(count_occurrences(dumped("kernels", NULL), ": n rows\n"), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_transpose_with_rows_and_columns_left_over_stays_in_bounds),
        PROGRAM_TEST(short_rows_that_go_backwards_stay_in_bounds),
        PROGRAM_TEST(a_gather_of_records_loads_each_at_once),
        PROGRAM_TEST(the_pieces_of_short_padded_rows_share_a_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
