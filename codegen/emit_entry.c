// The entry point. Its steps are shared out among parts, since LLVM's time grows faster than a
// function's size. The parts keep symbols and addresses in one frame, and return 0 to end the run.
#include <stddef.h>

#include "codegen/emitter.h"
#include "runtime/abi.h"

enum {
    STEPS_PER_PART = 64,
    // A larger frame is a temporary, so that no program needs a large stack.
    MOST_FRAME_WORDS_ON_STACK = 512
};

// The parameters of a part, after the run.
enum {
    INPUTS = 1,
    FRAME
};

typedef enum slot_kind {
    SYMBOL_SLOT,
    OUTPUT_SLOT,
    WEIGHTS_SLOT,
    SWAPPED_SLOT, // where a buffer is at present
    BLOCK_SLOT    // an rt_block, which starts with its address
} slot_kind;

typedef struct slot_key {
    size_t kind;
    size_t number;
} slot_key;

static LLVMValueRef frame_slot(emitter *out, slot_kind kind, size_t number) {
    slot_key key = {kind, number};
    LLVMValueRef index = ir_map_get(&out->frame_slots, &key, sizeof(key));
    if (index == NULL) {
        index = emit_integer(out, (int64_t)out->frame_words);
        out->frame_words += kind == BLOCK_SLOT ? sizeof(rt_block) / sizeof(int64_t) : 1;
        ir_map_put(out->context, &out->frame_slots, &key, sizeof(key), index);
    }
    return emit_offset(out, LLVMGetParam(out->function->value, FRAME), out->int64, index);
}

static LLVMValueRef load_symbol(emitter *out, const ir_size *symbol) {
    return LLVMBuildLoad2(out->builder, out->int64, frame_slot(out, SYMBOL_SLOT, symbol->id), "");
}

void store_in_frame(emitter *out, const ir_size *size, LLVMValueRef value) {
    LLVMBuildStore(out->builder, value, frame_slot(out, SYMBOL_SLOT, size->id));
}

static void define_symbol(emitter *out, const ir_size *symbol, LLVMValueRef value) {
    store_in_frame(out, symbol, value);
    bind_size(out, symbol, value);
}

static LLVMValueRef add_bytes(const emitter *out, LLVMValueRef pointer, LLVMValueRef bytes) {
    return emit_offset(out, pointer, LLVMInt8TypeInContext(out->llvm), bytes);
}

static LLVMValueRef load_from_input(const emitter *out, LLVMTypeRef type, size_t port,
                                    size_t offset) {
    LLVMValueRef bytes = emit_integer(out, (int64_t)((port * sizeof(wf_array)) + offset));
    LLVMValueRef address = add_bytes(out, LLVMGetParam(out->function->value, INPUTS), bytes);
    return LLVMBuildLoad2(out->builder, type, address, "");
}

static LLVMValueRef placed_address(emitter *out, const loop_buffer *buffer) {
    if (buffer->kind == LOOP_BUFFER_INPUT) {
        return load_from_input(out, out->pointer, buffer->place, offsetof(wf_array, data));
    }
    static const slot_kind slots[] = {[LOOP_BUFFER_OUTPUT] = OUTPUT_SLOT,
                                      [LOOP_BUFFER_WEIGHTS] = WEIGHTS_SLOT,
                                      [LOOP_BUFFER_TEMPORARY] = BLOCK_SLOT};
    LLVMValueRef slot = frame_slot(out, slots[buffer->kind], buffer->place);
    LLVMValueRef base = LLVMBuildLoad2(out->builder, out->pointer, slot, "");
    return buffer->offset == NULL ? base : add_bytes(out, base, emit_size(out, buffer->offset));
}

static LLVMValueRef swapped_slot(emitter *out, const loop_buffer *buffer) {
    return frame_slot(out, SWAPPED_SLOT, (uintptr_t)buffer);
}

static LLVMValueRef buffer_address(emitter *out, const loop_buffer *buffer) {
    return buffer->is_swapped
               ? LLVMBuildLoad2(out->builder, out->pointer, swapped_slot(out, buffer), "")
               : placed_address(out, buffer);
}

static void emit_swap(emitter *out, const loop_step *step) {
    LLVMValueRef first = buffer_address(out, step->buffer);
    LLVMBuildStore(out->builder, buffer_address(out, step->other), swapped_slot(out, step->buffer));
    LLVMBuildStore(out->builder, first, swapped_slot(out, step->other));
}

