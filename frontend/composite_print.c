// Shows ragged values as nested lists, and sparse ones as indices with their values. The parts come
// from the caller, so nothing is read before they have been validated.
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "frontend/array_print.h"
#include "frontend/graph.h"
#include "runtime/array.h"
#include "runtime/error.h"
#include "runtime/file.h"

typedef struct composite_printer {
    const wf_array *values;
    const wf_array *parts; // the row splits, or the indices and the dense shape
    int part_count;
    bool elides;
    bool breaks_lines;
    ir_text element;
    ir_text text;
    size_t line_start;
} composite_printer;

static bool is_left_out(const composite_printer *printer, int64_t index, int64_t count) {
    return printer->elides && index == EDGE_ITEMS && count - EDGE_ITEMS > index;
}

static void start_line(composite_printer *printer, int indent) {
    ir_write(&printer->text, "\n");
    printer->line_start = printer->text.bytes.count;
    ir_write(&printer->text, "%*s", indent, "");
}

static const int64_t *integers_of(const composite_printer *printer, const wf_array *part, int rank,
                                  const char *what) {
    if (part->dtype != WF_INT64 || part->shape.rank != rank) {
        ir_fail(printer->text.context, WF_INVALID_ARGUMENT, "%s must be int64 of rank %d, not %s",
                what, rank, rt_describe_type(part->dtype, &part->shape).text);
    }
    return part->data;
}

// Ragged ----------------------------------------------------------------------------------------

static int ragged_rank_of(const composite_printer *printer) {
    return printer->part_count + printer->values->shape.rank;
}

// Returns the number of rows.
static int64_t check_splits_of(const composite_printer *printer, int level, int64_t items) {
    const int64_t *splits = integers_of(printer, &printer->parts[level], 1, "row splits");
    int64_t rows = printer->parts[level].shape.sizes[0] - 1;
    bool are_valid = rows >= 0 && splits[0] == 0 && splits[rows] == items;
    for (int64_t row = 0; are_valid && row < rows; row++) {
        are_valid = splits[row] <= splits[row + 1];
    }
    if (!are_valid) {
        ir_fail(printer->text.context, WF_INVALID_ARGUMENT,
                "the row splits of axis %d do not rise from 0 to %" PRId64, level + 1, items);
    }
    return rows;
}

// What comes between two items along an axis, the second of which is `width` long if it is a value.
static void write_gap(composite_printer *printer, int axis, size_t width) {
    int rank = ragged_rank_of(printer);
    size_t end = printer->text.bytes.count - printer->line_start + strlen(", ") + width;
    ir_write(&printer->text, ",");
    if (printer->breaks_lines && (axis < rank - 1 || end + (size_t)rank > LINE_WIDTH)) {
        start_line(printer, axis + 1);
    } else {
        ir_write(&printer->text, " ");
    }
}

static void write_list(composite_printer *printer, int axis, int64_t start, int64_t count);

// `item` counts over all the lists along the axis.
static void write_item(composite_printer *printer, int axis, int64_t item, bool is_first) {
    bool is_value = axis == ragged_rank_of(printer) - 1;
    printer->element.bytes.count = 0;
    if (is_value) {
        write_array_element(&printer->element, printer->values, item);
    }
    if (!is_first) {
        write_gap(printer, axis, printer->element.bytes.count);
    }
    if (is_value) {
        ir_write(&printer->text, "%s", ir_text_string(&printer->element));
    } else if (axis < printer->part_count) {
        const int64_t *splits = printer->parts[axis].data;
        write_list(printer, axis + 1, splits[item], splits[item + 1] - splits[item]);
    } else {
        int64_t size = printer->values->shape.sizes[axis + 1 - printer->part_count];
        write_list(printer, axis + 1, item * size, size);
    }
}

static void write_list(composite_printer *printer, int axis, int64_t start, int64_t count) {
    ir_write(&printer->text, "[");
    for (int64_t index = 0; index < count; index++) {
        if (is_left_out(printer, index, count)) {
            write_gap(printer, axis, strlen("..."));
            ir_write(&printer->text, "...");
            index = count - EDGE_ITEMS;
        }
        write_item(printer, axis, start + index, index == 0);
    }
    ir_write(&printer->text, "]");
}

static void write_ragged_type(composite_printer *printer, int64_t rows) {
    const wf_array *values = printer->values;
    ir_write(&printer->text, "%s[%" PRId64, wf_dtype_name(values->dtype), rows);
    for (int level = 0; level < printer->part_count; level++) {
        ir_write(&printer->text, ", None");
    }
    for (int axis = 1; axis < values->shape.rank; axis++) {
        ir_write(&printer->text, ", %" PRId64, values->shape.sizes[axis]);
    }
    ir_write(&printer->text, "]");
}

