// The importer's options, and its answers to wrong GraphDefs.
#include <weft/graphdef.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

#include "tests/support/folder.h"
#include "tests/support/graphdef_writer.h"

#define FLOATS(...) (const float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}) / sizeof(float)
#define WANT(name) .outputs = (const char *[]){name}, .output_count = 1
#define FEED(...) .feeds = &(wf_feed){__VA_ARGS__}, .feed_count = 1
#define BIND(...) .shapes = &(wf_shape_binding){__VA_ARGS__}, .shape_count = 1

// These consume the GraphDef, and leave it empty.
static wf_status import(wf_graph *graph, graphdef *def, wf_import_options options,
                        wf_error *error) {
    wf_status status = wf_import_graphdef(graph, def->bytes, def->size, &options, error);
    free(def->bytes);
    *def = (graphdef){0};
    return status;
}

static wf_tensor *import_one(wf_graph *graph, graphdef *def, wf_import_options options) {
    wf_tensor *result = NULL;
    options.results = &result;
    wf_error error;
    import(graph, def, options, &error);
    assert_string_equal(error.message, "");
    return result;
}

static wf_error assert_refused(graphdef *def, wf_import_options options, wf_status code,
                               const char *cause) {
    wf_graph *graph = wf_graph_new();
    wf_error error;
    wf_status status = import(graph, def, options, &error);
    assert_contains(error.message, cause);
    assert_int_equal(status, code);
    assert_int_equal(wf_graph_status(graph, NULL), code);
    wf_graph_free(graph);
    return error;
}

// The ports of the compiled graph, as in "x: float32[2] -> y: float32[2]".
static void assert_ports(graphdef *def, wf_import_options options, const char *expected) {
    wf_graph *graph = wf_graph_new();
    wf_error error;
    import(graph, def, options, NULL);
    wf_program *program = wf_compile(graph, NULL, &error);
    assert_string_equal(error.message, "");
    const wf_model *model = wf_program_model(program);
    char text[256] = "";
    size_t inputs = wf_model_input_count(model);
    for (size_t i = 0; i < inputs + wf_model_output_count(model); i++) {
        wf_port port = i < inputs ? wf_model_input(model, i) : wf_model_output(model, i - inputs);
        const char *separator = i == 0 ? "" : ", ";
        snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s%s: %s",
                 i == inputs ? " -> " : separator, port.name, port.type);
    }
    assert_string_equal(text, expected);
    wf_program_free(program);
    wf_graph_free(graph);
}

static void assert_floats(const wf_tensor *tensor, const float *expected, size_t count) {
    wf_array array = {0};
    assert_int_equal(wf_eval(tensor, &array, NULL), WF_OK);
    assert_int_equal(wf_array_count(&array), count);
    assert_memory_equal(array.data, expected, count * sizeof(float));
    wf_array_release(&array);
}

static wf_tensor *floats(wf_graph *graph, const float *values, size_t count) {
    return wf_constant(graph, WF_FLOAT32, WF_SHAPE((int64_t)count), values, count);
}

// y = -(x * x), with users before what they use.
static graphdef negated_square(wf_shape shape) {
    graphdef def = {0};
    add_node(&def, "y Neg square", NO_FIELDS);
    add_node(&def, "square Mul x x:0", type_attribute("T", DT_FLOAT));
    add_placeholder(&def, "x", shape);
    return def;
}

// Outputs ---------------------------------------------------------------------------------------

TEST(the_default_outputs_are_all_results_of_the_sinks) {
    graphdef def = negated_square(WF_SHAPE(4));
    add_int(&def, "axis", 0);
    add_node(&def, "halves Split axis x", int_attribute("num_split", 2));
    add_placeholder(&def, "unused", WF_SHAPE(1));
    add_node(&def, "nothing NoOp", NO_FIELDS);
    assert_ports(&def, (wf_import_options){0},
                 "x: float32[4] -> y: float32[4], halves: float32[2], halves:1: float32[2]");
}

