// Elements that share a matrix make one large product with it, and not many small ones.
//
//     dot(x[n][m, k], w[k, c])  ->  dot(x[n * m, k], w)
//     dot(w[c, k], v[n][k, 1])  ->  dot(v[n, k], transpose(w))
#include "ir/build.h"
#include "ir/view.h"
#include "passes/lifting/lifter.h"
#include "passes/simplify_views.h"

// The maps whose axes join the product's rows and columns. Any others are batch axes.
typedef struct merging {
    map_set all;
    map_set rows;
    map_set columns;
} merging;

// An order for the axes of both operands and of the result, and where it is cut into matrices.
typedef struct arrangement {
    uint8_t order[IR_MAX_RANK];
    int rank;
    int first_row;
    int first_column;
} arrangement;

static void place_maps(arrangement *axes, map_set all, map_set maps) {
    for (; maps != 0; maps &= maps - 1) {
        map_set outer = ~maps & (maps - 1);
        axes->order[axes->rank++] = (uint8_t)count_maps(all & outer);
    }
}

static arrangement arrange(merging merged, int rank) {
    arrangement axes = {0};
    place_maps(&axes, merged.all, merged.all & ~merged.rows & ~merged.columns);
    for (int axis = count_maps(merged.all); axis < rank - 2; axis++) {
        axes.order[axes.rank++] = (uint8_t)axis;
    }
    axes.first_row = axes.rank;
    place_maps(&axes, merged.all, merged.rows);
    axes.order[axes.rank++] = (uint8_t)(rank - 2);
    axes.first_column = axes.rank;
    place_maps(&axes, merged.all, merged.columns);
    axes.order[axes.rank++] = (uint8_t)(rank - 1);
    return axes;
}

static const ir_node *as_matrices(const ir_node *x, const arrangement *axes) {
    ir_context *context = x->graph->context;
    x = simplified_transpose(x, axes->order);
    ir_shape shape = x->shape;
    shape.rank = axes->first_row + 2;
    shape.sizes[axes->first_row] =
        ir_shape_product(context, &x->shape, axes->first_row, axes->first_column);
    shape.sizes[axes->first_row + 1] =
        ir_shape_product(context, &x->shape, axes->first_column, axes->rank);
    return ir_reshape(x, &shape);
}

// The operand with an axis for every map, of size 1 for those that only the other operand has.
static const ir_node *spread(batch x, const ir_scope *scope, map_set all, map_set foreign) {
    x = (batch){aligned(x, scope, all & ~foreign), all & ~foreign};
    return with_unit_axes(x, scope, all);
}

static const ir_node *merged_product(batch x, batch y, const ir_scope *scope, merging merged,
                                     const ir_shape *result) {
    arrangement axes = arrange(merged, result->rank);
    const ir_node *left = as_matrices(spread(x, scope, merged.all, merged.columns), &axes);
    const ir_node *right = as_matrices(spread(y, scope, merged.all, merged.rows), &axes);
    ir_shape arranged = ir_shape_permute(result, axes.order);
    uint8_t inverse[IR_MAX_RANK] = {0};
    for (int axis = 0; axis < axes.rank; axis++) {
        inverse[axes.order[axis]] = (uint8_t)axis;
    }
    return simplified_transpose(ir_reshape(ir_dot(left, right), &arranged), inverse);
}

static batch transposed(batch x) {
    uint8_t swap[IR_MAX_RANK] = {0};
    ir_swap_last_axes(x.node->shape.rank, swap);
    return (batch){simplified_transpose(x.node, swap), x.maps};
}

// Such an operand is shared along the dot's own batch axes too. expand_dots finds that, whereas
// merging would move the maps' axes behind those.
static bool is_repeated(const ir_node *old) {
    return old->shape.rank > 2 && old->op == IR_BROADCAST;
}

batch lift_dot(const lifter *state, const ir_node *old) {
    batch x = batch_of(state, old->operands[0]);
    batch y = batch_of(state, old->operands[1]);
    bool is_column = ir_size_is(old->shape.sizes[old->shape.rank - 1], 1);
    merging merged = {x.maps | y.maps, is_repeated(old->operands[1]) ? 0 : x.maps & ~y.maps,
                      is_column && !is_repeated(old->operands[0]) ? y.maps & ~x.maps : 0};
    ir_shape shape = batched_shape(&old->shape, old->scope, merged.all);
    if (merged.rows != 0 || merged.columns == 0) {
        return (batch){merged_product(x, y, old->scope, merged, &shape), merged.all};
    }
    // The right operand is the one that is packed for reuse.
    uint8_t swap[IR_MAX_RANK] = {0};
    ir_swap_last_axes(shape.rank, swap);
    shape = ir_shape_permute(&shape, swap);
    batch left = transposed(y);
    const ir_node *product = merged_product(left, transposed(x), old->scope,
                                            (merging){merged.all, merged.columns}, &shape);
    return transposed((batch){product, merged.all});
}
