// Each method halves its matrix down to one line, and joins the halves by a product. So nearly all
// the work is in products, whose tiles the threads share.
#include "runtime/routines/matrices/blocks.h"

enum {
    // A tile stays in the second cache, and has enough rows to repay packing its right operand.
    TILE_ROWS = 192,
    TILE_BYTES = 4 * RT_LINE_BYTES,
    // A copy that transposes goes down this many rows at a time, whose lines stay in the cache.
    COPIED_ROWS = 8,
    // Of operands, with the widest vectors.
    BYTES_MULTIPLIED_PER_CYCLE = 128,
};

// Tiles -----------------------------------------------------------------------------------------

typedef struct tile {
    int64_t top;
    int64_t bottom;
    int64_t left;
    int64_t right;
} tile;

// Work on a result, of which `task` does one tile. It uses the operands that it needs.
typedef struct tiled_job {
    void (*task)(const struct tiled_job *job, const tile *place);
    const rt_algebra *how;
    const rt_matrix *result;
    const rt_matrix *a;
    const rt_matrix *b;
    const int64_t *order;
    rt_triangle part;
    bool is_upper; // only that triangle of the result matters
} tiled_job;

// An element's size is a power of two, and a division would be felt by small matrices.
static int64_t elements_in(int64_t bytes, const rt_matrix *a) {
    return bytes >> __builtin_ctz((unsigned)a->element_bytes);
}

static void run_tile(void *closure, rt_piece piece) {
    const tiled_job *job = closure;
    int64_t width = elements_in(TILE_BYTES, job->result);
    int64_t across = divide_up(job->result->columns, width);
    int64_t top = piece.index / across * TILE_ROWS;
    int64_t left = piece.index % across * width;
    job->task(job, &(tile){top, least(top + TILE_ROWS, job->result->rows), left,
                           least(left + width, job->result->columns)});
}

// `cycles` estimates the time for one element of the result.
static void for_each_tile(tiled_job *job, double cycles) {
    const rt_matrix *all = job->result;
    int64_t across = divide_up(all->columns * all->element_bytes, TILE_BYTES);
    int64_t count = across * divide_up(all->rows, TILE_ROWS);
    if (count == 1) {
        job->task(job, &(tile){0, all->rows, 0, all->columns});
    } else if (count > 1) {
        cycles *= (double)all->rows * (double)all->columns / (double)count;
        rt_share(job->how->team, run_tile, job, rt_one_each(count), (int64_t)cycles);
    }
}

static double product_cycles(const rt_matrix *a) {
    return (double)(a->columns * a->element_bytes * (a->is_complex ? 2 : 1)) /
           BYTES_MULTIPLIED_PER_CYCLE;
}

// Copies ----------------------------------------------------------------------------------------

static inline void copy_elements(const tiled_job *job, tile place, size_t bytes) {
    const rt_matrix to = *job->result;
    const rt_matrix from = *job->a;
    for (int64_t top = place.top; top < place.bottom; top += COPIED_ROWS) {
        char *targets[COPIED_ROWS];
        const char *sources[COPIED_ROWS];
        for (int i = 0; i < COPIED_ROWS; i++) {
            int64_t row = least(top + i, place.bottom - 1);
            targets[i] = rt_element(&to, row, 0);
            sources[i] = rt_element(&from, job->order != NULL ? job->order[row] : row, 0);
        }
        for (int64_t column = place.left; column < place.right; column++) {
            for (int i = 0; i < COPIED_ROWS; i++) {
                memcpy(targets[i] + column * to.column_step, sources[i] + column * from.column_step,
                       bytes);
            }
        }
    }
}

static void copy_tile(const tiled_job *job, const tile *place) {
    int64_t bytes = job->a->element_bytes;
    if (job->order == NULL && job->a->column_step == job->result->column_step) {
        for (int64_t row = place->top; row < place->bottom; row++) {
            memcpy(rt_element(job->result, row, place->left), rt_element(job->a, row, place->left),
                   (size_t)((place->right - place->left) * bytes));
        }
    } else if (bytes == sizeof(float)) {
        copy_elements(job, *place, sizeof(float));
    } else if (bytes == sizeof(double)) {
        copy_elements(job, *place, sizeof(double));
    } else {
        copy_elements(job, *place, 2 * sizeof(double));
    }
}

// Whatever the padding held before might be subnormal, and so slow.
static void load_tile(const tiled_job *job, const tile *place) {
    int64_t last_line = (place->right - 1) & -elements_in(RT_LINE_BYTES, job->result);
    for (int64_t row = place->top; row < place->bottom; row++) {
        memset(rt_element(job->result, row, last_line), 0, RT_LINE_BYTES);
    }
    copy_tile(job, place);
}

static void store_upper_tile(const tiled_job *job, const tile *place) {
    copy_tile(job, place);
    for (int64_t row = greatest(place->top, place->left + 1); row < place->bottom; row++) {
        memset(rt_element(job->result, row, place->left), 0,
               (size_t)((least(row, place->right) - place->left) * job->a->element_bytes));
    }
}

void rt_load_matrix(const rt_algebra *how, const rt_matrix *padded, const rt_matrix *from,
                    const int64_t *order) {
    for_each_tile(&(tiled_job){load_tile, how, padded, from, .order = order}, 1);
}

