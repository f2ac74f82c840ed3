// usage: faults [--long] [--seed=N] [--sites=FILE] [SCENARIO...]
//
// Fails Weft's allocations, thread starts and file operations in turn. docs/testing.md says more.
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/faults/failing_calls.h"
#include "tests/faults/sweep.h"

enum {
    QUICK_SLOW_CALLS = 12,
    QUICK_ARENA_CALLS = 6,
    LONG_ARENA_CALLS = 250,
    DECIMAL = 10,
};

static bool is_chosen(const char *name, char *const *names) {
    bool chosen = names[0] == NULL;
    for (; *names != NULL; names++) {
        chosen |= strcmp(*names, name) == 0;
    }
    return chosen;
}

static size_t sweep_list(const scenario *list, char *const *names, const sweep_options *options) {
    size_t findings = 0;
    for (; list->name != NULL; list++) {
        findings += is_chosen(list->name, names) ? sweep(list, options) : 0;
    }
    return findings;
}

// Without its cache for each thread, the C library counts the heap's bytes exactly.
static void restart_with_exact_heap(char **words) {
    if (getenv("GLIBC_TUNABLES") == NULL) {
        setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0", true);
        execv("/proc/self/exe", words);
    }
}

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-identifier-naming)
int __wrap_main(int count, char **words);
int __wrap_main(int count, char **words) {
    static const struct option flags[] = {{"long", no_argument, NULL, 'l'},
                                          {"seed", required_argument, NULL, 's'},
                                          {"sites", required_argument, NULL, 'f'},
                                          {0}};
    restart_with_exact_heap(words);
    sweep_options options = {QUICK_SLOW_CALLS, QUICK_ARENA_CALLS};
    for (int flag = 0; (flag = getopt_long(count, words, "", flags, NULL)) != -1;) {
        if (flag == 'l') {
            options.slow_calls = SIZE_MAX;
            options.arena_calls = LONG_ARENA_CALLS;
        } else if (flag == 's') {
            options.seed = strtoul(optarg, NULL, DECIMAL);
        } else if (flag == 'f' && options.sites == NULL) {
            options.sites = fopen(optarg, "we");
        } else {
            exit(EXIT_FAILURE);
        }
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    // Temporary folders are then among the files that the sweep watches.
    setenv("TMPDIR", ".", true);
    set_up_failing_calls();
    size_t findings = sweep_list(command_scenarios, words + optind, &options);
    findings += sweep_list(library_scenarios, words + optind, &options);
    if (options.sites != NULL) {
        fclose(options.sites);
    }
    return findings == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,*-identifier-naming)
