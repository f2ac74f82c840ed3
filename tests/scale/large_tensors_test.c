// Tensors whose positions don't fit 32 bits. Their memory is mapped and never written, apart from
// a few marks, so only results take real memory. `scale_large_tensors_test all` adds the cases
// that have large results, which need 5 GB and as much in the temporary folder.
#include <string.h>
#include <sys/mman.h>

#include "ir/context.h"
#include "tests/support/folder.h"
#include "tests/support/programs.h"

// The marks are 1, 2 and 3, and the last two lie past 2^31.
static const int64_t ROWS = 32771;
static const int64_t COLUMNS = 65539;
static const int64_t COUNT = 32771 * (int64_t)65539;
static const int64_t marks[] = {5, ((int64_t)1 << 31) + 7, (32771 * (int64_t)65539) - 2};

static int8_t *elements;

static int map_elements(__attribute__((unused)) void **state) {
    elements = mmap(NULL, (size_t)COUNT, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(elements != MAP_FAILED);
    madvise(elements, (size_t)COUNT, MADV_HUGEPAGE); // which makes reading it far quicker
    for (size_t i = 0; i < IR_COUNT(marks); i++) {
        elements[marks[i]] = (int8_t)(i + 1);
    }
    return 0;
}

static int unmap_elements(__attribute__((unused)) void **state) {
    return munmap(elements, (size_t)COUNT);
}

static wf_tensor *matrix(const char *sizes) {
    restart_graph();
    return wf_input(graph, "x", WF_INT8, sizes);
}

static wf_tensor *flat(wf_tensor *x) {
    return wf_reshape(x, WF_SIZES(-1));
}

static wf_tensor *vector(void) {
    return flat(matrix("n, m"));
}

static wf_tensor *positions(void) {
    return wf_constant(graph, WF_INT64, WF_SHAPE(3), marks, 3);
}

static wf_tensor *is_marked(wf_tensor *x) {
    return wf_not_equal(x, wf_scalar_int(graph, 0));
}

static wf_array computed(wf_tensor *y) {
    wf_output("y", y);
    wf_array input = wf_array_wrap(WF_INT8, WF_SHAPE(ROWS, COLUMNS), elements);
    wf_array output = {0};
    wf_error error;
    wf_run(compiled(NULL), &input, 1, &output, 1, NULL, &error);
    assert_string_equal(error.message, "");
    return output;
}

#define assert_integers(tensor, ...) \
    check_integers(tensor, (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}))
static void check_integers(wf_tensor *y, const int64_t *expected, size_t bytes) {
    wf_array output = computed(wf_cast(y, WF_INT64));
    assert_int_equal((size_t)wf_array_count(&output) * sizeof(int64_t), bytes);
    assert_memory_equal(output.data, expected, bytes);
    wf_array_release(&output);
}

// That an array of int8 is 0 apart from the three marks, at these places. Releases it.
static void assert_marked(wf_array array, int64_t count, const int64_t *places) {
    assert_int_equal(wf_array_count(&array), count);
    const int8_t *values = array.data;
    static const char zeros[1 << 12];
    int64_t found = 0;
    for (int64_t start = 0; start < count; start += (int64_t)sizeof(zeros)) {
        int64_t end =
            start + (int64_t)sizeof(zeros) < count ? start + (int64_t)sizeof(zeros) : count;
        bool is_zero = memcmp(values + start, zeros, (size_t)(end - start)) == 0;
        for (int64_t i = start; !is_zero && i < end; i++) {
            found += values[i] != 0;
        }
    }
    assert_int_equal(found, 3);
    for (int i = 0; i < 3; i++) {
        assert_int_equal(values[places[i]], i + 1);
    }
    wf_array_release(&array);
}

TEST(a_sum_and_an_argmax_see_every_element) {
    assert_integers(wf_reduce_sum(matrix("n, m"), WF_ALL_AXES, NULL), 6);
    assert_integers(wf_argmax(vector(), 0, NULL), marks[2]);
}

TEST(gathers_and_slices_reach_the_far_end) {
    wf_tensor *x = vector();
    assert_integers(wf_gather(x, positions(), 0, NULL), 1, 2, 3);
    assert_integers(wf_index(vector(), "5::2147483650"), 1, 2);
    assert_integers(wf_index(flat(matrix("32771, 65539")), "-3:"), 0, 3, 0);
    // Each index fits 32 bits, and the position that they make doesn't.
    x = matrix("n, m");
    wf_tensor *pairs = wf_nested_constant(graph, WF_INT32, "[[32770, 65537], [0, 5]]");
    assert_integers(wf_gather_nd(x, pairs, NULL), 3, 1);
    x = matrix("32771, 65539");
    wf_tensor *rows = wf_gather(x, wf_nested_constant(graph, WF_INT32, "[32770, 1]"), 0, NULL);
    assert_integers(wf_reduce_sum(rows, WF_AXES(1), NULL), 3, 0);
}

