// Batch normalisation, and its folding into filters.
#include <stdio.h>
#include <string.h>

#include "tests/support/programs.h"

static wf_tensor *pair(float first, float second) {
    return wf_constant(graph, WF_FLOAT32, WF_SHAPE(2), (float[]){first, second}, 2);
}

// Channel 0 becomes 2 * (x - 1) + 10, and channel 1 becomes (x - 2) / 4 + 20.
static wf_tensor *normalized(wf_tensor *x, bool channels_first) {
    return wf_batch_normalization(x, pair(1, 2), pair(3, 15), pair(10, 20), pair(4, 1), 1,
                                  &(wf_batch_normalization_options){channels_first});
}

TEST(inference_uses_the_statistics_that_it_is_given) {
    wf_tensor *x = FLOATS("1, 2, 2", 1);
    assert_tensor(normalized(x, false), "float32[1, 2, 2]", 10, 20, 14, 20.5);
    assert_tensor(normalized(x, true), "float32[1, 2, 2]", 10, 12, 20.25, 20.5);
    wf_tensor *v = FLOATS("2", 1, 4);
    assert_tensor(wf_batch_normalization(x, v, v, v, v, 0, NULL), "float32[1, 2, 2]", 1, 0, 3, 4);
    assert_fails(normalized(FLOATS("2, 3", 1), false),
                 "the mean float32[2] does not match axis 1 of float32[2, 3]");
}

// A biased convolution of two channels into two.
static wf_tensor *layer(wf_tensor *x, bool is_depthwise, bool channels_first) {
    wf_tensor *filter =
        wf_constant(graph, WF_FLOAT32, is_depthwise ? WF_SHAPE(1, 2, 2, 1) : WF_SHAPE(1, 1, 2, 2),
                    (float[]){1, 2, 3, 4}, 4);
    wf_conv2d_options options = {.padding = WF_PADDING_SAME, .channels_first = channels_first};
    wf_tensor *sums = (is_depthwise ? wf_depthwise_conv2d : wf_conv2d)(x, filter, &options);
    return wf_bias_add(sums, pair(1, 4), &(wf_bias_add_options){channels_first});
}

TEST(folding_into_a_filter_keeps_the_result) {
    wf_tensor *x = FLOATS("1, 1, 2, 2", 1);
    assert_tensor(normalized(layer(x, false, false), false), "float32[1, 1, 2, 2]", 24, 23, 40, 26);
    assert_tensor(normalized(layer(x, true, false), false), "float32[1, 1, 2, 2]", 30, 25.5, 16,
                  22.5);
    wf_tensor *planes = FLOATS("1, 2, 1, 2", 1, 3, 2, 4);
    assert_tensor(normalized(layer(planes, false, true), true), "float32[1, 2, 1, 2]", 24, 40, 23,
                  26);
    // This axis has the size of the channels, but the filter has no such axis.
    assert_tensor(normalized(layer(planes, false, true), false), "float32[1, 2, 1, 2]", 24, 23.5,
                  36, 26);
}

TEST(only_one_addition_follows_a_convolution_with_a_constant_filter) {
    for (int form = 0; form < 4; form++) {
        bool channels_first = form >= 2;
        restart_graph();
        wf_tensor *x = float_input("x", channels_first ? "n, 2, 5, 7" : "n, 5, 7, 2");
        wf_output("y", normalized(layer(x, form % 2, channels_first), channels_first));
        const char *text = dumped("simplify", NULL);
        size_t operations = 0;
        for (const char *line = text; line != NULL; line = strchr(line + 1, '\n')) {
            char words[128] = "";
            sscanf(line, " %127[^\n]", words);
            bool is_arithmetic = strstr(words, " add(") || strstr(words, " multiply(");
            operations += is_arithmetic && strstr(words, "float32[n, ");
        }
        // A depthwise convolution has a product of its own.
        assert_int_equal(operations, 1 + (form % 2));
    }
}

TEST(training_uses_the_statistics_of_the_batch) {
    wf_batch_norm result =
        wf_fused_batch_norm(FLOATS("2, 2", 1, 1000, 3, 1014), pair(2, 4), pair(10, 20), 15, NULL);
    assert_tensor(result.y, "float32[2, 2]", 9.5, 16.5, 10.5, 23.5);
    assert_tensor(result.mean, "float32[2]", 2, 1007);
    assert_tensor(result.variance, "float32[2]", 1, 49);
    assert_tensor(result.running_mean, "float32[2]", 2, 1007);
    assert_tensor(result.running_variance, "float32[2]", 2, 98);
}

TEST(momentum_keeps_part_of_the_running_statistics) {
    wf_tensor *x = FLOATS("1, 2, 2", 1, 3, 10, 14);
    wf_fused_batch_norm_options options = {true, 0.75, pair(4, 8), pair(8, 4)};
    wf_batch_norm result = wf_fused_batch_norm(x, pair(1, 1), pair(0, 0), 0, &options);
    assert_tensor(result.y, "float32[1, 2, 2]", -1, 1, -1, 1);
    assert_tensor(result.running_mean, "float32[2]", 3.5, 9);
    assert_tensor(result.running_variance, "float32[2]", 6.5, 5);
    options.running_variance = NULL;
    assert_fails(wf_fused_batch_norm(x, pair(1, 1), pair(0, 0), 0, &options).y,
                 "a momentum needs the running variance");
}

TEST(a_batch_of_one_has_no_variance_and_an_empty_one_no_mean) {
    wf_tensor *ones = pair(1, 1);
    assert_tensor(wf_fused_batch_norm(FLOATS("1, 2", 1), ones, ones, 1, NULL).running_variance,
                  "float32[2]", 0, 0);
    assert_tensor(wf_fused_batch_norm(FLOATS("0, 2", 1), ones, ones, 1, NULL).mean, "float32[2]",
                  NAN, NAN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(inference_uses_the_statistics_that_it_is_given),
        WITH_ANY_SIZES(folding_into_a_filter_keeps_the_result),
        PROGRAM_TEST(only_one_addition_follows_a_convolution_with_a_constant_filter),
        WITH_ANY_SIZES(training_uses_the_statistics_of_the_batch),
        WITH_FIXED_SIZES(momentum_keeps_part_of_the_running_statistics),
        WITH_ANY_SIZES(a_batch_of_one_has_no_variance_and_an_empty_one_no_mean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
