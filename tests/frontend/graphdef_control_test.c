// Branches, loops and lists: those that TensorFlow left in the fixture, and wrong ones.
#include <weft/graphdef.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/graphdef_writer.h"
#include "tests/support/programs.h"

enum {
    MAX_OUTPUTS = 128,
    WORDS_CAPACITY = 64
};

static const char fixture[] = FIXTURES "/control.pb";

// One output of the fixture, for the inputs that make_control.py gave it but for n.
static wf_tensor *imported(const char *name, int n) {
    wf_feed feeds[] = {{"x", FLOATS("3, 2", 1, -2, 3, 0.5, -4, 2)}, {"n", INTS("", n)}};
    wf_tensor *result = NULL;
    wf_import_options options = {
        .feeds = feeds, .feed_count = 2, .outputs = &name, .output_count = 1, .results = &result};
    wf_import_graphdef_file(graph, fixture, &options, NULL);
    return result;
}

// The graph of one output, after a pass.
static const char *dumped_output(const char *name, const char *stage) {
    restart_graph();
    wf_import_graphdef_file(graph, fixture,
                            &(wf_import_options){.outputs = &name, .output_count = 1}, NULL);
    return dumped(stage, NULL);
}

// The fixture's numbers are small dyadic fractions, so its answers are exact.
TEST(control_flow_gives_tensorflows_answers) {
    wf_import_graphdef_file(graph, fixture, NULL, NULL);
    const wf_program *program = compiled(NULL);
    const wf_model *model = wf_program_model(program);
    float x[] = {1, -2, 3, 0.5F, -4, 2};
    int32_t n = 3;
    wf_array inputs[] = {wf_array_wrap(WF_FLOAT32, WF_SHAPE(3, 2), x),
                         wf_array_wrap(WF_FLOAT32, WF_SHAPE(0, 2), x),
                         wf_array_wrap(WF_INT32, WF_SCALAR_SHAPE, &n)};
    size_t count = wf_model_output_count(model);
    assert_in_range(count, 80, MAX_OUTPUTS);
    wf_array outputs[MAX_OUTPUTS] = {0};
    wf_error error;
    wf_run(program, inputs, 3, outputs, count, NULL, &error);
    assert_string_equal(error.message, "");
    for (wf_array *pair = outputs; pair < outputs + count; pair += 2) {
        size_t bytes = (size_t)wf_array_count(pair) * wf_dtype_size(pair->dtype);
        if (pair[0].dtype != pair[1].dtype || pair[0].shape.rank != pair[1].shape.rank ||
            memcmp(pair[0].shape.sizes, pair[1].shape.sizes, pair->shape.rank * sizeof(int64_t)) !=
                0 ||
            (bytes > 0 && memcmp(pair[0].data, pair[1].data, bytes) != 0)) {
            fail_msg("%s differs", wf_model_output(model, (size_t)(pair - outputs)).name);
        }
        wf_array_release(&pair[0]);
        wf_array_release(&pair[1]);
    }
}

TEST(a_map_is_lifted_away) {
    const char *const maps[] = {"map_rows_0", "map_nested_0", "map_nested_1", "call_in_body_0"};
    for (size_t i = 0; i < sizeof(maps) / sizeof(*maps); i++) {
        const char *text = dumped_output(maps[i], "lift_maps");
        assert_null(strstr(text, "loop("));
        assert_null(strstr(text, "gather("));
        assert_null(strstr(text, "scatter("));
    }
}

TEST(scans_and_folds_index_no_list_in_their_loops) {
    const char *const loops[] = {"scans_0", "scans_1", "scans_2", "scans_3", "folds_0", "folds_1"};
    for (size_t i = 0; i < sizeof(loops) / sizeof(*loops); i++) {
        const char *text = dumped_output(loops[i], "infer_shapes");
        assert_contains(text, "element(");
        assert_null(strstr(strstr(text, "loop("), "gather("));
        assert_null(strstr(text, "scatter("));
        assert_null(strstr(text, "define_size("));
    }
}

