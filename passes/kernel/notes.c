// Restates a kernel's schedules in terms of its tensors. A stage's axes come from splitting the
// flat position in its domain, so each covers a run of the domain's own axes.
#include "passes/kernel/kernel_builder.h"

// Finds the axes of the domain that overlap the positions from `step` up to `step` times `extent`.
static void find_axes(const ir_shape *domain, const ir_size *step, const ir_size *extent,
                      stage_notes *notes) {
    const ir_size *span = ir_size_multiply(step, extent);
    notes->first_axis = 0;
    notes->last_axis = -1;
    for (int axis = domain->rank; axis-- > 0;) {
        const ir_size *covered = ir_shape_product(step->context, domain, axis, domain->rank);
        if (notes->last_axis < 0 && (axis == 0 || ir_size_exact_divide(step, covered) == NULL)) {
            notes->last_axis = axis;
        }
        if (notes->last_axis >= 0 && ir_size_exact_divide(covered, span) != NULL) {
            notes->first_axis = axis;
            return;
        }
    }
}

static void locate_vector(const kernel_stage *stage, const ir_size *vector, stage_notes *notes) {
    if (vector == stage->groups.outer || vector == stage->groups.inner) {
        vector = stage->groups.variable;
    }
    const ir_size *step = ir_size_constant(vector->context, 1);
    for (size_t i = stage->body.axes.count; i-- > 0;) {
        const ir_size *extent = loop_range_of(stage->body.axes.items[i]).end;
        if (stage->body.axes.items[i] == vector) {
            find_axes(&stage->fused->stores.items[0]->domain, step, extent, notes);
            return;
        }
        step = ir_size_multiply(step, extent);
    }
    notes->inner_extent = loop_range_of(vector).end;
}

static stage_notes note_stage(const kernel_stage *stage) {
    const loop_schedule *schedule = &stage->chosen.schedule;
    stage_notes notes = {1, stage->chosen.why_scalar, .register_rows = schedule->is_register_tile};
    for (size_t i = 0; i < schedule->marks.count; i++) {
        const loop_mark *mark = &schedule->marks.items[i];
        int jam = mark->jam > 1 ? mark->jam : 1;
        if (!mark->is_vector) {
            notes.register_rows *= jam;
        } else if (notes.lanes == 1) {
            notes.lanes = schedule->lanes;
            notes.vectors = jam;
            locate_vector(stage, mark->variable, &notes);
        }
    }
    return notes;
}

void note_kernel(const kernel_builder *state, const tile *cut, const loop_kernel *kernel) {
    ir_context *context = state->context;
    const ir_size **extents = IR_NEW_ARRAY(context, const ir_size *, state->axis_count);
    for (size_t i = 0; i < state->axis_count; i++) {
        extents[i] = loop_range_of(state->stages[0].body.axes.items[i]).end;
    }
    kernel_notes *notes = &state->shared->notes->kernels[state->fused->number];
    *notes = (kernel_notes){kernel, state->axis_count, extents, cut->sizes};
    for (size_t s = 0; s < state->stage_count; s++) {
        const kernel_stage *stage = &state->stages[s];
        stage_notes noted = note_stage(stage);
        ir_map_put(context, &notes->stages, (const void *)&stage->fused, sizeof(stage->fused),
                   ir_copy(context, &noted, sizeof(noted)));
    }
}

void note_repeat(const kernel_builder *state, const fusion_kernel *original,
                 const loop_kernel *kernel) {
    const kernel_notes *first = &state->shared->notes->kernels[original->number];
    kernel_notes *notes = &state->shared->notes->kernels[state->fused->number];
    *notes = (kernel_notes){kernel, first->axis_count, first->extents, first->tile_sizes};
    for (size_t s = 0; s < original->stages.count; s++) {
        size_t key_size = sizeof(const fusion_stage *);
        ir_map_put(state->context, &notes->stages, (const void *)&state->fused->stages.items[s],
                   key_size,
                   ir_map_get(&first->stages, (const void *)&original->stages.items[s], key_size));
    }
}
