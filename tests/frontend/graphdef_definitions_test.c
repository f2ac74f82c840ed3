// The importer against TensorFlow's definitions of its ops, and of the GraphDef format.
#include <stdlib.h>
#include <string.h>
#include <weft/graphdef.h>

#include "frontend/graph_file.h"
#include "frontend/graphdef/ops.h"
#include "frontend/graphdef/unpack.h"
#include "ir/print.h"
#include "tests/support/graph_text.h"
#include "tests/support/graphdef_writer.h"
#include "tests/support/programs.h"

static bool has_op(Pb__Node *const *nodes, size_t count, const char *op) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(nodes[i]->op, op) == 0) {
            return true;
        }
    }
    return false;
}

TEST(the_fixture_of_attributes_has_every_op) {
    ir_context *context = new_test_context();
    char *bytes = NULL;
    size_t size = 0;
    read_graph_file_or_fail(context, FIXTURES "/stated.pb", &bytes, &size);
    const Pb__Graph *proto = graphdef_unpack(context, (rt_bytes){bytes, (int64_t)size});
    free(bytes);
    for (const graphdef_op *const *family = graphdef_families; *family != NULL; family++) {
        for (const graphdef_op *op = *family; op->name != NULL; op++) {
            bool is_found = has_op(proto->node, proto->n_node, op->name);
            for (size_t i = 0; i < proto->library->n_function; i++) {
                const Pb__Function *function = proto->library->function[i];
                is_found |= has_op(function->node, function->n_node, op->name);
            }
            if (!is_found) {
                fail_msg("%s needs a plain case in tests/tensorflow/cases.py", op->name);
            }
        }
    }
}

static const char *imported_text(const char *path) {
    restart_graph();
    wf_error error;
    wf_import_graphdef_file(graph, path, NULL, &error);
    assert_string_equal(error.message, "");
    ir_text text = {new_test_context()};
    ir_print_graph(&text, graph->ir);
    return ir_text_string(&text);
}

TEST(every_attribute_is_read_and_an_absent_one_has_tensorflows_default) {
    if (!WEFT_FFTW) {
        skip();
    }
    assert_string_equal(imported_text(FIXTURES "/stripped.pb"),
                        imported_text(FIXTURES "/stated.pb"));
}

// Imports "y" into a new graph, with a vector for "x", and consumes the GraphDef.
static wf_tensor *import_y(graphdef *def, wf_tensor **x) {
    restart_graph();
    *x = FLOATS("2", 1, 2);
    wf_tensor *y = NULL;
    wf_import_options options = {.feeds = &(wf_feed){"x", *x},
                                 .feed_count = 1,
                                 .outputs = (const char *[]){"y"},
                                 .output_count = 1,
                                 .results = &y};
    wf_import_graphdef(graph, def->bytes, def->size, &options, NULL);
    free(def->bytes);
    return y;
}

static wf_tensor *import_node(const char *words, fields attributes, wf_tensor **x) {
    graphdef def = {0};
    add_placeholder(&def, "x", WF_SHAPE(2));
    add_int(&def, "zero", 0);
    add_int(&def, "minus_one", -1);
    add_node(&def, "any Pack minus_one", NO_FIELDS);
    add_node(&def, words, attributes);
    return import_y(&def, x);
}

static void assert_unimplemented(const char *cause) {
    wf_error error;
    assert_int_equal(wf_graph_status(graph, &error), WF_UNIMPLEMENTED);
    assert_contains(error.message, cause);
}

static wf_tensor *import_scalar_placeholder(int producer, int min_consumer) {
    graphdef def = {0};
    add_versions(&def, producer, min_consumer);
    add_placeholder(&def, "x", WF_SCALAR_SHAPE);
    add_node(&def, "y Neg x", NO_FIELDS);
    wf_tensor *x = NULL;
    return import_y(&def, &x);
}

TEST(until_version_21_a_placeholders_scalar_shape_is_any_shape) {
    assert_tensor(import_scalar_placeholder(21, 12), "float32[2]", -1, -2);
    assert_fails(import_scalar_placeholder(22, 12), "Placeholder \"x\"");
}

TEST(a_graphdef_that_needs_a_newer_reader_is_refused) {
    import_scalar_placeholder(9000, 9000);
    assert_unimplemented("needs a reader of version 9000");
}

TEST(an_attribute_that_holds_nothing_is_an_empty_list) {
    wf_tensor *x = NULL;
    assert_tensor(import_node("y Squeeze x", empty_attribute("squeeze_dims"), &x), "float32[2]", 1,
                  2);
    assert_fails(import_node("y Pack x", empty_attribute("axis"), &x), "must be a 32-bit integer");
}

TEST(counts_of_results_mean_what_they_say) {
    wf_tensor *x = NULL;
    assert_fails(import_node("y Unpack x", int_attribute("num", 0), &x), "into 0 tensors");
    assert_fails(import_node("y SplitV x any zero", int_attribute("num_split", 1), &x),
                 "a single size must be given, not -1");
}

TEST(a_gradient_that_python_replaced_is_refused) {
    wf_tensor *x = NULL;
    fields replaced = text_attribute("_gradient_op_type", "CustomGradient-1");
    wf_tensor *y = import_node("y IdentityN x", replaced, &x);
    assert_tensor(y, "float32[2]", 1, 2);
    wf_gradient(y, x);
    assert_unimplemented("tf.custom_gradient");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fixture_of_attributes_has_every_op),
        PROGRAM_TEST(every_attribute_is_read_and_an_absent_one_has_tensorflows_default),
        PROGRAM_TEST(until_version_21_a_placeholders_scalar_shape_is_any_shape),
        PROGRAM_TEST(a_graphdef_that_needs_a_newer_reader_is_refused),
        PROGRAM_TEST(an_attribute_that_holds_nothing_is_an_empty_list),
        PROGRAM_TEST(counts_of_results_mean_what_they_say),
        PROGRAM_TEST(a_gradient_that_python_replaced_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