TEST(a_list_that_a_branch_sets_is_scattered_after_the_branch) {
    const char *text = dumped_output("list_set_in_branch_0", "infer_shapes");
    assert_contains(text, "scatter(");
    assert_null(strstr(strstr(text, "scatter("), "loop("));
    assert_non_null(strstr(text, "result("));
    assert_true(strstr(text, "result(") < strstr(text, "scatter("));
}

TEST(a_guard_is_no_branch) {
    assert_null(strstr(dumped_output("guard_0", "infer_shapes"), "loop("));
}

TEST(an_assert_fails_when_its_body_runs) {
    assert_fails(imported("guard_0", 0), "assertion failed: too large");
    assert_fails(imported("assert_in_branch_0", 0), "assertion failed: taken");
    assert_fails(imported("assert_in_map_0", 0), "assertion failed: in a map");
    assert_fails(imported("assert_in_loop_0", 0), "assertion failed: in a loop");
}

TEST(a_list_checks_its_indices) {
    assert_fails(imported("list_read_back_0", -2), "is 1, which is not in [0, 1)");
    assert_fails(imported("list_with_gaps_0", -1), "a list cannot have -2 items");
}

// GraphDefs written here --------------------------------------------------------------------------

// Starts with the input "p", a float scalar, the vector "x", and functions of one argument.
static graphdef new_graphdef(void) {
    graphdef def = {0};
    add_placeholder(&def, "p", WF_SCALAR_SHAPE);
    add_floats(&def, "x", (const float[]){3, 5}, 2);
    add_function(&def, "same a -> a", NO_FIELDS);
    add_function(&def, "negate a -> minus:y:0", body_node("minus Neg a", NO_FIELDS));
    add_function(&def, "pack a -> rows:output:0", body_node("rows Pack a a", NO_FIELDS));
    return def;
}

// Consumes the GraphDef, and gives its "y".
static wf_tensor *output_for(graphdef *def, float p) {
    const char *name = "y";
    wf_feed feed = {"p", FLOATS("", p)};
    wf_tensor *result = NULL;
    wf_import_options options = {
        .feeds = &feed, .feed_count = 1, .outputs = &name, .output_count = 1, .results = &result};
    wf_import_graphdef(graph, def->bytes, def->size, &options, NULL);
    free(def->bytes);
    return result;
}

static fields branches(const char *yes, const char *no) {
    return join_fields(body_attribute("then_branch", yes), body_attribute("else_branch", no));
}

static fields loop_of(const char *condition, const char *body) {
    return join_fields(body_attribute("cond", condition), body_attribute("body", body));
}

static wf_tensor *output_of(const char *words, fields attributes) {
    graphdef def = new_graphdef();
    add_node(&def, words, attributes);
    return output_for(&def, 1);
}

TEST(a_wrong_branch_or_loop_is_named) {
    assert_fails(output_of("y If p x", branches("same", "absent")),
                 "If \"y\": the function \"absent\" is not in");
    assert_fails(output_of("y If p x", body_attribute("then_branch", "same")),
                 "\"else_branch\" is missing");
    assert_fails(output_of("y If", branches("same", "same")), "has no input");
    assert_fails(output_of("y If p x x", branches("same", "same")), "must take 2 values");
    assert_fails(output_of("y If p x", branches("same", "pack")),
                 "UNIMPLEMENTED: If \"y\": a result must have one rank");
    assert_fails(output_of("y While p", loop_of("same", "pack")),
                 "UNIMPLEMENTED: While \"y\": a result must have one rank");
    assert_fails(
        output_of("y While p", join_fields(loop_of("same", "negate"), int_attribute("new", 1))),
        "the attribute \"new\" is not supported");
}

