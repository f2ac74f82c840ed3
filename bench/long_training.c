// Trains the classifier of examples/ for many steps, and fails if the process's memory grows.
//
// usage: long_training STEPS [--record]
//
// With --record it writes, in the present folder, what loss_curve.py needs to repeat the training:
// each variable's first value, and every step's points, labels and loss.
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "examples/classifier_model.h"

enum {
    // By then the threads, their heaps and the scratch all exist.
    WARM_UP_STEPS = 100,
    // Less than the smallest block, leaked once in 1,000 of 100,000 steps, would come to.
    MOST_HEAP_GROWTH = 2048,
    // The system counts resident pages lazily.
    MOST_RESIDENT_GROWTH = 1 << 20,
};

static wf_error error;

static void expect(bool is_done) {
    if (!is_done) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

typedef struct memory_use {
    long heap;
    long resident;
} memory_use;

static memory_use measure_memory(void) {
    char line[128];
    FILE *file = fopen("/proc/self/statm", "r");
    if (file == NULL || fgets(line, sizeof(line), file) == NULL || fclose(file) != 0) {
        perror("/proc/self/statm");
        exit(EXIT_FAILURE);
    }
    struct mallinfo2 heap = mallinfo2();
    return (memory_use){(long)(heap.uordblks + heap.hblkhd),
                        strtol(line + strcspn(line, " "), NULL, 10) * sysconf(_SC_PAGESIZE)};
}

static void save_variables(const wf_store *store) {
    for (size_t i = 0; i < wf_store_count(store); i++) {
        const char *name = wf_store_variable(store, i).name;
        bool is_slot = strchr(name, '/') != NULL;
        if (!is_slot) {
            char path[64];
            snprintf(path, sizeof(path), "%s.npy", name);
            wf_array value = {0};
            expect(wf_store_get(store, name, &value, &error) == WF_OK);
            expect(wf_npy_save(path, &value, &error) == WF_OK);
            wf_array_release(&value);
        }
    }
}

static void record(const wf_program *step, wf_store *store, int64_t steps) {
    save_variables(store);
    wf_array logs[3];
    expect(wf_array_allocate(&logs[0], WF_FLOAT32, WF_SHAPE(steps, BATCH, 2), &error) == WF_OK);
    expect(wf_array_allocate(&logs[1], WF_INT32, WF_SHAPE(steps, BATCH), &error) == WF_OK);
    expect(wf_array_allocate(&logs[2], WF_FLOAT32, WF_SHAPE(steps), &error) == WF_OK);
    uint64_t seed = 1;
    for (int64_t count = 0; count < steps; count++) {
        spiral_batch batch;
        draw_batch(&batch, &seed);
        memcpy((float *)logs[0].data + (count * BATCH * 2), batch.points, sizeof(batch.points));
        memcpy((int32_t *)logs[1].data + (count * BATCH), batch.labels, sizeof(batch.labels));
        expect(train_on(&batch, step, store, (float *)logs[2].data + count, &error) == WF_OK);
    }
    const char *paths[] = {"points.npy", "labels.npy", "losses.npy"};
    expect(wf_npy_save_all(paths, logs, 3, &error) == WF_OK);
    for (int index = 0; index < 3; index++) {
        wf_array_release(&logs[index]);
    }
}

static void train(const wf_program *step, wf_store *store, int64_t steps, uint64_t *seed) {
    for (int64_t count = 0; count < steps; count++) {
        spiral_batch batch;
        draw_batch(&batch, seed);
        float loss = 0;
        expect(train_on(&batch, step, store, &loss, &error) == WF_OK);
    }
}

static bool has_flat_memory(const wf_program *step, wf_store *store, int64_t steps) {
    uint64_t seed = 1;
    train(step, store, WARM_UP_STEPS, &seed);
    // The first measurement itself leaves blocks in malloc's caches.
    measure_memory();
    memory_use before = measure_memory();
    train(step, store, steps, &seed);
    memory_use after = measure_memory();
    long heap = after.heap - before.heap;
    long resident = after.resident - before.resident;
    printf("over %lld steps the heap grew by %ld bytes, and resident memory by %ld\n",
           (long long)steps, heap, resident);
    return heap <= MOST_HEAP_GROWTH && resident <= MOST_RESIDENT_GROWTH;
}

int main(int count, char **arguments) {
    int64_t steps = count > 1 ? strtol(arguments[1], NULL, 10) : 0;
    bool is_recording = count == 3 && strcmp(arguments[2], "--record") == 0;
    if (steps < 1 || (count != 2 && !is_recording)) {
        fprintf(stderr, "usage: long_training STEPS [--record]\n");
        return EXIT_FAILURE;
    }
    wf_store *store = wf_store_new();
    wf_program *step = start_training(store, &error);
    expect(step != NULL);
    if (is_recording) {
        record(step, store, steps);
    }
    bool is_right = is_recording || has_flat_memory(step, store, steps);
    wf_program_free(step);
    wf_store_free(store);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