// Without a site, the runtime has already recorded the failure.
static void stop_if(const emitter *out, LLVMValueRef condition, const loop_site *site,
                    const LLVMValueRef *values) {
    LLVMBasicBlockRef after = begin_cold_path(out, condition);
    if (site != NULL) {
        emit_runtime_call(out, "wf_rt_fail",
                          VALUES(out->function->run, emit_integer(out, (int64_t)site->index),
                                 emit_integer(out, 0), emit_array(out, values, site->value_count)));
    }
    LLVMBuildRet(out->builder, emit_integer(out, 0));
    move_to(out, after);
}

void stop_on_overflow(const emitter *out) {
    emit_function *function = out->function;
    if (function->overflowed != NULL && function->on_overflow != NULL) {
        LLVMBasicBlockRef after = begin_cold_path(out, function->overflowed);
        LLVMBuildBr(out->builder, function->on_overflow);
        move_to(out, after);
    } else if (function->overflowed != NULL) {
        stop_if(out, function->overflowed, out->program->overflow_site, NULL);
    }
    function->overflowed = NULL;
}

static void emit_condition(emitter *out, const loop_step *step) {
    const ir_condition *condition = step->condition;
    LLVMValueRef left = emit_size(out, condition->left);
    LLVMValueRef right = emit_size(out, condition->right);
    const LLVMValueRef *values = emit_sizes(out, step->site->values, step->site->value_count);
    stop_on_overflow(out);
    LLVMValueRef fails = LLVMBuildICmp(
        out->builder, condition->relation == IR_RELATION_AT_MOST ? LLVMIntSGT : LLVMIntNE, left,
        right, "");
    if (condition->relation == IR_RELATION_BROADCASTS) {
        fails = LLVMBuildAnd(out->builder, fails, emit_compare(out, LLVMIntNE, left, 1), "");
    }
    stop_if(out, fails, step->site, values);
}

static void call_or_stop(const emitter *out, const char *name, value_list arguments,
                         LLVMValueRef slot) {
    stop_on_overflow(out);
    LLVMValueRef result = emit_runtime_call(out, name, arguments);
    stop_if(out, LLVMBuildIsNull(out->builder, result, ""), NULL, NULL);
    if (slot != NULL) {
        LLVMBuildStore(out->builder, result, slot);
    }
}

static void emit_output(emitter *out, size_t port) {
    const ir_shape *shape = &out->program->outputs.items[port].node->shape;
    size_t rank = (size_t)shape->rank;
    LLVMValueRef sizes = emit_array(out, emit_sizes(out, shape->sizes, rank), rank);
    call_or_stop(out, "wf_rt_output",
                 VALUES(out->function->run, emit_integer(out, (int64_t)port), sizes),
                 frame_slot(out, OUTPUT_SLOT, port));
}

// The tiles, the cycles of each, and the bytes of scratch.
static const LLVMValueRef *emit_launch_sizes(emitter *out, const loop_kernel *kernel) {
    const ir_size *sizes[] = {loop_range_of(kernel->tile).end, kernel->tile_cycles,
                              kernel->scratch_bytes};
    return emit_sizes(out, sizes, IR_COUNT(sizes));
}

static void emit_launch(emitter *out, const loop_kernel *kernel) {
    const emitted_kernel *callee = emit_kernel(out, kernel);
    LLVMValueRef *arguments = IR_NEW_ARRAY(out->context, LLVMValueRef, callee->argument_count);
    for (size_t i = 0; i < callee->argument_count; i++) {
        const kernel_argument *argument = &callee->arguments[i];
        arguments[i] = argument->size != NULL
                           ? emit_size(out, argument->size)
                           : buffer_address(out, loop_kernel_buffer(kernel, argument->buffer));
    }
    LLVMValueRef array = emit_array(out, arguments, callee->argument_count);
    const LLVMValueRef *values = emit_launch_sizes(out, kernel);
    call_or_stop(
        out, "wf_rt_launch",
        VALUES(out->function->run, callee->function, array, values[0], values[1], values[2]), NULL);
}

// Once the updates have begun nothing may fail, so the sizes that their launches take are computed
// here first, where one that overflows leaves every variable as it was.
static void emit_commit(emitter *out, const loop_step *step) {
    const loop_step *end = out->program->steps.items + out->program->steps.count;
    for (const loop_step *launch = step + 1; launch < end; launch++) {
        const emitted_kernel *callee = emit_kernel(out, launch->kernel);
        for (size_t i = 0; i < callee->argument_count; i++) {
            if (callee->arguments[i].size != NULL) {
                emit_size(out, callee->arguments[i].size);
            }
        }
        emit_launch_sizes(out, launch->kernel);
    }
    LLVMValueRef bytes = emit_size(out, step->size);
    call_or_stop(out, "wf_rt_commit", VALUES(out->function->run, bytes), NULL);
}

