// Targets that rise give a loop over the result's rows, which threads share and which keeps each
// sum in registers. Any others need a scatter.
#include "frontend/ops/sparse_sums.h"

#include "frontend/gradients/custom.h"
#include "frontend/ops/control.h"
#include "frontend/ops/indices.h"
#include "ir/build.h"
#include "ir/rows.h"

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

// The arguments of the rule. Without a table there are only the first two.
enum {
    IDS,
    WEIGHTS,
    TABLE,
    PICKS
};

// Both ways have this gradient, and outside a branch the table's stays a list of rows.
static void sums_gradient(gradient_sweep *sweep, const custom_step *step) {
    const ir_node *const *arguments = step->arguments;
    const ir_node *of_terms = take_along(step->gradients[0], arguments[IDS], 0);
    if (step->argument_count <= TABLE) {
        add_gradient(sweep, arguments[WEIGHTS], of_terms);
        return;
    }
    const ir_node *weights = spread_along(conjugate(arguments[WEIGHTS]), &of_terms->shape, 0);
    add_scattered_gradient(
        sweep, arguments[TABLE],
        (scattered_term){arguments[PICKS], ir_binary(IR_MULTIPLY, of_terms, weights), 0});
    const ir_node *rows = conjugate(take_along(arguments[TABLE], arguments[PICKS], 0));
    const ir_node *parts = merge_axes(ir_binary(IR_MULTIPLY, of_terms, rows), 1, rows->shape.rank);
    add_gradient(sweep, arguments[WEIGHTS], ir_remove_axis(ir_reduce(parts, IR_COMBINE_SUM, 1), 1));
}

static const ir_node *with_sums_gradient(const summing *job, const ir_node *sums) {
    static const custom_rule rule = {"sparse_sums", sums_gradient, 1};
    if (!ir_dtype_is(sums->dtype, IR_FLOAT | IR_COMPLEX)) {
        return sums;
    }
    const sparse_terms *terms = &job->terms;
    const ir_node *ones = ir_splat_like(ir_scalar(sums->graph, sums->dtype, 0), 1);
    const ir_node *arguments[] = {
        [IDS] = job->ids,
        [WEIGHTS] = terms->weights != NULL ? terms->weights : ir_broadcast(ones, &job->ids->shape),
        [TABLE] = terms->table,
        [PICKS] = terms->picks};
    size_t count = terms->table != NULL ? IR_COUNT(arguments) : TABLE;
    mark_results(job->graph, &(custom_call){&rule, arguments, count}, &sums);
    return sums;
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
    wf_list sums = build_cond(never_fall(&rows), (traced_body){sum_by_rows, job},
                              (traced_body){sum_by_scatter, job});
    return WF_LIST(tensor_new(job->graph, with_sums_gradient(job, sums.items[0]->node)));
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
