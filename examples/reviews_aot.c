// Lines of text in and predictions out, with no LLVM. From the project's folder:
//
//     build/examples/reviews_jit reviews.o
//     cc examples/reviews_aot.c reviews.o -I. -Iinclude -Lbuild -lweft_runtime -lm -pthread
#include <stdlib.h>

#include "reviews.h"
#include "reviews_lines.h"

int main(void) {
    return print_predictions(&reviews_model) ? EXIT_SUCCESS : EXIT_FAILURE;
}
