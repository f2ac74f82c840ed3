// Compares random programs on every core, and shrinks those that disagree.
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/differential/worker.h"

enum {
    MOST_JOBS = 256,
    // Enough to hide the cost of starting LLVM in a new process.
    BATCH_SEEDS = 100,
};

static const char USAGE[] =
    "usage: differential [OPTIONS]\n"
    "  --first=SEED      The first seed; default 0\n"
    "  --count=N         How many programs; default 100000\n"
    "  --families=A,B    Only steps of these families\n"
    "  --longer=N        Gives each program so many more steps\n"
    "  --spare-llvm      Leaves out the optimiser of LLVM, but none of Weft\n"
    "  --guards          Runs every program with each buffer between pages that fault\n"
    "  --jobs=N          How many processes; default one for each core\n"
    "  --failures=N      Stops after so many; default 10\n"
    "  --no-shrink       Only names the seeds that fail\n"
    "  --print           Prints the first seed's program, and runs nothing\n"
    "  --here            Runs the first seed in this process, for a debugger\n";

typedef struct campaign {
    recipe next;
    uint64_t count;
    uint64_t jobs;
    uint64_t most_failures;
    bool spares_llvm;
    bool is_always_apart;
    bool skips_shrinking;
    bool only_prints;
    bool runs_here;
    uint64_t failure_count;
    worker *workers[MOST_JOBS];
} campaign;

static bool read_options(campaign *run, int count, char **arguments) {
    static const struct option options[] = {{"first", required_argument, NULL, 's'},
                                            {"count", required_argument, NULL, 'c'},
                                            {"families", required_argument, NULL, 'f'},
                                            {"longer", required_argument, NULL, 'l'},
                                            {"spare-llvm", no_argument, NULL, 'o'},
                                            {"guards", no_argument, NULL, 'g'},
                                            {"jobs", required_argument, NULL, 'j'},
                                            {"failures", required_argument, NULL, 'm'},
                                            {"no-shrink", no_argument, NULL, 'n'},
                                            {"print", no_argument, NULL, 'p'},
                                            {"here", no_argument, NULL, 'h'},
                                            {"help", no_argument, NULL, '?'},
                                            {0}};
    for (int key; (key = getopt_long(count, arguments, "", options, NULL)) != -1;) {
        uint64_t number = optarg == NULL ? 0 : strtoull(optarg, NULL, 10);
        run->next.seed = key == 's' ? number : run->next.seed;
        run->next.families = key == 'f' ? optarg : run->next.families;
        run->next.extra_steps = key == 'l' ? (int64_t)number : run->next.extra_steps;
        run->spares_llvm |= key == 'o';
        run->is_always_apart |= key == 'g';
        run->count = key == 'c' ? number : run->count;
        run->jobs = key == 'j' ? number : run->jobs;
        run->most_failures = key == 'm' ? number : run->most_failures;
        run->skips_shrinking |= key == 'n';
        run->only_prints |= key == 'p';
        run->runs_here |= key == 'h';
        if (key == '?') {
            return false;
        }
    }
    return optind == count && run->jobs > 0;
}

// Gives the worker the rest of its batch, or else a new one.
static void give_work(campaign *run, worker *idle) {
    if (run->failure_count >= run->most_failures) {
        return;
    }
    if (++idle->source.seed >= idle->end_seed) {
        uint64_t count = run->count < BATCH_SEEDS ? run->count : BATCH_SEEDS;
        idle->source = run->next;
        idle->end_seed = run->next.seed += count;
        run->count -= count;
    }
    if (idle->source.seed < idle->end_seed) {
        worker_start(idle);
    }
}

static void report_failure(campaign *run, const worker *failed) {
    run->failure_count++;
    printf("seed %llu fails in comparing %s (%s): %s\n", (unsigned long long)failed->source.seed,
           comparison_name(failed->report.latest), failed->report.setting,
           failed->report.difference);
    if (!run->skips_shrinking) {
        shrink_and_print(failed);
    }
}

static volatile sig_atomic_t is_interrupted;

static void note_interruption(__attribute__((unused)) int number) {
    is_interrupted = true;
}

// An interruption ends the wait, so that the totals are still printed.
static void run_workers(campaign *run) {
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interruption}, NULL);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = note_interruption}, NULL);
    for (size_t i = 0; i < run->jobs; i++) {
        run->workers[i] = worker_new();
        run->workers[i]->report.spares_llvm = run->spares_llvm;
        run->workers[i]->report.is_always_apart = run->is_always_apart;
        give_work(run, run->workers[i]);
    }
    int status = 0;
    for (pid_t process; !is_interrupted && (process = wait(&status)) > 0;) {
        for (size_t i = 0; i < run->jobs; i++) {
            worker *ended = run->workers[i];
            if (ended->process != process) {
                continue;
            }
            if (!worker_finish(ended, status)) {
                report_failure(run, ended);
            }
            give_work(run, ended);
        }
    }
}

static void print_totals(const campaign *run) {
    trial_report total = {0};
    for (size_t i = 0; i < run->jobs; i++) {
        for (int kind = 0; kind < COMPARISON_COUNT; kind++) {
            total.counts[kind] += run->workers[i]->report.counts[kind];
        }
        total.spared_count += run->workers[i]->report.spared_count;
        total.failed_run_count += run->workers[i]->report.failed_run_count;
        worker_free(run->workers[i]);
    }
    for (comparison_kind kind = 0; kind < COMPARISON_COUNT; kind++) {
        printf("%8llu  %s\n", (unsigned long long)total.counts[kind], comparison_name(kind));
    }
    printf("%8llu  of the optimised ones were without the optimiser of LLVM\n",
           (unsigned long long)total.spared_count);
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    printf(
        "%llu programs, of which %llu reported their bad data, in %ld CPU-seconds: %llu failed\n",
        (unsigned long long)total.counts[COMPARE_UNOPTIMIZED],
        (unsigned long long)total.failed_run_count,
        (long)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec),
        (unsigned long long)run->failure_count);
}

int main(int count, char **arguments) {
    static campaign run = {.count = 100000, .most_failures = 10};
    run.jobs = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
    if (!read_options(&run, count, arguments)) {
        fputs(USAGE, stderr);
        return 2;
    }
    run.jobs = run.jobs < MOST_JOBS ? run.jobs : MOST_JOBS;
    if (run.only_prints) {
        print_program(&run.next);
        return EXIT_SUCCESS;
    }
    if (run.runs_here) {
        static trial_report report;
        report.spares_llvm = run.spares_llvm;
        report.is_always_apart = run.is_always_apart;
        bool agrees = run_trial(&run.next, "trial.o", &report);
        puts(report.difference);
        return agrees ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    run_workers(&run);
    print_totals(&run);
    return run.failure_count == 0 && !is_interrupted ? EXIT_SUCCESS : EXIT_FAILURE;
}
