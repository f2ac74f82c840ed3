// A kernel as a function: its loops, and what it needs from the entry.
#include <limits.h>
#include <string.h>

#include "codegen/emitter.h"

// The parameters of an rt_kernel, after the run.
enum {
    ARGUMENTS = 1,
    FIRST_TILE,
    LAST_TILE,
    SCRATCH
};

static LLVMValueRef get_argument(emitter *out, const ir_size *size, const loop_buffer *buffer) {
    emit_function *function = out->function;
    uintptr_t key = size != NULL ? (uintptr_t)size : (uintptr_t)buffer;
    LLVMValueRef known = ir_map_get(&function->argument_values, &key, sizeof(key));
    if (known != NULL) {
        return known;
    }
    LLVMBasicBlockRef here = current_block(out);
    move_to(out, function->prologue);
    LLVMValueRef address = emit_offset(out, LLVMGetParam(function->value, ARGUMENTS), out->int64,
                                       emit_integer(out, (int64_t)function->arguments.count));
    LLVMValueRef value =
        LLVMBuildLoad2(out->builder, buffer == NULL ? out->int64 : out->pointer, address, "");
    move_to(out, here);
    IR_PUSH(out->context, &function->arguments, (kernel_argument){size, buffer});
    ir_map_put(out->context, &function->argument_values, &key, sizeof(key), value);
    return value;
}

static LLVMValueRef load_symbol(emitter *out, const ir_size *symbol) {
    return get_argument(out, symbol, NULL);
}

static LLVMValueRef scratch_at(emitter *out, const ir_size *offset) {
    return emit_offset(out, LLVMGetParam(out->function->value, SCRATCH),
                       LLVMInt8TypeInContext(out->llvm), emit_size(out, offset));
}

LLVMValueRef kernel_buffer(emitter *out, const loop_buffer *buffer) {
    if (held_address(out, buffer) != NULL) {
        return held_address(out, buffer);
    }
    return buffer->kind == LOOP_BUFFER_SCRATCH ? scratch_at(out, buffer->offset)
                                               : get_argument(out, NULL, buffer);
}

static void emit_block(emitter *out, const loop_block *block);

static LLVMValueRef join_from(const emitter *out, const loop_value *initial,
                              LLVMBasicBlockRef before) {
    LLVMValueRef value = out->function->values[initial->id];
    LLVMValueRef phi = LLVMBuildPhi(out->builder, LLVMTypeOf(value), "");
    add_incoming(phi, value, before);
    return phi;
}

static void emit_for(emitter *out, const loop_for *source) {
    LLVMValueRef *values = out->function->values;
    bool is_let = source->kind == LOOP_LET;
    bool runs_once = is_let || source->is_tail;
    LLVMValueRef start = is_let ? values[source->operand->id] : emit_size(out, source->range.start);
    LLVMValueRef end = is_let ? emit_integer(out, INT64_MAX) : emit_size(out, source->range.end);
    open_loop loop = begin_loop(out, source->variable, start, end);
    for (size_t i = 0; i < source->carries.count; i++) {
        const loop_carry *carry = &source->carries.items[i];
        for (int part = 0; part < ir_combiners[carry->combiner].parts; part++) {
            values[carry->carried[part]->id] = join_from(out, carry->initial[part], loop.before);
        }
    }
    if (may_last_long(source)) {
        emit_cancel_check(out);
    }
    emit_block(out, source->body);
    end_loop(out, &loop, runs_once ? 0 : source->range.step);
    for (size_t i = 0; i < source->carries.count; i++) {
        const loop_carry *carry = &source->carries.items[i];
        for (int part = 0; part < ir_combiners[carry->combiner].parts; part++) {
            LLVMValueRef next = values[carry->next[part]->id];
            if (!runs_once) {
                add_incoming(values[carry->carried[part]->id], next, loop.last);
            }
            values[carry->result[part]->id] = join_from(out, carry->initial[part], loop.before);
            add_incoming(values[carry->result[part]->id], next, loop.last);
        }
    }
}

static LLVMValueRef emit_value(emitter *out, const loop_instruction *instruction) {
    switch (instruction->op) {
    case LOOP_FOR:
        emit_for(out, instruction->loop);
        return NULL;
    case LOOP_CHECK:
        emit_check(out, instruction);
        return NULL;
    case LOOP_CALL:
        return emit_library_call(out, instruction);
    case LOOP_LOAD:
    case LOOP_STORE:
    case LOOP_SLOT:
    case LOOP_PREFETCH:
        return emit_memory(out, instruction);
    default:
        return emit_arithmetic(out, instruction);
    }
}

static void emit_block(emitter *out, const loop_block *block) {
    for (size_t i = 0; i < block->values.count;) {
        const loop_value *const *next = &block->values.items[i];
        size_t stores = count_streaming_stores(out, next, block->values.count - i);
        size_t calls = count_rare_calls(next, block->values.count - i);
        if (stores > 0) {
            emit_streaming_stores(out, next, stores);
            i += stores;
        } else if (calls > 1) {
            emit_rare_calls(out, next, calls);
            i += calls;
        } else {
            out->function->values[(*next)->id] = emit_value(out, &(*next)->is);
            i++;
        }
    }
}

static void emit_stage(emitter *out, const loop_stage *stage) {
    if (stage->arrays == NULL) {
        out->function->values = IR_NEW_ARRAY(out->context, LLVMValueRef, stage->nest.value_count);
        emit_block(out, stage->nest.block);
        return;
    }
    LLVMValueRef arrays = emit_rows(out, stage->routine, stage->arrays, kernel_buffer);
    LLVMValueRef scratch = scratch_at(out, stage->scratch_offset);
    emit_runtime_call(out, routine_symbol(out, stage->routine),
                      VALUES(out->function->run, arrays, scratch));
}

