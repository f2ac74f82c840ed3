#include "frontend/graphdef/unpack.h"

#include <string.h>

#include "frontend/graph_file.h"
#include "runtime/quote.h"

enum {
    // A field's tag is its number, and then its wire type.
    WIRE_TYPE_BITS = 3
};

size_t graphdef_take_varint(byte_span *rest) {
    size_t value = 0;
    for (int shift = 0; rest->length > 0 && shift < 64; shift += 7) {
        unsigned char byte = (unsigned char)*rest->data++;
        rest->length--;
        value |= (size_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return value;
        }
    }
    return SIZE_MAX;
}

// Takes what follows a field's tag, and returns its bytes unless it is a varint.
static byte_span take_contents(byte_span *rest, ProtobufCWireType type) {
    size_t length = type == PROTOBUF_C_WIRE_TYPE_64BIT ? sizeof(uint64_t) : sizeof(uint32_t);
    if (type == PROTOBUF_C_WIRE_TYPE_VARINT || type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
        size_t value = graphdef_take_varint(rest);
        length = type == PROTOBUF_C_WIRE_TYPE_VARINT ? 0 : value;
    }
    byte_span contents = {rest->data, length < rest->length ? length : rest->length};
    *rest = (byte_span){rest->data + contents.length, rest->length - contents.length};
    return contents;
}

// protobuf-c gives a string no length, so a NUL would end it there. No message contains itself,
// which limits the recursion.
static void refuse_nuls(ir_context *context, const ProtobufCMessageDescriptor *message,
                        byte_span rest) {
    while (rest.length > 0) {
        uint32_t tag = (uint32_t)graphdef_take_varint(&rest);
        byte_span contents = take_contents(&rest, tag % (1 << WIRE_TYPE_BITS));
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field(message, tag >> WIRE_TYPE_BITS);
        if (field != NULL && field->type == PROTOBUF_C_TYPE_MESSAGE) {
            refuse_nuls(context, field->descriptor, contents);
        } else if (field != NULL && field->type == PROTOBUF_C_TYPE_STRING &&
                   memchr(contents.data, '\0', contents.length) != NULL) {
            ir_fail(context, WF_INVALID_ARGUMENT, "the GraphDef has a NUL in the %s %s",
                    field->name,
                    rt_quote((rt_bytes){contents.data, (int64_t)contents.length}).text);
        }
    }
}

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
        refuse_nuls(context, &pb__graph__descriptor, (byte_span){bytes.data, size});
        return proto;
    }
    const char *kind = recognize_file(bytes);
    if (kind != NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "not a binary GraphDef: it is %s", kind);
    }
    ir_fail(context, WF_INVALID_ARGUMENT,
            "not a binary GraphDef: the %zu bytes are truncated, or are something else", size);
}