TEST(only_what_the_outputs_need_is_imported) {
    graphdef def = negated_square(WF_SHAPE(4));
    add_node(&def, "text Placeholder", type_attribute("dtype", DT_STRING));
    add_node(&def, "other Mystery text absent other y", NO_FIELDS);
    assert_ports(&def, (wf_import_options){WANT("square:0"), FEED("text")},
                 "x: float32[4] -> square:0: float32[4]");
}

TEST(results_are_tensors_to_build_on) {
    wf_graph *graph = wf_graph_new();
    graphdef def = {0};
    add_floats(&def, "x", FLOATS(1, 2, 3, 4));
    add_int(&def, "axis", -1);
    add_node(&def, "halves Split axis x", int_attribute("num_split", 2));
    wf_tensor *half = import_one(graph, &def, (wf_import_options){WANT("halves:1")});
    assert_floats(wf_square(half), FLOATS(9, 16));
    wf_output("halves:1", half);
    assert_int_equal(wf_graph_status(graph, NULL), WF_OK);
    wf_graph_free(graph);
}

TEST(an_unknown_name_lists_what_exists) {
    graphdef def = negated_square(WF_SHAPE(4));
    assert_refused(&def, (wf_import_options){WANT("z")}, WF_INVALID_ARGUMENT,
                   "no node \"z\"; its sinks are \"y\"");
    def = negated_square(WF_SHAPE(4));
    assert_refused(&def, (wf_import_options){FEED("z")}, WF_INVALID_ARGUMENT,
                   "no node \"z\"; its inputs are \"x\"");
    def = negated_square(WF_SHAPE(4));
    assert_refused(&def, (wf_import_options){WANT("y:1")}, WF_INVALID_ARGUMENT,
                   "there is no tensor \"y:1\"");
    def = negated_square(WF_SHAPE(4));
    assert_refused(&def, (wf_import_options){WANT("x:1")}, WF_INVALID_ARGUMENT,
                   "there is no \"x:1\"");
}

// Inputs ----------------------------------------------------------------------------------------

TEST(inputs_keep_their_order_and_each_unknown_size_is_a_symbol) {
    graphdef def = {0};
    add_placeholder(&def, "a", WF_SHAPE(-1, -1));
    add_placeholder(&def, "b", WF_SHAPE(-1, 3));
    add_node(&def, "y IdentityN b a", NO_FIELDS);
    assert_ports(&def, (wf_import_options){WANT("y")},
                 "a: float32[a_0, a_1], b: float32[b_0, 3] -> y: float32[b_0, 3]");
}

TEST(names_that_look_alike_do_not_share_a_symbol) {
    graphdef def = {0};
    add_placeholder(&def, "1/x", WF_SHAPE(-1));
    add_placeholder(&def, "1.x", WF_SHAPE(-1));
    add_node(&def, "y IdentityN 1/x 1.x", NO_FIELDS);
    assert_ports(&def, (wf_import_options){WANT("y")},
                 "1/x: float32[size_1_x_0], 1.x: float32[size_1_x_0_1] -> y: float32[size_1_x_0]");
}

TEST(any_node_may_be_fed_a_tensor) {
    wf_graph *graph = wf_graph_new();
    wf_tensor *fed = floats(graph, FLOATS(2, 3));
    graphdef def = negated_square(WF_SHAPE(-1));
    assert_floats(import_one(graph, &def, (wf_import_options){WANT("y"), FEED("x:0", fed)}),
                  FLOATS(-4, -9));
    def = negated_square(WF_SHAPE(-1));
    assert_floats(import_one(graph, &def, (wf_import_options){WANT("y"), FEED("square", fed)}),
                  FLOATS(-2, -3));
    wf_graph_free(graph);
}

TEST(a_fed_tensor_must_fit_its_placeholder) {
    const struct {
        wf_dtype dtype;
        const char *sizes;
        const char *cause;
    } cases[] = {{WF_INT32, "4", "needs float32, but is fed int32"}, {WF_FLOAT32, "5", "[5]"}};
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        wf_graph *graph = wf_graph_new();
        wf_tensor *fed = wf_input(graph, "fed", cases[i].dtype, cases[i].sizes);
        graphdef def = negated_square(WF_SHAPE(4));
        wf_error error;
        assert_int_equal(import(graph, &def, (wf_import_options){FEED("x", fed)}, &error),
                         WF_INVALID_ARGUMENT);
        assert_contains(error.message, "Placeholder \"x\"");
        assert_contains(error.message, cases[i].cause);
        wf_graph_free(graph);
    }
}

