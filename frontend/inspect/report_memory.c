// The report's memory plan.
#include <string.h>

#include "frontend/inspect/report.h"
#include "ir/print.h"

typedef IR_ARRAY(const fusion_home *) home_list;

const char *bounded_bytes_words(ir_context *context, const ir_size *bytes) {
    // A bound beyond any cache only says that a size fits its integer type.
    const int64_t largest_useful = (int64_t)1 << 26;
    if (ir_size_is_constant(bytes, NULL) || bytes->range.high > largest_useful) {
        return bytes_words(context, bytes);
    }
    return ir_format(context, "at most %s",
                     bytes_words(context, ir_size_constant(context, bytes->range.high)));
}

static const loop_buffer *buffer_of(const reporter *out, const fusion_home *home) {
    return out->program->notes->buffers[home->id];
}

static const char *value_words(const reporter *out, const fusion_home *home) {
    return ir_format(out->context, "%s from %s", value_type_words(out->reader, home->node),
                     operation_words(out->context, home->node));
}

static void report_placed(const reporter *out, const fusion_home *home, const char *life) {
    const loop_buffer *buffer = buffer_of(out, home);
    report_line(out, ir_format(out->context, "%s: ", buffer->name),
                ir_format(out->context, "%s at offset %s%s, for %s",
                          bytes_words(out->context, loop_buffer_bytes(buffer)),
                          ir_spell_size(out->context, buffer->offset), life,
                          value_words(out, home)));
}

static void report_weights(const reporter *out) {
    const fusion_plan *plan = out->reader->plan;
    home_list weights = {0};
    const ir_size *total = ir_size_constant(out->program->context, 0);
    for (size_t id = 0; id < plan->homes.count; id++) {
        const fusion_home *home = plan->homes.items[id];
        if (home->place == FUSION_CONSTANT && buffer_of(out, home)->offset != NULL) {
            IR_PUSH(out->context, &weights, home);
            total = ir_size_add(total, loop_align(loop_buffer_bytes(buffer_of(out, home))));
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
    report_line(out, "arena: ", segments.count == 0 ? "none" : bytes_words(out->context, total));
    ir_map blocks = gather_arena(out);
    for (size_t i = 0; i < segments.count; i++) {
        const loop_step *step = segments.items[i];
        reporter inner = indented(out);
        if (segments.count > 1) {
            report_line(
                &inner, ir_format(out->context, "segment %zu: ", i),
                ir_format(out->context, "%s%s", bytes_words(out->context, step->size),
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
