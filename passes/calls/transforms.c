// Fourier transforms in terms of shorter or smoother ones. Signals here are complex[rows, length].
#include <math.h>

#include "ir/axes.h"
#include "ir/build.h"
#include "passes/calls/expansions.h"

enum {
    // FFTW has vector code for the primes up to this, and scalar loops for the others.
    GREATEST_SMOOTH_PRIME = 13,
    // A longer row leaves the second cache, and is worth sharing between threads.
    LEAST_SPLIT_BYTES = 512 * 1024,
    // These bound the tables, which are constants of the program, at some tens of megabytes.
    LONGEST_CONVOLVED = 1 << 20,
    LONGEST_SPLIT = 1 << 28,
    LINE_BYTES = 64,
};

typedef struct transform {
    int sign; // of the exponent
    int64_t length;
    int64_t wanted; // how many of the first results
    ir_map *tables;
} transform;

static const ir_node *transformed(const ir_node *z, transform job);

// Lengths ---------------------------------------------------------------------------------------

static bool is_smooth(int64_t length) {
    for (int64_t factor = 2; factor <= GREATEST_SMOOTH_PRIME; factor++) {
        while (length % factor == 0) {
            length /= factor;
        }
    }
    return length == 1;
}

static bool is_convolved(int64_t length) {
    return length <= LONGEST_CONVOLVED && !is_smooth(length);
}

// `bytes` is the size of one sample, which may be real.
static bool is_split(int64_t length, size_t bytes) {
    return length >= LEAST_SPLIT_BYTES / (int64_t)bytes && length <= LONGEST_SPLIT &&
           is_smooth(length);
}

static int64_t factor_near_root(int64_t length) {
    int64_t factor = (int64_t)sqrt((double)length);
    while (length % factor != 0) {
        factor--;
    }
    return factor;
}

// The first that is 4, 5 or 6 times a power of two.
static int64_t quick_length_from(int64_t least) {
    int64_t unit = 1;
    while (6 * unit < least) {
        unit *= 2;
    }
    int64_t units = (least + unit - 1) / unit;
    return (units < 4 ? 4 : units) * unit;
}

// Nodes -----------------------------------------------------------------------------------------

static const ir_size *fixed(const ir_node *x, int64_t size) {
    return ir_size_constant(x->graph->context, size);
}

static int64_t length_of(const ir_node *z) {
    return ir_size_constant_part(last_size(z));
}

static const ir_node *resized(const ir_node *z, int64_t length) {
    if (length <= length_of(z)) {
        return ir_slice_axis(z, 1, fixed(z, 0), fixed(z, length), NULL);
    }
    ir_shape rest = {2, {z->shape.sizes[0], fixed(z, length - length_of(z))}};
    return ir_concat((const ir_node *[]){z, ir_splat(z->graph, z->dtype, &rest, 0)}, 2, 1);
}

static const ir_node *as_floats(const ir_node *z) {
    return merge_axes(ir_unary(IR_UNPACK_COMPLEX, z), z->shape.rank - 1, z->shape.rank + 1);
}

static const ir_node *as_complex(const ir_node *floats) {
    ir_shape shape = ir_shape_insert(&floats->shape, floats->shape.rank, fixed(floats, 2));
    shape.sizes[floats->shape.rank - 1] = fixed(floats, length_of(floats) / 2);
    return ir_unary(IR_PACK_COMPLEX, ir_reshape(floats, &shape));
}

static const ir_node *by_routine(const ir_node *z, int sign) {
    ir_routine routine = sign < 0 ? IR_ROUTINE_FFT : IR_ROUTINE_IFFT;
    return as_complex(ir_call(z->graph, routine, as_floats(z), NULL, NULL));
}

static const ir_node *times(const ir_node *z, const ir_node *table) {
    return ir_binary(IR_MULTIPLY, z, ir_broadcast(table, &z->shape));
}

// Tables ----------------------------------------------------------------------------------------

typedef enum table_kind {
    CHIRP,
    CHIRP_FILTER,
    TWIDDLES,
} table_kind;

// With a transform's sign and length, this decides every entry.
typedef struct table_name {
    table_kind kind;
    wf_dtype dtype;
    int64_t count;
    int64_t parameters[2];
} table_name;

typedef struct table {
    wf_dtype dtype;
    void *parts;
    bool is_new; // and so all zeros
} table;

// A large constant is known by its address, so transforms that share a table share its node too.
static table find_table(const ir_node *z, transform job, table_name name) {
    ir_context *context = z->graph->context;
    int64_t key[] = {job.sign,   job.length,         name.kind,         name.dtype,
                     name.count, name.parameters[0], name.parameters[1]};
    void *parts = ir_map_get(job.tables, key, sizeof(key));
    if (parts != NULL) {
        return (table){name.dtype, parts, false};
    }
    parts = ir_allocate(context, (size_t)name.count, wf_dtype_size(name.dtype));
    ir_map_put(context, job.tables, key, sizeof(key), parts);
    return (table){name.dtype, parts, true};
}

