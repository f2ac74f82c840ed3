// `weft bench`: times compiling a graph, and then running it.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "frontend/cli/commands.h"
#include "frontend/cli/memory.h"
#include "frontend/cli/profile.h"
#include "runtime/error.h"

// Long enough to start the threads, and to fault in the memory that later runs reuse.
static const double warm_up_seconds = 0.1;
static const double measured_seconds = 0.4;

enum {
    // The fewest runs of which a median can discard an outlier.
    MIN_RUNS = 3,
    // Bounds the memory for samples. Only runs of under 0.4 microseconds overflow it.
    MAX_SAMPLES = 1 << 20,
};

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + ((double)now.tv_nsec * 1e-9);
}

// Runs the program for `seconds` and keeps the times of the latest runs. Returns the number of
// runs, or 0 if one failed.
static size_t time_runs(cli_job *job, double seconds, double *samples) {
    size_t runs = 0;
    double before = seconds_now();
    for (double deadline = before + seconds; before < deadline || runs < MIN_RUNS; runs++) {
        if (cli_run_program(job) != WF_OK) {
            return 0;
        }
        cli_release_outputs(job);
        double after = seconds_now();
        samples[runs % MAX_SAMPLES] = after - before;
        before = after;
    }
    return runs;
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double *samples, size_t count) {
    qsort(samples, count, sizeof(*samples), compare_doubles);
    return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}

// In runs of its own, so that the median doesn't include the measuring.
static bool fill_profile(cli_job *job, double *samples) {
    job->profile = wf_profile_new(wf_program_model(job->program), &job->error);
    return job->profile != NULL && time_runs(job, measured_seconds, samples) > 0;
}

static wf_status print_results(cli_job *job, double compile_ms, double median_us, size_t runs) {
    bool as_json = job->arguments->json;
    if (as_json) {
        printf("{\"median_us\": %.3f, \"compile_ms\": %.3f", median_us, compile_ms);
    } else {
        printf("compile: %.3f ms\nrun: %.3f us (median of %zu)\n", compile_ms, median_us, runs);
    }
    if (job->profile != NULL) {
        fputs(as_json ? ", \"profile\": " : "\n", stdout);
        if (!cli_print_profile(wf_profile_read(job->profile), as_json)) {
            return rt_error(&job->error, WF_RESOURCE_EXHAUSTED, "out of memory");
        }
    }
    fputs(as_json ? "}\n" : "", stdout);
    return WF_OK;
}

wf_status cli_bench(cli_job *job) {
    double start = seconds_now();
    if (cli_build_graph(job) != WF_OK) {
        return job->error.code;
    }
    double build_seconds = seconds_now() - start;
    if (cli_initialize_variables(job) != WF_OK) {
        return job->error.code;
    }
    start = seconds_now();
    if (cli_compile_program(job) != WF_OK) {
        return job->error.code;
    }
    double compile_ms = (build_seconds + seconds_now() - start) * 1e3;

    double *samples = CLI_NEW_ARRAY(double, MAX_SAMPLES);
    size_t runs = time_runs(job, warm_up_seconds, samples);
    runs = runs == 0 ? 0 : time_runs(job, measured_seconds, samples);
    double median_us =
        runs == 0 ? 0 : median(samples, runs < MAX_SAMPLES ? runs : MAX_SAMPLES) * 1e6;
    bool has_failed = runs == 0 || (job->arguments->profile && !fill_profile(job, samples));
    free(samples);
    return has_failed ? job->error.code : print_results(job, compile_ms, median_us, runs);
}
