// Einstein sums, beside plain loops over every label.
#include <stdio.h>
#include <string.h>

#include "ir/containers.h"
#include "tests/support/cpu_levels.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"
#include "tests/support/random_bits.h"

enum {
    MAX_OPERANDS = 10,
    LETTERS = 26
};

// The loops take equations with small letters and an explicit result. 'c' has size 1.
static int64_t size_of(char label) {
    static const int64_t sizes[] = {2, 3, 1, 4, 2, 3, 2, 2, 3, 2};
    return sizes[(size_t)(label - 'a') % IR_COUNT(sizes)];
}

// Where the labels that start at `text` point, when each is at its place in `index`.
static int64_t position_of(const char *text, const int64_t *index) {
    int64_t position = 0;
    for (; *text >= 'a'; text++) {
        position = position * size_of(*text) + index[*text - 'a'];
    }
    return position;
}

static wf_array zeros_for(const char *text) {
    wf_shape shape = {0};
    for (; *text >= 'a'; text++) {
        shape.sizes[shape.rank++] = size_of(*text);
    }
    wf_array array;
    assert_int_equal(wf_array_allocate(&array, WF_INT64, shape, NULL), WF_OK);
    memset(array.data, 0, (size_t)wf_array_count(&array) * sizeof(int64_t));
    return array;
}

static bool advance(const char *plain, int64_t *index) {
    for (int i = 0; i < LETTERS; i++) {
        if (strchr(plain, 'a' + i) != NULL && ++index[i] < size_of((char)('a' + i))) {
            return true;
        }
        index[i] = 0;
    }
    return false;
}

static wf_array sum_by_loops(const char *plain, const wf_array *inputs, size_t count) {
    const char *result = strchr(plain, '>') + 1;
    wf_array sums = zeros_for(result);
    int64_t index[LETTERS] = {0};
    do {
        int64_t product = 1;
        const char *text = plain;
        for (size_t i = 0; i < count; i++, text += strcspn(text, ",-") + 1) {
            product *= ((const int64_t *)inputs[i].data)[position_of(text, index)];
        }
        ((int64_t *)sums.data)[position_of(result, index)] += product;
    } while (advance(plain, index));
    return sums;
}

static wf_tensor *random_input(const char *labels, size_t number, wf_array *array) {
    *array = zeros_for(labels);
    uint64_t seed = number + 1;
    for (int64_t i = 0; i < wf_array_count(array); i++) {
        ((int64_t *)array->data)[i] = (int64_t)(random_bits(&seed) % 19) - 9;
    }
    char sizes[32] = "";
    char *end = sizes;
    for (int axis = 0; axis < array->shape.rank; axis++) {
        end += sprintf(end, "%s%d", axis == 0 ? "" : ",", (int)array->shape.sizes[axis]);
    }
    return wf_input(graph, (char[]){(char)('a' + number), '\0'}, WF_INT64, sizes);
}

static void assert_same_as(const char *equation, const char *plain) {
    wf_array inputs[MAX_OPERANDS];
    wf_tensor *operands[MAX_OPERANDS];
    size_t count = 0;
    for (const char *text = plain; *text != '>'; text += strcspn(text, ",-") + 1, count++) {
        operands[count] = random_input(text, count, &inputs[count]);
    }
    wf_output("sum", wf_einsum(equation, wf_list_of(count, operands)));
    wf_array actual = {0};
    assert_int_equal(run_on_cpu(graph, NULL, inputs, &actual), WF_OK);
    wf_array expected = sum_by_loops(plain, inputs, count);
    if (actual.shape.rank != expected.shape.rank ||
        memcmp(actual.shape.sizes, expected.shape.sizes, actual.shape.rank * sizeof(int64_t)) !=
            0 ||
        memcmp(actual.data, expected.data, wf_array_count(&actual) * sizeof(int64_t)) != 0) {
        fail_msg("%s differs from %s", equation, plain);
    }
    wf_array_release(&actual);
    wf_array_release(&expected);
    while (count > 0) {
        wf_array_release(&inputs[--count]);
    }
    restart_graph();
}

#define assert_equations(...)                                                              \
    for (const char *const *at = (const char *[]){__VA_ARGS__, NULL}; *at != NULL; at++) { \
        assert_same_as(*at, *at);                                                          \
    }

TEST(one_operand_is_transposed_and_summed) {
    assert_equations("->", "abd->dab", "abd->b", "ab->");
}

TEST(a_repeated_label_is_a_diagonal) {
    assert_equations("aa->", "aba->ba", "bbb->b", "abab->ba", "a->aa", "ab->babb", "aab,bd->dad");
}

TEST(two_operands_have_batch_summed_and_free_labels) {
    assert_equations("a,a->", "ab,bd->da", "ab,b->a", "abd,adf->abf", "bad,fda->fba",
                     "abcd,bdef->fcae", "aebd,afbd->abfe", "abe,df->a");
}

TEST(operands_that_share_no_summed_label_are_multiplied) {
    assert_equations(",a->a", "a,b->ba", "ab,ba->ab", "abd,fb->dbfa");
    wf_output("y",
              wf_einsum("ab,bc->abc", WF_LIST(float_input("x", "2, 3"), float_input("y", "3, 4"))));
    assert_int_equal(count_occurrences(dumped("graph", NULL), "dot("), 0);
}

TEST(a_label_is_summed_only_when_no_later_operand_has_it) {
    assert_equations("ab,bd,df->af", "ab,ad,af->bdf", "ab,bd,da,a->", "a,b,d,abd->",
                     "ab,bd,de,ef,fg,gh,hi,ij,ja->d");
}