static void emit_routine(emitter *out, const loop_step *step) {
    LLVMValueRef arrays = emit_rows(out, step->routine, step->arrays, buffer_address);
    call_or_stop(out, routine_symbol(out, step->routine), VALUES(out->function->run, arrays), NULL);
}

// A block that the runtime manages, and that must therefore start zeroed.
static LLVMValueRef managed_block(emitter *out, size_t number) {
    out->has_blocks = true;
    return frame_slot(out, BLOCK_SLOT, number);
}

static void emit_read(emitter *out, const loop_step *step) {
    LLVMValueRef source = emit_runtime_call(
        out, "wf_rt_size_source", VALUES(out->function->run, buffer_address(out, step->buffer)));
    LLVMValueRef value =
        LLVMBuildLoad2(out->builder, memory_type(out, step->buffer->dtype, 1), source, "");
    define_symbol(out, step->size, LLVMBuildSExtOrBitCast(out->builder, value, out->int64, ""));
}

static void emit_measure(emitter *out, const loop_step *step) {
    LLVMValueRef field = add_bytes(out, managed_block(out, step->buffer->place),
                                   emit_integer(out, offsetof(rt_block, bytes)));
    LLVMValueRef bytes = LLVMBuildLoad2(out->builder, out->int64, field, "");
    LLVMValueRef width = emit_integer(out, (int64_t)wf_dtype_size(step->buffer->dtype));
    define_symbol(out, step->size, LLVMBuildUDiv(out->builder, bytes, width, ""));
}

static void emit_copy(emitter *out, const loop_step *step) {
    LLVMValueRef data =
        step->buffer == NULL ? LLVMConstNull(out->pointer) : buffer_address(out, step->buffer);
    LLVMValueRef bytes = emit_size(out, step->size);
    call_or_stop(out, "wf_rt_copy",
                 VALUES(out->function->run, managed_block(out, step->place), data, bytes,
                        emit_integer(out, step->kind == LOOP_STEP_APPEND)),
                 NULL);
}

static void call_callback(emitter *out, const loop_step *step) {
    LLVMValueRef *blocks = IR_NEW_ARRAY(out->context, LLVMValueRef, step->callback->size_count);
    for (size_t i = 0; i < step->callback->size_count; i++) {
        blocks[i] = managed_block(out, step->place + i);
    }
    LLVMValueRef call = emit_callback(out, step, blocks, buffer_address);
    call_or_stop(out, "wf_rt_callback", VALUES(out->function->run, call), NULL);
}

typedef IR_ARRAY(LLVMValueRef) part_list;

static part_list emit_parts(emitter *out, const loop_step *steps, size_t count);

// `loop` is the one whose body they are, or NULL.
static void call_parts(const emitter *out, const part_list *parts, LLVMValueRef frame,
                       const open_loop *loop) {
    const emit_function *caller = out->function;
    for (size_t i = 0; i < parts->count; i++) {
        LLVMValueRef goes_on = emit_call(
            out, parts->items[i], VALUES(caller->run, LLVMGetParam(caller->value, INPUTS), frame));
        LLVMValueRef has_failed = LLVMBuildIsNull(out->builder, goes_on, "");
        if (loop == NULL) {
            stop_if(out, has_failed, NULL, NULL);
            continue;
        }
        LLVMBasicBlockRef after = begin_cold_path(out, has_failed);
        call_or_stop(out, "wf_rt_skips_body", VALUES(caller->run), NULL);
        LLVMBuildBr(out->builder, loop->after);
        move_to(out, after);
    }
}

// The body's steps follow this one.
static void emit_repeat(emitter *out, const loop_step *step) {
    const loop_repeat *repeat = step->repeat;
    emit_function *part = out->function;
    LLVMBasicBlockRef here = current_block(out);
    part_list body = emit_parts(out, step + 1, repeat->length);
    out->function = part;
    move_to(out, here);

    LLVMValueRef go = emit_element_address(out, repeat->go, repeat->go_start, buffer_address);
    LLVMValueRef count = emit_size(out, repeat->go_count);
    LLVMValueRef limit = emit_size(out, repeat->limit);
    stop_on_overflow(out);
    open_loop loop =
        begin_loop(out, repeat->iteration, emit_integer(out, 0), emit_integer(out, INT64_MAX));
    define_symbol(out, repeat->iteration, loop.index);
    LLVMValueRef runs =
        emit_runtime_call(out, "wf_rt_iterates", VALUES(part->run, go, count, loop.index, limit));
    stop_if(out, emit_compare(out, LLVMIntSLT, runs, 0), NULL, NULL);
    leave_loop_if(out, &loop, LLVMBuildIsNull(out->builder, runs, ""));
    call_parts(out, &body, LLVMGetParam(part->value, FRAME), &loop);
    end_loop(out, &loop, 1);
}