TEST(a_tensor_of_another_graph_cannot_be_fed) {
    wf_graph *other = wf_graph_new();
    graphdef def = negated_square(WF_SHAPE(2));
    assert_refused(&def, (wf_import_options){FEED("x", floats(other, FLOATS(1, 2)))},
                   WF_INVALID_ARGUMENT, "another graph");
    wf_graph_free(other);
}

static graphdef of_unknown_rank(void) {
    graphdef def = {0};
    add_node(&def, "x Placeholder", type_attribute("dtype", DT_FLOAT));
    add_node(&def, "y Rank x", NO_FIELDS);
    return def;
}

TEST(an_unknown_rank_comes_from_an_example_or_a_binding) {
    wf_array example = {WF_FLOAT32, WF_SHAPE(5, 6)};
    graphdef def = of_unknown_rank();
    assert_ports(&def, (wf_import_options){FEED("x", .example = &example)},
                 "x: float32[x_0, x_1] -> y: int32[]");
    def = of_unknown_rank();
    assert_ports(&def, (wf_import_options){BIND("x", "?, 6")}, "x: float32[x_0, 6] -> y: int32[]");
    def = of_unknown_rank();
    assert_refused(&def, (wf_import_options){0}, WF_INVALID_ARGUMENT,
                   "Placeholder \"x\": its rank is unknown");
}

TEST(an_inner_node_becomes_an_input_like_its_example) {
    wf_array example = {WF_INT8, WF_SHAPE(5)};
    graphdef def = negated_square(WF_SHAPE(4));
    assert_ports(&def,
                 (wf_import_options){FEED("square", .example = &example), BIND("square", "5")},
                 "square: int8[5] -> y: int8[5]");
    def = negated_square(WF_SHAPE(4));
    assert_refused(&def, (wf_import_options){FEED("square")}, WF_INVALID_ARGUMENT,
                   "needs a tensor or an example");
}

TEST(a_binding_fills_in_a_shape_and_cannot_contradict_it) {
    graphdef def = negated_square(WF_SHAPE(-1, 3));
    assert_ports(&def, (wf_import_options){BIND("x", "7,?")},
                 "x: float32[7, 3] -> y: float32[7, 3]");
    const char *cases[][3] = {{"x", "7,4", "[7,4] to an input of shape [?, 3]"},
                              {"x", "7", "[7] to an input of shape [?, 3]"},
                              {"x", "7,,", "cannot bind the shape \"7,,\""},
                              {"square", "7,3", "not an input; the inputs are \"x\""}};
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        def = negated_square(WF_SHAPE(-1, 3));
        assert_refused(&def, (wf_import_options){BIND(cases[i][0], cases[i][1])},
                       WF_INVALID_ARGUMENT, cases[i][2]);
    }
}

static graphdef with_default(void) {
    graphdef def = {0};
    add_floats(&def, "usual", FLOATS(1, 2));
    add_node(&def, "rate PlaceholderWithDefault usual",
             join_fields(type_attribute("dtype", DT_FLOAT), shape_attribute(WF_SHAPE(-1))));
    return def;
}

TEST(a_placeholder_with_a_default_is_an_input_only_if_asked) {
    wf_graph *graph = wf_graph_new();
    graphdef def = with_default();
    assert_floats(import_one(graph, &def, (wf_import_options){WANT("rate")}), FLOATS(1, 2));
    wf_graph_free(graph);
    def = with_default();
    assert_ports(&def, (wf_import_options){FEED("rate")},
                 "rate: float32[rate_0] -> rate: float32[rate_0]");
    def = with_default();
    assert_ports(&def, (wf_import_options){BIND("rate", "3")},
                 "rate: float32[3] -> rate: float32[3]");
}

