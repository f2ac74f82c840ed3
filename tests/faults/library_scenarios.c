#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/error.h"
#include "runtime/weights.h"
#include "tests/faults/programs.h"
#include "tests/faults/sweep.h"
#include "tests/support/folder.h"

enum {
    MOST_OUTPUTS = 12,
    // Enough floats that a file of them is mapped.
    MAPPED_COUNT = 4 << 20,
    // Enough that a store's table grows.
    VARIABLE_COUNT = 9,
};

static const float numbers[] = {1, 2, 3, 4};
static const char *const words[] = {"one", "three"};

// For the functions whose only word of failure is NULL.
static wf_status no_memory(stage *on) {
    return rt_error(&on->error, WF_RESOURCE_EXHAUSTED, "NULL");
}

static wf_status note_text(stage *on, char *text) {
    if (text != NULL) {
        note_bytes(on, text, strlen(text));
    }
    free(text);
    return on->error.code;
}

// Building ----------------------------------------------------------------------------------------

static wf_status note_graph(stage *on, wf_graph *graph) {
    wf_status status =
        graph == NULL ? no_memory(on) : note_text(on, wf_dump(graph, "graph", NULL, &on->error));
    wf_graph_free(graph);
    return status;
}

static wf_status build(stage *on) {
    return note_graph(on, new_example_graph(on->argument));
}

static wf_status import(stage *on) {
    wf_graph *graph = wf_graph_new();
    wf_import_graphdef_file(graph, on->argument, NULL, NULL);
    return note_graph(on, graph);
}

static void keep_graph(stage *on) {
    on->graph = on->graph != NULL ? on->graph : new_example_graph(on->argument);
}

static void write_graph(stage *on) {
    keep_graph(on);
    char *text = wf_dump(on->graph, "graph", NULL, NULL);
    write_text("graph.weft", text);
    free(text);
}

static wf_status parse(stage *on) {
    wf_graph *graph = wf_graph_new();
    wf_parse_file(graph, "graph.weft", NULL);
    return note_graph(on, graph);
}

// Compiling and running ---------------------------------------------------------------------------

static void reset_store(stage *on) {
    wf_store_free(on->store);
    on->store = wf_store_new();
    wf_array zeros = wf_array_wrap(WF_FLOAT32, WF_SHAPE(2, 2), (float[4]){0});
    wf_array weights = wf_array_wrap(WF_FLOAT32, WF_SHAPE(2, 2), numbers);
    wf_store_set(on->store, "weights", &weights, NULL);
    wf_store_set(on->store, "weights/sgd/velocity", &zeros, NULL);
}

static void keep_graph_and_store(stage *on) {
    keep_graph(on);
    reset_store(on);
}

static wf_status run_program(stage *on, const wf_program *program, wf_profile *profile) {
    wf_array x = wf_array_wrap(WF_FLOAT32, WF_SHAPE(4), numbers);
    wf_array outputs[MOST_OUTPUTS] = {0};
    size_t count = wf_model_output_count(wf_program_model(program));
    wf_run_options options = {.store = on->store, .profile = profile};
    wf_status status = wf_run(program, &x, 1, outputs, count, &options, &on->error);
    // After a failure there must be nothing to release.
    for (size_t i = 0; status == WF_OK && i < count; i++) {
        note_array(on, &outputs[i]);
    }
    return status;
}

static wf_status compile(stage *on) {
    wf_program *program = wf_compile(on->graph, NULL, &on->error);
    wf_status status = program == NULL ? on->error.code : run_program(on, program, NULL);
    wf_program_free(program);
    return status;
}

static void keep_program(stage *on) {
    keep_graph_and_store(on);
    if (on->program == NULL) {
        wf_compile_options options = {.unoptimized = true, .profile = true};
        on->program = wf_compile(on->graph, &options, NULL);
    }
}

static wf_status run(stage *on) {
    return run_program(on, on->program, NULL);
}

static wf_status measure_scratch(stage *on) {
    wf_array x = wf_array_wrap(WF_FLOAT32, WF_SHAPE(4), NULL);
    size_t bytes = 0;
    wf_model_scratch_bytes(wf_program_model(on->program), &x, 1, NULL, &bytes, &on->error);
    note_bytes(on, &bytes, sizeof(bytes));
    return on->error.code;
}

