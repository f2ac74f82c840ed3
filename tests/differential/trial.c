#include "tests/differential/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codegen/jit.h"
#include "frontend/graph.h"
#include "frontend/stages.h"
#include "ir/dtype.h"
#include "runtime/abi.h"
#include "runtime/cpu.h"
#include "tests/differential/object.h"
#include "tests/differential/run.h"
#include "tests/guards/guards.h"

enum {
    // Building a program again costs far less than compiling it.
    RESIZE_ATTEMPTS = 6,
    MOST_RESIZES = 2,
    MOST_THREADS = 5,
    // Of so many programs, each entry of compare_in_turn() gets one.
    TURN_COUNT = 20,
    APART_TURNS = 2, // the last ones
    // LLVM's optimiser takes most of the time, so a larger program gets it only in the first turns.
    SMALL_NODES = 24,
    WHOLE_TURNS = 3,
    PRINTED_ELEMENTS = 24,
};

typedef struct trial {
    const recipe *source;
    const char *object_path;
    trial_report *report;
    chooser choices;
    random_program program;
    const char *cpu;
    int threads;
    bool spares_llvm;
    wf_program *unoptimized;
    wf_program *optimized;
    jit_program quick; // takes its place if LLVM is spared
    wf_model quick_model;
    wf_program *apart; // NULL unless it is this program's turn
    // What those two gave on one thread, with the program's own inputs.
    outcome reference;
    outcome result;
} trial;

const char *comparison_name(comparison_kind kind) {
#define X(name, text) text,
    static const char *const names[] = {COMPARISONS(X)};
#undef X
    return names[kind];
}

static int64_t below(trial *t, int64_t limit) {
    return choose(&t->choices, limit, CHOICE_DETAIL);
}

static const char *cpu_of_level(int64_t level) {
    return ir_target_of_level(ir_host_architecture(), (int)level)->name;
}

static void begin(const trial *t, comparison_kind kind, const char *setting) {
    t->report->latest = kind;
    t->report->counts[kind]++;
    snprintf(t->report->setting, sizeof(t->report->setting), "%s", setting);
}

static bool is_fine(const trial *t, const char *difference) {
    if (difference != NULL) {
        snprintf(t->report->difference, sizeof(t->report->difference), "%s", difference);
    }
    return difference == NULL;
}

// A program whose bad data is constant may be refused before it runs.
static bool is_accepted(const trial *t, const wf_error *error) {
    bool is_excused = t->program.fault != FAULT_NONE && error->code == WF_INVALID_ARGUMENT;
    is_fine(t, error->code == WF_OK || is_excused ? NULL : error->message);
    return error->code == WF_OK;
}

static wf_program *compile(const trial *t, const wf_graph *graph, const char *cpu, bool optimizes) {
    wf_error error;
    wf_compile_options options = {.cpu = cpu, .unoptimized = !optimizes};
    wf_program *compiled = wf_compile(graph, &options, &error);
    return is_accepted(t, &error) ? compiled : NULL;
}

static bool agrees(const trial *t, run_request request, const outcome *expected, likeness wanted) {
    outcome actual;
    run_model(&request, &actual);
    bool is_same = is_fine(t, find_difference(request.program, expected, &actual, wanted));
    outcome_release(&actual);
    return is_same;
}

static run_request on_one_thread(const wf_program *compiled, const random_program *program) {
    return (run_request){wf_program_model(compiled), program, 1, true};
}

static run_request optimized_run(const trial *t, const random_program *program) {
    const wf_model *model = t->spares_llvm ? &t->quick_model : wf_program_model(t->optimized);
    return (run_request){model, program, 1, true};
}

static run_request on_threads(const trial *t, const random_program *program) {
    return (run_request){optimized_run(t, program).model, program, t->threads, false};
}

static bool run_as_expected(const trial *t, run_request request, outcome *result) {
    run_model(&request, result);
    return is_fine(t, find_surprise(request.program, result));
}

// The comparisons of every program --------------------------------------------------------------

