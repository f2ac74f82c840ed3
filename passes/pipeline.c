// The order of the graph passes.
#include "passes/pipeline.h"

#include "ir/rewrite.h"
#include "ir/verify.h"
#include "passes/carry_updates.h"
#include "passes/demote_sizes.h"
#include "passes/eliminate_transposes.h"
#include "passes/expand_calls.h"
#include "passes/expand_dots.h"
#include "passes/flatten_maps.h"
#include "passes/fold_constants.h"
#include "passes/hoist_slices.h"
#include "passes/infer_shapes.h"
#include "passes/lift_maps.h"
#include "passes/merge_sums.h"
#include "passes/recover_rows.h"
#include "passes/recover_windows.h"
#include "passes/simplify.h"
#include "passes/simplify_loops.h"
#include "passes/split_complex.h"
#include "passes/split_concats.h"
#include "passes/split_reductions.h"

static const pass passes[] = {
    {"infer_shapes", infer_shapes},
    {"simplify_loops", simplify_loops, .is_optimization = true},
    {"flatten_maps", flatten_maps, .is_optimization = true},
    {"demote_sizes", demote_sizes, .is_optimization = true},
    {"lift_maps", lift_maps},
    {"carry_updates", carry_updates, .is_optimization = true},
    {"expand_calls", expand_calls, .is_optimization = true},
    {"split_complex", split_complex},
    {"recover_windows", recover_windows, .is_optimization = true},
    {"simplify", simplify, .is_optimization = true},
    {"merge_sums", merge_sums, .is_optimization = true},
    {"recover_rows", recover_rows, .is_optimization = true},
    {"eliminate_transposes", eliminate_transposes, .is_optimization = true},
    {"hoist_slices", hoist_slices, .is_optimization = true},
    {"split_concats", split_concats, .is_optimization = true},
    {"expand_dots", expand_dots},
    {"fold_constants", fold_constants, .is_optimization = true},
    {"split_reductions", split_reductions, .is_optimization = true, .needs_target = true},
};

const pass *pass_at(size_t position) {
    return position < IR_COUNT(passes) ? &passes[position] : NULL;
}

// Passes may leave dead nodes behind, but need not expect any.
static const ir_graph *without_dead_nodes(const ir_graph *graph) {
    const bool *live = ir_live_nodes(graph);
    for (size_t id = 0; id < graph->nodes.count; id++) {
        if (!live[id] && graph->nodes.items[id]->op != IR_INPUT) {
            return ir_rewrite(graph, ir_rewrite_copy, NULL);
        }
    }
    return graph;
}

const ir_graph *pass_run(const pass *step, const ir_graph *graph, const pass_options *options) {
    if (step->is_optimization && !options->optimize) {
        return graph;
    }
    const ir_graph *result = step->run(graph, options);
    if (result != graph) {
        ir_verify(result, step->name);
        // No user would miss an update that a pass had dropped.
        IR_ASSERT(result->context,
                  step->run == infer_shapes || result->updates.count == graph->updates.count);
        result = without_dead_nodes(result);
    }
    return result;
}
