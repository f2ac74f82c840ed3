// A thread of its own draws the line, so the clock goes on through a stage that reports nothing.
#include "frontend/cli/progress.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum {
    TICKS_PER_SECOND = 10,
    // A line that came sooner would only flicker.
    FIRST_TICK = 3,
    NANOSECONDS_PER_SECOND = 1000 * 1000 * 1000,
    BAR_WIDTH = 20,
    LINE_BYTES = 128,
};

static const char ERASE_REST[] = "\033[K";

// There is one terminal. The lock guards `now` and `is_wanted`.
static struct {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    pthread_t thread;
    bool is_wanted;
    wf_progress now;
} line = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static const char *title_of(const char *stage) {
    static const char *const titles[][2] = {{"graph", "reading the graph"},
                                            {"kernels", "fusing"},
                                            {"loops", "scheduling kernels"},
                                            {"llvm", "writing LLVM IR"},
                                            {"asm", "generating machine code"}};
    for (size_t i = 0; i < sizeof(titles) / sizeof(titles[0]); i++) {
        if (strcmp(stage, titles[i][0]) == 0) {
            return titles[i][1];
        }
    }
    return stage;
}

static void draw(wf_progress now, int tick) {
    char bar[LINE_BYTES] = "";
    if (now.total > 0) {
        snprintf(bar, sizeof(bar), " [%-*.*s] %zu%%", BAR_WIDTH,
                 (int)(BAR_WIDTH * now.done / now.total), "####################",
                 100 * now.done / now.total);
    }
    char text[LINE_BYTES];
    snprintf(text, sizeof(text), "compiling, %d.%d s: %s%s%s%s", tick / TICKS_PER_SECOND,
             tick % TICKS_PER_SECOND, title_of(now.stage), now.cpu != NULL ? " for " : "",
             now.cpu != NULL ? now.cpu : "", bar);
    // A line that wrapped could not be erased.
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s%s", window.ws_col > 0 ? window.ws_col - 1 : LINE_BYTES, text,
            ERASE_REST);
}

// A job in the background must not draw over what the user is typing.
static bool is_in_foreground(void) {
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground < 0 || foreground == getpgrp();
}

static void *keep_drawing(void *unused) {
    (void)unused;
    struct timespec next;
    clock_gettime(CLOCK_MONOTONIC, &next);
    bool is_shown = false;
    pthread_mutex_lock(&line.lock);
    for (int tick = 0; line.is_wanted; tick++) {
        if (tick >= FIRST_TICK && is_in_foreground()) {
            draw(line.now, tick);
            is_shown = true;
        }
        next.tv_nsec += NANOSECONDS_PER_SECOND / TICKS_PER_SECOND;
        next.tv_sec += next.tv_nsec / NANOSECONDS_PER_SECOND;
        next.tv_nsec %= NANOSECONDS_PER_SECOND;
        while (line.is_wanted &&
               pthread_cond_clockwait(&line.ended, &line.lock, CLOCK_MONOTONIC, &next) == 0) {
        }
    }
    pthread_mutex_unlock(&line.lock);
    if (is_shown) {
        fprintf(stderr, "\r%s", ERASE_REST);
    }
    return NULL;
}

static bool note_progress(const wf_progress *progress, void *unused) {
    (void)unused;
    pthread_mutex_lock(&line.lock);
    line.now = *progress;
    pthread_mutex_unlock(&line.lock);
    return true;
}

void cli_begin_progress(wf_compile_options *options) {
    const char *terminal = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (terminal != NULL && strcmp(terminal, "dumb") == 0)) {
        return;
    }
    line.now = (wf_progress){"graph"};
    line.is_wanted = true;
    if (pthread_create(&line.thread, NULL, keep_drawing, NULL) != 0) {
        line.is_wanted = false;
    }
    options->progress = note_progress;
}

void cli_end_progress(void) {
    pthread_mutex_lock(&line.lock);
    bool has_thread = line.is_wanted;
    line.is_wanted = false;
    pthread_cond_signal(&line.ended);
    pthread_mutex_unlock(&line.lock);
    if (has_thread) {
        pthread_join(line.thread, NULL);
    }
}
