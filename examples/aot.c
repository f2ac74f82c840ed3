// Runs normalize.weft, compiled ahead of time, with no LLVM and no allocation. From the project's
// folder:
//
//     build/weft compile examples/normalize.weft -o libnormalize.a
//     cc examples/aot.c libnormalize.a -I. -lm -pthread
#include <stdio.h>
#include <stdlib.h>

#include "normalize.h"

enum {
    ROWS = 3
};

int main(void) {
    const float vectors[ROWS][2] = {{3, 4}, {-5, 12}, {0, 2}};
    const float lengths[ROWS] = {5, 13, 2};
    float directions[ROWS][2];

    wf_error error;
    if (normalize_run(ROWS, &vectors[0][0], &directions[0][0], NULL, &error) != WF_OK) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }

    wf_port port = wf_model_output(&normalize_model, 0);
    printf("%s: %s\n", port.name, port.type);
    bool is_right = true;
    for (int row = 0; row < ROWS; row++) {
        const float *from = vectors[row];
        const float *to = directions[row];
        printf("(%g, %g) -> (%g, %g)\n", from[0], from[1], to[0], to[1]);
        is_right = is_right && to[0] == from[0] / lengths[row] && to[1] == from[1] / lengths[row];
    }
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
