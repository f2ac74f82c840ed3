#include "passes/kernel/build_kernel.h"

#include <math.h>

#include "ir/build.h"
#include "passes/fusion/fusion.h"
#include "passes/fusion/ragged_rows.h"
#include "passes/kernel/kernel_builder.h"
#include "passes/kernel_nodes.h"
#include "passes/loops/copy.h"

enum {
    // From one core's cache to another's.
    MOVED_BYTES_PER_CYCLE = 4,
    // Work on more than a core's cache holds is shared all the same.
    MOST_DISCOUNT = 8,
};

static void keep_stage(const loop_schedule *schedule, loop_nest nest, loop_kernel *kernel) {
    IR_PUSH(schedule->context->owner, &kernel->stages,
            (loop_stage){loop_keep(schedule->context, schedule->target, nest)});
}

static void add_stage(const kernel_builder *state, const kernel_stage *stage, const tile *cut,
                      loop_kernel *kernel) {
    ir_context *context = state->plain.context;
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
    loop_schedule schedule = stage->chosen.schedule;
    schedule.context = ir_scratch(context);
    loop_nest nest = apply_schedule(&schedule, &stage->scheduled, ranges.items);
    nest = prefetch_rows(&schedule, stream_stores(&schedule, nest));
    nest = strip_loops(&schedule, nest);
    nest = prefetch_panels(&schedule, nest, cut->variable);
    keep_stage(&schedule, nest, kernel);
    if (stage->groups.variable != NULL) {
        nest = apply_schedule(&stage->left_over_schedule, &stage->left_over, left_over.items);
        keep_stage(&schedule, nest, kernel);
    }
}

typedef IR_ARRAY(kernel_stage) stage_list;

// A loop's stages follow the one that stands for it.
static void list_stages(kernel_builder *state, const fusion_kernel *fused, double trips,
                        stage_list *list) {
    for (size_t s = 0; s < fused->stages.count; s++) {
        const fusion_stage *stage = fused->stages.items[s];
        const fusion_store *first = stage->stores.items[0];
        const fusion_scope *loop = first->body;
        size_t position = list->count;
        IR_PUSH(state->plain.context, list,
                (kernel_stage){stage, fusion_is_call(first) ? first : NULL, loop, .trips = trips});
        state->needs_adjacent_rows |= fusion_is_call(first);
        if (loop != NULL) {
            state->may_diverge |= loop->loop->shape.rank > 0;
            state->needs_adjacent_rows |= state->may_diverge;
            list_stages(state, loop->kernels.items[0], trips * fusion_usual_trips(loop), list);
            list->items[position].loop_end = list->count;
        }
    }
}

static void schedule_stage(kernel_builder *state, kernel_stage *stage, bool optimize) {
    stage->scheduled = stage->body;
    if (stage->loop != NULL) {
        stage->chosen.schedule = state->plain;
    } else if (stage->call != NULL) {
        stage->chosen = price_call(state, stage);
    } else if (optimize) {
        group_long_axis(state, stage);
        stage->chosen = choose_schedule(&state->plain, &stage->scheduled, stage->trips);
    } else {
        stage->chosen = price_schedule(&state->plain, &stage->body);
        stage->chosen.why_scalar = SCALAR_UNOPTIMIZED;
    }
    bool leaves_many = stage->groups.variable != NULL && group_size(stage) > FUSION_SHORT_AXIS;
    stage->left_over_schedule =
        leaves_many ? choose_schedule(&state->plain, &stage->left_over, stage->trips).schedule
                    : state->plain;
    stage->chosen.time *= stage->trips;
    state->time += stage->chosen.time;
}

static void add_stages(const kernel_builder *state, size_t first, size_t end, const tile *cut,
                       loop_kernel *kernel) {
    for (size_t s = first; s < end; s++) {
        const kernel_stage *stage = &state->stages[s];
        if (stage->loop == NULL) {
            (stage->call != NULL ? add_call : add_stage)(state, stage, cut, kernel);
            continue;
        }
        size_t position = kernel->stages.count;
        add_repeat(state, stage, cut, kernel);
        add_stages(state, s + 1, stage->loop_end, cut, kernel);
        kernel->stages.items[position].repeat->length = kernel->stages.count - position - 1;
        s = stage->loop_end - 1;
    }
}

