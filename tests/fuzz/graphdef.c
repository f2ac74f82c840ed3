// GraphDefs, through the survey of `weft info` and through the importer. Each seed is what one
// result of a fixture needs, and between them the fixtures have every op in the importer's tables.
#include "tests/fuzz/graphdef.h"

#include "frontend/graph.h"
#include "frontend/graphdef/survey.h"

static void *allocate_in_arena(void *arena, size_t size) {
    return ir_allocate(arena, size, 1);
}

static void leave_in_arena(void *arena, void *memory) {
    (void)arena;
    (void)memory;
}

Pb__Graph *fuzz_unpack_graphdef(ir_context *arena, rt_bytes bytes) {
    ProtobufCAllocator allocator = {allocate_in_arena, leave_in_arena, arena};
    Pb__Graph *graph =
        pb__graph__unpack(&allocator, (size_t)bytes.length, (const uint8_t *)bytes.data);
    return graph != NULL && graph->n_node > 0 ? graph : NULL;
}

rt_bytes fuzz_pack_graphdef(ir_context *arena, const Pb__Graph *graph) {
    uint8_t *bytes = ir_allocate(arena, pb__graph__get_packed_size(graph), 1);
    return (rt_bytes){(const char *)bytes, (int64_t)pb__graph__pack(graph, bytes)};
}

// Seeds -----------------------------------------------------------------------------------------

static void add_functions(Pb__Library *part, const Pb__Library *whole, const Pb__Node *node);

static void add_function(Pb__Library *part, const Pb__Library *whole, const Pb__Named *wanted) {
    for (size_t i = 0; i < part->n_function; i++) {
        if (strcmp(part->function[i]->signature->name, wanted->name) == 0) {
            return;
        }
    }
    for (size_t i = 0; i < whole->n_function; i++) {
        Pb__Function *function = whole->function[i];
        if (strcmp(function->signature->name, wanted->name) == 0) {
            part->function[part->n_function++] = function;
            for (size_t j = 0; j < function->n_node; j++) {
                add_functions(part, whole, function->node[j]);
            }
        }
    }
}

static void add_functions(Pb__Library *part, const Pb__Library *whole, const Pb__Node *node) {
    for (size_t i = 0; i < node->n_attribute; i++) {
        const Pb__Value *value = node->attribute[i]->value;
        if (value->function != NULL) {
            add_function(part, whole, value->function);
        }
        for (size_t j = 0; value->list != NULL && j < value->list->n_function; j++) {
            add_function(part, whole, value->list->function[j]);
        }
    }
}

// Adds the node after all that it needs, and marks those as used.
static void add_node(Pb__Graph *part, const Pb__Graph *whole, size_t index, bool *is_used) {
    Pb__Node *node = whole->node[index];
    for (size_t i = 0; i < part->n_node; i++) {
        if (part->node[i] == node) {
            return;
        }
    }
    for (size_t i = 0; i < node->n_input; i++) {
        const char *name = node->input[i] + (node->input[i][0] == '^');
        rt_bytes source = {name, (int64_t)strcspn(name, ":")};
        for (size_t j = 0; j < index; j++) {
            if (rt_bytes_equal(source, fuzz_text(whole->node[j]->name))) {
                is_used[j] = true;
                add_node(part, whole, j, is_used);
            }
        }
    }
    part->node[part->n_node++] = node;
    if (whole->library != NULL) {
        add_functions(part->library, whole->library, node);
    }
}

static void add_parts(fuzz_seeds *seeds, const char *path) {
    ir_context *arena = ir_context_new();
    const Pb__Graph *whole = fuzz_unpack_graphdef(arena, fuzz_read_file(path));
    size_t function_count = whole->library != NULL ? whole->library->n_function : 0;
    bool *is_used = IR_NEW_ARRAY(arena, bool, whole->n_node);
    for (size_t i = whole->n_node; i-- > 0;) {
        if (!is_used[i]) {
            Pb__Library library = PB__LIBRARY__INIT;
            Pb__Graph part = PB__GRAPH__INIT;
            library.function = IR_NEW_ARRAY(arena, Pb__Function *, function_count);
            part.node = IR_NEW_ARRAY(arena, Pb__Node *, whole->n_node);
            part.library = &library;
            add_node(&part, whole, i, is_used);
            fuzz_add_seed(seeds, fuzz_pack_graphdef(arena, &part));
        }
    }
    ir_context_free(arena);
}

static void make_seeds(fuzz_seeds *seeds) {
    add_parts(seeds, SOURCE_FOLDER "/tests/frontend/fixtures/every_op.pb");
    add_parts(seeds, SOURCE_FOLDER "/tests/frontend/fixtures/control.pb");
}

// The check -------------------------------------------------------------------------------------

// Whether the survey finds nothing in the way of an import.
static bool survey(rt_bytes input) {
    wf_error error;
    wf_graph *graph = wf_graph_new();
    graph_summary summary = {0};
    wf_status status = graphdef_survey(graph, input, &(wf_import_options){0}, &summary, &error);
    bool is_clear = fuzz_accepts("surveying", status, &error) && summary.problems.count == 0;
    wf_graph_free(graph);
    return is_clear;
}

static wf_status parse(wf_graph *graph, rt_bytes input, wf_error *error) {
    return wf_import_graphdef(graph, input.data, (size_t)input.length, NULL, error);
}

static void check(rt_bytes input) {
    bool seems_importable = survey(input);
    wf_error error;
    wf_graph *graph = wf_graph_new();
    if (fuzz_accepts("importing", parse(graph, input, &error), &error)) {
        fuzz_expect(seems_importable, "the survey finds a problem, but the import succeeds");
        fuzz_check_graph(graph);
    }
    wf_graph_free(graph);
}

const fuzz_target fuzz_graphdef = {"graphdef", make_seeds, fuzz_mutate_graphdef, check, parse};