static void emit_step(emitter *out, const loop_step *step) {
    switch (step->kind) {
    case LOOP_STEP_BIND: {
        size_t offset = offsetof(wf_array, shape.sizes) + ((size_t)step->axis * sizeof(int64_t));
        define_symbol(out, step->size, load_from_input(out, out->int64, step->place, offset));
        break;
    }
    case LOOP_STEP_READ:
        emit_read(out, step);
        break;
    case LOOP_STEP_CHECK:
        emit_condition(out, step);
        break;
    case LOOP_STEP_OUTPUT:
        emit_output(out, step->place);
        break;
    case LOOP_STEP_SEGMENT: {
        LLVMValueRef bytes = emit_size(out, step->size);
        call_or_stop(out, "wf_rt_temporary", VALUES(out->function->run, bytes),
                     frame_slot(out, BLOCK_SLOT, step->place));
        break;
    }
    case LOOP_STEP_RESIZE: {
        LLVMValueRef bytes = emit_size(out, step->size);
        call_or_stop(out, "wf_rt_resize",
                     VALUES(out->function->run, managed_block(out, step->place), bytes), NULL);
        break;
    }
    case LOOP_STEP_MEASURE:
        emit_measure(out, step);
        break;
    case LOOP_STEP_COPY:
    case LOOP_STEP_APPEND:
        emit_copy(out, step);
        break;
    case LOOP_STEP_PLACE: {
        LLVMValueRef address = placed_address(out, step->buffer);
        stop_on_overflow(out);
        LLVMBuildStore(out->builder, address, swapped_slot(out, step->buffer));
        break;
    }
    case LOOP_STEP_SWAP:
        emit_swap(out, step);
        break;
    case LOOP_STEP_COMMIT:
        emit_commit(out, step);
        break;
    case LOOP_STEP_REPEAT:
        emit_repeat(out, step);
        break;
    case LOOP_STEP_CALLBACK:
        call_callback(out, step);
        break;
    case LOOP_STEP_CALL:
        emit_routine(out, step);
        break;
    case LOOP_STEP_LAUNCH:
        emit_launch(out, step->kernel);
        break;
    }
}

static part_list emit_parts(emitter *out, const loop_step *steps, size_t count) {
    part_list parts = {0};
    kept_sums kept = {0};
    for (size_t next = 0; next < count;) {
        emit_function part = {.load_symbol = load_symbol, .checks_overflow = true, .kept = &kept};
        begin_function(out, &part, "steps", "ippp");
        part.keeping_scope = part.scope;
        for (int taken = 0; next < count && taken < STEPS_PER_PART; taken++) {
            emit_measured(out, &steps[next], emit_step);
            next += 1 + (steps[next].repeat == NULL ? 0 : steps[next].repeat->length);
        }
        LLVMBuildRet(out->builder, emit_integer(out, 1));
        end_function(out);
        IR_PUSH(out->context, &parts, part.value);
    }
    return parts;
}

LLVMValueRef emit_entry(emitter *out) {
    out->frame_slots = (ir_map){0};
    out->frame_words = 0;
    out->has_blocks = false;
    part_list parts = emit_parts(out, out->program->steps.items, out->program->steps.count);
    emit_function entry = {0};
    begin_function(out, &entry, "entry", "ipp");
    LLVMValueRef bytes = emit_integer(out, (int64_t)(out->frame_words * sizeof(int64_t)));
    LLVMValueRef frame = NULL;
    if (out->frame_words <= MOST_FRAME_WORDS_ON_STACK) {
        frame = emit_stack_slot(out, LLVMArrayType2(out->int64, out->frame_words));
    } else {
        frame = emit_runtime_call(out, "wf_rt_frame", VALUES(entry.run, bytes));
        stop_if(out, LLVMBuildIsNull(out->builder, frame, ""), NULL, NULL);
    }
    if (out->has_blocks) {
        LLVMBuildMemSet(out->builder, frame, LLVMConstNull(memory_type(out, WF_UINT8, 1)), bytes,
                        sizeof(int64_t));
    }
    LLVMValueRef weights_index =
        ir_map_get(&out->frame_slots, &(slot_key){WEIGHTS_SLOT}, sizeof(slot_key));
    if (weights_index != NULL) {
        LLVMBuildStore(out->builder, emit_runtime_call(out, "wf_rt_weights", VALUES(entry.run)),
                       emit_offset(out, frame, out->int64, weights_index));
    }
    call_parts(out, &parts, frame, NULL);
    LLVMBuildRet(out->builder, emit_integer(out, 1));
    end_function(out);
    return entry.value;
}
