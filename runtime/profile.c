// Adds up what a model that was compiled with `profile` measures.
#include "runtime/profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <weft/profile.h>

#include "runtime/integers.h"

// Once a count is WF_UNKNOWN_COUNT, it stays so.
typedef struct sums {
    _Atomic int64_t calls;
    _Atomic int64_t nanoseconds;
    _Atomic int64_t bytes;
    _Atomic int64_t flops;
} sums;

struct wf_profile {
    rt_profile_head head;
    const rt_measures *measures;
    wf_profile_entry *entries; // of the latest report
    sums runs;
    sums steps[]; // for each measure
};

static int64_t nanoseconds_now(void) {
    const int64_t nanoseconds_per_second = 1000000000;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return ((int64_t)now.tv_sec * nanoseconds_per_second) + now.tv_nsec;
}

static void add_count(_Atomic int64_t *sum, int64_t count) {
    int64_t before = atomic_load(sum);
    int64_t after = 0;
    do {
        if (before < 0 || count < 0 || __builtin_add_overflow(before, count, &after)) {
            after = WF_UNKNOWN_COUNT;
        }
    } while (after != before && !atomic_compare_exchange_weak(sum, &before, after));
}

static void add_call(sums *total, int64_t start) {
    atomic_fetch_add(&total->nanoseconds, nanoseconds_now() - start);
    atomic_fetch_add(&total->calls, 1);
}

int64_t wf_rt_begin_measure(rt_run *run) {
    run->routine_flops = WF_UNKNOWN_COUNT;
    return run->options->profile == NULL ? 0 : nanoseconds_now();
}

void wf_rt_end_measure(const rt_run *run, int64_t measure, int64_t start, int64_t bytes,
                       int64_t flops) {
    wf_profile *profile = run->options->profile;
    if (profile != NULL && !run->is_dry) {
        add_call(&profile->steps[measure], start);
        add_count(&profile->steps[measure].bytes, bytes);
        add_count(&profile->steps[measure].flops, flops >= 0 ? flops : llround(run->routine_flops));
    }
}

static wf_status time_run(rt_runner *run, const rt_request *request, size_t input_count,
                          size_t output_count) {
    wf_profile *profile = request->options->profile;
    wf_status status = rt_check_model(request->model, request->error);
    if (status != WF_OK) {
        return status;
    }
    if (request->model->measures != profile->measures) {
        return rt_error(request->error, WF_INVALID_ARGUMENT,
                        "the profile was made for another model");
    }
    int64_t start = nanoseconds_now();
    status = run(request, input_count, output_count);
    add_call(&profile->runs, start);
    return status;
}

wf_profile *wf_profile_new(const wf_model *model, wf_error *error) {
    model = rt_model_for_this_processor(model);
    if (rt_check_model(model, error) != WF_OK) {
        return NULL;
    }
    if (model->measures == NULL) {
        rt_error(error, WF_FAILED_PRECONDITION,
                 "the model measures nothing: compile it with `profile`, or --profile");
        return NULL;
    }
    size_t count = (size_t)model->measures->count;
    wf_profile *profile = calloc(1, sizeof(wf_profile) + (count * sizeof(sums)));
    wf_profile_entry *entries = calloc(count + 1, sizeof(wf_profile_entry));
    if (profile == NULL || entries == NULL) {
        free(profile);
        free(entries);
        rt_error(error, WF_RESOURCE_EXHAUSTED, "out of memory");
        return NULL;
    }
    profile->head.time_run = time_run;
    profile->measures = model->measures;
    profile->entries = entries;
    rt_succeed(error);
    return profile;
}

void wf_profile_free(wf_profile *profile) {
    if (profile != NULL) {
        free(profile->entries);
        free(profile);
    }
}

static void clear(sums *total) {
    atomic_store(&total->calls, 0);
    atomic_store(&total->nanoseconds, 0);
    atomic_store(&total->bytes, 0);
    atomic_store(&total->flops, 0);
}

void wf_profile_reset(wf_profile *profile) {
    if (profile == NULL) {
        return;
    }
    clear(&profile->runs);
    for (int64_t i = 0; i < profile->measures->count; i++) {
        clear(&profile->steps[i]);
    }
}

static int compare_slowest_first(const void *left, const void *right) {
    const wf_profile_entry *a = left;
    const wf_profile_entry *b = right;
    if (a->nanoseconds == b->nanoseconds) {
        return strverscmp(a->kernel, b->kernel);
    }
    return a->nanoseconds < b->nanoseconds ? 1 : -1;
}

wf_profile_report wf_profile_read(wf_profile *profile) {
    if (profile == NULL) {
        return (wf_profile_report){0};
    }
    wf_profile_report report = {profile->runs.calls, profile->runs.nanoseconds,
                                .entries = profile->entries,
                                .entry_count = (size_t)profile->measures->count};
    int64_t inside = 0;
    for (size_t i = 0; i < report.entry_count; i++) {
        const rt_measure *measure = &profile->measures->items[i];
        const sums *total = &profile->steps[i];
        profile->entries[i] = (wf_profile_entry){measure->kernel,
                                                 measure->kind,
                                                 measure->callee,
                                                 measure->ops,
                                                 (size_t)measure->op_count,
                                                 total->calls,
                                                 total->nanoseconds,
                                                 total->bytes,
                                                 total->flops};
        inside += profile->entries[i].nanoseconds;
    }
    report.nanoseconds = greatest(report.nanoseconds, inside);
    report.outside_nanoseconds = report.nanoseconds - inside;
    qsort(profile->entries, report.entry_count, sizeof(wf_profile_entry), compare_slowest_first);
    return report;
}
