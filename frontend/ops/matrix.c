// Diagonals and bands of matrices. A band is built one diagonal at a time.
#include "frontend/builder.h"
#include "ir/build.h"

typedef struct matrix_sizes {
    const ir_size *rows;
    const ir_size *columns;
} matrix_sizes;

static matrix_sizes sizes_of_matrices(const wf_tensor *x) {
    expect_rank_at_least(x, 2, "the operand");
    const ir_shape *shape = &x->node->shape;
    return (matrix_sizes){shape->sizes[shape->rank - 2], shape->sizes[shape->rank - 1]};
}

static const ir_size *positive_part(const ir_size *size) {
    return ir_size_maximum(size, ir_size_constant(size->context, 0));
}

static const ir_size *first_row(const ir_size *k) {
    return positive_part(ir_size_scale(k, -1));
}

static const ir_size *first_column(const ir_size *k) {
    return positive_part(k);
}

// The length of the longest diagonal from `lowest` to `highest`.
static const ir_size *longest_diagonal(matrix_sizes matrix, const ir_size *lowest,
                                       const ir_size *highest) {
    const ir_size *down = ir_size_subtract(matrix.rows, first_row(highest));
    const ir_size *across = ir_size_subtract(matrix.columns, first_column(lowest));
    return positive_part(ir_size_minimum(down, across));
}

// For matrices of this shape, the number of the diagonal that each element is on.
static const ir_node *diagonal_numbers(ir_graph *graph, const ir_shape *shape) {
    int last = shape->rank - 1;
    wf_dtype dtype = index_dtype(ir_size_add(shape->sizes[last - 1], shape->sizes[last]));
    return ir_binary(IR_SUBTRACT, axis_indices(graph, dtype, shape, last),
                     axis_indices(graph, dtype, shape, last - 1));
}

static const ir_node *size_like(const ir_node *like, const ir_size *size) {
    return ir_broadcast(ir_size_scalar(like->graph, like->dtype, size), &like->shape);
}

// Bands -----------------------------------------------------------------------------------------

typedef struct band {
    const ir_size *lowest;
    const ir_size *highest;
    int64_t count;
    wf_diagonal_alignment align;
} band;

static band resolve_band(wf_tensor *x, const wf_sizes *k, wf_diagonal_alignment align) {
    size_vector ends = resolve_sizes(x->graph, k, "k");
    if (ends.count > 2) {
        FAIL_INVALID(x, "k must have one or two values, not %zu", ends.count);
    }
    if ((unsigned)align > WF_ALIGN_RIGHT_RIGHT) {
        FAIL_INVALID(x, "%d is not an alignment", (int)align);
    }
    const ir_size *lowest = ends.count == 0 ? ir_size_constant(context_of(x), 0) : ends.items[0];
    const ir_size *highest = ends.count == 2 ? ends.items[1] : lowest;
    const ir_size *count = ir_size_offset(ir_size_subtract(highest, lowest), 1);
    band result = {lowest, highest, known_size(x->graph, count, "the number of diagonals"), align};
    if (result.count < 1) {
        FAIL_INVALID(x, "the lowest diagonal, %s, is above the highest, %s", ir_size_text(lowest),
                     ir_size_text(highest));
    }
    return result;
}

// Each diagonal has nodes of its own, and one number can ask for billions.
static void expect_narrow(ir_context *context, const band *diagonals) {
    const int most_diagonals = 4096;
    if (diagonals->count > most_diagonals) {
        ir_fail(context, WF_UNIMPLEMENTED, "a band can have at most %d diagonals, not %s to %s",
                most_diagonals, ir_size_text(diagonals->lowest), ir_size_text(diagonals->highest));
    }
}

// One row of a stored band.
typedef struct band_row {
    const ir_size *k;
    const ir_size *length;
    const ir_size *before; // padding in the row
    const ir_size *after;
} band_row;

static band_row row_of_band(const band *diagonals, matrix_sizes matrix, int64_t row) {
    ir_context *context = matrix.rows->context;
    wf_diagonal_alignment align = diagonals->align;
    bool right_above = align == WF_ALIGN_RIGHT_LEFT || align == WF_ALIGN_RIGHT_RIGHT;
    bool right_below = align == WF_ALIGN_LEFT_RIGHT || align == WF_ALIGN_RIGHT_RIGHT;
    const ir_size *k = ir_size_offset(diagonals->highest, -row);
    const ir_size *is_right = ir_size_select(ir_size_less(k, ir_size_constant(context, 0)),
                                             ir_size_constant(context, right_below),
                                             ir_size_constant(context, right_above));
    const ir_size *length = longest_diagonal(matrix, k, k);
    const ir_size *slack =
        ir_size_subtract(longest_diagonal(matrix, diagonals->lowest, diagonals->highest), length);
    const ir_size *before = ir_size_multiply(is_right, slack);
    return (band_row){k, length, before, ir_size_subtract(slack, before)};
}

