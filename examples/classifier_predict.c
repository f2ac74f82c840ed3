// Classifies new points with the trained weights, which are in the object. It needs no LLVM, no
// store and no file. From the project's folder:
//
//     build/examples/classifier_train classifier.safetensors classifier.o
//     cc examples/classifier_predict.c classifier.o -I. -Iinclude -Lbuild -lweft_runtime -lm
#include <stdio.h>
#include <stdlib.h>

#include "classifier.h"
#include "spirals.h"

enum {
    BATCHES = 20
};

int main(void) {
    uint64_t seed = 2;
    int right = 0;
    for (int count = 0; count < BATCHES; count++) {
        spiral_batch batch;
        draw_batch(&batch, &seed);
        int64_t labels[BATCH];
        wf_error error;
        if (classifier_run(BATCH, &batch.points[0][0], labels, NULL, &error) != WF_OK) {
            fprintf(stderr, "%s\n", error.message);
            return EXIT_FAILURE;
        }
        for (int index = 0; index < BATCH; index++) {
            right += labels[index] == batch.labels[index];
        }
    }
    printf("%d of %d new points are classified rightly\n", right, BATCHES * BATCH);
    return right >= 0.98 * BATCHES * BATCH ? EXIT_SUCCESS : EXIT_FAILURE;
}