static bool run_unoptimized(trial *t) {
    const random_program *program = &t->program;
    begin(t, COMPARE_UNOPTIMIZED, t->cpu);
    t->unoptimized = compile(t, program->graph, t->cpu, false);
    if (t->unoptimized == NULL ||
        !run_as_expected(t, on_one_thread(t->unoptimized, program), &t->reference)) {
        return false;
    }
    t->report->failed_run_count += t->reference.error.code != WF_OK;
    return true;
}

static void load_quickly(const compilation *job, void *argument) {
    trial *t = argument;
    jit_load(&t->quick, lower_graph(job, NULL), false);
    t->quick_model = *t->quick.model;
    t->quick_model.weights = t->quick.weights;
}

static bool compile_optimized(trial *t) {
    if (!t->spares_llvm) {
        t->optimized = compile(t, t->program.graph, t->cpu, true);
        return t->optimized != NULL;
    }
    t->report->spared_count++;
    wf_error error;
    with_compilation(t->program.graph->ir, &(wf_compile_options){.cpu = t->cpu}, load_quickly, t,
                     &error);
    return is_accepted(t, &error);
}

static bool compare_optimized(trial *t) {
    const random_program *program = &t->program;
    begin(t, COMPARE_OPTIMIZED, t->cpu);
    if (!compile_optimized(t) || !run_as_expected(t, optimized_run(t, program), &t->result) ||
        !is_fine(t, find_difference(program, &t->reference, &t->result, SAME_GRAPH))) {
        return false;
    }
    begin(t, COMPARE_THREADS, t->cpu);
    return agrees(t, on_threads(t, program), &t->result, SAME_CODE);
}

// Guards on either side, with different poisons, must give what the shared layout gives.
static bool agrees_apart(const trial *t, const random_program *program) {
    outcome expected;
    run_request request = optimized_run(t, program);
    run_model(&request, &expected);
    begin(t, COMPARE_APART, t->cpu);
    const wf_model *model = wf_program_model(t->apart);
    bool is_same = agrees(t, (run_request){model, program, 1, true, true}, &expected, SAME_CODE) &&
                   agrees(t, (run_request){model, program, 1, false, true}, &expected, SAME_CODE);
    outcome_release(&expected);
    return is_same;
}

static bool compare_apart(trial *t, int64_t turn) {
    bool has_turn = turn >= TURN_COUNT - APART_TURNS && !t->report->spares_llvm;
    if (!has_turn && !t->report->is_always_apart) {
        return true;
    }
    wf_error error;
    t->apart = compile_apart(t->program.graph, &(wf_compile_options){.cpu = t->cpu}, NULL, &error);
    return is_accepted(t, &error) && agrees_apart(t, &t->program);
}

static bool compare_resized(const trial *t, const random_program *resized) {
    outcome expected;
    begin(t, COMPARE_SIZES, t->cpu);
    bool is_same = run_as_expected(t, on_one_thread(t->unoptimized, resized), &expected) &&
                   agrees(t, optimized_run(t, resized), &expected, SAME_GRAPH) &&
                   agrees(t, on_threads(t, resized), &expected, SAME_GRAPH) &&
                   (t->apart == NULL || agrees_apart(t, resized));
    outcome_release(&expected);
    return is_same;
}

// Changes one choice of a size at a time. If the graph stays the same, the size is symbolic.
static bool compare_other_sizes(trial *t) {
    uint64_t places[MAX_CHOICES];
    int64_t count = 0;
    for (size_t i = 0; i < t->report->drawn.count; i++) {
        places[count] = t->report->drawn.items[i].place;
        count += t->report->drawn.items[i].role == CHOICE_SIZE;
    }
    char *text = wf_dump(t->program.graph, NULL, NULL, NULL);
    uint64_t noise = (uint64_t)choose(&t->choices, INT32_MAX, CHOICE_NOISE);
    bool is_same = true;
    int left = count > 0 && text != NULL && t->program.has_symbolic_sizes ? MOST_RESIZES : 0;
    for (int attempt = 0; attempt < RESIZE_ATTEMPTS && left > 0 && is_same; attempt++) {
        recipe changed = *t->source;
        uint64_t place = places[noise_below(&noise, count)];
        set_choice(&changed.changes, (choice){place, noise_below(&noise, INT32_MAX)});
        random_program resized;
        random_program_make(&resized, &changed, RANDOM_USUAL, NULL);
        char *other = wf_dump(resized.graph, NULL, NULL, NULL);
        if (other != NULL && strcmp(text, other) == 0) {
            is_same = compare_resized(t, &resized);
            left--;
        }
        free(other);
        random_program_free(&resized);
    }
    free(text);
    return is_same;
}