// Sets an entry to scale * exp(2 pi i * turns / period). The angle is first reduced exactly to
// within an eighth of a turn, so the roots on the axes are exact too.
static void set_root(table roots, int64_t index, double scale, int64_t turns, int64_t period) {
    turns = ((turns % period) + period) % period;
    int64_t quarters = (4 * turns + period / 2) / period;
    double angle = M_PI_2 * ((double)(4 * turns - quarters * period) / (double)period);
    double sine = sin(angle);
    double cosine = cos(angle);
    const double cosines[] = {cosine, -sine, -cosine, sine};
    for (int part = 0; part < 2; part++) {
        double value = scale * cosines[(quarters + 4 - part) % 4];
        if (roots.dtype == WF_COMPLEX64) {
            ((float *)roots.parts)[2 * index + part] = (float)value;
        } else {
            ((double *)roots.parts)[2 * index + part] = value;
        }
    }
}

// Bluestein's method ----------------------------------------------------------------------------

// exp(sign * pi i * j^2 / length), for each j below `count`.
static const ir_node *chirp(const ir_node *z, transform job, int64_t count) {
    table roots = find_table(z, job, (table_name){CHIRP, z->dtype, count});
    for (int64_t j = 0; roots.is_new && j < count; j++) {
        set_root(roots, j, 1, job.sign * j * j, 2 * job.length);
    }
    return ir_constant(z->graph, z->dtype, &(ir_shape){1, {fixed(z, count)}}, roots.parts);
}

// The spectrum of the chirp's conjugate, around a circle of `span` places. It folds to a constant.
static const ir_node *chirp_filter(const ir_node *z, transform job, int64_t span) {
    table roots = find_table(
        z, job, (table_name){CHIRP_FILTER, WF_COMPLEX128, span, {length_of(z), job.wanted}});
    for (int64_t j = 1 - length_of(z); roots.is_new && j < job.wanted; j++) {
        set_root(roots, (j + span) % span, 1 / (double)span, -job.sign * j * j, 2 * job.length);
    }
    const ir_node *parts =
        ir_constant(z->graph, WF_FLOAT64, &(ir_shape){1, {fixed(z, 2 * span)}}, roots.parts);
    parts = ir_call(z->graph, IR_ROUTINE_FFT, parts, NULL, NULL);
    return as_complex(ir_cast(parts, ir_dtype_part(z->dtype)));
}

// Since 2 j k = j^2 + k^2 - (k - j)^2, a transform is a convolution between two products by a
// chirp. Any length that is long enough will do for the transforms that convolve.
static const ir_node *convolved(const ir_node *z, transform job) {
    int64_t span = quick_length_from(length_of(z) + job.wanted - 1);
    const ir_node *filter = chirp_filter(z, job, span);
    z = transformed(times(z, chirp(z, job, length_of(z))), (transform){-1, span, span, job.tables});
    z = transformed(times(z, filter), (transform){1, span, job.wanted, job.tables});
    return times(z, chirp(z, job, job.wanted));
}

// Cooley and Tukey's method ---------------------------------------------------------------------

// Multiplies z[rows, a, b, k] by the root of unity to the power of `step` times k times its index
// along one of the middle axes.
static const ir_node *twiddled(const ir_node *z, transform job, int axis, int64_t step) {
    int64_t rows = ir_size_constant_part(z->shape.sizes[axis]);
    int64_t columns = length_of(z);
    table roots =
        find_table(z, job, (table_name){TWIDDLES, z->dtype, rows * columns, {columns, step}});
    for (int64_t i = 0; roots.is_new && i < rows * columns; i++) {
        set_root(roots, i, 1, job.sign * step * (i / columns) * (i % columns), job.length);
    }
    ir_shape shape = {4, {fixed(z, 1), fixed(z, 1), fixed(z, 1), last_size(z)}};
    shape.sizes[axis] = z->shape.sizes[axis];
    return times(z, ir_constant(z->graph, z->dtype, &shape, roots.parts));
}

static const ir_node *as_matrices(const ir_node *x, int64_t rows, int64_t columns) {
    return ir_reshape(x, &(ir_shape){3, {x->shape.sizes[0], fixed(x, rows), fixed(x, columns)}});
}

// Transposes floats[batch, rows, columns]. A line's worth of each row is gathered first, so a tile
// takes that many columns, and no line is fetched twice.
static const ir_node *columns_of(const ir_node *floats) {
    int64_t group = LINE_BYTES / (int64_t)wf_dtype_size(floats->dtype);
    while (length_of(floats) % group != 0) {
        group--;
    }
    ir_shape shape = ir_shape_insert(&floats->shape, 3, fixed(floats, group));
    shape.sizes[2] = fixed(floats, length_of(floats) / group);
    floats = ir_unary(IR_PACK, ir_transpose(ir_reshape(floats, &shape), (uint8_t[]){0, 2, 1, 3}));
    return merge_axes(ir_transpose_matrices(floats), 1, 3);
}

