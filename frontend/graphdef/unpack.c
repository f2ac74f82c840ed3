#include "frontend/graphdef/unpack.h"

#include "frontend/graph_file.h"

static void *allocate_in_arena(void *context, size_t size) {
    return ir_allocate(context, size, 1);
}

static void leave_in_arena(void *context, void *memory) {
    (void)context;
    (void)memory;
}

const Pb__Graph *graphdef_unpack(ir_context *context, rt_bytes bytes) {
    ProtobufCAllocator arena = {allocate_in_arena, leave_in_arena, context};
    size_t size = (size_t)bytes.length;
    const Pb__Graph *proto = pb__graph__unpack(&arena, size, (const uint8_t *)bytes.data);
    // Other bytes can pass for a message whose fields are all unknown.
    if (proto != NULL && proto->n_node > 0) {
        return proto;
    }
    const char *kind = recognize_file(bytes);
    if (kind != NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "not a binary GraphDef: it is %s", kind);
    }
    ir_fail(context, WF_INVALID_ARGUMENT,
            "not a binary GraphDef: the %zu bytes are truncated, or are something else", size);
}
