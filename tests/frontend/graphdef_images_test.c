// The attributes of convolutions, pooling and batch normalisation.
#include <stdlib.h>
#include <weft/graphdef.h>

#include "tests/support/graphdef_writer.h"
#include "tests/support/ops.h"

#define LIST(name, ...) \
    ints_attribute(name, (int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}) / sizeof(int))
#define PADDING(kind) text_attribute("padding", kind)

// Imports the node "y", which may read x: float32[1, 2, 2, 2] = 1, 2, ..., and the same as a
// filter. Later attributes replace earlier ones.
static wf_tensor *imported(const char *words, fields attributes, fields changes) {
    graphdef def = {0};
    add_placeholder(&def, "x", WF_SHAPE(1, 2, 2, 2));
    add_node(&def, words, join_fields(attributes, changes));
    return import_output(graph, def, "y", &(wf_feed){"x", FLOATS("1, 2, 2, 2", 1)}, 1);
}

static fields plain_windows(void) {
    return join_fields(LIST("strides", 1, 1, 1, 1), PADDING("VALID"));
}

static wf_tensor *convolution(fields changes) {
    return imported("y Conv2D x x", plain_windows(), changes);
}

static wf_tensor *pool(fields changes) {
    return imported("y MaxPool x", join_fields(plain_windows(), LIST("ksize", 1, 1, 1, 1)),
                    changes);
}

static void assert_refused(wf_tensor *result, wf_status code, const char *cause) {
    assert_int_equal(wf_graph_status(graph, NULL), code);
    assert_fails(result, cause);
}

TEST(lists_follow_the_data_format) {
    fields format = text_attribute("data_format", "NCHW");
    fields windows = join_fields(LIST("ksize", 1, 1, 2, 1), LIST("strides", 1, 1, 2, 1));
    assert_tensor(pool(join_fields(format, windows)), "float32[1, 2, 1, 2]", 3, 4, 7, 8);
    fields padding =
        join_fields(PADDING("EXPLICIT"), LIST("explicit_paddings", 0, 0, 0, 0, 0, 0, 1, 0));
    assert_tensor(convolution(join_fields(format, padding)), "float32[1, 2, 2, 2]", 40, 68, 64, 100,
                  46, 82, 74, 122);
}

TEST(wrong_attributes_are_invalid) {
    const wf_status invalid = WF_INVALID_ARGUMENT;
    assert_refused(convolution(LIST("strides", 1, 1)), invalid, "a list of 4 32-bit integers");
    assert_refused(convolution(LIST("dilations", 1, 0, 1, 1)), invalid, "not [1, 0, 1, 1]");
    assert_refused(convolution(LIST("explicit_paddings", 0)), invalid, "must be empty");
    assert_refused(convolution(join_fields(PADDING("EXPLICIT"),
                                           LIST("explicit_paddings", 1, 0, 0, 0, 0, 0, 0, 0))),
                   invalid, "must be 0 for the batch and the channels");
    assert_refused(imported("y Conv2D x x", LIST("strides", 1, 1, 1, 1), NO_FIELDS), invalid,
                   "\"padding\" is missing");
}

TEST(windows_that_tensorflow_lacks_are_unimplemented) {
    const wf_status lacking = WF_UNIMPLEMENTED;
    assert_refused(convolution(LIST("strides", 1, 1, 1, 2)), lacking, "2 for the channels");
    assert_refused(pool(LIST("ksize", 2, 1, 1, 1)), lacking, "2 for the batch");
    assert_refused(pool(LIST("ksize", 1, 1, 1, 2)), lacking, "only with that stride");
    assert_refused(pool(join_fields(LIST("ksize", 1, 2, 1, 2), LIST("strides", 1, 1, 1, 2))),
                   lacking, "both channels and the height");
}

TEST(inference_passes_the_statistics_through) {
    graphdef def = {0};
    add_placeholder(&def, "x", WF_SHAPE(WF_UNKNOWN_SIZE, 1, 1, 2));
    add_floats(&def, "mean", (float[]){1, 2}, 2);
    add_floats(&def, "variance", (float[]){3, 4}, 2);
    add_node(&def, "y FusedBatchNormV3 x mean mean mean variance",
             bool_attribute("is_training", false));
    wf_tensor *results[3];
    wf_import_options options = {.feeds = &(wf_feed){"x", FLOATS("1, 1, 1, 2", 1)},
                                 .feed_count = 1,
                                 .outputs = (const char *[]){"y:1", "y:2", "y:5"},
                                 .output_count = 3,
                                 .results = results};
    wf_status status = wf_import_graphdef(graph, def.bytes, def.size, &options, NULL);
    free(def.bytes);
    assert_int_equal(status, WF_OK);
    assert_tensor(results[0], "float32[2]", 1, 2);
    assert_tensor(results[1], "float32[2]", 3, 4);
    assert_tensor(results[2], "float32[]", 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXED_SIZES(lists_follow_the_data_format),
        WITH_FIXED_SIZES(wrong_attributes_are_invalid),
        WITH_FIXED_SIZES(windows_that_tensorflow_lacks_are_unimplemented),
        WITH_ANY_SIZES(inference_passes_the_statistics_through),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