void rt_store_matrix(const rt_algebra *how, const rt_matrix *to, const rt_matrix *padded,
                     bool is_upper) {
    for_each_tile(&(tiled_job){is_upper ? store_upper_tile : copy_tile, how, to, padded}, 1);
}

// Products and systems --------------------------------------------------------------------------

static void subtract_in_tile(const tiled_job *job, const tile *place) {
    int64_t bottom = job->is_upper ? least(place->bottom, place->right) : place->bottom;
    if (place->top < bottom) {
        rt_matrix c = rt_part(job->result, place->top, bottom, place->left, place->right);
        rt_matrix a = rt_part(job->a, place->top, bottom, 0, job->a->columns);
        rt_matrix b = rt_part(job->b, 0, job->b->rows, place->left, place->right);
        job->how->kernels->subtract_product(&c, &a, &b);
    }
}

static void subtract_product(const rt_algebra *how, const rt_matrix *c, const rt_matrix *a,
                             const rt_matrix *b, bool is_upper) {
    for_each_tile(&(tiled_job){subtract_in_tile, how, c, a, b, .is_upper = is_upper},
                  product_cycles(a));
}

// Where to cut that many columns of a: at the end of a line, or at 0 if they are only one.
static int64_t half_of(int64_t columns, const rt_matrix *a) {
    int64_t line = elements_in(RT_LINE_BYTES, a);
    return ((columns + line - 1) / 2) & -line;
}

// The tile has whole columns of x, which need nothing from the others.
static void divide_tile(const tiled_job *job, const tile *place) {
    rt_matrix x = rt_part(job->result, 0, place->bottom, place->left, place->right);
    rt_divide_left(&(rt_algebra){rt_alone(job->how->team), job->how->kernels}, job->a, job->part,
                   &x);
}

void rt_divide_left(const rt_algebra *how, const rt_matrix *a, rt_triangle part,
                    const rt_matrix *x) {
    int64_t ends[] = {0, half_of(a->rows, a), a->rows};
    if (!how->team.is_alone && a->rows <= TILE_ROWS) {
        for_each_tile(&(tiled_job){divide_tile, how, x, a, .part = part}, 1 + product_cycles(a));
    } else if (ends[1] == 0) {
        how->kernels->substitute(a, part, x);
    } else if (!rt_abandons(how->team.run)) {
        const int64_t *early = &ends[part == RT_UPPER];
        const int64_t *late = &ends[part != RT_UPPER];
        rt_matrix solved = rt_part(x, early[0], early[1], 0, x->columns);
        rt_matrix rest = rt_part(x, late[0], late[1], 0, x->columns);
        rt_matrix block = rt_part(a, early[0], early[1], early[0], early[1]);
        rt_divide_left(how, &block, part, &solved);
        block = rt_part(a, late[0], late[1], early[0], early[1]);
        subtract_product(how, &rest, &block, &solved, false);
        block = rt_part(a, late[0], late[1], late[0], late[1]);
        rt_divide_left(how, &block, part, &rest);
    }
}

// Factors ---------------------------------------------------------------------------------------

static int64_t factor_columns(const rt_algebra *how, const rt_matrix *a, int64_t first, int64_t end,
                              int64_t *order) {
    int64_t middle = first + half_of(end - first, a);
    if (rt_abandons(how->team.run)) {
        return 0;
    }
    if (middle == first) {
        return how->kernels->factor_line(a, first, order);
    }
    rt_matrix corner = rt_part(a, first, middle, first, middle);
    rt_matrix beside = rt_part(a, first, middle, middle, end);
    rt_matrix below = rt_part(a, middle, a->rows, first, middle);
    rt_matrix rest = rt_part(a, middle, a->rows, middle, end);
    int64_t swaps = factor_columns(how, a, first, middle, order);
    rt_divide_left(how, &corner, RT_UNIT_LOWER, &beside);
    subtract_product(how, &rest, &below, &beside, false);
    return swaps + factor_columns(how, a, middle, end, order);
}

int64_t rt_factor_lu(const rt_algebra *how, const rt_matrix *a, int64_t *order) {
    for (int64_t row = 0; row < a->rows; row++) {
        order[row] = row;
    }
    return factor_columns(how, a, 0, a->rows, order);
}

static rt_matrix adjoint(const rt_matrix *a) {
    rt_matrix result = rt_transposed(a);
    result.is_conjugated = !a->is_conjugated;
    return result;
}

bool rt_factor_hermitian(const rt_algebra *how, const rt_matrix *a) {
    int64_t half = half_of(a->rows, a);
    if (rt_abandons(how->team.run)) {
        return false;
    }
    if (half == 0) {
        return how->kernels->factor_hermitian(a);
    }
    rt_matrix corner = rt_part(a, 0, half, 0, half);
    rt_matrix beside = rt_part(a, 0, half, half, a->rows);
    rt_matrix rest = rt_part(a, half, a->rows, half, a->rows);
    if (!rt_factor_hermitian(how, &corner)) {
        return false;
    }
    rt_matrix lower = adjoint(&corner);
    rt_matrix below = adjoint(&beside);
    rt_divide_left(how, &lower, RT_LOWER, &beside);
    subtract_product(how, &rest, &below, &beside, true);
    return rt_factor_hermitian(how, &rest);
}
