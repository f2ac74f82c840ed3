// Large graphs compile and run on a small stack, at a cost that grows with their size. With no
// arguments this tests a small member of each family. Otherwise it measures growth:
//
//     scale_growth_test FAMILY|all ROUTE|all [PERCENT]
//
// takes each at that share of its full size, and at a quarter of that.
#include <stdlib.h>
#include <string.h>

#include "ir/context.h"
#include "runtime/error.h"
#include "tests/support/children.h"
#include "tests/support/large_graphs.h"
#include "tests/support/test.h"

enum {
    GROWTH = 4,
    // What growing that much may cost: linear is 4, and quadratic is 16.
    MOST_COST_RATIO = 8,
    LEAST_COUNT = 2 * GROWTH,
    DEEP_COUNT = 8000,
    // The limits on time only end a hang.
    QUICK_SECONDS = 60,
    QUICK_MEGABYTES = 200,
    MOST_SECONDS = 600,
    MOST_MEGABYTES = 6000
};

typedef struct trial {
    const graph_family *family;
    int count;
    const char *route;
} trial;

static void fill_with_ones(wf_array *array, wf_port port, wf_error *error) {
    for (int axis = 0; axis < port.shape.rank; axis++) {
        port.shape.sizes[axis] = LARGE_GRAPH_SIDE;
    }
    wf_array_allocate(array, port.dtype, port.shape, error);
    int64_t parts = port.dtype == WF_COMPLEX64 ? 2 : 1;
    for (int64_t i = 0; i < wf_array_count(array) * parts; i++) {
        ((float *)array->data)[i] = i % parts == 0 ? 1 : 0;
    }
}

static void check_ones(const wf_array *array, wf_error *error) {
    bool is_right = wf_array_count(array) > 0;
    for (int64_t i = 0; i < wf_array_count(array); i++) {
        is_right &= ((const float *)array->data)[i] == 1;
    }
    if (!is_right && error->code == WF_OK) {
        rt_error(error, WF_INTERNAL, "an output is not full of ones");
    }
}

// Runs twice, since only outputs that have memory are checked for overlaps.
static void compile_and_run(const wf_graph *graph, wf_compile_options options, wf_error *error) {
    wf_program *program = wf_compile(graph, &options, error);
    const wf_model *model = wf_program_model(program);
    size_t input_count = wf_model_input_count(model);
    size_t output_count = wf_model_output_count(model);
    wf_array *arrays = calloc(input_count + output_count + 1, sizeof(wf_array));
    assert_non_null(arrays);
    for (size_t i = 0; i < input_count; i++) {
        fill_with_ones(&arrays[i], wf_model_input(model, i), error);
    }
    for (int run = 0; run < 2 && error->code == WF_OK; run++) {
        wf_run(program, arrays, input_count, arrays + input_count, output_count, NULL, error);
    }
    for (size_t i = 0; i < input_count + output_count; i++) {
        if (i >= input_count) {
            check_ones(&arrays[i], error);
        }
        wf_array_release(&arrays[i]);
    }
    free(arrays);
    wf_program_free(program);
}

static void take_plain_route(large_graph *large, wf_error *error) {
    compile_and_run(large->graph, (wf_compile_options){0}, error);
}

static void take_unoptimized_route(large_graph *large, wf_error *error) {
    compile_and_run(large->graph, (wf_compile_options){.unoptimized = true}, error);
}

static void take_text_route(large_graph *large, wf_error *error) {
    char *text = wf_dump(large->graph, "graph", NULL, error);
    wf_graph *parsed = wf_graph_new();
    if (text != NULL) {
        wf_parse(parsed, text, strlen(text), error);
        compile_and_run(parsed, (wf_compile_options){0}, error);
    }
    wf_graph_free(parsed);
    free(text);
}

// Other tests check the values of gradients. This one only has to be computed.
static void take_gradient_route(large_graph *large, wf_error *error) {
    wf_tensor *slope = wf_real(wf_gradient(large->last_result, large->first_source));
    wf_tensor *is_any = wf_logical_or(wf_is_nan(slope), wf_equal(slope, slope));
    wf_output("gradient", wf_cast(is_any, WF_FLOAT32));
    take_plain_route(large, error);
}

static void take_eval_route(large_graph *large, wf_error *error) {
    wf_array value = {0};
    wf_eval(large->last_result, &value, error);
    check_ones(&value, error);
    wf_array_release(&value);
}

