#include "tests/faults/sweep.h"

#include <dlfcn.h>
#include <ftw.h>
#include <glob.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/file.h"
#include "runtime/routines/strings/fingerprint.h"
#include "tests/faults/failing_calls.h"
#include "tests/support/folder.h"

enum {
    // A cache may grow once or twice, but only a leak grows in every attempt.
    ATTEMPTS_THAT_SHOW_A_LEAK = 4,
    QUICK_SCENARIO_FACTOR = 25,
    // An attempt that takes this long is waiting for a lock that an earlier one kept.
    DEADLOCK_SECONDS = 120,
    MOST_SHOWN_FINDINGS = 4,
    MOST_FILES = 32,
    ANSWER_MULTIPLIER = 31,
};

// NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*,*-identifier-naming)
__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);

// What an attempt leaves --------------------------------------------------------------------------

void note_bytes(stage *on, const void *bytes, size_t size) {
    on->answer =
        (on->answer * ANSWER_MULTIPLIER) + rt_fingerprint(NULL, (rt_bytes){bytes, (int64_t)size});
}

void note_array(stage *on, wf_array *array) {
    size_t count = (size_t)wf_array_count(array);
    if (count > 0) {
        note_bytes(on, array->data,
                   array->dtype == WF_STRING ? (size_t)array->offsets[count]
                                             : count * wf_dtype_size(array->dtype));
    }
    wf_array_release(array);
}

// A hash of each file's path and bytes.
typedef struct listing {
    uint64_t hashes[MOST_FILES];
    size_t count;
} listing;

static listing found; // for nftw(), which passes no context

static int add_file(const char *path, __attribute__((unused)) const struct stat *facts, int kind,
                    __attribute__((unused)) struct FTW *place) {
    stage entry = {0};
    note_bytes(&entry, path, strlen(path));
    char *bytes = NULL;
    size_t size = 0;
    if (kind == FTW_F && rt_file_read(path, &bytes, &size, NULL) == WF_OK) {
        note_bytes(&entry, bytes, size);
        free(bytes);
    }
    assert_true(found.count < MOST_FILES);
    found.hashes[found.count++] = entry.answer;
    return 0;
}

static listing list_files(void) {
    found.count = 0;
    nftw(".", add_file, 1, FTW_PHYS);
    return found;
}

// Setting each variable again shows that nothing still holds the store.
static uint64_t hash_lasting_state(const stage *on) {
    listing files = list_files();
    stage lasting = {0};
    for (size_t i = 0; i < files.count; i++) {
        lasting.answer += files.hashes[i];
    }
    for (size_t i = 0; i < wf_store_count(on->store); i++) {
        const char *name = wf_store_variable(on->store, i).name;
        wf_array value = {0};
        assert_int_equal(wf_store_get(on->store, name, &value, NULL), WF_OK);
        assert_int_equal(wf_store_set(on->store, name, &value, NULL), WF_OK);
        note_array(&lasting, &value);
    }
    return lasting.answer;
}

static size_t heap_bytes(void) {
    if (__sanitizer_get_current_allocated_bytes != NULL) {
        return __sanitizer_get_current_allocated_bytes();
    }
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

typedef struct outcome {
    wf_status status;
    uint64_t answer;
    uint64_t state_before;
    uint64_t state_after;
    bool keeps_memory;
    bool keeps_descriptors;
    bool keeps_mappings;
} outcome;

static outcome attempt(const scenario *tried, stage *on, fault_plan plan) {
    size_t heap = heap_bytes();
    if (tried->prepare != NULL) {
        tried->prepare(on);
    }
    outcome result = {.state_before = hash_lasting_state(on)};
    int descriptors = count_entries("/proc/self/fd");
    int64_t mappings = mapped_bytes();
    on->answer = 0;
    on->error = (wf_error){0};
    alarm(DEADLOCK_SECONDS);
    arm_faults(plan);
    result.status = tried->attempt(on);
    disarm_faults();
    result.answer = on->answer;
    result.state_after = hash_lasting_state(on);
    result.keeps_descriptors = count_entries("/proc/self/fd") > descriptors;
    result.keeps_mappings = mapped_bytes() > mappings;
    result.keeps_memory = heap_bytes() > heap;
    return result;
}

// What is wrong after this fault, or NULL.
static const char *judge(const scenario *tried, stage *on, fault_plan plan, const outcome *clean) {
    outcome got = attempt(tried, on, plan);
    if (got.status == WF_OK &&
        (got.answer != clean->answer || got.state_after != clean->state_after)) {
        return "it succeeds with another result";
    }
    if (got.status != WF_OK &&
        (got.status != WF_RESOURCE_EXHAUSTED || on->error.code != got.status)) {
        return "it gives the wrong error";
    }
    if (got.status != WF_OK && got.state_after != got.state_before) {
        return "it fails, but changes files or variables";
    }
    if (got.keeps_descriptors || got.keeps_mappings) {
        return got.keeps_descriptors ? "it leaks a descriptor" : "it leaks a mapping";
    }
    for (int attempts = 1; got.keeps_memory && attempts < ATTEMPTS_THAT_SHOW_A_LEAK; attempts++) {
        got = attempt(tried, on, plan);
    }
    return got.keeps_memory ? "it leaks memory" : NULL;
}

// Choosing the calls ------------------------------------------------------------------------------

static size_t address_in_program(const void *site) {
    Dl_info program;
    dladdr(&found, &program);
    return (uintptr_t)site - (uintptr_t)program.dli_fbase;
}

static int compare_paths(const void *left, const void *right, void *argument) {
    const seen_call *calls = argument;
    size_t a = *(const size_t *)left;
    size_t b = *(const size_t *)right;
    if (calls[a].path != calls[b].path) {
        return calls[a].path < calls[b].path ? -1 : 1;
    }
    return a < b ? -1 : a > b;
}

// Every call outside the arena, or the first by each path into it. Returns their number.
static size_t find_candidates(bool in_arena, size_t *indices) {
    size_t listed = 0;
    const seen_call *calls = listed_calls(&listed);
    size_t count = 0;
    for (size_t i = 0; i < listed; i++) {
        if ((calls[i].kind == CALL_USES_ARENA) == in_arena) {
            indices[count++] = i;
        }
    }
    if (!in_arena) {
        return count;
    }
    qsort_r(indices, count, sizeof(*indices), compare_paths, (void *)calls);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || calls[indices[i]].path != calls[indices[kept - 1]].path) {
            indices[kept++] = indices[i];
        }
    }
    return kept;
}