TEST(without_an_arrow_the_result_has_the_single_labels_in_order) {
    assert_same_as("db, ba", "db,ba->ad");
    assert_same_as("aa", "aa->");
    assert_same_as("aB", "ab->ba");
    assert_same_as("f...a", "fbda->bdaf");
}

TEST(an_ellipsis_stands_for_the_other_axes) {
    assert_same_as("...ij,...jk->...ik", "abde,bef->abdf");
    assert_same_as("i...j,j->i...", "abde,e->abd");
    assert_same_as("...i,...->i...", "a,->a");
    assert_same_as("i->...i", "a->a");
}

TEST(the_axes_of_an_ellipsis_broadcast) {
    assert_tensor(wf_einsum("...i,...i->...", WF_LIST(INTS("2, 1, 2", 1), INTS("3, 2", 1))),
                  "int32[2, 3]", 5, 11, 17, 11, 25, 39);
    assert_tensor(wf_einsum("...,...", WF_LIST(INTS("1, 1", 2), INTS("1, 2", 3))), "int32[1, 2]", 6,
                  8);
}

TEST(diagonals_empty_sums_and_complex_numbers_take_any_sizes) {
    assert_tensor(wf_einsum("ii,i->ii", WF_LIST(FLOATS("2, 2", 1), FLOATS("2", 5))),
                  "float32[2, 2]", 5, 0, 0, 24);
    assert_tensor(wf_einsum("ij,j->i", WF_LIST(FLOATS("2, 0", 0), FLOATS("0", 0))), "float32[2]", 0,
                  0);
    wf_tensor *z = INPUT(WF_COMPLEX128, "2", 1, 2, 3, 4);
    assert_tensor(wf_einsum("i,i,", WF_LIST(z, z, SCALAR(2))), "complex128[]", -20, 56);
}

TEST(a_chain_is_joined_in_its_cheapest_order) {
    wf_tensor *a = float_input("a", "500, 400");
    wf_tensor *b = float_input("b", "400, 300");
    wf_output("right", wf_einsum("ij,jk,k", WF_LIST(a, b, float_input("v", "300"))));
    wf_output("left", wf_einsum("jk,ij,i", WF_LIST(b, a, float_input("w", "500"))));
    const char *text = dumped("graph", NULL);
    assert_int_equal(count_occurrences(text, "dot("), 4);
    assert_int_equal(count_occurrences(text, ", 1] = dot("), 4);
}

TEST(sizes_that_disagree_are_named) {
    assert_fails(wf_einsum("ij,jk", WF_LIST(INTS("2, 3", 0), INTS("1, 2", 0))),
                 "the sizes of j differ: int32[2, 3] and int32[1, 2]");
    assert_fails(wf_einsum("ii", WF_LIST(INTS("2, 3", 0))), "the sizes of i differ: int32[2, 3]");
    assert_fails(wf_einsum("...,...", WF_LIST(INTS("2", 0), INTS("3", 0))),
                 "cannot broadcast the \"...\" of int32[2] and int32[3]");
}

TEST(a_bad_equation_is_quoted_with_its_fault) {
    static const char *const cases[][2] = {
        {"ij,jk", "the equation \"ij,jk\" takes 2 operands, not 1"},
        {"i", "has 1 labels for operand 0, which is int32[2, 2]"},
        {"i...jk", "has 3 labels"},
        {"i1", "at \"1\""},
        {"i..j", "at \"..j\""},
        {"...i...", "at \"...\""},
        {"ij-i", "at \"-i\""},
        {"ij->i,j", "must end before \",j\""},
        {"ij->i->j", "must end before \"->j\""},
        {"ij->k", "has the label k in its result, but in no operand"},
        {"i...->i", "needs \"...\" in its result"},
        {"ij->iiiiijjjj", "UNIMPLEMENTED"},
        {NULL, "the equation is NULL"}};
    for (size_t i = 0; i < IR_COUNT(cases); i++) {
        assert_fails(wf_einsum(cases[i][0], WF_LIST(INTS("2, 2", 0))), cases[i][1]);
    }
    assert_fails(wf_einsum("i", WF_LIST(BOOLS("1", 0))), "expected integers or floats");
    assert_fails(wf_einsum("i,i", WF_LIST(INTS("1", 0), FLOATS("1", 0))), "dtypes differ");
    assert_null(wf_einsum("", (wf_list){0}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(one_operand_is_transposed_and_summed),
        PROGRAM_TEST(a_repeated_label_is_a_diagonal),
        PROGRAM_TEST(two_operands_have_batch_summed_and_free_labels),
        PROGRAM_TEST(operands_that_share_no_summed_label_are_multiplied),
        PROGRAM_TEST(a_label_is_summed_only_when_no_later_operand_has_it),
        PROGRAM_TEST(without_an_arrow_the_result_has_the_single_labels_in_order),
        PROGRAM_TEST(an_ellipsis_stands_for_the_other_axes),
        WITH_ANY_SIZES(the_axes_of_an_ellipsis_broadcast),
        WITH_ANY_SIZES(diagonals_empty_sums_and_complex_numbers_take_any_sizes),
        PROGRAM_TEST(a_chain_is_joined_in_its_cheapest_order),
        WITH_ANY_SIZES(sizes_that_disagree_are_named),
        WITH_FIXED_SIZES(a_bad_equation_is_quoted_with_its_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