static void take_dumps_route(large_graph *large, wf_error *error) {
    char *texts[] = {
        wf_dump(large->graph, "loops", NULL, error),
        wf_dump(large->graph, "kernels", NULL, error),
        wf_dump_diff(large->graph, "all", NULL, error),
        wf_dump_dot(large->graph, "graph", NULL, error),
        wf_dump_dot(large->graph, "kernels", NULL, error),
        wf_dump_report(large->graph, NULL, error),
    };
    for (size_t i = 0; i < IR_COUNT(texts); i++) {
        if (texts[i] == NULL && error->code == WF_OK) {
            rt_error(error, WF_INTERNAL, "dump %zu failed", i);
        }
        free(texts[i]);
    }
}

static const struct {
    const char *name;
    void (*take)(large_graph *large, wf_error *error);
} routes[] = {
    {"plain", take_plain_route},       {"O0", take_unoptimized_route}, {"text", take_text_route},
    {"gradient", take_gradient_route}, {"eval", take_eval_route},      {"dumps", take_dumps_route},
};

static void perform(const void *argument, wf_error *error) {
    const trial *job = argument;
    large_graph large = {wf_graph_new(), job->count, strcmp(job->route, "eval") == 0};
    job->family->build(&large);
    for (size_t i = 0; i < IR_COUNT(routes); i++) {
        if (strcmp(routes[i].name, job->route) == 0 &&
            wf_graph_status(large.graph, error) == WF_OK) {
            routes[i].take(&large, error);
        }
    }
    wf_graph_free(large.graph);
}

static const graph_family *family_named(const char *name) {
    const graph_family *family = graph_families;
    while (strcmp(family->name, name) != 0) {
        family++;
    }
    return family;
}

// Whatever is exponential runs into a limit.
static void assert_modest(trial job) {
    child_report report =
        run_in_child(perform, &job, (child_limits){QUICK_SECONDS, MOST_MEGABYTES});
    if (report.error.code != WF_OK || (report.megabytes > QUICK_MEGABYTES && !is_sanitized())) {
        fail_msg("%s by the route %s took %.0f MB: %s", job.family->name, job.route,
                 report.megabytes, report.error.message);
    }
}

TEST(each_family_compiles_and_runs_in_little_memory) {
    for (const graph_family *family = graph_families; family->name != NULL; family++) {
        assert_modest((trial){family, family->quick_count, "plain"});
    }
}

// Even 32 bytes of recursion for each node would overflow the stack.
TEST(no_route_recurses_on_a_chain) {
    for (size_t i = 0; i < IR_COUNT(routes); i++) {
        assert_modest((trial){family_named("views"), DEEP_COUNT, routes[i].name});
    }
}

TEST(a_chain_of_masks_stays_below_the_limit_on_nested_sizes) {
    large_graph large = {wf_graph_new(), DEEP_COUNT};
    family_named("masks")->build(&large);
    assert_int_equal(wf_graph_status(large.graph, NULL), WF_OK);
    wf_graph_free(large.graph);
}

static bool grows_linearly(trial job) {
    trial small = {job.family, job.count / GROWTH, job.route};
    child_limits limits = {MOST_SECONDS, MOST_MEGABYTES};
    child_report before = run_in_child(perform, &small, limits);
    child_report after = before.error.code == WF_OK ? run_in_child(perform, &job, limits) : before;
    bool is_linear = after.seconds < MOST_COST_RATIO * before.seconds &&
                     after.megabytes < MOST_COST_RATIO * before.megabytes;
    printf("%-17s %-8s %6d: %6.2f s %5.0f MB   %6d: %6.2f s %5.0f MB   %s%.200s\n",
           job.family->name, job.route, small.count, before.seconds, before.megabytes, job.count,
           after.seconds, after.megabytes, is_linear ? "" : "NOT LINEAR ", after.error.message);
    return is_linear && after.error.code == WF_OK;
}

static bool is_chosen(const char *word, const char *name) {
    return strcmp(word, "all") == 0 || strcmp(word, name) == 0;
}

static bool measure(const char *families, const char *ways, double percent) {
    int trials = 0;
    int linear = 0;
    for (const graph_family *family = graph_families; family->name != NULL; family++) {
        int count = (int)(family->full_count * percent / 100);
        for (size_t i = 0; i < IR_COUNT(routes) && is_chosen(families, family->name); i++) {
            if (is_chosen(ways, routes[i].name)) {
                trials++;
                linear += grows_linearly(
                    (trial){family, count > LEAST_COUNT ? count : LEAST_COUNT, routes[i].name});
            }
        }
    }
    return trials > 0 && linear == trials;
}

int main(int count, char **words) {
    if (count > 2) {
        return !measure(words[1], words[2], count > 3 ? strtod(words[3], NULL) : 100);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_family_compiles_and_runs_in_little_memory),
        cmocka_unit_test(no_route_recurses_on_a_chain),
        cmocka_unit_test(a_chain_of_masks_stays_below_the_limit_on_nested_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