static wf_status profile(stage *on) {
    wf_profile *times = wf_profile_new(wf_program_model(on->program), &on->error);
    if (times != NULL && run_program(on, on->program, times) == WF_OK) {
        wf_profile_reset(times);
        char *text = wf_profile_text(wf_profile_read(times));
        text == NULL ? no_memory(on) : note_text(on, text);
    }
    wf_profile_free(times);
    return on->error.code;
}

static wf_status dump(stage *on) {
    wf_compile_options options = {.frozen = on->store};
    if (note_text(on, wf_dump_report(on->graph, &options, &on->error)) == WF_OK &&
        note_text(on, wf_dump_dot(on->graph, NULL, NULL, &on->error)) == WF_OK) {
        note_text(on, wf_dump_diff(on->graph, NULL, &options, &on->error));
    }
    return on->error.code;
}

static wf_status evaluate(stage *on) {
    wf_graph *graph = wf_graph_new();
    wf_array value = {0};
    wf_tensor *x = wf_constant(graph, WF_FLOAT32, WF_SHAPE(4), numbers, 4);
    graph == NULL ? no_memory(on) : wf_eval(wf_square(x), &value, &on->error);
    note_array(on, &value);
    wf_graph_free(graph);
    wf_eval_clear_cache();
    return on->error.code;
}

static void keep_graph_and_empty_store(stage *on) {
    keep_graph(on);
    wf_store_free(on->store);
    on->store = wf_store_new();
}

static wf_status initialize(stage *on) {
    return wf_store_initialize(on->store, on->graph, &on->error);
}

// Files -------------------------------------------------------------------------------------------

// The header is new, and the other two files replace old ones.
static void write_old_product(stage *on) {
    on->graph = on->graph != NULL ? on->graph : new_example_graph("tiny");
    write_text(on->argument, "old");
    unlink("model.h");
    write_text("model.weights", RT_WEIGHTS_MAGIC "old");
}

static wf_status write_product(stage *on) {
    wf_compile_options options = {
        .cpu = "native", .unoptimized = true, .weights_file = "model.weights"};
    return wf_compile_to_object(on->graph, on->argument, &options, &on->error);
}

static void write_old_file(stage *on) {
    write_text(on->argument, "old");
}

static wf_status map_weights(stage *on) {
    wf_weights weights;
    if (wf_weights_map(&weights, on->argument, &on->error) == WF_OK) {
        note_bytes(on, weights.data, weights.bytes);
    }
    wf_weights_unmap(&weights);
    return on->error.code;
}

static void write_old_arrays(stage *on) {
    write_old_file(on);
    unlink("words.npy");
    (void)!symlink("words.npy", "link.npy");
}

static wf_status save_arrays(stage *on) {
    wf_array arrays[] = {wf_array_wrap(WF_FLOAT32, WF_SHAPE(4), numbers), {0}};
    if (wf_array_from_strings(&arrays[1], WF_SHAPE(2), words, NULL, &on->error) == WF_OK) {
        wf_npy_save_all((const char *[]){on->argument, "link.npy"}, arrays, 2, &on->error);
    }
    wf_array_release(&arrays[1]);
    return on->error.code;
}

static void write_arrays(stage *on) {
    write_old_arrays(on);
    save_arrays(on);
}

static void write_large_array(stage *on) {
    if (access(on->argument, F_OK) != 0) {
        float *zeros = calloc(MAPPED_COUNT, sizeof(float));
        wf_array array = wf_array_wrap(WF_FLOAT32, WF_SHAPE(MAPPED_COUNT), zeros);
        wf_npy_save(on->argument, &array, NULL);
        wf_npy_save("link.npy", &(wf_array){WF_FLOAT32, WF_SHAPE(0)}, NULL);
        free(zeros);
    }
}

static wf_status load_arrays(stage *on) {
    wf_array array;
    if (wf_npy_map(on->argument, &array, &on->error) == WF_OK) {
        note_array(on, &array);
        wf_npy_load("link.npy", &array, &on->error);
        note_array(on, &array);
    }
    return on->error.code;
}