// Structure -------------------------------------------------------------------------------------

TEST(control_inputs_are_followed_but_are_no_operands) {
    graphdef def = negated_square(WF_SHAPE(4));
    add_placeholder(&def, "gate", WF_SHAPE(1));
    add_node(&def, "group NoOp ^y ^gate", NO_FIELDS);
    add_node(&def, "z Identity x ^group", NO_FIELDS);
    assert_ports(&def, (wf_import_options){0}, "x: float32[4] -> z: float32[4]");
    def = negated_square(WF_SHAPE(4));
    add_node(&def, "log PrintV2 x", NO_FIELDS);
    add_node(&def, "z Identity y ^log", NO_FIELDS);
    assert_refused(&def, (wf_import_options){WANT("z")}, WF_UNIMPLEMENTED, "PrintV2");
}

// "check" asserts that x is positive. Only "guarded" depends on it, through a constant axis.
static graphdef guarded_by_assertion(void) {
    static const char message[] = "{} must be positive:";
    static const int32_t zero = 0;
    graphdef def = {0};
    add_placeholder(&def, "x", WF_SHAPE(1));
    add_int(&def, "first", 0);
    add_node(&def, "zeros ZerosLike x", NO_FIELDS);
    add_node(&def, "positive Greater x zeros", NO_FIELDS);
    add_node(&def, "holds All positive first", NO_FIELDS);
    fields text = bytes_field(TENSOR_STRINGS, message, strlen(message));
    add_node(&def, "text Const",
             join_fields(type_attribute("dtype", DT_STRING),
                         tensor_attribute(DT_STRING, WF_SCALAR_SHAPE, text)));
    add_node(&def, "check Assert holds text x", int_attribute("summarize", 3));
    add_node(&def, "group NoOp ^check", NO_FIELDS);
    add_node(&def, "after Identity first ^group", NO_FIELDS);
    add_node(&def, "axis Const ^after",
             tensor_attribute(DT_INT32, WF_SCALAR_SHAPE,
                              bytes_field(TENSOR_CONTENT, &zero, sizeof(zero))));
    add_node(&def, "guarded Sum x axis", NO_FIELDS);
    add_node(&def, "free Neg x", NO_FIELDS);
    add_node(&def, "unused Assert holds text", NO_FIELDS);
    return def;
}

// Imports the sinks, and computes one of them for a value of x.
static wf_error run_guarded(const char *output, float x) {
    graphdef def = guarded_by_assertion();
    wf_graph *graph = wf_graph_new();
    wf_error error;
    import(graph, &def, (wf_import_options){0}, NULL);
    wf_program *program = wf_compile(graph, &(wf_compile_options){WANT(output)}, &error);
    assert_string_equal(error.message, "");
    wf_array input = wf_array_wrap(WF_FLOAT32, WF_SHAPE(1), &x);
    wf_array result = {0};
    wf_run(program, &input, 1, &result, 1, NULL, &error);
    wf_array_release(&result);
    wf_program_free(program);
    wf_graph_free(graph);
    return error;
}

TEST(an_assert_guards_what_depends_on_it_through_control_inputs) {
    assert_int_equal(run_guarded("guarded", 1).code, WF_OK);
    assert_int_equal(run_guarded("free", -1).code, WF_OK);
    wf_error error = run_guarded("guarded", -1);
    assert_string_equal(
        error.message,
        "INVALID_ARGUMENT: Assert \"check\": assertion failed: {} must be positive: ...");
    graphdef def = guarded_by_assertion();
    assert_ports(&def, (wf_import_options){0},
                 "x: float32[1] -> guarded: float32[], free: float32[1]");
}

