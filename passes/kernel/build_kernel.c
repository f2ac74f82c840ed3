#include "passes/kernel/build_kernel.h"

#include "passes/fusion/fusion.h"
#include "passes/kernel/kernel_builder.h"

static void add_stage(const kernel_builder *state, const kernel_stage *stage, const tile *cut,
                      loop_kernel *kernel) {
    ir_context *context = state->context;
    IR_ARRAY(loop_range) ranges = {0};
    IR_ARRAY(loop_range) left_over = {0};
    for (size_t i = 0; i < stage->body.axes.count; i++) {
        const ir_size *axis = stage->body.axes.items[i];
        loop_range range = i < state->axis_count ? cut->ranges[i] : loop_range_of(axis);
        if (axis == stage->groups.variable) {
            const ir_size *size = ir_size_constant(context, group_size(stage));
            const ir_size *end = ir_size_floor_divide(range.end, size);
            IR_PUSH(context, &ranges,
                    (loop_range){ir_size_floor_divide(range.start, size), end, 1});
            IR_PUSH(context, &ranges, loop_range_of(stage->groups.inner));
            // Only the last tile has any left over.
            range = (loop_range){ir_size_constant(context, 0), ir_size_modulo(range.end, size), 1};
        } else {
            IR_PUSH(context, &ranges, range);
        }
        IR_PUSH(context, &left_over, range);
    }
    const loop_schedule *schedule = &stage->chosen.schedule;
    loop_nest nest = apply_schedule(schedule, &stage->scheduled, ranges.items);
    nest = prefetch_rows(schedule, stream_stores(schedule, nest));
    nest = prefetch_panels(schedule, nest, cut->variable);
    IR_PUSH(context, &kernel->stages, (loop_stage){nest});
    if (stage->groups.variable != NULL) {
        nest = apply_schedule(&stage->left_over_schedule, &stage->left_over, left_over.items);
        IR_PUSH(context, &kernel->stages, (loop_stage){nest});
    }
}

const loop_kernel *build_kernel(lowering *shared, const fusion_kernel *fused, bool optimize) {
    ir_context *context = shared->program->context;
    kernel_builder state = {shared,
                            context,
                            fused,
                            {context, shared->program->target, 1},
                            IR_NEW_ARRAY(context, kernel_stage, fused->stages.count),
                            fused->stages.count};
    lower_stages(&state);
    remove_divisions(&state);
    for (size_t s = 0; s < state.stage_count; s++) {
        kernel_stage *stage = &state.stages[s];
        stage->scheduled = stage->body;
        if (stage->call != NULL) {
            stage->chosen = price_call(&state, stage);
        } else if (optimize) {
            group_long_axis(&state, stage);
            stage->chosen = choose_schedule(&state.plain, &stage->scheduled);
        } else {
            stage->chosen = price_schedule(&state.plain, &stage->body);
        }
        bool leaves_many = stage->groups.variable != NULL && group_size(stage) > FUSION_SHORT_AXIS;
        stage->left_over_schedule =
            leaves_many ? choose_schedule(&state.plain, &stage->left_over).schedule : state.plain;
        state.time += stage->chosen.time;
    }
    tile cut = cut_tiles(&state);
    loop_kernel *kernel = IR_NEW(context, loop_kernel);
    *kernel = (loop_kernel){ir_format(context, "kernel%zu", fused->id), cut.variable,
                            estimate_tile_cycles(&state, &cut), place_scratch(&state, &cut)};
    for (size_t s = 0; s < state.stage_count; s++) {
        const kernel_stage *stage = &state.stages[s];
        (stage->call != NULL ? add_call : add_stage)(&state, stage, &cut, kernel);
    }
    return kernel;
}
