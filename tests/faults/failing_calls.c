// CMakeLists.txt wraps each function that starts a line here with FAILS or WRAP.
#include "tests/faults/failing_calls.h"

#include <errno.h>
#include <execinfo.h>
#include <jansson.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/mman.h>
#include <unicode/uclean.h>

#include "ir/context.h"

enum {
    MOST_LISTED_CALLS = 1 << 22,
    // This file's two frames, and enough to see past the growable array and the hash map.
    PATH_FRAMES = 6,
    PATH_MULTIPLIER = 1000003,
};

static struct {
    atomic_bool is_armed;
    fault_plan plan;
    atomic_size_t next;
    atomic_int lacking; // 1 more than the kind that ran out, or 0
    size_t listed_count;
    seen_call calls[MOST_LISTED_CALLS];
} *shared;

static _Atomic int64_t mapped;

static void list_call(size_t index, seen_call call) {
    void *frames[PATH_FRAMES];
    for (int i = backtrace(frames, PATH_FRAMES); i-- > 0;) {
        call.path = (call.path * PATH_MULTIPLIER) + (uintptr_t)frames[i];
    }
    if (index < MOST_LISTED_CALLS) {
        shared->calls[index] = call;
    }
}

__attribute__((noinline)) static bool must_fail(const char *name, call_kind kind, void *site) {
    if (shared == NULL || !shared->is_armed) {
        return false;
    }
    size_t index = atomic_fetch_add(&shared->next, 1);
    if (shared->plan.index == SIZE_MAX) {
        list_call(index, (seen_call){name, kind, site});
        return false;
    }
    if (index == shared->plan.index && shared->plan.kills) {
        raise(SIGKILL);
    }
    int resource = 1 + (int)(kind == CALL_USES_ARENA ? CALL_ALLOCATES : kind);
    if (index == shared->plan.index && shared->plan.lasts) {
        shared->lacking = resource;
    }
    // Renaming over a file takes no room, and nothing could be undone without it.
    if (index != shared->plan.index &&
        (shared->lacking != resource || strcmp(name, "rename") == 0)) {
        return false;
    }
    errno = kind == CALL_USES_FILES ? ENOSPC : ENOMEM;
    return true;
}

#define MUST_FAIL(name, kind) must_fail(name, kind, __builtin_return_address(0))

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-identifier-naming,bugprone-macro-parentheses)
#define WRAP(type, name, ...)        \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

