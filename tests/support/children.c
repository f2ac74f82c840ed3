#include "tests/support/children.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/error.h"
#include "tests/support/test.h"

enum {
    STACK_BYTES = 256 << 10,
    SANITIZED_STACK_BYTES = 1 << 20,
    // A large frame must not step over the guard.
    GUARD_BYTES = 16 << 20,
    MEGABYTE = 1 << 20
};

bool is_sanitized(void) {
#ifdef __has_feature
    return __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    return true;
#else
    return false;
#endif
}

memory_use memory_in_use(void) {
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    assert_true(file != NULL && fgets(line, sizeof(line), file) != NULL);
    fclose(file);
    double page = (double)sysconf(_SC_PAGESIZE) / MEGABYTE;
    char *rest = NULL;
    memory_use use = {strtod(line, &rest) * page};
    use.resident_megabytes = strtod(rest, NULL) * page;
    file = fopen("/proc/self/maps", "r");
    assert_non_null(file);
    for (int byte = getc(file); byte != EOF; byte = getc(file)) {
        use.mappings += byte == '\n';
    }
    fclose(file);
    return use;
}

typedef struct task {
    child_action *action;
    const void *argument;
    child_report *report;
} task;

static void *perform(void *argument) {
    const task *job = argument;
    job->action(job->argument, &job->report->error);
    return NULL;
}

static void set_limit(int resource, rlim_t most) {
    setrlimit(resource, &(struct rlimit){most, most});
}

static _Noreturn void be_child(task job, child_limits limits) {
    // cmocka would catch a crash, and go on with the other tests.
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    for (size_t i = 0; i < sizeof(crashes) / sizeof(crashes[0]); i++) {
        signal(crashes[i], SIG_DFL);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    memory_use before = memory_in_use();
    job.report->megabytes = -before.resident_megabytes;
    if (limits.seconds > 0) {
        set_limit(RLIMIT_CPU, (rlim_t)limits.seconds);
    }
    if (limits.megabytes > 0 && !is_sanitized()) {
        set_limit(RLIMIT_AS, ((rlim_t)before.mapped_megabytes + limits.megabytes) * MEGABYTE);
    }
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, is_sanitized() ? SANITIZED_STACK_BYTES : STACK_BYTES);
    pthread_attr_setguardsize(&attributes, GUARD_BYTES);
    pthread_t thread;
    bool has_run =
        pthread_create(&thread, &attributes, perform, &job) == 0 && pthread_join(thread, NULL) == 0;
    _exit(has_run ? EXIT_SUCCESS : EXIT_FAILURE);
}

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + ((double)time.tv_usec / 1e6);
}

child_report run_in_child(child_action *action, const void *argument, child_limits limits) {
    child_report *shared =
        mmap(NULL, sizeof(child_report), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(shared != MAP_FAILED);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        be_child((task){action, argument, shared}, limits);
    }
    int status = 0;
    struct rusage usage = {0};
    assert_true(child > 0 && wait4(child, &status, 0, &usage) == child);
    child_report report = *shared;
    munmap(shared, sizeof(child_report));
    if (status != 0) {
        rt_error(&report.error, WF_ABORTED, "the process ended with signal %d and status %d",
                 WIFSIGNALED(status) ? WTERMSIG(status) : 0, WEXITSTATUS(status));
    }
    report.seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    report.megabytes += (double)usage.ru_maxrss / 1024;
    return report;
}
