// Sums over a batch of dots or scatters: their values, and which of them merge.
#include <math.h>

#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

static wf_tensor *sum_along(wf_tensor *x, int axis) {
    return wf_reduce_sum(x, WF_AXES(axis), NULL);
}

// [[3, 4], [6, 8]] and [[15, 18], [20, 24]].
static wf_tensor *outer_products(void) {
    return wf_matmul(FLOATS("2, 2, 1", 1), FLOATS("2, 1, 2", 3), NULL);
}

TEST(a_sum_of_dots_keeps_its_values) {
    wf_tensor *products = outer_products();
    wf_tensor *scales = FLOATS("2, 1, 1", 2, 4);
    assert_tensor(sum_along(products, 0), "float32[2, 2]", 18, 22, 26, 32);
    assert_tensor(sum_along(wf_transpose(products, WF_ALL_AXES), 2), "float32[2, 2]", 18, 26, 22,
                  32);
    assert_tensor(sum_along(wf_divide(wf_multiply(scales, products), SCALAR(3)), 0),
                  "float32[2, 2]", 22, 80.0 / 3, 92.0 / 3, 112.0 / 3);
    wf_tensor *flat = wf_reshape(wf_add(products, outer_products()), WF_SIZES(2, 4));
    assert_tensor(sum_along(wf_pad(flat, WF_SIZES(0, 0, 1, 0), NULL), 0), "float32[5]", 0, 36, 44,
                  52, 64);
    wf_tensor *two_batches = wf_matmul(FLOATS("2, 2, 1, 2", 1), FLOATS("2, 2, 2, 1", 1), NULL);
    assert_tensor(sum_along(two_batches, 0), "float32[2, 1, 1]", 66, 138);
}

TEST(the_norm_of_an_outer_product_survives_factors_of_any_scale) {
    wf_tensor *products =
        wf_matmul(FLOATS("2, 2, 1", 1, 2, 0x1p-100, 0), FLOATS("2, 1, 2", 3, 4, 0x1p100, 0), NULL);
    assert_tensor(wf_reduce_sum(wf_square(products), WF_AXES(1, 2), NULL), "float32[2]", 125, 1);
}

TEST(an_infinity_gives_what_the_unmerged_form_gives) {
    wf_tensor *dots =
        wf_matmul(FLOATS("2, 1, 2", 2, -1, 1, 1), FLOATS("2, 2, 1", 1, 1, 1, 1), NULL);
    assert_tensor(sum_along(wf_multiply(FLOATS("2, 1, 1", INFINITY, 1), dots), 0), "float32[1, 1]",
                  INFINITY);
    wf_tensor *outer =
        wf_matmul(FLOATS("2, 2, 1", INFINITY, 1, INFINITY, 1), FLOATS("2, 1, 2", 0, 1, 2, 1), NULL);
    assert_tensor(wf_reduce_sum(wf_square(outer), WF_AXES(1, 2), NULL), "float32[2]", NAN,
                  INFINITY);
}

#define DOTS(inner)                                                                             \
    "%x: float32[n, 8, " inner "] = input(\"x\") %y: float32[n, " inner ", 4] = input(\"y\")\n" \
    "%d = dot(%x, %y)\n"
#define SUM(of, axis) "%s = reduce(" of ", sum, axis=" axis ")\n"
#define SCATTERS(initial)                                                               \
    "%i: int32[n, 3] = input(\"i\") %u: float32[n, 3] = input(\"u\")\n"                 \
    "%c: float32[1, 1] = constant([" initial "]) %z: float32[n, 100] = broadcast(%c)\n" \
    "%d = scatter(%z, %i, %u, sum, axis=1)\n"

static bool merges(const char *body) {
    return count_occurrences(after_pass("merge_sums", body, NULL), "reduce(") == 0;
}

TEST(only_a_batch_axis_merges) {
    assert_true(merges(DOTS("64") SUM("%d", "0")));
    assert_false(merges(DOTS("64") SUM("%d", "1")));
    assert_true(merges(SCATTERS("0") SUM("%d", "0")));
    assert_false(merges(SCATTERS("0") SUM("%d", "1")));
    assert_false(merges(SCATTERS("1") SUM("%d", "0")));
}

TEST(a_long_dot_that_is_needed_anyway_is_not_repeated) {
    assert_false(merges(DOTS("64") SUM("%d", "0") "%e = exp(%d)"));
    assert_true(merges(DOTS("1") SUM("%d", "0") "%e = exp(%d)"));
}

static bool factors_norm(const char *rows) {
    const char *body = ir_format(
        new_test_context(),
        "%%k: int64[] = input(\"k\") %%defined = define_size(%%k, symbol=$0)\n"
        "%%x: float32[2, 3, 1] = input(\"x\") %%y: float32[2, 1, 4] = input(\"y\")\n"
        "%%rows: float32[2, %s, 1] = slice(%%x, starts=[0, 0, 0]) %%d = dot(%%rows, %%y)\n"
        "%%norm = reduce(reduce(multiply(%%d, %%d), sum, axis=2), sum, axis=1)",
        rows);
    return count_occurrences(after_pass("merge_sums", body, NULL), "float64") > 0;
}

// The least of no squares is infinite, and would make NaN of a zero in the other factor.
TEST(the_norm_of_an_outer_product_that_may_be_empty_is_not_factored) {
    assert_true(factors_norm("max($0, 1)"));
    assert_false(factors_norm("max($0, 0)"));
    assert_false(factors_norm("$0"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(a_sum_of_dots_keeps_its_values),
        WITH_FIXED_SIZES(the_norm_of_an_outer_product_survives_factors_of_any_scale),
        WITH_FIXED_SIZES(an_infinity_gives_what_the_unmerged_form_gives),
        cmocka_unit_test(only_a_batch_axis_merges),
        cmocka_unit_test(a_long_dot_that_is_needed_anyway_is_not_repeated),
        cmocka_unit_test(the_norm_of_an_outer_product_that_may_be_empty_is_not_factored),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
