// What the target for GraphDefs keeps in several files.
#ifndef TESTS_FUZZ_GRAPHDEF_H
#define TESTS_FUZZ_GRAPHDEF_H

#include "frontend/graphdef/unpack.h"
#include "tests/fuzz/fuzz.h"

// A message that may be changed, or NULL if the bytes are not a GraphDef with a node.
Pb__Graph *fuzz_unpack_graphdef(ir_context *arena, rt_bytes bytes);
rt_bytes fuzz_pack_graphdef(ir_context *arena, const Pb__Graph *graph);

bool fuzz_mutate_graphdef(fuzz_input *input, const fuzz_seeds *seeds);

#endif
