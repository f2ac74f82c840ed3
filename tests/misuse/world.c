#include "tests/misuse/world.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/folder.h"
#include "tests/support/graphdef_writer.h"

static wf_program *negating;
static wf_program *calling;

world new_world(void) {
    return (world){wf_graph_new()};
}

void free_world(world *here) {
    for (int i = 0; i < WORLD_ITEMS; i++) {
        wf_array_release(&here->arrays[i]);
    }
    if (here->schema.release != NULL) {
        here->schema.release(&here->schema);
    }
    if (here->column.release != NULL) {
        here->column.release(&here->column);
    }
    // Importing takes the tensor, and refuses NULL.
    wf_dlpack_import(here->exported, &here->arrays[0], NULL);
    wf_dlpack_import_legacy(here->exported_legacy, &here->arrays[1], NULL);
    wf_array_release(&here->arrays[0]);
    wf_array_release(&here->arrays[1]);
    wf_weights_unmap(&here->weights);
    wf_store_free(here->store);
    wf_graph_free(here->other_graph);
    wf_graph_free(here->graph);
}

static bool take_word(const char **text, const char *word) {
    size_t length = strlen(word);
    bool is_there = strncmp(*text, word, length) == 0 && (*text)[length] == ' ';
    *text += is_there ? length + 1 : 0;
    return is_there;
}

static wf_dtype take_dtype(const char **text) {
    wf_dtype dtype = WF_BOOL;
    while (dtype < WF_STRING && !take_word(text, wf_dtype_name(dtype))) {
        dtype++;
    }
    take_word(text, "string");
    return dtype;
}

static wf_tensor *let_escape(wf_tensor *element, void *escaped) {
    *(wf_tensor **)escaped = element;
    return element;
}

wf_tensor *tensor_of_type(world *here, wf_graph *graph, const char *type) {
    char name[32];
    snprintf(name, sizeof(name), "tensor%d", here->name_count++);
    bool is_constant = take_word(&type, "constant");
    bool is_variable = take_word(&type, "variable");
    bool is_ragged = take_word(&type, "ragged");
    bool is_sparse = take_word(&type, "sparse");
    bool escapes = take_word(&type, "escaped");
    wf_dtype dtype = take_dtype(&type);
    if (is_constant) {
        return wf_nested_constant(graph, dtype, type);
    }
    if (is_ragged || is_sparse) {
        return (is_ragged ? wf_ragged_input : wf_sparse_input)(graph, name, dtype, type);
    }
    wf_tensor *tensor = wf_input(graph, name, dtype, type);
    if (escapes) {
        wf_map_fn(let_escape, wf_expand_dims(tensor, 0), &(wf_map_options){(void *)&tensor});
    }
    name[0] = 'T';
    return is_variable ? wf_variable(name, tensor, NULL) : tensor;
}

const wf_program *negating_program(void) {
    return negating;
}

wf_status run_as_callback(wf_callback_function *function, void *context, wf_error *error) {
    wf_named_callback callback = {"function", function, context};
    wf_run_options options = {.callbacks = &callback, .callback_count = 1};
    return wf_run(calling, NULL, 0, NULL, 0, &options, error);
}

static void write_files(void) {
    wf_array array = wf_array_wrap(WF_FLOAT32, WF_SHAPE(2), (float[]){1, 2});
    wf_npy_save("in.npy", &array, NULL);
    wf_store *store = wf_store_new();
    wf_store_set(store, "x", &array, NULL);
    wf_store_save(store, "in.safetensors", NULL);
    wf_store_free(store);
    write_text("in.weft", "weft 1 graph { %a: int32[3] = iota() }");
    graphdef def = {0};
    add_placeholder(&def, "x", WF_SHAPE(2));
    add_node(&def, "y Neg x", NO_FIELDS);
    write_bytes("in.pb", def.bytes, def.size);
    free(def.bytes);
}

void set_up_worlds(void) {
    write_files();
    wf_graph *graph = wf_graph_new();
    wf_output("y", wf_negative(wf_input(graph, "x", WF_FLOAT32, "2")));
    negating = wf_compile(graph, &(wf_compile_options){.profile = true}, NULL);
    wf_graph_free(graph);
    graph = wf_graph_new();
    wf_callback_output strings = {WF_STRING, WF_SIZES(2)};
    wf_callback(graph, "function", NULL, (wf_list){0}, &strings, 1, NULL);
    calling = wf_compile(graph, &(wf_compile_options){.no_outputs = true}, NULL);
    wf_graph_free(graph);
}

void tear_down_worlds(void) {
    wf_program_free(negating);
    wf_program_free(calling);
}