// Splits that are ready before the kernel starts, for the rows along its first axis.
static const loop_buffer *find_splits(const kernel_builder *state) {
    for (size_t s = 0; s < state->stage_count && state->axis_count > 0; s++) {
        const ir_node *splits = state->stages[s].fused->stores.items[0]->splits;
        const fusion_home *home = splits == NULL ? NULL : state->shared->plan->home_of[splits->id];
        bool is_ready =
            home != NULL && home->place != FUSION_SCRATCH && home->place != FUSION_REGISTERS;
        for (size_t i = 0; is_ready && i < home->writers.count; i++) {
            const fusion_store *writer = fusion_store_in(
                home->writers.items[i], state->fused->stages.items[0]->stores.items[0]->scope);
            is_ready = writer == NULL || writer->stage->kernel != state->fused;
        }
        if (is_ready &&
            loop_range_of(state->stages[s].body.axes.items[0]).end == row_count(splits)) {
            return state->shared->buffers[home->id];
        }
    }
    return NULL;
}

// A scatter with no batch gives its threads columns, or has only one thread, whereas the writers of
// its initial values share rows. These are the bytes that would change caches between the two.
static double bytes_that_change_threads(const fusion_home *home) {
    double width = (double)wf_dtype_size(home->node->dtype);
    double bytes = 0;
    for (size_t i = 0; i < home->writers.count; i++) {
        const fusion_store *writer = home->writers.items[i];
        if (fusion_is_sequential(writer) && writer->value->op == IR_SCATTER &&
            ir_size_is(writer->writes.items[writer->writes.count - 1].rows, 1)) {
            double columns =
                ir_size_estimate(ir_shape_count(home->node->graph->context, &writer->domain));
            bytes += writer->elements * fmax(width, CACHE_LINE_BYTES / fmax(columns, 1));
        }
    }
    return fmin(bytes, width * ir_estimated_count(home->node));
}

// A tile's cycles, less its share of what moving the kernel's results between threads would cost.
static const ir_size *cycles_worth_sharing(const kernel_builder *state, const tile *cut) {
    double bytes = 0;
    for (size_t s = 0; s < state->stage_count; s++) {
        const fusion_home *home = state->stages[s].fused->stores.items[0]->home;
        bytes += home == NULL ? 0 : bytes_that_change_threads(home);
    }
    const ir_size *cycles = estimate_tile_cycles(state, cut);
    double total = ir_size_estimate(cycles) * ir_size_estimate(loop_range_of(cut->variable).end);
    double lost = bytes / MOVED_BYTES_PER_CYCLE / fmax(total, 1);
    int64_t divisor = (int64_t)(1 / fmax(1 - lost, 1.0 / MOST_DISCOUNT));
    return ir_size_floor_divide(cycles, ir_size_constant(state->context, divisor));
}

static loop_kernel *schedule_kernel(kernel_builder *state, bool optimize) {
    remove_divisions(state);
    for (size_t s = 0; s < state->stage_count; s++) {
        schedule_stage(state, &state->stages[s], optimize);
    }
    tile cut = cut_tiles(state);
    loop_kernel *kernel = IR_NEW(state->context, loop_kernel);
    *kernel = (loop_kernel){NULL, cut.variable, cycles_worth_sharing(state, &cut),
                            place_scratch(state, &cut), find_splits(state)};
    add_stages(state, 0, state->stage_count, &cut, kernel);
    note_kernel(state, &cut, kernel);
    return kernel;
}

const loop_kernel *build_kernel(lowering *shared, const fusion_kernel *fused, bool optimize) {
    ir_context *context = shared->program->context;
    kernel_builder state = {
        shared, context, fused, {ir_scratch(context), shared->program->target, 1}};
    stage_list stages = {0};
    list_stages(&state, fused, 1, &stages);
    state.stages = stages.items;
    state.stage_count = stages.count;
    lower_stages(&state);
    const kernel_key *key = key_of_kernel(&state);
    loop_kernel *kernel = key == NULL ? NULL : repeat_kernel(&state, key);
    if (kernel == NULL) {
        kernel = schedule_kernel(&state, optimize);
    }
    if (key != NULL && kernel->original == NULL) {
        remember_kernel(&state, key, kernel);
    }
    kernel->name = ir_format(context, "kernel%zu", fused->number);
    loop_origins origins = kernel_origins(state.plain.context, shared->plan, fused);
    kernel->symbol = kernel_symbol(context, kernel->name, &origins);
    return kernel;
}
