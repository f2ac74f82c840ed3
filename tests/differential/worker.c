#include "tests/differential/worker.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    // Thousands of times what a trial takes.
    HANG_SECONDS = 120,
    PATH_BYTES = 512,
};

static void name_file(char *path, pid_t process, const char *ending) {
    const char *folder = getenv("TMPDIR");
    snprintf(path, PATH_BYTES, "%s/weft-trial-%d%s", folder != NULL ? folder : "/tmp", process,
             ending);
}

worker *worker_new(void) {
    worker *self =
        mmap(NULL, sizeof(worker), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (self == MAP_FAILED) {
        abort();
    }
    return self;
}

void worker_free(worker *self) {
    munmap(self, sizeof(worker));
}

static int try_seeds(worker *self) {
    char path[PATH_BYTES];
    name_file(path, getpid(), ".o");
    // It ends with its parent, which alone answers an interruption.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    if (self->is_quiet) {
        close(STDERR_FILENO);
    }
    while (true) {
        alarm(HANG_SECONDS);
        if (!run_trial(&self->source, path, &self->report)) {
            return EXIT_FAILURE;
        }
        if (self->source.seed + 1 == self->end_seed) {
            return EXIT_SUCCESS;
        }
        self->source.seed++;
    }
}

void worker_start(worker *self) {
    fflush(NULL);
    pid_t process = fork();
    if (process == 0) {
        exit(try_seeds(self));
    }
    if (process < 0) {
        abort();
    }
    self->process = process;
}

bool worker_finish(worker *self, int status) {
    static const char *const endings[] = {".o", ".h"};
    for (size_t i = 0; i < 2; i++) {
        char path[PATH_BYTES];
        name_file(path, self->process, endings[i]);
        unlink(path);
    }
    self->process = 0;
    char *difference = self->report.difference;
    if (status != 0 && difference[0] == '\0') {
        snprintf(difference, sizeof(self->report.difference), "the process ends: %s",
                 WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "a sanitizer's report");
    }
    return status == 0;
}
