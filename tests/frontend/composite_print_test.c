#include <string.h>
#include <weft/eval.h>

#include "tests/support/test.h"

enum {
    MANY = 2000
};

static char text[8192];
static wf_error error;

static wf_array counting(wf_shape shape) {
    static int64_t numbers[MANY];
    for (int64_t index = 0; index < MANY; index++) {
        numbers[index] = index;
    }
    return wf_array_wrap(WF_INT64, shape, numbers);
}

#define SPLITS(...)                                                                       \
    wf_array_wrap(WF_INT64, WF_SHAPE(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), \
                  (int64_t[]){__VA_ARGS__})

// What is printed, or the error.
static const char *ragged(wf_array values, wf_array splits) {
    FILE *file = fmemopen(text, sizeof(text), "w");
    wf_ragged_print(&values, &splits, 1, file, &error);
    fclose(file);
    return error.code == WF_OK ? text : error.message;
}

static const char *sparse(wf_array values, wf_array indices, wf_array shape) {
    FILE *file = fmemopen(text, sizeof(text), "w");
    wf_sparse_print(&values, &indices, &shape, file, &error);
    fclose(file);
    return error.code == WF_OK ? text : error.message;
}

TEST(rows_share_a_line_until_it_is_too_long) {
    assert_string_equal(ragged(counting(WF_SHAPE(2, 2)), SPLITS(0, 0, 2)),
                        "int64[2, None, 2]\n[[], [[0, 1], [2, 3]]]\n");
    assert_string_equal(ragged(counting(WF_SHAPE(30)), SPLITS(0, 1, 1, 30)),
                        "int64[3, None]\n[[0],\n [],\n"
                        " [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, "
                        "21, 22, 23, 24, 25, 26,\n  27, 28, 29]]\n");
}

TEST(a_large_value_shows_only_its_ends) {
    assert_string_equal(ragged(counting(WF_SHAPE(MANY)), SPLITS(0, 1, MANY)),
                        "int64[2, None]\n[[0], [1, 2, 3, ..., 1997, 1998, 1999]]\n");
    assert_string_equal(ragged(counting(WF_SHAPE(MANY - 1)), counting(WF_SHAPE(MANY))),
                        "int64[1999, None]\n[[0], [1], [2], ..., [1996], [1997], [1998]]\n");
    assert_contains(sparse(counting(WF_SHAPE(MANY)), counting(WF_SHAPE(MANY, 1)), SPLITS(MANY)),
                    "\n[2]: 2\n...\n[1997]: 1997\n");
}

TEST(parts_that_do_not_fit_are_refused) {
    wf_array values = counting(WF_SHAPE(3));
    assert_contains(ragged(values, SPLITS(0, 9, 3)), "do not rise from 0 to 3");
    assert_contains(ragged(values, SPLITS(0, 4)), "do not rise from 0 to 3");
    assert_contains(ragged(values, counting(WF_SHAPE(0))), "do not rise from 0 to 3");
    assert_contains(ragged(values, counting(WF_SHAPE(2, 2))), "must be int64 of rank 1");
    assert_contains(ragged(counting(WF_SCALAR_SHAPE), SPLITS(0)), "have no axis");
    assert_contains(sparse(values, counting(WF_SHAPE(2, 1)), SPLITS(5)), "do not fit");
    assert_contains(sparse(values, counting(WF_SHAPE(3, 2)), SPLITS(5)), "do not fit");
    assert_int_equal(wf_ragged_print(&values, NULL, 1, stdout, NULL), WF_INVALID_ARGUMENT);
    assert_int_equal(wf_sparse_print(NULL, &values, &values, stdout, NULL), WF_INVALID_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_share_a_line_until_it_is_too_long),
        cmocka_unit_test(a_large_value_shows_only_its_ends),
        cmocka_unit_test(parts_that_do_not_fit_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