// With fractions, the order of a sum shows in its result. This spoils the program's inputs.
static bool compare_on_fractions(trial *t) {
    bool has_floats = false;
    for (size_t i = 0; i < t->program.input_count; i++) {
        const wf_array *input = &t->program.inputs[i];
        wf_dtype part = ir_dtype_part(input->dtype);
        int64_t count = wf_array_count(input) * (part == input->dtype ? 1 : 2);
        for (int64_t j = 0; part == WF_FLOAT32 && j < count; j++) {
            ((float *)input->data)[j] /= 7;
        }
        for (int64_t j = 0; part == WF_FLOAT64 && j < count; j++) {
            ((double *)input->data)[j] /= 7;
        }
        has_floats |= ir_dtype_is(part, IR_FLOAT);
    }
    if (!has_floats) {
        return true;
    }
    begin(t, COMPARE_FRACTIONS, t->cpu);
    outcome expected;
    run_request request = optimized_run(t, &t->program);
    run_model(&request, &expected);
    bool is_same = agrees(t, on_threads(t, &t->program), &expected, SAME_CODE);
    outcome_release(&expected);
    return is_same;
}

// The comparisons that programs take in turn ----------------------------------------------------

static bool compare_graph(const trial *t, const wf_graph *graph, const char *cpu, bool optimizes,
                          likeness wanted) {
    wf_program *compiled = compile(t, graph, cpu, optimizes);
    bool is_same =
        compiled != NULL && agrees(t, on_one_thread(compiled, &t->program), &t->reference, wanted);
    wf_program_free(compiled);
    return is_same;
}

static bool compare_level(trial *t) {
    const char *cpu = cpu_of_level(1 + below(t, rt_host_cpu_level()));
    cpu = cpu == t->cpu ? cpu_of_level(RT_CPU_BASELINE) : cpu;
    if (cpu == t->cpu) {
        return true;
    }
    begin(t, COMPARE_LEVEL, cpu);
    return compare_graph(t, t->program.graph, cpu, true, SAME_GRAPH);
}

// An object for several levels runs the best, which must then give what the JIT gives for it.
static bool compare_object(trial *t) {
    char cpus[sizeof(t->report->setting)];
    const char *baseline = cpu_of_level(RT_CPU_BASELINE);
    bool has_two = t->cpu != baseline && below(t, 4) == 1;
    snprintf(cpus, sizeof(cpus), "%s%s%s", has_two ? baseline : "", has_two ? "," : "", t->cpu);
    begin(t, COMPARE_OBJECT, cpus);
    wf_error error;
    wf_compile_to_object(t->program.graph, t->object_path,
                         &(wf_compile_options){.cpu = cpus, .name = "trial"}, &error);
    if (!is_accepted(t, &error)) {
        return false;
    }
    loaded_object object = object_load(t->object_path, "trial_model");
    run_request request = {object.address, &t->program, t->threads, true};
    bool is_same = agrees(t, request, &t->result, SAME_CODE);
    object_unload(object);
    return is_same;
}

static bool compare_stage(trial *t, comparison_kind kind, size_t stage) {
    begin(t, kind, wf_dump_stage(stage));
    wf_error error;
    char *text = wf_dump(t->program.graph, wf_dump_stage(stage), NULL, &error);
    wf_graph *graph = wf_graph_new();
    if (text != NULL) {
        wf_parse(graph, text, strlen(text), &error);
    }
    bool is_same = is_accepted(t, &error) && compare_graph(t, graph, t->cpu, false, SAME_MEANING);
    wf_graph_free(graph);
    free(text);
    return is_same;
}

static bool compare_dump(trial *t) {
    return compare_stage(t, COMPARE_DUMP, 0);
}

