// Sizes that the data decides: one program serves them all, and what follows them is fused.
#include <string.h>

#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

typedef wf_tensor *sized_by(wf_tensor *x, wf_tensor *count);

static wf_tensor *range_of(wf_tensor *x, wf_tensor *count) {
    return wf_add(wf_index(x, "0"), wf_to_float(wf_range(SCALAR(0), count, SCALAR(1))));
}

static wf_tensor *fill_of(wf_tensor *x, wf_tensor *count) {
    return wf_add(wf_fill(WF_SIZES(count), wf_index(x, "2")), range_of(x, count));
}

static wf_tensor *slice_of(wf_tensor *x, wf_tensor *count) {
    return wf_slice(x, WF_SIZES(1), WF_SIZES(count));
}

static wf_tensor *split_of(wf_tensor *x, wf_tensor *count) {
    return wf_item(wf_split_sizes(x, WF_SIZES(-1, count), 0), 1);
}

static wf_tensor *mask_of(wf_tensor *x, wf_tensor *count) {
    return wf_boolean_mask(x, wf_less(x, wf_to_float(count)), 0);
}

static wf_tensor *repeat_of(wf_tensor *x, wf_tensor *count) {
    wf_tensor *from_end = wf_subtract(wf_index(x, "-1"), x);
    return wf_repeat(x, wf_to_int32(wf_less(from_end, wf_to_float(count))), NULL);
}

static wf_tensor *top_of(wf_tensor *x, wf_tensor *count) {
    return wf_top_k(x, WF_SIZE(count), NULL).values;
}

static wf_tensor *difference_of(wf_tensor *x, wf_tensor *count) {
    return wf_setdiff1d(x, wf_slice(x, WF_SIZES(count), WF_SIZES(-1)), NULL).values;
}

enum {
    LENGTH = 1000
};

// With x = 0, 1, 2, ..., each gives `count` elements: first + shift * count + step * i.
static const struct {
    sized_by *build;
    int first;
    int shift;
    int step;
} cases[] = {
    {range_of, 0, 0, 1},         {fill_of, 2, 0, 1},       {slice_of, 1, 0, 1},
    {split_of, LENGTH, -1, 1},   {mask_of, 0, 0, 1},       {repeat_of, LENGTH, -1, 1},
    {top_of, LENGTH - 1, 0, -1}, {difference_of, 0, 0, 1},
};

static void build_work_after(sized_by *build) {
    restart_graph();
    wf_tensor *x = float_input("x", "n");
    wf_tensor *part = build(x, wf_input(graph, "count", WF_INT32, ""));
    wf_output("y", wf_sqrt(wf_square(wf_add(part, SCALAR(1)))));
}

static wf_array run_with_count(const wf_program *program, int32_t count) {
    static float x[LENGTH];
    for (int i = 0; i < LENGTH; i++) {
        x[i] = (float)i;
    }
    wf_array inputs[] = {wf_array_wrap(WF_FLOAT32, WF_SHAPE(LENGTH), x),
                         wf_array_wrap(WF_INT32, (wf_shape){0}, &count)};
    wf_array y = {0};
    assert_int_equal(wf_run(program, inputs, IR_COUNT(inputs), &y, 1, NULL, NULL), WF_OK);
    return y;
}

TEST(one_program_serves_every_size) {
    static const int32_t counts[] = {17, 0, LENGTH - 1, 1, 64};
    for (size_t i = 0; i < IR_COUNT(cases); i++) {
        build_work_after(cases[i].build);
        const wf_program *program = compiled(NULL);
        for (size_t j = 0; j < IR_COUNT(counts); j++) {
            wf_array y = run_with_count(program, counts[j]);
            assert_int_equal(y.shape.sizes[0], counts[j]);
            int start = 1 + cases[i].first + (cases[i].shift * counts[j]);
            for (int k = 0; k < counts[j]; k++) {
                assert_float_equal(((float *)y.data)[k], start + (cases[i].step * k), 0);
            }
            wf_array_release(&y);
        }
    }
}

static const char *last_kernel(const char *loops) {
    for (const char *next = loops; next != NULL; next = strstr(loops + 1, "\nkernel")) {
        loops = next;
    }
    return loops;
}

TEST(the_work_after_such_a_size_is_one_vector_loop) {
    const wf_compile_options avx2 = {.cpu = "x86-64-v3"};
    for (size_t i = 0; i < IR_COUNT(cases); i++) {
        build_work_after(cases[i].build);
        const char *kernel = last_kernel(dumped("loops", &avx2));
        assert_int_equal(count_occurrences(kernel, "stage "), 1);
        assert_contains(kernel, "add float32x8");
        assert_contains(kernel, "multiply float32x8");
        assert_contains(kernel, "sqrt float32x8");
        assert_contains(kernel, "store float32x8 output0");
    }
}

TEST(an_endless_list_of_sizes_is_refused_at_once) {
    wf_tensor *sizes = wf_ones(graph, WF_INT32, WF_SIZES(INT32_MAX));
    assert_fails(wf_reshape(FLOATS("1", 0), WF_SIZES(sizes)), "can have at most 1048576 elements");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXED_SIZES(an_endless_list_of_sizes_is_refused_at_once),
        PROGRAM_TEST(one_program_serves_every_size),
        PROGRAM_TEST(the_work_after_such_a_size_is_one_vector_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
