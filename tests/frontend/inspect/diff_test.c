#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/differential/program.h"
#include "tests/support/bodies.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

static const char *diff_of(const char *pass_name, const wf_compile_options *options) {
    wf_error error;
    return kept_text(wf_dump_diff(graph, pass_name, options, &error), &error);
}

static wf_tensor *turned(wf_tensor *x) {
    return wf_transpose(x, WF_ALL_AXES);
}

TEST(a_diff_shows_what_went_and_what_came_with_the_numbers_of_the_stage_before) {
    wf_output("y", wf_sin(turned(wf_exp(turned(float_input("x", "2, 3"))))));
    assert_string_equal(diff_of("eliminate_transposes", NULL),
                        "--- recover_rows\n"
                        "+++ eliminate_transposes\n"
                        "@@ -1,9 +1,7 @@\n"
                        " weft 1\n"
                        " graph {\n"
                        "   %0: float32[2, 3] = input(\"x\") from input \"x\"\n"
                        "-  %1: float32[3, 2] = transpose(%0, [1, 0])\n"
                        "-  %2: float32[3, 2] = exp(%1)\n"
                        "-  %3: float32[2, 3] = transpose(%2, [1, 0])\n"
                        "-  %4: float32[2, 3] = sin(%3)\n"
                        "+  %2: float32[2, 3] = exp(%0)\n"
                        "+  %4: float32[2, 3] = sin(%2)\n"
                        "   output \"y\" = %4\n"
                        " }\n");
}

TEST(a_change_at_the_start_of_a_long_chain_stays_there) {
    const int length = 20000;
    wf_tensor *x = wf_stop_gradient(float_input("x", "n"));
    for (int i = 0; i < length; i++) {
        x = wf_sin(x);
    }
    wf_output("y", x);
    const char *diff = diff_of("infer_shapes", NULL);
    assert_int_equal(count_occurrences(diff, "\n- "), 2);
    assert_int_equal(count_occurrences(diff, "\n+ "), 1);
    assert_contains(diff, "\n+  %2: float32[n] = sin(%0)\n");
}

TEST(a_pass_that_changes_nothing_has_an_empty_diff) {
    wf_output("y", turned(wf_exp(turned(float_input("x", "2, 3")))));
    assert_string_equal(diff_of("lift_maps", NULL), "");
    assert_string_equal(diff_of("eliminate_transposes", &(wf_compile_options){.unoptimized = true}),
                        "");
}

TEST(by_default_each_pass_that_changed_something_is_shown) {
    wf_output("y", turned(wf_exp(turned(wf_stop_gradient(float_input("x", "2, 3"))))));
    const char *all = diff_of(NULL, NULL);
    assert_string_equal(all, diff_of("all", NULL));
    assert_contains(all, diff_of("infer_shapes", NULL));
    assert_contains(all, diff_of("eliminate_transposes", NULL));
    assert_int_equal(count_occurrences(all, "+++ "), 2);
}

TEST(a_large_constant_is_cut_short_and_new_values_get_a_new_number) {
    wf_array values = sample_floats(WF_SHAPE(1000));
    wf_output("y", wf_add(float_input("x", "1000"), wf_exp(wf_convert_to_tensor(graph, values))));
    const char *diff = diff_of("fold_constants", NULL);
    assert_contains(diff, "\n-  %1: float32[1000] = constant(...)");
    assert_contains(diff, "\n+  %4: float32[1000] = constant(...)");
}

TEST(only_a_pass_has_a_diff) {
    wf_output("y", float_input("x", "n"));
    wf_error error;
    assert_null(wf_dump_diff(graph, "kernels", NULL, &error));
    assert_int_equal(error.code, WF_INVALID_ARGUMENT);
    assert_contains(error.message,
                    "the stage \"kernels\" is not a pass; the choices are infer_shapes, ");
}

static const char *next_line(const char *text) {
    return strchr(text, '\n') + 1;
}

// Does what `patch` does, and checks each line of context. The caller frees the result.
static char *patched(const char *text, const char *diff) {
    char *result = calloc(strlen(text) + strlen(diff) + 1, 1);
    assert_non_null(result);
    char *end = result;
    long number = 1;
    for (diff = next_line(next_line(diff)); *diff != '\0'; diff = next_line(diff)) {
        size_t length = (size_t)(next_line(diff) - diff) - 1;
        for (; *diff == '@' && number < strtol(diff + strlen("@@ -"), NULL, 10); number++) {
            end = mempcpy(end, text, (size_t)(next_line(text) - text));
            text = next_line(text);
        }
        if (*diff == ' ' || *diff == '-') {
            assert_int_equal(strncmp(text, diff + 1, length), 0);
            text += length;
            number++;
        }
        end = *diff == ' ' || *diff == '+' ? mempcpy(end, diff + 1, length) : end;
    }
    memcpy(end, text, strlen(text) + 1);
    return result;
}

static char *reprinted(const char *text) {
    wf_graph *parsed = wf_graph_new();
    assert_int_equal(wf_parse(parsed, text, strlen(text), NULL), WF_OK);
    char *result = wf_dump(parsed, NULL, NULL, NULL);
    wf_graph_free(parsed);
    return result;
}

// Returns whether there was a diff, with no constant cut short, to check.
static bool check_patch(const wf_graph *source, size_t stage) {
    char *before = wf_dump(source, wf_dump_stage(stage - 1), NULL, NULL);
    char *after = wf_dump(source, wf_dump_stage(stage), NULL, NULL);
    char *diff = wf_dump_diff(source, wf_dump_stage(stage), NULL, NULL);
    assert_non_null(diff);
    assert_int_equal(diff[0] == '\0', strcmp(before, after) == 0);
    bool is_whole = diff[0] != '\0' && strstr(diff, "constant(...)") == NULL;
    if (is_whole) {
        char *result = patched(before, diff);
        char *actual = reprinted(result);
        char *expected = reprinted(after);
        assert_string_equal(actual, expected);
        free(result);
        free(actual);
        free(expected);
    }
    free(before);
    free(after);
    free(diff);
    return is_whole;
}

TEST(a_diff_patches_the_stage_before_into_the_stage_after) {
    static random_program sample;
    const uint64_t seeds = 40;
    uint64_t checked = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        random_program_make(&sample, &(recipe){seed}, RANDOM_USUAL, NULL);
        for (size_t stage = 1; strcmp(wf_dump_stage(stage), "fold_constants") != 0; stage++) {
            checked += check_patch(sample.graph, stage);
        }
        random_program_free(&sample);
    }
    assert_true(checked >= seeds);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_diff_shows_what_went_and_what_came_with_the_numbers_of_the_stage_before),
        PROGRAM_TEST(a_change_at_the_start_of_a_long_chain_stays_there),
        PROGRAM_TEST(a_pass_that_changes_nothing_has_an_empty_diff),
        PROGRAM_TEST(by_default_each_pass_that_changed_something_is_shown),
        PROGRAM_TEST(a_large_constant_is_cut_short_and_new_values_get_a_new_number),
        PROGRAM_TEST(only_a_pass_has_a_diff),
        PROGRAM_TEST(a_diff_patches_the_stage_before_into_the_stage_after),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