TEST(an_assert_guards_results_unless_a_feed_cuts_it_off) {
    wf_graph *graph = wf_graph_new();
    wf_feed feeds[] = {{"x", floats(graph, FLOATS(-1))}, {"axis", wf_scalar_int(graph, 0)}};
    graphdef def = guarded_by_assertion();
    assert_floats(import_one(graph, &def,
                             (wf_import_options){WANT("guarded"), .feeds = feeds, .feed_count = 2}),
                  FLOATS(-1));
    def = guarded_by_assertion();
    wf_tensor *guarded = import_one(
        graph, &def, (wf_import_options){WANT("guarded"), .feeds = feeds, .feed_count = 1});
    assert_int_equal(wf_eval(guarded, &(wf_array){0}, NULL), WF_INVALID_ARGUMENT);
    wf_graph_free(graph);
}

TEST(an_asserts_condition_can_only_be_a_scalar) {
    graphdef def = guarded_by_assertion();
    add_node(&def, "each Assert positive text", NO_FIELDS);
    add_node(&def, "y Neg x ^each", NO_FIELDS);
    assert_refused(&def, (wf_import_options){WANT("y")}, WF_INVALID_ARGUMENT,
                   "the condition must have rank 0");
    def = guarded_by_assertion();
    add_node(&def, "empty Assert ^x", NO_FIELDS);
    add_node(&def, "y Neg x ^empty", NO_FIELDS);
    assert_refused(&def, (wf_import_options){WANT("y")}, WF_INVALID_ARGUMENT, "has no condition");
}

TEST(an_unknown_index_policy_and_too_many_segments_are_refused) {
    static const int64_t too_many = INT64_C(1) << 31;
    graphdef def = {0};
    add_floats(&def, "x", FLOATS(1, 2));
    add_int(&def, "id", 0);
    add_node(&def, "y GatherNd x id", text_attribute("bad_indices_policy", "CLAMP"));
    assert_refused(&def, (wf_import_options){0}, WF_INVALID_ARGUMENT, "DEFAULT or ERROR or IGNORE");
    add_floats(&def, "x", FLOATS(1, 2));
    add_int(&def, "id", 0);
    add_node(&def, "count Const",
             tensor_attribute(DT_INT64, WF_SCALAR_SHAPE,
                              bytes_field(TENSOR_CONTENT, &too_many, sizeof(too_many))));
    add_node(&def, "y UnsortedSegmentSum x id count", NO_FIELDS);
    assert_refused(&def, (wf_import_options){0}, WF_INVALID_ARGUMENT, "too many for int32 ids");
}

TEST(every_missing_op_and_dtype_is_named_at_once) {
    graphdef def = {0};
    add_node(&def, "x Placeholder", type_attribute("dtype", DT_HALF));
    add_node(&def, "a Zeta x c", NO_FIELDS);
    add_node(&def, "b Igamma a", type_attribute("T", DT_RESOURCE));
    add_node(&def, "c Zeta b", NO_FIELDS);
    assert_refused(&def, (wf_import_options){WANT("c")}, WF_UNIMPLEMENTED,
                   "unsupported ops: Zeta, Igamma; unsupported dtypes: float16, resource");
}

TEST(a_broken_structure_is_refused) {
    const char *cases[][2] = {{"z AddV2 y z", "AddV2 \"z\": depends on itself"},
                              {"z Neg absent", "Neg \"z\": its input \"absent\" is not in"},
                              {"z Neg y ^absent", "its input \"^absent\" is not in"},
                              {"z Neg x:1", "its input \"x:1\" is not in"},
                              {"z Neg y:1", "there is no tensor \"y:1\""},
                              {"z AddV2 y", "AddV2 \"z\": has 1 inputs, but needs 2"},
                              {"z ConcatV2 y", "has 1 inputs, but needs 2"},
                              {"z AddN", "has 0 inputs, but needs 1"},
                              {"y Neg x", "two nodes named \"y\""},
                              {"z", "lacks a name or an op"}};
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        graphdef def = negated_square(WF_SHAPE(4));
        add_node(&def, cases[i][0], NO_FIELDS);
        assert_refused(&def, (wf_import_options){WANT("z")}, WF_INVALID_ARGUMENT, cases[i][1]);
    }
}