static void fill_store(stage *on) {
    reset_store(on);
    wf_array value = wf_array_wrap(WF_COMPLEX128, WF_SCALAR_SHAPE, (double[]){1, 2});
    for (char name[] = "a"; name[0] < 'a' + VARIABLE_COUNT; name[0]++) {
        wf_store_set(on->store, name, &value, NULL);
    }
    write_old_file(on);
}

static wf_status save_store(stage *on) {
    return wf_store_save(on->store, on->argument, &on->error);
}

static void write_store(stage *on) {
    fill_store(on);
    save_store(on);
    reset_store(on);
}

static wf_status restore_store(stage *on) {
    return wf_store_restore(on->store, on->argument, &on->error);
}

static wf_status copy_variable(stage *on) {
    wf_store *other = wf_store_new();
    wf_array value = {0};
    if (other == NULL) {
        no_memory(on);
    } else if (wf_store_get(on->store, "weights", &value, &on->error) == WF_OK) {
        wf_store_set(other, "copy", &value, &on->error);
    }
    note_array(on, &value);
    wf_store_free(other);
    return on->error.code;
}

// Exchange ----------------------------------------------------------------------------------------

static wf_status exchange_dlpack(stage *on) {
    wf_array array = wf_array_wrap(WF_FLOAT32, WF_SHAPE(4), numbers);
    struct DLManagedTensor *legacy = NULL;
    struct DLManagedTensorVersioned *tensor = NULL;
    if (wf_dlpack_export_legacy(&array, &legacy, &on->error) == WF_OK &&
        wf_dlpack_import_legacy(legacy, &array, &on->error) == WF_OK &&
        wf_dlpack_export(&array, &tensor, &on->error) == WF_OK) {
        wf_dlpack_import(tensor, &array, &on->error);
    }
    note_array(on, &array);
    return on->error.code;
}

static wf_status exchange_arrow(stage *on) {
    wf_array parts[] = {wf_array_wrap(WF_BOOL, WF_SHAPE(2, 2), (bool[]){true, false, true, true}),
                        wf_array_wrap(WF_INT64, WF_SHAPE(3), (int64_t[]){0, 0, 2})};
    struct ArrowSchema schema;
    struct ArrowArray column;
    if (wf_arrow_export(parts, 2, &schema, &column, NULL, &on->error) == WF_OK) {
        wf_arrow_import(&schema, &column, parts, 2, &on->error);
        schema.release(&schema);
    }
    note_array(on, &parts[0]);
    note_array(on, &parts[1]);
    return on->error.code;
}

const scenario library_scenarios[] = {
    {"build_training", build, NULL, "training"},
    {"build_control", build, NULL, "control"},
    {"build_text", build, NULL, "text"},
    {"import_ops", import, NULL, FIXTURES "/every_op.pb", true},
    {"import_control", import, NULL, FIXTURES "/control.pb", true},
    {"parse", parse, write_graph, "control"},
    {"compile_training", compile, keep_graph_and_store, "training", true},
    {"compile_control", compile, keep_graph, "control", true},
    {"compile_text", compile, keep_graph, "text", true},
    {"run_training", run, keep_program, "training"},
    {"run_control", run, keep_program, "control"},
    {"run_text", run, keep_program, "text"},
    {"measure_scratch", measure_scratch, keep_program, "training"},
    {"profile", profile, keep_program, "tiny"},
    {"dump", dump, keep_graph_and_store, "training", true},
    {"evaluate", evaluate, NULL, NULL, true},
    {"initialize", initialize, keep_graph_and_empty_store, "training", true},
    {"write_object", write_product, write_old_product, "model.o", .writes = true},
    {"write_archive", write_product, write_old_product, "libmodel.a", true},
    {"write_library", write_product, write_old_product, "libmodel.so", true},
    {"map_weights", map_weights, write_old_file, "model.weights"},
    {"save_arrays", save_arrays, write_old_arrays, "numbers.npy", .writes = true},
    {"load_arrays", load_arrays, write_arrays, "numbers.npy"},
    {"map_array", load_arrays, write_large_array, "large.npy", true},
    {"save_store", save_store, fill_store, "store.safetensors", .writes = true},
    {"restore_store", restore_store, write_store, "store.safetensors"},
    {"copy_variable", copy_variable, reset_store},
    {"exchange_dlpack", exchange_dlpack},
    {"exchange_arrow", exchange_arrow},
    {0},
};
