// Times the fixed cost of a call: wf_run() into the caller's output, and wf_eval() from its cache.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

#include "bench/timing.h"

static const double round_seconds = 0.02;

enum {
    ROUNDS = 5,
    LENGTH = 16,
};

static float a[LENGTH];
static float b[LENGTH];
static float result[LENGTH];
static wf_error error;

typedef struct prepared_run {
    wf_program *program;
    wf_array inputs[2];
    wf_array output;
} prepared_run;

static void run(void *context) {
    prepared_run *job = context;
    wf_run(job->program, job->inputs, 2, &job->output, 1, NULL, &error);
}

static void evaluate(void *tensor) {
    wf_array value = {0};
    wf_eval(tensor, &value, &error);
    wf_array_release(&value);
}

static wf_tensor *build_small_graph(wf_graph *graph) {
    wf_tensor *x = wf_constant(graph, WF_FLOAT32, WF_SHAPE(LENGTH), a, LENGTH);
    wf_tensor *y = wf_constant(graph, WF_FLOAT32, WF_SHAPE(LENGTH), b, LENGTH);
    return wf_tanh(wf_add(wf_multiply(x, y), x));
}

static void build_and_evaluate(void *unused) {
    (void)unused;
    wf_graph *graph = wf_graph_new();
    evaluate(build_small_graph(graph));
    wf_graph_free(graph);
}

static void report(const char *title, void (*call)(void *context), void *context) {
    call(context);
    expect_success(&error);
    double seconds = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        seconds = fmin(seconds, median_seconds(call, context, round_seconds));
    }
    printf("%-58s%8.0f ns\n", title, seconds * 1e9);
}

static void report_run(const char *title, const char *sizes) {
    wf_graph *graph = wf_graph_new();
    wf_tensor *x = wf_input(graph, "x", WF_FLOAT32, sizes);
    wf_output("sum", wf_add(x, wf_input(graph, "y", WF_FLOAT32, sizes)));
    prepared_run job = {wf_compile(graph, NULL, &error),
                        {wf_array_wrap(WF_FLOAT32, WF_SHAPE(LENGTH), a),
                         wf_array_wrap(WF_FLOAT32, WF_SHAPE(LENGTH), b)},
                        wf_array_buffer(result, sizeof(result))};
    expect_success(&error);
    report(title, run, &job);
    wf_program_free(job.program);
    wf_graph_free(graph);
}

int main(void) {
    b[0] = 1; // so that the two constants are not one
    report_run("wf_run of x + y on 16 floats, into the caller's output", "16");
    report_run("  with a symbolic length", "n");
    wf_graph *graph = wf_graph_new();
    report("wf_eval of tanh(x * y + x) on 16 floats, seen before", evaluate,
           build_small_graph(graph));
    report("  with building and freeing a new graph", build_and_evaluate, NULL);
    wf_graph_free(graph);
    return EXIT_SUCCESS;
}