TEST(an_error_carries_tensorflows_op_and_name) {
    graphdef def = negated_square(WF_SHAPE(4));
    add_floats(&def, "three", FLOATS(1, 2, 3));
    add_node(&def, "dense/sum AddV2 y three", NO_FIELDS);
    wf_error error =
        assert_refused(&def, (wf_import_options){0}, WF_INVALID_ARGUMENT, "AddV2 \"dense/sum\": ");
    assert_string_equal(error.op, "AddV2");
    assert_string_equal(error.node, "dense/sum = AddV2(float32[4], float32[3])");
}

static void *import_long_chain(void *graph) {
    graphdef def = {0};
    for (int i = 100000; i > 0; i--) {
        char words[64];
        snprintf(words, sizeof(words), "n%d Sin n%d", i, i - 1);
        add_node(&def, words, NO_FIELDS);
    }
    add_placeholder(&def, "n0", WF_SHAPE(4));
    import(graph, &def, (wf_import_options){0}, NULL);
    return NULL;
}

TEST(a_long_chain_imports_on_a_small_stack) {
    wf_graph *graph = wf_graph_new();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, &attributes, import_long_chain, graph), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    assert_int_equal(wf_graph_status(graph, NULL), WF_OK);
    wf_graph_free(graph);
}

// Attributes and constants ----------------------------------------------------------------------

TEST(a_wrong_attribute_is_refused) {
    const struct {
        const char *words;
        fields attributes;
        wf_status code;
        const char *cause;
    } cases[] = {
        {"z Neg y", int_attribute("twice", 1), WF_UNIMPLEMENTED, "attribute \"twice\""},
        {"z Neg y", type_attribute("T", DT_INT32), WF_INVALID_ARGUMENT, "says int32"},
        {"z Neg y", int_attribute("T", 1), WF_INVALID_ARGUMENT, "must be a dtype"},
        {"z Cast y", NO_FIELDS, WF_INVALID_ARGUMENT, "\"DstT\" is missing"},
        {"z Pack y", int_attribute("N", 2), WF_INVALID_ARGUMENT, "but needs 2"},
        {"z Pack y", int_attribute("axis", 1LL << 32), WF_INVALID_ARGUMENT, "32-bit integer"},
        {"z BiasAdd y y", text_attribute("data_format", "C"), WF_INVALID_ARGUMENT, "NHWC or NCHW"},
        {"z Complex y y", type_attribute("Tout", DT_FLOAT), WF_INVALID_ARGUMENT, "is complex64"},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        graphdef def = negated_square(WF_SHAPE(4));
        add_node(&def, cases[i].words, cases[i].attributes);
        assert_refused(&def, (wf_import_options){0}, cases[i].code, cases[i].cause);
    }
}

TEST(a_cast_that_truncates_a_mantissa_is_refused) {
    graphdef def = negated_square(WF_SHAPE(4));
    fields truncate = bool_attribute("Truncate", true);
    add_node(&def, "wide Cast y", join_fields(type_attribute("DstT", DT_DOUBLE), truncate));
    add_node(&def, "narrow Cast wide", join_fields(type_attribute("DstT", DT_FLOAT), truncate));
    assert_refused(&def, (wf_import_options){0}, WF_UNIMPLEMENTED, "Cast \"narrow\": Truncate");
}

TEST(the_last_of_repeated_attributes_counts_and_private_ones_do_not) {
    graphdef def = negated_square(WF_SHAPE(4));
    fields axes = join_fields(int_attribute("axis", 0), int_attribute("axis", 1));
    add_node(&def, "z Pack y y", join_fields(axes, text_attribute("_class", "loc:@y")));
    assert_ports(&def, (wf_import_options){0}, "x: float32[4] -> z: float32[4, 2]");
}

TEST(a_short_list_repeats_its_last_value) {
    wf_graph *graph = wf_graph_new();
    graphdef def = {0};
    fields values = bytes_field(TENSOR_FLOATS, (float[]){1, 2}, 2 * sizeof(float));
    add_node(&def, "c Const", tensor_attribute(DT_FLOAT, WF_SHAPE(4), values));
    assert_floats(import_one(graph, &def, (wf_import_options){WANT("c")}), FLOATS(1, 2, 2, 2));
    add_node(&def, "c Const", tensor_attribute(DT_FLOAT, WF_SHAPE(2), NO_FIELDS));
    assert_floats(import_one(graph, &def, (wf_import_options){WANT("c")}), FLOATS(0, 0));
    wf_graph_free(graph);
}