// From diagonals to matrices --------------------------------------------------------------------

// An optional size, with -1 for none.
static const ir_size *optional_size(wf_graph *graph, wf_size size, const char *what) {
    return resolve_size(graph, size.is_tensor || size.number != 0 ? size : WF_SIZE(-1), what);
}

static matrix_sizes choose_matrix_sizes(wf_graph *graph, matrix_sizes least,
                                        const wf_matrix_diag_options *options) {
    const ir_size *rows = optional_size(graph, options->num_rows, "num_rows");
    const ir_size *columns = optional_size(graph, options->num_cols, "num_cols");
    const ir_size *is_square =
        ir_size_multiply(size_asks_for_default(rows), size_asks_for_default(columns));
    const ir_size *side = ir_size_maximum(least.rows, least.columns);
    return (matrix_sizes){
        size_or_default(graph, rows, ir_size_select(is_square, side, least.rows)),
        size_or_default(graph, columns, ir_size_select(is_square, side, least.columns))};
}

// `stored` has a row for each diagonal, even if there is only one.
static const ir_node *place_band(const ir_node *stored, const band *diagonals, matrix_sizes matrix,
                                 const ir_node *padding) {
    ir_context *context = stored->graph->context;
    expect_narrow(context, diagonals);
    int row_axis = stored->shape.rank - 2;
    ir_shape shape = ir_shape_replace(&stored->shape, row_axis, matrix.rows);
    shape.sizes[row_axis + 1] = matrix.columns;
    const ir_node *numbers = diagonal_numbers(stored->graph, &shape);
    const ir_node *result = ir_broadcast(padding, &shape);
    for (int64_t i = 0; i < diagonals->count; i++) {
        band_row row = row_of_band(diagonals, matrix, i);
        const ir_node *values = ir_slice_axis(stored, row_axis, ir_size_constant(context, i),
                                              ir_size_constant(context, 1), NULL);
        values = ir_slice_axis(values, row_axis + 1, row.before, row.length, NULL);
        // With each value in its own column, every row of the matrix can take from one vector.
        const ir_size *left = ir_size_minimum(first_column(row.k), matrix.columns);
        const ir_size *right = ir_size_subtract(matrix.columns, ir_size_add(left, row.length));
        values = ir_broadcast(pad_axis(values, row_axis + 1, left, right, padding), &shape);
        result = ir_select(ir_binary(IR_EQUAL, numbers, size_like(numbers, row.k)), values, result);
    }
    return result;
}

wf_tensor *wf_matrix_diag(wf_tensor *diagonal, const wf_matrix_diag_options *options) {
    BEGIN_OP(diagonal);
    wf_graph *graph = diagonal->graph;
    options = options != NULL ? options : &(wf_matrix_diag_options){0};
    band diagonals = resolve_band(diagonal, &options->k, options->align);
    expect_rank_at_least(diagonal, diagonals.count == 1 ? 1 : 2, "the diagonal");
    const ir_node *stored = diagonal->node;
    stored = diagonals.count == 1 ? ir_insert_axis(stored, stored->shape.rank - 1) : stored;
    int last = stored->shape.rank - 1;
    const ir_size *count = ir_size_constant(context_of(diagonal), diagonals.count);
    stored = require_equal(stored, stored->shape.sizes[last - 1], count,
                           "%T does not hold %Z diagonals", diagonal->node, count);

    const ir_size *length = stored->shape.sizes[last];
    matrix_sizes least = {ir_size_add(length, first_row(diagonals.highest)),
                          ir_size_add(length, first_column(diagonals.lowest))};
    matrix_sizes matrix = choose_matrix_sizes(graph, least, options);
    const ir_size *spare = ir_size_minimum(ir_size_subtract(matrix.rows, least.rows),
                                           ir_size_subtract(matrix.columns, least.columns));
    stored = require_equal(stored, spare, ir_size_constant(context_of(diagonal), 0),
                           "%T does not fill diagonals %Z to %Z of a matrix of shape [%Z, %Z]",
                           diagonal->node, diagonals.lowest, diagonals.highest, matrix.rows,
                           matrix.columns);
    const ir_node *padding =
        optional_scalar(graph, options->padding_value, stored->dtype, "the padding value");
    return tensor_new(graph, place_band(stored, &diagonals, matrix, padding));
}

wf_tensor *wf_diag(wf_tensor *diagonal) {
    BEGIN_OP(diagonal);
    expect_rank_at_least(diagonal, 1, "the diagonal");
    wf_tensor *shape = wf_shape_of(diagonal);
    wf_tensor *matrix = wf_matrix_diag(wf_reshape(diagonal, WF_SIZES(-1)), NULL);
    return wf_reshape(matrix, WF_SIZES(shape, shape));
}

// From matrices to diagonals --------------------------------------------------------------------