static void write_ragged(void *argument) {
    composite_printer *printer = argument;
    const wf_shape *shape = &printer->values->shape;
    int64_t lists = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        lists *= shape->sizes[axis];
        printer->elides |= lists > MOST_ELEMENTS_IN_FULL;
    }
    int64_t rows = shape->sizes[0];
    for (int level = printer->part_count - 1; level >= 0; level--) {
        rows = check_splits_of(printer, level, rows);
        printer->elides |= rows > MOST_ELEMENTS_IN_FULL;
    }
    write_ragged_type(printer, rows);
    start_line(printer, 0);
    write_list(printer, 0, 0, rows);
    if (printer->text.bytes.count - printer->line_start > LINE_WIDTH) {
        printer->text.bytes.count = printer->line_start;
        printer->breaks_lines = true;
        write_list(printer, 0, 0, rows);
    }
}

// Sparse ----------------------------------------------------------------------------------------

static void write_integers(ir_text *text, const int64_t *integers, int64_t start, int64_t count) {
    ir_write(text, "[");
    for (int64_t i = 0; i < count; i++) {
        ir_write(text, "%s%" PRId64, i == 0 ? "" : ", ", integers[start + i]);
    }
    ir_write(text, "]");
}

static void write_sparse(void *argument) {
    composite_printer *printer = argument;
    const wf_array *values = printer->values;
    const int64_t *indices = integers_of(printer, &printer->parts[0], 2, "the indices");
    const int64_t *sizes = integers_of(printer, &printer->parts[1], 1, "the dense shape");
    int64_t count = printer->parts[0].shape.sizes[0];
    int64_t rank = printer->parts[0].shape.sizes[1];
    if (values->shape.rank != 1 || values->shape.sizes[0] != count ||
        printer->parts[1].shape.sizes[0] != rank) {
        ir_fail(printer->text.context, WF_INVALID_ARGUMENT,
                "the indices %s do not fit the values %s and a dense shape of rank %" PRId64,
                rt_describe_type(WF_INT64, &printer->parts[0].shape).text,
                rt_describe_type(values->dtype, &values->shape).text,
                printer->parts[1].shape.sizes[0]);
    }
    printer->elides = count > MOST_ELEMENTS_IN_FULL;
    ir_write(&printer->text, "sparse %s", wf_dtype_name(values->dtype));
    write_integers(&printer->text, sizes, 0, rank);
    ir_write(&printer->text, " with %" PRId64 " value%s", count, count == 1 ? "" : "s");
    for (int64_t index = 0; index < count; index++) {
        if (is_left_out(printer, index, count)) {
            ir_write(&printer->text, "\n...");
            index = count - EDGE_ITEMS;
        }
        start_line(printer, 0);
        write_integers(&printer->text, indices, index * rank, rank);
        ir_write(&printer->text, ": ");
        write_array_element(&printer->text, values, index);
    }
}

// Printing --------------------------------------------------------------------------------------

static wf_status print_composite(void (*write)(void *), composite_printer printer, FILE *file,
                                 wf_error *error) {
    wf_status status = check_printable(printer.values, file, error);
    for (int i = 0; i < printer.part_count && status == WF_OK; i++) {
        status = check_printable(&printer.parts[i], file, error);
    }
    if (status != WF_OK) {
        return status;
    }
    ir_context *context = ir_context_new();
    if (context == NULL) {
        return rt_error(error, WF_RESOURCE_EXHAUSTED, "out of memory");
    }
    printer.element.context = printer.text.context = context;
    ir_try(context, write, &printer);
    status = report_status(context, error);
    if (status == WF_OK &&
        (fprintf(file, "%s\n", ir_text_string(&printer.text)) < 0 || fflush(file) != 0)) {
        status = rt_file_error(error, "write", "the stream", errno);
    }
    ir_context_free(context);
    return status;
}

wf_status wf_ragged_print(const wf_array *values, const wf_array *row_splits, size_t count,
                          FILE *file, wf_error *error) {
    if (row_splits == NULL || count == 0 || count >= WF_MAX_RANK) {
        return rt_error(error, WF_INVALID_ARGUMENT,
                        "a ragged value has from 1 to %d vectors of row splits", WF_MAX_RANK - 1);
    }
    if (values != NULL && values->shape.rank == 0) {
        return rt_error(error, WF_INVALID_ARGUMENT, "the flat values have no axis");
    }
    return print_composite(write_ragged, (composite_printer){values, row_splits, (int)count}, file,
                           error);
}

wf_status wf_sparse_print(const wf_array *values, const wf_array *indices,
                          const wf_array *dense_shape, FILE *file, wf_error *error) {
    if (indices == NULL || dense_shape == NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT, "the array to print is NULL");
    }
    const wf_array parts[] = {*indices, *dense_shape};
    return print_composite(write_sparse, (composite_printer){values, parts, IR_COUNT(parts)}, file,
                           error);
}

wf_status print_ports(wf_kind kind, const wf_array *ports, size_t count, FILE *file,
                      wf_error *error) {
    if (kind == WF_DENSE) {
        return wf_array_print(ports, file, error);
    }
    return kind == WF_RAGGED ? wf_ragged_print(&ports[0], &ports[1], count - 1, file, error)
                             : wf_sparse_print(&ports[0], &ports[1], &ports[2], file, error);
}