#define FAILS(type, name, kind, failure, arguments, ...)                     \
    WRAP(type, name, __VA_ARGS__) {                                          \
        return MUST_FAIL(#name, kind) ? (failure) : __real_##name arguments; \
    }

static void *exhaust(ir_context *context) {
    ir_fail(context, WF_RESOURCE_EXHAUSTED, "out of memory");
}

// clang-format off
FAILS(void *, malloc, CALL_ALLOCATES, NULL, (size), size_t size)
FAILS(void *, calloc, CALL_ALLOCATES, NULL, (count, size), size_t count, size_t size)
FAILS(void *, realloc, CALL_ALLOCATES, NULL, (block, size), void *block, size_t size)
FAILS(char *, strdup, CALL_ALLOCATES, NULL, (text), const char *text)
FAILS(FILE *, open_memstream, CALL_ALLOCATES, NULL, (text, size), char **text, size_t *size)
FAILS(locale_t, newlocale, CALL_ALLOCATES, (locale_t)0, (mask, name, base),
      int mask, const char *name, locale_t base)
FAILS(int, mprotect, CALL_ALLOCATES, -1, (start, size, rights), void *start, size_t size, int rights)
FAILS(int, posix_spawn_file_actions_adddup2, CALL_ALLOCATES, ENOMEM, (actions, from, to),
      posix_spawn_file_actions_t *actions, int from, int to)
FAILS(int, posix_spawn_file_actions_addopen, CALL_ALLOCATES, ENOMEM, (actions, to, path, flags, mode),
      posix_spawn_file_actions_t *actions, int to, const char *path, int flags, mode_t mode)
FAILS(void *, ir_allocate, CALL_USES_ARENA, exhaust(context), (context, count, size),
      ir_context *context, size_t count, size_t size)
FAILS(void *, ir_copy, CALL_USES_ARENA, exhaust(context), (context, bytes, size),
      ir_context *context, const void *bytes, size_t size)
FAILS(FILE *, fopen, CALL_USES_FILES, NULL, (path, mode), const char *path, const char *mode)
FAILS(int, fsync, CALL_USES_FILES, -1, (file), int file)
FAILS(int, rename, CALL_USES_FILES, -1, (from, to), const char *from, const char *to)
FAILS(int, link, CALL_USES_FILES, -1, (from, to), const char *from, const char *to)
FAILS(int, mkdir, CALL_USES_FILES, -1, (path, mode), const char *path, mode_t mode)
FAILS(char *, mkdtemp, CALL_USES_FILES, NULL, (path), char *path)
FAILS(int, pthread_create, CALL_STARTS, EAGAIN, (thread, attributes, work, argument),
      pthread_t *thread, const pthread_attr_t *attributes, void *(*work)(void *), void *argument)
FAILS(int, posix_spawnp, CALL_STARTS, EAGAIN, (child, name, actions, attributes, words, variables),
      pid_t *child, const char *name, const posix_spawn_file_actions_t *actions,
      const posix_spawnattr_t *attributes, char *const *words, char *const *variables)
// clang-format on

WRAP(int, asprintf, char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = MUST_FAIL("asprintf", CALL_ALLOCATES) ? -1 : vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

// It also marks the stream, as a full disk would.
WRAP(size_t, fwrite, const void *bytes, size_t size, size_t count, FILE *file) {
    if (size * count == 0 || file == stderr || !MUST_FAIL("fwrite", CALL_USES_FILES)) {
        return __real_fwrite(bytes, size, count, file);
    }
    file->_flags |= _IO_ERR_SEEN;
    return 0;
}

WRAP(int, fflush, FILE *file) {
    bool writes = file != stderr && __fpending(file) > 0;
    return writes && MUST_FAIL("fflush", CALL_USES_FILES) ? EOF : __real_fflush(file);
}

WRAP(int, fclose, FILE *file) {
    int result = __real_fclose(file);
    return MUST_FAIL("fclose", CALL_USES_FILES) ? EOF : result;
}

WRAP(void *, mmap, void *start, size_t size, int rights, int flags, int file, off_t offset) {
    void *result = MUST_FAIL("mmap", CALL_ALLOCATES)
                       ? MAP_FAILED
                       : __real_mmap(start, size, rights, flags, file, offset);
    mapped += result != MAP_FAILED && (flags & MAP_FIXED) == 0 ? (int64_t)size : 0;
    return result;
}

WRAP(int, munmap, void *start, size_t size) {
    mapped -= (int64_t)size;
    return __real_munmap(start, size);
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,*-identifier-naming,bugprone-macro-parentheses)

static void *allocate_for_icu(__attribute__((unused)) const void *context, size_t size) {
    return __wrap_malloc(size);
}

static void *reallocate_for_icu(__attribute__((unused)) const void *context, void *block,
                                size_t size) {
    return __wrap_realloc(block, size);
}

static void free_for_icu(__attribute__((unused)) const void *context, void *block) {
    free(block);
}

void set_up_failing_calls(void) {
    shared = __real_mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    json_set_alloc_funcs(__wrap_malloc, free);
    UErrorCode error = U_ZERO_ERROR;
    u_setMemoryFunctions(NULL, allocate_for_icu, reallocate_for_icu, free_for_icu, &error);
}

void arm_faults(fault_plan plan) {
    shared->plan = plan;
    shared->next = 0;
    shared->lacking = 0;
    shared->is_armed = true;
}

void disarm_faults(void) {
    shared->is_armed = false;
    if (shared->plan.index == SIZE_MAX) {
        shared->listed_count = shared->next < MOST_LISTED_CALLS ? shared->next : MOST_LISTED_CALLS;
    }
}

const seen_call *listed_calls(size_t *count) {
    *count = shared->listed_count;
    return shared->calls;
}

int64_t mapped_bytes(void) {
    return mapped;
}
