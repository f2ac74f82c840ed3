// Turns a nested Arrow array into parts, and keeps it alive for as long as any shares its memory.
#include <stdatomic.h>
#include <stdlib.h>

#include "runtime/array.h"
#include "runtime/error.h"
#include "runtime/exchange/arrow_reader.h"

// The owner of each part that shares the array's memory.
typedef struct loan {
    wf_allocator owner;
    atomic_size_t holders;
    struct ArrowArray array;
    size_t part_count;
    wf_array offsets[]; // for each part, any that its strings borrow
} loan;

static void end_loan(void *context, void *block, size_t bytes) {
    (void)block;
    (void)bytes;
    loan *held = context;
    if (atomic_fetch_sub(&held->holders, 1) > 1) {
        return;
    }
    held->array.release(&held->array);
    for (size_t index = 0; index < held->part_count; index++) {
        wf_array_release(&held->offsets[index]);
    }
    free(held);
}

typedef struct importer {
    rt_arrow_reader in;
    loan *held;
    wf_array *parts;
    size_t found; // the parts so far, which are only counted once they are too many
} importer;

// The lists of a column, outermost first, and then its values.
typedef struct column {
    rt_arrow_span levels[WF_MAX_RANK];
    int rank;
    int ragged_rank;
} column;

static bool open_column(rt_arrow_reader *in, rt_arrow_span span, column *found) {
    for (; found->rank < WF_MAX_RANK; found->rank++) {
        rt_arrow_span *level = &found->levels[found->rank];
        *level = span;
        if (level->type.dtype != WF_NO_DTYPE) {
            found->rank++;
            return true;
        }
        if (level->type.layout == RT_ARROW_STRUCT) {
            return rt_arrow_fail(in, WF_UNIMPLEMENTED,
                                 "has a nested struct, which is not supported");
        }
        found->ragged_rank =
            level->type.layout == RT_ARROW_LIST ? found->rank + 1 : found->ragged_rank;
        if (!rt_arrow_child(in, level, 0, &span) || !rt_arrow_open(in, &span)) {
            return false;
        }
    }
    return rt_arrow_fail(in, WF_UNIMPLEMENTED, "has more axes than the limit of %d", WF_MAX_RANK);
}

// The fixed-size lists inside the last ragged axis are axes of the values.
static wf_shape shape_of_values(const column *found) {
    wf_shape shape = WF_SHAPE(found->levels[found->ragged_rank].count);
    for (int level = found->ragged_rank; level < found->rank - 1; level++) {
        shape.sizes[shape.rank++] = found->levels[level].type.fixed_size;
    }
    return shape;
}

static bool import_column(importer *import, const rt_arrow_span *span) {
    rt_arrow_reader *in = &import->in;
    column found = {0};
    if (!open_column(in, *span, &found)) {
        return false;
    }
    size_t first = import->found;
    import->found += 1 + (size_t)found.ragged_rank;
    if (import->found > import->held->part_count) {
        return true;
    }
    rt_arrow_vector values = {0};
    bool is_read = rt_arrow_read_values(in, &found.levels[found.rank - 1], &values);
    values.array.shape = shape_of_values(&found);
    import->parts[first] = values.array;
    import->held->offsets[first] = values.offsets;
    for (int level = 0; is_read && level < found.ragged_rank; level++) {
        is_read = rt_arrow_read_splits(in, &found.levels[level], &import->parts[first + 1 + level]);
    }
    return is_read;
}

static bool import_batch(importer *import, const rt_arrow_span *batch) {
    rt_arrow_reader *in = &import->in;
    for (int64_t index = 0; index < batch->schema->n_children; index++) {
        rt_arrow_span span;
        if (!rt_arrow_child(in, batch, index, &span)) {
            return false;
        }
        in->column = span.schema != NULL && span.schema->release != NULL ? span.schema->name : NULL;
        if (!rt_arrow_open(in, &span) || !import_column(import, &span)) {
            return false;
        }
    }
    in->column = NULL;
    return true;
}

static bool import_parts(importer *import, const struct ArrowSchema *schema) {
    loan *held = import->held;
    rt_arrow_span span = {schema, &held->array, .count = held->array.length};
    if (!rt_arrow_open(&import->in, &span) ||
        !(span.type.layout == RT_ARROW_STRUCT ? import_batch : import_column)(import, &span)) {
        return false;
    }
    return import->found == held->part_count ||
           rt_arrow_fail(&import->in, WF_INVALID_ARGUMENT,
                         "has %zu part%s, but part_count is %zu: a column is its values, and the "
                         "row splits of each axis up to its last ragged one",
                         import->found, import->found == 1 ? "" : "s", held->part_count);
}

// Moves the array into a loan with one holder, or else releases it.
static loan *start_loan(struct ArrowArray *array, size_t part_count) {
    loan *held = calloc(1, sizeof(*held) + (part_count * sizeof(held->offsets[0])));
    if (held == NULL) {
        array->release(array);
        return NULL;
    }
    held->owner = (wf_allocator){.release = end_loan, .context = held};
    atomic_init(&held->holders, 1);
    held->array = *array;
    held->part_count = part_count;
    array->release = NULL;
    return held;
}

wf_status wf_arrow_import(const struct ArrowSchema *schema, struct ArrowArray *array,
                          wf_array *parts, size_t part_count, wf_error *error) {
    bool lacks_parts = parts == NULL && part_count > 0;
    for (size_t index = 0; !lacks_parts && index < part_count; index++) {
        parts[index] = (wf_array){0};
    }
    if (array == NULL || array->release == NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT, "the Arrow array is NULL or has been released");
    }
    if (lacks_parts) {
        array->release(array);
        array->release = NULL;
        return rt_error(error, WF_INVALID_ARGUMENT, "the place for the parts is NULL");
    }
    importer import = {.held = start_loan(array, part_count), .parts = parts};
    if (import.held == NULL) {
        return rt_error(error, WF_RESOURCE_EXHAUSTED, "cannot allocate memory for an Arrow array");
    }
    bool is_read = import_parts(&import, schema);
    for (size_t index = 0; index < part_count; index++) {
        if (!is_read) {
            wf_array_release(&parts[index]);
        } else if (parts[index].owner == NULL) {
            parts[index].owner = &import.held->owner;
            atomic_fetch_add(&import.held->holders, 1);
        }
    }
    end_loan(import.held, NULL, 0);
    if (is_read) {
        return rt_succeed(error);
    }
    if (error != NULL) {
        *error = import.in.error;
    }
    return import.in.error.code;
}