TEST(a_splat_takes_no_memory) {
    wf_graph *graph = wf_graph_new();
    graphdef def = {0};
    fields value = bytes_field(TENSOR_FLOATS, (float[]){7, 7}, 2 * sizeof(float));
    add_node(&def, "c Const", tensor_attribute(DT_FLOAT, WF_SHAPE(1LL << 40, 2), value));
    wf_tensor *huge = import_one(graph, &def, (wf_import_options){WANT("c")});
    assert_floats(wf_index(huge, "-1"), FLOATS(7, 7));
    wf_graph_free(graph);
}

TEST(a_malformed_constant_is_refused) {
    const struct {
        fields tensor;
        const char *cause;
    } cases[] = {
        {tensor_attribute(DT_FLOAT, WF_SHAPE(2), bytes_field(TENSOR_CONTENT, "12345", 5)),
         "5 bytes are not the contents of a float32[2]"},
        {tensor_attribute(DT_COMPLEX64, WF_SHAPE(2), bytes_field(TENSOR_COMPLEX_PARTS, "1234", 4)),
         "odd number of parts"},
        {tensor_attribute(DT_FLOAT, WF_SHAPE(-1), NO_FIELDS), "cannot have the shape [?]"},
        {tensor_attribute(DT_FLOAT, WF_SHAPE(-2), NO_FIELDS), "negative size -2"},
        {tensor_attribute(DT_FLOAT, WF_SHAPE(1LL << 40, 1LL << 40), NO_FIELDS), "cannot have"},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        graphdef def = {0};
        add_node(&def, "c Const", cases[i].tensor);
        assert_refused(&def, (wf_import_options){0}, WF_INVALID_ARGUMENT, cases[i].cause);
    }
}

// Files -----------------------------------------------------------------------------------------

TEST(a_graphdef_cut_anywhere_is_refused) {
    for (size_t size = 0;; size++) {
        graphdef def = negated_square(WF_SHAPE(4));
        if (size == def.size) {
            free(def.bytes);
            break;
        }
        def.size = size;
        assert_refused(&def, (wf_import_options){WANT("y")}, WF_INVALID_ARGUMENT, "GraphDef");
    }
}

TEST(a_nul_in_a_name_is_refused) {
    const char *cases[][2] = {{"y@z Neg x", "the name \"y\\x00z\""},
                              {"y Neg@ate x", "the op \"Neg\\x00ate\""},
                              {"y Neg x@2", "the input \"x\\x002\""}};
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        graphdef def = {0};
        add_placeholder(&def, "x", WF_SHAPE(-1));
        add_node(&def, cases[i][0], NO_FIELDS);
        *(char *)memrchr(def.bytes, '@', def.size) = '\0';
        assert_refused(&def, (wf_import_options){WANT("y")}, WF_INVALID_ARGUMENT, cases[i][1]);
    }
}

TEST(a_missing_or_foreign_file_fails_the_graph_and_its_results) {
    write_text("text.pb", "node { name: \"x\" op: \"Placeholder\" }\n");
    const char *cases[][2] = {{"absent.pb", "NOT_FOUND: cannot read \"absent.pb\""},
                              {"text.pb", "INVALID_ARGUMENT: not a binary GraphDef"}};
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        wf_graph *graph = wf_graph_new();
        wf_tensor *result = NULL;
        wf_import_options options = {WANT("x"), .results = &result};
        wf_status status = wf_import_graphdef_file(graph, cases[i][0], &options, NULL);
        wf_error error;
        assert_int_equal(wf_graph_status(wf_graph_of(wf_exp(result)), &error), status);
        assert_contains(error.message, cases[i][1]);
        wf_graph_free(graph);
    }
}

