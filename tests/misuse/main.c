// usage: misuse [--mixes=N] [--seed=N] [FUNCTION...]
//
// Finds a call of each public function that succeeds, and then gives each of its slots every value
// in choices.c in turn. Then it makes N calls with values mixed at random.
#include <getopt.h>
#include <setjmp.h>
#include <signal.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/misuse/choices.h"
#include "tests/support/folder.h"
#include "tests/support/random_bits.h"

enum {
    MOST_SLOTS = 32,
    MOST_SEARCHED_CALLS = 50000,
    QUICK_MIXES = 40,
    // A call that takes this long is doing something for each of a huge number of elements.
    STUCK_SECONDS = 20,
};

// Slots without a choice are zero.
typedef struct trial {
    const api_function *function;
    size_t slot_count;
    const choice *chosen[MOST_SLOTS];
} trial;

typedef struct outcome {
    wf_status status;
    wf_error error;
    bool has_message; // false if the call had no place for one
} outcome;

static FILE *report;
static size_t finding_count;
static size_t call_count;
static trial under_way;
static sigjmp_buf after_crash;

static void describe(const trial *tried, const char *finding, const char *detail) {
    finding_count++;
    fprintf(report, "%s(", tried->function->name);
    for (size_t i = 0; i < tried->slot_count; i++) {
        if (tried->chosen[i] != NULL) {
            fprintf(report, "%s: %s; ", strchr(tried->function->slots[i].name, ':') + 1,
                    tried->chosen[i]->label);
        }
    }
    fprintf(report, ") %s %s\n", finding, detail);
    fflush(report);
}

static void leave_crash(int number) {
    siglongjmp(after_crash, number); // NOLINT(bugprone-signal-handler,cert-sig30-c,cert-msc54-cpp)
}

// One call ----------------------------------------------------------------------------------------

typedef struct pending_call {
    const api_function *function;
    alignas(max_align_t) char arguments[API_MOST_BYTES];
    bool has_options;
} pending_call;

static wf_status call_in_callback(wf_call *call, void *context) {
    pending_call *pending = context;
    memcpy(pending->arguments, (const void *)&call, sizeof(wf_call *));
    return pending->function->call(pending->arguments, pending->has_options);
}

static outcome perform(const trial *tried) {
    under_way = *tried;
    call_count++;
    world here = new_world();
    pending_call pending = {tried->function};
    bool is_in_callback = false;
    outcome got = {.has_message = strcmp(tried->function->result, "wf_status") != 0};
    for (size_t i = 0; i < tried->slot_count; i++) {
        const api_slot *slot = &tried->function->slots[i];
        const choice *chosen = tried->chosen[i];
        if (chosen != NULL && chosen->make != NULL) {
            chosen->make(&here, chosen->value, pending.arguments + slot->offset);
            is_in_callback |= strcmp(slot->type, "wf_call *") == 0;
            got.has_message |= is_in_callback || strcmp(slot->type, "wf_error *") == 0;
        } else if (chosen != NULL) {
            memcpy(pending.arguments + slot->offset, chosen->value, slot->size);
        }
        pending.has_options |= chosen != NULL && slot->is_option;
    }
    got.status = is_in_callback ? run_as_callback(call_in_callback, &pending, &here.error)
                                : tried->function->call(pending.arguments, pending.has_options);
    if (here.error.code == WF_OK && wf_graph_status(here.graph, &here.error) == WF_OK &&
        here.other_graph != NULL) {
        wf_graph_status(here.other_graph, &here.error);
    }
    got.error = here.error;
    got.status = got.status != WF_OK ? got.status : here.error.code;
    free_world(&here);
    return got;
}

static outcome perform_soundly(const trial *tried) {
    outcome got = perform(tried);
    if (got.status == WF_INTERNAL || got.status == WF_UNKNOWN) {
        // That is what wf_call_fail() makes of a code that is none.
        if (strcmp(tried->function->name, "wf_call_fail") != 0) {
            describe(tried, "blames Weft:", got.error.message);
        }
    } else if (got.has_message && got.status != got.error.code) {
        describe(tried, "gives no message", "");
    }
    return got;
}

// One function ------------------------------------------------------------------------------------

static size_t count_choices(const choice *choices, verdict worst) {
    size_t count = 0;
    while (choices[count].verdict != 0 && choices[count].verdict <= worst) {
        count++;
    }
    return count;
}

// In half of the calls a slot repeats the choice before it, since operands must often be alike.
static void mix(trial *tried, const choice *const *choices, bool is_usual, uint64_t *seed) {
    bool repeats = random_bits(seed) % 2;
    for (size_t i = 0; i < tried->slot_count; i++) {
        size_t count = count_choices(choices[i], is_usual ? USUAL : WRONG_BESIDE_OTHERS);
        bool is_default =
            tried->function->slots[i].is_option && (is_usual || random_bits(seed) % 2);
        if (repeats && i > 0 && choices[i] == choices[i - 1] && random_bits(seed) % 4 > 0) {
            tried->chosen[i] = tried->chosen[i - 1];
        } else if (is_usual || tried->function->slots[i].is_option || random_bits(seed) % 2) {
            tried->chosen[i] = is_default ? NULL : &choices[i][random_bits(seed) % count];
        }
    }
}

