// What the target for the text form keeps in several files.
#ifndef TESTS_FUZZ_WEFT_H
#define TESTS_FUZZ_WEFT_H

#include "tests/fuzz/fuzz.h"

// Adds the GraphDef's text form, if it has one.
void fuzz_add_imported_seed(fuzz_seeds *seeds, rt_bytes graphdef);

bool fuzz_mutate_weft(fuzz_input *input, const fuzz_seeds *seeds);

#endif
