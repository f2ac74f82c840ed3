// Calls of the functions in a GraphDef's library.
#include <weft/graphdef.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

#include "tests/support/graphdef_writer.h"
#include "tests/support/test.h"

enum {
    WORDS_CAPACITY = 64
};

// Starts with the constant x.
static graphdef new_graphdef(void) {
    graphdef def = {0};
    add_floats(&def, "x", (const float[]){3, 5}, 2);
    return def;
}

// Consumes the GraphDef.
static wf_error evaluate(graphdef *def, const char *name, wf_array *result) {
    wf_graph *graph = wf_graph_new();
    wf_tensor *tensor = NULL;
    wf_import_options options = {.outputs = &name, .output_count = 1, .results = &tensor};
    wf_error error;
    if (wf_import_graphdef(graph, def->bytes, def->size, &options, &error) == WF_OK) {
        wf_eval(tensor, result, &error);
    }
    wf_graph_free(graph);
    free(def->bytes);
    return error;
}

static void assert_gives(graphdef *def, const char *name, float first, float second) {
    wf_array result = {0};
    wf_error error = evaluate(def, name, &result);
    assert_string_equal(error.message, "");
    const float expected[] = {first, second};
    assert_int_equal(wf_array_count(&result), 2);
    assert_memory_equal(result.data, expected, sizeof(expected));
    wf_array_release(&result);
}

static void assert_fails(graphdef *def, const char *name, wf_status code, const char *cause) {
    wf_array result = {0};
    wf_error error = evaluate(def, name, &result);
    assert_contains(error.message, cause);
    assert_int_equal(error.code, code);
}

static void add_square(graphdef *def) {
    add_function(def, "square a -> product:z:0", body_node("product Mul a a", NO_FIELDS));
}

static fields call_in_body(const char *words, const char *function) {
    return body_node(words, function_attribute(function));
}

TEST(a_function_may_take_its_own_result) {
    graphdef def = new_graphdef();
    add_square(&def);
    add_node(&def, "twice StatefulPartitionedCall once", function_attribute("square"));
    add_node(&def, "once PartitionedCall x", function_attribute("square"));
    assert_gives(&def, "twice", 81, 625);
}

TEST(nested_calls_return_several_results_and_their_arguments) {
    graphdef def = new_graphdef();
    add_square(&def);
    add_function(&def, "pair a b -> b inner:output:0",
                 call_in_body("inner PartitionedCall a ^b", "square"));
    add_node(&def, "negated Neg x", NO_FIELDS);
    add_node(&def, "call PartitionedCall x negated", function_attribute("pair"));
    add_node(&def, "y Sub call:1 call", NO_FIELDS);
    assert_gives(&def, "y", 12, 30);
}

TEST(a_body_names_results_by_their_outputs) {
    graphdef def = new_graphdef();
    add_int(&def, "k", 2);
    fields top = body_node("top TopKV2 a k", NO_FIELDS);
    fields cast = body_node("cast Cast top:indices:0", type_attribute("DstT", DT_FLOAT));
    fields sum = body_node("sum AddV2 cast:y:0 top:values:0", NO_FIELDS);
    add_function(&def, "f a k -> sum:z:0", join_fields(top, join_fields(cast, sum)));
    add_node(&def, "y PartitionedCall x k", function_attribute("f"));
    assert_gives(&def, "y", 6, 3);
}

TEST(calls_and_parts_of_a_body_that_are_not_needed_may_be_anything) {
    graphdef def = new_graphdef();
    add_function(&def, "f a -> a", body_node("unused Mystery a", NO_FIELDS));
    add_node(&def, "y PartitionedCall x", function_attribute("f"));
    add_node(&def, "other PartitionedCall y", function_attribute("absent"));
    assert_gives(&def, "y", 3, 5);
}

static graphdef with_false_condition(void) {
    graphdef def = new_graphdef();
    add_int(&def, "one", 1);
    add_node(&def, "false Less one one", NO_FIELDS);
    return def;
}

TEST(a_control_output_guards_whatever_waits_for_the_call) {
    graphdef def = with_false_condition();
    add_function(&def, "f holds -> ^check", body_node("check Assert holds", NO_FIELDS));
    add_node(&def, "call StatefulPartitionedCall false", function_attribute("f"));
    add_node(&def, "y Identity x ^call", NO_FIELDS);
    assert_fails(&def, "y", WF_INVALID_ARGUMENT, "f#1/check");
}

TEST(a_call_waits_for_its_control_inputs) {
    graphdef def = with_false_condition();
    add_square(&def);
    add_node(&def, "check Assert false", NO_FIELDS);
    add_node(&def, "y PartitionedCall x ^check", function_attribute("square"));
    assert_fails(&def, "y", WF_INVALID_ARGUMENT, "\"check\"");
}