typedef struct tally {
    size_t attempts;
    size_t findings;
} tally;

static void fail_calls(const scenario *tried, stage *on, const outcome *clean, bool in_arena,
                       const sweep_options *options, tally *sum) {
    size_t listed = 0;
    const seen_call *calls = listed_calls(&listed);
    size_t *indices = calloc(listed + 1, sizeof(*indices));
    assert_non_null(indices);
    size_t count = find_candidates(in_arena, indices);
    size_t most = tried->is_slow ? options->slow_calls : SIZE_MAX;
    if (in_arena) {
        most = options->arena_calls * (tried->is_slow ? 1 : QUICK_SCENARIO_FACTOR);
    }
    size_t step = most == 0 || count <= most ? 1 : (count + most - 1) / most;
    for (size_t i = options->seed % step; most > 0 && i < count; i += step) {
        // In a sample, the two kinds of fault take turns.
        for (size_t lasts = step > 1 ? i / step % 2 : 0; lasts < 2; lasts += step > 1 ? 2 : 1) {
            const char *finding = judge(tried, on, (fault_plan){indices[i], lasts}, clean);
            sum->attempts++;
            if (finding != NULL && sum->findings++ < MOST_SHOWN_FINDINGS) {
                printf("%s: when call %zu, %s at %#zx, fails%s, %s: %s\n", tried->name, indices[i],
                       calls[indices[i]].name, address_in_program(calls[indices[i]].site),
                       lasts ? " with all later ones" : "", finding, on->error.message);
            }
        }
    }
    free(indices);
}

// Kills -------------------------------------------------------------------------------------------

static bool is_listed(const listing *files, uint64_t hash) {
    return memmem(files->hashes, files->count * sizeof(hash), &hash, sizeof(hash)) != NULL;
}

static bool survives_kill(const scenario *tried, stage *on, size_t index, const listing *complete) {
    tried->prepare(on);
    listing old = list_files();
    pid_t child = fork();
    if (child == 0) {
        arm_faults((fault_plan){index, .kills = true});
        _exit((int)tried->attempt(on));
    }
    int status = 0;
    waitpid(child, &status, 0);
    disarm_faults();
    glob_t temporaries = {0};
    glob(".weft-*.tmp", 0, NULL, &temporaries);
    for (size_t i = 0; i < temporaries.gl_pathc; i++) {
        unlink(temporaries.gl_pathv[i]);
    }
    globfree(&temporaries);
    listing left = list_files();
    bool is_whole = WIFSIGNALED(status) && left.count >= old.count;
    for (size_t i = 0; i < left.count; i++) {
        is_whole &= is_listed(&old, left.hashes[i]) || is_listed(complete, left.hashes[i]);
    }
    return is_whole;
}

// Comes after an attempt that succeeded.
static void kill_at_calls(const scenario *tried, stage *on, tally *sum) {
    listing complete = list_files();
    size_t listed = 0;
    const seen_call *calls = listed_calls(&listed);
    for (size_t i = 0; i < listed; i++) {
        sum->attempts += calls[i].kind == CALL_USES_FILES;
        if (calls[i].kind == CALL_USES_FILES && !survives_kill(tried, on, i, &complete)) {
            printf("%s: a kill at call %zu, %s, damages a file\n", tried->name, i, calls[i].name);
            sum->findings++;
        }
    }
}

size_t sweep(const scenario *tried, const sweep_options *options) {
    const fault_plan no_fault = {SIZE_MAX - 1};
    void *folder = NULL;
    assert_int_equal(enter_folder(&folder), 0);
    stage on = {.argument = tried->argument};
    // The first attempt also does what happens once in a process.
    attempt(tried, &on, no_fault);
    outcome clean = attempt(tried, &on, (fault_plan){SIZE_MAX});
    tally sum = {0};
    if (clean.status == WF_OK && tried->writes) {
        kill_at_calls(tried, &on, &sum);
    }
    if (clean.status == WF_OK) {
        fail_calls(tried, &on, &clean, false, options, &sum);
        fail_calls(tried, &on, &clean, true, options, &sum);
    }
    outcome last = attempt(tried, &on, no_fault);
    if (last.status != WF_OK || last.answer != clean.answer) {
        printf("%s: it goes wrong with no fault: %s\n", tried->name, on.error.message);
        sum.findings++;
    }
    size_t listed = 0;
    const seen_call *calls = listed_calls(&listed);
    for (size_t i = 0; options->sites != NULL && i < listed; i++) {
        if (calls[i].kind != CALL_USES_ARENA) {
            fprintf(options->sites, "%zx\n", address_in_program(calls[i].site));
        }
    }
    printf("%s: %zu calls, %zu faults, %zu findings\n", tried->name, listed, sum.attempts,
           sum.findings);
    wf_program_free(on.program);
    wf_graph_free(on.graph);
    wf_store_free(on.store);
    assert_int_equal(leave_folder(&folder), 0);
    return sum.findings;
}