static bool compare_pass_dump(trial *t) {
    int64_t pass_count = (int64_t)stage_index(STAGE_KERNELS) - 1;
    return compare_stage(t, COMPARE_PASS_DUMP, 1 + (size_t)below(t, pass_count));
}

// The plain form computes the branches that are not taken, so it could meet other bad data.
static bool compare_plain_form(trial *t) {
    if (!t->program.has_plain_form || t->program.lacks_plain_form ||
        t->program.fault != FAULT_NONE) {
        return true;
    }
    begin(t, COMPARE_PLAIN, t->cpu);
    random_program plain;
    random_program_make(&plain, t->source, RANDOM_PLAIN, NULL);
    bool is_same = compare_graph(t, plain.graph, t->cpu, false, SAME_MEANING);
    random_program_free(&plain);
    return is_same;
}

// The turns that are left over go to the plain form, which only some programs have.
static bool compare_in_turn(trial *t, int64_t turn) {
    static bool (*const turns[])(trial *) = {compare_level, compare_object, compare_dump,
                                             compare_pass_dump, compare_pass_dump};
    // The first two would run the optimiser of LLVM.
    if (turn <= (t->spares_llvm ? 2 : 0)) {
        return true;
    }
    return turn > (int64_t)IR_COUNT(turns) ? compare_plain_form(t) : turns[turn - 1](t);
}

bool run_trial(const recipe *source, const char *object_path, trial_report *report) {
    report->difference[0] = '\0';
    report->drawn.count = 0;
    report->latest = COMPARE_UNOPTIMIZED;
    snprintf(report->setting, sizeof(report->setting), "building");
    // The program's own choices start from step 0.
    trial t = {source, object_path, report, {source, &report->drawn, {.step = 1}}};
    // The best level is the likeliest, as most users have it.
    int64_t levels = rt_host_cpu_level();
    t.cpu = cpu_of_level(levels - below(&t, levels + 1) % levels);
    t.threads = 2 + (int)below(&t, MOST_THREADS - 1);
    int64_t turn = below(&t, TURN_COUNT);
    random_program_make(&t.program, source, RANDOM_USUAL, &report->drawn);
    // A second level and an object are compared with what users get.
    bool is_large = t.program.graph->ir->nodes.count > SMALL_NODES;
    t.spares_llvm = report->spares_llvm || (is_large && turn > WHOLE_TURNS);
    if (run_unoptimized(&t) && compare_optimized(&t) && !report->is_brief &&
        compare_apart(&t, turn) && compare_other_sizes(&t) && compare_in_turn(&t, turn)) {
        compare_on_fractions(&t);
    }
    outcome_release(&t.reference);
    outcome_release(&t.result);
    wf_program_free(t.unoptimized);
    wf_program_free(t.optimized);
    wf_program_free(t.apart);
    jit_unload(&t.quick);
    random_program_free(&t.program);
    return report->difference[0] == '\0';
}

static void print_input(size_t index, const wf_array *input) {
    printf("# x%zu has the shape [", index);
    for (int axis = 0; axis < input->shape.rank; axis++) {
        printf("%s%lld", axis == 0 ? "" : ", ", (long long)input->shape.sizes[axis]);
    }
    printf("] and starts with");
    for (int64_t i = 0; i < wf_array_count(input) && i < PRINTED_ELEMENTS; i++) {
        if (input->dtype == WF_STRING) {
            size_t length = 0;
            const char *bytes = wf_array_string(input, i, &length);
            printf(" \"%.*s\"", (int)length, bytes);
        } else {
            wf_dtype part = ir_dtype_part(input->dtype);
            printf(" %.9g", ir_bits_to_double(part, ir_bits_load(part, input->data, i)));
        }
    }
    printf("\n");
}

void print_program(const recipe *source) {
    random_program program;
    random_program_make(&program, source, RANDOM_USUAL, NULL);
    wf_error error;
    char *text = wf_dump(program.graph, NULL, NULL, &error);
    printf("%s\n", text != NULL ? text : error.node);
    for (size_t i = 0; i < program.input_count; i++) {
        print_input(i, &program.inputs[i]);
    }
    free(text);
    random_program_free(&program);
}