TEST(recursion_is_refused) {
    graphdef def = new_graphdef();
    add_function(&def, "f a -> next:output:0", call_in_body("next PartitionedCall a", "g"));
    add_function(&def, "g a -> next:output:0", call_in_body("next PartitionedCall a", "f"));
    add_node(&def, "y PartitionedCall x", function_attribute("f"));
    assert_fails(&def, "y", WF_UNIMPLEMENTED, "the function \"f\" is recursive");
}

TEST(a_broken_call_is_refused) {
    const struct {
        const char *signature;
        const char *node;
        wf_status code;
        const char *cause;
    } cases[] = {
        {"g a -> a", "n Neg a", WF_INVALID_ARGUMENT, "\"f\" is not in the GraphDef's library"},
        {"f a b -> a", "n Neg a", WF_INVALID_ARGUMENT,
         "has 1 inputs, but the function \"f\" takes 2"},
        {"f a -> n:y:0", "n Neg x", WF_INVALID_ARGUMENT, "uses \"x\", which is not in it"},
        {"f a -> n:y:0", "n Neg n:y:0", WF_INVALID_ARGUMENT, "through a cycle"},
        {"f a -> n:y:1", "n Neg a", WF_INVALID_ARGUMENT, "the number of results is 1"},
        {"f a -> n:z:0", "n Unique a", WF_INVALID_ARGUMENT, "Unique has no such output"},
        {"f a -> n:y:1", "n Unique a", WF_INVALID_ARGUMENT, "Unique has no such output"},
        {"f a -> n:y", "n Neg a", WF_UNIMPLEMENTED, "not of the form node:output:index"},
        {"f a -> a ^n", "n Mystery a", WF_UNIMPLEMENTED, "unsupported ops: Mystery"},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        graphdef def = new_graphdef();
        add_function(&def, cases[i].signature, body_node(cases[i].node, NO_FIELDS));
        add_node(&def, "y PartitionedCall x", function_attribute("f"));
        assert_fails(&def, "y", cases[i].code, cases[i].cause);
    }
    graphdef def = new_graphdef();
    add_node(&def, "y PartitionedCall x", text_attribute("f", "square"));
    assert_fails(&def, "y", WF_INVALID_ARGUMENT, "\"f\" must be a function");
}

TEST(a_variable_points_to_the_exporter) {
    graphdef def = new_graphdef();
    add_node(&def, "handle VarHandleOp", NO_FIELDS);
    add_function(&def, "f v -> read:value:0", body_node("read ReadVariableOp v", NO_FIELDS));
    add_node(&def, "y StatefulPartitionedCall handle", function_attribute("f"));
    assert_fails(&def, "y", WF_UNIMPLEMENTED, "freeze it with export_graph.py");
}

// y is a call of the last of `depth` functions, each of which calls the one before it.
static graphdef nested_calls(int depth) {
    graphdef def = new_graphdef();
    add_square(&def);
    char callee[WORDS_CAPACITY] = "square";
    for (int level = 0; level < depth; level++) {
        char signature[WORDS_CAPACITY];
        snprintf(signature, sizeof(signature), "f%d a -> next:output:0", level);
        add_function(&def, signature, call_in_body("next PartitionedCall a", callee));
        snprintf(callee, sizeof(callee), "f%d", level);
    }
    add_node(&def, "y PartitionedCall x", function_attribute(callee));
    return def;
}

static void *import_all(void *def) {
    wf_graph *graph = wf_graph_new();
    wf_import_graphdef(graph, ((graphdef *)def)->bytes, ((graphdef *)def)->size, NULL, NULL);
    return graph;
}

TEST(deeply_nested_calls_import_on_a_small_stack) {
    graphdef def = nested_calls(10000);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, &attributes, import_all, &def), 0);
    void *graph = NULL;
    pthread_join(thread, &graph);
    pthread_attr_destroy(&attributes);
    assert_int_equal(wf_graph_status(graph, NULL), WF_OK);
    wf_graph_free(graph);
    assert_gives(&def, "y", 9, 25);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_may_take_its_own_result),
        cmocka_unit_test(nested_calls_return_several_results_and_their_arguments),
        cmocka_unit_test(a_body_names_results_by_their_outputs),
        cmocka_unit_test(calls_and_parts_of_a_body_that_are_not_needed_may_be_anything),
        cmocka_unit_test(a_control_output_guards_whatever_waits_for_the_call),
        cmocka_unit_test(a_call_waits_for_its_control_inputs),
        cmocka_unit_test(recursion_is_refused),
        cmocka_unit_test(a_broken_call_is_refused),
        cmocka_unit_test(a_variable_points_to_the_exporter),
        cmocka_unit_test(deeply_nested_calls_import_on_a_small_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
