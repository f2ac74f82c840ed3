// Trains over MPI, with no LLVM. Each process maps over its own shard of the examples, and they
// average their gradients at each step. The first then trains alone, and compares the results.
//
// usage: mpirun -n 2 sharded_train [EXAMPLES]
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "sharded.h"

enum {
    FEATURES = 4,
    STEPS = 100,
    DEFAULT_EXAMPLES = 10001,
    MOST_EXAMPLES = 100 * 1000 * 1000,
};

static const double true_weights[FEATURES] = {1.5, -2, 0.5, 0};
// The shards' sums are added in another order, and nothing else differs.
static const double tolerance = 1e-11;

// A process that only exited would leave the others waiting for it.
static _Noreturn void stop(const char *message) {
    fprintf(stderr, "%s\n", message);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}

static void *allocate(int count, size_t size) {
    void *memory = calloc((size_t)count + 1, size);
    if (memory == NULL) {
        stop("out of memory");
    }
    return memory;
}

typedef struct shard {
    int count;
    double *x;
    double *labels;
    double *losses;
} shard;

static int shard_start(int rank, int processes, int examples) {
    return (int)((int64_t)examples * rank / processes);
}

// An example depends only on its number, as a row of a file would.
static shard make_shard(int start, int end) {
    int count = end - start;
    shard made = {count, allocate(count, sizeof(double[FEATURES])), allocate(count, sizeof(double)),
                  allocate(count, sizeof(double))};
    for (int row = 0; row < count; row++) {
        double number = start + row + 1;
        double logit = sin(number * number); // noise
        for (int feature = 0; feature < FEATURES; feature++) {
            double value = sin(number * sqrt(feature + 2));
            made.x[(row * FEATURES) + feature] = value;
            logit += value * true_weights[feature];
        }
        made.labels[row] = logit > 0 ? 1 : -1;
    }
    return made;
}

typedef struct result {
    double weights[FEATURES];
    double *losses; // of every example at the last step, in the group's first process only
} result;

static double *gather_losses(MPI_Comm group, const shard *mine, int examples, int rank,
                             int processes) {
    int *starts = allocate(processes, sizeof(int));
    int *counts = allocate(processes, sizeof(int));
    for (int other = 0; other < processes; other++) {
        starts[other] = shard_start(other, processes, examples);
        counts[other] = shard_start(other + 1, processes, examples) - starts[other];
    }
    double *losses = rank == 0 ? allocate(examples, sizeof(double)) : NULL;
    MPI_Gatherv(mine->losses, mine->count, MPI_DOUBLE, losses, counts, starts, MPI_DOUBLE, 0,
                group);
    free(starts);
    free(counts);
    return losses;
}

static result train(MPI_Comm group, int examples) {
    int rank = 0;
    int processes = 0;
    MPI_Comm_rank(group, &rank);
    MPI_Comm_size(group, &processes);
    shard mine = make_shard(shard_start(rank, processes, examples),
                            shard_start(rank + 1, processes, examples));
    printf("process %d of %d has %d examples\n", rank, processes, mine.count);

    result trained = {0};
    // Here each process has one core. With one process a machine, leave the default.
    wf_run_options options = {.threads = 1};
    for (int step = 0; step < STEPS; step++) {
        double sum[FEATURES];
        wf_error error;
        if (sharded_run(mine.count, FEATURES, mine.x, mine.labels, trained.weights, mine.losses,
                        sum, &options, &error) != WF_OK) {
            stop(error.message);
        }
        MPI_Allreduce(MPI_IN_PLACE, sum, FEATURES, MPI_DOUBLE, MPI_SUM, group);
        for (int feature = 0; feature < FEATURES; feature++) {
            trained.weights[feature] -= sum[feature] / examples;
        }
    }
    trained.losses = gather_losses(group, &mine, examples, rank, processes);
    free(mine.x);
    free(mine.labels);
    free(mine.losses);
    return trained;
}

static bool are_close(const double *a, const double *b, int count) {
    bool is_close = true;
    for (int index = 0; index < count; index++) {
        is_close = is_close && fabs(a[index] - b[index]) < tolerance;
    }
    return is_close;
}

static bool matches_one_process(const result *together, int examples) {
    result alone = train(MPI_COMM_SELF, examples);
    double loss = 0;
    for (int index = 0; index < examples; index++) {
        loss += together->losses[index] / examples;
    }
    bool matches = are_close(together->weights, alone.weights, FEATURES) &&
                   are_close(together->losses, alone.losses, examples);
    printf("the loss went from %.4f to %.4f, and the weights and losses %s those of one process\n",
           log(2), loss, matches ? "match" : "differ from");
    free(alone.losses);
    return matches && loss < log(2) / 2;
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    char *end = "";
    long examples = count > 1 ? strtol(arguments[1], &end, 10) : DEFAULT_EXAMPLES;
    if (count > 2 || *end != '\0' || examples < 1 || examples > MOST_EXAMPLES) {
        stop("usage: mpirun -n 2 sharded_train [EXAMPLES]");
    }
    result together = train(MPI_COMM_WORLD, (int)examples);
    bool is_right = together.losses == NULL || matches_one_process(&together, (int)examples);
    free(together.losses);
    MPI_Finalize();
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