// Each row of z as two rows of floats: its real parts, and then its imaginary ones.
static const ir_node *as_planes(const ir_node *z) {
    int axis = z->shape.rank - 1;
    const ir_node *real = ir_insert_axis(ir_unary(IR_REAL_PART, z), axis);
    const ir_node *imaginary = ir_insert_axis(ir_unary(IR_IMAGINARY_PART, z), axis);
    return merge_axes(ir_concat((const ir_node *[]){real, imaginary}, 2, axis), 1, axis + 1);
}

// With the signal as a matrix: transforms its columns, turns element (k, j) by k j / length of a
// circle, transforms the rows, and reads the result by columns. Splitting j in two keeps the tables
// of turns small. Every transpose is of plain floats, and so goes between pairs and planes.
static const ir_node *split(const ir_node *z, transform job) {
    const ir_size *batch = z->shape.sizes[0];
    int64_t rows = factor_near_root(job.length);
    int64_t columns = job.length / rows;
    int64_t group = factor_near_root(columns);
    const ir_node *planes =
        ir_unary(IR_PACK, columns_of(as_matrices(as_floats(z), rows, 2 * columns)));
    planes =
        ir_reshape(planes, &(ir_shape){4, {batch, fixed(z, columns), fixed(z, 2), fixed(z, rows)}});
    z = by_routine(ir_unary(IR_PACK_COMPLEX, ir_transpose_matrices(planes)), job.sign);
    ir_shape groups = {4, {batch, fixed(z, columns / group), fixed(z, group), fixed(z, rows)}};
    z = twiddled(twiddled(ir_reshape(z, &groups), job, 1, group), job, 2, 1);
    z = by_routine(as_complex(columns_of(as_planes(z))), job.sign);
    return as_complex(merge_axes(ir_transpose_matrices(as_planes(z)), 1, 3));
}

// z may be shorter than the transform, and is then followed by zeros.
static const ir_node *transformed(const ir_node *z, transform job) {
    if (is_convolved(job.length)) {
        return convolved(z, job);
    }
    z = resized(z, job.length);
    return resized(is_split(job.length, wf_dtype_size(z->dtype)) ? split(z, job)
                                                                 : by_routine(z, job.sign),
                   job.wanted);
}

// Real signals ----------------------------------------------------------------------------------

// Half a spectrum, with each frequency that also stands for its mirror image multiplied by
// `weight`. The others lose their imaginary parts.
static const ir_node *as_half_spectrum(const ir_node *z, int64_t length, double weight) {
    const ir_node *k = ir_broadcast(ir_iota(z->graph, WF_INT32, last_size(z)), &z->shape);
    const ir_node *is_mirrored = ir_binary(IR_LESS, ir_splat_like(k, 0), k);
    const ir_node *end = splat_size(k, fixed(z, (length + 1) / 2));
    is_mirrored = ir_binary(IR_AND, is_mirrored, ir_binary(IR_LESS, k, end));
    const ir_node *real = ir_unary(IR_REAL_PART, z);
    const ir_node *imaginary = ir_unary(IR_IMAGINARY_PART, z);
    const ir_node *weights = ir_splat_like(real, weight);
    real = ir_select(is_mirrored, ir_binary(IR_MULTIPLY, real, weights), real);
    imaginary = ir_binary(IR_MULTIPLY, imaginary, weights);
    return ir_binary(IR_MAKE_COMPLEX, real,
                     ir_select(is_mirrored, imaginary, ir_splat_like(imaginary, 0)));
}

static const ir_node *transformed_floats(const ir_node *rows, ir_routine routine, int64_t length,
                                         ir_map *tables) {
    if (routine == IR_ROUTINE_RFFT) {
        const ir_node *z = ir_binary(IR_MAKE_COMPLEX, rows, ir_splat_like(rows, 0));
        z = transformed(z, (transform){-1, length, (length / 2) + 1, tables});
        return as_floats(as_half_spectrum(z, length, 1));
    }
    transform job = {routine == IR_ROUTINE_FFT ? -1 : 1, length, length, tables};
    if (routine == IR_ROUTINE_IRFFT) {
        return ir_unary(IR_REAL_PART,
                        transformed(as_half_spectrum(as_complex(rows), length, 2), job));
    }
    return as_floats(transformed(as_complex(rows), job));
}

const ir_node *expanded_transform(const ir_node *call, ir_map *tables) {
    const ir_node *rows = call->operands[0];
    bool is_real = call->routine == IR_ROUTINE_RFFT || call->routine == IR_ROUTINE_IRFFT;
    int64_t given = 0;
    int64_t length = 0;
    if (!ir_size_is_constant(last_size(rows), &given) ||
        !ir_size_is_constant(last_size(call), &length) || given == 0 || length == 0) {
        return NULL;
    }
    length = call->routine == IR_ROUTINE_RFFT ? given : length / (is_real ? 1 : 2);
    size_t bytes = wf_dtype_size(rows->dtype) * (is_real ? 1 : 2);
    if (!is_convolved(length) && !is_split(length, bytes)) {
        return NULL;
    }
    rows = merge_axes(rows, 0, rows->shape.rank - 1);
    return ir_reshape(transformed_floats(rows, call->routine, length, tables), &call->shape);
}
