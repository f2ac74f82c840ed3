// Runs the object that jit.c writes.
#include "gives.h"
#include "squares.h"

int main(void) {
    return gives(&squares_model, 3, NULL, 1 + 4 + 9) ? EXIT_SUCCESS : EXIT_FAILURE;
}