TEST(sizes_and_counts_pass_32_bits) {
    assert_integers(wf_size_of(vector()), COUNT);
    wf_tensor *x = vector();
    assert_integers(wf_count_nonzero(wf_logical_not(is_marked(x)), WF_ALL_AXES, NULL), COUNT - 3);
    assert_integers(
        wf_reduce_sum(wf_reduce_max(matrix("n, m"), WF_AXES(0), NULL), WF_ALL_AXES, NULL), 6);
}

TEST(an_index_type_that_is_too_narrow_is_refused) {
    wf_output("y", wf_argmax(flat(matrix("32771, 65539")), 0, &(wf_arg_options){WF_INT32}));
    assert_int_equal(wf_graph_status(graph, NULL), WF_INVALID_ARGUMENT);
}

TEST(nonzero_and_masks_find_far_positions) {
    assert_integers(wf_where_indices(is_marked(vector())), marks[0], marks[1], marks[2]);
    wf_tensor *x = vector();
    assert_integers(wf_boolean_mask(x, is_marked(x), 0), 1, 2, 3);
}

TEST(elementwise_results_and_concats_are_written_in_full) {
    assert_marked(computed(wf_abs(matrix("n, m"))), COUNT, marks);
    wf_tensor *x = vector();
    wf_tensor *rolled = wf_concat(WF_LIST(wf_index(x, "-1:"), wf_index(x, ":-1")), 0);
    assert_marked(computed(rolled), COUNT, (int64_t[]){marks[0] + 1, marks[1] + 1, marks[2] + 1});
}

TEST(transposes_and_reversals_move_far_elements) {
    int64_t across[3];
    int64_t mirrored[3];
    for (int i = 0; i < 3; i++) {
        across[i] = ((marks[i] % COLUMNS) * ROWS) + (marks[i] / COLUMNS);
        mirrored[i] = COUNT - 1 - marks[i];
    }
    assert_marked(computed(wf_transpose(matrix("32771, 65539"), WF_AXES(1, 0))), COUNT, across);
    assert_marked(computed(wf_reverse(vector(), WF_AXES(0))), COUNT, mirrored);
}

TEST(scatters_write_far_positions) {
    wf_tensor *x = vector();
    wf_tensor *values = wf_gather(x, positions(), 0, NULL);
    wf_tensor *places = wf_expand_dims(positions(), 1);
    assert_marked(computed(wf_scatter_nd(places, values, WF_SIZES(wf_dim(x, 0)), NULL)), COUNT,
                  marks);
}

TEST(a_scan_carries_its_total_to_the_end) {
    wf_array totals = computed(wf_cumsum(vector(), 0, NULL));
    const int8_t *values = totals.data;
    assert_int_equal(values[marks[1] - 1], 1);
    assert_int_equal(values[marks[1]], 3);
    assert_int_equal(values[COUNT - 1], 6);
    wf_array_release(&totals);
}

TEST(a_npy_file_holds_it_all) {
    wf_array saved = wf_array_wrap(WF_INT8, WF_SHAPE(COUNT), elements);
    assert_int_equal(wf_npy_save("large.npy", &saved, NULL), WF_OK);
    wf_array loaded = {0};
    assert_int_equal(wf_npy_load("large.npy", &loaded, NULL), WF_OK);
    assert_marked(loaded, COUNT, marks);
}

int main(int count, __attribute__((unused)) char **words) {
    const struct CMUnitTest quick[] = {
        PROGRAM_TEST(a_sum_and_an_argmax_see_every_element),
        PROGRAM_TEST(gathers_and_slices_reach_the_far_end),
        PROGRAM_TEST(an_index_type_that_is_too_narrow_is_refused),
    };
    const struct CMUnitTest slow[] = {
        PROGRAM_TEST(sizes_and_counts_pass_32_bits),
        PROGRAM_TEST(nonzero_and_masks_find_far_positions),
        PROGRAM_TEST(elementwise_results_and_concats_are_written_in_full),
        PROGRAM_TEST(transposes_and_reversals_move_far_elements),
        PROGRAM_TEST(scatters_write_far_positions),
        PROGRAM_TEST(a_scan_carries_its_total_to_the_end),
        PROGRAM_TEST(a_npy_file_holds_it_all),
    };
    return cmocka_run_group_tests(quick, map_elements, unmap_elements) +
           (count > 1 ? cmocka_run_group_tests(slow, map_elements, unmap_elements) : 0);
}
