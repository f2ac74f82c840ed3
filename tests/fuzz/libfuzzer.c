// The driver for libFuzzer.
//
//     fuzz_guided --target=NAME [--seeds=FOLDER [GRAPHDEF...] | LIBFUZZER'S ARGUMENTS]
//
// With --seeds it only writes the target's seeds into the folder, and those that the given
// GraphDefs make for it.
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/weft.h"

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter)
int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static const fuzz_target *target;
static fuzz_seeds seeds;

static const char *value_of(const char *argument, const char *prefix) {
    bool matches = argument != NULL && strncmp(argument, prefix, strlen(prefix)) == 0;
    return matches ? argument + strlen(prefix) : NULL;
}

static void write_seeds(const char *folder, char **graphdefs) {
    for (; *graphdefs != NULL; graphdefs++) {
        if (target == &fuzz_graphdef) {
            fuzz_add_seed(&seeds, fuzz_read_file(*graphdefs));
        } else if (target == &fuzz_weft) {
            fuzz_add_imported_seed(&seeds, fuzz_read_file(*graphdefs));
        }
    }
    for (size_t i = 0; i < seeds.count; i++) {
        fuzz_write_file(ir_format(fuzz_arena(), "%s/seed-%zu", folder, i), seeds.items[i]);
    }
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count;
    const char *name = value_of((*arguments)[1], "--target=");
    target = fuzz_find_target(name != NULL ? name : "");
    target->make_seeds(&seeds);
    const char *folder = value_of((*arguments)[2], "--seeds=");
    if (folder != NULL) {
        write_seeds(folder, *arguments + 3);
        exit(0);
    }
    fprintf(stderr, "a finding while mutating leaves its input in %s\n", fuzz_scratch_path());
    atexit(fuzz_print_depths);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size <= FUZZ_MOST_BYTES) {
        fuzz_check(target, (rt_bytes){(const char *)data, (int64_t)size});
    }
    return 0;
}

// libFuzzer's own mutations know the constants that the code compares with.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    static fuzz_input input;
    fuzz_start_choices(seed);
    fuzz_set(&input, (rt_bytes){(const char *)data, (int64_t)size});
    fuzz_mutate(target, &input, &seeds);
    if (input.size > capacity || fuzz_one_in(5)) {
        return LLVMFuzzerMutate(data, size, capacity);
    }
    memcpy(data, input.data, input.size);
    return input.size;
}
// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)
