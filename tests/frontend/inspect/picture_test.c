#include <string.h>

#include "runtime/file.h"
#include "tests/differential/program.h"
#include "tests/support/bodies.h"
#include "tests/support/commands.h"
#include "tests/support/folder.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

static const char *picture_of(const char *stage, const wf_compile_options *options) {
    wf_error error;
    return kept_text(wf_dump_dot(graph, stage, options, &error), &error);
}

// What Graphviz makes of it. It must not so much as warn.
static const char *render(const char *picture) {
    write_text("picture.dot", picture);
    assert_succeeds("sh", "-c", "dot -Tsvg -o picture.svg picture.dot 2> warnings");
    assert_string_equal(read_text("warnings"), "");
    wf_error error = {0};
    char *svg = NULL;
    size_t size = 0;
    rt_file_read("picture.svg", &svg, &size, &error);
    return kept_text(svg, &error);
}

static const char *rendered(const char *stage) {
    return render(picture_of(stage, NULL));
}

// The indent of the line that has `part`, which is 2 for each cluster around it, and 2 more.
static size_t indent_of(const char *text, const char *part) {
    assert_contains(text, part);
    const char *start = strstr(text, part);
    while (start[-1] != '\n') {
        start--;
    }
    return strspn(start, " ");
}

static wf_tensor *halved(wf_tensor *x, UNUSED void *context) {
    return wf_named(multiple_of(x, 0.5), "half");
}

static wf_tensor *centred(wf_tensor *x, UNUSED void *context) {
    return wf_subtract(x, wf_named(wf_reduce_mean(x, WF_ALL_AXES, NULL), "mean"));
}

static wf_tensor *steps(void) {
    return wf_input(graph, "steps", WF_INT32, "");
}

TEST(a_graph_has_its_primitives_in_their_operations_and_types_on_its_edges) {
    wf_output("y", wf_named(wf_softmax(float_input("x", "n, 100")), "scores"));
    const char *picture = picture_of("graph", NULL);
    assert_int_equal(count_occurrences(picture, "subgraph cluster_"), 1);
    assert_contains(picture, "graph [label=<<b>softmax \"scores\"</b>");
    assert_int_equal(indent_of(picture, "<b>reduce maximum, axis=1</b>"), 4);
    assert_int_equal(indent_of(picture, "<b>input \"x\"</b>"), 2);
    assert_contains(picture, "[label=< float32[n, 1] >]");
    assert_contains(rendered("graph"), ">output &quot;y&quot;<");
    assert_contains(picture, "stop_gradient");
    assert_int_equal(count_occurrences(picture_of("infer_shapes", NULL), "stop_gradient"), 0);
}

TEST(a_graph_that_was_dumped_and_parsed_has_the_same_operations) {
    wf_output("y", wf_named(wf_softmax(wf_relu(wf_softmax(float_input("x", "n, 100")))), "scores"));
    const char *text = dumped("graph", NULL);
    const char *picture = picture_of(NULL, NULL);
    restart_graph();
    assert_int_equal(wf_parse(graph, text, strlen(text), NULL), WF_OK);
    assert_string_equal(picture_of(NULL, NULL), picture);
}

TEST(kernels_are_clusters_and_values_say_where_they_live) {
    wf_output("y", centred(wf_softmax(float_input("x", "1000, 100")), NULL));
    const char *picture = picture_of(NULL, NULL);
    assert_string_equal(picture, picture_of("kernels", NULL));
    size_t kernels = count_occurrences(dumped("kernels", NULL), "kernel");
    assert_int_equal(count_occurrences(picture, "graph [label=<<b>kernel"), kernels);
    assert_int_equal(indent_of(picture, "<b>reduce_mean \"mean\"</b>"), 4);
    assert_contains(picture, "float32[1000, 1]<br/>in scratch");
    assert_int_equal(indent_of(picture, " in memory</b>"), 2);
    assert_contains(rendered(NULL), ">it is read across rows<");
    const char *plain = picture_of(NULL, &(wf_compile_options){.unoptimized = true});
    assert_true(count_occurrences(plain, "<b>kernel") > kernels);
}

TEST(a_loop_is_a_cluster_in_its_kernel) {
    wf_output("y", repeated(halved, steps(), float_input("x", "100"), NULL));
    assert_int_equal(indent_of(picture_of("graph", NULL), "<b>loop of while_loop"), 4);
    const char *picture = picture_of(NULL, NULL);
    assert_int_equal(indent_of(picture, "<b>loop of while_loop"), 6);
    assert_int_equal(indent_of(picture, "<b>multiply \"half\"</b>"), 6);
    assert_contains(rendered("graph"), ">carried<");
    assert_contains(rendered(NULL), ">loop of while_loop");
}

