// From a GraphDef's bytes to its messages.
#ifndef FRONTEND_GRAPHDEF_UNPACK_H
#define FRONTEND_GRAPHDEF_UNPACK_H

#include "graphdef.pb-c.h"

#include "frontend/ops/strings.h"
#include "ir/context.h"
#include "runtime/strings.h"

// Into the context's arena, so that this is the only copy of the weights that importing makes.
// Fails unless there is a node, and then says what the bytes seem to be.
const Pb__Graph *graphdef_unpack(ir_context *context, rt_bytes bytes);

// Takes a varint off the front. One that is cut short, or too long, gives SIZE_MAX.
size_t graphdef_take_varint(byte_span *rest);

#endif
