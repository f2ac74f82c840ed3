// What is chosen to fold. The evaluator here only records its graph and fills in one value.
#include <string.h>

#include "ir/build.h"
#include "tests/support/graph_text.h"

static const char *evaluated;

static bool fill_with_ones(const ir_graph *graph, void *const *results) {
    assert_null(evaluated);
    evaluated = text_of(graph);
    for (size_t i = 0; i < graph->outputs.count; i++) {
        for (int64_t j = 0; j < ir_fixed_count(graph->outputs.items[i].node); j++) {
            ((float *)results[i])[j] = 1;
        }
    }
    return true;
}

static bool refuse(const ir_graph *graph, void *const *results) {
    (void)results;
    evaluated = text_of(graph);
    return false;
}

static const char *fold(const char *body, bool (*evaluate)(const ir_graph *, void *const *)) {
    evaluated = NULL;
    return after_pass("fold_constants", body, &(pass_options){.evaluate = evaluate});
}

// The body, after %w, a constant of 300 zeros.
static const char *with_weights(const char *body) {
    enum {
        BASE64_LENGTH = 1600
    };
    ir_context *context = new_test_context();
    char *zeros = memset(ir_allocate(context, BASE64_LENGTH + 1, 1), 'A', BASE64_LENGTH);
    return ir_format(context, "%%w: float32[1, 300] = constant(base64=\"%s\") %s", zeros, body);
}

#define SCALED                              \
    "%x: float32[n, 300] = input(\"x\")\n"  \
    "%e = exp(%w)\n"                        \
    "%s = sqrt(%e)\n"                       \
    "%b: float32[n, 300] = broadcast(%s)\n" \
    "%y = multiply(%x, %b)\n"

TEST(every_constant_part_folds_in_one_evaluation) {
    const char *text = fold(with_weights(SCALED "%z = reduce(%e, sum, axis=1)"), fill_with_ones);
    assert_int_equal(count_occurrences(evaluated, "output"), 2);
    assert_int_equal(count_occurrences(evaluated, "input"), 0);
    assert_int_equal(count_occurrences(text, "exp("), 0);
    assert_contains(text, "float32[1, 300] = constant(base64=\"AACAPwAAgD8");
    assert_contains(text, "float32[n, 300] = broadcast(");
    assert_contains(text, "float32[1, 1] = constant([1])");
}

TEST(a_result_that_outgrows_its_constants_is_left_to_the_run) {
    const char *text = fold(with_weights("%e = exp(%w)\n"
                                         "%b: float32[100, 300] = broadcast(%e)\n"
                                         "%y = sin(%b)"),
                            fill_with_ones);
    assert_int_equal(count_occurrences(text, "exp("), 0);
    assert_contains(text, "float32[100, 300] = sin(");
}

TEST(views_fills_and_a_few_scalars_are_not_worth_a_compile) {
    fold(with_weights("%t = transpose(%w, [1, 0])\n"
                      "%i: int32[1000] = iota()\n"
                      "%f: float32[1000] = cast(%i)\n"
                      "%c: float32[] = constant([2])\n"
                      "%s = sqrt(%c)"),
         fill_with_ones);
    assert_null(evaluated);
}

TEST(the_graph_stays_if_evaluation_fails_or_is_unavailable) {
    const char *unfolded = fold(with_weights(SCALED), NULL);
    assert_contains(unfolded, "sqrt(");
    assert_string_equal(fold(with_weights(SCALED), refuse), unfolded);
    assert_non_null(evaluated);
}

#define DRAW(key, count)                             \
    key "%r: uint64[1, 1] = reshape(%key)\n"         \
        "%k: uint64[1, " count "] = broadcast(%r)\n" \
        "%i: uint64[" count "] = iota()\n"           \
        "%c: uint64[1, " count "] = reshape(%i)\n"   \
        "%bits = philox(%c, %k, %k, %k)\n"           \
        "%noise: float32[1, " count "] = cast(%bits)\n"

TEST(what_differs_from_run_to_run_never_folds) {
    fold(with_weights(DRAW("%key = call(run_count)", "300") "%y = add(%w, %noise)"),
         fill_with_ones);
    assert_null(evaluated);
    fold(with_weights(DRAW("%key = call(entropy)", "300") "%y = reduce(%noise, sum, axis=1)"),
         fill_with_ones);
    assert_null(evaluated);
}

TEST(a_large_draw_does_not_become_a_constant) {
    fold(DRAW("%key: uint64[] = constant([3])", "1000"), fill_with_ones);
    assert_null(evaluated);
}

TEST(a_few_segments_of_a_large_constant_are_worth_folding) {
    const char *text = fold(with_weights("%a: int64[1, 2] = constant([0, 100])\n"
                                         "%b: int64[1, 2] = constant([100, 300])\n"
                                         "%y = segment(%w, %a, %b, sum, axis=1)"),
                            fill_with_ones);
    assert_contains(text, "float32[1, 2] = constant([1, 1])");
}

TEST(a_pack_folds_however_small_or_padded_and_a_view_of_it_stays) {
    const char *text = fold("%c: float32[2, 1] = constant([2, 3])\n"
                            "%zero: float32[1, 1] = constant([0])\n"
                            "%zeros: float32[2, 15] = broadcast(%zero)\n"
                            "%padded = concat(%c, %zeros, axis=1) %p = pack(%padded)\n"
                            "%y: float32[2, 1] = slice(%p, starts=[0, 0])",
                            fill_with_ones);
    assert_contains(evaluated, "pack(");
    assert_contains(text, "float32[2, 16] = constant([1, 1,");
    assert_contains(text, "slice(");
}

TEST(a_dot_of_constants_folds) {
    const char *text =
        fold(with_weights("%t = transpose(%w, [1, 0]) %y = dot(%w, %t)"), fill_with_ones);
    assert_contains(text, "float32[1, 1] = constant([1])");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_constant_part_folds_in_one_evaluation),
        cmocka_unit_test(a_result_that_outgrows_its_constants_is_left_to_the_run),
        cmocka_unit_test(views_fills_and_a_few_scalars_are_not_worth_a_compile),
        cmocka_unit_test(the_graph_stays_if_evaluation_fails_or_is_unavailable),
        cmocka_unit_test(what_differs_from_run_to_run_never_folds),
        cmocka_unit_test(a_large_draw_does_not_become_a_constant),
        cmocka_unit_test(a_few_segments_of_a_large_constant_are_worth_folding),
        cmocka_unit_test(a_pack_folds_however_small_or_padded_and_a_view_of_it_stays),
        cmocka_unit_test(a_dot_of_constants_folds),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
