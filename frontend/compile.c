// Programs that run in this process.
#include "frontend/compile.h"

#include <stdlib.h>

#include "codegen/jit.h"
#include "frontend/graph.h"
#include "frontend/stages.h"
#include "ir/build.h"
#include "ir/rewrite.h"
#include "runtime/abi.h"
#include "runtime/error.h"

enum {
    // Copying fewer costs less than the code that checks an input.
    LEAST_LENT_ELEMENTS = 1 << 14
};

struct wf_program {
    jit_program loaded;
    wf_model model; // the loaded one, with its weights, its state and its graph's callbacks
    wf_named_callback *callbacks;
    wf_state state; // the one thing that a run changes
};

static void load_program(const compilation *job, void *argument) {
    wf_program **program = argument;
    compilation here = *job;
    here.targets = best_for_host(job->options.context, job->targets);
    const loop_model *lowered = lower_graph(&here, NULL);
    *program = calloc(1, sizeof(wf_program));
    if (*program == NULL) {
        ir_fail(job->options.context, WF_RESOURCE_EXHAUSTED, "out of memory");
    }
    jit_load(&(*program)->loaded, lowered, job->options.optimize);
    (*program)->model = *(*program)->loaded.model;
    (*program)->model.weights = (*program)->loaded.weights;
    (*program)->model.state = &(*program)->state;
}

static wf_program *compile_with(compilation_action *load, const ir_graph *graph,
                                const wf_compile_options *options, wf_error *error) {
    wf_program *program = NULL;
    if (with_compilation(graph, options, load, (void *)&program, error) != WF_OK) {
        wf_program_free(program);
        return NULL;
    }
    return program;
}

wf_program *compile_graph(const ir_graph *graph, const wf_compile_options *options,
                          wf_error *error) {
    return compile_with(load_program, graph, options, error);
}

// Gives the model the graph's functions as its defaults. Returns false if there is no memory.
static bool adopt_callbacks(wf_program *program, const wf_graph *graph) {
    size_t count = (size_t)program->model.callback_count;
    if (count == 0) {
        return true;
    }
    program->callbacks = calloc(count, sizeof(wf_named_callback));
    if (program->callbacks == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const char *name = program->model.callbacks[i].name;
        const wf_named_callback *given = graph_find_callback(graph, name);
        program->callbacks[i] = given != NULL ? *given : (wf_named_callback){0};
        program->callbacks[i].name = name; // which outlives the graph's
    }
    program->model.callbacks = program->callbacks;
    return true;
}

wf_program *wf_compile(const wf_graph *graph, const wf_compile_options *options, wf_error *error) {
    if (wf_graph_status(graph, error) != WF_OK) {
        return NULL;
    }
    if (options != NULL && options->weights_file != NULL) {
        rt_error(error, WF_INVALID_ARGUMENT, "`weights_file` is only for wf_compile_to_object()");
        return NULL;
    }
    wf_program *program = compile_graph(graph->ir, options, error);
    if (program != NULL && !adopt_callbacks(program, graph)) {
        wf_program_free(program);
        rt_error(error, WF_RESOURCE_EXHAUSTED, "out of memory");
        return NULL;
    }
    return program;
}

void wf_program_free(wf_program *program) {
    if (program != NULL) {
        jit_unload(&program->loaded);
        free(program->callbacks);
        free(program);
    }
}

const wf_model *wf_program_model(const wf_program *program) {
    return program == NULL ? NULL : &program->model;
}

wf_status wf_run(const wf_program *program, const wf_array *inputs, size_t input_count,
                 wf_array *outputs, size_t output_count, const wf_run_options *options,
                 wf_error *error) {
    return wf_model_run(wf_program_model(program), inputs, input_count, outputs, output_count,
                        options, error);
}

static void load_without_folding(const compilation *job, void *program) {
    compilation plain = *job;
    plain.options.evaluate = NULL;
    plain.folder = NULL;
    load_program(&plain, program);
}

// A program copies its constants, but borrows its inputs. The state is an array for each input.
static const ir_node *lend_constant(ir_rewriter *rewriter, const ir_node *old) {
    if (old->op != IR_CONSTANT || ir_fixed_count(old) < LEAST_LENT_ELEMENTS) {
        return ir_rewrite_copy(rewriter, old);
    }
    size_t port = rewriter->graph->inputs.count;
    wf_array *inputs = rewriter->state;
    inputs[port] = wf_array_wrap(old->dtype, WF_SHAPE(ir_fixed_count(old)), old->data);
    ir_shape vector = {1, {ir_shape_count(rewriter->context, &old->shape)}};
    const char *name = ir_format(rewriter->context, "constant%zu", port);
    return ir_reshape(ir_input(rewriter->graph, name, old->dtype, &vector), &old->shape);
}

bool evaluate_constants(const ir_graph *graph, void *const *results) {
    wf_array *inputs = IR_NEW_ARRAY(graph->context, wf_array, graph->nodes.count);
    graph = ir_rewrite(graph, lend_constant, inputs);
    wf_array *outputs = IR_NEW_ARRAY(graph->context, wf_array, graph->outputs.count);
    for (size_t i = 0; i < graph->outputs.count; i++) {
        const ir_node *node = graph->outputs.items[i].node;
        size_t count = (size_t)ir_size_constant_part(ir_shape_count(graph->context, &node->shape));
        outputs[i] = wf_array_buffer(results[i], count * wf_dtype_size(node->dtype));
    }
    // For the lowest level, so that the values don't depend on the processor that compiles.
    wf_compile_options options = {.cpu = ir_host_architecture()->targets[0].name};
    wf_error error;
    wf_program *program = compile_with(load_without_folding, graph, &options, &error);
    if (program != NULL) {
        // On the calling thread, so that compiling never starts the pool.
        wf_run(program, inputs, graph->inputs.count, outputs, graph->outputs.count,
               &(wf_run_options){.threads = 1}, &error);
    }
    wf_program_free(program);
    // A program without the folding may round differently, which must not depend on free memory.
    if (error.code == WF_RESOURCE_EXHAUSTED) {
        fail_as(graph->context, &error);
    }
    return error.code == WF_OK;
}
