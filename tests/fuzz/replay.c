// The driver for any build, with no guidance by coverage.
//
//     fuzz_replay TARGET FIRST COUNT [STEP]      makes COUNT trials, numbered FIRST, FIRST +
//     STEP... fuzz_replay TARGET FILE                    checks one input
//
// The first trials are the target's seeds, and each later one is a mutation that its number
// decides. They run in a child, so that after a finding its input is saved and the rest go on.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

enum {
    MOST_FINDINGS = 20
};

// The child shares this with its parent.
typedef struct progress {
    size_t trial;
    fuzz_input input;
} progress;

typedef struct trials {
    const fuzz_target *target;
    fuzz_seeds seeds;
    size_t end;
    size_t step;
} trials;

static void run_trials(const trials *all, progress *now) {
    for (; now->trial < all->end; now->trial += all->step) {
        fuzz_start_choices(now->trial);
        if (now->trial < all->seeds.count) {
            fuzz_set(&now->input, all->seeds.items[now->trial]);
        } else {
            fuzz_set(&now->input, fuzz_pick_seed(&all->seeds));
            fuzz_mutate(all->target, &now->input, &all->seeds);
        }
        fuzz_limit_time(true);
        fuzz_check(all->target, (rt_bytes){now->input.data, (int64_t)now->input.size});
    }
    fuzz_print_depths();
}

static bool child_succeeds(const trials *all, progress *now) {
    pid_t child = fork();
    if (child == 0) {
        run_trials(all, now);
        exit(0);
    }
    int status = 0;
    fuzz_expect(child > 0 && waitpid(child, &status, 0) == child, "cannot run a child");
    if (status != 0) {
        const char *path = ir_format(fuzz_arena(), "finding-%s-%zu", all->target->name, now->trial);
        fuzz_write_file(path, (rt_bytes){now->input.data, (int64_t)now->input.size});
        fprintf(stderr, "%s: %s\n", path,
                WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see the report above");
    }
    return status == 0;
}

int main(int count, char **arguments) {
    if (count < 3 || count > 5) {
        fputs("usage: fuzz_replay TARGET (FIRST COUNT [STEP] | FILE)\n", stderr);
        return 2;
    }
    trials all = {fuzz_find_target(arguments[1])};
    if (count == 3) {
        fuzz_check(all.target, fuzz_read_file(arguments[2]));
        return 0;
    }
    progress *now =
        mmap(NULL, sizeof(*now), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fuzz_expect(now != MAP_FAILED, "out of memory");
    all.target->make_seeds(&all.seeds);
    fprintf(stderr, "seeds: %zu\n", all.seeds.count);
    now->trial = strtoull(arguments[2], NULL, 10);
    all.step = count == 5 ? strtoull(arguments[4], NULL, 10) : 1;
    all.end = now->trial + (all.step * strtoull(arguments[3], NULL, 10));
    int findings = 0;
    for (; now->trial < all.end && findings < MOST_FINDINGS; now->trial += all.step) {
        findings += !child_succeeds(&all, now);
    }
    return findings > 0;
}
