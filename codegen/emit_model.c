// The constants that describe a program to the runtime. Fields follow runtime/abi.h.
#include <string.h>

#include "codegen/emitter.h"
#include "runtime/abi.h"

static LLVMValueRef add_constant(const emitter *out, LLVMValueRef value, const char *name) {
    LLVMValueRef global = LLVMAddGlobal(out->module, LLVMTypeOf(value), name);
    LLVMSetInitializer(global, value);
    LLVMSetGlobalConstant(global, true);
    return global;
}

static LLVMValueRef add_private(const emitter *out, LLVMValueRef value) {
    LLVMValueRef global = add_constant(out, value, "");
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    return global;
}

LLVMValueRef emit_text(const emitter *out, const char *text) {
    text = text == NULL ? "" : text;
    return add_private(out, LLVMConstStringInContext2(out->llvm, text, strlen(text), false));
}

static LLVMValueRef make_struct(const emitter *out, LLVMValueRef *fields, size_t count) {
    return LLVMConstStructInContext(out->llvm, fields, (unsigned)count, false);
}

// The struct has the layout of an array, since every item has one type.
static LLVMValueRef add_table(const emitter *out, LLVMValueRef *items, size_t count) {
    return add_private(out, make_struct(out, items, count));
}

#define ASSERT_FILLS(fields, type) \
    _Static_assert(IR_COUNT(fields) * sizeof(int64_t) == sizeof(type), "a field is missing")

static LLVMValueRef describe_port(const emitter *out, const loop_port *port) {
    loop_port_type type = loop_type_of_port(port);
    const ir_shape *shape = &type.shape;
    if (shape->rank > WF_MAX_RANK) {
        ir_fail(out->context, WF_UNIMPLEMENTED, "\"%s\" has %d axes, and the limit is %d",
                port->name, shape->rank, WF_MAX_RANK);
    }
    LLVMValueRef sizes[WF_MAX_RANK];
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t size = WF_UNKNOWN_SIZE;
        ir_size_is_constant(shape->sizes[axis], &size);
        sizes[axis] = emit_integer(out, size);
    }
    LLVMValueRef fields[] = {
        emit_text(out, port->name),
        emit_text(out, ir_type_text(out->context, type.dtype, shape)),
        emit_integer(out, type.dtype),
        emit_integer(out, port->is_needed),
        emit_integer(out, shape->rank),
        add_table(out, sizes, (size_t)shape->rank),
        emit_integer(out, port->is_updated),
    };
    ASSERT_FILLS(fields, rt_port);
    return make_struct(out, fields, IR_COUNT(fields));
}

static LLVMValueRef describe_ports(const emitter *out, const loop_port *ports, size_t count) {
    LLVMValueRef *rows = IR_NEW_ARRAY(out->context, LLVMValueRef, count);
    for (size_t i = 0; i < count; i++) {
        rows[i] = describe_port(out, &ports[i]);
    }
    return add_table(out, rows, count);
}

static LLVMValueRef describe_sites(const emitter *out) {
    size_t count = out->program->sites.count;
    LLVMValueRef *rows = IR_NEW_ARRAY(out->context, LLVMValueRef, count);
    for (size_t i = 0; i < count; i++) {
        const loop_site *site = out->program->sites.items[i];
        char node[sizeof(((wf_error *)0)->node)];
        ir_origin_describe(site->origin, node, sizeof(node));
        LLVMValueRef fields[] = {
            emit_integer(out, site->code),
            emit_text(out, site->origin == NULL ? NULL : site->origin->op),
            emit_text(out, site->origin == NULL ? NULL : site->origin->name),
            emit_text(out, node),
            emit_text(out, site->cause),
            emit_integer(out, (int64_t)site->value_count),
            emit_integer(out, (int64_t)site->string_value),
        };
        ASSERT_FILLS(fields, rt_site);
        rows[i] = make_struct(out, fields, IR_COUNT(fields));
    }
    return add_table(out, rows, count);
}

static LLVMValueRef describe_callbacks(const emitter *out) {
    size_t count = out->program->callbacks.count;
    LLVMValueRef *rows = IR_NEW_ARRAY(out->context, LLVMValueRef, count);
    for (size_t i = 0; i < count; i++) {
        LLVMValueRef name = emit_text(out, out->program->callbacks.items[i]);
        LLVMValueRef none = LLVMConstNull(LLVMTypeOf(name));
        LLVMValueRef fields[] = {name, none, none};
        ASSERT_FILLS(fields, wf_named_callback);
        rows[i] = make_struct(out, fields, IR_COUNT(fields));
    }
    return add_table(out, rows, count);
}

void emit_model(emitter *out, const char *name, LLVMValueRef entry) {
    const loop_program *program = out->program;
    LLVMValueRef fields[] = {
        emit_integer(out, RT_ABI_VERSION),
        emit_integer(out, program->target->level),
        emit_integer(out, (int64_t)program->given_count),
        describe_ports(out, program->inputs.items, program->given_count),
        emit_integer(out, (int64_t)program->outputs.count),
        describe_ports(out, program->outputs.items, program->outputs.count),
        describe_sites(out),
        emit_integer(out, loop_memory_depends_on_data(program)),
        entry,
        emit_integer(out, (int64_t)program->callbacks.count),
        describe_callbacks(out),
        emit_integer(out, (int64_t)program->variable_count),
        describe_ports(out, loop_variables(program), program->variable_count),
        emit_integer(out, loop_initializes(program)),
    };
    ASSERT_FILLS(fields, wf_model);
    add_constant(out, make_struct(out, fields, IR_COUNT(fields)), name);
}
