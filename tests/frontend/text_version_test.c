// Every release must read version 1 of the text form. Its fixtures use all of that version, and
// state their own results. They never change: what is added to the format goes in a new file.
#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

#include "frontend/array_print.h"
#include "frontend/graph.h"
#include "ir/condition.h"
#include "runtime/file.h"
#include "tests/support/graph_text.h"

static const double tolerance = 1e-5;
static const char expectation_mark[] = "  # = ";

static void for_each_fixture(void (*action)(const char *path, wf_graph *graph)) {
    glob_t found;
    assert_int_equal(glob(FIXTURES "/text_version_*/*.weft", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        wf_graph *graph = wf_graph_new();
        wf_error error;
        wf_parse_file(graph, found.gl_pathv[i], &error);
        assert_string_equal(error.message, "");
        action(found.gl_pathv[i], graph);
        wf_graph_free(graph);
    }
    globfree(&found);
}

// Results ---------------------------------------------------------------------------------------

static wf_status copy_input(wf_call *call, __attribute__((unused)) void *context) {
    const wf_array *input = &call->inputs[0];
    wf_status status = wf_call_set_shape(call, 1, input->shape);
    for (size_t i = 0; status == WF_OK && i < call->output_count; i++) {
        memcpy(call->outputs[i].data, input->data,
               (size_t)wf_array_count(input) * wf_dtype_size(input->dtype));
    }
    return status;
}

// Whether the rest of a line lists the array's elements.
static bool lists_elements(const char *line, const wf_array *array) {
    for (int64_t i = 0; i < wf_array_count(array); i++) {
        ir_text text = {new_test_context()};
        write_array_element(&text, array, i);
        const char *actual = ir_text_string(&text);
        line += strspn(line, " ");
        if (strncmp(line, actual, strlen(actual)) == 0 &&
            strchr(" \n", line[strlen(actual)]) != NULL) {
            line += strlen(actual);
            continue;
        }
        char *end = NULL;
        double expected = strtod(line, &end);
        if (!ir_dtype_is(array->dtype, IR_FLOAT) || end == line || isinf(expected) ||
            !(fabs(strtod(actual, NULL) - expected) <= tolerance * fmax(fabs(expected), 0.1))) {
            return false;
        }
        line = end;
    }
    return *line == '\n';
}

static void assert_outputs(const char *path, const wf_model *model, wf_array *outputs) {
    char *text = NULL;
    size_t size = 0;
    assert_int_equal(rt_file_read(path, &text, &size, NULL), WF_OK);
    const char *line = text;
    for (size_t i = 0; i < wf_model_output_count(model); i++) {
        line = strstr(line, expectation_mark);
        assert_non_null(line);
        line += strlen(expectation_mark);
        if (!lists_elements(line, &outputs[i])) {
            wf_array_print(&outputs[i], stderr, NULL);
            fail_msg("%s: the output %s differs", path, wf_model_output(model, i).name);
        }
        wf_array_release(&outputs[i]);
    }
    assert_null(strstr(line, expectation_mark));
    free(text);
}

static void run_fixture(const char *path, wf_graph *graph) {
    if (!WEFT_FFTW && strstr(path, "/fourier.weft") != NULL) {
        return;
    }
    wf_error error;
    wf_program *program = wf_compile(graph, &(wf_compile_options){.unoptimized = true}, &error);
    assert_string_equal(error.message, "");
    wf_array kept = wf_array_wrap(WF_FLOAT32, WF_SHAPE(2), (float[]){1, 1});
    wf_array z = wf_array_wrap(WF_COMPLEX64, WF_SHAPE(1), (float[]){1, 2});
    wf_run_options options = {.callbacks = &(wf_named_callback){"copy", copy_input},
                              .callback_count = 1,
                              .store = wf_store_new()};
    assert_int_equal(wf_store_set(options.store, "kept", &kept, NULL), WF_OK);
    assert_int_equal(wf_store_set(options.store, "z", &z, NULL), WF_OK);
    wf_array inputs[] = {
        wf_array_wrap(WF_FLOAT32, WF_SHAPE(4), (float[]){0.25F, -1.5F, 2, 3.75F}),
        wf_array_wrap_strings(WF_SHAPE(4), "a b \xc3\x89 12a b", 12, (int64_t[]){0, 3, 7, 9, 12})};
    size_t count = wf_model_output_count(wf_program_model(program));
    wf_array *outputs = IR_NEW_ARRAY(new_test_context(), wf_array, count);
    wf_run(program, inputs, IR_COUNT(inputs), outputs, count, &options, &error);
    assert_string_equal(error.message, "");
    assert_outputs(path, wf_program_model(program), outputs);
    wf_store_free(options.store);
    wf_program_free(program);
}

TEST(stored_files_give_the_results_that_they_state) {
    for_each_fixture(run_fixture);
}

static void reprint(__attribute__((unused)) const char *path, wf_graph *graph) {
    assert_contains(text_of(graph->ir), "weft 1\n");
}

TEST(stored_files_survive_a_round_trip) {
    for_each_fixture(reprint);
}

// Coverage --------------------------------------------------------------------------------------

static struct {
    bool ops[IR_OP_COUNT];
    unsigned attributes[IR_OP_COUNT]; // those seen with a value other than the default
    bool routines[IR_ROUTINE_COUNT];
    bool combiners[IR_COMBINER_COUNT];
    bool relations[IR_RELATION_COUNT];
    bool roles[IR_INPUT_ROLE_COUNT];
    uint64_t dtypes;
} used;

static void note_node(const ir_node *node) {
    const unsigned required = IR_HAS_DTYPE | IR_HAS_SHAPE | IR_HAS_COMBINER | IR_HAS_RELATION |
                              IR_HAS_PERMUTATION | IR_HAS_TEXT | IR_HAS_DATA | IR_HAS_ROUTINE;
    used.ops[node->op] = true;
    used.attributes[node->op] |=
        required | (node->axis != 0 ? IR_HAS_AXIS : 0) | (node->part != 0 ? IR_HAS_PART : 0) |
        (node->exclusive ? IR_HAS_EXCLUSIVE : 0) | (node->size_count > 0 ? IR_HAS_SIZES : 0);
    used.routines[node->routine] |= ir_op_has(node->op, IR_HAS_ROUTINE);
    used.combiners[node->combiner] |= ir_op_has(node->op, IR_HAS_COMBINER);
    used.relations[node->relation] |= ir_op_has(node->op, IR_HAS_RELATION);
    used.dtypes |= (uint64_t)1 << node->dtype;
    if (node->op == IR_INPUT) {
        used.roles[node->part] = true;
    }
}

static void note_fixture(__attribute__((unused)) const char *path, wf_graph *graph) {
    const bool *is_live = ir_live_nodes(graph->ir);
    for (size_t id = 0; id < graph->ir->nodes.count; id++) {
        if (is_live[id]) {
            note_node(graph->ir->nodes.items[id]);
        }
    }
    for (size_t i = 0; i < graph->ir->conditions.count; i++) {
        used.relations[graph->ir->conditions.items[i].relation] = true;
    }
}

static void assert_used(bool is_used, const char *what, const char *name) {
    if (!is_used) {
        fail_msg("no output of a fixture uses %s %s: add a file that does", what, name);
    }
}

TEST(stored_files_use_all_of_the_format) {
    for_each_fixture(note_fixture);
    for (ir_op op = 0; op < IR_OP_COUNT; op++) {
        assert_used(used.ops[op], "the primitive", ir_ops[op].name);
        assert_used(!ir_op_has(op, ~used.attributes[op]), "every attribute of", ir_ops[op].name);
    }
    for (ir_routine routine = 0; routine < IR_ROUTINE_COUNT; routine++) {
        assert_used(used.routines[routine], "the routine", ir_routines[routine].name);
    }
    for (ir_combiner combiner = 0; combiner < IR_COMBINER_COUNT; combiner++) {
        assert_used(used.combiners[combiner], "the combiner", ir_combiners[combiner].name);
    }
    for (int relation = 0; relation < IR_RELATION_COUNT; relation++) {
        assert_used(used.relations[relation], "the relation", ir_relation_names[relation]);
    }
    for (ir_input_role role = 0; role < IR_INPUT_ROLE_COUNT; role++) {
        assert_used(used.roles[role], "every role of", "an input");
    }
    for (wf_dtype dtype = WF_BOOL; wf_dtype_name(dtype) != NULL; dtype++) {
        assert_used(((used.dtypes >> dtype) & 1) != 0, "the dtype", wf_dtype_name(dtype));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stored_files_give_the_results_that_they_state),
        cmocka_unit_test(stored_files_survive_a_round_trip),
        cmocka_unit_test(stored_files_use_all_of_the_format),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