// Even a matrix with no elements has a main diagonal.
static const ir_node *require_diagonal(const ir_node *x, matrix_sizes matrix, const ir_size *k) {
    static const char missing[] = "%T has no diagonal %Z";
    x = require_at_most(x, first_row(k), positive_part(ir_size_offset(matrix.rows, -1)), missing, x,
                        k);
    return require_at_most(x, first_column(k), positive_part(ir_size_offset(matrix.columns, -1)),
                           missing, x, k);
}

wf_tensor *wf_matrix_diag_part(wf_tensor *x, const wf_matrix_diag_part_options *options) {
    BEGIN_OP(x);
    options = options != NULL ? options : &(wf_matrix_diag_part_options){0};
    matrix_sizes matrix = sizes_of_matrices(x);
    band diagonals = resolve_band(x, &options->k, options->align);
    const ir_node *node = require_diagonal(x->node, matrix, diagonals.lowest);
    node = require_diagonal(node, matrix, diagonals.highest);
    expect_narrow(context_of(x), &diagonals);
    const ir_node *padding =
        optional_scalar(x->graph, options->padding_value, node->dtype, "the padding value");

    // In a flattened matrix, a diagonal is a slice whose step is one more than a row.
    int axis = node->shape.rank - 2;
    ir_shape flat_shape = ir_shape_remove(&node->shape, axis);
    flat_shape.sizes[axis] = ir_size_multiply(matrix.rows, matrix.columns);
    const ir_node *flat = ir_reshape(node, &flat_shape);
    const ir_node **rows = IR_NEW_ARRAY(context_of(x), const ir_node *, (size_t)diagonals.count);
    for (int64_t i = 0; i < diagonals.count; i++) {
        band_row row = row_of_band(&diagonals, matrix, i);
        const ir_size *start =
            ir_size_add(ir_size_multiply(first_row(row.k), matrix.columns), first_column(row.k));
        const ir_node *values =
            ir_slice_axis(flat, axis, start, row.length, ir_size_offset(matrix.columns, 1));
        rows[i] = ir_insert_axis(pad_axis(values, axis, row.before, row.after, padding), axis);
    }
    const ir_node *stored = ir_concat(rows, (size_t)diagonals.count, axis);
    return tensor_new(x->graph, diagonals.count == 1 ? ir_remove_axis(stored, axis) : stored);
}

wf_tensor *wf_diag_part(wf_tensor *x) {
    BEGIN_OP(x);
    const ir_node *node = x->node;
    ir_shape half = {node->shape.rank / 2};
    if (half.rank == 0 || node->shape.rank % 2 != 0) {
        FAIL_INVALID(x, "the rank of %s is not even and positive", type_of(x));
    }
    ir_shape whole = node->shape;
    for (int axis = 0; axis < half.rank; axis++) {
        half.sizes[axis] = whole.sizes[half.rank + axis] = whole.sizes[axis];
    }
    node = require_shape(node, &whole, "the two halves of the shape of %T differ", node);
    const ir_size *count = ir_shape_count(context_of(x), &half);
    wf_tensor *matrix = tensor_new(x->graph, ir_reshape(node, &(ir_shape){2, {count, count}}));
    return tensor_new(x->graph, ir_reshape(wf_matrix_diag_part(matrix, NULL)->node, &half));
}

wf_tensor *wf_trace(wf_tensor *x) {
    BEGIN_OP(x);
    return wf_reduce_sum(wf_matrix_diag_part(x, NULL), WF_AXES(-1), NULL);
}

// A negative count stands for all of them.
static const ir_size *diagonals_kept(const ir_size *count, const ir_size *all) {
    return ir_size_select(ir_size_less(count, ir_size_constant(count->context, 0)), all, count);
}

wf_tensor *wf_matrix_band_part(wf_tensor *x, wf_size num_lower, wf_size num_upper) {
    BEGIN_OP(x);
    matrix_sizes matrix = sizes_of_matrices(x);
    const ir_size *lower = resolve_size(x->graph, num_lower, "num_lower");
    const ir_size *upper = resolve_size(x->graph, num_upper, "num_upper");
    const ir_node *node = require_at_most(
        x->node, lower, matrix.rows, "num_lower is %Z, more than the rows of %T", lower, x->node);
    node = require_at_most(node, upper, matrix.columns,
                           "num_upper is %Z, more than the columns of %T", upper, node);
    const ir_node *numbers = diagonal_numbers(node->graph, &node->shape);
    const ir_node *lowest =
        size_like(numbers, ir_size_scale(diagonals_kept(lower, matrix.rows), -1));
    const ir_node *highest = size_like(numbers, diagonals_kept(upper, matrix.columns));
    const ir_node *is_kept = ir_binary(IR_AND, ir_binary(IR_LESS_EQUAL, lowest, numbers),
                                       ir_binary(IR_LESS_EQUAL, numbers, highest));
    return tensor_new(x->graph, ir_select(is_kept, node, ir_splat_like(node, 0)));
}
