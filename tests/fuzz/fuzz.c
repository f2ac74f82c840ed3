// The list of targets, and their choices, files and verdicts.
#include "tests/fuzz/fuzz.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "runtime/file.h"
#include "runtime/routines/strings/fingerprint.h"
#include "tests/support/random_bits.h"

static uint64_t choices = 1;
static size_t depths[FUZZ_DEPTH_COUNT];

const fuzz_target *fuzz_find_target(const char *name) {
    static const fuzz_target *const targets[] = {&fuzz_graphdef,    &fuzz_weft,      &fuzz_npy,
                                                 &fuzz_safetensors, &fuzz_languages, &fuzz_numbers};
    for (size_t i = 0; i < IR_COUNT(targets); i++) {
        if (strcmp(targets[i]->name, name) == 0) {
            return targets[i];
        }
    }
    fprintf(stderr, "there is no fuzz target \"%s\"\n", name);
    exit(2);
}

void fuzz_check(const fuzz_target *target, rt_bytes input) {
    // A block of just this size, so that AddressSanitizer sees any read past the end.
    char *copy = malloc((size_t)input.length);
    fuzz_expect(copy != NULL, "out of memory");
    memcpy(copy, input.data, (size_t)input.length);
    input.data = copy;
    fuzz_start_choices(rt_fingerprint(NULL, input));
    fuzz_reach(FUZZ_TRIED);
    target->check(input);
    free(copy);
}

void fuzz_limit_time(bool is_limited) {
    const int most_seconds = 10;
    struct itimerval limit = {.it_value.tv_sec = is_limited ? most_seconds : 0};
    setitimer(ITIMER_PROF, &limit, NULL);
}

void fuzz_reach(fuzz_depth depth) {
    depths[depth]++;
}

void fuzz_print_depths(void) {
    fprintf(stderr, "inputs: %zu, parsed: %zu, compiled: %zu, ran: %zu\n", depths[FUZZ_TRIED],
            depths[FUZZ_PARSED], depths[FUZZ_COMPILED], depths[FUZZ_RAN]);
}

// Choices ---------------------------------------------------------------------------------------

void fuzz_start_choices(uint64_t seed) {
    choices = rt_fingerprint(NULL, (rt_bytes){(const char *)&seed, sizeof(seed)}) | 1;
}

size_t fuzz_below(size_t count) {
    return count == 0 ? 0 : (size_t)((random_bits(&choices) >> 16) % count);
}

bool fuzz_one_in(size_t count) {
    return fuzz_below(count) == 0;
}

int64_t fuzz_integer(int64_t old) {
    static const int edges[] = {4, 5, 6, 7, 8, 16, 31, 31, 32, 32, 40, 61, 62, 63, 63, 63};
    uint64_t nudge = fuzz_below(3) - 1;
    switch (fuzz_below(5)) {
    case 0:
        return (int64_t)((uint64_t)old + (fuzz_one_in(2) ? 1 : UINT64_MAX));
    case 1:
        return (int64_t)nudge;
    case 2:
        return (int64_t)fuzz_below(13) - 3;
    default: {
        uint64_t edge = ((uint64_t)1 << FUZZ_PICK(edges)) + nudge;
        return (int64_t)(fuzz_one_in(4) ? -edge : edge);
    }
    }
}

// Seeds and files -------------------------------------------------------------------------------

ir_context *fuzz_arena(void) {
    static ir_context *arena;
    if (arena == NULL) {
        arena = ir_context_new();
    }
    return arena;
}

rt_bytes fuzz_text(const char *text) {
    return (rt_bytes){text, (int64_t)strlen(text)};
}

static rt_bytes keep(rt_bytes bytes) {
    return (rt_bytes){ir_copy(fuzz_arena(), bytes.data, (size_t)bytes.length), bytes.length};
}

void fuzz_add_seed(fuzz_seeds *seeds, rt_bytes bytes) {
    if (bytes.length <= FUZZ_MOST_BYTES) {
        IR_PUSH(fuzz_arena(), seeds, keep(bytes));
    }
}

rt_bytes fuzz_pick_seed(const fuzz_seeds *seeds) {
    return seeds->items[fuzz_below(seeds->count)];
}

rt_bytes fuzz_read_file(const char *path) {
    wf_error error;
    char *bytes = NULL;
    size_t size = 0;
    fuzz_require("reading a file", rt_file_read(path, &bytes, &size, &error), &error);
    rt_bytes kept = keep((rt_bytes){bytes, (int64_t)size});
    free(bytes);
    return kept;
}

void fuzz_write_file(const char *path, rt_bytes bytes) {
    FILE *file = fopen(path, "wb");
    size_t size = (size_t)bytes.length;
    bool is_written = file != NULL && fwrite(bytes.data, 1, size, file) == size;
    fuzz_expect(file != NULL && fclose(file) == 0 && is_written, "cannot write %s", path);
}

static void remove_scratch_file(void) {
    unlink(fuzz_scratch_path());
}

const char *fuzz_scratch_path(void) {
    static char *path;
    if (path == NULL) {
        const char *folder = getenv("TMPDIR");
        path = ir_format(fuzz_arena(), "%s/weft-fuzz-XXXXXX", folder != NULL ? folder : "/tmp");
        int descriptor = mkstemp(path);
        fuzz_expect(descriptor >= 0, "cannot make %s", path);
        close(descriptor);
        atexit(remove_scratch_file);
    }
    return path;
}

// Verdicts --------------------------------------------------------------------------------------

void fuzz_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("finding: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    abort();
}

bool fuzz_accepts(const char *step, wf_status status, const wf_error *error) {
    if (status == WF_OK) {
        return true;
    }
    const char *name = wf_status_name(status);
    fuzz_expect(status != WF_INTERNAL, "%s: %s", step, error->message);
    fuzz_expect(error->code == status && strncmp(error->message, name, strlen(name)) == 0,
                "%s: %s has the message \"%s\"", step, name, error->message);
    return false;
}

void fuzz_require(const char *step, wf_status status, const wf_error *error) {
    fuzz_expect(status == WF_OK, "%s: %s", step, error->message);
}

static rt_bytes element_of(const wf_array *array, int64_t index) {
    size_t length = wf_dtype_size(array->dtype);
    const char *bytes = array->dtype == WF_STRING ? wf_array_string(array, index, &length)
                                                  : (const char *)array->data + (index * length);
    return (rt_bytes){bytes, (int64_t)length};
}

bool fuzz_arrays_equal(const wf_array *a, const wf_array *b) {
    bool is_equal = a->dtype == b->dtype && a->shape.rank == b->shape.rank &&
                    memcmp(a->shape.sizes, b->shape.sizes, a->shape.rank * sizeof(int64_t)) == 0;
    for (int64_t i = 0, count = wf_array_count(a); is_equal && i < count; i++) {
        is_equal = rt_bytes_equal(element_of(a, i), element_of(b, i));
    }
    return is_equal;
}
