// The fuzz targets, and what they share. Two drivers run them: libfuzzer.c, which is guided by
// coverage, and replay.c, which needs no instrumented build. A finding ends the process.
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <weft/weft.h>

#include "ir/containers.h"
#include "runtime/strings.h"

enum {
    FUZZ_MOST_BYTES = 1 << 14
};

// A NUL follows the bytes.
typedef struct fuzz_input {
    size_t size;
    char data[FUZZ_MOST_BYTES + 1];
} fuzz_input;

typedef IR_ARRAY(rt_bytes) fuzz_seeds;

typedef struct fuzz_target {
    const char *name;
    void (*make_seeds)(fuzz_seeds *seeds);
    // Makes one change that respects the format. Returns false if it found none to make.
    bool (*mutate)(fuzz_input *input, const fuzz_seeds *seeds);
    void (*check)(rt_bytes input);
    // Where the check is slow, this quick part of it picks out the changes that are worth keeping.
    wf_status (*parse)(wf_graph *graph, rt_bytes input, wf_error *error);
} fuzz_target;

extern const fuzz_target fuzz_graphdef, fuzz_weft, fuzz_npy, fuzz_safetensors, fuzz_languages,
    fuzz_numbers;

// For drivers -----------------------------------------------------------------------------------

// Ends the process if there is no such target.
const fuzz_target *fuzz_find_target(const char *name);

// A few changes, of which most respect the format.
void fuzz_mutate(const fuzz_target *target, fuzz_input *input, const fuzz_seeds *seeds);

void fuzz_check(const fuzz_target *target, rt_bytes input);

// Starts or stops a limit on processor time, which ends the process by SIGPROF. Only an input that
// would never finish comes near it.
void fuzz_limit_time(bool is_limited);

// Says how far the inputs so far have come.
void fuzz_print_depths(void);

// Choices ---------------------------------------------------------------------------------------

// Decides all the choices that follow. A check's choices follow from its input.
void fuzz_start_choices(uint64_t seed);
size_t fuzz_below(size_t count);
bool fuzz_one_in(size_t count);
#define FUZZ_PICK(array) ((array)[fuzz_below(IR_COUNT(array))])

// Mostly a small one, or one near `old`, and otherwise one near the edge of some type's range.
int64_t fuzz_integer(int64_t old);

// Inputs ----------------------------------------------------------------------------------------

// Memory that lasts as long as the process.
ir_context *fuzz_arena(void);

// Keeps a copy, unless the bytes are too many.
void fuzz_add_seed(fuzz_seeds *seeds, rt_bytes bytes);
rt_bytes fuzz_pick_seed(const fuzz_seeds *seeds);

rt_bytes fuzz_text(const char *text);
void fuzz_set(fuzz_input *input, rt_bytes bytes);

// Replaces `length` bytes by others, which may be the input's own. Fails if they don't fit.
bool fuzz_replace(fuzz_input *input, size_t start, size_t length, rt_bytes bytes);

// A mutator for any text. It changes a number, or replaces, removes or repeats words and
// punctuation, with new ones from the seeds.
bool fuzz_mutate_tokens(fuzz_input *input, const fuzz_seeds *seeds);

// A word, a number or a value's name, or else one byte.
rt_bytes fuzz_token_at(rt_bytes text, size_t position);
rt_bytes fuzz_pick_token(rt_bytes text);

// The bytes are in fuzz_arena().
rt_bytes fuzz_read_file(const char *path);
void fuzz_write_file(const char *path, rt_bytes bytes);

// The path of a file for a check to overwrite, which is removed at the end.
const char *fuzz_scratch_path(void);

// Verdicts --------------------------------------------------------------------------------------

typedef enum fuzz_depth {
    FUZZ_TRIED,
    FUZZ_PARSED,
    FUZZ_COMPILED,
    FUZZ_RAN,
    FUZZ_DEPTH_COUNT
} fuzz_depth;

void fuzz_reach(fuzz_depth depth);

_Noreturn void fuzz_fail(const char *format, ...) IR_PRINTF(1);
#define fuzz_expect(holds, ...) ((holds) ? (void)0 : fuzz_fail(__VA_ARGS__))

// Whether the step succeeded. A failure must have a message, and must not be WF_INTERNAL.
bool fuzz_accepts(const char *step, wf_status status, const wf_error *error);

// The step must succeed.
void fuzz_require(const char *step, wf_status status, const wf_error *error);

// Also reads every byte of both.
bool fuzz_arrays_equal(const wf_array *a, const wf_array *b);

// The graph must print as text that parses, and compile or be refused. If small, it is also run.
void fuzz_check_graph(const wf_graph *graph);

// Runs the program on several sets of hostile inputs, with bounds on memory and time.
bool fuzz_run_program(const wf_program *program);

#endif