TEST(a_loop_is_a_cluster_around_its_kernels) {
    wf_output("y", repeated(centred, steps(), float_input("x", "1000000"), NULL));
    const char *picture = picture_of(NULL, NULL);
    assert_int_equal(indent_of(picture, "<b>loop of while_loop"), 4);
    assert_int_equal(indent_of(picture, "<b>reduce_mean \"mean\"</b>"), 6);
    assert_contains(rendered(NULL), ">loop of while_loop");
}

TEST(a_long_size_gets_a_short_name) {
    wf_output("y",
              wf_exp(wf_reshape(float_input("x", "sentences, words, features"), WF_SIZES(-1))));
    const char *svg = rendered(NULL);
    assert_contains(svg, "float32[#1]");
    assert_contains(svg, ">#1 = features*sentences*words<");
}

TEST(any_name_stays_text) {
    static const char name[] = "a\"b\nc\\N<b>|{&lt;}*/\xc3\xa9\xff\xef\xbf\xbf";
    static const char shown[] =
        "&quot;a\\&quot;b\\nc\\\\N&lt;b&gt;|{&amp;lt;}*/\xc3\xa9\\xff\\xef\\xbf\\xbf&quot;";
    wf_output(name, wf_named(wf_softmax(float_input(name, "n, 100")), name));
    const char *const stages[] = {"graph", "kernels"};
    for (size_t i = 0; i < IR_COUNT(stages); i++) {
        const char *svg = rendered(stages[i]);
        assert_true(count_occurrences(svg, shown) >= 3);
    }
}

TEST(any_name_of_a_size_or_an_operation_stays_text) {
    static const char text[] = "weft 1 graph { %x: float32[\"a\\x0a<b\\xff\", 9] = input(\"x\")"
                               "  %y = reduce(%x, sum, axis=0) from \"<\\x0a\\xff\" %z = exp(%x) }";
    assert_int_equal(wf_parse(graph, text, strlen(text), NULL), WF_OK);
    assert_contains(rendered("graph"), "float32[&quot;a\\n&lt;b\\xff&quot;, 9]");
    assert_contains(rendered("kernels"), "&quot;&lt;\\n\\xff&quot;");
    wf_error error;
    const char *const texts[] = {dumped("kernels", NULL), dumped("loops", NULL),
                                 kept_text(wf_dump_report(graph, NULL, &error), &error)};
    for (size_t i = 0; i < IR_COUNT(texts); i++) {
        assert_contains(texts[i], "\"a\\n<b\\xff\"");
        assert_null(strchr(texts[i], '\xff'));
    }
}

// These have loops that Graphviz fails on unless every edge takes part in the ranking.
TEST(graphviz_lays_out_tangled_loops) {
    static random_program sample;
    static const uint64_t seeds[] = {1062, 1068, 1121, 1170, 1200};
    for (size_t i = 0; i < IR_COUNT(seeds); i++) {
        random_program_make(&sample, &(recipe){seeds[i]}, RANDOM_USUAL, NULL);
        wf_error error;
        assert_contains(render(kept_text(wf_dump_dot(sample.graph, "graph", NULL, &error), &error)),
                        "</svg>");
        assert_contains(render(kept_text(wf_dump_dot(sample.graph, NULL, NULL, &error), &error)),
                        "</svg>");
        random_program_free(&sample);
    }
}

TEST(only_graphs_and_kernels_have_pictures) {
    wf_output("y", float_input("x", "n"));
    wf_error error;
    assert_null(wf_dump_dot(graph, "loops", NULL, &error));
    assert_int_equal(error.code, WF_INVALID_ARGUMENT);
    assert_contains(error.message, "the stage \"loops\" has no picture; the choices are graph, ");
    assert_null(wf_dump_dot(graph, "all", NULL, &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_graph_has_its_primitives_in_their_operations_and_types_on_its_edges),
        PROGRAM_TEST(a_graph_that_was_dumped_and_parsed_has_the_same_operations),
        PROGRAM_TEST(kernels_are_clusters_and_values_say_where_they_live),
        PROGRAM_TEST(a_loop_is_a_cluster_in_its_kernel),
        PROGRAM_TEST(a_loop_is_a_cluster_around_its_kernels),
        PROGRAM_TEST(a_long_size_gets_a_short_name),
        PROGRAM_TEST(any_name_stays_text),
        PROGRAM_TEST(any_name_of_a_size_or_an_operation_stays_text),
        PROGRAM_TEST(graphviz_lays_out_tangled_loops),
        PROGRAM_TEST(only_graphs_and_kernels_have_pictures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
