// `weft info`, on graphs that can and that cannot be imported.
#include <stdlib.h>

#include "tests/support/commands.h"
#include "tests/support/folder.h"
#include "tests/support/graphdef_writer.h"

static void save_graph(graphdef *def) {
    write_bytes("g.pb", def->bytes, def->size);
    free(def->bytes);
}

static void write_text_graph(void) {
    write_text("g.weft", "weft 1 graph { %x: float32[n, 2] = input(\"x\") %k: int8[] = input(\"k\")"
                         "%zero: float32[2] = constant(0) %w = variable(%zero, trainable, \"w\")"
                         "last %w = assigned(%w, add(%w, 1), \"step\")"
                         "output y = add(%x, %w) output z = negate(%k) }");
}

TEST(a_text_lists_its_ports_variables_and_updates) {
    write_text_graph();
    assert_string_equal(succeed("info g.weft"), "inputs:\n  x: float32[n, 2]\n  k: int8[]\n"
                                                "outputs:\n  y: float32[n, 2]\n  z: int8[]\n"
                                                "variables:\n  w: float32[2] (trainable)\n"
                                                "updates:\n  step\n"
                                                "unsupported: none\n");
}

TEST(outputs_and_shapes_can_be_chosen) {
    write_text_graph();
    assert_contains(succeed("info g.weft --output=y --shape=x=5,2"),
                    "  k: int8[] (not needed)\noutputs:\n  y: float32[5, 2]\nvariables:");
    assert_weft_fails("info g.weft --output=q", 1, "the graph has \"y\", \"z\"");
}

TEST(a_graphdef_lists_each_result_of_its_sinks) {
    graphdef def = {0};
    add_placeholder(&def, "x", WF_SHAPE(-1, 2));
    add_placeholder(&def, "spare", WF_SHAPE(-1));
    add_node(&def, "parts Unpack x",
             join_fields(int_attribute("num", 2), int_attribute("axis", 1)));
    save_graph(&def);
    assert_string_equal(succeed("info g.pb"),
                        "inputs:\n  x: float32[x_0, 2]\n  spare: float32[?] (not needed)\n"
                        "outputs:\n  parts: float32[x_0]\n  parts:1: float32[x_0]\n"
                        "unsupported: none\n");
    assert_string_equal(
        succeed("info g.pb --output=parts:1 --json"),
        "{\"ok\": true, \"inputs\": [{\"name\": \"x\", \"dtype\": \"float32\", \"shape\": "
        "[\"x_0\", 2]}, "
        "{\"name\": \"spare\", \"dtype\": \"float32\", \"shape\": [null], \"note\": \"not "
        "needed\"}], "
        "\"outputs\": [{\"name\": \"parts:1\", \"dtype\": \"float32\", \"shape\": [\"x_0\"]}], "
        "\"variables\": [], \"updates\": [], \"unsupported\": [], \"errors\": []}\n");
}

static void write_unsupported_graph(void) {
    graphdef def = {0};
    add_placeholder(&def, "x", WF_SHAPE(2));
    add_node(&def, "half Placeholder", type_attribute("dtype", DT_HALF));
    add_node(&def, "any Placeholder", type_attribute("dtype", DT_FLOAT));
    add_node(&def, "w VarHandleOp", type_attribute("dtype", DT_FLOAT));
    add_node(&def, "a Zeta x half any w", NO_FIELDS);
    add_node(&def, "b Zeta a", NO_FIELDS);
    add_function(&def, "f v -> n:y:0", body_node("n Lgamma v", NO_FIELDS));
    add_node(&def, "called PartitionedCall x", function_attribute("f"));
    add_int(&def, "one", 1);
    add_function(&def, "g v -> n:y:0", body_node("n Digamma v", NO_FIELDS));
    add_node(&def, "chosen StatelessIf one x",
             join_fields(body_attribute("then_branch", "g"), body_attribute("else_branch", "g")));
    add_node(&def, "odd\xff Neg x", bool_attribute("twice", true));
    add_node(&def, "fine Exp x", NO_FIELDS);
    save_graph(&def);
}

TEST(everything_unsupported_is_listed_at_once) {
    write_unsupported_graph();
    const char *text = succeed("info g.pb");
    assert_contains(text, "  half: float16 of unknown rank\n");
    assert_contains(text, "  b: unknown\n");
    assert_contains(text, "  fine: float32[2]\nvariables:\n  w: float32 of unknown rank (must be");
    assert_contains(text,
                    "unsupported ops:\n  VarHandleOp (1 node: w)\n  Zeta (2 nodes, such as a)\n"
                    "  Lgamma (1 node: f#1/n)\n  Digamma (1 node: g#2/n)\n"
                    "unsupported dtypes:\n  float16 (1 node: half)\n"
                    "unsupported features:\n"
                    "  Neg: the attribute \"twice\" is not supported (1 node: \"odd\\xff\")\n"
                    "errors:\n  Placeholder: its rank is unknown");
    assert_contains(succeed("info g.pb --output=fine"), "unsupported: none");
}

TEST(json_lists_the_same) {
    write_unsupported_graph();
    const char *text = succeed("info g.pb --json");
    assert_contains(text, "{\"ok\": false, ");
    assert_contains(text, "{\"name\": \"odd\\\\xff\", ");
    assert_contains(text, "{\"name\": \"b\", \"dtype\": null, \"shape\": null}");
    assert_contains(text, "{\"kind\": \"op\", \"what\": \"Zeta\", \"count\": 2, \"node\": \"a\"}");
    assert_contains(text, "\"errors\": [{\"kind\": \"error\", \"what\": \"Placeholder: its rank");
}

TEST(a_failure_in_a_loop_leaves_the_other_nodes_alone) {
    graphdef def = {0};
    add_int(&def, "one", 1);
    add_node(&def, "w Placeholder", type_attribute("dtype", DT_RESOURCE));
    add_function(&def, "test v -> n:z:0", body_node("n Less v v", NO_FIELDS));
    add_function(&def, "bad v -> n:y:0", body_node("n Lgamma v", NO_FIELDS));
    add_function(&def, "good v -> n:y:0", body_node("n Neg v", NO_FIELDS));
    add_node(&def, "a StatelessWhile one",
             join_fields(body_attribute("cond", "test"), body_attribute("body", "bad")));
    add_node(&def, "b StatelessWhile one",
             join_fields(body_attribute("cond", "test"), body_attribute("body", "good")));
    save_graph(&def);
    assert_string_equal(succeed("info g.pb"),
                        "inputs: none\noutputs:\n  a: unknown\n  b: int32[]\nvariables:\n"
                        "  w: resource of unknown rank (must be frozen, as export_graph.py does)\n"
                        "unsupported ops:\n  Lgamma (1 node: bad#2/n)\n");
}

TEST(a_cycle_is_an_error) {
    graphdef def = {0};
    add_node(&def, "a Neg b", NO_FIELDS);
    add_node(&def, "b Neg a", NO_FIELDS);
    save_graph(&def);
    assert_contains(succeed("info g.pb --output=a"), "errors:\n  a node depends on itself");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(a_text_lists_its_ports_variables_and_updates),
        FOLDER_TEST(outputs_and_shapes_can_be_chosen),
        FOLDER_TEST(a_graphdef_lists_each_result_of_its_sinks),
        FOLDER_TEST(everything_unsupported_is_listed_at_once),
        FOLDER_TEST(json_lists_the_same),
        FOLDER_TEST(a_failure_in_a_loop_leaves_the_other_nodes_alone),
        FOLDER_TEST(a_cycle_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
