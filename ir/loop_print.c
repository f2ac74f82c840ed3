// The text of a lowered program, for people to read. Nothing parses it.
#include <inttypes.h>

#include "ir/loop_program.h"
#include "ir/print.h"

static const char *spelled(const ir_size *size) {
    return ir_spell_size(size->context, size);
}

static void print_constant(ir_text *text, const loop_instruction *constant) {
    if (ir_dtype_is(constant->dtype, IR_FLOAT)) {
        ir_write(text, "%.9g", ir_bits_to_double(constant->dtype, constant->bits));
    } else {
        ir_write(text, "%" PRId64, ir_bits_to_integer(constant->dtype, constant->bits));
    }
}

// A constant, or a splat of one, is shown where it is used.
static const loop_value *as_literal(const loop_value *value) {
    const loop_value *scalar = value->is.op == LOOP_SPLAT ? value->is.operands[0] : value;
    return scalar->is.op == LOOP_CONSTANT ? scalar : NULL;
}

static void print_operand(ir_text *text, const char *before, const loop_value *value) {
    if (value == NULL) {
        return;
    }
    ir_write(text, "%s", before);
    if (as_literal(value) != NULL) {
        print_constant(text, &as_literal(value)->is);
    } else {
        ir_write(text, "%%%zu", value->id);
    }
}

static void print_access(ir_text *text, const loop_kernel *kernel, const loop_instruction *access) {
    ir_write(text, " %s[%s]", loop_kernel_buffer(kernel, access->buffer)->name,
             spelled(access->index));
    if (access->stride != NULL && !ir_size_is(access->stride, 1)) {
        ir_write(text, " stride %s", spelled(access->stride));
    }
    print_operand(text, access->op == LOOP_STORE ? " <- " : " instead ", access->operands[0]);
    print_operand(text, " offsets ", access->operands[LOOP_OFFSETS]);
    print_operand(text, " mask ", access->operands[LOOP_MASK]);
    ir_write(text, "%s", access->streams ? " streaming" : "");
}

static void print_arguments(ir_text *text, const loop_instruction *instruction) {
    if (instruction->function != NULL) {
        ir_write(text, " %s", instruction->function);
    }
    if (instruction->index != NULL) {
        ir_write(text, " %s", spelled(instruction->index));
    }
    for (int i = 0; i < LOOP_MAX_OPERANDS; i++) {
        print_operand(text, " ", instruction->operands[i]);
    }
    for (int lane = 0; instruction->picks != NULL && lane < instruction->lanes; lane++) {
        ir_write(text, "%s%d", lane == 0 ? " picks " : ",", instruction->picks[lane]);
    }
}

static void print_block(ir_text *text, const loop_kernel *kernel, const loop_block *block,
                        int indent);

static void print_loop(ir_text *text, const loop_kernel *kernel, const loop_for *loop, int indent) {
    if (loop->kind == LOOP_LET) {
        ir_write(text, "%*slet %s", indent, "", spelled(loop->variable));
        print_operand(text, " = ", loop->operand);
    } else {
        ir_write(text, "%*s%s %s from %s to %s", indent, "", loop->is_tail ? "tail" : "for",
                 spelled(loop->variable), spelled(loop->range.start), spelled(loop->range.end));
    }
    if (loop->range.step != 1) {
        ir_write(text, " step %" PRId64, loop->range.step);
    }
    ir_write(text, "\n");
    print_block(text, kernel, loop->body, indent + 2);
    for (size_t i = 0; i < loop->carries.count; i++) {
        const loop_carry *carry = &loop->carries.items[i];
        for (int part = 0; part < ir_combiners[carry->combiner].parts; part++) {
            ir_write(text, "%*s%%%zu = %s", indent, "", carry->result[part]->id,
                     ir_combiners[carry->combiner].name);
            print_operand(text, " carrying ", carry->carried[part]);
            print_operand(text, " from ", carry->initial[part]);
            print_operand(text, " next ", carry->next[part]);
            ir_write(text, "\n");
        }
    }
}

static void print_value(ir_text *text, const loop_kernel *kernel, const loop_value *value,
                        int indent) {
    const loop_instruction *instruction = &value->is;
    ir_write(text, "%*s", indent, "");
    if (!loop_is_effect(value)) {
        ir_write(text, "%%%zu = ", value->id);
    }
    ir_write(text, "%s %s", loop_ops[instruction->op].name, wf_dtype_name(instruction->dtype));
    if (instruction->lanes > 1) {
        ir_write(text, "x%d", instruction->lanes);
    }
    if (instruction->buffer != NULL) {
        print_access(text, kernel, instruction);
    } else {
        print_arguments(text, instruction);
    }
    ir_write(text, "\n");
}

static void print_block(ir_text *text, const loop_kernel *kernel, const loop_block *block,
                        int indent) {
    for (size_t i = 0; i < block->values.count; i++) {
        const loop_value *value = block->values.items[i];
        if (value->is.op == LOOP_FOR) {
            print_loop(text, kernel, value->is.loop, indent);
        } else if (as_literal(value) == NULL) {
            print_value(text, kernel, value, indent);
        }
    }
}