static LLVMValueRef emit_has_stopped(emitter *out, const loop_repeat *repeat) {
    LLVMTypeRef byte = memory_type(out, WF_BOOL, 1);
    LLVMValueRef go = emit_element_address(out, repeat->go, repeat->go_start, kernel_buffer);
    LLVMValueRef any =
        ir_size_is(repeat->go_count, 1)
            ? LLVMBuildLoad2(out->builder, byte, go, "")
            : emit_runtime_call(out, "wf_rt_any", VALUES(go, emit_size(out, repeat->go_count)));
    return LLVMBuildIsNull(out->builder, any, "");
}

// After a failure the values mean nothing, and a loop over them might never end.
static LLVMValueRef emit_has_failed(const emitter *out) {
    LLVMTypeRef flag = register_type(out, WF_INT32, 1);
    return LLVMBuildIsNotNull(
        out->builder, LLVMBuildLoad2(out->builder, flag, out->function->has_failed, ""), "");
}

static void emit_stages(emitter *out, const loop_stage *stages, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const loop_repeat *repeat = stages[i].repeat;
        if (repeat == NULL) {
            emit_stage(out, &stages[i]);
            continue;
        }
        bool holds = out->function->has_one_tile && out->function->held.count == 0 &&
                     !ir_size_is(repeat->limit, 1);
        if (holds) {
            hold_buffers(out, stages + i + 1, repeat->length);
        }
        open_loop loop =
            begin_loop(out, repeat->iteration, emit_integer(out, 0), emit_size(out, repeat->limit));
        if (repeat->go != NULL) {
            leave_loop_if(out, &loop, emit_has_stopped(out, repeat));
        }
        leave_loop_if(out, &loop, emit_has_failed(out));
        emit_cancel_check(out);
        emit_stages(out, stages + i + 1, repeat->length);
        end_loop(out, &loop, ir_size_is(repeat->limit, 1) ? 0 : 1);
        if (holds) {
            release_buffers(out);
        }
        i += repeat->length;
    }
}

static bool has_repeats(const loop_kernel *kernel) {
    for (size_t i = 0; i < kernel->stages.count; i++) {
        if (kernel->stages.items[i].repeat != NULL) {
            return true;
        }
    }
    return false;
}

// The target machine is a baseline one, so that only kernels use the target's instructions.
static void set_target(const emitter *out, LLVMValueRef function) {
    const ir_target *target = out->program->target;
    const char *width = ir_format(out->context, "%d", target->vector_bytes * CHAR_BIT);
    add_attribute(out, function, "target-cpu", target->llvm_cpu);
    add_attribute(out, function, "target-features", target->features);
    add_attribute(out, function, "prefer-vector-width", width);
    add_attribute(out, function, "min-legal-vector-width", width);
}

// The tile at which a thread's share begins or ends.
static LLVMValueRef emit_boundary(emitter *out, const loop_kernel *kernel, unsigned parameter) {
    LLVMValueRef tile = LLVMGetParam(out->function->value, parameter);
    if (kernel->splits == NULL) {
        return tile;
    }
    LLVMValueRef splits = kernel_buffer(out, kernel->splits);
    LLVMValueRef count = emit_size(out, kernel->splits->count);
    return emit_runtime_call(
        out, "wf_rt_balance",
        VALUES(splits, count, tile, emit_size(out, loop_range_of(kernel->tile).end)));
}

// An object with several levels has each kernel several times.
static const char *function_name(const emitter *out, const loop_kernel *kernel) {
    if (!out->has_levels) {
        return kernel->symbol;
    }
    char *name = ir_format(out->context, "%s__%s", kernel->symbol, out->program->target->name);
    for (char *dash = strchr(name, '-'); dash != NULL; dash = strchr(dash, '-')) {
        *dash = '_';
    }
    return name;
}

static void write_function(emitter *out, emit_function *function, const loop_kernel *kernel) {
    *function = (emit_function){.load_symbol = load_symbol,
                                .has_one_tile = loop_range_of(kernel->tile).end->range.high <= 1};
    begin_function(out, function, function_name(out, kernel), "vppiip");
    set_target(out, function->value);
    if (has_repeats(kernel)) {
        function->has_failed = emit_stack_slot(out, register_type(out, WF_INT32, 1));
    }
    LLVMValueRef first = emit_boundary(out, kernel, FIRST_TILE);
    open_loop tiles = begin_loop(out, kernel->tile, first, emit_boundary(out, kernel, LAST_TILE));
    if (function->has_failed != NULL) {
        LLVMBuildStore(out->builder, emit_int32(out, 0), function->has_failed);
    }
    emit_stages(out, kernel->stages.items, kernel->stages.count);
    end_loop(out, &tiles, 1);
    emit_cancel_exit(out);
    if (function->streams) {
        // Streaming stores are not ordered with the hand-off to other threads.
        emit_intrinsic(out, "llvm.x86.sse.sfence", (value_list){0}, (value_list){0});
    }
    LLVMBuildRetVoid(out->builder);
    end_function(out);
}

emitted_kernel write_kernel(const emitter *out, LLVMModuleRef module, const loop_kernel *kernel) {
    emitter writer = *out;
    writer.context = ir_scratch(out->context);
    writer.module = module;
    emit_function function;
    write_function(&writer, &function, kernel);
    size_t count = function.arguments.count;
    return (emitted_kernel){
        kernel, function.value, count,
        ir_copy(out->context, function.arguments.items, count * sizeof(kernel_argument))};
}
