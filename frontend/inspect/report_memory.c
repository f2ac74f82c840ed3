// The report's memory plan.
#include "frontend/inspect/report.h"
#include "ir/print.h"

typedef IR_ARRAY(const fusion_home *) home_list;

static const loop_buffer *buffer_of(const reporter *out, const fusion_home *home) {
    return out->program->notes->buffers[home->id];
}

// The term's x, if it is a multiple of x rounded up to LOOP_ALIGNMENT. Otherwise NULL.
static const ir_size *padded_size(const ir_term *term) {
    const ir_atom *atom = term->factor_count == 1 ? term->factors[0] : NULL;
    bool is_padded = atom != NULL && atom->kind == IR_ATOM_FLOOR_DIVIDE &&
                     ir_size_is(atom->right, LOOP_ALIGNMENT) &&
                     term->coefficient % LOOP_ALIGNMENT == 0 &&
                     ir_size_constant_part(atom->left) == LOOP_ALIGNMENT - 1;
    return is_padded ? ir_size_offset(atom->left, 1 - LOOP_ALIGNMENT) : NULL;
}

// The padding of symbolic sizes would make a sum of them unreadable.
static const ir_size *without_padding(const ir_size *bytes) {
    const ir_size *result = bytes;
    for (size_t i = 0; i < bytes->term_count; i++) {
        const ir_term *term = &bytes->terms[i];
        const ir_size *plain = padded_size(term);
        if (plain != NULL) {
            result =
                ir_size_subtract(result, ir_size_scale(term->factors[0]->size, term->coefficient));
            result = ir_size_add(result, ir_size_scale(plain, term->coefficient / LOOP_ALIGNMENT));
        }
    }
    return result;
}

static const char *about(const ir_size *bytes) {
    return without_padding(bytes) == bytes ? "" : "about ";
}

static const char *rough_bytes_words(ir_context *context, const ir_size *bytes) {
    return ir_format(context, "%s%s", about(bytes), bytes_words(context, without_padding(bytes)));
}

const char *bounded_bytes_words(ir_context *context, const ir_size *bytes) {
    // A bound beyond any cache only says that a size fits its integer type.
    const int64_t largest_useful = (int64_t)1 << 26;
    if (ir_size_is_constant(bytes, NULL) || bytes->range.high > largest_useful) {
        return rough_bytes_words(context, bytes);
    }
    return ir_format(context, "at most %s",
                     bytes_words(context, ir_size_constant(context, bytes->range.high)));
}

static void report_placed(const reporter *out, const fusion_home *home, const char *life) {
    ir_context *context = out->context;
    const loop_buffer *buffer = buffer_of(out, home);
    report_line(out, ir_format(context, "%s: ", buffer->name),
                ir_format(context, "%s of %s, %s at %soffset %s%s",
                          value_type_words(out->reader, home->node),
                          operation_words(context, home->node),
                          bytes_words(context, loop_buffer_bytes(buffer)), about(buffer->offset),
                          ir_spell_size(context, without_padding(buffer->offset)), life));
}

static void report_weights(const reporter *out) {
    const fusion_plan *plan = out->reader->plan;
    home_list weights = {0};
    const ir_size *total = ir_size_constant(out->program->context, 0);
    for (size_t id = 0; id < plan->homes.count; id++) {
        const fusion_home *home = plan->homes.items[id];
        if (home->place == FUSION_CONSTANT && buffer_of(out, home)->offset != NULL) {
            IR_PUSH(out->context, &weights, home);
            const loop_buffer *buffer = buffer_of(out, home);
            total = ir_size_maximum(
                total, ir_size_add(buffer->offset, loop_align(loop_buffer_bytes(buffer))));
        }
    }
    report_line(out, "weights: ", weights.count == 0 ? "none" : bytes_words(out->context, total));
    reporter inner = indented(out);
    for (size_t i = 0; i < weights.count; i++) {
        report_placed(&inner, weights.items[i], "");
    }
}

static void report_ports(const reporter *out, const char *label, const loop_port *ports,
                         size_t count) {
    const ir_size *total = ir_size_constant(out->program->context, 0);
    for (size_t i = 0; i < count; i++) {
        const ir_node *node = ports[i].node;
        const ir_size *elements = ir_shape_count(total->context, &node->shape);
        total = ir_size_add(total, ir_size_scale(elements, (int64_t)wf_dtype_size(node->dtype)));
    }
    if (count > 0) {
        report_line(out, label, bytes_words(out->context, total));
    }
}