TEST(an_assert_that_is_no_control_output_still_runs) {
    for (int p = 0; p < 2; p++) {
        graphdef def = new_graphdef();
        fields never = body_node("never Less a a", NO_FIELDS);
        add_function(&def, "fail a -> a",
                     join_fields(never, body_node("check Assert never:z:0", NO_FIELDS)));
        add_node(&def, "branch If p p", branches("fail", "negate"));
        add_node(&def, "y Identity x ^branch", NO_FIELDS);
        if (p == 0) {
            assert_tensor(output_for(&def, 0), "float32[2]", 3, 5);
        } else {
            assert_fails(output_for(&def, 1), "Assert \"fail#1/check\": assertion failed");
        }
    }
}

TEST(a_list_is_no_tensor) {
    const char *const uses[][2] = {{"y Neg list", "input 0 must be a tensor, not a list"},
                                   {"y Identity list", "\"y\" must be a tensor, not a list"},
                                   {"y TensorListLength x", "must be a list, not a tensor"},
                                   {"y TensorListSetItem list any x", "must have one shape"}};
    for (size_t i = 0; i < sizeof(uses) / sizeof(*uses); i++) {
        graphdef def = new_graphdef();
        add_int(&def, "any", -1);
        add_node(&def, "list TensorListFromTensor x any", NO_FIELDS);
        add_node(&def, uses[i][0], NO_FIELDS);
        assert_fails(output_for(&def, 1), uses[i][1]);
    }
}

TEST(an_unused_list_is_no_output) {
    graphdef def = new_graphdef();
    add_int(&def, "any", -1);
    add_node(&def, "list TensorListFromTensor x any", NO_FIELDS);
    add_node(&def, "y Neg p", NO_FIELDS);
    wf_import_graphdef(graph, def.bytes, def.size, NULL, NULL);
    free(def.bytes);
    assert_int_equal(wf_model_output_count(wf_program_model(compiled(NULL))), 1);
}

// The first branch of each function's If is the next function, and the last one's is `innermost`.
// The second is `other`, or if that is NULL, the same as the first.
static wf_tensor *nested_branches(int depth, const char *innermost, const char *other) {
    graphdef def = new_graphdef();
    for (int level = 1; level < depth; level++) {
        char signature[WORDS_CAPACITY];
        char next[WORDS_CAPACITY];
        snprintf(signature, sizeof(signature), "f%d a -> inner:output:0", level);
        snprintf(next, sizeof(next), "f%d", level + 1);
        const char *callee = level + 1 < depth ? next : innermost;
        add_function(&def, signature,
                     body_node("inner If a a", branches(callee, other != NULL ? other : callee)));
    }
    add_node(&def, "y If p p", branches("f1", "f1"));
    return output_for(&def, 2);
}

TEST(nesting_has_limits) {
    assert_tensor(nested_branches(3, "negate", NULL), "float32[]", -2);
    assert_fails(nested_branches(3, "f1", NULL), "the function \"f1\" is recursive");
    assert_fails(nested_branches(1000, "same", "same"), "nest at most 32 deep");
    assert_fails(nested_branches(30, "same", NULL), "RESOURCE_EXHAUSTED");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(control_flow_gives_tensorflows_answers),
        PROGRAM_TEST(a_map_is_lifted_away),
        PROGRAM_TEST(scans_and_folds_index_no_list_in_their_loops),
        PROGRAM_TEST(a_list_that_a_branch_sets_is_scattered_after_the_branch),
        PROGRAM_TEST(a_guard_is_no_branch),
        WITH_ANY_SIZES(an_assert_fails_when_its_body_runs),
        WITH_FIXED_SIZES(a_list_checks_its_indices),
        WITH_FIXED_SIZES(a_wrong_branch_or_loop_is_named),
        WITH_FIXED_SIZES(an_assert_that_is_no_control_output_still_runs),
        WITH_FIXED_SIZES(a_list_is_no_tensor),
        PROGRAM_TEST(an_unused_list_is_no_output),
        WITH_FIXED_SIZES(nesting_has_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
