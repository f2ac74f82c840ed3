#include "passes/cells/grid.h"

#include <string.h>

#include "ir/build.h"

enum {
    SHORTEST_RUN = 16,
    // Shuffles take rows of this many elements apart at little cost.
    LONGEST_RECORD = 4,
};

static bool precedes(cell_cut a, cell_cut b) {
    return a.axis != b.axis ? a.axis < b.axis : a.position < b.position;
}

// How many cuts come before this one.
static size_t rank_of(const cell_grid *grid, cell_cut cut) {
    size_t rank = 0;
    while (rank < grid->count && precedes(grid->items[rank], cut)) {
        rank++;
    }
    return rank;
}

void grid_add_cut(cell_grid *grid, const ir_shape *shape, cell_cut cut) {
    const ir_size *size = shape->sizes[cut.axis];
    size_t rank = rank_of(grid, cut);
    if (cut.position <= 0 || cut.position >= size->range.low ||
        (rank < grid->count && !precedes(cut, grid->items[rank]))) {
        return;
    }
    IR_PUSH(size->context, grid, cut);
    memmove(grid->items + rank + 1, grid->items + rank, (grid->count - 1 - rank) * sizeof(cut));
    grid->items[rank] = cut;
}

bool grid_equal(const cell_grid *a, const cell_grid *b) {
    bool is_equal = a->count == b->count;
    for (size_t i = 0; is_equal && i < a->count; i++) {
        is_equal = !precedes(a->items[i], b->items[i]) && !precedes(b->items[i], a->items[i]);
    }
    return is_equal;
}

size_t grid_length(const cell_grid *grid, int axis) {
    return rank_of(grid, (cell_cut){axis + 1}) - rank_of(grid, (cell_cut){axis}) + 1;
}

static int last_cut_axis(const cell_grid *grid) {
    return grid->count > 0 ? grid->items[grid->count - 1].axis : -1;
}

size_t grid_count(const cell_grid *grid) {
    size_t count = 1;
    for (int axis = 0; axis <= last_cut_axis(grid); axis++) {
        count *= grid_length(grid, axis);
    }
    return count;
}

void grid_narrow(const cell_grid *grid, int axis, size_t step, cell_box *box) {
    size_t next = rank_of(grid, (cell_cut){axis}) + step;
    const ir_size *end = box->shape.sizes[axis];
    if (step + 1 < grid_length(grid, axis)) {
        end = ir_size_constant(end->context, grid->items[next].position);
    }
    box->starts[axis] =
        ir_size_constant(end->context, step > 0 ? grid->items[next - 1].position : 0);
    box->shape.sizes[axis] = ir_size_subtract(end, box->starts[axis]);
}

cell_box grid_box(const cell_grid *grid, const ir_shape *shape, size_t cell) {
    cell_box box = {*shape};
    for (int axis = shape->rank; axis-- > 0;) {
        size_t length = grid_length(grid, axis);
        grid_narrow(grid, axis, cell % length, &box);
        box.steps[axis] = ir_size_constant(shape->sizes[axis]->context, 1);
        cell /= length;
    }
    return box;
}

size_t grid_enter(const cell_grid *grid, cell_box *box) {
    size_t cell = 0;
    for (int axis = 0; axis <= last_cut_axis(grid); axis++) {
        size_t length = grid_length(grid, axis);
        int64_t start = length > 1 ? ir_size_constant_part(box->starts[axis]) : 0;
        size_t next = rank_of(grid, (cell_cut){axis, start + 1});
        size_t step = next - rank_of(grid, (cell_cut){axis});
        if (step > 0) {
            box->starts[axis] = ir_size_offset(box->starts[axis], -grid->items[next - 1].position);
        }
        cell = (cell * length) + step;
    }
    return cell;
}

double grid_thin_share(const cell_grid *grid, const ir_shape *shape) {
    int axis = last_cut_axis(grid);
    if (axis < 0) {
        return 0;
    }
    ir_context *context = shape->sizes[axis]->context;
    double inner = ir_size_estimate(ir_shape_product(context, shape, axis + 1, shape->rank));
    double row = ir_size_estimate(shape->sizes[axis]) * inner;
    double thin = 0;
    for (size_t step = 0; step < grid_length(grid, axis); step++) {
        cell_box box = {*shape};
        grid_narrow(grid, axis, step, &box);
        double run = ir_size_estimate(box.shape.sizes[axis]) * inner;
        thin += run < SHORTEST_RUN ? run : 0;
    }
    return row > LONGEST_RECORD ? thin / row : 0;
}

const ir_node *grid_join(const cell_grid *grid, const ir_node *const *cells) {
    size_t count = grid_count(grid);
    const ir_node **joined = (const ir_node **)ir_copy(cells[0]->graph->context,
                                                       (const void *)cells, count * sizeof(*cells));
    for (int axis = last_cut_axis(grid); axis >= 0; axis--) {
        size_t length = grid_length(grid, axis);
        count /= length;
        for (size_t i = 0; length > 1 && i < count; i++) {
            joined[i] = ir_concat(joined + (i * length), length, axis);
        }
    }
    return joined[0];
}