static const char *life_words(ir_context *context, home_life life) {
    size_t first = life.first->number;
    if (life.last == NULL) {
        return ir_format(context, ", from kernel%zu on", first);
    }
    return life.last->next_number <= first + 1 ? ir_format(context, ", during kernel%zu", first)
                                               : ir_format(context, ", from kernel%zu to kernel%zu",
                                                           first, life.last->next_number - 1);
}

// By block, in the order in which their lives begin.
static ir_map gather_arena(const reporter *out) {
    const fusion_plan *plan = out->reader->plan;
    ir_map homes = {0};
    for (size_t id = 0; id < plan->homes.count; id++) {
        const loop_buffer *buffer = buffer_of(out, plan->homes.items[id]);
        ir_map_put(out->context, &homes, (const void *)&buffer, sizeof(buffer),
                   plan->homes.items[id]);
    }
    ir_map blocks = {0};
    for (size_t i = 0; i < out->program->temporaries.count; i++) {
        const loop_buffer *buffer = out->program->temporaries.items[i];
        home_list *list = ir_map_get(&blocks, &buffer->place, sizeof(buffer->place));
        if (list == NULL) {
            list = IR_NEW(out->context, home_list);
            ir_map_put(out->context, &blocks, &buffer->place, sizeof(buffer->place), list);
        }
        IR_PUSH(out->context, list, ir_map_get(&homes, (const void *)&buffer, sizeof(buffer)));
    }
    return blocks;
}

static void report_arena(const reporter *out) {
    const loop_program *program = out->program;
    IR_ARRAY(const loop_step *) segments = {0};
    const ir_size *total = ir_size_constant(program->context, 0);
    for (size_t i = 0; i < program->steps.count; i++) {
        const loop_step *step = &program->steps.items[i];
        if (step->kind == LOOP_STEP_SEGMENT || step->kind == LOOP_STEP_RESIZE) {
            IR_PUSH(out->context, &segments, step);
            total = ir_size_add(total, step->size);
        }
    }
    report_line(out,
                "arena: ", segments.count == 0 ? "none" : rough_bytes_words(out->context, total));
    ir_map blocks = gather_arena(out);
    for (size_t i = 0; i < segments.count; i++) {
        const loop_step *step = segments.items[i];
        reporter inner = indented(out);
        if (segments.count > 1) {
            report_line(
                &inner, ir_format(out->context, "segment %zu: ", i),
                ir_format(out->context, "%s%s", rough_bytes_words(out->context, step->size),
                          step->kind == LOOP_STEP_RESIZE ? ", which each iteration reuses" : ""));
            inner = indented(&inner);
        }
        const home_list *homes = ir_map_get(&blocks, &step->place, sizeof(step->place));
        for (size_t j = 0; j < homes->count; j++) {
            const fusion_home *home = homes->items[j];
            report_placed(&inner, home, life_words(out->context, program->notes->lives[home->id]));
        }
    }
}

static void report_blocks(const reporter *out) {
    const fusion_plan *plan = out->reader->plan;
    word_list blocks = {out->context};
    for (size_t id = 0; id < plan->homes.count; id++) {
        const fusion_home *home = plan->homes.items[id];
        if (home->place == FUSION_BLOCK && home->writers.count > 0) {
            add_word(&blocks, fusion_home_name(home));
        }
    }
    if (blocks.words.count > 0) {
        report_line(out, "sized while running: ", join_words(&blocks, false));
    }
}

// Kernels run one at a time, so a thread needs only the most that any of them does.
static void report_scratch(const reporter *out) {
    const ir_size *most = ir_size_constant(out->context, 0);
    for (size_t i = 0; i < out->reader->plan->kernel_count; i++) {
        const loop_kernel *kernel = out->program->notes->kernels[i].kernel;
        if (kernel != NULL) {
            most = ir_size_maximum(
                most, ir_size_rewrite(out->context, kernel->scratch_bytes, NULL, NULL));
        }
    }
    report_line(out, "scratch for each thread: ",
                ir_size_is(most, 0) ? "none" : bounded_bytes_words(out->context, most));
}

void report_memory(const reporter *out) {
    const loop_program *program = out->program;
    reporter inner = indented(out);
    report_line(out, "", "memory:");
    report_weights(&inner);
    report_ports(&inner, "variables: ", loop_variables(program), program->variable_count);
    report_ports(&inner, "outputs: ", program->outputs.items, program->outputs.count);
    report_arena(&inner);
    report_blocks(&inner);
    report_scratch(&inner);
}
