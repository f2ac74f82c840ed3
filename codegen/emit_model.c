// The constants that describe a program to the runtime. Fields follow runtime/abi.h.
#include <string.h>

#include "codegen/emitter.h"
#include "codegen/llvm_gate.h"
#include "runtime/abi.h"

// Equal constants are written once, so the levels of a model share its description.
static LLVMValueRef add_private(const emitter *out, LLVMValueRef value) {
    LLVMValueRef global = ir_map_get(out->constants, (const void *)&value, sizeof(LLVMValueRef));
    if (global == NULL) {
        global = LLVMAddGlobal(out->module, LLVMTypeOf(value), "");
        LLVMSetInitializer(global, value);
        LLVMSetGlobalConstant(global, true);
        LLVMSetLinkage(global, LLVMPrivateLinkage);
        ir_map_put(out->context, out->constants, (const void *)&value, sizeof(LLVMValueRef),
                   global);
    }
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

static LLVMValueRef describe_measure(const emitter *out, const loop_measure *measure) {
    size_t count = measure->origins.count;
    LLVMValueRef *ops = IR_NEW_ARRAY(out->context, LLVMValueRef, count);
    for (size_t i = 0; i < count; i++) {
        const ir_origin *origin = measure->origins.items[i];
        LLVMValueRef op = emit_text(out, origin->op);
        LLVMValueRef fields[] = {op, emit_text(out, origin->name)};
        ASSERT_FILLS(fields, wf_profile_op);
        ops[i] = make_struct(out, fields, IR_COUNT(fields));
    }
    LLVMValueRef fields[] = {
        emit_text(out, measure->kernel),   emit_text(out, measure->kind),
        emit_text(out, measure->callee),   add_table(out, ops, count),
        emit_integer(out, (int64_t)count),
    };
    ASSERT_FILLS(fields, rt_measure);
    return make_struct(out, fields, IR_COUNT(fields));
}

static LLVMValueRef describe_measures(const emitter *out) {
    if (!out->program->is_profiled) {
        return LLVMConstNull(out->pointer);
    }
    size_t count = out->program->measures.count;
    LLVMValueRef *rows = IR_NEW_ARRAY(out->context, LLVMValueRef, count);
    for (size_t i = 0; i < count; i++) {
        rows[i] = describe_measure(out, out->program->measures.items[i]);
    }
    LLVMValueRef fields[] = {emit_integer(out, (int64_t)count), add_table(out, rows, count)};
    ASSERT_FILLS(fields, rt_measures);
    return add_table(out, fields, IR_COUNT(fields));
}

emitted_level emit_level(emitter *out, const loop_program *program) {
    out->program = program;
    set_inside_llvm(false);
    ir_report_progress(out->context, out->progress, (wf_progress){"llvm", program->target->name});
    set_inside_llvm(true);
    out->kernels = out->kernels_by_outline = out->kernels_by_text = (ir_map){0};
    // In statements, since their order decides the object's bytes.
    emitted_level level = {program, emit_entry(out)};
    level.inputs = describe_ports(out, program->inputs.items, program->given_count);
    level.outputs = describe_ports(out, program->outputs.items, program->outputs.count);
    level.variables = describe_ports(out, loop_variables(program), program->variable_count);
    level.callbacks = describe_callbacks(out);
    level.sites = describe_sites(out);
    level.measures = describe_measures(out);
    return level;
}

LLVMValueRef emit_model(const emitter *out, const emitted_level *level, LLVMValueRef fallback,
                        const shared_fields *shared) {
    const loop_program *program = level->program;
    LLVMValueRef none = LLVMConstNull(out->pointer);
    LLVMValueRef fields[] = {
        emit_integer(out, WF_RUNTIME_VERSION),
        emit_integer(out, program->target->level),
        emit_integer(out, (int64_t)program->given_count),
        level->inputs,
        emit_integer(out, (int64_t)program->outputs.count),
        level->outputs,
        level->sites,
        emit_integer(out, loop_memory_depends_on_data(program)),
        level->entry,
        emit_integer(out, (int64_t)program->callbacks.count),
        level->callbacks,
        emit_integer(out, (int64_t)program->variable_count),
        level->variables,
        emit_integer(out, loop_initializes(program)),
        fallback != NULL ? fallback : none,
        shared->weights != NULL ? shared->weights : none,
        emit_integer(out, (int64_t)shared->weight_bytes),
        emit_integer(out, shared->code_id),
        shared->state != NULL ? shared->state : none,
        level->measures,
    };
    ASSERT_FILLS(fields, wf_model);
    return add_private(out, make_struct(out, fields, IR_COUNT(fields)));
}