TEST(misuse_is_an_error) {
    assert_int_not_equal(wf_import_graphdef(NULL, "", 0, NULL, NULL), WF_OK);
    wf_tensor *result = NULL;
    const wf_import_options cases[] = {
        {.results = &result},
        {.output_count = 1},
        {WANT(NULL)},
        {BIND("x", NULL)},
        {.feeds = (wf_feed[]){{"x"}, {"x:0"}}, .feed_count = 2},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        graphdef def = negated_square(WF_SHAPE(4));
        assert_refused(&def, cases[i], WF_INVALID_ARGUMENT, "");
    }
}

static void assert_product_refused(const char *words, fields attributes, const char *cause) {
    graphdef def = {0};
    add_placeholder(&def, "one", WF_SHAPE(1, 2, 2));
    add_placeholder(&def, "three", WF_SHAPE(3, 2, 2));
    add_node(&def, words, attributes);
    assert_refused(&def, (wf_import_options){0}, WF_INVALID_ARGUMENT, cause);
}

TEST(products_keep_the_limits_of_their_ops) {
    assert_product_refused("y MatMul one one", NO_FIELDS, "a must have rank 2");
    assert_product_refused("y BatchMatMul three one", NO_FIELDS,
                           "the batches differ: float32[3, 2, 2] and float32[1, 2, 2]");
    assert_product_refused("y Einsum one", int_attribute("equation", 1), "must be text");
    assert_product_refused("y Einsum one three", text_attribute("equation", "ijk,ikl->ijl"),
                           "the sizes of i differ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_outputs_are_all_results_of_the_sinks),
        cmocka_unit_test(only_what_the_outputs_need_is_imported),
        cmocka_unit_test(results_are_tensors_to_build_on),
        cmocka_unit_test(an_unknown_name_lists_what_exists),
        cmocka_unit_test(inputs_keep_their_order_and_each_unknown_size_is_a_symbol),
        cmocka_unit_test(names_that_look_alike_do_not_share_a_symbol),
        cmocka_unit_test(any_node_may_be_fed_a_tensor),
        cmocka_unit_test(a_fed_tensor_must_fit_its_placeholder),
        cmocka_unit_test(a_tensor_of_another_graph_cannot_be_fed),
        cmocka_unit_test(an_unknown_rank_comes_from_an_example_or_a_binding),
        cmocka_unit_test(an_inner_node_becomes_an_input_like_its_example),
        cmocka_unit_test(a_binding_fills_in_a_shape_and_cannot_contradict_it),
        cmocka_unit_test(a_placeholder_with_a_default_is_an_input_only_if_asked),
        cmocka_unit_test(control_inputs_are_followed_but_are_no_operands),
        cmocka_unit_test(an_assert_guards_what_depends_on_it_through_control_inputs),
        cmocka_unit_test(an_assert_guards_results_unless_a_feed_cuts_it_off),
        cmocka_unit_test(an_asserts_condition_can_only_be_a_scalar),
        cmocka_unit_test(an_unknown_index_policy_and_too_many_segments_are_refused),
        cmocka_unit_test(every_missing_op_and_dtype_is_named_at_once),
        cmocka_unit_test(a_broken_structure_is_refused),
        cmocka_unit_test(an_error_carries_tensorflows_op_and_name),
        cmocka_unit_test(a_long_chain_imports_on_a_small_stack),
        cmocka_unit_test(a_wrong_attribute_is_refused),
        cmocka_unit_test(a_cast_that_truncates_a_mantissa_is_refused),
        cmocka_unit_test(the_last_of_repeated_attributes_counts_and_private_ones_do_not),
        cmocka_unit_test(a_short_list_repeats_its_last_value),
        cmocka_unit_test(a_splat_takes_no_memory),
        cmocka_unit_test(a_malformed_constant_is_refused),
        cmocka_unit_test(a_graphdef_cut_anywhere_is_refused),
        FOLDER_TEST(a_nul_in_a_name_is_refused),
        FOLDER_TEST(a_missing_or_foreign_file_fails_the_graph_and_its_results),
        cmocka_unit_test(misuse_is_an_error),
        cmocka_unit_test(products_keep_the_limits_of_their_ops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