static bool find_success(trial *tried, const choice *const *choices) {
    uint64_t seed = 1;
    wf_status success = strcmp(tried->function->name, "wf_call_fail") == 0 ? WF_ABORTED : WF_OK;
    for (int calls = 0; calls < MOST_SEARCHED_CALLS; calls++) {
        mix(tried, choices, true, &seed);
        if (perform_soundly(tried).status == success) {
            return true;
        }
    }
    return false;
}

static bool has_slot_besides(const trial *tried, size_t skipped, const char *types) {
    bool has = false;
    for (size_t i = 0; i < tried->slot_count; i++) {
        has |= i != skipped && tried->chosen[i] != NULL &&
               fits_pattern(types, tried->function->slots[i].type, true);
    }
    return has;
}

static bool is_zero(const choice *chosen, size_t size) {
    static const char zeros[API_MOST_BYTES];
    return chosen->make == NULL && memcmp(chosen->value, zeros, size) == 0;
}

// A function that neither builds nor has a status only reads or wraps, and so cannot refuse.
static bool must_refuse(const trial *tried, size_t index) {
    static const char graphs[] = "wf_graph \\*|wf_tensor \\*|wf_list";
    const api_function *function = tried->function;
    const choice *chosen = tried->chosen[index];
    if (chosen->verdict < WRONG ||
        (function->slots[index].is_option && is_zero(chosen, function->slots[index].size))) {
        return false;
    }
    if (chosen->verdict == WRONG_BESIDE_OTHERS && !has_slot_besides(tried, index, graphs)) {
        return false;
    }
    return strcmp(function->result, "wf_status") == 0 ||
           has_slot_besides(tried, index, "wf_error \\*") ||
           (has_slot_besides(tried, SIZE_MAX, graphs) &&
            !fits_pattern("wf_named|wf_size_from_tensor", function->name, true));
}

static void try_each_choice(trial tried, size_t index, const choice *choices) {
    for (const choice *chosen = choices; chosen->verdict != 0; chosen++) {
        tried.chosen[index] = chosen;
        outcome got = perform_soundly(&tried);
        if (!must_refuse(&tried, index)) {
            continue;
        }
        if (got.status == WF_OK) {
            describe(&tried, "accepts", tried.function->slots[index].name);
        } else if (got.has_message && chosen->cause != NULL &&
                   !fits_pattern(chosen->cause, got.error.message, false)) {
            describe(&tried, "hides the cause:", got.error.message);
        }
    }
}

static void misuse(const api_function *function, size_t mixes, uint64_t seed) {
    trial usual = {function};
    const choice *choices[MOST_SLOTS] = {0};
    for (; function->slots[usual.slot_count].name != NULL; usual.slot_count++) {
        const api_slot *slot = &function->slots[usual.slot_count];
        assert_true(usual.slot_count < MOST_SLOTS);
        choices[usual.slot_count] = choices_for(slot);
        if (choices[usual.slot_count] == NULL) {
            describe(&usual, "needs a row in choices.c for", slot->type);
            return;
        }
    }
    if (!find_success(&usual, choices)) {
        describe(&usual, "never succeeds, and gives", perform(&usual).error.message);
        return;
    }
    for (size_t i = 0; i < usual.slot_count; i++) {
        alarm(STUCK_SECONDS);
        try_each_choice(usual, i, choices[i]);
    }
    for (size_t i = 0; i < mixes; i++) {
        trial mixed = usual;
        mix(&mixed, choices, false, &seed);
        alarm(STUCK_SECONDS);
        perform_soundly(&mixed);
    }
}

static void misuse_until_crash(const api_function *function, size_t mixes, uint64_t seed) {
    int number = sigsetjmp(after_crash, true);
    if (number == 0) {
        misuse(function, mixes, seed);
    } else {
        describe(&under_way, "ends with", strsignal(number));
    }
}

static bool is_chosen(const char *name, char *const *patterns) {
    bool chosen = patterns[0] == NULL;
    for (; *patterns != NULL; patterns++) {
        chosen |= fits_pattern(*patterns, name, true);
    }
    return chosen;
}

int main(int count, char **words) {
    static const struct option flags[] = {
        {"mixes", required_argument, NULL, 'm'}, {"seed", required_argument, NULL, 's'}, {0}};
    size_t mixes = QUICK_MIXES;
    size_t seed = 1;
    for (int flag = 0; (flag = getopt_long(count, words, "", flags, NULL)) != -1;) {
        if (flag == '?') {
            return EXIT_FAILURE;
        }
        *(flag == 'm' ? &mixes : &seed) = strtoul(optarg, NULL, 10);
    }
    void *folder = NULL;
    assert_int_equal(enter_folder(&folder), 0);
    // Some of the functions print. Their errors go to the stream, and a sanitizer's to the file.
    report = stdout;
    stdout = stderr = fopen("printed", "we");
    signal(SIGSEGV, leave_crash);
    signal(SIGFPE, leave_crash);
    signal(SIGABRT, leave_crash);
    signal(SIGALRM, leave_crash);
    set_up_worlds();
    for (const api_function *function = api_functions; function->name != NULL; function++) {
        if (is_chosen(function->name, words + optind)) {
            misuse_until_crash(function, mixes, seed + (size_t)(function - api_functions));
        }
    }
    tear_down_worlds();
    assert_int_equal(leave_folder(&folder), 0);
    fprintf(report, "%zu calls, %zu findings\n", call_count, finding_count);
    return finding_count == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
