// What must hold for any graph that was built without an error.
#include <stdlib.h>

#include "frontend/graph.h"
#include "tests/fuzz/fuzz.h"

enum {
    // A graph with a larger tensor is compiled, but not run.
    MOST_RUN_ELEMENTS = 1 << 18,
    // One number, such as a count of pieces, can make a graph so large that its checks would look
    // like a hang, at a few milliseconds for each node. tests/scale/ has such graphs.
    MOST_CHECKED_NODES = 4096
};

static bool is_small(const ir_graph *graph) {
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const ir_shape *shape = &graph->nodes.items[i]->shape;
        double count = 1;
        for (int axis = 0; axis < shape->rank; axis++) {
            int64_t size = ir_size_constant_part(shape->sizes[axis]);
            count *= size > 1 ? (double)size : 1;
        }
        if (count > MOST_RUN_ELEMENTS) {
            return false;
        }
    }
    return true;
}

static const char *pick_pass(void) {
    size_t count = 0;
    while (strcmp(wf_dump_stage(count + 1), "kernels") != 0) {
        count++;
    }
    return wf_dump_stage(1 + fuzz_below(count));
}

// Returns false if the graph is refused on the way to the stage.
static bool check_round_trip(const wf_graph *graph, const char *stage) {
    wf_error error;
    char *text = wf_dump(graph, stage, NULL, &error);
    if (text == NULL) {
        return fuzz_accepts("dumping", error.code, &error);
    }
    wf_graph *copy = wf_graph_new();
    wf_status status = wf_parse(copy, text, strlen(text), &error);
    fuzz_expect(status == WF_OK, "the dump of %s does not parse: %s\n%s", stage, error.message,
                text);
    // As built, a graph may come back with its views and constants merged. What can be proved about
    // a clamp or a quotient depends on the order in which sizes were made, so it may get simpler.
    bool has_plain_sizes = !strstr(text, "min(") && !strstr(text, "max(") && !strstr(text, "//");
    if (strcmp(stage, "graph") != 0 && has_plain_sizes) {
        char *again = wf_dump(copy, "graph", NULL, &error);
        fuzz_expect(again != NULL, "dumping again: %s", error.message);
        fuzz_expect(strcmp(text, again) == 0, "the dump of %s changes when parsed:\n%s\n%s", stage,
                    text, again);
        free(again);
    }
    wf_graph_free(copy);
    free(text);
    return true;
}

static void check_another_view(const wf_graph *graph) {
    wf_error error;
    char *text = NULL;
    switch (fuzz_below(4)) {
    case 0:
        text = wf_dump_report(graph, NULL, &error);
        break;
    case 1:
        text = wf_dump_dot(graph, fuzz_one_in(2) ? "kernels" : pick_pass(), NULL, &error);
        break;
    case 2:
        text = wf_dump_diff(graph, pick_pass(), NULL, &error);
        break;
    default:
        text = wf_dump(graph, "asm", &(wf_compile_options){.target = "aarch64-linux-gnu"}, &error);
    }
    fuzz_accepts("inspecting", text != NULL ? WF_OK : error.code, &error);
    free(text);
}

// Returns how far the graph came.
static fuzz_depth check_program(const wf_graph *graph, const wf_compile_options *options) {
    wf_error error;
    wf_program *program = wf_compile(graph, options, &error);
    if (program == NULL) {
        fuzz_accepts(options->unoptimized ? "compiling with -O0" : "compiling", error.code, &error);
        return FUZZ_PARSED;
    }
    bool has_run = is_small(graph->ir) && fuzz_run_program(program);
    wf_program_free(program);
    return has_run ? FUZZ_RAN : FUZZ_COMPILED;
}

void fuzz_check_graph(const wf_graph *graph) {
    static const char *const levels[] = {"native", "native", "x86-64-v3", "x86-64"};
    fuzz_reach(FUZZ_PARSED);
    if (graph->ir->nodes.count > MOST_CHECKED_NODES) {
        return;
    }
    check_round_trip(graph, "graph");
    check_round_trip(graph, pick_pass());
    if (fuzz_one_in(8)) {
        check_another_view(graph);
    }
    check_program(graph, &(wf_compile_options){.unoptimized = true});
    fuzz_depth depth = check_program(graph, &(wf_compile_options){.cpu = FUZZ_PICK(levels)});
    for (; depth > FUZZ_PARSED; depth--) {
        fuzz_reach(depth);
    }
}
