#include "tests/support/threads.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/test.h"

enum {
    MOST_THREADS = 16,
    HANG_SECONDS = 60,
};

typedef struct checker {
    pthread_t thread;
    int index;
    int round_count;
    thread_check *holds;
    int passed;
} checker;

static void *check_rounds(void *argument) {
    checker *self = argument;
    for (int round = 0; round < self->round_count; round++) {
        self->passed += self->holds(self->index, round);
    }
    return NULL;
}

void assert_on_threads(int thread_count, int round_count, thread_check *holds) {
    const char *factor = getenv("WEFT_TEST_ROUNDS");
    round_count *= factor == NULL ? 1 : (int)strtol(factor, NULL, 10);
    checker all[MOST_THREADS];
    assert_in_range(thread_count, 1, MOST_THREADS);
    for (int i = 0; i < thread_count; i++) {
        all[i] = (checker){.index = i, .round_count = round_count, .holds = holds};
        assert_int_equal(pthread_create(&all[i].thread, NULL, check_rounds, &all[i]), 0);
    }
    int passed = 0;
    for (int i = 0; i < thread_count; i++) {
        pthread_join(all[i].thread, NULL);
        passed += all[i].passed;
    }
    assert_int_equal(passed, thread_count * round_count);
}

bool holds_in_child(bool (*holds)(void)) {
    pid_t child = fork();
    if (child == 0) {
        alarm(HANG_SECONDS);
        _exit(holds() ? 0 : 1);
    }
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}
