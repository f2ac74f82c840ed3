// Targets that rise give a loop over the result's rows, which threads share and which keeps each
// sum in registers. Any others need a scatter.
#include "frontend/ops/sparse_sums.h"

#include "frontend/ops/control.h"
#include "frontend/ops/indices.h"
#include "frontend/ops/rows.h"
#include "ir/build.h"

enum {
    // A scatter of so few elements takes less time than finding their order and their rows.
    MOST_ELEMENTS_TO_SCATTER = 2048
};

typedef struct summing {
    wf_graph *graph;
    sparse_terms terms;
    const ir_node *ids; // the row that each term goes to
    const ir_size *row_count;
} summing;

// Each branch builds these for itself, since what enters a branch is stored.
static const ir_node *build_terms(const sparse_terms *terms) {
    if (terms->table == NULL) {
        return terms->weights;
    }
    const ir_node *rows = take_along(terms->table, terms->picks, 0);
    return terms->weights == NULL
               ? rows
               : ir_binary(IR_MULTIPLY, spread_along(terms->weights, &rows->shape, 0), rows);
}

static wf_list sum_by_rows(__attribute__((unused)) wf_list arguments, void *context) {
    const summing *job = context;
    const ir_node *splits = splits_of_ids(job->ids, job->row_count);
    return WF_LIST(
        tensor_new(job->graph, reduce_each_row(build_terms(&job->terms), splits, IR_COMBINE_SUM)));
}

static wf_list sum_by_scatter(__attribute__((unused)) wf_list arguments, void *context) {
    const summing *job = context;
    const ir_node *terms = build_terms(&job->terms);
    ir_shape shape = ir_shape_replace(&terms->shape, 0, job->row_count);
    const ir_node *zeros = ir_splat(terms->graph, terms->dtype, &shape, 0);
    return WF_LIST(tensor_new(job->graph, scatter_rows(zeros, job->ids, terms, IR_COMBINE_SUM)));
}

static wf_list sum_in_order(summing *job, index_order order) {
    int64_t elements = ir_fixed_count(build_terms(&job->terms));
    if (order == ORDER_ANY || (elements >= 0 && elements <= MOST_ELEMENTS_TO_SCATTER)) {
        return sum_by_scatter(NO_OPERANDS, job);
    }
    if (order == ORDER_RISING) {
        return sum_by_rows(NO_OPERANDS, job);
    }
    coordinates rows = {job->graph, job->ids->shape.sizes[0], {1, {job->row_count}}, {job->ids}};
    return build_cond(never_fall(&rows), (traced_body){sum_by_rows, job},
                      (traced_body){sum_by_scatter, job});
}

const ir_node *sum_terms(sparse_terms terms, const coordinates *targets, index_order order) {
    wf_graph *graph = targets->graph;
    const ir_shape *rows = &targets->shape;
    summing job = {graph, terms, positions_in(targets, rows),
                   ir_shape_count(graph->ir->context, rows)};
    job.ids = require_valid_shape(job.ids, rows);
    const ir_node *sums = sum_in_order(&job, order).items[0]->node;
    ir_shape shape = join_shapes(rows, rows->rank, &sums->shape, 1);
    return ir_reshape(sums, &shape);
}