static void print_call(ir_text *text, ir_routine routine, const loop_rows *arrays) {
    int result = ir_routine_operand_count(routine);
    ir_write(text, "%s = %s(", arrays[result].buffer->name, ir_routines[routine].name);
    for (int i = 0; i < result; i++) {
        const loop_buffer *buffer = arrays[i].buffer;
        ir_write(text, "%s%s", i == 0 ? "" : ", ", buffer == NULL ? "[]" : buffer->name);
    }
    ir_write(text, ")\n");
}

static void print_repeat(ir_text *text, const loop_repeat *repeat, const char *parts) {
    ir_write(text, "repeat the next %zu %s for %s", repeat->length, parts,
             spelled(repeat->iteration));
    if (!ir_size_is(repeat->limit, INT64_MAX)) {
        ir_write(text, " below %s", spelled(repeat->limit));
    }
    if (repeat->go != NULL) {
        ir_write(text, " while any of %s", repeat->go->name);
    }
    ir_write(text, "\n");
}

static void print_kernel(ir_text *text, const loop_kernel *kernel) {
    ir_write(text, "%s: parallel %s from 0 to %s, with %s bytes of scratch\n", kernel->name,
             spelled(kernel->tile), spelled(loop_range_of(kernel->tile).end),
             spelled(kernel->scratch_bytes));
    for (size_t i = 0; i < kernel->stages.count; i++) {
        ir_write(text, "  stage %zu\n", i);
        const loop_stage *stage = &kernel->stages.items[i];
        if (stage->repeat != NULL) {
            ir_write(text, "    ");
            print_repeat(text, stage->repeat, "stages");
        } else if (stage->arrays != NULL) {
            ir_write(text, "    ");
            print_call(text, stage->routine, stage->arrays);
        } else {
            print_block(text, kernel, stage->nest.block, 4);
        }
    }
}

static void print_segment(ir_text *text, const loop_program *program, const loop_step *step) {
    ir_write(text, "allocate %s bytes\n", spelled(step->size));
    for (size_t i = 0; i < program->temporaries.count; i++) {
        const loop_buffer *buffer = program->temporaries.items[i];
        if (buffer->place == step->place) {
            ir_write(text, "  %s at %s\n", buffer->name, spelled(buffer->offset));
        }
    }
}

static void print_step(ir_text *text, const loop_program *program, const loop_step *step) {
    static const char *const relations[] = {
        [IR_RELATION_EQUAL] = "==",
        [IR_RELATION_AT_MOST] = "<=",
        [IR_RELATION_BROADCASTS] = "broadcasts to",
    };
    switch (step->kind) {
    case LOOP_STEP_BIND:
        ir_write(text, "%s = size %d of input%zu\n", spelled(step->size), step->axis, step->place);
        break;
    case LOOP_STEP_READ:
        ir_write(text, "%s = %s[0]\n", spelled(step->size), step->buffer->name);
        break;
    case LOOP_STEP_CHECK:
        ir_write(text, "check %s %s %s\n", spelled(step->condition->left),
                 relations[step->condition->relation], spelled(step->condition->right));
        break;
    case LOOP_STEP_OUTPUT: {
        const ir_node *node = program->outputs.items[step->place].node;
        ir_write(text, "allocate output%zu ", step->place);
        ir_print_type(text, node->dtype, &node->shape);
        ir_write(text, "\n");
        break;
    }
    case LOOP_STEP_MEASURE:
        ir_write(text, "%s = length of block%zu\n", spelled(step->size), step->buffer->place);
        break;
    case LOOP_STEP_COPY:
    case LOOP_STEP_APPEND:
        ir_write(text, "block%zu %s %s\n", step->place, step->kind == LOOP_STEP_COPY ? "=" : "+=",
                 step->buffer == NULL ? "[]" : step->buffer->name);
        break;
    case LOOP_STEP_PLACE:
        ir_write(text, "place %s\n", step->buffer->name);
        break;
    case LOOP_STEP_SWAP:
        ir_write(text, "swap %s and %s\n", step->buffer->name, step->other->name);
        break;
    case LOOP_STEP_COMMIT:
        ir_write(text, "commit\n");
        break;
    case LOOP_STEP_REPEAT:
        print_repeat(text, step->repeat, "steps");
        break;
    case LOOP_STEP_CALLBACK:
        ir_write(text, "block%zu... = callback ", step->place);
        ir_print_string(text, step->callback->text);
        ir_write(text, "\n");
        break;
    case LOOP_STEP_RESIZE:
    case LOOP_STEP_SEGMENT:
        print_segment(text, program, step);
        break;
    case LOOP_STEP_CALL:
        print_call(text, step->routine, step->arrays);
        break;
    case LOOP_STEP_LAUNCH:
        print_kernel(text, step->kernel);
        break;
    }
}

void loop_print_program(ir_text *text, const loop_program *program) {
    for (size_t i = 0; i < program->steps.count; i++) {
        print_step(text, program, &program->steps.items[i]);
    }
}
